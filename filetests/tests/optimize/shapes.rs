//! Writes small functions that are dense in the shapes that the optimiser's rules match.
//!
//! They make promises at random. Where one is broken the evaluator leaves the result open.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::function::FunctionStencil;
use cranelift_codegen::ir::types::{F16, F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, Opcode, Type, Value};
use halfwave_gpu_ir::analysis::{Format, low_bits};
use halfwave_gpu_ir::{
    AddressSpace, Builder, Flags, Function, FunctionKind, Intrinsic, Module, class, relation,
};
use halfwave_random::Rng;
use std::collections::HashMap;
use std::iter;

pub const PARAMS: [Type; 8] = [I8, I16, I32, I32, I64, F16, F32, F32];
const INTEGERS: [Type; 6] = [I8, I16, I32, I32, I32, I64];
const FLOATS: [Type; 4] = [F16, F32, F32, F64];

/// Bits at which rules and arithmetic change their behaviour.
pub fn edge(rng: &mut Rng, ty: Type) -> u64 {
    let (width, sign) = (ty.bits(), 1 << (ty.bits() - 1));
    let bits = match Format::of(ty).filter(|_| ty.is_float()) {
        Some(f) => {
            let (one, infinity) = (f.one(), f.infinity());
            let magnitudes = [
                0,
                0,
                1,
                one,
                one,
                one + 1,
                sign >> 1,
                infinity - 1,
                infinity,
                infinity + 1,
                infinity + f.quiet_bit(),
            ];
            rng.pick(&magnitudes) | rng.pick(&[0, sign])
        }
        None => {
            let half = low_bits(width / 2);
            let power = 1 << rng.below(width);
            let some = [
                0,
                1,
                2,
                4,
                8,
                15,
                16,
                24,
                31,
                32,
                255,
                half,
                !half,
                sign,
                sign - 1,
                power,
                power - 1,
            ];
            let bits = rng.pick(&some);
            rng.pick(&[bits, bits, bits, bits, bits.wrapping_neg(), !bits])
        }
    };
    bits & low_bits(width)
}

struct Writer<'f> {
    builder: Builder<'f>,
    rng: Rng,
    values: Vec<Value>,
    /// A few constants, so that they repeat.
    constants: Vec<Value>,
}

impl Writer<'_> {
    fn constant(&mut self, ty: Type) -> Value {
        let earlier: Vec<_> =
            self.constants.iter().copied().filter(|&c| self.builder.type_of(c) == ty).collect();
        if !earlier.is_empty() && self.rng.one_in(2) {
            return self.rng.pick(&earlier);
        }
        self.constants.push(self.builder.constant(ty, edge(&mut self.rng, ty)));
        self.constants[self.constants.len() - 1]
    }

    /// A new expression, or at the leaves an earlier value.
    fn value(&mut self, ty: Type, depth: u32) -> Value {
        let earlier: Vec<_> =
            self.values.iter().copied().filter(|&v| self.builder.type_of(v) == ty).collect();
        if !earlier.is_empty() && (depth == 0 || self.rng.one_in(5)) {
            return self.rng.pick(&earlier);
        }
        let depth = depth.saturating_sub(1);
        let value = match self.rng.below(8) {
            0 => {
                let (condition, a, b) =
                    (self.condition(depth), self.operand(ty, depth), self.operand(ty, depth));
                self.builder.ins().select(condition, a, b)
            }
            1 if ty.is_float() => self.float_intrinsic(ty, depth),
            1 => self.rare_integer(ty, depth),
            _ if ty.is_float() => self.float(ty, depth),
            _ => self.integer(ty, depth),
        };
        self.values.push(value);
        value
    }

    fn operand(&mut self, ty: Type, depth: u32) -> Value {
        if self.rng.one_in(2) { self.constant(ty) } else { self.value(ty, depth) }
    }

    fn unary(&mut self, opcode: Opcode, ty: Type, a: Value) -> Value {
        let (inst, dfg) = self.builder.ins().Unary(opcode, ty, a);
        dfg.first_result(inst)
    }

    fn binary(&mut self, opcode: Opcode, a: Value, b: Value, flags: &[Flags]) -> Value {
        let ty = self.builder.type_of(a);
        let (inst, dfg) = self.builder.ins().Binary(opcode, ty, a, b);
        let result = dfg.first_result(inst);
        self.promise(result, flags)
    }

    /// Gives the instruction that makes `value` some of `flags`.
    fn promise(&mut self, value: Value, flags: &[Flags]) -> Value {
        let inst = self.builder.function.body.dfg.value_def(value).unwrap_inst();
        for &flag in flags.iter().filter(|_| self.rng.one_in(4)) {
            self.builder.function.facts[inst].flags |= flag;
        }
        value
    }

    /// Computes everything again without promises, and gives the copy of `value`.
    fn without_promises(&mut self, value: Value) -> Value {
        let FunctionStencil { dfg, layout, .. } = &mut self.builder.function.body.stencil;
        let block = layout.entry_block().unwrap();
        let mut copies = HashMap::new();
        for inst in layout.block_insts(block).collect::<Vec<_>>() {
            let copy = dfg.clone_inst(inst);
            dfg.map_inst_values(copy, |arg| copies.get(&arg).copied().unwrap_or(arg));
            copies.extend(
                iter::zip(dfg.inst_results(inst), dfg.inst_results(copy)).map(|(a, b)| (*a, *b)),
            );
            layout.append_inst(copy, block);
        }
        copies.get(&value).copied().unwrap_or(value)
    }

    fn condition(&mut self, depth: u32) -> Value {
        match self.rng.below(7) {
            6 => {
                let ty = self.rng.pick(&FLOATS);
                let (x, classes) = (self.value(ty, depth), self.rng.below(class::ANY + 1));
                let classes = self.builder.constant(I32, classes.into());
                self.builder.apply(Intrinsic::Class, &[x, classes], I8)
            }
            0 if depth > 0 => {
                let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
                let (opcode, one) = (
                    self.rng.pick(&[Opcode::Band, Opcode::Bor, Opcode::Bxor]),
                    self.builder.constant(I8, 1),
                );
                let b = self.rng.pick(&[b, b, one]);
                self.binary(opcode, a, b, &[])
            }
            1 | 2 => {
                let ty = self.rng.pick(&FLOATS);
                let (a, b) = (self.value(ty, depth), self.operand(ty, 0));
                let cond = relation::condition(1 + self.rng.below(14)).unwrap();
                self.builder.ins().fcmp(cond, a, b)
            }
            _ => {
                let ty = self.rng.pick(&INTEGERS);
                let (a, b) = (self.value(ty, depth), self.operand(ty, 0));
                self.builder.ins().icmp(self.rng.pick(IntCC::all()), a, b)
            }
        }
    }

    fn resize(&mut self, ty: Type, a: Value) -> Value {
        let extend = self.rng.pick(&[Opcode::Uextend, Opcode::Sextend]);
        match self.builder.type_of(a).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => {
                let wide = self.unary(extend, ty, a);
                self.promise(wide, if extend == Opcode::Uextend { &[Flags::NNEG] } else { &[] })
            }
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.unary(Opcode::Ireduce, ty, a),
        }
    }

    /// `x` or a value that it is compared with.
    fn choice(&mut self, ty: Type, depth: u32) -> Value {
        let (x, y) = (self.value(ty, depth), self.operand(ty, 0));
        let (condition, negate) = if ty.is_float() {
            let cond = relation::condition(1 + self.rng.below(14)).unwrap();
            (self.builder.ins().fcmp(cond, x, y), Opcode::Fneg)
        } else {
            (self.builder.ins().icmp(self.rng.pick(IntCC::all()), x, y), Opcode::Ineg)
        };
        let others = [y, y, self.constant(ty), self.unary(negate, ty, x)];
        let other = self.rng.pick(&others);
        let [a, b] = self.rng.pick(&[[x, other], [other, x]]);
        self.builder.ins().select(condition, a, b)
    }

    /// A pair whose halves are made by the same random steps, from different values.
    fn pair(&mut self, half: Type, depth: u32) -> Value {
        let (seed, kind) =
            (self.rng.word(), if half == I16 && self.rng.one_in(2) { F16 } else { half });
        let words = [0, 1].map(|_| self.value(half.double_width().unwrap(), 0));
        let outer = (std::mem::replace(&mut self.rng, Rng::new(0)), self.values.clone());
        let [low, high] = [0, half.bits()].map(|shift| {
            let amount = self.builder.constant(I32, shift.into());
            self.values.truncate(PARAMS.len());
            self.values.retain(|&value| self.builder.type_of(value).bits() != half.bits());
            for word in words {
                let shifted = self.builder.ins().ushr(word, amount);
                let bits = self.builder.ins().ireduce(half, shifted);
                self.values.extend([
                    bits,
                    self.builder.bitcast(if half == I16 { F16 } else { F32 }, bits),
                ]);
            }
            (self.rng, self.constants) = (Rng::new(seed), Vec::new());
            let value = self.value(kind, depth.min(2));
            self.values.clone_from(&outer.1);
            self.builder.bitcast(half, value)
        });
        self.rng = outer.0;
        self.builder.ins().iconcat(low, high)
    }

    fn integer(&mut self, ty: Type, depth: u32) -> Value {
        use Opcode::*;
        let (kind, wraps) = (self.rng.below(16), [Flags::NUW, Flags::NSW]);
        match kind {
            0..=2 => {
                let from = self.rng.pick(&INTEGERS);
                let a = if self.rng.one_in(6) {
                    self.condition(depth)
                } else {
                    self.value(from, depth)
                };
                return self.resize(ty, a);
            }
            3 if ty.bits() >= 32 && depth > 0 => return self.pair(ty.half_width().unwrap(), depth),
            4 => return self.choice(ty, depth),
            5 if ty != I8 && depth > 0 => {
                let float = self.value([F16, F32, F64][ty.bytes().ilog2() as usize - 1], depth);
                return self.builder.bitcast(ty, float);
            }
            _ => {}
        }
        let (a, b) = (self.value(ty, depth), self.operand(ty, depth));
        let opcode = self.rng.pick(&[
            Iadd, Iadd, Iadd, Isub, Imul, Band, Band, Bor, Bor, Bxor, Ishl, Ishl, Ushr, Ushr, Sshr,
        ]);
        match (kind, opcode) {
            (6, _) => {
                let opcode = self.rng.pick(&[Ineg, Bnot, Iabs]);
                self.unary(opcode, ty, a)
            }
            (7, _) => {
                let opcode = self.rng.pick(&[Smin, Smax, Umin, Umax, Isub]);
                self.binary(opcode, b, a, &[])
            }
            (_, Iadd | Isub | Imul | Ishl) => self.binary(opcode, a, b, &wraps),
            (_, Ushr | Sshr) if self.rng.one_in(2) => self.binary(opcode, a, b, &[Flags::EXACT]),
            (_, Bor) => self.binary(opcode, a, b, &[Flags::DISJOINT]),
            _ => self.binary(opcode, a, b, &[]),
        }
    }

    /// The operations that have only a few rules each.
    fn rare_integer(&mut self, ty: Type, depth: u32) -> Value {
        use Intrinsic::*;
        use Opcode::{
            Clz, Ctz, FcvtToSintSat, FcvtToUintSat, Popcnt, SaddOverflow, UaddOverflow,
            UsubOverflow,
        };
        let (a, b, c) = (self.value(ty, depth), self.operand(ty, depth), self.operand(ty, 0));
        match self.rng.below(8) {
            0 => self.builder.ins().bitselect(c, a, b),
            1 => self.builder.apply(self.rng.pick(&[FunnelLeft, FunnelRight]), &[a, b, c], ty),
            2 => self.builder.apply(
                self.rng.pick(&[UaddSat, SaddSat, UsubSat, SsubSat]),
                &[a, b],
                ty,
            ),
            3 => self.builder.apply(self.rng.pick(&[Udiv, Sdiv, Urem, Srem]), &[a, b], ty),
            4 => {
                let opcode = self.rng.pick(&[Clz, Ctz, Popcnt]);
                self.unary(opcode, ty, a)
            }
            5 => {
                let (from, opcode) =
                    (self.rng.pick(&FLOATS), self.rng.pick(&[FcvtToSintSat, FcvtToUintSat]));
                let float = self.value(from, depth);
                self.unary(opcode, ty, float)
            }
            6 if ty != I8 => {
                let (half, lane) = (ty.half_width().unwrap(), self.rng.below(2) as u8);
                let (pair, part) =
                    (self.builder.bitcast(half.by(2).unwrap(), a), self.operand(half, 0));
                let changed = self.builder.ins().insertlane(pair, part, lane);
                self.builder.bitcast(ty, changed)
            }
            _ => {
                let opcode = self.rng.pick(&[UaddOverflow, SaddOverflow, UsubOverflow]);
                let (inst, dfg) = self.builder.ins().Binary(opcode, ty, a, b);
                let &[result, carry] = dfg.inst_results(inst) else { unreachable!() };
                self.builder.ins().select(carry, c, result)
            }
        }
    }

    fn float_intrinsic(&mut self, ty: Type, depth: u32) -> Value {
        use Intrinsic::*;
        let integer = self.operand(I32, 0);
        let a = match ty {
            F64 if depth == 0 => self.unary(Opcode::FcvtFromUint, ty, integer),
            _ => self.value(ty, depth),
        };
        let [b, c] = [(); 2].map(|()| if self.rng.one_in(2) { self.constant(ty) } else { a });
        match self.rng.below(5) {
            0 => self.builder.apply(self.rng.pick(&[Canonicalize, Round, Sign]), &[a], ty),
            1 => self.builder.apply(self.rng.pick(&[Minnum, Maxnum]), &[a, b], ty),
            2 => self.builder.apply(Ldexp, &[a, integer], ty),
            3 => self.builder.apply(Fmuladd, &[a, b, c], ty),
            _ => self.unary(Opcode::FcvtFromUint, ty, integer),
        }
    }

    fn float(&mut self, ty: Type, depth: u32) -> Value {
        use Opcode::*;
        let kind = self.rng.below(12);
        if kind < 2 || ty == F64 && depth == 0 {
            let bits = self.value(ty.as_int(), depth);
            return if self.rng.one_in(3) {
                self.unary(FcvtFromSint, ty, bits)
            } else {
                self.builder.bitcast(ty, bits)
            };
        }
        let (a, b) = (self.value(ty, depth), self.operand(ty, depth));
        match kind {
            2 => self.choice(ty, depth),
            3 => {
                let from = if ty == F32 { self.rng.pick(&[F16, F64]) } else { F32 };
                let a = self.value(from, depth);
                self.unary(if from.bits() < ty.bits() { Fpromote } else { Fdemote }, ty, a)
            }
            4..=6 => {
                let opcode =
                    self.rng.pick(&[Fneg, Fneg, Fneg, Fabs, Fabs, Floor, Ceil, Trunc, Sqrt]);
                self.unary(opcode, ty, a)
            }
            7 => {
                let c = self.operand(ty, depth);
                self.builder.ins().fma(a, b, c)
            }
            8 => self.builder.apply(
                self.rng.pick(&[Intrinsic::Minimumnum, Intrinsic::Maximumnum]),
                &[a, b],
                ty,
            ),
            _ => {
                let opcode = self.rng.pick(&[Fadd, Fsub, Fmul, Fmul, Fdiv, Fmin, Fcopysign]);
                let [a, b] = self.rng.pick(&[[a, b], [b, a]]);
                self.binary(opcode, a, b, &[Flags::NNAN, Flags::NINF, Flags::NSZ])
            }
        }
    }

    /// A hash of the values that a short loop's counter takes, which depends on their high bits.
    fn counted_loop(&mut self) -> Value {
        let ty = self.rng.pick(&[I8, I8, I32, I64]);
        let [start, bound] = [0, 1].map(|_| self.operand(ty, 1));
        let step =
            self.builder.constant(ty, self.rng.pick(&[1i64, 1, 2, 3, 16, -1, -1, -2, -3]) as u64);
        let body = &mut self.builder.function.body;
        let [header, latch, exit] = [(); 3].map(|()| body.dfg.make_block());
        [header, latch, exit].into_iter().for_each(|block| body.layout.append_block(block));
        let [counter, hash] = [ty, I64].map(|ty| body.dfg.append_block_param(header, ty));
        let zero = self.builder.constant(I64, 0);
        self.builder.ins().jump(header, &[start.into(), zero.into()]);
        self.builder.goto_end(header);
        let next = self.binary(Opcode::Iadd, counter, step, &[Flags::NSW]);
        let tested = self.rng.pick(&[counter, next]);
        let stays = self.builder.ins().icmp(self.rng.pick(IntCC::all()), tested, bound);
        let probe = self.constant(ty);
        let side = self.builder.ins().icmp(self.rng.pick(IntCC::all()), counter, probe);
        let terms = [counter, side].map(|term| self.resize(I64, term));
        let mixed = terms.into_iter().fold(hash, |sum, term| self.builder.ins().iadd(sum, term));
        self.builder.ins().brif(stays, latch, &[], exit, &[]);
        self.builder.goto_end(latch);
        self.builder.ins().jump(header, &[next.into(), mixed.into()]);
        self.builder.goto_end(exit);
        mixed
    }
}

/// What a function is made of, and gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Expression,
    /// An expression, and the same without its promises.
    Twins,
    Loop,
    /// An offset.
    Offset,
    /// The byte at that offset from its last parameter.
    Load,
}

pub fn module(seed: u64, shape: Shape) -> Module {
    let params = [&PARAMS[..], &[I64]].concat();
    let body =
        ir::Function::with_name_signature(Default::default(), Function::signature(&params, &[]));
    let mut function = Function::new("f", FunctionKind::Callable, body);
    let entry = function.body.dfg.make_block();
    function.body.layout.append_block(entry);
    let mut values: Vec<_> =
        params.iter().map(|&ty| function.body.dfg.append_block_param(entry, ty)).collect();
    let base = values.pop().unwrap();
    let builder = Builder::at_end(&mut function, entry);
    let mut writer = Writer { builder, rng: Rng::new(seed), values, constants: Vec::new() };
    let results = match shape {
        Shape::Loop => vec![writer.counted_loop()],
        Shape::Expression => {
            let types = [writer.rng.pick(&INTEGERS), writer.rng.pick(&[I32, I64, F16, F32])];
            types.map(|ty| writer.value(ty, 4)).into()
        }
        Shape::Twins => {
            let ty = writer.rng.pick(&INTEGERS);
            let promising = writer.value(ty, 3);
            let plain = writer.without_promises(promising);
            let probe = writer.constant(ty);
            let opcode = writer.rng.pick(&[Opcode::Smax, Opcode::Umin, Opcode::Band, Opcode::Sshr]);
            vec![promising, writer.binary(opcode, plain, probe, &[])]
        }
        Shape::Offset | Shape::Load => {
            let mut offset = writer.value(I32, 1);
            for step in 0..5 {
                offset = if step == 3 { writer.resize(I64, offset) } else { offset };
                let opcode =
                    writer.rng.pick(&[Opcode::Iadd, Opcode::Iadd, Opcode::Ishl, Opcode::Imul]);
                let term = writer.operand(writer.builder.type_of(offset), 1);
                let flags = [Flags::NUW, Flags::NSW, Flags::NUW, Flags::NSW];
                offset = writer.binary(opcode, offset, term, &flags);
            }
            let (address, flags) = (
                writer.builder.ins().iadd(base, offset),
                writer.builder.flags(AddressSpace::Global),
            );
            vec![if shape == Shape::Load {
                writer.builder.ins().load(I8, flags, address, 0)
            } else {
                offset
            }]
        }
    };
    writer.builder.ins().return_(&results);
    let types: Vec<_> =
        results.iter().map(|&result| function.body.dfg.value_type(result)).collect();
    function.body.signature = Function::signature(&params, &types);
    function.scalar_results = vec![false; types.len()];
    let mut module = Module::new();
    module.add_function(function);
    module
}
