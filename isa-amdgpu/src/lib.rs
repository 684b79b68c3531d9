//! An AMDGPU backend for Cranelift IR that needs no LLVM and no linker.

mod convention;
pub mod finish;
mod mir;
mod schedule;
mod vector_alloc;
