//! Reuse of instructions that were just built, such as the widening of a value with several users.
//!
//! This only saves later passes work, so a small table that forgets will do.

use super::Emitter;
use crate::op::Op;
use cranelift_codegen::ir::{Type, Value};
use halfwave_gpu_ir::Facts;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

const SLOTS: usize = 512;

#[derive(Clone, Copy, PartialEq)]
struct Key {
    block: u64,
    op: Op,
    args: [Value; 2],
    ty: Type,
    facts: Facts,
}

/// Some of the values of the block in hand, by what computes them.
pub(super) struct Recent {
    /// Counts blocks across functions, so that nothing needs clearing.
    block: u64,
    slots: Vec<Option<(Key, Value)>>,
}

impl Default for Recent {
    fn default() -> Self {
        Self { block: 0, slots: vec![None; SLOTS] }
    }
}

impl Recent {
    pub fn forget(&mut self) {
        self.block += 1;
    }
}

impl Emitter<'_> {
    /// As [`Self::build`], for an operation that depends only on its operands.
    pub(super) fn build_once(&mut self, op: Op, args: &[Value], ty: Type, facts: Facts) -> Value {
        let (&[first @ last] | &[first, last]) = args else {
            return self.build(op, args, ty, facts);
        };
        let key = Key { block: self.scratch.recent.block, op, args: [first, last], ty, facts };
        let slot = FxBuildHasher.hash_one((op, key.args)) as usize % SLOTS;
        match self.scratch.recent.slots[slot] {
            Some((other, value)) if other == key => value,
            _ => {
                let value = self.build(op, args, ty, facts);
                self.scratch.recent.slots[slot] = Some((key, value));
                value
            }
        }
    }
}
