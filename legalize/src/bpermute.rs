//! `gpu_bpermute` where the hardware has no such instruction.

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
}
