//! What the analysis may and may not conclude about the value that a function returns.

use halfwave_gpu_ir::analysis::{Analysis, Known, Origin};
use halfwave_gpu_ir::parse;

/// What is known of the value that the last block returns.
fn returned(text: &str) -> (Known, Origin) {
    let module = parse(text).unwrap();
    let function = module.functions.values().next().unwrap();
    let layout = &function.body.layout;
    let last = layout.last_inst(layout.last_block().unwrap()).unwrap();
    let value = function.body.dfg.inst_args(last)[0];
    let mut analysis = Analysis::default();
    analysis.compute(function, &module.globals);
    (analysis.known(function, value), analysis.origin(function, value))
}

#[test]
fn a_counter_is_bounded_only_by_what_it_reaches() {
    // The counter is `v3`, and `v4` is its next value.
    let cases = [
        (0, "v1", 1, "slt v4", 100, (0, 99)),
        (0, "v1", 1, "slt v3", 100, (0, 100)),
        (0, "v1", 4, "ne v4", 100, (0, 96)),
        (100, "v1", -1, "sgt v4", 0, (1, 100)),
        (0, "v1", 3, "ne v4", 100, (-128, 127)),
        (0, "v1", 51, "slt v4", 120, (-128, 127)),
        (1, "v3", 0, "slt v4", 100, (-128, 127)),
    ];
    for (first, added, step, test, bound, expected) in cases {
        let (known, _) = returned(&format!(
            "function %f() -> i8 {{
            block0:
                v0 = iconst.i8 {first}
                v1 = iconst.i8 {step}
                v2 = iconst.i8 {bound}
                jump block1(v0)
            block1(v3: i8):
                v4 = iadd v3, {added}
                v5 = icmp {test}, v2
                brif v5, block1(v4), block2
            block2:
                return v3
            }}"
        ));
        assert_eq!((known.min, known.max), expected, "{first}, {added}, {step}, {test}, {bound}");
    }
}

#[test]
fn a_distance_between_addresses_can_leave_an_object() {
    // `v0` and `v1` are pointers, `v2` may be any number or address, and `v3` is 8.
    let cases = [
        ("v9 = iadd v2, v0", Origin::Mixed),
        ("v9 = iadd v0, v2 ;! same_object", Origin::Param(0)),
        ("v9 = iadd v3, v0 ;! same_object", Origin::Mixed),
        ("v4 = load.i64 v1\nv9 = iadd v0, v4", Origin::Mixed),
        ("v4 = icmp eq v1, v2\nv5 = uextend.i64 v4\nv9 = iadd v0, v5", Origin::Mixed),
        ("v9 = isub v1, v3", Origin::Param(1)),
        ("v4 = imul v3, v3\nv9 = iadd v4, v0", Origin::Param(0)),
        ("v4 = isub v1, v0\nv9 = iadd v0, v4 ;! inbounds", Origin::Param(0)),
        ("v4 = isub v0, v2\nv5 = load.i64 v1\nv9 = iadd v5, v4", Origin::Mixed),
        ("v4 = isub v1, v0\nv5 = imul v4, v2\nv9 = iadd v0, v5", Origin::Mixed),
        (
            "v4 = isub v1, v0\nv5 = ireduce.i32 v4\nv6 = sextend.i64 v5\nv9 = iadd v0, v6",
            Origin::Mixed,
        ),
    ];
    for (code, expected) in cases {
        let (_, origin) = returned(&format!(
            "function %f(i64, i64, i64) -> i64 {{
                ;! param 0 pointer=global
                ;! param 1 pointer=global
            block0(v0: i64, v1: i64, v2: i64):
                v3 = iconst.i64 8
                {code}
                return v9
            }}"
        ));
        assert_eq!(origin, expected, "{code}");
    }
}

#[test]
fn an_empty_variable_is_dynamic_only_in_lds() {
    for (space, ty, is_dynamic) in [("lds", "i32", true), ("global", "i64", false)] {
        let (_, origin) = returned(&format!(
            ";! {space} %empty
            function %f() -> {ty} {{
                gv0 = symbol %empty
            block0:
                v0 = symbol_value.{ty} gv0
                return v0
            }}"
        ));
        assert_eq!(origin == Origin::DynamicLds, is_dynamic);
    }
}
