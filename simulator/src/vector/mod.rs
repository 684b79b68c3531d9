//! The vector ALU.

pub(crate) mod conversion;
pub(crate) mod cross_lane;
pub(crate) mod datapath;
mod dpp;
pub(crate) mod kernel;
pub(crate) mod matrix;
