//! The MODE register, as `s_getreg` and `s_setreg` see it.

use halfwave_machine_code::Target;
use halfwave_machine_code::object::{Denormals, FloatMode, Rounding};

const F16_OVERFLOW_CLAMP_BIT: u32 = 23;

pub(crate) fn to_register(mode: FloatMode, target: Target) -> u32 {
    mode.rounding_32 as u32
        | (mode.rounding_16_64 as u32) << 2
        | (mode.denormals_32 as u32) << 4
        | (mode.denormals_16_64 as u32) << 6
        | u32::from(mode.dx10_clamp && target.processor.ieee_mode) << 8
        | u32::from(mode.ieee) << 9
        | u32::from(mode.f16_overflow_clamp) << F16_OVERFLOW_CLAMP_BIT
}

pub(crate) fn from_register(bits: u32, target: Target) -> FloatMode {
    FloatMode {
        rounding_32: Rounding::ALL[bits as usize & 3],
        rounding_16_64: Rounding::ALL[bits as usize >> 2 & 3],
        denormals_32: Denormals::ALL[bits as usize >> 4 & 3],
        denormals_16_64: Denormals::ALL[bits as usize >> 6 & 3],
        dx10_clamp: bits >> 8 & 1 != 0 || !target.processor.ieee_mode,
        ieee: bits >> 9 & 1 != 0 && target.processor.ieee_mode,
        f16_overflow_clamp: bits >> F16_OVERFLOW_CLAMP_BIT & 1 != 0,
    }
}
