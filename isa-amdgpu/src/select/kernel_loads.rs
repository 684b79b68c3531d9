//! Loads all that a kernel reads of its arguments, hidden ones included, in as few instructions
//! as can cover it. What is [preloaded](super::preload) needs none.

use super::Selector;
use super::address::Address;
use super::values::{Words, split_constant};
use crate::mir::{Effect, Operand, Role};
use cranelift_codegen::ir::{Inst, Value, ValueDef};
use halfwave_gpu_ir::{AddressSpace, Intrinsic, ParamKind};
use halfwave_machine_code::Space;
use halfwave_machine_code::object::Input;

/// A value that is so many bytes into the segment.
#[derive(Clone, Copy)]
struct Read {
    offset: u32,
    value: Value,
}

impl Selector<'_> {
    pub(super) fn load_from_segment(&mut self, dwords: u32, offset: u32) -> Operand {
        let uses =
            [self.input(Input::KernargSegmentPtr).with_role(Role::BASE)].into_iter().collect();
        self.argument_bytes_read = self.argument_bytes_read.max(offset + 4 * dwords);
        let address = Address { space: Space::Scalar, uses, imm: offset as i32 };
        self.scalar_load_words(dwords, address, Effect::Invariant(AddressSpace::Constant))
    }

    pub(super) fn load_kernel_arguments(&mut self, params: &[Value]) {
        let mut reads: Vec<Read> = self
            .tables
            .demand
            .constant_loads
            .iter()
            .filter_map(|&load| self.segment_read(load))
            .collect();
        for ((&value, param), argument) in
            params.iter().zip(&self.clif.params).zip(&self.subject.arguments.list)
        {
            match param.kind {
                _ if self.tables.demand.uses[value].count == 0 => {}
                ParamKind::ByReference(_) => {
                    let segment = self.input_pair(Input::KernargSegmentPtr);
                    let address = self.add_pairs(segment, split_constant(argument.offset.into()));
                    self.define(value, &address);
                }
                _ => reads.push(Read { offset: argument.offset, value }),
            }
        }
        let span = |this: &Self, read: Read| {
            read.offset / 4..read.offset / 4 + this.word_count(read.value) as u32
        };
        let mut wanted: Vec<u32> = reads.iter().flat_map(|&read| span(self, read)).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let preloadable = self.preloadable_dwords();
        let (near, far) = wanted.split_at(wanted.partition_point(|&dword| dword < preloadable));
        let loaded = [self.preloaded(near), self.cover(far)].concat();
        for read in reads {
            let first = wanted.partition_point(|&dword| dword < read.offset / 4);
            let mut words = Words::from_slice(&loaded[first..][..self.word_count(read.value)]);
            words[0] = self.scalar_field(words[0], read.offset % 4);
            self.define(read.value, &words);
        }
    }

    /// What `load` reads of the segment, if its place there is known and suits a scalar load.
    fn segment_read(&self, load: Inst) -> Option<Read> {
        let (access, arguments) = (self.clif.access(load)?, self.subject.arguments);
        let base = match self.dfg.value_def(access.address) {
            ValueDef::Param(block, index) if Some(block) == self.clif.body.layout.entry_block() => {
                matches!(self.clif.params[index].kind, ParamKind::ByReference(_))
                    .then(|| arguments.list[index].offset)?
            }
            definition => match self.clif.intrinsic(definition.inst()?)? {
                Intrinsic::KernelArguments => 0,
                Intrinsic::HiddenArguments => arguments.hidden_offset,
                _ => return None,
            },
        };
        let offset = base.checked_add_signed(access.offset)?;
        let fits =
            offset % access.ty.bytes().min(4) == 0 && offset + access.ty.bytes() <= arguments.bytes;
        fits.then(|| Read { offset, value: self.dfg.first_result(load) })
    }

    /// Loads the sorted dwords, and gives the register of each.
    fn cover(&mut self, mut wanted: &[u32]) -> Vec<Operand> {
        let mut loaded = Vec::with_capacity(wanted.len());
        while let Some(&first) = wanted.first() {
            // An even start keeps each pointer in an aligned pair.
            let even = first & !1;
            let count = wanted.partition_point(|&dword| dword < even + self.widest_scalar_load());
            let start = if count == 1 { first } else { even };
            let tuple = self
                .load_from_segment((wanted[count - 1] - start + 1).next_power_of_two(), 4 * start);
            loaded
                .extend(wanted[..count].iter().map(|dword| tuple.at_dword((dword - start) as u8)));
            wanted = &wanted[count..];
        }
        loaded
    }
}
