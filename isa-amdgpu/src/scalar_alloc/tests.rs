//! Random functions with few SGPRs, judged by the checker, and the checker by planted faults.

use super::{Allocator, Registers, Request, check};
use crate::convention::{RETURN_ADDRESS, STACK_POINTER};
use crate::frame::LaneRegisters;
use crate::mir::testing::{Audit, Generator, assert_valid, seeds};
use crate::mir::{Class, Function, Phase};
use halfwave_machine_code::{Operand, Special, Target};

const TARGETS: [Target; 3] = [Target::HAWAII, Target::GFX942, Target::GFX1100];

fn request(function: &Function, seed: u64) -> Request {
    let wide_tuples: u8 = (function.temps.values().map(|&class| Class::sgprs(class)))
        .filter(|&dwords| dwords > 4)
        .sum();
    let count = [40 + wide_tuples, 52 + wide_tuples, 100][seed as usize % 3];
    let free = (0..count).filter(|register| !(RETURN_ADDRESS..=STACK_POINTER).contains(register));
    let Function { call_clobbers, target, .. } = *function;
    Request {
        available: free.map(|register| (1 as Registers) << register).sum(),
        lanes: LaneRegisters {
            first: 1,
            call_clobbers,
            wave_size: target.wave_size(),
            resident: None,
        },
        first_lane: seed as u32 % 2 * 2,
        validate: true,
    }
}

/// The function of a seed before and after allocation, and how many spill lanes that took.
fn allocate(target: Target, seed: u64) -> (Function, Function, u32) {
    let original = Generator::scalar_function(target, seed);
    let mut allocated = original.clone();
    match Allocator::default().run(&mut allocated, &request(&original, seed)) {
        Ok(lanes) => {
            assert_valid(&mut allocated, Phase::Allocated);
            (original, allocated, lanes)
        }
        Err(error) => panic!("seed {seed} on {target}: {error}\nfrom\n{original}"),
    }
}

#[test]
fn random_functions_are_allocated_correctly() {
    let cases = seeds().flat_map(|seed| TARGETS.map(|target| (target, seed)));
    let spilled = cases.filter(|&(target, seed)| allocate(target, seed).2 > 0).count();
    assert!(spilled >= seeds().count() / 2);
}

#[test]
fn the_linear_scan_is_right_with_no_register_to_spare() {
    let (Allocator { mut program, mut vcc, mut direct, .. }, mut done) = (Allocator::default(), 0);
    for (seed, target) in (0..10 * seeds().count() as u64).zip(TARGETS.into_iter().cycle()) {
        let original = Generator::scalar_function(target, seed);
        if original.temps.values().any(|class| class.sgprs() > 4) {
            continue;
        }
        let (mut function, request) = (original.clone(), request(&original, 2));
        vcc.run(&mut function);
        program.build(&function);
        let mut files = (1..100).map(|count| request.available & ((1 << count) - 1));
        if files.any(|available| direct.assign(&program, available, target).is_some()) {
            direct.apply(&program, &mut function);
            let verdict = check::check(&original, &function, &request, 0);
            verdict.unwrap_or_else(|error| panic!("seed {seed}: {error}\nfrom\n{original}"));
            done += 1;
        }
    }
    assert!(done >= seeds().count() / 10, "{done}");
}

#[test]
fn the_checker_catches_every_planted_fault_that_does_harm() {
    let mut audit = Audit::new(|register| {
        matches!(register, Operand::Sgpr(_) | Operand::Special(Special::VccLo))
    });
    for (seed, target) in seeds().zip(TARGETS.into_iter().flat_map(|it| [it; 3]).cycle()) {
        let (original, allocated, lanes) = allocate(target, seed);
        let request = request(&original, seed);
        audit.run(&format!("seed {seed} on {target}"), &original, &allocated, |function| {
            check::check(&original, function, &request, lanes).is_ok()
        });
    }
    // Scalar code has no halves and no spill slots, and to repeat one of its moves is harmless.
    assert_eq!(audit.harmful_kinds(), 8);
}
