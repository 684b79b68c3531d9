//! How a wave rounds, and what it does with denormals and NaNs.

use crate::Target;

/// A rounding direction. The values are those of the MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the directions explain themselves")]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    /// All of them, in the order of their values.
    pub const ALL: [Self; 4] = [Self::NearestEven, Self::Up, Self::Down, Self::TowardZero];
}

/// Which denormals become zero. The values are those of the MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denormals {
    /// Inputs and results.
    Flush,
    /// Results only.
    FlushResults,
    /// Inputs only.
    FlushInputs,
    /// None.
    Keep,
}

impl Denormals {
    /// All of them, in the order of their values.
    pub const ALL: [Self; 4] = [Self::Flush, Self::FlushResults, Self::FlushInputs, Self::Keep];
}

/// The floating-point mode that a kernel starts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    /// Rounding of f32.
    pub rounding_32: Rounding,
    /// Rounding of f16 and f64.
    pub rounding_16_64: Rounding,
    /// Denormals of f32.
    pub denormals_32: Denormals,
    /// Denormals of f16 and f64.
    pub denormals_16_64: Denormals,
    /// Whether `clamp` turns a NaN into 0.
    pub dx10_clamp: bool,
    /// Whether signalling NaNs are treated as IEEE 754-2008 says.
    pub ieee: bool,
    /// Whether f16 overflow gives the largest finite value (from gfx9 on).
    pub f16_overflow_clamp: bool,
}

impl FloatMode {
    /// The immediate and the value of an `s_setreg` that sets all of this but the rounding, which a
    /// program may have changed, and the f16 clamp.
    pub fn as_setreg(self, target: Target) -> (u16, u32) {
        const MODE_REGISTER: u16 = 1;
        const FIRST_BIT: u16 = 4;
        let width: u16 = if target.processor.ieee_mode { 6 } else { 4 };
        let bits = self.denormals_32 as u32
            | (self.denormals_16_64 as u32) << 2
            | u32::from(self.dx10_clamp) << 4
            | u32::from(self.ieee) << 5;
        (MODE_REGISTER | FIRST_BIT << 6 | (width - 1) << 11, bits % (1 << width))
    }
}

impl Default for FloatMode {
    fn default() -> Self {
        Self {
            rounding_32: Rounding::NearestEven,
            rounding_16_64: Rounding::NearestEven,
            denormals_32: Denormals::Keep,
            denormals_16_64: Denormals::Keep,
            dx10_clamp: true,
            ieee: true,
            f16_overflow_clamp: false,
        }
    }
}
