//! The values of a kernel's arguments, and their places in its argument segment.

use halfwave_machine_code::object::{self, ArgumentKind, CodeObject, LoadedKernel};

use super::Dispatch;
use crate::Error;
use crate::error::require;
use crate::memory::little_endian;
use crate::runtime::put;

/// The explicit arguments of a kernel.
#[derive(Clone, Copy, Debug)]
pub enum Arguments<'a> {
    /// The start of the argument segment, already laid out.
    Raw(&'a [u8]),
    /// One value for each argument in the metadata, which says where it goes.
    Typed(&'a [Argument]),
}

/// The value of one kernel argument.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// An address in device memory.
    Pointer(u64),
    /// An integer of up to 32 bits; for a pointer to LDS, the bytes to reserve for it.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
    /// A float.
    F32(f32),
    /// A double.
    F64(f64),
    /// Anything else.
    Bytes(Vec<u8>),
}

impl Argument {
    fn bytes(&self, size: u32) -> Vec<u8> {
        match self {
            Self::Pointer(address) => address.to_le_bytes().into(),
            Self::I32(value) if size < 4 && matches!(value >> (8 * size), 0 | -1) => {
                value.to_le_bytes()[..size as usize].into()
            }
            Self::I32(value) => value.to_le_bytes().into(),
            Self::I64(value) => value.to_le_bytes().into(),
            Self::F32(value) => value.to_le_bytes().into(),
            Self::F64(value) => value.to_le_bytes().into(),
            Self::Bytes(bytes) => bytes.clone(),
        }
    }
}

/// The offset just past what is written for an argument.
pub(super) fn end(argument: &object::Argument) -> u64 {
    let size = match argument.kind {
        ArgumentKind::Hidden(hidden) => hidden.size(),
        _ => argument.size,
    };
    u64::from(argument.offset) + u64::from(size)
}

impl Dispatch<'_> {
    /// Checks it against its kernel in `object`, and gives the bytes of each explicit argument.
    pub fn argument_bytes(&self, object: &CodeObject) -> Result<Vec<Vec<u8>>, Error> {
        let loaded = super::admission::launchable(self, object)?;
        let mut segment = vec![0; loaded.reported.kernarg_bytes as usize];
        self.lay_out(loaded, &mut segment)?;
        let explicit = loaded.kernel.arguments.iter().filter(|it| it.kind.is_explicit());
        Ok(explicit.map(|it| segment[it.offset as usize..end(it) as usize].to_vec()).collect())
    }

    /// Writes the explicit arguments, and gives the LDS bytes that the launch needs in all.
    pub(super) fn lay_out(&self, loaded: &LoadedKernel, segment: &mut [u8]) -> Result<u64, Error> {
        let name = self.kernel.escape_debug();
        let explicit =
            || loaded.kernel.arguments.iter().filter(|argument| argument.kind.is_explicit());
        let mut lds = u64::from(loaded.reported.lds_bytes) + u64::from(self.dynamic_lds);
        let values = match self.arguments {
            Arguments::Typed(values) => values,
            Arguments::Raw(bytes) => {
                let (needed, given) =
                    (explicit().map(end).max().unwrap_or(0) as usize, bytes.len());
                require!(
                    given >= needed,
                    "`{name}` takes {needed} bytes of arguments, not {given}"
                );
                segment[..needed].copy_from_slice(&bytes[..needed]);
                return Ok(lds);
            }
        };
        let (needed, given) = (explicit().count(), values.len());
        require!(given == needed, "`{name}` takes {needed} arguments, not {given}");
        for (index, (argument, value)) in explicit().zip(values).enumerate() {
            let (offset, size) = (argument.offset as usize, argument.size as usize);
            let bytes = value.bytes(argument.size);
            let given = bytes.len();
            require!(given == size, "argument {index} of `{name}` has {size} bytes, not {given}");
            segment[offset..][..size].copy_from_slice(&bytes);
            if let (&ArgumentKind::DynamicShared { alignment }, 4) = (&argument.kind, size) {
                lds = lds.next_multiple_of(alignment.max(1).into());
                put(segment, offset, size, lds);
                lds += little_endian(&bytes);
            }
        }
        Ok(lds)
    }
}
