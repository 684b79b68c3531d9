//! The registers that a kernel asks to have filled at entry.

use crate::mir::{self, BlockId};
use cranelift_entity::EntityRef;
use halfwave_machine_code::ScratchStyle;
use halfwave_machine_code::object::{Descriptor, Input, Inputs};

/// Chooses the inputs that a kernel asks for, and numbers its scalar entry operands by their registers.
pub(super) fn bind(function: &mut mir::Function, scratch: bool, flat_scratch: bool) -> Descriptor {
    let target = function.target;
    let kinds = || Input::USER.into_iter().chain(Input::SYSTEM);
    let entry = function.blocks[BlockId::new(0)].insts[0];
    let is_read = |input: &Input| {
        function.defs(&entry).iter().any(|def| def.temp().is_some() && def.slot == *input as u8)
    };
    let mut inputs: Inputs = kinds().filter(is_read).collect();
    let by_hand = target.processor.scratch == ScratchStyle::Buffer;
    let set_up = [
        (Input::Scratch, scratch),
        (Input::PrivateSegmentBuffer, scratch && by_hand),
        (Input::FlatScratchInit, flat_scratch && by_hand),
    ];
    set_up.into_iter().filter(|wanted| wanted.1).for_each(|(input, _)| inputs.insert(input));

    let descriptor =
        Descriptor { inputs, user_sgprs: inputs.user_sgprs(target), ..Descriptor::default() };
    for def in function.operands[entry.defs()].iter_mut().filter(|def| def.temp().is_some()) {
        let register =
            kinds().nth(def.slot.into()).and_then(|input| descriptor.input_sgpr(input, target));
        def.slot = register.expect("each input that is read is enabled");
    }
    descriptor
}
