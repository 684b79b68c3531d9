//! CLIF text: what directives mean, that printing keeps them, and how bad ones are refused.

use halfwave_gpu_ir::cranelift_codegen::ir::Opcode;
use halfwave_gpu_ir::{
    AddressSpace, Denormals, ErrorKind, Facts, Flags, Function, FunctionKind, Inlining, Intrinsic,
    Kernel, Linkage, Module, Param, ParamKind, Service, Symbol, TargetProperty, parse, print,
    verify,
};

/// Every directive, and a name that CLIF cannot spell.
const EVERYTHING: &str = r#"test compile
target x86_64
;! target amdgcn-amd-amdhsa gfx942:xnack-
;! require wave_size=64 instruction_set="gfx9-4-generic"
;! printf format="1:1:4:%d\20items"
;! alias %count name="low" part=0,2
;! alias %pixel name="fragment"
;! lds %staged size=64 align=4
;! constant %table align=8 size=24 retain bytes=01ff address=8,%scale,-4 address=16,%table,0
;! global %count size=4 align=4 export name="the\20\22count\22\0a"

function %halve(i64, i64, i16) {
    ;! kernel workgroup_size=8,4,1 min_waves_per_eu=2 max_waves_per_eu=6 flush_f32
    ;! uniform_workgroups cumode unused=hostcall,queue
    ;! param 0 pointer=global noalias readonly align=16
    ;! param 1 by_reference=12 align=4
    region0 = 1 "global"
    region1 = 3 "lds"
    gv0 = symbol colocated %staged
    fn0 = %bf16_mul(i16, i16) -> i16
    fn1 = %scale(i16) -> i16

block0(v0: i64, v1: i64, v2: i16):
    v3 = load.i16 notrap readonly region0 v0+2  ;! align=2 nontemporal leading_zeros=1
    v4 = call fn0(v3, v2)                       ;! fast ulps=2.5 ; an ordinary comment
    v5 = call fn1(v4)
    v6 = symbol_value.i32 gv0
    store notrap aligned region1 v5, v6
    return
}

function %scale(i16) -> i16 {
    ;! internal noinline flush_f16_f64 ieee=false name="größe.1"
    ;! param 0 inreg
block0(v0: i16):
    return v0
}

function %pixel(i32) -> i32, i32 {
    ;! shader inline retain align=64
    ;! result 1 inreg
block0(v0: i32):
    return v0, v0
}
"#;

fn check_everything(module: &Module) {
    verify(module).unwrap();
    assert_eq!(module.targets, ["gfx942:xnack-"]);
    check_directives_of_file(module);
    let globals: Vec<_> = module.globals.values().collect();
    let described: Vec<_> =
        globals.iter().map(|g| (&*g.name, g.space, g.size, g.align, g.linkage)).collect();
    let expected = [
        ("staged", AddressSpace::Lds, 64, 4, Linkage::Internal),
        ("table", AddressSpace::Constant, 24, 8, Linkage::Retained),
        ("the \"count\"\n", AddressSpace::Global, 4, 4, Linkage::Export),
    ];
    assert_eq!(described, expected);
    assert_eq!(globals[1].data, [1, 0xff]);
    let addresses =
        globals[1].relocations.iter().map(|r| (r.offset, module.name(r.symbol), r.addend));
    assert_eq!(addresses.collect::<Vec<_>>(), [(8, "größe.1", -4), (16, "table", 0)]);

    let [kernel, callee, shader] =
        module.functions.values().collect::<Vec<_>>().try_into().unwrap();
    check_kernel(kernel);
    assert_eq!((callee.linkage, callee.inlining), (Linkage::Internal, Inlining::Never));
    assert_eq!(callee.float_mode.f16_f64_denormals, Denormals::Flush);
    assert!(!callee.float_mode.ieee && callee.params[0].inreg);
    assert_eq!((shader.kind, shader.inlining), (FunctionKind::Shader, Inlining::Always));
    assert_eq!((shader.linkage, shader.align), (Linkage::Retained, 64));
    assert_eq!(shader.scalar_results, [false, true]);
}

fn check_directives_of_file(module: &Module) {
    let required: Vec<_> = module.requirements.iter().map(|r| r.property.clone()).collect();
    let family = TargetProperty::InstructionSet("gfx9-4-generic".into());
    assert_eq!(required, [TargetProperty::WaveSize(64), family]);
    assert_eq!(module.printf_formats, ["1:1:4:%d items"]);
    let aliases = module.aliases.iter().map(|a| (&*a.name, module.name(a.symbol), a.part.clone()));
    let expected = [("low", "the \"count\"\n", Some(0..2)), ("fragment", "pixel", None)];
    assert_eq!(aliases.collect::<Vec<_>>(), expected);
}

fn check_kernel(kernel: &Function) {
    let launch = Kernel {
        workgroup_size: Some([8, 4, 1]),
        max_workgroup_size: 32,
        min_waves_per_eu: 2,
        max_waves_per_eu: 6,
        uniform_workgroups: true,
        cumode: true,
        unused_services: [Service::Hostcall, Service::Queue].into_iter().collect(),
    };
    assert_eq!(kernel.kernel(), Some(&launch));
    assert_eq!(kernel.float_mode.f32_denormals, Denormals::Flush);
    let input = Param {
        noalias: true,
        readonly: true,
        align_log2: 4,
        ..Param::pointer(AddressSpace::Global)
    };
    let object = Param { kind: ParamKind::ByReference(12), align_log2: 2, ..Param::default() };
    assert_eq!(kernel.params, [input, object, Param::default()]);

    let layout = &kernel.body.layout;
    let insts: Vec<_> = layout.block_insts(layout.entry_block().unwrap()).collect();
    let [load, store] = [insts[0], insts[4]].map(|inst| kernel.access(inst).unwrap());
    assert_eq!(
        (load.space, load.offset, load.align, load.readonly),
        (AddressSpace::Global, 2, 2, true)
    );
    assert_eq!((store.space, store.align), (AddressSpace::Lds, 2));
    let loaded =
        Facts { flags: Flags::NONTEMPORAL, align_log2: 1, leading_zeros: 1, ulp_tenths: 0 };
    assert_eq!(kernel.facts[insts[0]], loaded);
    assert_eq!(kernel.facts[insts[1]], Facts { ulp_tenths: 25, ..Flags::FAST.into() });
    assert_eq!(
        [insts[1], insts[2]].map(|inst| kernel.intrinsic(inst)),
        [Some(Intrinsic::Bf16Mul), None]
    );
}

#[test]
fn directives_fill_the_side_table() {
    let module = parse(EVERYTHING).unwrap();
    check_everything(&module);
    let kernel = module.functions.values().next().unwrap();
    let load =
        kernel.lines.keys().find(|&inst| kernel.body.dfg.insts[inst].opcode() == Opcode::Load);
    assert_eq!((kernel.line, kernel.lines[load.unwrap()]), (12, 24));
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    check_everything(&parse(&format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n"))).unwrap());
}

#[test]
fn printed_text_reads_back() {
    let printed = print(&parse(EVERYTHING).unwrap());
    let again = parse(&printed).unwrap();
    check_everything(&again);
    assert_eq!(print(&again), printed);
}

#[test]
fn every_flag_and_accuracy_reads_back() {
    let mut module = parse("function %f() {\nblock0:\n return\n}").unwrap();
    for ulp_tenths in 0..=u8::MAX {
        let flags = Flags::NAMED[usize::from(ulp_tenths) % Flags::NAMED.len()].1;
        let function = module.functions.values_mut().next().unwrap();
        let inst = function.lines.keys().next().unwrap();
        function.facts[inst] = Facts { flags, ulp_tenths, ..Facts::default() };
        let facts = function.facts[inst];
        assert_eq!(
            parse(&print(&module)).unwrap().functions.values().next().unwrap().facts[inst],
            facts
        );
    }
}

#[test]
fn names_that_clash_once_spelled_stay_apart() {
    let names = ["a.b", "a-b", "a_b", "gpu_undef", "a_b_1"];
    let define = |(number, name)| {
        format!("function %f{number}() {{\n;! name=\"{name}\"\nblock0:\n return\n}}\n")
    };
    let text: String = names.iter().enumerate().map(define).collect();
    let module = parse(&print(&parse(&text).unwrap())).unwrap();
    assert_eq!(
        module.symbols().map(|symbol: Symbol| module.name(symbol)).collect::<Vec<_>>(),
        names
    );
}

#[test]
fn bad_directives_are_refused_on_their_line() {
    let cases = [
        (0, "kernel", "not a directive of a file"),
        (0, "target gfx900", "amdgcn-amd-amdhsa"),
        (0, "target amdgcn-amd-amdhsa =gfx900", "PROCESSOR"),
        (0, "lds size=4", "`%name`"),
        (0, "lds %a size=four", "a whole number"),
        (0, "lds %a align=3", "a power of two"),
        (0, "constant %a bytes=abc", "pairs of hex digits"),
        (0, "constant %a name=bare", "in quotes"),
        (0, "constant %a size=8 address=0,%b,0", "%b is not defined"),
        (0, "global %a export=false", "`export` is not known"),
        (1, "kernel shader", "both a kernel and a shader"),
        (2, "fast=false", "`fast` is not known"),
        (1, "colonel", "`colonel` is not known"),
        (1, "workgroup_size=1,1,1", "`workgroup_size` is not known"),
        (1, "kernel workgroup_size=64", "X,Y,Z"),
        (1, "param 1 inreg", "a position below 1"),
        (1, "param 0 pointer=heap", "an address space"),
        (1, "result 0 inreg", "a position below 0"),
        (2, "nuw=true", "`nuw` is not known"),
        (2, "ulps=many", "a number"),
    ];
    for (place, directive, cause) in cases {
        let at = |wanted| if wanted == place { format!(";! {directive}") } else { String::new() };
        let text = format!(
            "{}\nfunction %f(i32) {{\n{}\nblock0(v0: i32):\n return {}\n}}",
            at(0),
            at(1),
            at(2)
        );
        let error = parse(&text).expect_err(directive);
        assert!(error.message().contains(cause), "{error}");
        assert_eq!(error.location().unwrap().line, 1 + 2 * place, "{error}");
    }
}

#[track_caller]
fn assert_past_limit(text: &str, line: u32, what: &str) {
    let error = parse(text).and_then(|module| verify(&module)).unwrap_err();
    assert!(error.message().contains(what) && error.help().is_some(), "{error}");
    assert_eq!((error.kind(), error.location().unwrap().line), (ErrorKind::Limit, line));
}

/// A function whose `body` starts on line 3, if its `preamble` has no line.
fn function(preamble: &str, body: &str) -> String {
    format!(
        "function %v99999999(i32) {{ ; v99999999\n{preamble}block0(v0: i32):\n{body}return\n}}\n"
    )
}

#[test]
fn huge_entity_numbers_are_refused() {
    let with_block = |number: u32| function("", &format!("jump block{number}\nblock{number}:\n"));
    assert!(parse(&with_block(99_999)).is_ok());
    assert_past_limit(&with_block(100_000), 3, "a block's number");
    let with_value = |number: u64| function("", &format!("v{number} = bnot v0\n"));
    assert_past_limit(&with_value(u64::MAX).repeat(2), 8, "unused numbers");
    assert_past_limit(&(with_value(4_000_000) + &with_value(2_000_000)), 3, "unused numbers");
    let padded = format!(";{}\n{}", " ".repeat(2_000_000), function("sig6000000 = ()\n", ""));
    assert_past_limit(&padded, 3, "unused numbers");
}

#[test]
fn long_chains_are_refused_in_either_order() {
    let alias = |number: u32| format!("v{} -> v{number}\n", number + 1);
    let chain = |links: u32| function("", &(0..links).map(alias).collect::<String>());
    verify(&parse(&chain(1024)).unwrap()).unwrap();
    assert_past_limit(&chain(1025), 1027, "links");
    assert_past_limit(&function("", &(0..1025).rev().map(alias).collect::<String>()), 3, "links");
    let derived =
        (0..1025).map(|number| format!("gv{} = iadd_imm.i64 gv{number}, 1\n", number + 1));
    assert_past_limit(&function(&derived.collect::<String>(), ""), 1026, "links");
}

#[test]
fn dynamic_vectors_are_refused_before_the_reader_panics_on_them() {
    for (text, line) in [
        (function("", "v1 = bnot.dt2 v0\n"), 3),
        (function("dt0 = i32 * gv0\n", ""), 2),
        (function("gv0 = dyn_scale_target_const.i32\n", ""), 2),
    ] {
        let message = parse(&text).unwrap_err().to_string();
        assert!(message.contains(&format!("line {line}")), "{message}");
        assert!(message.contains("dynamic vector types"), "{message}");
    }
}

#[test]
fn more_sets_of_memory_flags_than_cranelift_can_number_are_refused() {
    let stores = |regions: u32| {
        let declare = |region| format!("region{region} = {region} \"\"\n");
        let store = |index| format!("store user{} region{} v0, v0\n", 1 + index % 200, index / 200);
        let preamble: String = (0..regions).map(declare).collect();
        function(&preamble, &(0..regions * 200).map(store).collect::<String>())
    };
    assert!(parse(&stores(250)).is_ok());
    assert_past_limit(&stores(400), 2 + 400 + 50_001, "combinations");
    // The reader does not go by lines.
    assert_past_limit(&stores(400).replace("v0, v0\n", "v0, v0 "), 2 + 400 + 1, "combinations");
    assert_past_limit(
        &stores(400).replace(" region", "\nregion"),
        2 + 400 + 2 * 50_001,
        "combinations",
    );
}

#[test]
fn too_much_of_anything_is_refused() {
    let callees: String = (0..=1 << 14).map(|n| format!("fn{n} = u0:{n}()\n")).collect();
    assert_past_limit(&function(&callees, ""), 2 + (1 << 14), "names such as");
    let table = format!("br_table v0, block1, [{}block1]\nblock1:\n", "block1, ".repeat(1 << 16));
    assert_past_limit(&function("", &table), 1, "jump tables");
    assert_past_limit(&";\n".repeat((1 << 23) + 1), (1 << 23) + 1, "words and comments");
    let symbols = (1 << 18) + 1;
    assert_past_limit(&"function\n".repeat(symbols as usize), symbols, "functions and variables");
    let variables: String = (0..symbols).map(|number| format!(";! lds %a{number}\n")).collect();
    assert_past_limit(&variables, symbols, "functions and variables");
}

#[test]
fn global_values_may_skip_numbers() {
    let text = function("gv3 = symbol %a\n", "v1 = symbol_value.i32 gv3\n");
    verify(&parse(&format!(";! lds %a size=4\n{text}")).unwrap()).unwrap();
}

#[test]
fn saying_kernel_again_keeps_its_attributes() {
    let module = parse(&function(";! kernel workgroup_size=64,1,1\n;! kernel\n", "")).unwrap();
    let kernel = module.functions.values().next().unwrap().kernel();
    assert_eq!(kernel, Some(&Kernel::with_workgroup_size([64, 1, 1])));
}
