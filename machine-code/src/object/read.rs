//! From a file to a [`CodeObject`]. Damaged input gives an error, and what is allocated stays in
//! proportion to the file.
//!
//! A shared object is loaded by its segments, as the runtime does. A relocatable object is linked
//! on the spot: its sections are laid end to end, and a global offset table follows them.

use std::collections::HashMap;

use object::read::elf::{
    FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable,
};
use object::{LittleEndian as Le, SymbolIndex, elf};

use super::elf::{NOTE_METADATA, NOTE_OWNER, OS_ABI_HSA, RELATIVE64};
use super::loaded::{Relocation, segment_of};
use super::metadata::{self, Node};
use super::{
    CodeObject, Descriptor, Linkage, LoadedKernel, MAX_IMAGE_BYTES, Segment, Symbol, SymbolKind,
};
use crate::Target;

type Elf = elf::FileHeader64<Le>;

/// Why a file cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// It is no 64-bit little-endian ELF file, or its tables are damaged.
    #[error("not a readable ELF file: {0}")]
    Elf(#[from] object::Error),
    /// It is for another kind of machine.
    #[error("not an AMDGPU code object")]
    NotAmdgpu,
    /// It is for a processor that is not supported.
    #[error("unsupported processor (e_flags {0:#x})")]
    Processor(u32),
    /// Its version is not 4, 5 or 6.
    #[error("unsupported code object version {0}; expected 4, 5 or 6")]
    Version(u16),
    /// It has a kind of relocation that is not supported.
    #[error("unsupported relocation type {0}")]
    Relocation(u32),
    /// A key of its metadata is missing or has the wrong type.
    #[error("the metadata lacks a valid `{0}`")]
    Metadata(&'static str),
    /// Its parts do not fit together.
    #[error("damaged code object: {0}")]
    Damaged(&'static str),
}

fn ensure(condition: bool, otherwise: &'static str) -> Result<(), LoadError> {
    if condition { Ok(()) } else { Err(LoadError::Damaged(otherwise)) }
}

impl CodeObject {
    /// Reads a code object of version 4 to 6, or a relocatable AMDGPU object.
    pub fn parse(file: &[u8]) -> Result<Self, LoadError> {
        let header = Elf::parse(file)?;
        let relocatable = header.e_type(Le) == elf::ET_REL;
        if !header.is_little_endian()
            || header.e_machine(Le) != elf::EM_AMDGPU
            || !relocatable && header.e_type(Le) != elf::ET_DYN
        {
            return Err(LoadError::NotAmdgpu);
        }
        let version = u16::from(header.e_ident.abi_version) + 2;
        if header.e_ident.os_abi == OS_ABI_HSA && !(4..=6).contains(&version) {
            return Err(LoadError::Version(version));
        }
        let flags = header.e_flags(Le).0;
        let target = Target::from_elf_flags(flags).ok_or(LoadError::Processor(flags))?;
        let object = Self {
            target,
            segments: vec![],
            symbols: vec![],
            kernels: vec![],
            undefined: vec![],
            relocations: vec![],
        };
        let sections = header.sections(Le, file)?;
        let mut reader = Reader {
            file,
            sections,
            bases: None,
            allowance: 8 * file.len(),
            table: Vec::new(),
            object,
        };
        if relocatable {
            reader.place_sections()?
        } else {
            reader.load_segments(header)?
        }
        reader.read_symbols()?;
        reader.relocate()?;
        reader.read_kernels()?;
        Ok(reader.object)
    }
}

struct Reader<'a> {
    file: &'a [u8],
    sections: SectionTable<'a, Elf>,
    /// In a relocatable object, the address given to each loaded section.
    bases: Option<Vec<Option<u64>>>,
    /// How many more bytes may be taken from the file. Its tables may overlap, and so name the
    /// same bytes over and over.
    allowance: usize,
    /// The entries of the global offset table.
    table: Vec<u64>,
    object: CodeObject,
}

impl<'a> Reader<'a> {
    fn spend(&mut self, bytes: usize) -> Result<(), LoadError> {
        self.allowance =
            self.allowance.checked_sub(bytes).ok_or(LoadError::Damaged("its tables overlap"))?;
        Ok(())
    }

    fn end(&self) -> u64 {
        self.object.segments.last().map_or(0, |last| last.address + last.size)
    }

    fn add_segment(&mut self, segment: Segment, bytes: &[u8]) -> Result<(), LoadError> {
        self.spend(bytes.len())?;
        ensure(
            segment.address >= self.end() && bytes.len() as u64 <= segment.size,
            "its segments overlap",
        )?;
        ensure(
            segment.address.saturating_add(segment.size) <= 2 * MAX_IMAGE_BYTES,
            "its image is too large",
        )?;
        self.object.segments.push(Segment { bytes: bytes.to_vec(), ..segment });
        Ok(())
    }

    fn load_segments(&mut self, header: &Elf) -> Result<(), LoadError> {
        for segment in header
            .program_headers(Le, self.file)?
            .iter()
            .filter(|segment| segment.p_type(Le) == elf::PT_LOAD)
        {
            let bytes = segment
                .data(Le, self.file)
                .map_err(|_| LoadError::Damaged("a segment lies outside the file"))?;
            let [writable, executable] =
                [elf::PF_W, elf::PF_X].map(|flag| segment.p_flags(Le).0 & flag.0 != 0);
            let (address, size) = (segment.p_vaddr(Le), segment.p_memsz(Le));
            self.add_segment(
                Segment { address, size, bytes: vec![], writable, executable },
                bytes,
            )?;
        }
        Ok(())
    }

    fn place_sections(&mut self) -> Result<(), LoadError> {
        let mut bases = vec![None; self.sections.len()];
        for (index, section) in self.sections.iter().enumerate() {
            let flags = [elf::SHF_ALLOC, elf::SHF_WRITE, elf::SHF_EXECINSTR];
            if let [true, writable, executable] =
                flags.map(|flag| section.sh_flags(Le).0 & flag.0 != 0)
            {
                let address =
                    self.end().next_multiple_of(section.sh_addralign(Le).clamp(1, MAX_IMAGE_BYTES));
                let segment = Segment {
                    address,
                    size: section.sh_size(Le),
                    bytes: vec![],
                    writable,
                    executable,
                };
                self.add_segment(segment, section.data(Le, self.file)?)?;
                bases[index] = Some(address);
            }
        }
        self.bases = Some(bases);
        Ok(())
    }

    /// The address of a symbol that lies in a loaded section.
    fn address(&self, symbol: &elf::Sym64<Le>) -> Option<u64> {
        let section = symbol.st_shndx(Le).index().filter(|&index| index != 0)?;
        let base =
            self.bases.as_ref().map_or(Some(0), |bases| *bases.get(usize::from(section))?)?;
        Some(base.wrapping_add(symbol.st_value(Le)))
    }

    fn read_symbols(&mut self) -> Result<(), LoadError> {
        let full = self.sections.symbols(Le, self.file, elf::SHT_SYMTAB)?;
        let symbols = if full.is_empty() {
            self.sections.symbols(Le, self.file, elf::SHT_DYNSYM)?
        } else {
            full
        };
        for symbol in symbols.iter().skip(1) {
            let name = symbols.symbol_name(Le, symbol)?;
            self.spend(name.len())?;
            let name = String::from_utf8_lossy(name).into_owned();
            let kind = match symbol.st_type() {
                _ if symbol.is_undefined(Le) => {
                    self.object.undefined.push(name);
                    continue;
                }
                elf::STT_FUNC => SymbolKind::Function,
                elf::STT_OBJECT => SymbolKind::Data,
                _ => continue,
            };
            let Some(address) = self.address(symbol) else { continue };
            let size = symbol.st_size(Le);
            ensure(
                segment_of(&self.object.segments, address, size).is_some(),
                "a symbol lies outside the image",
            )?;
            let linkage = if symbol.is_local() { Linkage::Local } else { Linkage::Global };
            self.object.symbols.push(Symbol { name, address, size, kind, linkage });
        }
        self.object.symbols.sort_by_key(|symbol| symbol.address);
        Ok(())
    }

    fn relocate(&mut self) -> Result<(), LoadError> {
        let table_address = self.end().next_multiple_of(8);
        for section in self
            .sections
            .iter()
            .filter(|section| matches!(section.sh_type(Le), elf::SHT_RELA | elf::SHT_REL))
        {
            let patched = section.sh_info(Le) as usize;
            // The runtime applies only the dynamic relocations of a shared object.
            let base = self
                .bases
                .as_ref()
                .map_or((patched == 0).then_some(0), |bases| *bases.get(patched)?);
            let Some(base) = base else { continue };
            self.spend(section.sh_size(Le) as usize)?;
            self.spend(self.sections.len())?;
            let symbols = self.sections.symbol_table_by_index(Le, self.file, section.link(Le))?;
            for entry in section.rela(Le, self.file)?.map_or(&[][..], |(entries, _)| entries) {
                self.apply(entry, Some(entry.r_addend(Le)), base, &symbols, table_address)?;
            }
            for &entry in section.rel(Le, self.file)?.map_or(&[][..], |(entries, _)| entries) {
                self.apply(&entry.into(), None, base, &symbols, table_address)?;
            }
        }
        if !self.table.is_empty() {
            let size = 8 * self.table.len() as u64;
            self.add_segment(
                Segment {
                    address: table_address,
                    size,
                    bytes: vec![],
                    writable: false,
                    executable: false,
                },
                &[],
            )?;
            let entries = self.table.iter().zip((table_address..).step_by(8));
            self.object.relocations.extend(entries.map(|(&value, address)| Relocation {
                address,
                value,
                bytes: 0..8,
            }));
        }
        Ok(())
    }

    /// Applies one relocation. Without an addend of its own, it finds one in the relocated bytes.
    fn apply(
        &mut self,
        entry: &elf::Rela64<Le>,
        addend: Option<i64>,
        base: u64,
        symbols: &SymbolTable<'a, Elf>,
        table_address: u64,
    ) -> Result<(), LoadError> {
        let kind = entry.r_type(Le, false);
        if kind.0 == 0 {
            return Ok(());
        }
        let (origin, bytes) = meaning(kind).ok_or(LoadError::Relocation(kind.0))?;
        let mut symbol = match entry.r_sym(Le, false) {
            0 => 0,
            index => self.address(symbols.symbol(SymbolIndex(index as usize))?).unwrap_or(0),
        };
        if origin == Origin::Table {
            // The two halves of an address come one after the other, and share their entry.
            if self.table.last() != Some(&symbol) {
                self.table.push(symbol);
            }
            symbol = table_address + 8 * (self.table.len() as u64 - 1);
        }
        let address = base.wrapping_add(entry.r_offset(Le));
        let outside = LoadError::Damaged("a relocation lies outside the image");
        let segment = segment_of(&self.object.segments, address, bytes.len() as u64)
            .ok_or(outside.clone())?;
        let segment = &mut self.object.segments[segment];
        let start = (address - segment.address) as usize;
        let place = segment.bytes.get_mut(start..start + bytes.len()).ok_or(outside)?;
        let value = symbol.wrapping_add_signed(addend.unwrap_or_else(|| signed(place)));
        if origin == Origin::Image {
            self.object.relocations.push(Relocation { address, value, bytes });
        } else {
            place.copy_from_slice(&value.wrapping_sub(address).to_le_bytes()[bytes]);
        }
        Ok(())
    }

    fn metadata_note(&mut self) -> Result<Option<&'a [u8]>, LoadError> {
        for section in self.sections.iter() {
            let Some(mut notes) = section.notes(Le, self.file)? else { continue };
            self.spend(section.sh_size(Le) as usize)?;
            while let Some(note) = notes.next()? {
                if note.name() == NOTE_OWNER && note.n_type(Le) == NOTE_METADATA {
                    return Ok(Some(note.desc()));
                }
            }
        }
        Ok(None)
    }

    fn read_kernels(&mut self) -> Result<(), LoadError> {
        let Some(note) = self.metadata_note()? else { return Ok(()) };
        let note =
            metadata::parse(note).ok_or(LoadError::Damaged("the metadata is not MessagePack"))?;
        let object = &self.object;
        let symbols: HashMap<_, _> =
            object.symbols.iter().map(|symbol| (symbol.name.as_str(), symbol)).collect();
        let read = |node: Node| {
            let symbol = symbols.get(node.text(".symbol").map_err(LoadError::Metadata)?);
            let bytes = symbol
                .and_then(|symbol| Some((symbol.address, object.bytes(symbol).first_chunk()?)));
            let (descriptor_address, bytes) =
                bytes.ok_or(LoadError::Damaged("a kernel has no descriptor"))?;
            let (descriptor, launch) = Descriptor::decode(bytes, object.target);
            let entry = descriptor_address.wrapping_add_signed(launch.entry_offset);
            let in_code = segment_of(&object.segments, entry, 4)
                .is_some_and(|segment| object.segments[segment].executable);
            ensure(in_code, "a kernel's entry lies outside the code")?;
            let (kernel, reported) = node.kernel(descriptor).map_err(LoadError::Metadata)?;
            let name = node.text(".name").map_err(LoadError::Metadata)?.into();
            Ok(LoadedKernel { name, entry, descriptor_address, kernel, launch, reported })
        };
        let kernels: Vec<_> = Node::kernels(&note).map(read).collect::<Result<_, LoadError>>()?;
        let in_cu_mode =
            !kernels.is_empty() && kernels.iter().all(|kernel| !kernel.launch.wgp_mode);
        self.object.target.cumode = self.object.target.processor.workgroup_processors && in_cu_mode;
        self.object.kernels = kernels;
        Ok(())
    }
}

/// Little-endian bytes as a signed number.
fn signed(bytes: &[u8]) -> i64 {
    let unsigned = bytes.iter().rfold(0, |high, &byte| high << 8 | i64::from(byte));
    let unused = 64 - 8 * bytes.len();
    unsigned << unused >> unused
}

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

/// How a relocation type computes its value, and which of the value's bytes it stores.
fn meaning(kind: elf::RelocationType) -> Option<(Origin, std::ops::Range<usize>)> {
    const ABS32_LO: u32 = 1;
    const ABS32_HI: u32 = 2;
    const ABS64: u32 = 3;
    const REL32: u32 = 4;
    const REL64: u32 = 5;
    const ABS32: u32 = 6;
    const GOTPCREL32_LO: u32 = 8;
    const GOTPCREL32_HI: u32 = 9;
    const REL32_LO: u32 = 10;
    const REL32_HI: u32 = 11;
    Some(match kind.0 {
        ABS32_LO | ABS32 => (Origin::Image, 0..4),
        ABS32_HI => (Origin::Image, 4..8),
        other if other == ABS64 || kind == RELATIVE64 => (Origin::Image, 0..8),
        REL32 | REL32_LO => (Origin::Place, 0..4),
        REL32_HI => (Origin::Place, 4..8),
        REL64 => (Origin::Place, 0..8),
        GOTPCREL32_LO => (Origin::Table, 0..4),
        GOTPCREL32_HI => (Origin::Table, 4..8),
        _ => return None,
    })
}
