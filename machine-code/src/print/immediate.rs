//! The text of a scalar instruction's immediate: by name where that is exact, else as a number.

use std::fmt::{self, Formatter};

use super::Printer;
use crate::{Counts, Delay, DelayAlu, Flow, Format, Opcode};

impl Printer<'_> {
    pub(super) fn immediate(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (opcode, imm) = (self.inst.opcode, self.inst.mods.imm);
        let bits = imm as u16;
        match (opcode, DelayAlu::decode(bits)) {
            _ if opcode.info().flow != Flow::Next => match self.symbolic {
                Some(label) => f.write_str(label),
                None => write!(f, "{imm}"),
            },
            (Opcode::SWaitcnt, _) => self.waitcnt(f, bits),
            (Opcode::SDelayAlu, Some(delay)) if bits != 0 => delay_alu(f, delay),
            _ if self.format() == Format::Sopp && (-16..=64).contains(&imm) => write!(f, "{imm}"),
            _ => write!(f, "{bits:#x}"),
        }
    }

    fn waitcnt(&self, f: &mut Formatter<'_>, bits: u16) -> fmt::Result {
        let counters = self.target.processor.counters;
        let counts = counters.decode(self.inst);
        if counters.encode(counts).next().is_none_or(|exact| exact.mods.imm != bits.into()) {
            return write!(f, "{bits:#x}");
        }
        let mut separator = "";
        for (index, counter) in counters.all.iter().enumerate() {
            let (name, count) = (counter.name, counts[index]);
            if count != Counts::ANY {
                write!(f, "{}{name}({count})", std::mem::replace(&mut separator, " "))?;
            }
        }
        Ok(())
    }
}

fn delay_alu(f: &mut Formatter<'_>, delay: DelayAlu) -> fmt::Result {
    write!(f, "instid0({})", delay.first)?;
    match delay.skip {
        0 => {}
        1 => f.write_str(" | instskip(NEXT)")?,
        skip => write!(f, " | instskip(SKIP_{})", skip - 1)?,
    }
    if delay.second == Delay::None { Ok(()) } else { write!(f, " | instid1({})", delay.second) }
}
