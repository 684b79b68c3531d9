//! Unrolled products of `f32`, which have many loads in one block.

mod generated;

use generated::{assert_passes, lines};

const STEPS: usize = 24;

/// Holds the assembly of `body` against `checks`. In each step, `%xSTEP` is a word of a column in
/// global memory. `%row` is in LDS.
#[track_caller]
fn assert_compiles(body: impl Fn(usize) -> String, end: &str, checks: &str) {
    let steps = lines(STEPS, |step| {
        let (next, body) = (step + 1, body(step));
        format!(
            "%x{step} = load float, ptr addrspace(1) %p{step}
            %p{next} = getelementptr float, ptr addrspace(1) %p{step}, i64 %stride
            {body}"
        )
    });
    let text = format!(
        "; test compile
        ;! target amdgcn-amd-amdhsa gfx942
        define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(3) %row, i64 %stride) {{
            %id = call i32 @llvm.amdgcn.workitem.id.x()
            %p0 = getelementptr float, ptr addrspace(1) %a, i32 %id
            {steps}
            {end}
            ret void
        }}
        {checks}
        ; check: s_endpgm"
    );
    assert_passes(".ll", &text);
}

/// The name of a sum before `step`.
fn sum(step: usize, index: usize) -> String {
    if step == 0 { "zeroinitializer".into() } else { format!("%sum{step}.{index}") }
}

#[test]
fn neighbours_merge_across_many_loads_that_have_none() {
    let body = |step: usize| {
        let (before, after, align) = (sum(step, 0), sum(step + 1, 0), [16, 4, 8, 4][step % 4]);
        format!(
            "%q{step} = getelementptr inbounds float, ptr addrspace(3) %row, i32 {step}
            %y{step} = load float, ptr addrspace(3) %q{step}, align {align}
            {after} = call float @llvm.fma.f32(float %x{step}, float %y{step}, float {before})"
        )
    };
    let end = format!("store float {}, ptr addrspace(1) %p0", sum(STEPS, 0));
    assert_compiles(body, &end, "; not: $(=ds_read(2|_b32|_b64))");
}

#[test]
fn loaded_factors_of_packed_products_leave_room_for_the_pairs() {
    const PAIRS: usize = 16;
    const PAIR: &str = "<2 x float>";
    let body = |step: usize| {
        let products = lines(PAIRS, |pair| {
            let (before, after) = (sum(step, pair), sum(step + 1, pair));
            let (at, align) = (step * PAIRS + pair, [16, 8][pair % 2]);
            format!(
                "%q{at} = getelementptr inbounds {PAIR}, ptr addrspace(3) %row, i32 {at}
                %y{at} = load {PAIR}, ptr addrspace(3) %q{at}, align {align}
                {after} = call {PAIR} @llvm.fma({PAIR} %both{step}, {PAIR} %y{at}, {PAIR} {before})"
            )
        });
        format!(
            "%low{step} = insertelement {PAIR} poison, float %x{step}, i32 0
            %both{step} = insertelement {PAIR} %low{step}, float %x{step}, i32 1
            {products}"
        )
    };
    let end = lines(PAIRS, |pair| {
        format!("store volatile {PAIR} {}, ptr addrspace(1) %p0", sum(STEPS, pair))
    });
    assert_compiles(body, &end, r"; not: $(=v_(mov|swap)_b\w+ v\S+, v)");
}
