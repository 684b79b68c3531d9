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
use crate::{Argument, Arguments, Device, Dispatch, Machine, Options, Printed, Program, Stats};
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
    Plain(Argument),
    Buffer(Vec<u8>),
    Zeros(usize),
}

impl Value {
    fn buffer_len(&self) -> Option<usize> {
        match self {
            Self::Plain(_) => None,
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

    /// The LDS bytes that it adds to the kernel's own.
    pub fn dynamic_lds(&self) -> u32 {
        self.dynamic_lds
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
        self.run_on(&mut self.simulator(program, options)?, before_error, |_, _| {})
    }

    /// The same on any machine. `keep` sees each buffer afterwards, and its place among the arguments.
    pub fn run_on(
        &self,
        machine: &mut dyn Machine,
        before_error: &mut Printed,
        mut keep: impl FnMut(usize, &[u8]),
    ) -> Result<Report, crate::Error> {
        let argument = |parameter: &Parameter| match &parameter.value {
            Value::Plain(value) => Ok(value.clone()),
            Value::Buffer(contents) => machine.allocate(contents).map(Argument::Pointer),
            Value::Zeros(len) => machine.allocate_zeros(*len).map(Argument::Pointer),
        };
        let arguments = self.parameters.iter().map(argument).collect::<Result<Vec<_>, _>>()?;
        let stats = machine.dispatch(&Dispatch {
            kernel: &self.kernel,
            workgroups: self.workgroups,
            workgroup_size: self.workgroup_size,
            dynamic_lds: self.dynamic_lds,
            arguments: Arguments::Typed(&arguments),
        });
        let stats = stats.inspect_err(|_| *before_error = machine.take_printed())?;
        let (printed, profile) = (machine.take_printed(), machine.take_profile());
        let warnings = machine.take_warnings();
        let mut report =
            Report { stats, profile, printed, warnings, compared: 0, mismatches: Vec::new() };
        for (index, (parameter, argument)) in self.parameters.iter().zip(arguments).enumerate() {
            let (Some(len), Argument::Pointer(address)) = (parameter.value.buffer_len(), argument)
            else {
                continue;
            };
            let buffer = machine.read(address, len)?;
            keep(index, &buffer);
            if let Some(expected) = &parameter.expected {
                report.compared += 1;
                report.mismatches.extend(expected.compare(index, &buffer));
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
        let mut results = Vec::new();
        let keep = |index: usize, buffer: &[u8]| {
            results.extend(self.parameters[index].expected.as_ref().map(|_| buffer.to_vec()))
        };
        self.run_on(&mut self.simulator(reference, options)?, &mut Printed::default(), keep)?;
        let expectations = self.parameters.iter_mut().filter_map(|it| it.expected.as_mut());
        expectations.zip(results).for_each(|(expected, result)| expected.contents = result);
        Ok(())
    }

    /// A new simulated device, if `program` is whole and fits in memory with the buffers.
    pub fn simulator<'p>(
        &self,
        program: &'p Program,
        options: Options,
    ) -> Result<Device<'p>, crate::Error> {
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
        Ok(Device::new(program, options))
    }
}

/// The verdict on a launch that ran to its end.
#[derive(Clone, Debug)]
pub struct Report {
    /// What was executed.
    pub stats: Stats,
    /// Where the cycles went, if they were modelled.
    pub profile: Option<crate::Profile>,
    /// What the kernel printed. The report's own text leaves it out.
    pub printed: Printed,
    /// What [`Options::sanitize`] found. The report's own text leaves it out too.
    pub warnings: Vec<crate::Warning>,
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
        match self.stats.waves {
            0 => f.write_str("run on a GPU"),
            _ => write!(f, "{}", self.stats),
        }?;
        self.profile.iter().try_for_each(|profile| write!(f, "\n{profile}"))
    }
}
