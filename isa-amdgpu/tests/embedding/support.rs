//! Builds a kernel from a closure, and runs it on words.

use halfwave_isa_amdgpu::Compiled;
use halfwave_isa_amdgpu::prelude::*;
use halfwave_simulator::{
    self as simulator, Argument, Arguments, Device, Dispatch, Program, Warning, check,
};

pub const GLOBAL: AddressSpace = AddressSpace::Global;
pub const LDS: AddressSpace = AddressSpace::Lds;

pub fn compile(module: Module, target: Target) -> Compiled {
    Compiler::new(target, Options { validate: true, ..Options::default() }).compile(module).unwrap()
}

/// One of each generation and wave size.
pub fn targets() -> impl Iterator<Item = Target> {
    let names = ["hawaii", "gfx942", "gfx1030", "gfx1100", "gfx1100:wavefrontsize64+", "gfx1201"];
    names.into_iter().map(|name| name.parse().unwrap())
}

/// The kernel `k(words)`, with 1 KiB of LDS called `tile`. `build` gets `words`.
pub fn kernel(build: impl FnOnce(&mut FunctionBuilder, Value)) -> Module {
    let kernel = Prototype::kernel("k", Kernel::default()).pointer(GLOBAL).define(|b, params| {
        build(b, params[0]);
        b.ins().return_(&[]);
    });
    let mut module = Module::from(kernel);
    module.add_global(Global::new("tile", LDS, 1024, 16));
    module
}

/// The kernel that replaces each work-item's word by what `map` makes of it.
pub fn mapping(map: impl FnOnce(&mut FunctionBuilder, Value) -> Value) -> Module {
    kernel(|b, words| {
        let i = b.global_id_x();
        let word = b.load_element(GLOBAL, types::I32, words, i);
        let result = map(b, word);
        b.store_element(GLOBAL, result, words, i);
    })
}

pub struct Outcome {
    pub words: Vec<u32>,
    pub printed: String,
    pub warnings: Vec<Warning>,
}

pub fn launch(
    compiled: &Compiled,
    [workgroups, size]: [u32; 2],
    seed: u64,
    words: &[u32],
) -> Outcome {
    let program = Program::load(compiled.code_object()).unwrap();
    assert!(check::check(program.code_object()).is_empty());
    let options = simulator::Options { seed, perturb: true, sanitize: true, ..Default::default() };
    let mut device = Device::new(&program, options);
    let buffer = device.allocate(&Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())));
    let dispatch = Dispatch {
        kernel: "k",
        workgroups: [workgroups, 1, 1],
        workgroup_size: [size, 1, 1],
        dynamic_lds: 0,
        arguments: Arguments::Typed(&[Argument::Pointer(buffer)]),
    };
    device.dispatch(&dispatch).unwrap();
    let (words, _) = device.read(buffer, 4 * words.len()).unwrap().as_chunks();
    let words = words.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    Outcome { words, printed: device.take_printed().stdout, warnings: device.take_warnings() }
}

/// The words after a work-item has run for each, in workgroups of 64.
pub fn results(module: &Module, target: Target, words: &[u32]) -> Vec<u32> {
    let outcome = launch(&compile(module.clone(), target), [words.len() as u32 / 64, 64], 1, words);
    assert_eq!(outcome.warnings, []);
    outcome.words
}

/// Seeded noise.
pub fn noise(count: usize) -> Vec<u32> {
    let step = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(1 << 40), step)
        .skip(1)
        .map(|state| (state >> 32) as u32)
        .take(count)
        .collect()
}
