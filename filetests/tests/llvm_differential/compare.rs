//! Judges one function on each target.
//!
//! The evaluator says which inputs have a meaning and which bits of the result are fixed. In those
//! bits our code must give what it gives, and so must LLVM's, unless an exception accounts for it.
//! LLVM's agreement is what vouches for the importer, which the evaluator and the backend share.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_codegen::ir::types;
use halfwave_evaluator::{Datum, StopKind};
use halfwave_filetests::is_near;
use halfwave_filetests::simulate::build;
use halfwave_gpu_ir::Module;
use halfwave_isa_amdgpu::Passes;
use halfwave_llvm_import::import;
use halfwave_machine_code::Target;
use halfwave_simulator::{Options, Program};
use halfwave_test_support::Peer;

use crate::exceptions::Exception;
use crate::inputs::Inputs;
use crate::source::{Definition, File};
use crate::trial::{Expected, Place, Subject, Trial, Value};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    AgreesWithLlvm,
    /// It agrees with the evaluator; LLVM does not, for this reason.
    AgreesWithEvaluator(Exception),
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

/// The code of each peer for one target.
pub type Programs<'a> = [&'a Program; Peer::ALL.len()];

/// What the trials have shown so far of one peer's code.
struct Record<'a> {
    peer: Peer,
    program: &'a Program,
    exception: Option<Exception>,
    /// Whether it has matched a fixed bit, of the IR's result or of a model's.
    has_shown_something: bool,
    failure: Option<String>,
}

impl Record<'_> {
    fn verdict(self) -> Verdict {
        match self {
            Self { failure: Some(failure), .. } => Verdict::Failed(failure),
            Self { exception: None, .. } => Verdict::AgreesWithLlvm,
            Self { exception: Some(exception), has_shown_something: true, .. } => {
                Verdict::AgreesWithEvaluator(exception)
            }
            _ => Verdict::Failed("an exception leaves nothing of LLVM's code to compare".into()),
        }
    }
}

/// One function on one target.
struct Comparison<'a> {
    /// Our code, until it fails.
    ours: Result<Program, String>,
    records: [Record<'a>; Peer::ALL.len()],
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

/// One verdict for each peer on each target.
pub fn judge(
    file: &File,
    definition: &Definition,
    llvm: &[Programs<'_>],
    settings: Settings,
) -> Vec<Verdict> {
    let module = match import(&file.module_of(definition)) {
        Ok(module) => module,
        Err(error) => {
            let failure = Verdict::Failed(format!("does not import: {error}"));
            return vec![failure; llvm.as_flattened().len()];
        }
    };
    let subject = Subject::new(file, definition, &module);
    // Targets with one wave size share their trials.
    let by_wave_size = llvm.chunk_by(|a, b| a[0].wave_size() == b[0].wave_size());
    by_wave_size.flat_map(|llvm| subject.judge(llvm, settings)).collect()
}

impl Subject<'_> {
    fn judge<'a>(&self, llvm: &[Programs<'a>], settings: Settings) -> Vec<Verdict> {
        let start = |programs: &Programs<'a>| Comparison {
            ours: compile(self.module, programs[0].target(), settings),
            records: std::array::from_fn(|index| Record {
                peer: Peer::ALL[index],
                program: programs[index],
                exception: None,
                has_shown_something: false,
                failure: None,
            }),
        };
        let mut comparisons: Vec<_> = llvm.iter().map(start).collect();
        let (wave_size, mut compared, mut obstacle) =
            (llvm[0][0].wave_size(), false, "it has undefined behaviour on every input tried");
        for number in 0..settings.trials {
            let mut trial = self.trial(&mut Inputs::new(settings.seed, number), wave_size);
            let expected = match self.expect(&mut trial, wave_size) {
                Ok(expected) => expected,
                Err(stop) if stop.kind == StopKind::Unsupported => {
                    let failure = Verdict::Failed(format!("the evaluator fails: {stop}"));
                    return vec![failure; llvm.as_flattened().len()];
                }
                Err(_) => continue,
            };
            compared |= expected.shows_something || self.is_approximate();
            obstacle = "it has no result, or the IR leaves every bit of it open";
            let options = Options {
                // Of the perturbed trials, every other one takes each side of a disputed fact.
                seed: settings.seed + (number + number / 2) as u64,
                perturb: number % 2 == 1,
                step_limit: 1_000_000,
                ..Options::default()
            };
            let run = Run { subject: self, number, trial: &trial, expected: &expected, options };
            for Comparison { ours, records } in &mut comparisons {
                let theirs: Vec<_> = records.iter_mut().filter_map(|it| run.peer(it)).collect();
                if let Ok(program) = ours
                    && let Err(failure) = run.ours(program, &theirs)
                {
                    *ours = Err(format!("trial {number}: {failure}"));
                }
            }
        }
        let verdicts = |Comparison { ours, records }| {
            records.map(|record: Record<'_>| match &ours {
                Err(failure) => Verdict::Failed(failure.clone()),
                Ok(_) if !compared && record.failure.is_none() => Verdict::NotCompared(obstacle),
                Ok(_) => record.verdict(),
            })
        };
        comparisons.into_iter().flat_map(verdicts).collect()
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
}

/// The bytes that a program leaves in each place that is expected.
type Outputs = Vec<Vec<u8>>;

/// One trial, which each program goes through.
struct Run<'a> {
    subject: &'a Subject<'a>,
    number: usize,
    trial: &'a Trial,
    expected: &'a Expected,
    options: Options,
}

impl Run<'_> {
    fn execute(&self, program: &Program, options: Options) -> Result<Outputs, String> {
        let places = self.expected.outputs.iter().map(|output| output.0);
        let outputs = self.subject.execute(program, self.trial, options, places);
        outputs.map_err(|error| error.to_string())
    }

    fn check(&self, expected: &Expected, outputs: &Outputs) -> Result<(), String> {
        let mut pairs = expected.outputs.iter().zip(outputs);
        pairs.try_for_each(|((place, want), got)| check(self.trial, *place, want, got))
    }

    /// Adds to a peer's record, and gives its outputs if the evaluator allows them.
    fn peer(&self, record: &mut Record<'_>) -> Option<Outputs> {
        // An odd seed takes LLVM's side of every disputed fact about the hardware.
        let options = Options { seed: self.options.seed | 1, ..self.options };
        let failure = match self.execute(record.program, options) {
            Ok(outputs) => {
                let Err(difference) = self.check(self.expected, &outputs) else {
                    record.has_shown_something |= self.expected.shows_something;
                    return Some(outputs);
                };
                if let Some((exception, shows_something)) = self.excuse(record, &outputs) {
                    record.exception = record.exception.max(Some(exception));
                    record.has_shown_something |= shows_something;
                    return None;
                }
                format!("LLVM's code differs from the evaluator: {difference}")
            }
            Err(error) => format!("LLVM's code stops: {error}"),
        };
        record.failure.get_or_insert(format!("trial {}: {failure}", self.number));
        None
    }

    /// The exception whose model allows a peer's outputs, and whether it fixes any bit of them.
    fn excuse(&self, record: &Record<'_>, outputs: &Outputs) -> Option<(Exception, bool)> {
        let Subject { file, definition, .. } = *self.subject;
        let known = |it: &Exception| it.applies(record.peer, record.program, &definition.name);
        Exception::ALL.into_iter().filter(known).find_map(|exception| {
            let text = exception.model(&file.module_of(definition));
            let module = import(&text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
            let model = Subject::new(file, definition, &module);
            match model.evaluate(self.trial, record.program.wave_size()) {
                Ok(expected) => self
                    .check(&expected, outputs)
                    .ok()
                    .map(|()| (exception, expected.shows_something)),
                // Poison may reach a divisor or an address, and then these inputs have no meaning.
                Err((stop, _)) => (exception == Exception::Poison
                    && stop.kind == StopKind::Undefined)
                    .then_some((exception, false)),
            }
        })
    }

    /// An approximation must be next to the nearest result, or to one of `theirs`.
    fn ours(&self, program: &Program, theirs: &[Outputs]) -> Result<(), String> {
        let ours = self.execute(program, self.options)?;
        self.check(self.expected, &ours)?;
        if self.subject.is_approximate() {
            for (index, ((place, want), got)) in self.expected.outputs.iter().zip(&ours).enumerate()
            {
                let nearest = want.bytes();
                let mut references = theirs.iter().map(|it| &it[index]).chain([&nearest]);
                if !references.any(|reference| self.subject.adjacent(got, reference)) {
                    check(self.trial, *place, &Datum::new(&nearest), got)?;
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
