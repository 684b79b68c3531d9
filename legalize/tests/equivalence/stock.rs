//! The stock form, under Cranelift's own interpreter.

use crate::accuracy::{TRANSCENDENTALS, ulps, value};
use crate::harness::{function, list, main_function, module, rounds};
use crate::inputs;
use crate::operations::calls;
use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::types::{I16, I32};
use cranelift_codegen::ir::{self, Type};
use cranelift_interpreter::environment::FunctionStore;
use cranelift_interpreter::interpreter::{Interpreter, InterpreterState};
use cranelift_interpreter::step::ControlFlow;
use halfwave_evaluator::{Datum, Evaluator, Options};
use halfwave_gpu_ir::{Intrinsic, Module};
use halfwave_legalize::Legalizer;
use halfwave_random::Rng;

fn stock(module: &Module) -> ir::Function {
    let mut function = main_function(module).clone();
    Legalizer::default().to_stock_clif(&mut function).unwrap();
    halfwave_gpu_ir::verify_function(module, &function).unwrap();
    function.body
}

fn interpret(body: &ir::Function, args: &[Datum]) -> Vec<Vec<u8>> {
    let typed = args.iter().zip(&body.signature.params);
    let args: Vec<_> = typed
        .map(|(arg, param)| DataValue::read_from_slice_le(&arg.bytes(), param.value_type))
        .collect();
    let state = InterpreterState::default().with_function_store(FunctionStore::from(body));
    let results = Interpreter::new(state)
        .call_by_name("%f", &args)
        .unwrap_or_else(|error| panic!("{error:?}\n{body}"));
    let bytes = |result: &DataValue| {
        let mut bytes = vec![0; result.ty().bytes() as usize];
        result.write_to_slice_le(&mut bytes);
        bytes
    };
    let ControlFlow::Return(results) = results else { panic!("{results:?}\n{body}") };
    results.iter().map(bytes).collect()
}

#[test]
fn every_bf16_intrinsic_gives_the_same_bits() {
    let mut rng = Rng::new(5);
    for &intrinsic in Intrinsic::ALL.iter().filter(|i| i.info().name.starts_with("bf16_")) {
        for (lanes, count) in [(1, 200), (8, 4)] {
            for text in calls(intrinsic, lanes, "", "") {
                let module = module(&text);
                let body = stock(&module);
                let types_of = |params: &[ir::AbiParam]| {
                    params.iter().map(|p| p.value_type).collect::<Vec<Type>>()
                };
                let (params, results) =
                    (types_of(&body.signature.params), types_of(&body.signature.returns));
                // The interpreter has no wider vectors, and none of f16.
                if params
                    .iter()
                    .chain(&results)
                    .any(|ty| ty.is_vector() && *ty != I16.by(8).unwrap())
                {
                    continue;
                }
                let mut reference = Evaluator::new(&module, Options::default());
                for _ in 0..rounds(count) {
                    let args = inputs::arguments(&mut rng, &params);
                    let (expected, actual) =
                        (reference.call("f", &args).unwrap(), interpret(&body, &args));
                    let agrees = expected.iter().zip(&actual).all(|(e, a)| e.allows(a));
                    assert!(
                        agrees,
                        "on {}: expected {}, got {actual:x?}\n{text}\n{body}",
                        list(&args),
                        list(&expected)
                    );
                }
            }
        }
    }
}

#[test]
fn transcendentals_keep_their_bounds() {
    for (name, exact, _) in TRANSCENDENTALS {
        let preamble = format!("fn0 = %bf16_{name}(i16) -> i16");
        let body =
            stock(&module(&function(&[I16], &[I16], &preamble, "v1 = call fn0(v0)\nreturn v1")));
        for bits in (0..=0xffff).step_by(61).chain([0x7f80, 0xff80, 0x8000, 0x3f80]) {
            let x = value(I16, bits);
            let result = &interpret(&body, &[Datum::scalar(I16, bits)])[0];
            let error = ulps(I16, value(I16, Datum::new(result).bits()), exact(x));
            assert!(error <= 0.53, "{name} of {x} errs by {error} ulps");
        }
    }
}

#[test]
fn other_intrinsics_are_refused() {
    let module =
        module(&function(&[], &[I32], "fn0 = %gpu_lane_id() -> i32", "v0 = call fn0()\nreturn v0"));
    let error =
        Legalizer::default().to_stock_clif(&mut main_function(&module).clone()).unwrap_err();
    assert!(error.message().contains("%gpu_lane_id has no stock form"), "{error}");
}
