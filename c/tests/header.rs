//! The header in the repository is the one that the source gives.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let has_changed = builder.generate().unwrap().write_to_file(folder.join("include/halfwave.h"));
    assert!(!has_changed, "include/halfwave.h was stale, and has been written again");
}
