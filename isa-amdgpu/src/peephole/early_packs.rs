//! Joins two halves as soon as both are loaded from LDS. Apart, they would be spilled one by one.

use crate::mir::{Class, Function, Op, Operand};
use halfwave_machine_code::Unit;
use rustc_hash::FxHashMap;

pub(super) fn run(function: &mut Function) {
    let mut loads = FxHashMap::default();
    for id in function.blocks.keys().filter(|_| function.target.processor.true16) {
        let (insts, mut moves) = (&function.blocks[id].insts, Vec::new());
        for (position, inst) in insts.iter().enumerate() {
            match (inst.op, function.defs(inst), function.uses(inst)) {
                (Op::Machine(opcode), [half], _) if opcode.info().unit == Unit::Lds => {
                    let half = half.temp().filter(|&temp| function.temps[temp] == Class::HALF);
                    loads.extend(half.map(|temp| (temp, (id, position))));
                }
                (Op::Pack, _, &[low, high]) => {
                    let load = |half: Operand| loads.get(&half.temp()?).filter(|it| it.0 == id);
                    moves.extend(load(low).zip(load(high)).map(|(a, b)| (position, a.1.max(b.1))));
                }
                _ => {}
            }
        }
        if !moves.is_empty() {
            let mut keyed: Vec<_> = insts.iter().copied().zip((0..).step_by(2)).collect();
            moves.into_iter().for_each(|(pack, load)| keyed[pack].1 = 2 * load + 1);
            keyed.sort_by_key(|it| it.1);
            function.blocks[id].insts = keyed.into_iter().map(|it| it.0).collect();
        }
    }
}
