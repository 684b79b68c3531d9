//! Runs AMDGPU code objects on the CPU, and checks their waits and hazards.
//!
//! A [`Program`] is anyone's linked code object, decoded once. A [`Device`] gives it memory, and
//! then runs a kernel ([`Device::dispatch`]) or a single function ([`Device::call`]). Whatever
//! hardware does not define holds seeded junk, and what it would get wrong is an [`Error`] that
//! names the instruction. [`launch`] runs a kernel from a `launch.json`.
//!
//! ```no_run
//! use halfwave_simulator::{Argument, Arguments, Device, Dispatch, Options, Program};
//!
//! let program = Program::load(&std::fs::read("fill.hsaco")?)?;
//! let mut device = Device::new(&program, Options::default());
//! let buffer = device.allocate(&[0; 256]);
//! let stats = device.dispatch(&Dispatch {
//!     kernel: "fill",
//!     workgroups: [1, 1, 1],
//!     workgroup_size: [64, 1, 1],
//!     dynamic_lds: 0,
//!     arguments: Arguments::Typed(&[Argument::Pointer(buffer), Argument::I32(7)]),
//! })?;
//! println!("{:?} after {stats}", device.read(buffer, 256)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod action;
mod call;
pub mod check;
mod device;
mod dispatch;
mod error;
mod float;
mod hardware;
mod host;
mod junk;
pub mod launch;
mod machine;
mod memory;
mod mode;
mod prepare;
mod program;
mod runtime;
mod sanitize;
mod scalar;
mod semantics;
mod timing;
mod vector;
mod wave;
mod workgroup;

pub use call::{Call, Convention, Returned};
pub use device::{Device, Options, Stats};
pub use dispatch::{Argument, Arguments, Dispatch};
pub use error::{Error, Fault, Location, RegisterFile};
pub use host::Printed;
pub use machine::Machine;
pub use memory::Space;
pub use program::Program;
pub use sanitize::{Use, Warning};
pub use timing::{Profile, Stall};
pub use wave::Lanes;

/// The immediate of the `s_trap` that aborts the program.
const ABORT_TRAP: u16 = 2;
