//! From the lines of the input that instructions carry to places in source code.

use halfwave_gpu_ir::{SourceLocation, SourceMap};
use halfwave_machine_code::object::{LineRow, LineTable};
use rustc_hash::FxHashMap;

/// The table of `functions`, each as its own line and [those](crate::finish::Finished::lines) of
/// its instructions.
pub(crate) fn build<'a>(
    sources: &SourceMap,
    functions: impl Iterator<Item = (u32, &'a [(u32, u32)])>,
) -> LineTable {
    let (mut table, mut numbers) = (LineTable::default(), FxHashMap::default());
    for (own_line, changes) in functions {
        let starts_later = changes.first().is_none_or(|&(inst, _)| inst > 0);
        let entry = Some((0, own_line)).filter(|_| starts_later);
        let mut rows: Vec<LineRow> = Vec::new();
        for &(inst, line) in entry.iter().chain(changes) {
            let place = sources.place(line).filter(|place| place.line != 0 && is_path(place.file));
            let row = match (place, rows.last()) {
                (Some(SourceLocation { file: path, line, column }), _) => {
                    let file = *numbers.entry(path).or_insert_with(|| {
                        table.files.push(path.to_owned());
                        table.files.len() as u32 - 1
                    });
                    LineRow { inst, file, line, column }
                }
                (None, Some(&last)) => LineRow { inst, line: 0, column: 0, ..last },
                (None, None) => continue,
            };
            if rows.last().is_none_or(|&last| LineRow { inst, ..last } != row) {
                rows.push(row);
            }
        }
        table.functions.push(rows);
    }
    table
}

/// Whether DWARF can hold `path`.
fn is_path(path: &str) -> bool {
    !path.is_empty() && !path.contains('\0')
}
