//! Random functions under tight limits, judged by the checker.

pub(crate) mod random;

use self::random::Generator;
use super::{Allocator, Request, check, units};
use crate::mir::{Block, Class, Function, Inst, Op, Operand};
use halfwave_machine_code::{Opcode, Target};

/// How many seeds to try. `HALFWAVE_SEEDS` sets it for a long run.
pub(crate) fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("HALFWAVE_SEEDS")
        .map_or(150, |count| count.parse().expect("a number of seeds"))
}

fn request(limit: u32, hints: bool) -> Request {
    Request { limit, goal: 0, preserves_callee_saved: false, hints, validate: true }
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
            let (mut function, least) = Generator::function(target, seed);
            let limit = [least, least + 1, least + 6, 43, 140, 256][seed as usize % 6];
            let request =
                Request { preserves_callee_saved: seed % 5 == 0, ..request(limit, seed % 7 > 1) };
            let text = function.to_string();
            match allocator.run(&mut function, &request, None) {
                Ok(usage) => spilled += usize::from(usage.spill_bytes > 0),
                Err(error) => {
                    panic!("seed {seed} on {target} with {request:?}: {error}\nfrom\n{text}")
                }
            }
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
            let (mut function, _) = Generator::function(Target::GFX1100, seed);
            let usage = allocator.run(&mut function, &request(256, hints), None).unwrap();
            copies[usize::from(hints)] +=
                count(&function, |inst| inst.inserted && inst.op == Opcode::VMovB16.into());
            let waves = function.target.occupancy(halfwave_machine_code::Resources {
                vgprs: usage.vgprs,
                ..Default::default()
            });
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
fn the_checker_notices_a_source_in_the_wrong_half() {
    let mut allocator = Allocator::default();
    let (mut planted, mut caught) = (0, 0);
    for seed in 0..60 {
        let (mut function, _) = Generator::function(Target::GFX1100, seed);
        let original = check::Original::of(&function);
        let usage = allocator.run(&mut function, &request(256, true), None).unwrap();
        let mut insts = function.blocks.values().flat_map(|block| &block.insts);
        let Some(index) =
            insts.find(|inst| inst.op == Opcode::VAddF16.into()).map(|inst| inst.uses().start)
        else {
            continue;
        };
        function.operands[index] =
            units::register(units::named_by(function.operands[index]).start ^ 1, 1);
        planted += 1;
        caught += usize::from(original.check(&function, 256, &usage).is_err());
    }
    // A source may be undefined, or have the same bits in both halves.
    assert!(planted > 30 && caught * 10 >= planted * 8, "caught {caught} of {planted}");
}

#[test]
fn loads_go_straight_into_the_tuples_of_a_matrix_product() {
    let mut function = Function::new(Target::GFX1100);
    let address = Operand::from(function.temp(Class::Word));
    let words: Vec<Operand> = (0..32).map(|_| function.temp(Class::Word).into()).collect();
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
