//! Any file is loaded or refused, and what loads can be mapped and checked.

#![no_main]

use halfwave_machine_code::object::CodeObject;

/// Larger images are valid, but only slow the search down.
const LARGEST_IMAGE: u64 = 1 << 20;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(object) = CodeObject::parse(file) else { return };
    let size = object.segments.last().map_or(0, |last| last.address + last.size);
    assert!(object.symbols.iter().all(|symbol| symbol.address + symbol.size <= size));
    if size <= LARGEST_IMAGE {
        assert_eq!(object.image(1 << 40).len() as u64, size);
    }
    for finding in halfwave_simulator::check::check(&object) {
        assert!(!finding.to_string().contains('\n'));
    }
});
