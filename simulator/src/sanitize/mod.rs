//! Finds races, barriers that only some waves reach, and uses of LDS that nothing has written.
//!
//! Two accesses are ordered if one wave makes both, if a barrier of their workgroup lies between
//! them, or if the later one's wave has since seen a signal that is no older than the earlier one.

mod barriers;
mod junk_reads;
mod shadow;
mod warning;

use std::collections::HashSet;

pub(crate) use junk_reads::JunkRead;
pub use warning::{Use, Warning};

use self::shadow::{Shadow, Stamp};
use crate::memory::{Access, Global, Memories, Place, ScalarLoad, Transfer};
use crate::wave::{Wave, active_lanes};
use crate::{Location, Program, Space};

/// The most warnings about one dispatch.
const MAX_WARNINGS: usize = 16;

/// Watches one dispatch.
pub(crate) struct Sanitizer<'p> {
    program: &'p Program,
    /// Where the memory starts that belongs to the runtime.
    runtime_memory: u64,
    global: Shadow,
    lds: Shadow,
    /// The id of each workgroup so far.
    workgroups: Vec<[u32; 3]>,
    time: u64,
    /// The time of this workgroup's last barrier, or of its start.
    barrier_time: u64,
    /// For each wave, the time up to which signals have ordered all accesses before its own.
    seen: Vec<u64>,
    /// The first two waves of this workgroup that met at different barriers.
    first_mismatch: Option<[Box<Location>; 2]>,
    /// The pairs of instructions that have been looked into.
    examined: HashSet<[u32; 2]>,
    /// The same for their lines of source.
    reported: HashSet<[String; 2]>,
    /// The instructions that are to read other junk than LDS holds.
    misled: Vec<usize>,
    /// The bytes of LDS that were changed for the last of them.
    inverted: HashSet<u64>,
    pub junk_reads: Vec<JunkRead>,
    pub warnings: Vec<Warning>,
}

impl<'p> Sanitizer<'p> {
    /// `global` holds the user's buffers, and nothing of the runtime's yet.
    pub fn new(program: &'p Program, global: &Global<'_>) -> Self {
        Self {
            program,
            runtime_memory: global.end(),
            global: Shadow::default(),
            lds: Shadow::default(),
            workgroups: Vec::new(),
            time: 0,
            barrier_time: 0,
            seen: Vec::new(),
            first_mismatch: None,
            examined: HashSet::new(),
            reported: HashSet::new(),
            misled: Vec::new(),
            inverted: HashSet::new(),
            junk_reads: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn begin_workgroup(&mut self, id: [u32; 3], waves: usize) {
        self.workgroups.push(id);
        self.lds.clear();
        self.inverted.clear();
        (self.barrier_time, self.first_mismatch) = (self.time, None);
        self.seen = vec![0; waves];
    }

    /// Comes before the load executes, which is what reports a fault.
    pub fn scalar_load(&mut self, load: &ScalarLoad, wave: &Wave) {
        if let Ok((address, size)) = load.locate(wave) {
            let stamp = self.stamp(wave, load.signals);
            self.touch(Place::new(Space::Global, address), size, stamp, &[0; 16]);
        }
    }

    /// Comes before the access executes, which is what reports a fault.
    pub fn access(&mut self, access: &Access, wave: &Wave, memories: &mut Memories<'_, '_>) {
        self.restore_junk(&mut memories.lds);
        let mut places = [Place::new(Space::Global, 0); 64];
        for &(offset, transfer) in access.transfers.iter().flatten() {
            if access.address.locate(offset, memories.processor, wave, &mut places).is_err() {
                return;
            }
            let read = self.stamp(wave, access.signals);
            let write = Stamp { used: Use::Write, ..read };
            for (lane, place) in active_lanes(wave.exec()).map(|lane| (lane, places[lane])) {
                let (size, mut data) = (place.moved(access.size), [0; 16]);
                if place.space == Space::Lds && !matches!(transfer, Transfer::Store { .. }) {
                    self.notice_junk(place.address, size, wave, &mut memories.lds);
                }
                match transfer {
                    Transfer::Load { .. } | Transfer::Transposed { .. } => {
                        self.touch(place, size, read, &data);
                    }
                    Transfer::Store { from, high_half } => {
                        for (dword, bytes) in data.chunks_mut(4).take(size.div_ceil(4)).enumerate()
                        {
                            let value = wave.lanes(from.plus(dword))[lane];
                            bytes.copy_from_slice(
                                &(value >> (16 * u8::from(high_half))).to_le_bytes(),
                            );
                        }
                        self.touch(place, size, write, &data);
                    }
                    Transfer::Atomic(atomic) => {
                        if atomic.old.is_some() {
                            self.see(place, read.wave);
                        }
                        self.touch(place, size, Stamp { used: Use::Atomic, ..read }, &data);
                    }
                    Transfer::ToLds => {
                        if let Ok(loaded) = memories.global.load(place.address, size) {
                            data[..size].copy_from_slice(loaded);
                        }
                        self.touch(place, size, read, &data);
                        let (first, stride) = access.lds_destination(offset, wave);
                        let to = Place::new(Space::Lds, first + stride * lane as u64);
                        self.touch(
                            to,
                            access.size.max(4),
                            Stamp { signals: false, ..write },
                            &data,
                        );
                    }
                }
            }
        }
    }

    /// That of a read by the instruction that `wave` is at.
    fn stamp(&mut self, wave: &Wave, signals: bool) -> Stamp {
        self.time += 1;
        let (workgroup, index) = (self.workgroups.len() as u32 - 1, wave.seat.wave as u8);
        Stamp {
            time: self.time,
            pc: wave.pc as u32,
            workgroup,
            wave: index,
            signals,
            ..Stamp::default()
        }
    }

    fn shadow(&mut self, place: Place) -> Option<&mut Shadow> {
        match place.space {
            Space::Lds => Some(&mut self.lds),
            Space::Global if place.address < self.runtime_memory => Some(&mut self.global),
            Space::Global | Space::Private => None,
        }
    }

    /// Takes the last write at `place` as a signal to `wave`.
    fn see(&mut self, place: Place, wave: u8) {
        let sent = self.shadow(place).map_or(0, |shadow| shadow.cell(place.address / 4).write.time);
        let seen = &mut self.seen[usize::from(wave)];
        *seen = sent.max(*seen);
    }

    /// Checks and records one lane's access. `data` is what a write stores.
    fn touch(&mut self, place: Place, size: usize, stamp: Stamp, data: &[u8; 16]) {
        if stamp.signals && stamp.used == Use::Read {
            self.see(place, stamp.wave);
        }
        let (seen, barrier_time) = (self.seen[usize::from(stamp.wave)], self.barrier_time);
        let is_unordered = |earlier: &Stamp| match earlier.workgroup == stamp.workgroup {
            _ if earlier.time == stamp.time => true,
            true => earlier.wave != stamp.wave && earlier.time > seen.max(barrier_time),
            false => earlier.time > seen,
        };
        for (dword, bytes) in dwords(place.address, size) {
            let Some(cell) = self.shadow(place).map(|shadow| shadow.cell(dword)) else { return };
            let index =
                |byte: usize| (4 * dword + byte as u64).wrapping_sub(place.address) as usize;
            let value = std::array::from_fn(|byte| data[index(byte) % data.len()]);
            let is_silent = stamp.used == Use::Write && cell.holds(bytes, value);
            let stamp = Stamp { bytes, is_silent, ..stamp };
            let mut history = [cell.write].into_iter().chain(cell.reads);
            let rival = history.find(|it| it.interferes_with(&stamp) && is_unordered(it));
            cell.record(stamp, value);
            if let Some(rival) = rival.filter(|it| self.examined.insert([it.pc, stamp.pc])) {
                let address = 4 * dword + u64::from((rival.bytes & bytes).trailing_zeros());
                let accesses = [rival, stamp].map(|it| {
                    let id = self.workgroups[it.workgroup as usize];
                    (it.used, self.program.locate(it.pc as usize, id, it.wave.into()))
                });
                let lines = accesses.each_ref().map(|(_, at)| line_of(at));
                self.warn(lines, Warning::Race { space: place.space, address, accesses });
            }
        }
    }

    fn locate(&self, pc: usize, wave: &Wave) -> Box<Location> {
        let id = self.workgroups[self.workgroups.len() - 1];
        self.program.locate(pc, id, wave.seat.wave as usize)
    }

    fn warn(&mut self, mut lines: [String; 2], warning: Warning) {
        lines.sort();
        if self.warnings.len() < MAX_WARNINGS && self.reported.insert(lines) {
            self.warnings.push(warning);
        }
    }
}

/// What the copies of an instruction in unrolled or inlined code have in common.
fn line_of(at: &Location) -> String {
    at.source.as_ref().map_or_else(|| format!("{at:#}"), ToString::to_string)
}

/// The number of each dword that `size` bytes at `address` lie in, with a bit for each of them.
fn dwords(address: u64, size: usize) -> impl Iterator<Item = (u64, u8)> {
    let end = address.saturating_add(size as u64);
    (address / 4..end.div_ceil(4)).map(move |dword| {
        let [from, to] = [address, end].map(|bound| bound.saturating_sub(4 * dword).min(4));
        (dword, (1 << to) - (1 << from))
    })
}
