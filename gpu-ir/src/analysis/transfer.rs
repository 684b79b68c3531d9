//! What is known about an instruction's result, given what is known about its operands.

use super::float::{self, Format, POSITIVE, negated, when};
use super::known::{Known, low_bits};
use super::{Analysis, Globals};
use crate::{AddressSpace, Flags, Function, Intrinsic, Kernel, Operands, class, constant};
use cranelift_codegen::ir::{GlobalValueData, Inst, InstructionData, Opcode, Type, Value, types};
use std::convert::identity;

/// The most LDS that a workgroup has on any AMD GPU, as far as the analyses assume. No LDS
/// variable starts above this address.
pub const MAX_LDS_BYTES: u32 = 160 * 1024;
/// No stack slot starts above this private address.
const STACK_LIMIT: u64 = 1 << 30;

/// One result of one instruction.
struct Transfer<'a> {
    analysis: &'a Analysis,
    function: &'a Function,
    args: &'a [Value],
    flags: Flags,
    ty: Type,
    width: u32,
}

pub(super) fn transfer(
    analysis: &Analysis,
    function: &Function,
    globals: &Globals,
    inst: Inst,
    result: Value,
) -> Known {
    let dfg = &function.body.dfg;
    let ty = dfg.value_type(result);
    let width = ty.lane_bits();
    if width > 64 {
        return Known::any(64);
    }
    let (facts, data) = (function.facts[inst], &dfg.insts[inst]);
    let args = dfg.operands(inst);
    let this = Transfer { analysis, function, args, flags: facts.flags, ty, width };
    let known = match *data {
        _ if let Some(bits) = constant::bits(data) => return Known::exactly(width, bits),
        _ if dfg.first_result(inst) != result => {
            let is_flag = match data.opcode() {
                Opcode::Isplit => false,
                opcode if opcode.is_call() => function.intrinsic(inst) == Some(Intrinsic::DivScale),
                _ => ty == types::I8,
            };
            return if is_flag { Known::between(8, 0, 1) } else { Known::any(width) };
        }
        InstructionData::StackAddr { stack_slot, offset, .. } => {
            let slot = &function.body.sized_stack_slots[stack_slot];
            let limit = if ty == types::I32 { STACK_LIMIT } else { u64::MAX };
            Some(this.address(limit, slot.align_shift.into(), offset.into()))
        }
        InstructionData::UnaryGlobalValue { global_value, .. } => {
            let global = function.globals[global_value].and_then(|id| globals.get(id));
            match (global, &function.body.global_values[global_value]) {
                (Some(global), &GlobalValueData::Symbol { offset, .. }) => {
                    let lds = global.space == AddressSpace::Lds;
                    let limit = if lds { MAX_LDS_BYTES.into() } else { u64::MAX };
                    Some(this.address(limit, global.align.trailing_zeros(), offset.into()))
                }
                _ => None,
            }
        }
        InstructionData::IntCompare { cond, .. } if !ty.is_vector() => {
            Some(this.truth(this.arg(0).compare(cond, this.arg(1))))
        }
        InstructionData::IntCompare { .. } | InstructionData::FloatCompare { .. } => {
            Some(this.truth(None))
        }
        InstructionData::Call { .. } => function.intrinsic(inst).and_then(|i| this.intrinsic(i)),
        _ if ty.lane_type().is_float() => this.float(data.opcode()),
        _ => this.integer(data.opcode()),
    };
    let mut known = known.unwrap_or(Known::any(width));
    if facts.leading_zeros > 0 {
        known = known.at_most(low_bits(width.saturating_sub(facts.leading_zeros.into())));
    }
    // On an integer these flags describe a float operand, unless the integer is a bf16.
    if facts.flags.intersects(Flags::NNAN | Flags::NINF) && this.gives_float(inst) {
        known.classes &= !(when(facts.has(Flags::NNAN), class::NAN)
            | when(facts.has(Flags::NINF), class::INFINITY)) as u16;
    }
    known
}

impl Transfer<'_> {
    #[inline(always)]
    fn arg(&self, index: usize) -> Known {
        self.analysis.known(self.function, self.args[index])
    }

    fn arg_type(&self, index: usize) -> Type {
        self.function.body.dfg.value_type(self.args[index])
    }

    /// An operand's classes as arithmetic sees them.
    fn operand(&self, index: usize) -> u32 {
        float::flushed(self.analysis.classes(self.function, self.args[index]))
    }

    fn gives_float(&self, inst: Inst) -> bool {
        use Intrinsic::*;
        self.ty.lane_type().is_float()
            || self.ty.lane_type() == types::I16
                && self.function.intrinsic(inst).is_some_and(|intrinsic| {
                    intrinsic.info().results.first() == Bf16Add.info().results.first()
                })
    }

    fn address(&self, limit: u64, align_log2: u32, offset: i64) -> Known {
        let start = Known::any(self.width).at_most(limit).aligned(align_log2);
        start.plus(Known::exactly(self.width, offset as u64), Flags::NONE)
    }

    fn truth(&self, outcome: Option<bool>) -> Known {
        match outcome {
            _ if self.ty.is_vector() => Known::between(self.width, -1, 0),
            Some(holds) => Known::exactly(8, holds.into()),
            None => Known::between(8, 0, 1),
        }
    }

    fn at_most(&self, bound: u64) -> Known {
        Known::any(self.width).at_most(bound)
    }

    /// The operations that only move whole lanes, or all the bits.
    fn moved(&self, opcode: Opcode) -> Option<Known> {
        let either = |a, b| super::union(self.ty, self.arg(a), self.arg(b));
        match opcode {
            Opcode::Select | Opcode::SelectSpectreGuard => Some(either(1, 2)),
            Opcode::Insertlane => Some(either(0, 1)),
            Opcode::Splat | Opcode::Extractlane => Some(self.arg(0)),
            Opcode::Bitcast if self.arg_type(0).lane_bits() == self.width => {
                let mut known = self.arg(0);
                if Format::of(self.ty) != Format::of(self.arg_type(0)) {
                    known.classes = class::ANY as u16;
                }
                Some(known)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn integer(&self, opcode: Opcode) -> Option<Known> {
        let (width, flags) = (self.width, self.flags);
        let (a, b) = (|| self.arg(0), || self.arg(1));
        Some(match opcode {
            Opcode::Iadd => a().plus(b(), flags),
            Opcode::Isub => a().minus(b(), flags),
            Opcode::UaddOverflow | Opcode::SaddOverflow => a().plus(b(), Flags::NONE),
            Opcode::Ineg => Known::exactly(width, 0).minus(a(), flags & Flags::NSW),
            Opcode::Imul => a().times(b(), flags),
            Opcode::Umulhi => {
                self.at_most(((u128::from(a().umax()) * u128::from(b().umax())) >> width) as u64)
            }
            Opcode::Band => self.keeping_classes(a().and(b()), !b().ones),
            Opcode::Bor => a().or(b()),
            Opcode::Bxor => a().xor(b()),
            Opcode::Bnot => a().complement(),
            Opcode::Bitselect => a().and(b()).or(a().complement().and(self.arg(2))),
            Opcode::Ishl => a().shifted_left(b(), flags),
            Opcode::Ushr => a().shifted_right(b()),
            Opcode::Sshr => a().shifted_right_signed(b()),
            Opcode::Udiv => return self.intrinsic(Intrinsic::Udiv),
            Opcode::Urem => return self.intrinsic(Intrinsic::Urem),
            Opcode::Smin => self.picked(i64::min),
            Opcode::Smax => self.picked(i64::max),
            Opcode::Umin => a().union(b()).at_most(a().umax().min(b().umax())),
            Opcode::Umax if a().is_non_negative() && b().is_non_negative() => self.picked(i64::max),
            Opcode::Umax => a().union(b()),
            Opcode::Iabs => self.at_most(a().min.unsigned_abs().max(a().max.unsigned_abs())),
            Opcode::Clz | Opcode::Ctz | Opcode::Cls | Opcode::Popcnt => {
                let counts_zeros = matches!(opcode, Opcode::Clz | Opcode::Ctz);
                let short = counts_zeros && (flags.contains(Flags::NONZERO) || a().is_nonzero());
                self.at_most(u64::from(width) - u64::from(short))
            }
            Opcode::Bmask => Known::between(width, -1, 0),
            Opcode::VanyTrue | Opcode::VallTrue => self.truth(None),
            Opcode::Uload8 => self.at_most(0xff),
            Opcode::Uload16 => self.at_most(0xffff),
            Opcode::Uload32 => self.at_most(0xffff_ffff),
            Opcode::Sload8 => Known::any(8).sign_extended(width),
            Opcode::Sload16 => Known::any(16).sign_extended(width),
            Opcode::Sload32 => Known::any(32).sign_extended(width),
            Opcode::Ireduce | Opcode::Isplit => self.reduced(),
            Opcode::Uextend if flags.contains(Flags::NNEG) => {
                a().at_most(a().sign_bit() - 1).zero_extended(width)
            }
            Opcode::Uextend => a().zero_extended(width),
            Opcode::Sextend => a().sign_extended(width),
            Opcode::Iconcat => {
                let mut pair = a().concatenated(b());
                if width == 32 && a().constant() == Some(0) {
                    pair.classes = b().classes;
                }
                pair
            }
            _ => return self.moved(opcode),
        })
    }

    /// The operand that `pick` chooses, as signed numbers.
    fn picked(&self, pick: fn(i64, i64) -> i64) -> Known {
        let (a, b) = (self.arg(0), self.arg(1));
        a.union(b).clamped(pick(a.min, b.min).into(), pick(a.max, b.max).into())
    }

    /// `known`, with the classes of the first operand if only its lower half is `cleared`.
    fn keeping_classes(&self, mut known: Known, cleared: u64) -> Known {
        if self.width == 32 && cleared & 0xffff_0000 == 0 && self.arg(1).constant().is_some() {
            known.classes = Self::of_high_half(self.arg(0)) as u16;
        }
        known
    }

    /// The classes of an f32 whose low half is cut off.
    fn of_high_half(whole: Known) -> u32 {
        let classes = whole.classes(Format::F32);
        if whole.trailing_zeros() >= 16 {
            return classes;
        }
        float::flushed(classes) | when(classes & class::SIGNALLING_NAN != 0, class::INFINITY)
    }

    fn reduced(&self) -> Known {
        let dfg = &self.function.body.dfg;
        let mut known = self.arg(0).truncated(self.width);
        if self.width == 16
            && self.arg_type(0) == types::I32
            && let Some(inst) = dfg.value_def(self.args[0]).inst()
            && let InstructionData::Binary { opcode: Opcode::Ushr, args } = dfg.insts[inst]
            && self.function.constant(args[1]) == Some(16)
        {
            known.classes = Self::of_high_half(self.analysis.known(self.function, args[0])) as u16;
        }
        known
    }

    /// The result of arithmetic that gives one of `classes` where denormals are kept.
    fn computed(&self, mut classes: u32) -> Option<Known> {
        if !self.function.float_mode.keeps_all_denormals() {
            classes = float::flushed(classes);
        }
        classes |= when(self.flags.contains(Flags::NSZ) && classes & class::ZERO != 0, class::ZERO);
        Some(Format::of(self.ty)?.restricted(Known::any(self.width), classes))
    }

    fn product(&self) -> u32 {
        if self.args[0] == self.args[1] {
            float::square(self.operand(0))
        } else {
            float::product(self.operand(0), self.operand(1))
        }
    }

    fn float(&self, opcode: Opcode) -> Option<Known> {
        let (a, b) = (|| self.operand(0), || self.operand(1));
        let format = Format::of(self.ty)?;
        let sign = Known::exactly(self.width, format.sign());
        let own = || self.arg(0).classes(format);
        self.computed(match opcode {
            Opcode::Fneg => return Some(format.restricted(self.arg(0).xor(sign), negated(own()))),
            Opcode::Fabs => {
                let magnitude = self.arg(0).and(sign.complement());
                return Some(format.restricted(magnitude, float::absolute(own())));
            }
            Opcode::Fcopysign => {
                let bits = self.arg(0).and(sign.complement()).or(self.arg(1).and(sign));
                return Some(format.restricted(bits, own() | negated(own())));
            }
            Opcode::FcvtFromUint | Opcode::FcvtFromSint if self.arg_type(0).lane_bits() > 64 => {
                float::NORMAL | class::INFINITY | class::POSITIVE_ZERO
            }
            Opcode::FcvtFromUint => {
                let x = self.arg(0);
                return Some(format.of_integer(
                    x.umin().into(),
                    x.umax().into(),
                    x.trailing_zeros(),
                ));
            }
            Opcode::FcvtFromSint => {
                let x = self.arg(0);
                return Some(format.of_integer(x.min.into(), x.max.into(), x.trailing_zeros()));
            }
            Opcode::Fadd => float::sum(a(), b()),
            Opcode::Fsub => float::sum(a(), negated(b())),
            Opcode::Fmul => self.product(),
            Opcode::Fdiv => float::product(a(), float::reciprocal(b())),
            Opcode::Fma => float::sum(self.product(), self.operand(2)) | class::ZERO,
            Opcode::Sqrt => float::root(a()),
            Opcode::Fmin | Opcode::Fmax => float::quieted(a() | b()),
            Opcode::Floor | Opcode::Ceil | Opcode::Trunc | Opcode::Nearest => {
                float::rounded(a()) & !class::DENORMAL
            }
            Opcode::Fpromote => float::rounded(a()) & !class::DENORMAL,
            Opcode::Fdemote => float::rescaled(a()),
            _ => return self.moved(opcode),
        })
    }

    /// The lesser operand, or the greater if `orient` negates.
    fn extremum(&self, orient: fn(u32) -> u32) -> Option<Known> {
        let classes = orient(float::lesser(orient(self.operand(0)), orient(self.operand(1))));
        let quiets = self.function.float_mode.ieee && self.ty.lane_type().is_float();
        // Without IEEE mode, and for bf16, an operand may come through as it is.
        self.computed(float::quieted(classes) | when(!quiets, classes))
    }

    fn intrinsic(&self, intrinsic: Intrinsic) -> Option<Known> {
        use Intrinsic::*;
        let kernel = self.function.kernel().copied().unwrap_or_default();
        let axis = |x: Intrinsic| intrinsic as usize - x as usize;
        let (a, b) = (|| self.arg(0), || self.arg(1));
        Some(match intrinsic {
            WorkitemIdX | WorkitemIdY | WorkitemIdZ => {
                self.at_most(kernel.extent(axis(WorkitemIdX)).saturating_sub(1).into())
            }
            WorkgroupSizeX | WorkgroupSizeY | WorkgroupSizeZ => {
                let most = kernel.extent(axis(WorkgroupSizeX)).min(Kernel::WORKGROUP_LIMIT).into();
                Known::between(32, if kernel.workgroup_size.is_some() { most } else { 1 }, most)
            }
            // A dispatch counts its work-items along each axis in 32 bits.
            WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ => {
                self.at_most((u32::MAX / kernel.workgroup_size?[axis(WorkgroupIdX)].max(1)).into())
            }
            LaneId => self.at_most(63),
            WaveSize => Known::between(32, 32, 64).aligned(5),
            MbcntLo | MbcntHi => {
                let most = if intrinsic == MbcntLo { 32 } else { 31 };
                b().plus(self.at_most(most), Flags::NONE)
            }
            KernelArguments | HiddenArguments | DispatchPacket => Known::any(64).aligned(2),
            Udiv => self.at_most(a().umax() / b().umin().max(1)),
            Urem => self.at_most(a().umax().min(b().umax().wrapping_sub(1))),
            Sdiv if b().min > 0 => {
                Known::between(self.width, a().min.min(0) / b().min, a().max.max(0) / b().min)
            }
            Srem if b().min > 0 => {
                let most = b().max - 1;
                Known::between(self.width, a().min.clamp(-most, 0), a().max.clamp(0, most))
            }
            Shl => a().shifted_left(b(), self.flags),
            Ushr => a().shifted_right(b()),
            Sshr => a().shifted_right_signed(b()),
            UsubSat => self.at_most(a().umax()),
            Class | Bf16Class | Bf16Compare => self.truth(None),
            FrexpExp => Known::between(32, -1073, 1024),
            Bf16Neg => return self.float(Opcode::Fneg),
            Bf16Abs => return self.float(Opcode::Fabs),
            Bf16Copysign => return self.float(Opcode::Fcopysign),
            Bf16FromSint => return self.float(Opcode::FcvtFromSint),
            Bf16FromUint => return self.float(Opcode::FcvtFromUint),
            _ => return self.float_intrinsic(intrinsic),
        })
    }

    fn float_intrinsic(&self, intrinsic: Intrinsic) -> Option<Known> {
        use Intrinsic::*;
        let a = || self.operand(0);
        let nan = || float::quieted(a()) & class::NAN;
        let like = |opcode| self.float(opcode);
        match intrinsic {
            Bf16Add => like(Opcode::Fadd),
            Bf16Sub => like(Opcode::Fsub),
            Bf16Mul => like(Opcode::Fmul),
            Bf16Div => like(Opcode::Fdiv),
            Fmuladd | Bf16Fma | Bf16Fmuladd => like(Opcode::Fma),
            Bf16Sqrt | SqrtApprox => like(Opcode::Sqrt),
            Round | Bf16Floor | Bf16Ceil | Bf16Trunc | Bf16Rint | Bf16Round => like(Opcode::Floor),
            Ldexp | Bf16Ldexp => like(Opcode::Fdemote),
            // What needs no rounding is only moved, so a signalling NaN may stay one.
            Bf16FromFloat => self.computed(float::rescaled(a()) | a() & class::SIGNALLING_NAN),
            // Widening is a move of the bits, so a signalling NaN may stay one.
            Bf16ToFloat if self.ty.lane_type() == types::F32 => {
                let wide = Known::exactly(16, 0).concatenated(Known::any(16));
                Some(Format::F32.restricted(wide, a() | nan()))
            }
            Minnum | Minimumnum | Bf16Minnum | Bf16Minimumnum => self.extremum(identity),
            Maxnum | Maximumnum | Bf16Maxnum | Bf16Maximumnum => self.extremum(negated),
            Canonicalize | Bf16Canonicalize => self.computed(float::quieted(a())),
            Sign | Bf16Sign => self.computed(float::NORMAL | class::ZERO),
            Rcp => self.computed(float::reciprocal(a())),
            Rsq => self.computed(float::reciprocal(float::root(a()))),
            Exp | Exp2 | Exp10 | Exp2Approx | Bf16Exp | Bf16Exp2 | Bf16Exp10 => {
                self.computed(POSITIVE | nan())
            }
            Log | Log2 | Log10 | Log2Approx | Sin | Cos | SinTurns | CosTurns | Fract
            | DivFixup | DivFmas => self.computed(float::quieted(class::ANY)),
            _ => None,
        }
    }
}
