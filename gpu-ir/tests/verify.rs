//! Each rule of the verifier, broken once.

use halfwave_gpu_ir::{parse, verify};

/// Verifies `text`, in which `; here` marks the line of the error.
#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    let error = parse(text).and_then(|module| verify(&module)).expect_err(cause);
    assert!(error.message().contains(cause), "{error}");
    let line = text.lines().position(|line| line.ends_with("; here")).unwrap() + 1;
    assert_eq!(error.location().unwrap().line as usize, line, "{error}");
}

#[test]
fn instructions() {
    let cases = [
        ("", "v9 = iadd v0, v1", "has type i64"),
        ("fn0 = %missing()", "call fn0()", "not an intrinsic or a function"),
        ("fn0 = %bf16_neg(i32) -> i32", "v9 = call fn0(v0)", "its signature is (bf16) -> bf16"),
        ("fn0 = %gpu_barrier()", "v9 = func_addr.i64 fn0", "can only be called"),
        ("fn0 = %gpu_sleep(i32)", "call fn0(v0)", "must be a valid constant"),
        ("fn0 = %gpu_fence(i32, i32)", "call fn0(v5, v2)", "ordering of %gpu_fence"),
        ("fn0 = %gpu_aperture(i32) -> i32", "v9 = call fn0(v4)", "3 (LDS) or 5 (private)"),
        ("fn0 = %gpu_load_volatile(i64, i32) -> i8", "v9 = call fn0(v1, v2)", "space of"),
        ("fn0 = %gpu_load_volatile(i64, i32) -> i8", "v9 = call fn0(v1, v5)", "must be i32"),
        (
            "fn0 = %gpu_memcpy(i64, i64, i32, i32, i32)",
            "call fn0(v1, v1, v0, v3, v5)",
            "must be i32",
        ),
        ("fn0 = %gpu_memset(i64, i8, i32, i32)", "call fn0(v1, v6, v0, v4)", "cannot be written"),
        (
            "fn0 = %gpu_atomic_rmw(i32, f32, i32, i32, i32, i32) -> f32",
            "v9 = call fn0(v0, v7, v2, v5, v2, v2)",
            "sub takes an integer, not f32",
        ),
        ("fn0 = %f(i32)", "call fn0(v0)", "but defined as"),
        ("fn0 = %f(i32 sarg(4), i64)", "call fn0(v0, v1)", "but defined as"),
        ("fn0 = %entry()", "call fn0()", "cannot be called"),
        ("region0 = 3 \"lds\"", "v9 = load.i8 region0 v1", "lds memory must be i32"),
        ("region0 = 4 \"constant\"", "store region0 v0, v1", "cannot be written"),
        ("region0 = 9 \"other\"", "v9 = load.i8 region0 v1", "not an address space"),
        ("gv0 = symbol %shared", "v9 = symbol_value.i64 gv0", "lds memory must be i32"),
    ];
    for (declaration, instruction, cause) in cases {
        let text = format!(
            ";! lds %shared size=4
            function %f(i32, i64) {{
                {declaration}
            block0(v0: i32, v1: i64):
                v2 = iconst.i32 2
                v3 = iconst.i32 1
                v4 = iconst.i32 4
                v5 = iconst.i32 5
                v6 = iconst.i8 0
                v7 = f32const 0.0
                {instruction} ; here
                return
            }}
            function %entry() {{
                ;! kernel
            block0:
                return
            }}"
        );
        assert_refused(&text, cause);
    }
}

#[test]
fn functions() {
    let cases = [
        (";! kernel", "cannot return a value"),
        (";! param 0 pointer=global", "so it is i64"),
        (";! param 0 by_reference=4", "only kernels"),
        (";! name=\"\"", "cannot be a symbol's name"),
        (";! name=\"a\\00\"", "cannot be a symbol's name"),
        ("sig0 = (i32 sarg(6))", "multiple of 4"),
        ("sig0 = (i64 sarg(8))", "must be an i32"),
        ("gv0 = symbol %missing", "not a variable of the module"),
    ];
    for (line, cause) in cases {
        assert_refused(
            &format!("function %f(i32) -> i32 {{ ; here\n{line}\nblock0(v0: i32):\nreturn v0\n}}"),
            cause,
        );
    }
    for size in ["workgroup_size=64,32,1", "workgroup_size=0,1,1", "max_workgroup_size=1025"] {
        assert_refused(
            &format!("function %k() {{ ; here\n;! kernel {size}\nblock0:\nreturn\n}}"),
            "1 to 1024",
        );
    }
}

#[test]
fn variables() {
    assert_refused(";! constant %a size=1 bytes=0102 ; here", "more than 1 bytes");
    assert_refused(";! constant %a size=8 address=1,%a,0 ; here", "more than 8 bytes");
    assert_refused(";! constant %a size=16 address=0,%a,0 address=7,%a,0 ; here", "overlap");
    assert_refused(";! lds %a bytes=01 ; here", "no initial value");
    assert_refused(";! lds %a\n;! lds %a ; here", "defined twice");
    assert_refused(";! lds %a\n;! lds %b name=\"a\" ; here", "defined twice");
}

#[test]
fn kernels() {
    let kernel = |words| format!("function %k() {{ ; here\n;! kernel {words}\nblock0:\nreturn\n}}");
    assert_refused(&kernel("workgroup_size=64,1,1 max_workgroup_size=32"), "is larger than");
    assert_refused(&format!(";! lds %a name=\"k.kd\"\n{}", kernel("")), "descriptor");
}

#[test]
fn an_identifier_names_one_symbol() {
    let function = |name| format!("\n;! name=\"{name}\"\nblock0:\nreturn\n}}\n");
    let text = format!("function %f() {{{}function %f() {{ ; here{}", function("a"), function("b"));
    assert_refused(&text, "%f is defined twice");
}

#[test]
fn a_block_is_at_fault_on_its_last_line() {
    assert_refused("function %f() {\nblock0:\nnop\nnop ; here\n}", "terminator");
}

#[test]
fn a_block_with_many_parameters_is_still_checked() {
    let params: Vec<_> = (0..100).map(|number| format!("v{number}: i32")).collect();
    let header =
        format!("function %f({}) {{\nblock0({}):", ["i32"; 100].join(","), params.join(","));
    verify(&parse(&format!("{header}\nreturn\n}}")).unwrap()).unwrap();
    assert_refused(&format!("{header}\nreturn v99 ; here\n}}"), "must match function signature");
}

#[test]
fn an_alias_names_bytes_that_are_kept() {
    let symbols =
        ";! global %kept size=4 export\n;! global %unkept size=4\n;! lds %tile size=4 export";
    let cases = [
        (r#"%unkept name="a""#, "exports or retains"),
        (r#"%tile name="a""#, "in LDS"),
        (r#"%kept name="a" part=2,5"#, "lies outside"),
        (r#"%kept name="a" part=2,1"#, "lies outside"),
        (r#"%f name="a" part=0,4"#, "part of a function"),
        (r#"%kept name="f""#, "defined twice"),
        (r#"%missing name="a""#, "not defined"),
        ("%kept", "expected"),
    ];
    for (alias, cause) in cases {
        let text = format!(";! alias {alias}\n{symbols}\nfunction %f() {{\nblock0:\n return\n}}");
        let error = parse(&text).and_then(|module| verify(&module)).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
        assert_eq!(error.location().unwrap().line, 1, "{error}");
    }
}
