//! Gives each function whose float mode is dynamic the modes of its callers, by copying it.

use crate::{
    Callee, Error, FloatMode, Function, FunctionId, Limit, Linkage, Module, Relocation, Result,
    Symbol,
};
use cranelift_codegen::ir::{Inst, InstructionData};
use rustc_hash::{FxHashMap, FxHashSet};

const COPIED: Limit = Limit::new(
    1 << 20,
    "instructions in copies of functions with a dynamic float mode",
    "call them in fewer modes",
);

/// A function in one of the modes that it runs in.
type Instance = (FunctionId, FloatMode);

/// What a function's instructions do with other functions.
#[derive(Default)]
struct References {
    calls: Vec<(Inst, FunctionId)>,
    indirect_call: Option<Inst>,
    addresses: Vec<FunctionId>,
}

impl References {
    fn of(function: &Function) -> Self {
        let (mut references, body) = (Self::default(), &function.body);
        for inst in body.layout.blocks().flat_map(|block| body.layout.block_insts(block)) {
            match body.dfg.insts[inst] {
                InstructionData::Call { func_ref, .. }
                    if let Callee::Function(id) = function.callees[func_ref] =>
                {
                    references.calls.push((inst, id));
                }
                InstructionData::FuncAddr { func_ref, .. }
                    if let Callee::Function(id) = function.callees[func_ref] =>
                {
                    references.addresses.push(id);
                }
                InstructionData::CallIndirect { .. } => references.indirect_call = Some(inst),
                _ => {}
            }
        }
        references
    }
}

impl Module {
    /// Leaves no function of a linked, verified module with a dynamic float mode. One that is
    /// called in several modes is copied for each. Outside the module, the mode is the default.
    ///
    /// # Errors
    /// If indirect calls may reach such a function in different modes, as it has one address.
    pub fn resolve_modes(&mut self) -> Result<()> {
        if !self.functions.values().any(|function| function.float_mode.is_dynamic()) {
            return Ok(());
        }
        let (instances, pointed_at) = self.instances()?;
        let mut homes: FxHashMap<Instance, FunctionId> = FxHashMap::default();
        let mut original_modes = pointed_at;
        let mut names = self.names().map(|(name, _)| name.to_owned()).collect();
        let mut copied = 0;
        for &(id, mode) in &instances {
            let mut home = id;
            if *original_modes.entry(id).or_insert(mode) != mode {
                let original = &self.functions[id];
                copied += original.body.dfg.num_insts() as u64;
                COPIED.check(copied).map_err(|error| original.locate(error))?;
                let name = unused_name(&original.name, &mut names);
                let copy = Function { name, linkage: Linkage::Internal, ..original.clone() };
                home = self.add_function(copy);
            }
            homes.insert((id, mode), home);
        }
        for &instance @ (_, mode) in &instances {
            let caller = homes[&instance];
            for (call, callee) in References::of(&self.functions[caller]).calls {
                let home = homes[&(callee, self.functions[callee].float_mode.within(mode))];
                if home != callee {
                    redirect(&mut self.functions[caller], call, home);
                }
            }
        }
        homes.iter().for_each(|(&(_, mode), &home)| self.functions[home].float_mode = mode);
        for function in self.functions.values_mut() {
            function.float_mode = function.float_mode.within(FloatMode::default());
        }
        Ok(())
    }

    /// Every instance that can run, those that the outside can enter first, and the mode of each
    /// function that an indirect call may reach.
    fn instances(&self) -> Result<(Vec<Instance>, FxHashMap<FunctionId, FloatMode>)> {
        let called_in = |caller, id: FunctionId| (id, self.functions[id].float_mode.within(caller));
        let references: Vec<_> = self.functions.values().map(References::of).collect();
        let stored = self.globals.values().flat_map(|global| &global.relocations);
        let stored = stored.filter_map(|&Relocation { symbol, .. }| match symbol {
            Symbol::Function(id) => Some(id),
            Symbol::Global(_) => None,
        });
        let taken = references.iter().flat_map(|references| &references.addresses).copied();
        let targets: Vec<_> = taken.chain(stored).collect();

        let (mut instances, mut seen) = (Vec::new(), FxHashSet::default());
        let mut add =
            |instances: &mut Vec<_>, new| instances.extend(seen.insert(new).then_some(new));
        for (id, function) in self.functions.iter() {
            if function.linkage != Linkage::Internal || !function.float_mode.is_dynamic() {
                add(&mut instances, called_in(FloatMode::default(), id));
            }
        }
        let (mut pointed_at, mut indirect_modes) = (FxHashMap::default(), FxHashSet::default());
        let mut next = 0;
        while let Some(&(id, mode)) = instances.get(next) {
            next += 1;
            let References { calls, indirect_call, .. } = &references[id.as_u32() as usize];
            calls.iter().for_each(|&(_, callee)| add(&mut instances, called_in(mode, callee)));
            let Some(call) = indirect_call.filter(|_| indirect_modes.insert(mode)) else {
                continue;
            };
            for (target, inner) in targets.iter().map(|&target| called_in(mode, target)) {
                if *pointed_at.entry(target).or_insert(inner) != inner {
                    let error = reached_in_two_modes(&self.functions[target]);
                    return Err(self.functions[id].locate_at(call, error));
                }
                add(&mut instances, (target, inner));
            }
        }
        Ok((instances, pointed_at))
    }
}

fn reached_in_two_modes(target: &Function) -> Error {
    Error::unsupported(format!(
        "indirect calls may reach {:?}, whose float mode is dynamic, in different modes",
        target.name
    ))
    .with_help("give that function a fixed mode, or make all indirect calls in one mode")
}

fn unused_name(stem: &str, taken: &mut FxHashSet<String>) -> String {
    let mut candidates = (1..).map(|number| format!("{stem}.{number}"));
    candidates.find(|name| taken.insert(name.clone())).expect("numbers do not run out")
}

/// Makes `call` go to `callee`. Its old reference may also give an address, and so stays.
fn redirect(function: &mut Function, call: Inst, callee: FunctionId) {
    let dfg = &function.body.dfg;
    let signature = dfg.call_signature(call).expect("a call has a signature");
    let reference = function.import_function(callee, dfg.signatures[signature].clone());
    if let InstructionData::Call { func_ref, .. } = &mut function.body.dfg.insts[call] {
        *func_ref = reference;
    }
}
