//! Blocks, their parameters, and branches.

use super::Selector;
use super::truth::Decision;
use super::values::Words;
use crate::mir::{Block, BlockId, Class, Effect, Exit, Op, Operand, Place, Test};
use crate::uniformity::Spread;
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{InstructionData, Value};
use halfwave_machine_code::Part;
use std::collections::VecDeque;

/// How a block parameter is held.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Mask,
    /// In scalar temporaries of this many registers each.
    Scalar(u8),
    /// A truth value as a word of 0 or 1. Where lanes arrive at different times, each can set its
    /// own VGPR, while a lane mask would have to be merged.
    Number,
    Half,
    /// In the high half of a word, where bf16 results are born.
    HighHalf,
    Words,
}

/// Moves that were made for one edge of a branch, and that the other may use too.
type Spare = VecDeque<(Operand, Operand)>;

/// The fewest parameters of a block that are taken to hold tiles of matrices.
const TILE_WORDS: usize = 16;

impl<'a> Selector<'a> {
    fn shape(&self, block: BlockId, param: Value) -> Shape {
        let (uniformity, bits) = (self.subject.uniformity, self.type_of(param).bits());
        match bits {
            8 if uniformity.is_truth(param) && uniformity.route.visits[block].deferred => {
                Shape::Number
            }
            8 if uniformity.is_truth(param) => Shape::Mask,
            _ if uniformity.spread(param) == Spread::Scalar => {
                Shape::Scalar(if bits == 64 { 2 } else { 1 })
            }
            16 if self.target.processor.true16 => Shape::Half,
            16 if self.tables.demand.uses[param].high_votes > 0 => Shape::HighHalf,
            _ => Shape::Words,
        }
    }

    fn params(&self, block: BlockId) -> &'a [Value] {
        if block.index() == 0 {
            &[]
        } else {
            self.dfg.block_params(self.subject.order.blocks[block])
        }
    }

    pub(super) fn create_blocks(&mut self) {
        let order = self.subject.order;
        for (id, node) in order.nodes.iter() {
            self.block = id;
            let divergent_loop = self.subject.uniformity.route.visits[id].divergent_loop;
            let mut block = Block {
                loop_depth: node.loop_depth,
                latch: node.latch,
                divergent_loop,
                ..self.mir.new_block()
            };
            for &param in self.params(id) {
                let (class, count) = match self.shape(id, param) {
                    Shape::Mask => (self.mir.mask_class(), 1),
                    Shape::Scalar(dwords) => {
                        (Class::scalar(dwords), self.word_count(param) / usize::from(dwords))
                    }
                    Shape::Half => (Class::HALF, 1),
                    _ => (Class::WORD, self.word_count(param)),
                };
                let list = if class.is_vector() {
                    &mut block.vector_params
                } else {
                    &mut block.scalar_params
                };
                list.extend((0..count).filter_map(|_| self.temp(class).temp()));
            }
            self.mir.blocks.push(block);
        }
        for (id, node) in order.nodes.iter() {
            node.successors
                .iter()
                .for_each(|&successor| self.mir.blocks[successor].predecessors.push(id));
        }
        self.block = BlockId::new(0);
    }

    /// Defines the parameters of the current block.
    pub(super) fn receive_params(&mut self) {
        let (mut vectors, mut scalars) = (0, 0);
        for &param in self.params(self.block) {
            let (shape, block, count) = (
                self.shape(self.block, param),
                &self.mir.blocks[self.block],
                self.word_count(param),
            );
            let mut words = Words::new();
            while words.len() < count {
                if let Shape::Mask | Shape::Scalar(_) = shape {
                    let dwords = if shape == Shape::Scalar(2) { 2 } else { 1 };
                    words.extend(
                        (0..dwords).map(|dword| {
                            Operand::from(block.scalar_params[scalars]).at_dword(dword)
                        }),
                    );
                    scalars += 1;
                } else {
                    words.push(block.vector_params[vectors].into());
                    vectors += 1;
                }
            }
            match shape {
                Shape::Mask => self.define_mask(param, words[0]),
                Shape::HighHalf => self.define(param, &[words[0].with_part(Part::High)]),
                _ => self.define(param, &words),
            }
            if shape == Shape::Number {
                self.mark_extended(words[0], 1, false);
            }
            self.keep_if_escaping(param);
        }
    }

    /// Selects the instruction if it is a jump, a branch or a trap.
    pub(super) fn control(&mut self, data: InstructionData) -> bool {
        let successors = &self.subject.order.nodes[self.block].successors;
        match data {
            InstructionData::Jump { .. } => {
                self.prepare_vector_args(self.block, &mut Spare::new());
                self.prepare_scalar_args(self.block);
                self.mir.blocks[self.block].exit = Exit::Jump(successors[0]);
            }
            InstructionData::Brif { arg, .. } => self.branch(arg, [successors[0], successors[1]]),
            // Structuring makes these only of a true condition.
            InstructionData::CondTrap { .. } => {
                self.emit(Op::Trap, &[], &[]).effect = Effect::Ordered(None)
            }
            _ => return false,
        }
        true
    }

    /// Prepares the arguments of blocks that only jump before the branch, so that they stay empty.
    fn branch(&mut self, condition: Value, mut targets: [BlockId; 2]) {
        let is_divergent = self.spread(condition) == Spread::Divergent;
        let mut spare = Spare::new();
        for edge in targets {
            let layout = &self.clif.body.layout;
            let block = self.subject.order.blocks[edge];
            let leaves_loop = self.subject.order.leaves_loop(self.block, edge);
            if layout.first_inst(block) == layout.last_inst(block)
                && self.subject.order.nodes[edge].successors.len() == 1
            {
                self.viewpoint = edge;
                if is_divergent || !leaves_loop && !self.passes_tiles(edge) {
                    self.prepare_vector_args(edge, &mut spare);
                }
                if !leaves_loop {
                    self.prepare_scalar_args(edge);
                }
                self.viewpoint = self.block;
            }
        }
        let Decision { test, negated } = self.decision(condition);
        debug_assert_eq!(matches!(test, Test::Divergent(_)), is_divergent);
        if negated {
            targets.reverse();
        }
        self.mir.blocks[self.block].exit = Exit::Branch(test, targets);
    }

    /// Each argument of the jump that ends `block`, with the shape of its parameter.
    fn args(&self, block: BlockId) -> Vec<(Value, Shape)> {
        let target = self.subject.order.nodes[block].successors[0];
        let jump = self.clif.body.layout.last_inst(self.subject.order.blocks[block]).into_iter();
        let args = jump.flat_map(|jump| self.dfg.inst_values(jump));
        args.zip(self.params(target))
            .map(|(arg, &param)| (arg, self.shape(target, param)))
            .collect()
    }

    /// Whether the jump that ends `block` passes so many words that constants among them are better
    /// made on the edge, two at a time.
    fn passes_tiles(&self, block: BlockId) -> bool {
        let target = self.subject.order.nodes[block].successors[0];
        self.mir.blocks[target].vector_params.len() >= TILE_WORDS
    }

    fn prepare_vector_args(&mut self, block: BlockId, spare: &mut Spare) {
        let target = self.subject.order.nodes[block].successors[0];
        if self.mir.blocks[block].vector_args.len() == self.mir.blocks[target].vector_params.len() {
            return;
        }
        let shares_constants = self.passes_tiles(block);
        let (mut prepared, mut made) = (Vec::new(), Spare::new());
        for (arg, shape) in self.args(block) {
            let pieces = match shape {
                Shape::Mask | Shape::Scalar(_) => continue,
                Shape::Number => Words::from_elem(self.extend(arg, false), 1),
                _ => self.words(arg),
            };
            for piece in pieces {
                let piece = match shape {
                    _ if piece.place == Place::Undefined => piece,
                    Shape::Half => piece,
                    Shape::HighHalf => self.pack(Operand::UNDEFINED, piece),
                    _ => self.widened(piece),
                };
                let reused = spare
                    .iter()
                    .position(|&(from, _)| from == piece)
                    .and_then(|at| spare.remove(at));
                let moved = match reused {
                    _ if piece.place == Place::Undefined || self.is_vector(piece) => piece,
                    Some((_, moved)) => moved,
                    // A spilled tuple is stored from four different registers.
                    None if shares_constants
                        && let Some(same) = made.iter().filter(|it| it.0 == piece).nth(3)
                        && piece == Operand::ZERO =>
                    {
                        let mut all = made.iter().filter(|it| it.0 == piece);
                        all.nth(prepared.len() % 4).unwrap_or(same).1
                    }
                    None => made.push_back_mut((piece, self.in_own_vector(piece))).1,
                };
                prepared.push(if shape == Shape::Half {
                    self.half(moved, Part::Low)
                } else {
                    moved
                });
            }
        }
        self.mir.blocks[block].vector_args = prepared;
        *spare = made;
    }

    fn prepare_scalar_args(&mut self, block: BlockId) {
        let target = self.subject.order.nodes[block].successors[0];
        if self.mir.blocks[block].scalar_args.len() == self.mir.blocks[target].scalar_params.len() {
            return;
        }
        for (arg, shape) in self.args(block) {
            let (words, dwords) = match shape {
                Shape::Mask => {
                    let mask = self.mask(arg);
                    (self.mask_words(mask), self.target.mask_dwords())
                }
                Shape::Scalar(dwords) => {
                    (self.words(arg).into_iter().map(|piece| self.widened(piece)).collect(), dwords)
                }
                _ => continue,
            };
            for tuple in words.chunks(dwords.into()) {
                let temp = self.whole_scalar(tuple).temp();
                self.mir.blocks[block].scalar_args.extend(temp);
            }
        }
    }
}
