//! Expressions of any sort: leaves, and the choice between the kinds of operation.

use crate::body::{Body, Typed, Variance, Want};
use crate::theme::{BOOL, Lane, Sort};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use halfwave_gpu_ir::{GpuBuilder, Intrinsic};

impl Body<'_> {
    pub fn expression(&mut self, sort: Sort, want: Want) -> Value {
        if want.depth == 0 || self.rng.one_in(6) {
            return self.leaf(sort, want);
        }
        let inner = Want { depth: want.depth - 1, ..want };
        // An operation may not exist for the sort; then another is drawn.
        let value = loop {
            let drawn = match self.rng.below(16) {
                0 | 1 => Some(self.selection(sort, inner)),
                2 => self.load(sort, inner),
                3 => self.reinterpretation(sort, inner),
                4 => self.extraction(sort, inner),
                5..=7 if sort.count > 1 => self.vector(sort, inner),
                8 if self.rng.one_in(4) => {
                    let operand = self.expression(sort, inner);
                    Some(self.builder.apply(Intrinsic::Freeze, &[operand], sort.ty()))
                }
                _ if sort == BOOL => self.boolean(inner),
                _ if sort.lane.is_float() => self.float(sort, inner),
                _ => self.integer(sort, inner),
            };
            if let Some(value) = drawn {
                break value;
            }
        };
        if !want.is_loose() {
            self.available.push(Typed { it: value, sort, variance: want.variance });
        }
        value
    }

    pub fn expressions<const N: usize>(&mut self, sort: Sort, want: Want) -> [Value; N] {
        [(); N].map(|()| self.expression(sort, want))
    }

    /// An expression that is often a constant, as second operands are.
    pub fn operand(&mut self, sort: Sort, want: Want) -> Value {
        if self.rng.one_in(3) { self.any_constant(sort) } else { self.expression(sort, want) }
    }

    fn leaf(&mut self, sort: Sort, want: Want) -> Value {
        let fits = |other: Sort, variance: Variance| other == sort && variance <= want.variance;
        let recent =
            self.available.iter().rev().take(24).filter(|value| fits(value.sort, value.variance));
        let value = self.rng.any(recent.map(|value| value.it));
        let variables =
            self.variables.iter().filter(|variable| fits(variable.sort, variable.variance));
        let variable = self.rng.any(variables.map(|variable| variable.it));
        match (self.rng.below(10), value, variable) {
            (0, ..) if want.is_loose() && sort != BOOL && self.rng.one_in(8) => {
                self.undefined(sort)
            }
            (0, ..) => self.any_constant(sort),
            (1..4, Some(value), _) => value,
            (_, _, Some(variable)) => self.builder.use_var(variable),
            _ => self.input(sort, want.variance),
        }
    }

    pub fn undefined(&mut self, sort: Sort) -> Value {
        self.builder.apply(Intrinsic::Undef, &[], sort.ty())
    }

    pub fn any_constant(&mut self, sort: Sort) -> Value {
        if sort.count == 1 || self.rng.one_in(2) {
            let bits = self.rng.bits(sort.lane);
            return self.constant(sort.ty(), bits);
        }
        let size = sort.lane.ty().bytes() as usize;
        let lanes = (0..sort.count)
            .flat_map(|_| self.rng.bits(sort.lane).to_le_bytes().into_iter().take(size));
        let constant = self.builder.func.dfg.constants.insert(lanes.collect());
        self.builder.ins().vconst(sort.ty(), constant)
    }

    /// What a `select` or a branch tests: mostly a boolean, sometimes any integer.
    pub fn condition(&mut self, want: Want) -> Value {
        if !self.rng.one_in(6) {
            return self.expression(BOOL, Want { depth: want.depth.max(1), ..want });
        }
        let sort = self.integer_sort();
        let value = self.expression(sort, want);
        let bit = 1 << self.rng.below(sort.ty().bits());
        if self.rng.one_in(3) { value } else { self.with_constant(Opcode::Band, value, bit) }
    }

    fn selection(&mut self, sort: Sort, want: Want) -> Value {
        let [a, b] = [(); 2].map(|()| self.operand(sort, want));
        let condition = match self.rng.below(3) {
            0 if sort.count == 1 && sort != BOOL => self.comparison(sort, a, b),
            _ => {
                let variance = self.any_variance().min(want.variance);
                self.condition(Want { variance, ..want })
            }
        };
        self.builder.ins().select(condition, a, b)
    }

    /// The bits of a value of another sort.
    fn reinterpretation(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let bits = sort.ty().bits();
        let whole = Lane::integer(bits).map(Lane::scalar).filter(|_| bits <= 64);
        let other =
            self.sort_that(|other| other.ty().bits() == bits && other != sort && other != BOOL);
        let source = other.or(whole).filter(|&source| sort != BOOL && source != sort)?;
        let value = self.storable(source, want);
        Some(self.bitcast(sort.ty(), value))
    }

    /// An expression whose bits may be read as any sort.
    pub fn storable(&mut self, sort: Sort, want: Want) -> Value {
        let value = self.expression(sort, want);
        if want.is_loose() { value } else { self.without_nans(sort, value) }
    }
}
