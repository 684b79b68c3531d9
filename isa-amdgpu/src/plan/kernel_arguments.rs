//! The layout of a kernel's argument segment.

use super::Needs;
use halfwave_gpu_ir::{AddressSpace, Function, Limit, ParamKind, Result};
use halfwave_machine_code::object::{Argument, ArgumentKind, BufferSpace, Hidden};

const BYTES: Limit =
    Limit::new(1 << 16, "bytes of kernel arguments", "pass large data as a buffer");

#[derive(Default)]
pub(crate) struct KernelArguments {
    /// One for each parameter, and then the hidden ones that are read.
    pub list: Vec<Argument>,
    /// Where the hidden block starts, whether or not there is one.
    pub hidden_offset: u32,
    pub bytes: u32,
    pub alignment: u32,
}

impl KernelArguments {
    /// Any other function than a kernel has none.
    pub fn of(kernel: &Function, needs: Needs) -> Result<Self> {
        if kernel.kernel().is_none() {
            return Ok(Self::default());
        }
        let mut arguments = Self { alignment: 16, ..Self::default() };
        for (param, abi) in kernel.params.iter().zip(&kernel.body.signature.params) {
            let pointee_alignment = 1u32 << param.align_log2.min(16);
            let size = abi.value_type.bytes();
            let (size, alignment, kind) = match param.kind {
                ParamKind::ByReference(size) => (size, pointee_alignment, ArgumentKind::ByValue),
                ParamKind::Value => (size, size, ArgumentKind::ByValue),
                ParamKind::Pointer(space) => (size, size, pointer_kind(space, pointee_alignment)),
            };
            let offset = arguments.bytes.next_multiple_of(alignment);
            BYTES.check(u64::from(offset) + u64::from(size))?;
            arguments.list.push(Argument { name: None, offset, size, kind });
            arguments.bytes = offset + size;
            arguments.alignment = arguments.alignment.max(alignment);
        }
        let block = arguments.bytes.next_multiple_of(Hidden::BLOCK_ALIGNMENT);
        arguments.hidden_offset = block;
        arguments.list.extend(needs.hidden.iter().map(|hidden| Argument::hidden(hidden, block)));
        arguments.bytes = if needs.reads_hidden() {
            block + Hidden::BLOCK_BYTES
        } else {
            arguments.bytes.next_multiple_of(4)
        };
        Ok(arguments)
    }
}

fn pointer_kind(space: AddressSpace, alignment: u32) -> ArgumentKind {
    match space {
        AddressSpace::Flat => ArgumentKind::GlobalBuffer(BufferSpace::Generic),
        AddressSpace::Global => ArgumentKind::GlobalBuffer(BufferSpace::Global),
        AddressSpace::Constant => ArgumentKind::GlobalBuffer(BufferSpace::Constant),
        AddressSpace::Lds => ArgumentKind::DynamicShared { alignment },
        AddressSpace::Private => ArgumentKind::ByValue,
    }
}
