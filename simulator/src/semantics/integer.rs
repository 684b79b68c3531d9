//! Vector moves, logic and integer arithmetic. A packed opcode shares its element's line.

use halfwave_machine_code::Opcode::{self, *};

use super::bits::{found, leading_sign_bits, ones, sign_extend};
use crate::vector::conversion::next_random;
use crate::vector::kernel::{Environment, Kernel, lanewise};

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn permute(high: u32, low: u32, selectors: u32) -> u32 {
    let bytes = join(high, low);
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => ((bytes >> (16 * (selector - 8) + 8)) as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }))
}

/// How many bits of `mask` lie below `lane`.
fn bits_below(mask: u64, lane: u32) -> u32 {
    (mask & ones(lane)).count_ones()
}

pub(super) fn moves_and_logic(opcode: Opcode) -> Option<Kernel> {
    Some(match opcode {
        VMovB16 | VSwapB16 => lanewise(|a: u16| a),
        VMovB32 | VSwapB32 | VPkMovB32 | VMovreldB32 | VMovrelsB32 | VAccvgprMovB32
        | VAccvgprReadB32 | VAccvgprWriteB32 => lanewise(|a: u32| a),
        VMovB64 => lanewise(|a: u64| a),
        VCndmaskB16 => lanewise(|a: u16, b: u16, second: bool| if second { b } else { a }),
        VCndmaskB32 => lanewise(|a: u32, b: u32, second: bool| if second { b } else { a }),
        VMbcntLoU32B32 => lanewise(|mask: u32, sum: u32, at: Environment| {
            sum.wrapping_add(bits_below(join(0, mask), at.lane))
        }),
        VMbcntHiU32B32 => lanewise(|mask: u32, sum: u32, at: Environment| {
            sum.wrapping_add(bits_below(join(mask, 0), at.lane))
        }),

        VAndB16 => lanewise(|a: u16, b: u16| a & b),
        VOrB16 => lanewise(|a: u16, b: u16| a | b),
        VXorB16 => lanewise(|a: u16, b: u16| a ^ b),
        VNotB16 => lanewise(|a: u16| !a),
        VAndB32 => lanewise(|a: u32, b: u32| a & b),
        VOrB32 => lanewise(|a: u32, b: u32| a | b),
        VXorB32 => lanewise(|a: u32, b: u32| a ^ b),
        VXnorB32 => lanewise(|a: u32, b: u32| !(a ^ b)),
        VNotB32 => lanewise(|a: u32| !a),
        VAndOrB32 => lanewise(|a: u32, b: u32, c: u32| a & b | c),
        VOr3B32 => lanewise(|a: u32, b: u32, c: u32| a | b | c),
        VPrngB32 => lanewise(next_random),
        VXor3B32 => lanewise(|a: u32, b: u32, c: u32| a ^ b ^ c),

        VLshlrevB16 | VPkLshlrevB16 => lanewise(|by: u16, a: u16| a << (by & 15)),
        VLshrrevB16 | VPkLshrrevB16 => lanewise(|by: u16, a: u16| a >> (by & 15)),
        VAshrrevI16 | VPkAshrrevI16 => lanewise(|by: u16, a: i16| a >> (by & 15)),
        VLshlB32 => lanewise(u32::wrapping_shl),
        VLshrB32 => lanewise(u32::wrapping_shr),
        VAshrI32 => lanewise(i32::wrapping_shr),
        VLshlB64 => lanewise(u64::wrapping_shl),
        VLshrB64 => lanewise(u64::wrapping_shr),
        VAshrI64 => lanewise(i64::wrapping_shr),
        VLshlrevB32 => lanewise(|by: u32, a: u32| a.wrapping_shl(by)),
        VLshrrevB32 => lanewise(|by: u32, a: u32| a.wrapping_shr(by)),
        VAshrrevI32 => lanewise(|by: u32, a: i32| a.wrapping_shr(by)),
        VLshlrevB64 => lanewise(|by: u32, a: u64| a.wrapping_shl(by)),
        VLshrrevB64 => lanewise(|by: u32, a: u64| a.wrapping_shr(by)),
        VAshrrevI64 => lanewise(|by: u32, a: i64| a.wrapping_shr(by)),
        VLshlOrB32 => lanewise(|a: u32, by: u32, c: u32| a.wrapping_shl(by) | c),

        VBfeU32 => lanewise(|a: u32, start: u32, width: u32| {
            a.wrapping_shr(start) & ones(width & 31) as u32
        }),
        VBfeI32 => lanewise(|a: i32, start: u32, width: u32| {
            sign_extend(a.wrapping_shr(start).into(), width & 31) as i32
        }),
        VBfiB32 => lanewise(|mask: u32, a: u32, b: u32| mask & a | !mask & b),
        VBfmB32 => lanewise(|width: u32, start: u32| (ones(width & 31) as u32).wrapping_shl(start)),
        VAlignbitB32 => {
            lanewise(|high: u32, low: u32, by: u32| (join(high, low) >> (by & 31)) as u32)
        }
        VAlignbyteB32 => {
            lanewise(|high: u32, low: u32, by: u32| (join(high, low) >> (8 * (by & 3))) as u32)
        }
        VPermB32 => lanewise(permute),
        VBcntU32B32 => lanewise(|a: u32, sum: u32| sum.wrapping_add(a.count_ones())),
        VBfrevB32 => lanewise(u32::reverse_bits),
        VFfbhU32 => lanewise(|a: u32| found(a.leading_zeros(), 32)),
        VFfblB32 => lanewise(|a: u32| found(a.trailing_zeros(), 32)),
        VFfbhI32 => lanewise(|a: i32| leading_sign_bits(a.into(), 32)),
        _ => return None,
    })
}

fn product_i24(a: i32, b: i32) -> i64 {
    i64::from(a << 8 >> 8) * i64::from(b << 8 >> 8)
}

fn product_u24(a: u32, b: u32) -> u64 {
    u64::from(a & 0xff_ffff) * u64::from(b & 0xff_ffff)
}

/// The sum, and bit 64 of its exact value.
fn mad_i64(a: i32, b: i32, c: i64) -> (i128, bool) {
    let sum = i128::from(a) * i128::from(b) + i128::from(c);
    (sum, sum < 0)
}

fn min3<T: Ord>(a: T, b: T, c: T) -> T {
    a.min(b).min(c)
}

fn max3<T: Ord>(a: T, b: T, c: T) -> T {
    a.max(b).max(c)
}

fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

/// The sum of the absolute differences of the `BITS`-wide parts. With `MASKED`, a part of `b`
/// that is zero does not count.
fn distance<const BITS: u32, const MASKED: bool>(a: u32, b: u32) -> u32 {
    let part = |dword: u32, index: u32| dword >> (index * BITS) & ones(BITS) as u32;
    let counted = (0..32 / BITS).filter(|&index| !MASKED || part(b, index) != 0);
    counted.map(|index| part(a, index).abs_diff(part(b, index))).sum()
}

/// Adds to each `BITS`-wide part of `sums` the distance of `b` from four bytes of `a`, which start
/// one further on for each part.
fn sliding_distances<const BITS: u32, const MASKED: bool>(a: u64, b: u32, sums: u64) -> u64 {
    let part = |index: u32| {
        let distance = distance::<8, MASKED>((a >> (8 * index)) as u32, b);
        ((sums >> (index * BITS)).wrapping_add(distance.into()) & ones(BITS)) << (index * BITS)
    };
    (0..64 / BITS).map(part).sum()
}

/// The last two sums of `v_mqsad_u32_u8`, whose own kernel gives the first two.
pub(crate) fn upper_distances() -> Kernel {
    lanewise(|a: u64, b: u32, sums: u64| sliding_distances::<32, true>(a >> 16, b, sums))
}

fn average_bytes(a: u32, b: u32, round: u32) -> u32 {
    let byte = |shift: u32| {
        ((a >> shift & 0xff) + (b >> shift & 0xff) + (round >> shift & 1)) >> 1 << shift
    };
    byte(0) | byte(8) | byte(16) | byte(24)
}

/// The sums of absolute differences, given how the last source is added.
fn differences(
    opcode: Opcode,
    add: impl Fn(u32, u32) -> u32 + Send + Sync + 'static,
) -> Option<Kernel> {
    Some(match opcode {
        VSadU8 => lanewise(move |a: u32, b: u32, c: u32| add(distance::<8, false>(a, b), c)),
        VSadHiU8 => {
            lanewise(move |a: u32, b: u32, c: u32| add(distance::<8, false>(a, b) << 16, c))
        }
        VSadU16 => lanewise(move |a: u32, b: u32, c: u32| add(distance::<16, false>(a, b), c)),
        VSadU32 => lanewise(move |a: u32, b: u32, c: u32| add(a.abs_diff(b), c)),
        VMsadU8 => lanewise(move |a: u32, b: u32, c: u32| add(distance::<8, true>(a, b), c)),
        _ => return None,
    })
}

pub(super) fn arithmetic(opcode: Opcode) -> Option<Kernel> {
    Some(match opcode {
        VAddU16 | VAddI16 | VPkAddU16 | VPkAddI16 => lanewise(u16::wrapping_add),
        VSubU16 | VSubI16 | VPkSubU16 | VPkSubI16 => lanewise(u16::wrapping_sub),
        VSubrevU16 => lanewise(|a: u16, b: u16| b.wrapping_sub(a)),
        VAddU32 | VAddI32 => lanewise(u32::wrapping_add),
        VSubU32 | VSubI32 => lanewise(u32::wrapping_sub),
        VSubrevU32 => lanewise(|a: u32, b: u32| b.wrapping_sub(a)),
        VAddCoU32 => lanewise(u32::overflowing_add),
        VSubCoU32 => lanewise(u32::overflowing_sub),
        VSubrevCoU32 => lanewise(|a: u32, b: u32| b.overflowing_sub(a)),
        VAddcCoU32 => lanewise(u32::carrying_add),
        VSubbCoU32 => lanewise(u32::borrowing_sub),
        VSubbrevCoU32 => lanewise(|a: u32, b: u32, borrow: bool| b.borrowing_sub(a, borrow)),
        VAdd3U32 => lanewise(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        VLshlAddU32 => lanewise(|a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c)),
        VAddLshlU32 => lanewise(|a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by)),
        VXadU32 => lanewise(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        // The hardware shifts by at most 4, and takes more as 0.
        VLshlAddU64 => lanewise(|a: u64, by: u32, c: u64| {
            (if by & 7 > 4 { a } else { a << (by & 7) }).wrapping_add(c)
        }),
        VLerpU8 => lanewise(average_bytes),
        VQsadPkU16U8 => lanewise(sliding_distances::<16, false>),
        VMqsadPkU16U8 => lanewise(sliding_distances::<16, true>),
        VMqsadU32U8 => lanewise(sliding_distances::<32, true>),

        VMulLoU16 | VPkMulLoU16 => lanewise(u16::wrapping_mul),
        VMadU16 | VMadI16 | VMadLegacyU16 | VMadLegacyI16 | VPkMadU16 | VPkMadI16 => {
            lanewise(|a: u16, b: u16, c: u16| a.wrapping_mul(b).wrapping_add(c))
        }
        VMadU32U16 => {
            lanewise(|a: u16, b: u16, c: u32| (u32::from(a) * u32::from(b)).wrapping_add(c))
        }
        VMadI32I16 => {
            lanewise(|a: i16, b: i16, c: i32| (i32::from(a) * i32::from(b)).wrapping_add(c))
        }
        VMulI32I24 => lanewise(|a: i32, b: i32| product_i24(a, b) as i32),
        VMulU32U24 => lanewise(|a: u32, b: u32| product_u24(a, b) as u32),
        VMulHiI32I24 => lanewise(|a: i32, b: i32| (product_i24(a, b) >> 32) as i32),
        VMulHiU32U24 => lanewise(|a: u32, b: u32| (product_u24(a, b) >> 32) as u32),
        VMadI32I24 => lanewise(|a: i32, b: i32, c: i32| (product_i24(a, b) as i32).wrapping_add(c)),
        VMadU32U24 => lanewise(|a: u32, b: u32, c: u32| (product_u24(a, b) as u32).wrapping_add(c)),
        VMulLoU32 => lanewise(u32::wrapping_mul),
        VMulHiU32 => lanewise(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        VMulHiI32 => lanewise(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        VMadU64U32 => {
            lanewise(|a: u32, b: u32, c: u64| (u64::from(a) * u64::from(b)).overflowing_add(c))
        }
        VMadI64I32 => lanewise(|a: i32, b: i32, c: i64| {
            let (sum, carry) = mad_i64(a, b, c);
            (sum as i64, carry)
        }),

        VMinI16 | VPkMinI16 => lanewise(i16::min),
        VMinU16 | VPkMinU16 => lanewise(u16::min),
        VMinI32 => lanewise(i32::min),
        VMinU32 => lanewise(u32::min),
        VMaxI16 | VPkMaxI16 => lanewise(i16::max),
        VMaxU16 | VPkMaxU16 => lanewise(u16::max),
        VMaxI32 => lanewise(i32::max),
        VMaxU32 => lanewise(u32::max),
        VMin3I16 => lanewise(min3::<i16>),
        VMin3U16 => lanewise(min3::<u16>),
        VMin3I32 => lanewise(min3::<i32>),
        VMin3U32 => lanewise(min3::<u32>),
        VMax3I16 => lanewise(max3::<i16>),
        VMax3U16 => lanewise(max3::<u16>),
        VMax3I32 => lanewise(max3::<i32>),
        VMax3U32 => lanewise(max3::<u32>),
        VMed3I16 => lanewise(median::<i16>),
        VMed3U16 => lanewise(median::<u16>),
        VMed3I32 => lanewise(median::<i32>),
        VMed3U32 => lanewise(median::<u32>),
        VMaxminI32 => lanewise(|a: i32, b: i32, c: i32| a.max(b).min(c)),
        VMaxminU32 => lanewise(|a: u32, b: u32, c: u32| a.max(b).min(c)),
        VMinmaxI32 => lanewise(|a: i32, b: i32, c: i32| a.min(b).max(c)),
        VMinmaxU32 => lanewise(|a: u32, b: u32, c: u32| a.min(b).max(c)),
        _ => return differences(opcode, u32::wrapping_add),
    })
}

pub(super) fn saturate_i32(value: i64) -> i32 {
    value.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

pub(super) fn saturate_u32(value: u64) -> u32 {
    value.min(u32::MAX.into()) as u32
}

/// Replaces a result that carried by `limit`.
fn capped<T>((result, carry): (T, bool), limit: T) -> (T, bool) {
    (if carry { limit } else { result }, carry)
}

/// The arithmetic that `clamp` makes saturate.
pub(super) fn saturating(opcode: Opcode) -> Option<Kernel> {
    Some(match opcode {
        VAddU16 | VPkAddU16 => lanewise(u16::saturating_add),
        VAddI16 | VPkAddI16 => lanewise(i16::saturating_add),
        VSubU16 | VPkSubU16 => lanewise(u16::saturating_sub),
        VSubI16 | VPkSubI16 => lanewise(i16::saturating_sub),
        VSubrevU16 => lanewise(|a: u16, b: u16| b.saturating_sub(a)),
        VAddU32 => lanewise(u32::saturating_add),
        VAddI32 => lanewise(i32::saturating_add),
        VSubU32 => lanewise(u32::saturating_sub),
        VSubI32 => lanewise(i32::saturating_sub),
        VSubrevU32 => lanewise(|a: u32, b: u32| b.saturating_sub(a)),
        VAddCoU32 => lanewise(|a: u32, b: u32| capped(a.overflowing_add(b), u32::MAX)),
        VSubCoU32 => lanewise(|a: u32, b: u32| capped(a.overflowing_sub(b), 0)),
        VSubrevCoU32 => lanewise(|a: u32, b: u32| capped(b.overflowing_sub(a), 0)),
        VAddcCoU32 => {
            lanewise(|a: u32, b: u32, carry: bool| capped(a.carrying_add(b, carry), u32::MAX))
        }
        VSubbCoU32 => {
            lanewise(|a: u32, b: u32, borrow: bool| capped(a.borrowing_sub(b, borrow), 0))
        }
        VSubbrevCoU32 => {
            lanewise(|a: u32, b: u32, borrow: bool| capped(b.borrowing_sub(a, borrow), 0))
        }
        VMadU16 | VMadLegacyU16 | VPkMadU16 => {
            lanewise(|a: u16, b: u16, c: u16| a.saturating_mul(b).saturating_add(c))
        }
        VMadI16 | VMadLegacyI16 | VPkMadI16 => lanewise(|a: i16, b: i16, c: i16| {
            (i32::from(a) * i32::from(b) + i32::from(c)).clamp(i16::MIN.into(), i16::MAX.into())
                as i16
        }),
        VMadU32U16 => {
            lanewise(|a: u16, b: u16, c: u32| (u32::from(a) * u32::from(b)).saturating_add(c))
        }
        VMadI32I16 => {
            lanewise(|a: i16, b: i16, c: i32| (i32::from(a) * i32::from(b)).saturating_add(c))
        }
        VMulI32I24 => lanewise(|a: i32, b: i32| saturate_i32(product_i24(a, b))),
        VMulU32U24 => lanewise(|a: u32, b: u32| saturate_u32(product_u24(a, b))),
        VMadI32I24 => {
            lanewise(|a: i32, b: i32, c: i32| saturate_i32(product_i24(a, b) + i64::from(c)))
        }
        VMadU32U24 => {
            lanewise(|a: u32, b: u32, c: u32| saturate_u32(product_u24(a, b) + u64::from(c)))
        }
        VMadU64U32 => lanewise(|a: u32, b: u32, c: u64| {
            capped((u64::from(a) * u64::from(b)).overflowing_add(c), u64::MAX)
        }),
        VMadI64I32 => lanewise(|a: i32, b: i32, c: i64| {
            let (sum, carry) = mad_i64(a, b, c);
            (sum.clamp(i64::MIN.into(), i64::MAX.into()) as i64, carry)
        }),
        _ => return differences(opcode, u32::saturating_add),
    })
}

/// Each bit of the result is the one of `table` that three bits number, the first source's on top.
pub(super) fn by_truth_table(opcode: Opcode, table: u8) -> Kernel {
    let apply = move |a: u32, b: u32, c: u32| {
        let matching = |source: u32, set: u8| if set != 0 { source } else { !source };
        let rows = (0..8).filter(|row| table >> row & 1 != 0);
        rows.fold(0, |bits, row| {
            bits | matching(a, row & 4) & matching(b, row & 2) & matching(c, row & 1)
        })
    };
    match opcode {
        VBitop3B16 => {
            lanewise(move |a: u16, b: u16, c: u16| apply(a.into(), b.into(), c.into()) as u16)
        }
        _ => lanewise(apply),
    }
}
