//! The prologue of a kernel with preloaded arguments. Firmware that preloads them enters after it.
//! Older firmware enters at its start, so it loads them into the same registers.

use halfwave_machine_code::object::{Descriptor, Input};
use halfwave_machine_code::{Access, Event, Inst, Opcode, Operand, Space, Target, offsets, slot};

/// Nothing, if no argument is preloaded.
pub(super) fn prologue(descriptor: &Descriptor, target: Target) -> Vec<Inst> {
    if descriptor.preload_dwords == 0 {
        return Vec::new();
    }
    let mut insts = loads(descriptor, target);
    let counters = target.processor.counters;
    insts.extend(counters.encode(counters.drain([Event::ScalarLoad])));
    // The branch and each `s_nop` take one dword.
    let padding = Descriptor::PRELOAD_PROLOGUE_BYTES / 4 - offsets(&insts, target)[insts.len()] - 1;
    insts.push(Inst::new(Opcode::SBranch).with_imm(padding as i32));
    insts.extend((0..padding).map(|_| Inst::new(Opcode::SNop)));
    insts
}

/// These fill exactly the preloaded registers, as other inputs lie on both sides.
fn loads(descriptor: &Descriptor, target: Target) -> Vec<Inst> {
    let segment = descriptor.input_sgpr(Input::KernargSegmentPtr, target);
    let segment = Operand::Sgpr(segment.expect("a kernel that preloads has the segment's address"));
    let (first, count) = (descriptor.preload_sgpr(target), descriptor.preload_dwords as u8);
    let (mut loads, mut done) = (Vec::new(), 0);
    while done < count {
        let register = first + done;
        let fits = |&dwords: &u8| dwords <= count - done && register.is_multiple_of(dwords.min(4));
        let dwords = [8, 4, 2].into_iter().find(fits).unwrap_or(1);
        let opcode = Opcode::memory(Space::Scalar, Access::load(4 * dwords));
        let mut load = Inst::new(opcode.expect("scalar loads have each of these widths"))
            .with_dsts([Operand::Sgpr(register)])
            .with_imm(4 * (descriptor.preload_offset as i32 + i32::from(done)));
        load.srcs[slot::BASE] = segment;
        loads.push(load);
        done += dwords;
    }
    loads
}
