//! Quicker forms of what passes ask most of Cranelift's tables.

use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::{
    Block, DataFlowGraph, Endianness, Inst, InstBuilder, InstructionData, Layout, MemFlags,
    MemFlagsData, Opcode, Type, Value,
};

/// Reads instructions with no call and no indirect jump, for the usual formats.
pub trait Operands {
    /// The same as [`DataFlowGraph::inst_args`].
    fn operands(&self, inst: Inst) -> &[Value];

    /// Visits the operands of `inst`, and then the values that it passes to blocks.
    fn for_each_use(&self, inst: Inst, visit: impl FnMut(Value));
}

impl Operands for DataFlowGraph {
    #[inline(always)]
    fn operands(&self, inst: Inst) -> &[Value] {
        use InstructionData::*;
        match &self.insts[inst] {
            Binary { args, .. }
            | IntCompare { args, .. }
            | Store { args, .. }
            | TernaryImm8 { args, .. } => args,
            Unary { arg, .. }
            | Load { arg, .. }
            | LoadNoOffset { arg, .. }
            | BinaryImm8 { arg, .. } => std::slice::from_ref(arg),
            UnaryImm { .. } | UnaryIeee32 { .. } | Jump { .. } => &[],
            Call { args, .. } => args.as_slice(&self.value_lists),
            data => data.arguments(&self.value_lists),
        }
    }

    #[inline(always)]
    fn for_each_use(&self, inst: Inst, mut visit: impl FnMut(Value)) {
        if self.insts[inst].opcode().is_branch() {
            self.inst_values(inst).for_each(visit);
        } else {
            self.operands(inst).iter().for_each(|&operand| visit(operand));
        }
    }
}

/// The handle of `flags`. A function has few, so comparing them is quicker than Cranelift's hash.
pub fn intern_flags(dfg: &mut DataFlowGraph, flags: MemFlagsData) -> MemFlags {
    const FEW: u32 = 8;
    let first = (0..FEW).filter_map(MemFlags::with_number);
    let found =
        first.take_while(|&it| dfg.mem_flags.is_valid(it)).find(|&it| dfg.mem_flags[it] == flags);
    found.unwrap_or_else(|| dfg.mem_flags.insert_unchecked(flags))
}

/// The instructions that have memory flags, made with [`intern_flags`].
pub trait FlaggedBuilder<'f>: InstBuilder<'f> {
    /// The bits of `value` as `ty`, lane 0 lowest.
    fn reinterpret(mut self, ty: Type, value: Value) -> Value {
        let little = MemFlagsData::new().with_endianness(Endianness::Little);
        let flags = intern_flags(self.data_flow_graph_mut(), little);
        let (inst, dfg) = self.LoadNoOffset(Opcode::Bitcast, ty, flags, value);
        dfg.first_result(inst)
    }

    /// A `load`.
    fn read(mut self, ty: Type, flags: MemFlagsData, address: Value, offset: i32) -> Value {
        let flags = intern_flags(self.data_flow_graph_mut(), flags);
        let (inst, dfg) = self.Load(Opcode::Load, ty, flags, offset.into(), address);
        dfg.first_result(inst)
    }

    /// A `store`.
    fn write(mut self, flags: MemFlagsData, value: Value, address: Value, offset: i32) -> Inst {
        let flags = intern_flags(self.data_flow_graph_mut(), flags);
        let ty = self.data_flow_graph().value_type(value);
        self.Store(Opcode::Store, ty, flags, offset.into(), value, address).0
    }
}

impl<'f, B: InstBuilder<'f>> FlaggedBuilder<'f> for B {}

/// A table whose keys are still being made.
pub trait Growing<K, V> {
    /// Sets an entry. Where indexing would grow the table by one, this makes room for many.
    fn set(&mut self, key: K, value: V);
}

impl<K: EntityRef, V: Clone> Growing<K, V> for SecondaryMap<K, V> {
    #[inline(always)]
    fn set(&mut self, key: K, value: V) {
        const STEP: usize = 128;
        if self.get(key).is_none() {
            std::hint::cold_path();
            self.resize(key.index() + STEP);
        }
        self[key] = value;
    }
}

/// Makes room in `layout`, which has `block`, for the instructions before `end`, which it lacks.
pub fn reserve_layout(layout: &mut Layout, block: Block, end: Inst) {
    layout.append_inst(end, block);
    layout.remove_inst(end);
}
