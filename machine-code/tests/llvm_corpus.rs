//! Everything that llc makes of the corpus loads, decodes, and encodes to the same bytes again.

use std::collections::BTreeSet;
use std::fs;

use halfwave_machine_code::object::CodeObject;
use halfwave_machine_code::{Target, decode_all, encode, offsets};
use halfwave_test_support::llvm::{Triple, code_object, llc, pipe_cached};
use halfwave_test_support::{Error, corpus, test_each_target};

fn round_trip(target: Target) {
    let (mut failures, mut instructions, mut refused) = (BTreeSet::new(), 0, 0);
    for source in corpus::sources(&[corpus::RUNNABLE, corpus::MODULES].concat()) {
        let (kernel, ir) = (source.ends_with("kernel.ll"), fs::read(&source).unwrap());
        let file = if kernel {
            code_object(ir, target)
        } else {
            pipe_cached(&mut llc(Triple::Bare, target), ir)
        };
        // Some kernels use instructions of one target only.
        if let Err(Error::Refused { .. }) = file {
            refused += 1;
            continue;
        }
        let loaded = CodeObject::parse(&file.unwrap());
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

test_each_target!(round_trip);
