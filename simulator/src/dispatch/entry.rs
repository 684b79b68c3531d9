//! The registers with which each wave of a kernel starts.

use halfwave_machine_code::object::{Descriptor, Input};

use super::Start;
use crate::memory::{SCRATCH_BASE, scratch_descriptor};
use crate::wave::{RegisterCounts, ScalarRegister, VectorRegister, Wave};
use crate::{Device, Error};

impl Device<'_> {
    /// The wave at `index` in the workgroup with this `id`.
    pub(super) fn kernel_wave(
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
        let mut wave = Wave::new(lanes, granted, descriptor.float_mode, scratch, &mut self.junk);
        wave.pc = start.entry;
        self.fill_sgprs(start, id, index, &mut wave)?;

        let live = lanes.min(start.items - index * lanes);
        // In wave32 too: llc's 64-bit ballot, on which `printf` rests, takes `exec_hi` for zero.
        wave.set_pair(ScalarRegister::EXEC, u64::MAX >> (64 - live));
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
        for input in Input::all() {
            let Some(first) = descriptor.input_sgpr(input, target).map(usize::from) else {
                continue;
            };
            let dwords = input.dwords(target) as usize;
            let value = match input {
                Input::PrivateSegmentBuffer => scratch_descriptor(SCRATCH_BASE, wave.size()),
                Input::DispatchPtr => pair(start.pointers.packet),
                Input::QueuePtr => pair(start.pointers.queue),
                Input::KernargSegmentPtr => pair(start.pointers.arguments),
                // Each dispatch is the first of its queue.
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
        }
        if target.processor.ids_in_ttmps {
            let [x, y, z] = [Input::WorkgroupIdX, Input::WorkgroupIdY, Input::WorkgroupIdZ]
                .map(|input| descriptor.inputs.contains(input));
            let [ttmp7, ttmp8, ttmp9] = [0, 1, 2].map(|next| ScalarRegister::TTMP7.plus(next));
            if x {
                wave.set_dword(ttmp9, id[0]);
            }
            if y || z {
                wave.set_dword(ttmp7, id[1] & 0xffff | if z { id[2] << 16 } else { 0 });
            }
            wave.set_dword(ttmp8, wave.dword(ttmp8) & !(31 << 25) | (index as u32) << 25);
        }
        let Descriptor { preload_dwords, preload_offset, .. } = *descriptor;
        if start.preloads {
            let preloaded = self.read(
                start.pointers.arguments + 4 * u64::from(preload_offset),
                4 * preload_dwords as usize,
            )?;
            for (sgpr, &bytes) in wave.scalars[descriptor.preload_sgpr(target).into()..]
                .iter_mut()
                .zip(preloaded.as_chunks().0)
            {
                *sgpr = u32::from_le_bytes(bytes);
            }
        }
        Ok(())
    }
}
