//! The passes that one function goes through, in order.

use crate::budget::Budget;
use crate::finish::{Code, Finished, Finisher};
use crate::frame::{Frame, Outline};
use crate::plan::{KernelArguments, Plan, Summary};
use crate::select::{self, Selected, Subject};
use crate::structure::{self, Order, Structurer};
use crate::timer::Timer;
use crate::uniformity::Uniformity;
use crate::{Options, Stage, lower, mir, scalar_alloc, schedule, vector_alloc, wave};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir;
use halfwave_gpu_ir::analysis::{Analysis, Globals};
use halfwave_gpu_ir::{Error, Function, FunctionId, FunctionKind, Limit, Result};
use halfwave_legalize::{Capabilities, Legalizer};
use halfwave_machine_code::Target;
use halfwave_optimize::{Optimizer, Settings};

/// From this many instructions on, each pass frees its memory instead of keeping it for the next
/// function, so that the peak is that of one pass and not of all.
const HUGE_FUNCTION: usize = 20_000;
/// Each takes a few kilobytes to compile.
const BLOCKS: Limit =
    Limit::new(1 << 18, "blocks in a function, with those on its edges", "split the function");

/// The passes, with the memory that they reuse. Each thread has one.
pub(crate) struct Pipeline {
    target: Target,
    options: Options,
    pub laps: Laps,
    pub optimizer: Optimizer,
    legalizer: Legalizer,
    structurer: Structurer,
    order: Order,
    analysis: Analysis,
    uniformity: Uniformity,
    tables: select::Tables,
    mir: mir::Function,
    scheduler: schedule::Scheduler,
    vectors: vector_alloc::Allocator,
    scalars: scalar_alloc::Allocator,
    code: Code,
    finisher: Finisher,
}

/// What happens at the end of each pass.
#[derive(Default)]
pub(crate) struct Laps {
    pub timer: Timer,
    frees_memory: bool,
}

impl Laps {
    fn start(&mut self, function: &Function) {
        self.frees_memory = function.body.dfg.num_insts() >= HUGE_FUNCTION;
        self.timer.resume();
    }

    fn release<T: Default>(&self, memory: &mut T) {
        if self.frees_memory {
            *memory = T::default();
        }
    }

    fn end<T: Default>(&mut self, pass: &'static str, memory: &mut T) {
        self.release(memory);
        self.timer.lap(pass);
    }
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

impl Pipeline {
    pub fn new(target: Target, options: Options) -> Self {
        Self {
            target,
            options,
            laps: Laps::default(),
            optimizer: Optimizer::default(),
            legalizer: Legalizer::default(),
            structurer: Structurer::default(),
            order: Order::default(),
            analysis: Analysis::default(),
            uniformity: Uniformity::default(),
            tables: select::Tables::default(),
            mir: mir::Function::new(target),
            scheduler: schedule::Scheduler::default(),
            vectors: vector_alloc::Allocator::default(),
            scalars: scalar_alloc::Allocator::default(),
            code: Code::default(),
            finisher: Finisher::default(),
        }
    }

    /// The passes on CLIF, up to and including `last`.
    pub fn prepare(
        &mut self,
        Unit { id, function, globals }: Unit,
        last: Stage,
    ) -> Result<Summary> {
        let registers = Budget::new(function, 0, self.target, &self.options).vgprs;
        let capabilities = Capabilities::of(self.target);
        let (passes, packed_halves) = (self.options.passes, capabilities.packed16);
        let settings = Settings { passes, globals, registers, packed_halves };
        let declared_mode = function.float_mode;
        self.laps.start(function);
        self.optimizer.optimize(function, &settings);
        self.laps.end("optimize", &mut self.optimizer);
        if last != Stage::Optimized {
            self.legalizer.legalize(function, &capabilities)?;
            self.laps.end("legalize", &mut self.legalizer);
            self.optimizer.clean_up(function, &settings);
            self.laps.end("clean up", &mut self.optimizer);
            if self.options.validate {
                halfwave_legalize::check(function, &capabilities)?;
            }
        }
        Ok(Summary::of(id, function, declared_mode, globals, self.target))
    }

    /// From legal form to machine code. The function's body is used up.
    pub fn generate(&mut self, mut unit: Unit, plan: &Plan) -> Result<Generated> {
        let mut budget = self.budget(&unit, plan);
        let (frame, arguments) = loop {
            let (selected, arguments) = self.select(&mut unit, plan, &budget)?;
            let pressure = self.schedule(&budget);
            // With that many VGPRs to spare for spilled SGPRs, a second attempt would gain little.
            if self.laps.frees_memory && pressure <= budget.vgprs / 2 {
                budget.make_final();
                discard_body(unit.function);
            }
            let frame =
                self.allocate(Outline::new(unit.function, plan.needs[unit.id], selected), &budget)?;
            if budget.make_room_for_lanes(&frame)?.is_break() {
                break (frame, arguments);
            }
        };
        if self.laps.frees_memory {
            discard_body(unit.function);
        }
        let call_clobbers = self.mir.call_clobbers;
        let finished = self.finish(unit.id, &frame, plan)?;
        let clobbers = finished.vgprs.max(call_clobbers);
        Ok(Generated { id: unit.id, finished, frame, clobbers, arguments })
    }

    /// Gives the most VGPRs that are live at once.
    fn schedule(&mut self, budget: &Budget) -> u32 {
        let pressure = self.scheduler.run(&mut self.mir, budget.goal, budget.vgprs);
        self.laps.end("schedule for pressure", &mut self.scheduler);
        pressure
    }

    /// Gives every temporary its registers.
    fn allocate(&mut self, outline: Outline, budget: &Budget) -> Result<Frame> {
        let usage = self.allocate_vectors(outline.kind, budget, None)?;
        let mut frame = Frame::new(&mut self.mir, outline, &usage, budget.agprs)?;
        wave::run(
            &mut self.mir,
            &self.order,
            &self.uniformity.route,
            &mut frame,
            budget.most_masks(),
        );
        self.laps.timer.lap("lay out for a wave");
        let request = budget.scalar_request(&self.mir, &frame, self.options.validate);
        frame.add_spill_lanes(self.scalars.run(&mut self.mir, &request)?)?;
        self.laps.end("allocate SGPRs", &mut self.scalars);
        Ok(frame)
    }

    /// Lowers, and then sees to short forms, pairs, waits, hazards and `s_delay_alu`.
    fn finish(&mut self, id: FunctionId, frame: &Frame, plan: &Plan) -> Result<Finished> {
        lower::run(&self.mir, frame, plan, plan.modes[id], &mut self.code)?;
        if self.laps.frees_memory {
            self.mir = mir::Function::new(self.target);
        }
        self.laps.timer.lap("lower");
        let finished = self
            .finisher
            .finish_in_laps(&mut self.code, self.target, |pass| self.laps.timer.lap(pass));
        self.laps.release(&mut self.code);
        finished.map_err(|error| Error::limit(error.to_string()))
    }

    /// The text of [`Stage::Mir`] or [`Stage::Hints`].
    pub fn describe(&mut self, mut unit: Unit, plan: &Plan, stage: Stage) -> Result<String> {
        let budget = self.budget(&unit, plan);
        self.select(&mut unit, plan, &budget)?;
        self.schedule(&budget);
        let mut text = format!("function {:?}:\n", unit.function.name);
        if stage == Stage::Mir {
            text += &self.mir.to_string();
        } else {
            self.allocate_vectors(unit.function.kind, &budget, Some(&mut text))?;
        }
        Ok(text)
    }

    fn budget(&self, unit: &Unit, plan: &Plan) -> Budget {
        let target = plan.as_launched(unit.function, self.target);
        Budget::new(unit.function, plan.lds.bytes(unit.id), target, &self.options)
    }

    fn analyze(&mut self, unit: &mut Unit) -> Result<()> {
        loop {
            self.structurer.run(unit.function, &mut self.order);
            self.laps.end("structure", &mut self.structurer);
            BLOCKS.check(self.order.nodes.len() as u64)?;
            self.analysis.compute(unit.function, unit.globals);
            self.uniformity.compute(unit.function, &self.order, &self.analysis, self.target)?;
            self.laps.timer.lap("uniformity");
            if self.uniformity.needs_waterfall.is_empty() {
                return Ok(());
            }
            for &inst in &self.uniformity.needs_waterfall {
                structure::add_waterfall(unit.function, inst);
            }
            unit.function.body.dfg.resolve_all_aliases();
        }
    }

    /// From legal form to machine IR.
    fn select(
        &mut self,
        unit: &mut Unit,
        plan: &Plan,
        budget: &Budget,
    ) -> Result<(Selected, KernelArguments)> {
        self.laps.start(unit.function);
        self.analyze(unit)?;
        let mut arguments = KernelArguments::of(unit.function, plan.needs[unit.id])?;
        let subject = Subject {
            id: unit.id,
            clif: unit.function,
            globals: unit.globals,
            plan,
            arguments: &arguments,
            order: &self.order,
            analysis: &self.analysis,
            uniformity: &self.uniformity,
            wide_dwords: budget.wide_dwords(unit.function.kind),
        };
        let selected = select::run(subject, &mut self.tables, &mut self.mir)?;
        arguments.bytes = arguments.bytes.max(selected.argument_bytes_read);
        if self.laps.frees_memory {
            self.uniformity.forget_values();
        }
        self.laps.release(&mut self.analysis);
        self.laps.end("select", &mut self.tables);

        Ok((selected, arguments))
    }

    fn allocate_vectors(
        &mut self,
        kind: FunctionKind,
        budget: &Budget,
        explain: Option<&mut String>,
    ) -> Result<vector_alloc::Usage> {
        let Options { hints, validate, .. } = self.options;
        let preserves_callee_saved = kind == FunctionKind::Callable;
        let request = vector_alloc::Request {
            limit: budget.vgprs,
            goal: budget.goal,
            preserves_callee_saved,
            hints,
            validate,
        };
        let usage = self.vectors.run(&mut self.mir, &request, explain);
        self.laps.end("spill, hint and allocate VGPRs", &mut self.vectors);
        usage
    }
}

fn discard_body(Function { body, facts, lines, .. }: &mut Function) {
    (*body, *facts, *lines) = (ir::Function::new(), SecondaryMap::new(), SecondaryMap::new());
}
