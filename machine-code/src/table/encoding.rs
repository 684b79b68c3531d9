//! What depends on the instruction set: a row's entries, spread out at compile time.

use super::{ENTRIES, Format, Opcode};
use crate::{Isa, Target};

/// An opcode in one instruction set, as a row writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub number: Option<u16>,
    /// If it is not the row's.
    pub format: Option<Format>,
    /// If it is not the opcode's name.
    pub mnemonic: Option<&'static str>,
    pub passes: Option<u8>,
}

impl Entry {
    const ABSENT: Self = Self { number: None, format: None, mnemonic: None, passes: None };
}

/// The part of an [`Entry`] that a compiler asks for often, kept small.
#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub number: Option<u16>,
    pub format: Format,
    passes: Option<u8>,
}

/// An array of what the expression makes of each opcode's entry, by instruction set and opcode.
macro_rules! spread {
    ($filler:expr, |$opcode:ident, $entry:ident| $value:expr) => {{
        let mut values = [[$filler; Opcode::COUNT]; Isa::COUNT];
        let mut index = 0;
        while index < Opcode::COUNT {
            let entries = Isa::inherit(Entry::ABSENT, ENTRIES[index]);
            let mut isa = 0;
            while isa < Isa::COUNT {
                let ($opcode, $entry) = (Opcode::ALL[index], entries[isa]);
                values[isa][index] = $value;
                isa += 1;
            }
            index += 1;
        }
        values
    }};
}

pub(super) static ENCODINGS: [[Encoding; Opcode::COUNT]; Isa::COUNT] =
    spread!(Encoding { number: None, format: Format::Sopp, passes: None }, |opcode, entry| {
        let Entry { number, format, passes, .. } = entry;
        let is_product = number.is_some() && opcode.info().matrix.is_some();
        assert!(passes.is_some() == is_product, "matrix products, and only they, have passes");
        let format = if let Some(format) = format { format } else { opcode.info().format };
        Encoding { number, format, passes }
    });

static MNEMONICS: [[Option<&str>; Opcode::COUNT]; Isa::COUNT] =
    spread!(None, |_opcode, entry| entry.mnemonic);

impl Opcode {
    #[inline]
    fn encoding(self, target: Target) -> &'static Encoding {
        &ENCODINGS[target.processor.isa as usize][self as usize]
    }

    /// Its number within its native format, if the target has it.
    #[inline]
    pub fn number(self, target: Target) -> Option<u16> {
        self.encoding(target).number
    }

    /// Its native format. Some opcodes are VOP2 on one generation and VOP3 on another.
    #[inline]
    pub fn format(self, target: Target) -> Format {
        self.encoding(target).format
    }

    /// For a matrix product, the issue slots until its pipeline takes the next one.
    #[inline]
    pub fn passes(self, target: Target) -> Option<u8> {
        self.encoding(target).passes
    }

    /// Its mnemonics in the instruction sets that have renamed it.
    pub(crate) fn other_names(self) -> impl Iterator<Item = &'static str> {
        MNEMONICS.iter().filter_map(move |mnemonics| mnemonics[self as usize])
    }

    /// Its mnemonic in the target's assembly.
    pub fn mnemonic(self, target: Target) -> &'static str {
        MNEMONICS[target.processor.isa as usize][self as usize].unwrap_or_else(|| self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_entry_repeats_what_it_would_inherit() {
        for (opcode, entries) in Opcode::ALL.iter().zip(ENTRIES) {
            for (index, &(isa, entry)) in entries.iter().enumerate() {
                let inherited = Isa::inherit(Entry::ABSENT, &entries[..index])[isa as usize];
                assert_ne!(entry, inherited, "{opcode:?} on {isa:?}");
            }
        }
    }
}
