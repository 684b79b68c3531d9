//! Kernels with more live scalars, or more places where lanes wait, than there are SGPRs.

mod generated;

use generated::{assert_passes, lines};

const COUNT: usize = 300;

/// The lines that `line` gives for each number below [`COUNT`].
fn each(line: impl Fn(usize) -> String) -> String {
    lines(COUNT, line)
}

/// Holds a kernel against the evaluator, and its assembly against `checks`. In `code`, `v0` is the
/// address of a word for each work-item, `v1` is uniform and `v2` is what that word holds.
#[track_caller]
fn assert_runs(code: &str, checks: &str) {
    assert_kernel_runs("workgroup_size=96,1,1", code, checks);
}

#[track_caller]
fn assert_kernel_runs(attributes: &str, code: &str, checks: &str) {
    let compiles = if checks.is_empty() { "" } else { "test compile no-optimize" };
    let text = format!(
        "test run no-optimize
        {compiles}
        function %k(i64, i32) {{
            ;! kernel {attributes}
            region0 = 1 \"global\"
            fn0 = %gpu_workitem_id_x() -> i32
        block0(v9: i64, v1: i32):
            v8 = call fn0()
            v7 = uextend.i64 v8
            v6 = iconst.i32 2
            v5 = ishl v7, v6
            v0 = iadd v9, v5
            v2 = load.i32 aligned region0 v0
            {code}
        }}
        ; dispatch: %k([384 seed 1], 0) size=96
        ; dispatch: %k([384 seed 2], 201) size=96
        {checks}"
    );
    assert_passes(".clif", &text);
}

#[test]
fn a_loop_with_many_exits() {
    let steps = each(|i| {
        format!(
            "block1{i:03}(v1{i:03}: i32):
                v2{i:03} = iconst.i32 {}
                v3{i:03} = iadd v1{i:03}, v2{i:03}
                v4{i:03} = band v3{i:03}, v3
                brif v4{i:03}, block1{:03}(v3{i:03}), block2{i:03}
            block2{i:03}:
                store aligned region0 v3{i:03}, v0
                return",
            i % 2 + usize::from(i == 1),
            (i + 1) % COUNT
        )
    });
    assert_runs(&format!("v3 = iconst.i32 1023\njump block1000(v2)\n{steps}"), "");
}

#[test]
fn a_switch_whose_cases_fall_through() {
    let targets: Vec<_> = (0..COUNT).map(|i| format!("block1{i:03}(v2)")).collect();
    let cases = each(|i| {
        format!(
            "block1{i:03}(v1{i:03}: i32):
                v2{i:03} = imul v1{i:03}, v3
                jump block1{:03}(v2{i:03})",
            i + 1
        )
    });
    let code = format!(
        "v3 = iconst.i32 511
        v4 = band v2, v3
        br_table v4, block1{COUNT:03}(v1), [{}]
        {cases}
        block1{COUNT:03}(v10: i32):
            store aligned region0 v10, v0
            return",
        targets.join(", ")
    );
    assert_runs(&code, "; not: v_writelane_b32");
}

#[test]
fn many_uniform_ways_to_one_join_spill_nothing() {
    let guards = each(|i| {
        format!(
            "block1{i:03}:
                v1{i:03} = iconst.i32 {i}
                v2{i:03} = imul v1{i:03}, v1
                v3{i:03} = icmp eq v1{i:03}, v1
                brif v3{i:03}, block1(v2{i:03}), block1{:03}",
            i + 1
        )
    });
    let code = format!(
        "jump block1000
        {guards}
        block1{COUNT:03}:
            jump block1(v1)
        block1(v10: i32):
            store aligned region0 v10, v0
            return"
    );
    assert_runs(&code, "; not: v_writelane_b32");
}

/// Each value is used once more a long way after it is made, and then waits for the branch.
#[test]
fn scalars_that_wait_for_an_edge_keep_their_spill_lanes() {
    let batch = |name: usize| {
        each(|i| format!("v{name}{:03} = imul v{name}{i:03}, v1\n", i + 1))
            + &each(|i| format!("store aligned region0 v{name}{i:03}, v0"))
    };
    let all = |name: usize| (0..COUNT).map(move |i| format!("v{name}{i:03}"));
    let list = |names: [usize; 2], suffix: &str| {
        names.into_iter().flat_map(all).map(|value| value + suffix).collect::<Vec<_>>().join(", ")
    };
    let sums = each(|i| {
        format!("v6{i:03} = bxor v3{i:03}, v5{i:03}\nv5{:03} = iadd v6{i:03}, v4{i:03}", i + 1)
    });
    let code = format!(
        "v1000 = iadd v1, v6
        {}
        v2000 = isub v1, v6
        {}
        brif v1, block1({}), block1({})
        block1({}):
            v5000 = iconst.i32 0
            {sums}
            store aligned region0 v5{COUNT:03}, v0
            return",
        batch(1),
        batch(2),
        list([1, 2], ""),
        list([2, 1], ""),
        list([3, 4], ": i32"),
    );
    assert_runs(&code, "");
}

/// Each value is made before the first is used, so that they outnumber the lanes of spare VGPRs.
#[test]
fn thousands_of_live_scalars_spill_to_pages_of_lanes() {
    const LIVE: usize = 9000;
    let products = (0..LIVE).map(|i| format!("v1{:04} = imul v1{i:04}, v3\n", i + 1));
    let sums = (0..LIVE).map(|i| {
        let last = LIVE - i;
        format!("v3{i:04} = rotl v2{i:04}, v6\nv2{:04} = iadd v3{i:04}, v1{last:04}\n", i + 1)
    });
    let code = format!(
        "v4 = iconst.i32 77
        v3 = bor v1, v4
        v10000 = iadd v1, v4
        {}
        v20000 = iadd v2, v1{LIVE:04}
        {}
        store aligned region0 v2{LIVE:04}, v0
        return",
        String::from_iter(products),
        String::from_iter(sums),
    );
    let checks = "; check: v_writelane_b32\n; check: $(=buffer|scratch)_store_$(=dword|b32)";
    assert_kernel_runs("max_workgroup_size=1024", &code, checks);
}
