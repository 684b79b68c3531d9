//! The sizes past which bitcode is refused, besides those that it shares with text.

pub use crate::limits::{INSTRUCTIONS, NESTING};
use halfwave_gpu_ir::Limit;

const SPLIT_MODULE: &str = "split the module";
const REWRITE: &str = "write the module with LLVM, or pass its text";

pub const BYTES: Limit = Limit::new(1 << 27, "bytes of bitcode", SPLIT_MODULE);
pub const ABBREVIATIONS: Limit = Limit::new(1024, "abbreviations for one block", REWRITE);
pub const ABBREVIATION_FIELDS: Limit = Limit::new(256, "fields in an abbreviation", REWRITE);
pub const FIELDS: Limit = Limit::new(1 << 24, "fields in a record or table", SPLIT_MODULE);
pub const TYPE_FIELDS: Limit = Limit::new(1 << 21, "types and their members", SPLIT_MODULE);
pub const SYMBOLS: Limit = Limit::new(1 << 20, "definitions and declarations", SPLIT_MODULE);
pub const TABLE_ENTRIES: Limit = Limit::new(1 << 21, "entries in a table", SPLIT_MODULE);
pub const METADATA_NODES: Limit =
    Limit::new(1 << 23, "metadata nodes", "compile the source with less debug information");
pub const OPERANDS: Limit =
    Limit::new(1 << 24, "operands, with each use of a constant written out", SPLIT_MODULE);

/// The operands that a file of so many bytes may come to in memory. Bitcode can name a long
/// constant, string or signature again in a few bits.
pub const fn stored_operands(bytes: usize) -> Limit {
    Limit::new((1 << 20) + 16 * bytes as u64, "operands for bitcode of this size", REWRITE)
}
