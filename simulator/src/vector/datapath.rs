//! Executes lanewise instructions: gathers the sources of a row, runs the kernel, and merges the
//! result under EXEC. Every modifier and selection is applied here, to a whole row at a time.

use halfwave_machine_code::object::{Denormals, FloatMode};
use halfwave_machine_code::{Dpp, DppPattern, Target};

use super::dpp;
use super::kernel::{Element, Environment, Flushing, Inputs, Kernel, Kind, Outputs, Value};
use crate::float::approximate::Accuracy;
use crate::float::arithmetic::{NanRules, mul, saturate};
use crate::float::directed::Directions;
use crate::float::{F16, Float, convert};
use crate::wave::{ROW, Row, ScalarRegister, Uniform, VectorRegister, Wave, within};
use crate::{Fault, RegisterFile};

/// Where a source comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin {
    Vector(VectorRegister),
    Uniform(Uniform),
}

impl Origin {
    /// See [`Wave::bits`].
    pub fn bits(self, wave: &Wave, lane: usize, first: usize, count: usize) -> u64 {
        match self {
            Self::Vector(register) => wave.bits(register, lane, first, count),
            Self::Uniform(uniform) => wave.uniform(uniform) >> first & u64::MAX >> (64 - count),
        }
    }
}

/// Some adjacent bits of a dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub shift: u8,
    pub bits: u8,
}

impl Field {
    pub const DWORD: Self = Self { shift: 0, bits: 32 };

    pub fn half(high: bool) -> Self {
        Self { shift: if high { 16 } else { 0 }, bits: 16 }
    }

    #[inline]
    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits) << self.shift
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub origin: Origin,
    /// What the register holds. An `F16` for an `F32` parameter is converted.
    pub kind: Kind,
    pub field: Field,
    pub sign_extend: bool,
    /// The bits of the top dword that `abs` clears.
    pub clear: u32,
    /// Those that `neg` then flips.
    pub flip: u32,
}

impl Source {
    pub fn plain(origin: Origin, kind: Kind) -> Self {
        Self { origin, kind, field: Field::DWORD, sign_extend: false, clear: 0, flip: 0 }
    }
}

/// What becomes of the bits of a destination outside its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rest {
    Kept,
    Zeroed,
    /// The sign above the field, zeros below.
    SignExtended,
    /// Nothing is documented, so they are neither kept nor zeroed.
    Spoiled,
}

impl Rest {
    /// The bits that are flipped if the rest is not overwritten.
    #[inline]
    pub fn spoiler(self) -> u32 {
        if self == Self::Spoiled { 0x5a3c_96a5 } else { 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Destination {
    pub register: VectorRegister,
    pub field: Field,
    pub rest: Rest,
}

/// The bit of [`Part::indexed`] that stands for the destination.
pub(crate) const INDEXED_DESTINATION: u8 = 1 << 3;

/// One lanewise computation. Packed math, swaps and VOPD pairs have two.
pub(crate) struct Part {
    pub kernel: Kernel,
    pub sources: [Option<Source>; 4],
    pub destination: Option<Destination>,
    /// The masks that receive the kernel's flag.
    pub flags: [Option<ScalarRegister>; 2],
    pub dpp: Option<(DppPattern, Dpp)>,
    /// The source that DPP applies to.
    pub dpp_source: u8,
    pub clamp: bool,
    pub omod: u8,
    /// Whether `omod` applies whatever the mode, and then flushes.
    pub omod_in_every_mode: bool,
    /// Bit `n` adds m0 to the register number of source `n`.
    pub indexed: u8,
}

/// The buffers through which rows pass.
pub(crate) struct Datapath {
    inputs: Inputs,
    outputs: [Outputs; 2],
}

const LANE_BITS: Row = {
    let mut bits = [0; ROW];
    let mut lane = 0;
    while lane < ROW {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

impl Datapath {
    pub fn new(accuracy: Accuracy, target: Target) -> Self {
        let environment = Environment {
            nans: NanRules {
                ieee: true,
                keeps_first: target.generation().is_rdna(),
                quiets: !target.processor.ieee_mode,
            },
            accuracy,
            rounding: Directions::NEAREST,
            clamps_overflow: false,
            lane: 0,
        };
        Self {
            inputs: Inputs { sources: Default::default(), environment },
            outputs: Default::default(),
        }
    }

    #[inline]
    fn adopt(&mut self, mode: FloatMode) {
        self.inputs.environment.nans.ieee = mode.ieee;
        self.inputs.environment.rounding = Directions::of(mode);
        self.inputs.environment.clamps_overflow = mode.f16_overflow_clamp;
    }

    /// Runs a part whose sources are all uniform, whatever EXEC is. A compare sets SCC.
    pub fn execute_uniform(&mut self, part: &Part, to: Option<ScalarRegister>, wave: &mut Wave) {
        self.adopt(wave.mode);
        for (source, value) in part.sources.iter().flatten().zip(&mut self.inputs.sources) {
            fetch(source, 0, wave, 0, value);
            shape(source, part.kernel.flushing, wave.mode, value);
        }
        let [outputs, _] = &mut self.outputs;
        compute(part, &self.inputs, wave.mode, outputs);
        match to {
            Some(register) => wave.set_dword(register, outputs.value[0][0]),
            None => wave.scc = outputs.flags[0] != 0,
        }
    }

    /// Runs one or two parts. Both read their sources before either writes.
    pub fn execute(&mut self, parts: &[Part], wave: &mut Wave) -> Result<(), Fault> {
        let first = &parts[0];
        let index = Index::of(parts, wave)?;
        let mut enabled = wave.exec();
        let permuted = usize::from(first.dpp_source);
        let moved = match (first.dpp, first.sources[permuted]) {
            (Some(pattern), Some(Source { origin: Origin::Vector(register), .. })) => {
                Some(dpp::gather(pattern, register, wave, &mut enabled))
            }
            _ => None,
        };
        self.adopt(wave.mode);

        let mut flags = 0;
        for row in 0..wave.rows {
            let active = (enabled >> (row * ROW)) as u32;
            if active == 0 {
                continue;
            }
            self.inputs.environment.lane = (row * ROW) as u32;
            for (part, outputs) in parts.iter().zip(&mut self.outputs) {
                for (slot, source) in part.sources.iter().enumerate() {
                    let Some(source) = source else { break };
                    let value = &mut self.inputs.sources[slot];
                    match &moved {
                        Some(moved) if slot == permuted => *value = moved[row],
                        _ => fetch(source, index.of_operand(1 << slot), wave, row, value),
                    }
                    shape(source, part.kernel.flushing, wave.mode, value);
                    if source.kind == Kind::F16 && part.kernel.sources[slot] == Some(Kind::F32) {
                        map(value, convert::<F16, f32>);
                    }
                }
                compute(part, &self.inputs, wave.mode, outputs);
            }
            for (part, outputs) in parts.iter().zip(&self.outputs) {
                let Some(destination) = part.destination else { continue };
                let register = destination.register.plus(index.of_operand(INDEXED_DESTINATION));
                merge(destination, &outputs.value[0], active, wave.row_mut(register, row));
                if part.kernel.value.is_some_and(|kind| kind.bits() == 64) {
                    merge(
                        destination,
                        &outputs.value[1],
                        active,
                        wave.row_mut(register.plus(1), row),
                    );
                }
            }
            if first.kernel.flag {
                let flagged = &self.outputs[0].flags;
                let bits = (0..ROW)
                    .fold(0, |bits, lane| bits | flagged[lane].wrapping_neg() & LANE_BITS[lane]);
                flags |= u64::from(bits & active) << (row * ROW);
            }
        }
        for register in first.flags.into_iter().flatten() {
            wave.set_mask(register, flags);
        }
        Ok(())
    }
}

/// Runs the kernel of a part on a row, and applies the output modifiers.
#[inline]
fn compute(part: &Part, inputs: &Inputs, mode: FloatMode, outputs: &mut Outputs) {
    match &part.kernel.directed {
        Some(directed) if inputs.environment.rounding != Directions::NEAREST => {
            directed(inputs, outputs)
        }
        _ => (part.kernel.function)(inputs, outputs),
    }
    if mode.f16_overflow_clamp && part.kernel.value == Some(Kind::F16) {
        clamp_overflow(&part.kernel, inputs, &mut outputs.value);
    }
    match part.kernel.value {
        Some(Kind::F16) => finish::<F16>(part, mode, &mut outputs.value),
        Some(Kind::F32) => finish::<f32>(part, mode, &mut outputs.value),
        Some(Kind::F64) => finish::<f64>(part, mode, &mut outputs.value),
        _ => {}
    }
}

/// Relative addressing of VGPRs, by `v_movrel*` or under `s_set_gpr_idx_on`.
#[derive(Clone, Copy)]
struct Index {
    operands: u8,
    amount: u32,
}

impl Index {
    #[inline]
    fn of(parts: &[Part], wave: &Wave) -> Result<Self, Fault> {
        let m0 = wave.dword(ScalarRegister::M0);
        let index = match wave.indexing {
            true => Self { operands: (m0 >> 12 & 0xf) as u8, amount: m0 & 0xff },
            false => Self { operands: parts[0].indexed, amount: m0 },
        };
        if index.operands != 0 {
            parts.iter().try_for_each(|part| index.check(part, wave))?;
        }
        Ok(index)
    }

    fn check(self, part: &Part, wave: &Wave) -> Result<(), Fault> {
        let source = |slot: usize| match part.sources[slot]? {
            Source { origin: Origin::Vector(register), kind, .. } => Some((register, kind)),
            _ => None,
        };
        let destination =
            part.destination.map(|destination| destination.register).zip(part.kernel.value);
        for (bit, operand) in [source(0), source(1), source(2), destination].into_iter().enumerate()
        {
            if let Some((register, kind)) = operand.filter(|_| self.operands >> bit & 1 != 0) {
                let end = u64::from(self.amount)
                    + u64::from(register.0)
                    + u64::from(kind.bits().div_ceil(32));
                within(RegisterFile::Vector, end, wave.granted.vgprs)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn of_operand(self, bit: u8) -> usize {
        if self.operands & bit != 0 { self.amount as usize } else { 0 }
    }
}

#[inline]
fn fetch(source: &Source, index: usize, wave: &Wave, row: usize, value: &mut Value) {
    let wide = source.kind.bits() == 64;
    match source.origin {
        Origin::Vector(register) => {
            value[0] = *wave.row(register.plus(index), row);
            if wide {
                value[1] = *wave.row(register.plus(index + 1), row);
            }
        }
        Origin::Uniform(uniform) if source.kind == Kind::Flag => {
            let mask = (wave.uniform(uniform) >> (row * ROW)) as u32;
            for lane in 0..ROW {
                value[0][lane] = mask & LANE_BITS[lane];
            }
        }
        Origin::Uniform(uniform) => {
            let bits = wave.uniform(uniform);
            value[0] = [bits as u32; ROW];
            if wide {
                value[1] = [(bits >> 32) as u32; ROW];
            }
        }
    }
}

#[inline]
fn map<From: Element, To: Element>(value: &mut Value, function: impl Fn(From) -> To) {
    for lane in 0..ROW {
        function(From::get(value, lane)).put(value, lane);
    }
}

fn denormals(kind: Kind, mode: FloatMode) -> Denormals {
    match kind {
        Kind::F32 => mode.denormals_32,
        Kind::F16 | Kind::F64 => mode.denormals_16_64,
        _ => Denormals::Keep,
    }
}

/// Applies the selection, the modifiers and the denormal mode to a source.
#[inline]
fn shape(source: &Source, flushing: Flushing, mode: FloatMode, value: &mut Value) {
    if source.field != Field::DWORD {
        let (left, right) = (32 - source.field.bits - source.field.shift, 32 - source.field.bits);
        if source.sign_extend {
            map(value, |dword: i32| dword << left >> right);
        } else {
            map(value, |dword: u32| dword << left >> right);
        }
    }
    if source.clear | source.flip != 0 {
        for dword in &mut value[usize::from(source.kind.bits() == 64)] {
            *dword = *dword & !source.clear ^ source.flip;
        }
    }
    if flushing.takes_operands(denormals(source.kind, mode)) {
        match source.kind {
            Kind::F16 => map(value, F16::flushed),
            Kind::F32 => map(value, f32::flushed),
            _ => map(value, f64::flushed),
        }
    }
}

/// Makes each infinite f16 result the greatest finite one, unless its sources make it a true one.
fn clamp_overflow(kernel: &Kernel, inputs: &Inputs, results: &mut Value) {
    for lane in 0..ROW {
        let mut floats =
            kernel.sources.iter().zip(&inputs.sources).filter_map(|source| match source {
                (Some(Kind::F16), value) => Some(F16::get(value, lane).widen()),
                (Some(Kind::F32), value) => Some(f32::get(value, lane).widen()),
                _ => None,
            });
        let result = F16::get(results, lane);
        if result.infinite()
            && !floats.any(|float| float.is_infinite() || kernel.has_pole && float == 0.0)
        {
            F16(result.0 - 1).put(results, lane);
        }
    }
}

/// Applies the output multiplier, the denormal mode and the clamp to a float result.
#[inline]
fn finish<F: Float + Element>(part: &Part, mode: FloatMode, value: &mut Value) {
    let denormals = denormals(F::KIND, mode);
    let by_mode = || !mode.ieee && Flushing::ByMode.takes_result(denormals);
    if part.omod != 0 && (part.omod_in_every_mode || by_mode()) {
        let factor = F::nearest([1.0, 2.0, 4.0, 0.5][usize::from(part.omod & 3)]);
        map(value, |result: F| mul(result, factor));
        if part.omod_in_every_mode {
            map(value, |result: F| if result.exponent() == 0 { F::with_bits(0) } else { result });
        }
    }
    if part.kernel.flushing.takes_result(denormals) {
        map(value, F::flushed);
    }
    if part.clamp {
        map(value, |result: F| saturate(result, mode.dx10_clamp));
    }
}

#[inline]
fn merge(destination: Destination, result: &Row, active: u32, register: &mut Row) {
    let Destination { field, rest, .. } = destination;
    if field == Field::DWORD && active == u32::MAX {
        *register = *result;
        return;
    }
    let (left, right) = (32 - field.bits, 32 - field.bits - field.shift);
    let written = if matches!(rest, Rest::Kept | Rest::Spoiled) { field.mask() } else { u32::MAX };
    let significant = if rest == Rest::SignExtended { u32::MAX } else { field.mask() };
    for lane in 0..ROW {
        let placed = ((result[lane] << left).cast_signed() >> right).cast_unsigned() & significant;
        let merged = (register[lane] ^ rest.spoiler()) & !written | placed & written;
        register[lane] = if active & LANE_BITS[lane] != 0 { merged } else { register[lane] };
    }
}
