//! Picks the shortest encoding of each ALU instruction. Its results stay the same, SCC included.

use halfwave_machine_code::{
    Compare, CompareKind, CompareType, Condition, Cost, Form, Inst, Opcode, Operand, OperandType,
    Target, Unit,
};

#[inline]
pub(super) fn shorten(inst: &mut Inst, target: Target) {
    match inst.opcode.info().unit {
        Unit::Valu if matches!(inst.form, Form::Native | Form::Long) => {
            *inst = vector(*inst, target)
        }
        Unit::Salu if inst.literal().is_some() => {
            *inst = without_literal(*inst, target).unwrap_or(*inst)
        }
        _ => {}
    }
}

fn vector(inst: Inst, target: Target) -> Inst {
    short_multiply_add(inst, target)
        .unwrap_or_else(|| inst.with_form(inst.opcode.general_form(target)).shortest(target))
}

/// The 32-bit opcodes that stand in for a multiply-add.
struct ShortMultiplyAdds {
    /// Adds to its destination.
    accumulate: Opcode,
    /// The opcodes whose addend, and whose second factor, is a literal.
    with_literal: Option<(Opcode, Opcode)>,
}

fn short_multiply_adds(opcode: Opcode) -> Option<ShortMultiplyAdds> {
    use Opcode::*;
    let (accumulate, with_literal) = match opcode {
        VFmaF32 => (VFmacF32, Some((VFmaakF32, VFmamkF32))),
        VFmaF16 => (VFmacF16, Some((VFmaakF16, VFmamkF16))),
        VFmaF64 => (VFmacF64, None),
        VMadF32 => (VMacF32, Some((VMadakF32, VMadmkF32))),
        VMadF16 => (VMacF16, Some((VMadakF16, VMadmkF16))),
        _ => return None,
    };
    Some(ShortMultiplyAdds { accumulate, with_literal })
}

/// The 32-bit opcode that adds to its destination, if `opcode` is a multiply-add that has one.
pub(crate) fn accumulating_form(opcode: Opcode) -> Option<Opcode> {
    short_multiply_adds(opcode).map(|short| short.accumulate)
}

fn short_multiply_add(inst: Inst, target: Target) -> Option<Inst> {
    let short = short_multiply_adds(inst.opcode)?;
    let is_literal = |operand| matches!(operand, Operand::Literal(_));
    let candidates = [
        (inst.srcs[2] == inst.dsts[0]).then_some(short.accumulate),
        short
            .with_literal
            .map(|(addend, factor)| if is_literal(inst.srcs[2]) { addend } else { factor }),
    ];
    let usable = |&opcode: &Opcode| {
        target.has(opcode) && (opcode == short.accumulate || inst.literal().is_some())
    };
    candidates.into_iter().flatten().filter(usable).find_map(|opcode| {
        let fits = |inst: &Inst| inst.validate(target).is_ok() && inst.fits_constant_bus(target);
        let shorten = |inst| Some(Inst { opcode, form: Form::Native, ..inst }).filter(fits);
        shorten(inst).or_else(|| shorten(inst.swapped(target)?))
    })
}

/// A scalar instruction that holds its constant in 16 bits, or makes it from an inline one.
fn without_literal(mut inst: Inst, target: Target) -> Option<Inst> {
    let bits = inst.literal()?;
    if inst.opcode.info().cost == Cost::SaluFloat {
        return None;
    }
    let signed = i16::try_from(bits as i32).ok().map(i32::from);
    if inst.opcode == Opcode::SMovB32 {
        let moved = |opcode| Inst::new(opcode).with_dsts(inst.dsts);
        return signed.map(|imm| moved(Opcode::SMovkI32).with_imm(imm)).or_else(|| {
            let reversed = Operand::inline(bits.reverse_bits().into(), OperandType::I32, target)?;
            Some(moved(Opcode::SBrevB32).with_srcs([reversed]))
        });
    }
    if inst.srcs[0] == Operand::Literal(bits) {
        inst = inst.swapped(target)?;
    }
    let register = Some(inst.srcs[0]).filter(|source| matches!(source, Operand::Sgpr(_)))?;
    let (opcode, imm) = match inst.opcode {
        Opcode::SAddI32 if inst.dsts[0] == register => (Opcode::SAddkI32, signed?),
        Opcode::SMulI32 if inst.dsts[0] == register => (Opcode::SMulkI32, signed?),
        _ => {
            let Compare { condition, ty, .. } = inst.opcode.info().compare?;
            let unsigned = u16::try_from(bits).ok().map(i32::from);
            let either = matches!(condition, Condition::Eq | Condition::Lg);
            let (ty, imm) = match ty {
                CompareType::I32 | CompareType::U32 if either && signed.is_some() => {
                    (CompareType::I32, signed)
                }
                CompareType::I32 if !either => (ty, signed),
                CompareType::I32 | CompareType::U32 => (CompareType::U32, unsigned),
                _ => return None,
            };
            (Opcode::compare(Compare { kind: CompareKind::ScalarImmediate, condition, ty })?, imm?)
        }
    };
    target
        .has(opcode)
        .then(|| Inst::new(opcode).with_dsts(inst.dsts).with_srcs([register]).with_imm(imm))
}
