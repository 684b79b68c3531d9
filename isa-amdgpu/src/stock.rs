//! The same module for a CPU, as a reference or a fallback.

use halfwave_gpu_ir::{Module, Result};
use halfwave_legalize::Legalizer;

/// Replaces each bf16 intrinsic of `module` with plain CLIF. The `body` of each function can then
/// go to any of Cranelift's own backends, and gives the same bits as on a GPU. NaN payloads and
/// the last bit of a transcendental may differ.
///
/// # Errors
/// If the module is invalid, or calls a `%gpu_*` intrinsic.
pub fn to_stock_clif(mut module: Module) -> Result<Module> {
    module.link()?;
    halfwave_gpu_ir::verify(&module)?;
    module.resolve_modes()?;
    let mut legalizer = Legalizer::default();
    module.functions.values_mut().try_for_each(|function| legalizer.to_stock_clif(function))?;
    Ok(module)
}
