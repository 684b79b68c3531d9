//! Prepares the conversions that scale or round at random.

use halfwave_machine_code::{self as mc, Element};

use super::Context;
use super::operands::vector_register;
use super::vector::bit;
use crate::Fault;
use crate::float::narrow::NarrowFormat;
use crate::vector::conversion::{Conversion, Packing, Values};

impl Context<'_> {
    pub(super) fn conversion(self, meaning: mc::Conversion) -> Result<Conversion, Fault> {
        let (info, mods) = (self.inst.opcode.info(), self.inst.mods);
        let (count, sources) = (usize::from(meaning.count), usize::from(meaning.sources));
        let origin = |slot: usize| self.origin(slot, info.srcs[slot].ty);
        let values = |slot: usize| {
            let (abs, neg) = (bit(mods.abs, slot), bit(mods.neg, slot));
            if (abs || neg) && info.srcs[slot].ty.is_packed() {
                return Err(Fault::Unsupported("a modifier on a packed source of a conversion"));
            }
            Ok(Values { origin: origin(slot)?, abs, neg })
        };
        // Two bits of `op_sel` number a byte, or one a half.
        let packing = |element: Element, [byte, half]: [u8; 2]| {
            let bits = element.bits() as usize;
            let first_bit = match count * bits {
                8 => 8 * usize::from(byte & 3),
                16 => 16 * usize::from(half & 1),
                _ => 0,
            };
            Packing { format: NarrowFormat::of(element, self.target.processor), bits, first_bit }
        };
        let scale_slot = sources + usize::from(meaning.stochastic);
        Ok(Conversion {
            sources: (0..sources).map(values).collect::<Result<_, _>>()?,
            from: packing(meaning.from, [mods.op_sel; 2]),
            random: meaning.stochastic.then(|| origin(sources)).transpose()?,
            scale: meaning.scaled.then(|| origin(scale_slot)).transpose()?,
            result: vector_register(self.inst.dsts[0])?,
            to: packing(meaning.to, [mods.op_sel >> 2, mods.op_sel >> 3]),
            count,
        })
    }
}
