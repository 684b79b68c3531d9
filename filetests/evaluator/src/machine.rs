//! What the work-items of a dispatch share: memory, the grid, and what the runtime tells a kernel.

use crate::datum::{Byte, Datum};
use crate::element::Element;
use crate::memory::{Memory, aperture};
use crate::options::{Grid, OnUndefined, Options};
use crate::races::{History, Turn};
use crate::stop::{Result, Stop};
use halfwave_gpu_ir::{AddressSpace, Module};

pub(crate) struct Machine {
    pub options: Options,
    pub memory: Memory,
    pub grid: Grid,
    pub turn: Turn,
    /// The accesses so far, if races are looked for.
    pub history: Option<History>,
    /// The address of the kernel's arguments.
    pub arguments: u64,
    /// The address of the hidden arguments, which follow them.
    pub hidden_arguments: u64,
    /// The address of the dispatch packet.
    pub packet: u64,
    pub broken_promise: Option<Box<Stop>>,
}

impl Machine {
    /// A machine with the variables of `module`, in a dispatch of one work-item.
    pub fn new(module: &Module, options: Options) -> Self {
        let mut memory = Memory::new(module);
        let [arguments, packet] =
            [(); 2].map(|()| memory.allocate(AddressSpace::Constant, Vec::new(), 1));
        let mut machine = Self {
            options,
            memory,
            grid: Grid::default(),
            turn: Turn::default(),
            history: None,
            arguments,
            hidden_arguments: 0,
            packet,
            broken_promise: None,
        };
        machine.describe_dispatch(Grid::default(), Vec::new());
        machine
    }

    /// The bits of a value that decides `what`.
    pub fn defined(&self, value: Element, what: &str) -> Result<u128> {
        if value.open != 0 && self.options.on_undefined == OnUndefined::Stop {
            return Err(Stop::undefined(format!("{what} that depends on undefined bits")));
        }
        Ok(value.bits)
    }

    pub fn truth(&self, condition: Element) -> Result<bool> {
        condition.truth().map_or_else(|| Ok(self.defined(condition, "a branch")? != 0), Ok)
    }

    /// Writes the kernel's arguments, the hidden ones and the dispatch packet.
    pub fn describe_dispatch(&mut self, grid: Grid, mut arguments: Vec<Byte>) {
        arguments.resize(arguments.len().next_multiple_of(8), Byte::UNDEFINED);
        self.hidden_arguments = self.arguments + arguments.len() as u64;
        arguments.extend(Datum::new(&hidden_arguments(grid)).0);
        self.memory.replace(self.arguments, arguments);
        self.memory.replace(self.packet, Datum::new(&dispatch_packet(grid, self.arguments)).0);
        (self.grid, self.turn) = (grid, Turn::default());
    }

    /// Gives a workgroup its turn, and new LDS.
    pub fn start_workgroup(&mut self, workgroup: [u32; 3]) {
        self.turn = Turn { workgroup, ..Turn::default() };
        let size = self.memory.dynamic_lds + u64::from(self.grid.dynamic_lds);
        self.memory.lds = vec![Byte::UNDEFINED; size as usize];
    }
}

/// The hidden arguments of code object version 5.
fn hidden_arguments(grid: Grid) -> [u8; 256] {
    const BLOCK_COUNTS: usize = 0;
    const GROUP_SIZES: usize = 12;
    const GRID_DIMENSIONS: usize = 64;
    const DYNAMIC_LDS_SIZE: usize = 120;
    const PRIVATE_BASE: usize = 192;
    const SHARED_BASE: usize = 196;
    let base = |space| (aperture(space) as u32).to_le_bytes();
    record([
        (BLOCK_COUNTS, grid.workgroups.map(u32::to_le_bytes).as_flattened()),
        (GROUP_SIZES, group_sizes(grid).as_flattened()),
        (GRID_DIMENSIONS, &dimensions(grid).to_le_bytes()),
        (DYNAMIC_LDS_SIZE, &grid.dynamic_lds.to_le_bytes()),
        (PRIVATE_BASE, &base(AddressSpace::Private)),
        (SHARED_BASE, &base(AddressSpace::Lds)),
    ])
}

/// HSA's kernel dispatch packet.
fn dispatch_packet(grid: Grid, arguments: u64) -> [u8; 64] {
    const SETUP: usize = 2;
    const WORKGROUP_SIZES: usize = 4;
    const GRID_SIZES: usize = 12;
    const KERNARG_ADDRESS: usize = 40;
    record([
        (SETUP, &dimensions(grid).to_le_bytes()),
        (WORKGROUP_SIZES, group_sizes(grid).as_flattened()),
        (GRID_SIZES, grid_sizes(grid).map(u32::to_le_bytes).as_flattened()),
        (KERNARG_ADDRESS, &arguments.to_le_bytes()),
    ])
}

/// Zeros, but for these bytes at these offsets.
fn record<const SIZE: usize, const FIELDS: usize>(fields: [(usize, &[u8]); FIELDS]) -> [u8; SIZE] {
    let mut record = [0; SIZE];
    for (offset, bytes) in fields {
        record[offset..][..bytes.len()].copy_from_slice(bytes);
    }
    record
}

fn group_sizes(grid: Grid) -> [[u8; 2]; 3] {
    grid.workgroup_size.map(|size| (size as u16).to_le_bytes())
}

/// Work-items along each axis.
fn grid_sizes(grid: Grid) -> [u32; 3] {
    [0, 1, 2].map(|axis| grid.workgroups[axis].wrapping_mul(grid.workgroup_size[axis]))
}

fn dimensions(grid: Grid) -> u16 {
    grid_sizes(grid).iter().rposition(|&size| size > 1).map_or(1, |axis| axis as u16 + 1)
}
