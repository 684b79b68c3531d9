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
        let mut judge = |case: &Case| {
            let outcome =
                match (evaluate(&mut evaluator, function, &case.arguments), &case.expected) {
                    // Where the IR leaves bits open, the line may expect any of its values.
                    (Ok(results), Expected::Equal(values))
                        if results.iter().zip(values).all(|(a, b)| a.allows(b)) =>
                    {
                        Some(values.clone())
                    }
                    (Ok(results), _) => Some(results.iter().map(Datum::bytes).collect()),
                    (Err(stop), _) if stop.kind == StopKind::Trap => None,
                    (Err(stop), _) => return Err(Failure::at(case.comment.line, stop)),
                };
            case.judge(function, &outcome, "on the evaluator")
        };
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
        let run = |wrapper| {
            batches()
                .try_for_each(|batch| run_batch(&program, &module.functions[*id], wrapper, batch))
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

fn run_batch(
    program: &Program,
    function: &Function,
    wrapper: &Wrapper,
    cases: &[&Case],
) -> Result<(), Failure> {
    let rows: Vec<&Values> = cases.iter().map(|case| &case.arguments).collect();
    let judge = |outcome: Result<Vec<Values>, Error>, how: &str| match outcome {
        Ok(results) => cases
            .iter()
            .zip(results)
            .try_for_each(|(case, results)| case.judge(function, &Some(results), how)),
        Err(error) if error.is_trap() && cases.len() == 1 => cases[0].judge(function, &None, how),
        Err(error) => {
            Err(Failure::at(cases[0].comment.line, format!("%{} {how}: {error}", function.name)))
        }
    };
    judge(
        dispatch(program, &wrapper.launch(&rows)).map(|buffers| wrapper.results(&buffers)),
        wrapper.way.description(),
    )?;
    if wrapper.way == Way::Called && convention::is_plain(function) {
        let rows = &rows[..rows.len().min(convention::ROWS)];
        judge(
            convention::call(program, &wrapper.callee, function, rows),
            "when called from outside",
        )?;
    }
    Ok(())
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
