//! Finds the functions and variables that an exported or retained one can reach.

use crate::edit;
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{Inst, InstructionData};
use halfwave_gpu_ir::{Callee, Function, FunctionId, GlobalId, Linkage, Module, Symbol};

/// The functions and variables that an exported or retained one can reach.
#[derive(Clone, Debug, Default)]
pub struct Used {
    functions: EntitySet<FunctionId>,
    globals: EntitySet<GlobalId>,
}

impl Used {
    /// What is used in a linked module.
    pub fn of(module: &Module) -> Self {
        let is_root = |&symbol: &Symbol| module.linkage(symbol) != Linkage::Internal;
        let mut pending: Vec<_> = module.symbols().filter(is_root).collect();
        let mut used = Self::default();
        while let Some(symbol) = pending.pop() {
            match symbol {
                Symbol::Function(id) if used.functions.insert(id) => {
                    push_references(&module.functions[id], &mut pending);
                }
                Symbol::Global(id) if used.globals.insert(id) => {
                    pending.extend(module.globals[id].relocations.iter().map(|r| r.symbol));
                }
                _ => {}
            }
        }
        used
    }

    /// Whether `symbol` has to be compiled or laid out.
    pub fn contains(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Function(id) => self.functions.contains(id),
            Symbol::Global(id) => self.globals.contains(id),
        }
    }
}

/// Whether `function` declares any function of the module.
pub(crate) fn names_functions(function: &Function) -> bool {
    function.callees.values().any(|callee| matches!(callee, Callee::Function(_)))
}

/// The function of the module that `inst` calls or takes the address of.
pub(crate) fn referent(function: &Function, inst: Inst) -> Option<FunctionId> {
    match function.body.dfg.insts[inst] {
        InstructionData::Call { func_ref, .. } | InstructionData::FuncAddr { func_ref, .. }
            if let Callee::Function(id) = function.callees[func_ref] =>
        {
            Some(id)
        }
        _ => None,
    }
}

fn push_references(function: &Function, symbols: &mut Vec<Symbol>) {
    if function.body.global_values.is_empty() && !names_functions(function) {
        return;
    }
    for inst in edit::instructions(&function.body) {
        symbols.extend(match function.body.dfg.insts[inst] {
            InstructionData::UnaryGlobalValue { global_value, .. } => {
                function.globals[global_value].map(Symbol::Global)
            }
            _ => referent(function, inst).map(Symbol::Function),
        });
    }
}
