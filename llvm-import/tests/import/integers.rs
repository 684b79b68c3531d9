//! Integer operations of every width, against a model on 128-bit numbers.

use crate::{result, result_with};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// An integer type of the model.
#[derive(Clone, Copy, Debug)]
struct Width(u32);

impl Width {
    fn mask(self) -> u128 {
        u128::MAX >> (128 - self.0)
    }

    fn signed(self, bits: u128) -> i128 {
        ((bits << (128 - self.0)) as i128) >> (128 - self.0)
    }

    fn fits_signed(self, number: Option<i128>) -> bool {
        number.is_some_and(|number| self.signed(number as u128) == number)
    }

    fn fits_unsigned(self, number: Option<u128>) -> bool {
        number.is_some_and(|number| number <= self.mask())
    }

    fn saturate(self, number: i128) -> u128 {
        let greatest = (self.mask() >> 1) as i128;
        number.clamp(!greatest, greatest) as u128
    }

    /// The high half of `high:low` shifted left by less than the width.
    fn funnel(self, high: u128, low: u128, amount: u32) -> u128 {
        high << amount | low >> 1 >> (self.0 - 1 - amount)
    }
}

fn widths() -> impl Strategy<Value = Width> {
    prop_oneof![1..=128u32, prop::sample::select(vec![1, 2, 8, 16, 24, 32, 64, 128])]
        .prop_map(Width)
}

fn operands() -> impl Strategy<Value = (Width, u128, u128)> {
    let number = || {
        let near_a_power =
            (0..128u32, -2..=1i128).prop_map(|(bit, d)| (1u128 << bit).wrapping_add_signed(d));
        prop_oneof![any::<u128>(), near_a_power, (-3..=3i128).prop_map(|small| small as u128)]
    };
    (widths(), number(), number())
        .prop_map(|(width, a, b)| (width, a & width.mask(), b & width.mask()))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn instructions((width, a, b) in operands()) {
        let (x, y, n) = (width.signed(a), width.signed(b), b % u128::from(width.0));
        let divides = b != 0 && width.fits_signed(x.checked_div(y));
        let cases = [
            ("add", b, Some(a.wrapping_add(b))),
            ("sub", b, Some(a.wrapping_sub(b))),
            ("mul", b, Some(a.wrapping_mul(b))),
            ("udiv", b, a.checked_div(b)),
            ("urem", b, a.checked_rem(b)),
            ("sdiv", b, divides.then(|| (x / y) as u128)),
            ("srem", b, divides.then(|| (x % y) as u128)),
            ("shl", n, Some(a << n)),
            ("lshr", n, Some(a >> n)),
            ("ashr", n, Some((x >> n) as u128)),
            ("and", b, Some(a & b)),
            ("or", b, Some(a | b)),
            ("xor", b, Some(a ^ b)),
        ];
        for (name, right, expected) in cases {
            let Some(expected) = expected else { continue };
            let body = format!("%r = {name} i{} {a}, {right}", width.0);
            prop_assert_eq!(result(width.0, &body), expected & width.mask(), "{}", body);
        }
    }

    #[test]
    fn comparisons((width, a, b) in operands()) {
        let (x, y) = (width.signed(a), width.signed(b));
        let cases = [("eq", a == b), ("ult", a < b), ("uge", a >= b), ("slt", x < y), ("sge", x >= y)];
        for (name, expected) in cases {
            let body = format!("%r = icmp {name} i{} {x}, {b}", width.0);
            prop_assert_eq!(result(1, &body), u128::from(expected), "{}", body);
        }
        for (name, expected) in [("ucmp", a.cmp(&b)), ("scmp", x.cmp(&y))] {
            let body = format!("%r = call i2 @llvm.{name}(i{0} {a}, i{0} {b})", width.0);
            prop_assert_eq!(result(2, &body), expected as u128 & 3, "{}", body);
        }
    }

    #[test]
    fn intrinsics((width, a, b) in operands()) {
        let (bits, x, y) = (width.0, width.signed(a), width.signed(b));
        let n = (b % u128::from(bits)) as u32;
        let (one, two) = (format!("i{bits} {a}"), format!("i{bits} {a}, i{bits} {b}"));
        let (flagged, shifted) = (format!("{one}, i1 false"), format!("{one}, i{bits} {n}"));
        let three = format!("{one}, i{bits} {}, i{bits} {b}", !a);
        let keeps_sign = width.signed(a << n) >> n == x;
        let cases = [
            ("smin", &two, x.min(y) as u128),
            ("umax", &two, a.max(b)),
            ("abs", &flagged, x.unsigned_abs()),
            ("ctpop", &one, a.count_ones().into()),
            ("ctlz", &flagged, (a.leading_zeros() + bits - 128).into()),
            ("cttz", &flagged, a.trailing_zeros().min(bits).into()),
            ("bitreverse", &one, a.reverse_bits() >> (128 - bits)),
            ("uadd.sat", &two, a.saturating_add(b).min(width.mask())),
            ("usub.sat", &two, a.saturating_sub(b)),
            ("sadd.sat", &two, width.saturate(x.saturating_add(y))),
            ("ssub.sat", &two, width.saturate(x.saturating_sub(y))),
            ("ushl.sat", &shifted, if (a << n & width.mask()) >> n == a { a << n } else { u128::MAX }),
            ("sshl.sat", &shifted, if keeps_sign { a << n } else { width.saturate(x.signum() * i128::MAX - i128::from(x < 0)) }),
            ("fshl", &three, width.funnel(a, !a & width.mask(), n)),
            ("fshr", &three, if n == 0 { !a } else { width.funnel(a, !a & width.mask(), bits - n) }),
        ];
        for (name, args, expected) in cases {
            let body = format!("%r = call i{bits} @llvm.{name}.i{bits}({args})");
            prop_assert_eq!(result(bits, &body), expected & width.mask(), "{}", body);
        }
    }

    #[test]
    fn overflows((width, a, b) in operands()) {
        let (bits, x, y) = (width.0, width.signed(a), width.signed(b));
        let cases = [
            ("uadd", a.wrapping_add(b), width.fits_unsigned(a.checked_add(b))),
            ("usub", a.wrapping_sub(b), a >= b),
            ("umul", a.wrapping_mul(b), width.fits_unsigned(a.checked_mul(b))),
            ("sadd", a.wrapping_add(b), width.fits_signed(x.checked_add(y))),
            ("ssub", a.wrapping_sub(b), width.fits_signed(x.checked_sub(y))),
            ("smul", a.wrapping_mul(b), width.fits_signed(x.checked_mul(y))),
        ];
        for (name, wrapped, fits) in cases {
            let body = format!(
                "%p = call {{i{bits}, i1}} @llvm.{name}.with.overflow(i{bits} {a}, i{bits} {b})
                 %r = extractvalue {{i{bits}, i1}} %p,"
            );
            prop_assert_eq!(result(bits, &format!("{body} 0")), wrapped & width.mask(), "{}", body);
            prop_assert_eq!(result(1, &format!("{body} 1")), u128::from(!fits), "{}", body);
        }
    }

    #[test]
    fn conversions((from, a, _) in operands(), to in widths()) {
        let cast = |name: &str| result(to.0, &format!("%r = {name} i{} {a} to i{}", from.0, to.0));
        if from.0 < to.0 {
            prop_assert_eq!(cast("zext"), a);
            prop_assert_eq!(cast("sext"), from.signed(a) as u128 & to.mask());
        } else if from.0 > to.0 {
            prop_assert_eq!(cast("trunc"), a & to.mask());
        }
        let float = result_with("", &format!("%r = sitofp i{} {a} to double", from.0), "double", 8);
        let number = from.signed(a) as f64;
        prop_assert_eq!(float, number.to_bits().into());
        let saturated = result(to.0, &format!("%r = call i{} @llvm.fptosi.sat(double 0x{float:X})", to.0));
        prop_assert_eq!(saturated, to.saturate(number as i128) & to.mask());
    }

    /// Element 0 of a vector is its lowest bits, in registers and in memory.
    #[test]
    fn vectors_are_packed(lane in 1..=64u32, count in 1..=16u32, bits in any::<u128>()) {
        let count = count.min(128 / lane);
        let whole = Width(lane * count);
        let (bits, vector) = (bits & whole.mask(), format!("<{count} x i{lane}>"));
        let elements = (0..count).map(|at| format!("i{lane} {}", bits >> (at * lane) & Width(lane).mask()));
        let constant = format!("{vector} <{}>", elements.collect::<Vec<_>>().join(", "));
        let to_integer = format!("%r = bitcast {vector} %v to i{}", whole.0);
        let bodies = [
            format!("%v = freeze {constant}\n{to_integer}"),
            format!("%v = bitcast i{} {bits} to {vector}\n{to_integer}", whole.0),
            format!("%v = load {vector}, ptr addrspace(1) @g\n{to_integer}"),
            format!("store {constant}, ptr addrspace(1) %out\n%r = load i{}, ptr addrspace(1) %out", whole.0),
        ];
        for body in bodies {
            let global = format!("@g = addrspace(1) global {constant}");
            let found = result_with(&global, &body, &format!("i{}", whole.0), whole.0.div_ceil(8) as usize);
            prop_assert_eq!(found, bits, "{}", body);
        }
    }
}
