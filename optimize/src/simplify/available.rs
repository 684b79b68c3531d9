//! The table of computations that later instructions can reuse.
//!
//! It holds only values, and reads their keys from the nodes, which keeps it small enough for the
//! cache. Of equal computations it keeps the latest, which in the sweep's order is the only one
//! that can still dominate anything.

use super::Node;
use crate::expr::{Expr, commutes};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::condcodes::CondCode;
use cranelift_codegen::ir::{Type, Value};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

type Nodes = SecondaryMap<Value, Node>;

/// A computation and its type, in one spelling for both orders of its operands.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    expr: Expr,
    ty: Type,
    hash: u64,
}

impl Key {
    #[inline]
    pub fn new(ty: Type, expr: Expr) -> Self {
        let expr = ordered(expr);
        Self { expr, ty, hash: FxBuildHasher.hash_one((expr, ty)) }
    }

    #[inline]
    fn matches(&self, node: &Node) -> bool {
        node.ty == self.ty && ordered(node.expr) == self.expr
    }
}

#[inline]
fn ordered(expr: Expr) -> Expr {
    match expr {
        Expr::Bin(opcode, a, b) if a > b && commutes(opcode) => Expr::Bin(opcode, b, a),
        Expr::Icmp(cond, a, b) if a > b => Expr::Icmp(cond.swap_args(), b, a),
        Expr::Fcmp(cond, a, b) if a > b => Expr::Fcmp(cond.swap_args(), b, a),
        _ => expr,
    }
}

#[derive(Debug, Default)]
pub struct Available(HashTable<Value>);

impl Available {
    /// Empties the table, and makes room for about `values`.
    pub fn reset(&mut self, values: usize) {
        // Clearing takes time for the capacity, which a much larger function may have left.
        if (values..values.max(256) * 8).contains(&self.0.capacity()) {
            self.0.clear();
        } else {
            self.0 = HashTable::with_capacity(values.max(256));
        }
    }

    #[inline]
    pub fn get(&self, nodes: &Nodes, key: &Key) -> Option<Value> {
        self.0.find(key.hash, |&value| key.matches(&nodes[value])).copied()
    }

    /// Adds `value`, whose node has `key`.
    #[inline]
    pub fn insert(&mut self, nodes: &Nodes, key: &Key, value: Value) {
        let hash = |&value: &Value| Key::new(nodes[value].ty, nodes[value].expr).hash;
        match self.0.entry(key.hash, |&other| key.matches(&nodes[other]), hash) {
            Entry::Occupied(mut earlier) => *earlier.get_mut() = value,
            Entry::Vacant(place) => drop(place.insert(value)),
        }
    }
}
