//! Reads `.debug_line`. A loader needs none of it, so one that is damaged or too large is ignored.

use std::borrow::Cow;
use std::collections::HashMap;

use gimli::{
    AttributeValue, DebugLine, DebugLineOffset, EndianSlice, LineProgramHeader, LittleEndian,
};
use object::read::elf::{Rela, SectionHeader, Sym};
use object::{LittleEndian as Le, SymbolIndex, elf};

use super::Reader;
use super::relocate::{ABS32, ABS64};
use crate::object::lines::{LoadedLines, LoadedRow};

const MAX_SECTION_BYTES: usize = 1 << 24;
const MAX_ROWS: usize = 1 << 21;
const MAX_FILES: usize = 1 << 12;
/// Of a directory, and of a name in it.
const MAX_PATH_BYTES: usize = 1024;

type Slice<'a> = EndianSlice<'a, LittleEndian>;

impl<'a> Reader<'a> {
    pub(super) fn read_lines(&self) -> Option<LoadedLines> {
        let bytes = self.relocated_line_section()?;
        let section = DebugLine::new(&bytes, LittleEndian);
        let (mut lines, mut offset) = (LoadedLines::default(), 0);
        while offset < bytes.len() {
            let program = section.program(DebugLineOffset(offset), 8, None, None).ok()?;
            let header = program.header();
            offset += usize::from(header.format().initial_length_size()) + header.unit_length();
            let (mut rows, mut files) = (program.rows(), HashMap::new());
            while let Some((header, row)) = rows.next_row().ok()? {
                let file = *files.entry(row.file_index()).or_insert_with(|| {
                    lines.files.push(self.path(header, row.file_index())?);
                    Some(lines.files.len() as u32 - 1)
                });
                let line = row.line().filter(|_| file.is_some() && !row.end_sequence());
                let column = match row.column() {
                    gimli::ColumnType::Column(column) => column.get(),
                    gimli::ColumnType::LeftEdge => 0,
                };
                let [line, column] = [line.map_or(0, u64::from), column]
                    .map(|number| number.try_into().unwrap_or_default());
                let (address, file) = (row.address(), file.unwrap_or_default());
                // Of several rows for one address, the last describes its instruction.
                lines.rows.pop_if(|last| last.address == address);
                lines.rows.push(LoadedRow { address, file, line, column });
                if lines.rows.len() > MAX_ROWS || lines.files.len().max(files.len()) > MAX_FILES {
                    return None;
                }
            }
        }
        // One sequence may start where another ends.
        lines.rows.sort_by_key(|row| (row.address, row.line != 0));
        Some(lines)
    }

    fn named_section(&self, name: &str) -> Option<(usize, &'a [u8])> {
        let (index, section) = self.sections.section_by_name(Le, name.as_bytes())?;
        let is_plain = section.sh_flags(Le).0 & elf::SHF_COMPRESSED.0 == 0;
        Some((index.0, section.data(Le, self.file).ok().filter(|_| is_plain)?))
    }

    fn relocated_line_section(&self) -> Option<Cow<'a, [u8]>> {
        let (index, bytes) = self.named_section(".debug_line")?;
        let mut bytes = Cow::from(Some(bytes).filter(|bytes| bytes.len() <= MAX_SECTION_BYTES)?);
        let table = self.sections.iter().find(|section| {
            section.sh_type(Le) == elf::SHT_RELA && section.sh_info(Le) as usize == index
        });
        let Some(table) = table.filter(|_| self.bases.is_some()) else { return Some(bytes) };
        let (entries, link) = table.rela(Le, self.file).ok()??;
        let symbols = self.sections.symbol_table_by_index(Le, self.file, link).ok()?;
        for entry in entries {
            let symbol = symbols.symbol(SymbolIndex(entry.r_sym(Le, false) as usize)).ok()?;
            let start = self.address(symbol).unwrap_or(symbol.st_value(Le));
            let value = start.wrapping_add_signed(entry.r_addend(Le)).to_le_bytes();
            let value = match entry.r_type(Le, false).0 {
                ABS64 => &value[..],
                ABS32 => &value[..4],
                _ => return None,
            };
            let place = bytes.to_mut().get_mut(entry.r_offset(Le).try_into().ok()?..)?;
            place.get_mut(..value.len())?.copy_from_slice(value);
        }
        Some(bytes)
    }

    fn path(&self, header: &LineProgramHeader<Slice>, index: u64) -> Option<String> {
        let file = header.file(index)?;
        let name = self.string(file.path_name())?;
        let directory = file.directory(header).and_then(|directory| self.string(directory));
        match directory.filter(|directory| !directory.is_empty() && !name.starts_with('/')) {
            Some(directory) => Some(format!("{}/{name}", directory.trim_end_matches('/'))),
            None => Some(name),
        }
    }

    fn string(&self, value: AttributeValue<Slice>) -> Option<String> {
        let in_section = |name, offset| self.named_section(name)?.1.get(offset..);
        let bytes = match value {
            AttributeValue::String(text) => text.slice(),
            AttributeValue::DebugLineStrRef(offset) => in_section(".debug_line_str", offset.0)?,
            AttributeValue::DebugStrRef(offset) => in_section(".debug_str", offset.0)?,
            _ => return None,
        };
        let text = bytes[..bytes.len().min(MAX_PATH_BYTES)].split(|&byte| byte == 0).next()?;
        Some(String::from_utf8_lossy(text).into_owned())
    }
}
