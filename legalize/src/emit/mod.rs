//! The emitter, through which every expansion writes its instructions.
//!
//! [`Emitter::compute`] takes any operation on scalars. It builds the instruction if that is legal,
//! and otherwise expands it through further calls, so an expansion may use operations that need
//! expanding in turn. A 128-bit integer is an `iconcat` that is never placed in the function.
//!
//! Instructions are collected in a list and laid out at the end, since inserting many at one place
//! of a Cranelift layout renumbers the block again and again.

mod blocks;
mod fold;
mod knowledge;
mod recent;
mod shorthand;
mod words;

use crate::Capabilities;
use crate::bf16::Payload;
use crate::legal::is_split;
use crate::op::Op;
use crate::vector::{Lane, Vectors};
use cranelift_codegen::entity::{EntityRef, EntitySet, SecondaryMap};
use cranelift_codegen::ir::types::{I64, I128, INVALID};
use cranelift_codegen::ir::{
    Block, DataFlowGraph, FuncRef, Inst, InstBuilder, InstBuilderBase, InstructionData, Opcode,
    Type, Value,
};
use halfwave_gpu_ir::analysis::{Analysis, low_bits};
use halfwave_gpu_ir::{
    Error, Facts, FlaggedBuilder, Function, Growing, Intrinsic, Operands, constant, reserve_layout,
};
pub(crate) use knowledge::Note;
use recent::Recent;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use shorthand::Operand;
use smallvec::SmallVec;
pub(crate) use words::{Values, carrier};

/// What the output runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Machine {
    /// An AMD GPU, so the output is in legal form.
    Gpu,
    /// Anything that Cranelift compiles for, so the output has no intrinsics.
    Cpu,
}

/// One line of the output.
#[derive(Clone, Copy)]
pub(crate) enum Item {
    Block(Block),
    Inst(Inst),
}

/// The emitter's tables, whose memory is kept between functions.
#[derive(Default)]
pub(crate) struct Scratch {
    pub code: Vec<Item>,
    pub vectors: Vectors,
    /// How many arguments the branches that were rewritten have.
    pub arguments: usize,
    pub notes: SecondaryMap<Value, Note>,
    /// Whether any value has a [`Note::Guards`].
    pub has_guards: bool,
    /// How many `fdiv`s of the input have each divisor.
    pub divisions: FxHashMap<Value, u32>,
    /// The results of atomic updates that the input uses.
    pub used_updates: FxHashSet<Value>,
    pub payloads: SecondaryMap<Value, Payload>,
    /// What stands for each value of an instruction that is gone.
    replacements: SecondaryMap<Value, Option<Lane>>,
    recent: Recent,
    /// The definitions of the constants, which open the entry block.
    prologue: Vec<Inst>,
    constants: FxHashMap<(Type, u64), Value>,
    /// The types of two operands and a result tell an intrinsic's declarations apart.
    callees: FxHashMap<(Intrinsic, [Type; 3]), FuncRef>,
    cold: Vec<Block>,
    analysis: Analysis,
    analysed: EntitySet<Value>,
}

/// Appends legal instructions to the new body of a function.
pub(crate) struct Emitter<'a> {
    pub function: &'a mut Function,
    pub caps: Capabilities,
    pub machine: Machine,
    pub scratch: &'a mut Scratch,
    /// The input line of new instructions.
    pub line: u32,
    /// Why the instruction in hand cannot be expanded. What was emitted for it is then junk.
    pub refusal: Option<Error>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        function: &'a mut Function,
        caps: Capabilities,
        machine: Machine,
        scratch: &'a mut Scratch,
    ) -> Self {
        scratch.code.clear();
        scratch.vectors.clear();
        scratch.arguments = 0;
        scratch.notes.clear();
        scratch.has_guards = false;
        scratch.divisions.clear();
        scratch.used_updates.clear();
        scratch.replacements.clear();
        scratch.prologue.clear();
        scratch.constants.clear();
        scratch.callees.clear();
        scratch.cold.clear();
        scratch.analysis.forget();
        scratch.analysed.clear();
        Self { function, caps, machine, scratch, line: 0, refusal: None }
    }

    /// Makes the emitted code the function's body.
    pub fn finish(self) {
        let end = Inst::new(self.dfg().num_insts());
        let layout = &mut self.function.body.layout;
        layout.clear();
        let mut prologue = self.scratch.prologue.as_slice();
        let mut current = None;
        for &item in &self.scratch.code {
            match (item, current) {
                (Item::Inst(inst), Some(block)) => layout.append_inst(inst, block),
                (Item::Inst(_), None) => unreachable!("code starts with a block"),
                (Item::Block(block), _) => {
                    layout.append_block(block);
                    reserve_layout(layout, block, end);
                    for &inst in std::mem::take(&mut prologue) {
                        layout.append_inst(inst, block);
                    }
                    current = Some(block);
                }
            }
        }
        self.scratch.cold.iter().for_each(|&block| layout.set_cold(block));
    }

    #[inline]
    pub fn dfg(&self) -> &DataFlowGraph {
        &self.function.body.dfg
    }

    #[inline]
    pub fn dfg_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.function.body.dfg
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.dfg().value_type(value)
    }

    /// Gives up on the instruction in hand.
    #[cold]
    pub fn refuse(&mut self, message: String) {
        self.refusal.get_or_insert_with(|| Error::unsupported(message));
    }

    /// Appends an instruction of the input as it is.
    #[inline]
    pub fn keep(&mut self, inst: Inst) {
        self.scratch.code.push(Item::Inst(inst));
    }

    /// Makes later instructions use `new` for `old`.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replace_by_lane(old, Lane::Alone(new));
    }

    /// As [`Self::replace`], but a lane is taken out of its word only for users that need that.
    #[inline]
    pub fn replace_by_lane(&mut self, old: Value, new: Lane) {
        self.scratch.replacements.set(old, Some(new));
    }

    /// Where the legal scalar `value` of the input is.
    #[inline]
    pub fn lane_of(&self, value: Value) -> Lane {
        self.scratch.replacements[value].unwrap_or(Lane::Alone(value))
    }

    /// Applies the replacements so far to the operands of `inst`. Returns whether any is left that
    /// is still a lane of something else.
    #[inline(always)]
    pub fn update_operands(&mut self, inst: Inst) -> bool {
        let is_replaced = |&value: &Value| self.scratch.replacements[value].is_some();
        let is_branch = self.dfg().insts[inst].opcode().is_branch();
        (is_branch || self.dfg().operands(inst).iter().any(is_replaced))
            && self.replace_operands(inst)
    }

    fn replace_operands(&mut self, inst: Inst) -> bool {
        let (replacements, mut has_lanes) = (&self.scratch.replacements, false);
        self.function.body.dfg.map_inst_values(inst, |value| match replacements[value] {
            Some(Lane::Alone(new)) => new,
            other => {
                has_lanes |= other.is_some();
                value
            }
        });
        has_lanes
    }

    /// Gives each operand of `inst` that is still a lane a value of its own.
    pub fn extract_operands(&mut self, inst: Inst) {
        let old: Values = self.dfg().inst_values(inst).collect();
        let extract = |&value: &Value| self.lane_value(self.lane_of(value), self.type_of(value));
        let new: Values = old.iter().map(extract).collect();
        self.dfg_mut().overwrite_inst_values(inst, new.into_iter());
    }

    /// Cranelift's builder, for an instruction that is known to be legal.
    pub fn ins(&mut self) -> Appender<'_, 'a> {
        self.ins_with(Facts::default())
    }

    /// As [`Self::ins`], with promises.
    pub fn ins_with(&mut self, facts: Facts) -> Appender<'_, 'a> {
        Appender { emitter: self, facts }
    }

    fn make(&mut self, data: InstructionData, controlling: Type) -> Inst {
        let dfg = self.dfg_mut();
        let inst = dfg.make_inst(data);
        dfg.make_inst_results(inst, controlling);
        inst
    }

    fn append(&mut self, data: InstructionData, controlling: Type, facts: Facts) -> Inst {
        let inst = self.make(data, controlling);
        self.function.lines.set(inst, self.line);
        if facts != Facts::default() {
            self.function.facts.set(inst, facts);
        }
        self.keep(inst);
        inst
    }

    /// The constant with the low bits of `bits`, or with all of them zero-extended.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if is_split(ty) {
            return self.wide_constant(I128, bits.into());
        }
        let bits = bits & low_bits(ty.bits());
        if let Some(&value) = self.scratch.constants.get(&(ty, bits)) {
            return value;
        }
        let inst = self.make(constant::instruction(ty, bits), ty);
        self.share_constant(inst, bits)
    }

    /// The constant of up to 128 bits with the low bits of `bits`.
    pub fn wide_constant(&mut self, ty: Type, bits: u128) -> Value {
        if !is_split(ty) {
            return self.constant(ty, bits as u64);
        }
        let (low, high) =
            (self.constant(I64, bits as u64), self.constant(I64, (bits >> 64) as u64));
        self.concat(low, high)
    }

    /// The one value for the constant that `inst` defines.
    pub fn share_constant(&mut self, inst: Inst, bits: u64) -> Value {
        let value = self.dfg().first_result(inst);
        let key = (self.type_of(value), bits);
        *self.scratch.constants.entry(key).or_insert_with(|| {
            self.scratch.prologue.push(inst);
            value
        })
    }

    /// Whether the function has this constant so far.
    pub fn has_constant(&self, ty: Type, bits: u64) -> bool {
        self.scratch.constants.contains_key(&(ty, bits))
    }

    /// Calls an intrinsic that is known to be legal.
    pub fn call(&mut self, callee: Intrinsic, args: &[Value], tys: &[Type], facts: Facts) -> Inst {
        let arg = |index: usize| args.get(index).map_or(INVALID, |&arg| self.type_of(arg));
        let key = (callee, [arg(0), arg(1), tys.first().copied().unwrap_or(INVALID)]);
        let function = &mut *self.function;
        let reference = *self.scratch.callees.entry(key).or_insert_with(|| {
            let params: SmallVec<[Type; 8]> =
                args.iter().map(|&arg| function.body.dfg.value_type(arg)).collect();
            function.import_intrinsic(callee, &params, tys)
        });
        self.ins_with(facts).call(reference, args)
    }

    /// Builds an operation that is known to be legal, with a first result of type `ty`.
    pub fn build(&mut self, op: Op, args: &[Value], ty: Type, facts: Facts) -> Value {
        use InstructionData::{Binary, FloatCompare, IntCompare, Ternary, Unary};
        let data = match (op, args) {
            (Op::Gpu(intrinsic), _) => {
                let inst = self.call(intrinsic, args, &[ty], facts);
                return self.dfg().first_result(inst);
            }
            (Op::Clif(Opcode::Bitcast), &[arg]) => return self.ins().reinterpret(ty, arg),
            (Op::Icmp(cond), &[a, b]) => IntCompare { opcode: Opcode::Icmp, args: [a, b], cond },
            (Op::Fcmp(cond), &[a, b]) => FloatCompare { opcode: Opcode::Fcmp, args: [a, b], cond },
            (Op::Clif(opcode), &[arg]) => Unary { opcode, arg },
            (Op::Clif(opcode), &[a, b]) => Binary { opcode, args: [a, b] },
            (Op::Clif(opcode), &[a, b, c]) => Ternary { opcode, args: [a, b, c] },
            _ => unreachable!("{op} does not take {} operands", args.len()),
        };
        let by_operand = data.opcode().constraints().requires_typevar_operand();
        let controlling = if by_operand { self.type_of(args[0]) } else { ty };
        let inst = self.append(data, controlling, facts);
        self.dfg().first_result(inst)
    }

    /// Whether `op` can be built as it is.
    #[inline(always)]
    pub fn is_legal(&self, op: Op, args: &[Value], ty: Type) -> bool {
        let operand = self.type_of(args[0]);
        match self.machine {
            _ if matches!(args, &[_, count] if self.type_of(count) == I128) => false,
            Machine::Gpu => self.caps.computes(op, operand, ty),
            Machine::Cpu => crate::stock::computes(op, operand, ty),
        }
    }

    /// The result, of type `ty`, of any operation on scalars.
    pub fn compute(&mut self, op: Op, args: &[Value], ty: Type, facts: Facts) -> Value {
        if let Some(value) = self.fold(op, args, ty) {
            return value;
        }
        if self.is_legal(op, args, ty) {
            return self.build_once(op, args, ty, facts);
        }
        self.expand(op, args, ty, facts).unwrap_or_else(|| {
            let operand = self.type_of(args[0]);
            self.refuse(format!("{op} of {operand} is not supported"));
            self.constant(ty, 0)
        })
    }

    fn expand(&mut self, op: Op, args: &[Value], ty: Type, facts: Facts) -> Option<Value> {
        if self.machine == Machine::Cpu
            && let Some(value) = self.emulate(op, args, ty)
        {
            return Some(value);
        }
        self.expand_conversion(op, args[0], ty)
            .or_else(|| self.expand_integer(op, args, ty, facts))
            .or_else(|| self.expand_float(op, args, ty, facts))
    }

    /// Both results of an operation on scalars that has two.
    pub fn compute_both(&mut self, op: Op, args: &[Value]) -> (Value, Value) {
        match op {
            Op::Clif(Opcode::Isplit) => self.halves(args[0]),
            Op::Clif(opcode) => self.overflowing(opcode, args),
            Op::Gpu(Intrinsic::Bf16Frexp) => self.bf16_frexp(args[0]),
            _ => self.frexp(args[0]),
        }
    }
}

/// Cranelift's instruction builder over an [`Emitter`].
pub(crate) struct Appender<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    facts: Facts,
}

impl<'e> InstBuilderBase<'e> for Appender<'e, '_> {
    fn data_flow_graph(&self) -> &DataFlowGraph {
        self.emitter.dfg()
    }

    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        self.emitter.dfg_mut()
    }

    fn build(self, data: InstructionData, controlling: Type) -> (Inst, &'e mut DataFlowGraph) {
        (self.emitter.append(data, controlling, self.facts), self.emitter.dfg_mut())
    }

    fn build_aux_inst(&mut self, data: InstructionData, controlling: Type) -> Inst {
        self.emitter.append(data, controlling, Facts::default())
    }
}
