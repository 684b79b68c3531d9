//! One function on its way through the passes, and what each of them is given.

use super::Unit;
use super::passes::{Action, Form, Pass};
use super::workspace::{Analyses, Workspace};
use crate::budget::Budget;
use crate::finish::{self, Finished};
use crate::frame::Frame;
use crate::plan::{KernelArguments, Plan};
use crate::select::{self, Subject};
use crate::{Options, lower, rematerialize, structure, vector_alloc, wave, whole_wave};
use halfwave_gpu_ir::{Error, Limit, Result};
use halfwave_legalize::Capabilities;
use halfwave_machine_code::Target;
use halfwave_optimize::Settings;

/// Each takes a few kilobytes to compile.
const BLOCKS: Limit =
    Limit::new(1 << 18, "blocks in a function, with those on its edges", "split the function");

pub(super) struct Job<'a> {
    pub target: Target,
    pub options: Options,
    pub workspace: &'a mut Workspace,
    /// Absent if the function was given as machine IR.
    pub unit: Option<Unit<'a>>,
    /// Absent until every function of the module is legal.
    pub plan: Option<&'a Plan>,
    pub budget: Budget,
    /// Receives what the hint pass chose, if it is present.
    pub explanation: Option<String>,
    pub arguments: Option<KernelArguments>,
    pub frame: Option<Frame>,
    pub finished: Option<Finished>,
}

/// What an earlier pass has left.
pub(super) fn made<T>(product: Option<T>) -> T {
    product.expect("the passes run in order")
}

impl Job<'_> {
    pub fn run(&mut self, pass: &Pass) -> Result<()> {
        let Workspace { tools, mir, code, .. } = self.workspace;
        match pass.action {
            Action::General(run) => run(self)?,
            Action::OnMir(run) => run(mir),
            Action::OnCode(run) => run(&mut tools.finisher, code, self.target),
        }
        if let Form::Mir(phase) = pass.gives {
            self.workspace.mir.phase = phase.max(self.workspace.mir.phase);
            self.workspace.mir.check_size()?;
        }
        Ok(())
    }

    pub fn capabilities(&self) -> Capabilities {
        Capabilities::of(self.target)
    }

    fn run_optimizer(
        &mut self,
        run: fn(&mut halfwave_optimize::Optimizer, &mut halfwave_gpu_ir::Function, &Settings),
    ) -> Result<()> {
        let capabilities = self.capabilities();
        let Unit { function, globals, .. } = made(self.unit.as_mut());
        let settings = Settings {
            passes: self.options.passes,
            globals,
            registers: self.budget.vgprs,
            packed_halves: capabilities.packed16,
            packed_singles: capabilities.packed_f32,
            indexed_registers: capabilities.indexed_registers,
        };
        run(&mut self.workspace.tools.optimizer, function, &settings);
        Ok(())
    }

    pub fn optimize(&mut self) -> Result<()> {
        self.run_optimizer(halfwave_optimize::Optimizer::optimize)
    }

    pub fn legalize(&mut self) -> Result<()> {
        let capabilities = self.capabilities();
        self.workspace.tools.legalizer.legalize(made(self.unit.as_mut()).function, &capabilities)
    }

    pub fn clean_up(&mut self) -> Result<()> {
        self.run_optimizer(halfwave_optimize::Optimizer::clean_up)
    }

    pub fn structure(&mut self) -> Result<()> {
        let Workspace { tools, analyses, .. } = self.workspace;
        tools.structurer.run(made(self.unit.as_mut()).function, &mut analyses.order);
        BLOCKS.check(analyses.order.nodes.len() as u64)
    }

    /// A divergent operand that must be in an SGPR gets a loop, which changes the graph.
    pub fn find_uniformity(&mut self) -> Result<()> {
        loop {
            let Unit { function, globals, .. } = made(self.unit.as_mut());
            let Analyses { order, values, uniformity } = &mut self.workspace.analyses;
            values.compute(function, globals);
            uniformity.compute(function, order, values, self.target)?;
            if uniformity.needs_waterfall.is_empty() {
                return Ok(());
            }
            for &inst in &uniformity.needs_waterfall {
                structure::add_waterfall(function, inst);
            }
            function.body.dfg.resolve_all_aliases();
            self.structure()?;
        }
    }

    pub fn select(&mut self) -> Result<()> {
        let (Unit { id, function, globals }, plan) = (made(self.unit.as_ref()), made(self.plan));
        let Workspace { tools, analyses, mir, .. } = self.workspace;
        let arguments = self.arguments.insert(KernelArguments::of(function, plan.needs[*id])?);
        let subject = Subject {
            id: *id,
            clif: function,
            globals,
            plan,
            arguments,
            order: &analyses.order,
            analysis: &analyses.values,
            uniformity: &analyses.uniformity,
            wide_dwords: self.budget.wide_dwords(function.kind),
        };
        let bytes_read = select::run(subject, &mut tools.selector, mir)?;
        arguments.bytes = arguments.bytes.max(bytes_read);
        Ok(())
    }

    pub fn remove_dead_code(&mut self) -> Result<()> {
        self.workspace.tools.dead_code.remove_dead_code(&mut self.workspace.mir);
        Ok(())
    }

    pub fn evict(&mut self) -> Result<()> {
        let mir = &mut self.workspace.mir;
        self.budget.expect_sgprs(vector_alloc::long_lived_sgprs(mir), self.target);
        vector_alloc::bound_live_values(mir, self.budget.vgprs);
        Ok(())
    }

    pub fn schedule(&mut self) -> Result<()> {
        let Workspace { tools, mir, .. } = self.workspace;
        let room = self.budget.room(mir);
        let mut outcome = tools.scheduler.plan(mir, room);
        if outcome.excess > 0 && rematerialize::run(mir, outcome.excess) {
            tools.dead_code.remove_dead_code(mir);
            outcome = tools.scheduler.plan(mir, room);
        }
        tools.scheduler.apply(mir, outcome);
        self.budget.scheduled = outcome.vgprs;
        Ok(())
    }

    pub fn allocate_vgprs(&mut self) -> Result<()> {
        let Workspace { tools, mir, .. } = self.workspace;
        let request = vector_alloc::Request {
            limit: self.budget.vgprs,
            goal: self.budget.scheduled.min(self.budget.vgprs),
            agprs: self.budget.scheduled.saturating_sub(self.target.processor.vgprs),
            slack: self.budget.slack,
            preserves_callee_saved: mir.outline.is_callable(),
            hints: self.options.hints,
            validate: self.options.validate,
        };
        tools.vectors.run(mir, &request, self.explanation.as_mut())
    }

    pub fn lay_out_frame(&mut self) -> Result<()> {
        self.frame =
            Some(Frame::new(&mut self.workspace.mir, self.budget.agprs, self.budget.pages_lanes)?);
        Ok(())
    }

    pub fn protect_inactive_lanes(&mut self) -> Result<()> {
        whole_wave::run(&mut self.workspace.mir, made(self.frame.as_mut()))
    }

    pub fn lay_out_wave(&mut self) -> Result<()> {
        let Workspace { tools, mir, .. } = self.workspace;
        wave::run(mir, &mut tools.wave, made(self.frame.as_mut()), self.budget.most_masks())
    }

    pub fn allocate_sgprs(&mut self) -> Result<()> {
        let (Workspace { tools, mir, .. }, frame) =
            (&mut *self.workspace, made(self.frame.as_mut()));
        frame.start_spill_lanes();
        let request = self.budget.scalar_request(mir, frame, self.options.validate);
        frame.add_spill_lanes(tools.scalars.run(mir, &request)?)
    }

    pub fn lower(&mut self) -> Result<()> {
        lower::run(&self.workspace.mir, made(self.frame.as_ref()), &mut self.workspace.code)
    }

    pub fn lay_out_code(&mut self) -> Result<()> {
        let finished = finish::lay_out(&self.workspace.code, self.target);
        self.finished = Some(finished.map_err(|error| Error::limit(error.to_string()))?);
        Ok(())
    }
}
