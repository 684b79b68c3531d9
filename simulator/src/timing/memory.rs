//! The ways to LDS and to the caches, which the SIMDs of a compute unit share.

use std::collections::VecDeque;

use super::figures::{Figures, Rate};
use super::trace::Step;

/// Holds accesses up to a total size. They leave in order.
#[derive(Clone, Default)]
struct Queue {
    /// When each leaves, and its size.
    entries: VecDeque<(u64, u32)>,
    size: u32,
}

impl Queue {
    /// When it holds no more than `size`.
    fn falls_to(&self, size: u32) -> u64 {
        let (mut left, mut time) = (self.size, 0);
        for &(leaves, size_of_entry) in &self.entries {
            if left <= size {
                break;
            }
            (left, time) = (left - size_of_entry, time.max(leaves));
        }
        time
    }

    fn push(&mut self, now: u64, leaves: u64, size: u32) {
        while let Some((_, size)) = self.entries.pop_front_if(|entry| entry.0 <= now) {
            self.size -= size;
        }
        self.entries.push_back((leaves, size));
        self.size += size;
    }
}

/// Keeps a resource for `cycles`, from `earliest` or when it is `free`. Returns when that ends.
fn occupy(free: &mut u64, earliest: u64, cycles: u32) -> u64 {
    *free = earliest.max(*free) + u64::from(cycles);
    *free
}

/// Each field has an entry for each pair of SIMDs. Where all share a resource, the first counts.
pub(super) struct Memory {
    figures: &'static Figures,
    is_streaming: bool,
    lds_queues: [Queue; 2],
    vmem_queues: [Queue; 2],
    /// When each is next free.
    buses: [u64; 2],
    arrays: [u64; 2],
    paths: [u64; 2],
    channels: [u64; 2],
}

impl Memory {
    pub fn new(figures: &'static Figures, is_streaming: bool) -> Self {
        Self {
            figures,
            is_streaming,
            lds_queues: Default::default(),
            vmem_queues: Default::default(),
            buses: [0; 2],
            arrays: [0; 2],
            paths: [0; 2],
            channels: [0; 2],
        }
    }

    /// When an access of LDS can issue.
    pub fn lds_room(&self, simd: usize) -> u64 {
        self.lds_queues[simd / 2].falls_to(self.figures.lds.queue - 1)
    }

    /// Starts it, and tells when it is complete.
    pub fn lds(&mut self, simd: usize, now: u64, rate: Rate, step: Step) -> u64 {
        let (pair, cycles) = (simd / 2, u32::from(step.lds_cycles));
        let start = now.max(self.buses[pair]);
        // The array serves the other pair while this one's bus is still at work.
        let array = &mut self.arrays[pair % self.figures.lds.arrays];
        let served = occupy(array, now, cycles).max(start + u64::from(cycles));
        self.buses[pair] = served.max(start + u64::from(rate.busy));
        self.lds_queues[pair].push(now, self.buses[pair], 1);
        self.buses[pair] + u64::from(rate.latency)
    }

    /// When a vector memory access of so many bytes can issue.
    pub fn vmem_room(&self, simd: usize, bytes: u32) -> u64 {
        let vmem = &self.figures.vmem;
        self.vmem_queues[simd / 2 % vmem.paths].falls_to(vmem.bytes_in_flight - bytes)
    }

    /// Starts it, and tells when it is complete.
    pub fn vmem(&mut self, simd: usize, now: u64, rate: Rate, bytes: u32, step: Step) -> u64 {
        let (vmem, path) = (&self.figures.vmem, simd / 2 % self.figures.vmem.paths);
        let sent = occupy(&mut self.paths[path], now, rate.busy.max(step.lines.into()));
        let done = match u32::from(step.misses) {
            0 => sent + u64::from(vmem.first_level),
            lines if self.is_streaming => {
                let cycles = lines * vmem.line_bytes as u32 / vmem.dram_bytes_per_cycle;
                let served = occupy(&mut self.channels[path], now, cycles);
                served.max(sent + u64::from(vmem.dram))
            }
            _ => sent + u64::from(vmem.second_level),
        };
        self.vmem_queues[path].push(now, done, bytes);
        done
    }
}
