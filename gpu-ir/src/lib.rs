//! Cranelift IR for GPUs: intrinsics, kernel attributes, text directives and a verifier.
