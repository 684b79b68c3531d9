//! Source locations, from `!dbg`. No result depends on them, so a node of an unknown form is skipped.

use super::lexer::{Kind, Lexer, Token, unescape};
use super::{Parser, decimal};
use halfwave_gpu_ir::{SourceFile, SourceLocation, SourceMap};
use rustc_hash::FxHashMap;

/// The fields that lead to a place, of a `DILocation`, a scope or a `DIFile`.
#[derive(Clone, Copy, Default)]
struct Fields<'t> {
    line: u32,
    column: u32,
    scope: Option<u32>,
    file: Option<u32>,
    filename: Option<&'t str>,
    directory: &'t str,
}

/// Reads each node at most once.
struct Reader<'p, 't> {
    parser: &'p Parser<'t>,
    nodes: FxHashMap<u32, Fields<'t>>,
    files: FxHashMap<u32, Option<SourceFile>>,
    map: SourceMap,
}

impl Parser<'_> {
    /// Notes that the current token is the `!dbg` of `line`.
    #[inline]
    pub(super) fn note_debug_location(&mut self, line: u32) {
        self.debug_locations.extend(node_number(self.lex.token).map(|node| (line, node)));
    }

    /// Where each noted line comes from. The nodes must be sorted.
    pub(super) fn source_map(&self) -> SourceMap {
        let (nodes, files, map) = Default::default();
        let mut reader = Reader { parser: self, nodes, files, map };
        for run in self.debug_locations.chunk_by(|(_, a), (_, b)| a == b) {
            if let Some(location) = reader.location(run[0].1) {
                run.iter().for_each(|&(line, _)| reader.map.insert(line, location));
            }
        }
        reader.map
    }
}

fn node_number(token: Token) -> Option<u32> {
    decimal(token.text).filter(|_| token.kind == Kind::Metadata && !token.quoted)
}

impl<'t> Reader<'_, 't> {
    /// The place of a `DILocation`, or of a function's `DISubprogram`.
    fn location(&mut self, node: u32) -> Option<SourceLocation<SourceFile>> {
        let Fields { line, column, scope, file, .. } = self.fields(node);
        let file = file.or_else(|| self.fields(scope?).file).filter(|_| line != 0)?;
        Some(SourceLocation { file: self.file(file)?, line, column })
    }

    fn file(&mut self, node: u32) -> Option<SourceFile> {
        if let Some(&file) = self.files.get(&node) {
            return file;
        }
        let Fields { filename, directory, .. } = self.fields(node);
        let file =
            filename.map(|name| self.map.add_file(path(&unescape(directory), &unescape(name))));
        self.files.insert(node, file);
        file
    }

    fn fields(&mut self, node: u32) -> Fields<'t> {
        *self.nodes.entry(node).or_insert_with(|| {
            let lexer = self.parser.node(node).map(|at| Lexer::new(self.parser.module.text, at));
            lexer.map(read_fields).unwrap_or_default()
        })
    }
}

/// `!Name(key: value, ...)`
fn read_fields(mut lex: Lexer<'_>) -> Fields<'_> {
    let mut fields = Fields::default();
    lex.advance();
    if !lex.eat(b'(') {
        return fields;
    }
    while !lex.is(b')') && lex.token.kind != Kind::End {
        if lex.is_at_group() {
            if lex.skip_group().is_err() {
                break;
            }
            continue;
        }
        let key = lex.take().text;
        if !lex.eat(b':') {
            continue;
        }
        let value = lex.token;
        match key {
            "line" => fields.line = decimal(value.text).unwrap_or_default(),
            "column" => fields.column = decimal(value.text).unwrap_or_default(),
            "scope" => fields.scope = node_number(value),
            "file" => fields.file = node_number(value),
            "filename" => fields.filename = Some(value.text),
            "directory" => fields.directory = value.text,
            _ => {}
        }
    }
    fields
}

pub fn path(directory: &[u8], name: &[u8]) -> String {
    let [directory, name] = [directory, name].map(String::from_utf8_lossy);
    let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
    if is_absolute || directory.is_empty() {
        return name.into_owned();
    }
    format!("{}/{name}", directory.trim_end_matches('/'))
}
