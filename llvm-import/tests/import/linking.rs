//! Libraries: which definition a name gets, what is kept, and the `__oclc_*` constants.

use halfwave_evaluator::{Evaluator, Options};
use halfwave_gpu_ir::{Linkage, Module, Result, TargetProperty};
use halfwave_llvm_import::{Controls, Library, link};

fn link_for(controls: &Controls, input: &str, libraries: &[&str]) -> Result<Module> {
    let library = |(index, text)| Library::new(format!("lib{index}"), text);
    let libraries: Vec<_> = libraries.iter().enumerate().map(library).collect::<Result<_>>()?;
    let module = link(input, &libraries, controls)?;
    halfwave_gpu_ir::verify(&module).unwrap();
    Ok(module)
}

fn linked(input: &str, libraries: &[&str]) -> Result<Module> {
    link_for(&Controls::new("gfx942", 64), input, libraries)
}

/// A module whose `@test` returns what `@f` does.
fn caller(others: &str) -> String {
    format!("{others}\ndefine i32 @test() {{ %r = call i32 @f()\n ret i32 %r }}")
}

fn returning(linkage: &str, value: u32) -> String {
    format!("define {linkage} i32 @f() {{ ret i32 {value} }}")
}

fn result(module: &Module) -> u32 {
    let results = Evaluator::new(module, Options::default()).call("test", &[]).unwrap();
    u32::from_le_bytes(results[0].bytes().try_into().unwrap())
}

fn exports(module: &Module) -> Vec<&str> {
    let exported = module.symbols().filter(|&symbol| module.linkage(symbol) == Linkage::Export);
    exported.map(|symbol| module.name(symbol)).collect()
}

#[test]
fn the_strongest_definition_wins_and_then_the_first() {
    for (linkages, winner) in [
        (["weak", "", "weak"], 1),
        (["", "weak", "linkonce_odr"], 0),
        (["linkonce_odr", "linkonce_odr", "weak_odr"], 2),
        (["linkonce", "linkonce", "available_externally"], 0),
        (["available_externally", "internal", "linkonce_odr"], 2),
        (["available_externally", "private", "internal"], 0),
        (["internal", "", "weak"], 0),
    ] {
        let [own, first, second] = [0, 1, 2].map(|n| returning(linkages[n], n as u32));
        let module = linked(&caller(&own), &[&first, &second]).unwrap();
        assert_eq!(result(&module), winner, "{linkages:?}");
        assert_eq!(exports(&module).contains(&"f"), matches!(linkages[0], "" | "weak"));
    }
}

#[test]
fn two_strong_definitions_are_an_error() {
    let strong = returning("", 1);
    let error = linked(&caller(&strong), &[&strong]).unwrap_err();
    assert_eq!(error.to_string(), "lib0: line 1: @f is defined in the input too");
    let error = linked(&caller(""), &[&strong, &strong]).unwrap_err();
    assert_eq!(error.to_string(), "lib1: line 1: @f is defined in lib0 too");
}

#[test]
fn modules_call_each_other_and_keep_their_local_names_apart() {
    let input = caller(
        "@shared = internal global i32 1000
         define internal i32 @helper() { %v = load i32, ptr @shared\n ret i32 %v }
         define i32 @back() { %v = call i32 @helper()\n ret i32 %v }",
    );
    let first = "@shared = external global i32
        define internal i32 @helper() { ret i32 20 }
        define i32 @f() {
          %a = call i32 @helper()
          %b = call i32 @back()
          %c = load i32, ptr @shared
          %d = call i32 @other()
          %ab = add i32 %a, %b
          %cd = add i32 %c, %d
          %r = add i32 %ab, %cd
          ret i32 %r
        }
        define fp128 @unused() { unreachable }
        define amdgpu_kernel void @kernel() { ret void }";
    let second = "@shared = global i32 300
        @other = alias i32 (), ptr @helper
        define private i32 @helper() { ret i32 4 }";
    let module = linked(&input, &[first, second]).unwrap();
    assert_eq!(result(&module), 1324);
    assert_eq!(exports(&module), ["back", "test", "shared"]);
    assert_eq!(module.functions.len(), 6);
}

#[test]
fn aggregates_and_function_pointers_cross_modules() {
    let input = "%pair = type { i32, i8 }
        @table = internal constant ptr @make
        declare %pair @make(i8)
        define i32 @test() {
          %callee = load ptr, ptr @table
          %p = call %pair @make(i8 -2)
          %q = call %pair %callee(i8 signext 9)
          %a = extractvalue %pair %p, 0
          %b = extractvalue %pair %q, 0
          %r = add i32 %a, %b
          ret i32 %r
        }";
    let library = "%unused = type [3 x float]
        define { i32, i8 } @make(i8 signext %x) {
          %wide = sext i8 %x to i32
          %r = insertvalue { i32, i8 } zeroinitializer, i32 %wide, 0
          ret { i32, i8 } %r
        }";
    assert_eq!(result(&linked(input, &[library]).unwrap()), 7);
}

#[test]
fn dynamic_lds_is_one_variable_with_the_greatest_alignment() {
    let user = |name, align| {
        format!(
            "@lds = external addrspace(3) global [0 x i8], align {align}
             define i32 @{name}() {{ %v = load i32, ptr addrspace(3) @lds\n ret i32 %v }}"
        )
    };
    let module = linked(&caller(&user("g", 4)), &[&user("f", 64)]).unwrap();
    assert_eq!(Vec::from_iter(module.globals.values().map(|global| global.align)), [64]);
}

#[test]
fn definitions_that_do_not_fit_their_uses_are_refused() {
    let load = |declaration| {
        format!("{declaration}\ndefine i32 @test() {{ %v = load i32, ptr @f\n ret i32 %v }}")
    };
    let constructors = "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] \
        [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]\ndefine i32 @f() { ret i32 0 }";
    for (input, library, cause) in [
        (caller(""), "define float @f() { ret float 0.0 }", "other types"),
        (caller(""), "define i32 @f(i32 %x) { ret i32 %x }", "other types"),
        (caller(""), "@f = global i32 0", "cannot be called"),
        (caller(""), "define amdgpu_kernel void @f() { ret void }", "cannot be called"),
        (caller(""), "define i32 @f() naked { ret i32 0 }", "naked"),
        (caller(""), constructors, "constructors"),
        (load("@f = external global i32"), "@f = addrspace(3) global i32 poison", "address space"),
        (load("@f = common global i32 0"), "@f = global i8 0", "smaller"),
        (
            load("@f = weak alias i8, ptr @g\n@g = external global i8"),
            "@g = alias i8, ptr @f",
            "steps",
        ),
    ] {
        let error = linked(&input, &[library]).unwrap_err();
        assert!(error.message().contains(cause) && error.location().is_some(), "{error}");
    }
}

const GUARDED: &str = "@__oclc_ISA_version = external addrspace(4) constant i32
    @__oclc_wavefrontsize64 = external addrspace(4) constant i8
    define internal i32 @new() { %r = call i32 @llvm.of.the.future()\n ret i32 %r }
    define linkonce_odr i32 @f() {
    entry:
      %version = load i32, ptr addrspacecast (ptr addrspace(4) @__oclc_ISA_version to ptr)
      %frozen = freeze i32 %version
      switch i32 %frozen, label %other [ i32 9010, label %known ]
    other:
      %is_old = icmp slt i32 %version, 12000
      br i1 %is_old, label %wave, label %join
    wave:
      %byte = load i8, ptr addrspace(4) @__oclc_wavefrontsize64
      %is_wide = trunc nuw i8 %byte to i1
      br label %join
    join:
      %is_known = phi i1 [ %is_wide, %wave ], [ false, %other ]
      br i1 %is_known, label %known, label %unknown
    unknown:
      %n = call i32 @new()
      br label %known
    known:
      %r = phi i32 [ %n, %unknown ], [ %version, %join ], [ 1, %entry ]
      ret i32 %r
    }";

#[test]
fn branches_on_the_constants_fold_before_anything_is_refused() {
    let on = |processor, lanes| link_for(&Controls::new(processor, lanes), &caller(""), &[GUARDED]);
    for (processor, expected) in
        [("gfx701", 7001), ("gfx90a", 1), ("gfx90c", 9012), ("gfx1151", 11501)]
    {
        let module = on(processor, 64).unwrap();
        assert_eq!(result(&module), expected);
        let bound = TargetProperty::InstructionSet(processor.into());
        assert!(module.requirements.iter().any(|requirement| requirement.property == bound));
    }
    for (processor, lanes) in [("gfx1100", 32), ("gfx1200", 64)] {
        let error = on(processor, lanes).unwrap_err();
        assert_eq!((error.library(), error.location().unwrap().line), (Some("lib0"), 3));
    }
    assert!(on("hawaii", 64).unwrap_err().message().contains("no target"));
}

#[test]
fn a_module_that_defines_a_constant_overrides_the_target() {
    let own = "@__oclc_ISA_version = linkonce_odr addrspace(4) constant i32 9010";
    assert_eq!(result(&linked(&caller(own), &[GUARDED]).unwrap()), 1);
    assert_eq!(result(&linked(&caller(""), &[GUARDED, own]).unwrap()), 1);
}

#[test]
fn one_library_serves_many_threads() {
    let library = Library::new("guarded", GUARDED).unwrap();
    std::thread::scope(|scope| {
        for (processor, version) in [("gfx900", 9000), ("gfx942", 9402), ("gfx9-4-generic", 9400)] {
            let (library, controls) = (&library, Controls::new(processor, 64));
            scope.spawn(move || {
                assert_eq!(result(&link(caller(""), [library], &controls).unwrap()), version)
            });
        }
    });
}
