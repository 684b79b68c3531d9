//! Optimises Cranelift IR for GPUs.
