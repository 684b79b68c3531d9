//! Booleans: an `i8` of 0 or 1.

use crate::body::{Body, Want};
use crate::theme::{BOOL, Lane, Sort};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};
use halfwave_gpu_ir::{GpuBuilder, Intrinsic, class};

impl Body<'_> {
    pub fn boolean(&mut self, want: Want) -> Option<Value> {
        Some(match self.rng.below(12) {
            0..=2 => {
                let operands = self.expressions::<2>(BOOL, want);
                let opcode = self.rng.pick(&[Opcode::Band, Opcode::Bor, Opcode::Bxor]);
                self.op(opcode, &operands)
            }
            3 => {
                let value = self.expression(BOOL, want);
                self.with_constant(Opcode::Bxor, value, 1)
            }
            4 => {
                let sort = self.integer_sort();
                self.overflow(sort, want)?[1]
            }
            5 => {
                let sort = self.sort_that(|sort| sort.count == 1 && sort.lane.is_float())?;
                let value = self.expression(sort, want);
                // Whether a NaN is signalling is not always fixed.
                let classes = self.rng.below(class::ANY + 1);
                let both = !want.is_loose() && classes & class::NAN != 0;
                let classes = self.word(if both { classes | class::NAN } else { classes });
                let test =
                    if sort.lane == Lane::Bf16 { Intrinsic::Bf16Class } else { Intrinsic::Class };
                self.builder.apply(test, &[value, classes], types::I8)
            }
            6 => {
                let sort = self.sort_that(|sort| sort.count > 1)?;
                let mask = self.mask(sort, want);
                let opcode = self.rng.pick(&[Opcode::VanyTrue, Opcode::VallTrue]);
                self.op(opcode, &[mask])
            }
            _ => {
                let sort = self.sort_that(|sort| sort.count == 1)?;
                self.mask(sort, want)
            }
        })
    }

    /// A comparison of two expressions: a boolean, or a mask for vectors.
    pub fn mask(&mut self, sort: Sort, want: Want) -> Value {
        let (a, b) = (self.expression(sort, want), self.operand(sort, want));
        self.comparison(sort, a, b)
    }

    pub fn comparison(&mut self, sort: Sort, a: Value, b: Value) -> Value {
        if !sort.lane.is_float() {
            let condition = self.rng.pick(IntCC::all());
            return self.builder.ins().icmp(condition, a, b);
        }
        let condition = self.rng.pick(FloatCC::all());
        self.float_comparison(sort, condition, a, b)
    }

    pub fn float_comparison(
        &mut self,
        sort: Sort,
        condition: FloatCC,
        a: Value,
        b: Value,
    ) -> Value {
        match sort.lane {
            Lane::Bf16 => self.builder.bf16_compare(condition, a, b),
            _ => self.builder.ins().fcmp(condition, a, b),
        }
    }
}
