//! From a file to a [`CodeObject`]. Damaged input gives an error, and what is allocated stays in
//! proportion to the file.
//!
//! A shared object is loaded by its segments, as the runtime does. A relocatable object is linked
//! on the spot: its sections are laid end to end, and a global offset table follows them.

mod lines;
mod relocate;

use std::collections::HashMap;

use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as Le, elf};

use super::elf::{NOTE_METADATA, NOTE_OWNER, OS_ABI_HSA};
use super::metadata::{self, Node};
use super::{
    CodeObject, Descriptor, Linkage, LoadedKernel, MAX_IMAGE_BYTES, Segment, Symbol, SymbolKind,
};
use crate::Target;

type Elf = elf::FileHeader64<Le>;

const MAX_SYMBOLS: u64 = 1 << 20;
const MAX_PRINTF_FORMATS: u64 = 1 << 20;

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
    /// It is past a limit.
    #[error("the code object has more than {most} {what}")]
    TooLarge {
        /// The limit.
        most: u64,
        /// What is counted.
        what: &'static str,
    },
}

fn ensure(condition: bool, otherwise: &'static str) -> Result<(), LoadError> {
    if condition { Ok(()) } else { Err(LoadError::Damaged(otherwise)) }
}

fn limit(count: u64, most: u64, what: &'static str) -> Result<(), LoadError> {
    if count <= most { Ok(()) } else { Err(LoadError::TooLarge { most, what }) }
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
            printf_formats: vec![],
            undefined: vec![],
            relocations: vec![],
            lines: Default::default(),
        };
        let sections = header.sections(Le, file)?;
        let mut reader = Reader { file, sections, bases: None, allowance: 2 * file.len(), object };
        if relocatable {
            reader.place_sections()?
        } else {
            reader.load_segments(header)?
        }
        reader.read_symbols()?;
        reader.relocate()?;
        reader.read_kernels()?;
        reader.object.lines = reader.read_lines().unwrap_or_default();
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
    object: CodeObject,
}

impl Reader<'_> {
    fn spend(&mut self, bytes: usize) -> Result<(), LoadError> {
        let spent = LoadError::Damaged("its tables overlap, or its names are not UTF-8");
        self.allowance = self.allowance.checked_sub(bytes).ok_or(spent)?;
        Ok(())
    }

    fn add_segment(&mut self, segment: Segment, bytes: &[u8]) -> Result<(), LoadError> {
        self.spend(bytes.len())?;
        ensure(
            segment.address >= self.object.image_bytes() && bytes.len() as u64 <= segment.size,
            "its segments overlap",
        )?;
        limit(segment.address.saturating_add(segment.size), 2 * MAX_IMAGE_BYTES, "bytes of image")?;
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
                let address = self
                    .object
                    .image_bytes()
                    .next_multiple_of(section.sh_addralign(Le).clamp(1, MAX_IMAGE_BYTES));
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
        limit(symbols.len() as u64, MAX_SYMBOLS, "symbols")?;
        for symbol in symbols.iter().skip(1) {
            let name = String::from_utf8_lossy(symbols.symbol_name(Le, symbol)?).into_owned();
            self.spend(name.len())?;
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
                self.object.segment(address, size).is_some(),
                "a symbol lies outside the image",
            )?;
            let linkage = if symbol.is_local() { Linkage::Local } else { Linkage::Global };
            self.object.symbols.push(Symbol { name, address, size, kind, linkage });
        }
        self.object.symbols.sort_by_key(|symbol| symbol.address);
        Ok(())
    }

    /// A linker leaves one note for each object that it was given.
    fn read_kernels(&mut self) -> Result<(), LoadError> {
        let mut metadata = Vec::new();
        for section in self.sections.iter() {
            let Some(mut notes) = section.notes(Le, self.file)? else { continue };
            self.spend(section.sh_size(Le) as usize)?;
            while let Some(note) = notes.next()? {
                if note.name() == NOTE_OWNER && note.n_type(Le) == NOTE_METADATA {
                    metadata.push(note.desc());
                }
            }
        }
        let object = &self.object;
        let symbols = object.symbols.iter().map(|symbol| (symbol.name.as_str(), symbol)).collect();
        let (mut kernels, mut printf_formats) = (Vec::new(), Vec::new());
        for note in metadata {
            printf_formats.extend(metadata::read(note, |node| {
                read_kernel(node, object, &symbols).map(|kernel| kernels.push(kernel))
            })?);
            limit(printf_formats.len() as u64, MAX_PRINTF_FORMATS, "printf formats")?;
        }
        self.object.printf_formats = printf_formats;
        let in_cu_mode =
            !kernels.is_empty() && kernels.iter().all(|kernel| !kernel.launch.wgp_mode);
        self.object.target.cumode = self.object.target.processor.workgroup_processors && in_cu_mode;
        if !kernels.is_empty() && kernels.iter().all(|kernel| kernel.launch.wave_size == 64) {
            self.object.target.wave = crate::WaveSize::Wave64;
        }
        self.object.kernels = kernels;
        Ok(())
    }
}

fn read_kernel(
    node: Node,
    object: &CodeObject,
    symbols: &HashMap<&str, &Symbol>,
) -> Result<LoadedKernel, LoadError> {
    const MISSING: LoadError = LoadError::Damaged("a kernel has no descriptor");
    let symbol = symbols.get(node.text(".symbol")?).ok_or(MISSING)?;
    let bytes = object.bytes(symbol).first_chunk().ok_or(MISSING)?;
    let (descriptor, launch) = Descriptor::decode(bytes, object.target);
    let entry = symbol.address.wrapping_add_signed(launch.entry_offset);
    let in_code = object.segment(entry, 4).is_some_and(|segment| segment.executable);
    ensure(in_code, "a kernel's entry lies outside the code")?;
    let (kernel, reported) = node.kernel(descriptor)?;
    let name = node.text(".name")?.into();
    Ok(LoadedKernel { name, entry, descriptor_address: symbol.address, kernel, launch, reported })
}
