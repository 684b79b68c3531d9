//! A kernel lists every hidden argument that it may read, and no service that it cannot.

use crate::try_compile;
use halfwave_isa_amdgpu::Hidden::{self, *};
use halfwave_isa_amdgpu::{ArgumentKind, Passes};
use halfwave_machine_code::Target;

const SERVICES: [Hidden; 6] =
    [HostcallBuffer, MultigridSyncArg, HeapV1, DefaultQueue, CompletionAction, QueuePtr];

/// The services that are listed for a kernel whose `body` makes an address `%at` from `%block`.
#[track_caller]
fn services(body: &str, attributes: &str, others: &str) -> Vec<Hidden> {
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %c, i32 %n) {attributes} {{
         entry:
           %block = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
           {body}
           %value = load i64, ptr addrspace(4) %at
           store i64 %value, ptr addrspace(1) %out
           ret void
         }}
         {others}"
    );
    let [optimised, plain] = [Passes::ALL, Passes::NONE].map(|passes| {
        let compiled = try_compile(&text, Target::GFX942, passes).unwrap();
        let arguments = &compiled.function("k").unwrap().arguments;
        let is_listed =
            |&hidden: &Hidden| arguments.iter().any(|a| a.kind == ArgumentKind::Hidden(hidden));
        [PrintfBuffer].into_iter().chain(SERVICES).filter(is_listed).collect::<Vec<_>>()
    });
    assert_eq!(optimised, plain, "{text}");
    optimised
}

const ANYWHERE: &str = "%at = getelementptr i64, ptr addrspace(4) %block, i32 %n";

#[test]
fn a_bounded_offset_reaches_only_its_own() {
    let cases: [(&str, &[Hidden]); 5] = [
        ("%at = getelementptr i8, ptr addrspace(4) %block, i64 96", &[HeapV1]),
        (
            "%offset = select i1 %c, i64 48, i64 88
             %at = getelementptr i8, ptr addrspace(4) %block, i64 %offset",
            &[MultigridSyncArg],
        ),
        (
            "%axis = and i32 %n, 3
             %offsets = getelementptr i8, ptr addrspace(4) %block, i64 40
             %at = getelementptr i64, ptr addrspace(4) %offsets, i32 %axis",
            &[],
        ),
        (
            "%which = and i32 %n, 1
             %queues = getelementptr i8, ptr addrspace(4) %block, i64 104
             %at = getelementptr i64, ptr addrspace(4) %queues, i32 %which",
            &[DefaultQueue, CompletionAction],
        ),
        (
            "br i1 %c, label %far, label %join
             far:
               %queue = getelementptr i8, ptr addrspace(4) %block, i64 200
               store volatile i8 0, ptr addrspace(1) %out
               br label %join
             join:
               %at = phi ptr addrspace(4) [%block, %entry], [%queue, %far]",
            &[QueuePtr],
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(services(body, "", ""), expected, "{body}");
    }
}

#[test]
fn an_address_out_of_sight_reaches_all() {
    let identity = "define internal ptr addrspace(4) @same(ptr addrspace(4) %p) noinline {
          ret ptr addrspace(4) %p
        }";
    let bodies = [
        ANYWHERE,
        "%at = call ptr addrspace(4) @same(ptr addrspace(4) %block)",
        "store volatile ptr addrspace(4) %block, ptr addrspace(1) %out
         %at = load volatile ptr addrspace(4), ptr addrspace(1) %out",
        "br label %loop
         loop:
           %at = phi ptr addrspace(4) [%block, %entry], [%next, %loop]
           %next = getelementptr i8, ptr addrspace(4) %at, i64 8
           %more = load volatile i1, ptr addrspace(1) %out
           br i1 %more, label %loop, label %exit
         exit:",
    ];
    for body in bodies {
        assert_eq!(services(body, "", identity), SERVICES, "{body}");
    }
}

#[test]
fn a_callee_reads_for_its_kernel() {
    let callee = "define internal ptr addrspace(4) @hostcall() noinline {
          %block = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          %slot = getelementptr i8, ptr addrspace(4) %block, i64 80
          %buffer = load ptr addrspace(4), ptr addrspace(4) %slot
          ret ptr addrspace(4) %buffer
        }";
    assert_eq!(services("%at = call ptr addrspace(4) @hostcall()", "", callee), [HostcallBuffer]);
}

#[test]
fn promises_rule_services_out() {
    let promises = [
        "hostcall-ptr",
        "multigrid-sync-arg",
        "heap-ptr",
        "default-queue",
        "completion-action",
        "queue-ptr",
    ];
    for (promise, unused) in promises.into_iter().zip(SERVICES) {
        let others: Vec<_> = SERVICES.into_iter().filter(|&service| service != unused).collect();
        assert_eq!(services(ANYWHERE, &format!("\"amdgpu-no-{promise}\""), ""), others);
    }
}

#[test]
fn the_printf_buffer_comes_with_its_formats() {
    let formats = "!llvm.printf.fmts = !{!0}\n!0 = !{!\"1:0:text\"}";
    assert_eq!(services(ANYWHERE, "", formats)[0], PrintfBuffer);
}

#[test]
fn a_constant_offset_may_pass_the_explicit_arguments() {
    let segment = "%segment = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
        %at = getelementptr i8, ptr addrspace(4) %segment";
    assert_eq!(services(&format!("{segment}, i32 {}", 16 + 96), "", ""), [HeapV1]);
    assert_eq!(services(&format!("{segment}, i32 %n"), "", ""), []);
}
