//! What the runtime prepares in memory for a grid: arguments, the dispatch packet and the queue.

use halfwave_machine_code::object::Hidden;

use crate::Device;
use crate::host::Host;
use crate::memory::{Block, PRIVATE_APERTURE, SHARED_APERTURE, Scratch};

/// The scratch bytes per work-item that a stack of unknown depth gets, as under HIP.
pub(crate) const DYNAMIC_STACK_BYTES: u32 = 16 << 10;

const PACKET_BYTES: usize = 64;
const QUEUE_BYTES: usize = 256;
/// Where the queue holds the high dwords of the LDS and the scratch aperture.
const QUEUE_APERTURES: usize = 0x40;
/// Compilers round their last load of arguments up; the runtime's pool has room for that.
const ARGUMENT_SLACK: usize = 64;

/// The shape of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub workgroups: [u32; 3],
    pub workgroup_size: [u32; 3],
    pub dynamic_lds: u32,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
}

/// Where the runtime has put things.
#[derive(Clone, Copy)]
pub(crate) struct Pointers {
    pub arguments: u64,
    pub packet: u64,
    pub queue: u64,
}

pub(crate) fn put(bytes: &mut [u8], offset: usize, size: usize, value: u64) {
    bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
}

impl Grid {
    fn dimensions(&self) -> u64 {
        (1..3)
            .rev()
            .find(|&axis| self.workgroups[axis] > 1 || self.workgroup_size[axis] > 1)
            .map_or(1, |axis| axis as u64 + 1)
    }

    fn hidden(&self, hidden: Hidden, queue: u64, host: &Host) -> u64 {
        match hidden {
            Hidden::BlockCountX => self.workgroups[0].into(),
            Hidden::BlockCountY => self.workgroups[1].into(),
            Hidden::BlockCountZ => self.workgroups[2].into(),
            Hidden::GroupSizeX => self.workgroup_size[0].into(),
            Hidden::GroupSizeY => self.workgroup_size[1].into(),
            Hidden::GroupSizeZ => self.workgroup_size[2].into(),
            Hidden::GridDims => self.dimensions(),
            Hidden::DynamicLdsSize => self.dynamic_lds.into(),
            Hidden::PrivateBase => PRIVATE_APERTURE.into(),
            Hidden::SharedBase => SHARED_APERTURE.into(),
            Hidden::QueuePtr => queue,
            Hidden::HostcallBuffer => host.hostcall_buffer(),
            Hidden::PrintfBuffer => host.printf_buffer(),
            _ => 0,
        }
    }

    fn packet(&self, arguments: u64) -> [u8; PACKET_BYTES] {
        const KERNEL_DISPATCH: u64 = 2;
        let mut packet = [0; PACKET_BYTES];
        put(&mut packet, 0, 2, KERNEL_DISPATCH);
        put(&mut packet, 2, 2, self.dimensions());
        for axis in 0..3 {
            let size = u64::from(self.workgroup_size[axis]);
            put(&mut packet, 4 + 2 * axis, 2, size);
            put(&mut packet, 12 + 4 * axis, 4, size * u64::from(self.workgroups[axis]));
        }
        put(&mut packet, 24, 4, self.scratch_bytes.into());
        put(&mut packet, 28, 4, self.lds_bytes.into());
        put(&mut packet, 40, 8, arguments);
        packet
    }
}

impl Device<'_> {
    /// Maps the argument `segment`, after filling in the hidden arguments at the offsets given.
    pub(crate) fn map_runtime(
        &mut self,
        grid: &Grid,
        mut segment: Vec<u8>,
        hidden: impl Iterator<Item = (Hidden, u32)>,
    ) -> Pointers {
        let mut map = |contents: &[u8], len| {
            self.global.map(Block::new(contents, len, &mut self.junk), u64::MAX)
        };
        let mut queue = [0; QUEUE_BYTES];
        put(
            &mut queue,
            QUEUE_APERTURES,
            8,
            u64::from(SHARED_APERTURE) | u64::from(PRIVATE_APERTURE) << 32,
        );
        let queue = map(&queue, QUEUE_BYTES);
        for (hidden, offset) in hidden {
            put(
                &mut segment,
                offset as usize,
                hidden.size() as usize,
                grid.hidden(hidden, queue, &self.host),
            );
        }
        let arguments = map(&segment, segment.len() + ARGUMENT_SLACK);
        Pointers { arguments, packet: map(&grid.packet(arguments), PACKET_BYTES), queue }
    }

    /// The scratch memory of the wave at `index` in its workgroup.
    pub(crate) fn scratch(&mut self, grid: &Grid, index: usize) -> Scratch {
        let size = grid.scratch_bytes.next_multiple_of(4);
        // No wave has offset 0, so that forgetting to add the offset shows.
        Scratch::new(
            size,
            self.program.wave_size(),
            (index as u32 + 1) * size.max(4) * 64,
            self.junk.next(),
        )
    }
}
