//! What a file says outside its functions' bodies.

use super::attributes::AttributeTable;
use super::codes::{block, identification, module as code};
use super::constants::Constants;
use super::names::Names;
use super::nodes::{Node, Nodes};
use super::record::{self, Record};
use super::stream::{Block, Entry, SharedAbbreviations, Stream, outermost_blocks};
use super::symbols::Symbols;
use super::types::Types;
use super::{cut_short, limits, malformed, unwrapped};
use crate::ast::Span;
use crate::data_layout::DataLayout;
use crate::parse::target;
use crate::unsupported;
use halfwave_gpu_ir::{Error, Result};
use std::borrow::Cow;

/// The version of modules whose operands are relative and whose names are in a string table.
const MODULE_VERSION: u64 = 2;

/// The constants and metadata of the module, or of one function.
#[derive(Default)]
pub struct Tables {
    pub constants: Constants,
    pub nodes: Nodes,
}

/// A module's tables, and the bytes of the rest.
#[derive(Default)]
pub struct File<'b> {
    bytes: Cow<'b, [u8]>,
    shared: SharedAbbreviations,
    pub(super) triple: String,
    pub(super) data_layout: DataLayout,
    /// The address space of an `alloca` that states none.
    pub(super) alloca_space: u32,
    pub(super) types: Types,
    pub(super) attributes: AttributeTable,
    pub(super) symbols: Symbols,
    pub(super) tables: Tables,
    pub(super) metadata_kinds: Names,
    pub(super) scope_names: Names,
    pub(super) bundle_tags: Names,
}

impl<'b> File<'b> {
    pub fn open(bytes: &'b [u8]) -> Result<Self> {
        limits::BYTES.check(bytes.len() as u64)?;
        let mut file = Self { bytes: unwrapped(bytes)?.into(), ..Self::default() };
        let (module, strings) = file.find_module()?;
        let blocks = file.read_records(module, strings)?;
        file.read_blocks(&blocks)?;
        Ok(file)
    }

    pub fn into_owned(self) -> File<'static> {
        File { bytes: Cow::Owned(self.bytes.into_owned()), ..self }
    }

    #[inline]
    pub(super) fn stream(&self) -> Stream<'_> {
        Stream { bytes: &self.bytes, shared: &self.shared }
    }

    /// A constant of the module, or one of a function's `own`.
    #[inline]
    pub(super) fn constant<'c>(&'c self, value: u32, own: &'c Tables) -> Option<(u64, Record<'c>)> {
        own.constants.get(value).or_else(|| self.tables.constants.get(value))
    }

    /// A node of the module, or one of a function's `own`.
    #[inline]
    pub(super) fn node<'c>(&'c self, number: u64, own: &'c Tables) -> Option<Node<'c>> {
        self.tables.nodes.get(number).or_else(|| own.nodes.get(number))
    }

    /// The module's block, and the bytes of its string table.
    fn find_module(&self) -> Result<(Block, Span)> {
        let (mut module, mut strings) = (None, None);
        for block in outermost_blocks(&self.bytes) {
            let block = block?;
            match block.id {
                block::IDENTIFICATION => self.stream().for_each_record(block, check_epoch)?,
                block::MODULE if module.replace(block).is_some() => {
                    return Err(Error::unsupported("the file has more than one module")
                        .with_help("split it with `llvm-modextract`, and link the parts"));
                }
                block::STRING_TABLE => self.stream().for_each_record(block, |record| {
                    strings.get_or_insert(record.blob);
                    Ok(())
                })?,
                _ => {}
            }
        }
        module.zip(strings).ok_or_else(|| cut_short("it lacks a module or its string table"))
    }

    /// Reads the module's own records, and gives its blocks.
    fn read_records(&mut self, module: Block, strings: Span) -> Result<Vec<Block>> {
        let stream = Stream { bytes: &self.bytes, shared: &self.shared };
        let (mut blocks, mut version) = (Vec::new(), None);
        let mut entries = stream.enter(module);
        while let Some(entry) = entries.next()? {
            let mut record = match entry {
                Entry::Record(record) => record,
                Entry::Block(block) => {
                    blocks.push(block);
                    limits::TABLE_ENTRIES.check(blocks.len() as u64)?;
                    continue;
                }
            };
            match record.code {
                code::VERSION => version = Some(record.take()?),
                _ if version != Some(MODULE_VERSION) => {
                    return Err(malformed("the module is of an unknown version"));
                }
                code::TRIPLE => self.triple = record::text(record.fields),
                code::DATA_LAYOUT if !record.is_empty() => {
                    // A module for another target is better told so than that its layout is odd.
                    target::triple(&self.triple, 0)?;
                    self.data_layout = DataLayout::parse(&record::text(record.fields))?;
                    self.alloca_space = self.data_layout.alloca_space;
                }
                code::ASSEMBLY if !record.is_empty() => return Err(target::module_assembly()),
                code::VARIABLE | code::FUNCTION | code::ALIAS | code::OLD_IFUNC | code::IFUNC => {
                    self.symbols.add(record, strings)?;
                }
                // Besides the empty ones, these only guide a linker or name what is refused.
                code::DATA_LAYOUT
                | code::ASSEMBLY
                | code::SECTION_NAME
                | code::COLLECTOR_NAME
                | code::COMDAT
                | code::SYMBOL_TABLE_OFFSET
                | code::SOURCE_FILE_NAME
                | code::HASH
                | code::SYMBOL_HASHES => {}
                other => return Err(unsupported("module's record of code", other)),
            }
        }
        target::triple(&self.triple, 0)?;
        Ok(blocks)
    }

    /// Reads the tables, each after those that it refers to.
    fn read_blocks(&mut self, blocks: &[Block]) -> Result<()> {
        let all = |id| blocks.iter().copied().filter(move |block| block.id == id);
        let only = |id| match all(id).nth(1) {
            None => Ok(all(id).next()),
            Some(_) => Err(malformed("the module has a table twice")),
        };
        if let Some(block) = only(block::SHARED_ABBREVIATIONS)? {
            self.shared = self.stream().read_shared(block)?;
        }
        let stream = Stream { bytes: &self.bytes, shared: &self.shared };
        if let Some(block) = only(block::TYPES)? {
            self.types = Types::read(stream, block, &self.data_layout)?;
        }
        if let Some(block) = only(block::ATTRIBUTE_GROUPS)? {
            self.attributes.read_groups(stream, block, &self.types)?;
        }
        if let Some(block) = only(block::ATTRIBUTE_LISTS)? {
            self.attributes.read_lists(stream, block)?;
        }
        self.symbols.finish(all(block::FUNCTION), stream.bytes)?;
        let Tables { constants, nodes } = &mut self.tables;
        *constants = Constants::starting_at(self.symbols.len() as u32);
        all(block::CONSTANTS).try_for_each(|block| constants.read(stream, block))?;
        all(block::METADATA).try_for_each(|block| nodes.read(stream, block))?;
        nodes.symbol_kinds.sort_unstable();
        self.metadata_kinds.block = only(block::METADATA_KINDS)?;
        self.scope_names.block = only(block::SCOPE_NAMES)?;
        self.bundle_tags.block = only(block::BUNDLE_TAGS)?;
        Ok(())
    }
}

/// LLVM starts a new epoch when it breaks with the format.
fn check_epoch(mut record: Record) -> Result<()> {
    match (record.code, record.take_optional()) {
        (identification::EPOCH, epoch @ 1..) => Err(unsupported("bitcode of epoch", epoch)
            .with_help("turn it into text with the `llvm-dis` of the LLVM that wrote it")),
        _ => Ok(()),
    }
}
