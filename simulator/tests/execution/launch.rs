//! Launch files: what they accept, what they refuse, and their reports.

use std::fs;

use halfwave_simulator::launch::{self, Launch, Report};

use crate::kernels::kernel;
use crate::support::*;

fn read(fields: &str, expected: &[f32]) -> Result<Launch, launch::Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("launch.json");
    fs::write(
        folder.path().join("want.bin"),
        expected.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>(),
    )
    .unwrap();
    let grid = r#""kernel": "f", "workgroups": [1, 1, 1], "workgroup_size": [2, 1, 1]"#;
    fs::write(&path, format!("\u{feff}{{\r\n{grid},\r\n{fields}}}\r\n")).unwrap();
    Launch::read(&path)
}

fn filling(value: f32) -> Program {
    kernel(
        Target::GFX900,
        &[op(VMovB32, [v(2)], [v(0)]), op(VMovB32, [v(3)], [Literal(value.to_bits())])],
    )
}

/// Compares two copies of `value` with `expected`.
fn compare(value: f32, expected: [f32; 2], tolerance: &str) -> Report {
    let args = format!(
        r#""args": [{{"zeros": 8, "expect": "want.bin", "type": "f32"{tolerance}}}, {{"i32": 4294967295}}]"#
    );
    read(&args, &expected).unwrap().run(&filling(value), Options::default()).unwrap()
}

#[test]
fn a_report_shows_the_elements_that_differ() {
    let report = compare(1.5, [1.5, 2.5], "").to_string();
    let expected = "mismatch in args[0]: 1 of 2 elements differ from want.bin\n  [1] got 1.5 (0x3fc00000), expected 2.5 (0x40200000)\n0 of 1 buffers";
    assert!(report.starts_with(expected), "{report}");
}

#[test]
fn tolerances_zeros_and_nans() {
    assert!(compare(1.5, [1.5, 1.6], r#", "rtol": 0.1"#).passed());
    assert!(!compare(1.5, [1.5, 1.7], r#", "rtol": 0.1"#).passed());
    assert!(!compare(1.5, [1.5, f32::INFINITY], r#", "rtol": 0.1"#).passed());
    assert!(!compare(-0.0, [0.0; 2], "").passed());
    assert!(compare(-0.0, [0.0; 2], r#", "atol": 1e-45"#).passed());
    assert!(compare(f32::from_bits(0xffc0_0001), [f32::NAN; 2], "").passed());
}

#[test]
fn another_program_can_supply_the_expected_contents() {
    let args = r#""args": [{"zeros": 8, "expect": "want.bin", "type": "f32"}, {"i32": 0}]"#;
    let mut launch = read(args, &[0.0; 2]).unwrap();
    launch.expect_results_of(&filling(1.5), Options::default()).unwrap();
    assert_eq!(
        [1.5, 0.0].map(|value| launch.run(&filling(value), Options::default()).unwrap().passed()),
        [true, false]
    );
}

#[test]
fn targets_restrict_a_launch() {
    let launch = read(r#""targets": ["hawaii"], "args": []"#, &[]).unwrap();
    assert!(launch.allows(Target::HAWAII) && !launch.allows(Target::GFX900));
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    for (fields, cause) in [
        (r#""args": [], "dynamic_LDS": 4"#, "unknown field `dynamic_LDS`"),
        (r#""tags": []"#, "missing field `args`"),
        (r#""args": [,]"#, "line 3"),
        (r#""args": [], "targets": ["gfx1"]"#, "gfx1"),
        (r#""args": [{"zeros": 4, "i32": 1}]"#, "args[0]: needs exactly one of"),
        (r#""args": [{"i32": 4294967296}]"#, "does not fit in 32 bits"),
        (r#""args": [{"f32": 1e39}]"#, "does not fit in an f32"),
        (r#""args": [{"zeros": 4000000000}]"#, "more than"),
        (r#""args": [{"buffer": "absent.bin"}]"#, "absent.bin"),
        (r#""args": [{"buffer": "."}]"#, "not a regular file"),
        (&" ".repeat(4 << 20), "the file has more than 4194304 bytes"),
        (r#""args": [{"zeros": 4, "type": "u8"}]"#, "need `expect`"),
        (r#""args": [{"zeros": 4, "expect": "want.bin"}]"#, "needs `type`"),
        (r#""args": [{"i32": 4, "expect": "want.bin"}]"#, "only a buffer"),
        (
            r#""args": [{"zeros": 8, "expect": "want.bin", "type": "u8"}]"#,
            "has 4 bytes, but the buffer has 8",
        ),
        (r#""args": [{"zeros": 4, "expect": "want.bin", "type": "f64"}]"#, "whole number"),
        (r#""args": [{"zeros": 4, "expect": "want.bin", "type": "u8", "atol": -1}]"#, "negative"),
    ] {
        let error = read(fields, &[0.0]).unwrap_err().to_string();
        assert!(error.contains("launch.json") && error.contains(cause), "{error}");
    }
}

#[test]
fn the_files_and_the_memory_of_a_launch_are_bounded() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(129 << 20).unwrap();
    let buffer = format!(r#"{{"buffer": {:?}}}"#, file.path());
    let refusal = read(&format!(r#""args": [{buffer}, {buffer}]"#), &[]).unwrap_err().to_string();
    assert!(
        refusal.contains("args[1]") && refusal.ends_with("268435456 bytes in all"),
        "{refusal}"
    );

    let launch = read(&format!(r#""args": [{buffer}, {{"zeros": 1073741824}}]"#), &[]).unwrap();
    let refusal = launch.run(&filling(0.0), Options::default()).unwrap_err().to_string();
    assert!(refusal.ends_with("bytes of memory, and the limit is 1342177280"), "{refusal}");
}
