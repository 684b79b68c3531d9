//! Any text is parsed or refused at a place inside it, and what parses prints as text that parses
//! to the same instructions.

#![no_main]

use halfwave_machine_code::{Form, Target, parse_assembly};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for target in Target::PRIMARY {
        match parse_assembly(text, target) {
            Ok(code) => {
                let mut printed = String::new();
                for inst in &code {
                    let end = if inst.form == Form::DualX { " :: " } else { "\n" };
                    printed += &format!("{}{end}", inst.display(target));
                }
                assert_eq!(parse_assembly(&printed, target), Ok(code));
            }
            Err(error) => {
                assert!(text.is_char_boundary(error.offset) && !error.cause.contains('\n'));
            }
        }
    }
});
