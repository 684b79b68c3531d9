//! The MessagePack note that tells the runtime how to launch each kernel.

mod read;
mod write;
mod yaml;

pub(super) use read::{Node, read};
pub(super) use write::write;
pub(super) use yaml::yaml;

use super::BufferSpace;
use crate::Target;

/// The key of the list of kernels.
const KERNELS: &str = "amdhsa.kernels";
/// The key of the list of `printf` formats.
const PRINTF: &str = "amdhsa.printf";

const SPACES: [(BufferSpace, &str); 3] = [
    (BufferSpace::Global, "global"),
    (BufferSpace::Constant, "constant"),
    (BufferSpace::Generic, "generic"),
];

/// The symbol of a kernel's descriptor.
pub(super) fn descriptor_symbol(kernel: &str) -> String {
    [kernel, ".kd"].concat()
}

/// The target's name in metadata and assembly.
pub(super) fn target_name(target: Target) -> String {
    format!("amdgcn-amd-amdhsa--{target}")
}
