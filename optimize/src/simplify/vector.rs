//! Rules for bitcasts and lanes.

use super::Sweep;
use crate::Stage;
use crate::bytes::little_endian;
use crate::expr::{Expr, is_small};
use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::{Type, Value, types};
use halfwave_gpu_ir::Flags;

/// How many insertions are searched for a lane.
const INSERTIONS: usize = 64;

impl Sweep<'_> {
    pub(super) fn fold_bitcast(&mut self, ty: Type, a: Value) -> Option<Value> {
        match self.expr(a) {
            _ if self.ty(a) == ty => Some(a),
            Expr::Undef
                if self.stage == Stage::Input || is_small(ty) || ty.lane_type() == types::I32 =>
            {
                Some(self.undef(ty))
            }
            Expr::Un(Bitcast, x) if self.may_cast(self.ty(x), ty) => {
                Some(self.convert(Bitcast, ty, x))
            }
            Expr::Insert(..) | Expr::Un(Splat, _)
                if (self.ty(a), ty) == (types::I32X2, types::I64) =>
            {
                let [low, high] =
                    [0, 1].map(|lane| self.make(types::I32, Expr::Extract(a, lane), Flags::NONE));
                Some(self.concat(low, high))
            }
            _ => self.masked_sign(ty, a),
        }
    }

    /// In legal form, an unusual type is only cast from or to the integers that carry it.
    fn may_cast(&self, from: Type, to: Type) -> bool {
        let is_carrier = |ty: Type| ty.is_int() && is_small(ty);
        let is_plain = |ty: Type| is_small(ty) || ty.lane_type() == types::I32;
        self.stage == Stage::Input
            || from == to
            || is_plain(from) && is_plain(to)
            || is_carrier(from)
            || is_carrier(to)
    }

    pub(super) fn fold_extract(&mut self, ty: Type, vector: Value, lane: u8) -> Option<Value> {
        let mut source = vector;
        for _ in 0..INSERTIONS {
            match self.expr(source) {
                Expr::Insert(_, value, index) if index == lane => return Some(value),
                Expr::Insert(rest, ..) => source = rest,
                _ => break,
            }
        }
        match self.expr(source) {
            Expr::Undef => Some(self.undef(ty)),
            Expr::Un(Splat, value) => Some(value),
            Expr::Vector(constant) if is_small(ty) => {
                let bytes = self.function.body.dfg.constants.get(constant).as_slice();
                let size = ty.bytes() as usize;
                let bits = little_endian(bytes.get(usize::from(lane) * size..)?.get(..size)?);
                Some(self.literal(ty, bits))
            }
            Expr::Un(Bitcast, x) if self.ty(source) == types::I32X2 && is_small(self.ty(x)) => {
                let whole = self.convert(Bitcast, types::I64, x);
                Some(if lane == 0 { self.low(whole) } else { self.high(whole) })
            }
            _ => {
                (source != vector).then(|| self.make(ty, Expr::Extract(source, lane), Flags::NONE))
            }
        }
    }

    pub(super) fn fold_insert(&mut self, vector: Value, value: Value, lane: u8) -> Option<Value> {
        match self.expr(value) {
            Expr::Undef => Some(vector),
            Expr::Extract(source, index) if (source, index) == (vector, lane) => Some(vector),
            _ => None,
        }
    }
}
