//! The registers that an instruction reads and writes, named or not, in one dense numbering.

use std::fmt;
use std::ops::Range;

use crate::{
    Access, Extra, FlatScratchSetup, Form, Format, Inst, Opcode, Operand, OperandType, OtherHalf,
    Select, Special, Target, Unused,
};

/// One 32-bit register of any file, or SCC. Its number is below [`Reg::COUNT`] and the same on
/// every target.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    /// The size of an array indexed by register.
    pub const COUNT: usize = 768;
    /// `vcc_lo`; `vcc_hi` follows.
    pub const VCC: Self = Self(106);
    /// `flat_scratch_lo`; `flat_scratch_hi` follows.
    pub const FLAT_SCRATCH: Self = Self(108);
    /// The trap temporary that a trap sequence uses.
    pub const TTMP2: Self = Self(110);
    /// The first of three trap temporaries in which the ids of workgroup and wave may arrive.
    pub const TTMP7: Self = Self(115);
    /// `m0`.
    pub const M0: Self = Self(124);
    /// `exec_lo`; `exec_hi` follows.
    pub const EXEC: Self = Self(126);
    /// The scalar condition code.
    pub const SCC: Self = Self(128);
    const FIRST_VGPR: u16 = 256;
    const FIRST_AGPR: u16 = 512;

    /// A numbered scalar register.
    pub const fn sgpr(number: u8) -> Self {
        Self(number as u16)
    }

    /// A vector register.
    pub const fn vgpr(number: u8) -> Self {
        Self(Self::FIRST_VGPR + number as u16)
    }

    /// An accumulation register.
    pub const fn agpr(number: u8) -> Self {
        Self(Self::FIRST_AGPR + number as u16)
    }

    /// The register that many further on.
    #[inline]
    pub const fn plus(self, registers: u16) -> Self {
        Self(self.0 + registers)
    }

    /// The register's place in an array of [`Reg::COUNT`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it is a VGPR or an AGPR.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 >= Self::FIRST_VGPR
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = Special::ALL.into_iter().map(Special::row);
        if let Some(row) = rows.find(|row| row.writable && row.reg == Some(*self)) {
            return f.write_str(row.name);
        }
        match self.0 {
            _ if *self == Self::SCC => f.write_str("scc"),
            n @ ..Self::FIRST_VGPR => write!(f, "s{n}"),
            n @ Self::FIRST_AGPR.. => write!(f, "a{}", n - Self::FIRST_AGPR),
            n => write!(f, "v{}", n - Self::FIRST_VGPR),
        }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// All of a register, or one half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// All 32 bits.
    Whole,
    /// Bits 15:0.
    Low,
    /// Bits 31:16.
    High,
}

impl Part {
    #[inline]
    fn half(high: bool) -> Self {
        if high { Self::High } else { Self::Low }
    }
}

/// Consecutive registers that one operand covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The first register.
    pub first: Reg,
    /// How many there are.
    pub count: u8,
    /// The half of a single vector register that is read, or written with the other half kept.
    pub part: Part,
    /// The source or destination slot; `None` if no operand names the registers.
    pub slot: Option<u8>,
}

impl Span {
    /// Whole registers that no operand names.
    #[inline]
    pub const fn unnamed(first: Reg, count: u8) -> Self {
        Self { first, count, part: Part::Whole, slot: None }
    }

    /// The registers' indices.
    #[inline]
    pub fn indices(self) -> Range<usize> {
        self.first.index()..self.first.index() + usize::from(self.count)
    }

    /// Whether the two share a register, in either half.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.first.index() < other.indices().end && other.first.index() < self.indices().end
    }

    /// Whether it covers this register.
    #[inline]
    pub fn contains(self, reg: Reg) -> bool {
        self.indices().contains(&reg.index())
    }
}

/// A short list of [`Span`]s that needs no allocation. Use it as a slice or an iterator.
#[derive(Clone, Copy, Debug)]
pub struct Spans {
    spans: [Span; Self::CAPACITY],
    length: u8,
}

impl Spans {
    const CAPACITY: usize = 7;
    const EMPTY: Self = Self { spans: [Span::unnamed(Reg(0), 0); Self::CAPACITY], length: 0 };

    fn push(&mut self, span: Span) {
        self.spans[usize::from(self.length)] = span;
        self.length += 1;
    }
}

impl std::ops::Deref for Spans {
    type Target = [Span];

    #[inline]
    fn deref(&self) -> &[Span] {
        &self.spans[..usize::from(self.length)]
    }
}

impl IntoIterator for Spans {
    type Item = Span;
    type IntoIter = std::iter::Take<std::array::IntoIter<Span, { Self::CAPACITY }>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.spans.into_iter().take(self.length.into())
    }
}

impl Operand {
    /// The first register that the operand names, or that `vccz`, `execz` or `scc` is made from.
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Sgpr(number) => Some(Reg::sgpr(number)),
            Self::Vgpr(number) => Some(Reg::vgpr(number)),
            Self::Agpr(number) => Some(Reg::agpr(number)),
            Self::Special(special) => special.row().reg,
            Self::None | Self::Inline(_) | Self::Literal(_) => None,
        }
    }
}

impl Inst {
    /// The registers of one source.
    #[inline]
    pub fn src_span(&self, source: usize, target: Target) -> Option<Span> {
        let first = self.srcs[source].reg()?;
        let info = self.opcode.info();
        let count = match self.srcs[source] {
            Operand::Special(Special::Vccz | Special::Execz) => target.mask_dwords(),
            Operand::Special(Special::Scc) => 1,
            _ => self.src_dwords(source, target),
        };
        let part =
            if !first.is_vector() || !info.srcs[source].ty.is_16_bit() || self.form == Form::Sdwa {
                Part::Whole
            } else if let Some(memory) = info.memory {
                Part::half(matches!(memory.access, Access::Store { part: Part::High, .. }))
            } else {
                Part::half(self.mods.picks_high(source))
            };
        Some(Span { first, count, part, slot: Some(source as u8) })
    }

    /// The registers of one destination.
    #[inline(always)]
    pub fn dst_span(&self, destination: usize, target: Target) -> Option<Span> {
        let first = self.dsts[destination].reg()?;
        let ty = self.opcode.info().dsts[destination].ty;
        let part = if first.is_vector() {
            self.written_part(destination, ty, target)
        } else {
            Part::Whole
        };
        Some(Span { first, count: ty.dwords(target), part, slot: Some(destination as u8) })
    }

    #[inline]
    fn written_part(&self, destination: usize, ty: OperandType, target: Target) -> Part {
        if let Extra::Sdwa(sdwa) = self.mods.extra {
            return match (sdwa.dst_unused, sdwa.dst_sel) {
                (Unused::Preserve, Select::Word0) => Part::Low,
                (Unused::Preserve, Select::Word1) => Part::High,
                _ => Part::Whole,
            };
        }
        if !ty.is_16_bit() || self.opcode.other_half(target) != OtherHalf::Kept {
            return Part::Whole;
        }
        match self.opcode.info().memory.map(|memory| memory.access) {
            Some(Access::Load { part, .. }) => part,
            _ if matches!(self.opcode, Opcode::VMadMixhiF16 | Opcode::VFmaMixhiF16) => Part::High,
            _ => Part::half(self.mods.writes_high(destination)),
        }
    }

    /// The registers that the instruction reads. A destination is among them where DPP may leave
    /// lanes, or SDWA bytes, as they were; a half that a write keeps is not.
    pub fn reads(&self, target: Target) -> Spans {
        let mut spans = Spans::EMPTY;
        self.for_each_read(target, |span| spans.push(span));
        spans
    }

    /// The registers that the instruction writes.
    pub fn writes(&self, target: Target) -> Spans {
        let mut spans = Spans::EMPTY;
        self.for_each_write(target, |span| spans.push(span));
        spans
    }

    /// Visits what it [`reads`](Self::reads).
    #[inline(always)]
    pub fn for_each_read(&self, target: Target, mut visit: impl FnMut(Span)) {
        let info = self.opcode.info();
        (0..self.srcs.len())
            .filter_map(|source| self.src_span(source, target))
            .for_each(&mut visit);
        let mut unnamed = |used: bool, first, count| {
            if used {
                visit(Span::unnamed(first, count));
            }
        };
        unnamed(info.reads_exec, Reg::EXEC, target.mask_dwords());
        unnamed(info.reads_vcc, Reg::VCC, target.mask_dwords());
        unnamed(info.reads_scc, Reg::SCC, 1);
        unnamed(self.opcode.reads_m0(target), Reg::M0, 1);
        let sets_up_flat_scratch = target.processor.flat_scratch != FlatScratchSetup::Automatic;
        let may_reach_scratch =
            || matches!(self.opcode.format(target), Format::Flat | Format::Scratch);
        unnamed(sets_up_flat_scratch && may_reach_scratch(), Reg::FLAT_SCRATCH, 2);
        if let Extra::Scaled { b_scales, .. } = self.mods.extra {
            unnamed(true, Reg::vgpr(b_scales), 1);
        }
        let merges = match self.mods.extra {
            Extra::Dpp(_) => true,
            Extra::Sdwa(sdwa) => {
                sdwa.dst_unused == Unused::Preserve && (sdwa.dst_sel as u8) < Select::Word0 as u8
            }
            _ => false,
        };
        if merges && let Some(old) = self.dst_span(0, target).filter(|span| span.first.is_vector())
        {
            visit(Span { slot: None, ..old });
        }
    }

    /// Visits what it [`writes`](Self::writes).
    #[inline(always)]
    pub fn for_each_write(&self, target: Target, mut visit: impl FnMut(Span)) {
        let info = self.opcode.info();
        (0..self.dsts.len()).filter_map(|slot| self.dst_span(slot, target)).for_each(&mut visit);
        let mut unnamed = |used: bool, first, count| {
            if used {
                visit(Span::unnamed(first, count));
            }
        };
        unnamed(info.writes_exec, Reg::EXEC, target.mask_dwords());
        unnamed(info.writes_scc, Reg::SCC, 1);
        unnamed(info.writes_m0, Reg::M0, 1);
    }
}
