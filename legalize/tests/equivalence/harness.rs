//! Builds a function from text, and compares it with its legal forms.

use crate::inputs;
use cranelift_codegen::ir::Type;
use halfwave_evaluator::{Datum, Evaluator, OnUndefined, Options, StopKind};
use halfwave_gpu_ir::{Function, Module, parse, print, verify};
use halfwave_legalize::{Capabilities, Legalizer, check};
use halfwave_machine_code::Target;
use halfwave_random::Rng;
use std::fmt::Display;
use std::sync::LazyLock;

pub static TARGETS: LazyLock<[Capabilities; Target::PRIMARY.len()]> =
    LazyLock::new(|| Target::PRIMARY.map(Capabilities::of));

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The text of `%f`, whose parameters are `v0` and so on.
pub fn function(params: &[Type], results: &[Type], preamble: &str, body: &str) -> String {
    let named = list(params.iter().enumerate().map(|(index, ty)| format!("v{index}: {ty}")));
    let (params, results) = (list(params), list(results));
    let arrow = if results.is_empty() { "" } else { "->" };
    format!(
        "function %f({params}) {arrow} {results} {{\n{preamble}\nblock0({named}):\n{body}\n}}\n"
    )
}

pub fn try_module(text: &str) -> halfwave_gpu_ir::Result<Module> {
    let module = parse(text)?;
    verify(&module).map(|()| module)
}

pub fn module(text: &str) -> Module {
    try_module(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// `%f`, which is the first function.
pub fn main_function(module: &Module) -> &Function {
    module.functions.values().next().unwrap()
}

pub fn legalized(module: &Module, capabilities: &Capabilities) -> Module {
    let (mut legal, mut legalizer) = (module.clone(), Legalizer::default());
    let mut functions = legal.functions.values_mut();
    let done = functions.try_for_each(|function| {
        legalizer.legalize(function, capabilities)?;
        check(function, capabilities)
    });
    if let Err(error) = done.and_then(|()| verify(&legal)) {
        panic!("{error}\n{capabilities:?}\n{}", print(module));
    }
    legal
}

/// An evaluator that gives what hardware might.
pub fn hardware(module: &Module, seed: u64) -> Evaluator<'_> {
    let options =
        Options { perturb: Some(seed), on_undefined: OnUndefined::Continue, ..Options::default() };
    Evaluator::new(module, options)
}

/// `count`, times what the environment asks for.
pub fn rounds(count: u64) -> u64 {
    count * std::env::var("HALFWAVE_ROUNDS").map_or(1, |factor| factor.parse().unwrap())
}

/// Compares `%f` with its legal form for each target, on `count` random inputs.
pub fn compare(module: &Module, count: u64) {
    let signature = &main_function(module).body.signature;
    let types: Vec<Type> = signature.params.iter().map(|param| param.value_type).collect();
    compare_on(module, count, |rng| inputs::arguments(rng, &types));
}

pub fn compare_on(module: &Module, count: u64, mut arguments: impl FnMut(&mut Rng) -> Vec<Datum>) {
    let legal = TARGETS.map(|capabilities| legalized(module, &capabilities));
    let mut reference = Evaluator::new(module, Options::default());
    let mut targets: Vec<_> =
        (0..).zip(&legal).map(|(seed, legal)| hardware(legal, seed)).collect();
    let mut rng = Rng::new(count);
    for _ in 0..rounds(count) {
        let args = arguments(&mut rng);
        let expected = reference.call("f", &args);
        for (target, legal) in targets.iter_mut().zip(&legal) {
            let actual = target.call("f", &args);
            let agrees = match (&expected, &actual) {
                (Ok(expected), Ok(actual)) => {
                    expected.iter().zip(actual).all(|(e, a)| e.allows(&a.bytes()))
                }
                (Err(expected), Err(actual)) => [expected.kind, actual.kind] == [StopKind::Trap; 2],
                _ => false,
            };
            let show = |result: &Result<Vec<Datum>, _>| match result {
                Ok(values) => {
                    list(values.iter().map(|value| format!("{value} {:x?}", value.bytes())))
                }
                Err(stop) => format!("{stop}"),
            };
            assert!(
                agrees,
                "on {}: expected {}, got {}\n{}\n{}",
                list(&args),
                show(&expected),
                show(&actual),
                print(module),
                print(legal)
            );
        }
    }
}
