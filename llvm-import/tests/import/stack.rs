//! Objects on the stack: their lifetimes, those made in loops, and those passed by value.

use crate::{assert_refused, import, result_with};
use halfwave_gpu_ir::ErrorKind::Unsupported;

/// How many starts of lifetimes reach CLIF.
fn starts(body: &str) -> usize {
    let text = format!(
        "define void @f(i1 %c) {{
          %a = alloca [64 x i8], addrspace(5)
          %b = alloca [64 x i8], addrspace(5)
          call void @llvm.lifetime.start(ptr addrspace(5) %a)
          {body}
          ret void
        }}"
    );
    let module = import(&text);
    let function = module.functions.values().next().unwrap();
    let insts = function.body.layout.blocks().flat_map(|b| function.body.layout.block_insts(b));
    insts
        .filter(|&i| function.intrinsic(i) == Some(halfwave_gpu_ir::Intrinsic::LifetimeStart))
        .count()
}

#[test]
fn only_plain_starts_of_whole_objects_are_trusted() {
    let flat = "%f = addrspacecast ptr addrspace(5) %b to ptr";
    let either = "%e = select i1 %c, ptr addrspace(5) %a, ptr addrspace(5) %b";
    let start = "call void @llvm.lifetime.start";
    assert_eq!(starts(&format!("{flat}\n{start}(i64 64, ptr %f)")), 2);
    assert_eq!(starts(&format!("{start}(i64 -1, ptr addrspace(5) %b)")), 2);
    assert_eq!(starts(&format!("{start}(ptr addrspace(5) poison)")), 1);
    assert_eq!(starts(&format!("{start}(i64 8, ptr addrspace(5) %b)")), 0);
    assert_eq!(
        starts(&format!(
            "{either}\n{start}(i64 64, ptr addrspace(5) %e)\n{start}(ptr addrspace(5) %b)"
        )),
        0
    );
}

const INCREMENT: &str = "define void @increment(ptr %p) {
      %n = load i32, ptr %p
      %m = add i32 %n, 1
      store i32 %m, ptr %p
      ret void
    }";

/// Counts to three through an `alloca` in a loop, each turn of which ends with `free`.
fn counting(mark: &str, free: &str) -> String {
    format!(
        "br label %loop
      loop:
        %n = phi i32 [0, %entry], [%r, %latch]
        %saved = call ptr @llvm.stacksave()
        %a = alloca i32
        store i32 %n, ptr %a
        {mark}call void @increment(ptr %a)
        %r = load i32, ptr %a
        %later = call ptr @llvm.stacksave()
        %done = icmp eq i32 %r, 3
        {free}
      latch:
        br i1 %done, label %end, label %loop
      end:"
    )
}

#[test]
fn an_alloca_that_each_turn_frees_may_escape() {
    for free in ["stackrestore(ptr %saved)", "lifetime.end(ptr %a)"] {
        let body = counting("", &format!("call void @llvm.{free}\nbr label %latch"));
        assert_eq!(result_with(INCREMENT, &body, "i32", 4), 3);
    }
}

#[test]
fn a_callee_that_keeps_no_pointer_may_be_given_any() {
    for promise in ["nocapture", "captures(none)"] {
        let callee = INCREMENT.replace("(ptr %p)", &format!("(ptr {promise} %p)"));
        assert_eq!(result_with(&callee, &counting("", "br label %latch"), "i32", 4), 3);
    }
}

#[test]
fn an_alloca_that_may_outlive_its_turn_is_refused() {
    let endings = [
        "br label %latch",
        "call void @llvm.stackrestore(ptr %later)\nbr label %latch",
        "br i1 %done, label %free, label %latch
         free: call void @llvm.stackrestore(ptr %saved)\nbr label %latch",
    ];
    for ending in endings {
        let body = counting("^", ending);
        let text = format!("{INCREMENT}\ndefine void @f() {{\nentry: {body}\nret void }}");
        assert_refused(&text, Unsupported, "alloca in a loop");
    }
}

#[test]
fn a_flat_byval_is_copied_from_any_memory() {
    let callee = format!(
        "{INCREMENT}
        define i32 @next(ptr byval(i32) %copy) {{
          call void @increment(ptr %copy)
          %n = load i32, ptr %copy
          ret i32 %n
        }}"
    );
    let body = "store i32 20, ptr addrspace(1) %out
        %flat = addrspacecast ptr addrspace(1) %out to ptr
        %changed = call i32 @next(ptr byval(i32) %flat)
        %original = load i32, ptr %flat
        %r = add i32 %changed, %original";
    assert_eq!(result_with(&callee, body, "i32", 4), 41);
}
