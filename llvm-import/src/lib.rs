//! Imports LLVM IR text into halfwave's Cranelift IR.
