//! What the passes hand on to each other, and the memory that they reuse between functions.

use super::Step;
use crate::finish::{Code, Finisher};
use crate::structure::{Order, Structurer};
use crate::uniformity::Uniformity;
use crate::{dead_code, mir, scalar_alloc, schedule, select, vector_alloc, wave};
use halfwave_gpu_ir::Function;
use halfwave_gpu_ir::analysis::Analysis;
use halfwave_legalize::Legalizer;
use halfwave_machine_code::Target;
use halfwave_optimize::Optimizer;

/// From this many instructions on, memory is freed after each pass instead of being kept for the
/// next function, so that the peak is that of one pass and not of all.
const HUGE_FUNCTION: usize = 20_000;

/// Buffers that hold nothing from one pass to the next.
#[derive(Default)]
pub(crate) struct Tools {
    pub optimizer: Optimizer,
    pub legalizer: Legalizer,
    pub structurer: Structurer,
    pub selector: select::Tables,
    pub dead_code: dead_code::Liveness,
    pub scheduler: schedule::Scheduler,
    pub vectors: vector_alloc::Allocator,
    pub wave: wave::Tables,
    pub scalars: scalar_alloc::Allocator,
    pub finisher: Finisher,
}

/// What selection knows of the CLIF.
#[derive(Default)]
pub(super) struct Analyses {
    pub order: Order,
    pub values: Analysis,
    pub uniformity: Uniformity,
}

pub(crate) struct Workspace {
    pub tools: Tools,
    pub(super) analyses: Analyses,
    pub mir: mir::Function,
    pub(super) code: Code,
    is_huge: bool,
}

impl Workspace {
    pub fn new(target: Target) -> Self {
        let (tools, analyses, code) = Default::default();
        Self { tools, analyses, mir: mir::Function::new(target), code, is_huge: false }
    }

    pub(super) fn start(&mut self, function: &Function) {
        self.is_huge = function.body.dfg.num_insts() >= HUGE_FUNCTION;
    }

    /// Frees the CLIF once it has served, and for a huge function all that no pass after `step` reads.
    pub(super) fn trim(&mut self, step: Step, clif: Option<&mut Function>) {
        if let (Step::Lower, Some(Function { body, facts, lines, .. })) = (step, clif) {
            *body = cranelift_codegen::ir::Function::new();
            (*facts, *lines) = Default::default();
        }
        if !self.is_huge {
            return;
        }
        self.tools = Tools::default();
        match step {
            Step::Select => self.analyses = Analyses::default(),
            Step::Lower => self.mir = mir::Function::new(self.mir.target),
            Step::Layout => self.code = Code::default(),
            _ => {}
        }
    }
}
