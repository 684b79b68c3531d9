//! A code object, decoded and prepared for execution.

use std::ops::Range;

use halfwave_machine_code::object::CodeObject;
use halfwave_machine_code::{Inst, Target, Undecodable, Unit, WaveSize, decode};

use crate::action::{Action, Operation};
use crate::memory::Global;
use crate::prepare::{Context, Reading};
use crate::wave::RegisterCounts;
use crate::{Error, Fault, Location};

/// The most memory that a program may take.
const MAX_FOOTPRINT: u64 = 1 << 30;
const LONGEST_INSTRUCTION_BYTES: u64 = 16;

/// A loaded code object. It never changes, so any number of devices and threads can share it.
pub struct Program {
    object: CodeObject,
    /// Where the image lies in every device's memory.
    pub(crate) base: u64,
    pub(crate) image: Vec<u8>,
    pub(crate) operations: Vec<Operation>,
    /// What each operation was made from.
    pub(crate) sites: Vec<Site>,
    /// By rising address.
    functions: Vec<Function>,
    /// The most registers that any instruction needs.
    pub(crate) needs: RegisterCounts,
    /// About the most memory that it takes while it runs.
    pub(crate) footprint: u64,
}

pub(crate) struct Site {
    address: u64,
    content: Content,
}

enum Content {
    /// An instruction, or a VOPD pair.
    Code(Inst, Option<Inst>),
    Undecodable {
        word: u32,
        why: Undecodable,
    },
    /// The end of a function.
    Nothing,
}

impl Site {
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        let halves = match &self.content {
            Content::Code(first, second) => [Some(first), second.as_ref()],
            _ => [None; 2],
        };
        halves.into_iter().flatten()
    }
}

struct Function {
    name: String,
    /// Its sites, the last of which is its end.
    sites: Range<usize>,
}

fn find(sites: &[Site], among: Range<usize>, address: u64) -> Option<usize> {
    Some(among.start + sites[among].binary_search_by_key(&address, |site| site.address).ok()?)
}

/// The name and extent of each function, by rising address. One that has no size, or a kernel
/// that has no symbol, runs up to the next one.
fn extents(object: &CodeObject) -> Vec<(&str, Range<u64>)> {
    let symbols =
        object.functions().map(|symbol| (symbol.address, symbol.size, symbol.name.as_str()));
    let kernels = object.kernels.iter().map(|kernel| (kernel.entry, 0, kernel.name.as_str()));
    let mut starts: Vec<_> = symbols.chain(kernels).collect();
    starts.sort_by_key(|&(address, size, _)| (address, std::cmp::Reverse(size)));
    starts.dedup_by_key(|start| start.0);
    let extent = |index: usize| {
        let (start, size, name) = starts[index];
        let segment = object.segment(start, 1).filter(|segment| segment.executable)?;
        let limit = starts.get(index + 1).map_or(u64::MAX, |next| next.0).min(segment.end());
        Some((name, start..if size == 0 { limit } else { limit.min(start.saturating_add(size)) }))
    };
    (0..starts.len()).filter_map(extent).collect()
}

/// About the most memory that a program with so many sites takes, unless that is too much.
fn footprint(elf: &[u8], object: &CodeObject, sites: u64) -> Result<u64, Error> {
    /// An instruction of two parts, decoded and prepared.
    const BYTES_PER_SITE: u64 = 768;
    let (file, image) = (elf.len() as u64, object.image_bytes());
    // The file's tables take more room once parsed, and a device copies the image to write to it.
    let bytes = 5 * file + 2 * image + BYTES_PER_SITE * sites;
    if bytes > MAX_FOOTPRINT {
        return Err(Error::Load(format!(
            "a file of {file} bytes, an image of {image} and {sites} or more instructions \
             need more than {MAX_FOOTPRINT} bytes of memory"
        )));
    }
    Ok(bytes)
}

fn decode_function(code: &[u8], start: u64, target: Target, sites: &mut Vec<Site>) {
    let words: Vec<_> = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let mut position = 0;
    while position < words.len() {
        let (content, dwords) = match decode(&words[position..], target) {
            Ok(decoded) => (Content::Code(decoded.inst, decoded.second), decoded.dwords),
            Err(error) => (Content::Undecodable { word: words[position], why: error.reason }, 1),
        };
        sites.push(Site { address: start + 4 * position as u64, content });
        position += dwords;
    }
    sites.push(Site { address: start + 4 * position as u64, content: Content::Nothing });
}

impl Program {
    /// Loads a linked code object. Bytes that are no instruction are an error only if they run.
    pub fn load(elf: &[u8]) -> Result<Self, Error> {
        Self::load_with(elf, None)
    }

    /// The same for code in waves of this size. Only a kernel says which size it is for, so
    /// functions alone are otherwise taken to have the processor's default.
    pub fn load_with(elf: &[u8], wave: Option<WaveSize>) -> Result<Self, Error> {
        let mut object = CodeObject::parse(elf).map_err(|error| Error::Load(error.to_string()))?;
        object.target.wave = wave.unwrap_or(object.target.wave);
        let extents = extents(&object);
        // Decoding takes memory too, so what cannot fit is refused first.
        let code_bytes: u64 = extents.iter().map(|(_, extent)| extent.end - extent.start).sum();
        footprint(elf, &object, code_bytes / LONGEST_INSTRUCTION_BYTES)?;
        let base = Global::base(0, object.image_bytes() as usize);
        let image = object.image(base);

        let (mut sites, mut functions) = (Vec::new(), Vec::new());
        for (name, Range { start, end }) in extents {
            let first = sites.len();
            decode_function(
                &image[start as usize..end as usize],
                base + start,
                object.target,
                &mut sites,
            );
            functions.push(Function { name: name.into(), sites: first..sites.len() });
        }
        let footprint = footprint(elf, &object, sites.len() as u64)?;
        let mut program = Self {
            object,
            base,
            image,
            operations: Vec::new(),
            sites,
            functions,
            needs: RegisterCounts::default(),
            footprint,
        };
        program.operations = program.prepare();
        program.needs = program
            .operations
            .iter()
            .fold(program.needs, |most, operation| most.max(operation.needs));
        Ok(program)
    }

    fn prepare(&self) -> Vec<Operation> {
        let inert = |action| Operation {
            action,
            needs: RegisterCounts::default(),
            unit: Unit::Control,
            lane_operations: 0,
        };
        let mut operations = Vec::with_capacity(self.sites.len());
        for function in &self.functions {
            let resolve = |address| {
                find(&self.sites, function.sites.clone(), address)
                    .or_else(|| self.operation_at(address))
            };
            operations.extend(function.sites.clone().map(
                |index| match &self.sites[index].content {
                    Content::Code(inst, second) => {
                        let next = self.sites[index + 1].address;
                        Context {
                            inst,
                            target: self.target(),
                            reading: Reading::Usual,
                            next,
                            resolve: &resolve,
                        }
                        .operation(second.as_ref())
                    }
                    Content::Undecodable { why, .. } => {
                        inert(Action::Invalid(Fault::UnknownInstruction(why.to_string().into())))
                    }
                    Content::Nothing => inert(Action::OffEnd),
                },
            ));
        }
        operations
    }

    /// The target that the code object names.
    pub fn target(&self) -> Target {
        self.object.target
    }

    /// The lanes in a wave.
    pub fn wave_size(&self) -> usize {
        self.target().wave_size() as usize
    }

    /// The parsed code object.
    pub fn code_object(&self) -> &CodeObject {
        &self.object
    }

    /// The index of the operation at an address in device memory.
    pub(crate) fn operation_at(&self, address: u64) -> Option<usize> {
        let after = self
            .functions
            .partition_point(|function| self.sites[function.sites.start].address <= address);
        find(&self.sites, self.functions[after.checked_sub(1)?].sites.clone(), address)
    }

    pub(crate) fn locate(&self, index: usize, workgroup: [u32; 3], wave: usize) -> Box<Location> {
        let function =
            &self.functions[self.functions.partition_point(|function| function.sites.end <= index)];
        let site = &self.sites[index];
        let instruction = match &site.content {
            Content::Code(..) => site
                .insts()
                .map(|inst| inst.display(self.target()).to_string())
                .collect::<Vec<_>>()
                .join(" :: "),
            Content::Undecodable { word, .. } => format!(".long {word:#010x}"),
            Content::Nothing => "(none)".into(),
        };
        let offset = site.address - self.sites[function.sites.start].address;
        let address = site.address - self.base;
        let (function, source) = (function.name.clone(), self.object.source_line(address));
        Box::new(Location { function, offset, instruction, source, workgroup, wave })
    }
}
