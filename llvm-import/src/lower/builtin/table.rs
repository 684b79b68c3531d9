//! One row for each function that needs no definition.

use super::super::amdgcn::Hardware;
use super::super::buffer_intrinsics::BufferIntrinsic;
use super::super::float::FloatOperator;
use super::super::integer::Checked;
use super::super::narrow_floats::Narrow;
use super::super::system::System;
use super::vector::VectorOp;
use crate::ast::Signedness::{self, Signed, Unsigned};
use crate::ast::{FloatOp, IntegerOp};
use cranelift_codegen::ir::Opcode;
use halfwave_gpu_ir::{AddressSpace, Intrinsic, Scope};

/// Which end of a stack object's lifetime is marked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Start,
    End,
}

/// What a call of an LLVM intrinsic or an OpenCL builtin does.
#[derive(Clone, Copy)]
pub enum Builtin {
    /// Nothing: it is a hint, and its result, if any, is zero.
    Hint,
    /// Gives the convergence token of a loop's turn.
    LoopToken,
    Lifetime(Lifetime),
    /// Every `alloca` has a slot of its own, so this and the next only say when one is freed.
    StackSave,
    StackRestore,
    /// Gives its first argument.
    Identity,
    /// Says that an object's size is not known.
    ObjectSize,
    Trap,
    Integer(IntegerOp),
    WithOverflow(Checked, Signedness),
    Order(Signedness),
    ShiftSaturating(Signedness),
    Float(FloatOperator),
    Classify,
    Power,
    IntegerPower,
    Ldexp,
    Frexp,
    Modf,
    SinCos,
    RoundToInteger(FloatOperator),
    Saturate(Signedness),
    Vector(VectorOp),
    MaskPointer,
    Bulk(Intrinsic),
    MaskedLoad,
    MaskedStore,
    ExpandLoad,
    CompressStore,
    Hardware(Hardware),
    System(System),
    Buffer(BufferIntrinsic),
    Narrow(Narrow),
}

const RINT: FloatOperator = FloatOperator::native(Opcode::Nearest, Intrinsic::Bf16Rint);
const ROUND: FloatOperator = FloatOperator::call(Intrinsic::Round, Intrinsic::Bf16Round);
pub const SIN: FloatOperator = FloatOperator::call(Intrinsic::Sin, Intrinsic::Bf16Sin);
pub const COS: FloatOperator = FloatOperator::call(Intrinsic::Cos, Intrinsic::Bf16Cos);

impl Builtin {
    /// The builtin that a symbol with no definition stands for.
    pub fn named(symbol: &str) -> Option<Self> {
        if symbol.starts_with("_Z4sign") {
            return Some(Self::Float(FloatOperator::call(Intrinsic::Sign, Intrinsic::Bf16Sign)));
        }
        let mut name = symbol.strip_prefix("llvm.")?;
        loop {
            let found = match name.strip_prefix("amdgcn.") {
                Some(name) => amdgcn(name),
                None => generic(name),
            };
            if found.is_some() {
                return found;
            }
            name = name.rsplit_once('.').filter(|(_, suffix)| names_type(suffix))?.0;
        }
    }
}

/// Whether a part of an intrinsic's name only says which type it is for.
fn names_type(suffix: &str) -> bool {
    matches!(suffix.as_bytes(), [b'a' | b'f' | b'i' | b'p' | b'v', b'0'..=b'9', ..])
        || matches!(suffix, "bf16" | "half" | "bfloat" | "float" | "double")
}

fn generic(name: &str) -> Option<Builtin> {
    use Builtin::*;
    use Intrinsic as I;
    let native = |opcode, bf16| Float(FloatOperator::native(opcode, bf16));
    let call = |ieee, bf16| Float(FloatOperator::call(ieee, bf16));
    Some(match name {
        "lifetime.start" => Lifetime(self::Lifetime::Start),
        "lifetime.end" => Lifetime(self::Lifetime::End),
        "stacksave" => StackSave,
        "stackrestore" => StackRestore,
        "invariant.start"
        | "invariant.end"
        | "assume"
        | "dbg.declare"
        | "dbg.value"
        | "dbg.label"
        | "dbg.assign"
        | "dbg.addr"
        | "donothing"
        | "sideeffect"
        | "prefetch"
        | "var.annotation"
        | "fake.use"
        | "pseudoprobe"
        | "is.constant"
        | "debugtrap"
        | "experimental.noalias.scope.decl"
        | "experimental.convergence.entry"
        | "experimental.convergence.anchor" => Hint,
        "experimental.convergence.loop" => LoopToken,
        "expect"
        | "expect.with.probability"
        | "ssa.copy"
        | "annotation"
        | "ptr.annotation"
        | "launder.invariant.group"
        | "strip.invariant.group" => Identity,
        "readcyclecounter" => Hardware(self::Hardware::Direct(I::Clock)),
        "readsteadycounter" => Hardware(self::Hardware::Direct(I::SteadyClock)),
        "read_register" | "read_volatile_register" => System(self::System::ReadRegister),
        "get.rounding" => System(self::System::GetRounding),
        "set.rounding" => System(self::System::SetRounding),
        _ if let Some(name) = name.strip_prefix("experimental.constrained.") => {
            System(self::System::Constrained(constrained(name)?))
        }
        "objectsize" => ObjectSize,
        "trap" | "ubsantrap" => Trap,

        "umin" => Integer(IntegerOp::Umin),
        "umax" => Integer(IntegerOp::Umax),
        "smin" => Integer(IntegerOp::Smin),
        "smax" => Integer(IntegerOp::Smax),
        "abs" => Integer(IntegerOp::Abs),
        "ctpop" => Integer(IntegerOp::CountOnes),
        "ctlz" => Integer(IntegerOp::LeadingZeros),
        "cttz" => Integer(IntegerOp::TrailingZeros),
        "bitreverse" => Integer(IntegerOp::ReverseBits),
        "bswap" => Integer(IntegerOp::ReverseBytes),
        "fshl" => Integer(IntegerOp::FunnelLeft),
        "fshr" => Integer(IntegerOp::FunnelRight),
        "uadd.sat" => Integer(IntegerOp::UaddSat),
        "sadd.sat" => Integer(IntegerOp::SaddSat),
        "usub.sat" => Integer(IntegerOp::UsubSat),
        "ssub.sat" => Integer(IntegerOp::SsubSat),
        "ushl.sat" => ShiftSaturating(Unsigned),
        "sshl.sat" => ShiftSaturating(Signed),
        "uadd.with.overflow" => WithOverflow(Checked::Add, Unsigned),
        "sadd.with.overflow" => WithOverflow(Checked::Add, Signed),
        "usub.with.overflow" => WithOverflow(Checked::Sub, Unsigned),
        "ssub.with.overflow" => WithOverflow(Checked::Sub, Signed),
        "umul.with.overflow" => WithOverflow(Checked::Mul, Unsigned),
        "smul.with.overflow" => WithOverflow(Checked::Mul, Signed),
        "ucmp" => Order(Unsigned),
        "scmp" => Order(Signed),

        "sqrt" => native(Opcode::Sqrt, I::Bf16Sqrt),
        "fma" => native(Opcode::Fma, I::Bf16Fma),
        "fabs" => native(Opcode::Fabs, I::Bf16Abs),
        "copysign" => native(Opcode::Fcopysign, I::Bf16Copysign),
        "floor" => native(Opcode::Floor, I::Bf16Floor),
        "ceil" => native(Opcode::Ceil, I::Bf16Ceil),
        "trunc" => native(Opcode::Trunc, I::Bf16Trunc),
        "rint" | "nearbyint" | "roundeven" => Float(RINT),
        "round" => Float(ROUND),
        "minnum" => Float(FloatOperator::MINNUM),
        "maxnum" => Float(FloatOperator::MAXNUM),
        "minimum" => Float(FloatOperator::MINIMUM),
        "maximum" => Float(FloatOperator::MAXIMUM),
        "minimumnum" => call(I::Minimumnum, I::Bf16Minimumnum),
        "maximumnum" => call(I::Maximumnum, I::Bf16Maximumnum),
        "fmuladd" => call(I::Fmuladd, I::Bf16Fmuladd),
        "canonicalize" => call(I::Canonicalize, I::Bf16Canonicalize),
        "exp" => call(I::Exp, I::Bf16Exp),
        "exp2" => call(I::Exp2, I::Bf16Exp2),
        "exp10" => call(I::Exp10, I::Bf16Exp10),
        "log" => call(I::Log, I::Bf16Log),
        "log2" => call(I::Log2, I::Bf16Log2),
        "log10" => call(I::Log10, I::Bf16Log10),
        "sin" => Float(SIN),
        "cos" => Float(COS),
        "sincos" => SinCos,
        "pow" => Power,
        "powi" => IntegerPower,
        "is.fpclass" => Classify,
        "ldexp" => Ldexp,
        "frexp" => Frexp,
        "modf" => Modf,
        "lrint" | "llrint" => RoundToInteger(RINT),
        "lround" | "llround" => RoundToInteger(ROUND),
        "fptoui.sat" => Saturate(Unsigned),
        "fptosi.sat" => Saturate(Signed),

        "ptrmask" => MaskPointer,
        "memcpy" | "memcpy.inline" => Bulk(I::Memcpy),
        "memmove" => Bulk(I::Memmove),
        "memset" | "memset.inline" => Bulk(I::Memset),
        "masked.load" | "masked.gather" => MaskedLoad,
        "masked.store" | "masked.scatter" => MaskedStore,
        "masked.expandload" => ExpandLoad,
        "masked.compressstore" => CompressStore,
        "experimental.cttz.elts" => Vector(VectorOp::FirstNonzero),
        "experimental.vector.reverse" => Vector(VectorOp::Reverse),
        _ => Vector(vector(name.strip_prefix("vector.")?)?),
    })
}

/// The operations that are one instruction, and so round as the mode says.
fn constrained(name: &str) -> Option<FloatOperator> {
    let (opcode, bf16) = match name {
        "fadd" => (Opcode::Fadd, Intrinsic::Bf16Add),
        "fsub" => (Opcode::Fsub, Intrinsic::Bf16Sub),
        "fmul" => (Opcode::Fmul, Intrinsic::Bf16Mul),
        "fma" | "fmuladd" => (Opcode::Fma, Intrinsic::Bf16Fma),
        _ => return None,
    };
    Some(FloatOperator::native(opcode, bf16))
}

fn vector(name: &str) -> Option<VectorOp> {
    use VectorOp::*;
    Some(match name {
        "reduce.add" => ReduceIntegers(IntegerOp::Add),
        "reduce.mul" => ReduceIntegers(IntegerOp::Mul),
        "reduce.and" => ReduceIntegers(IntegerOp::And),
        "reduce.or" => ReduceIntegers(IntegerOp::Or),
        "reduce.xor" => ReduceIntegers(IntegerOp::Xor),
        "reduce.umin" => ReduceIntegers(IntegerOp::Umin),
        "reduce.umax" => ReduceIntegers(IntegerOp::Umax),
        "reduce.smin" => ReduceIntegers(IntegerOp::Smin),
        "reduce.smax" => ReduceIntegers(IntegerOp::Smax),
        "reduce.fmin" => ReduceFloats(FloatOperator::MINNUM),
        "reduce.fmax" => ReduceFloats(FloatOperator::MAXNUM),
        "reduce.fminimum" => ReduceFloats(FloatOperator::MINIMUM),
        "reduce.fmaximum" => ReduceFloats(FloatOperator::MAXIMUM),
        "reduce.fadd" => Accumulate(FloatOp::Add),
        "reduce.fmul" => Accumulate(FloatOp::Mul),
        "extract" => Extract,
        "insert" => Insert,
        "reverse" => Reverse,
        _ => return None,
    })
}

fn amdgcn(name: &str) -> Option<Builtin> {
    use Hardware::*;
    Some(Builtin::Hardware(match name {
        "iglp.opt" | "s.nop" => return Some(Builtin::Hint),
        "class" => return Some(Builtin::Classify),
        "ldexp" => return Some(Builtin::Ldexp),
        "fdiv.fast" => {
            return Some(Builtin::Float(FloatOperator::native(Opcode::Fdiv, Intrinsic::Bf16Div)));
        }
        _ if let Some(system) = System::named(name) => return Some(Builtin::System(system)),
        "wave.barrier" => Fence(Scope::Wave),
        "mov.dpp" => MoveDpp,
        "frexp.exp" => FrexpExponent,
        "ubfe" => BitField(Unsigned),
        "sbfe" => BitField(Signed),
        "mul.u24" => Multiply24(Unsigned),
        "mul.i24" => Multiply24(Signed),
        "icmp" | "fcmp" => Compare,
        "sudot4" => MixedSigns(Intrinsic::Dot4Mixed),
        "sudot8" => MixedSigns(Intrinsic::Dot8Mixed),
        "wmma.i32.16x16x16.iu8" => MixedSigns(Intrinsic::WmmaI32Iu8),
        "wmma.i32.16x16x16.iu4" => MixedSigns(Intrinsic::WmmaI32Iu4),
        "wmma.i32.16x16x32.iu4" => MixedSigns(Intrinsic::WmmaI32DeepIu4),
        "swmmac.i32.16x16x32.iu8" => MixedSigns(Intrinsic::SwmmacI32Iu8),
        "swmmac.i32.16x16x32.iu4" => MixedSigns(Intrinsic::SwmmacI32Iu4),
        "swmmac.i32.16x16x64.iu4" => MixedSigns(Intrinsic::SwmmacI32DeepIu4),
        "permlane16.swap" => SwapLanes(Intrinsic::Permlane16Swap),
        "permlane32.swap" => SwapLanes(Intrinsic::Permlane32Swap),
        "s.barrier.signal" => HalfBarrier(Intrinsic::BarrierSignal),
        "s.barrier.wait" => HalfBarrier(Intrinsic::BarrierWait),
        "s.wait.loadcnt" | "s.wait.storecnt" | "s.wait.dscnt" | "s.wait.kmcnt"
        | "s.wait.expcnt" | "s.wait.samplecnt" | "s.wait.bvhcnt" => WaitForCounter,
        "ds.read.tr4.b64" => LoadTransposed { bits: 4 },
        "ds.read.tr6.b96" => LoadTransposed { bits: 6 },
        "ds.read.tr8.b64" | "global.load.tr.b64" => LoadTransposed { bits: 8 },
        "ds.read.tr16.b64" | "global.load.tr.b128" => LoadTransposed { bits: 16 },
        _ if let Some(narrow) = Narrow::named(name) => return Some(Builtin::Narrow(narrow)),
        "is.shared" => IsInSpace(AddressSpace::Lds),
        "is.private" => IsInSpace(AddressSpace::Private),
        "make.buffer.rsrc" => MakeResource,
        "raw.buffer.load" | "raw.ptr.buffer.load" => BufferLoad,
        "raw.buffer.store" | "raw.ptr.buffer.store" => BufferStore,
        _ if let Some(buffer) = BufferIntrinsic::named(name) => {
            return Some(Builtin::Buffer(buffer));
        }
        _ => Direct(direct(name)?),
    }))
}

/// The intrinsics that take the same operands as LLVM's.
fn direct(name: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match name {
        "workitem.id.x" => WorkitemIdX,
        "workitem.id.y" => WorkitemIdY,
        "workitem.id.z" => WorkitemIdZ,
        "workgroup.id.x" => WorkgroupIdX,
        "workgroup.id.y" => WorkgroupIdY,
        "workgroup.id.z" => WorkgroupIdZ,
        "wavefrontsize" => WaveSize,
        "kernarg.segment.ptr" => KernelArguments,
        "implicitarg.ptr" => HiddenArguments,
        "dispatch.ptr" => DispatchPacket,
        "dispatch.id" => DispatchId,
        "s.barrier" => ExecutionBarrier,
        "s.sleep" => Sleep,
        "s.setprio" => SetPriority,
        "sched.barrier" => ScheduleBarrier,
        "sched.group.barrier" => ScheduleGroup,
        "s.sendmsg" => SendMessage,
        "endpgm" => EndProgram,
        "groupstaticsize" => LdsSize,
        "set.inactive" => SetInactive,
        "strict.wwm" | "wwm" => WholeWave,
        "s.waitcnt" => Waitcnt,

        "rcp" => Rcp,
        "rsq" => Rsq,
        "sqrt" => SqrtApprox,
        "exp2" => Exp2Approx,
        "log" => Log2Approx,
        "sin" => SinTurns,
        "cos" => CosTurns,
        "fract" => Fract,
        "frexp.mant" => FrexpMant,
        "fmed3" => Med3,
        "div.fixup" => DivFixup,
        "div.scale" => DivScale,
        "div.fmas" => DivFmas,
        "cvt.pkrtz" => PackF16TowardZero,
        "perm" => Perm,
        "alignbit" => FunnelRight,
        "fdot2" => Dot2F16,
        "fdot2.f32.bf16" | "fdot2c.f32.bf16" => Dot2Bf16,
        "sdot4" => Dot4Signed,
        "udot4" => Dot4Unsigned,
        "sdot2" => Dot2Signed,
        "udot2" => Dot2Unsigned,
        "sdot8" => Dot8Signed,
        "udot8" => Dot8Unsigned,
        "fdot2.f16.f16" => Dot2F16F16,
        "fdot2.bf16.bf16" => Dot2Bf16Bf16,

        "sad.u8" => Sad,
        "sad.hi.u8" => SadHigh,
        "sad.u16" => SadHalves,
        "msad.u8" => SadMasked,
        "qsad.pk.u16.u8" => QuadSad,
        "mqsad.pk.u16.u8" => QuadSadMasked,
        "mqsad.u32.u8" => QuadSadMaskedWords,
        "lerp" => Lerp,
        "alignbyte" => AlignByte,
        "cvt.pk.i16" => PackSigned,
        "cvt.pk.u16" => PackUnsigned,
        "mulhi.i24" => Smulhi24,
        "mulhi.u24" => Umulhi24,
        "sffbh" => LeadingSignBits,

        "fmul.legacy" => MulLegacy,
        "fma.legacy" => FmaLegacy,
        "fmad.ftz" => MadFlush,
        "rsq.clamp" => RsqClamp,
        "trig.preop" => TrigPreop,
        "cubeid" => CubeFace,
        "cubesc" => CubeS,
        "cubetc" => CubeT,
        "cubema" => CubeMajor,
        "cvt.off.f32.i4" => Sixteenths,
        "cvt.pknorm.i16" => PackSnorm,
        "cvt.pknorm.u16" => PackUnorm,
        "cvt.pk.u8.f32" => PackByte,
        "cvt.f32.fp8" => Fp8ToF32,
        "cvt.pk.f32.fp8" => Fp8PairToF32,
        "cvt.pk.fp8.f32" => PackFp8,
        "cvt.sr.fp8.f32" => PackFp8Stochastic,
        "cvt.f32.bf8" => Bf8ToF32,
        "cvt.pk.f32.bf8" => Bf8PairToF32,
        "cvt.pk.bf8.f32" => PackBf8,
        "cvt.sr.bf8.f32" => PackBf8Stochastic,

        "mbcnt.lo" => MbcntLo,
        "mbcnt.hi" => MbcntHi,
        "ballot" => Ballot,
        "readfirstlane" => ReadFirstLane,
        "readlane" => ReadLane,
        "writelane" => WriteLane,
        "ds.bpermute" => DsBpermute,
        "ds.permute" => DsPermute,
        "ds.swizzle" => Swizzle,
        "update.dpp" => UpdateDpp,
        "permlane16" => Permlane16,
        "permlanex16" => Permlanex16,
        "permlane16.var" => Permlane16Var,
        "permlanex16.var" => Permlanex16Var,
        "wave.id" => WaveId,
        "asyncmark" => AsyncMark,
        "wait.asyncmark" => AsyncWait,
        "bitop3" => TruthTable,
        "prng.b32" => NextRandom,
        "ashr.pk.i8.i32" => ShiftPackSigned,
        "ashr.pk.u8.i32" => ShiftPackUnsigned,
        "dot4.f32.fp8.fp8" => Dot4Fp8Fp8,
        "dot4.f32.fp8.bf8" => Dot4Fp8Bf8,
        "dot4.f32.bf8.fp8" => Dot4Bf8Fp8,
        "dot4.f32.bf8.bf8" => Dot4Bf8Bf8,
        "permlane64" => Permlane64,
        "mov.dpp8" => Dpp8,

        "wmma.f32.16x16x16.f16" => WmmaF32F16,
        "wmma.f32.16x16x16.bf16" => WmmaF32Bf16,
        "wmma.f16.16x16x16.f16" => WmmaF16F16,
        "wmma.bf16.16x16x16.bf16" => WmmaBf16Bf16,
        "wmma.f16.16x16x16.f16.tied" => WmmaF16F16Tied,
        "wmma.bf16.16x16x16.bf16.tied" => WmmaBf16Bf16Tied,
        "mfma.f32.4x4x4f16" => Mfma4x4x4F16,
        "mfma.f32.16x16x4f16" => Mfma16x16x4F16,
        "mfma.f32.32x32x4f16" => Mfma32x32x4F16,
        "mfma.f32.16x16x16f16" => Mfma16x16x16F16,
        "mfma.f32.32x32x8f16" => Mfma32x32x8F16,
        "mfma.f32.4x4x4bf16.1k" => Mfma4x4x4Bf16,
        "mfma.f32.16x16x4bf16.1k" => Mfma16x16x4Bf16,
        "mfma.f32.32x32x4bf16.1k" => Mfma32x32x4Bf16,
        "mfma.f32.16x16x16bf16.1k" => Mfma16x16x16Bf16,
        "mfma.f32.32x32x8bf16.1k" => Mfma32x32x8Bf16,
        "mfma.f32.4x4x1f32" => Mfma4x4x1F32,
        "mfma.f32.16x16x1f32" => Mfma16x16x1F32,
        "mfma.f32.32x32x1f32" => Mfma32x32x1F32,
        "mfma.f32.16x16x4f32" => Mfma16x16x4F32,
        "mfma.f32.32x32x2f32" => Mfma32x32x2F32,
        "mfma.f32.16x16x8.xf32" => Mfma16x16x8Xf32,
        "mfma.f32.32x32x4.xf32" => Mfma32x32x4Xf32,
        "mfma.f64.4x4x4f64" => Mfma4x4x4F64,
        "mfma.f64.16x16x4f64" => Mfma16x16x4F64,
        "mfma.i32.4x4x4i8" => Mfma4x4x4I8,
        "mfma.i32.16x16x4i8" => Mfma16x16x4I8,
        "mfma.i32.32x32x4i8" => Mfma32x32x4I8,
        "mfma.i32.16x16x32.i8" => Mfma16x16x32I8,
        "mfma.i32.32x32x16.i8" => Mfma32x32x16I8,
        "mfma.f32.16x16x32.fp8.fp8" => Mfma16x16x32Fp8Fp8,
        "mfma.f32.16x16x32.fp8.bf8" => Mfma16x16x32Fp8Bf8,
        "mfma.f32.16x16x32.bf8.fp8" => Mfma16x16x32Bf8Fp8,
        "mfma.f32.16x16x32.bf8.bf8" => Mfma16x16x32Bf8Bf8,
        "mfma.f32.32x32x16.fp8.fp8" => Mfma32x32x16Fp8Fp8,
        "mfma.f32.32x32x16.fp8.bf8" => Mfma32x32x16Fp8Bf8,
        "mfma.f32.32x32x16.bf8.fp8" => Mfma32x32x16Bf8Fp8,
        "mfma.f32.32x32x16.bf8.bf8" => Mfma32x32x16Bf8Bf8,
        "smfmac.f32.16x16x32.f16" => Smfmac16x16x32F16,
        "smfmac.f32.32x32x16.f16" => Smfmac32x32x16F16,
        "smfmac.f32.16x16x32.bf16" => Smfmac16x16x32Bf16,
        "smfmac.f32.32x32x16.bf16" => Smfmac32x32x16Bf16,
        "smfmac.i32.16x16x64.i8" => Smfmac16x16x64I8,
        "smfmac.i32.32x32x32.i8" => Smfmac32x32x32I8,
        "smfmac.f32.16x16x64.fp8.fp8" => Smfmac16x16x64Fp8Fp8,
        "smfmac.f32.16x16x64.fp8.bf8" => Smfmac16x16x64Fp8Bf8,
        "smfmac.f32.16x16x64.bf8.fp8" => Smfmac16x16x64Bf8Fp8,
        "smfmac.f32.16x16x64.bf8.bf8" => Smfmac16x16x64Bf8Bf8,
        "smfmac.f32.32x32x32.fp8.fp8" => Smfmac32x32x32Fp8Fp8,
        "smfmac.f32.32x32x32.fp8.bf8" => Smfmac32x32x32Fp8Bf8,
        "smfmac.f32.32x32x32.bf8.fp8" => Smfmac32x32x32Bf8Fp8,
        "smfmac.f32.32x32x32.bf8.bf8" => Smfmac32x32x32Bf8Bf8,
        "mfma.f32.4x4x2bf16" => Mfma4x4x2Bf16,
        "mfma.f32.16x16x2bf16" => Mfma16x16x2Bf16,
        "mfma.f32.32x32x2bf16" => Mfma32x32x2Bf16,
        "mfma.f32.16x16x8bf16" => Mfma16x16x8Bf16,
        "mfma.f32.32x32x4bf16" => Mfma32x32x4Bf16OneBlock,
        "mfma.i32.16x16x16i8" => Mfma16x16x16I8,
        "mfma.i32.32x32x8i8" => Mfma32x32x8I8,
        "mfma.i32.16x16x64.i8" => Mfma16x16x64I8,
        "mfma.i32.32x32x32.i8" => Mfma32x32x32I8,
        "mfma.f32.16x16x32.f16" => Mfma16x16x32F16,
        "mfma.f32.32x32x16.f16" => Mfma32x32x16F16,
        "mfma.f32.16x16x32.bf16" => Mfma16x16x32Bf16,
        "mfma.f32.32x32x16.bf16" => Mfma32x32x16Bf16,
        "smfmac.f32.16x16x64.f16" => Smfmac16x16x64F16,
        "smfmac.f32.32x32x32.f16" => Smfmac32x32x32F16,
        "smfmac.f32.16x16x64.bf16" => Smfmac16x16x64Bf16,
        "smfmac.f32.32x32x32.bf16" => Smfmac32x32x32Bf16,
        "smfmac.i32.16x16x128.i8" => Smfmac16x16x128I8,
        "smfmac.f32.16x16x128.fp8.fp8" => Smfmac16x16x128Fp8Fp8,
        "smfmac.f32.16x16x128.fp8.bf8" => Smfmac16x16x128Fp8Bf8,
        "smfmac.f32.16x16x128.bf8.fp8" => Smfmac16x16x128Bf8Fp8,
        "smfmac.f32.16x16x128.bf8.bf8" => Smfmac16x16x128Bf8Bf8,
        "smfmac.i32.32x32x64.i8" => Smfmac32x32x64I8,
        "smfmac.f32.32x32x64.fp8.fp8" => Smfmac32x32x64Fp8Fp8,
        "smfmac.f32.32x32x64.fp8.bf8" => Smfmac32x32x64Fp8Bf8,
        "smfmac.f32.32x32x64.bf8.fp8" => Smfmac32x32x64Bf8Fp8,
        "smfmac.f32.32x32x64.bf8.bf8" => Smfmac32x32x64Bf8Bf8,
        "wmma.f32.16x16x16.fp8.fp8" => WmmaF32Fp8Fp8,
        "wmma.f32.16x16x16.fp8.bf8" => WmmaF32Fp8Bf8,
        "wmma.f32.16x16x16.bf8.fp8" => WmmaF32Bf8Fp8,
        "wmma.f32.16x16x16.bf8.bf8" => WmmaF32Bf8Bf8,
        "swmmac.f32.16x16x32.f16" => SwmmacF32F16,
        "swmmac.f32.16x16x32.bf16" => SwmmacF32Bf16,
        "swmmac.f16.16x16x32.f16" => SwmmacF16F16,
        "swmmac.bf16.16x16x32.bf16" => SwmmacBf16Bf16,
        "swmmac.f32.16x16x32.fp8.fp8" => SwmmacF32Fp8Fp8,
        "swmmac.f32.16x16x32.fp8.bf8" => SwmmacF32Fp8Bf8,
        "swmmac.f32.16x16x32.bf8.fp8" => SwmmacF32Bf8Fp8,
        "swmmac.f32.16x16x32.bf8.bf8" => SwmmacF32Bf8Bf8,
        _ => return None,
    })
}
