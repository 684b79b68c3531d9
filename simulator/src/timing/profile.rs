//! Where the modelled cycles of a dispatch go.

use std::cmp::Reverse;
use std::fmt;

use crate::{Location, Program};

/// How many instructions a profile lists.
const HOT_SPOTS: usize = 5;
/// A smaller share of the time is not shown.
const NEGLIGIBLE: f64 = 0.005;

/// What a wave waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stall {
    /// Another wave has the turn.
    Issue,
    /// The result of an earlier ALU instruction.
    Dependence,
    /// The vector ALU.
    VectorUnit,
    /// The matrix pipe.
    MatrixUnit,
    /// Room for another access of LDS.
    LdsQueue,
    /// Room for another vector memory access.
    MemoryQueue,
    /// A scalar load.
    ScalarWait,
    /// An access of LDS.
    LdsWait,
    /// A vector memory access.
    MemoryWait,
    /// The other waves of its workgroup.
    Barrier,
}

const STALLS: [(Stall, &str); 10] = [
    (Stall::Issue, "a turn to issue"),
    (Stall::Dependence, "an ALU result"),
    (Stall::VectorUnit, "the vector ALU"),
    (Stall::MatrixUnit, "the matrix pipe"),
    (Stall::LdsQueue, "room in the LDS queue"),
    (Stall::MemoryQueue, "room in the memory queue"),
    (Stall::ScalarWait, "scalar loads"),
    (Stall::LdsWait, "LDS"),
    (Stall::MemoryWait, "memory"),
    (Stall::Barrier, "a barrier"),
];

impl fmt::Display for Stall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(STALLS[*self as usize].1)
    }
}

/// What the model says of a dispatch, beyond its cycles. Shares are between 0 and 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    /// The waves on the fullest SIMD.
    pub waves_per_simd: u32,
    /// The share of the time in which the matrix pipes work.
    pub matrix_use: f64,
    /// The same while a wave is in an innermost loop with matrix instructions, if one ever is.
    pub matrix_use_in_loops: Option<f64>,
    /// The share of the waves' time that they wait for each thing, largest first.
    pub stalls: Vec<(Stall, f64)>,
    /// The instructions at which they wait longest, each with the main cause and its share.
    pub hot_spots: Vec<(Location, Stall, f64)>,
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |share: f64| format!("{:.0}%", 100.0 * share);
        write!(f, "waves on a SIMD: {}", self.waves_per_simd)?;
        if self.matrix_use > 0.0 {
            write!(f, "\nmatrix pipe busy: {}", percent(self.matrix_use))?;
        }
        if let Some(share) = self.matrix_use_in_loops {
            write!(f, ", and {} in matrix loops", percent(share))?;
        }
        let stalls = self.stalls.iter().map(|&(stall, it)| format!("{stall} {}", percent(it)));
        write!(f, "\nwaves wait for: {}", stalls.collect::<Vec<_>>().join(", "))?;
        for (at, stall, share) in &self.hot_spots {
            write!(f, "\n{:>5} for {stall} {at:#}", percent(*share))?;
        }
        Ok(())
    }
}

/// What a compute unit counts, in cycles.
pub(super) struct Tally {
    /// When the last wave was gone.
    pub cycles: u64,
    /// These are sums over the SIMDs or the waves.
    pub matrix_work: u64,
    pub issuing: u64,
    pub loop_time: u64,
    pub loop_matrix_work: u64,
    at_end: u64,
    /// For each site and cause.
    stalls: Vec<[u64; STALLS.len()]>,
}

impl Tally {
    pub fn new(sites: usize) -> Self {
        let stalls = vec![[0; _]; sites];
        Self {
            cycles: 0,
            matrix_work: 0,
            issuing: 0,
            loop_time: 0,
            loop_matrix_work: 0,
            at_end: 0,
            stalls,
        }
    }

    pub fn stall(&mut self, site: u32, stall: Stall, cycles: u64) {
        self.stalls[site as usize][stall as usize] += cycles;
    }

    /// A wave that has ended waits for its last accesses.
    pub fn stall_at_end(&mut self, cycles: u64) {
        self.at_end += cycles;
    }

    pub fn profile(&self, program: &Program, simds: u32, waves_per_simd: u32) -> Profile {
        let total = self.issuing + self.at_end + self.stalls.as_flattened().iter().sum::<u64>();
        let share = |cycles: u64| cycles as f64 / total as f64;
        let mut stalls = STALLS.map(|(stall, _)| {
            let at_end = if stall == Stall::MemoryWait { self.at_end } else { 0 };
            (stall, at_end + self.stalls.iter().map(|site| site[stall as usize]).sum::<u64>())
        });
        stalls.sort_by_key(|&(_, cycles)| Reverse(cycles));
        let main_cause = |site: &[u64; STALLS.len()]| {
            STALLS.map(|(stall, _)| (site[stall as usize], stall)).into_iter().max()
        };
        let mut sites: Vec<_> = self.stalls.iter().filter_map(main_cause).zip(0..).collect();
        sites.retain(|&((cycles, _), _)| share(cycles) >= NEGLIGIBLE);
        sites.sort_by_key(|&((cycles, _), _)| Reverse(cycles));
        let hot_spot =
            |&((cycles, stall), site)| (*program.locate(site, [0; 3], 0), stall, share(cycles));
        let stalls = stalls.into_iter().map(|(stall, cycles)| (stall, share(cycles)));
        Profile {
            waves_per_simd,
            matrix_use: self.matrix_work as f64 / (u64::from(simds) * self.cycles) as f64,
            matrix_use_in_loops: (self.loop_time > 0)
                .then(|| self.loop_matrix_work as f64 / self.loop_time as f64),
            stalls: stalls.filter(|&(_, share)| share >= NEGLIGIBLE).collect(),
            hot_spots: sites.iter().take(HOT_SPOTS).map(hot_spot).collect(),
        }
    }
}
