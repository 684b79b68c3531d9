//! Works out where each lane of a vector memory instruction goes.

use halfwave_machine_code::{FlatScratchSetup, Generation, Processor};

use super::{PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE, Space};
use crate::Fault;
use crate::wave::{ScalarRegister, Uniform, VectorRegister, Wave, active_lanes};

/// What `flat_scratch` must hold for a flat address to reach the wave's scratch memory.
pub(crate) fn flat_scratch(processor: &Processor, wave: &Wave) -> Option<u64> {
    match processor.flat_scratch {
        FlatScratchSetup::SizeAndOffset => {
            Some(u64::from(wave.scratch.size) | u64::from(wave.scratch.wave_offset >> 8) << 32)
        }
        FlatScratchSetup::Pointer | FlatScratchSetup::HardwareRegister => {
            Some(wave.scratch.address())
        }
        FlatScratchSetup::Automatic => None,
    }
}

fn check_flat_scratch(processor: &Processor, wave: &Wave) -> Result<(), Fault> {
    match flat_scratch(processor, wave) {
        Some(value) if value != wave.pair(ScalarRegister::FLAT_SCRATCH) => {
            Err(Fault::Addressing("flat_scratch does not describe the wave's scratch memory"))
        }
        _ => Ok(()),
    }
}

/// The register operands of an address. The immediate offset comes beside them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    Flat(VectorRegister),
    Global(VectorRegister),
    /// A scalar base plus an unsigned dword for each lane.
    Based(ScalarRegister, Option<VectorRegister>),
    Scratch(Option<ScalarRegister>, Option<VectorRegister>),
    Buffer {
        descriptor: ScalarRegister,
        index: Option<VectorRegister>,
        lanes: Option<VectorRegister>,
        wave_offset: Uniform,
        /// Whether `wave_offset` is taken off the size that the range check goes by.
        checks_wave_offset: bool,
    },
    /// gfx7's `addr64`: a descriptor's base plus 64 bits for each lane, with no range check.
    BufferPointer {
        descriptor: ScalarRegister,
        lanes: VectorRegister,
        wave_offset: Uniform,
    },
    Lds(VectorRegister),
}

/// Where one lane's access goes.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub space: Space,
    pub address: u64,
    /// The bytes from `address` on that pass a buffer's range check.
    pub in_range: u32,
}

impl Place {
    pub const fn new(space: Space, address: u64) -> Self {
        Self { space, address, in_range: u32::MAX }
    }

    /// The bytes of an access of `size` that pass the range check, which drops whole dwords.
    pub fn moved(self, size: usize) -> usize {
        if self.in_range as usize >= size { size } else { self.in_range as usize & !3 }
    }
}

const BASE_BITS: u32 = 48;
const SWIZZLE: u32 = 1 << 31;
const ADD_LANE_ID: u32 = 1 << 23;

/// The buffer descriptor of scratch memory at `address`: interleaved by dwords over `lanes`.
pub(crate) fn scratch_descriptor(address: u64, lanes: usize) -> [u32; 4] {
    let index_stride = (lanes / 8).ilog2() << 21;
    [address as u32, (address >> 32) as u32 | SWIZZLE, u32::MAX, index_stride | ADD_LANE_ID]
}

impl Address {
    /// Fills in the place of each active lane.
    pub fn locate(
        self,
        offset: i32,
        processor: &Processor,
        wave: &Wave,
        places: &mut [Place; 64],
    ) -> Result<(), Fault> {
        macro_rules! each {
            ($address:expr) => {
                for lane in active_lanes(wave.exec()) {
                    places[lane] = $address.place(offset, processor, wave, lane)?;
                }
            };
        }
        // Spelling out the common forms gives each a loop of its own.
        match self {
            Self::Lds(lanes) => each!(Self::Lds(lanes)),
            Self::Global(lanes) => each!(Self::Global(lanes)),
            Self::Based(base, lanes) => each!(Self::Based(base, lanes)),
            other => each!(other),
        }
        Ok(())
    }

    #[inline(always)]
    fn place(
        self,
        offset: i32,
        processor: &Processor,
        wave: &Wave,
        lane: usize,
    ) -> Result<Place, Fault> {
        let dword = |register| wave.lanes(register)[lane];
        let pair = |register: VectorRegister| {
            u64::from(dword(register)) | u64::from(dword(register.plus(1))) << 32
        };
        let displaced =
            |space, address: u64| Place::new(space, address.wrapping_add_signed(offset.into()));
        Ok(match self {
            Self::Global(register) => displaced(Space::Global, pair(register)),
            Self::Based(base, lanes) => displaced(
                Space::Global,
                wave.pair(base).wrapping_add(lanes.map_or(0, dword).into()),
            ),
            Self::Lds(register) => {
                Place::new(Space::Lds, dword(register).wrapping_add_signed(offset).into())
            }
            Self::Flat(register) => match dword(register.plus(1)) {
                SHARED_APERTURE => displaced(Space::Lds, dword(register).into()),
                PRIVATE_APERTURE => {
                    check_flat_scratch(processor, wave)?;
                    displaced(Space::Private, dword(register).into())
                }
                _ => displaced(Space::Global, pair(register)),
            },
            Self::Scratch(base, lanes) => {
                check_flat_scratch(processor, wave)?;
                let (scalar, vector) =
                    (base.map_or(0, |base| wave.dword(base)), lanes.map_or(0, dword));
                if (scalar | vector).cast_signed() < 0 && !processor.signed_scratch_registers {
                    return Err(Fault::Addressing("a register of a scratch address is negative"));
                }
                if processor.hazards.scratch_carry
                    && base.is_some()
                    && (vector & 3) + (scalar.wrapping_add_signed(offset) & 3) > 3
                {
                    return Err(Fault::Addressing(
                        "the parts of a scratch address carry out of bit 1",
                    ));
                }
                Place::new(
                    Space::Private,
                    scalar.wrapping_add(vector).wrapping_add_signed(offset).into(),
                )
            }
            Self::BufferPointer { descriptor, lanes, wave_offset } => displaced(
                Space::Global,
                buffer_base(descriptor, wave_offset, wave).wrapping_add(pair(lanes)),
            ),
            Self::Buffer { descriptor, index, lanes, wave_offset, checks_wave_offset } => {
                let words = [0, 1, 2, 3].map(|word| wave.dword(descriptor.plus(word)));
                let base = buffer_base(descriptor, wave_offset, wave);
                let vector = lanes.map_or(0, dword);
                let total = vector.wrapping_add_signed(offset);
                if words[1] & SWIZZLE == 0 && words[3] & ADD_LANE_ID == 0 {
                    let index = index.map(dword);
                    let address = base
                        + u64::from(index.unwrap_or(0)) * u64::from(stride(words[1]))
                        + u64::from(total);
                    let counted =
                        if checks_wave_offset { wave.uniform(wave_offset) as u32 } else { 0 };
                    let size = record_size(words, index, processor).wrapping_sub(counted);
                    Place { space: Space::Global, address, in_range: size.saturating_sub(total) }
                } else if index.is_some() {
                    return Err(Fault::Unsupported("an index into a swizzled buffer"));
                } else if processor.isa.generation() < Generation::Gfx9 && vector.cast_signed() < 0
                {
                    return Err(Fault::Addressing("a register of a scratch address is negative"));
                } else {
                    Place::new(
                        Space::Private,
                        frame_offset(words, base, wave)?.wrapping_add(total.into()),
                    )
                }
            }
        })
    }
}

/// The address in a buffer descriptor, plus a scalar offset.
pub(super) fn buffer_base(descriptor: ScalarRegister, offset: Uniform, wave: &Wave) -> u64 {
    wave.pair(descriptor) % (1 << BASE_BITS) + u64::from(wave.uniform(offset) as u32)
}

/// The stride in the second word of a buffer descriptor.
pub(super) fn stride(word: u32) -> u32 {
    word >> 16 & 0x3fff
}

/// The offsets into the record at `index` that pass a descriptor's range check.
fn record_size(words: [u32; 4], index: Option<u32>, processor: &Processor) -> u32 {
    let (stride, records) = (stride(words[1]), words[2]);
    let check = match processor.isa.generation().is_rdna() {
        true => words[3] >> 28 & 3,
        false if index.is_some() && stride != 0 => 1,
        false => 3,
    };
    match check {
        0 if index.unwrap_or(0) < records => stride,
        1 if index.unwrap_or(0) < records => u32::MAX,
        2 if records > 0 => u32::MAX,
        3 => records,
        _ => 0,
    }
}

/// Turns the per-wave bytes by which `base` lies into the wave's scratch memory into per-lane ones.
fn frame_offset(words: [u32; 4], base: u64, wave: &Wave) -> Result<u64, Fault> {
    let expected = scratch_descriptor(SCRATCH_BASE, wave.size());
    if words[1] >> 16 != expected[1] >> 16 || words[2..] != expected[2..] {
        return Err(Fault::Addressing(
            "a swizzled buffer descriptor is not that of scratch memory",
        ));
    }
    let lanes = wave.size() as u64;
    match base.checked_sub(wave.scratch.address()) {
        Some(bytes) if bytes.is_multiple_of(4 * lanes) => Ok(bytes / lanes),
        Some(_) => Err(Fault::Addressing(
            "the scalar offset of a scratch access leads into another lane's memory",
        )),
        None => Err(Fault::Addressing("the scratch descriptor lacks the wave's offset")),
    }
}
