//! Random functions under tight limits, judged by the checker, and the checker by planted faults.

use super::{Allocator, Request, check};
use crate::mir::testing::{Audit, Generator, assert_valid, seeds};
use crate::mir::{Block, Class, Function, Inst, Op, Operand, Phase, Usage};
use halfwave_machine_code::{self as mc, Opcode, Target};

pub(super) fn request(limit: u32, hints: bool) -> Request {
    Request {
        limit,
        goal: 0,
        agprs: 0,
        slack: 0,
        preserves_callee_saved: false,
        hints,
        validate: true,
    }
}

fn count(function: &Function, test: impl Fn(&Inst) -> bool) -> usize {
    function.blocks.values().flat_map(|block| &block.insts).filter(|inst| test(inst)).count()
}

#[test]
fn random_functions_are_allocated_correctly() {
    let mut allocator = Allocator::default();
    let mut spilled = 0;
    for seed in seeds() {
        for target in [Target::HAWAII, Target::GFX942, Target::GFX1100] {
            let (mut function, least) = Generator::vector_function(target, seed);
            let limit = [least, least + 1, least + 6, 43, 140, 256][seed as usize % 6];
            let request =
                Request { preserves_callee_saved: seed % 5 == 0, ..request(limit, seed % 7 > 1) };
            let text = function.to_string();
            match allocator.run(&mut function, &request, None) {
                Ok(()) => spilled += usize::from(function.outline.spill_bytes > 0),
                Err(error) => {
                    panic!("seed {seed} on {target} with {request:?}: {error}\nfrom\n{text}")
                }
            }
            assert_valid(&mut function, Phase::VgprsAllocated);
        }
    }
    assert!(spilled >= seeds().count() / 2);
}

#[test]
fn hints_save_copies_and_cost_no_spill_or_wave() {
    let mut allocator = Allocator::default();
    let mut copies = [0; 2];
    for seed in 0..60 {
        let [without, with] = [false, true].map(|hints| {
            let (mut function, _) = Generator::vector_function(Target::GFX1100, seed);
            allocator.run(&mut function, &request(256, hints), None).unwrap();
            let usage = Usage::of(&function);
            copies[usize::from(hints)] +=
                count(&function, |inst| inst.inserted && inst.op == Opcode::VMovB16.into());
            let waves = function
                .target
                .occupancy(mc::Resources { vgprs: usage.vgprs, ..Default::default() });
            (count(&function, |inst| matches!(inst.op, Op::Spill | Op::Reload)), waves)
        });
        assert!(
            with.0 <= without.0 && with.1 >= without.1,
            "seed {seed}: {with:?} against {without:?}"
        );
    }
    assert!(copies[1] < copies[0], "{copies:?}");
}

#[test]
fn the_checker_catches_every_planted_fault_that_does_harm() {
    let mut allocator = Allocator::default();
    let mut audit = Audit::new(|register| matches!(register, mc::Operand::Vgpr(_)));
    let targets = [Target::GFX1100, Target::HAWAII, Target::GFX1100, Target::GFX942];
    for (seed, target) in seeds().zip(targets.into_iter().cycle()) {
        let (original, least) = Generator::vector_function(target, seed);
        let (mut allocated, checker) = (original.clone(), check::Original::of(&original));
        let request = request([least, least + 6, 256][seed as usize % 3], seed % 7 > 1);
        allocator.run(&mut allocated, &request, None).unwrap();
        // With a spill area that covers the fault, only following the values can find it.
        allocated.outline.spill_bytes += 8;
        audit.run(&format!("seed {seed} on {target}"), &original, &allocated, |function| {
            checker.check(function, 256).is_ok()
        });
    }
    assert_eq!(audit.harmful_kinds(), 11);
}

#[test]
fn loads_go_straight_into_the_tuples_of_a_matrix_product() {
    let mut function = Function::new(Target::GFX1100);
    let address = Operand::from(function.temp(Class::WORD));
    let words: Vec<Operand> = (0..32).map(|_| function.temp(Class::WORD).into()).collect();
    let (inputs, product) = words.split_at(24);
    let mut insts = vec![function.inst(Op::Entry, &[address], &[])];
    insts.extend(
        inputs.chunks(4).rev().map(|quad| function.inst(Opcode::DsReadB128, quad, &[address])),
    );
    let sources: Vec<_> =
        inputs.iter().zip(0..).map(|(word, index)| word.in_slot(index / 8)).collect();
    insts.push(function.inst(Opcode::VWmmaF32_16x16x16F16, product, &sources));
    insts.push(function.inst(Op::Return, &[], &[]));
    function.blocks.push(Block { insts, ..Block::default() });
    Allocator::default().run(&mut function, &request(256, true), None).unwrap();
    assert_eq!(count(&function, |inst| inst.inserted), 0, "{function}");
}
