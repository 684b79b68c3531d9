//! Vectors, aggregates, memory, control flow and calls, each with the value that LLVM defines.

use crate::{function, import, output, result, result_with};
use halfwave_evaluator::{Evaluator, Options, StopKind};
use halfwave_gpu_ir::Flags;

fn sequence(count: u32, ty: &str) -> String {
    let elements: Vec<_> = (0..count).map(|lane| format!("{ty} {}", 10 + lane)).collect();
    format!("<{count} x {ty}> <{}>", elements.join(", "))
}

#[test]
fn variable_indices_reach_every_element() {
    for (count, bits) in
        [(2, 16), (3, 16), (4, 8), (4, 16), (6, 16), (12, 8), (5, 32), (3, 64), (3, 7)]
    {
        let (ty, vector) = (format!("<{count} x i{bits}>"), sequence(count, &format!("i{bits}")));
        for lane in 0..count {
            let index = format!("%i = add i64 {lane}, 0\n");
            let extracted = result(bits, &format!("{index}%r = extractelement {vector}, i64 %i"));
            assert_eq!(extracted, u128::from(10 + lane));
            for read in 0..count {
                let body = format!(
                    "{index}%v = insertelement {vector}, i{bits} 99, i64 %i\n%r = extractelement {ty} %v, i32 {read}"
                );
                assert_eq!(
                    result(bits, &body),
                    if read == lane { 99 } else { u128::from(10 + read) }
                );
            }
        }
    }
}

#[test]
fn shuffles_take_lanes_of_both_operands() {
    let body = "%a = add <3 x i8> <i8 1, i8 2, i8 3>, splat (i8 16)
        %s = shufflevector <3 x i8> %a, <3 x i8> <i8 4, i8 5, i8 6>, <4 x i32> <i32 2, i32 poison, i32 4, i32 0>
        %t = insertelement <4 x i8> %s, i8 -1, i64 1
        %r = bitcast <4 x i8> %t to i32";
    assert_eq!(result(32, body), 0x1105_ff13);
}

#[test]
fn a_vector_is_built_once_where_it_is_defined() {
    let text = "define <2 x half> @f(half %a, half %b, i1 %c) {
          %v = insertelement <2 x half> poison, half %a, i32 0
          %w = insertelement <2 x half> %v, half %b, i32 1
          br i1 %c, label %one, label %other
        one:
          ret <2 x half> %w
        other:
          %n = fneg <2 x half> %w
          ret <2 x half> %n
        }";
    assert_eq!(halfwave_gpu_ir::print(&import(text)).matches("insertlane").count(), 2);
}

#[test]
fn wide_vectors_split_into_pieces() {
    let body = format!(
        "%w = zext {} to <100 x i64>
        %m = mul <100 x i64> %w, %w
        %r = call i64 @llvm.vector.reduce.add.v100i64(<100 x i64> %m)",
        sequence(100, "i16")
    );
    assert_eq!(result(64, &body), (10..110).map(|n| n * n).sum());
}

#[test]
fn a_float_reduction_keeps_its_order() {
    let body = "%r = call float @llvm.vector.reduce.fadd(float 16777216.0, <3 x float> <float 1.0, float 1.0, float -16777216.0>)";
    assert_eq!(result_with("", body, "float", 4), 0);
}

#[test]
fn bf16_rounds_to_nearest_even() {
    let bf16 = |body| result_with("", body, "bfloat", 2);
    assert_eq!(bf16("%r = fadd bfloat 1.0, 0xR3BC0"), 0x3f81);
    assert_eq!(bf16("%r = sitofp i32 16842753 to bfloat"), 0x4b81);
    assert_eq!(bf16("%r = sitofp i1 true to bfloat"), 0xbf80);
    assert_eq!(bf16("%r = call bfloat @_Z4signDF16b(bfloat -3.0)"), 0xbf80);
    let body = "%r = fptrunc <3 x float> <float 1.0, float -2.0, float 1.01171875> to <3 x bfloat>";
    assert_eq!(result_with("", body, "<3 x bfloat>", 6), 0x3f82_c000_3f80);
}

#[test]
fn float_predicates() {
    let names = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
    for ty in ["bfloat", "half", "float", "double"] {
        for (relations, name) in names.split(' ').enumerate() {
            for (bit, right) in ["2.0", "1.0", "3.0", "+qnan"].iter().enumerate() {
                let holds = result(1, &format!("%r = fcmp {name} {ty} 2.0, {right}"));
                assert_eq!(holds as usize, relations >> bit & 1, "{name} {ty} {right}");
            }
        }
    }
}

#[test]
fn offsets_follow_the_data_layout() {
    let types = "%outer = type { i8, %inner, <{ i8, i64 }>, <3 x i16>, i128, [3 x i24] }
                 %inner = type { i16, [2 x double] }";
    let cases = [
        ("i32 0, i32 1", 8),
        ("i32 0, i32 1, i32 1, i8 %one", 24),
        ("i32 0, i32 2, i32 1", 33),
        ("i32 0, i32 3, i32 2", 52),
        ("i32 0, i32 4", 56),
        ("i32 0, i32 5, i64 2", 80),
        ("i8 %one", 88),
        ("i8 -1", -88i64 as u64),
        ("i1 true", -88i64 as u64),
    ];
    for (indices, offset) in cases {
        let body = format!("%one = add i8 1, 0\n%r = getelementptr %outer, ptr null, {indices}");
        assert_eq!(result_with(types, &body, "ptr", 8), offset.into(), "{indices}");
    }
    let body = "%p = getelementptr i32, ptr addrspace(3) null, <2 x i64> <i64 1, i64 -1>
                %r = ptrtoint <2 x ptr addrspace(3)> %p to <2 x i32>";
    assert_eq!(result_with("", body, "<2 x i32>", 8), 0xffff_fffc_0000_0004);
}

#[test]
fn a_store_leaves_padding_alone() {
    let text = "define void @test(ptr addrspace(1) %out) {
          %s = insertvalue {i8, [2 x i24], <3 x i8>} {i8 1, [2 x i24] [i24 2, i24 3], <3 x i8> splat (i8 4)}, i24 -2, 1, 1
          store {i8, [2 x i24], <3 x i8>} %s, ptr addrspace(1) %out
          ret void
        }";
    let gap = 0xaa;
    assert_eq!(
        output(text, 16),
        [1, gap, gap, gap, 2, 0, 0, gap, 254, 255, 255, gap, 4, 4, 4, gap]
    );
}

#[test]
fn initial_values_hold_addresses() {
    let globals = r#"
        @table = internal addrspace(4) constant { i8, ptr, ptr } {
          i8 1,
          ptr addrspacecast (ptr addrspace(4) getelementptr inbounds ([4 x i8], ptr addrspace(4) @text, i64 0, i64 2) to ptr),
          ptr @other_name }
        @text = private addrspace(4) constant [4 x i8] c"a\\\07\00"
        @other_name = internal alias i8 (i8), ptr @double
        define internal i8 @double(i8 %x) {
          %y = shl i8 %x, 1
          ret i8 %y
        }"#;
    let body = "%t = load { i8, ptr, ptr }, ptr addrspace(4) @table
        %p = extractvalue { i8, ptr, ptr } %t, 1
        %f = extractvalue { i8, ptr, ptr } %t, 2
        %x = load i8, ptr %p
        %g = addrspacecast ptr %f to ptr addrspace(1)
        %r = call addrspace(1) i8 %g(i8 %x)";
    assert_eq!(result_with(globals, body, "i8", 1), 14);
}

#[test]
fn null_stays_null_between_spaces() {
    let body = "%r = addrspacecast ptr null to ptr addrspace(5)";
    assert_eq!(result_with("", body, "ptr addrspace(5)", 4), 0xffff_ffff);
    let body =
        "%p = inttoptr i32 -1 to ptr addrspace(3)\n%r = addrspacecast ptr addrspace(3) %p to ptr";
    assert_eq!(result_with("", body, "ptr", 8), 0);
}

#[test]
fn copies_and_fills() {
    let body = "%a = alloca [8 x i8]
        %b = alloca i64, addrspace(5)
        call void @llvm.memset.p0.i64(ptr %a, i8 7, i64 8, i1 false)
        store i16 513, ptr %a
        %next = getelementptr i8, ptr %a, i32 1
        call void @llvm.memmove.p0.p0.i32(ptr %next, ptr %a, i32 3, i1 false)
        call void @llvm.memcpy.p5.p0.i64(ptr addrspace(5) align 8 %b, ptr %a, i64 8, i1 false)
        %r = load volatile i64, ptr addrspace(5) %b";
    for volatile in ["false", "true"] {
        assert_eq!(result(64, &body.replace("false", volatile)), 0x0707_0707_0702_0101);
    }
}

#[test]
fn atomics() {
    let body = r#"store atomic i32 5, ptr addrspace(1) %out syncscope("agent-one-as") release, align 4
        %old = atomicrmw volatile max ptr addrspace(1) %out, i32 9 syncscope("workgroup") monotonic
        %miss = cmpxchg ptr addrspace(1) %out, i32 %old, i32 1 release acquire
        %hit = cmpxchg weak ptr addrspace(1) %out, i32 9, i32 64 seq_cst monotonic, align 4
        fence syncscope("wavefront") acquire
        %float = atomicrmw xchg ptr addrspace(1) %out, float 1.0 acq_rel
        %missed = extractvalue { i32, i1 } %miss, 1
        %bits = bitcast float %float to i32
        %r = select i1 %missed, i32 0, i32 %bits"#;
    assert_eq!(result(32, body), 64);
}

#[test]
fn masked_accesses_touch_only_their_lanes() {
    let body = "call void @llvm.masked.store(<4 x i8> <i8 1, i8 2, i8 3, i8 4>, ptr addrspace(1) %out, i32 1, <4 x i1> <i1 1, i1 0, i1 1, i1 0>)
        %v = call <8 x i8> @llvm.masked.load(ptr addrspace(1) align 1 %out, <8 x i1> bitcast (i8 7 to <8 x i1>), <8 x i8> splat (i8 9))
        %r = call <4 x i8> @llvm.vector.extract(<8 x i8> %v, i64 0)";
    assert_eq!(result_with("", body, "<4 x i8>", 4), 0x0903_aa01);
}

#[test]
fn buffer_pointers_stop_at_the_end_of_the_buffer() {
    let body = "%rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 8, i32 159744)
        %fat = addrspacecast ptr addrspace(8) %rsrc to ptr addrspace(7)
        %second = getelementptr i32, ptr addrspace(7) %fat, i32 1
        store i32 77, ptr addrspace(7) %second
        %r = call <3 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v3i32(ptr addrspace(8) %rsrc, i32 0, i32 0, i32 0)";
    assert_eq!(result_with("", body, "<3 x i32>", 12), 77 << 32 | 0xaaaa_aaaa);
}

#[test]
fn bit_fields() {
    let field = |name: &str, offset: u32, width: u32| {
        result(
            32,
            &format!(
                "%r = call i32 @llvm.amdgcn.{name}.i32(i32 u0x8000F0A5, i32 {offset}, i32 {width})"
            ),
        )
    };
    assert_eq!(field("ubfe", 4, 4), 0xa);
    assert_eq!(field("sbfe", 4, 4), 0xffff_fffa);
    assert_eq!(field("sbfe", 36, 32), 0);
    assert_eq!(field("sbfe", 28, 8), 0xffff_fff8);
    assert_eq!(
        result(32, "%r = call i32 @llvm.amdgcn.mul.i24(i32 u0x12FFFFFF, i32 3)"),
        0xffff_fffd
    );
}

#[test]
fn switches_of_any_length() {
    let arm = |value: u8| [0, 0, 0, 1, 2, 3][usize::from(value % 6)];
    for cases in [0, 1, 5, 40] {
        let listed = |value: u8| (value.wrapping_add(20) < cases) && arm(value) < 3;
        let rows: String = (0..=255)
            .filter(|&v| listed(v))
            .map(|v| format!("i8 {v}, label %a{}\n", arm(v)))
            .collect();
        for value in (0..25).chain(230..=255) {
            let body = format!(
                "switch i8 {value}, label %end [{rows}]
                a0: br label %end
                a1: br label %end
                a2: br label %end
                end: %r = phi i8 [2, %a2], [3, %entry], [0, %a0], [1, %a1]"
            );
            assert_eq!(result(8, &body), if listed(value) { arm(value) } else { 3 });
        }
    }
}

#[test]
fn blocks_come_in_any_order_and_phis_swap() {
    let body = "br label %head
        tail:
          %n.next = add i32 %n, 1
          br label %head
        dead:
          %self = call i32 @llvm.no.such.thing(i32 %self)
          br label %head
        head:
          %a = phi <3 x i8> [%b, %tail], [<i8 1, i8 2, i8 3>, %entry], [poison, %dead]
          %b = phi <3 x i8> [zeroinitializer, %entry], [%a, %tail], [poison, %dead]
          %n = phi i32 [0, %entry], [%n.next, %tail], [%self, %dead]
          %done = icmp eq i32 %n, 3
          br i1 %done, label %end, label %tail
        end:
          %r = bitcast <3 x i8> %b to i24";
    assert_eq!(result(24, body), 0x03_0201);
}

#[test]
fn arguments_and_results_survive_a_call() {
    let values = [
        ("i1", "signext", "true", 1, 1),
        ("i5", "zeroext", "21", 1, 21),
        ("i72", "", "-2", 9, (1 << 72) - 2),
        ("<3 x i8>", "", "<i8 1, i8 2, i8 3>", 3, 0x03_0201),
        ("<3 x i1>", "", "<i1 1, i1 0, i1 1>", 1, 5),
        ("{i16, <1 x half>}", "", "{i16 7, <1 x half> <half 1.0>}", 4, 0x3c00_0007),
    ];
    for (ty, extension, value, bytes, expected) in values {
        let callee =
            format!("define {extension} {ty} @same({ty} {extension} %x) {{ ret {ty} %x }}");
        let body = format!("%r = call {extension} {ty} @same({ty} {extension} {value})");
        assert_eq!(result_with(&callee, &body, ty, bytes), expected, "{ty}");
    }
}

#[test]
fn a_large_result_goes_through_memory() {
    let callee = format!("define <40 x i32> @many() {{ ret {} }}", sequence(40, "i32"));
    let body = "%v = call <40 x i32> @many()\n%r = extractelement <40 x i32> %v, i32 39";
    assert_eq!(result_with(&callee, body, "i32", 4), 49);
}

#[test]
fn a_byval_callee_changes_only_its_copy() {
    let callee = "define i32 @take(ptr addrspace(5) byval(i32) %p) {
          %x = load i32, ptr addrspace(5) %p
          store i32 0, ptr addrspace(5) %p
          ret i32 %x
        }";
    let body = "%p = alloca i32, addrspace(5)
        store i32 21, ptr addrspace(5) %p
        %a = call i32 @take(ptr addrspace(5) byval(i32) %p)
        %b = load i32, ptr addrspace(5) %p
        %r = add i32 %a, %b";
    assert_eq!(result_with(callee, body, "i32", 4), 42);
}

#[test]
fn a_frozen_value_rests_on_no_promise() {
    assert_eq!(result(8, "%a = add nuw i8 200, 100\n%b = xor i8 %a, 1\n%r = freeze i8 %b"), 45);
    assert_eq!(result(8, "%f = freeze i8 poison\n%r = sub i8 %f, %f"), 0);
    let through_a_later_block = "br label %head
        head:
          %p = phi i8 [200, %entry], [%next, %tail]
          %r = freeze i8 %p
          %again = icmp eq i8 %r, 200
          br i1 %again, label %tail, label %end
        tail:
          %next = add nuw i8 %p, 100
          br label %head
        end:";
    assert_eq!(result(8, through_a_later_block), 44);
    for (ty, bytes) in [("i128", 16), ("<2 x half>", 4)] {
        let body =
            format!("br label %end\nend: %p = phi {ty} [undef, %entry]\n%r = freeze {ty} %p");
        assert_eq!(result_with("", &body, ty, bytes), 0);
    }
}

#[test]
fn empty_members_take_no_room() {
    let ty = "{ {}, i8, [9 x {}], [0 x i16], [2 x { {}, i8 }], {} }";
    let body = format!(
        "store i32 u0x04030201, ptr addrspace(1) %out
        %all = load {ty}, ptr addrspace(1) %out
        %r = extractvalue {ty} %all, 4, 1, 1"
    );
    assert_eq!(result_with("", &body, "i8", 4), 0x0403_0204);
}

#[test]
fn parts_of_vectors_move() {
    let body = "%v = call <4 x i8> @llvm.vector.insert(<4 x i8> splat (i8 9), <2 x i8> <i8 1, i8 2>, i64 2)
        %r = call <4 x i8> @llvm.vector.reverse.v4i8(<4 x i8> %v)";
    assert_eq!(result_with("", body, "<4 x i8>", 4), 0x0909_0102);
}

#[test]
fn a_trap_stops_but_unreachable_is_a_promise() {
    for end in ["unreachable", "ret void"] {
        let module = import(&format!("define void @f() {{ call void @llvm.trap()\n{end} }}"));
        let stop = Evaluator::new(&module, Options::default()).call("f", &[]).unwrap_err();
        assert_eq!(stop.kind, StopKind::Trap);
    }
    let never = function("define void @f() { unreachable }");
    assert!(never.facts.values().any(|facts| facts.has(Flags::UNREACHABLE)));
}

#[test]
fn integer_powers() {
    for exponent in [0, 1, 2, 3, 10, -1, -3, i32::MIN] {
        let expected = u128::from((-2f64).powi(exponent).to_bits());
        for operand in [&exponent.to_string(), "%n"] {
            let body = format!(
                "%n = add i32 {exponent}, 0\n%r = call double @llvm.powi(double -2.0, i32 {operand})"
            );
            assert_eq!(result_with("", &body, "double", 8), expected, "{body}");
        }
    }
    // The power overflows a `half`, but its reciprocal does not underflow.
    assert_eq!(result_with("", "%r = call half @llvm.powi(half 2.0, i32 -24)", "half", 2), 1);
}

#[test]
fn the_first_element_that_is_set() {
    for (mask, first) in [(0b0000, 4), (0b0001, 0), (0b1100, 2), (0b1000, 3)] {
        let body = format!(
            "%v = bitcast i4 {mask} to <4 x i1>
             %r = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> %v, i1 false)"
        );
        assert_eq!(result(64, &body), first);
    }
}

#[test]
fn atomic_subtractions_and_extremes() {
    let cases = [
        ("usub_cond", "i32 5", "i32 3", 2),
        ("usub_cond", "i32 5", "i32 6", 5),
        ("usub_sat", "i32 5", "i32 3", 2),
        ("usub_sat", "i32 5", "i32 6", 0),
        ("fminimum", "float 0.0", "float -0.0", 0x8000_0000),
        ("fmaximum", "float 1.0", "float 2.0", 0x4000_0000),
    ];
    for (op, old, operand, new) in cases {
        let body = format!(
            "store {old}, ptr addrspace(1) %out
             %old = atomicrmw {op} ptr addrspace(1) %out, {operand} monotonic
             %r = load i32, ptr addrspace(1) %out"
        );
        assert_eq!(result(32, &body), new, "{body}");
    }
}

#[test]
fn fractional_and_whole_parts() {
    for (value, parts) in
        [("-2.5", [-0.5, -2.0]), ("-3.0", [-0.0, -3.0]), ("+inf", [0.0, f32::INFINITY])]
    {
        let body = format!("%r = call {{float, float}} @llvm.modf.f32(float {value})");
        let [fraction, whole] = parts.map(|part| u128::from(part.to_bits()));
        assert_eq!(result_with("", &body, "{float, float}", 8), whole << 32 | fraction, "{value}");
    }
}

#[test]
fn enabled_lanes_are_packed_in_memory() {
    let body = "store i32 0, ptr addrspace(1) %out
        call void @llvm.masked.compressstore(<4 x i8> <i8 1, i8 2, i8 3, i8 4>, ptr addrspace(1) %out, <4 x i1> <i1 0, i1 1, i1 0, i1 1>)
        %v = call <4 x i8> @llvm.masked.expandload(ptr addrspace(1) %out, <4 x i1> <i1 1, i1 0, i1 1, i1 1>, <4 x i8> splat (i8 9))
        %r = bitcast <4 x i8> %v to i32";
    assert_eq!(result(32, body), 0x0004_0902);
}
