//! Runs each file under `filetests/` as a test of its own.

use halfwave_filetests::{Settings, find, run_file};
use libtest_mimic::{Arguments, Trial};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

fn main() -> std::io::Result<ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests");
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap_or(&path).display().to_string();
        Trial::test(name, move || match run_file(&path, &Settings::default())?.failures {
            failures if failures.is_empty() => Ok(()),
            failures => Err(failures.join("\n").into()),
        })
    };
    let trials = find(std::slice::from_ref(&root))?.into_iter().map(trial).collect();
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
