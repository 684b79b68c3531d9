//! Loads after which the lanes of a wave exchange elements.

use crate::access::space_named;
use crate::datum::Byte;
use crate::element::Element;
use crate::machine::Machine;
use crate::narrow_float::{fields, from_fields};
use crate::stop::{Result, Stop};
use crate::vector::Lanes;
use crate::wave::Wave;
use cranelift_codegen::ir::{Type, types};
use halfwave_gpu_ir::AddressSpace;

impl Machine {
    /// Puts in the place of each lane's address the bytes that it reads.
    pub fn load_rows(&mut self, lanes: &mut [Option<Vec<Lanes>>], ty: Type) -> Result<()> {
        let is_wave64 = lanes.len() == 64;
        for (lane, operands) in lanes.iter_mut().enumerate() {
            let Some([address, space, bits]) = operands.as_deref_mut() else {
                return Err(Stop::undefined("a transposing load with inactive lanes"));
            };
            let (space, start) = (space_named(space[0]), address[0]);
            let size = match space {
                AddressSpace::Lds if bits[0].bits == 6 => 12,
                AddressSpace::Lds => ty.bytes() as usize,
                _ if lane >= 32 => continue,
                _ => (ty.bytes() as usize) << u8::from(is_wave64),
            };
            let bytes = self.memory.read(space, self.defined(start, "an address")? as u64, size)?;
            *address = bytes.chunks(1).flat_map(|byte| Byte::join(byte, types::I8)).collect();
        }
        Ok(())
    }
}

/// What `lane` gets of the rows that [`Machine::load_rows`] has read.
pub(crate) fn column(wave: &Wave, lane: usize) -> Result<Lanes> {
    let operands = |lane: usize| wave.lanes[lane].as_ref().expect("every lane is active");
    let (ty, width) = (wave.step.results[0].ty, operands(lane)[2][0].bits as u32);
    let row = |lane: usize| fields(&operands(lane)[0], 8, width);
    let (held, place) = (row(0).len(), lane % 16);
    let elements: Vec<Element> = match space_named(operands(lane)[1][0]) {
        _ if !matches!(held, 4 | 8 | 16) => return Err(Stop::unsupported("such a transposition")),
        AddressSpace::Lds => {
            let holder = |index| lane - place + (16 * index + place) / held;
            (0..held).map(|index| row(holder(index))[place % held]).collect()
        }
        _ => {
            let count = (ty.bits() / width) as usize;
            (0..count).map(|index| row((lane & 24) + lane / 32 * 4 + index)[lane % 8]).collect()
        }
    };
    Ok(from_fields(&elements, width, ty))
}
