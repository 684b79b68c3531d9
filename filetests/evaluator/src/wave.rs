//! The operations across the lanes of a wave.

use crate::access::combine;
use crate::element::{Element, ones};
use crate::options::Options;
use crate::plan::Step;
use crate::stop::{Result, Stop};
use crate::vector::Lanes;
use crate::{matrix, transpose};
use halfwave_gpu_ir::{FloatMode, Intrinsic, RmwOp};

/// The operands of each lane of a wave; none for an inactive lane.
pub(crate) struct Wave<'a> {
    pub lanes: &'a [Option<Vec<Lanes>>],
    pub step: &'a Step,
    pub options: Options,
}

impl Wave<'_> {
    /// The result of `intrinsic` in an active lane.
    pub fn apply(&self, intrinsic: Intrinsic, lane: usize) -> Result<Lanes> {
        let ty = self.step.results[0].ty;
        let filled = |element| Lanes::from_elem(element, ty.lane_count() as usize);
        let (zero, undefined) =
            (|| filled(Element::default()), || filled(Element::undefined(ty.lane_bits())));
        let own = |index| self.operand(lane, index).expect("the lane is active");
        let number = |index| own(index)[0].bits as usize;
        let size = self.lanes.len();
        let reach = match intrinsic {
            Intrinsic::DsBpermute | Intrinsic::DsPermute => self.options.permute_lanes as usize,
            _ => size,
        }
        .min(size);
        let addressed = |from: usize, address: usize| from / reach * reach + address / 4 % reach;
        let (result, controls): (_, &[usize]) = match intrinsic {
            Intrinsic::Ballot => {
                let bit = |lane| {
                    self.operand(lane, 0).map(|operand| {
                        operand[0].choose(Element::known(1u128 << lane), Element::default())
                    })
                };
                let mask = (0..size).filter_map(bit).fold(Element::default(), |mask, bit| {
                    Element::known(mask.bits | bit.bits).opened(mask.open | bit.open)
                });
                (filled(mask.rearranged(|bits| bits & ones(ty.bits()))), &[])
            }
            Intrinsic::ReadFirstLane => {
                ((0..size).find_map(|lane| self.operand(lane, 0)).unwrap_or_else(zero), &[])
            }
            Intrinsic::SetInactive => (own(0), &[]),
            Intrinsic::WaveReduce => {
                let op = RmwOp::from_code(number(1) as u64).expect("the verifier checks the code");
                let mut values = (0..size).filter_map(|lane| Some(self.operand(lane, 0)?[0]));
                let first = values.next().expect("the lane is active");
                let mode = FloatMode::default();
                (
                    filled(values.try_fold(first, |sum, next| combine(op, [sum, next], ty, mode))?),
                    &[],
                )
            }
            Intrinsic::ReadLane => {
                (self.operand(number(1) % size, 0).unwrap_or_else(undefined), &[1])
            }
            Intrinsic::WriteLane => (own(if lane == number(1) % size { 0 } else { 2 }), &[1]),
            Intrinsic::Bpermute | Intrinsic::DsBpermute => {
                (self.operand(addressed(lane, number(0)), 1).unwrap_or_else(zero), &[0])
            }
            Intrinsic::Permute | Intrinsic::DsPermute => {
                let sends_here = |&from: &usize| {
                    self.operand(from, 0)
                        .is_some_and(|to| addressed(from, to[0].bits as usize) == lane)
                };
                (
                    (0..size)
                        .rfind(sends_here)
                        .and_then(|from| self.operand(from, 1))
                        .unwrap_or_else(zero),
                    &[0],
                )
            }
            Intrinsic::Swizzle => {
                (self.operand(swizzle_source(lane, number(1)), 0).unwrap_or_else(zero), &[])
            }
            Intrinsic::UpdateDpp => {
                let enabled = number(3) >> (lane / 16) & number(4) >> (lane / 4 % 4) & 1 == 1;
                let source =
                    dpp_source(lane, number(2), size)?.and_then(|from| self.operand(from, 1));
                let value = source.or_else(|| (number(5) == 1).then(zero));
                (value.filter(|_| enabled).unwrap_or_else(|| own(0)), &[])
            }
            Intrinsic::Dpp8 => {
                let source = lane & !7 | number(1) >> (lane % 8 * 3) & 7;
                (self.operand(source, 0).unwrap_or_else(zero), &[])
            }
            Intrinsic::Permlane64 => {
                (self.operand((lane ^ 32) % size, 0).unwrap_or_else(undefined), &[])
            }
            Intrinsic::Permlane16 | Intrinsic::Permlanex16 => {
                let row = (lane & !15) ^ if intrinsic == Intrinsic::Permlanex16 { 16 } else { 0 };
                let source = row + ((number(3) << 32 | number(2)) >> (lane % 16 * 4) & 15);
                let absent = || match (number(4), number(5)) {
                    (1, _) => undefined(),
                    (_, 1) => zero(),
                    _ => own(0),
                };
                (self.operand(source, 1).unwrap_or_else(absent), &[2, 3])
            }
            Intrinsic::Permlane16Var | Intrinsic::Permlanex16Var => {
                let row =
                    (lane & !15) ^ if intrinsic == Intrinsic::Permlanex16Var { 16 } else { 0 };
                let absent = || match (number(3), number(4)) {
                    (1, _) => undefined(),
                    (_, 1) => zero(),
                    _ => own(0),
                };
                (self.operand(row + number(2) % 16, 1).unwrap_or_else(absent), &[2])
            }
            Intrinsic::Permlane16Swap | Intrinsic::Permlane32Swap => {
                let distance = if intrinsic == Intrinsic::Permlane16Swap { 16 } else { 32 };
                let replaced = usize::from(lane & distance == 0);
                let mut pair = Lanes::from_slice(&[own(0)[0], own(1)[0]]);
                pair[replaced] =
                    self.operand(lane ^ distance, 1 - replaced).unwrap_or_else(undefined)[0];
                (pair, &[])
            }
            Intrinsic::LoadTransposed => (transpose::column(self, lane)?, &[]),
            _ => (matrix::multiply(intrinsic, self, lane)?, &[]),
        };
        let open = controls.iter().any(|&index| own(index)[0].open != 0);
        Ok(result
            .iter()
            .map(|lane| lane.opened(if open { ones(ty.lane_bits()) } else { 0 }))
            .collect())
    }

    fn operand(&self, lane: usize, index: usize) -> Option<Lanes> {
        Some(self.lanes.get(lane)?.as_ref()?[index].clone())
    }
}

/// The lane that `ds_swizzle_b32` reads.
fn swizzle_source(lane: usize, pattern: usize) -> usize {
    let field = |shift: usize| pattern >> shift & 31;
    let mask = field(0);
    let source = match pattern {
        0xe000.. => {
            usize::from((lane as u8).reverse_bits() >> 3) >> mask.count_ones() | lane & mask
        }
        0xc000.. => {
            let rotated = if pattern & 0x400 == 0 { lane + field(5) } else { lane + 32 - field(5) };
            lane & mask | rotated & !mask
        }
        0x8000.. => lane & !3 | pattern >> (lane % 4 * 2) & 3,
        _ => (lane & mask | field(5)) ^ field(10),
    };
    lane & 32 | source & 31
}

/// The lane that a DPP control reads, if any.
fn dpp_source(lane: usize, control: usize, size: usize) -> Result<Option<usize>> {
    let (row, column, count) = (lane & !15, lane % 16, control % 16);
    Ok(match control {
        0..=0xff => Some(lane & !3 | control >> (lane % 4 * 2) & 3),
        0x101..=0x10f => (column + count < 16).then_some(lane + count),
        0x111..=0x11f => column.checked_sub(count).map(|column| row + column),
        0x121..=0x12f => Some(row + (column + 16 - count) % 16),
        0x130 => Some(lane + 1),
        0x134 => Some((lane + 1) % size),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + size - 1) % size),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => Some(row + count),
        0x160..=0x16f => Some(lane ^ count),
        _ => return Err(Stop::undefined(format!("{control:#x} is not a DPP control"))),
    })
}
