//! Filetests whose text a test generates.

use halfwave_filetests::{Settings, run_file};

/// The lines that `line` gives for each number below `count`.
pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Runs `text` as a filetest whose name ends in `suffix`.
#[track_caller]
pub fn assert_passes(suffix: &str, text: &str) {
    let file = tempfile::Builder::new().suffix(suffix).tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    let report = run_file(file.path(), &Settings::default()).unwrap();
    assert!(report.failures.is_empty(), "{:.500}", report.failures[0]);
}
