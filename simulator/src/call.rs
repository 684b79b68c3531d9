//! Calls one function in one wave, as a kernel would, and checks that it keeps the convention.

use halfwave_machine_code::ScratchStyle;
use halfwave_machine_code::object::{FloatMode, Hidden};

use crate::error::require;
use crate::memory::{Block, flat_scratch, little_endian, scratch_descriptor};
use crate::runtime::{DYNAMIC_STACK_BYTES, Grid, Pointers};
use crate::timing::Model;
use crate::wave::{RegisterCounts, ScalarRegister, VectorRegister, Wave, active_lanes};
use crate::workgroup::{Exit, RETURN_ADDRESS};
use crate::{Device, Error, Lanes, Stats};

const RESULT_VGPRS: u16 = 32;
const WORKITEM_IDS: VectorRegister = VectorRegister(31);
const RETURN: ScalarRegister = ScalarRegister(30);
const STACK_POINTER: ScalarRegister = ScalarRegister(32);
const STACK_ALIGNMENT: usize = 16;

/// How a function takes its arguments and finishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// LLVM's convention for callable functions.
    Callable,
    /// `amdgpu_ps`: it saves nothing, has IEEE mode off, and may run off its end.
    PixelShader,
}

/// One call of a function.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The function's symbol.
    pub function: &'a str,
    /// Its convention.
    pub convention: Convention,
    /// The active lanes. Bits beyond the wave's size are ignored.
    pub exec: u64,
    /// What `v0` and up hold.
    pub vgprs: &'a [Lanes],
    /// SGPRs by number, with what they hold.
    pub sgprs: &'a [(u8, u32)],
    /// The dwords from the stack pointer up.
    pub stack: &'a [Lanes],
    /// The dwords from private address 0 up: a frame of the caller's for arguments to point into.
    pub private: &'a [Lanes],
    /// All of LDS.
    pub lds: &'a [u8],
    /// The floating-point mode.
    pub mode: FloatMode,
}

impl<'a> Call<'a> {
    /// A call of a callable function in all lanes, with no arguments, in the default mode.
    pub fn new(function: &'a str) -> Self {
        Self {
            function,
            convention: Convention::Callable,
            exec: u64::MAX,
            vgprs: &[],
            sgprs: &[],
            stack: &[],
            private: &[],
            lds: &[],
            mode: FloatMode::default(),
        }
    }

    /// The dwords of the caller's frame that the callee has no business with.
    fn guard(&self) -> std::ops::Range<usize> {
        self.private.len()..(self.private.len() + 1).next_multiple_of(STACK_ALIGNMENT / 4)
    }
}

/// What a function left behind.
#[derive(Clone, Debug)]
pub struct Returned {
    /// `v0` to `v31`.
    pub vgprs: Vec<Lanes>,
    /// The numbered SGPRs.
    pub sgprs: Vec<u32>,
    /// The dwords of [`Call::private`].
    pub private: Vec<Lanes>,
    /// The bytes of [`Call::lds`].
    pub lds: Vec<u8>,
    /// What was executed.
    pub stats: Stats,
}

fn read_private(wave: &mut Wave, dwords: std::ops::Range<usize>) -> Result<Vec<Lanes>, Error> {
    let mut read = |dword: usize| {
        let mut lanes = [0; 64];
        for (lane, value) in lanes[..wave.size()].iter_mut().enumerate() {
            *value =
                little_endian(wave.scratch.modify(lane, 4 * dword as u64, 4).map_err(Error::Host)?)
                    as u32;
        }
        Ok(lanes)
    };
    dwords.map(&mut read).collect()
}

fn write_private(wave: &mut Wave, first: usize, dwords: &[Lanes]) -> Result<(), Error> {
    for (dword, lanes) in (first..).zip(dwords) {
        for (lane, value) in lanes[..wave.size()].iter().enumerate() {
            wave.scratch
                .modify(lane, 4 * dword as u64, 4)
                .map_err(Error::Host)?
                .copy_from_slice(&value.to_le_bytes());
        }
    }
    Ok(())
}

/// Whether register `number` is among the upper eight of its sixteen, from 40 on.
fn is_saved_vgpr(number: u16) -> bool {
    number >= 40 && number % 16 >= 8
}

fn is_saved_sgpr(number: usize, scratch: ScratchStyle) -> bool {
    matches!(number, 30..40 | 48..56 | 64..72 | 80..88 | 96..)
        || (number < 4 && scratch == ScratchStyle::Buffer)
}

/// The first thing that a callee should have kept, but did not.
fn first_clobber(before: &Wave, after: &Wave, scratch: ScratchStyle) -> Option<String> {
    if after.exec() != before.exec() {
        return Some("EXEC".into());
    }
    if after.mode != before.mode {
        return Some("the floating-point mode".into());
    }
    let mut saved_sgprs =
        (0..before.granted.sgprs.into()).filter(|&number| is_saved_sgpr(number, scratch));
    if let Some(number) =
        saved_sgprs.find(|&number| after.scalars[number] != before.scalars[number])
    {
        return Some(format!("s{number}"));
    }
    let all = u64::MAX >> (64 - before.size());
    let vgprs = (0..before.granted.vgprs)
        .map(|number| ('v', number, VectorRegister(number), is_saved_vgpr(number)));
    let agprs = (0..before.granted.agprs).map(|number| {
        ('a', number, VectorRegister(VectorRegister::FIRST_AGPR + number), number >= 32)
    });
    vgprs.chain(agprs).find_map(|(file, number, register, saved)| {
        let (old, new) = (before.lanes(register), after.lanes(register));
        if old == new {
            return None;
        }
        let kept = if saved { all } else { all & !before.exec() };
        let lane = active_lanes(kept).find(|&lane| old[lane] != new[lane])?;
        Some(format!("{}lane {lane} of {file}{number}", if saved { "" } else { "the inactive " }))
    })
}

impl Device<'_> {
    /// Runs a function as the only wave of workgroup 0, with each lane's number as its work-item
    /// id. After a callable function, checks what the convention says that it preserves.
    pub fn call(&mut self, call: &Call<'_>) -> Result<Returned, Error> {
        self.with_runtime_memory(|device| {
            let program = device.program;
            let processor = program.target().processor;
            let mut wave = device.called_wave(call)?;
            let callable = call.convention == Convention::Callable;
            let guard = read_private(&mut wave, call.guard())?;
            let before = wave.clone();

            let mut stats = Stats::default();
            let lds = Block::new(call.lds, call.lds.len(), &mut device.junk);
            let exit = if callable { Exit::Function } else { Exit::Shader };
            let mut model = device.options.model_cycles.then(|| Model::alone(program.target()));
            let mut workgroup = device.workgroup([0; 3], exit, lds, &mut stats, model.as_mut());
            workgroup.run(std::slice::from_mut(&mut wave))?;
            let lds = workgroup.memories.lds.contents().to_vec();
            device.count_cycles(model, &mut stats);

            if callable {
                let frame = (read_private(&mut wave, call.guard())? != guard)
                    .then(|| "its caller's frame".into());
                if let Some(changed) = first_clobber(&before, &wave, processor.scratch).or(frame) {
                    return Err(Error::Convention { function: call.function.into(), changed });
                }
            }
            Ok(Returned {
                vgprs: (0..RESULT_VGPRS)
                    .map(|number| wave.snapshot(VectorRegister(number)))
                    .collect(),
                sgprs: wave.scalars[..wave.granted.sgprs.into()].to_vec(),
                private: read_private(&mut wave, 0..call.private.len())?,
                lds,
                stats,
            })
        })
    }

    fn called_wave(&mut self, call: &Call<'_>) -> Result<Wave, Error> {
        let (program, name) = (self.program, call.function);
        let (processor, lanes) = (program.target().processor, program.wave_size());
        let entry = self.symbol_address(name).and_then(|address| program.operation_at(address));
        let name = name.escape_debug();
        let entry = entry.ok_or_else(|| Error::Launch(format!("there is no function `{name}`")))?;
        let exist = call.vgprs.len() <= processor.vgprs as usize
            && call.sgprs.iter().all(|&(number, _)| u32::from(number) < processor.sgprs);
        require!(exist, "the arguments of `{name}` are in registers that do not exist");

        let stack_pointer = 4 * call.guard().end as u32;
        let grid = Grid {
            workgroups: [1; 3],
            workgroup_size: [lanes as u32, 1, 1],
            dynamic_lds: 0,
            lds_bytes: call.lds.len() as u32,
            scratch_bytes: stack_pointer + DYNAMIC_STACK_BYTES,
        };
        // Registers that no instruction names need no junk, and leaving them out keeps calls cheap.
        let granted = RegisterCounts {
            sgprs: processor.sgprs as u16,
            vgprs: program
                .needs
                .vgprs
                .max(RESULT_VGPRS)
                .max(call.vgprs.len() as u16)
                .min(processor.vgprs as u16),
            agprs: program.needs.agprs.min(processor.agprs as u16),
        };
        let mode = FloatMode {
            ieee: call.mode.ieee && call.convention == Convention::Callable && processor.ieee_mode,
            dx10_clamp: call.mode.dx10_clamp || !processor.ieee_mode,
            ..call.mode
        };
        let mut wave = Wave::new(lanes, granted, mode, self.scratch(&grid, 0), &mut self.junk);
        wave.pc = entry;
        wave.set_mask(ScalarRegister::EXEC, call.exec);
        if call.convention == Convention::Callable {
            let hidden = Hidden::ALL.iter().map(|&hidden| (hidden, hidden.offset()));
            let pointers = self.map_runtime(&grid, vec![0; Hidden::BLOCK_BYTES as usize], hidden);
            self.pass_implicit_inputs(pointers, stack_pointer, &mut wave);
        }
        for (number, values) in (0..).zip(call.vgprs) {
            wave.lanes_mut(VectorRegister(number)).copy_from_slice(&values[..lanes]);
        }
        for &(number, value) in call.sgprs {
            wave.set_dword(ScalarRegister(number), value);
        }
        write_private(&mut wave, call.guard().end, call.stack)?;
        write_private(&mut wave, 0, call.private)?;
        Ok(wave)
    }

    fn pass_implicit_inputs(&self, pointers: Pointers, stack_pointer: u32, wave: &mut Wave) {
        let processor = self.program.target().processor;
        let (per_wave, lanes) = (processor.scratch == ScratchStyle::Buffer, wave.size());
        if processor.ids_in_ttmps {
            wave.scalars[ScalarRegister::TTMP7.0.into()..][..3].fill(0);
        }
        if per_wave {
            wave.scalars[..4].copy_from_slice(&scratch_descriptor(wave.scratch.address(), lanes));
        }
        if let Some(value) = flat_scratch(processor, wave) {
            wave.set_pair(ScalarRegister::FLAT_SCRATCH, value);
        }
        // After the pointers come the dispatch id, the workgroup ids and the LDS kernel id.
        for (first, value) in
            (4..).step_by(2).zip([pointers.packet, pointers.queue, pointers.arguments, 0, 0, 0])
        {
            wave.set_pair(ScalarRegister(first), value);
        }
        wave.set_pair(RETURN, RETURN_ADDRESS);
        wave.set_dword(STACK_POINTER, stack_pointer * if per_wave { lanes as u32 } else { 1 });
        for (id, lane) in (0..).zip(wave.lanes_mut(WORKITEM_IDS)) {
            *lane = id;
        }
    }
}
