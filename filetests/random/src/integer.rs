//! Integer expressions, with the shapes that instruction selection looks for.

use crate::body::{Body, Variance, Want};
use crate::theme::{BOOL, Feature, Lane, Sort, WORD};
use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use halfwave_gpu_ir::{Facts, Flags, GpuBuilder, Intrinsic};

impl Body<'_> {
    pub fn integer(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let scalar = sort.count == 1;
        Some(match self.rng.below(32) {
            0..=7 => {
                let opcode =
                    self.rng.pick(&[Iadd, Iadd, Iadd, Isub, Imul, Band, Band, Bor, Bor, Bxor]);
                let value = self.binary(opcode, sort, want);
                let flags = self.rng.pick(if opcode == Bor {
                    &[Flags::DISJOINT]
                } else {
                    &[Flags::NUW, Flags::NSW]
                });
                let takes_flags = !matches!(opcode, Band | Bxor);
                if takes_flags && want.is_loose() && self.rng.one_in(3) {
                    self.promise(value, flags)
                } else {
                    value
                }
            }
            8 | 9 => {
                let opcode = self.rng.pick(&[Smin, Smax, Umin, Umax]);
                self.binary(opcode, sort, want)
            }
            10..=13 => self.shift(sort, want),
            14 => {
                let opcodes = [Bnot, Bnot, Ineg, Iabs, Popcnt, Clz, Ctz, Cls, Bitrev, Bswap];
                let opcode = self.rng.pick(
                    &opcodes[..if scalar { 10 - usize::from(sort.lane == Lane::I8) } else { 5 }],
                );
                let value = self.expression(sort, want);
                self.op(opcode, &[value])
            }
            15..=18 if scalar => {
                let source = self.sort_that(|other| {
                    other.count == 1 && !other.lane.is_float() && other != sort
                })?;
                let value = self.expression(source, want);
                let extension = self.rng.pick(&[Uextend, Sextend]);
                if self.rng.one_in(8) {
                    self.typed(Bmask, sort.ty(), &[value])
                } else {
                    self.resize(value, sort.lane, extension)
                }
            }
            19 | 20 if scalar => self.halves(sort, want)?,
            21 => self.converted_float(sort, want)?,
            22 => {
                use Intrinsic::{SaddSat, Shl, Sshr, SsubSat, UaddSat, Ushr, UsubSat};
                let intrinsic =
                    self.rng.pick(&[UaddSat, SaddSat, UsubSat, SsubSat, Shl, Ushr, Sshr]);
                let operands = [self.expression(sort, want), self.operand(sort, want)];
                self.gpu(intrinsic, &operands)
            }
            23 => self.ternary(sort, want),
            24 if scalar => self.overflow(sort, want)?[0],
            25 if sort.lane != Lane::I128 => {
                let opcode = self.rng.pick(&[Umulhi, Smulhi]);
                self.binary(opcode, sort, want)
            }
            26 | 27 if self.has(Feature::Division) && sort.ty().bits() <= 128 => {
                self.division(sort, want)
            }
            28 | 29 => self.narrow_arithmetic(sort, want),
            30 if sort == WORD => self.dispatch_value(want),
            31 if sort == WORD => self.rounding_by_hand(want),
            _ => return None,
        })
    }

    fn binary(&mut self, opcode: Opcode, sort: Sort, want: Want) -> Value {
        let operands = [self.expression(sort, want), self.operand(sort, want)];
        self.op(opcode, &operands)
    }

    fn shift(&mut self, sort: Sort, want: Want) -> Value {
        let opcode = self.rng.pick(&[Ishl, Ishl, Ishl, Ushr, Ushr, Ushr, Sshr, Sshr, Rotl, Rotr]);
        let value = self.expression(sort, want);
        let (amount_sort, width) = (self.integer_sort(), sort.lane.ty().bits());
        let any = self.rng.below(2 * width);
        let bits = self.rng.pick(&[1, 8, 16, 24, width / 2, width / 2, width - 1, any, any]);
        let amount = match self.rng.below(3) {
            0 => self.expression(amount_sort, want),
            _ => self.constant(amount_sort.ty(), bits.into()),
        };
        self.op(opcode, &[value, amount])
    }

    fn ternary(&mut self, sort: Sort, want: Want) -> Value {
        let [a, b] = self.expressions(sort, want);
        let c = self.operand(sort, want);
        match self.rng.below(6) {
            0 => self.gpu(Intrinsic::FunnelLeft, &[a, b, c]),
            1 => self.gpu(Intrinsic::FunnelRight, &[a, b, c]),
            2 if sort == WORD => {
                let selectors = self.with_constant(Band, c, 0x0f07_070f);
                self.gpu(Intrinsic::Perm, &[a, b, selectors])
            }
            3 => {
                let [inner, outer] =
                    self.rng.pick(&[[Smin, Smax], [Smax, Smin], [Umin, Umax], [Umax, Umin]]);
                let [low, high] = [(); 2].map(|()| self.any_constant(sort));
                let clamped = self.op(inner, &[a, low]);
                self.op(outer, &[clamped, high])
            }
            4 => {
                let (kept, inverse) = (self.op(Band, &[a, c]), self.op(Bnot, &[c]));
                let rest = self.op(Band, &[b, inverse]);
                self.op(Bor, &[kept, rest])
            }
            _ => self.op(Bitselect, &[c, a, b]),
        }
    }

    /// The result and the flag of an operation that reports overflow.
    pub fn overflow(&mut self, sort: Sort, want: Want) -> Option<[Value; 2]> {
        let mut operands = vec![self.expression(sort, want), self.operand(sort, want)];
        let opcode = match self.rng.below(5) {
            0 if sort.lane == Lane::I128 => return None,
            0 => self.rng.pick(&[UmulOverflow, SmulOverflow]),
            1 => {
                operands.push(self.expression(BOOL, want));
                self.rng.pick(&[UaddOverflowCin, SaddOverflowCin, UsubOverflowBin, SsubOverflowBin])
            }
            _ => self.rng.pick(&[UaddOverflow, SaddOverflow, UsubOverflow, SsubOverflow]),
        };
        let inst = self.inst(opcode, sort.ty(), &operands);
        self.builder.inst_results(inst).try_into().ok()
    }

    /// A pair of halves, or one half of a pair.
    fn halves(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let width = sort.ty().bits();
        if self.rng.one_in(2) {
            let whole = Lane::integer(2 * width).filter(|_| width < 64)?.scalar();
            let value = self.expression(whole, want);
            if self.rng.one_in(3) {
                let (low, high) = self.builder.ins().isplit(value);
                return Some(self.rng.pick(&[low, high]));
            }
            let high = self.with_constant(Ushr, value, width.into());
            return Some(self.resize(high, sort.lane, Uextend));
        }
        let half = Lane::integer(width / 2)?;
        let [low, high] = [(); 2].map(|()| {
            let like = |other: Sort| other.ty().bits() == width / 2 && other != BOOL;
            let source = self.sort_that(like).unwrap_or(half.scalar());
            let value = self.storable(source, want);
            self.bitcast(half.ty(), value)
        });
        if self.rng.one_in(2) {
            return Some(self.builder.ins().iconcat(low, high));
        }
        let [low, high] = [low, high].map(|value| self.resize(value, sort.lane, Uextend));
        let high = self.with_constant(Ishl, high, (width / 2).into());
        let pair = self.op(Bor, &[low, high]);
        Some(self.promise(pair, Flags::DISJOINT))
    }

    fn converted_float(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let source = sort.with(self.sort_that(|other| other.lane.is_float())?.lane);
        let value = self.expression(source, want);
        let signed = usize::from(self.rng.one_in(2));
        let intrinsic = match (source.lane, want.is_loose() && self.rng.one_in(2)) {
            (Lane::Bf16, true) => [Intrinsic::Bf16ToUint, Intrinsic::Bf16ToSint],
            (Lane::Bf16, false) => [Intrinsic::Bf16ToUintSat, Intrinsic::Bf16ToSintSat],
            (_, true) => [Intrinsic::ToUint, Intrinsic::ToSint],
            (_, false) => {
                return Some(self.typed(
                    [FcvtToUintSat, FcvtToSintSat][signed],
                    sort.ty(),
                    &[value],
                ));
            }
        };
        Some(self.builder.apply(intrinsic[signed], &[value], sort.ty()))
    }

    /// A value with only some of its low bits left, extended by zeros or by its sign.
    pub fn narrowed(&mut self, sort: Sort, want: Want) -> Value {
        let width = sort.lane.ty().bits();
        let any = 1 + self.rng.below(width);
        let bits = self.rng.pick(&[1, 8, 9, 16, 23, 24, 25, 32, any]).min(width - 1);
        let value = self.expression(sort, want);
        if self.rng.one_in(3) {
            let raised = self.with_constant(Ishl, value, (width - bits).into());
            return self.with_constant(Sshr, raised, (width - bits).into());
        }
        let masked = self.with_constant(Band, value, (1 << bits) - 1);
        self.promise(masked, Facts { leading_zeros: (width - bits) as u8, ..Facts::default() })
    }

    /// Arithmetic on operands whose high bits are known.
    fn narrow_arithmetic(&mut self, sort: Sort, want: Want) -> Value {
        let operands = [self.narrowed(sort, want), self.narrowed(sort, want)];
        let opcodes = [Imul, Imul, Imul, Iadd, Isub, Smin, Umax, Umulhi, Smulhi];
        let opcode = self.rng.pick(&opcodes[..if sort.lane == Lane::I128 { 7 } else { 9 }]);
        self.op(opcode, &operands)
    }

    fn division(&mut self, sort: Sort, want: Want) -> Value {
        let (opcode, intrinsic) = self.rng.pick(&[
            (Udiv, Intrinsic::Udiv),
            (Urem, Intrinsic::Urem),
            (Sdiv, Intrinsic::Sdiv),
            (Srem, Intrinsic::Srem),
        ]);
        let want = want.exact();
        let narrow = self.rng.one_in(2);
        let dividend = if narrow { self.narrowed(sort, want) } else { self.expression(sort, want) };
        let divisor = match self.rng.below(2) {
            0 => self.any_constant(sort),
            _ if narrow => self.narrowed(sort, want),
            _ => self.expression(sort, want),
        };
        // Neither 0 nor -1.
        let next = self.with_constant(Iadd, divisor, 1);
        let [two, seven] = [2, 7].map(|bits| self.constant(sort.ty(), bits));
        let safe = self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, next, two);
        let divisor = self.typed(
            if sort.count == 1 { Select } else { Bitselect },
            sort.ty(),
            &[safe, divisor, seven],
        );
        if sort.count == 1 && self.has(Feature::Traps) {
            self.op(opcode, &[dividend, divisor])
        } else {
            self.gpu(intrinsic, &[dividend, divisor])
        }
    }

    fn dispatch_value(&mut self, want: Want) -> Value {
        use Intrinsic::*;
        let uniform = [
            WorkgroupIdX,
            WorkgroupIdY,
            WorkgroupIdZ,
            WorkgroupSizeX,
            WorkgroupSizeY,
            WorkgroupCountX,
        ];
        let divergent = [WorkitemIdX, WorkitemIdX, WorkitemIdX, WorkitemIdY, WorkitemIdZ];
        let intrinsic = match want.variance {
            Variance::Divergent if self.has(Feature::CrossLane) && self.rng.one_in(2) => LaneId,
            Variance::Divergent => self.rng.pick(&divergent),
            _ => self.rng.pick(&uniform),
        };
        self.builder.apply(intrinsic, &[], WORD.ty())
    }

    /// The rounding of an f32's bits to bf16, as front ends spell it.
    fn rounding_by_hand(&mut self, want: Want) -> Value {
        let bits = self.expression(WORD, want);
        let high = self.with_constant(Ushr, bits, 16);
        let odd = self.with_constant(Band, high, 1);
        let biased = self.with_constant(Iadd, bits, 0x7fff);
        let rounded = self.op(Iadd, &[biased, odd]);
        let (opcode, constant) = self.rng.pick(&[(Ushr, 16), (Band, 0xffff_0000), (Bor, 0)]);
        self.with_constant(opcode, rounded, constant)
    }
}
