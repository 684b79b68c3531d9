//! Floating-point expressions, bf16 included.

use crate::body::{Body, Want};
use crate::theme::{BOOL, Feature, Lane, Sort};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use halfwave_gpu_ir::{Denormals, Flags, GpuBuilder, Intrinsic};

/// How floats other than bf16 spell an operation.
#[derive(Clone, Copy)]
enum Spelling {
    Clif(Opcode),
    Gpu(Intrinsic),
}

/// An operation's two spellings and its number of operands.
type Operation = (Spelling, Intrinsic, usize);

use Intrinsic as I;
use Spelling::{Clif, Gpu};

const NEG: Operation = (Clif(Opcode::Fneg), I::Bf16Neg, 1);
const ABS: Operation = (Clif(Opcode::Fabs), I::Bf16Abs, 1);
const COPYSIGN: Operation = (Clif(Opcode::Fcopysign), I::Bf16Copysign, 2);
const MIN: Operation = (Gpu(I::Minnum), I::Bf16Minnum, 2);
const MAX: Operation = (Gpu(I::Maxnum), I::Bf16Maxnum, 2);
const MIN_NUMBER: Operation = (Gpu(I::Minimumnum), I::Bf16Minimumnum, 2);
const MAX_NUMBER: Operation = (Gpu(I::Maximumnum), I::Bf16Maximumnum, 2);

const CANONICALIZE: Operation = (Gpu(I::Canonicalize), I::Bf16Canonicalize, 1);

const COMMON: [Operation; 4] = [
    (Clif(Opcode::Fadd), I::Bf16Add, 2),
    (Clif(Opcode::Fsub), I::Bf16Sub, 2),
    (Clif(Opcode::Fmul), I::Bf16Mul, 2),
    (Clif(Opcode::Fma), I::Bf16Fma, 3),
];
const RARE: [Operation; 11] = [
    (Clif(Opcode::Fmin), I::Bf16Minimum, 2),
    (Clif(Opcode::Fmax), I::Bf16Maximum, 2),
    MIN_NUMBER,
    MAX_NUMBER,
    (Clif(Opcode::Floor), I::Bf16Floor, 1),
    (Clif(Opcode::Ceil), I::Bf16Ceil, 1),
    (Clif(Opcode::Trunc), I::Bf16Trunc, 1),
    (Clif(Opcode::Nearest), I::Bf16Rint, 1),
    (Gpu(I::Round), I::Bf16Round, 1),
    (Gpu(I::Sign), I::Bf16Sign, 1),
    CANONICALIZE,
];
const LONG: [Operation; 4] = [
    (Clif(Opcode::Fdiv), I::Bf16Div, 2),
    (Clif(Opcode::Fdiv), I::Bf16Div, 2),
    (Clif(Opcode::Sqrt), I::Bf16Sqrt, 1),
    (Gpu(I::Frem), I::Bf16Rem, 2),
];
/// Those that have more than one right result for some operands.
const LOOSE: [Operation; 4] = [MIN, MAX, COPYSIGN, (Gpu(I::Fmuladd), I::Bf16Fmuladd, 3)];

/// The hardware's own operations on f16 and f32, and how many operands each has.
const HARDWARE: [(Intrinsic, usize); 9] = [
    (I::Fract, 1),
    (I::FrexpMant, 1),
    (I::Med3, 3),
    (I::Med3, 3),
    (I::Rcp, 1),
    (I::Rsq, 1),
    (I::Exp, 1),
    (I::Log2, 1),
    (I::Sin, 1),
];

impl Body<'_> {
    pub fn float(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let value = self.float_operation(sort, want)?;
        Some(self.settled(sort, value, want))
    }

    /// Whether a result is flushed is open, until it is canonicalized.
    fn settled(&mut self, sort: Sort, value: Value, want: Want) -> Value {
        let denormals = self.float_mode.denormals(sort.ty());
        let is_open = denormals.flushes_results() || denormals == Denormals::Dynamic;
        if is_open && !want.is_loose() { self.emit(CANONICALIZE, sort, &[value]) } else { value }
    }

    fn float_operation(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let operation = match self.rng.below(20) {
            0..=2 => self.rng.pick(&[NEG, NEG, ABS]),
            3 => {
                let operands = [self.operand(sort, want), self.storable(sort, want)];
                return Some(self.emit(COPYSIGN, sort, &operands));
            }
            4 | 5 => return self.converted_integer(sort, want),
            6..=8 => return self.converted(sort, want),
            9 => return Some(self.scaled(sort, want)),
            10 => return Some(self.clamped(sort, want)),
            11 | 12 => self.rng.pick(&RARE),
            13 if self.has(Feature::Division) && sort.count <= 4 => self.rng.pick(&LONG),
            14 | 15 if want.is_loose() => self.rng.pick(&LOOSE),
            16 if want.is_loose()
                && matches!(sort.lane, Lane::F16 | Lane::F32)
                && self.rng.one_in(2) =>
            {
                let (intrinsic, operands) = self.rng.pick(&HARDWARE);
                (Gpu(intrinsic), intrinsic, operands)
            }
            _ => self.rng.pick(&COMMON),
        };
        let mut operands = vec![self.expression(sort, want)];
        operands.extend((1..operation.2).map(|_| self.operand(sort, want)));
        let value = self.emit(operation, sort, &operands);
        let flags =
            self.rng.pick(&[Flags::NNAN, Flags::NNAN | Flags::NINF, Flags::NSZ, Flags::CONTRACT]);
        Some(if want.is_loose() && self.rng.one_in(2) { self.promise(value, flags) } else { value })
    }

    fn emit(&mut self, (spelling, bf16, _): Operation, sort: Sort, operands: &[Value]) -> Value {
        match (sort.lane, spelling) {
            (Lane::Bf16, _) => self.gpu(bf16, operands),
            (_, Gpu(intrinsic)) => self.gpu(intrinsic, operands),
            (_, Clif(opcode)) => self.op(opcode, operands),
        }
    }

    fn converted_integer(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let source = sort.with(self.sort_that(|other| !other.lane.is_float())?.lane);
        let value = match source.lane {
            Lane::Bool | Lane::I128 if sort.count > 1 => return None,
            _ if source != BOOL && self.rng.one_in(2) => self.narrowed(source, want),
            _ => self.expression(source, want),
        };
        let (opcode, bf16) = self.rng.pick(&[
            (Opcode::FcvtFromSint, I::Bf16FromSint),
            (Opcode::FcvtFromUint, I::Bf16FromUint),
        ]);
        Some(match sort.lane {
            Lane::Bf16 => self.builder.apply(bf16, &[value], sort.ty()),
            _ => self.typed(opcode, sort.ty(), &[value]),
        })
    }

    /// A float of another format.
    fn converted(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let other = self.sort_that(|other| other.lane.is_float() && other.lane != sort.lane);
        let source = sort.with(other.map_or(Lane::F32, |other| other.lane));
        let with_bf16 = sort.lane == Lane::Bf16 || source.lane == Lane::Bf16;
        if source == sort || (sort.count > 1 && !with_bf16) {
            return None;
        }
        let value = self.expression(source, want);
        Some(match (source.lane, sort.lane) {
            (Lane::Bf16, _) => self.builder.apply(I::Bf16ToFloat, &[value], sort.ty()),
            (_, Lane::Bf16) => self.builder.apply(I::Bf16FromFloat, &[value], sort.ty()),
            _ if source.ty().bits() < sort.ty().bits() => {
                self.typed(Opcode::Fpromote, sort.ty(), &[value])
            }
            _ => self.typed(Opcode::Fdemote, sort.ty(), &[value]),
        })
    }

    /// `ldexp`, or the fraction of `frexp`.
    fn scaled(&mut self, sort: Sort, want: Want) -> Value {
        let (value, exponents) = (self.expression(sort, want), sort.with(Lane::I32));
        if self.rng.one_in(3) {
            let frexp = if sort.lane == Lane::Bf16 { I::Bf16Frexp } else { I::Frexp };
            let call = self.builder.call_intrinsic(frexp, &[value], &[sort.ty(), exponents.ty()]);
            return self.builder.inst_results(call)[0];
        }
        let exponent = if self.rng.one_in(2) {
            self.narrowed(exponents, want)
        } else {
            self.operand(exponents, want)
        };
        self.emit((Gpu(I::Ldexp), I::Bf16Ldexp, 2), sort, &[value, exponent])
    }

    /// A value kept between two constants, often 0 and 1.
    fn clamped(&mut self, sort: Sort, want: Want) -> Value {
        let value = self.expression(sort, want);
        let bounds = match self.rng.below(2) {
            0 => [self.constant(sort.ty(), 0), self.one(sort)],
            _ => [self.any_constant(sort), self.any_constant(sort)],
        };
        let [max, min] = if want.is_loose() { [MAX, MIN] } else { [MAX_NUMBER, MIN_NUMBER] };
        let mut steps = [(max, bounds[0]), (min, bounds[1])];
        steps.rotate_left(self.rng.below(2) as usize);
        steps.into_iter().fold(value, |value, (operation, bound)| {
            let extreme = self.emit(operation, sort, &[value, bound]);
            self.settled(sort, extreme, want)
        })
    }

    fn one(&mut self, sort: Sort) -> Value {
        let fraction_bits = sort.lane.fraction_bits().unwrap_or(0);
        let bias = (1 << (sort.lane.ty().bits() - fraction_bits - 2)) - 1;
        self.constant(sort.ty(), bias << fraction_bits)
    }

    /// `value`, with a number in place of each NaN, so that all its bits are fixed.
    pub fn without_nans(&mut self, sort: Sort, value: Value) -> Value {
        if !sort.lane.is_float() {
            return value;
        }
        let (ordered, one) =
            (self.float_comparison(sort, FloatCC::Ordered, value, value), self.one(sort));
        if sort.count == 1 {
            return self.builder.ins().select(ordered, value, one);
        }
        let mask = self.bitcast(sort.ty(), ordered);
        self.op(Opcode::Bitselect, &[mask, value, one])
    }
}
