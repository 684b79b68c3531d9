//! Scalar registers whose interlock a VALU read has spoilt, followed by forward data flow.
//!
//! A write of such a register is pending until `s_wait_alu` or `s_waitcnt_depctr` names its writer,
//! and must not be read before. On gfx12 any read spoils a pair for good. In gfx11's waves of 64,
//! a read as a lane mask spoils it until it is next written.

use halfwave_machine_code::{
    Depctr, Flow, Format, Opcode, OperandType, Reg, Span, Target, Unit, WaveSize,
};

use super::effort::Work;
use super::finding::{Report, Rule, Violation};
use super::graph::{Exit, Function, Graph, Node};

/// A bit for each register from `s0` to the trap temporaries.
type Registers = u128;

const VCC: Registers = 3 << Reg::VCC.index();
const EVEN: Registers = Registers::MAX / 3;

fn registers(spans: impl IntoIterator<Item = Span>) -> Registers {
    let indices = spans.into_iter().flat_map(Span::indices);
    indices.filter(|&index| index < Reg::M0.index()).fold(0, |set, index| set | 1 << index)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State {
    spoilt: Registers,
    by_salu: Registers,
    by_valu: Registers,
}

impl State {
    fn join(self, other: Self) -> Self {
        Self {
            spoilt: self.spoilt | other.spoilt,
            by_salu: self.by_salu | other.by_salu,
            by_valu: self.by_valu | other.by_valu,
        }
    }

    /// The pending registers that an instruction reads. Other code may read any.
    fn conflicts(self, node: &Node, target: Target) -> Registers {
        let leaves = node.exit == Exit::Return || node.info().flow == Flow::Call;
        match node.info().unit {
            _ if leaves && target.processor.hazards.scalar_read => self.by_salu | self.by_valu,
            Unit::Valu => registers(node.reads) & (self.by_salu | self.by_valu),
            Unit::Salu | Unit::Control => registers(node.reads) & self.by_salu,
            _ => 0,
        }
    }

    fn after(mut self, node: &Node, target: Target) -> Self {
        let for_good = target.processor.hazards.scalar_read;
        let (read, written) = (registers(node.reads), registers(node.writes));
        match node.info().unit {
            _ if node.inst.opcode == Opcode::SWaitcntDepctr => {
                let wait = Depctr::decode(node.inst.mods.imm as u16);
                self.by_salu &= if wait.sa_sdst { 0 } else { !0 };
                self.by_valu &= if wait.va_vcc { !VCC } else { !0 };
                self.by_valu &= if wait.va_sdst { VCC } else { !0 };
            }
            _ if matches!(node.exit, Exit::Call(_)) => {
                self = Self { spoilt: if for_good { !0 } else { 0 }, ..Self::default() }
            }
            Unit::Valu => {
                let is_mask = |span: &Span| match span.slot {
                    Some(slot) => node.info().srcs[usize::from(slot)].ty == OperandType::Mask,
                    None => true,
                };
                let read =
                    if for_good { read } else { registers(node.reads.into_iter().filter(is_mask)) };
                // A write of the mask by the instruction that reads it is in order.
                let earlier = self.spoilt;
                self.spoilt |= ((read | read >> 1) & EVEN) * 3;
                self.by_valu |= written & if for_good { self.spoilt } else { earlier };
                self.spoilt &= if for_good { !0 } else { !written };
            }
            Unit::Salu | Unit::Control => {
                // The scalar unit waits for the VALU before it reads.
                self.by_valu &= if read & VCC != 0 { !VCC } else { !0 };
                self.by_valu &= if read & !VCC != 0 { VCC } else { !0 };
                self.by_salu |= written & self.spoilt;
                self.by_valu &= !written;
                self.spoilt &= if for_good { !0 } else { !written };
            }
            _ if for_good
                && matches!(node.inst.opcode.format(target), Format::Smem | Format::Mubuf) =>
            {
                (self.by_salu, self.by_valu) = (0, 0)
            }
            _ => self.spoilt &= !written,
        }
        self
    }
}

/// The state before each instruction of a function that its entry leads to.
fn solve(graph: &Graph, function: &Function) -> Vec<Option<State>> {
    let (target, start) = (graph.target, function.nodes.start);
    let mut states = vec![None; function.nodes.len()];
    let inherits = function.callable && target.processor.hazards.scalar_read;
    let mut work =
        vec![(start, State { spoilt: if inherits { !0 } else { 0 }, ..State::default() })];
    while let Some((index, arriving)) = work.pop() {
        let Some(known) = index.checked_sub(start).and_then(|place| states.get_mut(place)) else {
            continue;
        };
        let state = known.map_or(arriving, |known: State| known.join(arriving));
        if known.replace(state) != Some(state) && graph.effort.spend(Work::Step, 1, index) {
            let after = state.after(&graph.nodes[index], target);
            work.extend(
                graph.local_successors(index).into_iter().flatten().map(|next| (next, after)),
            );
        }
    }
    states
}

pub fn check(graph: &Graph, report: &mut Report) {
    let (target, hazards) = (graph.target, graph.target.processor.hazards);
    if !(hazards.scalar_read || hazards.mask_write && target.wave == WaveSize::Wave64) {
        return;
    }
    for function in &graph.functions {
        for (index, state) in function.nodes.clone().zip(solve(graph, function)) {
            let conflicts = state.map_or(0, |state| state.conflicts(&graph.nodes[index], target));
            if conflicts != 0 {
                let register = Reg(conflicts.trailing_zeros() as u16);
                let message = format!(
                    "{register} was read by a VALU and then written, and no wait came since"
                );
                report.add(graph, index, Violation::new(Rule::ScalarRead, message));
            }
        }
    }
}
