//! Running hashes that decide branches and record the path taken.
//!
//! A random expression is mostly the same in every lane, or in every turn of a loop. A hash that is
//! stirred along the way is neither, so lanes part and meet in nearly every way that a graph allows.

use crate::body::{Body, Typed, Variance};
use crate::theme::{BOOL, WORD};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use halfwave_gpu_ir::GpuBuilder;
use halfwave_gpu_ir::cranelift_frontend::Variable;

/// A hash, and the outcome of an earlier test of it.
#[derive(Clone, Copy)]
pub(crate) struct Hash {
    state: Typed<Variable>,
    flag: Typed<Variable>,
}

impl Body<'_> {
    /// Starts a hash for each lane, and one that lanes share for as long as they take one path. A
    /// compiler keeps that one in a scalar register where it can.
    pub fn start_hashes(&mut self) {
        let (seed, lane) = (self.input(WORD, Variance::Uniform), self.builder.workitem_id_x());
        let own = self.op(Opcode::Iadd, &[seed, lane]);
        for (it, variance) in [(seed, Variance::ByPath), (own, Variance::Divergent)] {
            let state = self.declare(Typed { it, sort: WORD, variance });
            let it = self.any_constant(BOOL);
            let flag = self.declare(Typed { it, sort: BOOL, variance });
            self.hashes.push(Hash { state, flag });
        }
    }

    /// Mostly the hash of this variance, if the function has one.
    fn hash(&mut self, variance: Variance) -> Option<Hash> {
        let hash = self.hashes.iter().copied().find(|hash| hash.state.variance == variance)?;
        (!self.rng.one_in(8)).then_some(hash)
    }

    /// The variable's value, which expressions may now use too.
    fn current(&mut self, Typed { it, sort, variance }: Typed<Variable>) -> Typed<Value> {
        let value = Typed { it: self.builder.use_var(it), sort, variance };
        self.available.push(value);
        value
    }

    /// A new word from `hash`, of which the high bits are random. Mostly the hash moves on to it.
    fn stir(&mut self, hash: Hash) -> Value {
        let state = self.current(hash.state).it;
        let [factor, term] = [(); 2].map(|()| self.rng.word() | 1);
        let product = self.with_constant(Opcode::Imul, state, factor.into());
        let next = self.with_constant(Opcode::Iadd, product, term.into());
        if !self.rng.one_in(4) {
            self.builder.def_var(hash.state.it, next);
        }
        next
    }

    /// A random number below 8.
    pub fn hashed_number(&mut self, variance: Variance) -> Option<Value> {
        let word = self.hash(variance).map(|hash| self.stir(hash))?;
        Some(self.with_constant(Opcode::Ushr, word, 29))
    }

    /// A test that passes a quarter, a half or three quarters of the time. Some are old, so that
    /// truth values live across branches and out of loops.
    pub fn hashed_test(&mut self, variance: Variance) -> Option<Value> {
        let hash = self.hash(variance)?;
        if self.rng.one_in(5) {
            return Some(self.current(hash.flag).it);
        }
        let (word, quarters) = (self.stir(hash), 1 + self.rng.below(3));
        let bound = self.word(quarters << 30);
        let test = self.builder.ins().icmp(IntCC::UnsignedLessThan, word, bound);
        if self.rng.one_in(2) {
            self.builder.def_var(hash.flag.it, test);
        }
        Some(test)
    }

    /// Perhaps makes it show in the results that the current block ran, and when.
    pub fn leave_trace(&mut self) {
        for hash in self.hashes.clone() {
            match self.rng.below(8) {
                0 | 1 => _ = self.stir(hash),
                2 => _ = self.hashed_test(hash.state.variance),
                3 | 4 => self.reveal(hash.state),
                5 => self.reveal(hash.flag),
                _ => {}
            }
        }
    }

    /// Makes results of the hashes as they are at the end.
    pub fn reveal_hashes(&mut self) {
        for hash in self.hashes.clone() {
            self.reveal(hash.state);
            self.reveal(hash.flag);
        }
    }

    /// Stores the variable, or passes it on in a function that has no output.
    fn reveal(&mut self, variable: Typed<Variable>) {
        let value = self.current(variable);
        if self.observe(value.it).is_none() {
            self.deliver(value);
        }
    }
}
