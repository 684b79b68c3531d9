//! Instructions to text that LLVM's assembler turns into the same bytes.
//!
//! Any instruction prints, valid or not, so that errors can quote it.

mod immediate;
mod listing;
mod operand;

use std::fmt::{self, Display, Formatter};

pub(crate) use listing::Listing;
pub use listing::listing;

use crate::codec::Layouts;
use crate::syntax::{self, Position, SCOPES, SELECTS, UNUSED};
use crate::{
    Access, BufferAddress, CacheModel, CacheScope, DppPattern, Extra, Form, Format, Inst,
    MatrixClass, Modifiers, Operand, Target, Unit, slot,
};

impl Inst {
    /// The instruction in the target's assembly syntax. A branch shows its distance in dwords.
    pub fn display(&self, target: Target) -> impl Display {
        Printer { inst: self, target, symbolic: None }
    }
}

struct Printer<'a> {
    inst: &'a Inst,
    target: Target,
    /// What to print in place of the branch distance or the literal.
    symbolic: Option<&'a str>,
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.mnemonic(f)?;
        self.operands(f)?;
        match self.inst.opcode.info().unit {
            Unit::Salu | Unit::Control => Ok(()),
            Unit::Valu => self.vector_modifiers(f),
            Unit::Smem | Unit::Lds | Unit::Vmem => self.memory_modifiers(f),
        }
    }
}

impl Printer<'_> {
    fn format(&self) -> Format {
        self.inst.opcode.format(self.target)
    }

    fn mnemonic(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let opcode = self.inst.opcode;
        let name = opcode.mnemonic(self.target);
        match self.inst.form {
            Form::Native if opcode.has_form(self.target, Form::Long) => write!(f, "{name}_e32"),
            Form::Native => f.write_str(name),
            Form::Long => write!(f, "{name}_e64"),
            Form::Sdwa => write!(f, "{name}_sdwa"),
            Form::Dpp => write!(f, "{name}_dpp"),
            Form::LongDpp => write!(f, "{name}_e64_dpp"),
            Form::DualX | Form::DualY => write!(f, "v_dual{}", &name[1..]),
        }
    }

    fn operands(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let inst = self.inst;
        let offset_is_immediate =
            self.format() == Format::Smem && inst.srcs[slot::OFFSET] == Operand::None;
        for (count, position) in inst.positions(self.target).enumerate() {
            f.write_str(if count == 0 { " " } else { ", " })?;
            match position {
                Position::Destination(index) => self.dst(index).fmt(f),
                Position::Source(slot::OFFSET) if offset_is_immediate => {
                    let unit = Layouts::of(self.target).scalar_offset.unit();
                    hexadecimal(inst.mods.imm / unit).fmt(f)
                }
                Position::Source(index) => self.src(index).fmt(f),
                Position::Immediate => self.immediate(f),
                Position::SecondScales => match inst.mods.extra {
                    Extra::Scaled { b_scales, .. } => write!(f, "v{b_scales}"),
                    _ => f.write_str("off"),
                },
            }?;
        }
        Ok(())
    }

    fn vector_modifiers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mods = &self.inst.mods;
        number(f, "bitop3", mods.imm)?;
        if self.format() == Format::Vop3p {
            self.packed_modifiers(f)?;
        } else {
            self.op_sel(f)?;
        }
        flag(f, mods.clamp, "clamp")?;
        f.write_str(["", " mul:2", " mul:4", " div:2"][usize::from(mods.omod & 3)])?;
        match mods.extra {
            Extra::Sdwa(sdwa) => {
                if self.format() != Format::Vopc && !self.inst.opcode.info().unpacks {
                    write!(
                        f,
                        " dst_sel:{} dst_unused:{}",
                        SELECTS[sdwa.dst_sel as usize], UNUSED[sdwa.dst_unused as usize]
                    )?;
                }
                let sources = if self.format() == Format::Vop1 { 1 } else { 2 };
                (0..sources).try_for_each(|n| {
                    write!(f, " src{n}_sel:{}", SELECTS[sdwa.src_sel[n] as usize])
                })
            }
            Extra::Dpp(dpp) => {
                match DppPattern::decode(dpp.control, self.target) {
                    Some(pattern) => write!(f, " {pattern}")?,
                    None => write!(f, " dpp_ctrl:{:#x}", dpp.control)?,
                }
                write!(f, " row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask)?;
                flag(f, dpp.bound_ctrl, "bound_ctrl:1")?;
                flag(f, dpp.fetch_inactive, "fi:1")
            }
            Extra::Dpp8(dpp) => {
                write!(f, " {}", dpp.pattern())?;
                flag(f, dpp.fetch_inactive, "fi:1")
            }
            Extra::Mfma { cbsz, abid, blgp } => {
                number(f, "cbsz", cbsz.into())?;
                number(f, "abid", abid.into())?;
                match self.inst.opcode.info().matrix.map(|matrix| matrix.class) {
                    Some(MatrixClass::Dgemm) if blgp != 0 => bit_list(f, "neg", blgp, 3),
                    _ => number(f, "blgp", blgp.into()),
                }
            }
            Extra::Scaled { formats: [a, b], .. } => {
                number(f, "cbsz", a.into())?;
                number(f, "blgp", b.into())
            }
            Extra::None | Extra::Buffer(_) => Ok(()),
        }
    }

    /// Prints `op_sel` unless the operands' `.h` say it all.
    fn op_sel(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (inst, info) = (self.inst, self.inst.opcode.info());
        if let Some(bits) = inst.opcode.byte_select_bits(self.target) {
            let [low, high] = bits.map(|bit| i32::from(inst.mods.picks_high(bit.into())));
            return number(f, "byte_sel", low | high << 1);
        }
        let named = |bit: usize| {
            self.names_halves()
                && (bit == Modifiers::DESTINATION
                    || matches!(inst.srcs[bit], Operand::Vgpr(_)) && info.srcs[bit].ty.is_16_bit())
        };
        if (0..4).all(|bit| !inst.mods.picks_high(bit) || named(bit)) {
            return Ok(());
        }
        if info.permutes && info.exchanges_registers() {
            flag(f, inst.mods.picks_high(1), "bound_ctrl:1")?;
            return flag(f, inst.mods.picks_high(0), "fi:1");
        }
        if info.permutes {
            return bit_list(f, "op_sel", inst.mods.op_sel, 2);
        }
        let sources = info.src_count().min(3);
        let source_bits = inst.mods.op_sel & ((1 << sources) - 1);
        let destination_bit = u8::from(inst.mods.writes_high(0)) << sources;
        bit_list(f, "op_sel", source_bits | destination_bit, sources + 1)
    }

    fn packed_modifiers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (opcode, mods) = (self.inst.opcode, &self.inst.mods);
        let (neg, neg_hi) =
            if opcode.inlines_negation(self.target) { (0, 0) } else { (mods.neg, mods.abs) };
        let is_key = opcode.info().is_sparse();
        number(f, "index_key", if is_key { mods.op_sel.into() } else { 0 })?;
        let lists = [
            ("op_sel", if is_key { 0 } else { mods.op_sel }, 0),
            ("op_sel_hi", mods.op_sel_hi, opcode.neutral_op_sel_hi()),
            ("neg_lo", neg, 0),
            ("neg_hi", neg_hi, 0),
        ];
        for (name, bits, _) in lists.into_iter().filter(|&(_, bits, neutral)| bits != neutral) {
            bit_list(f, name, bits, opcode.info().src_count().min(3))?;
        }
        Ok(())
    }

    fn memory_modifiers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (inst, format) = (self.inst, self.format());
        let access = inst.opcode.info().memory.map(|memory| memory.access);
        f.write_str(match inst.mods.extra {
            Extra::Buffer(BufferAddress::Index) => " idxen",
            Extra::Buffer(BufferAddress::IndexAndOffset) => " idxen offen",
            Extra::Buffer(BufferAddress::Addr64) => " addr64",
            _ if format == Format::Mubuf && inst.srcs[slot::ADDRESS] != Operand::None => " offen",
            _ => "",
        })?;
        if let Some(Access::Load2 { .. } | Access::Store2 { .. }) = access {
            number(f, "offset0", inst.mods.imm & 255)?;
            number(f, "offset1", inst.mods.imm >> 8)?;
        } else if format != Format::Smem || inst.srcs[slot::OFFSET] != Operand::None {
            number(f, "offset", inst.mods.imm)?;
        }
        let cache = inst.mods.cache;
        if self.target.processor.caches == CacheModel::Scopes {
            match inst.temporal_hint() {
                _ if cache.hint() == 0 => {}
                Some(name) => write!(f, " th:{name}")?,
                None => number(f, "th", cache.hint().into())?,
            }
            let is_default = cache.scope == CacheScope::ComputeUnit;
            return if is_default {
                Ok(())
            } else {
                write!(f, " scope:{}", SCOPES[cache.scope as usize])
            };
        }
        [cache.glc, cache.slc, cache.dlc]
            .into_iter()
            .zip(syntax::cache_bits(format, self.target))
            .try_for_each(|(set, name)| flag(f, set, name))?;
        flag(f, inst.opcode.info().gws, "gds")?;
        flag(f, inst.opcode.has_lds_bit(self.target), "lds")
    }
}

fn flag(f: &mut Formatter<'_>, set: bool, name: &str) -> fmt::Result {
    if set { write!(f, " {name}") } else { Ok(()) }
}

fn number(f: &mut Formatter<'_>, name: &str, value: i32) -> fmt::Result {
    if value == 0 { Ok(()) } else { write!(f, " {name}:{value}") }
}

fn bit_list(f: &mut Formatter<'_>, name: &str, bits: u8, count: usize) -> fmt::Result {
    write!(f, " {name}:[{}", bits & 1)?;
    (1..count).try_for_each(|n| write!(f, ",{}", bits >> n & 1))?;
    f.write_str("]")
}

fn hexadecimal(value: i32) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
    })
}
