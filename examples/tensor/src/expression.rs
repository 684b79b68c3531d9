//! Elementwise bf16 expressions, and their translation to CLIF.

use halfwave_isa_amdgpu::prelude::*;
use std::ops::{Add, Div, Mul, Sub};
use std::rc::Rc;

/// An expression over tensors of one shape. Every operation rounds to bf16.
#[derive(Clone)]
pub struct Tensor(Rc<Node>);

enum Node {
    Input(usize),
    Constant(f32),
    Apply(Intrinsic, Vec<Tensor>),
}

impl Tensor {
    /// The input at this position.
    pub fn input(position: usize) -> Self {
        Self(Rc::new(Node::Input(position)))
    }

    pub fn abs(self) -> Self {
        Self::apply(Intrinsic::Bf16Abs, [self])
    }

    pub fn sqrt(self) -> Self {
        Self::apply(Intrinsic::Bf16Sqrt, [self])
    }

    pub fn max(self, other: impl Into<Self>) -> Self {
        Self::apply(Intrinsic::Bf16Maximum, [self, other.into()])
    }

    /// `self * factor + addend`, rounded once.
    pub fn mul_add(self, factor: impl Into<Self>, addend: impl Into<Self>) -> Self {
        Self::apply(Intrinsic::Bf16Fma, [self, factor.into(), addend.into()])
    }

    fn apply(operation: Intrinsic, operands: impl Into<Vec<Self>>) -> Self {
        Self(Rc::new(Node::Apply(operation, operands.into())))
    }

    /// Computes one element from that element of each input.
    pub fn emit(&self, b: &mut FunctionBuilder, inputs: &[Value]) -> Value {
        match &*self.0 {
            Node::Input(position) => inputs[*position],
            Node::Constant(value) => b.bf16_const(*value),
            Node::Apply(operation, operands) => {
                let args: Vec<_> = operands.iter().map(|operand| operand.emit(b, inputs)).collect();
                b.apply(*operation, &args, types::I16)
            }
        }
    }
}

impl From<f32> for Tensor {
    fn from(value: f32) -> Self {
        Self(Rc::new(Node::Constant(value)))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $intrinsic:ident;)*) => {$(
        impl<T: Into<Tensor>> $operator<T> for Tensor {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                Self::apply(Intrinsic::$intrinsic, [self, other.into()])
            }
        }
    )*};
}

operators! {
    Add add Bf16Add;
    Sub sub Bf16Sub;
    Mul mul Bf16Mul;
    Div div Bf16Div;
}
