//! Which f32s have an empty low half, always or whenever they are NaN.
//!
//! Arithmetic gives the NaN of an operand, quieted, or the default one. So f32 code that is fed
//! only with bf16s and numbers never sees a NaN that rounding could damage. The analysis runs on
//! legal code, and is optimistic about loops.

use crate::emit::{Emitter, Item, Note};
use crate::legal::moves_between_lanes;
use crate::op::Op;
use cranelift_codegen::ir::types::{F32, F32X2, I32, I64};
use cranelift_codegen::ir::{Inst, Opcode, Value};
use halfwave_gpu_ir::analysis::destinations;
use halfwave_gpu_ir::{Flags, Intrinsic, Slot};

/// How many passes may be needed before the parameters of blocks are given up on.
const PASSES: usize = 6;

/// What the low half of each word of a value holds, from the best case to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Payload {
    /// Zeros.
    #[default]
    Clean,
    /// Zeros if the word is NaN as an f32.
    CleanIfNan,
    /// Anything.
    Any,
}

impl Emitter<'_> {
    pub(super) fn payload(&self, value: Value) -> Payload {
        let of_word = |word: u32| match word {
            _ if word as u16 == 0 => Payload::Clean,
            _ if f32::from_bits(word).is_nan() => Payload::Any,
            _ => Payload::CleanIfNan,
        };
        match self.bits(value) {
            Some(bits) => of_word(bits as u32).max(of_word((bits >> 32) as u32)),
            None => self.scratch.payloads[value],
        }
    }

    /// Finds the payload of every value that `code` defines.
    pub(super) fn find_payloads(&mut self, code: &[Item]) {
        self.scratch.payloads.clear();
        self.scratch.payloads.resize(self.dfg().num_values());
        for pass in 0..=PASSES {
            let mut is_settled = true;
            for (index, &item) in code.iter().enumerate() {
                match item {
                    Item::Block(block) if index == 0 || pass == PASSES => {
                        for &parameter in self.function.body.dfg.block_params(block) {
                            self.scratch.payloads[parameter] = Payload::Any;
                        }
                    }
                    Item::Block(_) => {}
                    Item::Inst(inst) => is_settled &= self.update_payloads(inst),
                }
            }
            if is_settled {
                break;
            }
        }
    }

    /// Returns whether the parameters of the blocks that `inst` branches to stay as they were.
    fn update_payloads(&mut self, inst: Inst) -> bool {
        let dfg = &self.function.body.dfg;
        let mut is_settled = true;
        for call in destinations(&self.function.body, inst) {
            let parameters = dfg.block_params(call.block(&dfg.value_lists));
            for (&parameter, arg) in parameters.iter().zip(call.args(&dfg.value_lists)) {
                let passed = arg.as_value().map_or(Payload::Any, |arg| self.payload(arg));
                if passed > self.scratch.payloads[parameter] {
                    self.scratch.payloads[parameter] = passed;
                    is_settled = false;
                }
            }
        }
        for &result in dfg.inst_results(inst) {
            self.scratch.payloads[result] = self.payload_of_result(inst, result);
        }
        is_settled
    }

    fn payload_of_result(&self, inst: Inst, result: Value) -> Payload {
        use Intrinsic::*;
        use Opcode::*;
        let ty = self.type_of(result);
        let (Some(op), F32 | F32X2 | I32 | I64) = (Op::of(self.function, inst), ty) else {
            return Payload::Any;
        };
        let args = self.dfg().inst_args(inst);
        let worst =
            |values: &[Value]| values.iter().map(|&v| self.payload(v)).max().unwrap_or_default();
        let constant = args.get(1).and_then(|&arg| self.bits(arg));
        let operand = args.first().map(|&arg| self.type_of(arg));
        if let Note::Root(source) = self.scratch.notes[result] {
            return self.payload(source).max(Payload::CleanIfNan);
        }
        let payload = match op {
            Op::Clif(Select) => worst(&args[1..]),
            Op::Clif(Bitcast | Fneg | Fabs | Fcopysign | Floor | Ceil | Trunc | Nearest) => {
                worst(&args[..1])
            }
            Op::Clif(Fmin | Fmax)
            | Op::Gpu(Minimumnum | Maximumnum | Minnum | Maxnum | Med3 | Canonicalize) => {
                worst(args)
            }
            Op::Clif(Fadd | Fsub | Fmul | Fma)
            | Op::Gpu(Fmuladd | Rcp | Rsq | SqrtApprox | Exp2Approx | Log2Approx | SinTurns)
            | Op::Gpu(CosTurns | Fract | FrexpMant | DivFixup) => {
                worst(args).max(Payload::CleanIfNan)
            }
            Op::Gpu(Ldexp) => worst(&args[..1]).max(Payload::CleanIfNan),
            Op::Gpu(DivScale) => worst(&args[..2]).max(Payload::CleanIfNan),
            Op::Gpu(DivFmas) => worst(&args[..3]).max(Payload::CleanIfNan),
            Op::Clif(FcvtFromSint | FcvtFromUint) => Payload::CleanIfNan,
            Op::Gpu(RoundToBf16) => Payload::Clean,
            Op::Clif(Iconcat) if ty == I64 => worst(args),
            Op::Clif(Iconcat) if self.bits(args[0]) == Some(0) => Payload::Clean,
            Op::Clif(Ireduce) => worst(args),
            Op::Clif(Opcode::Ushr) if ty == I64 && constant == Some(32) => worst(&args[..1]),
            Op::Clif(Ishl) if ty == I32 && constant == Some(16) => Payload::Clean,
            Op::Clif(Band) if args.iter().any(|&arg| self.payload(arg) == Payload::Clean) => {
                Payload::Clean
            }
            Op::Gpu(intrinsic) if moves_between_lanes(intrinsic) => {
                let slots = intrinsic.info().params.iter().zip(args);
                let moved = slots.filter(|(slot, _)| matches!(slot, Slot::Main(_)));
                moved.map(|(_, &arg)| self.payload(arg)).max().unwrap_or(Payload::Any)
            }
            _ => Payload::Any,
        };
        let is_number =
            operand == Some(F32) && ty == F32 && self.function.facts[inst].has(Flags::NNAN);
        if is_number { payload.min(Payload::CleanIfNan) } else { payload }
    }
}
