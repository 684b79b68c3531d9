//! Measures halfwave's code and compile time beside llc's. `docs/benchmarks.md` has the method.

mod baseline;
mod cases;
mod chart;
mod counts;
mod instructions;
mod llc;
mod measure;
mod ours;
mod results;
mod scaling;
mod summary;
mod table;
mod usage;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anstream::print;
use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};
use halfwave_machine_code::Target;
use halfwave_test_support::llvm;

use crate::counts::Metric;
use crate::measure::Bench;
use crate::results::Run;

/// Measures halfwave's code and compile time beside llc's.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    mode: Option<Mode>,
    #[command(flatten)]
    comparison: Comparison,
}

#[derive(Subcommand)]
enum Mode {
    /// Checks that ten times the input costs at most 14 times the time and memory.
    Scaling(scaling::Arguments),
    /// Counts the instructions that compiling executes, with valgrind.
    Instructions(instructions::Arguments),
    /// Compiles files again and again.
    #[command(hide = true)]
    Repeat { target: Target, rounds: u32, paths: Vec<PathBuf> },
    /// Compiles one file in a process of its own, and prints what that cost.
    #[command(hide = true)]
    Cost { file: PathBuf, target: Target },
}

#[derive(Args)]
struct Comparison {
    /// .ll and .clif files, or folders of them [default: the bundled kernels]
    paths: Vec<PathBuf>,
    /// Targets, separated by commas
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "gfx900,gfx942,gfx950,gfx1030,gfx1100,gfx1201"
    )]
    target: Vec<Target>,
    /// Only files whose path contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Only cases with a raw.ll: halfwave compiles that, and llc the optimised kernel.ll
    #[arg(long)]
    raw: bool,
    /// Compare with the code objects of this name beside each kernel.ll, instead of llc's
    #[arg(long, value_name = "FILE_NAME")]
    peer: Option<PathBuf>,
    /// Also measure compile time
    #[arg(long)]
    time: bool,
    /// Leave out the simulation that models cycles and checks results
    #[arg(long)]
    no_cycles: bool,
    /// Measure halfwave alone
    #[arg(long)]
    no_llc: bool,
    /// How many functions to list for each target, worst first
    #[arg(long, value_name = "N", default_value_t = 15)]
    rows: usize,
    /// The measure that decides which are worst
    #[arg(long, value_name = "MEASURE", default_value = "work")]
    sort: Metric,
    /// Print both compilers' code for this function
    #[arg(long, value_name = "FUNCTION")]
    show: Option<String>,
    /// Save the results
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Fail if a count is worse than in these saved results
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Draw the ratios as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let passed = match arguments.mode {
        None => compare(&arguments.comparison),
        Some(Mode::Scaling(arguments)) => scaling::run(&arguments),
        Some(Mode::Instructions(arguments)) => instructions::run(&arguments),
        Some(Mode::Repeat { target, rounds, paths }) => {
            instructions::repeat(&paths, target, rounds).map(|()| true)
        }
        Some(Mode::Cost { file, target }) => scaling::print_cost(&file, target).map(|()| true),
    };
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Tells whether everything compiled, ran right and is no worse than the baseline.
fn compare(options: &Comparison) -> Result<bool> {
    let saved = options.baseline.as_deref().map(Run::read).transpose()?;
    let mut cases = cases::find(&options.paths)?;
    if let Some(filter) = &options.filter {
        cases.retain(|case| case.path.to_string_lossy().contains(filter));
    }
    if options.raw {
        cases =
            cases.into_iter().filter_map(cases::Case::with_raw_source).collect::<Result<_>>()?;
    }
    anyhow::ensure!(!cases.is_empty(), "found no .ll or .clif file");
    if let Some(peer) = &options.peer {
        cases = cases.into_iter().filter_map(|it| it.with_peer(peer)).collect::<Result<_>>()?;
        anyhow::ensure!(!cases.is_empty(), "no kernel has a {} beside it", peer.display());
    } else if !options.no_llc {
        llvm::version().context("install LLVM 22, or pass --no-llc")?;
    }
    let peer = options.peer.as_ref().and_then(|peer| peer.file_stem()?.to_str());
    let bench = Bench {
        peer: peer.unwrap_or(results::LLC),
        llc: !options.no_llc,
        time: options.time,
        cycles: !options.no_cycles,
        show: options.show.as_deref(),
    };
    let run = bench.run(&cases, &options.target);
    if let Some(name) = &options.show {
        let mut functions = run.files.iter().flat_map(|file| &file.functions);
        anyhow::ensure!(functions.any(|it| it.name == *name), "found no function `{name}`");
    }
    anyhow::ensure!(!run.files.is_empty(), "no launch allows any of the targets");
    for target in run.targets() {
        print!("{}", table::report(&run, target, options.sort, options.rows));
    }
    let write = |path: &PathBuf, text: String| {
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    };
    if let Some(path) = &options.json {
        write(path, run.to_json()?)?;
    }
    if let Some(path) = &options.chart {
        write(path, chart::draw(&run))?;
    }
    let comparison = saved.map(|saved| baseline::Comparison::new(&saved, &run));
    comparison.iter().for_each(|comparison| print!("{comparison}"));
    Ok(run.files.iter().all(|file| file.error.is_none()) && comparison.is_none_or(|c| c.passed()))
}
