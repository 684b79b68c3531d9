//! From a mnemonic to an opcode, and the forms that its suffix and modifiers allow.

use super::statement::Statement;
use super::{Parsed, error};
use crate::{Form, Opcode, Target};

/// The forms that each suffix allows, in the order in which they are tried.
const SUFFIXES: [(&str, &[Form]); 6] = [
    ("_e64_dpp", &[Form::LongDpp]),
    ("_dpp", &[Form::Dpp, Form::LongDpp]),
    ("_sdwa", &[Form::Sdwa]),
    ("_e32", &[Form::Native]),
    ("_e64", &[Form::Native, Form::Long]),
    ("", &[Form::Native, Form::Long, Form::Sdwa, Form::Dpp, Form::LongDpp]),
];

/// The aliases of LLVM's that follow no rule.
const ALIASES: [(&str, Opcode); 4] = [
    ("v_accvgpr_read", Opcode::VAccvgprReadB32),
    ("v_accvgpr_write", Opcode::VAccvgprWriteB32),
    ("v_dot4_i32_i8", Opcode::VDot4I32Iu8),
    ("v_dot8_i32_i4", Opcode::VDot8I32Iu4),
];

impl Statement<'_> {
    pub fn resolve_mnemonic(
        &self,
        half: Option<Form>,
        target: Target,
    ) -> Parsed<(Opcode, Vec<Form>)> {
        let written = self.mnemonic.to_ascii_lowercase();
        let (name, suffix, mut forms) = match (written.strip_prefix("v_dual_"), half) {
            (Some(rest), Some(half)) => (format!("v_{rest}"), "", vec![half]),
            (None, None) => {
                let split = |&(suffix, forms): &(_, &[Form])| {
                    Some((written.strip_suffix(suffix)?.to_owned(), suffix, forms.to_vec()))
                };
                SUFFIXES.iter().find_map(split).unwrap_or_default()
            }
            _ => {
                return Err(error(
                    self.offset,
                    "a VOPD pair is two `v_dual_` instructions with `::` between them",
                ));
            }
        };
        let lds = self.has("lds");
        let opcode = find(&name, lds, target).ok_or_else(|| {
            let with = if lds { " with `lds`" } else { "" };
            error(
                self.offset,
                format!("no instruction `{}`{with} is known on {}", self.mnemonic, target.name()),
            )
        })?;
        let (selects, permutes) = (self.selects_parts(), self.permutes_lanes());
        forms.retain(|&form| {
            opcode.has_form(target, form)
                && match suffix {
                    "_e32" => opcode.is_short(target, form),
                    "_e64" => !opcode.is_short(target, form),
                    "" if half.is_none() => {
                        (form == Form::Sdwa) == selects && form.is_dpp() == permutes
                    }
                    _ => true,
                }
        });
        Ok((opcode, forms))
    }
}

/// The target's own mnemonics come first, as a name may have changed its meaning.
fn find(name: &str, lds: bool, target: Target) -> Option<Opcode> {
    let opcodes = || {
        Opcode::ALL
            .iter()
            .copied()
            .filter(|&opcode| target.has(opcode) && opcode.has_lds_bit(target) == lds)
    };
    let mut renamed = opcodes().filter(|opcode| opcode.name() == name);
    (opcodes().find(|opcode| opcode.mnemonic(target) == name))
        .or_else(|| renamed.next())
        .or_else(|| opcodes().find(|&opcode| is_alias(name, opcode, target)))
}

fn is_alias(name: &str, opcode: Opcode, target: Target) -> bool {
    let own = opcode.mnemonic(target);
    if opcode.info().is_mfma() {
        // Before gfx940 a name had no count of blocks, and its type followed the shape at once.
        let is_blocks =
            |word: &&str| word.strip_suffix('b').is_some_and(|count| count.parse::<u8>().is_ok());
        let older: String = own.split('_').filter(|word| !is_blocks(word)).collect();
        return older == name.trim_end_matches("_1k").replace('_', "");
    }
    ALIASES.contains(&(name, opcode))
        || !opcode.info().loads_to_lds() && opcode.other_names().any(|other| other == name)
}
