//! Every row of the instruction table has semantics, which agree with the row on operand widths.
//! Only the global wave sync is refused.

use halfwave_machine_code::{Opcode, OperandClass, OperandType, Processor, Slot};

use super::*;
use crate::vector::kernel::Kind;

fn operand(slot: Slot) -> Operand {
    match slot.class {
        OperandClass::None => Operand::None,
        _ if slot.ty == OperandType::Mask => Operand::Sgpr(8),
        OperandClass::Sgpr | OperandClass::Scalar | OperandClass::SgprOrInline => Operand::Sgpr(8),
        OperandClass::Literal => Operand::Literal(1),
        OperandClass::Agpr => Operand::Agpr(8),
        _ => Operand::Vgpr(8),
    }
}

/// Each opcode of each processor, and again with `clamp` where that saturates.
fn each_action(mut visit: impl FnMut(&Inst, Target, Action)) {
    for target in Processor::ALL.map(Target::new) {
        for &opcode in Opcode::ALL.iter().filter(|&&opcode| target.has(opcode)) {
            let info = opcode.info();
            let mut inst = Inst::new(opcode)
                .with_dsts(info.dsts.map(operand))
                .with_srcs(info.srcs.map(operand));
            for clamp in [false, info.saturates] {
                inst.mods.clamp = clamp;
                let (reading, resolve) = (Reading::Usual, &|_| Some(0));
                match (Context { inst: &inst, target, reading, next: 0, resolve })
                    .operation(None)
                    .action
                {
                    Action::Disputed(readings) => {
                        readings.into_iter().for_each(|action| visit(&inst, target, action))
                    }
                    action => visit(&inst, target, action),
                }
            }
        }
    }
}

#[test]
fn no_opcode_lacks_semantics() {
    let mut missing = Vec::new();
    each_action(|inst, target, action| match action {
        // Only barrier -1 is simulated.
        action
            if inst.opcode.info().gws
                || matches!(inst.opcode, Opcode::SBarrierSignal | Opcode::SBarrierWait) =>
        {
            assert!(matches!(action, Action::Invalid(Fault::Unsupported(_))), "{:?}", inst.opcode)
        }
        Action::Invalid(fault) if inst.opcode != Opcode::SCodeEnd => {
            missing.push(format!("{:?} on {}: {fault}", inst.opcode, target.name()))
        }
        _ => {}
    });
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
fn kernels_and_the_table_agree_on_operand_widths() {
    each_action(|inst, target, action| {
        let Action::Lanewise(parts) = action else { return };
        // Its sums are split between two parts, and its other operands are not.
        if inst.opcode == Opcode::VMqsadU32U8 {
            return;
        }
        let (info, kernel) = (inst.opcode.info(), &parts[0].kernel);
        let elements = if info.srcs[0].ty.is_packed() { parts.len() as u32 } else { 1 };
        let ours = |kind: Option<Kind>| {
            kind.filter(|&kind| kind != Kind::Flag).map_or(0, |kind| kind.bits() * elements)
        };
        let theirs =
            |slot: Slot| if slot.ty == OperandType::Mask { 0 } else { slot.ty.bits(target) };
        assert_eq!(ours(kernel.value), theirs(info.dsts[0]), "{:?}", inst.opcode);
        assert_eq!(
            kernel.flag,
            info.dsts.iter().any(|slot| slot.ty == OperandType::Mask),
            "{:?}",
            inst.opcode
        );
        // A part of these moves only one of the two sources.
        if !matches!(inst.opcode, Opcode::VSwapB16 | Opcode::VSwapB32 | Opcode::VPkMovB32) {
            assert_eq!(kernel.sources.map(ours), info.srcs.map(theirs), "{:?}", inst.opcode);
        }
    });
}
