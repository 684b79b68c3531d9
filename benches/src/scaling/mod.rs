//! Checks that compile time and memory grow in proportion to the input, and that the code is right.

mod shapes;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use halfwave_evaluator::{Datum, Evaluator, Grid};
use halfwave_gpu_ir::AddressSpace;
use halfwave_gpu_ir::cranelift_codegen::ir::types::I64;
use halfwave_machine_code::Target;
use halfwave_simulator::{Argument, Device, Dispatch, Program};
use nix::sys::resource::UsageWho;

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
            let name =
                format!("{} {}", target.name(), pair[1].file_stem().unwrap_or_default().display());
            eprintln!("{name}");
            let mut check = || {
                let [small, large] = [cost(&pair[0], target)?, cost(&pair[1], target)?];
                let growth = [0, 1].map(|measure| large[measure] / small[measure]);
                let cells = [0, 1].map(|measure| [small[measure], large[measure], growth[measure]]);
                rows.push(
                    [name.clone()]
                        .into_iter()
                        .chain(cells.iter().flatten().map(|x| format!("{x:.1}")))
                        .collect(),
                );
                pair.iter().try_for_each(|file| check_results(file, target))?;
                ensure!(
                    growth.iter().all(|&growth| growth <= ALLOWED_GROWTH),
                    "grows over {ALLOWED_GROWTH} times"
                );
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

/// Milliseconds and megabytes. Memory can only be measured in a process that does nothing else.
fn cost(file: &Path, target: Target) -> Result<[f64; 2]> {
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
            Halfwave::new(target).compile(&source).map(drop)
        })?;
        peak.get_or_insert(peak_bytes()?);
        Ok(seconds)
    })?;
    println!("{}", serde_json::to_string(&[1e3 * seconds, peak.unwrap_or(0) as f64 / 1e6])?);
    Ok(())
}

/// Runs the kernel on the simulator, and its IR on the reference evaluator.
fn check_results(file: &Path, target: Target) -> Result<()> {
    let source = Source::read(file)?;
    // bf16 values in no order, between 1/2 and 2 in size and of either sign.
    let element = |index: u32| 0x3f00 | (index.wrapping_mul(0x9e37_79b9) >> 16) as u16 & 0x80ff;
    let input: Vec<u8> =
        (0..WORK_ITEMS + INPUTS as u32).flat_map(|index| element(index).to_le_bytes()).collect();
    let output = [0; 2 * WORK_ITEMS as usize];
    let (workgroups, workgroup_size) = ([1; 3], [WORK_ITEMS, 1, 1]);

    let module = parse(&source)?;
    let options =
        halfwave_evaluator::Options { wave_size: target.wave_size(), ..Default::default() };
    let mut evaluator = Evaluator::new(&module, options);
    let buffers =
        [&input[..], &output].map(|bytes| evaluator.allocate(AddressSpace::Global, bytes));
    let grid = Grid { workgroups, workgroup_size, dynamic_lds: 0 };
    evaluator.dispatch(KERNEL, grid, &buffers.map(|address| Datum::scalar(I64, address.into())))?;
    let expected = evaluator.read(AddressSpace::Global, buffers[1], output.len())?;

    let program = Program::load(&Halfwave::new(target).compile(&source)?)?;
    let mut device = Device::new(&program, halfwave_simulator::Options::default());
    let buffers = [&input[..], &output].map(|bytes| device.allocate(bytes));
    let arguments = halfwave_simulator::Arguments::Typed(&buffers.map(Argument::Pointer));
    device.dispatch(&Dispatch {
        kernel: KERNEL,
        workgroups,
        workgroup_size,
        dynamic_lds: 0,
        arguments,
    })?;
    ensure!(
        expected.allows(device.read(buffers[1], output.len())?),
        "wrong results from {}",
        file.display()
    );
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
}
