//! A function decoded for evaluation: a flat list of steps whose values are places in a frame.

use crate::datum::{Byte, Datum};
use crate::element::{Element, ones};
use crate::float::{Arithmetic, FloatOp};
use crate::integer::{Integer, IntegerOp};
use crate::memory::Memory;
use crate::vector::rearranges;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{
    Block, BlockArg, BlockCall, GlobalValueData, Inst, InstructionData, Opcode, StackSlot, Type,
    Value,
};
use halfwave_gpu_ir::{
    Access, BufferAccess, Callee, Facts, Flags, Function, FunctionId, Intrinsic, Symbol, relation,
};
use smallvec::SmallVec;
use std::ops::Range;

/// Where a value's lanes are in its frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    start: u32,
    pub ty: Type,
}

impl Place {
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.ty.lane_count()) as usize
    }

    /// The place of a lane. A scalar stands for every lane.
    pub fn lane(self, lane: u32) -> usize {
        (self.start + if self.ty.is_vector() { lane } else { 0 }) as usize
    }
}

pub(crate) type Places = SmallVec<[Place; 3]>;

/// Copies the lanes of `places` out of a frame's values.
pub(crate) fn gather(values: &[Element], places: &[Place], lanes: &mut Vec<Element>) {
    lanes.clear();
    lanes.extend(places.iter().flat_map(|place| &values[place.range()]));
}

/// Copies lanes into `places`.
pub(crate) fn scatter(lanes: &[Element], places: &[Place], values: &mut [Element]) {
    for (at, lane) in places.iter().flat_map(|place| place.range()).zip(lanes) {
        values[at] = *lane;
    }
}

/// A branch's way to one block.
pub(crate) struct Edge {
    pub block: Block,
    pub arguments: Places,
}

pub(crate) enum Action {
    Constant(Box<[Element]>),
    Integer(Integer),
    Float(Arithmetic),
    Rearrange(Opcode, Vec<u8>),
    /// The address of this offset in the frame's stack.
    StackAddress(u32),
    Access(Access),
    Buffer(BufferAccess),
    Intrinsic(Intrinsic),
    Jump(Edge),
    /// To the first edge if the operand is not zero.
    Branch(Box<[Edge]>),
    /// The default edge comes first.
    Switch(Box<[Edge]>),
    /// Of the function that the first operand points to, if none is given.
    Call(Option<FunctionId>),
    TailCall(Option<FunctionId>),
    Return,
    /// If the operand's truth is this, or always.
    Trap(Option<bool>),
    Unreachable,
    Nothing,
    Unsupported,
}

pub(crate) struct Step {
    pub inst: Inst,
    pub action: Action,
    pub operands: Places,
    pub results: Places,
    pub facts: Facts,
}

/// What the plans of a module share.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub memory: &'a Memory,
    pub perturb: Option<u64>,
}

pub(crate) struct Plan<'m> {
    pub function: &'m Function,
    pub steps: Vec<Step>,
    /// Each block's first step and parameters.
    pub blocks: SecondaryMap<Block, (usize, Places)>,
    /// The lanes of all values.
    pub frame_size: usize,
    pub stack_size: u32,
    pub stack_align: u32,
    places: SecondaryMap<Value, Option<Place>>,
    slots: SecondaryMap<StackSlot, u32>,
}

impl<'m> Plan<'m> {
    pub fn new(function: &'m Function, setting: Setting) -> Self {
        let mut plan = Self {
            function,
            steps: Vec::new(),
            blocks: SecondaryMap::new(),
            frame_size: 0,
            stack_size: 0,
            stack_align: 16,
            places: SecondaryMap::new(),
            slots: SecondaryMap::new(),
        };
        let body = &function.body;
        for (slot, data) in body.sized_stack_slots.iter() {
            // Cranelift aligns every slot to a word at least.
            let align = (1 << data.align_shift).max(16);
            plan.slots[slot] = plan.stack_size.checked_next_multiple_of(align).unwrap_or(u32::MAX);
            plan.stack_size = plan.slots[slot].saturating_add(data.size);
            plan.stack_align = plan.stack_align.max(align);
        }
        for block in body.layout.blocks() {
            plan.blocks[block] = (plan.steps.len(), plan.places(body.dfg.block_params(block)));
            for inst in body.layout.block_insts(block) {
                let operands = plan.places(body.dfg.inst_args(inst));
                let results = plan.places(body.dfg.inst_results(inst));
                let mut step = Step {
                    inst,
                    action: Action::Nothing,
                    operands,
                    results,
                    facts: function.facts[inst],
                };
                step.action = plan.action(&step, setting).unwrap_or(Action::Unsupported);
                plan.steps.push(step);
            }
        }
        plan
    }

    /// The first step and the parameters of the function.
    pub fn entry(&self) -> &(usize, Places) {
        &self.blocks
            [self.function.body.layout.entry_block().expect("a verified function has a body")]
    }

    /// The place of a value that some step uses.
    pub fn place(&self, value: Value) -> Place {
        self.places[self.function.body.dfg.resolve_aliases(value)]
            .expect("every operand has a place")
    }

    /// Whether any step reads `place`.
    pub fn uses(&self, place: Place) -> bool {
        let dfg = &self.function.body.dfg;
        self.steps
            .iter()
            .flat_map(|step| dfg.inst_values(step.inst))
            .any(|value| self.place(value) == place)
    }

    /// The words that place a message at `step`.
    pub fn describe(&self, step: &Step) -> String {
        let inst = self.function.body.dfg.display_inst(step.inst);
        match self.function.lines[step.inst] {
            0 => format!(" in {:?}, at `{inst}`", self.function.name),
            line => format!(" in {:?}, at `{inst}` on line {line}", self.function.name),
        }
    }

    fn places(&mut self, values: &[Value]) -> Places {
        let dfg = &self.function.body.dfg;
        let place = |&value| {
            *self.places[dfg.resolve_aliases(value)].get_or_insert_with(|| {
                let place = Place { start: self.frame_size as u32, ty: dfg.value_type(value) };
                self.frame_size = place.range().end;
                place
            })
        };
        values.iter().map(place).collect()
    }

    fn edge(&mut self, call: &BlockCall) -> Edge {
        let pool = &self.function.body.dfg.value_lists;
        let arguments: Vec<_> =
            call.args(pool).filter_map(|argument: BlockArg| argument.as_value()).collect();
        Edge { block: call.block(pool), arguments: self.places(&arguments) }
    }

    /// None if the instruction has no meaning here.
    fn action(&mut self, step: &Step, setting: Setting) -> Option<Action> {
        let Setting { memory, perturb } = setting;
        let function = self.function;
        let dfg = &function.body.dfg;
        let data = &dfg.insts[step.inst];
        let opcode = data.opcode();
        let types = || Some((step.operands.first()?.ty, step.results.first()?.ty));
        let float = |op| Some(Action::Float(Arithmetic::new(op, types()?, step.facts, perturb)?));
        let integer = |op| {
            let (operand, result) = types()?;
            Some(Action::Integer(Integer {
                op,
                width: operand.lane_bits(),
                result,
                facts: step.facts,
            }))
        };
        let scalar = |bits: u64| {
            Action::Constant(
                [Element::known(u128::from(bits) & ones(step.results[0].ty.bits()))].into(),
            )
        };
        if let Some(access) = function.access(step.inst) {
            return Some(Action::Access(access));
        }
        if let Some(access) = function.buffer_access(step.inst) {
            return Some(Action::Buffer(access));
        }
        if let Some(intrinsic) = function.intrinsic(step.inst) {
            if matches!(intrinsic, Intrinsic::Asm | Intrinsic::WholeWave) {
                return None;
            }
            let last = dfg.inst_args(step.inst).last().and_then(|&last| function.constant(last));
            return match FloatOp::of_intrinsic(intrinsic, last.unwrap_or(0) as u32) {
                Some(op) => float(op),
                None => IntegerOp::of_intrinsic(intrinsic)
                    .map_or(Some(Action::Intrinsic(intrinsic)), integer),
            };
        }
        let callee = |reference| match function.callees[reference] {
            Callee::Function(id) => Some(id),
            _ => None,
        };
        let call =
            |id| if opcode.is_terminator() { Action::TailCall(id) } else { Action::Call(id) };
        Some(match *data {
            InstructionData::UnaryImm { imm, .. } => scalar(imm.bits() as u64),
            InstructionData::UnaryIeee16 { imm, .. } => scalar(imm.bits().into()),
            InstructionData::UnaryIeee32 { imm, .. } => scalar(imm.bits().into()),
            InstructionData::UnaryIeee64 { imm, .. } => scalar(imm.bits()),
            InstructionData::UnaryConst { constant_handle, .. } => {
                let bytes = Datum::new(dfg.constants.get(constant_handle).as_slice());
                Action::Constant(Byte::join(&bytes.0, step.results[0].ty).collect())
            }
            InstructionData::FuncAddr { func_ref, .. } => {
                scalar(memory.address_of(Symbol::Function(callee(func_ref)?)))
            }
            InstructionData::UnaryGlobalValue { opcode: Opcode::SymbolValue, global_value } => {
                let GlobalValueData::Symbol { offset, .. } =
                    function.body.global_values[global_value]
                else {
                    return None;
                };
                let address = memory.address_of(Symbol::Global(function.globals[global_value]?));
                scalar(address.wrapping_add_signed(offset.bits()))
            }
            InstructionData::StackAddr { stack_slot, offset, .. } => {
                Action::StackAddress(self.slots[stack_slot].wrapping_add_signed(offset.into()))
            }
            InstructionData::IntCompare { cond, .. } => integer(IntegerOp::Compare(cond))?,
            InstructionData::FloatCompare { cond, .. } => {
                float(FloatOp::Compare(relation::of(cond)))?
            }
            InstructionData::Shuffle { imm, .. } => {
                Action::Rearrange(opcode, dfg.immediates[imm].as_slice().into())
            }
            InstructionData::BinaryImm8 { imm, .. } | InstructionData::TernaryImm8 { imm, .. }
                if rearranges(opcode) =>
            {
                Action::Rearrange(opcode, vec![imm])
            }
            _ if rearranges(opcode) => Action::Rearrange(opcode, Vec::new()),
            InstructionData::Jump { ref destination, .. } => Action::Jump(self.edge(destination)),
            InstructionData::Brif { ref blocks, .. } => {
                Action::Branch(blocks.iter().map(|call| self.edge(call)).collect())
            }
            InstructionData::BranchTable { table, .. } => Action::Switch(
                dfg.jump_tables[table].all_branches().iter().map(|call| self.edge(call)).collect(),
            ),
            InstructionData::Call { func_ref, .. } => call(Some(callee(func_ref)?)),
            InstructionData::CallIndirect { .. } => call(None),
            InstructionData::MultiAry { .. } => Action::Return,
            InstructionData::Trap { .. } if step.facts.has(Flags::UNREACHABLE) => {
                Action::Unreachable
            }
            InstructionData::Trap { .. } => Action::Trap(None),
            InstructionData::CondTrap { .. } => Action::Trap(Some(opcode == Opcode::Trapnz)),
            _ if matches!(
                opcode,
                Opcode::Nop | Opcode::Fence | Opcode::Debugtrap | Opcode::SequencePoint
            ) =>
            {
                Action::Nothing
            }
            _ => FloatOp::of_opcode(opcode)
                .map_or_else(|| integer(IntegerOp::Clif(opcode)), float)?,
        })
    }
}
