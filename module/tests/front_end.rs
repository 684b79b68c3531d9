//! A front end that knows only Cranelift and `cranelift-module` compiles a kernel through halfwave.

use cranelift_module::{DataDescription, Linkage, Module, ModuleError};
use halfwave_module::isa_amdgpu::Target;
use halfwave_module::{AmdgpuModule, LDS_SECTION};
use halfwave_simulator::{Argument, Arguments, Device, Dispatch, Options, Program};

mod front_end {
    use cranelift_codegen::ir::types::{I32, I64};
    use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Type, Value};
    use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
    use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module};

    pub fn declare(
        module: &mut dyn Module,
        name: &str,
        linkage: Linkage,
        types: [&[Type]; 2],
    ) -> FuncId {
        let mut signature = module.make_signature();
        [signature.params, signature.returns] =
            types.map(|it| it.iter().map(|&ty| AbiParam::new(ty)).collect());
        module.declare_function(name, linkage, &signature).unwrap()
    }

    pub fn define(
        module: &mut dyn Module,
        id: FuncId,
        build: impl FnOnce(&mut dyn Module, &mut FunctionBuilder, &[Value]) -> Vec<Value>,
    ) {
        let (mut context, mut tables) = (module.make_context(), FunctionBuilderContext::new());
        context.func.signature = module.declarations().get_function_decl(id).signature.clone();
        let mut b = FunctionBuilder::new(&mut context.func, &mut tables);
        let entry = b.create_block();
        b.append_block_params_for_function_params(entry);
        b.switch_to_block(entry);
        let params = b.block_params(entry).to_vec();
        let results = build(module, &mut b, &params);
        b.ins().return_(&results);
        b.seal_all_blocks();
        b.finalize(module.target_config());
        module.define_function(id, &mut context).unwrap();
    }

    pub fn call(
        module: &mut dyn Module,
        b: &mut FunctionBuilder,
        id: FuncId,
        args: &[Value],
    ) -> Option<Value> {
        let callee = module.declare_func_in_func(id, b.func);
        let call = b.ins().call(callee, args);
        b.inst_results(call).first().copied()
    }

    fn data(
        module: &mut dyn Module,
        name: &str,
        writable: bool,
        fill: impl FnOnce(&mut DataDescription),
    ) -> DataId {
        let (id, mut description) = (
            module.declare_data(name, Linkage::Local, writable, false).unwrap(),
            DataDescription::new(),
        );
        fill(&mut description);
        module.define_data(id, &description).unwrap();
        id
    }

    fn word(b: &mut FunctionBuilder, array: Value, index: Value) -> Value {
        let index = b.ins().uextend(I64, index);
        let offset = b.ins().imul_imm_u(index, 4);
        b.ins().iadd(array, offset)
    }

    /// `mirror(out)`: `out[i] = square(table[127 - i])`, with `table[i] = i + 1`. The table is found
    /// through a pointer in data, and copied by `memcpy` to memory in `shared_section`.
    pub fn mirror(module: &mut dyn Module, shared_section: &str) {
        let table = data(module, "table", false, |it| {
            it.define((1..=128).flat_map(u32::to_le_bytes).collect())
        });
        let mut description = DataDescription::new();
        description.define_zeroinit(8);
        let target = module.declare_data_in_data(table, &mut description);
        description.write_data_addr(0, target, 0);
        let pointer = data(module, "pointer", true, |it| *it = description);
        let tile = data(module, "tile", true, |it| {
            it.define_zeroinit(512);
            it.set_custom_section(shared_section);
        });
        let id = declare(module, "gpu_workitem_id_x", Linkage::Import, [&[], &[I32]]);
        let barrier = declare(module, "gpu_barrier", Linkage::Import, [&[], &[]]);
        let square = declare(module, "square", Linkage::Local, [&[I32], &[I32]]);
        let pointer_type = module.target_config().pointer_type();
        let kernel = declare(module, "mirror", Linkage::Export, [&[pointer_type], &[]]);
        define(module, kernel, |module, b, params| {
            let flags = MemFlagsData::trusted();
            let [pointer, tile] = [pointer, tile].map(|id| {
                let symbol = module.declare_data_in_func(id, b.func);
                b.ins().symbol_value(I64, symbol)
            });
            let (table, i) =
                (b.ins().load(I64, flags, pointer, 0), call(module, b, id, &[]).unwrap());
            let (to, from, size) = (word(b, tile, i), word(b, table, i), b.ins().iconst(I64, 4));
            b.call_memcpy(module.target_config(), to, from, size);
            call(module, b, barrier, &[]);
            let opposite = b.ins().bxor_imm_u(i, 127);
            let (from, to) = (word(b, tile, opposite), word(b, params[0], i));
            let element = b.ins().load(I32, flags, from, 0);
            let squared = call(module, b, square, &[element]).unwrap();
            b.ins().store(flags, squared, to, 0);
            vec![]
        });
        define(module, square, |_, b, params| vec![b.ins().imul(params[0], params[0])]);
    }
}

#[test]
fn its_kernel_runs_right() {
    let expected = Vec::from_iter((1..=128u32).rev().flat_map(|n| (n * n).to_le_bytes()));
    for target in Target::PRIMARY {
        let mut module = AmdgpuModule::new(target);
        front_end::mirror(&mut module, LDS_SECTION);
        let program = Program::load(module.finish().unwrap().code_object()).unwrap();
        let mut device = Device::new(&program, Options { sanitize: true, ..Options::default() });
        let out = device.allocate_junk(512);
        let dispatch = Dispatch {
            kernel: "mirror",
            workgroups: [1, 1, 1],
            workgroup_size: [128, 1, 1],
            dynamic_lds: 0,
            arguments: Arguments::Typed(&[Argument::Pointer(out)]),
        };
        device.dispatch(&dispatch).unwrap();
        assert_eq!(device.read(out, 512).unwrap(), expected, "{target}");
        assert_eq!(device.take_warnings(), []);
    }
}

#[test]
fn an_import_that_nothing_defines_is_named() {
    let mut module = AmdgpuModule::new(Target::GFX942);
    let puts = front_end::declare(&mut module, "puts", Linkage::Import, [&[], &[]]);
    let main = front_end::declare(&mut module, "main", Linkage::Export, [&[], &[]]);
    front_end::define(&mut module, main, |module, b, _| {
        Vec::from_iter(front_end::call(module, b, puts, &[]))
    });
    let error = module.finish().err().unwrap();
    assert!(error.message().contains("puts") && error.function() == Some("main"), "{error}");
}

#[test]
fn data_is_defined_once_and_not_for_each_thread() {
    let (mut module, mut zeros) = (AmdgpuModule::new(Target::GFX942), DataDescription::new());
    zeros.define_zeroinit(4);
    let [plain, local] = [false, true].map(|tls| module.declare_anonymous_data(true, tls).unwrap());
    module.define_data(plain, &zeros).unwrap();
    assert!(matches!(module.define_data(plain, &zeros), Err(ModuleError::DuplicateDefinition(_))));
    assert!(module.define_data(local, &zeros).unwrap_err().to_string().contains("thread-local"));
}
