//! A [`LineTable`] as DWARF 4, with the one compile unit that tools need to find it.

use std::fmt::{self, Display, Formatter};

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, Sections,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};

use super::link::{Area, Linked};
use super::verify::malformed;
use super::{LineRow, LineTable, Program, WriteError};
use crate::{Form, offsets};

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };
const PRODUCER: &str = "halfwave";

impl LineTable {
    /// Checks that the table can describe `program`.
    pub(super) fn verify(&self, program: &Program) -> Result<(), WriteError> {
        let is_path = |path: &String| !path.is_empty() && !path.contains('\0');
        if self.functions.len() != program.functions.len() || !self.files.iter().all(is_path) {
            return Err(malformed("the line table", "a wrong path or number of functions"));
        }
        for (function, rows) in program.functions.iter().zip(&self.functions) {
            let is_sound = |row: &LineRow| {
                let inst = function.code.get(row.inst as usize);
                inst.is_some_and(|inst| inst.form != Form::DualY)
                    && (row.file as usize) < self.files.len()
            };
            if !rows.iter().all(is_sound) || !rows.is_sorted_by(|a, b| a.inst < b.inst) {
                return Err(malformed(&function.name, "a wrong row of the line table"));
            }
        }
        Ok(())
    }

    /// The name of the compile unit.
    fn name(&self) -> &str {
        self.files.first().map_or(PRODUCER, String::as_str)
    }
}

/// `.debug_abbrev`, `.debug_info` and `.debug_line`, for code that starts at `text`.
pub(super) fn sections(linked: &Linked, table: &LineTable, text: u64) -> [Vec<u8>; 3] {
    let string = |text: &str| AttributeValue::String(text.into());
    let mut dwarf = DwarfUnit::new(ENCODING);
    dwarf.unit.line_program = line_program(linked, table, text);
    let root = dwarf.unit.root();
    dwarf.unit.get_mut(root).set(gimli::DW_AT_producer, string(PRODUCER));
    let mut entries = vec![(root, table.name(), text, linked.placement.sizes[Area::Text as usize])];
    for (index, function) in linked.program.functions.iter().enumerate() {
        let id = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
        let start = text + linked.placement.functions[index];
        entries.push((id, &function.name, start, linked.code[index].bytes()));
    }
    for (id, name, start, bytes) in entries {
        let entry = dwarf.unit.get_mut(id);
        entry.set(gimli::DW_AT_name, string(name));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(start)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(bytes));
    }
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    dwarf.write(&mut sections).expect("addresses are constants, and an image is under 4 GiB");
    [sections.debug_abbrev.take(), sections.debug_info.take(), sections.debug_line.take()]
}

fn line_program(linked: &Linked, table: &LineTable, text: u64) -> LineProgram {
    let string = |text: &str| LineString::String(text.into());
    let steps = LineEncoding { minimum_instruction_length: 4, ..LineEncoding::default() };
    let mut lines = LineProgram::new(ENCODING, steps, string(""), None, string(table.name()), None);
    let directory = lines.default_directory();
    let files: Vec<_> =
        table.files.iter().map(|path| lines.add_file(string(path), directory, None)).collect();
    for (index, rows) in table.functions.iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
        let offsets = offsets(&linked.program.functions[index].code, linked.program.target);
        lines.begin_sequence(Some(Address::Constant(text + linked.placement.functions[index])));
        for &LineRow { inst, file, line, column } in rows {
            let row = lines.row();
            row.address_offset = 4 * u64::from(offsets[inst as usize]);
            (row.file, row.line, row.column) = (files[file as usize], line.into(), column.into());
            lines.generate_row();
        }
        lines.end_sequence(linked.code[index].bytes());
    }
    lines
}

/// A path as a string of the assembler's.
fn quoted(path: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str("\"")?;
        path.bytes().try_for_each(|byte| match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => write!(f, "{}", char::from(byte)),
            _ => write!(f, "\\{byte:03o}"),
        })?;
        f.write_str("\"")
    })
}

/// The directives that come before the code. `prefix` starts every label.
pub(super) fn open_assembly(f: &mut Formatter<'_>, table: &LineTable, prefix: &str) -> fmt::Result {
    for (number, path) in (1..).zip(&table.files) {
        writeln!(f, "    .file {number} {}", quoted(path))?;
    }
    writeln!(f, "{prefix}text_start:")
}

/// The directive that comes before the first instruction of `row`.
pub(super) fn location(&LineRow { file, line, column, .. }: &LineRow) -> String {
    // The assembler has 16 bits for a column.
    format!(".loc {} {line} {}", file + 1, u16::try_from(column).unwrap_or_default())
}

/// What comes after the code: the compile unit, since the assembler makes only `.debug_line`.
pub(super) fn close_assembly(
    f: &mut Formatter<'_>,
    table: &LineTable,
    prefix: &str,
) -> fmt::Result {
    let attributes = [
        (gimli::DW_AT_name, gimli::DW_FORM_string, format!(".asciz {}", quoted(table.name()))),
        (gimli::DW_AT_stmt_list, gimli::DW_FORM_sec_offset, format!(".long {prefix}lines")),
        (gimli::DW_AT_low_pc, gimli::DW_FORM_addr, format!(".quad {prefix}text_start")),
        (gimli::DW_AT_high_pc, gimli::DW_FORM_addr, format!(".quad {prefix}text_end")),
    ];
    let section = |name| format!("\n    .section .debug_{name},\"\",@progbits");
    writeln!(f, "{prefix}text_end:\n{}\n{prefix}abbreviations:", section("abbrev"))?;
    writeln!(f, "    .byte 1, {}, {}", gimli::DW_TAG_compile_unit.0, gimli::DW_CHILDREN_no.0)?;
    attributes
        .iter()
        .try_for_each(|(name, form, _)| writeln!(f, "    .byte {}, {}", name.0, form.0))?;
    writeln!(f, "    .byte 0, 0, 0\n{}", section("info"))?;
    writeln!(f, "    .long {prefix}unit_end-{prefix}unit\n{prefix}unit:")?;
    let Encoding { version, address_size, .. } = ENCODING;
    writeln!(
        f,
        "    .short {version}\n    .long {prefix}abbreviations\n    .byte {address_size}, 1"
    )?;
    attributes.iter().try_for_each(|(.., value)| writeln!(f, "    {value}"))?;
    writeln!(f, "{prefix}unit_end:\n{}\n{prefix}lines:", section("line"))
}
