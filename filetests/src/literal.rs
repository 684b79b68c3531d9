//! The values of `; run:` lines: Cranelift's spelling, for vectors of any size too.

use cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64, Ieee128};
use cranelift_codegen::ir::{Type, types};

/// The bytes of values of these types, which `text` lists with commas between.
pub(crate) fn parse_list(text: &str, types: &[Type]) -> Result<Vec<Vec<u8>>, String> {
    let items: Vec<_> = text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
    if items.len() != types.len() {
        return Err(format!("expected {} values, but found {}", types.len(), items.len()));
    }
    let parse = |(item, &ty): (&&str, &Type)| {
        value(item, ty).ok_or_else(|| format!("`{item}` is not of type {ty}"))
    };
    items.iter().zip(types).map(parse).collect()
}

fn value(text: &str, ty: Type) -> Option<Vec<u8>> {
    let low_bytes =
        |bits: u128, ty: Type| Some(bits.to_le_bytes().get(..ty.bytes() as usize)?.to_vec());
    let lane = |text: &str| low_bytes(scalar(text, ty.lane_type())?, ty.lane_type());
    match text.strip_prefix('[') {
        Some(list) => {
            let lanes: Vec<_> =
                list.strip_suffix(']')?.split_whitespace().map(lane).collect::<Option<_>>()?;
            (lanes.len() == ty.lane_count() as usize).then(|| lanes.concat())
        }
        None if ty.is_vector() => low_bytes(integer(text, ty.bits().min(128))?, ty),
        None => lane(text),
    }
}

fn scalar(text: &str, ty: Type) -> Option<u128> {
    match ty {
        types::F16 => text.parse().ok().map(|float: Ieee16| float.bits().into()),
        types::F32 => text.parse().ok().map(|float: Ieee32| float.bits().into()),
        types::F64 => text.parse().ok().map(|float: Ieee64| float.bits().into()),
        types::F128 => text.parse().ok().map(|float: Ieee128| float.bits()),
        _ => integer(text, ty.bits()),
    }
}

/// A number whose magnitude fits in `width` bits.
fn integer(text: &str, width: u32) -> Option<u128> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text).replace('_', "");
    let magnitude = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| u128::from_str_radix(hex, 16))
        .ok()?;
    let fits = magnitude.leading_zeros() >= 128 - width;
    fits.then_some(if text.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
}

/// The lanes of a value, zero-extended.
pub(crate) fn lanes(bytes: &[u8], ty: Type) -> impl Iterator<Item = u128> {
    let lane = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
    bytes.chunks(ty.lane_type().bytes() as usize).map(lane)
}

/// Values as [`parse_list`] reads them.
pub(crate) fn show_list(values: &[Vec<u8>], types: &[Type]) -> String {
    let show = |(bytes, &ty): (&Vec<u8>, &Type)| {
        let lane = |bits: u128| match ty.lane_type() {
            types::F16 => Ieee16::with_bits(bits as u16).to_string(),
            types::F32 => Ieee32::with_bits(bits as u32).to_string(),
            types::F64 => Ieee64::with_bits(bits as u64).to_string(),
            types::F128 => Ieee128::with_bits(bits).to_string(),
            _ => format!("{bits:#x}"),
        };
        let text = lanes(bytes, ty).map(lane).collect::<Vec<_>>().join(" ");
        if ty.is_vector() { format!("[{text}]") } else { text }
    };
    values.iter().zip(types).map(show).collect::<Vec<_>>().join(", ")
}

/// Whether two floats are both NaN, or at most `ulps` values apart. An `i16` is a bf16.
pub fn is_near(a: u128, b: u128, ty: Type, ulps: u128) -> bool {
    let infinity = match ty {
        types::I16 => 0x7f80,
        types::F16 => 0x7c00,
        types::F32 => f32::INFINITY.to_bits().into(),
        types::F64 => f64::INFINITY.to_bits().into(),
        _ => return a == b,
    };
    let sign = 1 << (ty.bits() - 1);
    let rank = |bits: u128| {
        let rank = if bits & sign == 0 { sign + bits } else { 2 * sign - bits };
        (bits & !sign <= infinity).then_some(rank)
    };
    match (rank(a), rank(b)) {
        (Some(a), Some(b)) => a.abs_diff(b) <= ulps,
        (a, b) => a == b,
    }
}
