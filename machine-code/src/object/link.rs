//! From a [`Program`] to the bytes of its sections: checks it, encodes its functions, gives
//! everything a place, and resolves the references.

use std::collections::HashSet;

use super::metadata::{self, DESCRIPTOR_SUFFIX};
use super::{
    AddressHalf, Data, Descriptor, Function, Kernel, MAX_IMAGE_BYTES, Program, Referent, elf,
};
use crate::{EncodeError, Inst, Opcode, Processor, Target, encode, offsets};

/// Kernel entries are aligned to this, and so is `.text`.
pub(super) const KERNEL_ALIGNMENT: u64 = 256;

/// Why a program cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    /// An instruction does not fit its form.
    #[error("in {function:?}: {source}")]
    Encode {
        /// The function's name.
        function: String,
        /// What is wrong.
        source: Box<EncodeError>,
    },
    /// A function or a piece of data is not well formed.
    #[error("{symbol:?} has {fault}")]
    Malformed {
        /// Its name.
        symbol: String,
        /// What is wrong.
        fault: &'static str,
    },
    /// Two symbols have one name.
    #[error("symbol {0:?} is defined twice")]
    Duplicate(String),
    /// The loaded image would be too large.
    #[error("the code object would take more than {MAX_IMAGE_BYTES} bytes")]
    TooLarge,
}

fn malformed(symbol: &str, fault: &'static str) -> WriteError {
    WriteError::Malformed { symbol: symbol.into(), fault }
}

/// A function's encoding, before its references are resolved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    words: Vec<u32>,
    pub(super) fixups: Vec<Fixup>,
}

/// A reference with its instruction indices turned into byte offsets in the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fixup {
    pub literal: u32,
    pub pc: u32,
    referent: Referent,
    addend: i64,
    half: AddressHalf,
}

impl Code {
    /// The size of the function.
    pub fn bytes(&self) -> u64 {
        4 * self.words.len() as u64
    }
}

impl Function {
    /// Encodes the function. This needs nothing else of the program, so any thread can do it.
    pub fn encode(&self, target: Target) -> Result<Code, WriteError> {
        let mut code = Code::default();
        encode(&self.code, target, &mut code.words).map_err(|source| WriteError::Encode {
            function: self.name.clone(),
            source: source.into(),
        })?;
        if self.references.is_empty() {
            return Ok(code);
        }
        let offsets = offsets(&self.code, target);
        for reference in &self.references {
            let (inst, getpc) = (reference.inst as usize, reference.getpc as usize);
            let stands_alone =
                |inst: &Inst| !matches!(inst.form, crate::Form::DualX | crate::Form::DualY);
            let sound = self
                .code
                .get(inst)
                .is_some_and(|inst| inst.literal().is_some() && stands_alone(inst))
                && self.code.get(getpc).is_some_and(|inst| inst.opcode == Opcode::SGetpcB64);
            let start = match reference.referent {
                Referent::Inst(index) => {
                    offsets.get(index as usize).map(|&offset| 4 * i64::from(offset))
                }
                _ => Some(0),
            };
            let start = start.filter(|_| sound).ok_or_else(|| {
                malformed(&self.name, "a reference to or from the wrong instruction")
            })?;
            code.fixups.push(Fixup {
                literal: 4 * (offsets[inst + 1] - 1),
                pc: 4 * offsets[getpc + 1],
                referent: reference.referent,
                addend: reference.addend.wrapping_add(start),
                half: reference.half,
            });
        }
        Ok(code)
    }
}

impl Kernel {
    fn fault(&self, target: Target) -> Option<&'static str> {
        let outside = |a: &super::Argument| {
            u64::from(a.offset) + u64::from(a.size) > self.descriptor.kernarg_bytes.into()
        };
        if !(1..=Processor::MAX_WORKGROUP_SIZE).contains(&self.max_workgroup_size) {
            Some("a workgroup size that cannot be launched")
        } else if self.arguments.iter().any(outside) {
            Some("an argument outside its argument segment")
        } else {
            self.descriptor.fault(target)
        }
    }
}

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
    pub(super) fn area(&self) -> Area {
        match (self.writable, self.pointers.is_empty()) {
            (false, true) => Area::Constants,
            (true, true) if self.bytes.iter().all(|&byte| byte == 0) => Area::Zeros,
            _ => Area::Variables,
        }
    }
}

/// Where each thing lies in its [`Area`].
pub(super) struct Placement {
    pub functions: Vec<u64>,
    /// For each function; only a kernel's has meaning.
    pub descriptors: Vec<u64>,
    pub data: Vec<u64>,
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
}

impl Program {
    /// The code object: an ELF shared object that the runtime loads as it is.
    pub fn code_object(&self) -> Result<Vec<u8>, WriteError> {
        self.link(&self.encode()?)
    }

    /// The code object, from what [`Function::encode`] gave for each function, in order.
    ///
    /// # Panics
    ///
    /// If `code` does not have one entry for each function.
    pub fn link(&self, code: &[Code]) -> Result<Vec<u8>, WriteError> {
        assert_eq!(code.len(), self.functions.len(), "one encoding for each function");
        Ok(elf::write(&self.place(code)?))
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
        metadata::write(self.target, &kernels)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.functions
            .iter()
            .map(|f| f.name.as_str())
            .chain(self.data.iter().map(|data| data.name.as_str()))
    }

    fn check_names(&self) -> Result<(), WriteError> {
        let mut names = HashSet::with_capacity(self.functions.len() + self.data.len());
        for name in self.names() {
            if name.is_empty() || name.contains('\0') {
                return Err(malformed(name, "a name that is empty or holds a NUL"));
            }
            if !names.insert(name) {
                return Err(WriteError::Duplicate(name.into()));
            }
        }
        let kernels = self.functions.iter().filter(|function| function.kernel.is_some());
        let clash = kernels
            .map(|kernel| [&kernel.name, DESCRIPTOR_SUFFIX].concat())
            .find(|name| names.contains(name.as_str()));
        clash.map_or(Ok(()), |name| Err(WriteError::Duplicate(name)))
    }

    fn defines(&self, referent: Referent) -> bool {
        match referent {
            Referent::Function(index) => (index as usize) < self.functions.len(),
            Referent::Data(index) => (index as usize) < self.data.len(),
            Referent::Inst(_) => false,
        }
    }

    fn function_fault(&self, function: &Function) -> Option<&'static str> {
        let resolves = |referent| matches!(referent, Referent::Inst(_)) || self.defines(referent);
        if !function.references.iter().all(|reference| resolves(reference.referent)) {
            return Some("a reference to nothing");
        }
        function.kernel.as_ref()?.fault(self.target)
    }

    fn data_fault(&self, data: &Data) -> Option<&'static str> {
        let mut pointers: Vec<_> = data.pointers.iter().map(|pointer| pointer.offset).collect();
        pointers.sort_unstable();
        pointers.push(data.size);
        if !data.alignment.is_power_of_two() || data.alignment > Data::MAX_ALIGNMENT {
            Some("an alignment that is not a power of two up to 256")
        } else if data.bytes.len() as u64 > data.size {
            Some("more initial bytes than its size")
        } else if pointers.windows(2).any(|pair| pair[0].saturating_add(8) > pair[1]) {
            Some("a pointer that overlaps another or its end")
        } else if !data.pointers.iter().all(|pointer| self.defines(pointer.referent)) {
            Some("a pointer to nothing")
        } else {
            None
        }
    }

    pub(super) fn place<'a>(&'a self, code: &'a [Code]) -> Result<Linked<'a>, WriteError> {
        self.check_names()?;
        let mut placement = Placement {
            functions: Vec::new(),
            descriptors: Vec::new(),
            data: Vec::new(),
            sizes: [0; 4],
        };
        for (function, code) in self.functions.iter().zip(code) {
            self.function_fault(function)
                .map_or(Ok(()), |fault| Err(malformed(&function.name, fault)))?;
            let (alignment, descriptor) = if function.kernel.is_some() {
                (KERNEL_ALIGNMENT, Descriptor::BYTES as u64)
            } else {
                (4, 0)
            };
            let entry = placement.place(Area::Text, code.bytes(), alignment);
            let descriptor = placement.place(Area::Constants, descriptor, 1);
            placement.functions.push(entry);
            placement.descriptors.push(descriptor);
        }
        let (alignment, padding) = self.target.processor.end_padding;
        placement.place(Area::Text, padding.into(), alignment.into());
        for data in &self.data {
            self.data_fault(data).map_or(Ok(()), |fault| Err(malformed(&data.name, fault)))?;
            let offset =
                placement.place(data.area(), data.size.min(MAX_IMAGE_BYTES), data.alignment.into());
            placement.data.push(offset);
        }
        if placement.sizes.iter().sum::<u64>() >= MAX_IMAGE_BYTES {
            return Err(WriteError::TooLarge);
        }
        Ok(Linked { program: self, code, placement })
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
                starts[self.program.data[index as usize].area() as usize]
                    + self.placement.data[index as usize]
            }
            Referent::Inst(_) => unreachable!(
                "only code refers to instructions, and it does so through its function"
            ),
        }
    }

    /// Writes code, descriptors and data into an image of zeros.
    pub fn fill(&self, image: &mut [u8], starts: [u64; 4]) {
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

        for (index, function) in self.program.functions.iter().enumerate() {
            if let Some(kernel) = &function.kernel {
                let at = starts[Area::Constants as usize] + self.placement.descriptors[index];
                let entry_offset =
                    self.address(Referent::Function(index as u32), starts) as i64 - at as i64;
                let bytes = kernel.descriptor.covering_inputs(target).encode(target, entry_offset);
                image[at as usize..][..bytes.len()].copy_from_slice(&bytes);
            }
        }
        for (index, data) in
            self.program.data.iter().enumerate().filter(|(_, data)| data.area() != Area::Zeros)
        {
            let at = self.address(Referent::Data(index as u32), starts) as usize;
            image[at..][..data.bytes.len()].copy_from_slice(&data.bytes);
        }
    }
}
