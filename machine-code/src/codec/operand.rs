//! Operand codes: the nine bits that name a register or a constant.

use crate::constant::is_inline_code;
use crate::{Generation, Operand, Special, Target};

pub const LITERAL: u32 = 255;
pub const FIRST_VGPR: u32 = 256;

/// Each named register's code on gfx7, gfx9 and gfx11, in the order of [`Special`]; 0 if absent.
const SPECIALS: [(Special, [u8; 3]); 16] = [
    (Special::VccLo, [106, 106, 106]),
    (Special::VccHi, [107, 107, 107]),
    (Special::ExecLo, [126, 126, 126]),
    (Special::ExecHi, [127, 127, 127]),
    (Special::M0, [124, 124, 125]),
    (Special::Null, [0, 0, 124]),
    (Special::FlatScratchLo, [104, 102, 0]),
    (Special::FlatScratchHi, [105, 103, 0]),
    (Special::Ttmp2, [114, 110, 110]),
    (Special::SharedBase, [0, 235, 235]),
    (Special::SharedLimit, [0, 236, 236]),
    (Special::PrivateBase, [0, 237, 237]),
    (Special::PrivateLimit, [0, 238, 238]),
    (Special::Vccz, [251, 251, 0]),
    (Special::Execz, [252, 252, 0]),
    (Special::Scc, [253, 253, 253]),
];

#[inline]
pub fn special_code(special: Special, generation: Generation) -> Option<u8> {
    Some(SPECIALS[special as usize].1[generation as usize]).filter(|&code| code != 0)
}

/// What a base or offset field holds when it names no register.
#[inline]
pub fn off(generation: Generation) -> u32 {
    special_code(Special::Null, generation).map_or(127, u32::from)
}

/// The code of a valid operand. An AGPR has a VGPR's, and an unused slot 0.
#[inline]
pub fn code(operand: Operand, generation: Generation) -> u32 {
    match operand {
        Operand::None => 0,
        Operand::Sgpr(code) | Operand::Inline(code) => code.into(),
        Operand::Vgpr(number) | Operand::Agpr(number) => FIRST_VGPR + u32::from(number),
        Operand::Special(special) => SPECIALS[special as usize].1[generation as usize].into(),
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
        _ => Operand::Special(
            SPECIALS.iter().find(|row| row.1[target.generation() as usize] == byte)?.0,
        ),
    })
}
