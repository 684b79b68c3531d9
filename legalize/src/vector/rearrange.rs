//! Operations that build vectors, move lanes about, or combine different lanes.

use super::{Lane, Lanes, lane_type};
use crate::emit::{Emitter, Values};
use crate::op::Signedness;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I8, I32, I64};
use cranelift_codegen::ir::{Inst, InstructionData, Opcode, Type, Value};
use smallvec::smallvec;

impl Emitter<'_> {
    fn lane_holding(&mut self, scalar: Value) -> Lane {
        match self.lane_of(scalar) {
            Lane::Alone(value) if self.is_undefined(value) => Lane::Undefined,
            Lane::Alone(value) => Lane::Alone(self.scalar(value)),
            lane => lane,
        }
    }

    /// Rewrites `extractlane`, `insertlane`, `shuffle` or a constant of 128 bits or several lanes.
    pub fn split_with_immediate(&mut self, data: InstructionData, result: Value) {
        let lanes = match data {
            InstructionData::BinaryImm8 { arg, imm, .. } => {
                smallvec![self.lanes(arg)[imm as usize]]
            }
            InstructionData::TernaryImm8 { args: [vector, scalar], imm, .. } => {
                let mut lanes = Lanes::from_slice(self.lanes(vector));
                lanes[imm as usize] = self.lane_holding(scalar);
                lanes
            }
            InstructionData::Shuffle { args: [first, second], imm, .. } => {
                let sources = [self.lanes(first), self.lanes(second)];
                let pick = |&index: &u8| sources[usize::from(index / 16)][usize::from(index % 16)];
                self.dfg().immediates[imm].iter().map(pick).collect()
            }
            InstructionData::UnaryConst { constant_handle, .. } => {
                let ty = lane_type(self.type_of(result));
                let bytes = self.dfg().constants.get(constant_handle).as_slice().to_vec();
                let bits = |lane: &[u8]| lane.iter().rev().fold(0, |x, &b| x << 8 | u128::from(b));
                let lanes = bytes.chunks(ty.bytes() as usize);
                lanes.map(|lane| Lane::Alone(self.wide_constant(ty, bits(lane)))).collect()
            }
            _ => unreachable!("{} has no immediate", data.opcode()),
        };
        self.define(result, &lanes);
    }

    /// The lanes of the result, unless `opcode` works on each lane alone.
    pub(super) fn rearrange(
        &mut self,
        inst: Inst,
        opcode: Opcode,
        args: &[Value],
        result: Type,
    ) -> Option<Lanes> {
        use Opcode::*;
        let (ty, count) = (lane_type(result), result.lane_count() as usize);
        let values: Values = match opcode {
            Bitcast => return Some(self.reinterpret(inst, args[0], result)),
            Splat => return Some(Lanes::from_elem(self.lane_holding(args[0]), count)),
            ScalarToVector => {
                let mut lanes = Lanes::from_elem(Lane::Alone(self.constant(ty, 0)), count);
                lanes[0] = self.lane_holding(args[0]);
                return Some(lanes);
            }
            SwidenLow | SwidenHigh | UwidenLow | UwidenHigh => {
                let signedness = Signedness::when(matches!(opcode, SwidenLow | SwidenHigh));
                let start = if matches!(opcode, SwidenHigh | UwidenHigh) { count } else { 0 };
                let lanes = Lanes::from_slice(&self.lanes(args[0])[start..][..count]);
                return Some(self.extend_lanes(&lanes, self.type_of(args[0]), ty, signedness));
            }
            Snarrow | Unarrow | Uunarrow => {
                self.all_lanes(args).into_iter().map(|x| self.saturate(opcode, x, ty)).collect()
            }
            IaddPairwise => self.all_lanes(args).chunks(2).map(|x| self.add(x[0], x[1])).collect(),
            Fvdemote => {
                let zero = self.constant(F32, 0);
                let narrow = self.lane_values(args[0]).into_iter().map(|x| self.reformat(F32, x));
                narrow.chain([zero; 2]).collect()
            }
            FvpromoteLow => {
                self.lane_values(args[0])[..2].iter().map(|&x| self.reformat(F64, x)).collect()
            }
            Swizzle => self.swizzle(args[0], args[1]),
            VanyTrue => smallvec![self.reduce_truths(Bor, args[0])],
            VallTrue => smallvec![self.reduce_truths(Band, args[0])],
            VhighBits => smallvec![self.sign_bits(args[0], ty)],
            X86Pshufb | X86Pmaddubsw | X86Pmulhrsw | X86Cvtt2dq => {
                self.refuse(format!("{opcode} is not supported: it is an x86 instruction"));
                return Some(Lanes::from_elem(Lane::Undefined, count));
            }
            _ => return None,
        };
        Some(values.into_iter().map(Lane::Alone).collect())
    }

    fn all_lanes(&mut self, vectors: &[Value]) -> Values {
        vectors.iter().flat_map(|&vector| self.lane_values(vector)).collect()
    }

    /// The lanes of a vector of type `from`, each extended to `ty`.
    pub fn extend_lanes(
        &mut self,
        lanes: &[Lane],
        from: Type,
        ty: Type,
        signedness: Signedness,
    ) -> Lanes {
        let extend = |&lane: &Lane| match (lane, signedness) {
            (Lane::Mask(_), Signedness::Signed) => lane,
            _ => {
                let narrow = self.lane_value(lane, from.lane_type());
                Lane::Alone(self.resize(ty, signedness, narrow))
            }
        };
        lanes.iter().map(extend).collect()
    }

    /// The words of a value of type `ty`, with the bytes of each lane reversed.
    pub fn swap_lane_bytes(&mut self, words: &[Value], ty: Type) -> Values {
        let ty = lane_type(ty).as_int();
        if ty == I8 {
            return words.into();
        }
        let mut lanes = self.words_to_lanes(words, ty);
        for lane in &mut lanes {
            let value = self.lane_value(*lane, ty);
            *lane = Lane::Alone(self.apply(Opcode::Bswap, &[value]));
        }
        self.lanes_to_words(&lanes, ty)
    }

    fn reinterpret(&mut self, inst: Inst, value: Value, result: Type) -> Lanes {
        let (from, ty) = (self.type_of(value), lane_type(result));
        if from.lane_count() != result.lane_count() {
            let mut words = self.words_of(value);
            if self.function.is_big_endian(inst) {
                words = self.swap_lane_bytes(&words, from);
                words = self.swap_lane_bytes(&words, result);
            }
            return self.words_to_lanes(&words, ty);
        }
        let mut lanes = Lanes::from_slice(self.lanes(value));
        for lane in &mut lanes {
            if let Lane::Alone(scalar) = lane {
                *scalar = self.bitcast(ty, *scalar);
            }
        }
        lanes
    }

    /// One lane of `snarrow`, `unarrow` or `uunarrow`.
    fn saturate(&mut self, opcode: Opcode, x: Value, ty: Type) -> Value {
        let (_, most) = ty.bounds(opcode == Opcode::Snarrow);
        let limited = match opcode {
            Opcode::Snarrow => self.clamp(x, !most, most),
            Opcode::Unarrow => self.clamp(x, 0, most),
            _ => self.umin(x, most),
        };
        self.unsigned(ty, limited)
    }

    fn swizzle(&mut self, table: Value, indices: Value) -> Values {
        let words = self.words_of(table);
        let (low, high) = (self.join(I64, &words[..2]), self.join(I64, &words[2..]));
        let indices = self.lane_values(indices);
        let pick = |index| {
            let index = self.unsigned(I32, index);
            let is_low = self.icmp(IntCC::UnsignedLessThan, index, 8);
            let half = self.select(is_low, low, high);
            let count = self.shl(index, 3);
            let shifted = self.ushr(half, count);
            let byte = self.unsigned(I8, shifted);
            let is_inside = self.icmp(IntCC::UnsignedLessThan, index, 16);
            self.select(is_inside, byte, 0)
        };
        indices.into_iter().map(pick).collect()
    }

    /// Whether each lane is not zero, combined by `opcode`.
    fn reduce_truths(&mut self, opcode: Opcode, vector: Value) -> Value {
        let ty = lane_type(self.type_of(vector));
        let mut all = None;
        for lane in Lanes::from_slice(self.lanes(vector)) {
            let truth = if let Lane::Mask(boolean) = lane {
                boolean
            } else {
                let value = self.lane_value(lane, ty);
                let bits = self.as_integer(value);
                self.truth(bits)
            };
            all = Some(all.map_or(truth, |all| self.apply(opcode, &[all, truth])));
        }
        all.expect("a vector has lanes")
    }

    /// The sign bit of each lane, lane 0 lowest, as far as `ty` has room.
    fn sign_bits(&mut self, vector: Value, ty: Type) -> Value {
        let mut bits = self.constant(ty, 0);
        for (index, lane) in (0..ty.bits()).zip(self.lane_values(vector)) {
            let lane = self.as_integer(lane);
            let sign = self.ushr(lane, self.type_of(lane).bits() - 1);
            let sign = self.unsigned(ty, sign);
            let placed = self.shl(sign, index);
            bits = self.or(placed, bits);
        }
        bits
    }
}
