//! Compiles Cranelift IR and LLVM IR to AMDGPU code objects, and runs them on a simulator.

fn main() {}
