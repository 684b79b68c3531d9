//! Everything that llc makes of the corpus loads, decodes, and encodes to the same bytes again.

mod support {
    pub mod llvm;
}

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use halfwave_machine_code::object::CodeObject;
use halfwave_machine_code::{Target, decode_all, encode, offsets};
use support::llvm::{Scratch, tool, try_tool};

fn sources() -> Vec<PathBuf> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    let entries = |folder| {
        fs::read_dir(corpus.join(folder)).expect("the corpus").map(|entry| entry.unwrap().path())
    };
    let kernels =
        ["kernels", "pitfalls"].into_iter().flat_map(entries).map(|case| case.join("kernel.ll"));
    let modules = ["llvm-tests", "mission"].into_iter().flat_map(entries);
    kernels
        .chain(modules)
        .filter(|path| path.is_file() && path.extension().is_some_and(|end| end == "ll"))
        .collect()
}

fn round_trip(target: Target) {
    let scratch = Scratch::new();
    let [object, linked] = ["a.o", "a.so"].map(|name| scratch.path(name));
    let (mut failures, mut instructions, mut refused) = (BTreeSet::new(), 0, 0);
    for source in sources() {
        let kernel = source.ends_with("kernel.ll");
        let triple = if kernel { "-mtriple=amdgcn-amd-amdhsa" } else { "-mtriple=amdgcn" };
        let arguments = [
            "-O2",
            triple,
            "-mcpu",
            target.processor.name,
            "-filetype=obj",
            source.to_str().unwrap(),
            "-o",
            &object,
        ];
        // Some kernels use instructions of one target only.
        if !try_tool("llc-22", &arguments).status.success() {
            refused += 1;
            continue;
        }
        if kernel {
            tool("ld.lld-22", &["-shared", &object, "-o", &linked]);
        }
        let loaded = CodeObject::parse(&fs::read(if kernel { &linked } else { &object }).unwrap());
        let loaded = loaded.unwrap_or_else(|error| panic!("{}: {error}", source.display()));
        assert!(!kernel || !loaded.kernels.is_empty());
        for function in loaded.functions() {
            let bytes = loaded.bytes(function);
            let (places, code): (Vec<_>, Vec<_>) = match decode_all(bytes, target) {
                Ok(code) => code.into_iter().unzip(),
                Err(error) => {
                    failures.insert(format!("{}: {error}\n", function.name));
                    continue;
                }
            };
            instructions += code.len();
            let mut words = Vec::new();
            encode(&code, target, &mut words).unwrap();
            assert!(
                offsets(&code, target)
                    .iter()
                    .map(|offset| 4 * offset)
                    .eq(places.iter().copied().chain([bytes.len() as u32]))
            );
            for (word, (&ours, &theirs)) in words.iter().zip(bytes.as_chunks().0).enumerate() {
                let (theirs, inst) = (
                    u32::from_le_bytes(theirs),
                    &code[places.partition_point(|&place| place as usize <= 4 * word) - 1],
                );
                // llc, unlike llvm-mc, extends the sign of a 16-bit literal into bits that nothing reads.
                let extended = inst.literal() == Some(ours)
                    && inst.opcode.info().srcs[0].ty.is_16_bit()
                    && theirs == ours as i16 as u32;
                if ours != theirs && !extended {
                    failures.insert(format!(
                        "{}: ours {ours:#x}, theirs {theirs:#x}\n",
                        inst.display(target)
                    ));
                }
            }
        }
    }
    println!("{target}: {instructions} instructions; llc refused {refused} files");
    assert!(failures.is_empty(), "{}", failures.into_iter().collect::<String>());
    assert!(instructions > 10_000 && refused < 15);
}

#[test]
fn llc_output_round_trips() {
    Target::PRIMARY.into_iter().for_each(round_trip);
}
