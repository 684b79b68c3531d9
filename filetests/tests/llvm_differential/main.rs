//! Runs every function of LLVM's own tests, compiled by halfwave, LLVM 22 and LLVM 24, on the
//! simulator with random and special inputs, and prints how many were compared and why not the rest.
//!
//! `cargo test -p halfwave-filetests --test llvm_differential -- --help` lists the options.

mod compare;
mod convention;
mod exceptions;
mod execute;
mod inputs;
mod peers;
mod source;
mod syntax;
mod trial;

use std::collections::BTreeMap;
use std::error::Error;
use std::process::ExitCode;

use clap::Parser;
use halfwave_machine_code::Target;
use halfwave_test_support::{Peer, corpus};
use rayon::prelude::*;

use compare::{Settings, Verdict};
use peers::Compiled;
use source::{Definition, File};

/// A whole run fails if less of the corpus has a meaning, as it would if the importer lost results.
const LEAST_PERCENT_COMPARED: usize = 95;

#[derive(Parser)]
struct Arguments {
    /// Keeps the functions whose `file.ll:name` contains any of these.
    filters: Vec<String>,
    /// The targets, separated by commas [default: the primary ones].
    #[arg(long = "target", value_delimiter = ',')]
    targets: Vec<Target>,
    #[command(flatten)]
    settings: Settings,
    /// Names the functions behind each count.
    #[arg(long)]
    list: bool,
}

struct Judged {
    label: String,
    amended: bool,
    /// One for each target and peer.
    verdicts: Vec<Verdict>,
}

impl Arguments {
    /// Each peer on each target.
    fn pairings(&self) -> Vec<(Target, Peer)> {
        self.targets.iter().flat_map(|&target| Peer::ALL.map(|peer| (target, peer))).collect()
    }

    fn judge(&self, file: &File) -> Vec<Judged> {
        let labelled = file
            .functions
            .iter()
            .map(|function| (format!("{}:{}", file.name, function.name), function));
        let chosen: Vec<_> = labelled
            .filter(|(label, _)| {
                self.filters.is_empty() || self.filters.iter().any(|filter| label.contains(filter))
            })
            .collect();
        if chosen.is_empty() {
            return Vec::new();
        }
        let compile = |&target| Peer::ALL.map(|peer| Compiled::new(file, peer, target));
        let llvm: Vec<_> = self.targets.par_iter().map(compile).collect();
        let judge = |(label, function): (_, &Definition)| {
            let programs: Vec<_> =
                llvm.iter().map(|peers| peers.each_ref().map(|it| it.holding(function))).collect();
            Judged {
                label,
                amended: function.amended,
                verdicts: compare::judge(file, function, &programs, self.settings),
            }
        };
        chosen.into_par_iter().map(judge).collect()
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = Arguments::parse();
    if arguments.targets.is_empty() {
        arguments.targets = Target::PRIMARY.into();
    }
    let paths = corpus::sources(&corpus::MODULES);
    let judged: Vec<_> =
        paths.par_iter().flat_map(|path| arguments.judge(&File::read(path))).collect();
    if judged.is_empty() {
        return Err("no function matches".into());
    }
    let mut passed = true;
    for Judged { label, verdicts, .. } in &judged {
        for (verdict, (target, peer)) in verdicts.iter().zip(arguments.pairings()) {
            if let Verdict::Failed(failure) = verdict {
                println!("FAILED {label} on {} beside {peer}: {failure}", target.full_name());
                passed = false;
            }
        }
    }
    for (index, (target, peer)) in arguments.pairings().into_iter().enumerate() {
        println!("{} beside {peer}: {} functions", target.full_name(), judged.len());
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for Judged { label, verdicts, .. } in &judged {
            let heading = match verdicts[index] {
                Verdict::AgreesWithLlvm => "agree with LLVM's code and the evaluator".into(),
                Verdict::AgreesWithEvaluator(exception) => {
                    format!("agree with the evaluator: {}", exception.reason())
                }
                Verdict::NotCompared(why) => format!("not compared: {why}"),
                Verdict::Failed(_) => "FAILED".into(),
            };
            groups.entry(heading).or_default().push(label);
        }
        let is_compared = |it: &&Judged| !matches!(it.verdicts[index], Verdict::NotCompared(_));
        let percent = 100 * judged.iter().filter(is_compared).count() / judged.len();
        if arguments.filters.is_empty() && percent < LEAST_PERCENT_COMPARED {
            println!("FAILED: only {percent}% were compared");
            passed = false;
        }
        for (heading, labels) in groups {
            println!("{:>6} {heading}", labels.len());
            labels.iter().filter(|_| arguments.list).for_each(|label| println!("         {label}"));
        }
    }
    println!(
        "{} functions had an undefined pointer or condition replaced",
        judged.iter().filter(|function| function.amended).count()
    );
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
