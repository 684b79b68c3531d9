//! Launches a kernel over a grid, as its descriptor and metadata say.

mod admission;
mod arguments;
mod entry;

use halfwave_machine_code::object::{ArgumentKind, Descriptor, Input, LoadedKernel};
use halfwave_machine_code::{Resources, Target};

pub use arguments::{Argument, Arguments};

use crate::error::require;
use crate::memory::Block;
use crate::runtime::{DYNAMIC_STACK_BYTES, Grid, Pointers};
use crate::sanitize::Sanitizer;
use crate::timing::Model;
use crate::wave::{Seat, Wave};
use crate::workgroup::Exit;
use crate::{Device, Error, Stats};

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

/// What all the waves of a dispatch start from.
struct Start<'a> {
    loaded: &'a LoadedKernel,
    grid: Grid,
    pointers: Pointers,
    /// The first operation.
    entry: usize,
    /// Whether the firmware preloads arguments.
    preloads: bool,
    items: usize,
    waves: usize,
}

impl Start<'_> {
    fn model(&self, target: Target) -> Model {
        let LoadedKernel { reported, launch, .. } = self.loaded;
        let resources = Resources {
            sgprs: reported.sgprs,
            vgprs: reported.vgprs,
            agprs: 0,
            lds_bytes: self.grid.lds_bytes,
            workgroup_size: self.items as u32,
        };
        Model::full(target.or_cumode(!launch.wgp_mode), resources)
    }
}

impl<'p> Device<'p> {
    /// Runs a kernel over a grid, one workgroup after another.
    pub fn dispatch(&mut self, dispatch: &Dispatch<'_>) -> Result<Stats, Error> {
        if !self.options.sanitize {
            return self.run_dispatch(dispatch);
        }
        let before = self.snapshot();
        self.sanitizer = Some(Sanitizer::new(self.program, &self.global));
        let outcome = self.run_dispatch(dispatch);
        if let Some(Sanitizer { warnings, junk_reads, .. }) = self.sanitizer.take() {
            let before = before.filter(|_| outcome.is_ok());
            let blamed = before.and_then(|before| self.blame(&before, dispatch, &junk_reads));
            self.warnings.extend(warnings.into_iter().chain(blamed));
        }
        outcome
    }

    pub(crate) fn run_dispatch(&mut self, dispatch: &Dispatch<'_>) -> Result<Stats, Error> {
        self.with_runtime_memory(|device| {
            let start = device.start(dispatch)?;
            let outcome = device.run_grid(&start);
            // What was printed before a trap is what explains it.
            let flushed =
                device.host.flush(&device.global, &device.program.code_object().printf_formats);
            outcome.and_then(|stats| flushed.map(|()| stats).map_err(Error::Host))
        })
    }

    fn run_grid(&mut self, start: &Start<'_>) -> Result<Stats, Error> {
        let mut stats = Stats::default();
        let mut model = self.options.model_cycles.then(|| start.model(self.program.target()));
        let [columns, rows, layers] = start.grid.workgroups;
        let ids = (0..layers)
            .flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])));
        for (number, id) in (0..).zip(ids) {
            let limit = self.options.dispatch_limit;
            if stats.instructions > limit {
                return Err(Error::TooLong { limit, next: id });
            }
            let mut waves = Vec::with_capacity(start.waves);
            for index in 0..start.waves {
                let seat = Seat { workgroup: number, wave: index as u32 };
                waves.push(Wave { seat, ..self.kernel_wave(start, id, index)? });
            }
            let lds = Block::new(&[], start.grid.lds_bytes as usize, &mut self.junk);
            self.workgroup(id, Exit::Kernel, lds, &mut stats, model.as_mut()).run(&mut waves)?;
        }
        self.count_cycles(model, &mut stats);
        Ok(stats)
    }

    fn start(&mut self, dispatch: &Dispatch<'_>) -> Result<Start<'p>, Error> {
        let (program, name) = (self.program, dispatch.kernel.escape_debug());
        let loaded = admission::admit(dispatch, program)?;
        let descriptor = &loaded.kernel.descriptor;
        let mut segment = self.junk.bytes(loaded.reported.kernarg_bytes as usize);
        let (lds_bytes, most_lds) =
            (dispatch.lay_out(loaded, &mut segment)?, program.target().processor.lds_bytes);
        require!(
            lds_bytes <= most_lds.into(),
            "`{name}` would need {lds_bytes} bytes of LDS, but a workgroup has at most {most_lds}"
        );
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
        let items = grid.workgroup_size.iter().product::<u32>() as usize;
        let waves = items.div_ceil(program.wave_size());
        self.open_services(hidden.clone().map(|(hidden, _)| hidden), waves);
        let pointers = self.map_runtime(&grid, segment, hidden);
        let preloads = descriptor.preload_dwords > 0 && !self.options.takes_rival();
        let skipped = if preloads { Descriptor::PRELOAD_PROLOGUE_BYTES } else { 0 };
        let entry = program.operation_at(program.base + loaded.entry + u64::from(skipped));
        let entry = entry
            .ok_or_else(|| Error::Launch(format!("the entry of `{name}` is not in its code")))?;
        Ok(Start { loaded, grid, pointers, entry, preloads, items, waves })
    }
}
