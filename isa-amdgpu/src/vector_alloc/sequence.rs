//! The register constraints of an instruction's vector operands.
//!
//! A register sequence, as in LLVM's `REG_SEQUENCE`, is a run of adjacent halves that a list of
//! operands must fill: the result, a source tuple, or a source that is tied, precoloured or killed
//! late. Any other source is unconstrained, and is read from wherever it is.

use super::units::RegUnit;
use crate::mir::{Bank, Function, Inst, Op, Operand, Place, Role, Temp};
use cranelift_entity::EntityRef;
use halfwave_machine_code::{OperandClass, Part, Target, Unit};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Constraint {
    Result,
    /// A source that the result may overwrite.
    Source,
    /// A source that the result must not overlap, because that is an early clobber.
    LateKill,
    /// A source in the result's registers.
    Tied,
    /// Must become `Tied` or `LateKill`. Liveness decides which.
    Accumulator,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct RegSequence {
    first_operand: u32,
    operand_count: u8,
    pub constraint: Constraint,
    /// Its size in halves.
    pub width: u16,
    /// Where the convention puts it.
    pub pinned: Option<RegUnit>,
}

/// The value number of one half of a temporary.
pub(super) fn content(temp: Temp, half: u16) -> u32 {
    2 * temp.as_u32() + u32::from(half)
}

/// The temporary, and the half of it, that [`content`] named.
pub(super) fn owner(content: u32) -> (Temp, u16) {
    (Temp::new(content as usize / 2), content as u16 % 2)
}

/// A vector operand that names a temporary, as an element of a sequence or alone.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub temp: Temp,
    /// The first half of the temporary that it names.
    pub half: u16,
    pub size: u16,
    /// Halves from the start of its sequence.
    pub offset: u16,
}

impl Element {
    pub fn of(function: &Function, operand: Operand) -> Option<Self> {
        let temp = function.vector_temp(operand)?;
        let half = u16::from(operand.part == Part::High);
        Some(Self { temp, half, size: operand_size(function, operand), offset: 0 })
    }

    pub fn content(self) -> u32 {
        content(self.temp, self.half)
    }

    /// Whether it names all of its temporary.
    pub fn is_whole(self, function: &Function) -> bool {
        self.size == function.temps[self.temp].halves()
    }
}

/// The halves that a vector operand stands for.
pub(super) fn operand_size(function: &Function, operand: Operand) -> u16 {
    match (operand.part, operand.place) {
        (Part::Whole, Place::Temp(temp)) => function.temps[temp].halves(),
        (Part::Whole, _) => 2,
        _ => 1,
    }
}

/// What the start of a tuple is a multiple of, in halves.
pub(super) fn tuple_alignment(target: Target) -> u16 {
    2 * target.processor.vgpr_tuple_alignment as u16
}

impl RegSequence {
    pub fn operands(&self) -> Range<usize> {
        let first = self.first_operand as usize;
        first..first + usize::from(self.operand_count)
    }

    pub fn alignment(&self, target: Target) -> u16 {
        if self.width > 2 { tuple_alignment(target) } else { self.width }
    }

    /// The halves that it covers if it starts at `start`.
    pub fn units(&self, start: RegUnit) -> Range<RegUnit> {
        start..start + self.width
    }

    /// Its operands that are not undefined.
    pub fn elements<'a>(
        &self,
        function: &'a Function,
    ) -> impl Iterator<Item = Element> + Clone + use<'a> {
        let mut end = 0;
        function.operands[self.operands()].iter().filter_map(move |&operand| {
            let offset = end;
            end += operand_size(function, operand);
            Some(Element { offset, ..Element::of(function, operand)? })
        })
    }
}

/// Where the unconstrained sources of `inst` are among the function's operands. Some may not be
/// vectors.
pub(super) fn unconstrained_sources(
    inst: &Inst,
    sequences: &[RegSequence],
) -> impl Iterator<Item = usize> {
    inst.uses()
        .filter(|index| !sequences.iter().any(|sequence| sequence.operands().contains(index)))
}

/// Whether `operand`, which is undefined and alone in its slot, stands for a VGPR.
pub(super) fn takes_vgpr(inst: &Inst, operand: Operand, is_result: bool) -> bool {
    let Some(info) = inst.opcode().map(|opcode| opcode.info()) else {
        return operand.part != Part::Whole && inst.op != Op::Pack;
    };
    let slot = operand.role.described_by(info, is_result);
    use OperandClass::{Any, Vector, VectorOrInline, Vgpr};
    matches!(info.unit, Unit::Valu | Unit::Lds | Unit::Vmem)
        && slot.is_some_and(|slot| matches!(slot.class, Any | Vgpr | Vector | VectorOrInline))
}

/// Appends the sequences of `inst`, results first.
pub(super) fn find_sequences(function: &Function, inst: &Inst, sequences: &mut Vec<RegSequence>) {
    let by_convention = matches!(inst.op, Op::Entry | Op::Call | Op::Return);
    let (late_kill, matrix) = match inst.op {
        Op::Machine(opcode) => {
            (opcode.early_clobber(function.target), opcode.info().matrix.is_some())
        }
        _ => (0, false),
    };
    let is_vector = |operand: &Operand| match operand.place {
        Place::Temp(temp) => function.temps[temp].is_vector(),
        Place::Undefined => !by_convention || operand.part != Part::Whole,
        Place::Constant(_) | Place::Fixed(_) => false,
    };
    let (mut next, first_source) = (inst.defs().start, inst.uses().start);
    let last = if inst.op == Op::Pack { first_source } else { inst.uses().end };
    while next < last {
        let (first, operand) = (next, function.operands[next]);
        next += 1;
        if !is_vector(&operand) {
            continue;
        }
        let is_result = first < first_source;
        let rest = &function.operands[next..if is_result { first_source } else { last }];
        next +=
            rest.iter().take_while(|other| other.role == operand.role && is_vector(other)).count();
        let alone = next == first + 1;
        let constraint = match operand.role {
            _ if is_result => Constraint::Result,
            _ if by_convention => Constraint::Source,
            Role::Tied => Constraint::Tied,
            Role::ADDEND if matrix => Constraint::Accumulator,
            Role::Slot(slot) if late_kill >> slot & 1 != 0 => Constraint::LateKill,
            _ if alone => continue,
            _ => Constraint::Source,
        };
        if alone && operand.place == Place::Undefined && !takes_vgpr(inst, operand, is_result) {
            continue;
        }
        sequences.push(RegSequence {
            first_operand: first as u32,
            operand_count: (next - first) as u8,
            constraint,
            width: function.operands[first..next].iter().map(|&o| operand_size(function, o)).sum(),
            pinned: operand.role.pinned_in(Bank::Vector).map(|number| 2 * RegUnit::from(number)),
        });
    }
}

/// An arrangement of an instruction's sequences that is always possible. Sources that the result
/// must not overwrite come first. The result follows, and the other sources lie over it.
///
/// Every other value takes a register or a half, anywhere. So if there are enough halves for this
/// arrangement and those values, moving them about is sure to make room.
pub(super) struct Layout {
    /// Where the result starts.
    result: RegUnit,
    result_width: u16,
    /// The end of the sources.
    end: RegUnit,
}

impl Layout {
    /// Lays out `sequences` from the start of the file, and tells `put` the index and start of
    /// each.
    /// `has_live_through` says whether the sequence with an index holds a live-through value.
    pub fn new(
        target: Target,
        sequences: &[RegSequence],
        has_live_through: impl Fn(usize) -> bool,
        mut put: impl FnMut(usize, RegUnit),
    ) -> Self {
        let padded = |width: u16| width.next_multiple_of(tuple_alignment(target));
        let is_late_kill = |index: usize| match sequences[index].constraint {
            Constraint::Result | Constraint::Tied => false,
            Constraint::Source => has_live_through(index),
            Constraint::LateKill | Constraint::Accumulator => true,
        };
        let mut end = 0;
        for index in (0..sequences.len()).filter(|&index| is_late_kill(index)) {
            put(index, end);
            end += padded(sequences[index].width);
        }
        let (result, mut result_width) = (end, 0);
        let has_tuples = sequences.iter().any(|sequence| sequence.constraint == Constraint::Source);
        for (index, sequence) in sequences.iter().enumerate() {
            match sequence.constraint {
                Constraint::Result => result_width = sequence.width,
                Constraint::Tied => {
                    end += if has_tuples { padded(sequence.width) } else { sequence.width }
                }
                _ => continue,
            }
            put(index, result);
        }
        for index in (0..sequences.len())
            .filter(|&i| sequences[i].constraint == Constraint::Source && !has_live_through(i))
        {
            put(index, end);
            end += padded(sequences[index].width);
        }
        Self { result, result_width, end }
    }

    /// The halves that it takes together with `unconstrained` halves of killed sources.
    pub fn width(&self, unconstrained: u16) -> u16 {
        (self.result + self.result_width).max(self.end + unconstrained)
    }
}
