//! An AMDGPU backend for Cranelift IR that needs no LLVM and no linker.
//!
//! A [`Compiler`] turns a [`Module`](gpu_ir::Module) into a loadable code object:
//!
//! ```
//! use halfwave_isa_amdgpu::{Compiler, Options, gpu_ir};
//!
//! let module = gpu_ir::parse(
//!     "function %twice(i16) -> i16 {
//!         fn0 = %bf16_add(i16, i16) -> i16
//!     block0(v0: i16):
//!         v1 = call fn0(v0, v0)
//!         return v1
//!     }",
//! )?;
//! let compiled = Compiler::new("gfx1100".parse()?, Options::default()).compile(module)?;
//! assert!(compiled.code_object().starts_with(b"\x7fELF"));
//! assert!(compiled.assembly().contains("v_add_f32"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod buffers;
mod compiler;
mod convention;
#[doc(hidden)]
pub mod finish;
mod frame;
mod link;
mod lower;
mod mir;
mod options;
mod pipeline;
mod plan;
mod scalar_alloc;
mod schedule;
mod select;
mod structure;
mod timer;
mod uniformity;
mod vector_alloc;
mod wave;

pub use compiler::Compiler;
pub use halfwave_gpu_ir as gpu_ir;
pub use halfwave_machine_code::object::{Argument, ArgumentKind, BufferSpace, Hidden};
pub use halfwave_machine_code::{Target, TargetError};
pub use halfwave_optimize::{Pass, Passes};
pub use link::{Compiled, FunctionInfo};
pub use options::{Options, Stage};
pub use target_lexicon::Triple;
