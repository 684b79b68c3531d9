//! Inserts `s_delay_alu` before ALU instructions whose sources are still being computed.
//!
//! The hardware interlocks anyway; a delay lets another wave use the ALU in the meantime. The
//! model is the one LLVM uses: one instruction issues in each cycle, a result takes its opcode's
//! latency, and only operands that the assembly names count. Nothing may be inserted afterwards,
//! since one delay can speak for an instruction further on.

use halfwave_machine_code::{
    Cost, Delay, DelayAlu, Depctr, Form, Opcode, Operand, OperandType, Part, Reg, Span, Special,
    Target, Unit,
};
use smallvec::SmallVec;

use super::body::Body;
use super::code::Note;
use super::dataflow::{Solver, State, join_age};
use super::op::{Op, issues};

/// The furthest back that a delay can name a plain VALU instruction,
const MAX_VALU_DISTANCE: u8 = 4;
/// and a transcendental.
const MAX_TRANSCENDENTAL_DISTANCE: u8 = 3;
/// `null` is no register, but LLVM takes a VALU write of it for a write of an SGPR.
const NULL: Reg = Reg(125);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pipeline {
    Valu,
    Transcendental,
    Salu,
}

impl Pipeline {
    fn of(op: &Op) -> Option<Self> {
        match op.unit {
            Unit::Valu if op.info().is_transcendental() => Some(Self::Transcendental),
            Unit::Valu => Some(Self::Valu),
            Unit::Salu | Unit::Control => Some(Self::Salu),
            _ => None,
        }
    }
}

/// Halves of up to 16 consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Halves {
    first: Reg,
    mask: u32,
}

impl Halves {
    fn of(span: Span) -> Self {
        let mask = match span.part {
            Part::Low => 1,
            Part::High => 2,
            Part::Whole => u32::MAX >> (32 - 2 * u32::from(span.count.min(16))),
        };
        Self { first: span.first, mask }
    }

    /// Takes away those that `other` has too, and tells whether there were any.
    fn take(&mut self, other: Self) -> bool {
        let shift = 2 * u32::from(self.first.0.abs_diff(other.first.0));
        let theirs = if other.first >= self.first {
            other.mask.unbounded_shl(shift)
        } else {
            other.mask.unbounded_shr(shift)
        };
        let shared = self.mask & theirs;
        self.mask ^= shared;
        shared != 0
    }
}

/// A result that is still being computed.
#[derive(Clone, Copy, Debug)]
struct Unfinished {
    halves: Halves,
    pipeline: Pipeline,
    cycles_left: u8,
    /// Plain VALU instructions since, itself included.
    valus: u8,
    /// Transcendentals since, itself included.
    transcendentals: u8,
}

#[derive(Clone, Debug, Default)]
struct Results(SmallVec<[Unfinished; 12]>);

impl State for Results {
    fn join(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for theirs in &other.0 {
            let same = |mine: &&mut Unfinished| {
                (mine.halves, mine.pipeline) == (theirs.halves, theirs.pipeline)
            };
            if let Some(mine) = self.0.iter_mut().find(same) {
                changed |= theirs.cycles_left > mine.cycles_left;
                mine.cycles_left = mine.cycles_left.max(theirs.cycles_left);
                changed |= join_age(&mut mine.valus, theirs.valus);
                changed |= join_age(&mut mine.transcendentals, theirs.transcendentals);
            } else {
                self.0.push(*theirs);
                changed = true;
            }
        }
        changed
    }
}

/// The youngest result of each pipeline that an instruction reads.
#[derive(Default)]
struct Dependences {
    valu: Option<u8>,
    /// Its distance in transcendentals, and in plain VALU instructions.
    transcendental: Option<(u8, u8)>,
    salu_cycles: Option<u8>,
}

impl Dependences {
    fn add(&mut self, result: &Unfinished) {
        let Unfinished { valus, transcendentals, cycles_left, .. } = *result;
        match result.pipeline {
            Pipeline::Valu => self.valu = Some(self.valu.map_or(valus, |other| other.min(valus))),
            Pipeline::Transcendental => {
                let other = self.transcendental.unwrap_or((transcendentals, valus));
                self.transcendental = Some((other.0.min(transcendentals), other.1.min(valus)));
            }
            Pipeline::Salu => self.salu_cycles = self.salu_cycles.max(Some(cycles_left)),
        }
    }

    /// The two that matter most. A VALU result that is older than the transcendental's is implied.
    fn delays(&self) -> [Delay; 2] {
        let valu = self
            .valu
            .filter(|&distance| self.transcendental.is_none_or(|other| distance <= other.1));
        let all = [
            self.transcendental.map(|distances| Delay::Transcendental(distances.0)),
            valu.map(Delay::Valu),
            self.salu_cycles.map(Delay::SaluCycles),
        ];
        let mut present = all.into_iter().flatten();
        [(); 2].map(|()| present.next().unwrap_or_default())
    }
}

impl Results {
    /// The delays of an instruction or a pair, which then count as served.
    fn consume(&mut self, issue: &[Op], target: Target) -> [Delay; 2] {
        let mut dependences = Dependences::default();
        for op in issue {
            // A lane is written without waiting for the others.
            let merged =
                |span: &Span| op.inst.opcode == Opcode::VWritelaneB32 && span.first.is_vector();
            let named = |span: &&Span| !merged(span) && is_named_source(op, span, target);
            for read in op.reads().iter().filter(named).map(|&span| Halves::of(span)) {
                for result in &mut self.0 {
                    if result.halves.take(read) {
                        dependences.add(result);
                    }
                }
            }
        }
        dependences.delays()
    }

    fn produce(&mut self, halves: Halves, pipeline: Pipeline, latency: u16) {
        for result in &mut self.0 {
            result.halves.take(halves);
        }
        let cycles_left = latency as u8;
        self.0.push(Unfinished { halves, pipeline, cycles_left, valus: 0, transcendentals: 0 });
    }

    fn advance(&mut self, issued: Option<Pipeline>, cycles: u8) {
        self.0.retain(|result| {
            result.valus += u8::from(issued == Some(Pipeline::Valu));
            result.transcendentals += u8::from(issued == Some(Pipeline::Transcendental));
            result.cycles_left = result.cycles_left.saturating_sub(cycles);
            let nameable = match result.pipeline {
                Pipeline::Valu => result.valus <= MAX_VALU_DISTANCE,
                Pipeline::Transcendental => result.transcendentals <= MAX_TRANSCENDENTAL_DISTANCE,
                Pipeline::Salu => true,
            };
            nameable && result.cycles_left > 0 && result.halves.mask != 0
        });
    }

    /// Forgets the plain VALU result in this register, and those before it. Tells if there was one.
    fn complete_through(&mut self, register: Reg) -> bool {
        let holds =
            |result: &&Unfinished| { result.halves }.take(Halves { first: register, mask: 1 });
        let Some(&last) = self.0.iter().find(holds) else { return false };
        if last.pipeline == Pipeline::Valu {
            self.0.retain(|result| result.pipeline != Pipeline::Valu || result.valus < last.valus);
        }
        true
    }
}

/// Whether a source is an operand in LLVM's sense: the `vcc` of a short form is not, and the old
/// value of a DPP instruction's destination is.
fn is_named_source(op: &Op, span: &Span, target: Target) -> bool {
    span.slot.map_or(span.first.is_vector(), |slot| {
        op.info().srcs[usize::from(slot)].ty != OperandType::Mask || !is_short(op, target)
    })
}

fn is_short(op: &Op, target: Target) -> bool {
    op.inst.opcode.is_short(target, op.inst.form)
}

/// The destinations that are operands in LLVM's sense, with their latencies.
fn named_results(op: &Op, target: Target) -> impl Iterator<Item = (Halves, u16)> {
    (0..op.inst.dsts.len()).filter_map(move |slot| {
        let info = op.info();
        let mask = info.dsts[slot].ty == OperandType::Mask;
        let halves = match op.inst.dsts[slot] {
            Operand::None => return None,
            _ if mask && is_short(op, target) => return None,
            Operand::Special(Special::Null) => Halves { first: NULL, mask: 3 },
            _ => Halves::of(*op.writes().iter().find(|span| span.slot == Some(slot as u8))?),
        };
        // A carry is ready as soon as a scalar result, and so is a call's return address.
        let cost = if mask && slot == 1 || op.is_call() { Cost::Salu } else { info.cost };
        Some((halves, target.processor.timing(cost).latency))
    })
}

/// Whether the hardware holds the instruction until every VALU result is written.
fn waits_for_vector_results(op: &Op) -> bool {
    match op.inst.opcode {
        Opcode::SSendmsgRtnB32 | Opcode::SSendmsgRtnB64 => true,
        Opcode::SWaitcntDepctr => Depctr::decode(op.inst.mods.imm as u16) == Depctr::VALU_RESULTS,
        _ => matches!(op.unit, Unit::Vmem | Unit::Lds),
    }
}

/// Whether it is held until the VALU has written its scalar results.
fn waits_for_scalar_results(op: &Op) -> bool {
    matches!(op.unit, Unit::Salu | Unit::Smem)
        || op.unit == Unit::Control && !op.touches().is_empty()
}

#[derive(Debug, Default)]
pub(super) struct DelayInserter {
    solver: Solver<Results>,
    delays: Vec<[Delay; 2]>,
}

impl DelayInserter {
    pub fn run(&mut self, body: &mut Body, target: Target) {
        self.delays.clear();
        self.delays.resize(body.ops.len(), [Delay::None; 2]);
        self.solver.solve(body, Results::default(), |block, results| {
            let mut last_scalar_result = None;
            for (index, issue) in issues(body.block(block), body.range(block).start) {
                let (op, pipeline) = (&issue[0], Pipeline::of(&issue[0]));
                if waits_for_scalar_results(op) {
                    last_scalar_result.take_if(|&mut register| results.complete_through(register));
                }
                self.delays[index] = [Delay::None; 2];
                if waits_for_vector_results(op) {
                    results.0.clear();
                } else if pipeline.is_some() && !results.0.is_empty() {
                    self.delays[index] = results.consume(issue, target);
                }
                for (op, pipeline) in issue.iter().filter_map(|op| Some((op, pipeline?))) {
                    for (halves, latency) in named_results(op, target) {
                        results.produce(halves, pipeline, latency);
                        if pipeline == Pipeline::Valu && !halves.first.is_vector() {
                            last_scalar_result = Some(halves.first);
                        }
                    }
                }
                results.advance(pipeline, op.slots().max(1));
            }
        });
        self.attach(body);
    }

    /// Gives the delays to their instructions, two to one where the second is near enough.
    fn attach(&self, body: &mut Body) {
        for block in 0..body.block_count() {
            // The instruction whose delay has room for a second one, and how many have followed.
            let mut open: Option<(usize, u8)> = None;
            for index in body.range(block) {
                let [first, second] = self.delays[index];
                if first != Delay::None {
                    let host = open
                        .take()
                        .filter(|open| open.1 <= DelayAlu::MAX_SKIP && second == Delay::None);
                    if let Some((host, skip)) = host {
                        body.ops[host].delay =
                            Some(DelayAlu { first: self.delays[host][0], skip, second: first });
                    } else {
                        body.ops[index].delay = Some(DelayAlu { first, skip: 0, second });
                        open = (second == Delay::None).then_some((index, 0));
                    }
                }
                if let Some((_, skip)) = &mut open {
                    let op = &body.ops[index];
                    let length = match op.note {
                        Note::Address { .. } => op.slots(),
                        _ => (op.inst.form != Form::DualY).into(),
                    };
                    *skip = skip.saturating_add(length);
                }
            }
        }
    }
}
