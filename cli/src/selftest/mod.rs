//! `halfwave selftest`: runs the same code on the GPU and on the simulator, and reports where they
//! differ.

mod trial;

use halfwave_driver::{BUILD, Request};
use halfwave_gpu_ir::ErrorKind;
use halfwave_hip::Gpu;
use halfwave_simulator::{Device, Error, Options, Program};

use crate::failure::Failure;
use crate::files;
use trial::{Kind, Trial};

/// What a trial has shown.
enum Verdict {
    Agrees,
    /// The sources disagree, and the GPU does as these say.
    Settles(&'static str),
    Differs(String),
    Absent,
}

fn judge(trial: &Trial, gpu: &Gpu) -> Result<Verdict, Error> {
    let compiled =
        match halfwave_driver::compile(trial.source().as_bytes(), &Request::new(gpu.target)) {
            Err(error) if trial.kind == Kind::Probe && error.kind() != ErrorKind::Internal => {
                return Ok(Verdict::Absent);
            }
            compiled => compiled.map_err(|error| Error::Load(error.to_string()))?,
        };
    let program = Program::load(compiled.code_object())?;
    let simulate =
        |perturb| trial.run(&mut Device::new(&program, Options { perturb, ..Options::default() }));
    let (usual, found) = (simulate(false)?, trial.run(&mut gpu.load(compiled.code_object())?)?);
    if trial.kind != Kind::Probe {
        return Ok(trial.difference(&found, &usual).map_or(Verdict::Agrees, Verdict::Differs));
    }
    let rival = simulate(true).ok();
    Ok(match trial.difference(&found, &usual) {
        None if rival.as_ref() == Some(&usual) => Verdict::Agrees,
        None => Verdict::Settles("LLVM's reading"),
        Some(_) if rival == Some(found) => Verdict::Settles("the rival reading"),
        Some(difference) => Verdict::Differs(difference),
    })
}

pub fn run() -> Result<(), Failure> {
    let gpu = Gpu::open().map_err(Failure::new)?;
    let (target, version) = (gpu.target.full_name(), gpu.runtime_version);
    files::print(format!("halfwave {BUILD}\n{}, {target}, HIP runtime {version}\n\n", gpu.name))?;
    let (mut faults, mut surprises) = (0, 0);
    for trial in Trial::all() {
        // The name comes first, in case the GPU takes the process down.
        files::print(format!("{:<52}", trial.name))?;
        let verdict =
            judge(&trial, &gpu).unwrap_or_else(|error| Verdict::Differs(error.to_string()));
        files::print(match verdict {
            Verdict::Agrees => "as simulated\n".into(),
            Verdict::Settles(side) => format!("takes {side}\n"),
            Verdict::Absent => "not on this GPU\n".into(),
            Verdict::Differs(how) => {
                *if trial.kind == Kind::Probe { &mut surprises } else { &mut faults } += 1;
                format!("DIFFERS: {how}\n")
            }
        })?;
    }
    files::print(format!(
        "\nKernels that differ: {faults}. Probes that differ: {surprises}.\n\
         Nothing has been sent. Please paste this report into a bug, whatever it says.\n"
    ))?;
    Failure::unless(faults == 0)
}
