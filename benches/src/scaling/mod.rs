//! Checks that compile time and memory grow in proportion to the input, and that the code is right.

mod shapes;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anstream::{print, println};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use halfwave_evaluator::{Grid, Options};
use halfwave_filetests::simulate::dispatch;
use halfwave_machine_code::Target;
use halfwave_random::{Argument, Launch};
use halfwave_simulator::Program;
use nix::sys::resource::UsageWho;
use serde::{Deserialize, Serialize};

use self::shapes::{INPUTS, KERNEL, Shape};
use crate::cases::Source;
use crate::ours::{Halfwave, parse};
use crate::table::columns;
use crate::usage::{cpu_seconds, least_of_rounds, peak_bytes};

/// The large input of each shape is this many times the small one,
const GROWTH: usize = 10;
/// and may cost this many times as much.
const ALLOWED_GROWTH: f64 = 14.0;
const WORK_ITEMS: u32 = 40;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shapes to generate [default: all]
    shapes: Vec<Shape>,
    /// Targets, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "gfx1100")]
    target: Vec<Target>,
    /// Measure these two files instead. Their kernel has the form of the generated ones
    #[arg(long, num_args = 2, value_names = ["SMALL", "LARGE"], conflicts_with = "shapes")]
    files: Vec<PathBuf>,
    /// Leave the generated files in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

/// Tells whether every pair of inputs passed.
pub fn run(arguments: &Arguments) -> Result<bool> {
    let temporary = tempfile::tempdir()?;
    let pairs = match &arguments.files[..] {
        [small, large] => vec![[small.clone(), large.clone()]],
        _ => generate(&arguments.shapes, arguments.keep.as_deref().unwrap_or(temporary.path()))?,
    };
    let (mut rows, mut failures) = (Vec::new(), Vec::new());
    for &target in &arguments.target {
        for pair in &pairs {
            let name = format!(
                "{} {}",
                target.full_name(),
                pair[1].file_stem().unwrap_or_default().display()
            );
            eprintln!("{name}");
            let mut check = || {
                let [small, large] = [cost(&pair[0], target)?, cost(&pair[1], target)?];
                let time = large.milliseconds / small.milliseconds;
                let memory = large.megabytes / small.megabytes;
                let figures = [
                    [small.milliseconds, large.milliseconds, time],
                    [small.megabytes, large.megabytes, memory],
                ];
                let cells = figures.as_flattened().iter().map(|figure| format!("{figure:.1}"));
                rows.push([name.clone()].into_iter().chain(cells).collect());
                pair.iter().try_for_each(|file| check_results(file, target))?;
                ensure!(time.max(memory) <= ALLOWED_GROWTH, "grows over {ALLOWED_GROWTH} times");
                Ok(())
            };
            failures.extend(check().err().map(|error| format!("FAILED {name}: {error:#}\n")));
        }
    }
    let heading = ["input", "small ms", "large ms", "growth", "small MB", "large MB", "growth"];
    print!("{}{}", columns(&heading, rows), failures.concat());
    Ok(failures.is_empty())
}

fn generate(shapes: &[Shape], folder: &Path) -> Result<Vec<[PathBuf; 2]>> {
    fs::create_dir_all(folder)?;
    let write = |shape: Shape, size: usize| {
        let path = folder.join(format!("{shape:?}-{size}.ll").to_lowercase());
        fs::write(&path, shape.module(size)).map(|()| path)
    };
    let shapes = if shapes.is_empty() { Shape::value_variants() } else { shapes };
    let pair = |&shape: &Shape| {
        Ok([write(shape, shape.small_size())?, write(shape, GROWTH * shape.small_size())?])
    };
    shapes.iter().map(pair).collect()
}

#[derive(Serialize, Deserialize)]
struct Cost {
    milliseconds: f64,
    megabytes: f64,
}

/// Memory can only be measured in a process that does nothing else.
fn cost(file: &Path, target: Target) -> Result<Cost> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("cost").arg(file).arg(format!("{target:?}"));
    Ok(serde_json::from_slice(&halfwave_test_support::run(&mut command)?)?)
}

/// The other side of [`cost`].
pub fn print_cost(file: &Path, target: Target) -> Result<()> {
    let source = Source::read(file)?;
    let mut peak = None;
    let seconds = least_of_rounds(|| {
        let seconds = cpu_seconds(UsageWho::RUSAGE_SELF, || {
            Halfwave::new(target, Default::default()).compile(&source).map(drop)
        })?;
        peak.get_or_insert(peak_bytes()?);
        Ok(seconds)
    })?;
    let cost = Cost { milliseconds: 1e3 * seconds, megabytes: peak.unwrap_or(0) as f64 / 1e6 };
    println!("{}", serde_json::to_string(&cost)?);
    Ok(())
}

/// Runs the kernel on the simulator, and its IR on the reference evaluator.
fn check_results(file: &Path, target: Target) -> Result<()> {
    let source = Source::read(file)?;
    // bf16 values in no order, between 1/2 and 2 in size and of either sign.
    let element = |index: u32| 0x3f00 | (index.wrapping_mul(0x9e37_79b9) >> 16) as u16 & 0x80ff;
    let input: Vec<u8> =
        (0..WORK_ITEMS + INPUTS as u32).flat_map(|index| element(index).to_le_bytes()).collect();
    let launch = Launch {
        kernel: KERNEL.into(),
        grid: Grid { workgroup_size: [WORK_ITEMS, 1, 1], ..Grid::default() },
        arguments: [input, vec![0; 2 * WORK_ITEMS as usize]].map(Argument::Buffer).into(),
    };
    let options = Options { wave_size: target.wave_size(), ..Options::default() };
    let expected = &launch.evaluate(&parse(&source)?, options)?[1];
    ensure!(expected.is_defined(), "the results of {} are not all numbers", file.display());
    let program = Program::load(&Halfwave::new(target, Default::default()).compile(&source)?)?;
    let found = &dispatch(&program, &launch)?[1];
    ensure!(expected.allows(found), "wrong results from {}", file.display());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_runs_right() {
        let folder = tempfile::tempdir().unwrap();
        for &shape in Shape::value_variants() {
            let file = folder.path().join(format!("{shape:?}.ll"));
            fs::write(&file, shape.module(shape.small_size() / 20)).unwrap();
            Target::PRIMARY.into_iter().for_each(|target| check_results(&file, target).unwrap());
        }
    }

    #[test]
    fn values_that_are_evicted_come_back() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("guarded.ll");
        fs::write(&file, Shape::Guarded.module(900)).unwrap();
        Target::PRIMARY.into_iter().for_each(|target| check_results(&file, target).unwrap());
    }
}
