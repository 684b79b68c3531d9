//! Integers that a builder's methods take as values or as literals.

use crate::constant;
use cranelift_codegen::ir::{InstBuilderBase, Type, Value};
use cranelift_frontend::FunctionBuilder;

/// An integer: a [`Value`], or a literal that takes whichever type is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// One that the program computes.
    Value(Value),
    /// One that is known now.
    Literal(i64),
}

impl Operand {
    /// It as a value. A literal gets the type `ty`.
    pub fn value(self, b: &mut FunctionBuilder, ty: Type) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Literal(number) => {
                let (inst, dfg) = b.ins().build(constant::instruction(ty, number as u64), ty);
                dfg.first_result(inst)
            }
        }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

macro_rules! literals {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Operand {
            fn from(number: $integer) -> Self {
                Self::Literal(number.into())
            }
        }
    )*};
}

literals!(i32 u32 i64);
