//! Expressions that move values between the lanes of vectors.

use crate::body::{Body, Want};
use crate::theme::{Lane, Sort};
use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::{InstBuilder, Value};

impl Body<'_> {
    pub fn vector(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let (scalar, width) = (sort.lane.scalar(), sort.lane.ty().bits());
        let integers = sort.lane.is_integer();
        Some(match self.rng.below(12) {
            0 => {
                let (lane, opcode) =
                    (self.expression(scalar, want), self.rng.pick(&[Splat, Splat, ScalarToVector]));
                self.typed(opcode, sort.ty(), &[lane])
            }
            1..=3 => {
                let (vector, lane) = (self.expression(sort, want), self.operand(scalar, want));
                let index = self.rng.below(sort.count) as u8;
                self.builder.ins().insertlane(vector, lane, index)
            }
            4 | 5 => {
                let sources = self.expressions::<2>(sort, want);
                let start = self.undefined(sort);
                (0..sort.count as u8).fold(start, |vector, index| {
                    let (source, from) =
                        (self.rng.pick(&sources), self.rng.below(sort.count) as u8);
                    let lane = self.builder.ins().extractlane(source, from);
                    self.builder.ins().insertlane(vector, lane, index)
                })
            }
            6 | 7 => {
                let compared = self.rng.pick(&[sort, sort.as_integer()]);
                let mask = self.mask(compared, want);
                let operands = [
                    self.bitcast(sort.ty(), mask),
                    self.storable(sort, want),
                    self.storable(sort, want),
                ];
                self.op(Bitselect, &operands)
            }
            8 if integers && sort.count <= 8 => {
                let source = Sort { lane: Lane::integer(width / 2)?, count: 2 * sort.count };
                let (value, opcode) = (
                    self.expression(source, want),
                    self.rng.pick(&[SwidenLow, SwidenHigh, UwidenLow, UwidenHigh]),
                );
                self.op(opcode, &[value])
            }
            9 if integers && width < 64 && sort.count > 2 => {
                let source = Sort { lane: Lane::integer(2 * width)?, count: sort.count / 2 };
                let (operands, opcode) = (
                    self.expressions::<2>(source, want),
                    self.rng.pick(&[Snarrow, Unarrow, Uunarrow]),
                );
                self.op(opcode, &operands)
            }
            10 if integers && width < 64 => {
                let opcode =
                    self.rng.pick(&[AvgRound, UaddSat, SaddSat, UsubSat, SsubSat, IaddPairwise]);
                let operands = self.expressions::<2>(sort, want);
                self.op(opcode, &operands)
            }
            _ => return None,
        })
    }

    /// One lane of a vector.
    pub fn extraction(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let source = self.sort_that(|other| other.count > 1 && other.lane.scalar() == sort)?;
        let (vector, index) = (self.expression(source, want), self.rng.below(source.count) as u8);
        Some(self.builder.ins().extractlane(vector, index))
    }
}
