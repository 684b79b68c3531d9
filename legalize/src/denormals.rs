//! Chooses the hardware's denormal mode for a function, and flushes by instructions of its own
//! whatever that mode does not.
//!
//! The hardware has one setting for f32 and one for f16 and f64. Each is what the function asks
//! for, unless some expansion needs that format's denormals between its steps, as bf16 arithmetic
//! does in f32. The hardware then keeps them throughout the function.

use crate::Capabilities;
use crate::emit::Machine;
use crate::op::Op;
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F16, F32, F64, I16};
use cranelift_codegen::ir::{Inst, InstBuilder, Opcode, Type, Value};
use halfwave_gpu_ir::analysis::Format;
use halfwave_gpu_ir::{AccessKind, Builder, Denormals, Effect, FloatMode, Function, Intrinsic};

/// An instruction whose results the denormal mode can change.
#[derive(Clone, Copy)]
struct Arithmetic {
    inst: Inst,
    op: Op,
    /// The lane types of the first operand and the first result.
    from: Type,
    to: Type,
}

impl Arithmetic {
    fn of(function: &Function, inst: Inst) -> Option<Self> {
        let op = Op::of(function, inst).filter(|&op| depends_on_mode(op))?;
        let dfg = &function.body.dfg;
        let [from, to] = [dfg.inst_args(inst), dfg.inst_results(inst)]
            .map(|values| dfg.value_type(values[0]).lane_type());
        Some(Self { inst, op, from, to })
    }

    fn is_float(self, ty: Type) -> bool {
        matches!(ty.lane_type(), F16 | F32 | F64) || ty.lane_type() == I16 && self.op.is_bf16()
    }

    fn gives_float(self) -> bool {
        use Intrinsic::{Bf16ToSint, Bf16ToSintSat, Bf16ToUint, Bf16ToUintSat};
        let converts =
            matches!(self.op, Op::Gpu(Bf16ToSint | Bf16ToUint | Bf16ToSintSat | Bf16ToUintSat));
        self.is_float(self.to) && !self.op.is_test() && !converts
    }

    fn is_extremum(self) -> bool {
        use Intrinsic::{Maximumnum, Maxnum, Med3, Minimumnum, Minnum};
        matches!(
            self.op,
            Op::Clif(Opcode::Fmin | Opcode::Fmax)
                | Op::Gpu(Minnum | Maxnum | Minimumnum | Maximumnum | Med3)
        )
    }

    /// Whether it is right on hardware that treats the denormals of `format` as `setting` says.
    fn runs_in(self, format: Type, setting: Denormals, caps: &Capabilities) -> bool {
        let shares_setting = |ty: Type| ty.is_float() && (ty == F32) == (format == F32);
        match self.op {
            // These only move bits, or give a result to which no denormal of f32 matters.
            Op::Gpu(Intrinsic::Bf16ToFloat) if format == F32 => self.to != F64,
            Op::Gpu(Intrinsic::Bf16FromFloat) if format == F32 => {
                self.from == F16 || self.from == F32 && setting.flushes_operands()
            }
            op if op.is_bf16() && format == F32 => false,
            _ if !shares_setting(self.from) && !shares_setting(self.to) => true,
            // Expansions are written for the hardware to flush both, or neither. So is the folding
            // of a minimum or maximum into the instruction before it.
            op => {
                setting == Denormals::Flush
                    || !self.is_extremum() && caps.computes(op, self.from, self.to)
            }
        }
    }
}

fn depends_on_mode(op: Op) -> bool {
    use Intrinsic::*;
    use Opcode::*;
    match op {
        Op::Icmp(_) => false,
        Op::Fcmp(_) | Op::Gpu(PackF16TowardZero | MulLegacy | FmaLegacy | RsqClamp) => true,
        Op::Gpu(CubeFace | CubeS | CubeT | CubeMajor | WaveReduce) => true,
        Op::Clif(opcode) => matches!(
            opcode,
            Fadd | Fsub
                | Fmul
                | Fdiv
                | Fma
                | Sqrt
                | Fmin
                | Fmax
                | Floor
                | Ceil
                | Trunc
                | Nearest
                | Fpromote
                | Fdemote
                | FvpromoteLow
                | Fvdemote
        ),
        // No denormal is an integer, and each converts to 0.
        Op::Gpu(
            ToSint | ToUint | Bf16ToSint | Bf16ToUint | Bf16ToSintSat | Bf16ToUintSat
            | Bf16FromSint | Bf16FromUint,
        ) => false,
        Op::Gpu(Class | Bf16Class | Bf16Neg | Bf16Abs | Bf16Copysign | Bf16RoundBits) => false,
        Op::Gpu(intrinsic) => intrinsic.info().effect == Effect::Elementwise,
    }
}

/// Whether `inst` is an atomic that may become a loop of arithmetic on bf16.
fn updates_bf16(function: &Function, inst: Inst) -> bool {
    let in_buffer = || function.buffer_access(inst).map(|access| access.kind);
    let is_bf16 = |value| function.body.dfg.value_type(value).lane_type() == I16;
    let kind = function.access(inst).map(|access| access.kind).or_else(in_buffer);
    matches!(kind, Some(AccessKind::Rmw(op, value)) if op.is_float() && is_bf16(value))
}

/// Changes the mode of `function` to the one that the hardware is to run it in, and keeps its
/// meaning.
pub(crate) fn settle_mode(function: &mut Function, caps: &Capabilities, machine: Machine) {
    let asked = function.float_mode;
    if asked.keeps_all_denormals() {
        return;
    }
    let layout = &function.body.layout;
    let insts = || layout.blocks().flat_map(|block| layout.block_insts(block));
    let arithmetic: Vec<_> = insts().filter_map(|inst| Arithmetic::of(function, inst)).collect();
    let setting_for = |format| {
        let setting = asked.denormals(format);
        let runs = machine == Machine::Gpu
            && arithmetic.iter().all(|each| each.runs_in(format, setting, caps))
            && !(format == F32 && insts().any(|inst| updates_bf16(function, inst)));
        if runs { setting } else { Denormals::Keep }
    };
    let hardware = FloatMode {
        f32_denormals: setting_for(F32),
        f16_f64_denormals: setting_for(F64),
        bf16_denormals: Denormals::Keep,
        ..asked
    };
    function.float_mode = hardware;
    let mut flusher = Flusher { function, caps, asked, hardware, flushed: EntitySet::new() };
    arithmetic.into_iter().for_each(|each| flusher.complete(each));
}

struct Flusher<'a> {
    function: &'a mut Function,
    caps: &'a Capabilities,
    asked: FloatMode,
    hardware: FloatMode,
    /// The results that are no denormals any more.
    flushed: EntitySet<Value>,
}

impl Flusher<'_> {
    /// Adds the flushing that the hardware leaves undone for one instruction.
    fn complete(&mut self, arithmetic: Arithmetic) {
        let Arithmetic { inst, op, from, to } = arithmetic;
        let undone = |ty| match self.hardware.denormals(ty) {
            Denormals::Keep => self.asked.denormals(ty),
            _ => Denormals::Keep,
        };
        let (of_operands, of_result) = (undone(from), undone(to));
        // Rounding to bf16 is done on the bits, and so are the minimum and maximum of some targets.
        let ignores_mode = from == F32 && op == Op::Gpu(Intrinsic::Bf16FromFloat)
            || arithmetic.is_extremum() && !self.caps.min_max_flush;
        if arithmetic.is_float(from) && of_operands.flushes_operands() {
            self.map_operands(arithmetic, flush);
        } else if ignores_mode && self.hardware.denormals(from).flushes_operands() {
            // The median tells a signalling NaN from a quiet one.
            match op {
                Op::Gpu(Intrinsic::Med3) => self.map_result(inst, canonicalize),
                _ => self.map_operands(arithmetic, canonicalize),
            }
        }
        if arithmetic.gives_float() && of_result.flushes_results() {
            self.map_result(inst, flush);
        }
    }

    fn map_operands(&mut self, arithmetic: Arithmetic, change: fn(&mut Builder, Value) -> Value) {
        let inst = arithmetic.inst;
        for index in 0..self.function.body.dfg.inst_args(inst).len() {
            let dfg = &self.function.body.dfg;
            let operand = dfg.inst_args(inst)[index];
            if dfg.value_type(operand).lane_type() == arithmetic.from
                && !self.flushed.contains(operand)
            {
                let changed = change(&mut Builder::before(self.function, inst), operand);
                self.function.body.dfg.inst_args_mut(inst)[index] = changed;
            }
        }
    }

    /// The old result becomes an alias of the changed one.
    fn map_result(&mut self, inst: Inst, change: fn(&mut Builder, Value) -> Value) {
        let body = &mut self.function.body;
        let result = body.dfg.first_result(inst);
        let ty = body.dfg.value_type(result);
        let raw = body.dfg.replace_result(result, ty);
        let next = body.layout.next_inst(inst).expect("arithmetic ends no block");
        let changed = change(&mut Builder::before(self.function, next), raw);
        self.function.body.dfg.change_to_alias(result, changed);
        self.flushed.insert(result);
    }
}

/// Has the hardware flush `x`.
fn canonicalize(builder: &mut Builder, x: Value) -> Value {
    builder.apply(Intrinsic::Canonicalize, &[x], builder.type_of(x))
}

/// `x`, but a zero of the same sign in each lane that is denormal.
fn flush(builder: &mut Builder, x: Value) -> Value {
    let ty = builder.type_of(x);
    let (integer, format) = (ty.as_int(), crate::float::format_of(ty));
    let constant = |builder: &mut Builder, ty: Type, bits| {
        let lane = builder.constant(ty.lane_type(), bits);
        if ty.is_vector() { builder.ins().splat(ty, lane) } else { lane }
    };
    let bits = builder.bitcast(integer, x);
    let is_tiny = if format.width == Format::F16.width {
        let (field, zero) =
            (constant(builder, integer, format.infinity()), constant(builder, integer, 0));
        let exponent = builder.ins().band(bits, field);
        builder.ins().icmp(IntCC::Equal, exponent, zero)
    } else {
        let (magnitude, least_normal) =
            (builder.ins().fabs(x), constant(builder, ty, 1 << format.fraction_bits));
        builder.ins().fcmp(FloatCC::LessThan, magnitude, least_normal)
    };
    let sign = constant(builder, integer, format.sign());
    let zero = builder.ins().band(bits, sign);
    let flushed = if ty.is_vector() {
        builder.ins().bitselect(is_tiny, zero, bits)
    } else {
        builder.ins().select(is_tiny, zero, bits)
    };
    builder.bitcast(ty, flushed)
}
