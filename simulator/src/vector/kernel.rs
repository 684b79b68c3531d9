//! Turns a function of one lane's operands into a loop over a row of lanes.
//!
//! The function's own signature says how wide each operand is and whether it is a float, and so
//! how constants, halves, modifiers and denormal modes apply to it.

use halfwave_machine_code::object::Denormals;

use crate::float::approximate::Accuracy;
use crate::float::arithmetic::NanRules;
use crate::float::directed::Directions;
use crate::float::{Bf16, F16};
use crate::wave::{ROW, Row};

/// The type of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Int16,
    Int32,
    Unsigned64,
    Signed64,
    Bf16,
    F16,
    F32,
    F64,
    /// One bit of a lane mask.
    Flag,
}

impl Kind {
    /// The width of the value in each lane.
    pub fn bits(self) -> u32 {
        match self {
            Self::Flag => 1,
            Self::Int16 | Self::Bf16 | Self::F16 => 16,
            Self::Int32 | Self::F32 => 32,
            Self::Unsigned64 | Self::Signed64 | Self::F64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Bf16 | Self::F16 | Self::F32 | Self::F64)
    }
}

/// One operand across a row: the low dwords, then the high ones if it has 64 bits.
pub(crate) type Value = [Row; 2];

/// What a lane can see beside its operands. As a parameter it comes after them.
#[derive(Clone, Copy)]
pub(crate) struct Environment {
    pub nans: NanRules,
    pub accuracy: Accuracy,
    pub rounding: Directions,
    /// Whether an f16 or an 8-bit float that overflows becomes the greatest finite one.
    pub clamps_overflow: bool,
    pub lane: u32,
}

pub(crate) struct Inputs {
    pub sources: [Value; 4],
    /// As the first lane of the row sees it.
    pub environment: Environment,
}

#[derive(Default)]
pub(crate) struct Outputs {
    pub value: Value,
    /// 0 or 1 for each lane.
    pub flags: Row,
}

/// A type that fits in a lane.
pub(crate) trait Element: Copy + 'static {
    const KIND: Kind;
    fn get(value: &Value, lane: usize) -> Self;
    fn put(self, value: &mut Value, lane: usize);
}

macro_rules! elements {
    ($($type:ty: $kind:ident, $bits:ty, $from_bits:expr, $to_bits:expr;)*) => {$(
        impl Element for $type {
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn get(value: &Value, lane: usize) -> Self {
                $from_bits((u64::from(value[0][lane]) | u64::from(value[1][lane]) << 32) as $bits)
            }

            #[inline(always)]
            fn put(self, value: &mut Value, lane: usize) {
                let bits = u64::from($to_bits(self));
                value[0][lane] = bits as u32;
                if size_of::<Self>() == 8 {
                    value[1][lane] = (bits >> 32) as u32;
                }
            }
        }

        impl Outcome for $type {
            const VALUE: Option<Kind> = Some(Kind::$kind);
            const FLAG: bool = false;

            #[inline(always)]
            fn record(self, outputs: &mut Outputs, lane: usize) {
                self.put(&mut outputs.value, lane);
            }
        }

        impl Parameter for $type {
            const SOURCE: Option<Kind> = Some(Kind::$kind);

            #[inline(always)]
            fn read(inputs: &Inputs, slot: usize, lane: usize) -> Self {
                Self::get(&inputs.sources[slot], lane)
            }
        }
    )*};
}

elements! {
    u16: Int16, u16, u16::from, u16::from;
    i16: Int16, u16, u16::cast_signed, i16::cast_unsigned;
    u32: Int32, u32, u32::from, u32::from;
    i32: Int32, u32, u32::cast_signed, i32::cast_unsigned;
    u64: Unsigned64, u64, u64::from, u64::from;
    i64: Signed64, u64, u64::cast_signed, i64::cast_unsigned;
    Bf16: Bf16, u16, Bf16, |half: Bf16| half.0;
    F16: F16, u16, F16, |half: F16| half.0;
    f32: F32, u32, f32::from_bits, f32::to_bits;
    f64: F64, u64, f64::from_bits, f64::to_bits;
}

/// What a lane function can take.
pub(crate) trait Parameter {
    /// The type of the source that it stands for, if it stands for one.
    const SOURCE: Option<Kind>;
    fn read(inputs: &Inputs, slot: usize, lane: usize) -> Self;
}

impl Parameter for bool {
    const SOURCE: Option<Kind> = Some(Kind::Flag);

    #[inline(always)]
    fn read(inputs: &Inputs, slot: usize, lane: usize) -> Self {
        inputs.sources[slot][0][lane] != 0
    }
}

impl Parameter for Environment {
    const SOURCE: Option<Kind> = None;

    #[inline(always)]
    fn read(inputs: &Inputs, _: usize, lane: usize) -> Self {
        Self { lane: inputs.environment.lane + lane as u32, ..inputs.environment }
    }
}

/// What a lane function can give: a value, a bit of a lane mask, or both.
pub(crate) trait Outcome {
    const VALUE: Option<Kind>;
    const FLAG: bool;
    fn record(self, outputs: &mut Outputs, lane: usize);
}

impl Outcome for bool {
    const VALUE: Option<Kind> = None;
    const FLAG: bool = true;

    #[inline(always)]
    fn record(self, outputs: &mut Outputs, lane: usize) {
        outputs.flags[lane] = self.into();
    }
}

impl<T: Element> Outcome for (T, bool) {
    const VALUE: Option<Kind> = Some(T::KIND);
    const FLAG: bool = true;

    #[inline(always)]
    fn record(self, outputs: &mut Outputs, lane: usize) {
        self.0.put(&mut outputs.value, lane);
        self.1.record(outputs, lane);
    }
}

/// Computes every lane of a row, active or not. Most are empty closures, which need no allocation.
pub(crate) type RowFunction = Box<dyn Fn(&Inputs, &mut Outputs) + Send + Sync>;

/// An operation on rows, with its signature.
pub(crate) struct Kernel {
    pub function: RowFunction,
    /// What stands in for it while the wave does not round to nearest even.
    pub directed: Option<RowFunction>,
    pub sources: [Option<Kind>; 4],
    pub value: Option<Kind>,
    pub flag: bool,
    pub flushing: Flushing,
    /// Whether a source of zero can give an infinity that is no overflow.
    pub has_pole: bool,
}

/// Which denormals of an operation are flushed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flushing {
    ByMode,
    /// The result by the mode, and no operand.
    ResultOnly,
    Never,
    Always,
}

impl Flushing {
    #[inline]
    pub fn takes_operands(self, mode: Denormals) -> bool {
        self == Self::Always
            || self == Self::ByMode && matches!(mode, Denormals::Flush | Denormals::FlushInputs)
    }

    #[inline]
    pub fn takes_result(self, mode: Denormals) -> bool {
        self == Self::Always
            || self != Self::Never && matches!(mode, Denormals::Flush | Denormals::FlushResults)
    }
}

impl Kernel {
    /// Obeys the rounding mode, with this slower function of the same operands.
    pub fn directed<Parameters>(self, function: impl LaneFunction<Parameters>) -> Self {
        let directed = function.into_kernel();
        debug_assert_eq!((directed.sources, directed.value), (self.sources, self.value));
        Self { directed: Some(directed.function), ..self }
    }

    pub fn flushing(self, flushing: Flushing) -> Self {
        Self { flushing, ..self }
    }
}

/// A function of one lane's operands, whose types are `Parameters`.
pub(crate) trait LaneFunction<Parameters> {
    fn into_kernel(self) -> Kernel;
}

macro_rules! lane_functions {
    ($(($($parameter:ident $slot:literal),*))*) => {$(
        impl<Function, R: Outcome, $($parameter: Parameter),*> LaneFunction<($($parameter,)*)> for Function
        where
            Function: Fn($($parameter),*) -> R + Send + Sync + 'static,
        {
            fn into_kernel(self) -> Kernel {
                let function = Box::new(move |inputs: &Inputs, outputs: &mut Outputs| {
                    for lane in 0..ROW {
                        self($($parameter::read(inputs, $slot, lane)),*).record(outputs, lane);
                    }
                });
                let kinds = [$($parameter::SOURCE),*];
                let sources = std::array::from_fn(|slot| kinds.get(slot).copied().flatten());
                Kernel { function, directed: None, sources, value: R::VALUE, flag: R::FLAG, flushing: Flushing::ByMode, has_pole: false }
            }
        }
    )*};
}

lane_functions! { (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) }

/// The kernel that applies `function` to each lane.
pub(crate) fn lanewise<Parameters>(function: impl LaneFunction<Parameters>) -> Kernel {
    function.into_kernel()
}
