//! Everything after register allocation.
//!
//! A [`Finisher`] takes [`Code`], blocks of instructions over physical registers, and makes the
//! instructions that are encoded: in their shortest forms, scheduled and paired, with every wait,
//! hazard fix and branch distance that the target needs. Each pass takes linear time.

mod body;
mod code;
mod dataflow;
mod delays;
mod forms;
mod hazards;
mod layout;
mod op;
mod pairing;
mod print;
mod schedule;
mod shifts;
#[cfg(test)]
mod tests;
mod tidy;
mod waits;

use halfwave_machine_code::object::Reference;
use halfwave_machine_code::{Inst, Target};

pub use self::code::{Code, Kind, Order};
pub(crate) use self::forms::accumulating_form;
pub(crate) use self::pairing::may_pair;

/// A function that is ready to encode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    /// Its instructions.
    pub insts: Vec<Inst>,
    /// The literals that hold addresses.
    pub references: Vec<Reference>,
    /// Each instruction at which the line of the input changes, and that line.
    pub lines: Vec<(u32, u32)>,
    /// One more than the highest numbered SGPR that it touches.
    pub sgprs: u32,
    /// One more than the highest VGPR.
    pub vgprs: u32,
    /// One more than the highest AGPR.
    pub agprs: u32,
    /// Whether it touches `vcc`.
    pub uses_vcc: bool,
}

/// A branch is too long for its field, and the function leaves no SGPR pair free for a long jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a branch spans over 128 KiB, and no pair of scalar registers is free to hold its target")]
pub struct NeedsPair;

/// The passes, with the memory that they keep from one function to the next.
#[derive(Debug, Default)]
pub struct Finisher {
    tidier: tidy::Tidier,
    scheduler: schedule::Scheduler,
    waits: waits::WaitInserter,
    hazards: hazards::HazardFixer,
    delays: delays::DelayInserter,
}

impl Code {
    /// Ends the function, and gives each instruction its shortest form.
    pub(crate) fn close(&mut self, target: Target) {
        self.body.close(target, |inst| forms::shorten(inst, target));
    }
}

pub(crate) fn lay_out(code: &Code, target: Target) -> Result<Finished, NeedsPair> {
    layout::run(&code.preamble, &code.body, code.kind, target)
}

impl Finisher {
    pub(crate) fn tidy(&mut self, code: &mut Code, target: Target) {
        self.tidier.run(&mut code.body, target);
    }

    pub(crate) fn move_shift_amounts(&mut self, code: &mut Code, target: Target) {
        shifts::run(&mut code.body, target);
    }

    pub(crate) fn reschedule(&mut self, code: &mut Code, target: Target) {
        self.scheduler.run(&mut code.body, target);
    }

    pub(crate) fn insert_waits(&mut self, code: &mut Code, target: Target) {
        self.waits.run(&mut code.body, code.kind, target);
    }

    pub(crate) fn fix_hazards(&mut self, code: &mut Code, target: Target) {
        self.hazards.run(&mut code.body, code.kind, target);
    }

    pub(crate) fn insert_delays(&mut self, code: &mut Code, target: Target) {
        if target.processor.delay_alu {
            self.delays.run(&mut code.body, target);
        }
    }

    /// Runs every pass, for tests that write their own code. It must be reset before it is used
    /// again.
    pub fn finish(&mut self, code: &mut Code, target: Target) -> Result<Finished, NeedsPair> {
        code.close(target);
        crate::pipeline::finish(self, code, target);
        lay_out(code, target)
    }

    /// Only inserts `s_delay_alu`, into a kernel's code that is otherwise final. This lets the pass
    /// be compared with another compiler's.
    pub fn add_delays(&mut self, code: &mut Code, target: Target) -> Result<Finished, NeedsPair> {
        code.body.close(target, |_| {});
        self.delays.run(&mut code.body, target);
        layout::run(&[], &code.body, Kind::Kernel, target)
    }
}
