//! What can arrive in scalar registers when a kernel starts.

use crate::{ScratchStyle, Target};

/// Something that can arrive in scalar registers when a kernel starts, in register order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names are the ABI's")]
pub enum Input {
    PrivateSegmentBuffer,
    DispatchPtr,
    QueuePtr,
    KernargSegmentPtr,
    DispatchId,
    FlatScratchInit,
    PrivateSegmentSize,
    WorkgroupIdX,
    WorkgroupIdY,
    WorkgroupIdZ,
    WorkgroupInfo,
    /// Turns scratch on. With [`ScratchStyle::Buffer`] the wave's offset arrives in a register.
    Scratch,
}

impl Input {
    /// Those that the command processor fills, from `s0` on.
    pub const USER: [Self; 7] = [
        Self::PrivateSegmentBuffer,
        Self::DispatchPtr,
        Self::QueuePtr,
        Self::KernargSegmentPtr,
        Self::DispatchId,
        Self::FlatScratchInit,
        Self::PrivateSegmentSize,
    ];
    /// Those that follow the user SGPRs.
    pub const SYSTEM: [Self; 5] = [
        Self::WorkgroupIdX,
        Self::WorkgroupIdY,
        Self::WorkgroupIdZ,
        Self::WorkgroupInfo,
        Self::Scratch,
    ];

    /// Both kinds, in register order.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::USER.into_iter().chain(Self::SYSTEM)
    }

    /// The registers that it takes.
    pub fn dwords(self, target: Target) -> u32 {
        match self {
            Self::PrivateSegmentBuffer => 4,
            Self::DispatchPtr
            | Self::QueuePtr
            | Self::KernargSegmentPtr
            | Self::DispatchId
            | Self::FlatScratchInit => 2,
            Self::Scratch if target.processor.scratch == ScratchStyle::Architected => 0,
            Self::WorkgroupIdX | Self::WorkgroupIdY | Self::WorkgroupIdZ
                if target.processor.ids_in_ttmps =>
            {
                0
            }
            _ => 1,
        }
    }
}

/// A set of [`Input`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs(u16);

impl Inputs {
    /// Adds one.
    pub fn insert(&mut self, input: Input) {
        self.0 |= 1 << input as u16;
    }

    /// Whether it has this one.
    pub fn contains(self, input: Input) -> bool {
        self.0 >> input as u16 & 1 != 0
    }

    /// The least [`user_sgprs`](super::Descriptor::user_sgprs) that holds these inputs and avoids
    /// the target's bug with too few initial registers.
    pub fn user_sgprs(self, target: Target) -> u32 {
        let padded = target.min_initial_sgprs().saturating_sub(self.dwords(&Input::SYSTEM, target));
        self.dwords(&Input::USER, target).max(padded)
    }

    /// The registers that those of `among` in this set take.
    pub(super) fn dwords(self, among: &[Input], target: Target) -> u32 {
        among.iter().filter(|&&input| self.contains(input)).map(|input| input.dwords(target)).sum()
    }
}

impl FromIterator<Input> for Inputs {
    fn from_iter<I: IntoIterator<Item = Input>>(inputs: I) -> Self {
        let mut set = Self::default();
        inputs.into_iter().for_each(|input| set.insert(input));
        set
    }
}
