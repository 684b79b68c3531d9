//! The compiler of whole modules.

use crate::link::{self, Compiled};
use crate::pipeline::{Pipeline, Timer, Unit};
use crate::plan::{Plan, Summary};
use crate::requirements::check_ballots;
use crate::{Options, Stage, Step, check_requirements, mir, tail_calls};
use halfwave_gpu_ir::{
    Error, Errors, Function, FunctionId, Limit, Location, Module, Result, Symbol, verify,
    verify_imported,
};
use halfwave_machine_code::Target;
use halfwave_optimize::Used;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A thread is started only for each this many instructions: it costs about as much to start.
const INSTRUCTIONS_PER_THREAD: usize = 500;
/// Each thread takes memory for the function that it is at, so there are few for large functions.
const LANES_AT_ONCE: usize = 1 << 18;
/// A function takes the memory of so many beside its own.
const INSTRUCTIONS_PER_FUNCTION: u64 = 8;
const MACHINE_INSTRUCTIONS: Limit =
    Limit::new(3 << 20, "machine instructions in a module", "split the module");

type Verifier = fn(&Module) -> Result<()>;

/// Compiles modules for one target. Reusing it saves allocating its tables again.
pub struct Compiler {
    target: Target,
    options: Options,
    /// One for each thread that has been needed so far.
    pipelines: Vec<Pipeline>,
}

impl Compiler {
    /// A compiler for `target`.
    pub fn new(target: Target, options: Options) -> Self {
        Self { target, options, pipelines: vec![Pipeline::new(target, options)] }
    }

    /// What it compiles for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Compiles `module` to a code object.
    ///
    /// # Errors
    /// [All](Error::all) that one stage finds, of which each function gives its first.
    pub fn compile(&mut self, mut module: Module) -> Result<Compiled> {
        self.compile_in_place(&mut module, verify).map_err(|error| module.sources.explain(error))
    }

    /// As [`compile`](Self::compile), but a little faster, for a module that is just as the LLVM
    /// importer gave it. What the importer has checked is not checked again.
    pub fn compile_imported(&mut self, mut module: Module) -> Result<Compiled> {
        let verifier: Verifier = match self.options.validate || cfg!(debug_assertions) {
            true => |module| verify_imported(module).and_then(|()| verify_own_work(module)),
            false => verify_imported,
        };
        self.compile_in_place(&mut module, verifier).map_err(|error| module.sources.explain(error))
    }

    fn compile_in_place(&mut self, module: &mut Module, verifier: Verifier) -> Result<Compiled> {
        let (used, summaries) = self.prepare(module, verifier, Step::CleanUp)?;
        let mut plan = Plan::new(module, &used, &summaries, self.target)?;
        // A caller keeps values in the registers that its callees turned out not to need.
        let (rounds, mut generated) = (plan.calls.rounds(), Vec::new());
        let (mut errors, total) = (Errors::default(), AtomicU64::new(0));
        let generate = |pipeline: &mut Pipeline, unit: Unit, plan: &Plan| {
            MACHINE_INSTRUCTIONS.check(total.load(Relaxed))?;
            let generated = pipeline.generate(unit, plan);
            // One that fails has taken its time too.
            let size = generated.as_ref().map(|it| it.finished.insts.len() as u64);
            total.fetch_add(size.unwrap_or(pipeline.workspace.mir.size()), Relaxed);
            generated
        };
        for round in 1..=rounds.values().copied().max().unwrap_or(0) {
            let is_due = |id| used.contains(Symbol::Function(id)) && rounds[id] == round;
            let done =
                self.for_each(module, is_due, |pipeline, unit| generate(pipeline, unit, &plan));
            let done = errors.keep(done).unwrap_or_default();
            let clobbers = done.iter().map(|function| (function.id, function.clobbers));
            plan.record_clobbers(clobbers, self.target);
            generated.extend(done);
        }
        errors.finish()?;
        MACHINE_INSTRUCTIONS.check(total.into_inner())?;
        generated.sort_by_key(|function| function.id);
        let timer = &mut self.pipelines[0].log.timer;
        timer.resume();
        let compiled = link::link(module, plan, generated, self.target, self.options.line_table);
        timer.lap("encode and link");
        compiled
    }

    /// The text of `module` at a stage of the pipeline.
    pub fn dump(&mut self, mut module: Module, stage: Stage) -> Result<String> {
        self.dump_in_place(&mut module, stage).map_err(|error| module.sources.explain(error))
    }

    fn dump_in_place(&mut self, module: &mut Module, stage: Stage) -> Result<String> {
        let last = if stage == Stage::Optimized { Step::Optimize } else { Step::CleanUp };
        let (used, summaries) = self.prepare(module, verify, last)?;
        if let Stage::Optimized | Stage::Legalized = stage {
            return Ok(halfwave_gpu_ir::print(module));
        }
        let plan = Plan::new(module, &used, &summaries, self.target)?;
        let describe = if stage == Stage::Mir { Pipeline::machine_ir } else { Pipeline::hints };
        Ok(self
            .for_each(
                module,
                |id| used.contains(Symbol::Function(id)),
                |pipeline, unit| describe(pipeline, unit, &plan),
            )?
            .join("\n"))
    }

    /// Reads functions in the text form of machine IR, and gives their text after `step`, or with
    /// none as they are. Of the steps before it, those run that a function still needs.
    pub fn run_step(&mut self, machine_ir: &str, step: Option<Step>) -> Result<String> {
        let run = |parsed: mir::Parsed| {
            let location = Location { line: parsed.line, column: None };
            self.pipelines[0].run_step(parsed, step).map_err(|error| error.at(location))
        };
        let texts: Result<Vec<_>> =
            mir::parse(machine_ir, self.target)?.into_iter().map(run).collect();
        Ok(texts?.join("\n"))
    }

    /// What [`Options::print_after`] has printed since the last call, a function at a time. It is
    /// there after a failure too.
    pub fn take_printed(&mut self) -> String {
        let logs = self.pipelines.iter_mut().map(|pipeline| &mut pipeline.log);
        let mut printed: Vec<_> = logs.flat_map(|log| log.printed.drain(..)).collect();
        printed.sort_by_key(|&(function, step, _)| (function, step > Step::CleanUp));
        printed.into_iter().map(|(.., text)| text).collect()
    }

    /// The time of each pass in all that it has compiled, summed over threads.
    pub fn timings(&self) -> Vec<(&'static str, Duration)> {
        let mut all = Timer::default();
        let totals = self.pipelines.iter().flat_map(|pipeline| &pipeline.log.timer.totals);
        totals.for_each(|&(pass, time)| all.add(pass, time));
        all.totals
    }

    fn prepare(
        &mut self,
        module: &mut Module,
        verifier: Verifier,
        last: Step,
    ) -> Result<(Used, Vec<Summary>)> {
        let Pipeline { log, workspace, .. } = &mut self.pipelines[0];
        let (timer, optimizer) = (&mut log.timer, &mut workspace.tools.optimizer);
        timer.resume();
        check_requirements(module, self.target)?;
        module.link()?;
        verifier(module)?;
        check_ballots(module, self.target)?;
        tail_calls::check(module)?;
        module.resolve_modes()?;
        timer.lap("verify");
        let used = optimizer.optimize_module(module, self.options.passes);
        timer.lap("inline");
        let total = AtomicU64::new(0);
        let summaries = self.for_each(
            module,
            |id| used.contains(Symbol::Function(id)),
            |pipeline, Unit { id, function, globals }| {
                Limit::INSTRUCTIONS.check(total.load(Relaxed))?;
                let summary = pipeline.prepare(Unit { id, function, globals }, last)?;
                let size = function.body.dfg.num_insts() as u64 + INSTRUCTIONS_PER_FUNCTION;
                total.fetch_add(size, Relaxed);
                Ok(summary)
            },
        )?;
        Limit::INSTRUCTIONS.check(total.into_inner())?;
        if self.options.validate {
            verify_own_work(module)?;
        }
        Ok((used, summaries))
    }

    /// Runs `job` on each function that is due, and gives the results in order, or all the errors.
    fn for_each<T: Send>(
        &mut self,
        module: &mut Module,
        is_due: impl Fn(FunctionId) -> bool + Sync,
        job: impl Fn(&mut Pipeline, Unit) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let Module { functions, globals, .. } = module;
        let instructions: usize = functions.values().map(|it| it.body.dfg.num_insts()).sum();
        let useful = functions.len().min(instructions / INSTRUCTIONS_PER_THREAD);
        // Counting the cores takes as long as compiling a small kernel.
        if self.options.threads == 0 && useful > 1 {
            self.options.threads = std::thread::available_parallelism().map_or(1, usize::from);
        }
        let mut threads = self.options.threads.min(useful);
        if threads > 1 {
            threads =
                threads.min(LANES_AT_ONCE / functions.values().map(lanes).fold(1, usize::max));
        }
        let pending = functions.iter_mut().filter(|(id, _)| is_due(*id));
        let run = |pipeline: &mut Pipeline, (id, function): (_, &mut _)| {
            job(pipeline, Unit { id, function: &mut *function, globals })
                .map_err(|error| Function::locate(function, error))
        };
        if threads < 2 {
            return all(pending.map(|function| run(&mut self.pipelines[0], function)));
        }
        let (target, options) = (self.target, self.options);
        self.pipelines
            .resize_with(threads.max(self.pipelines.len()), || Pipeline::new(target, options));
        let queue = Mutex::new(pending.enumerate());
        let work = |pipeline: &mut Pipeline| {
            let next = || queue.lock().ok()?.next();
            std::iter::from_fn(next)
                .map(|(index, function)| (index, run(pipeline, function)))
                .collect::<Vec<_>>()
        };
        let mut results: Vec<_> = std::thread::scope(|scope| {
            let workers: Vec<_> = self.pipelines[..threads]
                .iter_mut()
                .map(|pipeline| scope.spawn(|| work(pipeline)))
                .collect();
            workers
                .into_iter()
                .flat_map(|worker| {
                    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        });
        results.sort_by_key(|result| result.0);
        all(results.into_iter().map(|result| result.1))
    }
}

/// The lanes of all its values, which say how large it will grow.
fn lanes(function: &Function) -> usize {
    let dfg = &function.body.dfg;
    dfg.values().map(|value| dfg.value_type(value).lane_count() as usize).sum()
}

fn verify_own_work(module: &Module) -> Result<()> {
    verify(module).map_err(|error| Error::internal(error.to_string()))
}

fn all<T>(results: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut errors = Errors::default();
    let values = results.filter_map(|result| errors.keep(result)).collect();
    errors.finish().and(Ok(values))
}
