//! The simulator finds bugs in kernels, names their lines, and passes the same kernels once mended.

use halfwave_isa_amdgpu::cranelift_codegen::ir::{AtomicRmwOp, SourceLoc};
use halfwave_isa_amdgpu::prelude::*;
use halfwave_simulator::{Location, Warning};
use types::{I16, I32};

use crate::support::{GLOBAL, LDS, kernel, launch, noise, targets};

/// Holds the warnings, as their kinds and lines, to `expected` in either order of the waves.
#[track_caller]
fn check(
    expected: &[(&str, [u32; 2])],
    grid: [u32; 2],
    build: impl FnOnce(&mut FunctionBuilder, Value),
) {
    let module = kernel(build);
    let line = |at: &Location| at.source.as_ref().map_or(0, |source| source.line);
    let summary = |warning: &Warning| {
        let (kind, mut lines) = match warning {
            Warning::Race { accesses, .. } => ("race", accesses.each_ref().map(|(_, at)| line(at))),
            Warning::Barrier { waits, other } => ("barrier", [line(waits), line(other)]),
            Warning::Uninitialized { at, .. } => ("junk", [line(at); 2]),
        };
        lines.sort_unstable();
        (kind, lines)
    };
    for (target, seed) in targets().flat_map(|target| [(target, 0), (target, 1)]) {
        let options = Options { line_table: true, ..Options::default() };
        let compiled = Compiler::new(target, options).compile(module.clone()).unwrap();
        let warnings = launch(&compiled, grid, seed, &noise(512)).warnings;
        assert_eq!(
            Vec::from_iter(warnings.iter().map(summary)),
            expected,
            "{target}: {warnings:#?}"
        );
    }
}

fn on_line<'b, 'f>(b: &'b mut FunctionBuilder<'f>, line: u32) -> &'b mut FunctionBuilder<'f> {
    b.set_srcloc(SourceLoc::new(line));
    b
}

#[test]
fn an_exchange_through_lds_needs_a_barrier_on_each_side() {
    for (missing, expected) in [(0, &[][..]), (1, &[("race", [1, 2])]), (2, &[("race", [2, 3])])] {
        check(expected, [1, 128], |b, words| {
            let (tile, i) = (b.address_of("tile", LDS), b.workitem_id_x());
            let barrier =
                |b: &mut FunctionBuilder, number| (number != missing).then(|| b.barrier());
            let (opposite, own) =
                (b.ins().bxor_imm_u(i, 127), b.load_element(GLOBAL, I32, words, i));
            b.store_element(LDS, i, tile, i);
            b.barrier();
            on_line(b, 1).store_element(LDS, own, tile, i);
            barrier(b, 1);
            let first = on_line(b, 2).load_element(LDS, I32, tile, opposite);
            barrier(b, 2);
            let next = b.ins().iadd_imm_u(own, 1);
            on_line(b, 3).store_element(LDS, next, tile, i);
            on_line(b, 4).store_element(GLOBAL, first, words, i);
        });
    }
}

#[test]
fn workgroups_must_add_to_a_total_atomically() {
    check(&[("race", [1, 2])], [2, 1], |b, words| {
        let flags = b.aligned_in(GLOBAL);
        let total = on_line(b, 1).ins().load(I32, flags, words, 0);
        let total = b.ins().iadd_imm_u(total, 1);
        on_line(b, 2).ins().store(flags, total, words, 0);
    });
    check(&[], [2, 128], |b, words| {
        let (flags, i) = (b.aligned_in(GLOBAL), b.workitem_id_x());
        b.ins().atomic_rmw(I32, flags, AtomicRmwOp::Add, words, i);
    });
}

#[test]
fn lanes_may_store_one_value_to_one_place_but_not_several() {
    for (expected, divisor) in [(&[("race", [1, 1])][..], 1), (&[], 1000)] {
        check(expected, [2, 128], |b, words| {
            let (flags, i) = (b.aligned_in(GLOBAL), b.global_id_x());
            let value = b.ins().udiv_imm_u(i, divisor);
            on_line(b, 1).ins().store(flags, value, words, 0);
        });
    }
}

#[test]
fn workgroups_may_share_a_dword() {
    check(&[], [4, 1], |b, words| {
        let i = b.global_id_x();
        let half = b.ins().ireduce(I16, i);
        b.store_element(GLOBAL, half, words, i);
    });
}

#[test]
fn the_last_workgroup_to_take_a_ticket_may_read_what_the_others_wrote() {
    check(&[], [4, 1], |b, words| {
        let (flags, i, one) = (b.aligned_in(GLOBAL), b.global_id_x(), b.ins().iconst(I32, 1));
        let parts = b.ins().iadd_imm_u(words, 64);
        b.store_element(GLOBAL, i, parts, i);
        let ticket = b.ins().atomic_rmw(I32, flags, AtomicRmwOp::Add, words, one);
        let is_last = b.ins().icmp_imm_u(IntCC::Equal, ticket, i64::from(noise(1)[0]) + 3);
        b.if_then(is_last, |b| {
            let first = b.ins().load(I32, flags, parts, 0);
            b.ins().store(flags, first, parts, 4);
        });
    });
}

#[test]
fn a_barrier_under_a_condition_is_reported_with_the_one_that_it_meets() {
    check(&[("barrier", [1, 2])], [2, 128], |b, words| {
        let i = b.global_id_x();
        let is_upper = b.ins().band_imm_u(i, 64);
        b.if_then(is_upper, |b| _ = on_line(b, 1).barrier());
        b.store_element(GLOBAL, i, words, i);
        on_line(b, 2).barrier();
        on_line(b, 3).store_element(GLOBAL, is_upper, words, i);
    });
}

#[test]
fn unwritten_lds_is_reported_only_where_it_reaches_a_result() {
    for (expected, kept) in [(&[("junk", [2, 2])][..], 64), (&[], 48)] {
        check(expected, [2, 64], |b, words| {
            let (tile, i, place) = (b.address_of("tile", LDS), b.workitem_id_x(), b.global_id_x());
            let below =
                |b: &mut FunctionBuilder, n| b.ins().icmp_imm_u(IntCC::UnsignedLessThan, i, n);
            let (writes, keeps) = (below(b, 48), below(b, kept));
            b.if_then(writes, |b| _ = b.store_element(LDS, i, tile, i));
            b.barrier();
            let neighbour = b.ins().bxor_imm_u(i, 1);
            let first = on_line(b, 1).load_element(LDS, I32, tile, neighbour);
            let first = b.ins().select(writes, first, i);
            b.barrier();
            let second = on_line(b, 2).load_element(LDS, I32, tile, i);
            let result = b.ins().select(keeps, second, i);
            let result = b.ins().iadd(first, result);
            b.store_element(GLOBAL, result, words, place);
        });
    }
}
