//! Integers as polynomials of the second degree, modulo their width.
//!
//! Narrower arithmetic is looked through where its facts say that it does not wrap.

use crate::expr::Expr;
use cranelift_codegen::ir::{Opcode, Value};
use halfwave_gpu_ir::analysis::{Analysis, sign_extend};
use halfwave_gpu_ir::{Flags, Function};
use smallvec::{SmallVec, smallvec};

/// How many operations are looked through in all.
const FUEL: u32 = 32;
/// The most terms of a product that is multiplied out.
const MOST_TERMS: usize = 6;

/// A value, extended to the full width. One that is the same either way counts as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Factor {
    pub value: Value,
    pub is_signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Monomial(Factor, Option<Factor>);

impl Monomial {
    pub fn factors(self) -> impl Iterator<Item = Factor> {
        std::iter::once(self.0).chain(self.1)
    }
}

/// Monomials with their coefficients, in order.
pub type Terms = SmallVec<[(Monomial, i64); 4]>;

#[derive(Debug, Default)]
pub struct Polynomial {
    pub terms: Terms,
    pub constant: i64,
}

struct Reader<'a> {
    function: &'a Function,
    analysis: &'a Analysis,
    width: u32,
    fuel: u32,
}

impl Polynomial {
    pub fn of(function: &Function, analysis: &Analysis, value: Value) -> Self {
        let width = function.body.dfg.value_type(value).bits();
        Reader { function, analysis, width, fuel: FUEL }
            .read(Factor { value, is_signed: true }, false)
    }

    /// The one term by which it differs from `other`, beside a constant.
    pub fn only_difference(&self, other: &Self) -> Option<(Monomial, i64)> {
        let mut difference = Self { terms: self.terms.clone(), constant: 0 };
        difference.add(other, -1);
        (difference.terms.len() == 1).then(|| difference.terms[0])
    }

    fn add_term(&mut self, monomial: Monomial, coefficient: i64) {
        match self.terms.binary_search_by_key(&monomial, |term| term.0) {
            _ if coefficient == 0 => {}
            Ok(at) if self.terms[at].1 == coefficient.wrapping_neg() => _ = self.terms.remove(at),
            Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(coefficient),
            Err(at) => self.terms.insert(at, (monomial, coefficient)),
        }
    }

    fn add(&mut self, other: &Self, times: i64) {
        other
            .terms
            .iter()
            .for_each(|&(monomial, own)| self.add_term(monomial, own.wrapping_mul(times)));
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(times));
    }

    fn times(&self, other: &Self) -> Option<Self> {
        let mut product = Self::default();
        product.add(self, other.constant);
        for &(theirs, by) in &other.terms {
            product.add_term(theirs, by.wrapping_mul(self.constant));
            for &(own, coefficient) in &self.terms {
                let (Monomial(a, None), Monomial(b, None)) = (own, theirs) else { return None };
                product.add_term(Monomial(a.min(b), Some(a.max(b))), coefficient.wrapping_mul(by));
            }
        }
        (product.terms.len() <= MOST_TERMS || other.terms.is_empty()).then_some(product)
    }
}

impl Reader<'_> {
    /// `is_natural` says that a user has promised that the value is not negative.
    fn read(&mut self, Factor { value, is_signed }: Factor, is_natural: bool) -> Polynomial {
        let bits = self.function.body.dfg.value_type(value).bits();
        if let Some(constant) = self.function.constant(value) {
            let constant = if is_signed { sign_extend(constant, bits) } else { constant as i64 };
            return Polynomial { constant, ..Polynomial::default() };
        }
        let either_way = is_natural
            || bits == self.width
            || self.analysis.known(self.function, value).is_non_negative();
        let factor = Factor { value, is_signed: is_signed || either_way };
        self.expand(factor, either_way).unwrap_or_else(|| Polynomial {
            terms: smallvec![(Monomial(factor, None), 1)],
            constant: 0,
        })
    }

    fn expand(&mut self, factor: Factor, either_way: bool) -> Option<Polynomial> {
        use Opcode::*;
        self.fuel = self.fuel.checked_sub(1)?;
        let dfg = &self.function.body.dfg;
        let (inst, bits) =
            (dfg.value_def(factor.value).inst()?, dfg.value_type(factor.value).bits());
        let flags = self.function.facts[inst].flags;
        let (opcode, a, b) = match Expr::of(self.function, inst) {
            Expr::Un(Sextend, value) if factor.is_signed => {
                return Some(self.read(Factor { value, is_signed: true }, false));
            }
            Expr::Un(Uextend, value) => {
                return Some(
                    self.read(Factor { value, is_signed: false }, flags.contains(Flags::NNEG)),
                );
            }
            Expr::Bin(opcode @ (Iadd | Isub | Imul | Ishl), a, b) => (opcode, a, b),
            Expr::Bin(Bor, a, b) if flags.contains(Flags::DISJOINT) => (Bor, a, b),
            _ => return None,
        };
        let is_signed = if bits == self.width || opcode == Bor {
            factor.is_signed
        } else if factor.is_signed && flags.contains(Flags::NSW) {
            true
        } else {
            (flags.contains(Flags::NUW) && (either_way || !factor.is_signed)).then_some(false)?
        };
        let second = match opcode {
            Ishl => {
                let constant = 1 << (self.function.constant(b)? % u64::from(bits));
                Polynomial { constant, ..Polynomial::default() }
            }
            _ => self.read(Factor { value: b, is_signed }, false),
        };
        let mut first = self.read(Factor { value: a, is_signed }, false);
        match opcode {
            Imul | Ishl => return first.times(&second).or_else(|| second.times(&first)),
            Isub => first.add(&second, -1),
            _ => first.add(&second, 1),
        }
        Some(first)
    }
}
