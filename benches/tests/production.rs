//! The code for Triton's production kernels, and for an autotuner's draws, is no worse than it was.

#[path = "../../isa-amdgpu/examples/matmul.rs"]
#[expect(dead_code, reason = "the example's own test runs its `main`")]
mod example;

use std::fs;
use std::path::Path;
use std::process::Command;

use halfwave_test_support::{corpus, workspace};

/// Running every kernel would take too long, so cycles are modelled for one kernel of each kind.
const TIMED: [&str; 2] = ["matmul_bf16_128x128x64_w4_big", "attn_fwd_f16_d64"];

fn holds_on(processor: &str) {
    let benches = workspace().join("benches");
    let folders = [None, Some(benches.join("autotuner.py"))]
        .map(|cases| corpus::production(processor, cases.as_deref()).unwrap());
    check_example(processor, &folders[0]);
    let timed = TIMED.map(|name| vec!["--filter", name]);
    for selection in timed.into_iter().chain([vec!["--no-cycles"]]) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_halfwave-benches"));
        command.args(&folders).args(selection);
        command.args(["--target", processor, "--peer", "triton.hsaco", "--no-llc", "--rows", "0"]);
        let output = command.arg("--baseline").arg(benches.join("production.json")).output();
        let output = output.unwrap();
        let printed = [output.stdout, output.stderr].concat();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&printed));
    }
}

#[test]
fn gfx942() {
    holds_on("gfx942");
}

#[test]
fn gfx950() {
    holds_on("gfx950");
}

#[test]
fn gfx1100() {
    holds_on("gfx1100");
}

#[test]
fn gfx1201() {
    holds_on("gfx1201");
}

/// The builder's example has no more loop work than Triton's product of the same tiles.
fn check_example(processor: &str, cases: &Path) {
    let folder = tempfile::tempdir().unwrap();
    let peer = cases.join("matmul_bf16_128x128x64_w4/triton.hsaco");
    fs::copy(peer, folder.path().join("triton.hsaco")).unwrap();
    let mut module = example::matmul(processor.parse().unwrap()).unwrap();
    module.link().unwrap();
    fs::write(folder.path().join("kernel.clif"), halfwave_gpu_ir::print(&module)).unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_halfwave-benches"));
    command.current_dir(&folder).args([".", "--target", processor, "--peer", "triton.hsaco"]);
    halfwave_test_support::run(command.args(["--json", "run.json"])).unwrap();
    let run = fs::read(folder.path().join("run.json")).unwrap();
    let run: serde_json::Value = serde_json::from_slice(&run).unwrap();
    let function = &run["files"][0]["functions"][0];
    let [ours, theirs] = ["ours", "llc"].map(|side| function[side]["loop-work"].as_u64().unwrap());
    println!("{processor}: {ours} against {theirs}");
    assert!(ours <= theirs);
}
