//! The ELF file round a linked program. Loaded sections lie at the file offset of their address.

use object::write::WritableBuffer;
use object::write::elf::{
    Encoder, FileHeader, FileHeaderLayout, ProgramHeader, Rel, SectionHeader, Sym,
};
use object::{LittleEndian, elf};

use super::link::{Area, Linked};
use super::metadata::descriptor_symbol;
use super::{Descriptor, Kernel, Linkage, Referent, dwarf};

pub(super) const OS_ABI_HSA: elf::OsAbi = elf::OsAbi(64);
pub(super) const NOTE_OWNER: &[u8] = b"AMDGPU";
pub(super) const NOTE_METADATA: elf::NoteType = elf::NoteType(32);
pub(super) const RELATIVE64: elf::RelocationType = elf::RelocationType(13);
const SEGMENT_COUNT: u32 = 5;
const NOTE_HEADER_BYTES: usize = 20;

/// The sections, in file order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Note,
    Dynsym,
    Hash,
    Dynstr,
    Relocations,
    Rodata,
    Text,
    Dynamic,
    Data,
    Bss,
    Symtab,
    Strtab,
    Shstrtab,
    DebugAbbrev,
    DebugInfo,
    DebugLine,
}

const SECTION_NAMES: &str = "\0.note\0.dynsym\0.hash\0.dynstr\0.rela.dyn\0.rodata\0.text\0.dynamic\0.data\0.bss\0.symtab\0.strtab\0.shstrtab\0.debug_abbrev\0.debug_info\0.debug_line\0";
const SECTION_COUNT: usize = Section::DebugLine as usize + 1;
const DEBUG: [Section; 3] = [Section::DebugAbbrev, Section::DebugInfo, Section::DebugLine];
/// The section of each [`Area`].
const AREAS: [Section; 4] = [Section::Rodata, Section::Text, Section::Data, Section::Bss];

/// The sections that the file lists. Those with nothing in them are left out, as a linker would.
#[derive(Clone, Copy)]
struct Listed([bool; SECTION_COUNT]);

impl Listed {
    fn new(symbols: &Symbols, relocations: u64, has_lines: bool) -> Self {
        let mut listed = [true; SECTION_COUNT];
        for section in [Section::Rodata, Section::Data, Section::Bss] {
            listed[section as usize] =
                symbols.list.iter().any(|symbol| AREAS[symbol.area as usize] == section);
        }
        listed[Section::Relocations as usize] = relocations > 0;
        listed[DEBUG[0] as usize..].fill(has_lines);
        Self(listed)
    }

    /// A section's number in the file, which starts with the null section.
    fn index(self, section: Section) -> u32 {
        self.0[..=section as usize].iter().map(|&listed| u32::from(listed)).sum()
    }
}

struct Symbol {
    name: u32,
    hash: u32,
    linkage: Linkage,
    area: Area,
    offset: u64,
    size: u64,
}

/// The symbols, local ones first, and the names that both symbol tables share.
struct Symbols {
    list: Vec<Symbol>,
    names: Vec<u8>,
    locals: usize,
}

impl Symbols {
    fn of(linked: &Linked) -> Self {
        let mut symbols = Self { list: Vec::new(), names: vec![0], locals: 0 };
        let placement = &linked.placement;
        for (index, function) in linked.program.functions.iter().enumerate() {
            let (entry, size) = (placement.functions[index], linked.code[index].bytes());
            symbols.add(&function.name, function.visibility(), Area::Text, entry, size);
            if function.kernel.is_some() {
                let (name, offset) =
                    (descriptor_symbol(&function.name), placement.descriptors[index]);
                symbols.add(
                    &name,
                    Linkage::Global,
                    Area::Constants,
                    offset,
                    Descriptor::BYTES as u64,
                );
            }
        }
        for (data, &(area, offset)) in linked.program.data.iter().zip(&placement.data) {
            symbols.add(&data.name, data.linkage, area, offset, data.size);
        }
        for alias in &linked.program.aliases {
            let (area, bytes) = linked.extent(alias);
            let offset = linked.address(alias.referent, [0; 4]) + bytes.start;
            symbols.add(&alias.name, Linkage::Global, area, offset, bytes.end - bytes.start);
        }
        symbols.list.sort_by_key(|symbol| symbol.linkage == Linkage::Global);
        symbols.locals = symbols.list.partition_point(|symbol| symbol.linkage == Linkage::Local);
        symbols
    }

    fn add(&mut self, name: &str, linkage: Linkage, area: Area, offset: u64, size: u64) {
        let start = self.names.len();
        self.names.extend_from_slice(name.as_bytes());
        self.list.push(Symbol {
            name: start as u32,
            hash: elf::hash(name.as_bytes()),
            linkage,
            area,
            offset,
            size,
        });
        self.names.push(0);
    }

    fn globals(&self) -> &[Symbol] {
        &self.list[self.locals..]
    }
}

struct Writer<'a> {
    encoder: Encoder<LittleEndian>,
    linked: &'a Linked<'a>,
    symbols: Symbols,
    metadata: Vec<u8>,
    debug: [Vec<u8>; 3],
    relocations: u64,
    listed: Listed,
    sections: [SectionHeader; SECTION_COUNT],
}

pub(super) fn write(linked: &Linked) -> Vec<u8> {
    let symbols = Symbols::of(linked);
    let relocations = linked.program.data.iter().map(|data| data.pointers.len() as u64).sum();
    let mut writer = Writer {
        listed: Listed::new(&symbols, relocations, linked.lines.is_some()),
        encoder: Encoder::new(LittleEndian, true, elf::EM_AMDGPU),
        linked,
        symbols,
        metadata: linked.program.metadata(),
        debug: Default::default(),
        relocations,
        sections: Default::default(),
    };
    if let Some(lines) = linked.lines {
        // These sections come last, so their sizes do not move the code.
        writer.lay_out();
        writer.debug = dwarf::sections(linked, lines, writer.section(Section::Text).sh_addr);
    }
    let layout = writer.lay_out();
    let size =
        layout.e_shoff + u64::from(layout.section_num) * writer.encoder.section_header_size();
    let mut file = vec![0; size as usize];
    writer.headers(&mut file, &layout);
    writer.tables(&mut file);
    linked.fill(&mut file, writer.starts());
    file
}

impl Writer<'_> {
    fn section(&self, section: Section) -> &SectionHeader {
        &self.sections[section as usize]
    }

    fn starts(&self) -> [u64; 4] {
        AREAS.map(|section| self.section(section).sh_addr)
    }

    fn section_names(&self) -> &'static [u8] {
        let debug = SECTION_NAMES.find(".debug").filter(|_| self.linked.lines.is_none());
        &SECTION_NAMES.as_bytes()[..debug.unwrap_or(SECTION_NAMES.len())]
    }

    fn dynamic_entries(&self) -> impl Iterator<Item = (elf::DynamicTag, u64)> {
        let [symbols, names, hash, relocations] =
            [Section::Dynsym, Section::Dynstr, Section::Hash, Section::Relocations]
                .map(|section| self.section(section));
        let entries = [
            (elf::DT_RELA, relocations.sh_addr),
            (elf::DT_RELASZ, relocations.sh_size),
            (elf::DT_RELAENT, relocations.sh_entsize),
            (elf::DT_SYMTAB, symbols.sh_addr),
            (elf::DT_SYMENT, symbols.sh_entsize),
            (elf::DT_STRTAB, names.sh_addr),
            (elf::DT_STRSZ, names.sh_size),
            (elf::DT_HASH, hash.sh_addr),
            (elf::DT_NULL, 0),
        ];
        entries.into_iter().skip(if self.relocations == 0 { 3 } else { 0 })
    }

    /// The headers and sizes of the sections, in the order of [`Section`].
    fn unplaced_sections(&self) -> [(SectionHeader, u64); SECTION_COUNT] {
        let encoder = self.encoder;
        let loaded = |sh_type, flags, sh_addralign| SectionHeader {
            sh_type,
            sh_flags: elf::SHF_ALLOC | flags,
            sh_addralign,
            ..Default::default()
        };
        let (none, sizes) = (elf::SectionFlags(0), self.linked.placement.sizes);
        let area = |area: Area, sh_type, flags| {
            (loaded(sh_type, flags, Kernel::ENTRY_ALIGNMENT), sizes[area as usize])
        };
        let (dynsym, dynstr) =
            (self.listed.index(Section::Dynsym), self.listed.index(Section::Dynstr));
        let dynamic_symbols = self.symbols.globals().len() as u32 + 1;
        let names = self.symbols.names.len() as u64;
        let relocations = SectionHeader {
            sh_flags: elf::SHF_ALLOC,
            sh_link: dynsym,
            ..encoder.relocation_section_header(true)
        };
        let symtab = encoder.symtab_section_header(
            self.listed.index(Section::Strtab),
            self.symbols.locals as u32 + 1,
        );
        let debug = |index: usize| {
            let header = loaded(elf::SHT_PROGBITS, none, 1);
            (SectionHeader { sh_flags: none, ..header }, self.debug[index].len() as u64)
        };
        [
            (
                loaded(elf::SHT_NOTE, none, 4),
                (NOTE_HEADER_BYTES + self.metadata.len().next_multiple_of(4)) as u64,
            ),
            (
                encoder.dynsym_section_header(dynstr, 1),
                u64::from(dynamic_symbols) * encoder.sym_size(),
            ),
            (
                encoder.hash_section_header(dynsym),
                encoder.hash_size(dynamic_symbols, dynamic_symbols),
            ),
            (encoder.dynstr_section_header(), names),
            (relocations, self.relocations * encoder.rel_size(true)),
            area(Area::Constants, elf::SHT_PROGBITS, none),
            area(Area::Text, elf::SHT_PROGBITS, elf::SHF_EXECINSTR),
            (
                encoder.dynamic_section_header(dynstr),
                self.dynamic_entries().count() as u64 * encoder.dyn_size(),
            ),
            area(Area::Variables, elf::SHT_PROGBITS, elf::SHF_WRITE),
            area(Area::Zeros, elf::SHT_NOBITS, elf::SHF_WRITE),
            (symtab, (self.symbols.list.len() as u64 + 1) * encoder.sym_size()),
            (encoder.strtab_section_header(), names),
            (encoder.strtab_section_header(), self.section_names().len() as u64),
            debug(0),
            debug(1),
            debug(2),
        ]
    }

    fn lay_out(&mut self) -> FileHeaderLayout {
        let e_phoff = self.encoder.file_header_size();
        let mut end = e_phoff + u64::from(SEGMENT_COUNT) * self.encoder.program_header_size();
        let names = SECTION_NAMES.match_indices('\0').map(|(before, _)| before as u32 + 1);
        for (index, ((header, sh_size), sh_name)) in
            self.unplaced_sections().into_iter().zip(names).enumerate()
        {
            let sh_offset = end.next_multiple_of(header.sh_addralign);
            let sh_addr = if header.sh_flags.0 & elf::SHF_ALLOC.0 == 0 { 0 } else { sh_offset };
            end = sh_offset + if header.sh_type == elf::SHT_NOBITS { 0 } else { sh_size };
            self.sections[index] = SectionHeader { sh_name, sh_offset, sh_addr, sh_size, ..header };
        }
        FileHeaderLayout {
            e_phoff,
            segment_num: SEGMENT_COUNT,
            e_shoff: end.next_multiple_of(8),
            section_num: self.listed.index(Section::DebugLine) + 1,
            shstrtab_index: self.listed.index(Section::Shstrtab),
        }
    }

    /// A segment from `start` to the end of the section `last`.
    fn segment(
        &self,
        p_type: elf::ProgramType,
        p_flags: elf::ProgramFlags,
        start: u64,
        last: Section,
    ) -> ProgramHeader {
        let last = self.section(last);
        let p_memsz = last.sh_addr + last.sh_size - start;
        let p_filesz = if last.sh_type == elf::SHT_NOBITS { last.sh_addr - start } else { p_memsz };
        let p_align = last.sh_addralign;
        ProgramHeader {
            p_type,
            p_flags,
            p_offset: start,
            p_vaddr: start,
            p_paddr: start,
            p_filesz,
            p_memsz,
            p_align,
        }
    }

    fn headers(&self, file: &mut [u8], layout: &FileHeaderLayout) {
        let header = FileHeader {
            os_abi: OS_ABI_HSA,
            abi_version: self.linked.program.target.processor.code_object_version() - 2,
            e_type: elf::ET_DYN,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(self.linked.program.target.elf_flags()),
        };
        let out = &mut &mut *file;
        self.encoder.file_header(out, &header, layout).expect("a few segments fit in the header");
        let start = |section| self.section(section).sh_addr;
        let segments: [_; SEGMENT_COUNT as usize] = [
            self.segment(elf::PT_LOAD, elf::PF_R, 0, Section::Rodata),
            self.segment(elf::PT_LOAD, elf::PF_R | elf::PF_X, start(Section::Text), Section::Text),
            self.segment(
                elf::PT_LOAD,
                elf::PF_R | elf::PF_W,
                start(Section::Dynamic),
                Section::Bss,
            ),
            self.segment(
                elf::PT_DYNAMIC,
                elf::PF_R | elf::PF_W,
                start(Section::Dynamic),
                Section::Dynamic,
            ),
            self.segment(elf::PT_NOTE, elf::PF_R, start(Section::Note), Section::Note),
        ];
        segments.iter().for_each(|segment| self.encoder.program_header(out, segment));

        let out = &mut &mut file[layout.e_shoff as usize..];
        self.encoder.null_section_header(out, layout);
        for (section, _) in self.sections.iter().zip(self.listed.0).filter(|&(_, listed)| listed) {
            self.encoder.section_header(out, section);
        }
    }

    fn contents<'f>(&self, file: &'f mut [u8], section: Section) -> &'f mut [u8] {
        let header = self.section(section);
        &mut file[header.sh_offset as usize..][..header.sh_size as usize]
    }

    fn tables(&self, file: &mut [u8]) {
        let (encoder, globals) = (self.encoder, self.symbols.globals());
        let note = &mut self.contents(file, Section::Note);
        for word in [NOTE_OWNER.len() as u32 + 1, self.metadata.len() as u32, NOTE_METADATA.0] {
            note.write_bytes(&word.to_le_bytes());
        }
        [NOTE_OWNER, &[0; 2], &self.metadata].into_iter().for_each(|bytes| note.write_bytes(bytes));

        self.symbol_table(self.contents(file, Section::Dynsym), globals);
        self.symbol_table(self.contents(file, Section::Symtab), &self.symbols.list);
        let count = globals.len() as u32 + 1;
        let hash = |index: u32| Some(globals[index.checked_sub(1)? as usize].hash);
        encoder.hash_table(&mut self.contents(file, Section::Hash), count, count, hash);
        self.contents(file, Section::Dynstr).copy_from_slice(&self.symbols.names);
        self.contents(file, Section::Strtab).copy_from_slice(&self.symbols.names);
        self.contents(file, Section::Shstrtab).copy_from_slice(self.section_names());
        for (section, bytes) in DEBUG.into_iter().zip(&self.debug) {
            self.contents(file, section).copy_from_slice(bytes);
        }

        let dynamic = &mut self.contents(file, Section::Dynamic);
        for (tag, value) in self.dynamic_entries() {
            encoder.dynamic(dynamic, tag, value).expect("every tag fits in 64 bits");
        }
        let relocations = &mut self.contents(file, Section::Relocations);
        let address = |referent| self.linked.address(referent, self.starts());
        for (index, data) in self.linked.program.data.iter().enumerate() {
            for pointer in &data.pointers {
                let r_offset = address(Referent::Data(index as u32)) + pointer.offset;
                let r_addend = pointer.addend.wrapping_add_unsigned(address(pointer.referent));
                encoder.relocation(
                    relocations,
                    true,
                    &Rel { r_offset, r_sym: 0, r_type: RELATIVE64, r_addend },
                );
            }
        }
    }

    fn symbol_table(&self, mut out: &mut [u8], symbols: &[Symbol]) {
        self.encoder.null_symbol(&mut out);
        for symbol in symbols {
            let section = AREAS[symbol.area as usize];
            let kind = if symbol.area == Area::Text { elf::STT_FUNC } else { elf::STT_OBJECT };
            let (binding, visibility) = match symbol.linkage {
                Linkage::Local => (elf::STB_LOCAL, elf::STV_DEFAULT),
                Linkage::Global => (elf::STB_GLOBAL, elf::STV_PROTECTED),
            };
            let entry = Sym {
                section: Some(self.listed.index(section)),
                st_name: symbol.name,
                st_info: elf::SymbolInfo::new(binding, kind),
                st_other: elf::SymbolOther(0).with_visibility(visibility),
                st_shndx: elf::SHN_UNDEF,
                st_value: self.section(section).sh_addr + symbol.offset,
                st_size: symbol.size,
            };
            self.encoder.symbol(&mut out, &entry);
        }
    }
}
