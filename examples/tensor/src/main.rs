//! A small tensor compiler. It fuses a bf16 expression into one kernel for each kind of GPU, runs
//! that on the simulator, and checks it against the same expression compiled for this machine.

mod cpu;
mod expression;
mod gpu;

use expression::Tensor;
use half::bf16;
use halfwave_isa_amdgpu::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// One step of Adam, on weights that are kept non-negative.
fn updated_weights() -> Tensor {
    let [weight, gradient, mean, variance] = [0, 1, 2, 3].map(Tensor::input);
    let mean = mean.mul_add(0.9, gradient.clone() * 0.1);
    let variance = variance.abs().mul_add(0.99, gradient.clone() * gradient * 0.01);
    (weight - mean / (variance.sqrt() + 1e-6) * 0.125).max(0.0)
}

/// Four tensors. Each has every bit pattern in an order of its own, and then ordinary numbers.
fn inputs() -> Vec<Vec<u16>> {
    let tensor = |stride: u16| {
        let patterns = (0..=u16::MAX).map(|i| i.wrapping_mul(stride));
        let ordinary = patterns.clone().map(|i| f32::from(i.cast_signed()) / 8192.0);
        patterns.chain(ordinary.take(10_000).map(|x| bf16::from_f32(x).to_bits())).collect()
    };
    [1, 40_503, 25_173, 13_849].map(tensor).into()
}

/// The two machines may give a NaN different payloads.
fn agree(a: u16, b: u16) -> bool {
    a == b || bf16::from_bits(a).is_nan() && bf16::from_bits(b).is_nan()
}

fn main() -> Result<()> {
    let (expression, inputs) = (updated_weights(), inputs());
    let expected = cpu::run(&expression, &inputs)?;
    let module = Module::from(gpu::fuse(&expression, inputs.len()));
    for target in Target::PRIMARY {
        let compiled = Compiler::new(target, Options::default()).compile(module.clone())?;
        let actual = gpu::run(&compiled, &inputs)?;
        if let Some(i) = (0..expected.len()).find(|&i| !agree(actual[i], expected[i])) {
            let (gpu, cpu) = (actual[i], expected[i]);
            return Err(format!("element {i} is {gpu:#06x} on {target}, not {cpu:#06x}").into());
        }
        let kernel = compiled.function(gpu::KERNEL).ok_or("the kernel is missing")?;
        let (name, count, bytes) = (target.full_name(), actual.len(), kernel.code_bytes);
        println!("{name}: {count} elements as on the CPU; {bytes} bytes, {} VGPRs", kernel.vgprs);
    }
    Ok(())
}
