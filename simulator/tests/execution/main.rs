//! Runs short programs, built from instructions, through the encoder, the loader and the simulator.

mod assembly;
mod calls;
mod cycles;
mod damage;
mod errata;
mod kernels;
mod lanes;
mod launch;
mod limits;
mod memory;
mod narrow_floats;
mod orderings;
mod printing;
mod products;
mod state;
mod support;
mod vector;
