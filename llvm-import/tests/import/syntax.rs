//! The spellings that different versions of LLVM and different front ends print.

use crate::{function, result, result_with};

#[test]
fn float_literals() {
    let cases = [
        ("float 1.500000e+00", 0x3fc0_0000),
        ("float 1e-1", 0x3dcc_cccd),
        ("float -0.0", 0x8000_0000),
        ("float 0x3FB99999A0000000", 0x3dcc_cccd),
        ("float 0x36A0000000000000", 1),
        ("float 0x7FF0000020000000", 0x7f80_0001),
        ("float 0xFFF8000000000000", 0xffc0_0000),
        ("float f0x00000003", 3),
        ("float +0x1.8p1", 0x4040_0000),
        ("float -inf", 0xff80_0000),
        ("float +snan(0x1)", 0x7f80_0001),
        ("half 0xH7BFF", 0x7bff),
        ("half 65504.0", 0x7bff),
        ("half 0x3FF0000000000000", 0x3c00),
        ("half -qnan", 0xfe00),
        ("bfloat +nan(0x3F)", 0x7fff),
        ("bfloat 0xRC000", 0xc000),
        ("bfloat 1.00390625000000000000001", 0x3f81),
        ("double 0x7FF0000000000001", 0x7ff0_0000_0000_0001),
        ("double 2.5", 0x4004_0000_0000_0000),
    ];
    for (literal, expected) in cases {
        let bits = match literal.split(' ').next() {
            Some("double") => 64,
            Some("float") => 32,
            _ => 16,
        };
        assert_eq!(
            result(bits, &format!("%r = bitcast {literal} to i{bits}")),
            expected,
            "{literal}"
        );
    }
}

#[test]
fn integer_literals() {
    for (literal, expected) in [("-1", 0xffff), ("65535", 0xffff), ("u0x1F", 31), ("s0x0F", 0xffff)]
    {
        assert_eq!(result(16, &format!("%r = freeze i16 {literal}")), expected, "{literal}");
    }
}

#[test]
fn typed_pointers_and_old_constant_expressions() {
    let others = "%node = type { %node*, void (i32, ...)*, i32 }
        @n = addrspace(1) global %node { %node* null, void (i32, ...)* null, i32 6 }
        define i32 @half(i32 addrspace(1)* nocapture %p) {
          %x = load i32, i32 addrspace(1) * %p
          %y = call half @llvm.fabs.half(half 1.0)
          ret i32 %x
        }";
    let body = "%x = call i32 (i32 addrspace(1)*) @half(i32 addrspace(1)* getelementptr (%node, %node addrspace(1)* @n, i32 0, i32 2))
        %r = mul i32 %x, select (i1 icmp ult (i32 1, i32 2), i32 add (i32 3, i32 4), i32 0)";
    assert_eq!(result_with(others, body, "i32", 4), 42);
}

#[test]
fn values_without_names_are_counted() {
    let others = "define i32 @f(i32, i32 %named, i32) {
          add i32 %0, %1
          br label %4
          mul i32 %3, %named
          %\"5\" = add i32 %5, 1
          %2000000 = add i32 %\"5\", %5
          ret i32 %2000000
        }";
    assert_eq!(result_with(others, "%r = call i32 @f(i32 1, i32 10, i32 2)", "i32", 4), 61);
}

#[test]
fn debug_information_and_unknown_promises_are_skipped() {
    let others = r#"
        $f = comdat any
        declare !dbg !3 void @llvm.dbg.value(metadata, metadata, metadata) nounwind "a"="b" #1
        define linkonce_odr hidden noundef nofpclass(nan inf) float @f(float noundef shiny(1, "(") %x)
            local_unnamed_addr #0 comdat align 4 !dbg !3 !odd !{!"}"} {
          call void @llvm.dbg.value(metadata float %later, metadata !3, metadata !DIExpression(DW_OP_deref)), !dbg !4
            #dbg_value(!DIArgList(float %x), !3, !DIExpression(), !4)
          call void @llvm.assume(i1 true) [ "align"(ptr null, i64 8) ]
          %later = tail call fast float @llvm.fabs.f32(float %x) nounwind readnone #1, !unheard.of !4
          ret float %later /* the end */, !dbg !4
        }
        attributes #0 = { brand_new memory(argmem: read) "key"="} ;" alignstack=8 }
        attributes #1 = { nounwind }
        !3 = distinct !DISubprogram(name: "f(", ; a comment with )
                                    flags: DIFlagA | DIFlagB)
        !4 = !{}"#;
    assert_eq!(result_with(others, "%r = call float @f(float -2.0)", "float", 4), 0x4000_0000);
}

#[test]
fn names_stay_text() {
    let text = "\u{feff}define void @\"größe \\22a\\22\\0A\"(i32 %\"é\") {\r\n\"the start\":\r\n  ret void\r\n}\r\n";
    let function = function(text);
    assert_eq!(function.name, "größe \"a\"\n");
    let layout = &function.body.layout;
    let insts = layout.blocks().flat_map(|block| layout.block_insts(block));
    assert_eq!(insts.map(|inst| function.lines[inst]).collect::<Vec<_>>(), [3]);
}

#[test]
fn a_carriage_return_ends_a_comment() {
    assert_eq!(function("; a comment\rdefine void @f() { ret void }").name, "f");
}
