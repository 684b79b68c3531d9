//! The conversions that scale by a power of two or round at random, of up to 32 elements a lane.

use super::datapath::Origin;
use crate::float::Float;
use crate::float::narrow::{NarrowFormat, scale_factor};
use crate::wave::{VectorRegister, Wave, active_lanes};

/// The generator of `v_prng_b32`, which also gives each further element its random bits.
pub(crate) fn next_random(bits: u32) -> u32 {
    bits << 1 ^ if bits >> 31 != 0 { 197 } else { 0 }
}

/// Elements side by side in a lane's registers.
#[derive(Clone, Copy)]
pub(crate) struct Packing {
    /// The format, unless it is f32.
    pub format: Option<NarrowFormat>,
    pub bits: usize,
    pub first_bit: usize,
}

/// A source with elements, and what `abs` and `neg` ask.
#[derive(Clone, Copy)]
pub(crate) struct Values {
    pub origin: Origin,
    pub abs: bool,
    pub neg: bool,
}

pub(crate) struct Conversion {
    /// They take turns.
    pub sources: Vec<Values>,
    pub from: Packing,
    pub random: Option<Origin>,
    pub scale: Option<Origin>,
    pub result: VectorRegister,
    pub to: Packing,
    pub count: usize,
}

impl Conversion {
    pub fn execute(&self, wave: &mut Wave) {
        let saturates = wave.mode.f16_overflow_clamp;
        for lane in active_lanes(wave.exec()) {
            let dword = |origin: Origin| origin.bits(wave, lane, 0, 32) as u32;
            let scale = self.scale.map_or(1.0, |scale| scale_factor((dword(scale) >> 23) as u8));
            let factor = if self.to.bits > self.from.bits { scale } else { scale.recip() };
            let mut random = self.random.map(dword);
            let mut codes = [0; 32];
            for (index, code) in codes[..self.count].iter_mut().enumerate() {
                let value = self.element(wave, lane, index) * factor;
                *code = match (self.to.format, random) {
                    (None, _) if value.is_nan() => f32::default_nan().to_bits(),
                    (None, _) => (value as f32).to_bits(),
                    (Some(format), None) => format.nearest(value, saturates),
                    (Some(format), Some(random)) => format.stochastic(value, saturates, random),
                };
                random = random.map(next_random);
            }
            for (index, &code) in codes[..self.count].iter().enumerate() {
                let first = self.to.first_bit + index * self.to.bits;
                wave.set_bits(self.result, lane, first, self.to.bits, code.into());
            }
        }
    }

    fn element(&self, wave: &Wave, lane: usize, index: usize) -> f64 {
        let Values { origin, abs, neg } = self.sources[index % self.sources.len()];
        let first = self.from.first_bit + index / self.sources.len() * self.from.bits;
        let code = origin.bits(wave, lane, first, self.from.bits) as u32;
        let value = self.from.format.map_or(f32::from_bits(code), |format| format.widen(code));
        let value = if abs { value.abs() } else { value };
        if neg { -value } else { value }.into()
    }
}
