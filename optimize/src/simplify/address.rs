//! Puts addresses into the shapes that the hardware adds up for nothing.
//!
//! A 64-bit address becomes a uniform base, plus a lane's unsigned 32-bit offset, plus a constant.
//! A 32-bit one becomes a variable or stack slot, plus a value, plus a constant. Accesses that
//! differ only in the constant then share the rest.

use super::{Key, Sweep};
use crate::expr::Expr;
use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::{Type, Value, types};
use halfwave_gpu_ir::Flags;
use halfwave_gpu_ir::analysis::{Origin, low_bits, sign_extend};

/// How deep in an address constants are looked for.
const DEPTH: u32 = 7;
/// The same, in the index of a row.
const ROW_DEPTH: u32 = 3;
/// Every target's per-lane accesses of global memory reach this far with their immediate.
const WINDOW: i64 = 1 << 12;

/// How a value's bits are read as a number.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// Modulo its width.
    Wrapping,
    Unsigned,
    Signed,
}

impl Reading {
    /// What an operation must promise for its result to be the exact one.
    fn exactness(self) -> Flags {
        match self {
            Self::Wrapping => Flags::NONE,
            Self::Unsigned => Flags::NUW,
            Self::Signed => Flags::NSW,
        }
    }
}

impl Sweep<'_> {
    pub(super) fn is_immediate_address(&self, value: Value) -> bool {
        self.tables.is_immediate_address(value)
    }

    /// `address + offset`, with every constant that can be in the offset.
    pub(super) fn base_and_offset(&mut self, address: Value, offset: i32) -> (Value, i32) {
        let (rest, constant) =
            self.split(address, Reading::Wrapping, DEPTH).unwrap_or((address, 0));
        let ty = self.ty(address);
        let total = sign_extend(constant.wrapping_add(offset.into()) as u64, ty.bits());
        let windowed =
            ty == types::I64 && self.is_divergent(rest) && total.unsigned_abs() >= WINDOW as u64;
        match i32::try_from(total) {
            _ if self.constant(rest).is_some() => (address, offset),
            _ if windowed => (self.displaced(rest, total & -WINDOW), (total & (WINDOW - 1)) as i32),
            Ok(total) => (rest, total),
            Err(_) => (address, offset),
        }
    }

    /// `address + distance`, added where that is cheapest.
    fn displaced(&mut self, address: Value, distance: i64) -> Value {
        let distance = self.literal(types::I64, distance as u64);
        let Some((base, lane)) = self.base_and_lane(address) else {
            return self.binary(Iadd, address, distance);
        };
        let object = self.object_flag(address);
        if self.adds_within_word(lane, distance) {
            let lane = self.binary(Iadd, lane, distance);
            self.sum(base, lane, object)
        } else {
            let base = self.binary(Iadd, base, distance);
            self.sum(base, lane, object)
        }
    }

    pub(super) fn sum(&mut self, pointer: Value, offset: Value, flags: Flags) -> Value {
        self.make(self.ty(pointer), Expr::Bin(Iadd, pointer, offset), flags)
    }

    fn is_plain(&self, value: Value) -> bool {
        self.tables.analysis.origin(self.function, value) == Origin::Plain
    }

    /// `same_object`, if `offset` is plain. It may not look so once it is legalized.
    pub(super) fn proven_object(&self, pointer: Value, offset: Value) -> Flags {
        let origin = self.tables.analysis.origin(self.function, pointer);
        let is_proven = !matches!(origin, Origin::Plain | Origin::Mixed)
            && self.is_plain(offset)
            && self.constant(offset).is_none();
        if is_proven { Flags::SAME_OBJECT } else { Flags::NONE }
    }

    /// `same_object`, if the sum `address` has a fact that says as much.
    pub(super) fn object_flag(&self, address: Value) -> Flags {
        let promised = self.facts(address).flags.intersects(Flags::POINTER_OFFSET);
        if promised { Flags::SAME_OBJECT } else { Flags::NONE }
    }

    /// `same_object`, if `(pointer + first) + second` may have it once it is regrouped. The inner
    /// sum is `inner`, and the outer one has `flags`.
    fn regrouped_flag(&self, inner: Value, [first, second]: [Value; 2], flags: Flags) -> Flags {
        let steps = [(first, self.facts(inner).flags), (second, flags)];
        let promises = |flags: Flags| flags.intersects(Flags::POINTER_OFFSET);
        let keeps = steps.iter().all(|&(offset, flags)| promises(flags) || self.is_plain(offset));
        let is_promised = keeps && steps.iter().any(|step| promises(step.1));
        if is_promised { Flags::SAME_OBJECT } else { Flags::NONE }
    }

    /// Whether `address` is `base` plus constants that stay in its object.
    pub(super) fn is_inbounds_of(&self, address: Value, base: Value) -> bool {
        let step_back = |&sum: &Value| match self.expr(sum) {
            Expr::Bin(Iadd, pointer, offset) if self.facts(sum).has(Flags::INBOUNDS) => {
                self.constant(offset).map(|_| pointer)
            }
            _ => None,
        };
        std::iter::successors(Some(address), step_back).take(DEPTH as usize).any(|at| at == base)
    }

    /// The terms of a sum whose second is the extension of an unsigned word.
    fn base_and_lane(&self, address: Value) -> Option<(Value, Value)> {
        match self.expr(address) {
            Expr::Bin(Iadd, base, lane) if self.operand_of(Uextend, lane).is_some() => {
                Some((base, lane))
            }
            _ => None,
        }
    }

    fn adds_within_word(&self, a: Value, b: Value) -> bool {
        self.known(a).umax().saturating_add(self.known(b).umax()) <= u32::MAX.into()
    }

    /// `a + b` with its terms in a better order, if it may be an address.
    pub(super) fn regroup_address(
        &mut self,
        ty: Type,
        a: Value,
        b: Value,
        flags: Flags,
    ) -> Option<Value> {
        if self.constant(b).is_some() {
            return None;
        }
        if ty == types::I32 {
            let orders = [(a, b, flags), (b, a, Flags::NONE)];
            let (variable, offsets, object) =
                orders.into_iter().find_map(|(inner, other, flags)| match self.expr(inner) {
                    Expr::Bin(Iadd, variable, x)
                        if self.is_immediate_address(variable) && self.constant(x).is_none() =>
                    {
                        Some((variable, [x, other], self.regrouped_flag(inner, [x, other], flags)))
                    }
                    _ => None,
                })?;
            let [x, other] = offsets;
            let offset =
                (!self.is_immediate_address(other)).then(|| self.binary(Iadd, x, other))?;
            return Some(self.sum(variable, offset, object));
        }
        let (base, lane) = self.base_and_lane(a)?;
        let object = self.regrouped_flag(a, [lane, b], flags);
        let words = self.operand_of(Uextend, b).is_some() && self.adds_within_word(lane, b);
        if words && (self.is_divergent(lane) || !self.is_divergent(b) || self.used_once(a)) {
            let lane = self.binary(Iadd, lane, b);
            Some(self.sum(base, lane, object))
        } else if self.is_divergent(lane) && !self.is_divergent(base) && !self.is_divergent(b) {
            let base = self.sum(base, b, object);
            Some(self.sum(base, lane, object))
        } else {
            None
        }
    }

    /// `row * pitch` from the product for a row a constant distance away, if that is at hand. The
    /// lanes then add where they would multiply, which takes a quarter of the time.
    pub(super) fn next_row(&mut self, row: Value, pitch: Value) -> Option<Value> {
        let ty = self.ty(row);
        if ty != types::I32
            || !self.is_divergent(row)
            || self.is_divergent(pitch)
            || !self.used_once(row)
        {
            return None;
        }
        let (first, distance) = self.split(row, Reading::Wrapping, ROW_DEPTH)?;
        let product = Expr::Bin(Imul, first, pitch);
        self.find(&Key::new(ty, product))?;
        let (product, step) =
            (self.make(ty, product, Flags::NONE), self.immediate(Imul, pitch, distance as u64));
        Some(self.binary(Iadd, product, step))
    }

    /// A value and a constant whose sum is `value` in this `reading`; none if no constant is found.
    fn split(&mut self, value: Value, reading: Reading, depth: u32) -> Option<(Value, i64)> {
        let (ty, expr) = (self.ty(value), self.expr(value));
        let depth = depth.checked_sub(1)?;
        let is_exact = |this: &Self| {
            let flags = this.facts(value).flags;
            flags.contains(Flags::DISJOINT) || flags.contains(reading.exactness())
        };
        match expr {
            Expr::Const(_) => {
                let known = self.known(value);
                let constant =
                    if reading == Reading::Unsigned { known.ones as i64 } else { known.min };
                Some((self.literal(ty, 0), constant))
            }
            Expr::Slot(slot, offset) if offset != 0 && reading == Reading::Wrapping => {
                Some((self.make(ty, Expr::Slot(slot, 0), Flags::NONE), offset.into()))
            }
            Expr::Bin(Iadd, a, b) if is_exact(self) => {
                self.split_sum([a, b], self.object_flag(value), reading, depth)
            }
            // The sum may wrap, but not by the part of a constant that only fills low zeros.
            Expr::Bin(Iadd, a, b) => {
                let c = self.constant(b)?;
                let filling = c & low_bits(self.known(a).trailing_zeros().min(ty.bits() - 1));
                (filling != 0).then(|| (self.immediate(Iadd, a, c - filling), filling as i64))
            }
            Expr::Bin(Bor, a, b) if self.facts(value).has(Flags::DISJOINT) => {
                self.split_sum([a, b], Flags::NONE, reading, depth)
            }
            // A swizzle only adds those of its bits that meet zeros.
            Expr::Bin(Bxor, a, b) => {
                let (c, known) = (self.constant(b)?, self.known(a));
                let added = c & known.zeros & !known.sign_bit();
                (added != 0).then(|| (self.immediate(Bxor, a, c - added), added as i64))
            }
            Expr::Bin(Ishl | Imul, ..) if is_exact(self) => {
                let (x, factor) = self.scaled(value)?;
                let (rest, constant) = self.split(x, reading, depth)?;
                let (known, exactness) = (self.known(rest), reading.exactness());
                let smaller =
                    constant > 0 && (reading == Reading::Unsigned || known.is_non_negative());
                let exact =
                    factor.min > 0 && smaller || known.product_flags(factor).contains(exactness);
                let multiple =
                    if reading == Reading::Unsigned { factor.ones as i64 } else { factor.min };
                exact.then(|| {
                    (
                        self.promised(Imul, rest, factor.ones, exactness),
                        constant.wrapping_mul(multiple),
                    )
                })
            }
            Expr::Un(Uextend, x) => {
                if let Some((rest, constant)) = self.split(x, Reading::Unsigned, depth) {
                    let non_negative = if constant > 0 {
                        self.facts(value).flags & Flags::NNEG
                    } else {
                        Flags::NONE
                    };
                    return Some((self.make(ty, Expr::Un(Uextend, rest), non_negative), constant));
                }
                let same = self.known(x).is_non_negative() || self.facts(value).has(Flags::NNEG);
                if same { self.split_signed(ty, x, reading, depth) } else { None }
            }
            Expr::Un(Sextend, x) => self.split_signed(ty, x, reading, depth),
            _ => None,
        }
    }

    /// Splits the sign extension of `narrow` to `ty`.
    fn split_signed(
        &mut self,
        ty: Type,
        narrow: Value,
        reading: Reading,
        depth: u32,
    ) -> Option<(Value, i64)> {
        if reading == Reading::Unsigned {
            return None;
        }
        let (rest, constant) = self.split(narrow, Reading::Signed, depth)?;
        Some((self.convert(Sextend, ty, rest), constant))
    }

    fn split_sum(
        &mut self,
        terms: [Value; 2],
        object: Flags,
        reading: Reading,
        depth: u32,
    ) -> Option<(Value, i64)> {
        let splits = terms.map(|term| self.split(term, reading, depth));
        if splits == [None, None] {
            return None;
        }
        let [(a, c), (b, d)] = [0, 1].map(|index| splits[index].unwrap_or((terms[index], 0)));
        let (x, y, constant) = (self.known(a), self.known(b), c.wrapping_add(d));
        // Without a positive constant the sum is smaller, so it can only leave the range downward.
        let bounded_below =
            reading == Reading::Unsigned || x.is_non_negative() || y.is_non_negative();
        let exact = constant >= 0 && bounded_below || x.sum_flags(y).contains(reading.exactness());
        exact.then(|| (self.sum(a, b, object | reading.exactness()), constant))
    }
}
