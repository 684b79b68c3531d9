//! Dot products. Nothing is known of how float ones round before gfx11, so there they add each
//! product to the sum in turn, as the pseudocode does.

use halfwave_machine_code::Opcode::*;
use halfwave_machine_code::{Element, Inst, Processor, Products};

use super::bits::{ones, sign_extend};
use super::integer::{saturate_i32, saturate_u32};
use crate::float::arithmetic::fma;
use crate::float::narrow::NarrowFormat;
use crate::float::products::{Accumulator, Floored, truncating_dot};
use crate::float::{Bf16, F16, Float, convert};
use crate::prepare::Reading;
use crate::vector::kernel::{Flushing, Kernel, Outcome, Parameter, lanewise};

/// The low elements of two packed operands, then the high ones.
fn pairs<Half: Float>(a: u32, b: u32) -> [[Half; 2]; 2] {
    [0, 16].map(|shift| [a, b].map(|dword| Half::with_bits((dword >> shift).into())))
}

/// A float dot product of two pairs, where its rounding has been measured.
fn measured<Half: Float, Sum: Accumulator + Parameter + Outcome>(products: Products) -> Kernel {
    let dot = move |a: u32, b: u32, sum: Sum| {
        let pairs = pairs(a, b).map(|pair| pair.map(Half::widen));
        match products {
            Products::Rdna4 => Floored::halves::<Half>().step(&pairs, sum),
            _ => truncating_dot::<Half, Sum>(pairs, sum),
        }
    };
    lanewise(dot).flushing(Flushing::Never)
}

/// Such a product with an f32 sum. Of the denormal factors that gfx90a flushes and gfx950 keeps,
/// nothing is known on other processors before gfx11.
fn single<Half: Float>(products: Products, reading: Reading) -> Kernel {
    if matches!(products, Products::Rdna3 | Products::Rdna4) {
        return measured::<Half, f32>(products);
    }
    let flushes = reading == Reading::Rival || products == Products::Cdna2;
    let factor = move |half: Half| convert(if flushes { half.flushed() } else { half });
    lanewise(move |a: u32, b: u32, sum: f32| {
        pairs(a, b).into_iter().fold(sum, |sum, [a, b]| fma(factor(a), factor(b), sum))
    })
}

fn bytes(elements: [Element; 2], processor: &Processor) -> Option<Kernel> {
    let [a, b] = elements.map(|element| NarrowFormat::of(element, processor));
    let formats = [a?, b?];
    let dot = move |a: u32, b: u32, sum: f32| {
        let factor = |side: usize, shift: u32| formats[side].widen([a, b][side] >> shift).into();
        let pairs = [0, 8, 16, 24].map(|shift| [factor(0, shift), factor(1, shift)]);
        Floored::bytes(formats).step(&pairs, sum)
    };
    Some(lanewise(dot).flushing(Flushing::Never))
}

pub(super) fn kernel(inst: &Inst, processor: &Processor, reading: Reading) -> Option<Kernel> {
    use Element::{Bf8, Fp8};
    let products = processor.errata.products;
    let chosen = [inst.mods.neg & 1 != 0, inst.mods.neg & 2 != 0];
    let (bits, signed) = match inst.opcode {
        VDot2F32F16 | VDot2cF32F16 => return Some(single::<F16>(products, reading)),
        VDot2F32Bf16 | VDot2cF32Bf16 => return Some(single::<Bf16>(products, reading)),
        VDot2F16F16 => return Some(measured::<F16, F16>(products)),
        VDot2Bf16Bf16 => return Some(measured::<Bf16, Bf16>(products)),
        VDot4F32Fp8Fp8 => return bytes([Fp8, Fp8], processor),
        VDot4F32Fp8Bf8 => return bytes([Fp8, Bf8], processor),
        VDot4F32Bf8Fp8 => return bytes([Bf8, Fp8], processor),
        VDot4F32Bf8Bf8 => return bytes([Bf8, Bf8], processor),
        VDot2I32I16 | VDot2cI32I16 => (16, Some([true; 2])),
        VDot4I32I8 | VDot4cI32I8 => (8, Some([true; 2])),
        VDot8I32I4 | VDot8cI32I4 => (4, Some([true; 2])),
        VDot4I32Iu8 => (8, Some(chosen)),
        VDot8I32Iu4 => (4, Some(chosen)),
        VDot2U32U16 => (16, None),
        VDot4U32U8 => (8, None),
        VDot8U32U4 => (4, None),
        _ => return None,
    };
    let clamp = inst.mods.clamp;
    Some(lanewise(move |a: u32, b: u32, addend: u32| {
        let element = |source: usize, index: u32| {
            let field = i64::from([a, b][source] >> (index * bits)) & ones(bits) as i64;
            if signed.is_some_and(|signed| signed[source]) {
                sign_extend(field, bits)
            } else {
                field
            }
        };
        let sum: i64 = (0..32 / bits).map(|index| element(0, index) * element(1, index)).sum();
        match signed {
            _ if !clamp => addend.wrapping_add(sum as u32),
            Some(_) => saturate_i32(sum + i64::from(addend as i32)) as u32,
            None => saturate_u32(sum as u64 + u64::from(addend)),
        }
    }))
}
