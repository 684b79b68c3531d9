//! The intrinsics that stand for one floating-point instruction, after AMD's pseudocode.
//!
//! Taken to the letter, the pseudocode of the division helpers makes AMD's own division sequence
//! give wrong quotients. They follow the measurements that AMD's emulator, rocjitsu, records.

use crate::element::{Element, ones};
use crate::float::{NanRule, Results, extreme, only};
use crate::format::{Float, Format, fused};
use halfwave_gpu_ir::{FloatMode, Intrinsic};
use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float as _, FloatConvert, Round, Status};
use std::cmp::Ordering;
use std::f64::consts::TAU;
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Clone, Copy, Debug)]
pub(crate) enum HardwareOp {
    Rcp,
    /// An approximation that flushes f32 denormals whatever the mode.
    Flushing(fn(f64) -> f64),
    Periodic(fn(f64) -> f64),
    Fract,
    FrexpMant,
    FrexpExp,
    Med3,
    DivScale,
    DivFmas,
    DivFixup,
    MulLegacy,
    FmaLegacy,
    MadFlush,
    RsqClamp,
    /// One of the results of [`cube`].
    Cube(usize),
}

impl HardwareOp {
    pub fn of(intrinsic: Intrinsic) -> Option<Self> {
        Some(match intrinsic {
            Intrinsic::Rcp => Self::Rcp,
            Intrinsic::Rsq => Self::Flushing(|a| 1.0 / a.sqrt()),
            Intrinsic::SqrtApprox => Self::Flushing(f64::sqrt),
            Intrinsic::Exp2Approx => Self::Flushing(f64::exp2),
            Intrinsic::Log2Approx => Self::Flushing(f64::log2),
            Intrinsic::SinTurns => Self::Periodic(|turns| (turns % 1.0 * TAU).sin()),
            Intrinsic::CosTurns => Self::Periodic(|turns| (turns % 1.0 * TAU).cos()),
            Intrinsic::Fract => Self::Fract,
            Intrinsic::FrexpMant => Self::FrexpMant,
            Intrinsic::FrexpExp => Self::FrexpExp,
            Intrinsic::Med3 => Self::Med3,
            Intrinsic::DivScale => Self::DivScale,
            Intrinsic::DivFmas => Self::DivFmas,
            Intrinsic::DivFixup => Self::DivFixup,
            Intrinsic::MulLegacy => Self::MulLegacy,
            Intrinsic::FmaLegacy => Self::FmaLegacy,
            Intrinsic::MadFlush => Self::MadFlush,
            Intrinsic::RsqClamp => Self::RsqClamp,
            Intrinsic::CubeFace => Self::Cube(0),
            Intrinsic::CubeS => Self::Cube(1),
            Intrinsic::CubeT => Self::Cube(2),
            Intrinsic::CubeMajor => Self::Cube(3),
            _ => return None,
        })
    }

    pub fn float_operands(self) -> usize {
        match self {
            Self::DivScale | Self::MulLegacy => 2,
            Self::FmaLegacy | Self::MadFlush | Self::Cube(_) => 3,
            Self::Med3 | Self::DivFmas | Self::DivFixup => 3,
            _ => 1,
        }
    }

    pub fn apply(self, [x, y, z, w]: [Float; 4], mode: FloatMode, perturb: Option<u64>) -> Results {
        let format = x.format;
        let flush = |a: Float| if format == Format::F32 { a.flushed() } else { a };
        let flushing = |function: fn(f64) -> f64, perturb| {
            let result = estimate(x, function(flush(x).value()), perturb);
            Element { bits: flush(format.float(result.bits)).bits, ..result }
        };
        only(match self {
            // Division is documented as exact, which needs the best estimate for this significand.
            Self::Rcp => flushing(f64::recip, perturb.filter(|_| !x.bits & format.fraction() != 0)),
            Self::Flushing(function) => flushing(function, perturb),
            Self::Periodic(function) => estimate(x, function(x.value()), perturb),
            Self::Fract => {
                let below_one = format.float(format.round(1.0).bits - 1).value();
                let fraction = x.value() - x.value().floor();
                format.result(if fraction > below_one { below_one } else { fraction }, &[x])
            }
            Self::FrexpMant if x.is_nan() => format.result(f64::NAN, &[x]),
            Self::FrexpMant => Element::known(x.scaled(format, -x.binade()).bits),
            Self::FrexpExp => Element::known(x.binade() as u32),
            Self::Med3 => median([x, y, z], mode),
            Self::DivScale => return div_scale(if z.bits == 1 { x } else { y }, x, y),
            Self::DivFmas => div_fmas([x, y, z], w.bits != 0),
            Self::DivFixup => div_fixup(x, y, z),
            Self::MulLegacy if x.is_zero() || y.is_zero() => Element::default(),
            Self::MulLegacy => format.result(x.value() * y.value(), &[x, y]),
            // AMD's pseudocode gives `c`, and LLVM adds it to +0.
            Self::FmaLegacy if x.is_zero() || y.is_zero() => {
                format.result(z.value(), &[z]).or(format.result(z.value() + 0.0, &[z]))
            }
            Self::FmaLegacy => {
                format.result(fused(format, x.value(), y.value(), z.value()), &[x, y, z])
            }
            Self::MadFlush => {
                let rounded = |value: f64| {
                    if value.is_nan() { value } else { format.round(value).flushed().value() }
                };
                let [a, b, c] = [x, y, z].map(|operand| operand.flushed().value());
                format.result(rounded(rounded(a * b) + c), &[x, y, z])
            }
            Self::RsqClamp => {
                let result = flushing(|a| 1.0 / a.sqrt(), perturb);
                let float = format.float(result.bits);
                let finite =
                    Element { bits: result.bits - u128::from(float.is_infinite()), ..result };
                if float.is_nan() { Element::undefined(format.width()) } else { finite }
            }
            Self::Cube(_) if [x, y, z].iter().any(|a| a.is_nan()) => {
                Element::undefined(format.width())
            }
            Self::Cube(index) => format.result(cube([x, y, z].map(Float::value))[index], &[]),
        })
    }
}

/// `exact`, as an approximate instruction may give it for the operand `x`.
fn estimate(x: Float, exact: f64, perturb: Option<u64>) -> Element {
    let format = x.format;
    if exact.is_nan() {
        return format.result(exact, &[x]);
    }
    let power_of_two = u128::from(exact.to_bits()) & Format::F64.fraction() == 0;
    let error = perturb.filter(|_| !power_of_two && exact.is_normal()).map_or(0.0, |seed| {
        let mut hasher = DefaultHasher::new();
        (seed, x.bits).hash(&mut hasher);
        // Rounding adds the last half unit of the documented error.
        let units = match format {
            Format::F64 => 2f64.powi(29) - 0.5,
            Format::F32 => 0.5,
            Format::F16 | Format::Bf16 => 0.01,
        };
        let leading = (Format::F64.round(exact).binade() - 1).max((1 - format.bias()).into());
        let unit = Format::F64.compose(false, 1, leading - i64::from(format.fraction_bits()));
        ((hasher.finish() % 3) as f64 - 1.0) * units * unit.value()
    });
    let value = if error == 0.0 { exact } else { exact + error };
    format.result(value, &[x]).opened(ones(format.width()))
}

fn median(mut operands: [Float; 3], mode: FloatMode) -> Element {
    let [x, y, z] = operands;
    if operands.iter().any(|operand| operand.is_nan()) {
        let least = |a, b| extreme(a, b, Ordering::Less, NanRule::IgnoreQuiet, mode);
        let result = least(x.format.float(least(x, y).bits), z);
        return result.opened(ones(x.format.width()));
    }
    operands.sort_by(|a, b| a.value().total_cmp(&b.value()));
    let either_zero = operands[1].is_zero() && operands.iter().filter(|a| a.is_zero()).count() > 1;
    Element::known(operands[1].bits).opened(if either_zero { x.format.sign() } else { 0 })
}

/// The face that a direction points at, the two coordinates on it, and twice its major component.
fn cube(direction @ [x, y, z]: [f64; 3]) -> [f64; 4] {
    // The last axis wins a tie.
    let axis = (0..3).max_by_key(|&axis| direction[axis].abs().to_bits()).unwrap_or(0);
    let face = 2 * axis + usize::from(direction[axis] < 0.0);
    let [s, t] = [[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face];
    [face as f64, s, t, 2.0 * direction[axis]]
}

/// The power of two by which the division helpers scale.
fn division_scale(format: Format) -> i64 {
    if format == Format::F64 { 128 } else { 64 }
}

/// Moves `value`, an operand of the division, so that the iteration meets no denormal. The flag
/// says that the quotient moves too.
fn div_scale(value: Float, numerator: Float, denominator: Float) -> Results {
    let format = value.format;
    let (huge, tiny) = if format == Format::F64 { (768, 53) } else { (96, 24) };
    let (top, bottom) = (numerator.exponent_field(), denominator.exponent_field());
    let (up, is_denominator) = (division_scale(format), value.bits == denominator.bits);
    let either = |denominator, numerator| if is_denominator { denominator } else { numerator };
    let (by, flag) = match (bottom >= 2 * format.bias() - 1, bottom - top >= huge) {
        _ if top - bottom >= huge => (either(up, 0), true),
        _ if bottom == 0 => (up, false),
        (true, true) => (either(-up, 0), true),
        (true, false) => (-up, false),
        (false, true) => (either(0, up), true),
        (false, false) => (if top <= tiny { up } else { 0 }, false),
    };
    let moved = if numerator.is_zero() || denominator.is_zero() || value.is_nan() {
        format.result(f64::NAN, &[value])
    } else if value.value().is_infinite() {
        Element::known(value.bits)
    } else {
        Element::known(value.scaled(format, by).bits)
    };
    [moved, Element::known(flag)]
}

/// `a * b + c`, moved back if `div_scale` moved the quotient `c`, and rounded once.
fn div_fmas(operands: [Float; 3], moved: bool) -> Element {
    let format = operands[0].format;
    let [a, b, c] = operands.map(Float::value);
    let sum = fused(format, a, b, c);
    if !moved || ![a, b, c].iter().all(|term| term.is_finite()) || sum == 0.0 {
        return format.result(sum, &operands);
    }
    let wide = |a: f64| -> Quad { Double::from_bits(a.to_bits().into()).convert(&mut false).value };
    let exact = wide(a).mul_add_r(wide(b), wide(c), Round::TowardZero);
    let (bits, sticky) = (exact.value.to_bits(), exact.status.contains(Status::INEXACT));
    let fraction_bits = Quad::PRECISION as u32 - 1;
    let significand = bits & ones(fraction_bits) | 1 << fraction_bits | u128::from(sticky);
    let direction = if operands[2].exponent_field() > format.bias() { 1 } else { -1 };
    let exponent = i64::from(exact.value.ilogb()) - i64::from(fraction_bits)
        + direction * division_scale(format);
    Element::known(format.compose(sum < 0.0, significand, exponent).bits)
}

fn div_fixup(quotient: Float, denominator: Float, numerator: Float) -> Element {
    let format = quotient.format;
    let true_quotient = numerator.value() / denominator.value();
    if [numerator, denominator].iter().any(|a| a.is_zero() || !a.value().is_finite()) {
        return format.result(true_quotient, &[numerator, denominator]);
    }
    let least = -format.bias() - format.fraction_bits() as i32;
    let underflows =
        format != Format::F16 && numerator.exponent_field() - denominator.exponent_field() < least;
    let magnitude = if underflows { 0 } else { quotient.magnitude().min(format.infinity()) };
    Element::known(magnitude | (numerator.bits ^ denominator.bits) & format.sign())
}

/// An f32 as the f16 that is next to it toward zero.
pub(crate) fn half_toward_zero(x: Element) -> Element {
    let float = Format::F32.float(x.bits);
    let mut result = Format::F16.result(float.value(), &[float]);
    if Format::F16.float(result.bits).value().abs() > float.value().abs() {
        result.bits -= 1;
    }
    result.opened(if x.open == 0 { 0 } else { ones(16) })
}
