//! The registers of one wave.

use halfwave_machine_code::Reg;
use halfwave_machine_code::object::FloatMode;

use crate::junk::Junk;
use crate::memory::Scratch;
use crate::{Fault, RegisterFile};

/// Vector registers are stored, and computed on, in rows of this many lanes.
pub(crate) const ROW: usize = 32;
pub(crate) type Row = [u32; ROW];

/// One dword for each lane. A wave of 32 uses the first half.
pub type Lanes = [u32; 64];

/// A place in the scalar file, numbered as [`Reg`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScalarRegister(pub u8);

impl ScalarRegister {
    pub const VCC: Self = Self::of(Reg::VCC);
    pub const M0: Self = Self::of(Reg::M0);
    pub const EXEC: Self = Self::of(Reg::EXEC);
    pub const FLAT_SCRATCH: Self = Self::of(Reg::FLAT_SCRATCH);
    pub const TTMP7: Self = Self::of(Reg::TTMP7);
    /// Takes what is written to `null`. It lies above every real register.
    pub const DISCARD: Self = Self::EXEC.plus(2);

    pub const fn of(reg: Reg) -> Self {
        Self(reg.0 as u8)
    }

    pub const fn plus(self, dwords: usize) -> Self {
        Self(self.0.wrapping_add(dwords as u8))
    }
}

/// A value that all lanes share.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Uniform {
    Dword(ScalarRegister),
    Pair(ScalarRegister),
    Constant(u64),
    Scc,
    VccIsZero,
    ExecIsZero,
}

/// A VGPR by its number, or an AGPR by its number plus [`VectorRegister::FIRST_AGPR`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct VectorRegister(pub u16);

impl VectorRegister {
    pub const FIRST_AGPR: u16 = 512;

    pub fn plus(self, dwords: usize) -> Self {
        Self(self.0 + dwords as u16)
    }
}

/// How many registers of each file a wave has, or an instruction needs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RegisterCounts {
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
}

impl RegisterCounts {
    pub fn max(self, other: Self) -> Self {
        Self {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
        }
    }

    #[inline]
    pub fn cover(self, needed: Self) -> Result<(), Fault> {
        within(RegisterFile::Scalar, needed.sgprs.into(), self.sgprs)?;
        within(RegisterFile::Vector, needed.vgprs.into(), self.vgprs)?;
        within(RegisterFile::Accumulator, needed.agprs.into(), self.agprs)
    }
}

#[inline]
pub(crate) fn within(file: RegisterFile, needed: u64, granted: u16) -> Result<(), Fault> {
    if needed > granted.into() { Err(Fault::Register { file, needed, granted }) } else { Ok(()) }
}

/// Which wave of a dispatch this is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seat {
    /// How many workgroups came before its own.
    pub workgroup: u32,
    /// Its place in that.
    pub wave: u32,
}

#[derive(Clone)]
pub(crate) struct Wave {
    pub seat: Seat,
    /// The index of the next operation.
    pub pc: usize,
    /// How many instructions the wave has executed.
    pub steps: u64,
    /// How many of them were vector memory instructions.
    pub vector_accesses: u64,
    pub scalars: [u32; 256],
    pub scc: bool,
    pub mode: FloatMode,
    /// Whether `s_set_gpr_idx_on` is in force.
    pub indexing: bool,
    /// Whether it has signalled the workgroup's barrier, and not yet waited there.
    pub signalled: bool,
    pub granted: RegisterCounts,
    /// Rows to a register: 1 or 2.
    pub rows: usize,
    /// The VGPRs, then the AGPRs.
    pub vectors: Vec<Row>,
    pub scratch: Scratch,
}

impl Wave {
    /// A wave whose registers all hold junk.
    pub fn new(
        lanes: usize,
        granted: RegisterCounts,
        mode: FloatMode,
        scratch: Scratch,
        junk: &mut Junk,
    ) -> Self {
        let rows = lanes / ROW;
        let mut vectors = vec![[0; ROW]; usize::from(granted.vgprs + granted.agprs) * rows];
        junk.fill_words(vectors.as_flattened_mut());
        let mut scalars = [0; 256];
        junk.fill_words(&mut scalars[..ScalarRegister::DISCARD.0.into()]);
        // A large m0 would let hawaii code that forgets to set its LDS limit pass by luck.
        scalars[usize::from(ScalarRegister::M0.0)] &= 3;
        let scc = junk.next() & 1 != 0;
        Self {
            seat: Seat::default(),
            pc: 0,
            steps: 0,
            vector_accesses: 0,
            scalars,
            scc,
            mode,
            indexing: false,
            signalled: false,
            granted,
            rows,
            vectors,
            scratch,
        }
    }

    pub fn size(&self) -> usize {
        self.rows * ROW
    }

    #[inline]
    pub fn dword(&self, register: ScalarRegister) -> u32 {
        self.scalars[usize::from(register.0)]
    }

    #[inline]
    pub fn set_dword(&mut self, register: ScalarRegister, value: u32) {
        self.scalars[usize::from(register.0)] = value;
    }

    #[inline]
    pub fn pair(&self, register: ScalarRegister) -> u64 {
        u64::from(self.dword(register)) | u64::from(self.dword(register.plus(1))) << 32
    }

    #[inline]
    pub fn set_pair(&mut self, register: ScalarRegister, value: u64) {
        self.set_dword(register, value as u32);
        self.set_dword(register.plus(1), (value >> 32) as u32);
    }

    /// Reads one bit for each lane.
    #[inline]
    pub fn mask(&self, register: ScalarRegister) -> u64 {
        self.pair(register) & u64::MAX >> (64 - self.size())
    }

    #[inline]
    pub fn set_mask(&mut self, register: ScalarRegister, mask: u64) {
        if self.rows == 1 {
            self.set_dword(register, mask as u32)
        } else {
            self.set_pair(register, mask)
        }
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(ScalarRegister::EXEC)
    }

    #[inline]
    pub fn uniform(&self, source: Uniform) -> u64 {
        match source {
            Uniform::Dword(register) => self.dword(register).into(),
            Uniform::Pair(register) => self.pair(register),
            Uniform::Constant(value) => value,
            Uniform::Scc => self.scc.into(),
            Uniform::VccIsZero => (self.mask(ScalarRegister::VCC) == 0).into(),
            Uniform::ExecIsZero => (self.exec() == 0).into(),
        }
    }

    #[inline]
    fn first_row(&self, register: VectorRegister) -> usize {
        let index = register
            .0
            .checked_sub(VectorRegister::FIRST_AGPR)
            .map_or(register.0, |agpr| self.granted.vgprs + agpr);
        usize::from(index) * self.rows
    }

    #[inline]
    pub fn row(&self, register: VectorRegister, row: usize) -> &Row {
        &self.vectors[self.first_row(register) + row]
    }

    #[inline]
    pub fn row_mut(&mut self, register: VectorRegister, row: usize) -> &mut Row {
        let index = self.first_row(register) + row;
        &mut self.vectors[index]
    }

    #[inline]
    pub fn lanes(&self, register: VectorRegister) -> &[u32] {
        self.vectors[self.first_row(register)..][..self.rows].as_flattened()
    }

    #[inline]
    pub fn lanes_mut(&mut self, register: VectorRegister) -> &mut [u32] {
        let first = self.first_row(register);
        self.vectors[first..][..self.rows].as_flattened_mut()
    }

    /// So many bits of a lane's registers from `register` on: up to 32, or a whole pair.
    #[inline]
    pub fn bits(&self, register: VectorRegister, lane: usize, first: usize, count: usize) -> u64 {
        let dword = |index| u64::from(self.lanes(register.plus(first / 32 + index))[lane]);
        let high = if first % 32 + count > 32 { dword(1) << 32 } else { 0 };
        (dword(0) | high) >> (first % 32) & u64::MAX >> (64 - count)
    }

    /// Replaces them with the low bits of `value`.
    #[inline]
    pub fn set_bits(
        &mut self,
        register: VectorRegister,
        lane: usize,
        first: usize,
        count: usize,
        value: u64,
    ) {
        let (mask, value) = (u64::MAX >> (64 - count) << (first % 32), value << (first % 32));
        for index in 0..(first % 32 + count).div_ceil(32) {
            let dword = &mut self.lanes_mut(register.plus(first / 32 + index))[lane];
            let [mask, value] = [mask, value].map(|bits| (bits >> (32 * index)) as u32);
            *dword = *dword & !mask | value & mask;
        }
    }

    /// A copy of a register.
    pub fn snapshot(&self, register: VectorRegister) -> Lanes {
        let mut lanes = [0; 64];
        lanes[..self.size()].copy_from_slice(self.lanes(register));
        lanes
    }
}

/// The lanes whose bits are set, in rising order.
#[inline]
pub(crate) fn active_lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
