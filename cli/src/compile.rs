//! `halfwave compile`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use halfwave_gpu_ir::{Module, Result as IrResult};
use halfwave_isa_amdgpu::{Compiled, Compiler, Stage};

use crate::arguments::{Compile, Emit};
use crate::failure::Failure;
use crate::files::{self, Source};

pub fn run(arguments: &Compile) -> Result<(), Failure> {
    let source = Source::new(&arguments.input, files::read(&arguments.input)?)?;
    let destination = destination(arguments)?;
    let mut job =
        Job { compiler: arguments.tuning.compiler(arguments.target), parsing: Duration::ZERO };
    let runs = arguments.repeat.map_or(1, NonZeroU32::get);
    let start = Instant::now();
    for _ in 1..runs {
        job.run(&source, arguments.emit)?;
    }
    let (output, compiled) = job.run(&source, arguments.emit)?;
    if arguments.stats {
        eprint!(
            "{}{}",
            job.times(start.elapsed(), runs),
            compiled.map(|c| resources(&c)).unwrap_or_default()
        );
    }
    destination.map_or(Ok(()), |path| files::replace(&path, &output))
}

fn destination(arguments: &Compile) -> Result<Option<PathBuf>, Failure> {
    let input = &arguments.input;
    Ok(match &arguments.output {
        Some(output)
            if output.canonicalize().ok() == input.canonicalize().ok() && input.is_file() =>
        {
            return Err(Failure::in_file(output, "the output would replace the input"));
        }
        Some(output) => Some(output.clone()),
        None if arguments.repeat.is_some() => None,
        None if arguments.emit == Emit::CodeObject => {
            input.file_name().map(|name| Path::new(name).with_extension("hsaco"))
        }
        None => Some("-".into()),
    })
}

/// A compiler, and the time spent on parsing for it.
struct Job {
    compiler: Compiler,
    parsing: Duration,
}

impl Job {
    fn run(&mut self, source: &Source, emit: Emit) -> Result<(Vec<u8>, Option<Compiled>), Failure> {
        let start = Instant::now();
        let module = source.parse()?;
        self.parsing += start.elapsed();
        self.translate(module, emit).map_err(|error| source.refusal(&error))
    }

    fn translate(&mut self, module: Module, emit: Emit) -> IrResult<(Vec<u8>, Option<Compiled>)> {
        let stage = match emit {
            Emit::Clif => {
                halfwave_gpu_ir::verify(&module)?;
                return Ok((halfwave_gpu_ir::print(&module).into(), None));
            }
            Emit::Optimized => Stage::Optimized,
            Emit::Legalized => Stage::Legalized,
            Emit::Mir => Stage::Mir,
            Emit::Hints => Stage::Hints,
            Emit::CodeObject | Emit::Asm => {
                let compiled = self.compiler.compile(module)?;
                let output = if emit == Emit::Asm {
                    compiled.assembly().into()
                } else {
                    compiled.code_object().into()
                };
                return Ok((output, Some(compiled)));
            }
        };
        Ok((self.compiler.dump(module, stage)?.into(), None))
    }

    /// The mean time of each pass over the runs.
    fn times(&self, total: Duration, runs: u32) -> String {
        let passes = [("parse", self.parsing)].into_iter().chain(self.compiler.timings());
        let rows = passes.chain([("total", total)]).map(|(name, time)| {
            let microseconds = 1e6 * time.as_secs_f64() / f64::from(runs);
            format!(
                "{name:<32}{microseconds:>14.1}{:>7.1}%\n",
                100.0 * time.div_duration_f64(total)
            )
        });
        format!("{:<32}{:>14}{:>8}\n{}", "pass", "microseconds", "share", rows.collect::<String>())
    }
}

fn resources(compiled: &Compiled) -> String {
    let heading = ["SGPRs", "VGPRs", "AGPRs", "LDS", "scratch", "waves", "bytes"].map(String::from);
    let line = |cells: [String; 7], name: &str| {
        cells.map(|cell| format!("{cell:>7} ")).concat() + " " + name + "\n"
    };
    let rows = compiled.functions().iter().map(|f| {
        let counts = [
            f.sgprs,
            f.vgprs,
            f.agprs,
            f.lds_bytes,
            f.scratch_bytes,
            f.occupancy,
            f.code_bytes as u32,
        ];
        line(counts.map(|count| count.to_string()), &f.name.escape_debug().to_string())
    });
    format!("\n{}{}", line(heading, "function"), rows.collect::<String>())
}
