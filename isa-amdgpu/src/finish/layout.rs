//! Lays the blocks out as one run of instructions, with every branch's distance filled in.
//!
//! A branch that 16 bits cannot hold becomes a jump through an SGPR pair that the function leaves
//! unused, after a branch with the opposite condition.

use halfwave_machine_code::object::{AddressHalf, Reference, Referent};
use halfwave_machine_code::{
    DelayAlu, Depctr, Form, Inst, Opcode, Operand, Reg, SpecialSgprs, Target, offsets,
};

use super::body::Body;
use super::code::{Kind, Note};
use super::hazards::dependences;
use super::tidy::inverted;
use super::waits;
use super::{Finished, NeedsPair};
use crate::convention::saves_sgpr;

/// What a long jump adds to a branch, in dwords.
fn long_jump_dwords(target: Target) -> u32 {
    let mut layout = Layout::default();
    layout.long_jump(0, 0, target);
    offsets(&layout.insts, target)[layout.insts.len()]
}

/// Below this SGPR a register can carry an argument or a result without being named.
const FIRST_SPARE_SGPR: u8 = 44;

pub(super) fn run(
    preamble: &[Inst],
    body: &Body,
    kind: Kind,
    target: Target,
) -> Result<Finished, NeedsPair> {
    let used = UsedRegisters::of(body);
    let mut layout = Layout::new(preamble, body, kind, target, None);
    let mut sgprs = used.numbered_sgprs(target);
    if let Some(far) = layout.resolve_branches(target) {
        let pair = used.spare_pair(kind, target).ok_or(NeedsPair)?;
        sgprs = sgprs.max(u32::from(pair) + 2);
        layout = Layout::new(preamble, body, kind, target, Some((&far, pair)));
        let far = layout.resolve_branches(target);
        debug_assert!(far.is_none(), "every branch that could end up too long was made long");
    }
    Ok(Finished {
        insts: layout.insts,
        references: layout.references,
        lines: layout.lines,
        sgprs,
        vgprs: used.vgprs,
        agprs: used.agprs,
        uses_vcc: used.scalars >> Reg::VCC.index() & 3 != 0,
    })
}

#[derive(Default)]
pub(super) struct UsedRegisters {
    scalars: u128,
    pub vgprs: u32,
    agprs: u32,
}

impl UsedRegisters {
    pub fn of(body: &Body) -> Self {
        let mut used = Self::default();
        for span in body.ops.iter().flat_map(|op| op.touches()) {
            let beyond = |first: Reg| (span.indices().end - first.index()) as u32;
            if span.first >= Reg::agpr(0) {
                used.agprs = used.agprs.max(beyond(Reg::agpr(0)));
            } else if span.first.is_vector() {
                used.vgprs = used.vgprs.max(beyond(Reg::vgpr(0)));
            } else if span.first < Reg::M0 {
                used.scalars |= u128::from((1u32 << span.count) - 1) << span.first.index();
            }
        }
        used
    }

    fn numbered_sgprs(&self, target: Target) -> u32 {
        u128::BITS - (self.scalars & ((1 << target.processor.sgprs) - 1)).leading_zeros()
    }

    fn spare_pair(&self, kind: Kind, target: Target) -> Option<u8> {
        let free = |&pair: &u8| {
            self.scalars >> pair & 3 == 0 && (kind != Kind::Callable || !saves_sgpr(pair))
        };
        let end = target.scalar_budget(1, SpecialSgprs { vcc: true, flat_scratch: true });
        (FIRST_SPARE_SGPR..end as u8).step_by(2).find(free)
    }
}

#[derive(Default)]
struct Layout {
    insts: Vec<Inst>,
    references: Vec<Reference>,
    lines: Vec<(u32, u32)>,
    /// The index of each block's first instruction.
    block_starts: Vec<u32>,
    /// Each short branch's index and target block.
    branches: Vec<(usize, u32)>,
}

impl Layout {
    /// `long` tells for each branch in turn whether it is a long one, and which pair those use.
    fn new(
        preamble: &[Inst],
        body: &Body,
        kind: Kind,
        target: Target,
        long: Option<(&[bool], u8)>,
    ) -> Self {
        let mut layout = Self {
            insts: Vec::with_capacity(
                1 + body.ops.len() + body.ops.iter().filter(|op| op.delay.is_some()).count(),
            ),
            references: Vec::new(),
            lines: Vec::with_capacity(body.ops.len()),
            block_starts: Vec::with_capacity(body.block_count()),
            branches: Vec::with_capacity(body.block_count() - 1),
        };
        layout.insts.extend(preamble);
        if kind == Kind::Callable {
            layout.insts.extend(waits::on_entry(target));
        }
        let mut long_pairs =
            long.into_iter().flat_map(|(far, pair)| far.iter().map(move |far| far.then_some(pair)));
        for block in 0..body.block_count() {
            layout.block_starts.push(layout.insts.len() as u32);
            // Waits, copies and hints take the line of the instruction that needs them.
            let mut first_unplaced = layout.insts.len() as u32;
            for op in body.block(block) {
                layout.insts.extend(op.delay.map(DelayAlu::inst));
                match (op.note, op.inst.dsts[0]) {
                    (Note::Branch(to), _) => {
                        layout.branch(op.inst, to, long_pairs.next().flatten(), target)
                    }
                    (Note::Address { referent, addend, is_spoilt }, Operand::Sgpr(pair)) => {
                        layout.address(pair, referent, addend, is_spoilt, target);
                    }
                    (Note::End, _) => {}
                    _ => layout.insts.push(op.inst),
                }
                if op.line != 0 {
                    if layout.lines.last().is_none_or(|&(_, line)| line != op.line) {
                        layout.lines.push((first_unplaced, op.line));
                    }
                    // The second half of a pair has no address of its own.
                    let halves = u32::from(op.inst.form == Form::DualX);
                    first_unplaced = layout.insts.len() as u32 + halves;
                }
            }
        }
        for reference in &mut layout.references {
            if let Referent::Inst(block) = &mut reference.referent {
                *block = layout.block_starts[*block as usize];
            }
        }
        layout
    }

    fn branch(&mut self, inst: Inst, to: u32, long_pair: Option<u8>, target: Target) {
        let Some(pair) = long_pair else {
            self.branches.push((self.insts.len(), to));
            return self.insts.push(inst);
        };
        if inst.opcode != Opcode::SBranch {
            let distance = long_jump_dwords(target) as i32;
            self.insts.push(Inst::new(inverted(inst.opcode)).with_imm(distance));
        }
        self.long_jump(to, pair, target);
    }

    fn long_jump(&mut self, to: u32, pair: u8, target: Target) {
        // Another function may have spoilt the pair.
        let is_spoilt = dependences::apply(target);
        // The block's number stands in for its first instruction until that is known.
        self.address(pair, Referent::Inst(to), 0, is_spoilt, target);
        let settle = Depctr { sa_sdst: true, va_sdst: true, va_vcc: true, ..Depctr::NONE };
        self.insts.extend(is_spoilt.then(|| settle.inst()));
        self.insts.push(Inst::new(Opcode::SSetpcB64).with_srcs([Operand::Sgpr(pair)]));
    }

    fn address(
        &mut self,
        pair: u8,
        referent: Referent,
        addend: i32,
        is_spoilt: bool,
        target: Target,
    ) {
        let (getpc, [low, high]) = (self.insts.len() as u32, [pair, pair + 1].map(Operand::Sgpr));
        let settle = is_spoilt.then(|| Depctr { sa_sdst: true, ..Depctr::NONE }.inst());
        self.insts.push(Inst::new(Opcode::SGetpcB64).with_dsts([low]));
        self.insts.extend(settle);
        if target.processor.getpc_zero_extends {
            self.insts.push(Inst::new(Opcode::SSextI32I16).with_dsts([high]).with_srcs([high]));
            self.insts.extend(settle);
        }
        for (opcode, sgpr, half) in
            [(Opcode::SAddU32, low, AddressHalf::Low), (Opcode::SAddcU32, high, AddressHalf::High)]
        {
            let inst = self.insts.len() as u32;
            self.references.push(Reference { inst, getpc, referent, addend: addend.into(), half });
            self.insts
                .push(Inst::new(opcode).with_dsts([sgpr]).with_srcs([sgpr, Operand::Literal(0)]));
        }
    }

    /// Fills in the distances. If one does not fit, tells for each branch whether to make it long:
    /// those that would not fit if every branch on their way grew, so that one more layout does.
    fn resolve_branches(&mut self, target: Target) -> Option<Vec<bool>> {
        if self.branches.is_empty() {
            return None;
        }
        let offsets = offsets(&self.insts, target);
        let destination = |to: u32| self.block_starts[to as usize] as usize;
        let distance = |from: usize, to: u32| {
            i64::from(offsets[destination(to)]) - i64::from(offsets[from + 1])
        };
        let fits = |dwords: i64| i16::try_from(dwords).is_ok();
        if self.branches.iter().all(|&(from, to)| fits(distance(from, to))) {
            for &(from, to) in &self.branches {
                self.insts[from].mods.imm = distance(from, to) as i32;
            }
            return None;
        }
        let long_jump = i64::from(long_jump_dwords(target));
        let far = self.branches.iter().enumerate().map(|(number, &(from, to))| {
            let before_destination =
                self.branches.partition_point(|branch| branch.0 < destination(to));
            let growth = (before_destination as i64 - number as i64) * long_jump;
            !fits(distance(from, to) + growth)
        });
        Some(far.collect())
    }
}
