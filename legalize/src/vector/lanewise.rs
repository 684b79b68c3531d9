//! Operations that work on each lane alone: a pair or a word at a time where that is possible and
//! shorter, and else lane by lane.

use super::{Lane, Lanes, lane_type};
use crate::emit::{Emitter, Operand, Values};
use crate::legal::is_split;
use crate::op::Op;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F16, F32, F32X2, F128, I8, I16, I32};
use cranelift_codegen::ir::{Inst, Opcode, Type, Value};
use halfwave_gpu_ir::analysis::low_bits;
use halfwave_gpu_ir::{Facts, Intrinsic};
use smallvec::{SmallVec, smallvec};

/// An operand of a lanewise operation.
pub(crate) struct Input {
    /// The type of a lane.
    pub ty: Type,
    /// A lane for each of the result's. A scalar is repeated.
    pub lanes: Lanes,
}

/// Some neighbouring lanes of an [`Input`].
#[derive(Clone, Copy)]
struct Group<'l> {
    ty: Type,
    lanes: &'l [Lane],
}

/// Whether `op` can give any value, given any operands.
fn is_onto(op: Op) -> bool {
    use Intrinsic::*;
    use Opcode::*;
    matches!(
        op,
        Op::Clif(Iadd | Isub | Imul | Ineg | Band | Bor | Bxor | Bnot | Bitselect)
            | Op::Clif(Smin | Smax | Umin | Umax | Fadd | Fsub | Fmul | Fdiv | Fma | Fneg)
            | Op::Gpu(Fmuladd | Minnum | Maxnum | Bf16Minnum | Bf16Maxnum | Bf16FromFloat)
            | Op::Gpu(Bf16Add | Bf16Sub | Bf16Mul | Bf16Div | Bf16Fma | Bf16Fmuladd | Bf16Neg)
    )
}

impl Emitter<'_> {
    /// Rewrites an operation that takes or gives a value of a split type.
    pub fn split_operation(&mut self, inst: Inst, op: Op) {
        let args = Values::from_slice(self.dfg().inst_args(inst));
        let results = Values::from_slice(self.dfg().inst_results(inst));
        let ty = self.type_of(results[0]);
        if let Op::Clif(opcode) = op
            && let Some(lanes) = self.rearrange(inst, opcode, &args, ty)
        {
            return self.define(results[0], &lanes);
        }
        let has_f128 = args.iter().chain(&results).any(|&v| self.type_of(v).lane_type() == F128);
        if has_f128 && !matches!(op, Op::Clif(Opcode::Select | Opcode::SelectSpectreGuard)) {
            return self.refuse(format!("{op} is not supported: halfwave has no f128 arithmetic"));
        }
        let count = ty.lane_count() as usize;
        let inputs: SmallVec<[Input; 3]> = args.iter().map(|&arg| self.input(arg, count)).collect();
        let outputs =
            self.lanewise(op, &inputs, lane_type(ty), results.len(), self.function.facts[inst]);
        for (&result, lanes) in results.iter().zip(&outputs) {
            self.define(result, lanes);
        }
    }

    fn input(&mut self, arg: Value, count: usize) -> Input {
        let ty = self.type_of(arg);
        let lanes = if ty.is_vector() {
            Lanes::from_slice(self.lanes(arg))
        } else {
            Lanes::from_elem(Lane::Alone(self.scalar(arg)), count)
        };
        Input { ty: lane_type(ty), lanes }
    }

    /// The lanes of the one or two results of `op`, the first with lanes of type `ty`.
    pub fn lanewise(
        &mut self,
        op: Op,
        inputs: &[Input],
        ty: Type,
        results: usize,
        facts: Facts,
    ) -> [Lanes; 2] {
        let count = inputs[0].lanes.len();
        let step = if ty == I8 { 4 } else { 2 }.min(count);
        let mut outputs = [Lanes::new(), Lanes::new()];
        let groups = |start: usize, length: usize| -> SmallVec<[Group<'_>; 3]> {
            let lanes = start..start + length;
            inputs.iter().map(|i| Group { ty: i.ty, lanes: &i.lanes[lanes.clone()] }).collect()
        };
        for start in (0..count).step_by(step) {
            if step > 1
                && results == 1
                && let Some(lanes) = self.together(op, &groups(start, step), ty, facts)
            {
                outputs[0].extend(lanes);
                continue;
            }
            for index in start..start + step {
                let operands = groups(index, 1);
                if results == 1 {
                    outputs[0].push(self.one_lane(op, &operands, ty, facts, count));
                } else {
                    let args = self.scalars(&operands);
                    let (first, second) = self.compute_both(op, &args);
                    outputs[0].push(Lane::Alone(first));
                    outputs[1].push(Lane::Alone(second));
                }
            }
        }
        outputs
    }

    fn scalars(&mut self, operands: &[Group<'_>]) -> Values {
        operands.iter().map(|operand| self.lane_value(operand.lanes[0], operand.ty)).collect()
    }

    fn one_lane(
        &mut self,
        op: Op,
        operands: &[Group<'_>],
        ty: Type,
        facts: Facts,
        count: usize,
    ) -> Lane {
        if is_onto(op) && operands.iter().all(|operand| operand.lanes[0] == Lane::Undefined) {
            return Lane::Undefined;
        }
        if let Some(lane) = self.on_mask(op, operands, ty) {
            return lane;
        }
        if let (Op::Gpu(intrinsic), true) = (op, op.has_bf16_value()) {
            let operands: SmallVec<[_; 3]> = operands.iter().map(|o| (o.lanes[0], o.ty)).collect();
            let is_mask = op.is_test() && count > 1;
            return match self.expand_bf16(
                intrinsic,
                &operands,
                if is_mask { I8 } else { ty },
                facts,
            ) {
                Lane::Alone(boolean) if is_mask => Lane::Mask(boolean),
                lane => lane,
            };
        }
        let args = self.scalars(operands);
        match op {
            _ if op.is_test() && count > 1 => Lane::Mask(self.compute(op, &args, I8, facts)),
            Op::Clif(Opcode::Select) => Lane::Alone(self.select_half(args[0], args[1], args[2])),
            _ => Lane::Alone(self.compute(op, &args, ty, facts)),
        }
    }

    /// The boolean that `lane` is the mask of.
    fn boolean(&mut self, lane: Lane) -> Option<Value> {
        let value = match lane {
            Lane::Mask(boolean) => return Some(boolean),
            Lane::Alone(value) if !is_split(self.type_of(value)) => value,
            _ => return None,
        };
        let all_ones = Some(low_bits(self.type_of(value).bits()));
        if let Some([condition, yes, no]) = self.made_by(Opcode::Select, value) {
            let is_mask = self.bits(yes) == all_ones && self.bits(no) == Some(0);
            return is_mask.then(|| self.truth(condition));
        }
        if let Some([positive]) = self.made_by(Opcode::Ineg, value) {
            let narrow = self.made_by(Opcode::Uextend, positive).map_or(positive, |[x]| x);
            return self.known(narrow).is_boolean().then(|| self.truth(narrow));
        }
        let bits = self.bits(value).filter(|&bits| bits == 0 || Some(bits) == all_ones)?;
        Some(self.constant(I8, bits & 1))
    }

    /// `op` by booleans, if its first operand is a mask.
    fn on_mask(&mut self, op: Op, operands: &[Group<'_>], ty: Type) -> Option<Lane> {
        use Opcode::*;
        let lane = |index: usize| operands[index].lanes[0];
        Some(match (op, lane(0)) {
            (Op::Clif(Bitselect | Blendv), first) => {
                let condition = self.boolean(first)?;
                if let (Lane::Mask(yes), Lane::Mask(no)) = (lane(1), lane(2)) {
                    return Some(Lane::Mask(self.select(condition, yes, no)));
                }
                let choices = self.scalars(&operands[1..]);
                Lane::Alone(self.select_half(condition, choices[0], choices[1]))
            }
            (Op::Clif(Bnot), Lane::Mask(a)) => Lane::Mask(self.xor(a, 1)),
            (Op::Clif(Ineg), Lane::Mask(a)) => Lane::Alone(self.unsigned(ty, a)),
            (Op::Clif(Band | Bor | Bxor), Lane::Mask(a)) => match self.boolean(lane(1)) {
                Some(b) => Lane::Mask(self.apply(op, &[a, b])),
                None if op == Op::Clif(Band) => {
                    let other = self.lane_value(lane(1), ty);
                    Lane::Alone(self.select(a, other, 0))
                }
                None => return None,
            },
            (Op::Icmp(test @ (IntCC::Equal | IntCC::NotEqual)), Lane::Mask(a)) => {
                let b = self.boolean(lane(1))?;
                let differ = self.xor(a, b);
                Lane::Mask(self.xor(differ, u32::from(test == IntCC::Equal)))
            }
            _ => return None,
        })
    }

    /// `op` on all the lanes of a word or a pair at once, if that is possible and shorter.
    fn together(
        &mut self,
        op: Op,
        operands: &[Group<'_>],
        ty: Type,
        facts: Facts,
    ) -> Option<Lanes> {
        let count = operands[0].lanes.len();
        let is_unused =
            |index| operands.iter().all(|o: &Group<'_>| o.lanes[index] == Lane::Undefined);
        let has_mask = operands.iter().flat_map(|o| o.lanes).any(|l| matches!(l, Lane::Mask(_)));
        if has_mask || is_unused(0) {
            return None;
        }
        let whole = match op {
            _ if ty == I16 && op.is_bf16() && self.caps.packed_f32 && !is_unused(1) => {
                match self.bf16_pair(op, operands, facts) {
                    Some(lanes) => return Some(lanes),
                    None => self.on_word(op, operands, ty)?,
                }
            }
            _ if ty == F32 && is_unused(1) => return None,
            _ => {
                self.on_word(op, operands, ty).or_else(|| self.on_pair(op, operands, ty, facts))?
            }
        };
        Some((0..count as u8).map(|index| Lane::Packed(whole, index)).collect())
    }

    /// Operations on bits, which do not care where one lane ends.
    fn on_word(&mut self, op: Op, operands: &[Group<'_>], ty: Type) -> Option<Value> {
        use Intrinsic::{Bf16Abs, Bf16Copysign, Bf16Neg};
        use Opcode::*;
        let is_packed = |group: &Group<'_>| self.packed_in(group.lanes, group.ty).is_some();
        if ty.bits() > 16 || !operands.iter().any(is_packed) {
            return None;
        }
        let mut word = |index: usize| self.gather(operands[index].lanes, operands[index].ty);
        Some(match op {
            Op::Clif(Band | Bor | Bxor | Bnot | Bitselect) => {
                let args: Values = (0..operands.len()).map(word).collect();
                self.apply(op, &args)
            }
            Op::Clif(Select) => {
                let (yes, no) = (word(1), word(2));
                let condition = self.scalars(&operands[..1])[0];
                self.select(condition, yes, no)
            }
            Op::Clif(Fcopysign) | Op::Gpu(Bf16Copysign) => {
                let (magnitudes, signs) = (word(0), word(1));
                self.blend(0x7fff_7fff, magnitudes, signs)
            }
            Op::Clif(Fneg | Fabs) if self.caps.packed16 => return None,
            Op::Clif(Fneg) | Op::Gpu(Bf16Neg) => {
                let pair = self.gather(operands[0].lanes, ty);
                self.xor(pair, 0x8000_8000_u32)
            }
            Op::Clif(Fabs) | Op::Gpu(Bf16Abs) => {
                let pair = self.gather(operands[0].lanes, ty);
                self.and(pair, 0x7fff_7fff)
            }
            _ => return None,
        })
    }

    /// The target's packed arithmetic.
    fn on_pair(&mut self, op: Op, operands: &[Group<'_>], ty: Type, facts: Facts) -> Option<Value> {
        use Opcode::*;
        let pair_type = ty.by(2).filter(|_| matches!(ty, I16 | F16 | F32))?;
        let paired = match op {
            Op::Clif(Ishl) => Op::Gpu(Intrinsic::Shl),
            Op::Clif(Ushr) => Op::Gpu(Intrinsic::Ushr),
            Op::Clif(Sshr) => Op::Gpu(Intrinsic::Sshr),
            Op::Clif(UaddSat) => Op::Gpu(Intrinsic::UaddSat),
            Op::Clif(SaddSat) => Op::Gpu(Intrinsic::SaddSat),
            Op::Clif(UsubSat) => Op::Gpu(Intrinsic::UsubSat),
            Op::Clif(SsubSat) => Op::Gpu(Intrinsic::SsubSat),
            Op::Clif(Ineg | Iabs) => Op::Clif(Isub),
            Op::Gpu(Intrinsic::Fmuladd) => Op::Clif(Fma),
            Op::Gpu(Intrinsic::Minimumnum) => Op::Gpu(Intrinsic::Minnum),
            Op::Gpu(Intrinsic::Maximumnum) => Op::Gpu(Intrinsic::Maxnum),
            _ => op,
        };
        if !self.caps.computes(paired, pair_type, pair_type) {
            return None;
        }
        let mut args: Values = operands.iter().map(|&group| self.pair(group, pair_type)).collect();
        match op {
            Op::Clif(Ineg | Iabs) => {
                let zeros = 0.value(self, I32);
                let zeros = self.bitcast(pair_type, zeros);
                let negated = self.build(paired, &[zeros, args[0]], pair_type, Facts::default());
                let is_abs = op == Op::Clif(Iabs);
                return Some(if is_abs { self.apply(Smax, &[args[0], negated]) } else { negated });
            }
            Op::Gpu(Intrinsic::Minimumnum | Intrinsic::Maximumnum) => {
                args.iter_mut().for_each(|arg| *arg = self.quieted(*arg, facts));
            }
            _ => {}
        }
        Some(self.build(paired, &args, pair_type, facts))
    }

    /// Two lanes as an operand of packed arithmetic. A shift's count may have any type.
    fn pair(&mut self, group: Group<'_>, pair_type: Type) -> Value {
        let ty = pair_type.lane_type();
        if let Some(mut whole) = self.packed_in(group.lanes, group.ty) {
            // Legal form casts one packed type to another only by way of an integer.
            let from = self.type_of(whole);
            if let Some(carrier) = Type::int(from.bits() as u16).filter(|_| from != pair_type) {
                whole = self.bitcast(carrier, whole);
            }
            return self.bitcast(pair_type, whole);
        }
        let bits = if group.ty == ty {
            self.gather(group.lanes, ty)
        } else {
            let count = self.lane_value(group.lanes[0], group.ty);
            let count = self.unsigned(ty, count);
            self.concat(count, count)
        };
        self.bitcast(pair_type, bits)
    }

    /// bf16 arithmetic on two lanes by one packed f32 instruction.
    fn bf16_pair(&mut self, op: Op, operands: &[Group<'_>], facts: Facts) -> Option<Lanes> {
        let step = self.bf16_arithmetic(op, facts)?;
        let args: Values = (operands.iter())
            .map(|group| {
                let lanes =
                    [0, 1].map(|index| Lane::Alone(self.widen_for(step, group.lanes[index])));
                self.pair(Group { ty: F32, lanes: &lanes }, F32X2)
            })
            .collect();
        let pair = self.build(Op::Clif(step.opcode), &args, F32X2, step.facts);
        let [low, high] = [0, 1].map(|index| {
            let wide = self.lane_value(Lane::Packed(pair, index), F32);
            self.round_after(step, wide)
        });
        Some(smallvec![low, high])
    }
}
