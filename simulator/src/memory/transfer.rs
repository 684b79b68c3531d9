//! Loads, stores and atomics.

use halfwave_machine_code::Processor;

use super::address::{Place, buffer_base, stride};
use super::{Address, Block, Global, Space, little_endian};
use crate::Fault;
use crate::vector::datapath::{Destination, Field};
use crate::wave::{ScalarRegister, Uniform, VectorRegister, Wave, active_lanes};

/// The memory that the waves of a workgroup share.
pub(crate) struct Memories<'a, 'p> {
    pub global: &'a mut Global<'p>,
    pub lds: Block<'static>,
    pub processor: &'static Processor,
}

/// The new contents of memory, from the old contents and an atomic's two operands.
pub(crate) type Update = fn(u64, u64, u64) -> u64;

#[derive(Clone, Copy)]
pub(crate) enum Transfer {
    Load { to: Destination, signed: bool },
    Store { from: VectorRegister, high_half: bool },
    Atomic { update: Update, operands: [VectorRegister; 2], old: Option<VectorRegister> },
}

/// A vector memory instruction.
pub(crate) struct Access {
    pub address: Address,
    /// The bytes that each lane moves in each transfer.
    pub size: usize,
    /// Each transfer with its immediate offset. Only two-address DS instructions have a second.
    pub transfers: [Option<(i32, Transfer)>; 2],
}

impl Access {
    pub fn execute(&self, wave: &mut Wave, memories: &mut Memories<'_, '_>) -> Result<(), Fault> {
        for lane in active_lanes(wave.exec()) {
            // The first transfer may overwrite the address.
            let mut places = [Place::new(Space::Global, 0); 2];
            for (place, &(offset, transfer)) in
                places.iter_mut().zip(self.transfers.iter().flatten())
            {
                *place = self.address.place(offset, memories.processor, wave, lane)?;
                self.check(*place, transfer, memories.processor, wave)?;
            }
            for (&place, &(_, transfer)) in places.iter().zip(self.transfers.iter().flatten()) {
                self.transfer(transfer, place, lane, wave, memories)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn check(
        &self,
        place: Place,
        transfer: Transfer,
        processor: &Processor,
        wave: &Wave,
    ) -> Result<(), Fault> {
        let Place { space, address, .. } = place;
        let atomic = matches!(transfer, Transfer::Atomic { .. });
        let alignment = match space {
            _ if atomic => self.size,
            Space::Lds if !processor.unaligned_lds_and_scratch => self.size.next_power_of_two(),
            Space::Private if !processor.unaligned_lds_and_scratch => self.size.min(4),
            _ => 1,
        };
        if address & (alignment as u64 - 1) != 0 {
            return Err(Fault::Misaligned { space, address, alignment });
        }
        let wrong = match space {
            Space::Lds
                if processor.lds_limit_in_m0
                    && address >= wave.dword(ScalarRegister::M0).into() =>
            {
                "an LDS address is beyond the limit in m0"
            }
            Space::Private if atomic && self.size == 8 => {
                "a 64-bit atomic on scratch memory is dropped"
            }
            Space::Private if self.size > 4 && matches!(self.address, Address::Buffer { .. }) => {
                "scratch memory is interleaved by dwords, so a buffer access cannot move more than one"
            }
            _ => return Ok(()),
        };
        Err(Fault::Addressing(wrong))
    }

    #[inline]
    fn transfer(
        &self,
        transfer: Transfer,
        place: Place,
        lane: usize,
        wave: &mut Wave,
        memories: &mut Memories<'_, '_>,
    ) -> Result<(), Fault> {
        let dwords = self.size.div_ceil(4);
        // A range check drops whole dwords of a load or store, and all of an atomic.
        let kept = match transfer {
            _ if place.in_range as usize >= self.size => self.size,
            Transfer::Atomic { .. } => 0,
            _ => place.in_range as usize & !3,
        };
        let mut data = [[0; 4]; 4];
        match transfer {
            Transfer::Load { to, signed } => {
                if kept > 0 {
                    let bytes = match place.space {
                        Space::Global => memories.global.load(place.address, kept)?,
                        Space::Lds => memories
                            .lds
                            .load(place.address, kept)
                            .ok_or_else(|| Space::Lds.out_of_bounds(place.address, kept))?,
                        Space::Private => wave.scratch.modify(lane, place.address, kept)?,
                    };
                    data.as_flattened_mut()[..kept].copy_from_slice(bytes);
                }
                for (dword, &bytes) in data[..dwords].iter().enumerate() {
                    let register = &mut wave.lanes_mut(to.register.plus(dword))[lane];
                    *register = self.loaded(u32::from_le_bytes(bytes), signed, to, *register);
                }
            }
            Transfer::Store { .. } if kept == 0 => {}
            Transfer::Store { from, high_half } => {
                for (dword, bytes) in data[..dwords].iter_mut().enumerate() {
                    *bytes = (wave.lanes(from.plus(dword))[lane] >> Field::half(high_half).shift)
                        .to_le_bytes();
                }
                memories
                    .modify(place, kept, lane, wave)?
                    .copy_from_slice(&data.as_flattened()[..kept]);
            }
            Transfer::Atomic { update, operands, old } => {
                let [first, second] = operands.map(|register| {
                    (0..dwords).fold(0, |value, dword| {
                        value | u64::from(wave.lanes(register.plus(dword))[lane]) << (32 * dword)
                    })
                });
                let mut value = 0;
                if kept > 0 {
                    let bytes = memories.modify(place, kept, lane, wave)?;
                    value = little_endian(bytes);
                    bytes.copy_from_slice(&update(value, first, second).to_le_bytes()[..kept]);
                }
                if let Some(old) = old {
                    (0..dwords).for_each(|dword| {
                        wave.lanes_mut(old.plus(dword))[lane] = (value >> (32 * dword)) as u32
                    });
                }
            }
        }
        Ok(())
    }

    /// What a register that held `old` holds after a load of `dword`.
    #[inline]
    fn loaded(&self, dword: u32, signed: bool, to: Destination, old: u32) -> u32 {
        let unused = if signed { 32 - 8 * self.size } else { 0 };
        let extended = ((dword << unused).cast_signed() >> unused).cast_unsigned();
        (old ^ to.rest.spoiler()) & !to.field.mask() | extended << to.field.shift & to.field.mask()
    }
}

impl Memories<'_, '_> {
    #[inline]
    fn modify<'m>(
        &'m mut self,
        place: Place,
        size: usize,
        lane: usize,
        wave: &'m mut Wave,
    ) -> Result<&'m mut [u8], Fault> {
        match place.space {
            Space::Global => self.global.modify(place.address, size),
            Space::Lds => self
                .lds
                .modify(place.address, size)
                .ok_or_else(|| Space::Lds.out_of_bounds(place.address, size)),
            Space::Private => wave.scratch.modify(lane, place.address, size),
        }
    }
}

/// `s_load_*` and `s_buffer_load_*`.
pub(crate) struct ScalarLoad {
    pub to: ScalarRegister,
    pub dwords: usize,
    pub base: ScalarRegister,
    /// Whether `base` is a buffer descriptor, and not an address.
    pub buffer: bool,
    pub offset: Uniform,
    pub immediate: i64,
}

impl ScalarLoad {
    pub fn execute(&self, wave: &mut Wave, global: &Global<'_>) -> Result<(), Fault> {
        let offset = i64::from(wave.uniform(self.offset) as u32) + self.immediate;
        if offset < 0 && !matches!(self.offset, Uniform::Constant(_)) {
            return Err(Fault::Addressing("the offsets of a scalar load add up to less than zero"));
        }
        let (base, size) = if self.buffer {
            let stride = stride(wave.dword(self.base.plus(1))).max(1);
            let in_range = i64::from(wave.dword(self.base.plus(2))) * i64::from(stride) - offset;
            (
                buffer_base(self.base, Uniform::Constant(0), wave),
                (in_range.max(0) as usize & !3).min(4 * self.dwords),
            )
        } else {
            (wave.pair(self.base), 4 * self.dwords)
        };
        let address = base.wrapping_add_signed(offset);
        // The hardware drops the low bits of each part, not of their sum.
        if let Some(address) = [address, base].into_iter().find(|part| !part.is_multiple_of(4)) {
            return Err(Fault::Misaligned { space: Space::Global, address, alignment: 4 });
        }
        let loaded = if size > 0 { global.load_scalar(address, size)?.as_chunks().0 } else { &[] };
        for dword in 0..self.dwords {
            wave.set_dword(
                self.to.plus(dword),
                loaded.get(dword).map_or(0, |&bytes| u32::from_le_bytes(bytes)),
            );
        }
        Ok(())
    }
}
