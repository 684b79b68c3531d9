//! Read-modify-write operations, on values zero-extended to 64 bits.

use halfwave_machine_code::AtomicOp;

use crate::float::arithmetic::{NanRules, add};
use crate::float::{Bf16, F16, Float};
use crate::memory::Update;

/// A NaN on either side loses.
const NUMBERS_WIN: NanRules = NanRules { ieee: false, keeps_first: true, quiets: false };

fn float_update<F: Float>(op: AtomicOp) -> Update {
    match op {
        AtomicOp::FMin => {
            |old, data, _| NUMBERS_WIN.min(F::with_bits(old), F::with_bits(data)).bits()
        }
        AtomicOp::FMax => {
            |old, data, _| NUMBERS_WIN.max(F::with_bits(old), F::with_bits(data)).bits()
        }
        _ => |old, data, _| add(F::with_bits(old), F::with_bits(data)).bits(),
    }
}

fn packed_add<F: Float>(old: u64, data: u64, _: u64) -> u64 {
    let half =
        |shift: u32| add(F::with_bits(old >> shift), F::with_bits(data >> shift)).bits() << shift;
    half(0) | half(16)
}

/// An f32 add that takes denormals for zeros.
pub(crate) fn flushing_add(old: u64, data: u64, _: u64) -> u64 {
    add(f32::with_bits(old).flushed(), f32::with_bits(data).flushed()).flushed().bits()
}

pub(crate) fn update(op: AtomicOp, bytes: u8) -> Update {
    let wide = bytes == 8;
    match op {
        AtomicOp::Swap => |_, data, _| data,
        AtomicOp::CompareSwap => |old, new, expected| if old == expected { new } else { old },
        AtomicOp::Add => |old, data, _| old.wrapping_add(data),
        AtomicOp::Sub => |old, data, _| old.wrapping_sub(data),
        AtomicOp::SMin if wide => |old, data, _| (old as i64).min(data as i64) as u64,
        AtomicOp::SMax if wide => |old, data, _| (old as i64).max(data as i64) as u64,
        AtomicOp::SMin => |old, data, _| (old as i32).min(data as i32) as u64,
        AtomicOp::SMax => |old, data, _| (old as i32).max(data as i32) as u64,
        AtomicOp::UMin => |old, data, _| old.min(data),
        AtomicOp::UMax => |old, data, _| old.max(data),
        AtomicOp::And => |old, data, _| old & data,
        AtomicOp::Or => |old, data, _| old | data,
        AtomicOp::Xor => |old, data, _| old ^ data,
        AtomicOp::Inc => |old, limit, _| if old >= limit { 0 } else { old + 1 },
        AtomicOp::Dec => |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 },
        AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax if wide => float_update::<f64>(op),
        AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => float_update::<f32>(op),
        AtomicOp::PackedAddF16 => packed_add::<F16>,
        AtomicOp::PackedAddBf16 => packed_add::<Bf16>,
    }
}
