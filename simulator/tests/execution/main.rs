//! Runs short programs, built from instructions, through the encoder, the loader and the simulator.

mod calls;
mod cycles;
mod damage;
mod kernels;
mod lanes;
mod launch;
mod limits;
mod memory;
mod support;
mod vector;
