//! The target's wait states: how many instructions must lie between two others.
//!
//! Each rule looks at a pair. From every instruction that can start a hazard, all paths are walked
//! until no rule could ask for more.

use halfwave_machine_code::{
    Extra, Format, Generation, MatrixClass, Modifiers, Opcode, Operand, Reg, Select, Span, Special,
    Target, Unit, WaitStates, slot,
};

use super::finding::{Report, Rule, Violation};
use super::graph::{Graph, Node, touches};
use super::matrix;
use super::nop_slots;
use super::walker::Walker;

/// What one rule asks of one pair.
#[derive(Clone, Copy)]
pub struct Need {
    rule: Rule,
    states: u8,
    /// What LLVM 22 asks instead.
    llvm_states: u8,
    what: &'static str,
}

/// The needs of one pair.
#[derive(Default)]
pub struct Needs(Vec<Need>);

impl Needs {
    pub fn add(&mut self, applies: bool, rule: Rule, states: u8, what: &'static str) {
        self.add_beyond_llvm(applies, rule, states, states, what);
    }

    pub fn add_beyond_llvm(
        &mut self,
        applies: bool,
        rule: Rule,
        states: u8,
        llvm_states: u8,
        what: &'static str,
    ) {
        if applies && states > 0 {
            self.0.push(Need { rule, states, llvm_states, what });
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Progress {
    elapsed: u8,
    /// A bit for each of the first instruction's scalar registers that has since been written again.
    rewritten: u8,
}

pub fn check(graph: &Graph, report: &mut Report) {
    let target = graph.target;
    let Some(table) = target.processor.hazards.wait_states else { return };
    let (mut walker, mut needs) = (Walker::new(), Needs::default());
    for (start, first) in graph.nodes.iter().enumerate() {
        let Some(horizon) = horizon(first, table, target) else { continue };
        walker.walk(graph, start, Progress { elapsed: 0, rewritten: 0 }, |visit| {
            let (then, Progress { elapsed, rewritten }) = (&graph.nodes[visit.index], visit.state);
            pair(first, then, table, target, &mut needs);
            past_dgemm(first, &graph.nodes[visit.index.saturating_sub(1)], then, table, &mut needs);
            for need in needs.0.drain(..).filter(|need| need.states > elapsed) {
                let beyond_llvm = visit.crossed || need.llvm_states <= elapsed;
                // A value that has been replaced is no hazard, though LLVM still pads for it.
                if beyond_llvm
                    && need.rule == Rule::ScalarResult
                    && scalar_results_among(first, &then.reads) & !rewritten == 0
                {
                    continue;
                }
                let message = format!("{}: {elapsed} of {} wait states", need.what, need.states);
                report.add(
                    graph,
                    visit.index,
                    Violation::new(need.rule, message).after(start).beyond_llvm(beyond_llvm),
                );
            }
            let next = Progress {
                elapsed: elapsed + nop_slots(&then.inst, target).unwrap_or(1),
                rewritten: rewritten | scalar_results_among(first, &then.writes),
            };
            (next.elapsed < horizon).then_some(next)
        });
    }
}

/// A bit for each scalar register that `node` writes, set if `spans` cover it.
fn scalar_results_among(node: &Node, spans: &[Span]) -> u8 {
    let registers = scalar_results(node).flat_map(Span::indices);
    registers.fold(0, |bits, reg| {
        bits << 1 | u8::from(spans.iter().any(|span| span.indices().contains(&reg)))
    })
}

/// The most that any rule asks after this instruction.
fn horizon(node: &Node, table: &WaitStates, target: Target) -> Option<u8> {
    let vector = table.after_vector_result().max(table.dot_result);
    match node.info().unit {
        Unit::Valu => Some(match table.after_matrix(&node.inst, target) {
            Some(matrix) => matrix.most(),
            None if scalar_results(node).next().is_some() => {
                vector.max(table.after_scalar_result())
            }
            None => vector,
        }),
        Unit::Vmem | Unit::Lds => {
            let states = table.vector_to_dpp.max(table.store_data);
            node.vector_result().or(wide_store_data(node)).map(|_| states)
        }
        Unit::Salu => {
            let states = table.setreg.max(table.after_m0());
            (is_setreg(node) || writes(node, Reg::M0)).then_some(states)
        }
        Unit::Control | Unit::Smem => None,
    }
}

fn scalar_results(node: &Node) -> impl Iterator<Item = Span> {
    node.writes.into_iter().filter(|span| !span.first.is_vector())
}

fn writes(node: &Node, reg: Reg) -> bool {
    node.writes.iter().any(|span| span.contains(reg))
}

fn is_setreg(node: &Node) -> bool {
    matches!(node.inst.opcode, Opcode::SSetregB32 | Opcode::SSetregImm32B32)
}

fn wide_store_data(node: &Node) -> Option<Span> {
    node.source(slot::DATA).filter(|data| data.count > 2 && node.is(Unit::Vmem))
}

fn is_dpp(node: &Node) -> bool {
    matches!(node.inst.mods.extra, Extra::Dpp(_))
}

fn pair(first: &Node, then: &Node, table: &WaitStates, target: Target, needs: &mut Needs) {
    if let Some(states) = table.after_matrix(&first.inst, target) {
        return matrix::after_mfma(first, then, states, target, needs);
    }
    match first.info().unit {
        Unit::Valu => {
            scalar_results(first)
                .for_each(|written| after_scalar_result(written, then, table, target, needs));
            for written in first.writes.into_iter().filter(|span| span.first.is_vector()) {
                after_vector_result(first, written, then, table, target, needs);
            }
        }
        Unit::Vmem | Unit::Lds => {
            after_store(first, then, table, needs);
            let read = first.vector_result().is_some_and(|loaded| touches(then.reads, loaded));
            needs.add(
                read && is_dpp(then),
                Rule::VectorResult,
                table.vector_to_dpp,
                "DPP reads what was just loaded",
            );
        }
        _ => after_control_register(first, then, table, target, needs),
    }
}

fn past_dgemm(first: &Node, between: &Node, then: &Node, table: &WaitStates, needs: &mut Needs) {
    let is_dgemm = between.info().matrix.is_some_and(|matrix| matrix.class == MatrixClass::Dgemm);
    let read = first.vector_result().is_some_and(|written| touches(then.reads, written));
    let is_access = then.is(Unit::Vmem) || then.is(Unit::Lds);
    needs.add(
        is_dgemm && read && is_access && first.is(Unit::Valu),
        Rule::Matrix,
        table.vector_past_dgemm,
        "a memory access reads a VALU's result across an f64 MFMA",
    );
}

fn after_scalar_result(
    written: Span,
    then: &Node,
    table: &WaitStates,
    target: Target,
    needs: &mut Needs,
) {
    let (rule, opcode) = (Rule::ScalarResult, then.inst.opcode);
    let exec = written.contains(Reg::EXEC) || written.contains(Reg::EXEC.plus(1));
    let read = touches(then.reads, written);
    let llvm_states = if target.generation() < Generation::Gfx9 { 0 } else { table.scalar_to_vmem };
    needs.add_beyond_llvm(
        then.is(Unit::Vmem) && read,
        rule,
        table.scalar_to_vmem,
        llvm_states,
        "a memory access reads what a VALU wrote",
    );
    if !then.is(Unit::Valu) {
        return;
    }
    let picks_lane = matches!(opcode, Opcode::VReadlaneB32 | Opcode::VWritelaneB32);
    needs.add(
        picks_lane && touches(then.source(1), written),
        rule,
        table.scalar_to_lane_select,
        "a VALU wrote the lane number",
    );
    let mask = then.reads.into_iter().filter(|span| span.slot.is_none() && span.first == Reg::VCC);
    needs.add(
        touches(mask, written),
        rule,
        table.vcc_to_div_fmas,
        "a VALU wrote the vcc that it reads",
    );
    needs.add(exec && is_dpp(then), rule, table.exec_to_dpp, "DPP follows a VALU write of EXEC");
    let is_flag = |slot: usize| {
        matches!(then.inst.srcs[slot], Operand::Special(Special::Vccz | Special::Execz))
    };
    let flags = (0..3).filter(|&slot| is_flag(slot)).filter_map(|slot| then.source(slot));
    needs.add_beyond_llvm(
        touches(flags, written),
        rule,
        table.scalar_to_zero_flag,
        0,
        "vccz or execz is read as data",
    );
    needs.add(
        touches(then.sources(), written),
        rule,
        table.scalar_to_valu,
        "a VALU wrote this scalar operand",
    );
    needs.add(
        exec && (picks_lane || opcode == Opcode::VReadfirstlaneB32 || then.info().permutes),
        rule,
        table.exec_to_lane_access,
        "a lane access follows a VALU write of EXEC",
    );
    needs.add(
        exec && then.info().matrix.is_some(),
        Rule::Matrix,
        table.exec_to_matrix,
        "an MFMA follows a VALU write of EXEC",
    );
}

fn after_vector_result(
    first: &Node,
    written: Span,
    then: &Node,
    table: &WaitStates,
    target: Target,
    needs: &mut Needs,
) {
    let (rule, valu) = (Rule::VectorResult, then.is(Unit::Valu));
    let (read, overwritten) = (touches(then.reads, written), touches(then.writes, written));
    needs.add(read && is_dpp(then), rule, table.vector_to_dpp, "DPP reads what a VALU wrote");
    let reads_lane = matches!(then.inst.opcode, Opcode::VReadlaneB32 | Opcode::VReadfirstlaneB32);
    needs.add(
        read && reads_lane,
        rule,
        table.vector_to_lane_read,
        "a lane is read of what a VALU wrote",
    );
    needs.add(
        read && then.info().matrix.is_some(),
        Rule::Matrix,
        table.vector_to_matrix,
        "an MFMA reads what a VALU wrote",
    );
    needs.add(
        read && then.info().permutes,
        rule,
        table.vector_to_lane_swap,
        "lanes are swapped of what a VALU wrote",
    );
    let forwarded = first.info().is_transcendental() && valu && !then.info().is_transcendental();
    needs.add(
        read && forwarded,
        Rule::Transcendental,
        table.transcendental_result,
        "a VALU reads a transcendental's result",
    );
    needs.add(
        (read || overwritten) && valu && shifts_its_result(first, target),
        rule,
        table.partial_result,
        "a VALU uses a partly written register",
    );
    if first.info().dot {
        let same = first.inst.opcode == then.inst.opcode;
        let clashes = if same {
            touches(then.sources().filter(|span| span.slot != Some(2)), written)
        } else {
            read || overwritten
        };
        needs.add(clashes, rule, table.dot_result, "a dot product's result is used");
    }
}

/// Whether the result goes through the shifter that places it in part of a register. LLVM keeps
/// the first bit of `op_sel_hi` where VOP3 has the destination's `op_sel`, and so counts it too.
fn shifts_its_result(node: &Node, target: Target) -> bool {
    let mods = &node.inst.mods;
    match mods.extra {
        Extra::Sdwa(sdwa) => sdwa.dst_sel != Select::Dword,
        _ if node.inst.opcode.format(target) == Format::Vop3p => mods.op_sel_hi & 1 != 0,
        _ if node.info().conversion.is_some_and(|it| it.stochastic && it.count == 2) => true,
        _ if node.info().writes_byte => mods.op_sel >> 2 != 0,
        _ => mods.picks_high(Modifiers::DESTINATION),
    }
}

fn after_store(store: &Node, then: &Node, table: &WaitStates, needs: &mut Needs) {
    let overwritten = then.is(Unit::Valu)
        && wide_store_data(store).is_some_and(|data| touches(then.writes, data));
    let (states, llvm_states) = if store.source(slot::OFFSET).is_some() {
        (table.store_data_with_offset, 0)
    } else {
        (table.store_data, table.store_data)
    };
    needs.add_beyond_llvm(
        overwritten,
        Rule::StoreData,
        states,
        llvm_states,
        "a VALU overwrites a wide store's data",
    );
}

fn after_control_register(
    first: &Node,
    then: &Node,
    table: &WaitStates,
    target: Target,
    needs: &mut Needs,
) {
    let (rule, gfx7) = (Rule::ControlRegister, target.generation() < Generation::Gfx9);
    if writes(first, Reg::M0) {
        needs.add_beyond_llvm(
            matches!(then.inst.opcode, Opcode::SSendmsg | Opcode::SSendmsghalt) || then.info().gws,
            rule,
            table.m0_to_message,
            if gfx7 { 0 } else { table.m0_to_message },
            "a message or a GWS instruction follows a write of m0",
        );
        needs.add(
            then.info().relative,
            rule,
            table.m0_to_relative,
            "a relative move follows a write of m0",
        );
        needs.add(
            then.info().loads_to_lds(),
            rule,
            table.m0_to_lds_load,
            "a load to LDS follows a write of m0",
        );
    }
    // The low six bits of the immediate name the register.
    if is_setreg(first) && (first.inst.mods.imm ^ then.inst.mods.imm) & 63 == 0 {
        needs.add(
            then.inst.opcode == Opcode::SGetregB32,
            rule,
            table.setreg,
            "a hardware register is read after being set",
        );
        needs.add_beyond_llvm(
            is_setreg(then),
            rule,
            table.setreg,
            table.setreg - u8::from(gfx7),
            "a hardware register is set again",
        );
    }
}
