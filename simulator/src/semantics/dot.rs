//! Dot products. Nothing is known of how gfx942 rounds float ones, so there they add each product
//! to the sum in turn, as the pseudocode does.

use halfwave_machine_code::Opcode::*;
use halfwave_machine_code::{Inst, Processor};

use super::bits::{ones, sign_extend};
use super::integer::{saturate_i32, saturate_u32};
use crate::float::arithmetic::fma;
use crate::float::products::{Accumulator, truncating_dot};
use crate::float::{Bf16, F16, Float, convert};
use crate::prepare::Reading;
use crate::vector::kernel::{Flushing, Kernel, Outcome, Parameter, lanewise};

/// The low elements of two packed operands, then the high ones.
fn pairs<Half: Float>(a: u32, b: u32) -> [[Half; 2]; 2] {
    [0, 16].map(|shift| [a, b].map(|dword| Half::with_bits((dword >> shift).into())))
}

fn truncating<Half: Float, Sum: Accumulator + Parameter + Outcome>() -> Kernel {
    let dot = |a: u32, b: u32, sum: Sum| {
        truncating_dot::<Half, Sum>(pairs(a, b).map(|pair| pair.map(Half::widen)), sum)
    };
    lanewise(dot).flushing(Flushing::Never)
}

/// gfx90a flushes denormal factors and gfx950 keeps them. gfx942 has not been measured.
fn fused(reading: Reading) -> Kernel {
    let factor =
        move |half: F16| convert(if reading == Reading::Rival { half.flushed() } else { half });
    lanewise(move |a: u32, b: u32, sum: f32| {
        pairs(a, b).into_iter().fold(sum, |sum, [a, b]| fma(factor(a), factor(b), sum))
    })
}

pub(super) fn kernel(inst: &Inst, processor: &Processor, reading: Reading) -> Option<Kernel> {
    let chosen = [inst.mods.neg & 1 != 0, inst.mods.neg & 2 != 0];
    let (bits, signed) = match inst.opcode {
        VDot2F32F16 | VDot2cF32F16 if !processor.errata.truncating_dots => {
            return Some(fused(reading));
        }
        VDot2F32F16 | VDot2cF32F16 => return Some(truncating::<F16, f32>()),
        VDot2F32Bf16 => return Some(truncating::<Bf16, f32>()),
        VDot2F16F16 => return Some(truncating::<F16, F16>()),
        VDot2Bf16Bf16 => return Some(truncating::<Bf16, Bf16>()),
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
