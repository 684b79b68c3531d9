//! Each limit of `docs/limits.md` that the backend sets, passed once.

use crate::Folder;

/// Checks that `text` is refused for `cause` at a line, within the memory that [`Folder`] allows.
#[track_caller]
fn assert_file_refused(name: &str, text: &str, cause: &str) {
    let arguments = format!("compile {name} --target gfx1100 --threads 1 --no-optimize");
    let stderr = Folder::new().write(name, text).run(&arguments, 1).stderr;
    assert!(stderr.contains(cause) && stderr.contains(&format!("--> {name}:")), "{stderr}");
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    assert_file_refused("big.clif", text, cause);
}

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

/// A function with `count` parameters of type `ty`, and an empty body.
fn with_params(directives: &str, count: usize, ty: &str) -> String {
    let (types, params) = (list(count, |_| ty.into()), list(count, |i| format!("v{i}: {ty}")));
    format!("function %f({types}) {{\n{directives}\nblock0({params}):\nreturn\n}}\n")
}

/// A kernel that stores `v1`, which `code` defines, through its pointer `v0`.
fn kernel(name: &str, preamble: &str, code: &str) -> String {
    format!(
        "function %{name}(i64) {{\n;! kernel\n{preamble}\nblock0(v0: i64):\n{code}\n\
         store v1, v0\nreturn\n}}\n"
    )
}

fn with_variable(directive: &str, address: &str) -> String {
    let code = format!("v1 = symbol_value.{address} gv0");
    format!("{directive}\n{}", kernel("k", "gv0 = symbol %a", &code))
}

#[test]
fn memory() {
    let with_slot = |slot| kernel("k", slot, "v1 = stack_addr.i32 ss0");
    assert_refused(&with_slot("ss0 = explicit_slot 131057"), "a work-item can have 131056");
    assert_refused(&with_slot("ss0 = explicit_slot 4294967295"), "a work-item can have 131056");
    assert_refused(&with_slot("ss0 = explicit_slot 4, align = 131072"), "65536 bytes of alignment");
    assert_refused(&with_variable(";! lds %a size=65537", "i32"), "gfx1100 has 65536");
    assert_refused(
        &with_variable(";! lds %a size=4 align=131072", "i32"),
        "65536 bytes of alignment",
    );
    assert_refused(
        &with_variable(";! constant %a size=268435457", "i64"),
        "268435456 bytes of variables",
    );
    assert_refused(&with_variable(";! global %a size=4 align=512", "i64"), "at most 256 bytes");
}

#[test]
fn memory_in_llvm_ir() {
    let kernel = |variable: &str, code: &str| {
        format!("{variable}\ndefine amdgpu_kernel void @k() {{\n{code}\nret void\n}}")
    };
    let lds = |size: u32| {
        let variable = format!("@a = addrspace(3) global [{size} x i8] poison");
        kernel(&variable, "store volatile i8 1, ptr addrspace(3) @a")
    };
    let stack = |size: u32| {
        kernel("", &format!("%a = alloca [{size} x i8]\nstore volatile ptr %a, ptr %a"))
    };
    assert_file_refused("big.ll", &lds(65_537), "gfx1100 has 65536");
    assert_file_refused("big.ll", &stack(131_057), "a work-item can have 131056");
    for text in [lds(65_536), stack(131_056)] {
        Folder::new().write("big.ll", text).run("compile big.ll --target gfx1100", 0);
    }
}

#[test]
fn the_greatest_sizes_are_accepted() {
    for text in [
        kernel("k", "ss0 = explicit_slot 131056", "v1 = stack_addr.i32 ss0"),
        kernel("k", "", "v1 = load.i32x256 v0+4"),
        with_variable(";! lds %a size=65536 align=65536", "i32"),
        with_variable(";! global %a size=268435456 align=256", "i64"),
        with_params(";! kernel", 16_384, "i32"),
    ] {
        Folder::new().write("big.clif", text).run("compile big.clif --target gfx1100", 0);
    }
}

#[test]
fn arguments_and_results() {
    assert_refused(&with_params(";! kernel", 16_385, "i32"), "65536 bytes of kernel arguments");
    assert_refused(&with_params(";! shader", 137, "i32"), "arguments do not fit");
    assert_refused(&with_params("", 70_000, "i32"), "32768 words");
    assert_refused(&with_params("", 129, "i32x256"), "32768 words");
    let (types, results) = (list(33, |_| "i32".into()), list(33, |_| "v0".into()));
    let text = format!("function %f(i32) -> {types} {{\nblock0(v0: i32):\nreturn {results}\n}}");
    assert_refused(&text, "results do not fit");
}

#[test]
fn inline_assembly() {
    let long = format!(";! asm template=\"{}\" constraints=\"=v\"\n", "a".repeat(65_537));
    assert_refused(&long, "65536 bytes of inline assembly");
    let crowded = format!(";! asm template=\"\" constraints=\"{}\"\n", "v,".repeat(65));
    assert_refused(&crowded, "64 operands");
}

#[test]
fn instructions_behind_a_whole_wave_value() {
    let declarations =
        "fn0 = %gpu_whole_wave(i64) -> i64\nfn1 = %gpu_set_inactive(i64, i64) -> i64";
    let chain: String = (2..17_000).map(|i| format!("v{} = bxor v{i}, v0\n", i + 1)).collect();
    let code = format!("v2 = call fn1(v0, v0)\n{chain}v1 = call fn0(v17000)");
    assert_refused(&kernel("k", declarations, &code), "16384 instructions");
}

/// A callable function with an LDS variable of its own.
fn lds_user(number: usize, callee: Option<usize>) -> String {
    let declaration = callee.map_or(String::new(), |callee| format!("fn0 = %f{callee}() -> i32"));
    let call = callee.map_or("", |_| "v1 = call fn0()");
    format!(
        ";! lds %v{number} size=4\nfunction %f{number}() -> i32 {{\n;! internal noinline\n\
         gv0 = symbol %v{number}\n{declaration}\nblock0:\n{call}\n\
         v0 = symbol_value.i32 gv0\nreturn v0\n}}\n"
    )
}

fn caller(number: usize, callees: impl Iterator<Item = usize>) -> String {
    let lines = |(at, callee)| {
        (format!("fn{at} = %f{callee}() -> i32\n"), format!("v{} = call fn{at}()\n", at + 1))
    };
    let (declarations, calls): (String, String) = callees.enumerate().map(lines).unzip();
    kernel(&format!("k{number}"), &declarations, &calls)
}

#[test]
fn layouts_of_lds() {
    let users = (0..12).map(|number| lds_user(number, None));
    let subsets = (1..4096).map(|set| caller(set, (0..12).filter(|bit| set >> bit & 1 == 1)));
    assert_refused(&String::from_iter(users.chain(subsets)), "1024 layouts");

    let chain = (0..1500).map(|number| lds_user(number, number.checked_sub(1)));
    let kernels = (0..1500).map(|number| caller(number, [1499].into_iter()));
    assert_refused(&String::from_iter(chain.chain(kernels)), "4194304 pairs");
}

#[test]
fn shapes() {
    assert_refused(&kernel("k", "", "v1 = load.i64x256 v0"), "at most 1024 bytes");
    assert_refused(&kernel("k", "", "v1000000000 = iconst.i32 0"), "5000000 unused numbers");
    assert_refused(&with_params(";! kernel workgroup_size=1025,1,1", 0, ""), "1 to 1024");
}

/// A kernel whose `count` divisions of long vectors each expand to thousands of instructions.
fn divisions(name: &str, count: usize) -> String {
    let divide = |i| format!("v{} = call fn0(v{i}, v2)\n", i + 1);
    let (code, last): (String, _) = ((2..count + 2).map(divide).collect(), count + 2);
    let declaration = "fn0 = %gpu_udiv(i32x256, i32x256) -> i32x256";
    kernel(name, declaration, &format!("v2 = load.i32x256 v0\n{code}v1 = bnot v{last}"))
}

#[test]
fn instructions_in_a_function() {
    assert_refused(&divisions("k", 100_000), "2097152");
}

#[test]
fn blocks_in_a_function() {
    // Both edges of each branch lead to joins, and so get blocks of their own.
    let step = |i| format!("brif v1, block{i}, block{}\nblock{i}:\n", i + 1);
    let steps: String = (1..90_000).map(step).collect();
    let code = format!("v1 = load.i32 v0\n{steps}jump block90000\nblock90000:");
    assert_refused(&kernel("k", "", &code), "262144 blocks in a function");
}

#[test]
fn exits_of_nested_loops() {
    // Loop `i` has header `2 * i` and latch `2 * i + 1`, and each header can leave every loop.
    let nest = |i: usize| {
        let (header, latch, inner, outer) = (2 * i, 2 * i + 1, 2 * i + 2, 2 * i - 1);
        format!(
            "block{header}:\nbrif v1, block1, block{inner}\nblock{latch}:\nbrif v1, block{header}, block{outer}\n"
        )
    };
    let loops: String = (1..1500).map(nest).collect();
    let code = format!("v1 = load.i32 v0\njump block2\n{loops}block3000:\njump block2999\nblock1:");
    assert_refused(&kernel("k", "", &code), "1048576 loop exits");
}

#[test]
fn instructions_in_a_module() {
    let module: String = (0..10_000).map(|i| divisions(&format!("k{i}"), 4)).collect();
    assert_refused(&module, "2621440 instructions in a module");
}

#[test]
fn arguments_of_branches() {
    let arguments = list(100, |_| "v1".into());
    let step = |i| format!("brif v2, block9999({arguments}), block{i}\nblock{i}:\n");
    let (steps, params): (String, _) =
        ((1..400).map(step).collect(), list(100, |i| format!("v{}: i32x256", i + 3)));
    let exit = format!("return\nblock9999({params}):\nv9999 = load.i32 v0");
    let uses: String = (3..103).map(|i| format!("\nstore v{i}, v0")).collect();
    let code = format!("v1 = load.i32x256 v0\nv2 = load.i32 v0\n{steps}{exit}{uses}");
    assert_refused(&kernel("k", "", &code), "2097152 instructions in a function");
}

/// A kernel whose `count` products of long vectors spill. Each becomes over a thousand instructions.
fn products(name: &str, count: usize) -> String {
    let multiply = |i| format!("v{} = imul v{i}, v2\n", i + 1);
    let (code, last): (String, _) = ((2..count + 2).map(multiply).collect(), count + 2);
    kernel(name, "", &format!("v2 = load.i64x128 v0\n{code}v1 = bnot v{last}"))
}

#[test]
fn machine_instructions_in_a_function() {
    assert_refused(&products("k", 5000), "2097152 machine instructions in a function");
}

#[test]
fn machine_instructions_in_a_module() {
    let module: String = (0..3).map(|i| products(&format!("k{i}"), 3000)).collect();
    assert_refused(&module, "3145728 machine instructions in a module");
}
