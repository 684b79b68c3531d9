//! The scheduler keeps the meaning of random functions, and moves what it should.

use super::{Room, Scheduler};
use crate::mir::testing::{Generator, assert_valid, seeds};
use crate::mir::{Alias, Class, Effect, Function, Inst, Op, Operand, Phase};
use crate::vector_alloc::{Allocator, Request};
use halfwave_gpu_ir::AddressSpace;
use halfwave_machine_code::{Opcode, Target};

/// Whether `later` must stay after `earlier`.
fn depends(function: &Function, earlier: &Inst, later: &Inst) -> bool {
    let mut made = function.defs(earlier).iter().filter_map(|result| result.temp());
    let reads =
        made.any(|temp| function.uses(later).iter().any(|source| source.temp() == Some(temp)));
    reads
        || match (earlier.effect, later.effect) {
            (Effect::None, _) | (_, Effect::None) | (Effect::Load(_), Effect::Load(_)) => false,
            (Effect::Load(a) | Effect::Store(a), Effect::Load(b) | Effect::Store(b)) => {
                a.may_overlap(b)
            }
            _ => true,
        }
}

fn schedule(scheduler: &mut Scheduler, function: &mut Function, room: Room) {
    let outcome = scheduler.plan(function, room);
    scheduler.apply(function, outcome);
}

fn room(goal: u32) -> Room {
    Room { goal, limit: 256, slack: 0, workgroup: None }
}

#[test]
fn random_functions_keep_their_instructions_and_dependences() {
    let mut scheduler = Scheduler::default();
    for seed in seeds() {
        let (mut function, _) = Generator::vector_function(
            Target::PRIMARY[seed as usize % Target::PRIMARY.len()],
            seed,
        );
        let before: Vec<_> = function.blocks.values().map(|block| block.insts.clone()).collect();
        schedule(&mut scheduler, &mut function, room([8, 24, 96][seed as usize % 3]));
        assert_valid(&mut function, Phase::Selected);
        for (old, block) in before.iter().zip(function.blocks.values()) {
            let position = |inst: &Inst| {
                block
                    .insts
                    .iter()
                    .position(|new| new.operands() == inst.operands() && new.op == inst.op)
            };
            let positions: Vec<_> = old.iter().map(|inst| position(inst).unwrap()).collect();
            assert_eq!(old.len(), block.insts.len());
            for (later, earlier) in
                (0..old.len()).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
            {
                let swapped = positions[later] < positions[earlier];
                assert!(
                    !(swapped && depends(&function, &old[earlier], &old[later])),
                    "seed {seed}"
                );
            }
        }
    }
}

/// Loads `count` words, doubles each and stores it to another object, in the order of `steps`.
fn doubling(count: usize, steps: impl Iterator<Item = (usize, usize)>) -> Function {
    let mut function = Function::new(Target::GFX900);
    let mut temp = || Operand::from(function.temp(Class::WORD));
    let address = temp();
    let words: Vec<_> = (0..count).map(|_| (temp(), temp())).collect();
    let alias = |object| Alias { space: AddressSpace::Lds, object };
    let mut insts = vec![function.inst(Op::Entry, &[address], &[])];
    for (element, step) in steps {
        let (loaded, doubled) = words[element];
        let (mut inst, effect) = match step {
            0 => (
                function.plain_inst(Opcode::DsReadB32, &[loaded], &[address]),
                Effect::Load(alias(1)),
            ),
            1 => {
                (function.plain_inst(Opcode::VAddF32, &[doubled], &[loaded, loaded]), Effect::None)
            }
            _ => (
                function.plain_inst(Opcode::DsWriteB32, &[], &[address, doubled]),
                Effect::Store(alias(2)),
            ),
        };
        (inst.effect, inst.mods.imm) = (effect, if step == 1 { 0 } else { 4 * element as i32 });
        insts.push(inst);
    }
    insts.push(function.inst(Op::Return, &[], &[]));
    function.blocks.push(crate::mir::Block { insts, ..Default::default() });
    function
}

#[test]
fn loads_move_above_stores_to_other_objects() {
    let mut function = doubling(4, (0..12).map(|n| (n / 3, n % 3)));
    schedule(&mut Scheduler::default(), &mut function, room(24));
    let insts = &function.blocks.values().next().unwrap().insts;
    assert!(insts[1..5].iter().all(|inst| inst.op == Opcode::DsReadB32.into()), "{function}");
}

#[test]
fn pressure_falls_to_the_goal() {
    let mut function = doubling(50, (0..150).map(|n| (n % 50, n / 50)));
    schedule(&mut Scheduler::default(), &mut function, room(24));
    let request = Request {
        limit: 256,
        goal: 24,
        agprs: 0,
        slack: 0,
        preserves_callee_saved: false,
        hints: true,
        validate: true,
    };
    Allocator::default().run(&mut function, &request, None).unwrap();
    assert!(crate::mir::Usage::of(&function).vgprs <= 24);
}
