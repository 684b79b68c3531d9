//! The published rates and latencies that the cycle model runs on, in shader clocks.
//!
//! The compiler never reads these. `docs/cycle-model.md` gives the source of each.

use halfwave_machine_code::{Isa, MatrixClass, Target};

/// How long an instruction keeps its unit, and when its result can be used.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub busy: u32,
    pub latency: u32,
}

const fn rate(busy: u32, latency: u32) -> Rate {
    Rate { busy, latency }
}

/// A unit that is not pipelined.
const fn blocking(cycles: u32) -> Rate {
    rate(cycles, cycles)
}

/// Cycles for accesses of up to 4, 8 and 16 bytes a lane.
#[derive(Clone, Copy)]
pub(super) struct ByWidth([u32; 3]);

impl ByWidth {
    pub fn of(self, bytes: u32) -> u32 {
        self.0[usize::from(bytes > 4) + usize::from(bytes > 8)]
    }
}

pub(super) struct Figures {
    /// The cycles from one chance of a SIMD to issue to the next.
    pub turn: u32,
    pub taken_branch: u32,
    pub salu: Rate,
    pub valu: Rate,
    pub fma_latency: u32,
    pub multiply: Rate,
    pub double: Rate,
    pub transcendental: Rate,
    /// The cycles after which VALU instructions run beside a matrix instruction, if they ever do.
    pub valu_beside_matrix: Option<u32>,
    /// The matrix instructions beside which they never run.
    pub exclusive_matrices: &'static [MatrixClass],
    /// What packed f32 loses after its own wave's matrix instruction has finished.
    pub packed_after_matrix: u32,
    pub lds_and_vmem_share_port: bool,
    pub scalar_latency: u32,
    pub lds: Lds,
    pub vmem: Vmem,
}

pub(super) struct Lds {
    pub latency: u32,
    /// The arrays of banks that the SIMDs of the model divide among them.
    pub arrays: usize,
    pub read_banks: usize,
    pub write_banks: usize,
    /// For each four lanes of 32, their phase in a read of 16 bytes.
    pub wide_read_phases: [u8; 8],
    /// How long an access keeps the bus that two SIMDs share.
    pub read_bus: ByWidth,
    pub write_bus: ByWidth,
    /// How many accesses of those two SIMDs can wait for the bus.
    pub queue: u32,
}

pub(super) struct Vmem {
    /// The paths to a first-level cache that the SIMDs of the model divide among them.
    pub paths: usize,
    /// The least time for which an access keeps its path. It takes a cycle for each line too.
    pub path: ByWidth,
    pub line_bytes: u64,
    pub cache_bytes: u64,
    pub bytes_in_flight: u32,
    pub first_level: u32,
    pub second_level: u32,
    pub dram: u32,
    /// The share of one path, while every compute unit streams.
    pub dram_bytes_per_cycle: u32,
}

const VEGA: Figures = Figures {
    turn: 4,
    taken_branch: 20,
    salu: blocking(4),
    valu: blocking(4),
    fma_latency: 4,
    multiply: blocking(16),
    double: blocking(64),
    transcendental: blocking(16),
    valu_beside_matrix: None,
    exclusive_matrices: &[],
    packed_after_matrix: 0,
    lds_and_vmem_share_port: false,
    scalar_latency: 48,
    lds: Lds {
        latency: 48,
        arrays: 1,
        read_banks: 32,
        write_banks: 32,
        wide_read_phases: [0, 1, 2, 3, 1, 0, 3, 2],
        read_bus: ByWidth([4, 8, 16]),
        write_bus: ByWidth([8, 12, 20]),
        queue: 8,
    },
    vmem: Vmem {
        paths: 1,
        path: ByWidth([4, 16, 16]),
        line_bytes: 64,
        cache_bytes: 16 << 10,
        bytes_in_flight: 32 << 10,
        first_level: 125,
        second_level: 290,
        dram: 690,
        dram_bytes_per_cycle: 6,
    },
};

/// Hawaii and Vega 20, whose f64 runs at half rate.
const HALF_RATE_DOUBLES: Figures = Figures { double: blocking(8), ..VEGA };

const CDNA2: Figures = Figures {
    multiply: blocking(4),
    double: blocking(4),
    valu_beside_matrix: Some(4),
    exclusive_matrices: &[MatrixClass::Dgemm],
    packed_after_matrix: 8,
    ..VEGA
};

const CDNA3: Figures = Figures {
    exclusive_matrices: &[MatrixClass::Sgemm, MatrixClass::Dgemm],
    vmem: Vmem {
        cache_bytes: 32 << 10,
        first_level: 116,
        second_level: 288,
        dram: 890,
        ..VEGA.vmem
    },
    ..CDNA2
};

const CDNA4: Figures = Figures {
    fma_latency: 8,
    transcendental: blocking(8),
    valu_beside_matrix: Some(8),
    lds_and_vmem_share_port: true,
    lds: Lds {
        latency: 65,
        read_banks: 64,
        wide_read_phases: [0, 1, 1, 0, 1, 0, 0, 1],
        read_bus: ByWidth([4, 4, 8]),
        ..VEGA.lds
    },
    vmem: Vmem { dram: 790, ..CDNA3.vmem },
    ..CDNA3
};

const RDNA2: Figures = Figures {
    turn: 1,
    salu: rate(1, 2),
    valu: rate(1, 5),
    fma_latency: 5,
    multiply: rate(4, 8),
    double: rate(16, 20),
    transcendental: rate(4, 10),
    scalar_latency: 40,
    lds: Lds {
        latency: 40,
        arrays: 2,
        read_bus: ByWidth([1, 2, 4]),
        write_bus: ByWidth([2, 3, 5]),
        ..VEGA.lds
    },
    vmem: Vmem {
        paths: 2,
        path: ByWidth([1, 2, 4]),
        line_bytes: 128,
        first_level: 73,
        second_level: 221,
        ..VEGA.vmem
    },
    ..VEGA
};

const RDNA3: Figures =
    Figures { double: rate(32, 36), vmem: Vmem { cache_bytes: 32 << 10, ..RDNA2.vmem }, ..RDNA2 };

const RDNA4: Figures =
    Figures { lds: Lds { wide_read_phases: [0, 0, 1, 1, 2, 2, 3, 3], ..RDNA3.lds }, ..RDNA3 };

impl Figures {
    pub fn of(target: Target) -> &'static Self {
        match target.processor.isa {
            Isa::Gfx7 | Isa::Gfx906 => &HALF_RATE_DOUBLES,
            Isa::Gfx9 | Isa::Gfx900 | Isa::Gfx904 => &VEGA,
            Isa::Gfx90a => &CDNA2,
            Isa::Gfx94 | Isa::Gfx942 => &CDNA3,
            Isa::Gfx950 => &CDNA4,
            Isa::Gfx10 => &RDNA2,
            Isa::Gfx11 | Isa::Gfx115 => &RDNA3,
            Isa::Gfx12 => &RDNA4,
        }
    }
}
