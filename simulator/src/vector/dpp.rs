//! Data-parallel primitives: which lane each lane reads one of its sources from.

use halfwave_machine_code::{Dpp, DppPattern};

use super::kernel::Value;
use crate::wave::{ROW, VectorRegister, Wave, active_lanes};

/// The lane that `lane` reads, if the pattern gives it one.
fn source_lane(pattern: DppPattern, lane: usize) -> Option<usize> {
    let (row, column) = (lane & !15, lane & 15);
    let in_row = |column: usize| (column < 16).then(|| row + column);
    match pattern {
        DppPattern::QuadPerm(lanes) => Some(lane & !3 | usize::from(lanes[lane & 3])),
        DppPattern::OctetPerm(lanes) => Some(lane & !7 | usize::from(lanes[lane & 7])),
        DppPattern::RowShiftLeft(by) => in_row(column + usize::from(by)),
        DppPattern::RowShiftRight(by) => in_row(column.wrapping_sub(by.into())),
        DppPattern::RowRotateRight(by) => in_row((column + 16 - usize::from(by)) % 16),
        DppPattern::WaveShiftLeft => (lane < 63).then_some(lane + 1),
        DppPattern::WaveRotateLeft => Some((lane + 1) % 64),
        DppPattern::WaveShiftRight => lane.checked_sub(1),
        DppPattern::WaveRotateRight => Some((lane + 63) % 64),
        DppPattern::RowMirror => Some(lane ^ 15),
        DppPattern::RowHalfMirror => Some(lane ^ 7),
        DppPattern::RowBroadcast15 => row.checked_sub(1),
        DppPattern::RowBroadcast31 => (lane >= 32).then_some(31),
        DppPattern::RowShare(column) | DppPattern::RowNewBroadcast(column) => in_row(column.into()),
        DppPattern::RowXorMask(mask) => Some(lane ^ usize::from(mask)),
    }
}

/// Reads a register through `pattern`, giving each row's value, and clears the bits of `enabled`
/// for the lanes that must not write.
pub(super) fn gather(
    (pattern, controls): (DppPattern, Dpp),
    register: VectorRegister,
    wave: &Wave,
    enabled: &mut u64,
) -> [Value; 2] {
    let exec = wave.exec();
    let readable = |&source: &usize| {
        source < wave.size() && (controls.fetch_inactive || exec >> source & 1 != 0)
    };
    let mut rows = [Value::default(); 2];
    for lane in active_lanes(exec) {
        let source = source_lane(pattern, lane).filter(readable);
        let selected =
            controls.row_mask >> (lane / 16) & controls.bank_mask >> (lane / 4 % 4) & 1 != 0;
        if !selected || (source.is_none() && !controls.bound_ctrl) {
            *enabled &= !(1 << lane);
        }
        rows[lane / ROW][0][lane % ROW] = source.map_or(0, |source| wave.lanes(register)[source]);
    }
    rows
}
