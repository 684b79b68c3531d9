//! The reference evaluator: runs a [`Module`](halfwave_gpu_ir::Module) by the meaning of its IR.
//!
//! It shares no logic with the compiler. Every value has concrete bits, which are what the hardware
//! would most likely give, and a mask of the bits that the IR leaves open: NaN payloads,
//! approximations, `gpu_undef`, memory never written, and results whose facts do not hold. A correct
//! compiler may differ in the open bits only, which [`Datum::allows`] checks.
//!
//! Work-items run one after another, as far as a barrier or a cross-lane operation. The lanes of
//! a wave that wait at a cross-lane operation must all wait at the same one.

mod access;
mod buffer;
mod compute;
mod datum;
mod dispatch;
mod element;
mod float;
mod format;
mod hardware;
mod integer;
mod intrinsic;
mod machine;
mod matrix;
mod memory;
mod narrow_float;
mod options;
mod packed;
mod plan;
mod product;
mod races;
mod stop;
mod transpose;
mod two_over_pi;
mod vector;
mod wave;
mod work_item;

pub use datum::Datum;
pub use dispatch::Evaluator;
pub use options::{Grid, OnUndefined, Options};
pub use stop::{Stop, StopKind};
