//! Reads LLVM bitcode into an [`ast::Module`](crate::ast::Module), for which all holds that does
//! for one that [`parse`](crate::parse) makes.
//!
//! A [`File`] has the module's tables and knows where each function's body is. A
//! [`Reader`](reader::Reader) then builds the definitions that it is asked for and those that they
//! name, and no others. What attributes, metadata and types mean is shared with text.
//!
//! Bitcode has no lines. Each definition and instruction is given a number in their place, through
//! which it finds its `!dbg`.

mod attachments;
mod attributes;
mod bits;
mod body;
mod call;
mod codes;
mod constants;
mod file;
mod instruction;
mod library;
mod limits;
mod memory;
mod names;
mod nodes;
mod operations;
mod reader;
mod record;
mod stream;
mod symbols;
mod types;
mod words;

pub use file::File;
use halfwave_gpu_ir::{Error, Result};
pub use library::{Library, read_needed};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

/// Whether `bytes` start as LLVM bitcode does, with or without its wrapper. No text does.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The bitstream in `bytes`.
fn unwrapped(bytes: &[u8]) -> Result<&[u8]> {
    let mut stream = Some(bytes);
    if bytes.starts_with(WRAPPER_MAGIC) {
        stream = bytes.as_chunks().0.first_chunk().and_then(|&[_magic, _version, offset, size]| {
            let [offset, size] = [offset, size].map(|word| u32::from_le_bytes(word) as usize);
            bytes.get(offset..)?.get(..size)
        });
    }
    let stream = stream.ok_or_else(|| cut_short("its wrapper holds less than it says"))?;
    if !stream.starts_with(MAGIC) {
        return Err(Error::syntax("this is not LLVM bitcode"));
    }
    Ok(stream)
}

#[cold]
fn malformed(fault: &str) -> Error {
    Error::syntax(format!("the bitcode is malformed: {fault}"))
}

#[cold]
fn cut_short(fault: &str) -> Error {
    malformed(fault).with_help("the file may have been cut short")
}
