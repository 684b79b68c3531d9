//! Takes one function through the [`passes`].

mod inspect;
mod job;
mod passes;
mod steps;
mod timer;
mod workspace;

pub use passes::Step;
pub(crate) use passes::finish;
pub use steps::{Steps, UnknownStep};
pub(crate) use timer::Timer;

use crate::budget::Budget;
use crate::finish::Finished;
use crate::frame::Frame;
use crate::plan::{KernelArguments, Plan, Summary};
use crate::{Options, mir};
use halfwave_gpu_ir::analysis::Globals;
use halfwave_gpu_ir::{Error, Function, FunctionId, Result};
use halfwave_machine_code::Target;
use job::{Job, made};
use std::ops::RangeInclusive;
use workspace::Workspace;

/// What one thread compiles with.
pub(crate) struct Pipeline {
    target: Target,
    options: Options,
    pub workspace: Workspace,
    pub log: Log,
}

/// What is recorded of the passes that run.
#[derive(Default)]
pub(crate) struct Log {
    pub timer: Timer,
    /// The text of functions after the steps that [`Options::print_after`] names.
    pub printed: Vec<(FunctionId, Step, String)>,
}

/// A function and its place in the module.
pub(crate) struct Unit<'a> {
    pub id: FunctionId,
    pub function: &'a mut Function,
    pub globals: &'a Globals,
}

/// A function's code, and what a kernel's descriptor must say of it.
pub(crate) struct Generated {
    pub id: FunctionId,
    pub finished: Finished,
    pub frame: Frame,
    /// A call of it changes no VGPR from this one up.
    pub clobbers: u32,
    pub arguments: KernelArguments,
}

fn run(job: &mut Job, steps: RangeInclusive<Step>, log: &mut Log) -> Result<()> {
    let Options { skipped, print_after, validate, .. } = job.options;
    log.timer.resume();
    for &step in &Step::ALL[*steps.start() as usize..=*steps.end() as usize] {
        if skipped.contains(step) && step.is_optional() {
            continue;
        }
        job.run(step.pass())?;
        log.timer.lap(step.name());
        if let Some(unit) = job.unit.as_ref().filter(|_| print_after.contains(step)) {
            let text = job.text(step, &quoted_name(unit.function));
            log.printed.push((unit.id, step, format!("; after {}\n{text}\n", step.name())));
            log.timer.lap("print");
        }
        if validate || cfg!(debug_assertions) {
            job.validate(step)?;
            log.timer.lap("validate");
        }
        job.workspace.trim(step, job.unit.as_mut().map(|unit| &mut *unit.function));
    }
    Ok(())
}

fn quoted_name(function: &Function) -> String {
    format!("{:?}", function.name)
}

impl Pipeline {
    pub fn new(target: Target, options: Options) -> Self {
        Self { target, options, workspace: Workspace::new(target), log: Log::default() }
    }

    /// The passes on CLIF, up to and including `last`.
    pub fn prepare(&mut self, unit: Unit, last: Step) -> Result<Summary> {
        let (target, declared_mode) = (self.target, unit.function.float_mode);
        let (mut job, log) = self.start(unit, None);
        run(&mut job, Step::Optimize..=last, log)?;
        let Unit { id, function, globals } = made(job.unit);
        Ok(Summary::of(id, function, declared_mode, globals, target))
    }

    /// From legal form to machine code. The function's body may be used up.
    pub fn generate(&mut self, unit: Unit, plan: &Plan) -> Result<Generated> {
        let id = unit.id;
        let (mut job, log) = self.start(unit, Some(plan));
        loop {
            run(&mut job, Step::Structure..=Step::AllocateVgprs, log)?;
            if job.options.hints
                && job.budget.make_room_for_tuples(&job.workspace.mir).is_continue()
            {
                continue;
            }
            run(&mut job, Step::Frame..=Step::AllocateSgprs, log)?;
            if job.budget.make_room_for_lanes(made(job.frame.as_ref()))?.is_break() {
                break;
            }
        }
        let call_clobbers = job.workspace.mir.call_clobbers;
        run(&mut job, Step::Lower..=Step::Layout, log)?;
        let (finished, frame, arguments) =
            (made(job.finished), made(job.frame), made(job.arguments));
        Ok(Generated {
            id,
            clobbers: finished.vgprs.max(call_clobbers),
            finished,
            frame,
            arguments,
        })
    }

    /// The function's machine IR before register allocation.
    pub fn machine_ir(&mut self, unit: Unit, plan: &Plan) -> Result<String> {
        let name = quoted_name(unit.function);
        let (mut job, log) = self.start(unit, Some(plan));
        run(&mut job, Step::Structure..=Step::Schedule, log)?;
        Ok(job.text(Step::Schedule, &name))
    }

    /// What the hint pass chooses for the function.
    pub fn hints(&mut self, unit: Unit, plan: &Plan) -> Result<String> {
        let header = format!("function {}:\n", quoted_name(unit.function));
        let (mut job, log) = self.start(unit, Some(plan));
        job.explanation = Some(header);
        run(&mut job, Step::Structure..=Step::AllocateVgprs, log)?;
        Ok(made(job.explanation))
    }

    /// The text of `function` after `step` and the required steps before it.
    pub fn run_step(&mut self, parsed: mir::Parsed, step: Option<Step>) -> Result<String> {
        let mir::Parsed { quoted_name, function, .. } = parsed;
        let Some(step) = step else { return Ok(function.text(quoted_name)) };
        let first = Step::first_on(function.phase);
        if step < first {
            return Err(Error::invalid(format!("the function is past `{}`", step.name())));
        }
        let budget = Budget::new(function.outline.kind, 0, self.target, &self.options);
        self.workspace = Workspace::new(self.target);
        self.workspace.mir = function;
        let (mut job, log) = self.job(budget);
        job.options.skipped = Steps::ALL.without(step);
        // The text has no place for the frame.
        if first > Step::Frame {
            run(&mut job, Step::Frame..=Step::Frame, log)?;
        }
        if first > Step::AllocateSgprs {
            made(job.frame.as_mut()).add_spill_lanes(0)?;
        }
        run(&mut job, first..=step, log)?;
        Ok(job.text(step, quoted_name))
    }

    fn start<'a>(&'a mut self, unit: Unit<'a>, plan: Option<&'a Plan>) -> (Job<'a>, &'a mut Log) {
        let (lds_bytes, launched) = plan.map_or((0, self.target), |plan| {
            (plan.lds.bytes(unit.id), plan.as_launched(unit.function, self.target))
        });
        self.workspace.start(unit.function);
        let (job, log) =
            self.job(Budget::new(unit.function.kind, lds_bytes, launched, &self.options));
        (Job { unit: Some(unit), plan, ..job }, log)
    }

    fn job(&mut self, budget: Budget) -> (Job<'_>, &mut Log) {
        let job = Job {
            target: self.target,
            options: self.options,
            workspace: &mut self.workspace,
            unit: None,
            plan: None,
            budget,
            explanation: None,
            arguments: None,
            frame: None,
            finished: None,
        };
        (job, &mut self.log)
    }
}
