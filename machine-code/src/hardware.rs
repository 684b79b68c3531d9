//! The hardware registers of `s_getreg` and `s_setreg`, and the messages of `s_sendmsg`. Numbers and
//! names are those of LLVM's `AMDGPUAsmUtils`.

use crate::{Isa, Target};

/// An enum whose rows give a name in assembly, and a number in each [`Isa`] where it changes.
macro_rules! numbered {
    ($(#[$doc:meta])* $type:ident { $($variant:ident [$($isa:ident $number:tt),*] $name:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[expect(missing_docs, reason = "the names are the hardware's")]
        pub enum $type { $($variant,)* }

        impl $type {
            const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its number, if the target has it.
            pub fn number(self, target: Target) -> Option<u8> {
                static NUMBERS: &[[Option<u8>; Isa::COUNT]] =
                    &[$(Isa::inherit(None, &[$((Isa::$isa, crate::table::optional!($number))),*]),)*];
                NUMBERS[self as usize][target.processor.isa as usize]
            }

            /// The one that has this number on the target.
            pub fn from_number(number: u8, target: Target) -> Option<Self> {
                Self::ALL.iter().copied().find(|each| each.number(target) == Some(number))
            }

            /// The one that has this name in assembly.
            pub(crate) fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

numbered! {
    /// A register of a wave's state.
    HardwareRegister {
        Mode           [Gfx7 1]                     "HW_REG_MODE";
        Status         [Gfx7 2]                     "HW_REG_STATUS";
        TrapStatus     [Gfx7 3, Gfx12 _]            "HW_REG_TRAPSTS";
        HwId           [Gfx7 4, Gfx10 _]            "HW_REG_HW_ID";
        GprAlloc       [Gfx7 5]                     "HW_REG_GPR_ALLOC";
        LdsAlloc       [Gfx7 6]                     "HW_REG_LDS_ALLOC";
        IbStatus       [Gfx7 7]                     "HW_REG_IB_STS";
        MemoryBases    [Gfx9 15, Gfx12 _]           "HW_REG_SH_MEM_BASES";
        XccId          [Gfx94 20]                   "HW_REG_XCC_ID";
        FlatScratchLo  [Gfx10 20]                   "HW_REG_FLAT_SCR_LO";
        FlatScratchHi  [Gfx10 21]                   "HW_REG_FLAT_SCR_HI";
        HwId1          [Gfx10 23]                   "HW_REG_HW_ID1";
        HwId2          [Gfx10 24]                   "HW_REG_HW_ID2";
        ShaderCycles   [Gfx10 29, Gfx12 _]          "HW_REG_SHADER_CYCLES";
        ShaderCyclesLo [Gfx12 29]                   "HW_REG_SHADER_CYCLES_LO";
        ShaderCyclesHi [Gfx12 30]                   "HW_REG_SHADER_CYCLES_HI";
    }
}

numbered! {
    /// A message that compute code may send. Its number is the instruction's immediate.
    Message {
        Interrupt      [Gfx7 1]             "MSG_INTERRUPT";
        DeallocVgprs   [Gfx11 3]            "MSG_DEALLOC_VGPRS";
        StallWaveGen   [Gfx9 5, Gfx12 _]   "MSG_STALL_WAVE_GEN";
        HaltWaves      [Gfx9 6, Gfx12 _]   "MSG_HALT_WAVES";
        GetDoorbell    [Gfx9 10, Gfx11 _]   "MSG_GET_DOORBELL";
        ReturnDoorbell [Gfx11 128]          "MSG_RTN_GET_DOORBELL";
        ReturnDdid     [Gfx11 129]          "MSG_RTN_GET_DDID";
        ReturnTma      [Gfx11 130]          "MSG_RTN_GET_TMA";
        ReturnRealtime [Gfx11 131]          "MSG_RTN_GET_REALTIME";
        ReturnTba      [Gfx11 133]          "MSG_RTN_GET_TBA";
    }
}

/// Some bits of a hardware register: the immediate of `s_getreg` and `s_setreg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HardwareField {
    /// The [number](HardwareRegister::number) of the register, below 64.
    pub register: u8,
    /// The lowest bit, below 32.
    pub offset: u8,
    /// How many bits, 1 to 32.
    pub size: u8,
}

impl HardwareField {
    /// The field that an immediate names.
    pub const fn decode(imm: u16) -> Self {
        Self {
            register: imm as u8 & 63,
            offset: (imm >> 6) as u8 & 31,
            size: (imm >> 11) as u8 + 1,
        }
    }

    /// The immediate.
    pub const fn encode(self) -> u16 {
        self.register as u16 | (self.offset as u16) << 6 | (self.size as u16 - 1) << 11
    }

    /// Its bits, in place.
    pub const fn mask(self) -> u32 {
        u32::MAX >> (32 - self.size) << self.offset
    }
}
