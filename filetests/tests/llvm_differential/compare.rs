//! Judges one function on each target.
//!
//! The evaluator says which inputs have a meaning and which bits of the result are fixed. In those
//! bits our code must give what it gives, and so must LLVM's, unless LLVM is known to differ there.
//! LLVM's agreement is what vouches for the importer, which the evaluator and the backend share.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_codegen::ir::types;
use halfwave_evaluator::{Datum, StopKind};
use halfwave_filetests::is_near;
use halfwave_filetests::simulate::build;
use halfwave_gpu_ir::Module;
use halfwave_isa_amdgpu::Passes;
use halfwave_machine_code::Target;
use halfwave_simulator::{Options, Program};

use crate::exceptions::{self, Exception};
use crate::inputs::Inputs;
use crate::source::{Definition, File};
use crate::trial::{Expected, Place, Subject, Trial, Value};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    AgreesWithLlvm,
    /// It agrees with the evaluator; LLVM does not, for this reason.
    AgreesWithEvaluator(&'static str),
    NotCompared(&'static str),
    Failed(String),
}

#[derive(Clone, Copy, clap::Args)]
pub struct Settings {
    /// Decides the inputs and the junk.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Sets of inputs for each function and wave size.
    #[arg(long, default_value_t = 12)]
    trials: usize,
    /// Compiles with as few registers as possible.
    #[arg(long)]
    spill: bool,
    /// Compiles without the optimisation passes.
    #[arg(long)]
    no_optimize: bool,
}

/// What the trials of one function on one target have shown so far.
struct Comparison<'a> {
    ours: Program,
    theirs: &'a Program,
    exception: Option<Exception>,
    llvm_agreed: bool,
}

/// Our code, once the static checker has passed it.
fn compile(module: &Module, target: Target, settings: Settings) -> Result<Program, String> {
    let limit = settings.spill.then_some(1);
    let options = halfwave_isa_amdgpu::Options {
        passes: if settings.no_optimize { Passes::NONE } else { Passes::ALL },
        vgpr_limit: limit,
        sgpr_limit: limit,
        validate: true,
        threads: 1,
        ..Default::default()
    };
    let built = catch_unwind(AssertUnwindSafe(|| build(module.clone(), target, options)));
    built.map_err(|_| "the compiler panics")?.map_err(|problem| problem.to_string())
}

/// One verdict for each of LLVM's programs.
pub fn judge(
    file: &File,
    definition: &Definition,
    llvm: &[&Program],
    settings: Settings,
) -> Vec<Verdict> {
    let module = match halfwave_llvm_import::import(&file.module_of(definition)) {
        Ok(module) => module,
        Err(error) => {
            return vec![Verdict::Failed(format!("does not import: {error}")); llvm.len()];
        }
    };
    let function = module
        .functions
        .values()
        .find(|function| function.name == definition.name)
        .expect(&definition.name);
    let subject = Subject { definition, module: &module, function };
    // Targets with one wave size share their trials.
    let by_wave_size = llvm.chunk_by(|a, b| a.wave_size() == b.wave_size());
    by_wave_size.flat_map(|llvm| subject.judge(llvm, settings)).collect()
}

impl Subject<'_> {
    fn judge<'a>(&self, llvm: &[&'a Program], settings: Settings) -> Vec<Verdict> {
        let start = |&theirs: &&'a Program| {
            Ok(Comparison {
                ours: compile(self.module, theirs.target(), settings)?,
                theirs,
                exception: None,
                llvm_agreed: false,
            })
        };
        let mut comparisons: Vec<Result<_, String>> = llvm.iter().map(start).collect();
        let (wave_size, mut compared, mut obstacle) =
            (llvm[0].wave_size(), false, "it has undefined behaviour on every input tried");
        for number in 0..settings.trials {
            let mut trial = self.trial(&mut Inputs::new(settings.seed, number), wave_size);
            let expected = match self.expect(&mut trial, wave_size) {
                Ok(expected) => expected,
                Err(stop) if stop.kind == StopKind::Unsupported => {
                    return vec![
                        Verdict::Failed(format!("the evaluator fails: {stop}"));
                        llvm.len()
                    ];
                }
                Err(_) => continue,
            };
            compared |= expected.shows_something || self.is_approximate();
            obstacle = "it has no result, or the IR leaves every bit of it open";
            let options = Options {
                seed: settings.seed + number as u64,
                perturb: number % 2 == 1,
                step_limit: 1_000_000,
                ..Options::default()
            };
            for state in &mut comparisons {
                if let Ok(comparison) = state
                    && let Err(failure) = self.run(comparison, &trial, &expected, options)
                {
                    *state = Err(format!("trial {number}: {failure}"));
                }
            }
        }
        let verdict = |state: Result<Comparison<'_>, String>| match state {
            Err(failure) => Verdict::Failed(failure),
            Ok(_) if !compared => Verdict::NotCompared(obstacle),
            Ok(Comparison { exception: None, .. }) => Verdict::AgreesWithLlvm,
            Ok(Comparison { exception: Some(exception), llvm_agreed, .. })
                if llvm_agreed || !exception.only_some_inputs =>
            {
                Verdict::AgreesWithEvaluator(exception.reason)
            }
            Ok(_) => {
                Verdict::Failed("LLVM's code differs from the evaluator in every trial".into())
            }
        };
        comparisons.into_iter().map(verdict).collect()
    }

    /// Whether the evaluator leaves the result open only because it is an approximation.
    fn is_approximate(&self) -> bool {
        self.definition.mentions(&["@llvm.exp", "@llvm.log", "@llvm.sin", "@llvm.cos"])
    }

    /// Whether each 16-bit float of `a` is at most one step from that of `b`, or both are NaNs.
    fn adjacent(&self, a: &[u8], b: &[u8]) -> bool {
        let ty = if self.definition.mentions(&["bfloat"]) { types::I16 } else { types::F16 };
        a.as_chunks().0.iter().zip(b.as_chunks().0).all(|(&a, &b)| {
            is_near(u16::from_le_bytes(a).into(), u16::from_le_bytes(b).into(), ty, 1)
        })
    }

    fn run(
        &self,
        comparison: &mut Comparison<'_>,
        trial: &Trial,
        expected: &Expected,
        options: Options,
    ) -> Result<(), String> {
        let target = comparison.ours.target();
        let execute = |program| {
            let outputs = self
                .execute(program, trial, options, expected.outputs.iter().map(|output| output.0))
                .map_err(|error| error.to_string())?;
            expected
                .outputs
                .iter()
                .zip(&outputs)
                .try_for_each(|((place, want), got)| check(trial, *place, want, got))?;
            Ok::<_, String>(outputs)
        };
        let foreign = exceptions::other_convention(self.definition, target);
        let theirs = match foreign.is_none().then(|| execute(comparison.theirs)) {
            None => {
                comparison.exception = foreign;
                None
            }
            Some(Err(failure)) => {
                let known = exceptions::known_difference(self.definition, target);
                comparison.exception =
                    Some(known.ok_or_else(|| {
                        format!("LLVM's code differs from the evaluator: {failure}")
                    })?);
                None
            }
            Some(Ok(outputs)) => {
                comparison.llvm_agreed |= expected.shows_something;
                Some(outputs)
            }
        };
        let ours = execute(&comparison.ours)?;
        if self.is_approximate() {
            for (index, ((place, want), got)) in expected.outputs.iter().zip(&ours).enumerate() {
                let nearest = want.bytes();
                let near_llvm =
                    theirs.as_ref().is_some_and(|theirs| self.adjacent(got, &theirs[index]));
                if !self.adjacent(got, &nearest) && !near_llvm {
                    check(trial, *place, &Datum::new(&nearest), got)?;
                }
            }
        }
        Ok(())
    }
}

fn check(trial: &Trial, place: Place, want: &Datum, got: &[u8]) -> Result<(), String> {
    let Some(offset) = want.first_difference(got) else { return Ok(()) };
    let window = offset / 8 * 8..got.len().min(offset / 8 * 8 + 8);
    let mut report = format!(
        "{place:?} at byte {}: got {}, expected {}",
        window.start,
        Datum::new(&got[window.clone()]),
        want.slice(window.clone())
    );
    let entry = match place {
        Place::Result { lane, .. } => trial.lanes.iter().find(|entry| entry.0 == lane),
        _ => trial.lanes.first(),
    };
    report += "\n    arguments:";
    for argument in entry.iter().flat_map(|entry| &entry.1) {
        match *argument {
            Value::Bytes(ref bytes) => write!(report, " {}", Datum::new(bytes)),
            Value::Into { buffer, offset } => {
                let shown = if matches!(place, Place::Buffer(_)) { window.start } else { offset };
                write!(
                    report,
                    " Buffer({buffer})+{offset} [{shown}: {}]",
                    Datum::new(&trial.buffers[buffer][shown..][..8])
                )
            }
        }
        .unwrap();
    }
    Err(report)
}
