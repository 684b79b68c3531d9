//! Records what the waves of a dispatch execute, with what their addresses cost.

use halfwave_machine_code::Target;

use super::figures::Figures;
use crate::Space;
use crate::memory::{Access, Place, Transfer};
use crate::wave::{Wave, active_lanes};

/// The most instructions that are kept of one wave,
const STEPS_OF_A_WAVE: usize = 1 << 17;
/// and how many in all end the recording of workgroups.
const STEPS: usize = 1 << 22;

/// One executed instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    pub site: u32,
    /// How long it keeps the banks of LDS.
    pub lds_cycles: u16,
    /// How many cache lines it touches, or lanes it serves in turn.
    pub lines: u8,
    /// How many of those lines are not in the first-level cache.
    pub misses: u8,
}

/// The steps of each wave of a workgroup.
pub(super) type Trace = Vec<Vec<Step>>;

pub(crate) struct Recorder {
    target: Target,
    figures: &'static Figures,
    pub(super) traces: Vec<Trace>,
    steps: usize,
    /// The workgroup's share of the first-level cache: the line in each place.
    cache: Vec<u64>,
    /// What has been noted of the instruction that is executing.
    pending: Step,
    keys: Vec<(usize, u64)>,
}

impl Recorder {
    /// For workgroups of which `sharers` use one first-level cache.
    pub(super) fn new(target: Target, sharers: usize) -> Self {
        let figures = Figures::of(target);
        let lines = (figures.vmem.cache_bytes / figures.vmem.line_bytes) as usize / sharers;
        Self {
            target,
            figures,
            traces: Vec::new(),
            steps: 0,
            // An odd size spreads the rows of a matrix, as associativity would.
            cache: vec![0; (lines - 1) | 1],
            pending: Step::default(),
            keys: Vec::new(),
        }
    }

    /// Starts on another workgroup, unless enough is recorded.
    pub fn begin(&mut self, waves: usize) -> Option<&mut Self> {
        (self.steps < STEPS).then(|| {
            self.traces.push(vec![Vec::new(); waves]);
            self.cache.fill(0);
            self
        })
    }

    /// Ends the instruction at `site`.
    pub fn push(&mut self, wave: usize, site: usize) {
        let step = Step { site: site as u32, ..std::mem::take(&mut self.pending) };
        let steps = self.traces.last_mut().map(|trace| &mut trace[wave]);
        if let Some(steps) = steps.filter(|steps| steps.len() < STEPS_OF_A_WAVE) {
            steps.push(step);
            self.steps += 1;
        }
    }

    /// Notes where the lanes of an access go. It must not have executed yet.
    pub fn locate(&mut self, access: &Access, wave: &Wave) {
        let mut places = [Place::new(Space::Global, 0); 64];
        for &(offset, transfer) in access.transfers.iter().flatten() {
            // A fault is reported when the access executes.
            if access.address.locate(offset, self.target.processor, wave, &mut places).is_ok() {
                let lanes = || active_lanes(wave.exec()).map(|lane| (lane, places[lane]));
                let in_lds = |lane: &(usize, Place)| lane.1.space == Space::Lds;
                self.use_banks(lanes().filter(in_lds), access.size, transfer);
                let others = lanes().filter(|lane| !in_lds(lane) && lane.1.in_range > 0);
                self.use_cache(others, access.size, transfer, wave);
            }
        }
    }

    /// Lanes are served in phases. One takes as long as the most addresses that it has in a bank.
    fn use_banks(
        &mut self,
        lanes: impl Iterator<Item = (usize, Place)>,
        size: usize,
        transfer: Transfer,
    ) {
        let lds = &self.figures.lds;
        let reads = matches!(transfer, Transfer::Load { .. } | Transfer::Transposed { .. });
        let banks = if reads { lds.read_banks } else { lds.write_banks };
        let dwords = size.div_ceil(4);
        let phase = |lane: usize| match dwords {
            3.. if reads => lane / 32 * 4 + usize::from(lds.wide_read_phases[lane / 4 % 8]),
            _ => lane * dwords.next_power_of_two() / banks,
        };
        self.keys.clear();
        for (lane, place) in lanes {
            let words = (place.address / 4..).take(dwords);
            self.keys.extend(words.map(|word| (phase(lane) * banks + word as usize % banks, word)));
        }
        self.keys.sort_unstable();
        if !matches!(transfer, Transfer::Atomic(_)) {
            self.keys.dedup();
        }
        let phases = self.keys.chunk_by(|a, b| a.0 / banks == b.0 / banks);
        self.pending.lds_cycles += phases.map(most_alike).sum::<usize>() as u16;
    }

    fn use_cache(
        &mut self,
        lanes: impl Iterator<Item = (usize, Place)>,
        size: usize,
        transfer: Transfer,
        wave: &Wave,
    ) {
        let line_bytes = self.figures.vmem.line_bytes;
        self.keys.clear();
        for (lane, Place { space, address, .. }) in lanes {
            if space == Space::Private {
                // Scratch memory is interleaved by dwords.
                let place = |word| wave.scratch.address() + 4 * (word * wave.size() + lane) as u64;
                let words = (address as usize / 4..).take(size.div_ceil(4));
                self.keys.extend(words.map(|word| (0, place(word))));
            } else {
                self.keys.push((address as usize, address));
            }
        }
        self.keys.sort_unstable();
        let is_atomic = matches!(transfer, Transfer::Atomic(_));
        let in_turn = if is_atomic { most_alike(&self.keys) } else { 0 };
        self.keys.iter_mut().for_each(|key| *key = (0, key.1 / line_bytes));
        self.keys.sort_unstable();
        self.keys.dedup();
        let writes = is_atomic || matches!(transfer, Transfer::Store { .. });
        for &(_, line) in &self.keys {
            let place = line as usize % self.cache.len();
            let hits = !writes && std::mem::replace(&mut self.cache[place], line) == line;
            self.pending.misses += u8::from(!hits);
        }
        self.pending.lines = self.keys.len().max(in_turn) as u8;
    }
}

/// The longest run with one first key.
fn most_alike(sorted: &[(usize, u64)]) -> usize {
    sorted.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).max().unwrap_or(0)
}
