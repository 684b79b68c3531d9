//! Gives every scalar temporary its SGPRs, on the graph that the wave follows: [directly](direct) if
//! nothing has to move, and else with regalloc2.
//!
//! regalloc2 knows no tuples, so single registers, pairs and quads are its three classes, over a
//! partition of the file that is made for each function. It sees only the instructions that touch
//! a scalar temporary. What it spills goes to the lanes of a VGPR.

mod check;
mod direct;
mod long_lived;
mod partition;
mod program;
#[cfg(test)]
mod tests;
mod vcc;

use crate::convention;
use crate::frame::LaneRegisters;
use crate::mir::{Bank, Function, Inst, Op, Operand, Place};
use cranelift_entity::EntityRef;
use halfwave_gpu_ir::{Error, Result};
use halfwave_machine_code::{self as mc, Opcode};
use partition::Partition;
use program::Program;
use regalloc2::{
    Algorithm, Allocation, Ctx, Edit, InstPosition, OperandKind, Output, RegallocOptions,
};
use smallvec::SmallVec;

/// The estimate of how many SGPRs are live is seldom too high by more than this.
const SURE_EXCESS: usize = 16;

/// A set of SGPRs, one bit each.
pub(crate) type Registers = u128;

/// What the allocator must keep to.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    /// The registers that it may choose, besides those that inputs and results are fixed to.
    pub available: Registers,
    pub lanes: LaneRegisters,
    /// The first spill lane that is free.
    pub first_lane: u32,
    pub validate: bool,
}

#[derive(Default)]
pub(crate) struct Allocator {
    program: Program,
    vcc: vcc::Assigner,
    direct: direct::Direct,
    context: Ctx,
}

impl Allocator {
    /// Gives how many spill lanes it took.
    pub fn run(&mut self, function: &mut Function, request: &Request) -> Result<u32> {
        let original = request.validate.then(|| function.clone());
        let lanes = self.allocate(function, request)?;
        // An attempt with more lanes than any VGPRs hold is thrown away.
        if let Some(original) = original
            && request.lanes.can_name(request.first_lane + lanes)
        {
            check::check(&original, function, request, lanes)?;
        }
        Ok(lanes)
    }

    fn allocate(&mut self, function: &mut Function, request: &Request) -> Result<u32> {
        self.vcc.run(function);
        let available =
            pin_wide_temps(function, request.available, partition::fixed_registers(function))?;
        self.program.build(function);
        if self.program.is_empty() {
            return Ok(0);
        }
        if self.direct.assign(&self.program, available, function.target).is_some() {
            self.direct.apply(&self.program, function);
            return Ok(0);
        }
        let mut evicted = 0;
        if self.program.peak.iter().sum::<usize>() > long_lived::LIVE_LIMIT {
            evicted = long_lived::evict(
                function,
                &self.program.intervals,
                request.lanes,
                request.first_lane,
            );
            self.program.build(function);
        }
        let request = &Request { first_lane: request.first_lane + evicted, ..*request };
        let options = RegallocOptions {
            verbose_log: false,
            validate_ssa: request.validate,
            algorithm: Algorithm::Ion,
        };
        // regalloc2 does not pack low, so it is first offered only a little more than it needs.
        let must_spill = self.program.peak_sgprs() > available.count_ones() as usize + SURE_EXCESS;
        let mut attempts = [1, 8].into_iter().skip(must_spill.into()).peekable();
        while let Some(generosity) = attempts.next() {
            let partition = Partition::new(function, &self.program, available, generosity);
            self.program.constrain(&partition);
            let outcome = regalloc2::run_with_ctx(
                &self.program,
                &partition.environment(),
                &options,
                &mut self.context,
            );
            match outcome {
                Ok(output) if output.num_spillslots == 0 || attempts.peek().is_none() => {
                    Rewriter { program: &self.program, partition: &partition, output, request }
                        .run(function);
                    return Ok(evicted + output.num_spillslots as u32);
                }
                Err(error) if attempts.peek().is_none() => {
                    return Err(Error::internal(format!("scalar allocation failed: {error}")));
                }
                _ => {}
            }
        }
        unreachable!("the last attempt returns")
    }
}

/// Precolours each tuple of 8 or 16 for the whole function, and returns the SGPRs that are left.
fn pin_wide_temps(
    function: &mut Function,
    mut available: Registers,
    fixed: Registers,
) -> Result<Registers> {
    let mut wide_tuples = SmallVec::<[_; 2]>::new();
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        if let Some(temp) = function.defs(inst).first().and_then(|def| def.temp())
            && let dwords @ 8.. = function.temps[temp].sgprs()
        {
            let mut free = available & !fixed;
            let first = partition::take(&mut free, dwords)
                .ok_or_else(|| Error::internal("no room for a wide scalar load"))?;
            available &= free | fixed;
            wide_tuples.push((temp, first));
        }
    }
    if !wide_tuples.is_empty() {
        function.rewrite_temps(|temp, dword| {
            wide_tuples
                .iter()
                .find(|tuple| tuple.0 == temp)
                .map(|tuple| mc::Operand::Sgpr(tuple.1 + dword))
        });
    }
    Ok(available)
}

/// Applies regalloc2's answer.
struct Rewriter<'a> {
    program: &'a Program,
    partition: &'a Partition,
    output: &'a Output,
    request: &'a Request,
}

impl Rewriter<'_> {
    fn run(&self, function: &mut Function) {
        let mut edits = self.output.edits.iter().peekable();
        for id in function.blocks.keys() {
            let mut old = std::mem::take(&mut function.blocks[id].insts);
            let (mut insts, mut copied) = (Vec::new(), 0);
            for step in
                regalloc2::Function::block_insns(self.program, regalloc2::Block::new(id.index()))
                    .iter()
            {
                let run = self.program.run_of(step);
                for (position, upto) in
                    [(InstPosition::Before, run.start), (InstPosition::After, run.end)]
                {
                    while let Some((_, Edit::Move { from, to })) =
                        edits.next_if(|(point, _)| point.inst() == step && point.pos() == position)
                    {
                        insts.extend_from_slice(&old[std::mem::replace(&mut copied, upto)..upto]);
                        self.emit_move(function, &mut insts, *from, *to);
                    }
                }
                for inst in &old[run.clone()] {
                    for index in inst.operands() {
                        let kind = if inst.defs().contains(&index) {
                            OperandKind::Def
                        } else {
                            OperandKind::Use
                        };
                        self.rewrite(
                            &mut function.operands[index],
                            step,
                            kind,
                            matches!(inst.op, Op::Entry | Op::Return),
                        );
                    }
                }
                if run.start == old.len() {
                    function.blocks[id]
                        .exit
                        .uses_mut()
                        .iter_mut()
                        .for_each(|operand| self.rewrite(operand, step, OperandKind::Use, false));
                }
            }
            let block = &mut function.blocks[id];
            old.splice(..copied, insts);
            block.insts = old;
            block.scalar_params.clear();
            block.scalar_args.clear();
        }
    }

    fn rewrite(
        &self,
        operand: &mut Operand,
        step: regalloc2::Inst,
        kind: OperandKind,
        is_fixed: bool,
    ) {
        let Some(temp) = operand.temp() else { return };
        let first = if is_fixed && let Some(pinned) = operand.role.pinned_in(Bank::Scalar) {
            pinned
        } else {
            let index = self.program.operand_index(step, temp, kind);
            self.partition.first_sgpr(
                self.output.inst_allocs(step)[index].as_reg().expect("operands are in registers"),
            )
        };
        *operand = Operand {
            place: Place::Fixed(mc::Operand::Sgpr(first + operand.dword)),
            dword: 0,
            ..*operand
        };
    }

    fn emit_move(
        &self,
        function: &mut Function,
        insts: &mut Vec<Inst>,
        from: Allocation,
        to: Allocation,
    ) {
        let register = from.as_reg().or(to.as_reg()).expect("one side of a move is a register");
        let dwords = partition::dwords(register.class());
        let sgpr = |side: Allocation, dword: u8| {
            side.as_reg().map(|register| {
                Operand::from(mc::Operand::Sgpr(self.partition.first_sgpr(register) + dword))
            })
        };
        let step = if from.is_reg() && to.is_reg() { dwords.min(2) } else { 1 };
        for dword in (0..dwords).step_by(step.into()) {
            let slot = from.as_stack().or(to.as_stack()).map_or(0, |slot| slot.index() as u32);
            let (lanes, lane) =
                (self.request.lanes, self.request.first_lane + slot + u32::from(dword));
            insts.push(match (sgpr(from, dword), sgpr(to, dword)) {
                (Some(from), Some(to)) => function.plain_inst(
                    if step == 2 { Opcode::SMovB64 } else { Opcode::SMovB32 },
                    &[to],
                    &[from],
                ),
                (Some(from), None) => lanes.write(function, lane, from),
                (_, to) => lanes.read(function, lane, to.unwrap_or(Operand::UNDEFINED)),
            });
        }
    }
}

/// The registers that a call may change.
fn clobbered_by_calls() -> Registers {
    (0..Registers::BITS as u8)
        .filter(|&register| !convention::saves_sgpr(register))
        .map(|register| 1 << register)
        .sum()
}
