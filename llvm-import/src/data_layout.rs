//! `target datalayout`. Any alignment of numbers and structs is obeyed. Pointers, byte order and
//! code are the hardware's, so a layout that says otherwise of them is refused.

use crate::types::{FAT_POINTER_SPACE, RESOURCE_SPACE, Scalar};
use halfwave_gpu_ir::{Error, Result};
use smallvec::{SmallVec, smallvec};

/// The default, as LLVM 22 spells it. Most modules have it, so it is not parsed.
const USUAL: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-\
    p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-\
    v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

/// Pairs of a size in bits and an alignment in bytes, by rising size.
type Alignments = SmallVec<[(u32, u32); 8]>;

#[derive(Clone)]
pub struct DataLayout {
    integers: Alignments,
    /// Floats and vectors that are not listed are aligned to their size.
    floats: Alignments,
    vectors: Alignments,
    /// The least alignment of a struct that is not packed.
    pub structs: u32,
    /// The greatest alignment that the layout prefers to one that it requires.
    pub preferred: u32,
    /// For each address space, whether its pointers differ from the hardware's.
    foreign_pointers: [bool; RESOURCE_SPACE as usize + 1],
    /// What `addrspace("A")` and `addrspace("G")` stand for.
    pub alloca_space: u32,
    pub global_space: u32,
}

/// AMDGPU's, for a module that states none.
impl Default for DataLayout {
    fn default() -> Self {
        Self {
            integers: smallvec![(8, 1), (16, 2), (32, 4), (64, 8)],
            floats: Alignments::new(),
            vectors: Alignments::new(),
            structs: 1,
            preferred: 1,
            foreign_pointers: Default::default(),
            alloca_space: 5,
            global_space: 1,
        }
    }
}

/// The error for a layout that halfwave cannot follow, because of what it `says`.
pub fn refusal(says: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("the data layout {says}"))
        .with_help("compile the source for amdgcn-amd-amdhsa, with that target's own layout")
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<Self> {
        let mut layout = Self::default();
        if text.is_empty() || text == USUAL {
            return Ok(layout);
        }
        // What a layout leaves out is as in LLVM's default, and not as in AMDGPU's.
        set(&mut layout.integers, 64, 4);
        (layout.alloca_space, layout.global_space) = (0, 0);
        for (space, is_foreign) in (0..).zip(&mut layout.foreign_pointers) {
            *is_foreign = Scalar::Pointer(space).bits() != 64;
        }
        for entry in text.split('-') {
            let refused = || refusal(format_args!("has {entry:?}, which AMD GPUs cannot follow"));
            layout.read(entry).ok_or_else(refused)?;
        }
        Ok(layout)
    }

    fn read(&mut self, entry: &str) -> Option<()> {
        match entry.as_bytes() {
            // Native widths, non-integral pointers and the stack's alignment only guide optimisers.
            b"e" | b"m:e" | b"P0" | [b'n' | b'S', ..] => {}
            b"Fi8" | b"Fi16" | b"Fi32" | b"Fn8" | b"Fn16" | b"Fn32" => {}
            [b'A', ..] => self.alloca_space = entry[1..].parse().ok()?,
            [b'G', ..] => self.global_space = entry[1..].parse().ok()?,
            [b'p', ..] => self.read_pointer(&entry[1..])?,
            &[kind @ (b'i' | b'f' | b'v' | b'a'), ..] => self.read_alignment(kind, &entry[1..])?,
            _ => return None,
        }
        Some(())
    }

    /// `SIZE:ALIGNMENT[:PREFERRED]`, in bits.
    fn read_alignment(&mut self, kind: u8, entry: &str) -> Option<()> {
        let (size, alignments) = entry.split_once(':')?;
        let (required, preferred) = alignments.split_once(':').unwrap_or((alignments, alignments));
        let bytes = |bits: &str| {
            Some((u32::from(bits.parse::<u16>().ok()?) / 8).max(1)).filter(|n| n.is_power_of_two())
        };
        let (required, preferred) = (bytes(required)?, bytes(preferred)?);
        if preferred > required {
            self.preferred = self.preferred.max(preferred);
        }
        let size = || size.parse::<u16>().ok().map(u32::from);
        match kind {
            b'i' => set(&mut self.integers, size()?, required),
            b'f' => set(&mut self.floats, size()?, required),
            b'v' => set(&mut self.vectors, size()?, required),
            _ => self.structs = required,
        }
        Some(())
    }

    /// `[FLAGS][SPACE]:SIZE:ALIGNMENT[:PREFERRED[:INDEX]]`, in bits.
    fn read_pointer(&mut self, entry: &str) -> Option<()> {
        let mut fields = entry.split(':');
        let head = fields.next()?;
        let number = head.trim_start_matches(char::is_alphabetic);
        let space: usize = if number.is_empty() { 0 } else { number.parse().ok()? };
        let mut next = || fields.next().map(str::parse::<u32>).transpose().ok();
        let (size, alignment, _, index) = (next()??, next()??, next()?, next()?);
        let Some(is_foreign) = self.foreign_pointers.get_mut(space) else { return Some(()) };
        let written = [size, alignment, index.unwrap_or(size)];
        *is_foreign = head != number
            || match space as u8 {
                FAT_POINTER_SPACE => written != [160, 256, 32],
                // Nothing is added to a resource, so the width of its index does not matter.
                RESOURCE_SPACE => written[..2] != [128, 128],
                space => written != [Scalar::Pointer(space).bits(); 3],
            };
        // Flat pointers are those of code, and of each space that the layout leaves out.
        (space != 0 || !*is_foreign).then_some(())
    }

    /// Refuses pointers into `space` if they are not the hardware's.
    #[inline]
    pub fn check_pointers(&self, space: u8) -> Result<()> {
        if !self.foreign_pointers[usize::from(space)] {
            return Ok(());
        }
        Err(refusal(format_args!("has other pointers into address space {space} than AMD GPUs do")))
    }

    #[inline]
    pub fn scalar_alignment(&self, scalar: Scalar) -> u32 {
        let bits = scalar.bits();
        match scalar {
            Scalar::Int(_) => self.integer_alignment(bits),
            Scalar::Pointer(_) => bits / 8,
            _ => listed_or_natural(&self.floats, bits),
        }
    }

    /// An integer goes by the next listed size, or else by the largest.
    #[inline]
    pub fn integer_alignment(&self, bits: u32) -> u32 {
        let next = self.integers.partition_point(|&(size, _)| size < bits);
        self.integers[next.min(self.integers.len() - 1)].1
    }

    #[inline]
    pub fn vector_alignment(&self, bits: u32) -> u32 {
        listed_or_natural(&self.vectors, bits)
    }
}

fn set(alignments: &mut Alignments, bits: u32, alignment: u32) {
    match alignments.binary_search_by_key(&bits, |&(size, _)| size) {
        Ok(index) => alignments[index].1 = alignment,
        Err(index) => alignments.insert(index, (bits, alignment)),
    }
}

#[inline]
fn listed_or_natural(alignments: &Alignments, bits: u32) -> u32 {
    match alignments.binary_search_by_key(&bits, |&(size, _)| size) {
        Ok(index) => alignments[index].1,
        Err(_) => bits.div_ceil(8).next_power_of_two(),
    }
}
