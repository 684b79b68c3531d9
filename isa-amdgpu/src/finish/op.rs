//! An instruction with a summary of its registers, worked out once for all the passes.

use halfwave_machine_code::{
    DelayAlu, Flow, Form, Info, Inst, MatrixClass, Opcode, Operand, OperandType, Reg, Span, Target,
    Unit,
};

use super::code::Note;

/// The most spans that one instruction reads and writes.
const MAX_SPANS: usize = 9;
const SCC: Span = Span::unnamed(Reg::SCC, 1);

#[derive(Clone, Copy, Debug)]
pub(super) struct Op {
    pub inst: Inst,
    pub note: Note,
    pub unit: Unit,
    /// The `s_delay_alu` before it.
    pub delay: Option<DelayAlu>,
    /// Its line of the input, or 0 if it only serves the instructions after it.
    pub line: u32,
    /// What it reads, then what it writes.
    spans: [Span; MAX_SPANS],
    read_count: u8,
    span_count: u8,
}

impl Op {
    /// An instruction that has yet to be summarised.
    #[inline(always)]
    pub fn bare(inst: Inst, note: Note) -> Self {
        let unit = inst.opcode.info().unit;
        Self {
            inst,
            note,
            unit,
            delay: None,
            line: 0,
            spans: [SCC; MAX_SPANS],
            read_count: 0,
            span_count: 0,
        }
    }

    pub fn summarise(&mut self, target: Target) {
        let (info, Self { inst, spans, .. }) = (self.info(), &mut *self);
        let mut count = 0;
        let mut add = |span| {
            spans[count] = span;
            count += 1;
            count as u8
        };
        let mut reads = 0;
        inst.for_each_read(target, |span| reads = add(span));
        // LLVM has these read their destination too, and so asks for hazard fixes before them.
        let merges_half = info.dsts[0].ty.is_16_bit()
            && (info.memory.is_some()
                || info.conversion.is_some()
                || info.srcs[0].ty == OperandType::Mixed)
            || matches!(inst.opcode, Opcode::VCvtPkFp8F32 | Opcode::VCvtPkBf8F32);
        if merges_half || info.matrix.is_some_and(|matrix| matrix.class == MatrixClass::Wmma) {
            reads = add(Span { slot: None, ..inst.writes(target)[0] });
        }
        inst.for_each_write(target, |span| _ = add(span));
        (self.read_count, self.span_count) = (reads, count as u8);
        match self.note {
            Note::Address { .. } => self.add(SCC),
            Note::Indexed { words, writes } => {
                self.spans[if writes { self.read_count.into() } else { 0 }].count = words
            }
            _ => {}
        }
    }

    fn new(inst: Inst, note: Note, target: Target) -> Self {
        let mut op = Self::bare(inst, note);
        op.summarise(target);
        op
    }

    /// An instruction that needs no note.
    pub fn plain(inst: Inst, target: Target) -> Self {
        Self::new(inst, Note::None, target)
    }

    pub fn branch(opcode: Opcode, block: u32, target: Target) -> Self {
        Self::new(Inst::new(opcode), Note::Branch(block), target)
    }

    fn add(&mut self, span: Span) {
        self.spans[usize::from(self.span_count)] = span;
        self.span_count += 1;
    }

    pub fn info(&self) -> &'static Info {
        self.inst.opcode.info()
    }

    pub fn reads(&self) -> &[Span] {
        &self.spans[..usize::from(self.read_count)]
    }

    /// The registers of its sources.
    pub fn named_reads(&self) -> &[Span] {
        &self.spans[..self.reads().partition_point(|span| span.slot.is_some())]
    }

    pub fn writes(&self) -> &[Span] {
        &self.spans[usize::from(self.read_count)..usize::from(self.span_count)]
    }

    /// What it reads and what it writes.
    pub fn touches(&self) -> &[Span] {
        &self.spans[..usize::from(self.span_count)]
    }

    /// The registers of the source in this slot.
    pub fn source(&self, slot: usize) -> Option<Span> {
        self.reads().iter().copied().find(|span| span.slot == Some(slot as u8))
    }

    pub fn source_overlaps(&self, slot: usize, span: Span) -> bool {
        self.source(slot).is_some_and(|source| source.overlaps(span))
    }

    pub fn reads_any(&self, span: Span) -> bool {
        self.reads().iter().any(|read| read.overlaps(span))
    }

    pub fn writes_any(&self, span: Span) -> bool {
        self.writes().iter().any(|written| written.overlaps(span))
    }

    pub fn branch_target(&self) -> Option<u32> {
        match self.note {
            Note::Branch(block) => Some(block),
            _ => None,
        }
    }

    pub fn is_call(&self) -> bool {
        self.inst.opcode == Opcode::SSwappcB64
    }

    /// Whether it leaves the function for code that will use the results.
    pub fn is_return(&self) -> bool {
        self.inst.opcode == Opcode::SSetpcB64 || self.note == Note::End
    }

    /// Whether the next instruction can run after it.
    pub fn falls_through(&self) -> bool {
        !matches!(self.info().flow, Flow::Branch | Flow::Jump | Flow::End)
    }

    /// Whether it writes memory.
    pub fn stores(&self) -> bool {
        self.info().memory.is_some_and(|memory| memory.access.writes())
    }

    /// Whether it is a memory instruction that will write a register later.
    pub fn loads(&self) -> bool {
        self.is_memory() && self.inst.dsts[0] != Operand::None
    }

    pub fn is_memory(&self) -> bool {
        matches!(self.unit, Unit::Smem | Unit::Lds | Unit::Vmem)
    }

    /// How many issue slots it takes up. A VOPD pair's one slot is counted at its second half.
    pub fn slots(&self) -> u8 {
        match self.note {
            Note::Address { .. } => 3,
            // Some targets read no more than three bits of the count.
            _ if self.inst.opcode == Opcode::SNop => self.inst.mods.imm as u8 % 8 + 1,
            _ => u8::from(self.inst.form != Form::DualX),
        }
    }
}

/// Splits instructions into those that issue as one, a VOPD pair or a single instruction, each
/// with its index in `ops` plus `first_index`.
pub(super) fn issues(ops: &[Op], first_index: usize) -> impl Iterator<Item = (usize, &[Op])> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        next += 1 + usize::from(ops.get(start)?.inst.form == Form::DualX);
        Some((first_index + start, &ops[start..next]))
    })
}
