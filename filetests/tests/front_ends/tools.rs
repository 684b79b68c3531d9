//! Runs the front ends and LLVM. What takes long is kept, under a hash of what it depends on.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use halfwave_machine_code::Target;
use halfwave_simulator::Program;
use libtest_mimic::Failed;

/// Runs a command that has no quoted words, and gives what it prints.
fn run(command: &str, folder: &Path) -> Result<String, Failed> {
    let mut words = command.split_whitespace();
    let output =
        Command::new(words.next().ok_or("no command")?).args(words).current_dir(folder).output();
    let output = output.map_err(|error| format!("{command}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// A folder that `fill` has filled for `key`, now or in an earlier run.
fn cached(
    key: impl Hash,
    fill: impl FnOnce(&Path) -> Result<(), Failed>,
) -> Result<PathBuf, Failed> {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let cache = crate::scratch("cache");
    let folder = cache.join(format!("{:016x}", hasher.finish()));
    if !folder.exists() {
        let draft = tempfile::tempdir_in(cache)?;
        fill(draft.path())?;
        // This fails if another test has just filled the same folder.
        fs::rename(draft.path(), &folder)
            .or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(folder)
}

/// The IR that clang prints.
pub fn clang(flags: &str, folder: &Path) -> Result<String, Failed> {
    run(&format!("clang-22 {flags} -o -"), folder)
}

/// What `opt -O2` and `llc -O2` make of `text`.
pub fn llvm_code(text: &str, target: Target) -> Result<Program, Failed> {
    let folder = cached((text, target.name()), |folder| {
        // A function's own processor and features would override the command line's.
        fs::write(folder.join("in.ll"), text.replace("\"target-", "\"ignored-"))?;
        let flags = format!("-O2 -mtriple=amdgcn-amd-amdhsa -mcpu={}", target.name());
        // The verifier refuses tinygrad's allocas in address space 0, which `opt` then removes.
        run(&format!("opt-22 {flags} -disable-verify in.ll -o in.bc"), folder)?;
        run(&format!("llc-22 {flags} -filetype=obj in.bc -o out.o"), folder)?;
        run("ld.lld-22 -shared -Bsymbolic out.o -o out.hsaco", folder).map(drop)
    })?;
    Ok(Program::load(&fs::read(folder.join("out.hsaco"))?)?)
}

/// The folder of cases that `script` writes.
pub fn tinygrad_cases(script: &Path) -> PathBuf {
    let python = |args: &[&std::ffi::OsStr]| {
        let output = Command::new("python3").args(args).output().expect("python3 is needed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let version = python(&[
        "-c".as_ref(),
        "from importlib.metadata import version; print(version('tinygrad'))".as_ref(),
    ]);
    let fill = |folder: &Path| {
        python(&[script.as_ref(), folder.as_ref()]);
        Ok(())
    };
    cached((version, fs::read(script).unwrap()), fill).unwrap()
}
