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

/// Makes room in `layout`, which has `block` and lacks `end`, for the instructions before that.
/// It would otherwise grow by one at a time.
pub fn reserve_layout(layout: &mut Layout, block: Block, end: Inst) {
    layout.append_inst(end, block);
    layout.remove_inst(end);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uses_are_those_that_cranelift_lists() {
        let text = "function %f(i64, i32x4) -> i32 {
                        fn0 = %f(i64, i32x4) -> i32
                    block0(v0: i64, v1: i32x4):
                        v2 = load.i32 v0
                        v3 = insertlane v1, v2, 1
                        v4 = extractlane v3, 0
                        v5 = call fn0(v0, v3)
                        v6 = icmp eq v4, v5
                        v7 = select v6, v2, v4
                        store v7, v0
                        brif v6, block1(v7), block1(v2)
                    block1(v8: i32):
                        v9 = iconst.i32 1
                        v10 = iadd v8, v9
                        jump block2(v10)
                    block2(v11: i32):
                        return v11
                    }";
        let body = &cranelift_reader::parse_functions(text).unwrap()[0];
        for inst in body.layout.blocks().flat_map(|block| body.layout.block_insts(block)) {
            let mut uses = Vec::new();
            body.dfg.for_each_use(inst, |value| uses.push(value));
            assert_eq!(uses, Vec::from_iter(body.dfg.inst_values(inst)));
            assert_eq!(body.dfg.operands(inst), body.dfg.inst_args(inst));
        }
    }

    #[test]
    fn flags_have_one_handle_however_many_there_are() {
        let mut dfg = DataFlowGraph::new();
        for code in (1..20).cycle().take(40).map(cranelift_codegen::ir::TrapCode::user) {
            let flags = MemFlagsData::new().with_trap_code(code);
            assert_eq!(Some(intern_flags(&mut dfg, flags)), dfg.mem_flags.get(flags));
        }
    }
}
