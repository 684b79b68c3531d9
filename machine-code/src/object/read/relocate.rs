//! Applies the relocations that are relative, and keeps the others for [`CodeObject::image`].
//!
//! [`CodeObject::image`]: crate::object::CodeObject::image

use object::read::elf::{Rela, SectionHeader, SymbolTable};
use object::{LittleEndian as Le, SymbolIndex, elf};

use super::{Elf, LoadError, Reader};
use crate::object::Segment;
use crate::object::elf::RELATIVE64;
use crate::object::loaded::{Relocation, Stored};

pub(super) const ABS64: u32 = 3;
pub(super) const ABS32: u32 = 6;

/// What a relocated value is measured from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// Address 0, so the value depends on where the image is loaded.
    Image,
    /// The relocated bytes.
    Place,
    /// The relocated bytes, and it leads to the symbol's entry in the global offset table.
    Table,
}

/// How a relocation type computes its value, and which part of that it stores.
fn meaning(kind: elf::RelocationType) -> Option<(Origin, Stored)> {
    const ABS32_LO: u32 = 1;
    const ABS32_HI: u32 = 2;
    const REL32: u32 = 4;
    const REL64: u32 = 5;
    const GOTPCREL32_LO: u32 = 8;
    const GOTPCREL32_HI: u32 = 9;
    const REL32_LO: u32 = 10;
    const REL32_HI: u32 = 11;
    Some(match kind.0 {
        ABS32_LO | ABS32 => (Origin::Image, Stored::Low),
        ABS32_HI => (Origin::Image, Stored::High),
        other if other == ABS64 || kind == RELATIVE64 => (Origin::Image, Stored::Whole),
        REL32 | REL32_LO => (Origin::Place, Stored::Low),
        REL32_HI => (Origin::Place, Stored::High),
        REL64 => (Origin::Place, Stored::Whole),
        GOTPCREL32_LO => (Origin::Table, Stored::Low),
        GOTPCREL32_HI => (Origin::Table, Stored::High),
        _ => return None,
    })
}

/// The global offset table of a relocatable object.
struct OffsetTable {
    address: u64,
    entries: u64,
    /// What its last entry points to.
    last: Option<u64>,
}

impl OffsetTable {
    /// The address of an entry that points to `symbol`. The two halves of an address come one after
    /// the other, and share their entry.
    fn entry(&mut self, symbol: u64, relocations: &mut Vec<Relocation>) -> u64 {
        if self.last.replace(symbol) != Some(symbol) {
            let address = self.address + 8 * self.entries;
            relocations.push(Relocation { address, value: symbol, part: Stored::Whole });
            self.entries += 1;
        }
        self.address + 8 * (self.entries - 1)
    }
}

impl<'a> Reader<'a> {
    pub(super) fn relocate(&mut self) -> Result<(), LoadError> {
        let address = self.object.image_bytes().next_multiple_of(8);
        let mut table = OffsetTable { address, entries: 0, last: None };
        let mut symbols = SymbolTable::default();
        for section in self.sections.iter() {
            let Some(base) = self.patched_base(section) else { continue };
            self.spend(section.sh_size(Le) as usize)?;
            if symbols.section() != section.link(Le) {
                // Opening a symbol table goes through all the sections.
                self.spend(self.sections.len())?;
                symbols = self.sections.symbol_table_by_index(Le, self.file, section.link(Le))?;
            }
            for entry in section.rela(Le, self.file)?.map_or(&[][..], |(entries, _)| entries) {
                self.apply(entry, Some(entry.r_addend(Le)), base, &symbols, &mut table)?;
            }
            for &entry in section.rel(Le, self.file)?.map_or(&[][..], |(entries, _)| entries) {
                self.apply(&entry.into(), None, base, &symbols, &mut table)?;
            }
        }
        if table.entries > 0 {
            let size = 8 * table.entries;
            let segment =
                Segment { address, size, bytes: vec![], writable: false, executable: false };
            self.add_segment(segment, &[])?;
        }
        Ok(())
    }

    /// What the offsets of a section's relocations count from, if it has any that apply. The
    /// runtime applies only the dynamic ones of a shared object.
    fn patched_base(&self, section: &elf::SectionHeader64<Le>) -> Option<u64> {
        let patched = section.sh_info(Le) as usize;
        match &self.bases {
            _ if !matches!(section.sh_type(Le), elf::SHT_RELA | elf::SHT_REL) => None,
            Some(bases) => *bases.get(patched)?,
            None => (patched == 0).then_some(0),
        }
    }

    /// Applies one relocation. Without an addend of its own, it finds one in the relocated bytes.
    fn apply(
        &mut self,
        entry: &elf::Rela64<Le>,
        addend: Option<i64>,
        base: u64,
        symbols: &SymbolTable<'a, Elf>,
        table: &mut OffsetTable,
    ) -> Result<(), LoadError> {
        const OUTSIDE: LoadError = LoadError::Damaged("a relocation lies outside the image");
        let kind = entry.r_type(Le, false);
        if kind.0 == 0 {
            return Ok(());
        }
        let (origin, part) = meaning(kind).ok_or(LoadError::Relocation(kind.0))?;
        let mut symbol = match entry.r_sym(Le, false) {
            0 => 0,
            index => self.address(symbols.symbol(SymbolIndex(index as usize))?).unwrap_or(0),
        };
        if origin == Origin::Table {
            symbol = table.entry(symbol, &mut self.object.relocations);
        }
        let (address, size) = (base.wrapping_add(entry.r_offset(Le)), part.bytes().len());
        let segment = self.object.segment_index(address, size as u64).ok_or(OUTSIDE)?;
        let segment = &mut self.object.segments[segment];
        let start = (address - segment.address) as usize;
        let place = segment.bytes.get_mut(start..start + size).ok_or(OUTSIDE)?;
        let value = symbol.wrapping_add_signed(addend.unwrap_or_else(|| signed(place)));
        if origin == Origin::Image {
            self.object.relocations.push(Relocation { address, value, part });
        } else {
            place.copy_from_slice(&value.wrapping_sub(address).to_le_bytes()[part.bytes()]);
        }
        Ok(())
    }
}

/// Little-endian bytes as a signed number.
fn signed(bytes: &[u8]) -> i64 {
    let unsigned = bytes.iter().rfold(0, |high, &byte| high << 8 | i64::from(byte));
    let unused = 64 - 8 * bytes.len();
    unsigned << unused >> unused
}
