//! A static check of a code object against the hardware rules that running it would not show.
//!
//! [`check`] takes anyone's code object and gives a [`Finding`] for each rule that some path
//! breaks. It works from the encoded bytes and the instruction table alone, and shares no logic
//! with the passes that insert waits and wait states. The rules are those of [`Rule`]:
//!
//! - `counters`: results that are used while their load is in flight, by data flow;
//! - `wait_states`: the counted distances of gfx7 and gfx9, with `matrix` for MFMA;
//! - `sequences`: the hazards of RDNA;
//! - `scalar_reads`: scalar registers that are written after a VALU has read them;
//! - `clauses`: what XNACK replay demands;
//! - `operands`: what one instruction, or one VOPD pair, must obey;
//! - `errata`: forms that do not do what the manuals say;
//! - `layout`: alignment, padding and descriptors.

mod addresses;
mod clauses;
mod counters;
mod effort;
mod errata;
mod finding;
mod graph;
mod layout;
mod matrix;
mod operands;
mod scalar_reads;
mod sequences;
mod wait_states;
mod walker;

use halfwave_machine_code::object::CodeObject;
use halfwave_machine_code::{Inst, Opcode, Target};

pub use finding::{Finding, Place, Rule};

/// Every rule that the code object breaks, in the order of its code.
pub fn check(object: &CodeObject) -> Vec<Finding> {
    let mut report = finding::Report::default();
    let graph = graph::Graph::new(object, &mut report);
    layout::check(object, &mut report);
    operands::check(&graph, &mut report);
    errata::check(object, &graph, &mut report);
    counters::check(&graph, &mut report);
    clauses::check(&graph, &mut report);
    wait_states::check(&graph, &mut report);
    sequences::check(&graph, &mut report);
    scalar_reads::check(&graph, &mut report);
    report.into_findings(&graph)
}

/// The issue slots, or wait states, that an instruction takes if it is an `s_nop`.
pub(crate) fn nop_slots(inst: &Inst, target: Target) -> Option<u8> {
    let extra = inst.mods.imm as u32 % target.processor.max_nop;
    (inst.opcode == Opcode::SNop).then_some(extra as u8 + 1)
}
