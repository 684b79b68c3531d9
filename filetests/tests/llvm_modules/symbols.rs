//! The symbols of the code object.

use crate::{load, try_compile};
use halfwave_isa_amdgpu::Passes;
use halfwave_machine_code::Target;
use halfwave_machine_code::object::Linkage::{Global, Local};
use halfwave_machine_code::object::SymbolKind;

#[test]
fn an_exported_alias_is_a_symbol() {
    let text = r#"
        @text = private addrspace(4) constant [6 x i8] c"abcdef"
        @middle = alias [2 x i8], getelementptr (i8, ptr addrspace(4) @text, i64 2)
        @again = weak alias [9 x i8], ptr addrspace(4) @middle
        @unseen = internal alias i8, ptr addrspace(4) @text
        @tile = addrspace(3) global i32 poison
        @same_tile = alias i32, ptr addrspace(3) @tile
        @entry = alias void (), ptr @body
        @launch = alias void (), ptr @k
        define internal void @body() alwaysinline { ret void }
        define amdgpu_kernel void @k() {
          call void @entry()
          store i32 1, ptr addrspace(3) @same_tile
          ret void
        }"#;
    for target in Target::PRIMARY {
        let object = load(text, target);
        let symbol = |name| object.symbol(name).unwrap();
        assert_eq!(object.bytes(symbol("middle")), b"cd");
        assert_eq!(object.bytes(symbol("again")), b"cdef");
        assert_eq!(symbol("entry").kind, SymbolKind::Function);
        for (alias, original) in [("entry", "body"), ("launch", "k")] {
            let [alias, original] =
                [alias, original].map(|name| (symbol(name).address, symbol(name).size));
            assert_eq!(alias, original);
        }
        let linkages = ["middle", "entry", "text", "body"].map(|name| symbol(name).linkage);
        assert_eq!(linkages, [Global, Global, Local, Local]);
        assert!(object.symbol("unseen").is_none() && object.symbol("same_tile").is_none());
    }
}

#[test]
fn what_is_listed_as_used_is_kept() {
    let text = "@private = internal addrspace(1) global i8 1
        @shared = linkonce_odr addrspace(1) global i8 2
        @unlisted = linkonce_odr addrspace(1) global i8 3
        define internal void @f() { ret void }
        declare void @elsewhere()
        @llvm.used = appending global [2 x ptr] [ptr addrspacecast (ptr addrspace(1) @private to ptr), ptr @f]
        @llvm.compiler.used = appending global [2 x ptr]
          [ptr addrspacecast (ptr addrspace(1) @shared to ptr), ptr @elsewhere]";
    let object = load(text, Target::GFX942);
    let linkages =
        ["private", "shared", "unlisted", "f"].map(|name| Some(object.symbol(name)?.linkage));
    assert_eq!(linkages, [Some(Local), Some(Global), None, Some(Local)]);
}

#[test]
fn a_function_is_aligned_as_it_asks() {
    let text = |bytes: u32| {
        format!(
            "define void @first() {{ ret void }}\ndefine void @f() align {bytes} {{ ret void }}"
        )
    };
    assert_eq!(load(&text(128), Target::GFX900).symbol("f").unwrap().address % 128, 0);
    let error = try_compile(&text(512), Target::GFX900, Passes::ALL).unwrap_err();
    assert!(error.message().contains("at most 256"), "{error}");
    assert_eq!(error.location().unwrap().line, 2);
}

#[test]
fn assembly_matters_only_where_it_is_reached() {
    let text = r#"define linkonce_odr void @barrier() { call void asm sideeffect "s_nop 0", ""()
          ret void
        }
        define amdgpu_kernel void @k() { ret void }"#;
    assert_eq!(load(text, Target::GFX1100).functions().count(), 1);
}
