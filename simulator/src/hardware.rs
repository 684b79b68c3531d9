//! The hardware registers, as `s_getreg` and `s_setreg` see them.

use halfwave_machine_code::{FlatScratchSetup, HardwareField, HardwareRegister, Target};

use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::wave::{ScalarRegister, Seat, Wave};
use crate::{Fault, mode};

const SIMDS: u32 = 4;
/// Workgroups go round this many compute units, or on RDNA pairs of them, in each of the dies.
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
        Some(Mode) => mode::to_register(wave.mode, target),
        Some(MemoryBases) => SHARED_APERTURE | PRIVATE_APERTURE >> 16,
        Some(HwId) => slot | simd << 4 | unit << 8,
        Some(HwId1) => slot | simd << 8 | unit << 10,
        // The first queue of the first pipe.
        Some(HwId2) => 0,
        Some(XccId) => workgroup % dies,
        Some(ShaderCycles) => time as u32 % (1 << SHADER_CYCLES_BITS),
        Some(ShaderCyclesLo) => time as u32,
        Some(ShaderCyclesHi) => (time >> 32) as u32,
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
    let merged = |old: u32| old & !field.mask() | value << field.offset & field.mask();
    match HardwareRegister::from_number(field.register, target) {
        Some(HardwareRegister::Mode) => {
            wave.mode = mode::from_register(merged(mode::to_register(wave.mode, target)), target)
        }
        Some(half @ (HardwareRegister::FlatScratchLo | HardwareRegister::FlatScratchHi))
            if target.processor.flat_scratch == FlatScratchSetup::HardwareRegister =>
        {
            let register =
                ScalarRegister::FLAT_SCRATCH.plus((half == HardwareRegister::FlatScratchHi).into());
            wave.set_dword(register, merged(wave.dword(register)));
        }
        _ => return Err(Fault::Unsupported("writing this hardware register")),
    }
    Ok(())
}
