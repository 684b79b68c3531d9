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
    let preloaded_end = |def: &mir::Operand| match def.role {
        Role::Preloaded(first) => Some(first + function.temps[def.temp()?].sgprs()),
        _ => None,
    };
    let preload_dwords = function.defs(&entry).iter().filter_map(preloaded_end).max();
    let preload_dwords = preload_dwords.map_or(0, u32::from);
    let by_hand = target.processor.scratch == ScratchStyle::Buffer;
    let set_up = [
        // The prologue for older firmware loads through it.
        (Input::KernargSegmentPtr, preload_dwords > 0),
        (Input::Scratch, scratch),
        (Input::PrivateSegmentBuffer, scratch && by_hand),
        (Input::FlatScratchInit, flat_scratch && by_hand),
    ];
    set_up.into_iter().filter(|wanted| wanted.1).for_each(|(input, _)| inputs.insert(input));

    if target.processor.ids_in_ttmps {
        // They take no SGPRs, and a callee finds them without the kernel's help.
        [Input::WorkgroupIdX, Input::WorkgroupIdY, Input::WorkgroupIdZ]
            .into_iter()
            .for_each(|id| inputs.insert(id));
    }
    let user_sgprs = inputs.user_sgprs(target) + preload_dwords;
    let descriptor = Descriptor { inputs, user_sgprs, preload_dwords, ..Descriptor::default() };
    for def in &mut function.operands[entry.defs()] {
        def.role = match def.role {
            Role::Input(input) => {
                let register = descriptor.input_sgpr(input, target);
                Role::sgpr(register.expect("each input that is read is enabled"))
            }
            Role::Preloaded(dword) => Role::sgpr(descriptor.preload_sgpr(target) + dword),
            pinned => pinned,
        };
    }
    descriptor
}
