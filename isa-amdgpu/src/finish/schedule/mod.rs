//! Reorders each block to hide latency, to fill hazard slots with work, and to form VOPD pairs.
//!
//! This is a list scheduler over a sliding [`Window`]. Of the instructions whose predecessors have
//! issued, it takes the one that can start soonest, and among those the one with the longest path
//! to the end. A hazard, or a partner that is not ready yet, counts as a few cycles of delay, so
//! other work goes first. Registers do not change, and neither does any result.

mod list;
mod window;

use std::ops::Range;

use halfwave_machine_code::{Flow, Opcode, Reg, Target, Unit};

use self::list::List;
pub(super) use self::window::places;
use self::window::{Window, each_register, memory_effects};
use super::body::Body;
use super::code::Note;
use super::op::Op;
use super::waits;

#[derive(Debug, Default)]
pub(super) struct Scheduler {
    window: Box<Window>,
    /// For each instruction, the cycles from its issue to the end of the function.
    heights: Vec<u32>,
}

impl Scheduler {
    pub fn run(&mut self, body: &mut Body, target: Target) {
        self.measure_heights(&body.ops, target);
        for block in 0..body.block_count() {
            if is_paced(body.block(block)) {
                let heights = &mut self.heights[body.range(block)];
                heights.iter_mut().rev().zip(1..).for_each(|(height, rank)| *height = rank);
            }
        }
        self.window.restart(&body.ops, target);
        let mut list = List::new(&mut self.window, &self.heights, target);
        for block in 0..body.block_count() {
            let Range { mut start, end } = body.range(block);
            list.keep_pace(is_paced(body.block(block)));
            for index in body.range(block) {
                if is_fixed(&body.ops[index]) {
                    list.schedule(&mut body.ops, start..index);
                    list.issue(&body.ops, index);
                    start = index + 1;
                }
            }
            list.schedule(&mut body.ops, start..end);
        }
    }

    /// Paths run on into the following blocks, as if every branch fell through.
    fn measure_heights(&mut self, ops: &[Op], target: Target) {
        self.heights.clear();
        self.heights.resize(ops.len(), 0);
        // For each register, the greatest height among its next readers, and that of its next writer.
        let (mut readers, mut writer) = ([0; Reg::COUNT], [0; Reg::COUNT]);
        for (op, slot) in ops.iter().zip(&mut self.heights).rev() {
            let latency = if op.writes().is_empty() {
                1
            } else {
                op.inst.opcode.timing(target).latency.into()
            };
            let [memory_read, memory_written] = memory_effects(op);
            let mut height: u32 = latency;
            each_register(op.reads(), memory_read.clone(), |register| {
                height = height.max(writer[register] + 1)
            });
            each_register(op.writes(), memory_written.clone(), |register| {
                height = height.max(readers[register] + latency).max(writer[register] + 1);
            });
            each_register(op.writes(), memory_written, |register| {
                (readers[register], writer[register]) = (0, height)
            });
            each_register(op.reads(), memory_read, |register| {
                readers[register] = height.max(readers[register])
            });
            *slot = height;
        }
    }
}

/// Whether the first scheduler has spaced the block's accesses among its matrix instructions.
fn is_paced(block: &[Op]) -> bool {
    block.iter().any(|op| op.info().matrix.is_some())
}

/// Whether nothing may move past the instruction. Fences only hold back memory accesses.
fn is_fixed(op: &Op) -> bool {
    let info = op.info();
    let fence = op.unit == Unit::Vmem
        || matches!(
            op.inst.opcode,
            Opcode::SBarrier | Opcode::SBarrierSignal | Opcode::SBarrierWait
        )
        || waits::is_wait(op);
    info.flow != Flow::Next
        || info.side_effects && !fence
        || matches!(op.note, Note::ScheduleBarrier | Note::Indexed { .. })
}
