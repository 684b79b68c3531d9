//! Forms that do not do what the manuals say, or on whose result the sources disagree.

use std::collections::HashMap;

use halfwave_machine_code::object::CodeObject;
use halfwave_machine_code::{Form, Modifiers, Opcode, Operand, Reg, Space, Target, slot};

use super::finding::{Report, Rule, Violation};
use super::graph::{Function, Graph, Node};

pub fn check(object: &CodeObject, graph: &Graph, report: &mut Report) {
    let target = graph.target;
    let granted: HashMap<_, _> = object
        .kernels
        .iter()
        .map(|loaded| (loaded.entry, loaded.kernel.descriptor.vgprs))
        .collect();
    for function in &graph.functions {
        // A callable function may run in a kernel that needs no more registers than itself.
        let granted = granted.get(&function.symbol.address).copied();
        let vgprs = granted.unwrap_or_else(|| named_vgprs(graph, function));
        for index in function.nodes.clone() {
            let node = &graph.nodes[index];
            let violations = [
                reversed_dpp(node, target),
                shift_amount(node, vgprs, target),
                ignored_clamp(node, target),
                scalar_load_offset(node),
                crossed_halves(node),
                mixed_constant(node),
                packed_high_factor(node, target),
                hanging_store(node, target),
                scratch_immediate(node, target),
            ];
            for violation in violations.into_iter().flatten() {
                report.add(graph, index, violation.beyond_llvm(true));
            }
        }
    }
}

/// One more than the highest VGPR that a function names.
fn named_vgprs(graph: &Graph, function: &Function) -> u32 {
    let nodes = graph.nodes[function.nodes.clone()].iter();
    let spans = nodes.flat_map(|node| node.reads.into_iter().chain(node.writes));
    let vgprs = spans.filter(|span| (Reg::vgpr(0)..Reg::agpr(0)).contains(&span.first));
    vgprs.map(|span| (span.indices().end - Reg::vgpr(0).index()) as u32).max().unwrap_or(0)
}

fn reversed_dpp(node: &Node, target: Target) -> Option<Violation> {
    (node.inst.form.is_dpp() && node.inst.opcode.dpp_source(target) != 0).then(|| {
        Violation::new(Rule::ReversedDpp, "DPP permutes source 1 of this opcode, not source 0")
    })
}

fn shift_amount(node: &Node, vgprs: u32, target: Target) -> Option<Violation> {
    let amount = node.inst.exposed_shift_amount(target)?;
    (u32::from(amount) + 1 >= vgprs).then(|| {
        let message = format!("the amount is in v{amount}, and no VGPR after it is allocated");
        Violation::new(Rule::ShiftAmount, message)
    })
}

fn ignored_clamp(node: &Node, target: Target) -> Option<Violation> {
    (node.inst.mods.clamp && node.inst.opcode.ignores_clamp(target))
        .then(|| Violation::new(Rule::IgnoredClamp, "a float dot product does not clamp"))
}

fn scalar_load_offset(node: &Node) -> Option<Violation> {
    let memory = node.info().memory?;
    let is_scalar = matches!(memory.space, Space::Scalar | Space::ScalarBuffer);
    let alignment = i32::from(memory.access.bytes().min(4));
    (is_scalar && node.inst.mods.imm % alignment != 0).then(|| {
        Violation::new(Rule::Offset, format!("the immediate is not a multiple of {alignment}"))
    })
}

fn scratch_immediate(node: &Node, target: Target) -> Option<Violation> {
    let memory = node.info().memory.filter(|memory| memory.space == Space::Scratch)?;
    let has = |slot: usize| node.inst.srcs[slot] != Operand::None;
    let alignment = target.processor.errata.scalar_scratch_alignment(memory.access.bytes().into());
    let is_aligned = node.inst.mods.imm.unsigned_abs().is_multiple_of(alignment);
    (has(slot::BASE) && !has(slot::ADDRESS) && !is_aligned).then(|| {
        let message =
            format!("beside an SGPR alone, the immediate must be a multiple of {alignment}");
        Violation::new(Rule::Offset, message)
    })
}

fn crossed_halves(node: &Node) -> Option<Violation> {
    let (info, mods) = (node.info(), node.inst.mods);
    let high_result = mods.picks_high(Modifiers::DESTINATION);
    let crosses =
        |slot: usize| info.srcs[slot].ty.is_16_bit() && mods.picks_high(slot) != high_result;
    (node.inst.form == Form::LongDpp && info.dsts[0].ty.is_16_bit() && (0..3).any(crosses))
        .then(|| Violation::new(Rule::Disputed, "with DPP, op_sel may not cross halves"))
}

fn mixed_constant(node: &Node) -> Option<Violation> {
    let slot = (0..3).find(|&slot| node.inst.has_single_constant(slot))?;
    let message = format!("source {slot} is an inline constant marked f32, and may be read as f16");
    Some(Violation::new(Rule::Disputed, message))
}

fn packed_high_factor(node: &Node, target: Target) -> Option<Violation> {
    let is_exposed = node.inst.opcode == Opcode::VPkFmaF32 && node.inst.mods.picks_high(1);
    (is_exposed && target.processor.errata.packed_fma_high_factor).then(|| {
        Violation::new(
            Rule::Unreliable,
            "the low sum may be lost if source 1 gives its high element",
        )
    })
}

fn hanging_store(node: &Node, target: Target) -> Option<Violation> {
    (node.writes_memory() && node.inst.mods.cache.dlc && target.processor.errata.store_dlc_hangs)
        .then(|| Violation::new(Rule::Unreliable, "dlc on a store can hang"))
}
