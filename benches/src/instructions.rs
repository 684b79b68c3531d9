//! Counts the instructions that compiling executes, which unlike its time do not move with the host.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anstream::print;
use anyhow::{Context, Result};
use halfwave_machine_code::Target;

use crate::cases;
use crate::ours::Halfwave;
use crate::table::columns;

/// The C library picks its routines by processor, so counts differ a little between machines.
const ALLOWED_GROWTH: f64 = 1.02;
/// A debug build also checks every pass.
const PROFILE: &str = if cfg!(debug_assertions) { "debug" } else { "release" };

#[derive(clap::Args)]
pub struct Arguments {
    /// .ll and .clif files, or folders of them [default: the bundled kernels]
    paths: Vec<PathBuf>,
    /// Targets, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "gfx942,gfx1100")]
    target: Vec<Target>,
    /// Save the counts
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Fail if a count is over 2% higher than in this file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

/// The count for each target.
type Counts = BTreeMap<String, u64>;

/// Tells whether no count has grown.
pub fn run(arguments: &Arguments) -> Result<bool> {
    let read = |path: &PathBuf| -> Result<Counts> {
        let text = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(serde_json::from_slice(&text)?)
    };
    let saved = arguments.baseline.as_ref().map(read).transpose()?;
    let (mut counts, mut rows, mut passed) = (Counts::new(), Vec::new(), true);
    for &target in &arguments.target {
        let count = executed(&arguments.paths, target, 2)? - executed(&arguments.paths, target, 1)?;
        let name = format!("{} {PROFILE}", target.full_name());
        let before = saved
            .as_ref()
            .map(|saved| saved.get(&name).with_context(|| format!("`{name}` is not saved")));
        let growth = before.transpose()?.map(|&before| count as f64 / before as f64);
        passed &= growth.is_none_or(|growth| growth <= ALLOWED_GROWTH);
        let growth = growth.map_or("-".into(), |growth| format!("{growth:.3}"));
        rows.push(vec![name.clone(), count.to_string(), growth]);
        counts.insert(name, count);
    }
    print!("{}", columns(&["target", "instructions", "growth"], rows));
    if let Some(path) = &arguments.json {
        let text = serde_json::to_string_pretty(&counts)? + "\n";
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(passed)
}

/// The instructions of a process that compiles every input `rounds` times.
fn executed(paths: &[PathBuf], target: Target, rounds: u32) -> Result<u64> {
    let profile = tempfile::NamedTempFile::new()?;
    let mut command = Command::new("valgrind");
    command.args(["--tool=cachegrind", "--cache-sim=no"]);
    command.arg(format!("--cachegrind-out-file={}", profile.path().display()));
    command.arg(env::current_exe()?);
    command.args(["repeat", &format!("{target:?}"), &rounds.to_string()]).args(paths);
    halfwave_test_support::run(&mut command)?;
    let text = fs::read_to_string(profile.path())?;
    let summary = text.lines().find_map(|line| line.strip_prefix("summary:"));
    Ok(summary.context("valgrind gave no count")?.trim().parse()?)
}

/// The other side of [`executed`].
pub fn repeat(paths: &[PathBuf], target: Target, rounds: u32) -> Result<()> {
    let (cases, mut halfwave) = (cases::find(paths)?, Halfwave::new(target, Default::default()));
    for case in (0..rounds).flat_map(|_| &cases).filter(|case| case.runs_on(target)) {
        halfwave.compile(&case.source)?;
    }
    Ok(())
}
