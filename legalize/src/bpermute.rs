//! `gpu_bpermute` and `gpu_permute` where no instruction reaches the whole wave.

use crate::emit::Emitter;
use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use halfwave_gpu_ir::{Facts, Intrinsic};

impl Emitter<'_> {
    /// Each active lane in turn offers its `word` to those whose `address` names it. A lane that
    /// names an inactive one gets zero, as from `ds_bpermute_b32`.
    pub fn bpermute_in_turn(&mut self, address: Value, word: Value) -> Value {
        let number = self.ushr(address, 2);
        let wanted = self.and(number, self.caps.wave_size - 1);
        let first = [self.constant(I32, 0), self.active_lanes()];
        self.repeat(first, |e, [result, lanes]| {
            let lane = e.first_lane(lanes);
            let offered = e.build(Intrinsic::ReadLane.into(), &[word, lane], I32, Facts::default());
            let is_wanted = e.icmp(IntCC::Equal, wanted, lane);
            let (result, lanes) =
                (e.select(is_wanted, offered, result), e.without_first_lane(lanes));
            ([result, lanes], e.icmp(IntCC::NotEqual, lanes, 0))
        })[0]
    }

    /// Each active lane in turn sends its `word` to the one that its `address` names. A lane that
    /// none names gets zero, and one that several name gets the word of the last.
    pub fn permute_in_turn(&mut self, address: Value, word: Value) -> Value {
        let number = self.ushr(address, 2);
        let addressee = self.and(number, self.caps.wave_size - 1);
        let own = self.build(Intrinsic::LaneId.into(), &[], I32, Facts::default());
        let first = [self.constant(I32, 0), self.active_lanes()];
        self.repeat(first, |e, [result, lanes]| {
            let lane = e.first_lane(lanes);
            let [to, sent] = [addressee, word].map(|value| {
                e.build(Intrinsic::ReadLane.into(), &[value, lane], I32, Facts::default())
            });
            let is_addressee = e.icmp(IntCC::Equal, own, to);
            let (result, lanes) =
                (e.select(is_addressee, sent, result), e.without_first_lane(lanes));
            ([result, lanes], e.icmp(IntCC::NotEqual, lanes, 0))
        })[0]
    }
}
