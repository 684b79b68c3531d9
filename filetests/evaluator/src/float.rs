//! Floating-point operations on one lane, bf16 included.

use crate::element::{Element, Kind, ones, signed};
use crate::format::{Float, Format, fused};
use crate::hardware::HardwareOp;
use crate::stop::{Result, Stop};
use cranelift_codegen::ir::{Opcode, Type};
use halfwave_gpu_ir::{Denormals, Facts, Flags, FloatMode, Intrinsic, class, relation};
use smallvec::SmallVec;
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Sqrt,
    Fma,
    Fmuladd,
    Neg,
    Abs,
    Copysign,
    Sign,
    Min(NanRule),
    Max(NanRule),
    Integral(fn(f64) -> f64),
    Transcendental(fn(f64) -> f64),
    Ldexp,
    Frexp,
    Canonicalize,
    Class(u32),
    Compare(u32),
    Convert,
    FromInt(Signedness),
    ToInt(Signedness, Overflow),
    Hardware(HardwareOp),
}

/// What a minimum or maximum does with one NaN operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NanRule {
    Propagate,
    IgnoreQuiet,
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signedness {
    Signed,
    Unsigned,
}

/// What a conversion does with a float that no integer matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overflow {
    Trap,
    Saturate,
    Undefined,
}

use Signedness::{Signed, Unsigned};

impl FloatOp {
    pub fn of_opcode(opcode: Opcode) -> Option<Self> {
        Some(match opcode {
            Opcode::Fadd => Self::Add,
            Opcode::Fsub => Self::Sub,
            Opcode::Fmul => Self::Mul,
            Opcode::Fdiv => Self::Div,
            Opcode::Sqrt => Self::Sqrt,
            Opcode::Fma => Self::Fma,
            Opcode::Fneg => Self::Neg,
            Opcode::Fabs => Self::Abs,
            Opcode::Fcopysign => Self::Copysign,
            Opcode::Fmin => Self::Min(NanRule::Propagate),
            Opcode::Fmax => Self::Max(NanRule::Propagate),
            Opcode::Ceil => Self::Integral(f64::ceil),
            Opcode::Floor => Self::Integral(f64::floor),
            Opcode::Trunc => Self::Integral(f64::trunc),
            Opcode::Nearest => Self::Integral(f64::round_ties_even),
            Opcode::Fpromote | Opcode::Fdemote | Opcode::Fvdemote | Opcode::FvpromoteLow => {
                Self::Convert
            }
            Opcode::FcvtFromSint => Self::FromInt(Signed),
            Opcode::FcvtFromUint => Self::FromInt(Unsigned),
            Opcode::FcvtToSint => Self::ToInt(Signed, Overflow::Trap),
            Opcode::FcvtToUint => Self::ToInt(Unsigned, Overflow::Trap),
            Opcode::FcvtToSintSat => Self::ToInt(Signed, Overflow::Saturate),
            Opcode::FcvtToUintSat => Self::ToInt(Unsigned, Overflow::Saturate),
            _ => return None,
        })
    }

    /// The operation of `intrinsic`, whose last operand is `constant` if it takes one.
    pub fn of_intrinsic(intrinsic: Intrinsic, constant: u32) -> Option<Self> {
        use Intrinsic as I;
        Some(match intrinsic {
            I::Bf16Add => Self::Add,
            I::Bf16Sub => Self::Sub,
            I::Bf16Mul => Self::Mul,
            I::Bf16Div => Self::Div,
            I::Bf16Rem | I::Frem => Self::Rem,
            I::Bf16Sqrt => Self::Sqrt,
            I::Bf16Fma => Self::Fma,
            I::Bf16Fmuladd | I::Fmuladd => Self::Fmuladd,
            I::Bf16Neg => Self::Neg,
            I::Bf16Abs => Self::Abs,
            I::Bf16Copysign => Self::Copysign,
            I::Bf16Sign | I::Sign => Self::Sign,
            I::Bf16Minnum | I::Minnum => Self::Min(NanRule::IgnoreQuiet),
            I::Bf16Maxnum | I::Maxnum => Self::Max(NanRule::IgnoreQuiet),
            I::Bf16Minimum => Self::Min(NanRule::Propagate),
            I::Bf16Maximum => Self::Max(NanRule::Propagate),
            I::Bf16Minimumnum | I::Minimumnum => Self::Min(NanRule::Ignore),
            I::Bf16Maximumnum | I::Maximumnum => Self::Max(NanRule::Ignore),
            I::Bf16Floor => Self::Integral(f64::floor),
            I::Bf16Ceil => Self::Integral(f64::ceil),
            I::Bf16Trunc => Self::Integral(f64::trunc),
            I::Bf16Rint => Self::Integral(f64::round_ties_even),
            I::Bf16Round | I::Round => Self::Integral(f64::round),
            I::Bf16Exp | I::Exp => Self::Transcendental(f64::exp),
            I::Bf16Exp2 | I::Exp2 => Self::Transcendental(f64::exp2),
            I::Bf16Exp10 | I::Exp10 => Self::Transcendental(|power| 10f64.powf(power)),
            I::Bf16Log | I::Log => Self::Transcendental(f64::ln),
            I::Bf16Log2 | I::Log2 => Self::Transcendental(f64::log2),
            I::Bf16Log10 | I::Log10 => Self::Transcendental(f64::log10),
            I::Bf16Sin | I::Sin => Self::Transcendental(f64::sin),
            I::Bf16Cos | I::Cos => Self::Transcendental(f64::cos),
            I::Bf16Ldexp | I::Ldexp => Self::Ldexp,
            I::Bf16Frexp | I::Frexp => Self::Frexp,
            I::Bf16Canonicalize | I::Canonicalize => Self::Canonicalize,
            I::Bf16Class | I::Class => Self::Class(constant),
            I::Bf16Compare => Self::Compare(constant),
            I::Bf16FromFloat | I::Bf16ToFloat => Self::Convert,
            I::Bf16FromSint => Self::FromInt(Signed),
            I::Bf16FromUint => Self::FromInt(Unsigned),
            I::Bf16ToSint | I::ToSint => Self::ToInt(Signed, Overflow::Undefined),
            I::Bf16ToUint | I::ToUint => Self::ToInt(Unsigned, Overflow::Undefined),
            I::Bf16ToSintSat => Self::ToInt(Signed, Overflow::Saturate),
            I::Bf16ToUintSat => Self::ToInt(Unsigned, Overflow::Saturate),
            _ => Self::Hardware(HardwareOp::of(intrinsic)?),
        })
    }

    /// How many of the operands, from the first, are floats.
    fn float_operands(self) -> usize {
        match self {
            Self::FromInt(_) => 0,
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Rem | Self::Copysign => 2,
            Self::Min(_) | Self::Max(_) | Self::Compare(_) => 2,
            Self::Fma | Self::Fmuladd => 3,
            Self::Hardware(op) => op.float_operands(),
            _ => 1,
        }
    }

    fn gives_float(self) -> bool {
        use HardwareOp::FrexpExp;
        !matches!(
            self,
            Self::Class(_) | Self::Compare(_) | Self::ToInt(..) | Self::Hardware(FrexpExp)
        )
    }
}

/// A float operation with its types and mode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arithmetic {
    op: FloatOp,
    /// The format of the float operands, or of the result if there are none.
    from: Format,
    /// The format of the result, or of the operands if it is no float.
    to: Format,
    operand_width: u32,
    result: Type,
    facts: Facts,
    mode: FloatMode,
    /// The seed of the error of approximate instructions.
    perturb: Option<u64>,
}

/// The results of an operation on one lane. Most have only the first.
pub(crate) type Results = [Element; 2];

pub(crate) fn only(result: Element) -> Results {
    [result, Element::default()]
}

impl Arithmetic {
    /// None if a type has no arithmetic.
    pub fn new(
        op: FloatOp,
        (operand, result): (Type, Type),
        facts: Facts,
        perturb: Option<u64>,
    ) -> Option<Self> {
        let from = Format::of(if op.float_operands() == 0 { result } else { operand })?;
        let to = if op.gives_float() { Format::of(result)? } else { from };
        Some(Self {
            op,
            from,
            to,
            operand_width: operand.lane_bits(),
            result,
            facts,
            mode: FloatMode::default(),
            perturb,
        })
    }

    pub fn in_mode(self, mode: FloatMode) -> Self {
        Self { mode, ..self }
    }

    /// Whether the operands or the result break a promise.
    pub fn breaks_promise(&self, operands: &[Element], result: Element) -> bool {
        let breaks = |format: Format, element: &Element| {
            let float = format.float(element.bits);
            (self.facts.has(Flags::NNAN) && float.is_nan())
                || (self.facts.has(Flags::NINF) && float.is_infinite())
        };
        operands[..self.op.float_operands()].iter().any(|operand| breaks(self.from, operand))
            || (self.op.gives_float() && breaks(self.to, &result))
            || (self.facts.has(Flags::NNEG) && signed(operands[0].bits, self.operand_width) < 0)
    }

    pub fn apply(&self, operands: &[Element]) -> Result<Results> {
        if let Some(result) = self.sign_operation(operands) {
            let zero = self.to.float(result.bits).is_zero() && self.facts.has(Flags::NSZ);
            return Ok(only(result.opened(if zero { self.to.sign() } else { 0 })));
        }
        let mut choices: SmallVec<[_; 4]> = SmallVec::new();
        let mut open = false;
        for (index, &operand) in operands.iter().enumerate() {
            let values = self.possible_values(index, operand);
            open |= values.is_none();
            choices.push(
                values.unwrap_or_else(|| [self.as_read(index, operand.bits)].into_iter().collect()),
            );
        }
        let mut merged: Option<Results> = None;
        for mut combination in 0..choices.iter().map(SmallVec::len).product() {
            let mut bits = [0; 4];
            for (bits, values) in bits.iter_mut().zip(&choices) {
                *bits = values[combination % values.len()];
                combination /= values.len();
            }
            let [first, second] = self.on_bits(bits)?;
            let first = self.as_written(first);
            merged = Some(merged.map_or([first, second], |[a, b]| [a.or(first), b.or(second)]));
        }
        let [first, second] = merged.unwrap_or_default();
        if !open {
            return Ok([first, second]);
        }
        let may_be = match self.op {
            FloatOp::Class(_) | FloatOp::Compare(_) => self.truth(true).bits,
            _ => ones(self.result.lane_bits()),
        };
        let second_may_be = if matches!(self.op, FloatOp::Frexp) { ones(32) } else { 1 };
        Ok([first.opened(may_be), second.opened(second_may_be)])
    }

    /// Whether the operation traps on some operands.
    pub fn may_trap(&self) -> bool {
        matches!(self.op, FloatOp::ToInt(_, Overflow::Trap))
    }

    fn sign_operation(&self, operands: &[Element]) -> Option<Element> {
        let (x, sign) = (operands[0], self.from.sign());
        let signed_as = |y: Element| Element {
            bits: x.bits & !sign | y.bits & sign,
            open: x.open & !sign | y.open & sign,
            kind: if x.kind == Kind::Nan(self.from) { x.kind } else { Kind::Plain },
        };
        match self.op {
            FloatOp::Neg => Some(signed_as(Element { bits: !x.bits, ..x })),
            FloatOp::Abs => Some(signed_as(Element::default())),
            FloatOp::Copysign => Some(signed_as(operands[1])),
            _ => None,
        }
    }

    fn denormals(&self, format: Format) -> Denormals {
        match (self.op, format) {
            (FloatOp::Class(_) | FloatOp::Hardware(HardwareOp::DivFmas), _) => Denormals::Keep,
            (_, Format::Bf16) => self.mode.bf16_denormals,
            (_, Format::F32) => self.mode.f32_denormals,
            (_, Format::F16 | Format::F64) => self.mode.f16_f64_denormals,
        }
    }

    fn as_read(&self, index: usize, bits: u128) -> u128 {
        let flushes =
            index < self.op.float_operands() && self.denormals(self.from).flushes_operands();
        if flushes { self.from.float(bits).flushed().bits } else { bits }
    }

    /// The values that an operand may be read as, likeliest first; none if they are many.
    fn possible_values(&self, index: usize, operand: Element) -> Option<SmallVec<[u128; 4]>> {
        let format = self.from;
        let is_float = index < self.op.float_operands();
        let mut values = SmallVec::new();
        values.push(self.as_read(index, operand.bits));
        if is_float && operand.kind == Kind::Nan(format) {
            if operand.open & format.quiet() != 0 {
                values.push((operand.bits ^ format.quiet()) | 1);
            }
        } else if operand.open.is_power_of_two() || operand.kind == Kind::Flushable {
            values.push(self.as_read(index, operand.bits ^ operand.open));
        } else if operand.open != 0 {
            return None;
        }
        if is_float && self.facts.has(Flags::NSZ) && format.float(values[0]).is_zero() {
            values.push(values[0] ^ format.sign());
        }
        Some(values)
    }

    fn as_written(&self, result: Element) -> Element {
        if !self.op.gives_float() {
            return result;
        }
        let mut written = result;
        let float = self.to.float(result.bits);
        if self.denormals(self.to).flushes_results() && float.is_denormal() {
            written.bits = float.flushed().bits;
            if !matches!(self.op, FloatOp::Canonicalize) {
                written = written.or(result);
                written.kind = if result.open == 0 { Kind::Flushable } else { written.kind };
            }
        }
        let any_zero = self.facts.has(Flags::NSZ) && self.to.float(written.bits).is_zero();
        written.opened(if any_zero { self.to.sign() } else { 0 })
    }

    fn truth(&self, holds: bool) -> Element {
        let true_bits = if self.result.is_vector() { ones(self.result.lane_bits()) } else { 1 };
        Element::known(if holds { true_bits } else { 0 })
    }

    fn on_bits(&self, bits: [u128; 4]) -> Result<Results> {
        let all = bits.map(|bits| self.from.float(bits));
        let floats = &all[..self.op.float_operands()];
        let x = all[0];
        let value = |index: usize| floats.get(index).map_or(0.0, |float| float.value());
        let (a, b, c) = (value(0), value(1), value(2));
        let rounded = |value: f64| self.to.result(value, floats);
        let scaled = |by: i64| rounded(if x.is_nan() { a } else { x.scaled(self.to, by).value() });
        // The narrower formats have at most 24 bits, so rounding to f64 first changes nothing.
        Ok(only(match self.op {
            FloatOp::Add => self.loosened(rounded(a + b), a + b),
            FloatOp::Sub => self.loosened(rounded(a - b), a - b),
            FloatOp::Mul => {
                let exact = self.to != Format::F64 || a.mul_add(b, -(a * b)) == 0.0;
                self.loosened(rounded(a * b), if exact { a * b } else { f64::NAN })
            }
            FloatOp::Div => self.approximated(rounded(a / b)),
            FloatOp::Rem => self.approximated(rounded(a % b)),
            FloatOp::Sqrt => self.approximated(rounded(a.sqrt())),
            FloatOp::Fma => {
                self.loosened(rounded(fused(self.to, a, b, c)), fused(self.to, a, b, c))
            }
            FloatOp::Fmuladd => {
                let product = self.to.float(rounded(a * b).bits);
                let flushed = if self.denormals(self.to) == Denormals::Keep {
                    product
                } else {
                    product.flushed()
                };
                let unfused = rounded(product.value() + c).or(rounded(flushed.value() + c));
                rounded(fused(self.to, a, b, c)).or(unfused)
            }
            FloatOp::Sign if x.is_nan() => rounded(0.0),
            FloatOp::Sign => rounded(if a == 0.0 { a } else { a.signum() }),
            FloatOp::Min(rule) => extreme(x, all[1], Ordering::Less, rule, self.mode),
            FloatOp::Max(rule) => extreme(x, all[1], Ordering::Greater, rule, self.mode),
            FloatOp::Integral(function) => rounded(function(a)),
            FloatOp::Transcendental(function) if function(a).is_nan() => rounded(function(a)),
            FloatOp::Transcendental(function) => rounded(function(a)).opened(ones(self.to.width())),
            FloatOp::Ldexp => scaled(signed(bits[1], 32) as i64),
            FloatOp::Frexp => {
                let open = if a.is_finite() { 0 } else { ones(32) };
                return Ok([scaled(-x.binade()), Element::known(x.binade() as u32).opened(open)]);
            }
            FloatOp::Canonicalize => {
                Element { open: rounded(a).open & !self.to.quiet(), ..rounded(a) }
            }
            FloatOp::Class(classes) => self.truth(classes & class_of(x) != 0),
            FloatOp::Compare(relations) => self.truth(relations & relation_of(a, b) != 0),
            FloatOp::Convert => self.loosened(rounded(a), a),
            FloatOp::FromInt(Unsigned) => Element::known(self.to.compose(false, bits[0], 0).bits),
            FloatOp::FromInt(Signed) => {
                let value = signed(bits[0], self.operand_width);
                Element::known(self.to.compose(value < 0, value.unsigned_abs(), 0).bits)
            }
            FloatOp::ToInt(signedness, overflow) => {
                to_int(a, self.result.lane_bits(), signedness, overflow)?
            }
            FloatOp::Hardware(op) => return Ok(op.apply(all, self.mode, self.perturb)),
            FloatOp::Neg | FloatOp::Abs | FloatOp::Copysign => {
                unreachable!("only the sign changes")
            }
        }))
    }

    /// A result that a contraction may leave unrounded, or a reassociation may change.
    fn loosened(&self, result: Element, exact: f64) -> Element {
        let inexact = result.open == 0 && self.to.float(result.bits).value() != exact;
        let loose = self.facts.has(Flags::REASSOC) || (self.facts.has(Flags::CONTRACT) && inexact);
        result.opened(if loose { ones(self.to.width()) } else { 0 })
    }

    /// A result that the facts allow to be approximate.
    fn approximated(&self, result: Element) -> Element {
        let flags = Flags::AFN | Flags::ARCP | Flags::CONTRACT | Flags::REASSOC;
        let loose = self.facts.flags.intersects(flags) || self.facts.ulp_tenths > 0;
        result.opened(if loose { ones(self.to.width()) } else { 0 })
    }
}

/// The operand that is on the `side` of the other.
pub(crate) fn extreme(
    x: Float,
    y: Float,
    side: Ordering,
    rule: NanRule,
    mode: FloatMode,
) -> Element {
    let nan = x.format.result(f64::NAN, &[x, y]);
    let number = Element::known(if x.is_nan() { y.bits } else { x.bits });
    match (x.is_nan(), y.is_nan(), rule) {
        (false, false, _) => {
            let chosen = if x.value().total_cmp(&y.value()) == side { x } else { y };
            let either_zero = rule == NanRule::IgnoreQuiet && x.is_zero() && y.is_zero();
            Element::known(chosen.bits).opened(if either_zero { x.bits ^ y.bits } else { 0 })
        }
        (true, true, _) | (_, _, NanRule::Propagate) => nan,
        (_, _, NanRule::IgnoreQuiet) if x.is_signalling() || y.is_signalling() => {
            if mode.ieee {
                nan.or(number)
            } else {
                number.or(nan)
            }
        }
        _ => number,
    }
}

fn class_of(x: Float) -> u32 {
    let [negative, positive] = match x {
        _ if x.is_signalling() => [class::SIGNALLING_NAN; 2],
        _ if x.is_nan() => [class::QUIET_NAN; 2],
        _ if x.is_infinite() => [class::NEGATIVE_INFINITY, class::POSITIVE_INFINITY],
        _ if x.is_zero() => [class::NEGATIVE_ZERO, class::POSITIVE_ZERO],
        _ if x.is_denormal() => [class::NEGATIVE_DENORMAL, class::POSITIVE_DENORMAL],
        _ => [class::NEGATIVE_NORMAL, class::POSITIVE_NORMAL],
    };
    if x.is_negative() { negative } else { positive }
}

fn relation_of(a: f64, b: f64) -> u32 {
    match a.partial_cmp(&b) {
        Some(Ordering::Less) => relation::LESS,
        Some(Ordering::Equal) => relation::EQUAL,
        Some(Ordering::Greater) => relation::GREATER,
        None => relation::UNORDERED,
    }
}

fn to_int(value: f64, width: u32, signedness: Signedness, overflow: Overflow) -> Result<Element> {
    let (range, saturated) = match signedness {
        Unsigned => (0.0..2f64.powi(width as i32), (value as u128).min(ones(width))),
        Signed => {
            let (bound, most) = (2f64.powi(width as i32 - 1), ones(width - 1) as i128);
            (-bound..bound, (value as i128).clamp(-most - 1, most) as u128 & ones(width))
        }
    };
    match overflow {
        _ if range.contains(&value.trunc()) => Ok(Element::known(saturated)),
        Overflow::Saturate => Ok(Element::known(saturated)),
        Overflow::Undefined => Ok(Element::undefined(width)),
        Overflow::Trap => Err(Stop::trap()),
    }
}
