//! Rules about the operands of one instruction or one VOPD pair. What no encoding can express, such
//! as a misaligned tuple or `op_sel` on a dot product, has already failed to decode.

use halfwave_machine_code::{Form, Opcode, Operand, Target, Unit};

use super::finding::{Report, Rule, Violation};
use super::graph::{Graph, Node};

pub fn check(graph: &Graph, report: &mut Report) {
    for (index, node) in graph.nodes.iter().enumerate() {
        if !node.is(Unit::Valu) {
            continue;
        }
        let halves = &graph.nodes[index..][..if node.inst.form == Form::DualX { 2 } else { 1 }];
        let violations = [
            constant_bus(halves, graph.target),
            overlap(node, graph.target),
            banks(halves, graph.target),
        ];
        violations.into_iter().flatten().for_each(|violation| report.add(graph, index, violation));
    }
}

fn constant_bus(halves: &[Node], target: Target) -> Option<Violation> {
    let mut values = Vec::new();
    for inst in halves.iter().map(|half| &half.inst) {
        let free_lane =
            |slot, src| inst.opcode == Opcode::VWritelaneB32 && slot == 1 && src == Operand::M0;
        let scalar = |src| {
            matches!(src, Operand::Sgpr(_) | Operand::Special(_) | Operand::Literal(_))
                && src != Operand::NULL
        };
        let named = inst
            .srcs
            .into_iter()
            .enumerate()
            .filter(|&(slot, src)| scalar(src) && !free_lane(slot, src));
        let unnamed = inst.opcode.info().reads_vcc.then_some(Operand::VCC);
        for value in named.map(|(_, src)| src).chain(unnamed) {
            if !values.contains(&value) {
                values.push(value);
            }
        }
    }
    let (count, limit) = (values.len(), halves[0].inst.opcode.constant_bus(target) as usize);
    (count > limit).then(|| {
        Violation::new(
            Rule::ConstantBus,
            format!("it reads {count} scalar values, and the bus carries {limit}"),
        )
    })
}

fn overlap(node: &Node, target: Target) -> Option<Violation> {
    let (forbidden, result) = (node.inst.opcode.early_clobber(target), node.vector_result()?);
    let is_forbidden = |&slot: &usize| forbidden >> slot & 1 != 0 && !node.info().is_tied(slot);
    let slot = (0..4).filter(is_forbidden).find(|&slot| {
        let accumulates =
            |first| slot == 2 && node.info().matrix.is_some() && first == result.first;
        node.source(slot)
            .is_some_and(|source| source.overlaps(result) && !accumulates(source.first))
    })?;
    // LLVM lets a result start in the high half of an addend where it leaves that half undefined.
    let high_half =
        slot == 2 && node.source(2)?.first.plus(1) == result.first && node.info().matrix.is_none();
    Some(
        Violation::new(Rule::Overlap, format!("the result overlaps source {slot}"))
            .beyond_llvm(high_half),
    )
}

fn banks(halves: &[Node], target: Target) -> Option<Violation> {
    let [x, y] = halves else { return None };
    let shares = target.processor.dual_shared_source;
    if shares && halves.iter().all(|half| half.inst.opcode == Opcode::VMovB32) {
        return None;
    }
    let overwrites = |a: &Node, b: &Node| b.inst.srcs.contains(&a.inst.dsts[0]);
    let may_share = shares && !overwrites(x, y) && !overwrites(y, x);
    let clash = |slot: usize, banks: u8| match (x.inst.srcs[slot], y.inst.srcs[slot]) {
        (a, b) if a == b && may_share => None,
        (Operand::Vgpr(a), Operand::Vgpr(b)) if a % banks == b % banks => {
            Some(format!("source {slot} is v{a} in one half and v{b} in the other"))
        }
        _ => None,
    };
    if let Some(sources) = clash(0, 4).or_else(|| clash(1, 4)).or_else(|| clash(2, 2)) {
        return Some(Violation::new(Rule::DualBanks, format!("{sources}, which share a bank")));
    }
    let sources = clash(0, 2)
        .or_else(|| clash(1, 2))
        .filter(|_| target.processor.hazards.dual_source_parity)?;
    Some(
        Violation::new(Rule::DualBanks, format!("{sources}, which have the same parity"))
            .beyond_llvm(true),
    )
}
