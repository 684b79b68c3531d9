//! Every opcode and every arithmetic intrinsic, on every type that it takes.

use crate::harness::{
    TARGETS, compare, compare_on, function, hardware, legalized, list, module, try_module,
};
use crate::inputs;
use cranelift_codegen::ir::Type;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::*;
use halfwave_evaluator::Datum;
use halfwave_gpu_ir::{Effect, Function, Intrinsic, Slot};
use halfwave_random::Rng;

pub const INTEGERS: [Type; 5] = [I8, I16, I32, I64, I128];
pub const SCALARS: [Type; 8] = [I8, I16, I32, I64, I128, F16, F32, F64];

fn types() -> impl Iterator<Item = Type> + Clone {
    SCALARS.into_iter().chain([I8X2, I8X16, I16X2, I16X8, I32X4, I64X2, F16X4, F32X4, F64X2])
}

/// Fewer inputs for a vector, whose lanes are so many inputs.
fn count(ty: Type) -> u64 {
    if ty.is_vector() { 12 } else { 150 }
}

/// Tests `opcode` with each of the signatures that the verifier takes, of which there must be one.
fn each_valid(opcode: &str, signatures: impl IntoIterator<Item = (Vec<Type>, Vec<Type>)>) {
    let mut tested = 0;
    for (params, results) in signatures {
        let args = list((0..params.len()).map(|index| format!("v{index}")));
        let outputs = list((0..results.len()).map(|index| format!("v1{index}")));
        let opcode = opcode.replace('T', &results[0].to_string());
        let body = format!("{outputs} = {opcode} {args}\nreturn {outputs}");
        if let Ok(module) = try_module(&function(&params, &results, "", &body)) {
            compare(&module, count(params[0]).min(count(results[0])));
            tested += 1;
        }
    }
    assert!(tested > 0, "{opcode} takes none of the types");
}

fn pairs() -> impl Iterator<Item = (Type, Type)> + Clone {
    types().flat_map(|a| types().map(move |b| (a, b)))
}

#[test]
fn operations_on_one_type() {
    let by_arity = [
        "ineg iabs bnot bitrev clz cls ctz bswap popcnt sqrt fneg fabs ceil floor trunc nearest",
        "iadd isub imul umulhi smulhi udiv sdiv urem srem band bor bxor smin smax umin umax \
         avg_round uadd_sat sadd_sat usub_sat ssub_sat sqmul_round_sat iadd_pairwise swizzle \
         fadd fsub fmul fdiv fcopysign fmin fmax",
        "bitselect blendv fma",
    ];
    for (arity, opcodes) in (1..).zip(by_arity) {
        for opcode in opcodes.split(' ') {
            each_valid(opcode, types().map(|ty| (vec![ty; arity], vec![ty])));
        }
    }
}

#[test]
fn shifts_and_selects() {
    let with_integer = || types().flat_map(|ty| INTEGERS.map(|integer| (ty, integer)));
    for opcode in ["ishl", "ushr", "sshr", "rotl", "rotr"] {
        each_valid(opcode, with_integer().map(|(ty, count)| (vec![ty, count], vec![ty])));
    }
    for opcode in ["select", "select_spectre_guard"] {
        each_valid(opcode, with_integer().map(|(ty, test)| (vec![test, ty, ty], vec![ty])));
    }
}

#[test]
fn comparisons() {
    let integer = IntCC::all().iter().map(|condition| format!("icmp {condition}"));
    for opcode in integer.chain(FloatCC::all().iter().map(|condition| format!("fcmp {condition}")))
    {
        each_valid(&opcode, types().map(|ty| (vec![ty; 2], vec![ty.as_truthy()])));
    }
}

#[test]
fn overflow_flags() {
    for opcode in ["uadd", "sadd", "usub", "ssub", "umul", "smul"] {
        each_valid(&format!("{opcode}_overflow"), INTEGERS.map(|ty| (vec![ty; 2], vec![ty, I8])));
    }
    for opcode in
        ["uadd_overflow_cin", "sadd_overflow_cin", "usub_overflow_bin", "ssub_overflow_bin"]
    {
        each_valid(opcode, INTEGERS.map(|ty| (vec![ty, ty, I8], vec![ty, I8])));
    }
}

#[test]
fn changes_of_type() {
    let unary = "ireduce.T uextend.T sextend.T bmask.T fpromote.T fdemote.T fvdemote fvpromote_low \
        fcvt_to_uint.T fcvt_to_sint.T fcvt_to_uint_sat.T fcvt_to_sint_sat.T fcvt_from_uint.T \
        fcvt_from_sint.T splat.T scalar_to_vector.T vany_true vall_true vhigh_bits.T swiden_low \
        swiden_high uwiden_low uwiden_high";
    for opcode in unary.split(' ').chain(["bitcast.T little"]) {
        let is_conversion = opcode.starts_with("fcvt");
        let shaped = pairs().filter(|(a, b)| !is_conversion || a.lane_count() == b.lane_count());
        each_valid(opcode, shaped.map(|(from, to)| (vec![from], vec![to])));
    }
    for opcode in ["iconcat", "snarrow", "unarrow", "uunarrow"] {
        each_valid(opcode, pairs().map(|(from, to)| (vec![from; 2], vec![to])));
    }
    each_valid("isplit", pairs().map(|(from, to)| (vec![from], vec![to; 2])));
}

/// A big-endian `bitcast` is a big-endian store and load.
#[test]
fn big_endian_bitcasts() {
    for (from, to) in pairs().filter(|(from, to)| from.bits() == to.bits()) {
        let cast = format!("v1 = bitcast.{to} big v0\nreturn v1");
        let through_memory =
            format!("v1 = stack_addr.i32 ss0\nstore big v0, v1\nv2 = load.{to} big v1\nreturn v2");
        let [cast, through_memory] = [cast, through_memory]
            .map(|body| module(&function(&[from], &[to], "ss0 = explicit_slot 16", &body)));
        let args = inputs::arguments(&mut Rng::new(6), &[from]);
        let result = |module| hardware(module, 0).call("f", &args).unwrap();
        assert_eq!(result(&legalized(&cast, &TARGETS[1])), result(&through_memory));
    }
}

/// The text of a function that calls `intrinsic`, for each signature with `lanes` lanes.
pub fn calls(intrinsic: Intrinsic, lanes: u32, facts: &str, mode: &str) -> Vec<String> {
    let info = intrinsic.info();
    let mut texts = Vec::new();
    let mut rng = Rng::new(intrinsic as u64);
    let has_other = info.params.iter().chain(info.results).any(|s| matches!(s, Slot::Other(_)));
    let others = if has_other { &SCALARS[..] } else { &[I8] };
    for (main, &other) in SCALARS.into_iter().flat_map(|main| others.iter().map(move |o| (main, o)))
    {
        let [main, other] = [main, other].map(|ty| ty.by(lanes).unwrap());
        let type_of = |slot: &Slot| match *slot {
            Slot::Main(_) | Slot::Rest => main,
            Slot::Other(_) => other,
            Slot::Exactly(lane, count) => lane.by(count).unwrap(),
            Slot::Truth => main.as_truthy(),
            Slot::Constant(..) => I32,
        };
        let [params, results]: [Vec<Type>; 2] =
            [info.params, info.results].map(|s| s.iter().map(type_of).collect());
        if !info.accepts(&Function::signature(&params, &results)) {
            continue;
        }
        let most = info.params.iter().find_map(|slot| match slot {
            Slot::Constant(_, most) => Some(*most),
            _ => None,
        });
        for _ in 0..if most.is_some() { 12 } else { 1 } {
            let variable = &params[..params.len() - usize::from(most.is_some())];
            let constant = most
                .map(|most| format!("v{} = iconst.i32 {}", variable.len(), rng.below(most + 1)));
            let args = list((0..params.len()).map(|index| format!("v{index}")));
            let outputs = list((0..results.len()).map(|index| format!("v1{index}")));
            let preamble =
                format!("{mode}\nfn0 = %{}({}) -> {}", info.name, list(&params), list(&results));
            let body = format!(
                "{}\n{outputs} = call fn0({args}) {facts}\nreturn {outputs}",
                constant.unwrap_or_default()
            );
            texts.push(function(variable, &results, &preamble, &body));
        }
    }
    texts
}

#[test]
fn intrinsics() {
    let elementwise = Intrinsic::ALL.iter().filter(|i| i.info().effect == Effect::Elementwise);
    for &intrinsic in elementwise {
        for (lanes, count) in [(1, 200), (4, 12)] {
            let texts = calls(intrinsic, lanes, "", "");
            assert!(!texts.is_empty(), "{intrinsic:?}");
            texts.iter().for_each(|text| compare(&module(text), count));
        }
    }
    compare(&module(&calls(Intrinsic::Perm, 1, "", "")[0]), 500);
}

#[test]
fn float_division_and_roots_are_correctly_rounded() {
    for mode in ["", ";! flush_f32 flush_f16_f64"] {
        for ty in [F16, F32, F64] {
            let body = "v2 = fdiv v0, v1\nv3 = sqrt v0\nreturn v2, v3";
            compare(&module(&function(&[ty; 2], &[ty; 2], mode, body)), 5000);
        }
    }
}

/// Flushed residuals of a small root would choose the wrong neighbour.
#[test]
fn small_roots_are_correctly_rounded_when_flushing() {
    let module = module(&function(&[F32], &[F32], ";! flush_f32", "v1 = sqrt v0\nreturn v1"));
    compare_on(&module, 20_000, |rng| vec![Datum::scalar(F32, rng.below(72 << 23).into())]);
}

#[test]
fn roots_and_reciprocals_of_every_half() {
    let body = "v1 = f16const -0x1.0p0\nv2 = fdiv v1, v0\nv3 = sqrt v0\nreturn v2, v3";
    let mut halves = (0..=0x8000).cycle();
    compare_on(&module(&function(&[F16], &[F16; 2], "", body)), 0x8001, |_| {
        vec![Datum::scalar(F16, halves.next().unwrap())]
    });
}

/// `name = constant`, for an integer of any width.
pub fn constant(name: &str, ty: Type, bits: u128) -> String {
    if ty != I128 {
        return format!("{name} = iconst.{ty} {:#x}", bits & ty.bounds(false).1);
    }
    let (low, high) =
        (constant(&format!("{name}0"), I64, bits), constant(&format!("{name}1"), I64, bits >> 64));
    format!("{low}\n{high}\n{name} = iconcat {name}0, {name}1")
}

#[test]
fn constant_operands() {
    let mut rng = Rng::new(1);
    for ty in INTEGERS {
        for index in 0..40 {
            let bits = if index < 12 { index } else { inputs::lane(&mut rng, ty) };
            for opcode in ["udiv", "sdiv", "urem", "srem", "rotl", "rotr", "ishl", "sshr"] {
                let body = format!("{}\nv2 = {opcode} v0, v1\nreturn v2", constant("v1", ty, bits));
                compare(&module(&function(&[ty], &[ty], "", &body)), 20);
            }
        }
    }
}

/// The methods for operands that are known to be narrow.
#[test]
fn narrow_operands() {
    let mut rng = Rng::new(2);
    for ty in [I32, I64, I128] {
        for width in [1, 8, 9, 16, 17, 20, 21, 22, 24, 25, 26, 31, 32, 33, 42, 63, 64, 65] {
            let Some(unused) = ty.bits().checked_sub(width) else { continue };
            for (shift, sign) in [("ushr", 'u'), ("sshr", 's')] {
                let divisor = constant("v6", ty, rng.pick(&[3, 7, 10, 14, 641, 1_000_003]));
                let preamble = format!("fn0 = %bf16_from_{sign}int({ty}) -> i16");
                let body = format!(
                    "v2 = iconst.i32 {unused}\nv3 = {shift} v0, v2\nv4 = {shift} v1, v2\n{divisor}
                     v10 = {sign}div v3, v4\nv11 = {sign}rem v3, v4\nv12 = {sign}div v3, v6
                     v13 = call fn0(v3)\nv14 = fcvt_from_{sign}int.f16 v3\nv15 = fcvt_from_{sign}int.f32 v3
                     return v10, v11, v12, v13, v14, v15"
                );
                let results = [ty, ty, ty, I16, F16, F32];
                compare(&module(&function(&[ty; 2], &results, &preamble, &body)), 100);
            }
        }
    }
}

/// A dividend at or just below a multiple of the divisor shows an estimate that is too high.
#[test]
fn quotients_at_the_edge() {
    for (ty, width) in [(I32, 20), (I32, 24), (I32, 31), (I32, 32), (I64, 64), (I128, 128)] {
        let mask = u128::MAX >> (128 - width);
        let body = format!(
            "{}\nv3 = band v0, v2\nv4 = udiv v3, v1\nv5 = urem v3, v1\nreturn v4, v5",
            constant("v2", ty, mask)
        );
        compare_on(&module(&function(&[ty; 2], &[ty; 2], "", &body)), 2000, |rng| {
            let divisor = (inputs::lane(rng, ty) & mask).max(1);
            let near = if rng.one_in(2) { mask } else { inputs::lane(rng, ty) & mask };
            let dividend = (near - near % divisor).saturating_sub(rng.below(2).into());
            [dividend, divisor].map(|bits| Datum::scalar(ty, bits)).into()
        });
    }
}

#[test]
fn masks_stay_booleans() {
    for ty in [I8X16, I16X8, I32X4, I64X2] {
        let body = "v3 = icmp slt v0, v1\nv4 = icmp ult v1, v2\nv5 = band v3, v4\nv6 = bnot v5\nv7 = bxor v6, v3
             v8 = bitselect v7, v0, v2\nv9 = band v4, v2\nv10 = ineg v3\nv11 = icmp eq v3, v4
             v12 = bitselect v3, v4, v6\nv13 = vall_true v6\nv14 = vhigh_bits.i32 v7
             v15 = bitcast.i8x16 little v5\nv16 = shuffle v15, v15, [0 17 2 2 7 6 5 4 8 9 10 11 1 5 9 31]
             return v8, v9, v10, v11, v12, v13, v14, v16";
        let results = [ty, ty, ty, ty, ty, I8, I32, I8X16];
        compare(&module(&function(&[ty; 3], &results, "", body)), 50);
    }
}
