//! The metadata of instructions and functions, and their source locations.

use super::body::Body;
use super::codes::body as code;
use super::constants::narrow_bits;
use super::file::{File, Tables};
use super::malformed;
use super::nodes::{Link, Node};
use super::reader::Reader;
use super::record::Record;
use crate::ast::Span;
use crate::metadata::{Item, Items, Subject};
use crate::parse::debug::path;
use crate::types::Type;
use halfwave_gpu_ir::{Result, SourceFile, SourceLocation};

impl File<'_> {
    fn linked<'c>(&'c self, link: Link, own: &'c Tables) -> Option<Node<'c>> {
        self.node(link.checked_sub(1)?.into(), own)
    }

    fn number(&self, value: u32, own: &Tables) -> Option<u64> {
        let (ty, record) = self.constant(value, own)?;
        let Ok(Type::Scalar(scalar)) = self.types.get(ty) else { return None };
        narrow_bits(record, scalar)
    }

    /// Where a text is in the stream's bytes. Any other node counts as an empty one.
    fn text(&self, link: Link, own: &Tables) -> Span {
        match self.linked(link, own) {
            Some(Node::Text(text)) => text,
            _ => Span::default(),
        }
    }
}

impl<'t> Reader<'t> {
    /// Records what the node of this number says of `subject`.
    pub(super) fn apply_node(&mut self, subject: Subject, number: u64, own: &Tables) -> Result<()> {
        let file = self.file;
        let mut items = Items::new();
        match file.node(number, own).ok_or_else(|| malformed("an unknown metadata node"))? {
            Node::Tuple(links) => {
                self.charge(links.len() as u64)?;
                for &link in links {
                    items.push(self.item(file.linked(link as Link, own), own)?);
                }
            }
            text @ Node::Text(_) => items.push(self.item(Some(text), own)?),
            _ => {}
        }
        subject.apply(&items, &mut self.module)
    }

    fn item(&mut self, node: Option<Node>, own: &Tables) -> Result<Item<'t>> {
        Ok(match node {
            Some(Node::Value(value)) => {
                self.file.number(value, own).map_or(Item::Other, Item::Number)
            }
            Some(Node::Text(text)) => {
                self.charge_bytes(text.range().len())?;
                Item::Text(self.file.stream().bytes[text.range()].into(), self.position())
            }
            _ => Item::Other,
        })
    }

    /// The file of a scope. No result depends on it, so a node of an unknown form has none.
    fn source_file(&mut self, scope: Option<Node>, own: &Tables) -> Result<Option<SourceFile>> {
        let Some(Node::Scope { file, .. }) = scope else { return Ok(None) };
        let Some(Node::File { name, directory }) = self.file.linked(file, own) else {
            return Ok(None);
        };
        let texts = [directory, name].map(|link| self.file.text(link, own));
        let key = texts.map(|text| text.start);
        if let Some(&file) = self.source_files.get(&key) {
            return Ok(Some(file));
        }
        let [directory, name] = texts.map(|text| &self.file.stream().bytes[text.range()]);
        self.charge_bytes(directory.len() + name.len())?;
        let file = self.module.sources.add_file(path(directory, name));
        self.source_files.insert(key, file);
        Ok(Some(file))
    }
}

impl Body<'_, '_> {
    /// The `!dbg` of the latest instruction.
    #[inline]
    pub(super) fn debug_location(&mut self, mut record: Record) -> Result<()> {
        if record.code == code::LOCATION {
            let [line, column, scope] = record.take_array()?.map(|field| field as u32);
            let scope = self.file.linked(scope, &self.own).filter(|_| line != 0);
            let file = self.reader.source_file(scope, &self.own)?;
            self.location = file.map(|file| SourceLocation { file, line, column });
        }
        let module = &mut self.reader.module;
        if let Some(location) = self.location {
            module.sources.insert(module.lines, location);
        }
        Ok(())
    }

    /// Pairs of a kind and a node. The number of their instruction, if any, comes first.
    pub(super) fn attach(&mut self, mut record: Record) -> Result<()> {
        self.reader.charge(record.fields.len() as u64 / 2)?;
        if record.fields.len().is_multiple_of(2) {
            self.attachments.extend(record.fields.as_chunks().0);
            return Ok(());
        }
        let index = (record.take()? as usize).saturating_add(self.first_instruction);
        for &[kind, node] in record.fields.as_chunks().0 {
            let name = self.file.metadata_kinds.get(kind, self.file.stream())?;
            let instruction = self.reader.module.instructions.get_mut(index);
            let it = instruction.ok_or_else(|| malformed("metadata of an unknown instruction"))?;
            if let Some(subject) = Subject::of_instruction(name, index, &mut it.op, &mut it.facts) {
                self.reader.apply_node(subject, node, &self.own)?;
            }
        }
        Ok(())
    }

    /// Applies the function's own metadata, now that it is at `index` in the module.
    pub(super) fn attach_to_function(&mut self, index: usize) -> Result<()> {
        // An error in these is the header's, and not the last instruction's.
        let last_line = std::mem::replace(&mut self.reader.module.lines, self.line);
        let attachments = std::mem::take(&mut self.attachments);
        let applied = attachments.iter().try_for_each(|&[kind, node]| {
            match self.file.metadata_kinds.get(kind, self.file.stream())? {
                "dbg" => self.function_location(node),
                name => Subject::of_function(name, index)?
                    .map_or(Ok(()), |subject| self.reader.apply_node(subject, node, &self.own)),
            }
        });
        self.reader.module.lines = last_line;
        applied
    }

    fn function_location(&mut self, node: u64) -> Result<()> {
        if let scope @ Some(Node::Scope { line: line @ 1.., .. }) = self.file.node(node, &self.own)
            && let Some(file) = self.reader.source_file(scope, &self.own)?
        {
            self.reader.module.sources.insert(self.line, SourceLocation { file, line, column: 0 });
        }
        Ok(())
    }
}
