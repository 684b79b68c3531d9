//! Pointers of address spaces 7 and 8 as values, and what is reached through them.

use crate::{assert_refused, output, result};
use halfwave_gpu_ir::ErrorKind::Unsupported;

/// `%buffer` covers 1,024 bytes at `%out`, and `%fifth` is its fifth byte.
const BUFFER: &str = "
    %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %out, i16 0, i64 1024, i32 159744)
    %buffer = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
    %fifth = getelementptr i8, ptr addrspace(7) %buffer, i32 4";

fn with_buffer(bits: u32, body: &str) -> u128 {
    result(bits, &format!("{BUFFER}\n{body}"))
}

#[test]
fn comparisons_see_the_resource_and_the_offset() {
    let cases = [
        ("eq ptr addrspace(7) %buffer, null", 0),
        ("eq ptr addrspace(7) %buffer, addrspacecast (ptr null to ptr addrspace(7))", 0),
        ("eq ptr addrspace(7) null, addrspacecast (ptr null to ptr addrspace(7))", 1),
        ("ne ptr addrspace(7) %buffer, %fifth", 1),
        ("ult ptr addrspace(7) %buffer, %fifth", 1),
        ("uge ptr addrspace(7) %buffer, %fifth", 0),
        ("ne ptr addrspace(8) %resource, null", 1),
    ];
    for (comparison, holds) in cases {
        assert_eq!(with_buffer(1, &format!("%r = icmp {comparison}")), holds, "{comparison}");
    }
}

#[test]
fn the_offset_is_the_low_word_as_an_integer_and_in_memory() {
    assert_eq!(with_buffer(32, "%r = ptrtoaddr ptr addrspace(7) %fifth to i32"), 4);
    let size = "%s = lshr i160 %n, 96\n%r = trunc i160 %s to i32";
    assert_eq!(
        with_buffer(32, &format!("%n = ptrtoint ptr addrspace(7) %fifth to i160\n{size}")),
        1024
    );
    let reloaded = "%slot = alloca ptr addrspace(7), addrspace(5)
        store ptr addrspace(7) %fifth, ptr addrspace(5) %slot
        %n = load i160, ptr addrspace(5) %slot
        %back = inttoptr i160 %n to ptr addrspace(7)
        %r = icmp eq ptr addrspace(7) %back, %fifth";
    assert_eq!(with_buffer(1, reloaded), 1);
    let masked = "%p = call ptr addrspace(7) @llvm.ptrmask(ptr addrspace(7) %fifth, i32 -8)
        %r = icmp eq ptr addrspace(7) %p, %buffer";
    assert_eq!(with_buffer(1, masked), 1);
}

fn written(body: &str, length: usize) -> Vec<u8> {
    output(
        &format!(
            "define void @test(ptr addrspace(1) %out) {{\nentry:{BUFFER}\n{body}\nret void }}"
        ),
        length,
    )
}

#[test]
fn a_loop_walks_a_buffer() {
    let body = "br label %loop
      loop:
        %at = phi ptr addrspace(7) [%buffer, %entry], [%next, %loop]
        %n = ptrtoint ptr addrspace(7) %at to i8
        store i8 %n, ptr addrspace(7) %at
        %next = getelementptr i8, ptr addrspace(7) %at, i32 1
        %done = icmp eq ptr addrspace(7) %next, %fifth
        br i1 %done, label %end, label %loop
      end:";
    assert_eq!(written(body, 5), [0, 1, 2, 3, 0xaa]);
}

#[test]
fn vectors_of_pointers() {
    let body = "%p = getelementptr i8, ptr addrspace(7) %buffer, <2 x i32> <i32 3, i32 0>
        %slot = alloca <2 x ptr addrspace(7)>, addrspace(5)
        store <2 x ptr addrspace(7)> %p, ptr addrspace(5) %slot
        %q = load <2 x ptr addrspace(7)>, ptr addrspace(5) %slot
        %next = getelementptr i8, <2 x ptr addrspace(7)> %q, i32 1
        call void @llvm.masked.scatter(<2 x i8> <i8 1, i8 2>, <2 x ptr addrspace(7)> %next, <2 x i1> splat (i1 true))
        %second = getelementptr i8, ptr addrspace(5) %slot, i32 20
        %first = load ptr addrspace(7), ptr addrspace(5) %second, align 4
        %same = insertelement <2 x ptr addrspace(7)> zeroinitializer, ptr addrspace(7) %fifth, i32 0
        %equal = icmp eq <2 x ptr addrspace(7)> %next, %same
        %bits = bitcast <2 x i1> %equal to i2
        %byte = zext i2 %bits to i8
        store i8 %byte, ptr addrspace(7) %first";
    assert_eq!(written(body, 5), [1, 2, 0xaa, 0xaa, 1]);
}

/// Volatile transfers take the same paths as those through a buffer.
#[test]
fn copies_and_fills_of_any_length() {
    let pattern: Vec<u8> = (0..700).map(|at| (at % 251) as u8).collect();
    let text: String = pattern.iter().map(|byte| format!("\\{byte:02X}")).collect();
    let routes = [("ptr addrspace(7)", "%buffer", false), ("ptr addrspace(1)", "%out", true)];
    for (pointer, base, volatile) in routes {
        for (length, operand) in
            [0, 7, 256, 300, 309].into_iter().flat_map(|n| [(n, n.to_string()), (n, "%n".into())])
        {
            let run = |call: &str| {
                let body = format!(
                    "store [700 x i8] c\"{text}\", ptr addrspace(1) %out
                     %n = add i64 {length}, 0
                     %near = getelementptr i8, {pointer} {base}, i32 4
                     %far = getelementptr i8, {pointer} {base}, i32 350
                     call void @llvm.{call}, i64 {operand}, i1 {volatile})"
                );
                written(&body, 700)
            };
            for (name, to, from) in [("memcpy", 350, 0), ("memmove", 4, 0), ("memmove", 0, 4)] {
                let name_of = |offset| {
                    [(0, base), (4, "%near"), (350, "%far")]
                        .into_iter()
                        .find(|place| place.0 == offset)
                        .unwrap()
                        .1
                };
                let mut expected = pattern.clone();
                expected.copy_within(from..from + length, to);
                let call = format!("{name}({pointer} {}, {pointer} {}", name_of(to), name_of(from));
                assert_eq!(run(&call), expected, "{call}, {operand} of {length}");
            }
            let mut expected = pattern.clone();
            expected[4..][..length].fill(9);
            assert_eq!(run(&format!("memset({pointer} align 4 %near, i8 9")), expected);
        }
    }
}

/// Without the promise, most updates are loops of compare-and-swap.
#[test]
fn atomics_act_as_through_a_global_pointer() {
    let integers =
        "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
    let floats = "xchg fadd fsub fmax fmin fmaximum fminimum";
    let cases = [
        (integers, "i32", ["5", "3"]),
        (integers, "i64", ["-6", "12"]),
        (floats, "double", ["1.5", "-4.0"]),
        (floats, "<2 x bfloat>", ["<bfloat 1.0, bfloat 3.0>", "splat (bfloat 2.0)"]),
    ];
    for (ops, ty, [a, b]) in cases {
        for (op, promise) in
            ops.split(' ').flat_map(|op| [(op, ""), (op, ", !amdgpu.no.fine.grained.memory !{}")])
        {
            let after = |pointer: &str, old: &str, operand: &str| {
                let body = format!(
                    "store {ty} {old}, ptr addrspace(1) %out
                     %old = atomicrmw {op} {pointer}, {ty} {operand} acq_rel{promise}
                     %next = getelementptr i64, ptr addrspace(1) %out, i64 1
                     store {ty} %old, ptr addrspace(1) %next"
                );
                written(&body, 16)
            };
            for (old, operand) in [(a, b), (b, a)] {
                let expected = after("ptr addrspace(1) %out", old, operand);
                assert_eq!(
                    after("ptr addrspace(7) %buffer", old, operand),
                    expected,
                    "{op} {ty} {old}"
                );
            }
        }
    }
}

#[test]
fn what_cannot_be_done_is_refused() {
    let narrow = "define void @f(ptr addrspace(7) %p) { ^atomicrmw add ptr addrspace(7) %p, i8 1 monotonic\nret void }";
    assert_refused(narrow, Unsupported, "4 or 8 bytes");
    let cast =
        "define void @f(ptr %p) { %b = ^addrspacecast ptr %p to ptr addrspace(7)\nret void }";
    assert_refused(cast, Unsupported, "cannot convert ptr to ptr addrspace(7)");
    let kernel = "define amdgpu_kernel void ^@k({ptr addrspace(7)}) { ret void }";
    assert_refused(kernel, Unsupported, "cannot hold buffer pointers");
}
