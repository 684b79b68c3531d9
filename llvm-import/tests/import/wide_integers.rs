//! Integers of over 128 bits, against a model that works a bit at a time.

use crate::{output, result, result_with};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::cmp::Ordering;
use std::fmt;

/// A number in two's complement, its lowest bit first.
#[derive(Clone, Debug, PartialEq)]
struct Number(Vec<bool>);

impl Number {
    fn new(width: usize, bit: impl FnMut(usize) -> bool) -> Self {
        Self((0..width).map(bit).collect())
    }

    fn small(width: usize, value: usize) -> Self {
        Self::new(width, |at| at < 64 && value >> at & 1 != 0)
    }

    fn width(&self) -> usize {
        self.0.len()
    }

    fn is_negative(&self) -> bool {
        self.0[self.width() - 1]
    }

    fn resized(&self, width: usize, signed: bool) -> Self {
        Self::new(width, |at| *self.0.get(at).unwrap_or(&(signed && self.is_negative())))
    }

    fn plus(&self, other: &Self) -> Self {
        let mut sum = 0;
        Self::new(self.width(), |at| {
            sum = sum / 2 + u8::from(self.0[at]) + u8::from(other.0[at]);
            sum % 2 == 1
        })
    }

    fn negated_if(&self, negates: bool) -> Self {
        let flipped = Self::new(self.width(), |at| self.0[at] != negates);
        flipped.plus(&Self::small(self.width(), negates.into()))
    }

    fn minus(&self, other: &Self) -> Self {
        self.plus(&other.negated_if(true))
    }

    fn shifted_left(&self, by: usize) -> Self {
        Self::new(self.width(), |at| at >= by && self.0[at - by])
    }

    fn shifted_right(&self, by: usize, signed: bool) -> Self {
        Self(self.resized(self.width() + by, signed).0[by..].to_vec())
    }

    fn times(&self, other: &Self) -> Self {
        let rows = (0..self.width()).filter(|&at| other.0[at]);
        rows.fold(Self::small(self.width(), 0), |sum, at| sum.plus(&self.shifted_left(at)))
    }

    fn order(&self, other: &Self, signed: bool) -> Ordering {
        let signs =
            if signed { other.is_negative().cmp(&self.is_negative()) } else { Ordering::Equal };
        signs.then(self.0.iter().rev().cmp(other.0.iter().rev()))
    }

    /// This, in a type of `width` bits, and whether that changes it.
    fn wrapped(&self, width: usize, signed: bool) -> (Self, bool) {
        let low = self.resized(width, signed);
        let differs = low.resized(self.width(), signed) != *self;
        (low, differs)
    }

    fn saturated(&self, width: usize, signed: bool) -> Self {
        match self.wrapped(width, signed) {
            (low, false) => low,
            _ => Self::new(width, |at| self.is_negative() == (signed && at == width - 1)),
        }
    }
}

/// As a typed constant of LLVM IR.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} u0x", self.width())?;
        self.0.chunks(4).rev().try_for_each(|digit| {
            write!(f, "{:X}", digit.iter().rev().fold(0, |sum, &bit| 2 * sum + u8::from(bit)))
        })
    }
}

/// The value of `%r`, an integer of `width` bits that `body` defines.
#[track_caller]
fn wide_result(others: &str, width: usize, body: &str) -> Number {
    let text = format!(
        "{others}
        define void @test(ptr addrspace(1) %out) {{
          {body}
          store i{width} %r, ptr addrspace(1) %out
          ret void
        }}"
    );
    let bytes = output(&text, width.div_ceil(8) + 1);
    assert_eq!(bytes[bytes.len() - 1], 0xaa, "the store is too wide in\n{text}");
    Number::new(width, |at| bytes[at / 8] >> (at % 8) & 1 != 0)
}

#[track_caller]
fn check(operation: &str, expected: &Number) {
    let actual = wide_result("", expected.width(), &format!("%r = {operation}"));
    assert_eq!(actual.to_string(), expected.to_string(), "{operation}");
}

fn instruction(name: &str, a: &Number, b: &Number) -> String {
    format!("{name} {a}, {}", b.to_string().split_once(' ').unwrap().1)
}

fn number(width: usize) -> impl Strategy<Value = Number> {
    let noise = prop::collection::vec(any::<bool>(), width);
    (noise, 0..=width, 0..=width, any::<[bool; 2]>()).prop_map(move |(noise, a, b, ends)| {
        let is_noise = |at| (a.min(b)..a.max(b)).contains(&at);
        Number::new(width, |at| if is_noise(at) { noise[at] } else { ends[usize::from(at >= a)] })
    })
}

fn operands() -> impl Strategy<Value = (Number, Number, usize)> {
    let widths = prop_oneof![129..=300usize, prop::sample::select(vec![160, 192, 256])];
    widths.prop_flat_map(|width| (number(width), number(width), 0..width))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn instructions((a, b, by) in operands()) {
        let (width, amount) = (a.width(), Number::small(a.width(), by));
        let cases = [
            ("add", &b, a.plus(&b)),
            ("sub", &b, a.minus(&b)),
            ("mul", &b, a.times(&b)),
            ("and", &b, Number::new(width, |at| a.0[at] & b.0[at])),
            ("or", &b, Number::new(width, |at| a.0[at] | b.0[at])),
            ("xor", &b, Number::new(width, |at| a.0[at] ^ b.0[at])),
            ("shl", &amount, a.shifted_left(by)),
            ("lshr", &amount, a.shifted_right(by, false)),
            ("ashr", &amount, a.shifted_right(by, true)),
        ];
        for (name, operand, expected) in cases {
            check(&instruction(name, &a, operand), &expected);
            let variable = format!("%b = xor {operand}, 0\n%r = {name} {a}, %b");
            prop_assert_eq!(wide_result("", width, &variable), expected);
        }
        for b in [&a, &b] {
            for (sign, signed) in [("u", false), ("s", true)] {
                let order = a.order(b, signed);
                let relations =
                    [("lt", order.is_lt()), ("le", order.is_le()), ("gt", order.is_gt()), ("ge", order.is_ge())];
                for (name, holds) in relations {
                    check(&instruction(&format!("icmp {sign}{name}"), &a, b), &Number(vec![holds]));
                }
                check(&format!("call i8 @llvm.{sign}cmp({a}, {b})"), &Number::small(8, order as usize));
            }
            check(&instruction("icmp eq", &a, b), &Number(vec![a == *b]));
            check(&instruction("icmp ne", &a, b), &Number(vec![a != *b]));
        }
    }

    /// The quotient and remainder are the only pair that meets these conditions.
    #[test]
    fn division((a, b, _) in operands()) {
        let width = a.width();
        prop_assume!(b.0.contains(&true) && b.0.contains(&false));
        for (sign, signed) in [("u", false), ("s", true)] {
            let exact = |number: &Number| number.resized(2 * width + 1, signed);
            let size = |number: &Number| number.negated_if(number.is_negative());
            let [quotient, remainder] = ["div", "rem"].map(|name| {
                let body = format!("%r = {}", instruction(&format!("{sign}{name}"), &a, &b));
                exact(&wide_result("", width, &body))
            });
            prop_assert_eq!(quotient.times(&exact(&b)).plus(&remainder), exact(&a));
            prop_assert!(size(&remainder).order(&size(&exact(&b)), false).is_lt());
            prop_assert!(!remainder.0.contains(&true) || remainder.is_negative() == exact(&a).is_negative());
        }
    }

    #[test]
    fn intrinsics((a, b, by) in operands()) {
        let (width, amount) = (a.width(), Number::small(a.width(), by));
        let call = |name: &str, rest: &str| format!("call i{width} @llvm.{name}({a}{rest})");
        let count = |count| Number::small(width, count);
        check(&call("abs", ", i1 false"), &a.negated_if(a.is_negative()));
        check(&call("ctpop", ""), &count(a.0.iter().filter(|&&bit| bit).count()));
        check(&call("ctlz", ", i1 false"), &count(a.0.iter().rev().take_while(|&&bit| !bit).count()));
        check(&call("cttz", ", i1 false"), &count(a.0.iter().take_while(|&&bit| !bit).count()));
        check(&call("bitreverse", ""), &Number::new(width, |at| a.0[width - 1 - at]));
        if width % 16 == 0 {
            check(&call("bswap", ""), &Number(a.0.chunks(8).rev().flatten().copied().collect()));
        }
        let turn = b.0.iter().rev().fold(0, |rest, &bit| (2 * rest + usize::from(bit)) % width);
        let both = [&b.0[..], &a.0].concat();
        check(&call("fshl", &format!(", {b}, {b}")), &Number(both[width - turn..][..width].to_vec()));
        check(&call("fshr", &format!(", {b}, {b}")), &Number(both[turn..][..width].to_vec()));
        for (sign, signed) in [("u", false), ("s", true)] {
            let (least, greatest) = if a.order(&b, signed).is_lt() { (&a, &b) } else { (&b, &a) };
            check(&call(&format!("{sign}min"), &format!(", {b}")), least);
            check(&call(&format!("{sign}max"), &format!(", {b}")), greatest);
            let [x, y] = [&a, &b].map(|number| number.resized(2 * width + 1, signed));
            let shifted = x.shifted_left(by).saturated(width, signed);
            check(&call(&format!("{sign}shl.sat"), &format!(", {amount}")), &shifted);
            for (name, exact) in [("add", x.plus(&y)), ("sub", x.minus(&y)), ("mul", x.times(&y))] {
                if name != "mul" {
                    let saturating = call(&format!("{sign}{name}.sat"), &format!(", {b}"));
                    check(&saturating, &exact.saturated(width, signed));
                }
                let (wrapped, overflows) = exact.wrapped(width, signed);
                for (field, expected) in [wrapped, Number(vec![overflows])].into_iter().enumerate() {
                    let body = format!(
                        "%p = call {{i{width}, i1}} @llvm.{sign}{name}.with.overflow({a}, {b})
                         %r = extractvalue {{i{width}, i1}} %p, {field}"
                    );
                    prop_assert_eq!(wide_result("", expected.width(), &body), expected);
                }
            }
        }
    }

    #[test]
    fn changes_of_width((a, _, less) in operands()) {
        let (width, narrow) = (a.width(), a.resized(less.max(1), false));
        check(&format!("trunc {a} to i{}", narrow.width()), &narrow);
        check(&format!("zext {narrow} to i{width}"), &narrow.resized(width, false));
        check(&format!("sext {narrow} to i{width}"), &narrow.resized(width, true));
    }

    /// Rust rounds a `u128` once, and a power of two scales that exactly.
    #[test]
    fn conversions_of_floats(significant: u128, unused in 0..128u32, scale in 0..100usize, negates: bool) {
        let significant = significant >> unused;
        let number = Number::new(250, |at| at < 128 && significant >> at & 1 != 0);
        let number = number.shifted_left(scale).negated_if(negates);
        let factor = 2f64.powi(scale as i32) * if negates && significant != 0 { -1.0 } else { 1.0 };
        let (double, float) = (significant as f64 * factor, (f64::from(significant as f32) * factor) as f32);
        let converted = |ty, bytes| result_with("", &format!("%r = sitofp {number} to {ty}"), ty, bytes);
        prop_assert_eq!(converted("double", 8), double.to_bits().into());
        prop_assert_eq!(converted("float", 4), float.to_bits().into());
        let whole = (significant >> 1) as f64 as u128;
        let expected = Number::new(250, |at| at < 128 && whole >> at & 1 != 0);
        let expected = expected.shifted_left(scale).negated_if(factor < 0.0);
        check(&format!("fptosi double 0x{:016X} to i250", (whole as f64 * factor).to_bits()), &expected);
    }
}

#[test]
fn a_low_bit_breaks_a_tie() {
    let tie = Number::new(200, |at| [100, 76].contains(&at));
    let above = tie.plus(&Number::small(200, 1));
    let float = |number| result_with("", &format!("%r = uitofp {number} to float"), "float", 4);
    assert_eq!([tie, above].map(float), [0x7180_0000, 0x7180_0001]);
}

#[test]
fn floats_are_truncated_and_saturated() {
    let small = |value: isize| Number::small(64, value as usize).resized(130, true);
    let bound = |sign: &str, value| call_saturating(sign, 130, value);
    check("fptosi half -2.75 to i130", &small(-2));
    check("fptoui bfloat 0.75 to i130", &small(0));
    check(&bound("s", "-7.5"), &small(-7));
    check(&bound("u", "-7.5"), &small(0));
    check(&bound("s", "+qnan"), &small(0));
    check(&bound("u", "+0x1p129"), &Number::new(130, |at| at == 129));
    check(&bound("s", "+0x1p129"), &Number::new(130, |at| at != 129));
    check(&bound("s", "-0x1p200"), &Number::new(130, |at| at == 129));
    check(&call_saturating("u", 2048, "+inf"), &Number::new(2048, |_| true));
}

fn call_saturating(sign: &str, width: usize, value: &str) -> String {
    format!("call i{width} @llvm.fpto{sign}i.sat(double {value})")
}

#[test]
fn constants_in_every_spelling() {
    let power = Number::new(136, |at| at == 130);
    check("freeze i136 1361129467683753853853498429727072845824", &power);
    check("freeze i136 -1361129467683753853853498429727072845824", &power.negated_if(true));
    check("freeze i136 s0x400000000000000000000000000000000", &power.negated_if(true));
    let table = "@table = constant <2 x i136> <i136 -1, i136 258>";
    let loaded =
        wide_result(table, 136, "%r = load i136, ptr getelementptr (i8, ptr @table, i64 16)");
    assert_eq!(loaded, Number::small(136, 0x0102ff));
}

#[test]
fn vectors() {
    let words: Vec<_> = (0..16).map(|lane| format!("i32 {lane}")).collect();
    let pair = format!(
        "%v = bitcast <16 x i32> <{}> to <2 x i256>\n%one = add i32 0, 1",
        words.join(", ")
    );
    let word = |operation: &str, at: u32| {
        let body = format!(
            "{pair}\n%w = {operation}
             %l = bitcast <2 x i256> %w to <16 x i32>\n%r = extractelement <16 x i32> %l, i32 {at}"
        );
        result(32, &body)
    };
    let halves = |operation| [0, 8].map(|at| word(operation, at));
    assert_eq!(halves("add <2 x i256> %v, splat (i256 3)"), [3, 11]);
    assert_eq!(halves("insertelement <2 x i256> %v, i256 7, i32 1"), [0, 7]);
    assert_eq!(halves("insertelement <2 x i256> %v, i256 7, i32 %one"), [0, 7]);
    assert_eq!(
        halves(
            "shufflevector <2 x i256> %v, <2 x i256> <i256 5, i256 6>, <2 x i32> <i32 1, i32 3>"
        ),
        [8, 6]
    );
    assert_eq!(
        halves("select <2 x i1> <i1 0, i1 1>, <2 x i256> %v, <2 x i256> splat (i256 5)"),
        [5, 8]
    );
    for index in ["1", "%one"] {
        let body = format!("{pair}\n%r = extractelement <2 x i256> %v, i32 {index}");
        let expected = Number::new(256, |at| (8 + at / 32) >> (at % 32) & 1 != 0);
        assert_eq!(wide_result("", 256, &body), expected);
    }
}

#[test]
fn calls_phis_and_switches() {
    let classify = "define i130 @classify(i130 %n) {
        entry:
          switch i130 %n, label %end [i130 -1, label %ones  i130 4294967295, label %word]
        ones: br label %end
        word: br label %end
        end:
          %r = phi i130 [%n, %entry], [1, %ones], [2, %word]
          ret i130 %r
        }";
    let call = |n: i64| wide_result(classify, 130, &format!("%r = call i130 @classify(i130 {n})"));
    assert_eq!([-1, 0xffff_ffff, 9].map(call), [1, 2, 9].map(|n| Number::small(130, n)));
}
