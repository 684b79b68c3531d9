//! AMDGPU targets, instructions and code objects: encoder, decoder, printer and parser.
//!
//! A [`Target`] holds every fact that differs between processors, and one table holds every fact
//! about an [`Opcode`]. An [`Inst`] is an opcode with physical operands.

mod codec;
mod constant;
mod dpp;
mod hardware;
mod inst;
mod loops;
pub mod object;
mod parse;
mod print;
mod registers;
mod special;
mod syntax;
mod table;
mod target;
mod waits;

pub use codec::*;
pub use dpp::DppPattern;
pub use hardware::{HardwareField, HardwareRegister, Message};
pub use inst::*;
pub use loops::{FlowNode, matrix_loops};
pub use parse::{AssemblyError, parse_assembly};
pub use print::listing;
pub use registers::{Part, Reg, Span, Spans};
pub use special::Special;
pub use table::*;
pub use target::*;
pub use waits::{Accesses, Delay, DelayAlu, Depctr, Waitcnt};
