//! Appending instructions, and sharing what they make with the code that follows.

use super::Selector;
use crate::buffers::NONE;
use crate::mir::{BlockId, Class, Idiom, Inst, Op, Operand, Temp};
use cranelift_codegen::ir::Value;
use cranelift_entity::EntityRef;
use halfwave_gpu_ir::Growing;

/// Something that is computed once and shared with the code that it dominates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Made {
    ScalarConstant(u64, u8),
    VectorCopy(Operand),
    VectorPair([Operand; 2]),
    ScalarPair([Operand; 2]),
    Descriptor([Operand; 4]),
    LowHalf(Operand),
    Extension(Value, bool),
    Number(Value),
    Mask(Value),
    /// A register or a pair, plus a constant.
    Displaced([Operand; 2], i64),
    ScalarSum(Value, Value),
    /// The first words of a buffer descriptor, plus a scalar offset.
    BufferBase([Operand; 2], Operand),
}

/// How the bits above a narrow value in its register relate to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Extension {
    pub bits: u8,
    pub signed: bool,
}

/// Where a temporary comes from.
#[derive(Clone, Copy)]
pub(super) struct Provenance {
    pub block: BlockId,
    /// The position of its instruction in the block, or [`NONE`].
    pub position: u32,
    pub extension: Option<Extension>,
    /// The word that packed arithmetic has paired it with, and whether it is the high one.
    pub neighbour: Option<(Temp, bool)>,
}

impl Default for Provenance {
    fn default() -> Self {
        Self { block: BlockId::new(0), position: NONE, extension: None, neighbour: None }
    }
}

impl Selector<'_> {
    pub(super) fn temp(&mut self, class: Class) -> Operand {
        let temp = self.mir.temp(class);
        self.tables.provenance.set(temp, Provenance { block: self.block, ..Provenance::default() });
        temp.into()
    }

    pub(super) fn mask_temp(&mut self) -> Operand {
        self.temp(self.mir.mask_class())
    }

    #[inline(always)]
    pub(super) fn push(&mut self, mut inst: Inst) -> &mut Inst {
        inst.line = self.line;
        let insts = &mut self.mir.blocks[self.block].insts;
        for temp in self.mir.operands[inst.defs()].iter().filter_map(|def| def.temp()) {
            self.tables.provenance[temp].position = insts.len() as u32;
        }
        insts.push_mut(inst)
    }

    /// Appends an instruction whose operands are ready, and fill its first slots.
    pub(super) fn emit(
        &mut self,
        op: impl Into<Op>,
        defs: &[Operand],
        uses: &[Operand],
    ) -> &mut Inst {
        let inst = self.mir.plain_inst(op, defs, uses);
        self.push(inst)
    }

    /// Appends an instruction whose operands are ready, and have their slots.
    pub(super) fn emit_slotted(
        &mut self,
        op: impl Into<Op>,
        defs: &[Operand],
        uses: &[Operand],
    ) -> &mut Inst {
        let inst = self.mir.inst(op, defs, uses);
        self.push(inst)
    }

    /// The instruction of this block that defines `piece`.
    pub(super) fn defining_inst(&mut self, piece: Operand) -> Option<&mut Inst> {
        let provenance = self.tables.provenance[piece.temp()?];
        let inst = self.mir.blocks[self.block].insts.get_mut(provenance.position as usize);
        inst.filter(|_| provenance.block == self.block)
    }

    /// Notes what the instruction that has just given `result` is for.
    pub(super) fn mark_idiom(&mut self, result: Operand, idiom: Idiom) {
        self.defining_inst(result).into_iter().for_each(|inst| inst.idiom = idiom);
    }

    pub(super) fn mark_extended(&mut self, word: Operand, bits: u32, signed: bool) {
        if let Some(temp) = word.temp() {
            self.tables.provenance[temp].extension = Some(Extension { bits: bits as u8, signed });
        }
    }

    pub(super) fn forget_extension(&mut self, word: Operand) {
        word.temp().into_iter().for_each(|temp| self.tables.provenance[temp].extension = None);
    }

    pub(super) fn position(&self) -> u32 {
        self.mir.blocks[self.block].insts.len() as u32
    }

    /// What was made earlier, if it can be used here.
    pub(super) fn recall(&self, key: Made) -> Option<[Operand; 2]> {
        let &(operands, block, expires) = self.tables.made.get(&key)?;
        let order = self.subject.order;
        let visible =
            order.dominates(block, self.block) && !order.leaves_loop(block, self.viewpoint);
        let fresh = expires == u32::MAX || block == self.block && self.position() < expires;
        (visible && fresh).then_some(operands)
    }

    pub(super) fn remember(&mut self, key: Made, operands: [Operand; 2]) {
        self.tables.made.insert(key, (operands, self.block, u32::MAX));
    }

    pub(super) fn shared_pair(
        &mut self,
        key: Made,
        make: impl FnOnce(&mut Self) -> [Operand; 2],
    ) -> [Operand; 2] {
        self.recall(key).unwrap_or_else(|| {
            let operands = make(self);
            self.remember(key, operands);
            operands
        })
    }

    pub(super) fn shared(&mut self, key: Made, make: impl FnOnce(&mut Self) -> Operand) -> Operand {
        self.shared_pair(key, |this| [make(this); 2])[0]
    }

    /// Runs `make` before the outermost loop that does not define any of `inputs`.
    pub(super) fn hoisted<T>(
        &mut self,
        inputs: &[Operand],
        make: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if self.region.is_some() {
            return make(self);
        }
        let order = self.subject.order;
        let defined = inputs
            .iter()
            .filter_map(|input| Some(self.tables.provenance[input.temp()?].block))
            .max();
        let outermost =
            order.loops_around(self.block).take_while(|&(header, _)| defined < Some(header)).last();
        let home = outermost.map_or(self.block, |(header, _)| order.nodes[header].dominator);
        let block = std::mem::replace(&mut self.block, home);
        let made = make(self);
        self.block = block;
        made
    }
}
