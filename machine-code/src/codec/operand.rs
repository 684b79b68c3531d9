//! Operand codes: the nine bits that name a register or a constant.

use crate::constant::is_inline_code;
use crate::{Isa, Operand, Special, Target};

pub const LITERAL: u32 = 255;
pub const FIRST_VGPR: u32 = 256;

/// What a base or offset field holds when it names no register.
#[inline]
pub fn off(isa: Isa) -> u32 {
    Special::Null.code(isa).map_or(127, u32::from)
}

/// The code of a valid operand. An AGPR has a VGPR's, and an unused slot 0.
#[inline]
pub fn code(operand: Operand, isa: Isa) -> u32 {
    match operand {
        Operand::None => 0,
        Operand::Sgpr(code) | Operand::Inline(code) => code.into(),
        Operand::Vgpr(number) | Operand::Agpr(number) => FIRST_VGPR + u32::from(number),
        Operand::Special(special) => special.code(isa).map_or(0, u32::from),
        Operand::Literal(_) => LITERAL,
    }
}

/// The operand with this code. A literal's value is left for the caller to fill in.
pub fn from_code(code: u32, target: Target) -> Option<Operand> {
    let byte = code as u8;
    Some(match code {
        FIRST_VGPR.. => Operand::Vgpr(byte),
        LITERAL => Operand::Literal(0),
        _ if code < target.processor.sgprs => Operand::Sgpr(byte),
        _ if is_inline_code(byte, target) => Operand::Inline(byte),
        _ => {
            let has_code = |special: &Special| special.code(target.processor.isa) == Some(byte);
            Operand::Special(Special::ALL.into_iter().find(has_code)?)
        }
    })
}
