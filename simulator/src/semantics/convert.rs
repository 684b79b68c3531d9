//! Conversions and packing. A float becomes an integer by truncating and saturating, with NaN
//! giving 0, which is also what Rust's `as` does.

use halfwave_machine_code::Opcode::{self, *};
use halfwave_machine_code::{Element, Inst, Processor};

use crate::float::arithmetic::truncate_to_f16;
use crate::float::narrow::NarrowFormat;
use crate::float::{Bf16, F16, Float, convert};
use crate::prepare::Reading;
use crate::vector::kernel::{Environment, Flushing, Kernel, lanewise};

fn pack(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

fn byte_to_f32<const INDEX: usize>(dword: u32) -> f32 {
    dword.to_le_bytes()[INDEX].into()
}

fn signed_norm(value: f32) -> u16 {
    (value.widen().clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u16
}

fn unsigned_norm(value: f32) -> u16 {
    (value.widen() * 65535.0).round_ties_even() as u16
}

fn narrow_signed(value: i32) -> u16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as u16
}

fn narrow_to_byte(half: u32) -> u8 {
    (half as i16).clamp(0, 255) as u8
}

/// Rounds two floats to 16 bits each, to nearest even in every mode.
fn nearest_pair<Half: Float>(narrow: fn(f32) -> Half) -> Kernel {
    lanewise(move |low: f32, high: f32, at: Environment| {
        let [low, high] = [low, high].map(|value| {
            let half = narrow(value);
            half.bits() as u16
                - u16::from(at.clamps_overflow && half.infinite() && value.is_finite())
        });
        pack(low, high)
    })
}

pub(super) fn kernel(opcode: Opcode, reading: Reading) -> Option<Kernel> {
    Some(match opcode {
        VCvtF16F32 | SCvtF16F32 => lanewise(convert::<f32, F16>)
            .directed(|a: f32, at: Environment| at.rounding.narrow::<f32, F16>(a)),
        VCvtF32F16 | SCvtF32F16 | SCvtHiF32F16 => lanewise(convert::<F16, f32>),
        VCvtF32F64 => lanewise(convert::<f64, f32>)
            .directed(|a: f64, at: Environment| at.rounding.narrow::<f64, f32>(a)),
        VCvtF64F32 => lanewise(convert::<f32, f64>),

        VCvtI16F16 => lanewise(|a: F16| a.widen() as i16),
        VCvtU16F16 => lanewise(|a: F16| a.widen() as u16),
        VCvtI32F32 | SCvtI32F32 => lanewise(|a: f32| a as i32),
        VCvtU32F32 | SCvtU32F32 => lanewise(|a: f32| a as u32),
        VCvtI32F64 => lanewise(|a: f64| a as i32),
        VCvtU32F64 => lanewise(|a: f64| a as u32),
        VCvtRpiI32F32 => lanewise(|a: f32| (a + 0.5).floor() as i32),
        VCvtFlrI32F32 => lanewise(|a: f32| a.floor() as i32),

        VCvtF16I16 => lanewise(|a: i16| F16::nearest(a.into()))
            .directed(|a: i16, at: Environment| at.rounding.integer::<F16>(a)),
        VCvtF16U16 => lanewise(|a: u16| F16::nearest(a.into()))
            .directed(|a: u16, at: Environment| at.rounding.integer::<F16>(a)),
        VCvtF32I32 | SCvtF32I32 => lanewise(|a: i32| a as f32)
            .directed(|a: i32, at: Environment| at.rounding.integer::<f32>(a)),
        VCvtF32U32 | SCvtF32U32 => lanewise(|a: u32| a as f32)
            .directed(|a: u32, at: Environment| at.rounding.integer::<f32>(a)),
        VCvtF64I32 => lanewise(|a: i32| f64::from(a)),
        VCvtF64U32 => lanewise(|a: u32| f64::from(a)),
        VCvtF32Ubyte0 => lanewise(byte_to_f32::<0>),
        VCvtF32Ubyte1 => lanewise(byte_to_f32::<1>),
        VCvtF32Ubyte2 => lanewise(byte_to_f32::<2>),
        VCvtF32Ubyte3 => lanewise(byte_to_f32::<3>),
        VCvtOffF32I4 => lanewise(|a: i32| (a << 28 >> 28) as f32 / 16.0),
        VCvtI32I16 => lanewise(|a: i16| i32::from(a)),
        VCvtU32U16 => lanewise(|a: u16| u32::from(a)),

        VPackB32F16 => lanewise(|low: F16, high: F16| pack(low.0, high.0)),
        VCvtPkrtzF16F32 | SCvtPkRtzF16F32 => {
            lanewise(|low: f32, high: f32| pack(truncate_to_f16(low).0, truncate_to_f16(high).0))
        }
        VCvtF32Bf16 => lanewise(|a: Bf16| u32::from(a.0) << 16),
        VCvtPkF16F32 => nearest_pair(convert::<f32, F16>),
        // Nothing is known of its NaNs, nor of whether it obeys the denormal mode.
        VCvtPkBf16F32 if reading == Reading::Rival => {
            nearest_pair(|a| if a.is_nan() { Bf16(0x7fff) } else { convert(a) })
        }
        VCvtPkBf16F32 => nearest_pair(convert::<f32, Bf16>).flushing(Flushing::Never),
        VAshrPkI8I32 => lanewise(|a: i32, b: i32, by: u32| {
            u16::from_le_bytes([a, b].map(|value| (value >> (by & 31)).clamp(-128, 127) as u8))
        }),
        VAshrPkU8I32 => lanewise(|a: i32, b: i32, by: u32| {
            u16::from_le_bytes([a, b].map(|value| (value >> (by & 31)).clamp(0, 255) as u8))
        }),
        VCvtPknormI16F32 => {
            lanewise(|low: f32, high: f32| pack(signed_norm(low), signed_norm(high)))
        }
        VCvtPknormU16F32 => {
            lanewise(|low: f32, high: f32| pack(unsigned_norm(low), unsigned_norm(high)))
        }
        VCvtPkI16F32 => lanewise(|low: f32, high: f32| pack(low as i16 as u16, high as i16 as u16)),
        VCvtPkU16F32 => lanewise(|low: f32, high: f32| pack(low as u16, high as u16)),
        VCvtPkI16I32 => {
            lanewise(|low: i32, high: i32| pack(narrow_signed(low), narrow_signed(high)))
        }
        VCvtPkU16U32 => {
            lanewise(|low: u32, high: u32| pack(low.min(0xffff) as u16, high.min(0xffff) as u16))
        }
        VSatPkU8I16 => lanewise(|halves: u32| {
            u16::from_le_bytes([narrow_to_byte(halves), narrow_to_byte(halves >> 16)])
        }),
        VCvtPkU8F32 => lanewise(|a: f32, index: u32, old: u32| {
            let mut bytes = old.to_le_bytes();
            // It has been measured to round, unlike the other conversions to integers.
            bytes[index as usize & 3] = a.round_ties_even() as u8;
            u32::from_le_bytes(bytes)
        }),
        _ => return None,
    })
}

/// Conversions from and to 8-bit floats.
pub(super) fn byte_floats(inst: &Inst, processor: &Processor) -> Option<Kernel> {
    let element = match inst.opcode {
        VCvtF32Fp8 | VCvtPkF32Fp8 | VCvtPkFp8F32 | VCvtSrFp8F32 => Element::Fp8,
        VCvtF32Bf8 | VCvtPkF32Bf8 | VCvtPkBf8F32 | VCvtSrBf8F32 => Element::Bf8,
        _ => return None,
    };
    let format = NarrowFormat::of(element, processor)?;
    let index = usize::from(inst.mods.op_sel >> 2 & 3);
    Some(match inst.opcode {
        VCvtF32Fp8 | VCvtF32Bf8 => lanewise(move |byte: u32| format.widen(byte)),
        VCvtPkF32Fp8 | VCvtPkF32Bf8 => lanewise(move |bytes: u16| {
            let [low, high] = bytes.to_le_bytes().map(|byte| format.widen(byte.into()).bits());
            low | high << 32
        }),
        VCvtPkFp8F32 | VCvtPkBf8F32 => lanewise(move |low: f32, high: f32, at: Environment| {
            let narrow = |a: f32| format.nearest(a.into(), at.clamps_overflow) as u8;
            u16::from_le_bytes([low, high].map(narrow))
        }),
        _ => lanewise(move |a: f32, random: u32, old: u32, at: Environment| {
            let mut bytes = old.to_le_bytes();
            bytes[index] = format.stochastic(a.into(), at.clamps_overflow, random) as u8;
            u32::from_le_bytes(bytes)
        }),
    })
}
