//! Legalized code is valid and legal, and computes what the input does by the reference evaluator.
//!
//! The evaluator perturbs the hardware's approximations within their documented error. Set
//! `HALFWAVE_ROUNDS` to multiply the number of inputs.

mod accuracy;
mod bf16;
mod control;
mod harness;
mod inputs;
mod memory;
mod operations;
mod stock;
