//! Times the examples from the builder's first call to a code object, beside their CLIF text.

#[path = "../isa-amdgpu/examples/axpy_relu.rs"]
#[expect(dead_code, reason = "the example's `main` writes a file")]
mod axpy_relu;
#[path = "../isa-amdgpu/examples/matmul.rs"]
#[expect(dead_code, reason = "the example's `main` runs the simulator")]
mod matmul;

use halfwave_isa_amdgpu::prelude::*;
use std::time::{Duration, Instant};

const TARGET: Target = Target::GFX942;
const PATIENCE: Duration = Duration::from_secs(1);

/// The least milliseconds that making a module and compiling it take.
fn milliseconds(make: &dyn Fn() -> Result<Module, Error>) -> Result<f64, Error> {
    let mut compiler = Compiler::new(TARGET, Options { threads: 1, ..Options::default() });
    let (start, mut least) = (Instant::now(), Duration::MAX);
    while start.elapsed() < PATIENCE {
        let run = Instant::now();
        compiler.compile(make()?)?;
        least = least.min(run.elapsed());
    }
    Ok(1e3 * least.as_secs_f64())
}

fn report(name: &str, build: &dyn Fn() -> Result<Module, Error>) -> Result<(), Error> {
    let mut module = build()?;
    module.link()?;
    let text = halfwave_gpu_ir::print(&module);
    let (built, parsed) = (milliseconds(build)?, milliseconds(&|| halfwave_gpu_ir::parse(&text))?);
    println!("{name}: {built:.2} ms through the builder, {parsed:.2} ms from CLIF");
    Ok(())
}

fn main() -> Result<(), Error> {
    report("axpy_relu", &|| Ok(axpy_relu::axpy_relu().into()))?;
    report("matmul", &|| matmul::matmul(TARGET))
}
