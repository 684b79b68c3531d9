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

#[allow(long_running_const_eval, reason = "it ends with the table")]
pub(super) static ENCODINGS: [[Encoding; Opcode::COUNT]; Isa::COUNT] = {
    let absent = Encoding { number: None, format: Format::Sopp, passes: None };
    let mut encodings = [[absent; Opcode::COUNT]; Isa::COUNT];
    let mut index = 0;
    while index < Opcode::COUNT {
        let (entries, info) =
            (Isa::inherit(Entry::ABSENT, ENTRIES[index]), Opcode::ALL[index].info());
        let mut isa = 0;
        while isa < Isa::COUNT {
            let Entry { number, format, passes, .. } = entries[isa];
            let is_product = number.is_some() && info.matrix.is_some();
            assert!(passes.is_some() == is_product, "matrix products, and only they, have passes");
            let format = if let Some(format) = format { format } else { info.format };
            encodings[isa][index] = Encoding { number, format, passes };
            isa += 1;
        }
        index += 1;
    }
    encodings
};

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
        ENTRIES[self as usize].iter().filter_map(|(_, entry)| entry.mnemonic)
    }

    /// Its mnemonic in the target's assembly.
    pub fn mnemonic(self, target: Target) -> &'static str {
        let entry_of = |isa| ENTRIES[self as usize].iter().find(|entry| entry.0 == isa);
        let nearest = target.processor.isa.lineage().find_map(entry_of);
        nearest.and_then(|(_, entry)| entry.mnemonic).unwrap_or_else(|| self.name())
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
