//! Says in a sentence what Cranelift's verifier has found, and what was probably meant.

use crate::{Error, Intrinsic};
use cranelift_codegen::ir::{self, Inst, Opcode, Type, types};

/// `message` is the verifier's, about `inst` if there is one, which is written as `place`.
pub(super) fn explain(
    body: &ir::Function,
    inst: Option<Inst>,
    message: &str,
    place: &str,
) -> Error {
    let plain = || Error::invalid(format!("{message}, at `{place}`"));
    if message.contains("terminator") || message.contains("cannot be empty") {
        return plain().with_help("end each block once, with a branch or `return_`");
    }
    // The verifier would list the types that it allows as bit sets.
    let is_outside_set = message.contains("ValueTypeSet");
    let Some(inst) = inst.filter(|_| is_outside_set || message.contains(", expected ")) else {
        return plain();
    };
    let opcode = body.dfg.insts[inst].opcode();
    let operands =
        Vec::from_iter(body.dfg.inst_args(inst).iter().map(|&arg| body.dfg.value_type(arg)));
    let error = match message.split_once(" type ") {
        Some((_, rest)) if is_outside_set => {
            let ty = rest.split(' ').next().unwrap_or(rest);
            Error::invalid(format!("`{opcode}` does not work on {ty}, at `{place}`"))
        }
        _ => plain(),
    };
    match advice(opcode, &operands) {
        Some(help) => error.with_help(help),
        None => error,
    }
}

fn advice(opcode: Opcode, operands: &[Type]) -> Option<String> {
    let any = |test: fn(Type) -> bool| operands.iter().any(|ty| test(ty.lane_type()));
    let (has_bf16, has_float) = (any(|ty| ty == types::I16), any(Type::is_float));
    let counterpart = COUNTERPARTS.iter().find_map(|&(float, integer)| match opcode {
        _ if opcode == float && !has_float => Some(integer),
        _ if opcode == integer && !any(Type::is_int) => Some(float),
        _ => None,
    });
    Some(match (for_bf16(opcode).filter(|_| has_bf16), counterpart) {
        (Some(_), _) if has_float => "an i16 may be a bf16: widen it with `bf16_to_f32`".into(),
        (Some(intrinsic), _) => format!("a bf16 is an i16, and needs `{}`", intrinsic.info().name),
        (_, Some(other)) => format!("use `{other}`, or convert the operands"),
        _ if !COUNTERPARTS.iter().any(|&(float, integer)| opcode == float || opcode == integer) => {
            return None;
        }
        _ if !has_float => {
            "give the operands one type, with `uextend`, `sextend` or `ireduce`".into()
        }
        _ => "give the operands one type, with `fpromote`, `fdemote` or an `fcvt`".into(),
    })
}

/// Each operation on floats, beside the one on integers.
const COUNTERPARTS: [(Opcode, Opcode); 9] = [
    (Opcode::Fadd, Opcode::Iadd),
    (Opcode::Fsub, Opcode::Isub),
    (Opcode::Fmul, Opcode::Imul),
    (Opcode::Fdiv, Opcode::Sdiv),
    (Opcode::Fneg, Opcode::Ineg),
    (Opcode::Fabs, Opcode::Iabs),
    (Opcode::Fmin, Opcode::Smin),
    (Opcode::Fmax, Opcode::Smax),
    (Opcode::Fcmp, Opcode::Icmp),
];

fn for_bf16(opcode: Opcode) -> Option<Intrinsic> {
    Some(match opcode {
        Opcode::Fadd => Intrinsic::Bf16Add,
        Opcode::Fsub => Intrinsic::Bf16Sub,
        Opcode::Fmul => Intrinsic::Bf16Mul,
        Opcode::Fdiv => Intrinsic::Bf16Div,
        Opcode::Fma => Intrinsic::Bf16Fma,
        Opcode::Fneg => Intrinsic::Bf16Neg,
        Opcode::Fabs => Intrinsic::Bf16Abs,
        Opcode::Fcopysign => Intrinsic::Bf16Copysign,
        Opcode::Sqrt => Intrinsic::Bf16Sqrt,
        Opcode::Fmin => Intrinsic::Bf16Minimum,
        Opcode::Fmax => Intrinsic::Bf16Maximum,
        Opcode::Floor => Intrinsic::Bf16Floor,
        Opcode::Ceil => Intrinsic::Bf16Ceil,
        Opcode::Trunc => Intrinsic::Bf16Trunc,
        Opcode::Nearest => Intrinsic::Bf16Rint,
        Opcode::Fcmp => Intrinsic::Bf16Compare,
        Opcode::Fpromote => Intrinsic::Bf16ToFloat,
        Opcode::FcvtToSint | Opcode::FcvtToSintSat => Intrinsic::Bf16ToSintSat,
        Opcode::FcvtToUint | Opcode::FcvtToUintSat => Intrinsic::Bf16ToUintSat,
        _ => return None,
    })
}
