//! A cursor that inserts instructions into a [`Function`] and keeps its side table in step.

use crate::{AddressSpace, Facts, FlaggedBuilder, Function, Growing, Intrinsic, constant};
use cranelift_codegen::ir::{
    Block, DataFlowGraph, InsertBuilder, Inst, InstBuilder, InstBuilderBase, InstInserterBase,
    MemFlagsData, Type, Value,
};
use smallvec::SmallVec;

/// Inserts instructions at one position, giving each the current line and facts.
pub struct Builder<'f> {
    /// The function being edited.
    pub function: &'f mut Function,
    /// The input line of new instructions.
    pub line: u32,
    /// The facts of new instructions.
    pub facts: Facts,
    position: Position,
}

#[derive(Clone, Copy)]
enum Position {
    Before(Inst),
    End(Block),
}

impl<'f> Builder<'f> {
    /// A builder that appends to `block`.
    pub fn at_end(function: &'f mut Function, block: Block) -> Self {
        Self { function, line: 0, facts: Facts::default(), position: Position::End(block) }
    }

    /// A builder that inserts before `inst`, on its line.
    pub fn before(function: &'f mut Function, inst: Inst) -> Self {
        let line = function.lines[inst];
        Self { function, line, facts: Facts::default(), position: Position::Before(inst) }
    }

    /// Appends to `block` from now on.
    pub fn goto_end(&mut self, block: Block) {
        self.position = Position::End(block);
    }

    /// Inserts before `inst`, on its line, from now on.
    pub fn goto_before(&mut self, inst: Inst) {
        self.position = Position::Before(inst);
        self.line = self.function.lines[inst];
    }

    /// Cranelift's builder for the next instruction.
    pub fn ins(&mut self) -> InsertBuilder<'_, &mut Self> {
        InsertBuilder::new(self)
    }

    /// The type of `value`.
    pub fn type_of(&self, value: Value) -> Type {
        self.function.body.dfg.value_type(value)
    }

    /// A scalar constant of at most 64 bits, from the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let (inst, dfg) = self.ins().build(constant::instruction(ty, bits), ty);
        dfg.first_result(inst)
    }

    /// The bits of `value` as `ty`, lane 0 lowest.
    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        if self.type_of(value) == ty {
            return value;
        }
        self.ins().reinterpret(ty, value)
    }

    /// The flags of a `load` or `store` in `space`.
    pub fn flags(&mut self, space: AddressSpace) -> MemFlagsData {
        space.flags(&mut self.function.body)
    }

    /// Calls an intrinsic that has any number of results.
    pub fn call(&mut self, intrinsic: Intrinsic, args: &[Value], results: &[Type]) -> Inst {
        let params: SmallVec<[Type; 8]> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let callee = self.function.import_intrinsic(intrinsic, &params, results);
        self.ins().call(callee, args)
    }

    /// Calls an intrinsic that has one result.
    pub fn apply(&mut self, intrinsic: Intrinsic, args: &[Value], result: Type) -> Value {
        let inst = self.call(intrinsic, args, &[result]);
        self.function.body.dfg.first_result(inst)
    }
}

impl<'b> InstInserterBase<'b> for &'b mut Builder<'_> {
    fn data_flow_graph(&self) -> &DataFlowGraph {
        &self.function.body.dfg
    }

    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.function.body.dfg
    }

    fn insert_aux_inst(&mut self, inst: Inst) {
        match self.position {
            Position::Before(next) => self.function.body.layout.insert_inst(inst, next),
            Position::End(block) => self.function.body.layout.append_inst(inst, block),
        }
        self.function.lines.set(inst, self.line);
    }

    fn insert_built_inst(mut self, inst: Inst) -> &'b mut DataFlowGraph {
        self.insert_aux_inst(inst);
        self.function.facts.set(inst, self.facts);
        &mut self.function.body.dfg
    }
}
