//! One machine instruction, exactly as it is encoded: decoding an encoded [`Inst`] gives it back.

use crate::codec::Layouts;
use crate::{CacheModel, Element, Format, Matrix, Opcode, OperandType, Special, Target};

/// A machine instruction with physical operands.
///
/// Operands keep their slot in every form. What a short form implies is still spelled out: `vcc`
/// as a mask or carry, and the accumulator of `v_fmac_f32` as `srcs[2]`. Sources are in the order
/// of the arithmetic, so the constant of `v_fmamk_f32` is `srcs[1]` and that of `v_fmaak_f32` is
/// `srcs[2]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// The operation.
    pub opcode: Opcode,
    /// Which of the opcode's encodings is used.
    pub form: Form,
    /// The result, then a carry or second result. Unused slots are [`Operand::None`].
    pub dsts: [Operand; 2],
    /// The sources. Memory instructions use the slots named in [`slot`].
    pub srcs: [Operand; 4],
    /// Everything else that the encoding holds.
    pub mods: Modifiers,
}

impl Inst {
    /// The instruction in its native form with no operands, and the modifiers that change nothing.
    #[inline]
    pub fn new(opcode: Opcode) -> Self {
        let mods = Modifiers { op_sel_hi: opcode.neutral_op_sel_hi(), ..Modifiers::default() };
        Self {
            opcode,
            form: Form::Native,
            dsts: [Operand::None; 2],
            srcs: [Operand::None; 4],
            mods,
        }
    }

    /// With these destinations.
    #[inline]
    pub fn with_dsts<const N: usize>(mut self, dsts: [Operand; N]) -> Self {
        self.dsts[..N].copy_from_slice(&dsts);
        self
    }

    /// With these sources.
    #[inline]
    pub fn with_srcs<const N: usize>(mut self, srcs: [Operand; N]) -> Self {
        self.srcs[..N].copy_from_slice(&srcs);
        self
    }

    /// In this form.
    #[inline]
    pub fn with_form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    /// With this offset or immediate.
    #[inline]
    pub fn with_imm(mut self, imm: i32) -> Self {
        self.mods.imm = imm;
        self
    }

    /// The literal among the sources, if any.
    #[inline]
    pub fn literal(&self) -> Option<u32> {
        self.srcs.iter().find_map(|src| match *src {
            Operand::Literal(bits) => Some(bits),
            _ => None,
        })
    }

    /// How many registers a source takes, were it a register. This is the table's width, but
    /// for addresses, whose width depends on the addressing mode, and factors of any format.
    #[inline(always)]
    pub fn src_dwords(&self, source: usize, target: Target) -> u8 {
        let info = self.opcode.info();
        let ty = info.srcs[source].ty;
        if info.matrix.is_some_and(|matrix| matrix.any_format) && source < 2 {
            return self.matrix().map_or(0, |matrix| matrix.inputs[source].bits() as u8);
        }
        let narrow = source == slot::ADDRESS
            && ty == OperandType::I64
            && match self.opcode.format(target) {
                Format::Global => self.srcs[slot::BASE] != Operand::None,
                Format::Mubuf => {
                    matches!(self.mods.extra, Extra::None | Extra::Buffer(BufferAddress::Index))
                }
                _ => false,
            };
        if narrow { 1 } else { ty.dwords(target) }
    }

    /// What it multiplies, in the formats that its fields pick.
    pub fn matrix(&self) -> Option<Matrix> {
        let matrix = self.opcode.info().matrix?;
        let codes = match self.mods.extra {
            Extra::Mfma { cbsz, blgp, .. } if matrix.any_format => [cbsz, blgp],
            Extra::Scaled { formats, .. } => formats,
            _ => return Some(matrix),
        };
        let element = |code| Element::FORMATS.get(usize::from(code)).copied();
        Some(Matrix { inputs: codes.map(|code| element(code).unwrap_or(Element::Fp8)), ..matrix })
    }

    /// As [`Opcode::passes`]. Factors of any format take half as many if both have under 8 bits.
    pub fn passes(&self, target: Target) -> Option<u8> {
        let matrix = self.matrix()?;
        let is_narrow = matrix.any_format && matrix.inputs.iter().all(|input| input.bits() < 8);
        Some(self.opcode.passes(target)? >> u8::from(is_narrow))
    }

    /// The size of the encoding in dwords. Each half of a VOPD pair counts one, and its literal;
    /// a literal that both halves use is encoded once, which [`offsets`] knows.
    #[inline]
    pub fn dwords(&self, target: Target) -> u32 {
        Layouts::of(target).dwords(self, target) + u32::from(self.literal().is_some())
    }
}

/// The offset in dwords of each instruction of `code`, and then of its end. Both halves of a
/// VOPD pair have the pair's offset.
pub fn offsets(code: &[Inst], target: Target) -> Vec<u32> {
    let mut offsets = Vec::with_capacity(code.len() + 1);
    let (mut start, mut end) = (0, 0);
    let mut shared_literal = false;
    for inst in code {
        let second_half = inst.form == Form::DualY;
        if !second_half {
            start = end;
        }
        offsets.push(start);
        end += inst.dwords(target)
            - u32::from(second_half && shared_literal && inst.literal().is_some());
        shared_literal = inst.form == Form::DualX && inst.literal().is_some();
    }
    offsets.push(end);
    offsets
}

/// Source slots of memory instructions.
pub mod slot {
    /// The address or offset in VGPRs; `None` where the form has none.
    pub const ADDRESS: usize = 0;
    /// What a store or an atomic writes. A VMEM compare-and-swap holds both values here.
    pub const DATA: usize = 1;
    /// The scalar base of a scalar, global or scratch access, or a buffer's descriptor.
    pub const BASE: usize = 2;
    /// The second data operand of a DS instruction. A compare-and-swap has the expected value here
    /// and the new one in [`DATA`] on every generation; the encoder puts them in hardware order.
    pub const DATA2: usize = 2;
    /// The scalar offset of a scalar or buffer access.
    pub const OFFSET: usize = 3;
}

/// An encoding of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// The opcode's own format: the only one for most, and the 32-bit one for VOP1, VOP2 and VOPC.
    Native,
    /// A VOP1, VOP2 or VOPC opcode promoted to VOP3.
    Long,
    /// With sub-dword selection (gfx9).
    Sdwa,
    /// The native format, with the first source read from another lane.
    Dpp,
    /// As [`Form::Long`], with the first source read from another lane (gfx11).
    LongDpp,
    /// The first half of a VOPD pair. The next instruction is its [`Form::DualY`].
    DualX,
    /// The second half of a VOPD pair.
    DualY,
}

impl Form {
    /// Whether it is either half of a VOPD pair.
    #[inline]
    pub const fn is_dual(self) -> bool {
        matches!(self, Self::DualX | Self::DualY)
    }

    /// Whether the first source is read from another lane.
    #[inline]
    pub const fn is_dpp(self) -> bool {
        matches!(self, Self::Dpp | Self::LongDpp)
    }
}

/// A source or destination. A register operand names the first register of as many as the
/// opcode's table row says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// An unused slot, or `off`.
    #[default]
    None,
    /// A scalar register.
    Sgpr(u8),
    /// A vector register. A 16-bit operand's half is in [`Modifiers::op_sel`].
    Vgpr(u8),
    /// An accumulation register (gfx942).
    Agpr(u8),
    /// A named register.
    Special(Special),
    /// An inline constant, by its operand code.
    Inline(u8),
    /// A 32-bit literal.
    Literal(u32),
}

impl Operand {
    /// `vcc`, or its low half.
    pub const VCC: Self = Self::Special(Special::VccLo);
    /// EXEC, or its low half.
    pub const EXEC: Self = Self::Special(Special::ExecLo);
    /// `m0`.
    pub const M0: Self = Self::Special(Special::M0);
    /// Reads as zero, and discards what is written (gfx11).
    pub const NULL: Self = Self::Special(Special::Null);
}

/// The fields of an instruction that are not operands. Those a form lacks stay at their default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// Bit `n` negates source `n` (its low element, if packed).
    pub neg: u8,
    /// Bit `n` takes the magnitude of source `n`; for packed math it negates the high element.
    pub abs: u8,
    /// Bit `n` picks the high half of source `n`, and bit 3 that of the destination. True16's
    /// short forms keep their halves here too.
    pub op_sel: u8,
    /// Packed math: bit `n` feeds the high result from the high half of source `n`.
    pub op_sel_hi: u8,
    /// Saturates the result.
    pub clamp: bool,
    /// The output multiplier's code.
    pub omod: u8,
    /// Cache policy of a memory access.
    pub cache: CacheBits,
    /// Fields that only one family of encodings has.
    pub extra: Extra,
    /// A memory offset in bytes (a two-address DS access has `offset0 | offset1 << 8` in
    /// elements), the 16-bit immediate of SOPK and SOPP, or a truth table.
    pub imm: i32,
}

impl Modifiers {
    /// The bit of `op_sel` that belongs to the destination.
    pub const DESTINATION: usize = 3;

    /// Whether `op_sel` picks the high half of a source, or of the [`DESTINATION`](Self::DESTINATION).
    #[inline]
    pub const fn picks_high(&self, operand: usize) -> bool {
        self.op_sel >> operand & 1 != 0
    }

    /// The same for either destination. The second one, of a swap, is its first source.
    #[inline]
    pub(crate) const fn writes_high(&self, destination: usize) -> bool {
        self.picks_high(if destination == 0 { Self::DESTINATION } else { 0 })
    }
}

/// Cache policy bits. gfx942 calls `glc` `sc0`, `slc` `nt` and `dlc` `sc1`. gfx12 reads
/// the three, from `glc` up, as the number of a temporal hint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CacheBits {
    /// Globally coherent; on an atomic, return the old value.
    pub glc: bool,
    /// Streaming.
    pub slc: bool,
    /// Device-level coherent.
    pub dlc: bool,
    /// How far the access is coherent, under [`CacheModel::Scopes`].
    pub scope: CacheScope,
}

/// The part of a GPU within which an access is coherent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum CacheScope {
    #[default]
    ComputeUnit,
    ShaderEngine,
    Device,
    System,
}

impl CacheScope {
    /// All of them, in the order of their codes.
    pub const ALL: [Self; 4] = [Self::ComputeUnit, Self::ShaderEngine, Self::Device, Self::System];
}

impl CacheBits {
    /// Those that the `aux` operand of LLVM's buffer intrinsics asks for.
    pub fn from_aux(aux: u8, target: Target) -> Self {
        let bits = Self::with_hint(aux);
        match target.processor.caches {
            CacheModel::VectorL1 | CacheModel::WriteBackL2 => Self { dlc: false, ..bits },
            CacheModel::Gl0Gl1 { .. } => bits,
            CacheModel::ScopeBits => Self { dlc: aux & 1 << 4 != 0, ..bits },
            CacheModel::Scopes => {
                Self { scope: CacheScope::ALL[usize::from(aux >> 3 & 3)], ..bits }
            }
        }
    }

    /// An `aux` operand that asks for these.
    pub fn to_aux(self, target: Target) -> u8 {
        match target.processor.caches {
            CacheModel::ScopeBits => self.hint() & 3 | u8::from(self.dlc) << 4,
            _ => self.hint() | (self.scope as u8) << 3,
        }
    }

    /// The three bits as a number.
    pub fn hint(self) -> u8 {
        u8::from(self.glc) | u8::from(self.slc) << 1 | u8::from(self.dlc) << 2
    }

    /// The low three bits of a number, in the narrowest scope.
    pub fn with_hint(hint: u8) -> Self {
        Self { glc: hint & 1 != 0, slc: hint & 2 != 0, dlc: hint & 4 != 0, ..Self::default() }
    }
}

/// Fields that only one family of encodings has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extra {
    /// Nothing more.
    #[default]
    None,
    /// The selections of [`Form::Sdwa`].
    Sdwa(Sdwa),
    /// The lane pattern of [`Form::Dpp`] and [`Form::LongDpp`].
    Dpp(Dpp),
    /// The other kind of lane pattern that [`Form::Dpp`] can have (gfx11).
    Dpp8(Dpp8),
    /// What a buffer access has in its address registers, if not just a byte offset.
    Buffer(BufferAddress),
    /// Broadcast controls of MFMA. On a sparse one, `abid` picks a set of indices if `cbsz` is 0.
    Mfma {
        /// Log2 of how many blocks share one block of A.
        cbsz: u8,
        /// Which block of A is shared.
        abid: u8,
        /// The lane pattern of B. On f64, bit `n` negates source `n` instead.
        blgp: u8,
    },
    /// What a scaled MFMA has in their place.
    Scaled {
        /// The places of A's and B's elements in [`Element::FORMATS`].
        formats: [u8; 2],
        /// The VGPR with the scales of B: a fifth source.
        b_scales: u8,
    },
}

/// The address registers of a buffer access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BufferAddress {
    /// A record's index.
    Index,
    /// A record's index, then a byte offset.
    IndexAndOffset,
    /// A 64-bit byte offset that is not checked against the buffer's size (gfx7).
    Addr64,
}

/// Sub-dword addressing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    /// The part of each source that is read.
    pub src_sel: [Select; 2],
    /// Bit `n` sign-extends source `n`.
    pub sext: u8,
    /// The part of the destination that is written.
    pub dst_sel: Select,
    /// What happens to the rest of the destination.
    pub dst_unused: Unused,
}

/// A part of a register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the hardware's")]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
    /// All of them, in the order of their codes.
    pub const ALL: [Self; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];
}

/// What a narrow SDWA result does to the rest of its register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    /// Zeroes it.
    #[default]
    Pad,
    /// Sign-extends upward and zeroes downward.
    Sext,
    /// Keeps it.
    Preserve,
}

impl Unused {
    /// All of them, in the order of their codes.
    pub const ALL: [Self; 3] = [Self::Pad, Self::Sext, Self::Preserve];
}

/// A data-parallel lane pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dpp {
    /// The `dpp_ctrl` code.
    pub control: u16,
    /// Bit `n` enables row `n`.
    pub row_mask: u8,
    /// Bit `n` enables bank `n` of each row.
    pub bank_mask: u8,
    /// An invalid source lane reads as zero, instead of disabling the write.
    pub bound_ctrl: bool,
    /// Inactive lanes can be read (gfx11).
    pub fetch_inactive: bool,
}

/// Any pattern within each eight lanes. It has no masks, and no room for `neg` or `abs`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dpp8 {
    /// Three bits for each of eight lanes, lowest byte first.
    selectors: [u8; 3],
    /// Inactive lanes can be read, and do not give zero.
    pub fetch_inactive: bool,
}

impl Dpp8 {
    /// The pattern with the low 24 bits of `selectors`.
    pub fn new(selectors: u32, fetch_inactive: bool) -> Self {
        let [selectors @ .., _] = selectors.to_le_bytes();
        Self { selectors, fetch_inactive }
    }

    /// Three bits for each lane, which number the lane that it reads.
    pub fn selectors(self) -> u32 {
        let [low, middle, high] = self.selectors;
        u32::from_le_bytes([low, middle, high, 0])
    }

    /// The lanes that they read.
    pub fn pattern(self) -> crate::DppPattern {
        let lane = |lane: usize| (self.selectors() >> (3 * lane)) as u8 & 7;
        crate::DppPattern::OctetPerm(std::array::from_fn(lane))
    }
}
