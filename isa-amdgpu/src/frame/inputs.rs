//! The registers that a kernel asks to have filled at entry.

use crate::mir::{self, BlockId, Role};
use cranelift_entity::EntityRef;
use halfwave_machine_code::ScratchStyle;
use halfwave_machine_code::object::{Descriptor, Input, Inputs};

/// Chooses the inputs that a kernel asks for, and pins each to its registers.
pub(super) fn bind(function: &mut mir::Function, scratch: bool, flat_scratch: bool) -> Descriptor {
    let target = function.target;
    let kinds = || Input::USER.into_iter().chain(Input::SYSTEM);
    let entry = function.blocks[BlockId::new(0)].insts[0];
    let is_read =
        |input: &Input| function.defs(&entry).iter().any(|def| def.role == Role::Input(*input));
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
    for def in &mut function.operands[entry.defs()] {
        if let Role::Input(input) = def.role {
            let register = descriptor.input_sgpr(input, target);
            def.role = Role::sgpr(register.expect("each input that is read is enabled"));
        }
    }
    descriptor
}
