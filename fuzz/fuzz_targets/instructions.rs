//! Any bytes are decoded or refused, and what decodes prints, encodes to itself and can be checked.

#![no_main]

use halfwave_machine_code::object::{CodeObject, Function, Linkage, Program};
use halfwave_machine_code::{Inst, Target, decode_all, listing};

fn decode(bytes: &[u8], target: Target) -> Option<Vec<Inst>> {
    Some(decode_all(bytes, target).ok()?.into_iter().map(|(_, inst)| inst).collect())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for target in Target::PRIMARY {
        let Some(code) = decode(bytes, target) else { continue };
        assert_eq!(listing(&code, target).is_empty(), code.is_empty());
        let (name, linkage) = ("f".into(), Linkage::Global);
        let function =
            Function { name, linkage, alignment: 4, kernel: None, code, references: vec![] };
        let program = Program::new(target, vec![function]);
        // The decoder accepts what breaks the constant bus or VOPD's banks; the encoder does not.
        let Ok(file) = program.code_object() else { continue };
        let object = CodeObject::parse(&file).expect("our own code object loads");
        let again = decode(object.bytes(&object.symbols[0]), target);
        assert_eq!(again.as_ref(), Some(&program.functions[0].code));
        halfwave_simulator::check::check(&object);
    }
});
