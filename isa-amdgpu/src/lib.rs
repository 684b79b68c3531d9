//! An AMDGPU backend for Cranelift IR that needs no LLVM and no linker.
//!
//! A [`Compiler`] turns a [`Module`] into a loadable code object. The module comes from a
//! [`Prototype`](gpu_ir::Prototype) and `cranelift-frontend`, or from [text](gpu_ir::parse). This
//! is the only crate that an embedder needs: [`prelude`] has the names that most kernels use.
//!
//! ```
//! use halfwave_isa_amdgpu::prelude::*;
//!
//! let twice = Prototype::callable("twice").value(types::I16).result(types::I16);
//! let twice = twice.define(|b, params| {
//!     let sum = b.bf16_add(params[0], params[0]);
//!     b.ins().return_(&[sum]);
//! });
//! let mut compiler = Compiler::new("gfx942:xnack-".parse()?, Options::default());
//! let compiled = compiler.compile(Module::from(twice))?;
//! assert!(compiled.code_object().starts_with(b"\x7fELF"));
//! assert!(compiled.assembly().contains("v_add_f32"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod buffers;
mod compiler;
mod components;
mod convention;
mod dead_code;
#[doc(hidden)]
pub mod finish;
mod fragments;
mod frame;
mod line_table;
mod linear_scan;
mod link;
mod lower;
mod mir;
mod options;
mod pairable;
mod peephole;
mod pipeline;
mod plan;
mod rematerialize;
mod requirements;
mod route;
mod scalar_alloc;
mod scalar_floats;
mod schedule;
mod scratch;
mod select;
mod stock;
mod structure;
mod tail_calls;
mod uniformity;
mod vector_alloc;
mod wave;
mod whole_wave;

pub use compiler::Compiler;
pub use fragments::{Factor, Matrix, MatrixUnit};
pub use halfwave_gpu_ir as gpu_ir;
pub use halfwave_gpu_ir::{
    Error, ErrorKind, Module, Result, cranelift_codegen, cranelift_frontend,
};
pub use halfwave_machine_code::object::{Argument, ArgumentKind, BufferSpace, Hidden};
pub use halfwave_machine_code::{Feature, Target, TargetError};
pub use halfwave_optimize::{Pass, Passes};
pub use link::{Compiled, FunctionInfo};
pub use options::{Options, Stage};
pub use pipeline::{Step, Steps, UnknownStep};
pub use plan::hardware_mode;
pub use requirements::check_requirements;
pub use stock::to_stock_clif;
pub use target_lexicon::Triple;

/// What it takes to build a kernel and compile it.
pub mod prelude {
    pub use crate::cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
    pub use crate::cranelift_codegen::ir::{InstBuilder, Type, Value, types};
    pub use crate::cranelift_frontend::FunctionBuilder;
    pub use crate::gpu_ir::{
        AddressSpace, ControlBuilder, Facts, FactsBuilder, Flags, Function, Global, GpuBuilder,
        Intrinsic, Kernel, MathBuilder, Module, Param, Prototype, RmwOp, WaveBuilder,
    };
    pub use crate::{Compiler, Error, Matrix, MatrixUnit, Options, Target};
}

/// The examples of the manual's page on embedding, as doc tests.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Manual;
