//! The buffer in which kernels leave a record for each `printf`, with its format in the metadata.
//!
//! The layout is that of `rocprintf.cpp` in ROCm's clr, and of LLVM's `AMDGPUPrintfRuntimeBinding`
//! and `AMDGPUEmitPrintf`.

use std::collections::HashMap;

use super::Printed;
use super::format::Arguments;
use crate::memory::{Global, little_endian};
use crate::runtime::put;
use crate::{Device, Fault};

/// The buffer starts with the bytes used and the bytes there are, a dword each.
const HEADER_BYTES: usize = 8;
const RECORDS_BYTES: usize = 4 << 20;
const DAMAGED: Fault = Fault::Request("a record in the printf buffer matches no format");

pub(super) struct PrintfBuffer {
    pub address: u64,
}

impl PrintfBuffer {
    pub fn new(device: &mut Device<'_>) -> Self {
        let (address, bytes) = device.map_service(HEADER_BYTES + RECORDS_BYTES);
        put(bytes, 4, 4, RECORDS_BYTES as u64);
        Self { address }
    }

    pub fn print(
        self,
        global: &Global<'_>,
        formats: &[String],
        printed: &mut Printed,
    ) -> Result<(), Fault> {
        let bytes = global.contents(self.address, HEADER_BYTES + RECORDS_BYTES)?;
        let used = little_endian(&bytes[..4]) as usize;
        let mut records = bytes[HEADER_BYTES..].get(..used).ok_or(DAMAGED)?;
        let (mut numbered, mut hashed) = (HashMap::new(), HashMap::new());
        for entry in formats {
            match entry.strip_prefix("0:0:") {
                Some(entry) => hashed.extend(hashed_format(entry)),
                None => numbered.extend(numbered_format(entry)),
            }
        }
        while let Some(head) = records.split_off(..4).map(little_endian) {
            if numbered.is_empty() {
                print_hashed(head, &mut records, &hashed, printed)?;
            } else {
                let (sizes, format) = numbered.get(&head).ok_or(DAMAGED)?;
                let size = sizes.iter().map(|&size| (size as usize).next_multiple_of(4)).sum();
                let record = records.split_off(..size).ok_or(DAMAGED)?;
                printed.print(false, format.as_bytes(), Arguments::sized(record, sizes))?;
            }
        }
        Ok(())
    }
}

/// OpenCL's `id:count:size:...:format`, with escapes in the format.
fn numbered_format(entry: &str) -> Option<(u64, (Vec<u32>, String))> {
    const ESCAPES: [(&str, &str); 7] = [
        ("\\a", "\x07"),
        ("\\b", "\x08"),
        ("\\f", "\x0c"),
        ("\\n", "\n"),
        ("\\r", "\r"),
        ("\\v", "\x0b"),
        ("\\72", ":"),
    ];
    let mut rest = entry;
    let mut number = || {
        let (digits, after) = rest.split_once(':')?;
        rest = after;
        digits.parse::<u32>().ok()
    };
    let id = number()?;
    let sizes = (0..number()?).map(|_| number()).collect::<Option<_>>()?;
    let format =
        ESCAPES.iter().fold(rest.to_owned(), |format, (escape, text)| format.replace(escape, text));
    Some((id.into(), (sizes, format)))
}

/// HIP's `hash,format`.
fn hashed_format(entry: &str) -> Option<(u64, &str)> {
    let (hash, format) = entry.split_once(',')?;
    Some((u64::from_str_radix(hash, 16).ok()?, format))
}

/// Prints a record of HIP's. Its `head` holds the stream, whether a hash stands for the format, and
/// from bit 2 up the size of the record.
fn print_hashed(
    head: u64,
    records: &mut &[u8],
    formats: &HashMap<u64, &str>,
    printed: &mut Printed,
) -> Result<(), Fault> {
    let record = (head as usize >> 2).checked_sub(4).and_then(|size| records.split_off(..size));
    let mut arguments = Arguments::in_words(record.ok_or(DAMAGED)?);
    let format = if head & 2 == 0 {
        arguments.string()
    } else {
        arguments.number().and_then(|hash| Some(formats.get(&little_endian(hash))?.as_bytes()))
    };
    printed.print(head & 1 != 0, format.ok_or(DAMAGED)?, arguments).map(drop)
}
