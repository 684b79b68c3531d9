//! The walk over a function, which hands each instruction to the module that expands it.
//!
//! Blocks are visited in reverse postorder, so every operand has been rewritten before its use.
//! Unreachable blocks are dropped.

use crate::emit::{Emitter, Machine, Scratch, Values};
use crate::legal::{is_arithmetic, is_split};
use crate::op::Op;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I16, I32, I64};
use cranelift_codegen::ir::{Block, Inst, InstBuilder, InstructionData, Opcode};
use halfwave_gpu_ir::{AddressSpace, Error, Intrinsic, Limit, Operands, Result};
use smallvec::SmallVec;

/// One instruction on a long vector can become thousands, so the input's size is no bound.
const INSTRUCTIONS: Limit =
    Limit::new(1 << 21, "instructions in a function, once expanded", "use a loop");
/// So many lanes in the table of vectors take the memory of an instruction.
const LANES: usize = 16;
/// The same for the arguments of branches.
const ARGUMENTS: usize = 4;

impl Emitter<'_> {
    /// Rewrites the blocks of `order`, which starts with the entry.
    pub fn rewrite(mut self, order: &[Block]) -> Result<()> {
        if !self.dfg().dynamic_types.is_empty() {
            let error = Error::unsupported("dynamic vector types are not supported");
            return Err(self.function.locate(error));
        }
        if self.caps.fast_f64 {
            self.count_divisions(order);
        }
        self.find_used_updates(order);
        for (index, &block) in order.iter().enumerate() {
            self.enter(block);
            if self.function.body.layout.is_cold(block) {
                self.mark_cold(block);
            }
            match self.machine {
                Machine::Gpu if index == 0 => self.receive_parameters(block),
                Machine::Gpu => self.split_parameters(block),
                Machine::Cpu => {}
            }
            let mut next = self.function.body.layout.first_inst(block);
            while let Some(inst) = next {
                next = self.function.body.layout.next_inst(inst);
                self.line = self.function.lines[inst];
                if self.update_operands(inst) && !self.takes_lanes(inst) {
                    self.extract_operands(inst);
                }
                match self.machine {
                    Machine::Gpu => self.legalize(inst),
                    Machine::Cpu => self.make_stock(inst),
                }
                let outcome = self.check_size().and(self.refusal.take().map_or(Ok(()), Err));
                outcome.map_err(|error| self.function.locate_at(inst, error))?;
            }
        }
        if self.machine == Machine::Gpu {
            self.refine_roundings();
        }
        self.finish();
        Ok(())
    }

    #[inline]
    pub fn check_size(&self) -> Result<()> {
        let Scratch { code, vectors, arguments, .. } = &*self.scratch;
        INSTRUCTIONS
            .check((code.len() + vectors.lane_count() / LANES + arguments / ARGUMENTS) as u64)
    }

    fn find_used_updates(&mut self, order: &[Block]) {
        let (function, dfg) = (&*self.function, &self.function.body.dfg);
        let insts = || order.iter().flat_map(|&block| function.body.layout.block_insts(block));
        let updates = |inst| {
            dfg.insts[inst].opcode() == Opcode::AtomicRmw
                || function.intrinsic(inst) == Some(Intrinsic::AtomicRmw)
        };
        if insts().any(updates) {
            let values =
                insts().flat_map(|inst| dfg.inst_values(inst)).map(|it| dfg.resolve_aliases(it));
            self.scratch
                .used_updates
                .extend(values.filter(|&it| dfg.value_def(it).inst().is_some_and(updates)));
        }
    }

    fn count_divisions(&mut self, order: &[Block]) {
        let body = &self.function.body;
        for inst in order.iter().flat_map(|&block| body.layout.block_insts(block)) {
            if body.dfg.insts[inst].opcode() == Opcode::Fdiv {
                *self.scratch.divisions.entry(body.dfg.operands(inst)[1]).or_default() += 1;
            }
        }
    }

    /// Whether the expansion of `inst` takes an `i16` in either half of a word.
    fn takes_lanes(&self, inst: Inst) -> bool {
        matches!(self.dfg().insts[inst].opcode(), Opcode::Insertlane | Opcode::Splat)
            || Op::of(self.function, inst).is_some_and(Op::has_bf16_value)
    }

    /// Whether `inst` takes or gives a value that must be taken apart.
    #[inline]
    pub fn has_split_value(&self, inst: Inst) -> bool {
        let dfg = self.dfg();
        let any_split = |values: &[_]| values.iter().any(|&value| is_split(dfg.value_type(value)));
        any_split(dfg.inst_results(inst)) || any_split(dfg.operands(inst))
    }

    fn legalize(&mut self, inst: Inst) {
        match Op::of(self.function, inst) {
            Some(op) if is_arithmetic(op) => self.legalize_arithmetic(inst, op),
            Some(Op::Gpu(intrinsic)) => self.legalize_intrinsic(inst, intrinsic),
            _ => self.legalize_other(inst),
        }
    }

    fn legalize_arithmetic(&mut self, inst: Inst, op: Op) {
        if self.has_split_value(inst) {
            return self.split_operation(inst, op);
        }
        let (args, results) = (self.dfg().operands(inst), self.dfg().inst_results(inst));
        let Some(&result) = results.first() else { return self.refuse_opcode(inst) };
        let (second, ty) = (results.get(1).copied(), self.type_of(result));
        if let (Op::Gpu(intrinsic), true, None) = (op, op.has_bf16_value(), second) {
            let operands: SmallVec<[_; 3]> =
                args.iter().map(|&arg| (self.lane_of(arg), self.type_of(arg))).collect();
            let lane = self.expand_bf16(intrinsic, &operands, ty, self.function.facts[inst]);
            return self.replace_by_lane(result, lane);
        }
        let is_half_select = op == Op::Clif(Opcode::Select) && ty == I16;
        if self.is_legal(op, args, ty) && !is_half_select {
            return self.keep(inst);
        }
        let mut args = Values::from_slice(args);
        if let Some(second) = second {
            args[0] = self.scalar(args[0]);
            let values = self.compute_both(op, &args);
            self.replace(result, values.0);
            return self.replace(second, values.1);
        }
        let value = if is_half_select {
            self.select_half(args[0], args[1], args[2])
        } else {
            self.compute(op, &args, ty, self.function.facts[inst])
        };
        self.replace(result, value);
    }

    fn legalize_other(&mut self, inst: Inst) {
        use InstructionData::*;
        let data = self.dfg().insts[inst];
        let result = self.dfg().inst_results(inst).first().copied();
        match (data, result) {
            (
                UnaryImm { .. } | UnaryIeee16 { .. } | UnaryIeee32 { .. } | UnaryIeee64 { .. },
                Some(v),
            ) => {
                let shared = self.share_constant(inst, self.bits(v).unwrap_or_default());
                if shared != v {
                    self.replace(v, shared);
                }
            }
            (Jump { .. } | Brif { .. } | BranchTable { .. }, _) => self.legalize_branch(inst),
            (Call { .. } | CallIndirect { .. } | MultiAry { .. }, _) => self.legalize_call(inst),
            (
                BinaryImm8 { .. } | TernaryImm8 { .. } | UnaryConst { .. } | Shuffle { .. },
                Some(v),
            ) => {
                self.split_with_immediate(data, v);
            }
            (StackAddr { stack_slot, offset, .. }, Some(v)) if self.type_of(v) == I64 => {
                let private = self.ins().stack_addr(I32, stack_slot, offset);
                let flat = self.flat_address(private, AddressSpace::Private);
                self.replace(v, flat);
            }
            (CondTrap { opcode, arg, code }, _) => {
                let test = if opcode == Opcode::Trapz { IntCC::Equal } else { IntCC::NotEqual };
                let value = self.scalar(arg);
                let condition = self.icmp(test, value, 0);
                self.trap_if(condition, code);
            }
            (IntAddTrap { args, code, .. }, Some(v)) => {
                let (sum, overflow) = self.overflowing(Opcode::UaddOverflow, &args);
                self.trap_if(overflow, code);
                self.replace(v, sum);
            }
            _ => match (data.opcode(), self.function.access(inst)) {
                (_, Some(access)) => self.legalize_access(inst, access),
                (Opcode::Fence, _) => self.legalize_fence(),
                (Opcode::StackAddr | Opcode::SymbolValue | Opcode::FuncAddr | Opcode::Trap, _) => {
                    self.keep(inst);
                }
                (Opcode::Nop | Opcode::SequencePoint, _) => {}
                _ => self.refuse_opcode(inst),
            },
        }
    }

    /// Refuses an instruction that has no meaning on a GPU.
    pub fn refuse_opcode(&mut self, inst: Inst) {
        use Opcode::*;
        let opcode = self.dfg().insts[inst].opcode();
        let feature = match opcode {
            TryCall | TryCallIndirect | GetExceptionHandlerAddress => "exceptions",
            TlsValue => "thread-local variables",
            StackSwitch => "switching of stacks",
            Debugtrap => "breakpoints",
            _ => "such instruction",
        };
        self.refuse(format!("{opcode} is not supported: halfwave has no {feature}"));
    }
}
