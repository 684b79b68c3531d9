//! Vector loads, stores and atomics.

use halfwave_machine_code::Processor;

use super::address::Place;
use super::{Address, Arrivals, Block, Global, Space, little_endian};
use crate::Fault;
use crate::vector::datapath::{Destination, Field};
use crate::wave::{ScalarRegister, VectorRegister, Wave, active_lanes};

/// The memory that the waves of a workgroup share.
pub(crate) struct Memories<'a, 'p> {
    pub global: &'a mut Global<'p>,
    pub lds: Block<'static>,
    pub arrivals: Arrivals,
    pub processor: &'static Processor,
}

/// The new contents of memory, from the old contents and an atomic's two operands.
pub(crate) type Update = fn(u64, u64, u64) -> u64;

#[derive(Clone, Copy)]
pub(crate) enum Transfer {
    Load {
        to: Destination,
        signed: bool,
    },
    /// A load after which the lanes exchange elements of so many bits.
    Transposed {
        to: VectorRegister,
        bits: usize,
    },
    /// A load whose dwords go to LDS, side by side in lane order.
    ToLds,
    Store {
        from: VectorRegister,
        high_half: bool,
    },
    Atomic(Atomic),
}

#[derive(Clone, Copy)]
pub(crate) struct Atomic {
    pub update: Update,
    pub operands: [VectorRegister; 2],
    /// Where the old contents go.
    pub old: Option<VectorRegister>,
}

/// A vector memory instruction.
pub(crate) struct Access {
    pub address: Address,
    /// The bytes that each lane moves in each transfer.
    pub size: usize,
    /// What the form of its address demands, beside what the memory does.
    pub alignment: u8,
    /// Whether it has the form by which waves signal each other.
    pub signals: bool,
    /// Each transfer with its immediate offset. Only two-address DS instructions have a second.
    pub transfers: [Option<(i32, Transfer)>; 2],
}

impl Access {
    pub fn execute(&self, wave: &mut Wave, memories: &mut Memories<'_, '_>) -> Result<(), Fault> {
        // With the size a constant, each lane's copy is a plain move.
        match self.size {
            1 => self.execute_sized::<1>(wave, memories),
            2 => self.execute_sized::<2>(wave, memories),
            4 => self.execute_sized::<4>(wave, memories),
            8 => self.execute_sized::<8>(wave, memories),
            12 => self.execute_sized::<12>(wave, memories),
            _ => self.execute_sized::<16>(wave, memories),
        }
    }

    fn execute_sized<const SIZE: usize>(
        &self,
        wave: &mut Wave,
        memories: &mut Memories<'_, '_>,
    ) -> Result<(), Fault> {
        // The first transfer may overwrite the address of the second.
        let mut places = [[Place::new(Space::Global, 0); 64]; 2];
        let exec = wave.exec();
        for (places, &(offset, transfer)) in places.iter_mut().zip(self.transfers.iter().flatten())
        {
            if matches!(transfer, Transfer::Transposed { .. })
                && exec != 0
                && exec.count_ones() as usize != wave.size()
            {
                return Err(Fault::Unsupported("a transposing load with inactive lanes"));
            }
            self.address.locate(offset, memories.processor, wave, places)?;
            if !memories.arrivals.is_empty() {
                let mut in_lds = active_lanes(exec)
                    .map(|lane| places[lane])
                    .filter(|place| place.space == Space::Lds);
                in_lds.try_for_each(|place| memories.arrivals.check(place.address, SIZE))?;
            }
            if self.is_restricted(transfer, memories.processor) {
                active_lanes(exec).try_for_each(|lane| {
                    self.check(places[lane], transfer, memories.processor, wave)
                })?;
            }
        }
        for (places, &(offset, transfer)) in places.iter().zip(self.transfers.iter().flatten()) {
            match transfer {
                Transfer::Load { to, signed } => {
                    let mut data = NO_DATA;
                    for lane in active_lanes(exec) {
                        memories.load::<SIZE>(
                            places[lane],
                            lane,
                            wave,
                            data[lane].as_flattened_mut(),
                        )?;
                    }
                    write_registers::<SIZE>(&data, to, signed, wave);
                }
                Transfer::Transposed { .. } if exec == 0 => {}
                Transfer::Transposed { to, bits } => {
                    let from_lds = matches!(self.address, Address::Lds(_));
                    let mut data = NO_DATA;
                    // Of global memory, 32 lanes read the whole matrix.
                    for lane in 0..if from_lds { wave.size() } else { 32 } {
                        memories.load::<SIZE>(
                            places[lane],
                            lane,
                            wave,
                            data[lane].as_flattened_mut(),
                        )?;
                    }
                    transpose(&data, 8 * SIZE / bits, bits, from_lds, to, wave);
                }
                Transfer::ToLds => {
                    let (first, stride) = self.lds_destination(offset, wave);
                    for lane in active_lanes(exec) {
                        let mut data = [0; 16];
                        memories.load::<SIZE>(places[lane], lane, wave, &mut data)?;
                        let to = Place::new(Space::Lds, first + stride * lane as u64);
                        let size = SIZE.max(4);
                        memories.modify(to, size, lane, wave)?.copy_from_slice(&data[..size]);
                    }
                    memories.arrivals.expect(wave, first, stride);
                }
                Transfer::Store { from, high_half } => {
                    let data = read_registers::<SIZE>(from, Field::half(high_half), wave);
                    for lane in active_lanes(exec) {
                        memories.store::<SIZE>(
                            places[lane],
                            lane,
                            wave,
                            data[lane].as_flattened(),
                        )?;
                    }
                }
                Transfer::Atomic(atomic) => {
                    for lane in active_lanes(exec) {
                        self.atomic(atomic, places[lane], lane, wave, memories)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Where a load to LDS puts lane 0's data, and the bytes from one lane's to the next.
    pub fn lds_destination(&self, offset: i32, wave: &Wave) -> (u64, u64) {
        let first = wave.dword(ScalarRegister::M0).wrapping_add_signed(offset);
        (first.into(), if self.size > 4 { 16 } else { 4 })
    }

    /// Whether [`Self::check`] could find anything.
    fn is_restricted(&self, transfer: Transfer, processor: &Processor) -> bool {
        matches!(transfer, Transfer::Atomic(_))
            || matches!(self.address, Address::Buffer { .. })
            || self.alignment > 1
            || processor.errata.narrow_flat_scratch
            || processor.lds_limit_in_m0
            || !processor.unaligned_lds_and_scratch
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
        let atomic = matches!(transfer, Transfer::Atomic(_));
        let alignment = match space {
            _ if atomic => self.size,
            Space::Lds if !processor.unaligned_lds_and_scratch => self.size.next_power_of_two(),
            Space::Private if !processor.unaligned_lds_and_scratch => self.size.min(4),
            _ => self.alignment.into(),
        };
        if address & (alignment as u64 - 1) != 0 {
            return Err(Fault::Misaligned { space, address, alignment });
        }
        let moves_one_dword = match self.address {
            Address::Buffer { .. } => true,
            Address::Flat(_) => processor.errata.narrow_flat_scratch,
            _ => false,
        };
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
            Space::Private if self.size > 4 && moves_one_dword => {
                "scratch memory is interleaved by dwords, and this access cannot move more than one"
            }
            _ => return Ok(()),
        };
        Err(Fault::Addressing(wrong))
    }

    fn atomic(
        &self,
        atomic: Atomic,
        place: Place,
        lane: usize,
        wave: &mut Wave,
        memories: &mut Memories<'_, '_>,
    ) -> Result<(), Fault> {
        let dwords = 0..self.size / 4;
        let [first, second] = atomic.operands.map(|register| {
            dwords.clone().fold(0, |value, dword| {
                value | u64::from(wave.lanes(register.plus(dword))[lane]) << (32 * dword)
            })
        });
        let mut value = 0;
        // A range check drops all of an atomic.
        if place.in_range as usize >= self.size {
            let bytes = memories.modify(place, self.size, lane, wave)?;
            value = little_endian(bytes);
            bytes
                .copy_from_slice(&(atomic.update)(value, first, second).to_le_bytes()[..self.size]);
        }
        if let Some(old) = atomic.old {
            dwords.for_each(|dword| {
                wave.lanes_mut(old.plus(dword))[lane] = (value >> (32 * dword)) as u32
            });
        }
        Ok(())
    }
}

/// For each lane, the bytes of up to four dwords.
type Data = [[[u8; 4]; 4]; 64];

const NO_DATA: Data = [[[0; 4]; 4]; 64];

#[inline]
fn read_registers<const SIZE: usize>(from: VectorRegister, field: Field, wave: &Wave) -> Data {
    let mut data = NO_DATA;
    for dword in 0..SIZE.div_ceil(4) {
        for (data, value) in data.iter_mut().zip(wave.lanes(from.plus(dword))) {
            data[dword] = (value >> field.shift).to_le_bytes();
        }
    }
    data
}

#[inline]
fn write_registers<const SIZE: usize>(data: &Data, to: Destination, signed: bool, wave: &mut Wave) {
    let unused = if signed { 32 - 8 * SIZE.min(4) } else { 0 };
    let (exec, mask, spoiler) = (wave.exec(), to.field.mask(), to.rest.spoiler());
    for (dword, register) in (0..SIZE.div_ceil(4)).map(|dword| (dword, to.register.plus(dword))) {
        let register = wave.lanes_mut(register);
        for lane in active_lanes(exec) {
            let extended = i32::from_le_bytes(data[lane][dword]) << unused >> unused;
            let placed = extended.cast_unsigned() << to.field.shift;
            register[lane] = (register[lane] ^ spoiler) & !mask | placed & mask;
        }
    }
}

/// Hands out the `count` elements of `bits` that each lane has read, as rocjitsu does.
fn transpose(
    data: &Data,
    count: usize,
    bits: usize,
    from_lds: bool,
    to: VectorRegister,
    wave: &mut Wave,
) {
    let received = if from_lds { count } else { count * 32 / wave.size() };
    for (lane, index) in
        (0..wave.size()).flat_map(|lane| (0..received).map(move |index| (lane, index)))
    {
        let (from, position) = match from_lds {
            true => (lane / 16 * 16 + index * (16 / count) + lane % 16 / count, lane % count),
            false => ((lane & 24) + lane / 32 * 4 + index, lane % 8),
        };
        let read = u128::from_le_bytes(std::array::from_fn(|byte| data[from].as_flattened()[byte]));
        wave.set_bits(to, lane, index * bits, bits, (read >> (position * bits)) as u64);
    }
}

/// Calls `transfer` with the bytes of an access that pass a range check, if any do.
#[inline(always)]
fn within_range<const SIZE: usize>(
    place: Place,
    mut transfer: impl FnMut(usize) -> Result<(), Fault>,
) -> Result<(), Fault> {
    match place.moved(SIZE) {
        bytes if bytes == SIZE => transfer(SIZE),
        0 => Ok(()),
        bytes => transfer(bytes),
    }
}

impl Memories<'_, '_> {
    #[inline]
    fn load<const SIZE: usize>(
        &self,
        place: Place,
        lane: usize,
        wave: &mut Wave,
        to: &mut [u8],
    ) -> Result<(), Fault> {
        within_range::<SIZE>(
            place,
            #[inline(always)]
            |size| {
                to[..size].copy_from_slice(match place.space {
                    Space::Global => self.global.load(place.address, size)?,
                    Space::Lds => self
                        .lds
                        .load(place.address, size)
                        .ok_or_else(|| Space::Lds.out_of_bounds(place.address, size))?,
                    Space::Private => wave.scratch.modify(lane, place.address, size)?,
                });
                Ok(())
            },
        )
    }

    #[inline]
    fn store<const SIZE: usize>(
        &mut self,
        place: Place,
        lane: usize,
        wave: &mut Wave,
        from: &[u8],
    ) -> Result<(), Fault> {
        within_range::<SIZE>(
            place,
            #[inline(always)]
            |size| {
                self.modify(place, size, lane, wave)?.copy_from_slice(&from[..size]);
                Ok(())
            },
        )
    }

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
