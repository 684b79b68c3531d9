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
    tags: Vec<String>,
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

    /// The labels by which cases are chosen.
    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// Whether the launch is meant for `target`.
    pub fn allows(&self, target: Target) -> bool {
        self.targets
            .as_ref()
            .is_none_or(|targets| targets.iter().any(|allowed| allowed.name() == target.name()))
    }

    /// Runs the kernel on a new device, and compares the buffers that have expected contents.
    pub fn run(&self, program: &Program, options: Options) -> Result<Report, crate::Error> {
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

        let mut report = Report { stats, compared: 0, mismatches: Vec::new() };
        for (index, pair) in self.parameters.iter().zip(&arguments).enumerate() {
            if let (
                Parameter::Buffer { contents, expected: Some(expected) },
                &Argument::Pointer(address),
            ) = pair
            {
                report.compared += 1;
                report
                    .mismatches
                    .extend(expected.compare(index, device.read(address, contents.len())?));
            }
        }
        Ok(report)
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
