//! Cranelift IR for GPUs.
//!
//! A [`Function`] is a stock [`ir::Function`](cranelift_codegen::ir::Function) beside a typed
//! side table. A bf16 value is an `i16`, GPU operations are calls of [`Intrinsic`]s, and alias
//! regions name [`AddressSpace`]s. [`parse`] and [`print()`] carry the side table in `;!` comments,
//! and a [`Prototype`] builds a function through `cranelift-frontend`.

mod access;
pub mod analysis;
mod assembly;
mod buffer;
mod builder;
pub mod constant;
mod error;
mod facts;
mod float_mode;
mod frontend;
mod function;
mod intrinsic;
mod limits;
mod memory;
mod module;
pub mod selection;
mod services;
mod shortcuts;
mod source_map;
mod specialize;
mod struct_argument;
mod text;
mod verify;

pub use access::{Access, AccessKind};
pub use assembly::{Assembly, Constraint, Constraints};
pub use buffer::{BufferAccess, LdsDestination};
pub use builder::Builder;
pub use cranelift_codegen;
pub use cranelift_frontend;
pub use error::{Error, ErrorKind, Errors, Location, Result};
pub use facts::{Facts, Flags};
pub use float_mode::{Denormals, FloatMode};
pub use frontend::{
    ControlBuilder, FactsBuilder, GpuBuilder, MathBuilder, Operand, Prototype, WaveBuilder,
};
pub use function::{Callee, Function, FunctionKind, Inlining, Kernel, Param, ParamKind};
pub use intrinsic::{
    Effect, Intrinsic, IntrinsicInfo, NarrowFloat, Slot, TypeSet, VOLATILE_POLICY, Variance, class,
    relation,
};
pub use limits::Limit;
pub use memory::{AddressSpace, Atomicity, Ordering, RmwOp, Scope};
pub use module::{
    Alias, FunctionId, Global, GlobalId, Linkage, Module, Relocation, Requirement, Symbol,
    TargetProperty,
};
pub use services::{Service, Services};
pub use shortcuts::{FlaggedBuilder, Growing, Operands, intern_flags, reserve_layout};
pub use source_map::{SourceFile, SourceLocation, SourceMap};
pub use struct_argument::StructArgument;
pub use text::{parse, print, print_function};
pub use verify::{verify, verify_function, verify_imported};
