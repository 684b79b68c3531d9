//! The operations that move values between the lanes of vectors, or treat a value as a whole.

use crate::datum::Byte;
use crate::element::{Element, derived, ones, signed, spread_poison};
use crate::plan::Step;
use cranelift_codegen::ir::Opcode;
use smallvec::SmallVec;

/// The lanes of one value.
pub(crate) type Lanes = SmallVec<[Element; 4]>;

/// Whether [`rearrange`] evaluates `opcode`.
pub(crate) fn rearranges(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        Splat
            | ScalarToVector
            | Insertlane
            | Extractlane
            | Shuffle
            | Swizzle
            | Select
            | SelectSpectreGuard
            | Bitcast
            | VanyTrue
            | VallTrue
            | VhighBits
            | Snarrow
            | Unarrow
            | Uunarrow
            | SwidenLow
            | SwidenHigh
            | UwidenLow
            | UwidenHigh
            | IaddPairwise
    )
}

/// The result of `opcode`, whose lane numbers are `picks`.
pub(crate) fn rearrange(opcode: Opcode, picks: &[u8], step: &Step, values: &[Element]) -> Lanes {
    let operand = |index: usize| &values[step.operands[index].range()];
    let (from, to) = (step.operands[0].ty, step.results[0].ty);
    let (count, width) = (to.lane_count() as usize, to.lane_bits());
    let x = operand(0);
    let both = || x.iter().chain(operand(1)).copied();
    let computed = |operands: &[Element], bits| derived(operands, bits, width);
    let narrow = |least: i128, most: i128, read: fn(u128, u32) -> i128| {
        both()
            .map(|lane| {
                computed(&[lane], read(lane.bits, from.lane_bits()).clamp(least, most) as u128)
            })
            .collect()
    };
    let widen = |lanes: &[Element], is_signed| {
        lanes.iter().map(|&lane| extend(lane, from.lane_bits(), width, is_signed)).collect()
    };
    let scalar = |element: Element| Lanes::from_elem(element, 1);
    match opcode {
        Opcode::Splat => Lanes::from_elem(x[0], count),
        Opcode::ScalarToVector => {
            (0..count).map(|lane| if lane == 0 { x[0] } else { Element::default() }).collect()
        }
        Opcode::Insertlane => {
            let mut lanes = Lanes::from_slice(x);
            lanes[usize::from(picks[0])] = operand(1)[0];
            lanes
        }
        Opcode::Extractlane => scalar(x[usize::from(picks[0])]),
        Opcode::Shuffle => {
            picks.iter().map(|&pick| both().nth(pick.into()).unwrap_or_default()).collect()
        }
        Opcode::Swizzle => {
            let lane = |pick: &Element| {
                x.get(pick.bits as usize)
                    .copied()
                    .unwrap_or_default()
                    .opened(computed(&[*pick], 0).open)
            };
            operand(1).iter().map(lane).collect()
        }
        Opcode::Select | Opcode::SelectSpectreGuard => {
            let lanes = operand(1).iter().zip(operand(2));
            lanes.map(|(&a, &b)| spread_poison(x, x[0].choose(a, b), width)).collect()
        }
        Opcode::Bitcast if from.lane_bits() == width => Lanes::from_slice(x),
        Opcode::Bitcast => {
            Byte::join(&Byte::split(x, from).collect::<SmallVec<[_; 16]>>(), to).collect()
        }
        Opcode::VanyTrue => scalar(computed(x, x.iter().any(|lane| lane.bits != 0).into())),
        Opcode::VallTrue => scalar(computed(x, x.iter().all(|lane| lane.bits != 0).into())),
        Opcode::VhighBits => {
            let bits =
                x.iter().rfold(0, |bits, lane| bits << 1 | lane.bits >> (from.lane_bits() - 1));
            scalar(computed(x, bits))
        }
        Opcode::Snarrow => narrow(!ones(width - 1) as i128, ones(width - 1) as i128, signed),
        Opcode::Unarrow => narrow(0, ones(width) as i128, signed),
        Opcode::Uunarrow => narrow(0, ones(width) as i128, |bits, _| bits as i128),
        Opcode::SwidenLow => widen(&x[..count], true),
        Opcode::SwidenHigh => widen(&x[count..], true),
        Opcode::UwidenLow => widen(&x[..count], false),
        Opcode::UwidenHigh => widen(&x[count..], false),
        Opcode::IaddPairwise => {
            let pairs = x.chunks(2).chain(operand(1).chunks(2));
            pairs.map(|pair| computed(pair, pair[0].bits + pair[1].bits)).collect()
        }
        _ => unreachable!("`{opcode}` rearranges nothing"),
    }
}

/// A lane of `from` bits as one of `to` bits.
pub(crate) fn extend(lane: Element, from: u32, to: u32, is_signed: bool) -> Element {
    let extended = |bits| ones(to) & if is_signed { signed(bits, from) as u128 } else { bits };
    if from == to { lane } else { spread_poison(&[lane], lane.rearranged(extended), to) }
}
