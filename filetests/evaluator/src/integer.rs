//! Integer and bitwise operations on one lane.

use crate::element::{Element, ones, signed};
use crate::float::{Results, only};
use crate::stop::{Result, Stop};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, Type};
use halfwave_gpu_ir::{Facts, Flags, Intrinsic};

#[derive(Clone, Copy, Debug)]
pub(crate) enum IntegerOp {
    Clif(Opcode),
    Compare(IntCC),
    /// A division that gives any value where this opcode traps.
    Unchecked(Opcode),
    Gpu(Intrinsic),
}

impl IntegerOp {
    pub fn of_intrinsic(intrinsic: Intrinsic) -> Option<Self> {
        use Intrinsic as I;
        Some(match intrinsic {
            I::Udiv => Self::Unchecked(Opcode::Udiv),
            I::Sdiv => Self::Unchecked(Opcode::Sdiv),
            I::Urem => Self::Unchecked(Opcode::Urem),
            I::Srem => Self::Unchecked(Opcode::Srem),
            I::Shl => Self::Clif(Opcode::Ishl),
            I::Ushr => Self::Clif(Opcode::Ushr),
            I::Sshr => Self::Clif(Opcode::Sshr),
            I::UaddSat => Self::Clif(Opcode::UaddSat),
            I::SaddSat => Self::Clif(Opcode::SaddSat),
            I::UsubSat => Self::Clif(Opcode::UsubSat),
            I::SsubSat => Self::Clif(Opcode::SsubSat),
            I::FunnelLeft | I::FunnelRight | I::Perm | I::Bf16RoundBits => Self::Gpu(intrinsic),
            _ => return None,
        })
    }
}

/// An integer operation with its types.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Integer {
    pub op: IntegerOp,
    /// The bits in a lane of the first operand.
    pub width: u32,
    pub result: Type,
    pub facts: Facts,
}

/// A wrapped result, and whether it wrapped.
struct Wrapped {
    bits: u128,
    as_unsigned: bool,
    as_signed: bool,
}

impl Integer {
    /// Whether the operation traps on some operands.
    pub fn may_trap(&self) -> bool {
        matches!(self.op, IntegerOp::Clif(opcode) if opcode.can_trap())
    }

    /// Whether the operands break a promise.
    pub fn breaks_promise(&self, operands: &[Element], result: Element) -> bool {
        let (IntegerOp::Clif(opcode) | IntegerOp::Unchecked(opcode)) = self.op else {
            return false;
        };
        let has = |flag| self.facts.has(flag);
        let (a, b) = (operands[0].bits, operands[operands.len().min(2) - 1].bits);
        let (x, y, amount) = (self.signed(a), self.signed(b), self.amount(b));
        let wraps = |wrapped: Wrapped| {
            (has(Flags::NUW) && wrapped.as_unsigned) || (has(Flags::NSW) && wrapped.as_signed)
        };
        let loses = |unsigned: u128, signed: i128| {
            wraps(Wrapped { bits: 0, as_unsigned: unsigned != a, as_signed: signed != x })
        };
        match opcode {
            Opcode::Iadd => wraps(self.sum(a, b, false)),
            Opcode::Isub => wraps(self.difference(a, b, false)),
            Opcode::Ineg => wraps(self.difference(0, a, false)),
            Opcode::Imul => wraps(self.product(a, b)),
            Opcode::Iabs => has(Flags::NSW) && self.signed(result.bits) < 0,
            Opcode::Ishl => loses(result.bits >> amount, self.signed(result.bits) >> amount),
            Opcode::Ireduce => loses(result.bits, signed(result.bits, self.result.lane_bits())),
            Opcode::Ushr | Opcode::Sshr => has(Flags::EXACT) && a & ones(amount) != 0,
            Opcode::Udiv => has(Flags::EXACT) && a.checked_rem(b) != Some(0),
            Opcode::Sdiv => has(Flags::EXACT) && x.checked_rem(y) != Some(0),
            Opcode::Bor => has(Flags::DISJOINT) && a & b != 0,
            Opcode::Uextend => has(Flags::NNEG) && x < 0,
            Opcode::Clz | Opcode::Ctz => has(Flags::NONZERO) && a == 0,
            _ => false,
        }
    }

    pub fn apply(&self, operands: &[Element]) -> Result<Results> {
        let mut all = [Element::default(); 4];
        all[..operands.len()].copy_from_slice(operands);
        let mask = ones(self.result.lane_bits());
        let [first, second] = match self.bitwise(all) {
            Some(results) => results,
            None => {
                let [first, second] = self.arithmetic(all.map(|operand| operand.bits))?;
                let open = all[0].open | all[1].open | all[2].open;
                [first.opened(self.reach(open)), second.opened((open != 0).into())]
            }
        };
        let trimmed = |element: Element| Element {
            bits: element.bits & mask,
            open: element.open & mask,
            ..element
        };
        Ok([trimmed(first), trimmed(second)])
    }

    /// The bits of an arithmetic result that these open bits of the operands can change.
    fn reach(&self, open: u128) -> u128 {
        match self.op {
            _ if open == 0 => 0,
            IntegerOp::Clif(Opcode::Iadd | Opcode::Isub | Opcode::Ineg | Opcode::Imul) => {
                u128::MAX << open.trailing_zeros()
            }
            IntegerOp::Compare(_) if !self.result.is_vector() => 1,
            _ => u128::MAX,
        }
    }

    fn signed(&self, bits: u128) -> i128 {
        signed(bits, self.width)
    }

    fn amount(&self, bits: u128) -> u32 {
        bits as u32 & (self.width - 1)
    }

    /// The operations in which each bit of the result comes from a few bits of the operands.
    fn bitwise(&self, [a, b, c, _]: [Element; 4]) -> Option<Results> {
        let width = self.width;
        let by = |amount: Element, result: Element| {
            result.opened(if self.amount(amount.open) == 0 { 0 } else { u128::MAX })
        };
        let funnel = |high: Element, low: Element, left: u32| {
            let low = low.rearranged(|bits| bits.checked_shr(width - left).unwrap_or(0));
            or(high.rearranged(|bits| bits.checked_shl(left).unwrap_or(0)), low)
        };
        let amount = self.amount(b.bits);
        Some(only(match self.op {
            IntegerOp::Clif(Opcode::Band) => and(a, b),
            IntegerOp::Clif(Opcode::Bor) => or(a, b),
            IntegerOp::Clif(Opcode::Bxor) => {
                Element::known(a.bits ^ b.bits).opened(a.open | b.open)
            }
            IntegerOp::Clif(Opcode::Bnot) => not(a),
            IntegerOp::Clif(Opcode::Bitselect) => or(and(a, b), and(not(a), c)),
            IntegerOp::Clif(Opcode::Blendv) => {
                a.rearranged(|bits| bits >> (width - 1)).choose(b, c)
            }
            IntegerOp::Clif(Opcode::Bmask) => {
                a.choose(Element::known(u128::MAX), Element::default())
            }
            IntegerOp::Clif(Opcode::Ishl) => by(b, a.rearranged(|bits| bits << amount)),
            IntegerOp::Clif(Opcode::Ushr) => by(b, a.rearranged(|bits| bits >> amount)),
            IntegerOp::Clif(Opcode::Sshr) => {
                by(b, a.rearranged(|bits| (self.signed(bits) >> amount) as u128))
            }
            IntegerOp::Clif(Opcode::Rotl) => by(b, funnel(a, a, amount)),
            IntegerOp::Clif(Opcode::Rotr) => by(b, funnel(a, a, width - amount)),
            IntegerOp::Gpu(Intrinsic::FunnelLeft) => by(c, funnel(a, b, self.amount(c.bits))),
            IntegerOp::Gpu(Intrinsic::FunnelRight) => {
                by(c, funnel(a, b, width - self.amount(c.bits)))
            }
            IntegerOp::Clif(Opcode::Bitrev) => {
                a.rearranged(|bits| bits.reverse_bits() >> (128 - width))
            }
            IntegerOp::Clif(Opcode::Bswap) => {
                a.rearranged(|bits| bits.swap_bytes() >> (128 - width))
            }
            IntegerOp::Clif(Opcode::Ireduce | Opcode::Uextend) => a.rearranged(|bits| bits),
            IntegerOp::Clif(Opcode::Sextend) => a.rearranged(|bits| self.signed(bits) as u128),
            IntegerOp::Clif(Opcode::Iconcat) => or(a, b.rearranged(|bits| bits << width)),
            IntegerOp::Clif(Opcode::Isplit) => {
                return Some([a.rearranged(|bits| bits), a.rearranged(|bits| bits >> (width / 2))]);
            }
            IntegerOp::Gpu(Intrinsic::Perm) => {
                permute(or(b, a.rearranged(|bits| bits << 32)), c.bits).opened(self.reach(c.open))
            }
            _ => return None,
        }))
    }

    fn arithmetic(&self, [a, b, c, _]: [u128; 4]) -> Result<Results> {
        let opcode = match self.op {
            IntegerOp::Clif(opcode) => opcode,
            IntegerOp::Compare(condition) => {
                let truth = if self.result.is_vector() { u128::MAX } else { 1 };
                return Ok(only(Element::known(if self.compare(condition, a, b) {
                    truth
                } else {
                    0
                })));
            }
            IntegerOp::Unchecked(opcode) => {
                let result = self.divide(opcode, a, b).map(Element::known);
                let overflows = opcode == Opcode::Srem && self.divide(Opcode::Sdiv, a, b).is_none();
                return Ok(only(
                    result.filter(|_| !overflows).unwrap_or(Element::undefined(self.width)),
                ));
            }
            // Only `bf16_round_bits` is left.
            IntegerOp::Gpu(_) => return Ok(only(Element::known(a + 0x7fff + (a >> 16 & 1)))),
        };
        let width = self.width;
        let (x, y) = (self.signed(a), self.signed(b));
        let (most, least) = (ones(width - 1) as i128, !ones(width - 1) as i128);
        let unsigned_flag =
            |w: Wrapped| Ok([Element::known(w.bits), Element::known(w.as_unsigned)]);
        let signed_flag = |w: Wrapped| Ok([Element::known(w.bits), Element::known(w.as_signed)]);
        Ok(only(Element::known(match opcode {
            Opcode::Iadd => a.wrapping_add(b),
            Opcode::Isub => a.wrapping_sub(b),
            Opcode::Ineg => a.wrapping_neg(),
            Opcode::Iabs => x.unsigned_abs(),
            Opcode::Imul => a.wrapping_mul(b),
            Opcode::Umulhi => self.high_product(a, b),
            Opcode::Smulhi => {
                let correction = if x < 0 { b } else { 0 }.wrapping_add(if y < 0 { a } else { 0 });
                self.high_product(a, b).wrapping_sub(correction)
            }
            Opcode::Udiv | Opcode::Urem | Opcode::Sdiv | Opcode::Srem => {
                self.divide(opcode, a, b).ok_or_else(Stop::trap)?
            }
            Opcode::Smin => x.min(y) as u128,
            Opcode::Smax => x.max(y) as u128,
            Opcode::Umin => a.min(b),
            Opcode::Umax => a.max(b),
            Opcode::AvgRound => (a | b) - ((a ^ b) >> 1),
            Opcode::UaddSat => a.saturating_add(b).min(ones(width)),
            Opcode::UsubSat => a.saturating_sub(b),
            Opcode::SaddSat => x.saturating_add(y).clamp(least, most) as u128,
            Opcode::SsubSat => x.saturating_sub(y).clamp(least, most) as u128,
            Opcode::SqmulRoundSat => {
                ((x * y + (1 << (width - 2))) >> (width - 1)).min(most) as u128
            }
            Opcode::Clz => (a.leading_zeros() - (128 - width)).into(),
            Opcode::Cls => {
                ((if x < 0 { !x } else { x }).leading_zeros() - (128 - width) - 1).into()
            }
            Opcode::Ctz => a.trailing_zeros().min(width).into(),
            Opcode::Popcnt => a.count_ones().into(),
            Opcode::UaddOverflow | Opcode::UaddOverflowCin => {
                return unsigned_flag(self.sum(a, b, c != 0));
            }
            Opcode::SaddOverflow | Opcode::SaddOverflowCin => {
                return signed_flag(self.sum(a, b, c != 0));
            }
            Opcode::UsubOverflow | Opcode::UsubOverflowBin => {
                return unsigned_flag(self.difference(a, b, c != 0));
            }
            Opcode::SsubOverflow | Opcode::SsubOverflowBin => {
                return signed_flag(self.difference(a, b, c != 0));
            }
            Opcode::UmulOverflow => return unsigned_flag(self.product(a, b)),
            Opcode::SmulOverflow => return signed_flag(self.product(a, b)),
            Opcode::UaddOverflowTrap if self.sum(a, b, false).as_unsigned => {
                return Err(Stop::trap());
            }
            Opcode::UaddOverflowTrap => a + b,
            _ => return Err(Stop::unsupported(format!("`{opcode}` has no meaning on a GPU"))),
        })))
    }

    fn sum(&self, a: u128, b: u128, carry: bool) -> Wrapped {
        let bits = a.wrapping_add(b).wrapping_add(carry.into()) & ones(self.width);
        Wrapped {
            bits,
            as_unsigned: bits < a || (carry && bits == a),
            as_signed: self.signed((a ^ bits) & (b ^ bits)) < 0,
        }
    }

    fn difference(&self, a: u128, b: u128, borrow: bool) -> Wrapped {
        let sum = self.sum(a, !b & ones(self.width), !borrow);
        Wrapped { as_unsigned: !sum.as_unsigned, ..sum }
    }

    fn product(&self, a: u128, b: u128) -> Wrapped {
        let bits = a.wrapping_mul(b) & ones(self.width);
        Wrapped {
            bits,
            as_unsigned: a.checked_mul(b) != Some(bits),
            as_signed: self.signed(a).checked_mul(self.signed(b)) != Some(self.signed(bits)),
        }
    }

    fn high_product(&self, a: u128, b: u128) -> u128 {
        let (low, high) = a.carrying_mul(b, 0);
        if self.width == 128 { high } else { low >> self.width }
    }

    /// None where CLIF traps.
    fn divide(&self, opcode: Opcode, a: u128, b: u128) -> Option<u128> {
        let (x, y) = (self.signed(a), self.signed(b));
        match opcode {
            Opcode::Udiv => a.checked_div(b),
            Opcode::Urem => a.checked_rem(b),
            Opcode::Sdiv => {
                x.checked_div(y).filter(|&q| self.signed(q as u128) == q).map(|q| q as u128)
            }
            _ => (y != 0).then(|| x.wrapping_rem(y) as u128),
        }
    }

    fn compare(&self, condition: IntCC, a: u128, b: u128) -> bool {
        let (x, y) = (self.signed(a), self.signed(b));
        match condition {
            IntCC::Equal => a == b,
            IntCC::NotEqual => a != b,
            IntCC::SignedLessThan => x < y,
            IntCC::SignedLessThanOrEqual => x <= y,
            IntCC::SignedGreaterThan => x > y,
            IntCC::SignedGreaterThanOrEqual => x >= y,
            IntCC::UnsignedLessThan => a < b,
            IntCC::UnsignedLessThanOrEqual => a <= b,
            IntCC::UnsignedGreaterThan => a > b,
            IntCC::UnsignedGreaterThanOrEqual => a >= b,
        }
    }
}

fn not(a: Element) -> Element {
    Element::known(!a.bits).opened(a.open)
}

fn and(a: Element, b: Element) -> Element {
    let may_be_set = (a.bits | a.open) & (b.bits | b.open);
    Element::known(a.bits & b.bits).opened((a.open | b.open) & may_be_set)
}

fn or(a: Element, b: Element) -> Element {
    not(and(not(a), not(b)))
}

/// The four bytes that `selectors` pick from the eight of `source`.
fn permute(source: Element, selectors: u128) -> Element {
    (0..32).step_by(8).fold(Element::default(), |result, shift| {
        let byte = match selectors >> shift & 0xff {
            index @ 0..8 => source.rearranged(|bits| bits >> (8 * index) & 0xff),
            index @ 8..12 => source.rearranged(|bits| (bits >> (16 * (index - 8) + 15) & 1) * 0xff),
            12 => Element::default(),
            _ => Element::known(0xffu8),
        };
        or(result, byte.rearranged(|bits| bits << shift))
    })
}
