//! XNACK: a page fault replays a whole run of adjacent scalar, or adjacent vector, memory
//! instructions, so the run must leave its own sources as they were.

use halfwave_machine_code::{Reg, Span, Unit, slot};

use super::finding::{Report, Rule, Violation};
use super::graph::Graph;

/// How many instructions LLVM looks back.
const LLVM_WINDOW: usize = 5;

pub fn check(graph: &Graph, report: &mut Report) {
    if !graph.target.xnack.may_be_on() {
        return;
    }
    let mut start = 0;
    for run in
        graph.nodes.chunk_by(|a, b| a.function == b.function && a.info().unit == b.info().unit)
    {
        match run {
            [lone] if lone.is(Unit::Smem) => check_lone_scalar_load(graph, start, report),
            [first, _, ..] if first.is(Unit::Smem) || first.is(Unit::Vmem) => {
                check_run(graph, start..start + run.len(), report)
            }
            _ => {}
        }
        start += run.len();
    }
}

/// A register that two members of a run, or one, both read and write.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Clash {
    earlier: usize,
    reg: usize,
}

impl Clash {
    fn violation(self) -> Violation {
        let message = format!(
            "{} is both read and written in one run of memory instructions",
            Reg(self.reg as u16)
        );
        Violation::new(Rule::Replay, message).after(self.earlier)
    }
}

/// Reports one fault of a run: the first that LLVM would see, or else the first.
fn check_run(graph: &Graph, run: std::ops::Range<usize>, report: &mut Report) {
    // The last member to read, and to write, each register.
    let (mut readers, mut writers) = ([None; Reg::COUNT], [None; Reg::COUNT]);
    let (mut last_load, mut nearest, mut first) = (None, None, None);
    for index in run {
        let node = &graph.nodes[index];
        if let (Some(load), true) = (last_load, node.writes_memory()) {
            return report.add(
                graph,
                index,
                Violation::new(Rule::Replay, "a replay could load what this stores").after(load),
            );
        }
        node.reads.iter().for_each(|span| readers[span.indices()].fill(Some(index)));
        let clash = clashes(&node.writes, &readers).chain(clashes(&node.reads, &writers)).max();
        first = first.or(clash.map(|clash| (index, clash)));
        // To LLVM a d16 load reads the register that it merges into.
        let merged = node.vector_result().filter(|_| node.info().dsts[0].ty.is_16_bit());
        nearest = nearest
            .max(clash)
            .max(merged.map(|span| Clash { earlier: index, reg: span.first.index() }));
        // LLVM looks only once an earlier member has a result.
        let in_view = |member: usize| index - member <= LLVM_WINDOW;
        if let Some(clash) =
            nearest.filter(|clash| in_view(clash.earlier) && last_load.is_some_and(in_view))
        {
            return report.add(graph, index, clash.violation());
        }
        for span in node.writes {
            writers[span.indices()].fill(Some(index));
            last_load = Some(index);
        }
    }
    if let Some((index, clash)) = first {
        report.add(graph, index, clash.violation().beyond_llvm(true));
    }
}

fn clashes(spans: &[Span], users: &[Option<usize>]) -> impl Iterator<Item = Clash> {
    spans
        .iter()
        .flat_map(|span| span.indices())
        .filter_map(|reg| Some(Clash { earlier: users[reg]?, reg }))
}

/// A load that may straddle two pages can fault after writing some of its result. The base is
/// taken to be aligned, as nothing in the code says otherwise.
fn check_lone_scalar_load(graph: &Graph, index: usize, report: &mut Report) {
    let node = &graph.nodes[index];
    let (Some(&result), Some(base)) = (node.writes.first(), node.source(slot::BASE)) else {
        return;
    };
    if result.overlaps(base)
        && node.inst.mods.imm % (4 * i32::from(result.count)) != 0
        && result.count > 1
    {
        let message = "it overwrites its own address and is not aligned to its size";
        report.add(graph, index, Violation::new(Rule::Replay, message));
    }
}
