//! `halfwave._native`. `halfwave/_native.pyi` describes it to Python's tools.

#[cfg(panic = "abort")]
compile_error!("a fault must come back as an exception, so this module needs `panic = \"unwind\"`");

mod compile;
mod launch;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::compile::{Argument, Code, Kernel, Library, compile};
    #[pymodule_export]
    use crate::launch::{Report, device_target, launch};

    #[pymodule_export]
    const BUILD: &str = halfwave_driver::BUILD;
}
