//! A device: the memory in which one program runs.

use std::fmt;

use crate::host::{Host, Printed};
use crate::junk::Junk;
use crate::memory::{Arrivals, Block, Global, Memories};
use crate::sanitize::Sanitizer;
use crate::timing::{Model, Profile};
use crate::workgroup::{Exit, Workgroup};
use crate::{Error, Program, Warning};

/// How a device runs code. The same options always give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Decides the junk in registers and memory, the order of waves and the perturbation.
    pub seed: u64,
    /// Takes the liberties that hardware may: approximate instructions err within their documented
    /// bounds, and a trap that can be ignored is. Where sources disagree on an instruction, an even
    /// seed takes the side that LLVM does not.
    pub perturb: bool,
    /// The instructions after which a wave counts as looping for ever.
    pub step_limit: u64,
    /// The instructions, of all its waves, after which a dispatch starts no more workgroups.
    pub dispatch_limit: u64,
    /// Fills in [`Stats::cycles`], and makes a [`Profile`].
    pub model_cycles: bool,
    /// Makes the cycle model take global memory from DRAM, instead of the second-level cache.
    pub streaming: bool,
    /// Watches each dispatch for bugs that are no fault; see [`Device::take_warnings`].
    pub sanitize: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            perturb: false,
            step_limit: 20_000_000,
            dispatch_limit: 1_000_000_000,
            model_cycles: false,
            streaming: false,
            sanitize: false,
        }
    }
}

impl Options {
    /// Whether what is disputed, or left to the firmware, goes against LLVM's expectation.
    pub(crate) fn takes_rival(self) -> bool {
        self.perturb && self.seed.is_multiple_of(2)
    }
}

/// What a dispatch or a call executed, summed over its waves. A VOPD pair is one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Waves.
    pub waves: u64,
    /// All instructions: those below, and branches, waits and hints.
    pub instructions: u64,
    /// Vector ALU instructions.
    pub valu: u64,
    /// Scalar ALU instructions.
    pub salu: u64,
    /// Scalar, vector and LDS memory instructions.
    pub memory: u64,
    /// The active lanes of each vector ALU or memory instruction; twice for a VOPD pair.
    pub lane_operations: u64,
    /// The clock cycles that a compute unit would take, if they were asked for.
    pub cycles: Option<u64>,
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { waves, instructions, valu, salu, memory, lane_operations, cycles } = self;
        let plural = if *waves == 1 { "" } else { "s" };
        write!(
            f,
            "{instructions} instructions in {waves} wave{plural} ({valu} VALU, {salu} SALU, {memory} memory)"
        )?;
        write!(f, ", {lane_operations} lane operations")?;
        cycles.map_or(Ok(()), |cycles| write!(f, ", {cycles} modelled cycles"))
    }
}

/// Global memory with a program loaded in it. Making one costs next to nothing.
pub struct Device<'p> {
    pub(crate) program: &'p Program,
    pub(crate) options: Options,
    pub(crate) global: Global<'p>,
    pub(crate) junk: Junk,
    pub(crate) host: Host,
    /// What the clocks show: the instructions that all waves have executed.
    time: u64,
    profile: Option<Profile>,
    /// That of the running dispatch.
    pub(crate) sanitizer: Option<Sanitizer<'p>>,
    pub(crate) warnings: Vec<Warning>,
}

impl<'p> Device<'p> {
    /// A device that holds only the program's code and data.
    pub fn new(program: &'p Program, options: Options) -> Self {
        let writable = program.code_object().segments.iter().filter(|segment| segment.writable);
        let writable_from = writable.map(|segment| segment.address).min().unwrap_or(u64::MAX);
        Self {
            program,
            options,
            global: Global::with_image(&program.image, writable_from),
            junk: Junk::new(options.seed),
            host: Host::default(),
            time: 0,
            profile: None,
            sanitizer: None,
            warnings: Vec::new(),
        }
    }

    /// A device in the same state, between dispatches.
    pub(crate) fn twin(&self, options: Options) -> Self {
        let (global, junk, time) = (self.global.clone(), self.junk.clone(), self.time);
        let mut twin = Self { global, junk, time, ..Self::new(self.program, options) };
        twin.host.printed = self.host.printed.clone();
        twin
    }

    /// Makes a buffer with these contents, and gives its address, which is a multiple of 256 and
    /// depends only on the sizes of the buffers made so far.
    pub fn allocate(&mut self, contents: &[u8]) -> u64 {
        self.global.map(Block::new(contents, contents.len(), &mut self.junk), 0)
    }

    /// Makes a buffer of `len` bytes of junk.
    pub fn allocate_junk(&mut self, len: usize) -> u64 {
        self.global.map(Block::new(&[], len, &mut self.junk), 0)
    }

    /// Makes a buffer of `len` zero bytes.
    pub fn allocate_zeros(&mut self, len: usize) -> u64 {
        self.global.map(Block::zeros(len, &mut self.junk), 0)
    }

    /// Reads part of a buffer, or of the program's data.
    pub fn read(&self, address: u64, len: usize) -> Result<&[u8], Error> {
        self.global.contents(address, len).map_err(Error::Host)
    }

    /// Overwrites part of a buffer, or of the program's writable data.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.global.overwrite(address, bytes.len()).map_err(Error::Host)?.copy_from_slice(bytes);
        Ok(())
    }

    /// The address of one of the program's symbols.
    pub fn symbol_address(&self, name: &str) -> Option<u64> {
        self.program
            .code_object()
            .symbol(name)
            .map(|symbol| self.program.base.wrapping_add(symbol.address))
    }

    /// What kernels have printed since this was last asked, also in a dispatch that failed.
    pub fn take_printed(&mut self) -> Printed {
        std::mem::take(&mut self.host.printed)
    }

    /// What [`Options::sanitize`] has found since this was last asked, also in a dispatch that failed.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.warnings)
    }

    /// Where the cycles of the last dispatch or call went, if they were modelled.
    pub fn take_profile(&mut self) -> Option<Profile> {
        self.profile.take()
    }

    pub(crate) fn count_cycles(&mut self, model: Option<Model>, stats: &mut Stats) {
        let run =
            |model: Model| model.run(self.program, stats.instructions, self.options.streaming);
        (stats.cycles, self.profile) = model.map(run).unzip();
    }

    pub(crate) fn workgroup<'a>(
        &'a mut self,
        id: [u32; 3],
        exit: Exit,
        lds: Block<'static>,
        stats: &'a mut Stats,
        model: Option<&'a mut Model>,
    ) -> Workgroup<'a, 'p> {
        let Self { program, options, global, host, time, sanitizer, .. } = self;
        let (processor, arrivals) = (program.target().processor, Arrivals::default());
        let memories = Memories { global, lds, arrivals, processor };
        let recorder = model.map(|model| &mut model.recorder);
        let (options, sanitizer) = (*options, sanitizer.as_mut());
        Workgroup { program, options, id, exit, memories, host, time, stats, recorder, sanitizer }
    }

    /// Runs `job`, and then frees the memory that the runtime took for it.
    pub(crate) fn with_runtime_memory<T>(&mut self, job: impl FnOnce(&mut Self) -> T) -> T {
        let regions = self.global.regions();
        let outcome = job(self);
        self.host.close();
        self.global.truncate(regions);
        outcome
    }
}
