//! Division of an `i32` or an `i64` by a constant, as a multiplication and shifts.

use super::divide::Wanted;
use crate::emit::Emitter;
use crate::op::Signedness;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, Value};
use halfwave_gpu_ir::analysis::sign_extend;
use halfwave_gpu_ir::{Facts, Flags};

/// A fraction `factor / 2^shift` that is just above the reciprocal of a divisor.
struct Magic {
    factor: u128,
    shift: u32,
}

impl Magic {
    /// The one with the least shift from `least` on that is exact for dividends up to `2^bits`.
    fn new(divisor: u64, bits: u32, least: u32) -> Self {
        let divisor = u128::from(divisor);
        let with_shift = |shift: u32| Self { factor: (1_u128 << shift).div_ceil(divisor), shift };
        let is_exact = |m: &Self| (m.factor * divisor - (1 << m.shift)) << bits < 1 << m.shift;
        (least..128).map(with_shift).find(is_exact).expect("a shift of both widths is enough")
    }
}

/// The number whose product with `odd` is 1, modulo 2^64. Each step doubles the correct bits.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |x, _| x.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(x))))
}

impl Emitter<'_> {
    /// Divides by `b`, which is a constant other than zero.
    pub(super) fn divide_by_constant(
        &mut self,
        signedness: Signedness,
        wanted: Wanted,
        a: Value,
        b: Value,
        facts: Facts,
    ) -> Value {
        let bits = self.bits(b).unwrap_or(1);
        let signed = sign_extend(bits, self.type_of(a).bits());
        let divisor = signedness.pick(signed.unsigned_abs(), bits);
        let twos = divisor.trailing_zeros();
        let mut quotient = match signedness {
            Signedness::Unsigned if divisor.is_power_of_two() && wanted == Wanted::Remainder => {
                return self.and(a, divisor - 1);
            }
            _ if facts.has(Flags::EXACT) || divisor == 1 => {
                let shifted = self.shift_right(signedness, a, twos);
                self.mul(shifted, inverse(divisor >> twos))
            }
            Signedness::Unsigned => self.unsigned_quotient(a, divisor),
            Signedness::Signed => self.signed_quotient(a, divisor),
        };
        if signedness == Signedness::Signed && signed < 0 {
            quotient = self.neg(quotient);
        }
        self.result_from_quotient(wanted, quotient, a, b)
    }

    fn unsigned_quotient(&mut self, a: Value, divisor: u64) -> Value {
        let ty = self.type_of(a);
        let (width, bits) = (ty.bits(), self.width(a, Signedness::Unsigned));
        if divisor.is_power_of_two() {
            return self.ushr(a, divisor.ilog2());
        }
        if divisor.ilog2() + 1 >= bits {
            let fits_once = self.icmp(IntCC::UnsignedGreaterThanOrEqual, a, divisor);
            return self.unsigned(ty, fits_once);
        }
        if let Some(quotient) = self.short_product(Signedness::Unsigned, a, divisor, bits) {
            return quotient;
        }
        let Magic { factor, shift } = Magic::new(divisor, bits, width);
        if factor >> width == 0 {
            let high = self.umulhi(a, factor);
            return self.ushr(high, shift - width);
        }
        if divisor.is_multiple_of(2) {
            let halved = self.ushr(a, divisor.trailing_zeros());
            return self.unsigned_quotient(halved, divisor >> divisor.trailing_zeros());
        }
        // The factor's top bit adds `a`. Averaging keeps that sum from overflowing.
        let high = self.umulhi(a, factor);
        let gap = self.sub(a, high);
        let half_gap = self.ushr(gap, 1);
        let average = self.add(half_gap, high);
        self.ushr(average, shift - width - 1)
    }

    /// `a / divisor` rounded down by one plain multiplication, if the product fits.
    fn short_product(
        &mut self,
        signedness: Signedness,
        a: Value,
        divisor: u64,
        bits: u32,
    ) -> Option<Value> {
        let Magic { factor, shift } = Magic::new(divisor, bits, bits);
        let room = self.type_of(a).bits() - signedness.pick(1, 0) - bits;
        (factor >> room == 0 && shift < self.type_of(a).bits()).then(|| {
            let product = self.mul(a, factor);
            self.shift_right(signedness, product, shift)
        })
    }

    fn signed_quotient(&mut self, a: Value, divisor: u64) -> Value {
        let (width, bits) = (self.type_of(a).bits(), self.width(a, Signedness::Signed) - 1);
        if divisor.is_power_of_two() {
            let twos = divisor.ilog2();
            let sign = if twos == 1 { a } else { self.sign_mask(a) };
            let bias = self.ushr(sign, width - twos);
            let biased = self.add(a, bias);
            return self.sshr(biased, twos);
        }
        let floor = self.short_product(Signedness::Signed, a, divisor, bits).unwrap_or_else(|| {
            let Magic { factor, shift } = Magic::new(divisor, bits, width);
            let constant = self.wide_constant(self.type_of(a), factor);
            let mut high = self.apply(Opcode::Smulhi, &[a, constant]);
            if factor >> (width - 1) != 0 {
                high = self.add(high, a);
            }
            self.sshr(high, shift - width)
        });
        let is_negative = self.ushr(a, width - 1);
        self.add(floor, is_negative)
    }
}
