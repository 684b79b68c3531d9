//! The state of a function that is being generated, and small helpers for emitting code.

use crate::Rng;
use crate::control::Loop;
use crate::hashes::Hash;
use crate::memory::{Area, Output};
use crate::program::Helper;
use crate::theme::{Feature, Lane, Sort, Theme};
use cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64};
use cranelift_codegen::ir::{
    Endianness, Inst, InstBuilder, MemFlagsData, Opcode, Type, Value, types,
};
use halfwave_gpu_ir::cranelift_frontend::{FunctionBuilder, Variable};
use halfwave_gpu_ir::{Facts, FloatMode, GpuBuilder, Intrinsic};

/// What a value may depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Variance {
    /// It is the same throughout the workgroup.
    Uniform,
    /// It differs between work-items only through the paths that they took, or between waves.
    ByPath,
    Divergent,
}

/// How well defined a value must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rigour {
    /// Every bit is fixed, but for the payload of a NaN.
    Exact,
    /// It is only stored, so any of it may be undefined.
    Loose,
}

/// What an expression may be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Want {
    pub variance: Variance,
    pub rigour: Rigour,
    pub depth: u32,
}

impl Want {
    pub fn exact(self) -> Self {
        Self { rigour: Rigour::Exact, ..self }
    }

    pub fn is_loose(self) -> bool {
        self.rigour == Rigour::Loose
    }
}

/// A variable or a value, with what it may hold.
#[derive(Clone, Copy)]
pub(crate) struct Typed<T> {
    pub it: T,
    pub sort: Sort,
    pub variance: Variance,
}

pub(crate) struct Body<'a> {
    pub builder: FunctionBuilder<'a>,
    pub rng: &'a mut Rng,
    pub theme: &'a Theme,
    pub float_mode: FloatMode,
    /// The functions that it may call.
    pub helpers: &'a [Helper],
    pub variables: Vec<Typed<Variable>>,
    /// Exact values that dominate the current block.
    pub available: Vec<Typed<Value>>,
    pub areas: Vec<Area>,
    /// Where results go; only a kernel has one.
    pub output: Option<Output>,
    /// The sorts that it returns.
    pub results: &'a [Sort],
    pub loops: Vec<Loop>,
    /// None without [`Feature::Hashes`].
    pub hashes: Vec<Hash>,
    /// Whether the whole workgroup runs the current block together.
    pub converged: bool,
    /// The statements that may still be generated.
    pub budget: u32,
    pub facts: Vec<(Inst, Facts)>,
}

impl Body<'_> {
    pub fn has(&self, feature: Feature) -> bool {
        self.theme.has(feature)
    }

    /// An exact expression of the usual depth.
    pub fn want(&self, variance: Variance) -> Want {
        Want { variance, rigour: Rigour::Exact, depth: self.theme.depth }
    }

    pub fn any_variance(&mut self) -> Variance {
        self.rng.pick(&[
            Variance::Uniform,
            Variance::ByPath,
            Variance::Divergent,
            Variance::Divergent,
        ])
    }

    pub fn any_sort(&mut self) -> Sort {
        self.rng.pick(&self.theme.sorts)
    }

    /// One of the theme's sorts that `fits`.
    pub fn sort_that(&mut self, fits: impl Fn(Sort) -> bool) -> Option<Sort> {
        self.rng.any(self.theme.sorts.iter().copied().filter(|&sort| fits(sort)))
    }

    /// A scalar integer sort.
    pub fn integer_sort(&mut self) -> Sort {
        self.sort_that(|sort| sort.count == 1 && sort.lane.is_integer())
            .expect("every theme has i32")
    }

    /// An instruction of one to three operands, whose controlling type is `ty`.
    pub fn inst(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Inst {
        let builder = self.builder.ins();
        match *operands {
            [a] => builder.Unary(opcode, ty, a).0,
            [a, b] => builder.Binary(opcode, ty, a, b).0,
            [a, b, c] => builder.Ternary(opcode, ty, a, b, c).0,
            _ => unreachable!("`{opcode}` has one to three operands"),
        }
    }

    /// The first result of an instruction whose controlling type is `ty`.
    pub fn typed(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        let inst = self.inst(opcode, ty, operands);
        self.builder.inst_results(inst)[0]
    }

    /// The first result of an instruction that is controlled by its first operand.
    pub fn op(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        self.typed(opcode, self.builder.type_of(operands[0]), operands)
    }

    /// The result of an intrinsic that has the type of its first operand.
    pub fn gpu(&mut self, intrinsic: Intrinsic, operands: &[Value]) -> Value {
        let ty = self.builder.type_of(operands[0]);
        self.builder.apply(intrinsic, operands, ty)
    }

    /// `value` and a constant of its type, combined.
    pub fn with_constant(&mut self, opcode: Opcode, value: Value, bits: u128) -> Value {
        let is_shift = matches!(opcode, Opcode::Ishl | Opcode::Ushr | Opcode::Sshr);
        let ty = if is_shift { types::I32 } else { self.builder.type_of(value) };
        let constant = self.constant(ty, bits);
        self.op(opcode, &[value, constant])
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.constant(types::I32, bits.into())
    }

    /// The low bits of `bits`, in every lane.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        match ty {
            _ if ty.is_vector() => {
                let lane = self.constant(ty.lane_type(), bits);
                self.builder.ins().splat(ty, lane)
            }
            types::F16 => self.builder.ins().f16const(Ieee16::with_bits(bits as u16)),
            types::F32 => self.builder.ins().f32const(Ieee32::with_bits(bits as u32)),
            types::F64 => self.builder.ins().f64const(Ieee64::with_bits(bits as u64)),
            types::I128 => {
                let [low, high] = [bits, bits >> 64].map(|half| self.constant(types::I64, half));
                self.builder.ins().iconcat(low, high)
            }
            _ => self.builder.ins().iconst(ty, (bits as u64 & u64::MAX >> (64 - ty.bits())) as i64),
        }
    }

    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        if self.builder.type_of(value) == ty {
            return value;
        }
        self.builder.ins().bitcast(
            ty,
            MemFlagsData::new().with_endianness(Endianness::Little),
            value,
        )
    }

    /// A scalar integer made wider or narrower.
    pub fn resize(&mut self, value: Value, lane: Lane, extension: Opcode) -> Value {
        match self.builder.type_of(value).bits().cmp(&lane.ty().bits()) {
            std::cmp::Ordering::Less => self.typed(extension, lane.ty(), &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.typed(Opcode::Ireduce, lane.ty(), &[value]),
        }
    }

    /// Promises `facts` of the instruction that has just made `value`.
    pub fn promise(&mut self, value: Value, facts: impl Into<Facts>) -> Value {
        if self.has(Feature::Facts) {
            self.facts.extend(
                self.builder.func.dfg.value_def(value).inst().map(|inst| (inst, facts.into())),
            );
        }
        value
    }
}
