//! Instructions, and what limits their order.

use halfwave_gpu_ir::{AddressSpace, Scope};
use halfwave_machine_code::object::Referent;
use halfwave_machine_code::{
    Access, Accesses, Cost, Form, Info, Memory, Modifiers, Opcode, Part, Space,
};
use std::ops::Range;

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// A machine instruction. Its opcode and `op_sel` are those for low halves; lowering adapts
    /// them to the parts that its operands end up with.
    Machine(Opcode),
    /// The function's first instruction, which defines what arrives in registers. Here and in
    /// `Call` and `Return`, a 16-bit vector operand is in the low half of its register.
    Entry,
    /// Calls the address in the scalar [callee](super::Role::Callee), and clobbers every register
    /// that the convention does not save.
    Call,
    /// The function's last instruction, which uses what leaves in registers.
    Return,
    /// True16: makes a register from a low and a high half. Each is a [`Class::HALF`](super::Class),
    /// a half of a register, a constant or undefined. The vector allocator replaces it.
    Pack,
    /// Copies the VGPR of the tuple in slot 0 that the scalar in slot 1 picks. Clobbers `m0`.
    ReadIndexed,
    /// Copies the VGPR in slot 0 to that of the tied tuple, in the same way.
    WriteIndexed,
    /// Stores one, two or four vector registers, or half of one, at byte `mods.imm` of the spill area.
    Spill,
    /// Loads the same from byte `mods.imm` of the spill area.
    Reload,
    /// Stores a vector register at byte `mods.imm` of the next call's stack arguments.
    StackArgument,
    /// Puts the address of a symbol, plus `mods.imm`, in a scalar pair. Clobbers SCC.
    Address(Referent),
    /// Stops the dispatch.
    Trap,
    /// Ends the wave.
    End,
    /// An instruction of the global wave sync, with offset `mods.imm`. Its count is the first VGPR
    /// of an aligned tuple. Where it may need a replay, it clobbers SCC and its scalar result.
    Gws(Opcode),
    /// Makes every lane active, and gives the mask of those that were. Until the next
    /// `LeaveWholeWave`, in the same block, inactive lanes of VGPRs may be written.
    EnterWholeWave,
    /// Makes the lanes of its mask the active ones again.
    LeaveWholeWave,
    /// Waits for all earlier accesses of these kinds. No access passes it, even if it names none.
    Wait(Accesses),
    /// Marks the asynchronous loads so far.
    AsyncMark,
    /// Waits for the loads before all but the latest marks, of which the immediate says how many.
    AsyncWait,
    /// No instruction is scheduled across it.
    ScheduleBarrier,
    /// Ends the [group](crate::schedule::Group) of instructions that its immediate describes.
    ScheduleGroup,
    /// Starts to write back what the waves of a scope could not see otherwise.
    WriteBack(Scope),
    /// Empties the outermost cache that not all the waves of a scope share.
    Invalidate(Scope),
}

impl Op {
    pub fn neutral_op_sel_hi(self) -> u8 {
        if let Self::Machine(opcode) = self { opcode.neutral_op_sel_hi() } else { 0 }
    }

    /// The timing class of what it becomes.
    pub fn cost(self) -> Cost {
        match self {
            Self::Machine(opcode) | Self::Gws(opcode) => opcode.info().cost,
            Self::Wait(_) | Self::AsyncMark | Self::AsyncWait => Cost::Control,
            Self::ScheduleBarrier | Self::ScheduleGroup => Cost::Control,
            Self::WriteBack(_) | Self::Invalidate(_) => Cost::Vmem,
            _ => Cost::Valu,
        }
    }
}

impl From<Opcode> for Op {
    fn from(opcode: Opcode) -> Self {
        Self::Machine(opcode)
    }
}

/// What an instruction does beyond computing its results from its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Nothing.
    #[default]
    None,
    /// Reads memory that does not change.
    Invariant(AddressSpace),
    /// Reads memory.
    Load(Alias),
    /// Writes memory.
    Store(Alias),
    /// Keeps its place among all loads, stores and other ordered instructions. If it accesses
    /// memory, the space says which.
    Ordered(Option<AddressSpace>),
}

/// The memory that an access may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Alias {
    pub space: AddressSpace,
    /// Accesses of different objects never overlap, unless one is [`Alias::ANY_OBJECT`].
    pub object: u16,
}

impl Alias {
    pub const ANY_OBJECT: u16 = 0;

    pub fn may_overlap(self, other: Self) -> bool {
        let distinct =
            self.object != other.object && self.object.min(other.object) != Self::ANY_OBJECT;
        !distinct && self.space.may_overlap(other.space)
    }
}

impl Effect {
    /// The memory that is accessed.
    pub fn space(self) -> Option<AddressSpace> {
        match self {
            Self::None => None,
            Self::Invariant(space) => Some(space),
            Self::Load(alias) | Self::Store(alias) => Some(alias.space),
            Self::Ordered(space) => space,
        }
    }

    /// Whether the instruction must stay even if its results are unused.
    pub fn is_observable(self) -> bool {
        matches!(self, Self::Store(_) | Self::Ordered(_))
    }
}

/// What a vector memory access asks of the caches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Policy {
    pub caching: Caching,
    /// The `aux` operand of a buffer intrinsic, whose meaning is the target's.
    pub aux: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Caching {
    #[default]
    Default,
    /// The data will not be used again soon.
    Nontemporal,
    Volatile,
    /// Coherent among the waves of a scope.
    Atomic(Scope),
}

/// What selection knows of an instruction that its operands do not show. The
/// [peephole passes](crate::peephole) rely on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Idiom {
    /// A load to LDS for which only [`Op::AsyncWait`] waits.
    Async,
    /// A barrier or a wait that loads of global memory may pass.
    Quiet,
    /// Sets `m0` for the next ordered instruction, and for nothing else.
    SetsM0,
    #[default]
    None,
    /// A plain access of whole, aligned dwords, which has no range check of its own.
    Aligned,
    /// Only clamps its source, which no other live instruction reads. Nothing relies on the bits
    /// above a narrow result being other than the source's.
    Clamp,
    /// Joins the low half of its second vector source and this half of its first.
    Pack { high: Part },
}

/// An instruction. Its operands are in [`Function::operands`](super::Function::operands).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst {
    pub op: Op,
    /// [`Form::Native`] stands for whichever plain form turns out shortest.
    pub form: Form,
    pub mods: Modifiers,
    pub effect: Effect,
    pub policy: Policy,
    pub idiom: Idiom,
    /// The line of the input that it comes from, or 0.
    pub line: u32,
    /// Nothing may come between this and the instruction before it. SCC passes only along such
    /// runs, and only within one do several instructions define the parts of one scalar tuple.
    /// A run has no vector temporaries.
    pub glued: bool,
    /// The vector allocator added it, to move bits between registers.
    pub inserted: bool,
    first_operand: u32,
    def_count: u16,
    use_count: u16,
}

impl Inst {
    pub(super) fn new(op: Op, first_operand: usize, defs: usize, uses: usize) -> Self {
        let count =
            |n: usize| u16::try_from(n).expect("each operand has a register half of its own");
        Self {
            op,
            form: Form::Native,
            mods: Modifiers { op_sel_hi: op.neutral_op_sel_hi(), ..Modifiers::default() },
            effect: Effect::None,
            policy: Policy::default(),
            idiom: Idiom::None,
            line: 0,
            glued: false,
            inserted: false,
            first_operand: first_operand as u32,
            def_count: count(defs),
            use_count: count(uses),
        }
    }

    pub fn opcode(&self) -> Option<Opcode> {
        match self.op {
            Op::Machine(opcode) => Some(opcode),
            _ => None,
        }
    }

    /// Whether it is a spill or a reload of the vector allocator's. Earlier ones are ordered.
    pub fn is_allocators_spill(&self) -> bool {
        matches!(self.op, Op::Spill | Op::Reload) && self.effect == Effect::None
    }

    /// Where its results are among the function's operands.
    pub fn defs(&self) -> Range<usize> {
        let first = self.first_operand as usize;
        first..first + usize::from(self.def_count)
    }

    /// Where its sources are among the function's operands.
    pub fn uses(&self) -> Range<usize> {
        let first = self.defs().end;
        first..first + usize::from(self.use_count)
    }

    /// Where its results, then its sources, are among the function's operands.
    pub fn operands(&self) -> Range<usize> {
        self.defs().start..self.uses().end
    }

    /// For a move to or from a spill lane that is in memory, the page that has the lane.
    pub fn page(&self) -> Option<u32> {
        let moves_lane =
            matches!(self.opcode(), Some(Opcode::VReadlaneB32 | Opcode::VWritelaneB32));
        (moves_lane && self.mods.imm != 0).then_some(self.mods.imm as u32)
    }

    pub fn on_page(mut self, page: u32) -> Self {
        self.mods.imm = page as i32;
        self
    }

    pub fn with_idiom(self, idiom: Idiom) -> Self {
        Self { idiom, ..self }
    }

    /// This instruction with the operands of `other`.
    pub fn with_operands_of(self, other: Self) -> Self {
        let Self { first_operand, def_count, use_count, .. } = other;
        Self { first_operand, def_count, use_count, ..self }
    }
}

/// Splits instructions into their [glued](Inst::glued) runs.
pub(crate) fn runs(insts: &[Inst]) -> impl DoubleEndedIterator<Item = &[Inst]> {
    insts.chunk_by(|_, next| next.glued)
}

/// Whether it is an atomic whose result, if it has one, overwrites its data. The result then counts
/// as all of those registers, and the data is tied to it.
pub(crate) fn returns_in_data(info: &Info) -> bool {
    matches!(info.memory, Some(Memory { space: Space::Buffer, access: Access::Atomic { .. } }))
}

/// The opcode that does to a high half what `opcode` does to a low one, if halves take different opcodes.
pub(crate) fn high_variant(opcode: Opcode) -> Option<Opcode> {
    let part = Part::High;
    match (opcode, opcode.info().memory.map(|memory| (memory.space, memory.access))) {
        (Opcode::VMadMixloF16, _) => Some(Opcode::VMadMixhiF16),
        (Opcode::VFmaMixloF16, _) => Some(Opcode::VFmaMixhiF16),
        (_, Some((space, Access::Load { bytes, signed, .. }))) => {
            Opcode::memory(space, Access::Load { bytes, signed, part })
        }
        (_, Some((space, Access::Store { bytes, .. }))) => {
            Opcode::memory(space, Access::Store { bytes, part })
        }
        _ => None,
    }
}

/// Whether an instruction exchanges lanes of two registers. They are one tied tuple until lowering.
pub(crate) fn swaps_lanes(info: &Info) -> bool {
    info.permutes && info.dsts[1].class != halfwave_machine_code::OperandClass::None
}
