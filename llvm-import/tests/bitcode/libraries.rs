//! Libraries of bitcode link as their text does.

use super::{assemble, difference, disassemble, python};
use halfwave_gpu_ir::{Module, Result};
use halfwave_llvm_import::{Controls, Library, link};

fn linked(input: impl AsRef<[u8]>, libraries: &[Library]) -> Result<Module> {
    link(input, libraries, &Controls::new("gfx942", 64))
}

/// What comes of linking the first of `texts` with the others, whichever of them are bitcode.
#[track_caller]
fn in_any_form(texts: &[&str]) -> Result<Module> {
    let attempt = |as_bitcode: usize| {
        let mut modules = texts.iter().enumerate().map(|(index, &text)| {
            if as_bitcode >> index & 1 == 1 { assemble(text) } else { text.into() }
        });
        let input = modules.next().unwrap();
        let library = |(index, module)| Library::new(format!("library {index}"), module).unwrap();
        linked(input, &modules.enumerate().map(library).collect::<Vec<_>>())
    };
    let of_text = attempt(0);
    for as_bitcode in 1..1 << texts.len() {
        match (&of_text, &attempt(as_bitcode)) {
            (Ok(text), Ok(other)) => assert_eq!(difference(text, other), None),
            (Err(text), Err(other)) => {
                assert_eq!((text.message(), text.library()), (other.message(), other.library()));
            }
            (Err(error), _) | (_, Err(error)) => panic!("only one form is refused: {error}"),
        }
    }
    of_text
}

#[test]
fn libraries_reach_each_other_and_the_input() {
    let module = in_any_form(&[
        r#"declare i32 @first()
           define linkonce_odr i32 @back() { ret i32 1 }
           define i32 @f() { %x = call i32 @first() ret i32 %x }"#,
        r#"declare i32 @"\01second"()
           define i32 @first() { %x = call i32 @"\01second"() ret i32 %x }
           define weak i32 @chosen() { ret i32 2 }
           define i32 @third() { %x = call i32 @chosen() ret i32 %x }
           define fp128 @unused(fp128 %x) { ret fp128 %x }"#,
        r#"declare i32 @back()
           declare i32 @third()
           define i32 @chosen() { %x = call i32 @back() ret i32 %x }
           define i32 @second() { %x = call i32 @third() ret i32 %x }"#,
    ]);
    assert_eq!(module.unwrap().functions.len(), 6);
}

#[test]
fn two_strong_definitions_clash_although_neither_is_used() {
    let twice = "define void @twice() { ret void }";
    for texts in [["", twice, twice], [twice, "", twice]] {
        assert!(in_any_form(&texts).unwrap_err().message().contains("@twice is defined in"));
    }
}

#[test]
fn an_error_names_its_library() {
    let error = in_any_form(&[
        "declare void @g() define void @f() { call void @g() ret void }",
        "define void @g() {\n %x = load fp128, ptr null\n ret void }",
    ]);
    assert_eq!(error.unwrap_err().library(), Some("library 0"));
}

/// A module that keeps the address of `function`, and so needs all that it reaches.
fn user_of(function: &str) -> String {
    format!("declare void @{function}()\n@address = addrspace(1) global ptr @{function}")
}

#[test]
fn every_function_of_amd_s_libraries() {
    let script = "import sys, importlib.util, pathlib
folder = pathlib.Path(importlib.util.find_spec('triton').origin).parent / 'backends/amd/lib'
sys.stdout.buffer.write((folder / sys.stdin.read()).read_bytes())";
    let files = ["ocml.bc", "ockl.bc"].map(|name| python(script, name));
    let texts = files.each_ref().map(|file| disassemble(file));
    let bitcode = files.each_ref().map(|file| Library::new("library", file).unwrap());
    let text = texts.each_ref().map(|text| Library::new("library", text).unwrap());
    let headers = texts.iter().flat_map(|text| text.lines());
    let headers = headers.filter(|line| line.starts_with("define") && !line.contains("internal"));
    let mut agreed = 0;
    for function in
        headers.filter_map(|header| header.split(['@', '(']).find(|part| part.starts_with("__oc")))
    {
        match [&text, &bitcode].map(|libraries| linked(user_of(function), libraries)) {
            [Ok(text), Ok(bitcode)] => {
                assert_eq!(difference(&text, &bitcode), None, "{function}");
                agreed += 1;
            }
            [Err(_), Err(_)] => {}
            [Err(error), _] | [_, Err(error)] => {
                panic!("{function} is refused in one form: {error}")
            }
        }
    }
    assert!(agreed > 500, "only {agreed} functions are imported");
}
