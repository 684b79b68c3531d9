//! The passes that one function goes through, in order.

use crate::budget::{Budget, Reservations};
use crate::finish::{Code, Finished, Finisher, Kind};
use crate::frame::{self, LaneRegisters};
use crate::lower::{self, Frame, Surroundings};
use crate::plan::{KernelArguments, Plan, Summary};
use crate::select::{self, Selected, Subject};
use crate::structure::{self, Order, Structurer};
use crate::timer::Timer;
use crate::uniformity::Uniformity;
use crate::{Options, Stage, convention, mir, scalar_alloc, schedule, vector_alloc, wave};
use halfwave_gpu_ir::analysis::{Analysis, Globals};
use halfwave_gpu_ir::{Error, Function, FunctionId, FunctionKind, Result};
use halfwave_legalize::{Capabilities, Legalizer};
use halfwave_machine_code::object::Descriptor;
use halfwave_machine_code::{Isa, ScratchStyle, Target};
use halfwave_optimize::{Optimizer, Settings};

/// The passes, with the memory that they reuse. Each thread has one.
pub(crate) struct Pipeline {
    target: Target,
    options: Options,
    pub timer: Timer,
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
    pub finisher: Finisher,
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
    pub frame_bytes: u32,
    /// A call of it changes no VGPR from this one up.
    pub clobbers: u32,
    pub arguments: KernelArguments,
    /// For a kernel, the inputs that it asks for.
    pub descriptor: Descriptor,
}

impl Pipeline {
    pub fn new(target: Target, options: Options) -> Self {
        let mut finisher = Finisher::default();
        finisher.set_timed(true);
        Self {
            target,
            options,
            timer: Timer::default(),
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
            finisher,
        }
    }

    /// The passes on CLIF, up to and including `last`.
    pub fn prepare(
        &mut self,
        Unit { id, function, globals }: Unit,
        last: Stage,
    ) -> Result<Summary> {
        let registers = Budget::new(function, 0, self.target, &self.options).goal;
        let settings = Settings { passes: self.options.passes, globals, registers };
        let capabilities = capabilities(self.target);
        self.timer.resume();
        self.optimizer.optimize(function, &settings);
        self.timer.lap("optimize");
        if last != Stage::Optimized {
            self.legalizer.legalize(function, &capabilities)?;
            self.timer.lap("legalize");
            self.optimizer.clean_up(function, &settings);
            self.timer.lap("clean up");
            if self.options.validate {
                halfwave_legalize::check(function, &capabilities)?;
            }
        }
        Ok(Summary::of(id, function, globals, self.target))
    }

    /// From legal form to machine code.
    pub fn generate(&mut self, mut unit: Unit, plan: &Plan) -> Result<Generated> {
        let mut budget = self.budget(&unit, plan);
        let mut arguments = kernel_arguments(&unit, plan)?;
        let ends_wave = unit.function.kind != FunctionKind::Callable
            && unit.function.body.signature.returns.is_empty();
        self.analyze(&mut unit);
        let (frame, descriptor) = loop {
            let selected = self.select(&unit, plan, &arguments, &budget)?;
            arguments.bytes = arguments.bytes.max(selected.argument_bytes_read);
            let usage = self.allocate_vectors(unit.function, &budget, None)?;
            wave::run(&mut self.mir, &self.order, &self.uniformity.route, ends_wave);
            self.timer.lap("lay out for a wave");
            let (frame, descriptor) =
                self.allocate_scalars(&unit, plan, &budget, selected, usage)?;
            if !budget.make_room_for_lanes(&frame, usage.vgprs)? {
                break (frame, descriptor);
            }
        };
        let around = Surroundings {
            kind: unit.function.kind.into(),
            ends_wave,
            frame: &frame,
            descriptor: &descriptor,
            plan,
        };
        lower::run(&self.mir, &around, &mut self.code)?;
        self.timer.lap("lower");
        // Forms, scheduling and pairing, waits, hazards and `s_delay_alu`.
        let finished = self
            .finisher
            .finish(&self.code, self.target)
            .map_err(|error| Error::limit(error.to_string()))?;
        let clobbers = finished.vgprs.max(self.mir.call_clobbers);
        Ok(Generated {
            id: unit.id,
            finished,
            frame_bytes: frame.bytes,
            clobbers,
            arguments,
            descriptor,
        })
    }

    fn budget(&self, unit: &Unit, plan: &Plan) -> Budget {
        Budget::new(unit.function, plan.lds.bytes(unit.id), self.target, &self.options)
    }

    /// The text of [`Stage::Mir`] or [`Stage::Hints`].
    pub fn describe(&mut self, mut unit: Unit, plan: &Plan, stage: Stage) -> Result<String> {
        let budget = self.budget(&unit, plan);
        self.analyze(&mut unit);
        self.select(&unit, plan, &kernel_arguments(&unit, plan)?, &budget)?;
        let mut text = format!("function {:?}:\n", unit.function.name);
        if stage == Stage::Mir {
            text += &self.mir.to_string();
        } else {
            self.allocate_vectors(unit.function, &budget, Some(&mut text))?;
        }
        Ok(text)
    }

    fn analyze(&mut self, unit: &mut Unit) {
        self.timer.resume();
        loop {
            self.structurer.run(unit.function, &mut self.order);
            self.timer.lap("structure");
            self.analysis.compute(unit.function, unit.globals);
            self.uniformity.compute(unit.function, &self.order, &self.analysis, self.target);
            self.timer.lap("uniformity");
            if self.uniformity.needs_waterfall.is_empty() {
                return;
            }
            self.uniformity
                .needs_waterfall
                .iter()
                .for_each(|&inst| structure::add_waterfall(unit.function, inst));
        }
    }

    fn select(
        &mut self,
        unit: &Unit,
        plan: &Plan,
        arguments: &KernelArguments,
        budget: &Budget,
    ) -> Result<Selected> {
        let Self { order, analysis, uniformity, .. } = self;
        let (id, clif, globals, wide_dwords) =
            (unit.id, &*unit.function, unit.globals, budget.wide_dwords(unit.function.kind));
        let subject = Subject {
            id,
            clif,
            globals,
            plan,
            arguments,
            order,
            analysis,
            uniformity,
            wide_dwords,
        };
        let selected = select::run(subject, &mut self.tables, &mut self.mir)?;
        self.timer.lap("select");
        self.scheduler.run(&mut self.mir, budget.goal, budget.vgprs);
        self.timer.lap("schedule for pressure");
        Ok(selected)
    }

    fn allocate_vectors(
        &mut self,
        function: &Function,
        budget: &Budget,
        explain: Option<&mut String>,
    ) -> Result<vector_alloc::Usage> {
        let Options { hints, validate, .. } = self.options;
        let preserves_callee_saved = function.kind == FunctionKind::Callable;
        let request =
            vector_alloc::Request { limit: budget.vgprs, preserves_callee_saved, hints, validate };
        let usage = self.vectors.run(&mut self.mir, &request, explain);
        self.timer.lap("spill, hint and allocate VGPRs");
        usage
    }

    /// Also settles the frame and a kernel's inputs, which depend on what both allocators spill.
    fn allocate_scalars(
        &mut self,
        unit: &Unit,
        plan: &Plan,
        budget: &Budget,
        selected: Selected,
        usage: vector_alloc::Usage,
    ) -> Result<(Frame, Descriptor)> {
        let (kind, calls, flat_scratch) =
            (unit.function.kind, selected.calls, plan.needs[unit.id].flat_scratch);
        let is_callable = kind == FunctionKind::Callable;
        let agpr_bytes = if calls { 0 } else { 4 * budget.agprs };
        let saves =
            selected.frame_bytes + usage.spill_bytes.saturating_sub(agpr_bytes).next_multiple_of(4);
        let must_save = |&register: &u32| {
            is_callable
                && convention::saves_vgpr(register)
                && usage.written[register as usize / 64] >> (register % 64) & 1 != 0
        };
        let saved: Vec<u8> =
            (0..usage.vgprs).filter(must_save).map(|register| register as u8).collect();

        let scratch = saves > 0 || calls || flat_scratch || selected.accesses_scratch;
        if scratch
            && kind == FunctionKind::Shader
            && self.target.processor.scratch == ScratchStyle::Buffer
        {
            return Err(Error::unsupported(format!(
                "a shader has no private memory on {}",
                self.target.name()
            )));
        }
        let descriptor = match kind {
            FunctionKind::Kernel(_) => frame::bind_inputs(&mut self.mir, scratch, flat_scratch),
            _ => Descriptor::default(),
        };
        let far_offsets = saves + selected.outgoing_bytes + 4 * self.target.processor.vgprs
            > frame::reach(self.target);
        let instructions = self.mir.blocks.values().map(|block| block.insts.len() + 2).sum();
        let available = budget.scalar_registers(
            kind,
            self.target,
            &Reservations { calls, scratch, far_offsets, instructions },
        );
        let lanes = LaneRegisters {
            first: usage.vgprs,
            call_clobbers: self.mir.call_clobbers,
            wave_size: self.target.wave_size(),
        };
        let first_lane = if is_callable && calls { 2 } else { 0 };
        let request =
            scalar_alloc::Request { available, lanes, first_lane, validate: self.options.validate };
        let lane_count = self.scalars.run(&mut self.mir, &request)?;
        self.timer.lap("allocate SGPRs");

        let save_count =
            if is_callable { saved.len() + lanes.holding(lane_count).count() } else { 0 };
        let alignment = if calls { convention::STACK_ALIGNMENT } else { 4 };
        let bytes = frame::check_size(
            (u64::from(saves) + 4 * save_count as u64).next_multiple_of(alignment.into()),
        )?;
        Ok((
            Frame {
                spills: selected.frame_bytes,
                agpr_bytes,
                saves,
                saved,
                lanes,
                lane_count,
                calls,
                bytes,
            },
            descriptor,
        ))
    }
}

impl From<FunctionKind> for Kind {
    fn from(kind: FunctionKind) -> Self {
        match kind {
            FunctionKind::Kernel(_) => Self::Kernel,
            FunctionKind::Callable => Self::Callable,
            FunctionKind::Shader => Self::Shader,
        }
    }
}

fn kernel_arguments(unit: &Unit, plan: &Plan) -> Result<KernelArguments> {
    unit.function.kernel().map_or(Ok(KernelArguments::default()), |_| {
        KernelArguments::of(unit.function, plan.needs[unit.id])
    })
}

fn capabilities(target: Target) -> Capabilities {
    match target.processor.isa {
        Isa::Gfx7 => Capabilities::HAWAII,
        Isa::Gfx900 => Capabilities::GFX900,
        Isa::Gfx942 => Capabilities::GFX942,
        Isa::Gfx11 => Capabilities::GFX1100,
    }
}
