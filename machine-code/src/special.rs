//! The named scalar registers and sources, one row each. A row gives the operand code in each
//! instruction set where it changes, as those of the instruction table do.

use crate::{Isa, Reg};

/// What a [`Special`] is, apart from its operand codes.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub name: &'static str,
    /// Its name as a 64-bit operand, if it can be one.
    pub pair_name: Option<&'static str>,
    /// The register that it names, or that its value is made from.
    pub reg: Option<Reg>,
    pub writable: bool,
}

const fn register(name: &'static str, reg: Reg) -> Row {
    Row { name, pair_name: None, reg: Some(reg), writable: true }
}

const fn pair(name: &'static str, pair_name: &'static str, low: Reg) -> Row {
    Row { pair_name: Some(pair_name), ..register(name, low) }
}

const fn flag(name: &'static str, reg: Reg) -> Row {
    Row { writable: false, ..register(name, reg) }
}

const fn constant(name: &'static str) -> Row {
    Row { name, pair_name: Some(name), reg: None, writable: false }
}

macro_rules! specials {
    ($($variant:ident [$($isa:ident $code:tt),*] $row:expr;)*) => {
        /// A named scalar register or source. The low register also names the pair.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[expect(missing_docs, reason = "the names are the hardware's")]
        pub enum Special { $($variant,)* }

        static ROWS: [Row; Special::ALL.len()] = [$($row,)*];
        static CODES: [[Option<u8>; Isa::COUNT]; Special::ALL.len()] =
            [$(Isa::inherit(None, &[$((Isa::$isa, crate::table::optional!($code))),*]),)*];

        impl Special {
            /// All of them.
            pub const ALL: [Self; [$(Self::$variant),*].len()] = [$(Self::$variant,)*];
        }
    };
}

specials! {
    VccLo         [Gfx7 106]                      pair("vcc_lo", "vcc", Reg::VCC);
    VccHi         [Gfx7 107]                      register("vcc_hi", Reg::VCC.plus(1));
    ExecLo        [Gfx7 126]                      pair("exec_lo", "exec", Reg::EXEC);
    ExecHi        [Gfx7 127]                      register("exec_hi", Reg::EXEC.plus(1));
    M0            [Gfx7 124, Gfx11 125]           register("m0", Reg::M0);
    Null          [Gfx10 125, Gfx11 124]          Row { writable: true, ..constant("null") };
    FlatScratchLo [Gfx7 104, Gfx9 102, Gfx10 _]   pair("flat_scratch_lo", "flat_scratch", Reg::FLAT_SCRATCH);
    FlatScratchHi [Gfx7 105, Gfx9 103, Gfx10 _]   register("flat_scratch_hi", Reg::FLAT_SCRATCH.plus(1));
    Ttmp2         [Gfx7 114, Gfx9 110]            register("ttmp2", Reg::TTMP2);
    Ttmp7         [Gfx12 115]                     register("ttmp7", Reg::TTMP7);
    Ttmp8         [Gfx12 116]                     register("ttmp8", Reg::TTMP7.plus(1));
    Ttmp9         [Gfx12 117]                     register("ttmp9", Reg::TTMP7.plus(2));
    SharedBase    [Gfx9 235]                      constant("src_shared_base");
    SharedLimit   [Gfx9 236]                      constant("src_shared_limit");
    PrivateBase   [Gfx9 237]                      constant("src_private_base");
    PrivateLimit  [Gfx9 238]                      constant("src_private_limit");
    Vccz          [Gfx7 251, Gfx11 _]             flag("src_vccz", Reg::VCC);
    Execz         [Gfx7 252, Gfx11 _]             flag("src_execz", Reg::EXEC);
    Scc           [Gfx7 253]                      flag("src_scc", Reg::SCC);
}

impl Special {
    #[inline]
    pub(crate) fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Its operand code, if the instruction set has it.
    #[inline]
    pub(crate) fn code(self, isa: Isa) -> Option<u8> {
        CODES[self as usize][isa as usize]
    }

    /// Its name as an operand of this many dwords, if it can be one.
    #[inline]
    pub(crate) fn name(self, dwords: u8) -> Option<&'static str> {
        match dwords {
            1 => Some(self.row().name),
            2 => self.row().pair_name,
            _ => None,
        }
    }
}
