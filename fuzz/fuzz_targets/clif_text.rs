//! Any text with directives is read or refused, and what is valid reads back once it is printed.

#![no_main]

use halfwave_gpu_ir::{parse, print, verify};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(module) = parse(text) else { return };
    if verify(&module).is_ok() {
        let again = parse(&print(&module)).expect("printed text parses");
        assert!(
            module.globals.values().map(|g| &g.name).eq(again.globals.values().map(|g| &g.name))
        );
        assert!(
            module
                .functions
                .values()
                .map(|f| &f.name)
                .eq(again.functions.values().map(|f| &f.name))
        );
    }
});
