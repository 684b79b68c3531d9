//! Copies instructions, within a function or from another.

use crate::edit;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{
    self, Block, Inst, InstructionData, JumpTableData, Type, Value, ValueList,
};
use cranelift_codegen::packed_option::PackedOption;
use halfwave_gpu_ir::analysis::destinations;
use halfwave_gpu_ir::{Facts, Function, Growing, Operands};
use smallvec::SmallVec;

/// An instruction, apart from the pools of the function that it came from.
pub struct Original {
    pub data: InstructionData,
    pub args: edit::Arguments,
    pub calls: SmallVec<[(Block, edit::Arguments); 2]>,
    pub facts: Facts,
    results: SmallVec<[Value; 2]>,
    control: Type,
    line: u32,
}

impl Original {
    pub fn of(function: &Function, inst: Inst) -> Self {
        let (body, dfg) = (&function.body, &function.body.dfg);
        let mut args = edit::Arguments::from_slice(dfg.operands(inst));
        for arg in args.iter_mut().filter(|arg| dfg.value_is_alias(**arg)) {
            *arg = dfg.resolve_aliases(*arg);
        }
        let mut calls = SmallVec::new();
        for &call in destinations(body, inst) {
            calls.push((edit::target(body, call), edit::arguments(body, call)));
        }
        Self {
            data: dfg.insts[inst],
            args,
            calls,
            facts: function.facts[inst],
            results: SmallVec::from_slice(dfg.inst_results(inst)),
            control: dfg.ctrl_typevar(inst),
            line: function.lines[inst],
        }
    }
}

/// The copies of values and blocks. One that has none stands for itself.
#[derive(Debug, Default)]
pub struct Copies {
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
}

impl Copies {
    pub fn clear(&mut self) {
        self.values.clear();
        self.blocks.clear();
    }

    pub fn value(&self, original: Value) -> Value {
        self.values[original].expand().unwrap_or(original)
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks[original].expand().unwrap_or(original)
    }

    pub fn set_value(&mut self, original: Value, copy: Value) {
        self.values.set(original, copy.into());
    }

    pub fn set_block(&mut self, original: Block, copy: Block) {
        self.blocks[original] = copy.into();
    }

    /// Makes an empty copy of a block with these parameters, in front of `next`.
    pub fn add_block(
        &mut self,
        body: &mut ir::Function,
        original: Block,
        params: &[(Value, Type)],
        next: Block,
    ) -> Block {
        let copy = body.dfg.make_block();
        body.layout.insert_block(copy, next);
        self.set_block(original, copy);
        for &(param, ty) in params {
            self.set_value(param, body.dfg.append_block_param(copy, ty));
        }
        copy
    }

    /// Appends a copy of `original` to `block`.
    pub fn append(&mut self, function: &mut Function, block: Block, original: &Original) -> Inst {
        let body = &mut function.body;
        let mut calls = SmallVec::<[_; 2]>::new();
        for (to, args) in &original.calls {
            let args: edit::Arguments = args.iter().map(|&arg| self.value(arg)).collect();
            calls.push(edit::block_call(body, self.block(*to), &args));
        }
        let (dfg, mut data) = (&mut body.dfg, original.data);
        match &mut data {
            InstructionData::Call { args: list, .. }
            | InstructionData::CallIndirect { args: list, .. }
            | InstructionData::MultiAry { args: list, .. } => {
                *list = ValueList::from_slice(&original.args, &mut dfg.value_lists);
            }
            InstructionData::Jump { destination, .. } => *destination = calls[0],
            InstructionData::Brif { blocks, .. } => *blocks = [calls[0], calls[1]],
            InstructionData::BranchTable { table, .. } => {
                *table = dfg.jump_tables.push(JumpTableData::new(calls[0], &calls[1..]));
            }
            _ => {}
        }
        for (copy, &arg) in data.arguments_mut(&mut dfg.value_lists).iter_mut().zip(&original.args)
        {
            *copy = self.value(arg);
        }
        let inst = dfg.make_inst(data);
        dfg.make_inst_results(inst, original.control);
        for (&result, &copy) in original.results.iter().zip(dfg.inst_results(inst)) {
            self.set_value(result, copy);
        }
        body.layout.append_inst(inst, block);
        function.facts.set(inst, original.facts);
        function.lines.set(inst, original.line);
        inst
    }
}

/// The parameters of `block` with their types.
pub fn typed_params(body: &ir::Function, block: Block) -> SmallVec<[(Value, Type); 8]> {
    body.dfg.block_params(block).iter().map(|&param| (param, body.dfg.value_type(param))).collect()
}
