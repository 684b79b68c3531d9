//! `test run` and `test interpret`: a file's cases on the simulator, or on the reference evaluator.

use crate::case::{Case, Cases, Expected, Values, evaluate};
use crate::convention;
use crate::file::Failure;
use crate::simulate::{Problem, build, compare, dispatch};
use crate::wrapper::{Way, Wrapper, wrap};
use halfwave_evaluator::{Datum, Evaluator, StopKind};
use halfwave_gpu_ir::{Function, Module};
use halfwave_isa_amdgpu::Options;
use halfwave_machine_code::Target;
use halfwave_random::Launch;
use halfwave_simulator::{Error, Program};

/// Checks each `; run:` line against the evaluator, and that each dispatch is well defined.
pub(crate) fn interpret(module: &Module, cases: &Cases) -> Vec<Failure> {
    let mut evaluator = Evaluator::new(module, halfwave_evaluator::Options::default());
    let mut failures = Vec::new();
    for (id, cases) in &cases.calls {
        let function = &module.functions[*id];
        let mut judge = |case| interpret_case(&mut evaluator, function, case);
        failures.extend(cases.iter().try_for_each(&mut judge).err());
    }
    let strict = halfwave_evaluator::Options { detect_races: true, ..Default::default() };
    for (comment, launch) in &cases.dispatches {
        failures.extend(
            launch.evaluate(module, strict).err().map(|stop| Failure::at(comment.line, stop)),
        );
    }
    failures
}

fn interpret_case(
    evaluator: &mut Evaluator,
    function: &Function,
    case: &Case,
) -> Result<(), Failure> {
    let outcome = match (evaluate(evaluator, function, &case.arguments), &case.expected) {
        // Where the IR leaves bits open, the line may expect any of its values.
        (Ok(results), Expected::Equal(values))
            if results.iter().zip(values).all(|(result, value)| result.allows(value)) =>
        {
            return Ok(());
        }
        (Ok(results), _) => Some(results.iter().map(Datum::bytes).collect()),
        (Err(stop), _) if stop.kind == StopKind::Trap => None,
        (Err(stop), _) => return Err(Failure::at(case.comment.line, stop)),
    };
    case.judge(function, &outcome, "on the evaluator")
}

/// Compiles the module once, with its wrappers, and runs every case that is for `target`.
pub(crate) fn run(
    module: &Module,
    cases: &Cases,
    target: Target,
    options: Options,
) -> Vec<Failure> {
    let mut wrapped = module.clone();
    let wrappers: Vec<_> = cases.calls.iter().map(|(id, _)| wrap(&mut wrapped, *id)).collect();
    let program = match build(wrapped, target, options) {
        Ok(program) => program,
        Err(Problem::Refused(error)) => return vec![Failure::of(error)],
        Err(problem) => return vec![Failure::at(1, problem)],
    };
    let mut failures = Vec::new();
    for ((id, cases), wrappers) in cases.calls.iter().zip(wrappers) {
        let cases = cases.iter().filter(|case| case.comment.is_for(target));
        // A trap ends its dispatch, so each has one to itself.
        let (traps, others): (Vec<_>, Vec<_>) =
            cases.partition(|case| matches!(case.expected, Expected::Trap));
        let batches = || traps.chunks(1).chain([&others[..]]).filter(|batch| !batch.is_empty());
        let function = &module.functions[*id];
        let run = |wrapper| {
            let subject = Subject { program: &program, function, wrapper };
            batches().try_for_each(|batch| subject.run(batch))
        };
        failures.extend(wrappers.iter().try_for_each(run).err());
    }
    for (comment, launch) in cases.dispatches.iter().filter(|(comment, _)| comment.is_for(target)) {
        failures.extend(
            run_dispatch(&program, module, launch)
                .err()
                .map(|message| Failure::at(comment.line, message)),
        );
    }
    failures
}

/// One compiled copy of a function.
struct Subject<'a> {
    program: &'a Program,
    function: &'a Function,
    wrapper: &'a Wrapper,
}

impl Subject<'_> {
    fn run(&self, cases: &[&Case]) -> Result<(), Failure> {
        let Self { program, function, wrapper } = *self;
        self.judge(cases, wrapper.way.description(), &|rows| {
            dispatch(program, &wrapper.launch(rows)).map(|buffers| wrapper.results(&buffers))
        })?;
        if wrapper.way != Way::Called || !convention::is_plain(function) {
            return Ok(());
        }
        let cases = &cases[..cases.len().min(convention::ROWS)];
        self.judge(cases, "when called from outside", &|rows| {
            convention::call(program, &wrapper.callee, function, rows)
        })
    }

    /// Runs the cases together with `execute`, and fails on the line of one that goes wrong.
    fn judge(
        &self,
        cases: &[&Case],
        how: &str,
        execute: &impl Fn(&[&Values]) -> Result<Vec<Values>, Error>,
    ) -> Result<(), Failure> {
        let function = self.function;
        let rows: Vec<_> = cases.iter().map(|case| &case.arguments).collect();
        match (execute(&rows), cases) {
            (Ok(results), _) => cases
                .iter()
                .zip(results)
                .try_for_each(|(case, results)| case.judge(function, &Some(results), how)),
            (Err(error), [case]) if error.is_trap() => case.judge(function, &None, how),
            (Err(error), _) => {
                // One case stops them all, so each is tried alone to find it.
                if cases.len() > 1 {
                    cases.chunks(1).try_for_each(|case| self.judge(case, how, execute))?;
                }
                let message = format!("%{} {how}: {error}", function.name);
                Err(Failure::at(cases[0].comment.line, message))
            }
        }
    }
}

fn run_dispatch(program: &Program, module: &Module, launch: &Launch) -> Result<(), String> {
    let options = halfwave_evaluator::Options {
        wave_size: program.target().wave_size(),
        ..Default::default()
    };
    match (launch.evaluate(module, options), dispatch(program, launch)) {
        (Ok(expected), Ok(found)) => {
            compare(&expected, &found).map_err(|problem| problem.to_string())
        }
        (Err(stop), Err(error)) if stop.kind == StopKind::Trap && error.is_trap() => Ok(()),
        (Err(stop), _) => Err(format!("the evaluator stops at {stop}")),
        (_, Err(error)) => Err(error.to_string()),
    }
}
