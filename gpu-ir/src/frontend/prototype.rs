//! Declares a function's parameters and results, then builds its body with `cranelift-frontend`.

use crate::{AddressSpace, Function, FunctionKind, Kernel, Param};
use cranelift_codegen::ir::{self, AbiParam, Signature, Type, UserFuncName, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

/// A function that has no body yet.
///
/// ```
/// use halfwave_gpu_ir::cranelift_codegen::ir::{InstBuilder, types};
/// use halfwave_gpu_ir::{GpuBuilder, Module, Prototype};
///
/// let twice = Prototype::callable("twice").value(types::I16).result(types::I16);
/// let twice = twice.define(|b, params| {
///     let sum = b.bf16_add(params[0], params[0]);
///     b.ins().return_(&[sum]);
/// });
/// halfwave_gpu_ir::verify(&Module::from(twice))?;
/// # Ok::<(), halfwave_gpu_ir::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Prototype {
    name: String,
    kind: FunctionKind,
    signature: Signature,
    params: Vec<Param>,
}

impl Prototype {
    /// A kernel with no parameters so far.
    pub fn kernel(name: impl Into<String>, kernel: Kernel) -> Self {
        Self { kind: FunctionKind::Kernel(kernel), ..Self::callable(name) }
    }

    /// A callable function with no parameters or results so far.
    pub fn callable(name: impl Into<String>) -> Self {
        let signature = Function::signature(&[], &[]);
        Self { name: name.into(), kind: FunctionKind::Callable, signature, params: Vec::new() }
    }

    /// Adds a parameter of plain data.
    pub fn value(self, ty: Type) -> Self {
        self.param(ty, Param::default())
    }

    /// Adds a parameter that is an address in `space`.
    pub fn pointer(self, space: AddressSpace) -> Self {
        self.param(space.pointer_type(), Param::pointer(space))
    }

    /// Adds a parameter with any attributes.
    pub fn param(mut self, ty: Type, param: Param) -> Self {
        self.signature.params.push(AbiParam::new(ty));
        self.params.push(param);
        self
    }

    /// Adds a result.
    pub fn result(mut self, ty: Type) -> Self {
        self.signature.returns.push(AbiParam::new(ty));
        self
    }

    /// The function whose body `build` writes. `build` starts in the entry block and gets the
    /// parameters. It need not seal its blocks.
    ///
    /// The number given to [`FunctionBuilder::set_srcloc`] becomes the line of an error.
    pub fn define(self, build: impl FnOnce(&mut FunctionBuilder, &[Value])) -> Function {
        let name = UserFuncName::testcase(&self.name);
        let mut body = ir::Function::with_name_signature(name, self.signature);
        let mut context = FunctionBuilderContext::new();
        let mut builder = FunctionBuilder::new(&mut body, &mut context);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        builder.ensure_inserted_block();
        let params = builder.block_params(entry).to_vec();
        build(&mut builder, &params);
        // `finalize` would add only stack maps, and panics where the verifier gives an error.
        builder.seal_all_blocks();

        Function { params: self.params, ..Function::new(self.name, self.kind, body) }
    }
}
