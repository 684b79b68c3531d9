//! The MODE register, as `s_getreg` and `s_setreg` see it.

use halfwave_machine_code::object::{Denormals, FloatMode, Rounding};

use crate::Fault;

const F16_OVERFLOW_CLAMP_BIT: u32 = 23;

pub(crate) fn to_register(mode: FloatMode) -> u32 {
    mode.rounding_32 as u32
        | (mode.rounding_16_64 as u32) << 2
        | (mode.denormals_32 as u32) << 4
        | (mode.denormals_16_64 as u32) << 6
        | u32::from(mode.dx10_clamp) << 8
        | u32::from(mode.ieee) << 9
        | u32::from(mode.f16_overflow_clamp) << F16_OVERFLOW_CLAMP_BIT
}

/// The mode in a register, unless it is one that is not simulated.
pub(crate) fn from_register(bits: u32) -> Result<FloatMode, Fault> {
    if bits & 0xf != 0 {
        return Err(Fault::Unsupported("a rounding mode other than to nearest even"));
    }
    Ok(FloatMode {
        rounding_32: Rounding::NearestEven,
        rounding_16_64: Rounding::NearestEven,
        denormals_32: Denormals::ALL[bits as usize >> 4 & 3],
        denormals_16_64: Denormals::ALL[bits as usize >> 6 & 3],
        dx10_clamp: bits >> 8 & 1 != 0,
        ieee: bits >> 9 & 1 != 0,
        f16_overflow_clamp: bits >> F16_OVERFLOW_CLAMP_BIT & 1 != 0,
    })
}

/// Refuses a mode that is not simulated.
pub(crate) fn check(mode: FloatMode) -> Result<FloatMode, crate::Error> {
    from_register(to_register(mode)).map_err(|fault| crate::Error::Launch(fault.to_string()))
}
