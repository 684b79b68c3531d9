//! The operations that CLIF lacks, which programs call as `%gpu_*` and `%bf16_*`.

mod signature;
mod table;

use crate::Function;
use cranelift_codegen::ir::{ExternalName, Inst, Opcode};
pub use signature::{Slot, TypeSet};
pub use table::Intrinsic;
pub(crate) use table::SPACE;

/// Everything that is known about an [`Intrinsic`].
#[derive(Debug)]
pub struct IntrinsicInfo {
    /// Its name in CLIF, without the `%`.
    pub name: &'static str,
    /// What it computes.
    pub summary: &'static str,
    /// Its parameters.
    pub params: &'static [Slot],
    /// Its results.
    pub results: &'static [Slot],
    /// What it depends on and changes.
    pub effect: Effect,
    /// Whether its result can differ between lanes.
    pub variance: Variance,
}

/// What an intrinsic depends on and changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Depends only on its operands and the work-item; cannot fail.
    Pure,
    /// Pure, and on vectors works on each element alone.
    Elementwise,
    /// Depends on the other active lanes, so it cannot move across control flow.
    Convergent,
    /// Reads memory.
    Reads,
    /// Writes or orders memory, or has another effect that must be kept.
    Writes,
}

/// Whether an intrinsic's result can differ between the lanes of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variance {
    /// Only if an operand does.
    Operands,
    /// Even if no operand does.
    Divergent,
    /// Never.
    Uniform,
}

impl Intrinsic {
    /// Whether it is one of the `%bf16_*` intrinsics, which the table has in one run.
    #[inline]
    pub fn is_bf16(self) -> bool {
        (Self::Bf16Add as u32..=Self::Bf16RoundBits as u32).contains(&(self as u32))
    }

    /// The intrinsic that a function reference names, if any.
    pub fn of(name: &ExternalName) -> Option<Self> {
        match name {
            ExternalName::TestCase(name) => Self::from_name(str::from_utf8(name.raw()).ok()?),
            _ => None,
        }
    }
}

impl Function {
    /// The effect of `inst`, if it calls an intrinsic. That of a volatile buffer load must be kept.
    #[inline]
    pub fn effect(&self, inst: Inst) -> Option<Effect> {
        let intrinsic = self.intrinsic(inst)?;
        let effect = intrinsic.info().effect;
        let is_volatile = effect == Effect::Reads
            && self.buffer_access(inst).is_some_and(|access| access.is_volatile());
        Some(if is_volatile { Effect::Writes } else { effect })
    }

    /// Whether `inst` gives every work-item of a workgroup the same, if it gives them the same
    /// operands. `loads_alike` says that of a plain load.
    pub fn is_workgroup_uniform(&self, inst: Inst, loads_alike: impl FnOnce() -> bool) -> bool {
        use Intrinsic::*;
        match (self.intrinsic(inst), self.body.dfg.insts[inst].opcode()) {
            (Some(WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ), _) => true,
            (Some(KernelArguments | HiddenArguments | DispatchPacket), _) => true,
            (Some(Undef | Freeze | Asm), _) => false,
            (Some(intrinsic), _) => {
                let info = intrinsic.info();
                info.variance == Variance::Operands
                    && matches!(info.effect, Effect::Pure | Effect::Elementwise)
            }
            (None, Opcode::Load) => loads_alike(),
            (None, opcode) => {
                !opcode.is_call() && !opcode.can_load() && opcode != Opcode::StackAddr
            }
        }
    }
}

/// A float of 8 bits or fewer. Its discriminant is its code in intrinsics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NarrowFloat {
    /// Four bits of exponent and three of fraction.
    Fp8,
    /// Five bits of exponent and two of fraction.
    Bf8,
    /// Two bits of exponent and three of fraction.
    Fp6,
    /// Three bits of exponent and two of fraction.
    Bf6,
    /// Two bits of exponent and one of fraction.
    Fp4,
}

impl NarrowFloat {
    /// All of them, in the order of their codes.
    pub const ALL: [Self; 5] = [Self::Fp8, Self::Bf8, Self::Fp6, Self::Bf6, Self::Fp4];

    /// The format that `name` names, as `fp8` does.
    pub fn from_name(name: &str) -> Option<Self> {
        let code = ["fp8", "bf8", "fp6", "bf6", "fp4"].iter().position(|&own| own == name)?;
        Some(Self::ALL[code])
    }
}

/// The bit of a buffer access's cache policy that makes it volatile.
pub const VOLATILE_POLICY: u32 = 1 << 31;

/// The bits of a class test's mask.
pub mod class {
    #![expect(missing_docs, reason = "each names an IEEE 754 class")]
    pub const SIGNALLING_NAN: u32 = 1;
    pub const QUIET_NAN: u32 = 1 << 1;
    pub const NEGATIVE_INFINITY: u32 = 1 << 2;
    pub const NEGATIVE_NORMAL: u32 = 1 << 3;
    pub const NEGATIVE_DENORMAL: u32 = 1 << 4;
    pub const NEGATIVE_ZERO: u32 = 1 << 5;
    pub const POSITIVE_ZERO: u32 = 1 << 6;
    pub const POSITIVE_DENORMAL: u32 = 1 << 7;
    pub const POSITIVE_NORMAL: u32 = 1 << 8;
    pub const POSITIVE_INFINITY: u32 = 1 << 9;
    pub const NAN: u32 = SIGNALLING_NAN | QUIET_NAN;
    pub const INFINITY: u32 = NEGATIVE_INFINITY | POSITIVE_INFINITY;
    pub const DENORMAL: u32 = NEGATIVE_DENORMAL | POSITIVE_DENORMAL;
    pub const ZERO: u32 = NEGATIVE_ZERO | POSITIVE_ZERO;
    pub const ANY: u32 = (1 << 10) - 1;
}

/// A float comparison as the set of relations for which it holds.
pub mod relation {
    use cranelift_codegen::ir::condcodes::FloatCC;

    /// The operands are equal.
    pub const EQUAL: u32 = 1;
    /// The first is greater.
    pub const GREATER: u32 = 2;
    /// The first is less.
    pub const LESS: u32 = 4;
    /// One is NaN.
    pub const UNORDERED: u32 = 8;

    /// The conditions of the sets 1 to 14.
    const CONDITIONS: [FloatCC; 14] = [
        FloatCC::Equal,
        FloatCC::GreaterThan,
        FloatCC::GreaterThanOrEqual,
        FloatCC::LessThan,
        FloatCC::LessThanOrEqual,
        FloatCC::OrderedNotEqual,
        FloatCC::Ordered,
        FloatCC::Unordered,
        FloatCC::UnorderedOrEqual,
        FloatCC::UnorderedOrGreaterThan,
        FloatCC::UnorderedOrGreaterThanOrEqual,
        FloatCC::UnorderedOrLessThan,
        FloatCC::UnorderedOrLessThanOrEqual,
        FloatCC::NotEqual,
    ];

    /// The relations for which `condition` holds.
    pub fn of(condition: FloatCC) -> u32 {
        CONDITIONS.iter().take_while(|&&other| other != condition).count() as u32 + 1
    }

    /// The condition that holds for `relations`; none if that is never or always.
    pub fn condition(relations: u32) -> Option<FloatCC> {
        CONDITIONS.get(relations.checked_sub(1)? as usize).copied()
    }
}
