//! Reductions over the active lanes of a wave.

use crate::emit::{Emitter, Operand, Values};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Inst, Type, Value};
use halfwave_gpu_ir::{AccessKind, Facts, Intrinsic, RmwOp};

/// The DPP controls that exchange neighbours, pairs, quads and halves of a row.
const DPP_EXCHANGES: [u32; 4] = [0xb1, 0x4e, 0x141, 0x140];
/// The same as patterns of `ds_swizzle_b32`.
const SWIZZLE_EXCHANGES: [u32; 4] = [0x041f, 0x081f, 0x101f, 0x201f];
const ROW: usize = 16;

/// How two lanes' values, which travel as integers, are combined.
#[derive(Clone, Copy)]
struct Reduction {
    op: RmwOp,
    ty: Type,
}

impl Emitter<'_> {
    /// A whole wave reduces in a tree, and any other one lane at a time.
    pub fn reduce_wave(&mut self, inst: Inst) -> Value {
        let &[value, code] = self.dfg().inst_args(inst) else { unreachable!("it is verified") };
        let op = self.bits(code).and_then(RmwOp::from_code).expect("the code is verified");
        let reduction = Reduction { op, ty: self.type_of(value) };
        let bits = reduction.ty.as_int();
        let (value, active) = (self.bitcast(bits, value), self.active_lanes());
        let is_whole = self.icmp(IntCC::Equal, active, -1);
        let [reduced] = self.either(
            is_whole,
            [bits],
            |e| [e.reduce_in_tree(reduction, value)],
            |e| [e.reduce_in_turn(reduction, value, active)],
        );
        let reduced = self.across_lanes(Intrinsic::ReadFirstLane, reduced, &[]);
        self.bitcast(reduction.ty, reduced)
    }

    /// The reduction of an integer, in a wave whose lanes are all active.
    pub fn reduce_whole_wave(&mut self, op: RmwOp, value: Value) -> Value {
        self.reduce_in_tree(Reduction { op, ty: self.type_of(value) }, value)
    }

    fn combine(&mut self, Reduction { op, ty }: Reduction, a: Value, b: Value) -> Value {
        self.updated(AccessKind::Rmw(op, b), ty, a)
    }

    /// `intrinsic` of each word of `value`, and then `others`.
    pub fn across_lanes(&mut self, intrinsic: Intrinsic, value: Value, others: &[Value]) -> Value {
        let mut words = self.words(value);
        for word in &mut words {
            let mut args =
                Values::from_elem(*word, 1 + usize::from(intrinsic == Intrinsic::UpdateDpp));
            args.extend_from_slice(others);
            *word = self.build(intrinsic.into(), &args, I32, Facts::default());
        }
        self.join(self.type_of(value), &words)
    }

    fn reduce_in_tree(&mut self, reduction: Reduction, mut value: Value) -> Value {
        for (control, pattern) in DPP_EXCHANGES.into_iter().zip(SWIZZLE_EXCHANGES) {
            let other = if self.caps.dpp {
                let fields = [control, 15, 15, 1].map(|field| field.value(self, I32));
                self.across_lanes(Intrinsic::UpdateDpp, value, &fields)
            } else {
                let pattern = pattern.value(self, I32);
                self.across_lanes(Intrinsic::Swizzle, value, &[pattern])
            };
            value = self.combine(reduction, value, other);
        }
        let rows = (0..self.caps.wave_size).step_by(ROW);
        let rows: Values = rows
            .map(|lane| {
                let lane = lane.value(self, I32);
                self.across_lanes(Intrinsic::ReadLane, value, &[lane])
            })
            .collect();
        rows[1..].iter().fold(rows[0], |sum, &row| self.combine(reduction, sum, row))
    }

    fn reduce_in_turn(&mut self, reduction: Reduction, value: Value, active: Value) -> Value {
        let first = self.across_lanes(Intrinsic::ReadFirstLane, value, &[]);
        let others = self.without_first_lane(active);
        let has_others = self.icmp(IntCC::NotEqual, others, 0);
        self.unless(has_others, [first], |e| {
            let [sum, _] = e.repeat([first, others], |e, [sum, lanes]| {
                let lane = e.first_lane(lanes);
                let next = e.across_lanes(Intrinsic::ReadLane, value, &[lane]);
                let (sum, lanes) = (e.combine(reduction, sum, next), e.without_first_lane(lanes));
                ([sum, lanes], e.icmp(IntCC::NotEqual, lanes, 0))
            });
            [sum]
        })[0]
    }
}
