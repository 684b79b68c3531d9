//! A block that gives names to numbers: those of metadata kinds, scopes or operand bundles.

use super::codes;
use super::record::Texts;
use super::stream::{Block, Stream};
use super::{limits, malformed};
use crate::ast::Span;
use halfwave_gpu_ir::Result;
use std::sync::OnceLock;

/// Every file lists all of LLVM's own names and most use none, so they are read when first needed.
#[derive(Default)]
pub struct Names {
    pub block: Option<Block>,
    table: OnceLock<Result<Table>>,
}

#[derive(Default)]
struct Table {
    texts: Texts,
    /// Sorted by number.
    names: Vec<(u64, Span)>,
}

impl Names {
    pub fn get(&self, number: u64, stream: Stream) -> Result<&str> {
        let table = self.table.get_or_init(|| self.read(stream)).as_ref().map_err(Clone::clone)?;
        let found = table.names.binary_search_by_key(&number, |&(number, _)| number);
        let index = found.map_err(|_| malformed("a kind, scope or bundle has no name"))?;
        Ok(table.texts.get(table.names[index].1))
    }

    fn read(&self, stream: Stream) -> Result<Table> {
        let mut table = Table::default();
        let Some(block) = self.block else { return Ok(table) };
        let states_numbers = block.id == codes::block::METADATA_KINDS;
        stream.for_each_record(block, |mut record| {
            let number = if states_numbers { record.take()? } else { table.names.len() as u64 };
            table.names.push((number, table.texts.add(record.fields)?));
            limits::TABLE_ENTRIES.check(table.names.len() as u64)
        })?;
        table.names.sort_unstable_by_key(|&(number, _)| number);
        Ok(table)
    }
}
