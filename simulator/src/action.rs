//! An instruction as the executor wants it: every operand resolved, every choice made.

use halfwave_machine_code::{HardwareField, Unit};

use crate::Fault;
use crate::memory::{Access, LaneCounter, ScalarLoad};
use crate::scalar::{ScalarDestination, ScalarMove, ScalarOperation};
use crate::vector::conversion::Conversion;
use crate::vector::cross_lane::CrossLane;
use crate::vector::datapath::Part;
use crate::vector::matrix::Matrix;
use crate::wave::{RegisterCounts, ScalarRegister, Uniform};

pub(crate) struct Operation {
    pub action: Action,
    /// The registers that a wave must have to execute it.
    pub needs: RegisterCounts,
    pub unit: Unit,
    /// What it counts for in each active lane: 1 for a vector instruction, 2 for a VOPD pair.
    pub lane_operations: u8,
}

pub(crate) enum Action {
    /// Waits, hints and cache controls, which change no value.
    Nothing,
    Scalar(ScalarOperation),
    Relative(ScalarMove),
    GetRegister {
        field: HardwareField,
        to: ScalarRegister,
    },
    SetRegister {
        field: HardwareField,
        from: Uniform,
    },
    ReadClock(ScalarDestination),
    /// A wait until no more than so many vector memory instructions are in flight.
    AwaitVector(u8),
    /// `s_set_gpr_idx_on`, with the index and the operands that it applies to; or `_off`.
    Indexing(Option<(Uniform, u8)>),
    Lanewise(Box<[Part]>),
    /// A float operation on scalars, with the register for its result, or else a compare.
    UniformFloat(Box<Part>, Option<ScalarRegister>),
    Conversion(Box<Conversion>),
    CrossLane(CrossLane),
    Matrix(Box<Matrix>),
    ScalarLoad(ScalarLoad),
    InvalidateScalarCache,
    Access(Access),
    Count(LaneCounter),
    /// What the instruction does by each [`Reading`](crate::prepare::Reading).
    Disputed(Box<[Action; 2]>),
    /// Goes to the operation at an index if `flag` is `taken_if`.
    Branch {
        flag: Uniform,
        taken_if: u64,
        to: usize,
    },
    /// Goes to an address, after saving that of the next instruction.
    Jump {
        to: Uniform,
        link: ScalarRegister,
        next: u64,
    },
    /// Either half of the workgroup's barrier, or both.
    Barrier {
        signals: bool,
        waits: bool,
    },
    End,
    /// `ignorable`: the hardware may take it for a no-op.
    Trap {
        ignorable: bool,
    },
    /// An interrupt, which calls the host or aborts the queue, as m0 says.
    Interrupt,
    /// The place after a function's last instruction.
    OffEnd,
    /// Something that is an error only if it is reached.
    Invalid(Fault),
}
