//! The table of metadata nodes. It keeps tuples and source files, and only counts the rest.

use super::bits::Bits;
use super::codes::metadata as code;
use super::record::{self, Record};
use super::stream::{Block, Stream};
use super::{limits, malformed};
use crate::ast::Span;
use crate::metadata::Subject;
use halfwave_gpu_ir::Result;

/// One more than the number of a node, or 0 for none.
pub type Link = u32;

#[derive(Clone, Copy)]
pub enum Node<'n> {
    /// In the stream's bytes.
    Text(Span),
    /// The number of a value.
    Value(u32),
    /// Each is a [`Link`].
    Tuple(&'n [u64]),
    File {
        name: Link,
        directory: Link,
    },
    /// A function's has a line.
    Scope {
        file: Link,
        line: u32,
    },
    Other,
}

impl Node<'_> {
    /// Whether it is a tuple, or a text, which counts as a tuple of itself.
    pub fn has_items(self) -> bool {
        matches!(self, Self::Text(_) | Self::Tuple(_))
    }
}

#[derive(Clone, Copy)]
enum Entry {
    Tuple(Span),
    Plain(Node<'static>),
}

/// The nodes of the module, or of one function.
#[derive(Default)]
pub struct Nodes {
    first: u64,
    entries: Vec<Entry>,
    fields: Vec<u64>,
    /// The named lists that mean something, in `fields`.
    lists: Vec<(Subject, Span)>,
    /// The number of a variable or declaration, and of the kind of each node that it has.
    pub symbol_kinds: Vec<(u64, u64)>,
}

impl Nodes {
    /// An empty table whose nodes will follow those of `module`.
    pub fn after(module: &Self) -> Self {
        Self { first: module.entries.len() as u64, ..Self::default() }
    }

    #[inline]
    pub fn get(&self, number: u64) -> Option<Node<'_>> {
        Some(match *self.entries.get(number.checked_sub(self.first)? as usize)? {
            Entry::Tuple(links) => Node::Tuple(&self.fields[links.range()]),
            Entry::Plain(node) => node,
        })
    }

    /// Each node of a named list, with what it says.
    pub fn listed(&self) -> impl Iterator<Item = (Subject, u64)> {
        self.lists.iter().flat_map(|&(subject, nodes)| {
            self.fields[nodes.range()].iter().map(move |&node| (subject, node))
        })
    }

    pub fn read(&mut self, stream: Stream, block: Block) -> Result<()> {
        let mut subject = None;
        stream.for_each_record(block, |mut record| {
            match record.code {
                code::INDEX | code::INDEX_OFFSET => {}
                code::STRINGS => self.read_strings(record, stream.bytes)?,
                code::NAME => subject = Subject::of_module(&record::text(record.fields)),
                code::NAMED_LIST => {
                    let nodes = record::append(record.fields, &mut self.fields)?;
                    self.lists.extend(subject.take().map(|subject| (subject, nodes)));
                }
                code::SYMBOL_ATTACHMENTS => {
                    let symbol = record.take()?;
                    let kinds = record.fields.iter().step_by(2);
                    self.symbol_kinds.extend(kinds.map(|&kind| (symbol, kind)));
                }
                code::TUPLE | code::DISTINCT_TUPLE => {
                    let links = record::append(record.fields, &mut self.fields)?;
                    self.entries.push(Entry::Tuple(links));
                }
                _ => self.entries.push(Entry::Plain(plain_node(record))),
            }
            let entries = self.entries.len() + self.lists.len() + self.symbol_kinds.len();
            limits::METADATA_NODES.check(entries as u64)
        })
    }

    /// The blob has the lengths of the strings, and then their characters.
    fn read_strings(&mut self, mut record: Record, bytes: &[u8]) -> Result<()> {
        let misfit = || malformed("metadata strings do not fit their record");
        let [count, offset] = record.take_array()?;
        limits::METADATA_NODES.check(count)?;
        let blob = record.blob;
        let end_of = |start: u32, length: u64| {
            (length <= (blob.end - start).into()).then(|| start + length as u32).ok_or_else(misfit)
        };
        let mut start = end_of(blob.start, offset)?;
        let mut lengths = Bits::new(bytes, blob.start as usize, start as usize);
        for _ in 0..count {
            let end = end_of(start, lengths.variable(6))?;
            if lengths.overran() {
                return Err(misfit());
            }
            self.entries.push(Entry::Plain(Node::Text(Span { start, end })));
            start = end;
        }
        Ok(())
    }
}

fn plain_node(record: Record) -> Node<'static> {
    match (record.code, record.fields) {
        (code::VALUE, &[_, value]) => Node::Value(value as u32),
        (code::FILE, &[_, name, directory, ..]) => {
            Node::File { name: name as Link, directory: directory as Link }
        }
        (code::SUBPROGRAM, &[_, _, _, _, file, line, ..]) => {
            Node::Scope { file: file as Link, line: line as u32 }
        }
        (code::LEXICAL_BLOCK | code::LEXICAL_BLOCK_FILE, &[_, _, file, ..]) => {
            Node::Scope { file: file as Link, line: 0 }
        }
        _ => Node::Other,
    }
}
