//! Conditions, loops, facts, source locations and `printf`.

use halfwave_isa_amdgpu::cranelift_codegen::ir::SourceLoc;
use halfwave_isa_amdgpu::prelude::*;
use types::{F32, I32, I64};

use crate::support::{compile, kernel, launch, mapping, noise, results, targets};

fn check(module: &Module, words: &[u32], expected: impl Fn(u32) -> u32) {
    for target in targets() {
        let expected = Vec::from_iter(words.iter().map(|&word| expected(word)));
        assert_eq!(results(module, target, words), expected, "{target}");
    }
}

#[test]
fn a_condition_within_a_loop_counts_collatz_steps() {
    let module = mapping(|b, start| {
        let zero = b.ins().iconst(I32, 0);
        let goes_on = |b: &mut FunctionBuilder, [n, _]: [Value; 2]| b.ins().iadd_imm_s(n, -1);
        b.while_loop([start, zero], goes_on, |b, [n, steps]| {
            let is_odd = b.ins().band_imm_u(n, 1);
            let rise = |b: &mut FunctionBuilder| {
                let tripled = b.ins().imul_imm_u(n, 3);
                [b.ins().iadd_imm_u(tripled, 1)]
            };
            let [next] = b.if_else(is_odd, rise, |b| [b.ins().ushr_imm_u(n, 1)]);
            [next, b.ins().iadd_imm_u(steps, 1)]
        })[1]
    });
    let next = |&n: &u32| (n != 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    check(&module, &Vec::from_iter(1..=64), |n| {
        std::iter::successors(Some(n), next).count() as u32 - 1
    });
}

#[test]
fn a_range_may_be_empty_or_end_at_the_largest_integer() {
    for (first, end) in [(-40, 7), (i32::MAX - 63, i32::MAX)] {
        let module = mapping(|b, start| {
            let zero = b.ins().iconst(I32, 0);
            b.for_range(start, end, 3, [zero], |b, index, [sum]| [b.ins().iadd(sum, index)])[0]
        });
        let starts = Vec::from_iter((first..=first + 63).map(i32::cast_unsigned));
        let sum = |start: u32| (start.cast_signed()..end).step_by(3).fold(0, i32::wrapping_add);
        check(&module, &starts, |start| sum(start).cast_unsigned());
    }
}

#[test]
fn a_body_may_set_variables_and_return() {
    let module = mapping(|b, word| {
        let (count, zero) = (b.declare_var(I32), b.ins().iconst(I32, 0));
        b.def_var(count, zero);
        let is_odd = b.ins().band_imm_u(word, 1);
        b.if_then(is_odd, |b| _ = b.ins().return_(&[]));
        b.for_range(0, 32, 1, [], |b, bit, nothing| {
            let shifted = b.ins().ushr(word, bit);
            let is_set = b.ins().band_imm_u(shifted, 1);
            b.if_then(is_set, |b| {
                let old = b.use_var(count);
                let new = b.ins().iadd_imm_u(old, 1);
                b.def_var(count, new);
            });
            nothing
        });
        b.use_var(count)
    });
    check(&module, &noise(64), |word| if word % 2 == 1 { word } else { word.count_ones() });
}

#[test]
fn facts_reach_only_the_instructions_that_they_are_given_for() {
    let exact_divisions = |promised: usize| {
        let prototype = Prototype::callable("f").value(F32).value(F32).value(F32).result(F32);
        let function = prototype.define(|b, params| {
            let flags = if promised > 0 { Flags::FAST } else { Flags::NONE };
            let first = b.with_facts(flags, |b| b.ins().fdiv(params[0], params[1]));
            let second = b.ins().fdiv(params[2], first);
            let second = if promised > 1 { b.promise(second, Flags::FAST) } else { second };
            b.ins().return_(&[second]);
        });
        compile(function.into(), Target::GFX1100).assembly().matches("v_div_fixup").count()
    };
    assert_eq!([0, 1, 2].map(exact_divisions), [2, 1, 0]);
}

#[test]
fn a_wrapped_function_keeps_its_source_locations() {
    let built = Prototype::callable("f").value(I32).define(|b, params| {
        b.set_srcloc(SourceLoc::new(41));
        b.ins().fneg(params[0]);
        b.ins().return_(&[]);
    });
    let wrapped = Function::new("f", built.kind, built.body);
    let error =
        Compiler::new(Target::GFX942, Options::default()).compile(wrapped.into()).err().unwrap();
    assert_eq!(error.location().map(|location| location.line), Some(41));
}

#[test]
fn printf_prints_for_each_active_work_item() {
    let module = kernel(|b, _| {
        let id = b.workitem_id_x();
        let prints = b.ins().icmp_imm_u(IntCC::UnsignedLessThan, id, 2);
        b.if_then(prints, |b| {
            let (negative, float) = (b.ins().iadd_imm_s(id, -5), b.ins().fcvt_from_uint(F32, id));
            let (wide, narrow) = (b.ins().iconst(I64, 1 << 40), b.bf16_const(1.5));
            b.printf("%d, %.1f, %x: %g%%\n", &[negative, float, wide, narrow]);
        });
    });
    for target in targets() {
        let printed = launch(&compile(module.clone(), target), [1, 64], 1, &[0]).printed;
        assert_eq!(printed, "-5, 0.0, 10000000000: 1.5%\n-4, 1.0, 10000000000: 1.5%\n", "{target}");
    }
}
