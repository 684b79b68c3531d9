//! Runs many random programs, and writes a small filetest for each kind of failure.

use clap::Parser;
use halfwave_filetests::differential::{Discrepancy, run_seed};
use halfwave_machine_code::Target;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

/// Seeds between two reports of progress.
const BATCH: u64 = 5000;

#[derive(Parser)]
#[command(about = "Compares compiled random programs with the reference evaluator")]
struct Arguments {
    /// How many programs to run on each target
    #[arg(default_value_t = 100_000)]
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// The targets [default: the primary ones]
    #[arg(long)]
    target: Vec<Target>,
    /// How many failures of each kind to shrink
    #[arg(long, default_value_t = 1)]
    shrink: usize,
    /// Where the shrunk filetests go
    #[arg(long, default_value = "target/random-failures")]
    out: PathBuf,
}

fn main() -> std::io::Result<ExitCode> {
    let Arguments { count, first, target, shrink, out } = Arguments::parse();
    let targets = if target.is_empty() { Target::PRIMARY.into() } else { target };
    // A panic is reported as a failure of its seed; shrinking would repeat it thousands of times.
    std::panic::set_hook(Box::new(|_| {}));
    let (end, mut failed) = (first.saturating_add(count), 0);
    let mut kinds: BTreeMap<String, Vec<Discrepancy>> = BTreeMap::new();
    for start in (first..end).step_by(BATCH as usize) {
        let seeds = start..end.min(start.saturating_add(BATCH));
        let found: Vec<_> =
            seeds.clone().into_par_iter().flat_map_iter(|seed| run_seed(seed, &targets)).collect();
        failed += found.len();
        for failure in found {
            kinds.entry(Discrepancy::kind(&failure.message)).or_default().push(failure);
        }
        println!("{} programs on {} targets: {failed} failures", seeds.end - first, targets.len());
    }
    for failures in kinds.values_mut() {
        let Discrepancy { seed, target, message } = &failures[0];
        println!(
            "{} like seed {seed} on {target}: {}",
            failures.len(),
            message.lines().next().unwrap_or_default()
        );
        failures.dedup_by_key(|failure| failure.seed);
        for failure in failures.iter().take(shrink) {
            let path = out.join(format!("{}-{}.clif", failure.seed, failure.target.full_name()));
            std::fs::create_dir_all(&out)?;
            std::fs::write(&path, failure.reproducer())?;
            println!("    {}", path.display());
        }
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
