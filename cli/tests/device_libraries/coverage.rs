//! Every function but those for images compiles, wherever llc compiles it.

use std::collections::BTreeMap;
use std::fs;

use halfwave_filetests::simulate::build;
use halfwave_isa_amdgpu::Options;
use halfwave_machine_code::Target;
use halfwave_test_support::llvm::{Tool, Triple, llc, pipe_cached};
use halfwave_test_support::{Error, pipe};
use rayon::prelude::*;

use crate::{FOLDER, link};

/// The functions that `library` offers, but for those of images and their buffers.
fn functions(library: &str) -> Vec<String> {
    let text = pipe(&mut Tool::Dis.command(), fs::read(FOLDER.join(library)).unwrap()).unwrap();
    let text = String::from_utf8(text).unwrap();
    let headers = text
        .lines()
        .filter(|line| line.starts_with("define ") && !line.starts_with("define internal "));
    let names = headers.map(|header| header.split_once('@').unwrap().1.split('(').next().unwrap());
    names
        .filter(|name| !name.contains("_image_") && !name.contains("_format_"))
        .map(Into::into)
        .collect()
}

/// A module that keeps `function` by its address, so that it needs no signature.
fn user(function: &str) -> String {
    format!("declare void @{function}()\n@keep = addrspace(1) global ptr @{function}\n")
}

fn llc_compiles(function: &str, target: Target) -> bool {
    let digits = &target.processor.name["gfx".len()..];
    let (major, rest) = digits.split_at(digits.len() - 2);
    let version = format!("{major}{}0{}", &rest[..1], &rest[1..]);
    let constants = [
        ("ISA_version", format!("i32 {version}")),
        ("ABI_version", "i32 500".into()),
        ("wavefrontsize64", format!("i8 {}", target.wave_size() / 64)),
        ("wavefrontsize_log2", format!("i32 {}", target.wave_size().ilog2())),
        ("finite_only_opt", "i8 0".into()),
        ("unsafe_math_opt", "i8 0".into()),
        ("correctly_rounded_sqrt32", "i8 1".into()),
    ];
    let constants =
        constants.map(|(name, value)| format!("@__oclc_{name} = addrspace(4) constant {value}\n"));
    let mut linker = Tool::Link.command();
    linker.args(["--only-needed", "-"]).args(["ocml.bc", "ockl.bc"].map(|name| FOLDER.join(name)));
    let linked = pipe(&mut linker, user(function) + &constants.concat()).unwrap();
    let folded =
        pipe_cached(Tool::Opt.command_for(Triple::Hsa, target).arg("-O2"), linked).unwrap();
    match pipe_cached(&mut llc(Triple::Hsa, target), folded) {
        Ok(_) => true,
        Err(Error::Refused { .. }) => false,
        Err(error) => panic!("{error}"),
    }
}

fn compiles_wherever_llc_does(library: &str) {
    let functions = functions(library);
    assert!(functions.len() > 200, "{library} has only {} functions", functions.len());
    let cases: Vec<_> =
        functions.iter().flat_map(|name| Target::PRIMARY.map(|target| (name, target))).collect();
    let failure = |&(name, target): &(&String, Target)| {
        let options = Options { validate: true, ..Options::default() };
        let cause = match link(&user(name), target) {
            Ok(module) => build(module, target, options).err()?.to_string(),
            Err(error) => error.message().into(),
        };
        llc_compiles(name, target).then(|| (cause, format!("{name} on {}", target.full_name())))
    };
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for (cause, case) in cases.par_iter().filter_map(failure).collect::<Vec<_>>() {
        by_cause.entry(cause).or_default().push(case);
    }
    let lines = by_cause
        .iter()
        .map(|(cause, cases)| format!("{cause}: {} such as {}\n", cases.len(), cases[0]));
    assert!(by_cause.is_empty(), "{}", String::from_iter(lines));
}

#[test]
fn ocml() {
    compiles_wherever_llc_does("ocml.bc");
}

#[test]
fn ockl() {
    compiles_wherever_llc_does("ockl.bc");
}
