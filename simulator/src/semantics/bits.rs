//! Bit operations that the scalar and the vector ALU share.

/// The `width` low bits.
#[inline]
pub(super) fn ones(width: u32) -> u64 {
    1u64.unbounded_shl(width).wrapping_sub(1)
}

/// The low `width` bits of `value`, sign-extended. No bits make 0.
#[inline]
pub(super) fn sign_extend(value: i64, width: u32) -> i64 {
    let unused = 64u32.saturating_sub(width);
    value.unbounded_shl(unused).unbounded_shr(unused)
}

/// A bit's position, or -1 if the search went through all `width` bits.
#[inline]
pub(super) fn found(position: u32, width: u32) -> u32 {
    if position == width { u32::MAX } else { position }
}

/// How many leading bits of a `width`-bit number equal its sign, or -1 if all do.
#[inline]
pub(super) fn leading_sign_bits(value: i64, width: u32) -> u32 {
    found((value ^ value >> 63).leading_zeros() - (64 - width), width)
}
