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

use crate::{Argument, Arguments, Device, Dispatch, Options, Program, Stats};
use compare::Expectation;

/// Why a launch file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file, or a buffer that it names, cannot be read.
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
enum Parameter {
    Value(Argument),
    Buffer { contents: Vec<u8>, expected: Option<Expectation> },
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

    /// Runs the kernel on a new device, and compares the buffers that have expected contents.
    pub fn run(&self, program: &Program, options: Options) -> Result<Report, crate::Error> {
        let (stats, results) = self.results(program, options)?;
        let pairs = self.expectations().zip(&results);
        let mismatches = pairs
            .filter_map(|((index, expected), result)| expected.compare(index, result))
            .collect();
        Ok(Report { stats, compared: results.len(), mismatches })
    }

    /// Runs the kernel of `reference`, and from then on expects what that left in the buffers that
    /// have expected contents. Their types and tolerances stay.
    pub fn expect_results_of(
        &mut self,
        reference: &Program,
        options: Options,
    ) -> Result<(), crate::Error> {
        let (_, results) = self.results(reference, options)?;
        let expectations = self.parameters.iter_mut().filter_map(|parameter| match parameter {
            Parameter::Buffer { expected, .. } => expected.as_mut(),
            Parameter::Value(_) => None,
        });
        expectations.zip(results).for_each(|(expected, result)| expected.contents = result);
        Ok(())
    }

    /// Each expectation, with the place of its buffer among the arguments.
    fn expectations(&self) -> impl Iterator<Item = (usize, &Expectation)> {
        self.parameters.iter().enumerate().filter_map(|(index, parameter)| match parameter {
            Parameter::Buffer { expected, .. } => Some((index, expected.as_ref()?)),
            Parameter::Value(_) => None,
        })
    }

    /// What a run leaves in the buffer of each expectation.
    fn results(
        &self,
        program: &Program,
        options: Options,
    ) -> Result<(Stats, Vec<Vec<u8>>), crate::Error> {
        let mut device = Device::new(program, options);
        let arguments: Vec<_> = self
            .parameters
            .iter()
            .map(|parameter| match parameter {
                Parameter::Value(value) => value.clone(),
                Parameter::Buffer { contents, .. } => Argument::Pointer(device.allocate(contents)),
            })
            .collect();
        let stats = device.dispatch(&Dispatch {
            kernel: &self.kernel,
            workgroups: self.workgroups,
            workgroup_size: self.workgroup_size,
            dynamic_lds: self.dynamic_lds,
            arguments: Arguments::Typed(&arguments),
        })?;

        let mut results = Vec::new();
        for (index, expected) in self.expectations() {
            if let Argument::Pointer(address) = arguments[index] {
                results.push(device.read(address, expected.contents.len())?.to_vec());
            }
        }
        Ok((stats, results))
    }
}

/// The outcome of a launch that ran to its end.
#[derive(Clone, Debug)]
pub struct Report {
    /// What was executed.
    pub stats: Stats,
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
