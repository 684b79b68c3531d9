//! The table of computations that later instructions can reuse.
//!
//! Of equal computations it keeps the latest, which in the sweep's order is the only one that can
//! still dominate anything. Most are the first to use their newest operand, and are kept under that
//! value, where the sweep has just been. Only the rest are hashed.

use crate::expr::{Expr, commutes};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::condcodes::CondCode;
use cranelift_codegen::ir::{Type, Value};
use cranelift_codegen::packed_option::PackedOption;
use halfwave_gpu_ir::Growing;
use rustc_hash::FxHashMap;

/// A computation and its type, in one spelling for both orders of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    ty: Type,
    /// The variant of the [`Expr`] in the low bits, and its opcode, condition or lane above them.
    operation: u16,
    operands: (u32, u32, u32),
    newest: PackedOption<Value>,
}

const VARIANT_BITS: u32 = 5;

impl Key {
    #[inline(always)]
    pub fn new(ty: Type, expr: Expr) -> Self {
        let mut newest = None;
        expr.for_each(|operand| newest = newest.max(Some(operand)));
        let pack = |variant: u16, detail: u16, operands: [u32; 3]| {
            debug_assert!(detail.leading_zeros() >= VARIANT_BITS);
            Self {
                ty,
                operation: detail << VARIANT_BITS | variant,
                operands: operands.into(),
                newest: newest.into(),
            }
        };
        let ordered = |a: Value, b: Value| [a.min(b).as_u32(), a.max(b).as_u32(), 0];
        let n = Value::as_u32;
        match expr {
            Expr::Opaque => pack(0, 0, [0; 3]),
            Expr::Const([low, high]) => pack(1, 0, [low, high, 0]),
            Expr::Undef => pack(2, 0, [0; 3]),
            Expr::Vector(constant) => pack(3, 0, [constant.as_u32(), 0, 0]),
            Expr::Slot(slot, offset) => pack(4, 0, [slot.as_u32(), offset as u32, 0]),
            Expr::Symbol(symbol) => pack(5, 0, [symbol.as_u32(), 0, 0]),
            Expr::Un(opcode, a) => pack(6, opcode as u16, [n(a), 0, 0]),
            Expr::Bin(opcode, a, b) if commutes(opcode) => pack(7, opcode as u16, ordered(a, b)),
            Expr::Bin(opcode, a, b) => pack(7, opcode as u16, [n(a), n(b), 0]),
            Expr::Ter(opcode, a, b, c) => pack(8, opcode as u16, [n(a), n(b), n(c)]),
            Expr::Icmp(cond, a, b) => {
                pack(9, if a > b { cond.swap_args() } else { cond } as u16, ordered(a, b))
            }
            Expr::Fcmp(cond, a, b) => {
                pack(10, if a > b { cond.swap_args() } else { cond } as u16, ordered(a, b))
            }
            Expr::Extract(a, lane) => pack(11, lane.into(), [n(a), 0, 0]),
            Expr::Insert(a, b, lane) => pack(12, lane.into(), [n(a), n(b), 0]),
            Expr::Gpu0(intrinsic) => pack(13, intrinsic as u16, [0; 3]),
            Expr::Gpu1(intrinsic, a) => pack(14, intrinsic as u16, [n(a), 0, 0]),
            Expr::Gpu2(intrinsic, a, b) => pack(15, intrinsic as u16, [n(a), n(b), 0]),
            Expr::Gpu3(intrinsic, a, b, c) => pack(16, intrinsic as u16, [n(a), n(b), n(c)]),
            Expr::Load(space, a, offset) => pack(17, space as u16, [n(a), offset as u32, 0]),
        }
    }
}

#[derive(Debug, Default)]
pub struct Available {
    first_users: SecondaryMap<Value, Option<(Key, Value)>>,
    others: FxHashMap<Key, Value>,
}

impl Available {
    /// Empties the table, for a function of about `values`.
    pub fn reset(&mut self, values: usize) {
        self.first_users.clear();
        self.first_users.resize(values);
        // Clearing takes time for the capacity, which a much larger function may have left.
        self.others.clear();
        self.others.shrink_to(values.max(256));
    }

    #[inline(always)]
    pub fn get(&self, key: &Key) -> Option<Value> {
        if let Some(newest) = key.newest.expand() {
            let (first, value) = self.first_users[newest].as_ref()?;
            if first == key {
                return Some(*value);
            }
        }
        self.others.get(key).copied()
    }

    #[inline(always)]
    pub fn insert(&mut self, key: &Key, value: Value) {
        let first_users = &self.first_users;
        match key.newest.expand() {
            Some(newest) if first_users[newest].as_ref().is_none_or(|first| first.0 == *key) => {
                self.first_users.set(newest, Some((*key, value)));
            }
            _ => _ = self.others.insert(*key, value),
        }
    }
}
