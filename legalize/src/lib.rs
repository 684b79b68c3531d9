//! Promotes bf16 to f32, and expands the types and operations that an AMD GPU lacks.
