//! The hazards that are not counted in wait states. Most are RDNA's, and are counted in VALU
//! instructions, so `s_nop` does not cure them.

use halfwave_machine_code::{
    Access, AtomicOp, Depctr, Matrix, Opcode, Part, Reg, Span, Unit, WaveSize,
};

use super::counters::releases_vgprs;
use super::finding::{Report, Rule, Violation};
use super::graph::{Exit, Graph, Node, touches};
use super::nop_slots;
use super::walker::Walker;
use crate::ABORT_TRAP;

/// A transcendental's result is safe after this many VALU instructions, or transcendentals.
const SAFE_AFTER: Between = Between { valu: 6, transcendentals: 2 };

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Between {
    valu: u8,
    transcendentals: u8,
}

/// How far a path has come from a result, with the VALU instructions since.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Forwarding {
    BeforeExec(u8),
    AfterExec(u8),
}

struct Checker<'a> {
    graph: &'a Graph<'a>,
    report: &'a mut Report,
    counting: Walker<Between>,
    plain: Walker<()>,
    timed: Walker<u8>,
    forwarding: Walker<Forwarding>,
}

pub fn check(graph: &Graph, report: &mut Report) {
    let hazards = graph.target.processor.hazards;
    let mut checker = Checker {
        graph,
        report,
        counting: Walker::new(),
        plain: Walker::new(),
        timed: Walker::new(),
        forwarding: Walker::new(),
    };
    for (index, node) in graph.nodes.iter().enumerate() {
        if hazards.dual_after_dpp > 0 && node.inst.form.is_dpp() {
            checker.after_dpp(index, hazards.dual_after_dpp);
        }
        if hazards.partial_forwarding
            && graph.target.wave == WaveSize::Wave64
            && node.is(Unit::Valu)
        {
            checker.after_older_result(index);
        }
        if hazards.atomic_to_denorm_mode > 0 && is_float_atomic(node) {
            checker.after_float_atomic(index, hazards.atomic_to_denorm_mode);
        }
        if hazards.transcendental_use && node.info().is_transcendental() {
            checker.after_transcendental(index);
        } else if hazards.cmpx_permlane && node.is(Unit::Valu) && node.info().writes_exec {
            checker.after_cmpx(index);
        } else if hazards.wmma_factor && node.info().is_wmma() {
            checker.after_wmma(index);
        } else if hazards.trap_ignored
            && node.inst.opcode == Opcode::STrap
            && node.inst.mods.imm == i32::from(ABORT_TRAP)
        {
            checker.after_trap(index);
        } else if node.info().gws && !graph.nodes.get(index + 1).is_some_and(waits_for_all) {
            let violation = Violation::new(Rule::Gws, "s_waitcnt 0 must come just after");
            checker.report.add(graph, index, violation);
        } else if releases_vgprs(node, graph.target)
            && (node.is_join || graph.nodes[index - 1].inst.opcode != Opcode::SNop)
        {
            checker.report.add(
                graph,
                index,
                Violation::new(Rule::Dealloc, "s_nop must come just before"),
            );
        }
    }
}

fn waits_for_all(node: &Node) -> bool {
    node.inst.opcode == Opcode::SWaitcnt && node.inst.mods.imm == 0
}

fn is_float_atomic(node: &Node) -> bool {
    let access = node.info().memory.filter(|_| node.is(Unit::Vmem)).map(|memory| memory.access);
    matches!(access, Some(Access::Atomic { op: AtomicOp::FMin | AtomicOp::FMax, .. }))
}

fn share_bits(a: Span, b: Span) -> bool {
    a.overlaps(b) && (a.part == b.part || a.part == Part::Whole || b.part == Part::Whole)
}

/// Whether every earlier VALU result is written before this issues.
fn drains_valu(node: &Node) -> bool {
    let waits = node.inst.opcode == Opcode::SWaitcntDepctr
        && Depctr::decode(node.inst.mods.imm as u16).va_vdst == 0;
    waits || node.is(Unit::Vmem) || node.is(Unit::Lds)
}

impl Checker<'_> {
    fn after_transcendental(&mut self, start: usize) {
        let (graph, Some(result)) = (self.graph, self.graph.nodes[start].vector_result()) else {
            return;
        };
        self.counting.walk(graph, start, Between::default(), |visit| {
            let (node, mut between) = (&graph.nodes[visit.index], visit.state);
            if node.is(Unit::Valu) {
                if node.sources().any(|source| share_bits(source, result)) {
                    let message = format!(
                        "{} is read after only {} VALU instructions and no va_vdst wait",
                        result.first, between.valu
                    );
                    let violation = Violation::new(Rule::Transcendental, message).after(start);
                    self.report.add(graph, visit.index, violation.beyond_llvm(visit.crossed));
                }
                between.valu += u8::from(node.issues());
                between.transcendentals += u8::from(node.info().is_transcendental());
            }
            let safe = between.valu == SAFE_AFTER.valu
                || between.transcendentals == SAFE_AFTER.transcendentals;
            (!safe && !drains_valu(node)).then_some(between)
        });
    }

    fn after_float_atomic(&mut self, start: usize, states: u8) {
        let graph = self.graph;
        self.timed.walk(graph, start, states, |visit| {
            let node = &graph.nodes[visit.index];
            if node.inst.opcode == Opcode::SDenormMode {
                let violation =
                    Violation::new(Rule::ControlRegister, "the mode changes under a float atomic");
                self.report.add(graph, visit.index, violation.after(start));
            }
            let ends = node.is(Unit::Valu) || node.info().awaits_counters;
            let passed = nop_slots(&node.inst, graph.target).unwrap_or(1);
            visit.state.checked_sub(passed).filter(|&left| left > 0 && !ends)
        });
    }

    /// Looks for a write of EXEC and a newer result, with up to two other VALU instructions among
    /// them, and then for a reader of both results with up to four more before it.
    fn after_older_result(&mut self, start: usize) {
        let (graph, Some(older)) = (self.graph, self.graph.nodes[start].vector_result()) else {
            return;
        };
        let replaces =
            |node: &Node, result| node.writes.into_iter().any(|span| share_bits(span, result));
        let mut results = Vec::new();
        self.forwarding.walk(graph, start, Forwarding::BeforeExec(0), |visit| {
            let node = &graph.nodes[visit.index];
            let sets_exec =
                node.is(Unit::Salu) && node.writes.iter().any(|span| span.contains(Reg::EXEC));
            let passed = u8::from(node.is(Unit::Valu));
            match visit.state {
                _ if drains_valu(node) || replaces(node, older) => None,
                Forwarding::BeforeExec(count) if sets_exec => Some(Forwarding::AfterExec(count)),
                Forwarding::BeforeExec(count) => {
                    (count + passed <= 2).then_some(Forwarding::BeforeExec(count + passed))
                }
                Forwarding::AfterExec(count) => {
                    results.extend(node.vector_result().map(|_| visit.index));
                    (count + passed <= 2).then_some(Forwarding::AfterExec(count + passed))
                }
            }
        });
        for index in results {
            let Some(newer) = graph.nodes[index].vector_result() else { continue };
            self.timed.walk(graph, index, 0, |visit| {
                let node = &graph.nodes[visit.index];
                let reads = |result| node.sources().any(|source| share_bits(source, result));
                if node.is(Unit::Valu) && reads(older) && reads(newer) {
                    let message =
                        format!("EXEC was written between {} and {}", older.first, newer.first);
                    let violation = Violation::new(Rule::PartialForwarding, message).after(start);
                    self.report.add(graph, visit.index, violation.beyond_llvm(true));
                }
                let ends = drains_valu(node) || replaces(node, older) || replaces(node, newer);
                Some(visit.state + u8::from(node.is(Unit::Valu)))
                    .filter(|&count| count <= 4 && !ends)
            });
        }
    }

    fn after_dpp(&mut self, start: usize, slots: u8) {
        let (graph, Some(result)) = (self.graph, self.graph.nodes[start].vector_result()) else {
            return;
        };
        self.timed.walk(graph, start, slots, |visit| {
            let node = &graph.nodes[visit.index];
            if node.inst.form.is_dual() && touches(node.sources(), result) {
                let message = format!("a pair reads {} within {slots} slots of DPP", result.first);
                let violation = Violation::new(Rule::DualAfterDpp, message).after(start);
                self.report.add(graph, visit.index, violation.beyond_llvm(true));
            }
            let passed = match node.inst.opcode {
                Opcode::SNop => (node.inst.mods.imm & 15) as u8 + 1,
                _ => node.issues().into(),
            };
            let replaces = |span: Span| span.part == Part::Whole && span.overlaps(result);
            let is_replaced = node.issues() && node.writes.into_iter().any(replaces);
            visit.state.checked_sub(passed).filter(|&left| left > 0 && !is_replaced)
        });
    }

    /// Reports `offends` among the first instructions after `start` that `counts`.
    fn next_valu(
        &mut self,
        start: usize,
        counts: fn(&Node) -> bool,
        offends: impl Fn(&Node) -> bool,
        rule: Rule,
        message: &str,
    ) {
        let graph = self.graph;
        self.plain.walk(graph, start, (), |visit| {
            let node = &graph.nodes[visit.index];
            if offends(node) {
                self.report.add(
                    graph,
                    visit.index,
                    Violation::new(rule, message).after(start).beyond_llvm(visit.crossed),
                );
            }
            (!counts(node)).then_some(())
        });
    }

    fn after_cmpx(&mut self, start: usize) {
        let counts = |node: &Node| node.is(Unit::Valu) && node.inst.opcode != Opcode::VNop;
        let permutes =
            |node: &Node| node.info().permutes || node.inst.opcode == Opcode::VPermlane64B32;
        self.next_valu(
            start,
            counts,
            permutes,
            Rule::Permlane,
            "no VALU instruction lies between it and v_cmpx",
        );
    }

    fn after_wmma(&mut self, start: usize) {
        let Some(result) = self.graph.nodes[start].vector_result() else { return };
        let multiplies = |node: &Node| {
            node.info().is_wmma()
                && touches(
                    [0, 1, Matrix::INDICES].into_iter().filter_map(|slot| node.source(slot)),
                    result,
                )
        };
        let message = "a factor is the result of the VALU instruction just before";
        self.next_valu(start, |node| node.is(Unit::Valu), multiplies, Rule::Matrix, message);
    }

    fn after_trap(&mut self, start: usize) {
        let graph = self.graph;
        let halts = |index: usize| graph.nodes[index].inst.opcode == Opcode::SSethalt;
        let mut escapes = graph.following(start).is_none();
        self.plain.walk(graph, start, (), |visit| {
            let leaves = !matches!(
                graph.nodes[visit.index].exit,
                Exit::Next | Exit::Goto(_) | Exit::Fork(_)
            );
            escapes |= !halts(visit.index)
                && (leaves || graph.local_successors(visit.index) == [None, None]);
            (!halts(visit.index) && !escapes).then_some(())
        });
        if escapes {
            self.report.add(
                graph,
                start,
                Violation::new(
                    Rule::Trap,
                    "the trap may be ignored, and no s_sethalt stops the wave",
                )
                // LLVM leaves a trap in inline assembly as it is.
                .beyond_llvm(true),
            );
        }
    }
}
