//! The public API, used as an embedder uses it.

#[path = "../../examples/axpy_relu.rs"]
#[expect(dead_code, reason = "the example's `main` writes a file")]
mod example;
mod malformed;
mod math;
#[path = "../../examples/matmul.rs"]
mod matmul;
mod matrices;
mod mistakes;
mod sanitizer;
mod structure;
mod support;
mod waves;

use half::bf16;
use halfwave_isa_amdgpu::gpu_ir::{self, FunctionKind, Inlining, Linkage};
use halfwave_isa_amdgpu::prelude::*;
use halfwave_isa_amdgpu::{ArgumentKind, BufferSpace, Compiled, ErrorKind, Triple, to_stock_clif};
use halfwave_machine_code::Processor;
use halfwave_simulator::{Argument, Arguments, Device, Dispatch, Program, check};
use support::compile;

/// Runs the kernel `name` on `x`, `y` and the other arguments, in workgroups of 64, and gives `y`.
fn run(compiled: &Compiled, name: &str, [x, y]: [&[bf16]; 2], rest: &[Argument]) -> Vec<bf16> {
    let program = Program::load(compiled.code_object()).unwrap();
    assert!(check::check(program.code_object()).is_empty());
    let mut device = Device::new(&program, Default::default());
    let buffers = [x, y].map(|values| {
        device.allocate(&values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
    });
    let dispatch = Dispatch {
        kernel: name,
        workgroups: [y.len().div_ceil(64) as u32, 1, 1],
        workgroup_size: [64, 1, 1],
        dynamic_lds: 0,
        arguments: Arguments::Typed(&[&buffers.map(Argument::Pointer), rest].concat()),
    };
    device.dispatch(&dispatch).unwrap();
    let (halves, _) = device.read(buffers[1], 2 * y.len()).unwrap().as_chunks();
    halves.iter().map(|&bytes| bf16::from_le_bytes(bytes)).collect()
}

/// Multiples of 1/4 below 32, so that f32 holds their products and sums exactly.
fn inputs(count: usize, step: usize) -> Vec<bf16> {
    (0..count).map(|i| bf16::from_f32((i * step % 251) as f32 / 4.0 - 31.0)).collect()
}

#[test]
fn the_manuals_kernel_runs_right_on_every_processor() {
    let (x, y, a, n) = (inputs(200, 7), inputs(200, 13), 1.3_f32, 190);
    let scale = bf16::from_f32(a).to_f32();
    let mut expected = y.clone();
    for i in 0..n {
        expected[i] = bf16::from_f32((scale * x[i].to_f32() + y[i].to_f32()).max(0.0));
    }
    for target in Processor::ALL.map(Target::new) {
        let compiled = compile(example::axpy_relu().into(), target);
        let scalars = [Argument::F32(a), Argument::I32(n as i32)];
        assert_eq!(run(&compiled, "axpy_relu", [&x, &y], &scalars), expected, "{target}");
    }
}

#[test]
fn the_manual_quotes_the_whole_example() {
    let manual = include_str!(concat!("../../", env!("CARGO_PKG_README"))).replace("\r\n", "\n");
    let example = include_str!("../../examples/axpy_relu.rs").replace("\r\n", "\n");
    assert!(manual.contains(&example));
    assert!(example.lines().count() <= 40);
}

/// `y[i] = square(x[63 - i])` within each workgroup, through LDS and a call.
fn mirror(name: &str, callee: &str) -> Function {
    let (global, lds) = (AddressSpace::Global, AddressSpace::Lds);
    Prototype::kernel(name, Kernel::default()).pointer(global).pointer(global).define(
        |b, params| {
            let (i, lane, tile) = (b.global_id_x(), b.workitem_id_x(), b.address_of("tile", lds));
            let element = b.load_element(global, types::I16, params[0], i);
            b.store_element(lds, element, tile, lane);
            b.barrier();
            let opposite = b.ins().bxor_imm_u(lane, 63);
            let element = b.load_element(lds, types::I16, tile, opposite);
            let call = b.call_function(callee, &[element], &[types::I16]);
            b.store_element(global, b.inst_results(call)[0], params[1], i);
            b.ins().return_(&[]);
        },
    )
}

fn square(name: &str) -> Function {
    Prototype::callable(name).value(types::I16).result(types::I16).define(|b, params| {
        let product = b.bf16_mul(params[0], params[0]);
        b.ins().return_(&[product]);
    })
}

fn mirrors(count: usize) -> Module {
    let callee = "carré \"x\"\n";
    let kernels = (0..count).map(|number| mirror(&format!("mirror{number}"), callee));
    let mut module: Module = kernels.collect();
    let (inlining, linkage) = (Inlining::Never, Linkage::Internal);
    module.add_function(Function { inlining, linkage, ..square(callee) });
    module.add_global(Global::new("tile", AddressSpace::Lds, 128, 2));
    module
}

#[test]
fn variables_and_functions_are_found_by_name() {
    let x = inputs(128, 5);
    let expected: Vec<_> = (0..x.len()).map(|i| x[i ^ 63] * x[i ^ 63]).collect();
    for target in Target::PRIMARY {
        assert_eq!(run(&compile(mirrors(1), target), "mirror0", [&x, &x], &[]), expected);
    }
}

#[test]
fn a_kernel_reports_its_arguments_and_resources() {
    let triple: Triple = "amdgcn-amd-amdhsa".parse().unwrap();
    let target = Target::from_triple(&triple, "gfx942:xnack-").unwrap();
    let mut module = mirrors(1);
    module.add_function(example::axpy_relu());
    let compiled = compile(module, target);
    let axpy = compiled.function("axpy_relu").unwrap();
    let layout: Vec<_> = axpy.arguments.iter().map(|a| (a.offset, a.size)).collect();
    assert_eq!(layout, [(0, 8), (8, 8), (16, 4), (20, 4)]);
    assert_eq!(axpy.arguments[1].kind, ArgumentKind::GlobalBuffer(BufferSpace::Global));
    assert_eq!((axpy.lds_bytes, axpy.scratch_bytes, axpy.occupancy), (0, 0, 8));
    assert_eq!(compiled.function("mirror0").unwrap().lds_bytes, 128);
}

#[test]
fn scalars_that_live_across_a_call_cost_no_waves() {
    for target in [Target::GFX900, Target::GFX942] {
        let compiled = compile(mirrors(1), target);
        let kernel = compiled.function("mirror0").unwrap();
        assert!(kernel.occupancy >= 8 && kernel.sgprs <= 64, "{kernel:?}");
    }
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_earlier_modules() {
    for target in Target::PRIMARY {
        let alone = Compiler::new(target, Options::default()).compile(mirrors(100)).unwrap();
        let mut compiler = Compiler::new(target, Options { threads: 4, ..Options::default() });
        compiler.compile(example::axpy_relu().into()).unwrap();
        compiler.compile(malformed::f128_division().into()).unwrap_err();
        // This moves the compiler to another thread, so it needs `Send`.
        let worker = std::thread::spawn(move || compiler.compile(mirrors(100)));
        assert!(worker.join().unwrap().unwrap().code_object() == alone.code_object());
    }
}

#[test]
fn a_built_module_compiles_the_same_from_its_text() {
    let mut module = mirrors(1);
    module.link().unwrap();
    let reread = gpu_ir::parse(&gpu_ir::print(&module)).unwrap();
    let [built, reread] = [module, reread].map(|module| compile(module, Target::GFX1100));
    assert_eq!(built.assembly(), reread.assembly());
}

#[test]
fn a_shader_may_use_every_argument_by_halves() {
    const ARGUMENTS: usize = 136;
    let add = |prototype: Prototype, _| prototype.value(types::I32).result(types::I16);
    let sums = (0..ARGUMENTS).fold(Prototype::callable("sums"), add).define(|b, params| {
        let sum = |&word| {
            let (low, high) = b.ins().isplit(word);
            b.ins().iadd(low, high)
        };
        let sums: Vec<Value> = params.iter().map(sum).collect();
        b.ins().return_(&sums);
    });
    let compiled = compile(Function { kind: FunctionKind::Shader, ..sums }.into(), Target::GFX1100);
    assert_eq!(compiled.assembly().matches("v_add_nc_u16").count(), ARGUMENTS);
}

#[test]
fn only_bf16_has_a_stock_form() {
    let stock = gpu_ir::print(&to_stock_clif(square("square").into()).unwrap());
    assert!(stock.contains("fmul") && !stock.contains("call"), "{stock}");
    let refusal = to_stock_clif(example::axpy_relu().into()).unwrap_err();
    assert_eq!((refusal.kind(), refusal.function()), (ErrorKind::Unsupported, Some("axpy_relu")));
}
