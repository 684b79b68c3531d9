//! Machine IR: machine instructions over temporaries, in SSA form.
//!
//! A vector temporary is one register or half of one. A wider vector operand is a list of them,
//! which the allocator puts side by side, so a tuple's parts live and die separately. A scalar
//! temporary is a whole tuple, and an operand can name one of its registers.
//!
//! Until [`wave`](crate::wave) lays the blocks out for a whole wave, edges are those that one lane
//! takes, and these hold:
//!
//! - Every edge leads forward but for one to each loop's header, from the loop's last block. A
//!   loop's blocks are adjacent, and the block before its header jumps to it.
//! - Both targets of a branch have no other predecessor and no parameters.
//! - The last block is the only one that returns.
//!
//! Vector instructions change only the lanes that take the path, so vector registers are
//! allocated on that graph as if there were one lane.

mod flow_graph;
mod inst;
mod live_in;
mod mask;
mod operand;
mod outline;
mod size;
#[cfg(test)]
pub(crate) mod testing;
mod text;
mod usage;
mod validate;

pub(crate) use flow_graph::{FlowGraph, Successors};
pub(crate) use inst::{
    Alias, Caching, Effect, Idiom, Inst, Op, Policy, high_variant, returns_in_data, runs,
    swaps_lanes,
};
pub(crate) use live_in::LiveIn;
pub(crate) use mask::MaskOp;
pub(crate) use operand::{Bank, Class, Operand, Place, Role, Temp};
pub(crate) use outline::{ModeSwitches, Outline, Phase};
pub(crate) use text::{Parsed, parse};
pub(crate) use usage::Usage;
pub(crate) use validate::validate;

use cranelift_entity::{PrimaryMap, entity_impl};
use halfwave_gpu_ir::FunctionKind;
use halfwave_machine_code::{Opcode, Target};
use smallvec::SmallVec;

const MOST_SPARE_LISTS: usize = 64;

/// A block, numbered in layout order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct BlockId(u32);
entity_impl!(BlockId, "block");

/// A function in machine IR.
#[derive(Clone)]
pub(crate) struct Function {
    pub target: Target,
    pub phase: Phase,
    pub outline: Outline,
    pub blocks: PrimaryMap<BlockId, Block>,
    pub temps: PrimaryMap<Temp, Class>,
    /// The operands of every instruction.
    pub operands: Vec<Operand>,
    /// No call changes a VGPR from this one up, nor one that the convention saves.
    pub call_clobbers: u32,
    insts_made: usize,
    /// The memory of earlier blocks' instructions.
    spare_lists: Vec<Vec<Inst>>,
}

pub(crate) type Temps = SmallVec<[Temp; 4]>;

/// Straight-line code.
#[derive(Clone, Default)]
pub(crate) struct Block {
    pub vector_params: Temps,
    pub scalar_params: Temps,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// What a jump passes to its target's vector parameters: vector temporaries of the same size,
    /// halves of them, or undefined.
    pub vector_args: Vec<Operand>,
    /// What a jump passes to its target's scalar parameters: whole temporaries.
    pub scalar_args: Temps,
    pub predecessors: SmallVec<[BlockId; 4]>,
    /// How many loops hold the block.
    pub loop_depth: u32,
    /// For a loop's header, the loop's last block.
    pub latch: Option<BlockId>,
    /// For a loop's header, whether lanes may leave the loop in different iterations.
    pub divergent_loop: bool,
}

impl Block {
    /// How often it is taken to run.
    pub fn frequency(&self) -> u32 {
        1 << (3 * self.loop_depth.min(7))
    }
}

/// How a block ends.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Exit {
    /// Its last instruction leaves the function.
    #[default]
    Return,
    Jump(BlockId),
    /// To the first target if the test holds, and else to the second.
    Branch(Test, [BlockId; 2]),
}

/// The condition of a branch. Its operands are scalar.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Test {
    /// A scalar compare.
    Compare(Opcode, [Operand; 2]),
    /// A lane mask in which all active lanes agree.
    Uniform(Operand),
    /// A lane mask in which they may differ.
    Divergent(Operand),
    /// Whether any lane is active.
    AnyActive,
}

impl Exit {
    pub fn successors(&self) -> &[BlockId] {
        match self {
            Self::Return => &[],
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
        }
    }

    /// What the test reads.
    pub fn uses(&self) -> &[Operand] {
        match self {
            Self::Branch(Test::Compare(_, operands), _) => operands,
            Self::Branch(Test::Uniform(mask) | Test::Divergent(mask), _) => {
                std::slice::from_ref(mask)
            }
            _ => &[],
        }
    }

    pub fn uses_mut(&mut self) -> &mut [Operand] {
        match self {
            Self::Branch(Test::Compare(_, operands), _) => operands,
            Self::Branch(Test::Uniform(mask) | Test::Divergent(mask), _) => {
                std::slice::from_mut(mask)
            }
            _ => &mut [],
        }
    }
}

impl Function {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            phase: Phase::Selected,
            outline: Outline::new(FunctionKind::Callable),
            blocks: PrimaryMap::new(),
            temps: PrimaryMap::new(),
            operands: Vec::new(),
            call_clobbers: target.processor.vgprs,
            insts_made: 0,
            spare_lists: Vec::new(),
        }
    }

    /// Empties the function, keeping its memory.
    pub fn clear(&mut self) {
        self.phase = Phase::Selected;
        for id in self.blocks.keys().take(MOST_SPARE_LISTS).rev() {
            let insts = std::mem::take(&mut self.blocks[id].insts);
            self.recycle(insts);
        }
        self.blocks.clear();
        self.temps.clear();
        self.operands.clear();
        self.insts_made = 0;
    }

    /// Keeps the memory of `insts` for a new block.
    pub fn recycle(&mut self, insts: Vec<Inst>) {
        if insts.capacity() > 0 && self.spare_lists.len() < MOST_SPARE_LISTS {
            self.spare_lists.push(insts);
        }
    }

    /// An empty block that is not in the function yet.
    pub fn new_block(&mut self) -> Block {
        let mut insts = self.spare_lists.pop().unwrap_or_default();
        insts.clear();
        Block { insts, ..Block::default() }
    }

    pub fn temp(&mut self, class: Class) -> Temp {
        self.temps.push(class)
    }

    /// The class of a lane mask.
    pub fn mask_class(&self) -> Class {
        Class::scalar(self.target.mask_dwords())
    }

    /// A pure instruction that is in no block yet. The operands keep the roles that they have.
    pub fn inst(&mut self, op: impl Into<Op>, defs: &[Operand], uses: &[Operand]) -> Inst {
        self.inst_with(op.into(), [defs, uses], |operand, _| operand)
    }

    /// As [`Self::inst`], for an instruction with one operand in each of its first slots.
    pub fn plain_inst(&mut self, op: impl Into<Op>, defs: &[Operand], uses: &[Operand]) -> Inst {
        self.inst_with(op.into(), [defs, uses], |operand, slot| operand.in_slot(slot as u8))
    }

    #[inline(always)]
    fn inst_with(
        &mut self,
        op: Op,
        [defs, uses]: [&[Operand]; 2],
        place: impl Fn(Operand, usize) -> Operand,
    ) -> Inst {
        let first = self.operands.len();
        self.insts_made += 1;
        for operands in [defs, uses] {
            for (position, &operand) in operands.iter().enumerate() {
                self.operands.push(place(operand, position));
            }
        }
        Inst::new(op, first, defs.len(), uses.len())
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    /// The successors of each block in turn.
    pub fn successors(&self) -> impl ExactSizeIterator<Item = Successors> {
        self.blocks.values().map(|block| Successors::from_slice(block.exit.successors()))
    }

    /// The bank of the register that `operand` names, if it names one.
    pub fn bank(&self, operand: Operand) -> Option<Bank> {
        match operand.place {
            Place::Temp(temp) => Some(self.temps[temp].bank),
            Place::Fixed(physical) => Bank::of(physical),
            Place::Undefined | Place::Constant(_) => None,
        }
    }

    pub fn defs(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.defs()]
    }

    pub fn uses(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.uses()]
    }

    /// Replaces the scalar operands for which `register` knows a temporary's register.
    pub fn rewrite_temps(
        &mut self,
        register: impl Fn(Temp, u8) -> Option<halfwave_machine_code::Operand>,
    ) {
        let at_exits = self.blocks.values_mut().flat_map(|block| block.exit.uses_mut());
        for operand in self.operands.iter_mut().chain(at_exits) {
            if let Some(register) = operand.temp().and_then(|temp| register(temp, operand.dword)) {
                (operand.place, operand.dword) = (Place::Fixed(register), 0);
            }
        }
    }

    pub fn has_literal(&self, inst: &Inst) -> bool {
        self.uses(inst).iter().any(|operand| operand.literal().is_some())
    }

    /// The vector temporary that `operand` names, if it names one.
    pub fn vector_temp(&self, operand: Operand) -> Option<Temp> {
        operand.temp().filter(|&temp| self.temps[temp].is_vector())
    }
}
