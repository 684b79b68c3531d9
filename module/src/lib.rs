//! A [`cranelift_module::Module`] that makes an AMDGPU code object.
//!
//! An exported function with no results is a kernel, imports named `gpu_*` and `bf16_*` are
//! intrinsics, and data in the section [`LDS_SECTION`] is shared by a workgroup.
//!
//! ```
//! use cranelift_codegen::ir::InstBuilder;
//! use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
//! use cranelift_module::{Linkage, Module};
//!
//! let mut module = halfwave_module::AmdgpuModule::new("gfx942".parse()?);
//! let (mut context, mut tables) = (module.make_context(), FunctionBuilderContext::new());
//! let idle = module.declare_function("idle", Linkage::Export, &context.func.signature)?;
//! let mut b = FunctionBuilder::new(&mut context.func, &mut tables);
//! let entry = b.create_block();
//! b.switch_to_block(entry);
//! b.ins().return_(&[]);
//! module.define_function(idle, &mut context)?;
//! assert!(module.finish()?.assembly().contains("s_endpgm"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod libcalls;
mod resolve;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::{Context, settings};
use cranelift_module::{
    DataDescription, DataId, FuncId, Init, Linkage, ModuleDeclarations, ModuleError, ModuleReloc,
    ModuleResult,
};
pub use halfwave_isa_amdgpu as isa_amdgpu;
use halfwave_isa_amdgpu::gpu_ir::{Function, FunctionKind, Kernel};
use halfwave_isa_amdgpu::{Compiled, Compiler, Error, Module, Options, Result, Target};
use std::collections::BTreeMap;

/// The custom section of data in LDS. It has no initial value, whatever size of zeros defines it.
pub const LDS_SECTION: &str = "lds";

/// Collects functions and data, and compiles them together at the end.
pub struct AmdgpuModule {
    target: Target,
    /// Only Cranelift can implement `TargetIsa`, so one of its own with 64-bit little-endian
    /// pointers answers the front end's questions. It generates nothing.
    stand_in: OwnedTargetIsa,
    declarations: ModuleDeclarations,
    functions: BTreeMap<FuncId, Function>,
    data: BTreeMap<DataId, DataDescription>,
}

impl AmdgpuModule {
    /// An empty module for `target`.
    pub fn new(target: Target) -> Self {
        let builder = isa::lookup_by_name("riscv64").expect("the manifest asks for this backend");
        let stand_in = builder.finish(settings::Flags::new(settings::builder()));
        Self {
            target,
            stand_in: stand_in.expect("the default settings are valid"),
            declarations: ModuleDeclarations::default(),
            functions: BTreeMap::new(),
            data: BTreeMap::new(),
        }
    }

    /// A function that has been defined, for attributes such as a kernel's workgroup size.
    pub fn function_mut(&mut self, id: FuncId) -> Option<&mut Function> {
        self.functions.get_mut(&id)
    }

    /// Compiles the module with the default options.
    ///
    /// # Errors
    /// Those of [`into_module`](Self::into_module) and of the compiler.
    pub fn finish(self) -> Result<Compiled> {
        Compiler::new(self.target, Options::default()).compile(self.into_module()?)
    }

    /// The module as halfwave's own, to link libraries into or to compile with other options.
    ///
    /// # Errors
    /// For data that is too large, or that holds the address of something undefined.
    pub fn into_module(self) -> Result<Module> {
        resolve::resolve(&self.declarations, self.functions, self.data)
    }
}

#[expect(clippy::result_large_err, reason = "the trait returns this error")]
fn check_definable(name: &str, linkage: Linkage, is_defined: bool) -> ModuleResult<()> {
    match (linkage.is_definable(), is_defined) {
        (false, _) => Err(ModuleError::InvalidImportDefinition(name.into())),
        (_, true) => Err(ModuleError::DuplicateDefinition(name.into())),
        _ => Ok(()),
    }
}

fn unsupported(message: String) -> ModuleError {
    ModuleError::Backend(Error::unsupported(message).into())
}

impl cranelift_module::Module for AmdgpuModule {
    fn isa(&self) -> &dyn TargetIsa {
        &*self.stand_in
    }

    fn declarations(&self) -> &ModuleDeclarations {
        &self.declarations
    }

    fn declare_function(
        &mut self,
        name: &str,
        linkage: Linkage,
        signature: &Signature,
    ) -> ModuleResult<FuncId> {
        Ok(self.declarations.declare_function(name, linkage, signature)?.0)
    }

    fn declare_anonymous_function(&mut self, signature: &Signature) -> ModuleResult<FuncId> {
        self.declarations.declare_anonymous_function(signature)
    }

    fn declare_data(
        &mut self,
        name: &str,
        linkage: Linkage,
        writable: bool,
        tls: bool,
    ) -> ModuleResult<DataId> {
        Ok(self.declarations.declare_data(name, linkage, writable, tls)?.0)
    }

    fn declare_anonymous_data(&mut self, writable: bool, tls: bool) -> ModuleResult<DataId> {
        self.declarations.declare_anonymous_data(writable, tls)
    }

    fn define_function_with_control_plane(
        &mut self,
        id: FuncId,
        context: &mut Context,
        _: &mut ControlPlane,
    ) -> ModuleResult<()> {
        let declaration = self.declarations.get_function_decl(id);
        let (name, body) = (declaration.linkage_name(id), context.func.clone());
        check_definable(&name, declaration.linkage, self.functions.contains_key(&id))?;
        let kind =
            match resolve::is_exported(declaration.linkage) && body.signature.returns.is_empty() {
                true => FunctionKind::Kernel(Kernel::default()),
                false => FunctionKind::Callable,
            };
        self.functions.insert(id, Function::new(name, kind, body));
        Ok(())
    }

    fn define_function_bytes(
        &mut self,
        id: FuncId,
        _: u64,
        _: &[u8],
        _: &[ModuleReloc],
    ) -> ModuleResult<()> {
        let name = self.declarations.get_function_decl(id).linkage_name(id);
        Err(unsupported(format!("{name:?} must be defined by CLIF, not by machine code")))
    }

    fn define_data(&mut self, id: DataId, data: &DataDescription) -> ModuleResult<()> {
        let declaration = self.declarations.get_data_decl(id);
        let name = declaration.linkage_name(id);
        check_definable(&name, declaration.linkage, self.data.contains_key(&id))?;
        if declaration.tls {
            return Err(unsupported(format!("{name:?} is thread-local; use a stack slot")));
        }
        if data.init == Init::Uninitialized {
            return Err(unsupported(format!("{name:?} has neither contents nor a size")));
        }
        self.data.insert(id, data.clone());
        Ok(())
    }
}
