//! Comparisons.

use halfwave_machine_code::{Compare, CompareType, Condition};

use crate::float::arithmetic::in_class;
use crate::float::{F16, Float};
use crate::vector::kernel::{Flushing, Kernel, Parameter, lanewise};

/// The outcomes for which a comparison is true.
#[derive(Clone, Copy)]
pub(crate) struct Relation {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Relation {
    pub fn of(condition: Condition) -> Self {
        use Condition::*;
        Self {
            less: matches!(condition, Lt | Le | Lg | Ordered | NotGe | NotGt | NotEq),
            equal: matches!(condition, Eq | Le | Ge | Ordered | NotLg | NotGt | NotLt),
            greater: matches!(condition, Gt | Ge | Lg | Ordered | NotLe | NotEq | NotLt),
            unordered: matches!(
                condition,
                Unordered | NotGe | NotLg | NotGt | NotLe | NotEq | NotLt
            ),
        }
    }

    #[inline]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let (less, equal, greater) = (a < b, a == b, a > b);
        less & self.less
            | equal & self.equal
            | greater & self.greater
            | !(less | equal | greater) & self.unordered
    }
}

fn ordering<T: Parameter + PartialOrd>(relation: Relation) -> Kernel {
    lanewise(move |a: T, b: T| relation.holds(a, b))
}

pub(super) fn kernel(Compare { condition, ty, .. }: Compare) -> Kernel {
    if condition == Condition::Class {
        let kernel = match ty {
            CompareType::F16 => lanewise(|a: F16, classes: u16| in_class(a, classes.into())),
            CompareType::F32 => lanewise(in_class::<f32>),
            _ => lanewise(in_class::<f64>),
        };
        return kernel.flushing(Flushing::Never);
    }
    let relation = Relation::of(condition);
    match ty {
        CompareType::I16 => ordering::<i16>(relation),
        CompareType::U16 => ordering::<u16>(relation),
        CompareType::I32 => ordering::<i32>(relation),
        CompareType::U32 => ordering::<u32>(relation),
        CompareType::I64 => ordering::<i64>(relation),
        CompareType::U64 => ordering::<u64>(relation),
        CompareType::F16 => lanewise(move |a: F16, b: F16| relation.holds(a.widen(), b.widen())),
        CompareType::F32 => ordering::<f32>(relation),
        CompareType::F64 => ordering::<f64>(relation),
    }
}
