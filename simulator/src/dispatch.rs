//! Launches a kernel over a grid, as its descriptor and metadata say.

use halfwave_machine_code::Processor;
use halfwave_machine_code::object::{self, ArgumentKind, Input, LoadedKernel};

use crate::memory::{Block, Memories, SCRATCH_BASE, little_endian, scratch_descriptor};
use crate::runtime::{DYNAMIC_STACK_BYTES, Grid, Pointers, put};
use crate::wave::{RegisterCounts, ScalarRegister, VectorRegister, Wave};
use crate::workgroup::{Exit, Workgroup};
use crate::{Device, Error, Stats, mode};

/// The most scratch bytes per work-item.
const MAX_SCRATCH_BYTES: u32 = 256 << 10;
/// The most bytes of kernel arguments.
const MAX_ARGUMENT_BYTES: u32 = 1 << 20;
/// How much further on the firmware enters a kernel whose arguments it preloads.
const PRELOAD_PROLOGUE_BYTES: u64 = 256;

/// One launch of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch<'a> {
    /// The kernel's name, without `.kd`.
    pub kernel: &'a str,
    /// The workgroups along x, y and z.
    pub workgroups: [u32; 3],
    /// The work-items of each along x, y and z.
    pub workgroup_size: [u32; 3],
    /// LDS bytes beyond those that the kernel declares.
    pub dynamic_lds: u32,
    /// The explicit arguments.
    pub arguments: Arguments<'a>,
}

/// The explicit arguments of a kernel.
#[derive(Clone, Copy, Debug)]
pub enum Arguments<'a> {
    /// The start of the argument segment, already laid out.
    Raw(&'a [u8]),
    /// One value for each argument in the metadata, which says where it goes.
    Typed(&'a [Argument]),
}

/// The value of one kernel argument.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// An address in device memory.
    Pointer(u64),
    /// An integer of up to 32 bits; for a pointer to LDS, the bytes to reserve for it.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
    /// A float.
    F32(f32),
    /// A double.
    F64(f64),
    /// Anything else.
    Bytes(Vec<u8>),
}

impl Argument {
    fn bytes(&self, size: u32) -> Vec<u8> {
        match self {
            Self::Pointer(address) => address.to_le_bytes().into(),
            Self::I32(value) if size < 4 && matches!(value >> (8 * size), 0 | -1) => {
                value.to_le_bytes()[..size as usize].into()
            }
            Self::I32(value) => value.to_le_bytes().into(),
            Self::I64(value) => value.to_le_bytes().into(),
            Self::F32(value) => value.to_le_bytes().into(),
            Self::F64(value) => value.to_le_bytes().into(),
            Self::Bytes(bytes) => bytes.clone(),
        }
    }
}

fn refuse<T>(cause: String) -> Result<T, Error> {
    Err(Error::Launch(cause))
}

impl Dispatch<'_> {
    fn check(&self, loaded: &LoadedKernel, device: &Device<'_>) -> Result<(), Error> {
        let Self { kernel: name, workgroups, workgroup_size, .. } = *self;
        let (kernel, descriptor, target) =
            (&loaded.kernel, &loaded.kernel.descriptor, device.program.target());
        let items = workgroup_size.iter().fold(1u32, |items, &size| items.saturating_mul(size));
        let most_items = kernel.max_workgroup_size.min(Processor::MAX_WORKGROUP_SIZE);
        let least_sgprs = target.processor.min_initial_sgprs;
        if items == 0 || workgroups.contains(&0) {
            refuse(format!(
                "{workgroups:?} workgroups of {workgroup_size:?} work-items make an empty grid"
            ))
        } else if items > most_items {
            refuse(format!(
                "`{name}` allows {most_items} work-items in a workgroup, not {workgroup_size:?}"
            ))
        } else if let Some(required) =
            kernel.required_workgroup_size.filter(|&size| size != workgroup_size)
        {
            refuse(format!(
                "`{name}` needs workgroups of {required:?} work-items, not {workgroup_size:?}"
            ))
        } else if (0..3).any(|axis| workgroups[axis].checked_mul(workgroup_size[axis]).is_none()) {
            refuse("the grid has 2^32 work-items or more along one axis".into())
        } else if loaded.launch.wave_size != target.wave_size() {
            refuse(format!(
                "`{name}` is wave{}, but {} is simulated as wave{}",
                loaded.launch.wave_size,
                target.name(),
                target.wave_size()
            ))
        } else if (loaded.reported.lds_bytes, loaded.reported.scratch_bytes)
            != (descriptor.lds_bytes, descriptor.scratch_bytes)
        {
            refuse(format!(
                "the metadata and the descriptor of `{name}` disagree on its LDS or scratch size"
            ))
        } else if descriptor.scratch_bytes > MAX_SCRATCH_BYTES {
            refuse(format!(
                "`{name}` needs more than {MAX_SCRATCH_BYTES} bytes of scratch per work-item"
            ))
        } else if loaded.reported.kernarg_bytes > MAX_ARGUMENT_BYTES {
            refuse(format!("`{name}` has more than {MAX_ARGUMENT_BYTES} bytes of arguments"))
        } else if kernel
            .arguments
            .iter()
            .any(|argument| end(argument) > loaded.reported.kernarg_bytes.into())
        {
            refuse(format!("an argument of `{name}` lies outside its argument segment"))
        } else if descriptor.initial_sgprs(target) < least_sgprs {
            refuse(format!(
                "`{name}` must have at least {least_sgprs} SGPRs filled at entry on {}",
                target.name()
            ))
        } else {
            Ok(())
        }
    }

    /// Writes the explicit arguments, and gives the LDS bytes that the launch needs in all.
    fn lay_out(&self, loaded: &LoadedKernel, segment: &mut [u8]) -> Result<u64, Error> {
        let name = self.kernel;
        let explicit = || {
            loaded
                .kernel
                .arguments
                .iter()
                .filter(|argument| !matches!(argument.kind, ArgumentKind::Hidden(_)))
        };
        let mut lds = u64::from(loaded.reported.lds_bytes) + u64::from(self.dynamic_lds);
        match self.arguments {
            Arguments::Raw(bytes) => {
                let needed = explicit().map(end).max().unwrap_or(0) as usize;
                if bytes.len() < needed {
                    return refuse(format!(
                        "`{name}` takes {needed} bytes of arguments, not {}",
                        bytes.len()
                    ));
                }
                segment[..needed].copy_from_slice(&bytes[..needed]);
            }
            Arguments::Typed(values) if values.len() != explicit().count() => {
                return refuse(format!(
                    "`{name}` takes {} arguments, not {}",
                    explicit().count(),
                    values.len()
                ));
            }
            Arguments::Typed(values) => {
                for (index, (argument, value)) in explicit().zip(values).enumerate() {
                    let (offset, bytes) = (argument.offset as usize, value.bytes(argument.size));
                    if bytes.len() != argument.size as usize {
                        return refuse(format!(
                            "argument {index} of `{name}` has {} bytes, not {}",
                            argument.size,
                            bytes.len()
                        ));
                    }
                    segment[offset..][..bytes.len()].copy_from_slice(&bytes);
                    if let (ArgumentKind::DynamicShared { alignment }, 4) =
                        (&argument.kind, bytes.len())
                    {
                        lds = lds.next_multiple_of((*alignment).max(1).into());
                        put(segment, offset, 4, lds);
                        lds += little_endian(&bytes);
                    }
                }
            }
        }
        Ok(lds)
    }
}

fn end(argument: &object::Argument) -> u64 {
    let size = if let ArgumentKind::Hidden(hidden) = argument.kind {
        hidden.size()
    } else {
        argument.size
    };
    u64::from(argument.offset) + u64::from(size)
}

/// What all the waves of a dispatch start from.
struct Start<'a> {
    loaded: &'a LoadedKernel,
    grid: Grid,
    pointers: Pointers,
    /// The first operation.
    entry: usize,
    items: usize,
    waves: usize,
}

impl Device<'_> {
    /// Runs a kernel over a grid, one workgroup after another.
    pub fn dispatch(&mut self, dispatch: &Dispatch<'_>) -> Result<Stats, Error> {
        self.with_runtime_memory(|device| {
            let start = device.start(dispatch)?;
            let mut stats = Stats::default();
            let [columns, rows, layers] = dispatch.workgroups;
            for id in (0..layers)
                .flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])))
            {
                let mut waves = (0..start.waves)
                    .map(|index| device.kernel_wave(&start, id, index))
                    .collect::<Result<Vec<_>, _>>()?;
                let (program, options) = (device.program, device.options);
                let lds = Block::new(&[], start.grid.lds_bytes as usize, &mut device.junk);
                let memories = Memories {
                    global: &mut device.global,
                    lds,
                    processor: program.target().processor,
                };
                Workgroup { program, options, id, exit: Exit::Kernel, memories, stats: &mut stats }
                    .run(&mut waves)?;
            }
            Ok(stats)
        })
    }
}

impl<'p> Device<'p> {
    fn start(&mut self, dispatch: &Dispatch<'_>) -> Result<Start<'p>, Error> {
        let (program, name) = (self.program, dispatch.kernel);
        let Some(loaded) = program.code_object().kernel(name) else {
            let known: Vec<_> = program
                .code_object()
                .kernels
                .iter()
                .take(8)
                .map(|kernel| kernel.name.as_str())
                .collect();
            return refuse(format!("there is no kernel `{name}`; the code object has {known:?}"));
        };
        dispatch.check(loaded, self)?;
        let descriptor = &loaded.kernel.descriptor;
        let mut segment = self.junk.bytes(loaded.reported.kernarg_bytes as usize);
        let (lds_bytes, most_lds) =
            (dispatch.lay_out(loaded, &mut segment)?, program.target().processor.lds_bytes);
        if lds_bytes > most_lds.into() {
            return refuse(format!(
                "`{name}` would need {lds_bytes} bytes of LDS, but a workgroup has at most {most_lds}"
            ));
        }
        let grid = Grid {
            workgroups: dispatch.workgroups,
            workgroup_size: dispatch.workgroup_size,
            dynamic_lds: dispatch.dynamic_lds,
            lds_bytes: lds_bytes as u32,
            scratch_bytes: match descriptor.scratch_bytes {
                _ if !descriptor.inputs.contains(Input::Scratch) => 0,
                bytes if descriptor.dynamic_stack => bytes.max(DYNAMIC_STACK_BYTES),
                bytes => bytes,
            },
        };
        let hidden = loaded.kernel.arguments.iter().filter_map(|argument| match argument.kind {
            ArgumentKind::Hidden(hidden) => Some((hidden, argument.offset)),
            _ => None,
        });
        let pointers = self.map_runtime(&grid, segment, hidden);
        let skipped = if loaded.launch.preload_dwords > 0 { PRELOAD_PROLOGUE_BYTES } else { 0 };
        let Some(entry) =
            program.operation_at(program.base.wrapping_add(loaded.entry).wrapping_add(skipped))
        else {
            return refuse(format!("the entry of `{name}` is not in its code"));
        };
        let items = grid.workgroup_size.iter().product::<u32>() as usize;
        Ok(Start {
            loaded,
            grid,
            pointers,
            entry,
            items,
            waves: items.div_ceil(program.wave_size()),
        })
    }

    fn kernel_wave(
        &mut self,
        start: &Start<'_>,
        id: [u32; 3],
        index: usize,
    ) -> Result<Wave, Error> {
        let (target, lanes) = (self.program.target(), self.program.wave_size());
        let descriptor = &start.loaded.kernel.descriptor;
        let granted = RegisterCounts {
            sgprs: descriptor.sgprs as u16,
            vgprs: descriptor.vgprs as u16,
            agprs: descriptor.agprs as u16,
        };
        let scratch = self.scratch(&start.grid, index);
        let mut wave =
            Wave::new(lanes, granted, mode::check(descriptor.float_mode)?, scratch, &mut self.junk);
        wave.pc = start.entry;
        self.fill_sgprs(start, id, index, &mut wave)?;

        let live = lanes.min(start.items - index * lanes);
        wave.set_mask(ScalarRegister::EXEC, u64::MAX >> (64 - live));
        let [width, height, _] = start.grid.workgroup_size;
        let axes = descriptor.last_workitem_id as usize + 1;
        for lane in 0..live {
            let item = (index * lanes + lane) as u32;
            let ids = [item % width, item / width % height, item / width / height];
            if target.processor.packed_workitem_ids {
                wave.lanes_mut(VectorRegister(0))[lane] =
                    (0..axes).map(|axis| ids[axis] << (10 * axis)).sum();
            } else {
                (0..axes)
                    .for_each(|axis| wave.lanes_mut(VectorRegister(axis as u16))[lane] = ids[axis]);
            }
        }
        Ok(wave)
    }

    fn fill_sgprs(
        &self,
        start: &Start<'_>,
        id: [u32; 3],
        index: usize,
        wave: &mut Wave,
    ) -> Result<(), Error> {
        let (target, descriptor) = (self.program.target(), &start.loaded.kernel.descriptor);
        let pair = |value: u64| [value as u32, (value >> 32) as u32, 0, 0];
        let mut user_end = 0;
        for input in Input::USER.into_iter().chain(Input::SYSTEM) {
            let Some(first) = descriptor.input_sgpr(input, target).map(usize::from) else {
                continue;
            };
            let dwords = input.dwords(target) as usize;
            let value = match input {
                Input::PrivateSegmentBuffer => scratch_descriptor(SCRATCH_BASE),
                Input::DispatchPtr => pair(start.pointers.packet),
                Input::QueuePtr => pair(start.pointers.queue),
                Input::KernargSegmentPtr => pair(start.pointers.arguments),
                Input::DispatchId => pair(0),
                Input::FlatScratchInit if target.processor.aperture_registers => pair(SCRATCH_BASE),
                Input::FlatScratchInit => [0, wave.scratch.size, 0, 0],
                Input::PrivateSegmentSize => [wave.scratch.size; 4],
                Input::WorkgroupIdX => [id[0]; 4],
                Input::WorkgroupIdY => [id[1]; 4],
                Input::WorkgroupIdZ => [id[2]; 4],
                Input::WorkgroupInfo => [u32::from(index == 0) << 31 | start.waves as u32; 4],
                Input::Scratch => [wave.scratch.wave_offset; 4],
            };
            wave.scalars[first..][..dwords].copy_from_slice(&value[..dwords]);
            user_end = if Input::USER.contains(&input) { first + dwords } else { user_end };
        }
        let object::Launch { preload_dwords, preload_offset, .. } = start.loaded.launch;
        if preload_dwords > 0 {
            let preloaded = self.read(
                start.pointers.arguments + 4 * u64::from(preload_offset),
                4 * preload_dwords as usize,
            )?;
            for (sgpr, &bytes) in wave.scalars[user_end..].iter_mut().zip(preloaded.as_chunks().0) {
                *sgpr = u32::from_le_bytes(bytes);
            }
        }
        Ok(())
    }
}
