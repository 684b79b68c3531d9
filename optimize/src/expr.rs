//! A small, hashable view of instructions, for matching patterns and finding equal computations.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{
    Constant, Endianness, GlobalValue, Inst, InstructionData, MemFlagsData, Opcode, StackSlot,
    Type, Value, ValueList, types,
};
use halfwave_gpu_ir::{AddressSpace, Effect, Function, Intrinsic, constant, intern_flags};
use smallvec::SmallVec;

/// What moving or dropping an instruction must respect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Nothing but its operands.
    Pure,
    /// The set of active lanes.
    Convergent,
    /// Earlier writes.
    Read,
    /// Everything: it writes, orders, traps or branches.
    Effect,
}

impl Role {
    #[inline(always)]
    pub fn of(function: &Function, inst: Inst) -> Self {
        use InstructionData::*;
        match function.body.dfg.insts[inst] {
            UnaryImm { .. } | IntCompare { .. } => Self::Pure,
            Store { .. } | Jump { .. } | Brif { .. } => Self::Effect,
            Binary { opcode, .. } if !opcode.can_trap() && !function.is_strict => Self::Pure,
            _ => Self::of_any(function, inst),
        }
    }

    fn of_any(function: &Function, inst: Inst) -> Self {
        let opcode = match function.body.dfg.insts[inst] {
            _ if function.is_strict && reads_float_mode(function, inst) => return Self::Effect,
            InstructionData::Load { .. } => return Self::Read,
            InstructionData::Call { .. } => {
                return match function.effect(inst) {
                    Some(Effect::Pure | Effect::Elementwise) => Self::Pure,
                    Some(Effect::Convergent) => Self::Convergent,
                    Some(Effect::Reads) => Self::Read,
                    Some(Effect::Writes) | None => Self::Effect,
                };
            }
            ref data => data.opcode(),
        };
        let effect = opcode.can_trap()
            || opcode.can_store()
            || opcode.other_side_effects()
            || opcode.is_call()
            || opcode.is_terminator();
        if effect { Self::Effect } else { Self::Pure }
    }
}

/// Whether `inst` takes or gives a float, and does more than move its bits.
#[cold]
fn reads_float_mode(function: &Function, inst: Inst) -> bool {
    use Opcode::*;
    let dfg = &function.body.dfg;
    let moves_bits = matches!(
        dfg.insts[inst].opcode(),
        F16const
            | F32const
            | F64const
            | Vconst
            | Bitcast
            | Select
            | Splat
            | Extractlane
            | Insertlane
            | Load
    );
    let mut values = dfg.inst_args(inst).iter().chain(dfg.inst_results(inst));
    !moves_bits && values.any(|&value| dfg.value_type(value).lane_type().is_float())
}

/// How a value is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Expr {
    /// In a way that no rule looks into.
    #[default]
    Opaque,
    /// The bits of a scalar, low word first, which keeps the enum small.
    Const([u32; 2]),
    Undef,
    Vector(Constant),
    Slot(StackSlot, i32),
    Symbol(GlobalValue),
    Un(Opcode, Value),
    Bin(Opcode, Value, Value),
    Ter(Opcode, Value, Value, Value),
    Icmp(IntCC, Value, Value),
    Fcmp(FloatCC, Value, Value),
    Extract(Value, u8),
    Insert(Value, Value, u8),
    Gpu0(Intrinsic),
    Gpu1(Intrinsic, Value),
    Gpu2(Intrinsic, Value, Value),
    Gpu3(Intrinsic, Value, Value, Value),
    /// A load, which equals another only while memory is unchanged.
    Load(AddressSpace, Value, i32),
}

impl Expr {
    #[inline]
    pub fn constant(bits: u64) -> Self {
        Self::Const([bits as u32, (bits >> 32) as u32])
    }

    #[inline]
    pub fn as_constant(self) -> Option<u64> {
        match self {
            Self::Const([low, high]) => Some(u64::from(high) << 32 | u64::from(low)),
            _ => None,
        }
    }

    /// The view of a pure or convergent instruction.
    #[inline]
    pub fn of(function: &Function, inst: Inst) -> Self {
        let dfg = &function.body.dfg;
        match dfg.insts[inst] {
            InstructionData::UnaryImm { imm, .. } => Self::constant(imm.bits() as u64),
            InstructionData::UnaryIeee16 { imm, .. } => Self::constant(imm.bits().into()),
            InstructionData::UnaryIeee32 { imm, .. } => Self::constant(imm.bits().into()),
            InstructionData::UnaryIeee64 { imm, .. } => Self::constant(imm.bits()),
            InstructionData::UnaryConst { constant_handle, .. } => Self::Vector(constant_handle),
            InstructionData::StackAddr { stack_slot, offset, .. } => {
                Self::Slot(stack_slot, offset.into())
            }
            InstructionData::UnaryGlobalValue { opcode: Opcode::SymbolValue, global_value } => {
                Self::Symbol(global_value)
            }
            InstructionData::Unary { opcode, arg } => Self::Un(opcode, arg),
            InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. }
                if !function.is_big_endian(inst) =>
            {
                Self::Un(Opcode::Bitcast, arg)
            }
            InstructionData::Binary { opcode, args: [a, b] } => Self::Bin(opcode, a, b),
            InstructionData::Ternary { opcode, args: [a, b, c] } => Self::Ter(opcode, a, b, c),
            InstructionData::IntCompare { cond, args: [a, b], .. } => Self::Icmp(cond, a, b),
            InstructionData::FloatCompare { cond, args: [a, b], .. } => Self::Fcmp(cond, a, b),
            InstructionData::BinaryImm8 { opcode: Opcode::Extractlane, arg, imm } => {
                Self::Extract(arg, imm)
            }
            InstructionData::TernaryImm8 { args: [a, b], imm, .. } => Self::Insert(a, b, imm),
            InstructionData::Call { args, .. } => {
                match (function.intrinsic(inst), args.as_slice(&dfg.value_lists)) {
                    (Some(Intrinsic::Undef), _) => Self::Undef,
                    (Some(Intrinsic::Asm), _) => Self::Opaque,
                    (Some(intrinsic), &[]) => Self::Gpu0(intrinsic),
                    (Some(intrinsic), &[a]) => Self::Gpu1(intrinsic, a),
                    (Some(intrinsic), &[a, b]) => Self::Gpu2(intrinsic, a, b),
                    (Some(intrinsic), &[a, b, c]) => Self::Gpu3(intrinsic, a, b, c),
                    _ => Self::Opaque,
                }
            }
            _ => Self::Opaque,
        }
    }

    /// The same computation on other operands.
    #[inline]
    pub fn map(self, mut f: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Un(opcode, a) => Self::Un(opcode, f(a)),
            Self::Bin(opcode, a, b) => Self::Bin(opcode, f(a), f(b)),
            Self::Ter(opcode, a, b, c) => Self::Ter(opcode, f(a), f(b), f(c)),
            Self::Icmp(cond, a, b) => Self::Icmp(cond, f(a), f(b)),
            Self::Fcmp(cond, a, b) => Self::Fcmp(cond, f(a), f(b)),
            Self::Extract(a, lane) => Self::Extract(f(a), lane),
            Self::Insert(a, b, lane) => Self::Insert(f(a), f(b), lane),
            Self::Gpu1(intrinsic, a) => Self::Gpu1(intrinsic, f(a)),
            Self::Gpu2(intrinsic, a, b) => Self::Gpu2(intrinsic, f(a), f(b)),
            Self::Gpu3(intrinsic, a, b, c) => Self::Gpu3(intrinsic, f(a), f(b), f(c)),
            Self::Load(space, a, offset) => Self::Load(space, f(a), offset),
            _ => self,
        }
    }

    /// Visits the operands.
    #[inline]
    pub fn for_each(self, mut f: impl FnMut(Value)) {
        self.map(|operand| {
            f(operand);
            operand
        });
    }

    /// An instruction that computes this as `ty`, with its results, outside the layout.
    pub fn build(self, function: &mut Function, ty: Type) -> Inst {
        let (data, control) = self.data(function, ty);
        let dfg = &mut function.body.dfg;
        let inst = dfg.make_inst(data);
        dfg.make_inst_results(inst, control);
        inst
    }

    /// The instruction's data and its controlling type.
    fn data(self, function: &mut Function, ty: Type) -> (InstructionData, Type) {
        use InstructionData as Data;
        let dfg = &mut function.body.dfg;
        let data = match self {
            Self::Const(_) => constant::instruction(ty, self.as_constant().unwrap_or_default()),
            Self::Slot(stack_slot, offset) => {
                Data::StackAddr { opcode: Opcode::StackAddr, stack_slot, offset: offset.into() }
            }
            Self::Un(opcode @ Opcode::Bitcast, arg) => {
                let little = MemFlagsData::new().with_endianness(Endianness::Little);
                Data::LoadNoOffset { opcode, arg, flags: intern_flags(dfg, little) }
            }
            Self::Un(opcode, arg) => Data::Unary { opcode, arg },
            Self::Bin(opcode, a, b) => Data::Binary { opcode, args: [a, b] },
            Self::Ter(opcode, a, b, c) => Data::Ternary { opcode, args: [a, b, c] },
            Self::Icmp(cond, a, b) => Data::IntCompare { opcode: Opcode::Icmp, cond, args: [a, b] },
            Self::Fcmp(cond, a, b) => {
                Data::FloatCompare { opcode: Opcode::Fcmp, cond, args: [a, b] }
            }
            Self::Extract(arg, imm) => Data::BinaryImm8 { opcode: Opcode::Extractlane, arg, imm },
            Self::Insert(a, b, imm) => {
                Data::TernaryImm8 { opcode: Opcode::Insertlane, args: [a, b], imm }
            }
            Self::Undef => call_data(function, Intrinsic::Undef, &[], ty),
            Self::Gpu0(intrinsic) => call_data(function, intrinsic, &[], ty),
            Self::Gpu1(intrinsic, a) => call_data(function, intrinsic, &[a], ty),
            Self::Gpu2(intrinsic, a, b) => call_data(function, intrinsic, &[a, b], ty),
            Self::Gpu3(intrinsic, a, b, c) => call_data(function, intrinsic, &[a, b, c], ty),
            Self::Opaque | Self::Vector(_) | Self::Symbol(_) | Self::Load(..) => {
                unreachable!("no rule makes {self:?}")
            }
        };
        let dfg = &function.body.dfg;
        let operand = data.opcode().constraints().use_typevar_operand();
        let operand = operand.then(|| data.typevar_operand(&dfg.value_lists)).flatten();
        (data, operand.map_or(ty, |operand| dfg.value_type(operand)))
    }
}

/// A call of `intrinsic` that has one result.
fn call_data(
    function: &mut Function,
    intrinsic: Intrinsic,
    args: &[Value],
    result: Type,
) -> InstructionData {
    let params: SmallVec<[Type; 4]> =
        args.iter().map(|&arg| function.body.dfg.value_type(arg)).collect();
    let func_ref = function.import_intrinsic(intrinsic, &params, &[result]);
    let args = ValueList::from_slice(args, &mut function.body.dfg.value_lists);
    InstructionData::Call { opcode: Opcode::Call, args, func_ref }
}

/// Whether swapping the operands keeps the result, a NaN's payload aside.
pub fn commutes(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        Iadd | Imul | Band | Bor | Bxor | Smin | Smax | Umin | Umax | Umulhi | Smulhi | Fadd | Fmul
    )
}

/// Whether `ty` is a scalar that fits the 64 bits in which rules compute.
#[inline]
pub fn is_small(ty: Type) -> bool {
    matches!(
        ty,
        types::I8 | types::I16 | types::I32 | types::I64 | types::F16 | types::F32 | types::F64
    )
}

/// How many 32-bit registers a value of `ty` takes.
pub fn words(ty: Type) -> u32 {
    ty.bytes().div_ceil(4)
}
