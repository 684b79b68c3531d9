//! Instructions that move dwords between lanes, or between a lane and the scalar file.

use crate::wave::{ScalarRegister, Uniform, VectorRegister, Wave, active_lanes};

pub(crate) enum CrossLane {
    /// Reads the given lane, or else the first active one.
    Read {
        to: ScalarRegister,
        from: VectorRegister,
        lane: Option<Uniform>,
    },
    Write {
        to: VectorRegister,
        from: Uniform,
        lane: Uniform,
    },
    Shuffle {
        to: VectorRegister,
        from: VectorRegister,
        pattern: Pattern,
    },
    /// `ds_permute_b32`: each lane sends its dword to the lane at a byte address.
    Scatter {
        to: VectorRegister,
        from: VectorRegister,
        lanes: Addressed,
    },
    /// Each lane of `upper` whose number has the bit `distance` trades with the lane of `lower`
    /// that has it not.
    Swap {
        upper: VectorRegister,
        lower: VectorRegister,
        distance: usize,
        inactive: Inactive,
    },
}

/// For each lane, another one by its byte address.
#[derive(Clone, Copy)]
pub(crate) struct Addressed {
    pub address: VectorRegister,
    pub offset: u32,
    /// The size of the groups of lanes that it cannot leave.
    pub reach: usize,
}

impl Addressed {
    fn of(self, wave: &Wave, lane: usize) -> usize {
        let address = wave.lanes(self.address)[lane].wrapping_add(self.offset);
        lane - lane % self.reach + address as usize / 4 % self.reach
    }
}

/// What `v_permlane` gets from an inactive lane, if anything.
#[derive(Clone, Copy)]
pub(crate) struct Inactive {
    pub fetched: bool,
    pub zero: bool,
}

impl Inactive {
    fn read(self, wave: &Wave, values: &[u32], lane: usize) -> Option<u32> {
        let is_read = self.fetched || wave.exec() >> lane & 1 != 0;
        is_read.then(|| values[lane]).or(self.zero.then_some(0))
    }
}

/// The lane of a row that each lane reads.
#[derive(Clone, Copy)]
pub(crate) enum Selectors {
    /// Sixteen nibbles, for every row.
    Shared([Uniform; 2]),
    EachLane(VectorRegister),
}

/// Which lane each lane reads.
pub(crate) enum Pattern {
    /// `ds_bpermute_b32`: the one at a byte address.
    Gather(Addressed),
    /// `ds_swizzle_b32`.
    Swizzle(u16),
    /// `v_permlane64_b32`: the one in the other half of the wave, active or not.
    OtherHalf,
    /// `v_permlane16_b32` and, with `other_row`, `v_permlanex16_b32`.
    Row { selectors: Selectors, other_row: bool, inactive: Inactive },
}

fn swizzle(pattern: u16, lane: usize) -> usize {
    let field = |shift: u32| usize::from(pattern) >> shift & 31;
    let within_half = match pattern {
        0xe000.. => {
            usize::from((lane as u8).reverse_bits() >> 3) >> field(0).count_ones() | lane & field(0)
        }
        0xc000.. => {
            let step = if pattern & 0x400 != 0 { 32 - field(5) } else { field(5) };
            lane & field(0) | (lane + step) & !field(0)
        }
        0x8000.. => lane & !3 | field(2 * (lane as u32 & 3)) & 3,
        _ => (lane & field(0) | field(5)) ^ field(10),
    };
    lane & 32 | within_half & 31
}

impl Pattern {
    /// What `lane` receives from `values`; nothing if it keeps its old value.
    fn pick(&self, wave: &Wave, values: &[u32], lane: usize) -> Option<u32> {
        let if_active = |source: usize| (wave.exec() >> source & 1 != 0).then(|| values[source]);
        match *self {
            Self::Gather(lanes) => if_active(lanes.of(wave, lane)).or(Some(0)),
            Self::Swizzle(pattern) => if_active(swizzle(pattern, lane)).or(Some(0)),
            Self::OtherHalf => (wave.size() == 64).then(|| values[lane ^ 32]),
            Self::Row { selectors, other_row, inactive } => {
                let column = match selectors {
                    Selectors::Shared(nibbles) => {
                        wave.uniform(nibbles[lane / 8 % 2]) as usize >> (lane % 8 * 4)
                    }
                    Selectors::EachLane(register) => wave.lanes(register)[lane] as usize,
                };
                inactive.read(
                    wave,
                    values,
                    (lane & !15 ^ usize::from(other_row) << 4) + column % 16,
                )
            }
        }
    }
}

impl CrossLane {
    pub fn execute(&self, wave: &mut Wave) {
        match *self {
            Self::Read { to, from, lane } => {
                let lane =
                    lane.map_or(wave.exec().trailing_zeros().into(), |lane| wave.uniform(lane));
                wave.set_dword(to, wave.lanes(from)[lane as usize % wave.size()]);
            }
            Self::Write { to, from, lane } => {
                let (value, lane) = (wave.uniform(from), wave.uniform(lane) as usize % wave.size());
                wave.lanes_mut(to)[lane] = value as u32;
            }
            Self::Shuffle { to, from, ref pattern } => {
                let values = wave.snapshot(from);
                for lane in active_lanes(wave.exec()) {
                    if let Some(value) = pattern.pick(wave, &values, lane) {
                        wave.lanes_mut(to)[lane] = value;
                    }
                }
            }
            Self::Swap { upper, lower, distance, inactive } => {
                let (uppers, lowers) = (wave.snapshot(upper), wave.snapshot(lower));
                for lane in active_lanes(wave.exec()) {
                    let (to, values) =
                        if lane & distance != 0 { (upper, &lowers) } else { (lower, &uppers) };
                    if let Some(value) = inactive.read(wave, values, lane ^ distance) {
                        wave.lanes_mut(to)[lane] = value;
                    }
                }
            }
            Self::Scatter { to, from, lanes } => {
                let mut received = [0; 64];
                for lane in active_lanes(wave.exec()) {
                    received[lanes.of(wave, lane)] = wave.lanes(from)[lane];
                }
                for lane in active_lanes(wave.exec()) {
                    wave.lanes_mut(to)[lane] = received[lane];
                }
            }
        }
    }
}
