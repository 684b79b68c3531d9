//! What follows the operands. Whether the opcode takes a modifier is for [`Inst::validate`] to say.

use super::statement::{Modifier, Setting, Statement};
use super::{Parsed, error};
use crate::syntax::{self, SCOPES, SELECTS, UNUSED};
use crate::{
    Access, BufferAddress, CacheBits, CacheModel, CacheScope, Dpp, Dpp8, DppPattern, Extra, Form,
    Format, Generation, Inst, MatrixClass, Modifiers, Sdwa, Select, Target, Unit, Unused,
};

/// One past the largest `dpp_ctrl` code.
const DPP_CONTROLS: u16 = 0x200;
/// No pattern has this code, so an instruction that names none is not valid.
const NO_PATTERN: u16 = DPP_CONTROLS;

impl Statement<'_> {
    pub fn selects_parts(&self) -> bool {
        self.arguments.iter().any(|argument| argument.sext)
            || ["dst_sel", "dst_unused", "src0_sel", "src1_sel"].iter().any(|name| self.has(name))
    }

    pub fn permutes_lanes(&self) -> bool {
        let is_dpp = |name: &str| {
            ["quad_", "row_", "wave_", "dpp"].iter().any(|start| name.starts_with(start))
        };
        self.modifiers.iter().any(|modifier| is_dpp(modifier.name))
    }

    pub fn apply_modifiers(&self, inst: &mut Inst, target: Target) -> Parsed {
        let info = inst.opcode.info();
        // The defaults are those of LLVM's assembler.
        inst.mods.extra = match inst.form {
            Form::Sdwa if info.compare.is_some() || info.unpacks => Extra::Sdwa(Sdwa::default()),
            Form::Sdwa => Extra::Sdwa(Sdwa { dst_unused: Unused::Preserve, ..Sdwa::default() }),
            Form::Dpp if self.has("dpp8") => Extra::Dpp8(Dpp8::default()),
            Form::Dpp | Form::LongDpp => Extra::Dpp(Dpp {
                control: NO_PATTERN,
                row_mask: 15,
                bank_mask: 15,
                ..Dpp::default()
            }),
            _ if info.is_scaled_product() => Extra::Scaled { formats: [0; 2], b_scales: 0 },
            _ => Extra::None,
        };
        if info.gws && !self.has("gds") {
            return Err(error(self.offset, format!("`{}` needs `gds`", self.mnemonic)));
        }
        // The name of a temporal hint depends on the scope.
        let mut modifiers: Vec<_> = self.modifiers.iter().enumerate().collect();
        modifiers.sort_by_key(|(_, modifier)| modifier.name == "th");
        for (index, modifier) in modifiers {
            let Modifier { offset, name, .. } = *modifier;
            if self.modifiers[..index].iter().any(|earlier| earlier.name == name) {
                return Err(error(offset, format!("`{name}` is given twice")));
            }
            let applied = match info.unit {
                Unit::Salu | Unit::Control => None,
                Unit::Valu => modifier.apply_to_vector(inst, target),
                Unit::Smem | Unit::Lds | Unit::Vmem => modifier.apply_to_memory(inst, target),
            };
            applied.ok_or_else(|| {
                let how = if matches!(modifier.setting, Setting::Flag) { "" } else { " like that" };
                error(
                    offset,
                    format!("`{}` does not take `{name}`{how} on {}", self.mnemonic, target.name()),
                )
            })?;
        }
        Ok(())
    }
}

/// Each method gives `None` if the modifier is unknown, or its setting is of the wrong kind.
impl Modifier<'_> {
    fn flag(&self) -> Option<bool> {
        matches!(self.setting, Setting::Flag).then_some(true)
    }

    fn number<T: TryFrom<i64>>(&self) -> Option<T> {
        match self.setting {
            Setting::Number(number) => number.try_into().ok(),
            _ => None,
        }
    }

    fn bit(&self) -> Option<bool> {
        self.number::<u8>().filter(|&number| number < 2).map(|number| number == 1)
    }

    fn bits(&self) -> Option<u8> {
        match &self.setting {
            Setting::List(list) if list.len() <= 4 => {
                list.iter().rev().try_fold(0, |bits, &bit| (bit < 2).then_some(bits << 1 | bit))
            }
            _ => None,
        }
    }

    fn selectors(&self) -> Option<u32> {
        match &self.setting {
            Setting::List(lanes) if lanes.len() == 8 => {
                Some(lanes.iter().rev().fold(0, |bits, &lane| bits << 3 | u32::from(lane)))
            }
            _ => None,
        }
    }

    fn choice<T: Copy, const N: usize>(&self, names: [&str; N], values: [T; N]) -> Option<T> {
        let Setting::Word(word) = self.setting else { return None };
        names.iter().position(|&name| name == word).map(|index| values[index])
    }

    fn apply_to_vector(&self, inst: &mut Inst, target: Target) -> Option<()> {
        let (info, packed) = (inst.opcode.info(), inst.opcode.format(target) == Format::Vop3p);
        let (mods, byte_select) = (&mut inst.mods, inst.opcode.byte_select_bits(target));
        match (self.name, &mut mods.extra) {
            ("bitop3", _) if info.truth_table => mods.imm = self.number()?,
            ("index_key", _) if info.is_sparse() => mods.op_sel = self.number()?,
            ("byte_sel", _) => {
                let (byte, [low, high]) =
                    (self.number::<u8>().filter(|&byte| byte < 4)?, byte_select?);
                mods.op_sel = (byte & 1) << low | (byte >> 1) << high;
            }
            ("fi", _) if info.permutes => mods.op_sel |= u8::from(self.bit()?),
            ("bound_ctrl", _) if info.permutes => mods.op_sel |= u8::from(self.bit()?) << 1,
            ("cbsz", Extra::Scaled { formats, .. }) => formats[0] = self.number()?,
            ("blgp", Extra::Scaled { formats, .. }) => formats[1] = self.number()?,
            ("clamp", _) => mods.clamp = self.flag()?,
            ("mul", _) => {
                mods.omod =
                    [1, 2, 4].iter().position(|&factor| self.number() == Some(factor))? as u8
            }
            ("div", _) => {
                mods.omod = [(1, 0), (2, 3)].iter().find(|(by, _)| self.number() == Some(*by))?.1
            }
            ("op_sel", _) if packed => mods.op_sel = self.bits()?,
            ("op_sel", _) => {
                // The destination's bit follows that of the last source.
                let (bits, sources) = (self.bits()?, info.src_count().min(3));
                mods.op_sel =
                    bits & ((1 << sources) - 1) | bits >> sources << Modifiers::DESTINATION;
            }
            ("op_sel_hi", _) if packed => mods.op_sel_hi = self.bits()?,
            ("neg_lo", _) if packed => mods.neg = self.bits()?,
            ("neg_hi", _) if packed => mods.abs = self.bits()?,
            (_, Extra::Sdwa(sdwa)) => self.apply_to_sdwa(sdwa)?,
            (_, Extra::Dpp(dpp)) => self.apply_to_dpp(dpp, target)?,
            ("dpp8", Extra::Dpp8(dpp)) => *dpp = Dpp8::new(self.selectors()?, dpp.fetch_inactive),
            ("fi", Extra::Dpp8(dpp)) => dpp.fetch_inactive = self.bit()?,
            (_, extra) if info.is_mfma() && !info.is_scaled_product() => {
                self.apply_to_mfma(extra, info.matrix?.class)?
            }
            _ => return None,
        }
        Some(())
    }

    fn apply_to_sdwa(&self, sdwa: &mut Sdwa) -> Option<()> {
        let select = || self.choice(SELECTS, Select::ALL);
        match self.name {
            "dst_sel" => sdwa.dst_sel = select()?,
            "dst_unused" => sdwa.dst_unused = self.choice(UNUSED, Unused::ALL)?,
            "src0_sel" => sdwa.src_sel[0] = select()?,
            "src1_sel" => sdwa.src_sel[1] = select()?,
            _ => return None,
        }
        Some(())
    }

    fn apply_to_dpp(&self, dpp: &mut Dpp, target: Target) -> Option<()> {
        match self.name {
            "row_mask" => dpp.row_mask = self.number()?,
            "bank_mask" => dpp.bank_mask = self.number()?,
            // Before gfx11, LLVM reads `bound_ctrl:0` as the set bit, as older assemblers wrote it.
            "bound_ctrl" => dpp.bound_ctrl = self.bit()? || target.generation() < Generation::Gfx11,
            "fi" => dpp.fetch_inactive = self.bit()?,
            name if dpp.control == NO_PATTERN => {
                let text = match &self.setting {
                    Setting::Flag => name.to_owned(),
                    Setting::Number(number) => format!("{name}:{number}"),
                    Setting::List(list) => format!("{name}:{list:?}").replace(' ', ""),
                    Setting::Word(_) => return None,
                };
                let prints_so = |pattern: DppPattern| pattern.to_string() == text;
                dpp.control = (0..DPP_CONTROLS)
                    .find(|&control| DppPattern::decode(control, target).is_some_and(prints_so))?;
            }
            _ => return None,
        }
        Some(())
    }

    fn apply_to_mfma(&self, extra: &mut Extra, class: MatrixClass) -> Option<()> {
        let mut fields = match *extra {
            Extra::Mfma { cbsz, abid, blgp } => [cbsz, abid, blgp],
            _ => [0; 3],
        };
        match (self.name, class == MatrixClass::Dgemm) {
            ("cbsz", _) => fields[0] = self.number()?,
            ("abid", _) => fields[1] = self.number()?,
            ("blgp", false) => fields[2] = self.number()?,
            ("neg", true) => fields[2] = self.bits()?,
            _ => return None,
        }
        let [cbsz, abid, blgp] = fields;
        *extra = if fields == [0; 3] { Extra::None } else { Extra::Mfma { cbsz, abid, blgp } };
        Some(())
    }

    fn apply_to_memory(&self, inst: &mut Inst, target: Target) -> Option<()> {
        let (format, mods) = (inst.opcode.format(target), &mut inst.mods);
        let access = inst.opcode.info().memory.map(|memory| memory.access);
        let has_two_offsets = matches!(access, Some(Access::Load2 { .. } | Access::Store2 { .. }));
        match self.name {
            "offset" if !has_two_offsets => mods.imm = self.number()?,
            "offset0" if has_two_offsets => mods.imm |= i32::from(self.number::<u8>()?),
            "offset1" if has_two_offsets => mods.imm |= i32::from(self.number::<u8>()?) << 8,
            // These take effect together, with the address and the opcode.
            "offen" | "idxen" | "addr64" if format == Format::Mubuf => _ = self.flag()?,
            "lds" => _ = self.flag()?,
            "gds" if inst.opcode.info().gws => _ = self.flag()?,
            "scope" => mods.cache.scope = self.choice(SCOPES, CacheScope::ALL)?,
            name if target.processor.caches == CacheModel::Scopes => {
                let ("th", Setting::Word(word)) = (name, &self.setting) else { return None };
                let hinted = |hint| {
                    let cache =
                        CacheBits { scope: inst.mods.cache.scope, ..CacheBits::with_hint(hint) };
                    Inst { mods: Modifiers { cache, ..inst.mods }, ..*inst }
                };
                let word = if word.ends_with("_RT") && word.matches('_').count() == 2 {
                    "TH_DEFAULT"
                } else {
                    word
                };
                *inst = (0..8).map(hinted).find(|inst| inst.temporal_hint() == Some(word))?;
            }
            name => {
                let bits = [&mut mods.cache.glc, &mut mods.cache.slc, &mut mods.cache.dlc];
                let mut named = syntax::cache_bits(format, target).into_iter().zip(bits);
                *named.find(|(each, _)| *each == name)?.1 = self.flag()?;
            }
        }
        Some(())
    }
}

impl Statement<'_> {
    /// What the address of a buffer access holds, given whether it is in registers or `off`.
    pub fn buffer_addressing(&self, has_address: bool) -> Parsed<Extra> {
        Ok(match (has_address, ["idxen", "offen", "addr64"].map(|name| self.has(name))) {
            (false, [false, false, false]) | (true, [false, true, false]) => Extra::None,
            (true, [true, false, false]) => Extra::Buffer(BufferAddress::Index),
            (true, [true, true, false]) => Extra::Buffer(BufferAddress::IndexAndOffset),
            (true, [false, false, true]) => Extra::Buffer(BufferAddress::Addr64),
            _ => {
                return Err(error(
                    self.offset,
                    "the address does not go with `offen`, `idxen` and `addr64` as given",
                ));
            }
        })
    }
}
