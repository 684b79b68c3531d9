//! The `halfwave` command. It exits with 0 on success, 1 for bad input or a failed check, and 2
//! for bad usage. `docs/command-line.md` describes it.

mod arguments;
mod compile;
mod failure;
mod files;
mod selftest;
mod simulate;
mod source;
mod stats;
mod targets;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::{Command, Test};
use crate::failure::Failure;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Run(arguments) => simulate::run(&arguments),
        Command::Check { code_object, wave64 } => simulate::check(&code_object, wave64),
        Command::Test(arguments) => test(arguments),
        Command::Selftest => selftest::run(),
        Command::Targets => files::print(targets::table()),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn test(arguments: Test) -> Result<(), Failure> {
    let Test { paths, target, bless, filter } = arguments;
    let settings = halfwave_filetests::Settings { target, bless, filter };
    let report = halfwave_filetests::run(&paths, &settings).map_err(Failure::new)?;
    files::print(report.to_string())?;
    Failure::unless(report.passed())
}
