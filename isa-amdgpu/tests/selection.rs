//! Holds instruction selection to what `gpu_ir::selection` and uniformity say of it.

use halfwave_isa_amdgpu::cranelift_codegen::ir::Inst;
use halfwave_isa_amdgpu::gpu_ir::selection::{self, Folding};
use halfwave_isa_amdgpu::gpu_ir::{self, Function};
use halfwave_isa_amdgpu::{Compiler, Options, Passes, Step, Steps, Target};

/// A function of `v0`, `v1` and so on that returns `v9`. The lines of `body` end at each `|`.
fn function(header: &str, params: &[&str], result: &str, body: &str) -> String {
    let named: Vec<_> = params.iter().enumerate().map(|(n, ty)| format!("v{n}: {ty}")).collect();
    let (params, named) = (params.join(", "), named.join(", "));
    let lines = format!("{header}|block0({named}):|{body}|return v9").replace('|', "\n");
    format!(";! lds %tile size=64 align=4\nfunction %f({params}) -> {result} {{\n{lines}\n}}")
}

/// The function after `step`, with the optimiser off.
fn after(step: Step, text: &str, target: Target) -> String {
    let print_after = Steps::NONE.with(step);
    let options = Options { passes: Passes::NONE, print_after, ..Options::default() };
    let mut compiler = Compiler::new(target, options);
    let module = gpu_ir::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    compiler.compile(module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    compiler.take_printed()
}

/// The machine instructions that are selected.
fn opcodes(text: &str, target: Target) -> Vec<String> {
    let mir = after(Step::DeadCode, text, target);
    let is_opcode = |word: &&str| {
        ["s_", "v_", "ds_", "flat_", "global_"].iter().any(|prefix| word.starts_with(prefix))
    };
    let insts = mir.lines().skip_while(|line| !line.starts_with("block"));
    insts.filter_map(|line| line.split_whitespace().find(is_opcode)).map(String::from).collect()
}

/// Asks `query` about the instructions that define `v8` and `v9`.
fn ask<T>(text: &str, query: impl Fn(&Function, Inst, Inst) -> T) -> T {
    let module = gpu_ir::parse(text).unwrap();
    let function = module.functions.values().next().unwrap();
    let layout = &function.body.layout;
    let mut insts = layout.block_insts(layout.entry_block().unwrap()).rev().skip(1);
    let outer = insts.next().unwrap();
    query(function, insts.next().unwrap(), outer)
}

const LDS: &str = "region0 = 3 \"lds\"|gv0 = symbol colocated %tile";
const GLOBAL: &str = ";! param 0 inreg|region0 = 1 \"global\"";

#[test]
fn a_folded_instruction_adds_nothing_to_its_user() {
    use Folding::*;
    let cases: [(_, &[_], _, _); 12] = [
        (Free, &["i32"], "i32", "v8 = iconst.i32 7|v9 = bxor v0, v8"),
        (Free, &["f32"], "f32", "v8 = f32const 0x1.0p1|v9 = fmul v0, v8"),
        (Free, &["f32", "f32"], "f32", "v8 = fneg v1|v9 = fmul v0, v8"),
        (Free, &["f32", "f32"], "f32", "v8 = fabs v1|v9 = fmul v0, v8"),
        (Free, &["f32", "i32"], "f32", "v8 = bitcast.f32 v1|v9 = fmul v0, v8"),
        (Free, &["i32", "i64"], "i32", "v8 = ireduce.i32 v1|v9 = bxor v0, v8"),
        (Free, &["i32", "i32x4"], "i32", "v8 = extractlane v1, 2|v9 = bxor v0, v8"),
        (Coalesced, &["i32", "i32"], "f64", "v8 = iconcat v0, v1|v9 = bitcast.f64 v8"),
        (Coalesced, &["i32x4", "i32"], "i32", "v8 = insertlane v0, v1, 1|v9 = extractlane v8, 1"),
        (IntoUser, &["i32"], "f64", "v8 = uextend.i64 v0|v9 = bitcast.f64 v8"),
        (IntoUser, &["i64"], "i32", "v7 = iconst.i32 32|v8 = ushr v0, v7|v9 = ireduce.i32 v8"),
        (IntoUser, &["i32"], "i16", "v7 = iconst.i32 16|v8 = ushr v0, v7|v9 = ireduce.i16 v8"),
    ];
    for (folding, params, result, body) in cases {
        let text = function("", params, result, body);
        assert_eq!(ask(&text, |f, inner, _| selection::folding(f, inner)), Some(folding), "{text}");
        for target in Target::PRIMARY {
            let opcodes = opcodes(&text, target);
            assert!(opcodes.len() <= 1, "{opcodes:?} on {}:\n{text}", target.name());
        }
    }
}

#[test]
fn a_fused_pair_is_one_instruction() {
    let (words, floats) = (&["i32"; 3][..], &["f32"; 3][..]);
    let load = "v9 = load.i32 notrap aligned region0 v8";
    let cases = [
        ("", words, "i32", "v7 = iconst.i32 3|v8 = ishl v0, v7|v9 = iadd v8, v2".into()),
        ("", words, "i32", "v7 = iconst.i32 3|v8 = ishl v0, v7|v9 = bor v2, v8".into()),
        ("", floats, "f32", "v8 = fmul v0, v1 ;! contract|v9 = fadd v8, v2 ;! contract".into()),
        ("", floats, "f32", "v8 = fmul v0, v1 ;! contract|v9 = fsub v2, v8 ;! contract".into()),
        (GLOBAL, &["i64", "i32"], "i32", format!("v7 = uextend.i64 v1|v8 = iadd v0, v7|{load}")),
        (LDS, words, "i32", format!("v7 = symbol_value.i32 gv0|v8 = iadd v0, v7|{load}")),
    ];
    for (header, params, result, body) in cases {
        let text = function(header, params, result, &body);
        assert!(ask(&text, |f, inner, outer| selection::fuses(f, inner, outer, 1)), "{text}");
        // Hawaii has neither the three-operand forms nor an access with a scalar base.
        for target in [Target::GFX900, Target::GFX942, Target::GFX1100] {
            let mut opcodes = opcodes(&text, target);
            // These make a pair of the two registers in which a scalar base arrives.
            opcodes.retain(|opcode| opcode != "s_mov_b32");
            assert!(opcodes.len() == 1, "{opcodes:?} on {}:\n{text}", target.name());
        }
    }
}

#[test]
fn the_scalar_unit_computes_just_what_uniformity_calls_scalar() {
    let header = ";! shader|;! param 0 inreg|;! param 1 inreg|;! result 0 inreg";
    let binary = "iadd isub imul umulhi smulhi band bor bxor ishl ushr sshr smin smax umin umax";
    let binary = binary.split(' ').map(|name| format!("v9 = {name} v0, v1"));
    let unary = "ineg iabs bnot clz ctz popcnt bitrev".split(' ');
    let compares = ["eq", "ne", "slt", "uge"]
        .map(|cc| format!("v8 = icmp {cc} v0, v1|v9 = select v8, v0, v1"));
    let integer: Vec<_> =
        binary.chain(unary.map(|name| format!("v9 = {name} v0"))).chain(compares).collect();
    let float =
        ["fneg v0", "fabs v0", "fcopysign v0, v1", "fadd v0, v1", "fmul v0, v1", "floor v0"]
            .map(|operation| format!("v9 = {operation}"));
    for (types, bodies) in [(["i32", "i64"], &integer[..]), (["f32", "f64"], &float[..])] {
        for (ty, body) in types.iter().flat_map(|ty| bodies.iter().map(move |body| (*ty, body))) {
            let text = function(header, &[ty, ty], ty, body);
            for target in Target::PRIMARY {
                let is_scalar = after(Step::Uniformity, &text, target).contains("; Uniform:\n");
                let opcodes = opcodes(&text, target);
                let uses_valu = opcodes.iter().any(|opcode| opcode.starts_with("v_"));
                assert_ne!(is_scalar, uses_valu, "{opcodes:?} on {}:\n{text}", target.name());
            }
        }
    }
}
