//! Turns the numbered declarations of `cranelift-module` into halfwave's symbols.

use crate::{LDS_SECTION, libcalls};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{
    ExternalName, GlobalValueData, Inst, InstBuilder, InstructionData, LibCall, types,
};
use cranelift_module::{
    DataDescription, DataId, FuncId, Init, Linkage, ModuleDeclarations, ModuleRelocTarget,
};
use halfwave_isa_amdgpu::gpu_ir::{
    self, AddressSpace, Builder, Callee, Function, FunctionId, FunctionKind, Global, GlobalId,
    Intrinsic, Relocation, Symbol,
};
use halfwave_isa_amdgpu::{Error, Module, Result};
use std::collections::{BTreeMap, HashMap};

/// Enough for the widest access.
const DEFAULT_ALIGNMENT: u64 = 16;

pub(crate) fn is_exported(linkage: Linkage) -> bool {
    matches!(linkage, Linkage::Export | Linkage::Preemptible)
}

fn translate(linkage: Linkage, is_used: bool) -> gpu_ir::Linkage {
    match (is_exported(linkage), is_used) {
        (true, _) => gpu_ir::Linkage::Export,
        (false, true) => gpu_ir::Linkage::Retained,
        (false, false) => gpu_ir::Linkage::Internal,
    }
}

struct Resolver<'a> {
    declarations: &'a ModuleDeclarations,
    module: Module,
    /// What a call of each definition reaches.
    functions: HashMap<FuncId, FunctionId>,
    globals: HashMap<DataId, GlobalId>,
    libcalls: HashMap<LibCall, FunctionId>,
}

pub(crate) fn resolve(
    declarations: &ModuleDeclarations,
    functions: BTreeMap<FuncId, Function>,
    data: BTreeMap<DataId, DataDescription>,
) -> Result<Module> {
    let mut resolver = Resolver {
        declarations,
        module: Module::new(),
        functions: HashMap::new(),
        globals: HashMap::new(),
        libcalls: HashMap::new(),
    };
    for (id, function) in functions {
        let linkage = translate(declarations.get_function_decl(id).linkage, false);
        let added = resolver.module.add_function(Function { linkage, ..function });
        resolver.functions.insert(id, added);
    }
    for (&id, description) in &data {
        resolver.add_global(id, description)?;
    }
    for (&id, description) in &data {
        resolver.relocate(id, description)?;
    }
    // Resolving a reference may add a function.
    let mut next = 0;
    while next < resolver.module.functions.len() {
        resolver.resolve_references(FunctionId::from_u32(next as u32));
        next += 1;
    }
    Ok(resolver.module)
}

impl Resolver<'_> {
    fn add_global(&mut self, id: DataId, description: &DataDescription) -> Result<()> {
        let declaration = self.declarations.get_data_decl(id);
        let name = declaration.linkage_name(id);
        let space = match (description.custom_section.as_deref(), declaration.writable) {
            (Some(LDS_SECTION), _) => AddressSpace::Lds,
            (_, true) => AddressSpace::Global,
            (_, false) => AddressSpace::Constant,
        };
        let size = u32::try_from(description.init.size());
        let align = u32::try_from(description.align.unwrap_or(DEFAULT_ALIGNMENT));
        let (Ok(size), Ok(align)) = (size, align) else {
            return Err(Error::limit(format!(
                "the size or alignment of {name:?} is 4 GiB or more"
            )));
        };
        let mut global = Global::new(name, space, size, align);
        if let Init::Bytes { contents } = &description.init {
            global.data = contents.to_vec();
        }
        if space != AddressSpace::Lds {
            global.linkage = translate(declaration.linkage, description.used);
        }
        self.globals.insert(id, self.module.add_global(global));
        Ok(())
    }

    fn relocate(&mut self, id: DataId, description: &DataDescription) -> Result<()> {
        let holder = self.globals[&id];
        for relocation in description.all_relocs(Reloc::Abs8) {
            let symbol = match relocation.name {
                ModuleRelocTarget::User { namespace: 0, index } => {
                    self.callee(FuncId::from_u32(index)).map(Symbol::Function)
                }
                ModuleRelocTarget::User { index, .. } => {
                    self.globals.get(&DataId::from_u32(index)).copied().map(Symbol::Global)
                }
                _ => None,
            };
            let Global { name, relocations, .. } = &mut self.module.globals[holder];
            let symbol = symbol.ok_or_else(|| {
                Error::invalid(format!(
                    "{name:?} holds the address of something that is not defined"
                ))
            })?;
            relocations.push(Relocation {
                offset: relocation.offset,
                symbol,
                addend: relocation.addend,
            });
        }
        Ok(())
    }

    /// The function that a call of `id` reaches. A kernel cannot be called, so it gets a copy.
    fn callee(&mut self, id: FuncId) -> Option<FunctionId> {
        let callee = self.functions.get_mut(&id)?;
        let function = &self.module.functions[*callee];
        if function.kernel().is_some() {
            *callee = self.module.add_function(Function {
                name: format!("{}.callable", function.name),
                kind: FunctionKind::Callable,
                linkage: gpu_ir::Linkage::Internal,
                ..function.clone()
            });
        }
        Some(*callee)
    }

    fn libcall(&mut self, libcall: LibCall) -> Option<FunctionId> {
        if !self.libcalls.contains_key(&libcall) {
            self.libcalls.insert(libcall, self.module.add_function(libcalls::define(libcall)?));
        }
        Some(self.libcalls[&libcall])
    }

    /// What is not defined gets its name, for an intrinsic, a library or an error to go by.
    fn resolve_references(&mut self, id: FunctionId) {
        for reference in self.module.functions[id].body.dfg.ext_funcs.keys() {
            let body = &self.module.functions[id].body;
            let (callee, name) = match body.dfg.ext_funcs[reference].name {
                ExternalName::User(name) => {
                    let declared = FuncId::from_u32(body.params.user_named_funcs()[name].index);
                    let name = self.declarations.get_function_decl(declared).linkage_name(declared);
                    (self.callee(declared), name)
                }
                ExternalName::LibCall(libcall) => {
                    (self.libcall(libcall), libcall.to_string().into())
                }
                _ => continue,
            };
            let function = &mut self.module.functions[id];
            function.body.dfg.ext_funcs[reference].name = ExternalName::testcase(&*name);
            function.callees[reference] = callee.map_or(Callee::Unresolved, Callee::Function);
        }
        let Module { functions, globals, .. } = &mut self.module;
        let function = &mut functions[id];
        for (reference, data) in function.body.stencil.global_values.iter_mut() {
            if let GlobalValueData::Symbol { name, .. } = data
                && let ExternalName::User(user) = *name
            {
                let declared =
                    DataId::from_u32(function.body.params.user_named_funcs()[user].index);
                function.globals[reference] = self.globals.get(&declared).copied();
                let declaration = self.declarations.get_data_decl(declared);
                *name = ExternalName::testcase(&*declaration.linkage_name(declared));
            }
        }
        flatten_lds_addresses(function, |id| globals[id].space == AddressSpace::Lds);
    }
}

/// A front end for CPUs has one kind of pointer, so it gets the flat address of data in LDS.
fn flatten_lds_addresses(function: &mut Function, is_in_lds: impl Fn(GlobalId) -> bool) {
    let layout = &function.body.layout;
    let insts: Vec<Inst> = layout.blocks().flat_map(|block| layout.block_insts(block)).collect();
    for inst in insts {
        let dfg = &function.body.dfg;
        if let InstructionData::UnaryGlobalValue { global_value, .. } = dfg.insts[inst]
            && function.globals[global_value].is_some_and(&is_in_lds)
            && dfg.ctrl_typevar(inst) == types::I64
        {
            let to_flat =
                function.import_intrinsic(Intrinsic::ToFlat, &[types::I32; 2], &[types::I64]);
            let mut b = Builder::before(function, inst);
            let address = b.ins().symbol_value(types::I32, global_value);
            let space = b.constant(types::I32, AddressSpace::Lds as u64);
            function.body.replace(inst).call(to_flat, &[address, space]);
        }
    }
}
