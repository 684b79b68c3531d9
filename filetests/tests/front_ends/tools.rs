//! Runs the front ends and LLVM.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use halfwave_machine_code::Target;
use halfwave_simulator::Program;
use halfwave_test_support::llvm::{Tool, Triple, code_object, pipe_cached};
use halfwave_test_support::{cached, run};
use libtest_mimic::Failed;

/// The IR that clang prints. No flag holds a space.
pub fn clang(flags: &str, folder: &Path) -> Result<String, Failed> {
    let mut clang = Tool::Clang.command();
    clang.args(flags.split_whitespace()).args(["-o", "-"]).current_dir(folder);
    Ok(String::from_utf8(run(&mut clang)?)?)
}

/// What `opt -O2` and `llc -O2` make of `text`.
pub fn llvm_code(text: &str, target: Target) -> Result<Program, Failed> {
    // A function's own processor and features would override the command line's.
    let text = text.replace("\"target-", "\"ignored-");
    let mut opt = Tool::Opt.command_for(Triple::Hsa, target);
    // The verifier refuses tinygrad's allocas in address space 0, which `opt` then removes.
    let optimised = pipe_cached(opt.args(["-O2", "-disable-verify"]), text)?;
    Ok(Program::load(&code_object(optimised, target)?)?)
}

/// The folder of cases that `script` writes.
pub fn tinygrad_cases(script: &Path) -> halfwave_test_support::Result<PathBuf> {
    let print_version = "from importlib.metadata import version; print(version('tinygrad'))";
    let version = run(Command::new("python3").args(["-c", print_version]))?;
    let fill = |folder: &Path| run(Command::new("python3").args([script, folder])).map(drop);
    cached((version, fs::read(script)?), fill)
}
