//! Keeps what inactive lanes hold in the VGPRs that whole-wave code writes.
//!
//! The vector allocator gives lanes on different paths the same registers. So once it has run, each
//! region saves those that it writes, and puts back the lanes that were inactive.

use crate::frame::Frame;
use crate::mir::{Function, Inst, MaskOp, Op, Operand, Place};
use halfwave_gpu_ir::{Error, Result};
use halfwave_machine_code::{self as mc, Opcode};

pub(crate) fn run(function: &mut Function, frame: &mut Frame) -> Result<()> {
    if !function.outline.has_whole_wave {
        return Ok(());
    }
    // VGPRs that nothing else uses in any lane. The regions share them.
    let mut spares = Vec::<Operand>::new();
    for id in function.blocks.keys() {
        let old = std::mem::take(&mut function.blocks[id].insts);
        let (mut insts, mut rest) = (Vec::with_capacity(old.len()), &old[..]);
        while let Some(start) = rest.iter().position(|inst| inst.op == Op::EnterWholeWave) {
            let end = rest[start..].iter().position(|inst| inst.op == Op::LeaveWholeWave);
            let end =
                start + end.ok_or_else(|| Error::invalid("a whole-wave region does not end"))?;
            let written = written_registers(function, &rest[start..end])?;
            spares
                .resize_with(spares.len().max(written.len()), || frame.take_lane_register().into());
            insts.extend_from_slice(&rest[..start]);
            expand(
                function,
                &rest[start..=end],
                written.into_iter().zip(spares.clone()),
                &mut insts,
            );
            rest = &rest[end + 1..];
        }
        insts.extend_from_slice(rest);
        function.blocks[id].insts = insts;
    }
    Ok(())
}

fn written_registers(function: &Function, region: &[Inst]) -> Result<Vec<Operand>> {
    // A spill slot, too, may hold something else in the inactive lanes.
    if region.iter().any(|inst| inst.op == Op::Spill) {
        return Err(Error::limit("whole-wave code needs more VGPRs than are free")
            .with_help("keep fewer values live across it")
            .at_line(region[0].line));
    }
    let results = region.iter().flat_map(|inst| function.defs(inst));
    let mut numbers: Vec<u8> = results
        .filter_map(|result| match result.place {
            Place::Fixed(mc::Operand::Vgpr(number)) => Some(number),
            _ => None,
        })
        .collect();
    numbers.sort_unstable();
    numbers.dedup();
    Ok(numbers.into_iter().map(|number| mc::Operand::Vgpr(number).into()).collect())
}

/// `saves` has each register that the region writes, with its spare.
fn expand(
    function: &mut Function,
    region: &[Inst],
    saves: impl Iterator<Item = (Operand, Operand)> + Clone,
    insts: &mut Vec<Inst>,
) {
    let (target, active) = (function.target, function.defs(&region[0])[0]);
    let everyone = Operand::word(u32::MAX, target);
    insts.push(function.plain_inst(MaskOp::SaveAndAdd.opcode(target), &[active], &[everyone]));
    for (register, spare) in saves.clone() {
        insts.push(function.plain_inst(Opcode::VMovB32, &[spare], &[register]));
    }
    insts.extend_from_slice(&region[1..region.len() - 1]);
    for (register, spare) in saves {
        insts.push(function.plain_inst(
            Opcode::VCndmaskB32,
            &[register],
            &[spare, register, active],
        ));
    }
    insts.push(function.plain_inst(MaskOp::Move.opcode(target), &[Operand::EXEC], &[active]));
}
