//! A function's encoding, with its references as byte offsets that layout fills in.

use super::verify::malformed;
use super::{AddressHalf, Function, Referent, WriteError};
use crate::{Inst, Opcode, Target, encode, offsets};

/// A function's encoding, before its references are resolved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    pub(super) words: Vec<u32>,
    pub(super) fixups: Vec<Fixup>,
}

/// A reference with its instruction indices turned into byte offsets in the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fixup {
    pub literal: u32,
    pub pc: u32,
    pub referent: Referent,
    pub addend: i64,
    pub half: AddressHalf,
}

impl Code {
    /// The size of the function.
    pub fn bytes(&self) -> u64 {
        4 * self.words.len() as u64
    }
}

impl Function {
    /// Encodes the function. This needs nothing else of the program, so any thread can do it.
    pub fn encode(&self, target: Target) -> Result<Code, WriteError> {
        let mut code = Code::default();
        encode(&self.code, target, &mut code.words).map_err(|source| WriteError::Encode {
            function: self.name.clone(),
            source: source.into(),
        })?;
        if self.references.is_empty() {
            return Ok(code);
        }
        let offsets = offsets(&self.code, target);
        for reference in &self.references {
            let (inst, getpc) = (reference.inst as usize, reference.getpc as usize);
            let has_own_literal = |inst: &Inst| inst.literal().is_some() && !inst.form.is_dual();
            let sound = self.code.get(inst).is_some_and(has_own_literal)
                && self.code.get(getpc).is_some_and(|inst| inst.opcode == Opcode::SGetpcB64);
            let start = match reference.referent {
                Referent::Inst(index) => {
                    offsets.get(index as usize).map(|&offset| 4 * i64::from(offset))
                }
                _ => Some(0),
            };
            let start = start.filter(|_| sound).ok_or_else(|| {
                malformed(&self.name, "a reference to or from the wrong instruction")
            })?;
            code.fixups.push(Fixup {
                literal: 4 * (offsets[inst + 1] - 1),
                pc: 4 * offsets[getpc + 1],
                referent: reference.referent,
                addend: reference.addend.wrapping_add(start),
                half: reference.half,
            });
        }
        Ok(code)
    }
}
