//! From a [`Program`] to the bytes of its sections: gives everything a place, and resolves the
//! references.

use std::ops::Range;

use super::{
    AddressHalf, Alias, Code, Data, Descriptor, LineTable, MAX_IMAGE_BYTES, Program, Referent,
    WriteError, elf, metadata,
};
use crate::{Inst, Opcode, Padding, Target, encode};

/// The section that a symbol lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Area {
    Constants,
    Text,
    Variables,
    Zeros,
}

impl Data {
    /// Constants with pointers count as variables, as the loader writes to them.
    fn area(&self) -> Area {
        match (self.writable, self.pointers.is_empty()) {
            (false, true) => Area::Constants,
            (true, true) if self.bytes.iter().all(|&byte| byte == 0) => Area::Zeros,
            _ => Area::Variables,
        }
    }
}

/// Where each thing lies in its [`Area`].
#[derive(Default)]
pub(super) struct Placement {
    pub functions: Vec<u64>,
    /// For each function; only a kernel's has meaning.
    pub descriptors: Vec<u64>,
    pub data: Vec<(Area, u64)>,
    /// The size of each area.
    pub sizes: [u64; 4],
}

impl Placement {
    fn place(&mut self, area: Area, size: u64, alignment: u64) -> u64 {
        let start = self.sizes[area as usize].next_multiple_of(alignment);
        self.sizes[area as usize] = start + size;
        start
    }
}

/// A checked program with its code and placement.
pub(super) struct Linked<'a> {
    pub program: &'a Program,
    pub code: &'a [Code],
    pub placement: Placement,
    pub lines: Option<&'a LineTable>,
}

impl Program {
    /// The code object: an ELF shared object that the runtime loads as it is.
    pub fn code_object(&self) -> Result<Vec<u8>, WriteError> {
        self.link(&self.encode()?)
    }

    /// The code object, from what each function, in order, was [encoded](super::Function::encode) to.
    ///
    /// # Panics
    ///
    /// If `code` does not have one entry for each function.
    pub fn link(&self, code: &[Code]) -> Result<Vec<u8>, WriteError> {
        self.link_with(code, None)
    }

    /// As [`link`](Self::link), and with `lines` as DWARF.
    pub fn link_with(
        &self,
        code: &[Code],
        lines: Option<&LineTable>,
    ) -> Result<Vec<u8>, WriteError> {
        assert_eq!(code.len(), self.functions.len(), "one encoding for each function");
        Ok(elf::write(&self.place(code, lines)?))
    }

    pub(super) fn encode(&self) -> Result<Vec<Code>, WriteError> {
        self.functions.iter().map(|function| function.encode(self.target)).collect()
    }

    /// The MessagePack metadata of the program's kernels.
    pub(super) fn metadata(&self) -> Vec<u8> {
        let kernels: Vec<_> = self
            .functions
            .iter()
            .filter_map(|f| Some((f.name.as_str(), f.kernel.as_ref()?)))
            .collect();
        metadata::write(self.target, &kernels, &self.printf_formats)
    }

    pub(super) fn place<'a>(
        &'a self,
        code: &'a [Code],
        lines: Option<&'a LineTable>,
    ) -> Result<Linked<'a>, WriteError> {
        self.verify()?;
        lines.map_or(Ok(()), |lines| lines.verify(self))?;
        let mut placement = Placement::default();
        for (function, code) in self.functions.iter().zip(code) {
            let descriptor_bytes = if function.kernel.is_some() { Descriptor::BYTES } else { 0 };
            let entry = placement.place(Area::Text, code.bytes(), function.entry_alignment());
            let descriptor = placement.place(Area::Constants, descriptor_bytes as u64, 1);
            placement.functions.push(entry);
            placement.descriptors.push(descriptor);
        }
        let Padding { alignment, bytes } = self.target.processor.end_padding;
        placement.place(Area::Text, bytes.into(), alignment.into());
        for data in &self.data {
            // Empty data takes a byte, or it could lie just past the end of its segment.
            let (area, size) = (data.area(), data.size.clamp(1, MAX_IMAGE_BYTES));
            let offset = placement.place(area, size, data.alignment.into());
            placement.data.push((area, offset));
        }
        if placement.sizes.iter().sum::<u64>() >= MAX_IMAGE_BYTES {
            return Err(WriteError::TooLarge);
        }
        Ok(Linked { program: self, code, placement, lines })
    }
}

/// The dword of an instruction that has no operands.
fn filler(opcode: Opcode, target: Target) -> u32 {
    let mut words = Vec::new();
    encode(&[Inst::new(opcode)], target, &mut words).expect("the target has the filler");
    words[0]
}

/// The dword that pads the end of `.text`.
pub(super) fn end_filler(target: Target) -> u32 {
    filler(if target.has(Opcode::SCodeEnd) { Opcode::SCodeEnd } else { Opcode::SNop }, target)
}

impl Linked<'_> {
    /// The address of a function or data, given where each [`Area`] starts.
    pub fn address(&self, referent: Referent, starts: [u64; 4]) -> u64 {
        match referent {
            Referent::Function(index) => {
                starts[Area::Text as usize] + self.placement.functions[index as usize]
            }
            Referent::Data(index) => {
                let (area, offset) = self.placement.data[index as usize];
                starts[area as usize] + offset
            }
            Referent::Inst(_) => unreachable!(
                "only code refers to instructions, and it does so through its function"
            ),
        }
    }

    /// The area that an alias lies in, and its bytes from the start of what it names.
    pub fn extent(&self, alias: &Alias) -> (Area, Range<u64>) {
        let (area, size) = match alias.referent {
            Referent::Function(index) => (Area::Text, self.code[index as usize].bytes()),
            Referent::Data(index) => {
                (self.placement.data[index as usize].0, self.program.data[index as usize].size)
            }
            Referent::Inst(_) => unreachable!("an alias names a function or data"),
        };
        (area, alias.part.clone().unwrap_or(0..size))
    }

    /// Writes code, descriptors and data into an image of zeros.
    pub fn fill(&self, image: &mut [u8], starts: [u64; 4]) {
        self.fill_text(image, starts);
        self.fill_descriptors(image, starts);
        for (data, &(area, offset)) in self.program.data.iter().zip(&self.placement.data) {
            if area != Area::Zeros {
                let at = (starts[area as usize] + offset) as usize;
                image[at..][..data.bytes.len()].copy_from_slice(&data.bytes);
            }
        }
    }

    fn fill_text(&self, image: &mut [u8], starts: [u64; 4]) {
        let target = self.program.target;
        let text = starts[Area::Text as usize] as usize;
        let words =
            image[text..][..self.placement.sizes[Area::Text as usize] as usize].as_chunks_mut().0;
        let (nop, mut end) = (filler(Opcode::SNop, target), 0);
        for (index, code) in self.code.iter().enumerate() {
            let start = self.placement.functions[index] as usize / 4;
            words[end..start].fill(nop.to_le_bytes());
            end = start + code.words.len();
            words[start..end]
                .iter_mut()
                .zip(&code.words)
                .for_each(|(bytes, word)| *bytes = word.to_le_bytes());
            let own = Referent::Function(index as u32);
            for fixup in &code.fixups {
                let referent =
                    if let Referent::Inst(_) = fixup.referent { own } else { fixup.referent };
                let pc = self.address(own, starts) + u64::from(fixup.pc);
                let distance = self
                    .address(referent, starts)
                    .wrapping_add_signed(fixup.addend)
                    .wrapping_sub(pc);
                let half = if fixup.half == AddressHalf::High { distance >> 32 } else { distance };
                words[start + fixup.literal as usize / 4] = (half as u32).to_le_bytes();
            }
        }
        words[end..].fill(end_filler(target).to_le_bytes());
    }

    fn fill_descriptors(&self, image: &mut [u8], starts: [u64; 4]) {
        let target = self.program.target;
        for (index, function) in self.program.functions.iter().enumerate() {
            if let Some(kernel) = &function.kernel {
                let at = starts[Area::Constants as usize] + self.placement.descriptors[index];
                let entry_offset =
                    self.address(Referent::Function(index as u32), starts) as i64 - at as i64;
                let bytes = kernel.descriptor.covering_inputs(target).encode(target, entry_offset);
                image[at as usize..][..bytes.len()].copy_from_slice(&bytes);
            }
        }
    }
}
