//! Launch files: a kernel, its grid, its arguments and the results expected of it.
//!
//! [`Launch::read`] takes a `launch.json` and the buffers beside it, and refuses anything that it
//! does not understand. [`Launch::run`] gives a [`Report`] of the buffers that differ.

mod compare;
mod file;

use std::fmt;
use std::path::PathBuf;

use halfwave_machine_code::Target;

pub use compare::{Difference, ElementType, Mismatch};

use crate::error::require;
use crate::{Argument, Arguments, Device, Dispatch, Options, Printed, Program, Stats};
use compare::Expectation;

/// The most memory that the program and the buffers may take together. What else a run needs
/// then fits in 2 GiB.
const MAX_MEMORY_BYTES: u64 = 1280 << 20;

/// Why a launch file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file cannot be read.
    #[error("{}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The file is not a valid launch.
    #[error("{}: {cause}", path.display())]
    Invalid {
        /// The launch file.
        path: PathBuf,
        /// What is wrong, and where.
        cause: String,
    },
}

/// A parsed launch file, with its buffers.
#[derive(Clone, Debug)]
pub struct Launch {
    kernel: String,
    workgroups: [u32; 3],
    workgroup_size: [u32; 3],
    dynamic_lds: u32,
    targets: Option<Vec<Target>>,
    parameters: Vec<Parameter>,
}

#[derive(Clone, Debug)]
struct Parameter {
    value: Value,
    /// What a buffer must hold afterwards.
    expected: Option<Expectation>,
}

#[derive(Clone, Debug)]
enum Value {
    Number(Argument),
    Buffer(Vec<u8>),
    Zeros(usize),
}

impl Value {
    fn buffer_len(&self) -> Option<usize> {
        match self {
            Self::Number(_) => None,
            Self::Buffer(contents) => Some(contents.len()),
            Self::Zeros(len) => Some(*len),
        }
    }
}

impl Parameter {
    /// The memory that it takes here and on a device.
    fn footprint(&self) -> u64 {
        let copies = if let Value::Buffer(_) = self.value { 2 } else { 1 };
        (copies + u64::from(self.expected.is_some())) * self.value.buffer_len().unwrap_or(0) as u64
    }
}

impl Launch {
    /// The name of the kernel.
    pub fn kernel(&self) -> &str {
        &self.kernel
    }

    /// Whether the launch is meant for `target`.
    pub fn allows(&self, target: Target) -> bool {
        self.targets
            .as_ref()
            .is_none_or(|targets| targets.iter().any(|allowed| allowed.name() == target.name()))
    }

    /// Whether it is meant for the target's wave size too. A launch that names its targets is for
    /// the wave sizes that it names.
    pub fn holds_on(&self, target: Target) -> bool {
        let is_same = |named: &Target| (named.name(), named.wave) == (target.name(), target.wave);
        self.targets.as_ref().is_none_or(|targets| targets.iter().any(is_same))
    }

    /// Runs the kernel on a new device, and compares the buffers that have expected contents.
    pub fn run(&self, program: &Program, options: Options) -> Result<Report, crate::Error> {
        self.run_printing(program, options, &mut Printed::default())
    }

    /// The same. If the run fails, as it does after a failed assertion, `before_error` is set to
    /// what the kernel had printed by then.
    pub fn run_printing(
        &self,
        program: &Program,
        options: Options,
        before_error: &mut Printed,
    ) -> Result<Report, crate::Error> {
        let mut outcome = self.execute(program, options, before_error)?;
        let printed = outcome.device.take_printed();
        let mut report =
            Report { stats: outcome.stats, printed, compared: 0, mismatches: Vec::new() };
        for (index, parameter) in self.parameters.iter().enumerate() {
            if let Some(expected) = &parameter.expected {
                report.compared += 1;
                report.mismatches.extend(expected.compare(index, outcome.buffer(index, expected)?));
            }
        }
        Ok(report)
    }

    /// Runs the kernel of `reference`, and from then on expects what that left in the buffers that
    /// have expected contents. Their types and tolerances stay.
    pub fn expect_results_of(
        &mut self,
        reference: &Program,
        options: Options,
    ) -> Result<(), crate::Error> {
        let outcome = self.execute(reference, options, &mut Printed::default())?;
        for (index, parameter) in self.parameters.iter_mut().enumerate() {
            if let Some(expected) = &mut parameter.expected {
                expected.contents = outcome.buffer(index, expected)?.to_vec();
            }
        }
        Ok(())
    }

    fn execute<'p>(
        &self,
        program: &'p Program,
        options: Options,
        before_error: &mut Printed,
    ) -> Result<Outcome<'p>, crate::Error> {
        if let Some(name) = program.code_object().undefined.first() {
            let cause = format!("it uses `{}`, which it does not define", name.escape_debug());
            return Err(crate::Error::Load(cause));
        }
        let bytes =
            program.footprint + self.parameters.iter().map(Parameter::footprint).sum::<u64>();
        require!(
            bytes <= MAX_MEMORY_BYTES,
            "the program and its buffers need {bytes} bytes of memory, and the limit is {MAX_MEMORY_BYTES}"
        );
        let mut device = Device::new(program, options);
        let argument = |parameter: &Parameter| match &parameter.value {
            Value::Number(number) => number.clone(),
            Value::Buffer(contents) => Argument::Pointer(device.allocate(contents)),
            Value::Zeros(len) => Argument::Pointer(device.allocate_zeros(*len)),
        };
        let arguments: Vec<_> = self.parameters.iter().map(argument).collect();
        let stats = device.dispatch(&Dispatch {
            kernel: &self.kernel,
            workgroups: self.workgroups,
            workgroup_size: self.workgroup_size,
            dynamic_lds: self.dynamic_lds,
            arguments: Arguments::Typed(&arguments),
        });
        let stats = stats.inspect_err(|_| *before_error = device.take_printed())?;
        Ok(Outcome { device, arguments, stats })
    }
}

/// A device after a launch.
struct Outcome<'p> {
    device: Device<'p>,
    arguments: Vec<Argument>,
    stats: Stats,
}

impl Outcome<'_> {
    /// What is in the buffer at `index` among the arguments, for which something is `expected`.
    fn buffer(&self, index: usize, expected: &Expectation) -> Result<&[u8], crate::Error> {
        let Argument::Pointer(address) = self.arguments[index] else {
            unreachable!("only a buffer has expected contents")
        };
        self.device.read(address, expected.contents.len())
    }
}

/// The verdict on a launch that ran to its end.
#[derive(Clone, Debug)]
pub struct Report {
    /// What was executed.
    pub stats: Stats,
    /// What the kernel printed. The report's own text leaves it out.
    pub printed: Printed,
    /// How many buffers had expected contents.
    pub compared: usize,
    /// Those that differ from them.
    pub mismatches: Vec<Mismatch>,
}

impl Report {
    /// Whether every buffer is as expected.
    pub fn passed(&self) -> bool {
        self.mismatches.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for mismatch in &self.mismatches {
            write!(f, "{mismatch}")?;
        }
        match self.compared {
            0 => writeln!(f, "no buffer has expected contents")?,
            compared => writeln!(
                f,
                "{} of {compared} buffers as expected",
                compared - self.mismatches.len()
            )?,
        }
        write!(f, "{}", self.stats)
    }
}
