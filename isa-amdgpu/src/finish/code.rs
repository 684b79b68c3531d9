//! The input of the finishing passes: blocks of instructions over physical registers.

use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::object::Referent;
use halfwave_machine_code::{Accesses, Inst, Opcode, Operand};

use super::body::Body;
use super::op::Op;

/// How a function is entered and left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Started by a dispatch, and ended by `s_endpgm`.
    #[default]
    Kernel,
    /// Started like a kernel. With results, it runs off the end of its last block.
    Shader,
    /// Entered by `s_swappc_b64`, perhaps with its arguments still loading.
    Callable,
}

/// How freely a memory access may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// A load of memory that nothing writes.
    Invariant,
    /// It may pass accesses to other address spaces, and a load may pass a load.
    Plain,
    /// Volatile or atomic: it passes no other access.
    Ordered,
}

/// What an instruction does not say about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Note {
    None,
    /// The block that a branch goes to.
    Branch(u32),
    /// An `s_getpc_b64` that stands for itself and the additions that make this address.
    Address {
        referent: Referent,
        addend: i32,
        /// Whether each of them must wait for the one before.
        is_spoilt: bool,
    },
    Access(AddressSpace, Order),
    /// A move whose source, or else whose destination, is any of so many registers.
    Indexed {
        words: u8,
        writes: bool,
    },
    /// An `s_waitcnt` that stands for whatever makes these accesses complete.
    Wait(Accesses),
    /// A load to LDS for which only [`Self::WaitForMarks`] waits.
    Async,
    /// An `s_waitcnt` that only marks the asynchronous loads so far.
    Mark,
    /// One that waits for the loads before all but so many of the latest marks.
    WaitForMarks(u16),
    /// One that waits for nothing, and that no instruction passes.
    ScheduleBarrier,
    /// The end of a function that runs off it. It is no instruction.
    End,
}

/// One function after register allocation, in layout order.
///
/// A block falls through unless it ends in a jump, a return or `s_endpgm`. Its branches come last:
/// a conditional one, a jump, or both. SCC is never live between blocks. A VALU instruction in
/// [`Form::Native`](halfwave_machine_code::Form::Native) stands for whichever plain form fits it.
/// A wait instruction counts as a [requirement](Self::push_wait) that its counters be zero.
/// Registers must not be indexed through `m0`.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub(super) kind: Kind,
    pub(super) preamble: Vec<Inst>,
    pub(super) body: Body,
    line: u32,
}

impl Code {
    /// Empties the code for a new function, and keeps its memory.
    pub fn reset(&mut self, kind: Kind) {
        (self.kind, self.line) = (kind, 0);
        self.preamble.clear();
        self.body.clear();
    }

    /// Puts finished instructions before the entry block. No pass sees them, so they must leave
    /// nothing to wait for.
    pub(crate) fn set_preamble(&mut self, insts: Vec<Inst>) {
        self.preamble = insts;
    }

    /// Begins the next block. Blocks are numbered from 0, which is the entry.
    pub fn start_block(&mut self) -> u32 {
        self.body.start_block()
    }

    /// Says which line of the input the next instructions come from, or with 0 that none does.
    pub fn set_line(&mut self, line: u32) {
        self.line = line;
    }

    #[inline(always)]
    fn append(&mut self, inst: Inst, note: Note) {
        self.body.ops.push_mut(Op::bare(inst, note)).line = self.line;
    }

    /// Appends an instruction. `s_swappc_b64` is a call, and `s_setpc_b64` a return. A memory
    /// access appended this way is taken to be ordered, and to reach any address space.
    #[inline(always)]
    pub fn push(&mut self, inst: Inst) {
        match inst.opcode.info().memory {
            Some(_) => self.push_access(inst, AddressSpace::Flat, Order::Ordered),
            None => self.append(inst, Note::None),
        }
    }

    /// Appends a load, a store or an atomic.
    pub fn push_access(&mut self, inst: Inst, space: AddressSpace, order: Order) {
        self.append(inst, Note::Access(space, order));
    }

    /// Requires all earlier accesses of these kinds to have completed. No access moves past the
    /// requirement, which may be merged with other waits or found to hold already.
    pub fn push_wait(&mut self, accesses: Accesses) {
        self.append(Inst::new(Opcode::SWaitcnt), Note::Wait(accesses));
    }

    /// Appends a load to LDS that no access waits for.
    pub fn push_async(&mut self, inst: Inst) {
        self.append(inst, Note::Async);
    }

    /// Marks the asynchronous loads so far.
    pub fn push_mark(&mut self) {
        self.append(Inst::new(Opcode::SWaitcnt), Note::Mark);
    }

    /// Requires the loads before all but the `latest` marks to have completed.
    pub fn push_wait_for_marks(&mut self, latest: u16) {
        self.append(Inst::new(Opcode::SWaitcnt), Note::WaitForMarks(latest));
    }

    /// Appends a move from or to one of `words` registers, of which it names the first.
    pub(crate) fn push_indexed(&mut self, inst: Inst, words: u8, writes: bool) {
        self.append(inst, Note::Indexed { words, writes });
    }

    /// Keeps instructions on their side of this point.
    pub(crate) fn push_schedule_barrier(&mut self) {
        self.append(Inst::new(Opcode::SWaitcnt), Note::ScheduleBarrier);
    }

    /// Appends `s_branch` or a conditional branch.
    pub fn push_branch(&mut self, opcode: Opcode, block: u32) {
        self.append(Inst::new(opcode), Note::Branch(block));
    }

    /// Appends the instructions that leave an address in the SGPR pair from `pair`. They write SCC.
    pub fn push_address(&mut self, pair: u8, referent: Referent, addend: i32) {
        let getpc = Inst::new(Opcode::SGetpcB64).with_dsts([Operand::Sgpr(pair)]);
        self.append(getpc, Note::Address { referent, addend, is_spoilt: false });
    }
}
