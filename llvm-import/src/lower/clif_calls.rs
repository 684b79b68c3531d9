//! Lets a module of CLIF call the functions of libraries.
//!
//! The names that it lacks are declared in a module of LLVM IR, which is linked in its place.

use super::resolve::link_name;
use super::{Context, Meaning};
use cranelift_codegen::ir::FuncRef;
use halfwave_gpu_ir::{Callee, Function, Module, Symbol};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The text of a module that declares and keeps each function that `module` lacks.
pub fn declarations(module: &Module) -> String {
    let names = module.functions.values().flat_map(unresolved).map(|(_, name)| name);
    let escape = |name: String| name.bytes().map(|byte| format!("\\{byte:02x}")).collect();
    let names: BTreeSet<String> = names.map(escape).collect();
    let declared: String =
        names.iter().map(|name| format!("declare void @\"{name}\"()\n")).collect();
    let kept: Vec<_> = names.iter().map(|name| format!("ptr @\"{name}\"")).collect();
    format!("{declared}@llvm.used = appending global [{} x ptr] [{}]", kept.len(), kept.join(", "))
}

fn unresolved(function: &Function) -> impl Iterator<Item = (FuncRef, String)> {
    let references = function.body.dfg.ext_funcs.iter();
    references.filter(|&(reference, _)| function.callees[reference] == Callee::Unresolved).map(
        |(reference, data)| {
            let name = data.name.display(Some(&function.body.params)).to_string();
            (reference, name.strip_prefix('%').unwrap_or(&name).to_owned())
        },
    )
}

impl Context<'_> {
    /// Points the calls of `functions` at what this unit's [`declarations`] are linked to. The
    /// verifier checks their signatures, and refuses those that are left.
    pub fn resolve_calls<'f>(&self, functions: impl Iterator<Item = &'f mut Function>) {
        let mut definitions = None;
        for function in functions {
            let definitions = definitions.get_or_insert_with(|| self.linked_functions());
            for (reference, name) in Vec::from_iter(unresolved(function)) {
                if let Some(&callee) = definitions.get(name.as_bytes()) {
                    function.callees[reference] = callee;
                }
            }
        }
    }

    fn linked_functions(&self) -> FxHashMap<Vec<u8>, Callee> {
        let definition = |&id| match (self.meanings[id], self.address(id).ok()?) {
            (Meaning::Linked(_), address) if let Symbol::Function(function) = address.symbol => {
                let name = link_name(self.ast.symbols[id].spelling).into_owned();
                (address.offset == 0).then_some((name, Callee::Function(function)))
            }
            _ => None,
        };
        self.imports.iter().filter_map(definition).collect()
    }
}
