//! The hardware registers, as `s_getreg` and `s_setreg` see them.

use halfwave_machine_code::{HardwareField, HardwareRegister, Target};

use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::wave::{Seat, Wave};
use crate::{Fault, mode};

const SIMDS: u32 = 4;
/// Workgroups go round this many compute units, or on gfx11 pairs of them, in each of the dies.
const UNITS: u32 = 4;
const DIES: u32 = 8;
const SHADER_CYCLES_BITS: u32 = 20;

pub(crate) fn get(
    field: HardwareField,
    wave: &Wave,
    time: u64,
    target: Target,
) -> Result<u32, Fault> {
    use HardwareRegister::*;
    let Seat { workgroup, wave: index } = wave.seat;
    let dies = if XccId.number(target).is_some() { DIES } else { 1 };
    let (slot, simd, unit) = (index / SIMDS, index % SIMDS, workgroup / dies % UNITS);
    let register = match HardwareRegister::from_number(field.register, target) {
        Some(Mode) => mode::to_register(wave.mode),
        Some(MemoryBases) => SHARED_APERTURE | PRIVATE_APERTURE >> 16,
        Some(HwId) => slot | simd << 4 | unit << 8,
        Some(HwId1) => slot | simd << 8 | unit << 10,
        // The first queue of the first pipe.
        Some(HwId2) => 0,
        Some(XccId) => workgroup % dies,
        Some(ShaderCycles) => time as u32 % (1 << SHADER_CYCLES_BITS),
        _ => return Err(Fault::Unsupported("reading this hardware register")),
    };
    Ok((register & field.mask()) >> field.offset)
}

pub(crate) fn set(
    field: HardwareField,
    value: u32,
    wave: &mut Wave,
    target: Target,
) -> Result<(), Fault> {
    if HardwareRegister::Mode.number(target) != Some(field.register) {
        return Err(Fault::Unsupported("writing this hardware register"));
    }
    let kept = mode::to_register(wave.mode) & !field.mask();
    wave.mode = mode::from_register(kept | value << field.offset & field.mask());
    Ok(())
}
