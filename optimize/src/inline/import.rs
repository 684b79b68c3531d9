//! Gives the entities that a callee's instructions name their counterparts in the caller.

use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use cranelift_codegen::ir::{
    self, FuncRef, GlobalValue, GlobalValueData, InstructionData, MemFlagsData, StackSlot,
};
use halfwave_gpu_ir::{Callee, Function, GlobalId, intern_flags};
use rustc_hash::FxHashMap;

/// The caller's symbol for each variable and offset, which all the copies in it share.
pub type Symbols = FxHashMap<(GlobalId, i64), GlobalValue>;

/// The counterparts for one copy of a callee.
pub struct Importer<'a> {
    callee: &'a Function,
    slots: PrimaryMap<StackSlot, StackSlot>,
    functions: SecondaryMap<FuncRef, Option<FuncRef>>,
    symbols: &'a mut Symbols,
}

impl<'a> Importer<'a> {
    pub fn new(caller: &mut Function, callee: &'a Function, symbols: &'a mut Symbols) -> Self {
        let slots = callee.body.sized_stack_slots.values();
        let slots = slots.map(|slot| caller.body.create_sized_stack_slot(slot.clone())).collect();
        Self { callee, slots, functions: SecondaryMap::new(), symbols }
    }

    /// Makes an instruction of the callee name the caller's entities.
    pub fn translate(&mut self, caller: &mut Function, data: &mut InstructionData) {
        let (from, dfg) = (&self.callee.body.dfg, &mut caller.body.dfg);
        if let Some(flags) = data.memflags_mut() {
            let translated = self.memory_flags(dfg, from.mem_flags[*flags]);
            *flags = intern_flags(dfg, translated);
        }
        match data {
            InstructionData::StackAddr { stack_slot, .. } => *stack_slot = self.slots[*stack_slot],
            InstructionData::UnaryConst { constant_handle, .. } => {
                *constant_handle =
                    dfg.constants.insert(from.constants.get(*constant_handle).clone());
            }
            InstructionData::Shuffle { imm, .. } => {
                *imm = dfg.immediates.push(from.immediates[*imm].clone())
            }
            InstructionData::CallIndirect { sig_ref, .. } => {
                *sig_ref = dfg.signatures.push(from.signatures[*sig_ref].clone());
            }
            InstructionData::Call { func_ref, .. } | InstructionData::FuncAddr { func_ref, .. } => {
                *func_ref = self.function(caller, *func_ref);
            }
            InstructionData::UnaryGlobalValue { global_value, .. } => {
                *global_value = self.symbol(caller, *global_value);
            }
            _ => {}
        }
    }

    /// `readonly` is left out: it held only while the callee ran.
    fn memory_flags(&self, dfg: &mut ir::DataFlowGraph, old: MemFlagsData) -> MemFlagsData {
        let region = old.alias_region().map(|region| {
            let (data, regions) =
                (&self.callee.body.dfg.alias_regions[region], &mut dfg.alias_regions);
            regions.get(data.user_id).unwrap_or_else(|| regions.insert(data.clone()))
        });
        let mut new = MemFlagsData::new().with_trap_code(old.trap_code()).with_alias_region(region);
        if let Some(order) = old.explicit_endianness() {
            new.set_endianness(order);
        }
        if old.aligned() { new.with_aligned() } else { new }
    }

    fn function(&mut self, caller: &mut Function, reference: FuncRef) -> FuncRef {
        let dfg = &self.callee.body.dfg;
        let signature = &dfg.signatures[dfg.ext_funcs[reference].signature];
        let types =
            |abi: &[ir::AbiParam]| abi.iter().map(|param| param.value_type).collect::<Vec<_>>();
        *self.functions[reference].get_or_insert_with(|| match self.callee.callees[reference] {
            Callee::Intrinsic(intrinsic) => caller.import_intrinsic(
                intrinsic,
                &types(&signature.params),
                &types(&signature.returns),
            ),
            Callee::Function(id) => caller.import_function(id, signature.clone()),
            Callee::Unresolved => unreachable!("the module is verified"),
        })
    }

    fn symbol(&mut self, caller: &mut Function, symbol: GlobalValue) -> GlobalValue {
        let (Some(id), &GlobalValueData::Symbol { offset, .. }) =
            (self.callee.globals[symbol], &self.callee.body.global_values[symbol])
        else {
            unreachable!("the module is verified")
        };
        *self.symbols.entry((id, offset.bits())).or_insert_with(|| {
            let imported = caller.import_global(id);
            if let GlobalValueData::Symbol { offset: own, .. } =
                &mut caller.body.global_values[imported]
            {
                *own = offset;
            }
            imported
        })
    }
}
