//! Passes that make one instruction of two, within a block of selected code.
//!
//! They run before dead code is removed, and leave there what they make unnecessary.

pub(crate) mod clamps;
mod displace;
pub(crate) mod dpp;
mod early_packs;
pub(crate) mod merge;
pub(crate) mod packs;

use crate::mir::{Function, Inst, Operand, Temp};
use rustc_hash::FxHashMap;

/// Where in a block each temporary is defined, as far as the block has been walked.
#[derive(Default)]
struct Definitions(FxHashMap<Temp, usize>);

impl Definitions {
    fn position(&self, operand: Operand) -> Option<usize> {
        self.0.get(&operand.temp()?).copied()
    }
}

/// Lets `rewrite` see each instruction of the blocks that have one which `matters`. It gets the
/// block's instructions up to that one, and may change any of them but for their results.
fn walk(
    function: &mut Function,
    matters: impl Fn(&Inst) -> bool,
    mut rewrite: impl FnMut(&mut Function, &mut [Inst], &Definitions),
) {
    let mut definitions = Definitions::default();
    for id in function.blocks.keys() {
        if !function.blocks[id].insts.iter().any(&matters) {
            continue;
        }
        let mut insts = std::mem::take(&mut function.blocks[id].insts);
        definitions.0.clear();
        for position in 0..insts.len() {
            rewrite(function, &mut insts[..=position], &definitions);
            let results = function.defs(&insts[position]).iter().filter_map(|def| def.temp());
            definitions.0.extend(results.map(|temp| (temp, position)));
        }
        function.blocks[id].insts = insts;
    }
}
