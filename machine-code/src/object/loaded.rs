//! A code object as a loader sees it. Addresses count from the start of the loaded image.

use std::ops::Range;

use super::lines::LoadedLines;
use super::{Kernel, Launch, Linkage};
use crate::Target;

/// A parsed code object. Every symbol and relocation lies inside one of its segments.
#[derive(Clone, Debug, PartialEq)]
pub struct CodeObject {
    /// What the code is for. It is in CU mode if it has kernels and all of them are.
    pub target: Target,
    /// The loaded memory, by rising address and without overlap.
    pub segments: Vec<Segment>,
    /// The functions and data, by rising address.
    pub symbols: Vec<Symbol>,
    /// The kernels that the metadata lists.
    pub kernels: Vec<LoadedKernel>,
    /// The formats with which the runtime decodes the `printf` buffer.
    pub printf_formats: Vec<String>,
    /// Symbols that are used but not defined. They resolve to the start of the image.
    pub undefined: Vec<String>,
    pub(super) relocations: Vec<Relocation>,
    pub(super) lines: LoadedLines,
}

/// A stretch of loaded memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Where it starts.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    /// Its first bytes; the rest are zero. Absolute addresses are not filled in.
    pub bytes: Vec<u8>,
    /// Whether code may store to it.
    pub writable: bool,
    /// Whether it holds code.
    pub executable: bool,
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// A kernel or a callable function.
    Function,
    /// A variable, a constant or a kernel descriptor.
    Data,
}

/// A named function or piece of data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its name.
    pub name: String,
    /// Where it starts.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    /// What it names.
    pub kind: SymbolKind,
    /// Who can see it.
    pub linkage: Linkage,
}

/// A kernel of a loaded code object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadedKernel {
    /// The name that the host asks for.
    pub name: String,
    /// The address of its first instruction.
    pub entry: u64,
    /// The address of its descriptor.
    pub descriptor_address: u64,
    /// Its descriptor and arguments.
    pub kernel: Kernel,
    /// The rest of its descriptor.
    pub launch: Launch,
    /// The sizes and counts in its metadata.
    pub reported: Reported,
}

/// What the metadata says a kernel takes. The runtime goes by these sizes, not the descriptor's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported {
    /// The size of the argument segment.
    pub kernarg_bytes: u32,
    /// Fixed LDS bytes per workgroup.
    pub lds_bytes: u32,
    /// Scratch bytes per work-item.
    pub scratch_bytes: u32,
    /// Scalar registers, extras included.
    pub sgprs: u32,
    /// Registers of the vector file, AGPRs included.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
}

/// Bytes that depend on where the image is loaded: a part of `base + value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Relocation {
    pub address: u64,
    pub value: u64,
    pub part: Stored,
}

/// The part of a 64-bit value that a relocation stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stored {
    Low,
    High,
    Whole,
}

impl Stored {
    /// Its place among the value's little-endian bytes.
    pub fn bytes(self) -> Range<usize> {
        match self {
            Self::Low => 0..4,
            Self::High => 4..8,
            Self::Whole => 0..8,
        }
    }
}

impl Segment {
    /// The address just past it.
    pub fn end(&self) -> u64 {
        self.address + self.size
    }
}

impl CodeObject {
    /// The size of [`image`](Self::image).
    pub fn image_bytes(&self) -> u64 {
        self.segments.last().map_or(0, Segment::end)
    }

    /// The memory of the code object when it is loaded at `base`.
    pub fn image(&self, base: u64) -> Vec<u8> {
        let mut image = vec![0; self.image_bytes() as usize];
        for segment in &self.segments {
            image[segment.address as usize..][..segment.bytes.len()]
                .copy_from_slice(&segment.bytes);
        }
        for relocation in &self.relocations {
            let value = &base.wrapping_add(relocation.value).to_le_bytes()[relocation.part.bytes()];
            image[relocation.address as usize..][..value.len()].copy_from_slice(value);
        }
        image
    }

    /// The kernels' and callable functions' symbols.
    pub fn functions(&self) -> impl Iterator<Item = &Symbol> {
        self.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function)
    }

    /// The symbol with this name.
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| symbol.name == name)
    }

    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Option<&LoadedKernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The bytes of a symbol that the file holds: all of a function's, none of zeroed data's.
    pub fn bytes(&self, symbol: &Symbol) -> &[u8] {
        let Some(segment) = self.segment(symbol.address, symbol.size) else { return &[] };
        let from =
            segment.bytes.get((symbol.address - segment.address) as usize..).unwrap_or_default();
        &from[..from.len().min(symbol.size as usize)]
    }

    /// The segment that holds all of the `size` bytes at `address`.
    pub fn segment(&self, address: u64, size: u64) -> Option<&Segment> {
        Some(&self.segments[self.segment_index(address, size)?])
    }

    pub(super) fn segment_index(&self, address: u64, size: u64) -> Option<usize> {
        let after = self.segments.partition_point(|segment| segment.address <= address);
        let index = after.checked_sub(1)?;
        (address.checked_add(size)? <= self.segments[index].end()).then_some(index)
    }
}
