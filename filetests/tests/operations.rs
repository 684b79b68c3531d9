//! Every arithmetic opcode and intrinsic, on every type that it takes and in each denormal mode,
//! against the evaluator; and branches that are too long for a filetest.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Type, types};
use halfwave_filetests::{Settings, run_file};
use halfwave_gpu_ir::{Effect, Function, Intrinsic, Slot};
use libtest_mimic::{Arguments, Failed, Trial};

const INTEGERS: [&str; 5] = ["i8", "i16", "i32", "i64", "i128"];
const INTEGER_VECTORS: [&str; 4] = ["i8x4", "i16x2", "i32x2", "i64x2"];
const FLOATS: [&str; 3] = ["f16", "f32", "f64"];
const FLOAT_VECTORS: [&str; 3] = ["f16x2", "f32x2", "f64x2"];

/// The denormal modes beside the default, by name.
const MODES: [(&str, &str); 4] = [
    ("flush", "flush_f32 flush_f16_f64 flush_bf16"),
    ("flush_f32", "flush_f32"),
    ("operands", "flush_f32=operands flush_f16_f64=operands flush_bf16=operands"),
    ("results", "flush_f32=results flush_f16_f64=results flush_bf16=results"),
];

/// The functions of `text`, each with the directive `words`.
fn in_mode(text: &str, words: &str) -> String {
    text.replace("{\n", &format!("{{\n;! {words}\n"))
}

/// A function whose results are those of `operation` on its parameters.
fn function(
    operation: &str,
    params: &[&str],
    results: &[&str],
    declaration: &str,
    tolerance: &str,
) -> String {
    let list = |count: usize, item: &dyn Fn(usize) -> String| {
        (0..count).map(item).collect::<Vec<_>>().join(", ")
    };
    let name = [&[operation], params, results].concat().join(" ");
    let name = name
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_");
    let block = list(params.len(), &|n| format!("v{n}: {}", params[n]));
    let operands = list(params.len(), &|n| format!("v{n}"));
    let values = list(results.len(), &|n| format!("v{}", 20 + n));
    let (constants, code) = operation.rsplit_once('\n').unwrap_or(("", operation));
    let code = if code.contains('#') {
        code.replace('#', &operands)
    } else {
        format!("{code} {operands}")
    };
    format!(
        "function %{name}({}) -> {} {{\n{declaration}\nblock0({block}):\n{constants}\n{values} = {code}\nreturn {values}\n}}\n\
         ; compare: %{name} {tolerance}\n",
        params.join(", "),
        results.join(", "),
    )
}

/// `opcode` on `arity` operands of each type.
fn same_type(opcode: &str, arity: usize, types: &[&[&str]]) -> String {
    types.concat().iter().map(|&ty| function(opcode, &vec![ty; arity], &[ty], "", "")).collect()
}

/// `opcode` from each of some types to each of others.
fn conversions(opcode: &str, from: &[&str], to: &[&str], keep: fn(usize, usize) -> bool) -> String {
    let pairs =
        from.iter().enumerate().flat_map(|from| to.iter().enumerate().map(move |to| (from, to)));
    let kept = pairs.filter(|((from, _), (to, _))| keep(*from, *to));
    kept.map(|((_, from), (_, to))| function(&format!("{opcode}.{to}"), &[from], &[to], "", ""))
        .collect()
}

fn opcodes() -> Vec<(&'static str, String)> {
    let each = |names: &'static str, text: &dyn Fn(&str) -> String| {
        names.split(' ').map(|name| (name, text(name))).collect::<Vec<_>>()
    };
    let (integers, floats) = ([&INTEGERS[..], &INTEGER_VECTORS], [&FLOATS[..], &FLOAT_VECTORS]);
    let compare = |conditions: Vec<String>, types: &[&str]| -> String {
        let on_type = |&ty: &&str| {
            conditions
                .iter()
                .map(|test| function(test, &[ty, ty], &["i8"], "", ""))
                .collect::<String>()
        };
        types.iter().map(on_type).collect()
    };
    let flagged = |name: &str, types: &[&str]| {
        types.iter().map(|&ty| function(name, &[ty, ty], &[ty, "i8"], "", "")).collect()
    };
    [
        each("iadd isub imul band bor bxor smin smax umin umax", &|name| {
            same_type(name, 2, &integers)
        }),
        each("ineg iabs bnot popcnt", &|name| same_type(name, 1, &integers)),
        each("clz cls ctz bitrev", &|name| same_type(name, 1, &[&INTEGERS])),
        each("bswap", &|name| same_type(name, 1, &[&INTEGERS[1..]])),
        each("umulhi smulhi udiv sdiv urem srem", &|name| same_type(name, 2, &[&INTEGERS])),
        each("bitselect", &|name| same_type(name, 3, &integers)),
        each("ishl ushr sshr rotl rotr", &|name| {
            integers.concat().iter().map(|&ty| function(name, &[ty, "i8"], &[ty], "", "")).collect()
        }),
        each("uadd_overflow sadd_overflow usub_overflow ssub_overflow", &|name| {
            flagged(name, &INTEGERS)
        }),
        each("umul_overflow smul_overflow", &|name| flagged(name, &INTEGERS[..4])),
        each("icmp", &|name| {
            compare(IntCC::all().iter().map(|cc| format!("{name} {cc}")).collect(), &INTEGERS)
        }),
        each("fcmp", &|name| {
            compare(FloatCC::all().iter().map(|cc| format!("{name} {cc}")).collect(), &FLOATS)
        }),
        each("fadd fsub fmul fdiv fmin fmax fcopysign", &|name| same_type(name, 2, &floats)),
        each("fneg fabs sqrt floor ceil trunc nearest", &|name| same_type(name, 1, &floats)),
        each("fma", &|name| same_type(name, 3, &floats)),
        each("uextend sextend", &|name| {
            conversions(name, &INTEGERS, &INTEGERS, |from, to| from < to)
        }),
        each("ireduce", &|name| conversions(name, &INTEGERS, &INTEGERS, |from, to| from > to)),
        each("fpromote", &|name| conversions(name, &FLOATS, &FLOATS, |from, to| from < to)),
        each("fdemote", &|name| conversions(name, &FLOATS, &FLOATS, |from, to| from > to)),
        each("fcvt_from_sint fcvt_from_uint", &|name| {
            conversions(name, &INTEGERS, &FLOATS, |_, _| true)
        }),
        each("fcvt_to_sint fcvt_to_uint fcvt_to_sint_sat fcvt_to_uint_sat", &|name| {
            conversions(name, &FLOATS, &INTEGERS, |_, _| true)
        }),
    ]
    .concat()
}

/// Whether an intrinsic is arithmetic with a relative error. The hardware's sines have an
/// absolute one instead.
fn is_compared(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    match intrinsic {
        SinTurns | CosTurns => false,
        Perm | PackF16TowardZero | DivScale | MulLegacy => true,
        CubeFace | CubeS | CubeT | CubeMajor | PackSnorm | PackUnorm | PackByte => true,
        _ => intrinsic.info().effect == Effect::Elementwise,
    }
}

/// How far from the nearest value an intrinsic may be on a type.
fn tolerance(intrinsic: Intrinsic, ty: Type) -> &'static str {
    use Intrinsic::*;
    match intrinsic {
        // 2^29 units, which count double just below a power of two.
        Rcp | Rsq | SqrtApprox if ty == types::F64 => "ulps=1073741824",
        Log | Log10 => "ulps=2",
        Exp | Exp10 | Sin | Cos if ty == types::F32 => "ulps=2",
        Rcp | Rsq | SqrtApprox | Exp2Approx | Log2Approx | Exp | Exp2 | Exp10 | Log2 => "ulps=1",
        Sin | Cos | Bf16Sin | Bf16Cos => "ulps=1",
        Bf16Exp | Bf16Exp2 | Bf16Exp10 | Bf16Log | Bf16Log2 | Bf16Log10 => "ulps=1",
        _ => "",
    }
}

/// A function for each signature of a lane-wise intrinsic, on scalars and on pairs of 16 bits.
fn intrinsic(intrinsic: Intrinsic) -> String {
    use types::{F16, F32, F64, I8, I16, I32, I64, I128};
    let info = intrinsic.info();
    let scalars = [I8, I16, I32, I64, I128, F16, F32, F64];
    let pairs = scalars.into_iter().flat_map(|main| scalars.map(|other| (main, other)));
    let mut texts = Vec::new();
    for (main, other, lanes) in pairs.flat_map(|(main, other)| [(main, other, 1), (main, other, 2)])
    {
        let by = |ty: Type, lanes| ty.by(lanes).expect("the vector is small");
        let ty = |slot: &Slot| match *slot {
            Slot::Exactly(lane, count) => by(lane, count),
            Slot::Main(_) | Slot::Rest => by(main, lanes),
            Slot::Other(_) => by(other, lanes),
            Slot::Truth if lanes == 1 => I8,
            Slot::Truth => by(main, lanes).as_truthy(),
            Slot::Constant(..) => I32,
        };
        let [params, results] =
            [info.params, info.results].map(|slots| slots.iter().map(ty).collect::<Vec<_>>());
        let wanted = (lanes == 1 || main.bits() == 16)
            && info.accepts(&Function::signature(&params, &results));
        if !wanted {
            continue;
        }
        let tolerance = tolerance(intrinsic, main);
        let [params, results] =
            [params, results].map(|types| types.iter().map(Type::to_string).collect::<Vec<_>>());
        let declaration =
            format!("fn0 = %{}({}) -> {}", info.name, params.join(", "), results.join(", "));
        let [params, results] =
            [&params, &results].map(|names| names.iter().map(String::as_str).collect::<Vec<_>>());
        match info.params.last() {
            Some(&Slot::Constant(_, most)) => {
                let constants = (0..=most).filter(|constant| {
                    most < 16 || constant % 73 == 0 || constant.is_power_of_two()
                });
                let call = |constant| format!("v10 = iconst.i32 {constant}\ncall fn0(#, v10)");
                texts.extend(constants.map(|constant| {
                    function(
                        &call(constant),
                        &params[..params.len() - 1],
                        &results,
                        &declaration,
                        tolerance,
                    )
                }));
            }
            _ => texts.push(function("call fn0(#)", &params, &results, &declaration, tolerance)),
        }
    }
    texts.sort();
    texts.dedup();
    texts.concat()
}

/// A loop around a conditional body that is longer than a branch can reach.
fn long_branches() -> String {
    // Each step takes at least 16 bytes, and a branch reaches 128 KiB.
    const STEPS: u32 = 9000;
    let step = |step: u32| {
        let [x, constant, product, next] = [0, 1, 2, 3].map(|offset| 10 + 3 * step + offset);
        format!(
            "v{constant} = iconst.i32 {}\nv{product} = imul v{x}, v{constant}\nv{next} = rotl v{product}, v3\n",
            1001 + 2 * step
        )
    };
    let (body, last) = ((0..STEPS).map(step).collect::<String>(), 10 + 3 * STEPS);
    let run = |input: u32| {
        let turn = |x, turn| {
            (0..STEPS).fold(x, |x: u32, step| x.wrapping_mul(1001 + 2 * step).rotate_left(turn))
        };
        format!(
            "; run: %far({input}) == {}\n",
            (1..=input & 3).rev().filter(|turn| turn % 2 == 1).fold(input, turn)
        )
    };
    let lines: String = (4..8).map(run).collect();
    format!(
        "function %far(i32) -> i32 {{
        block0(v0: i32):
            v1 = iconst.i32 3
            v2 = band v0, v1
            jump block1(v2, v0)
        block1(v3: i32, v10: i32):
            v4 = iconst.i32 1
            v5 = band v3, v4
            brif v5, block2, block3(v10)
        block2:
            {body}
            jump block3(v{last})
        block3(v6: i32):
            v7 = isub v3, v4
            brif v3, block1(v7, v6), block4
        block4:
            return v6
        }}
        {lines}"
    )
}

fn check(text: &str) -> Result<(), Failed> {
    let file = tempfile::Builder::new().suffix(".clif").tempfile()?;
    std::fs::write(&file, format!("test run\n{text}"))?;
    let failures = run_file(file.path(), &Settings::default())?.failures;
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

fn main() -> std::process::ExitCode {
    let intrinsics = Intrinsic::ALL
        .iter()
        .copied()
        .filter(|&it| is_compared(it))
        .map(|it| (it.info().name, intrinsic(it)));
    let plain: Vec<_> = opcodes().into_iter().chain(intrinsics).collect();
    let on_floats =
        plain.iter().filter(|(name, text)| name.starts_with("bf16") || text.contains("f32"));
    let flushing = on_floats.flat_map(|(name, text)| {
        MODES.map(|(mode, words)| (format!("{name}::{mode}"), in_mode(text, words)))
    });
    let texts = plain.iter().map(|(name, text)| ((*name).to_owned(), text.clone())).chain(flushing);
    let texts = texts.chain([("long_branches".to_owned(), long_branches())]);
    let trials = texts.map(|(name, text)| Trial::test(name, move || check(&text))).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
