//! The meaning of the instructions that only move bits.

use super::state::{Location, SPILL_AREA, State, Symbol};
use super::{constant, locations, scalar_half};
use crate::mir::{Function, Inst, Op, Operand};
use halfwave_machine_code::{Opcode, Part, Slot};

/// The names of some 16 bits.
type Names = Vec<Symbol>;

/// The two halves of a source. A 16-bit source has its bits in the first.
fn halves(state: &State, source: Operand) -> [Names; 2] {
    let first = u8::from(source.part == Part::High);
    [first, 1].map(|half| match locations(source) {
        Some(places) => state.read(places.start / 2 * 2 + Location::from(half)),
        None => Vec::from_iter(scalar_half(source, half)),
    })
}

/// Whether the operands say what the hardware will do: each slot names adjacent halves, as many as
/// the opcode takes, and a swap writes the two places that it reads.
fn is_well_formed(function: &Function, inst: &Inst, opcode: Opcode) -> bool {
    let (results, sources, info) = (function.defs(inst), function.uses(inst), opcode.info());
    let fill = |operands: &[Operand], slots: &[Slot]| {
        operands.chunk_by(|a, b| a.role == b.role).all(|tuple| {
            let Some(first) = locations(tuple[0]) else { return true };
            let bits = tuple[0]
                .role
                .slot()
                .and_then(|slot| slots.get(slot))
                .map_or(0, |it| it.ty.bits(function.target));
            let named = tuple.iter().filter_map(|&operand| locations(operand)).flatten();
            named.eq(first.start..first.start + bits / 16)
        })
    };
    let places = |operand: &Operand| locations(*operand);
    let swaps = matches!(opcode, Opcode::VSwapB16 | Opcode::VSwapB32);
    fill(results, &info.dsts)
        && fill(sources, &info.srcs)
        && (!swaps || results.iter().map(places).eq(sources.iter().rev().map(places)))
}

/// Whether the operands name one register, or neighbours from an aligned one on.
fn is_tuple(function: &Function, operands: &[Operand]) -> bool {
    let Some(first) = locations(operands[0]) else { return false };
    let named = operands.iter().filter_map(|&operand| locations(operand)).flatten();
    operands.len() == 1
        || first.start % (2 * function.target.processor.vgpr_tuple_alignment) == 0
            && named.eq(first.start..first.start + 2 * operands.len() as Location)
}

/// Applies the first of `insts`, or the three that make up a swap, and returns how many that was.
pub(super) fn apply(state: &mut State, function: &Function, insts: &[Inst]) -> Option<usize> {
    use Opcode::*;
    let inst = &insts[0];
    let (results, sources) = (function.defs(inst), function.uses(inst));
    let targets: Vec<_> =
        results.iter().filter_map(|&result| locations(result)).flatten().collect();
    let slot = SPILL_AREA + inst.mods.imm as u32 / 2;
    let slots = slot..slot + 2 * inst.operands().len() as Location;
    let source = |index: usize| halves(state, sources[index]);
    let number = |index: usize| sources.get(index).and_then(|&source| constant(source));
    let zero = || vec![Symbol::Constant(0)];
    let contents = |operands: &[Operand]| -> Option<Vec<Names>> {
        let places: Option<Vec<_>> = operands.iter().map(|&operand| locations(operand)).collect();
        Some(places?.into_iter().flatten().map(|place| state.read(place)).collect())
    };
    let aligned =
        |operands: &[Operand]| locations(operands[0]).is_none_or(|first| first.start % 4 == 0);
    let mut count = 1;
    let (targets, values): (_, Vec<Names>) = match inst.op {
        Op::Spill | Op::Reload if !is_tuple(function, &function.operands[inst.operands()]) => {
            return None;
        }
        Op::Spill => (slots.collect(), contents(sources)?),
        Op::Reload => (targets, slots.map(|place| state.read(place)).collect()),
        Op::Machine(opcode) if !function.target.has(opcode) => return None,
        Op::Machine(opcode) if !is_well_formed(function, inst, opcode) => return None,
        Op::Machine(VMovB16 | VMovB32 | VAccvgprReadB32 | VAccvgprWriteB32) => {
            (targets, source(0).into())
        }
        Op::Machine(VMovB64) if !aligned(results) || !aligned(sources) => return None,
        Op::Machine(VMovB64) if number(0) == Some(0) => (targets, vec![zero(); 4]),
        Op::Machine(VSwapB16) if targets.iter().any(|&place| place >= 256) => return None,
        Op::Machine(VMovB64 | VSwapB16 | VSwapB32) => (targets, contents(sources)?),
        Op::Machine(VXorB16 | VXorB32) => {
            let shape = |inst: &Inst| -> Vec<_> {
                function.operands[inst.operands()].iter().map(|&o| locations(o)).collect()
            };
            let (a, b) = (locations(sources[0])?, locations(sources[1])?);
            let xor = |x, y| [x, x, y].map(|place: &std::ops::Range<_>| Some(place.clone()));
            let expected = [xor(&a, &b), xor(&b, &a), xor(&a, &b)];
            let mut steps = insts.get(..3)?.iter().zip(expected);
            (a != b && steps.all(|(step, operands)| step.op == inst.op && shape(step) == operands))
                .then_some(())?;
            count = 3;
            (b.chain(a).collect(), contents(sources)?)
        }
        Op::Machine(opcode) => {
            let ([a_low, a_high], [b_low, b_high]) = (source(0), source(1));
            let value = match (opcode, number(0), number(1), number(2)) {
                (VLshlrevB32, Some(16), ..) => [zero(), b_low],
                (VLshrrevB32, Some(16), ..) => [b_high, zero()],
                (VAndB32, Some(0xffff), ..) => [b_low, zero()],
                (VAndB32, Some(0xffff_0000), ..) => [zero(), b_high],
                (VAlignbitB32, .., Some(16)) => [b_high, a_low],
                (VLshlOrB32, _, Some(16), Some(..=0xffff)) => [source(2)[0].clone(), a_low],
                (VMadU32U16, _, Some(1), Some(bits)) if bits as u16 == 0 => {
                    [a_low, source(2)[1].clone()]
                }
                (VPermB32, .., Some(selector)) => {
                    let choices =
                        [(0x0100, b_low), (0x0302, b_high), (0x0504, a_low), (0x0706, a_high)];
                    let pick = |bytes: u16| {
                        choices
                            .iter()
                            .find(|choice| choice.0 == bytes)
                            .map(|choice| choice.1.clone())
                    };
                    [pick(selector as u16)?, pick((selector >> 16) as u16)?]
                }
                _ => return None,
            };
            (targets, value.into())
        }
        _ => return None,
    };
    targets.into_iter().zip(values).for_each(|(target, value)| state.write(target, value));
    Some(count)
}
