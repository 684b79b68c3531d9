//! Inputs on which a pass without a bound would make a quadratic amount of code.

use crate::settings;
use halfwave_evaluator::{Datum, Evaluator, Options};
use halfwave_gpu_ir::analysis::Globals;
use halfwave_gpu_ir::{Function, Module, parse, verify};
use halfwave_legalize::Capabilities;
use halfwave_machine_code::Target;
use halfwave_optimize::{Optimizer, Passes};
use std::ops::Range;

fn lines(range: Range<usize>, line: impl Fn(usize) -> String) -> String {
    range.map(|index| line(index) + "\n").collect()
}

/// Optimises a module, whose `%f` must give the same for 0 and 1 afterwards.
fn optimized(text: &str) -> Module {
    let original = parse(text).unwrap();
    verify(&original).unwrap();
    let (mut module, mut optimizer, globals) =
        (original.clone(), Optimizer::default(), Globals::new());
    optimizer.optimize_module(&mut module, Passes::ALL);
    let settings = settings(Passes::ALL, &globals, &Capabilities::of(Target::GFX1100));
    module.functions.values_mut().for_each(|function| optimizer.optimize(function, &settings));
    verify(&module).unwrap();
    for argument in [0u32, 1] {
        let [before, after] = [&original, &module].map(|module| {
            let arguments = [Datum::new(&argument.to_le_bytes())];
            Evaluator::new(module, Options::default()).call("f", &arguments).unwrap()[0].bits()
        });
        assert_eq!(before, after);
    }
    module
}

fn last(module: &Module) -> &Function {
    module.functions.values().last().unwrap()
}

fn stack_bytes(function: &Function) -> u32 {
    function.body.sized_stack_slots.values().map(|slot| slot.size).sum()
}

/// `%f`, which calls a `%g` with these slots and this code `count` times.
fn calls(slots: &str, code: &str, count: usize) -> String {
    let calls = lines(0..count, |index| format!("v{} = call fn0(v{index})", index + 1));
    format!(
        "function %g(i32) -> i32 {{\n;! internal\n{slots}\nblock0(v0: i32):\n{code}\n}}
        function %f(i32) -> i32 {{
        fn0 = %g(i32) -> i32
        block0(v0: i32):\n{calls}return v{count}\n}}"
    )
}

#[test]
fn inlining_does_not_multiply_the_stack() {
    let code = "v1 = stack_addr.i32 ss0
        v2 = iadd v1, v0
        istore8 v0, v2
        v3 = uload8.i32 v2
        return v3";
    let module = optimized(&calls("ss0 = explicit_slot 4096", code, 40));
    assert_eq!(stack_bytes(last(&module)), 32 << 10);
}

#[test]
fn inlining_counts_the_slots_that_it_copies() {
    let slots = lines(0..2000, |index| format!("ss{index} = explicit_slot 0"));
    let module = optimized(&calls(&slots, "return v0", 2000));
    assert!(last(&module).body.sized_stack_slots.len() < 500_000);
}

#[test]
fn a_slot_that_a_deep_nest_of_loops_stores_to_stays_in_memory() {
    let depth = 2000;
    let headers = lines(1..depth + 1, |index| format!("block{index}:\njump block{}", index + 1));
    let latches = lines(0..depth, |index| {
        let (latch, header, again) = (depth + 1 + index, depth - index, index + 10);
        format!(
            "block{latch}:
            v{again} = iconst.i32 {}
            v{test} = icmp eq v0, v{again}
            store v{again}, v1
            brif v{test}, block{header}, block{}",
            index + 2,
            latch + 1,
            test = again + depth
        )
    });
    let module = optimized(&format!(
        "function %f(i32) -> i32 {{
        ss0 = explicit_slot 4, align=4
        block0(v0: i32):
        v1 = stack_addr.i32 ss0
        jump block1\n{headers}{latches}block{}:
        fence
        v2 = load.i32 v1
        return v2\n}}",
        2 * depth + 1
    ));
    assert_eq!(stack_bytes(last(&module)), 4);
}

#[test]
fn many_slots_across_many_joins_are_promoted_only_in_part() {
    let count = 1000;
    let slots = lines(0..count, |index| format!("ss{index} = explicit_slot 4, align=4"));
    let addresses = lines(0..count, |index| format!("v{} = stack_addr.i32 ss{index}", index + 10));
    let stores = |value| lines(0..count, |index| format!("store {value}, v{}", index + 10));
    let cases = lines(2..count, |index| format!("block{index}:\ntrapz v1, user1\njump block1"));
    let table = (2..count).map(|index| format!("block{index}")).collect::<Vec<_>>().join(", ");
    let loads = lines(0..count, |index| {
        let (sum, loaded) = (count + 10 + 2 * index, count + 11 + 2 * index);
        format!("v{loaded} = load.i32 v{}\nv{} = iadd v{sum}, v{loaded}", index + 10, sum + 2)
    });
    let module = optimized(&format!(
        "function %f(i32) -> i32 {{\n{slots}block0(v0: i32):\n{addresses}{}
        v{} = iconst.i32 1
        v1 = bor v0, v{1}
        br_table v0, block{count}, [{table}]\n{cases}block{count}:\n{}jump block1
        block1:\n{loads}return v{}\n}}",
        stores("v0"),
        count + 10,
        stores("v1"),
        3 * count + 10
    ));
    assert!((4..4 * count as u32).contains(&stack_bytes(last(&module))));
}

#[test]
fn many_edges_do_not_skip_a_block_that_passes_many_values() {
    let count = 300;
    let list = |item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
    let values = lines(1..count + 1, |index| format!("v{index} = imul v{}, v0", index - 1));
    let sums = lines(0..count, |index| {
        format!("v{} = iadd v{}, v{}", 2001 + index, 2000 + index, 1000 + index)
    });
    let module = optimized(&format!(
        "function %f(i32) -> i32 {{
        block0(v0: i32):\n{values}v2000 = iconst.i32 0
        br_table v0, block2({}), [{}]
        block1:
        jump block2({})
        block2({}):\n{sums}return v{}\n}}",
        list(&|_| "v0".into()),
        list(&|_| "block1".into()),
        list(&|index| format!("v{}", index + 1)),
        list(&|index| format!("v{}: i32", 1000 + index)),
        2000 + count
    ));
    let body = &last(&module).body;
    let insts = body.layout.blocks().flat_map(|block| body.layout.block_insts(block));
    let operands: usize = insts.map(|inst| body.dfg.inst_values(inst).count()).sum();
    assert!(operands < 10 * count, "{operands} operands");
}
