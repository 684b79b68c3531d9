//! A function: a stock CLIF body and the side table that makes it a GPU function.

use crate::frontend::take_notes;
use crate::{
    AddressSpace, Error, Facts, FloatMode, FunctionId, GlobalId, Intrinsic, Linkage, Services,
    constant,
};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{
    self, AbiParam, ExtFuncData, ExternalName, FuncRef, GlobalValue, GlobalValueData, Inst,
    InstructionData, Signature, Type, Value,
};
use cranelift_codegen::isa::CallConv;

/// A kernel or a callable function.
#[derive(Clone, Debug)]
pub struct Function {
    /// The symbol's name, which may be any text.
    pub name: String,
    /// How it is entered.
    pub kind: FunctionKind,
    /// Who can name it.
    pub linkage: Linkage,
    /// Whether calls of it are inlined.
    pub inlining: Inlining,
    /// What its address is a multiple of: a power of two. The target may align it further.
    pub align: u32,
    /// The floating-point mode that it runs in.
    pub float_mode: FloatMode,
    /// Whether its float arithmetic keeps its place among all effects, so that it obeys a mode which
    /// the program changes. It is not inlined into a function that is not strict.
    pub is_strict: bool,
    /// One entry for each parameter of the body's signature.
    pub params: Vec<Param>,
    /// For each result of a shader, whether it is returned in scalar registers.
    pub scalar_results: Vec<bool>,
    /// The code.
    pub body: ir::Function,
    /// What each of the body's function references stands for.
    pub callees: SecondaryMap<FuncRef, Callee>,
    /// The variable that each of the body's symbols stands for.
    pub globals: SecondaryMap<GlobalValue, Option<GlobalId>>,
    /// What is promised about each instruction.
    pub facts: SecondaryMap<Inst, Facts>,
    /// The input line of each instruction, or 0.
    pub lines: SecondaryMap<Inst, u32>,
    /// The input line of the function's header, or 0.
    pub line: u32,
    /// The formats that it prints with, until [`Module::link`](crate::Module::link) takes them.
    pub printf_formats: Vec<String>,
    /// The first misuse of the builder, which the verifier reports.
    pub mistake: Option<Error>,
}

/// How a function is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// By a dispatch from the host.
    Kernel(Kernel),
    /// By a call, with LLVM's convention.
    Callable,
    /// With the argument and result convention of `amdgpu_ps`.
    Shader,
}

/// What is known about a kernel's launches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The only workgroup size that it is launched with, if there is one.
    pub workgroup_size: Option<[u32; 3]>,
    /// The most work-items in a workgroup.
    pub max_workgroup_size: u32,
    /// The fewest waves that must fit on a SIMD, which bounds the registers.
    pub min_waves_per_eu: u32,
    /// The most waves that may share a SIMD. The registers that more would take are its own.
    pub max_waves_per_eu: u32,
    /// Every workgroup is whole, so the runtime must refuse a grid that ends in part of one.
    pub uniform_workgroups: bool,
    /// Each workgroup stays on one compute unit, even where it could spread over two.
    pub cumode: bool,
    /// A promise that neither it nor its callees read the hidden arguments of these.
    pub unused_services: Services,
}

impl Kernel {
    /// The most work-items that the hardware puts in a workgroup.
    pub const WORKGROUP_LIMIT: u32 = 1024;

    /// A kernel that is always launched with workgroups of `size`.
    pub fn with_workgroup_size(size: [u32; 3]) -> Self {
        let mut kernel = Self::default();
        kernel.set_workgroup_size(size);
        kernel
    }

    /// Promises that every launch has workgroups of `size`.
    pub fn set_workgroup_size(&mut self, size: [u32; 3]) {
        self.workgroup_size = Some(size);
        self.max_workgroup_size = size.into_iter().fold(1, u32::saturating_mul);
    }

    /// The most work-items along `axis`.
    pub fn extent(&self, axis: usize) -> u32 {
        self.workgroup_size.map_or(self.max_workgroup_size, |size| size[axis])
    }
}

impl Default for Kernel {
    fn default() -> Self {
        Self {
            workgroup_size: None,
            max_workgroup_size: Self::WORKGROUP_LIMIT,
            min_waves_per_eu: 1,
            max_waves_per_eu: u32::MAX,
            uniform_workgroups: false,
            cumode: false,
            unused_services: Services::default(),
        }
    }
}

/// Whether calls of a function are inlined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    /// Where it pays.
    #[default]
    Auto,
    /// Unless the function is recursive.
    Always,
    /// Never.
    Never,
}

/// What is known about a parameter beyond its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Param {
    /// What the value is.
    pub kind: ParamKind,
    /// It is the same in every lane, and is passed in scalar registers.
    pub inreg: bool,
    /// While the function runs, memory that is written is reached through this pointer only, or
    /// not through it at all.
    pub noalias: bool,
    /// The function writes nothing through this pointer.
    pub readonly: bool,
    /// Log2 of the pointer's alignment.
    pub align_log2: u8,
}

/// What a parameter's value is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ParamKind {
    /// Plain data.
    #[default]
    Value,
    /// An address.
    Pointer(AddressSpace),
    /// The address, in constant memory, of a kernel argument of this many bytes.
    ByReference(u32),
}

impl Param {
    /// A pointer into `space`.
    pub fn pointer(space: AddressSpace) -> Self {
        Self { kind: ParamKind::Pointer(space), ..Self::default() }
    }
}

/// What a function reference stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Callee {
    /// Only a name so far; see [`Module::link`](crate::Module::link).
    #[default]
    Unresolved,
    /// An operation of the GPU.
    Intrinsic(Intrinsic),
    /// A function of the module.
    Function(FunctionId),
}

impl Function {
    /// An exported function with default attributes. References to intrinsics are resolved, source
    /// locations become lines, and what the builder has noted becomes the side table.
    pub fn new(name: impl Into<String>, kind: FunctionKind, body: ir::Function) -> Self {
        let mut callees = SecondaryMap::new();
        for (reference, data) in body.dfg.ext_funcs.iter() {
            if let Some(intrinsic) = Intrinsic::of(&data.name) {
                callees[reference] = Callee::Intrinsic(intrinsic);
            }
        }
        let mut lines = SecondaryMap::new();
        for inst in body.srclocs.keys().filter(|&inst| !body.srcloc(inst).is_default()) {
            lines[inst] = body.srcloc(inst).bits();
        }
        let mut function = Self {
            name: name.into(),
            kind,
            linkage: Linkage::Export,
            inlining: Inlining::Auto,
            align: 1,
            float_mode: FloatMode::default_for(kind),
            is_strict: false,
            params: vec![Param::default(); body.signature.params.len()],
            scalar_results: vec![false; body.signature.returns.len()],
            body,
            callees,
            globals: SecondaryMap::new(),
            facts: SecondaryMap::new(),
            lines,
            line: 0,
            printf_formats: Vec::new(),
            mistake: None,
        };
        take_notes(&mut function);
        function
    }

    /// A signature in the one calling convention that halfwave has.
    pub fn signature(params: &[Type], results: &[Type]) -> Signature {
        let abi = |types: &[Type]| types.iter().map(|&ty| AbiParam::new(ty)).collect();
        Signature { params: abi(params), returns: abi(results), call_conv: CallConv::Fast }
    }

    /// The kernel's attributes, if this is one.
    pub fn kernel(&self) -> Option<&Kernel> {
        match &self.kind {
            FunctionKind::Kernel(kernel) => Some(kernel),
            _ => None,
        }
    }

    /// The intrinsic that `inst` calls, if any.
    #[inline]
    pub fn intrinsic(&self, inst: Inst) -> Option<Intrinsic> {
        match self.body.dfg.insts[inst] {
            InstructionData::Call { func_ref, .. } => match self.callees[func_ref] {
                Callee::Intrinsic(intrinsic) => Some(intrinsic),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether it has a reference to `intrinsic`.
    pub fn names(&self, intrinsic: Intrinsic) -> bool {
        self.callees.values().any(|&callee| callee == Callee::Intrinsic(intrinsic))
    }

    /// Its first ballot that gives a `ty`.
    pub fn ballot(&self, ty: Type) -> Option<Inst> {
        let (layout, dfg) = (&self.body.layout, &self.body.dfg);
        let blocks = self.names(Intrinsic::Ballot).then(|| layout.blocks())?;
        blocks.flat_map(|block| layout.block_insts(block)).find(|&inst| {
            self.intrinsic(inst) == Some(Intrinsic::Ballot)
                && dfg.value_type(dfg.first_result(inst)) == ty
        })
    }

    /// The bits of `value`, zero-extended, if it is a scalar constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        let dfg = &self.body.dfg;
        constant::bits(&dfg.insts[dfg.value_def(value).inst()?])
    }

    /// The reference to `intrinsic` with these types, which is made on first use.
    pub fn import_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        params: &[Type],
        results: &[Type],
    ) -> FuncRef {
        let callee = Callee::Intrinsic(intrinsic);
        let known = self.callees.iter().find(|&(reference, &other)| {
            other == callee && has_types(&self.body, reference, params, results)
        });
        known.map(|(reference, _)| reference).unwrap_or_else(|| {
            self.import(callee, intrinsic.info().name, Self::signature(params, results))
        })
    }

    /// A new reference to a function of the module.
    pub fn import_function(&mut self, id: FunctionId, signature: Signature) -> FuncRef {
        self.import(Callee::Function(id), "", signature)
    }

    /// A new reference to a variable of the module, for `symbol_value`.
    pub fn import_global(&mut self, id: GlobalId) -> GlobalValue {
        let reference = self.body.create_global_value(symbol(""));
        self.globals[reference] = Some(id);
        reference
    }

    fn import(&mut self, callee: Callee, name: &str, signature: Signature) -> FuncRef {
        let reference = import_by_name(&mut self.body, name, signature);
        self.callees[reference] = callee;
        reference
    }

    pub(crate) fn is_linked(&self) -> bool {
        self.body.dfg.ext_funcs.keys().all(|callee| self.callees[callee] != Callee::Unresolved)
            && self.body.global_values.keys().all(|global| self.globals[global].is_some())
    }

    /// Places `error` at this function, unless it has a closer place.
    pub fn locate(&self, error: Error) -> Error {
        error.at_line(self.line).in_function(&self.name)
    }

    /// Places `error` at `inst`.
    pub fn locate_at(&self, inst: Inst, error: Error) -> Error {
        self.locate(error.at_line(self.lines[inst]).at_instruction(|| self.describe(inst)))
    }

    /// Unlike Cranelift's printer, this cannot panic on an instruction that is malformed.
    fn describe(&self, inst: Inst) -> String {
        let dfg = &self.body.dfg;
        let results: Vec<_> = dfg.inst_results(inst).iter().map(Value::to_string).collect();
        let operation = match self.intrinsic(inst) {
            Some(intrinsic) => format!("%{}", intrinsic.info().name),
            None => dfg.insts[inst].opcode().to_string(),
        };
        if results.is_empty() { operation } else { format!("{} = {operation}", results.join(", ")) }
    }
}

pub(crate) fn import_by_name(body: &mut ir::Function, name: &str, signature: Signature) -> FuncRef {
    let signature = body.import_signature(signature);
    let name = ExternalName::testcase(name);
    body.import_function(ExtFuncData { name, signature, colocated: false, patchable: false })
}

pub(crate) fn symbol(name: &str) -> GlobalValueData {
    let name = ExternalName::testcase(name);
    GlobalValueData::Symbol { name, offset: 0.into(), colocated: true, tls: false }
}

pub(crate) fn has_types(
    body: &ir::Function,
    callee: FuncRef,
    params: &[Type],
    results: &[Type],
) -> bool {
    let same = |abi: &[AbiParam], types: &[Type]| abi.iter().map(|p| &p.value_type).eq(types);
    let signature = &body.dfg.signatures[body.dfg.ext_funcs[callee].signature];
    same(&signature.params, params) && same(&signature.returns, results)
}
