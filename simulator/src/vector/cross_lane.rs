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
        address: VectorRegister,
        offset: u32,
    },
}

/// Which lane each lane reads.
pub(crate) enum Pattern {
    /// `ds_bpermute_b32`: the one at a byte address.
    Gather { address: VectorRegister, offset: u32 },
    /// `ds_swizzle_b32`.
    Swizzle(u16),
    /// `v_permlane64_b32`: the one in the other half of the wave, active or not.
    OtherHalf,
    /// `v_permlane16_b32` and, with `other_row`, `v_permlanex16_b32`.
    Row { selectors: [Uniform; 2], other_row: bool, fetch_inactive: bool, bound_ctrl: bool },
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

fn addressed_lane(wave: &Wave, address: VectorRegister, offset: u32, lane: usize) -> usize {
    wave.lanes(address)[lane].wrapping_add(offset) as usize / 4 % wave.size()
}

impl Pattern {
    /// What `lane` receives from `values`; nothing if it keeps its old value.
    fn pick(&self, wave: &Wave, values: &[u32], lane: usize) -> Option<u32> {
        let if_active = |source: usize| (wave.exec() >> source & 1 != 0).then(|| values[source]);
        match *self {
            Self::Gather { address, offset } => {
                if_active(addressed_lane(wave, address, offset, lane)).or(Some(0))
            }
            Self::Swizzle(pattern) => if_active(swizzle(pattern, lane)).or(Some(0)),
            Self::OtherHalf => (wave.size() == 64).then(|| values[lane ^ 32]),
            Self::Row { selectors, other_row, fetch_inactive, bound_ctrl } => {
                let column = wave.uniform(selectors[lane / 8 % 2]) as usize >> (lane % 8 * 4) & 15;
                let source = (lane & !15 ^ usize::from(other_row) << 4) + column;
                if fetch_inactive {
                    Some(values[source])
                } else {
                    if_active(source).or(bound_ctrl.then_some(0))
                }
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
            Self::Scatter { to, from, address, offset } => {
                let mut received = [0; 64];
                for lane in active_lanes(wave.exec()) {
                    received[addressed_lane(wave, address, offset, lane)] = wave.lanes(from)[lane];
                }
                for lane in active_lanes(wave.exec()) {
                    wave.lanes_mut(to)[lane] = received[lane];
                }
            }
        }
    }
}
