//! Matrix fragments.

use half::f16;
use halfwave_isa_amdgpu::prelude::*;

use crate::support::{GLOBAL, compile, kernel, launch, noise};

#[test]
fn the_example_is_right_and_short() {
    crate::matmul::main().unwrap();
    assert!(include_str!("../../examples/matmul.rs").lines().count() <= 120);
}

/// `c += a * b`, plus 100 times the row and once the column, with every matrix row-major.
#[test]
fn sums_load_store_and_know_their_positions() {
    let factors = Vec::from_iter(noise(1024).iter().map(|word| (word % 9) as f32 - 4.0));
    let halves = Vec::from_iter(factors.iter().map(|&x| u32::from(f16::from_f32(x).to_bits())));
    let mut words = Vec::from_iter((0..256).map(|i| (i as f32).to_bits()));
    words.extend(halves.chunks(2).map(|pair| pair[0] | pair[1] << 16));
    let expected = Vec::from_iter((0..256).map(|i| {
        let products = (0..32).map(|d| factors[i / 16 * 32 + d] * factors[512 + d * 16 + i % 16]);
        (products.sum::<f32>() + (i + i / 16 * 100 + i % 16) as f32).round() as i32
    }));
    let names = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"].into_iter();
    for name in names.chain(["gfx1100:wavefrontsize64+", "gfx1201:wavefrontsize64+"]) {
        let target = name.parse().unwrap();
        let unit = MatrixUnit::new(target, types::F16).unwrap();
        let module = kernel(|b, words| {
            let [left, right] = [(1024, 32), (2048, 16)].map(|(offset, stride)| {
                Matrix::row_major(GLOBAL, types::F16, b.ins().iadd_imm_u(words, offset), stride)
            });
            let c = Matrix::row_major(GLOBAL, types::F32, words, 16);
            let (left, right) = (unit.load_left(b, left), unit.load_right(b, right));
            let sums = unit.load_sums(b, c);
            let mut sums = unit.multiply(b, &left, &right, sums);
            for index in 0..unit.sums_per_lane() {
                let (row, column) = unit.position(b, index);
                let hundreds = b.ins().imul_imm_u(row, 100);
                let bias = b.ins().iadd(hundreds, column);
                let (bias, sum) = (
                    b.ins().fcvt_from_uint(types::F32, bias),
                    b.ins().extractlane(sums, index as u8),
                );
                let sum = b.ins().fadd(sum, bias);
                sums = b.ins().insertlane(sums, sum, index as u8);
            }
            unit.store_sums(b, sums, c);
        });
        let outcome = launch(&compile(module, target), [1, target.wave_size()], 1, &words);
        let sums = outcome.words[..256].iter().map(|&bits| f32::from_bits(bits).round() as i32);
        assert_eq!(Vec::from_iter(sums), expected, "{name}");
    }
}
