//! The optimiser against the reference evaluator, on seeded random programs.
//!
//! Each pass alone, and all together, must keep a program's results, before legalization and after
//! it. What the analyses claim must hold for every value that the evaluator computes.

mod growth;
mod rules;
mod shapes;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, TrapCode, Value, types};
use halfwave_evaluator::{Datum, Evaluator, OnUndefined, Options};
use halfwave_gpu_ir::analysis::{Analysis, Flow, Globals, Known};
use halfwave_gpu_ir::{AddressSpace, Builder, Flags, Intrinsic, Module, class, print, verify};
use halfwave_legalize::{Capabilities, Legalizer};
use halfwave_machine_code::Target;
use halfwave_optimize::{Optimizer, Pass, Passes, Settings};
use halfwave_random::{Program, generate};
use std::ops::Range;
use std::sync::LazyLock;

static TARGETS: LazyLock<[Capabilities; Target::PRIMARY.len()]> =
    LazyLock::new(|| Target::PRIMARY.map(Capabilities::of));

fn settings<'a>(passes: Passes, globals: &'a Globals, target: &Capabilities) -> Settings<'a> {
    Settings {
        passes,
        globals,
        registers: 128,
        packed_halves: target.packed16,
        packed_singles: target.packed_f32,
        indexed_registers: target.indexed_registers,
    }
}

fn concrete() -> Options {
    Options { on_undefined: OnUndefined::Continue, ..Options::default() }
}

fn assert_agrees(program: &Program, expected: &[Datum], module: &Module, what: &str) {
    verify(module).unwrap_or_else(|error| panic!("{what}: {error}"));
    let found = program.launch.evaluate(module, concrete());
    let found = found.unwrap_or_else(|stop| panic!("{what}: {stop}"));
    for (expected, found) in expected.iter().zip(found) {
        assert_eq!(expected.first_difference(&found.bytes()), None, "{what}");
    }
}

fn check(seeds: Range<u64>, passes: Passes, name: &str) {
    let (mut optimizer, mut legalizer) = (Optimizer::default(), Legalizer::default());
    for seed in seeds {
        let program = generate(seed);
        let expected = program.launch.evaluate(&program.module, Options::default()).unwrap();
        let target = &TARGETS[seed as usize % TARGETS.len()];
        let settings = settings(passes, &program.module.globals, target);
        let mut module = program.module.clone();
        module.resolve_modes().unwrap();
        optimizer.optimize_module(&mut module, passes);
        module.functions.values_mut().for_each(|function| optimizer.optimize(function, &settings));
        assert_agrees(&program, &expected, &module, &format!("seed {seed}, optimised by {name}"));

        for function in module.functions.values_mut() {
            legalizer.legalize(function, target).unwrap();
            optimizer.clean_up(function, &settings);
            halfwave_legalize::check(function, target)
                .unwrap_or_else(|error| panic!("seed {seed}, cleaned by {name}: {error}"));
        }
        assert_agrees(&program, &expected, &module, &format!("seed {seed}, cleaned by {name}"));
    }
}

#[test]
fn all_passes_together_keep_the_results() {
    check(0..400, Passes::ALL, "all passes");
}

#[test]
fn each_pass_alone_keeps_the_results() {
    for (first, &pass) in (1000..).step_by(40).zip(Pass::ALL) {
        check(first..first + 20, Passes::NONE.with(pass), pass.name());
        // Most passes find their patterns only in folded code.
        let folded = Passes::NONE.with(Pass::Fold).with(Pass::Gvn).with(pass);
        check(first + 20..first + 40, folded, &format!("fold, gvn and {}", pass.name()));
    }
}

/// Traps unless the scalar `value` is as `known`, and in one of `classes`.
fn insert_checks(builder: &mut Builder, value: Value, known: Known, classes: u32) {
    let ty = builder.type_of(value);
    let bits = builder.bitcast(ty.as_int(), value);
    let mut violation = |cond, x, bound: u64| {
        let bound = builder.constant(ty.as_int(), bound);
        let mask = builder.constant(ty.as_int(), x);
        let masked = builder.ins().band(bits, mask);
        let violated = builder.ins().icmp(cond, masked, bound);
        builder.ins().trapnz(violated, TrapCode::unwrap_user(1));
    };
    violation(IntCC::NotEqual, known.zeros | known.ones, known.ones);
    violation(IntCC::SignedLessThan, u64::MAX, known.min as u64);
    violation(IntCC::SignedGreaterThan, u64::MAX, known.max as u64);
    let (test, float) = match ty {
        types::I8 => return,
        types::I16 => (Intrinsic::Bf16Class, value),
        types::I32 => (Intrinsic::Class, builder.bitcast(types::F32, value)),
        types::I64 => (Intrinsic::Class, builder.bitcast(types::F64, value)),
        _ => (Intrinsic::Class, value),
    };
    let others = builder.constant(types::I32, (class::ANY & !classes).into());
    let violated = builder.apply(test, &[float, others], types::I8);
    builder.ins().trapnz(violated, TrapCode::unwrap_user(2));
}

/// Makes `module` trap where a value is not as the analysis claims. Returns how many say something.
fn instrument(module: &mut Module) -> usize {
    let (mut analysis, mut flow, mut claims) = (Analysis::default(), Flow::default(), 0);
    for function in module.functions.values_mut() {
        // The evaluator cannot tell whether these hold for an operand with undefined bits.
        for facts in function.facts.values_mut() {
            facts.flags = facts.flags.without(Flags::NNAN | Flags::NINF);
        }
        analysis.compute(function, &module.globals);
        flow.compute(&function.body);
        for &block in flow.order() {
            let body = &function.body;
            let results = body.layout.block_insts(block).flat_map(|i| body.dfg.inst_results(i));
            let values: Vec<_> =
                body.dfg.block_params(block).iter().chain(results).copied().collect();
            let end = body.layout.last_inst(block).unwrap();
            for value in values {
                let ty = function.body.dfg.value_type(value);
                let (known, classes) =
                    (analysis.known(function, value), analysis.classes(function, value));
                let says_something =
                    known != Known::any_of(ty) && function.constant(value).is_none();
                if says_something && !ty.is_vector() && ty.bits() <= 64 {
                    claims += 1;
                    insert_checks(&mut Builder::before(function, end), value, known, classes);
                }
            }
        }
    }
    claims
}

#[test]
fn the_analyses_hold_for_every_evaluated_value() {
    let mut checked = 0;
    for seed in 2000..2300 {
        let Program { mut module, launch } = generate(seed);
        module.resolve_modes().unwrap();
        if seed % 2 == 0 {
            let globals = module.globals.clone();
            let settings = settings(Passes::ALL, &globals, &Capabilities::of(Target::GFX1100));
            for function in module.functions.values_mut() {
                Optimizer::default().optimize(function, &settings);
                Legalizer::default()
                    .legalize(function, &Capabilities::of(Target::GFX1100))
                    .unwrap();
            }
        }
        let claims = instrument(&mut module);
        let mut evaluator = Evaluator::new(&module, concrete());
        let (arguments, _) = launch.bind(|bytes| evaluator.allocate(AddressSpace::Global, bytes));
        let arguments: Vec<_> = arguments.iter().map(|bytes| Datum::new(bytes)).collect();
        let outcome = evaluator.dispatch(&launch.kernel, launch.grid, &arguments);
        // The analyses trust promises, so they say nothing about a program that breaks one.
        if evaluator.broken_promise().is_none() {
            outcome.unwrap_or_else(|stop| panic!("seed {seed}: {stop}\n{}", print(&module)));
            checked += claims;
        }
    }
    assert!(checked > 5000, "only {checked} claims were checked");
}
