//! `run --device` and `selftest`, against the stand-in for HIP that `cargo test` builds as an example.

use crate::Folder;
use std::path::Path;

const RUN: &str = "run kernel.clif --launch launch.json --device";

fn with_stand_in(variables: &[(&'static str, &str)]) -> Folder {
    let examples = Path::new(env!("CARGO_BIN_EXE_halfwave")).with_file_name("examples");
    assert!(examples.join("libamdhip64.so").exists(), "run `cargo build --examples` first");
    let mut folder = Folder::new();
    folder.1.push(("LD_LIBRARY_PATH", examples.display().to_string()));
    folder.1.extend(variables.iter().map(|&(name, value)| (name, value.into())));
    folder
}

#[test]
fn a_kernel_is_compiled_for_the_gpu_and_checked() {
    let folder = with_stand_in(&[("STAND_IN_GPU", "gfx942:sramecc+:xnack-")]);
    let report = folder.run(RUN, 0).stdout;
    assert!(report.contains("on gfx942: 1 of 1 buffers as expected"), "{report}");
    let refusal = folder.run(&format!("{RUN} --target gfx1100"), 1).stderr;
    assert!(refusal.contains("cannot load code for gfx1100 on gfx942"), "{refusal}");
    folder.run(&format!("{RUN} --cycles"), 2);
}

#[test]
fn a_missing_or_unknown_gpu_is_named() {
    for command in [RUN, "selftest"] {
        assert!(with_stand_in(&[]).run(command, 1).stderr.contains("finds no GPU"));
        let refusal = with_stand_in(&[("STAND_IN_GPU", "gfx803")]).run(command, 1).stderr;
        assert!(refusal.contains("unknown processor `gfx803`"), "{refusal}");
    }
}

#[test]
fn each_trial_of_the_selftest_runs_on_some_gpu() {
    let reports = ["gfx900", "gfx950", "gfx1100", "gfx1201"]
        .map(|gpu| with_stand_in(&[("STAND_IN_GPU", gpu)]).run("selftest", 0).stdout);
    for (number, line) in reports[0].lines().enumerate() {
        let is_absent =
            |report: &String| report.lines().nth(number).unwrap().ends_with("not on this GPU");
        assert!(!reports.iter().all(is_absent), "{line}");
    }
    assert!(reports.iter().all(|report| report.contains("differ: 0. Probes that differ: 0.")));
}

#[test]
fn the_selftest_tells_a_rival_reading_from_a_fault() {
    let rival = with_stand_in(&[("STAND_IN_GPU", "gfx942"), ("STAND_IN_SEED", "0")]);
    let report = rival.run("selftest", 0).stdout;
    let rounding = report.lines().find(|line| line.contains("once or twice")).unwrap();
    assert!(rounding.ends_with("takes the rival reading"), "{report}");
    let faulty = with_stand_in(&[("STAND_IN_GPU", "gfx942"), ("STAND_IN_FAULT", "1")]);
    assert!(faulty.run("selftest", 1).stdout.contains("DIFFERS: 1 of 1024"));
}
