//! Strips the `s_delay_alu` instructions from llc's gfx1100 code for the corpus, inserts ours,
//! and compares. Needs `llc-22`, `ld.lld-22` and the corpus.

use std::collections::BTreeSet;

use halfwave_isa_amdgpu::finish::{Code, Finisher};
use halfwave_machine_code::object::{CodeObject, Referent};
use halfwave_machine_code::{
    Delay, DelayAlu, Flow, Form, Inst, Opcode, Operand, Target, decode_all,
};
use halfwave_test_support::{Error, corpus, llvm};

const TARGET: Target = Target::GFX1100;

/// The function without its delays, cut into blocks at branches and their targets.
fn without_delays(insts: &[(u32, Inst)]) -> Code {
    let target_of = |&(offset, inst): &(u32, Inst)| {
        matches!(inst.opcode.info().flow, Flow::Branch | Flow::ConditionalBranch)
            .then(|| (offset + 4).wrapping_add_signed(4 * inst.mods.imm))
    };
    let ends_block = |inst: &Inst| !matches!(inst.opcode.info().flow, Flow::Next | Flow::Call);
    let after_branches =
        insts.windows(2).filter(|pair| ends_block(&pair[0].1)).map(|pair| pair[1].0);
    let starts: BTreeSet<u32> =
        insts.iter().filter_map(target_of).chain(after_branches).chain([0]).collect();
    let mut code = Code::default();
    let mut rest = insts.iter();
    while let Some(entry @ (offset, inst)) = rest.next() {
        if starts.contains(offset) && inst.form != Form::DualY {
            code.start_block();
        }
        match target_of(entry) {
            Some(target) => code.push_branch(inst.opcode, starts.range(..target).count() as u32),
            None if inst.opcode == Opcode::SDelayAlu => {}
            None => match (inst.opcode, inst.dsts[0]) {
                (Opcode::SGetpcB64, Operand::Sgpr(pair)) => {
                    code.push_address(pair, Referent::Data(0), 0);
                    rest.nth(1);
                }
                _ => code.push(*inst),
            },
        }
    }
    code
}

/// Each instruction other than a delay, with the `s_delay_alu` before it.
fn delays(insts: impl Iterator<Item = Inst>) -> Vec<(Inst, Option<DelayAlu>)> {
    let mut pending = None;
    let mut all = Vec::new();
    for inst in insts {
        if inst.opcode == Opcode::SDelayAlu {
            pending =
                DelayAlu::decode(inst.mods.imm as u16).filter(|delay| delay.first != Delay::None);
        } else {
            all.push((inst, pending.take()));
        }
    }
    all
}

#[test]
fn our_delays_are_llcs() {
    let mut finisher = Finisher::default();
    let (mut total, mut reproduced, mut extra) = (0, 0, 0);
    for path in corpus::sources(&[corpus::RUNNABLE, corpus::MODULES].concat()) {
        let elf = match llvm::code_object(std::fs::read(&path).unwrap(), TARGET) {
            Err(Error::Refused { .. }) => {
                println!(
                    "left out, as llc makes no gfx1100 HSA code object of it: {}",
                    path.display()
                );
                continue;
            }
            elf => elf.unwrap(),
        };
        let object = CodeObject::parse(&elf).unwrap();
        for symbol in object.functions() {
            let insts = decode_all(object.bytes(symbol), TARGET).unwrap();
            let ours = finisher.add_delays(&mut without_delays(&insts), TARGET).unwrap().insts;
            let theirs = delays(insts.iter().map(|entry| entry.1));
            for (index, ((inst, theirs), (_, ours))) in
                theirs.iter().zip(delays(ours.into_iter())).enumerate()
            {
                total += usize::from(theirs.is_some());
                reproduced += usize::from(theirs.is_some() && *theirs == ours);
                extra += usize::from(theirs.is_none() && ours.is_some());
                if *theirs != ours {
                    let inst = inst.display(TARGET);
                    println!(
                        "{} {index}: {inst}\n    llc {theirs:?}\n    ours {ours:?}",
                        symbol.name
                    );
                }
            }
        }
    }
    println!("reproduced {reproduced} of llc's {total} delays, and added {extra} elsewhere");
    assert!(total > 1000 && 100 * reproduced >= 99 * total && 100 * extra <= total);
}
