//! Operations across the lanes of a wave, with all lanes active or only some.

use crate::body::{Body, Typed, Variance};
use crate::theme::{BOOL, Feature, Lane, WORD};
use cranelift_codegen::ir::{InstBuilder, Opcode, types};
use halfwave_gpu_ir::{GpuBuilder, Intrinsic};

/// DPP controls that gfx9 and gfx11 share: quad permutes, shifts, rotations and mirrors of a row.
const DPP_CONTROLS: [u32; 9] = [0x1b, 0xb1, 0x00, 0x101, 0x10f, 0x111, 0x124, 0x140, 0x141];

impl Body<'_> {
    /// One operation: here, under a divergent branch, or in a loop that lanes leave one by one.
    pub fn cross_lanes(&mut self) -> Option<()> {
        if self.rng.one_in(2) {
            self.cross_lane(true);
            return Some(());
        }
        let [inside, join] = self.blocks();
        let turns = self.expression(WORD, self.want(Variance::Divergent));
        let most = self.rng.pick(&[1, 3]);
        let turns = self.with_constant(Opcode::Band, turns, most);
        let left = self.declare(Typed { it: turns, sort: WORD, variance: Variance::Divergent });
        self.builder.ins().brif(turns, inside, &[], join, &[]);
        self.builder.switch_to_block(inside);
        self.converged = false;
        self.scoped(|this| this.cross_lane(false));
        self.converged = true;
        if most == 1 {
            self.builder.ins().jump(join, &[]);
        } else {
            let turns = self.builder.use_var(left.it);
            let turns = self.with_constant(Opcode::Isub, turns, 1);
            self.builder.def_var(left.it, turns);
            self.builder.ins().brif(turns, inside, &[], join, &[]);
        }
        // The evaluator brings lanes together again only at a barrier.
        self.builder.switch_to_block(join);
        self.builder.barrier();
        Some(())
    }

    fn cross_lane(&mut self, all_active: bool) {
        let (sort, variance) = (self.any_sort(), self.any_variance());
        let (want, zero) = (self.want(variance), self.word(0));
        let value = self.expression(sort, want);
        let divergent = |it| Typed { it, sort, variance: Variance::Divergent };
        let by_wave = |it, sort| Typed { it, sort, variance: Variance::ByPath };
        let result = match self.rng.below(if self.has(Feature::Permutes) { 12 } else { 6 }) {
            1 if all_active => by_wave(self.gpu(Intrinsic::ReadLane, &[value, zero]), sort),
            2 if all_active => {
                let [written, lane] =
                    [sort, WORD].map(|sort| self.expression(sort, self.want(Variance::Uniform)));
                let lane = self.with_constant(Opcode::Band, lane, 31);
                divergent(self.gpu(Intrinsic::WriteLane, &[written, lane, value]))
            }
            0..=2 => by_wave(self.gpu(Intrinsic::ReadFirstLane, &[value]), sort),
            3 => {
                let pattern = self.rng.below(0x8100);
                let pattern = self.word(pattern);
                divergent(self.gpu(Intrinsic::Swizzle, &[value, pattern]))
            }
            choice @ (4 | 5) => {
                let vote = self.expression(BOOL, want);
                let ballot = self.builder.apply(Intrinsic::Ballot, &[vote], types::I64);
                let (low, high) = self.builder.ins().isplit(ballot);
                let below = self.gpu(Intrinsic::MbcntLo, &[low, zero]);
                let rank =
                    Typed { sort: WORD, ..divergent(self.gpu(Intrinsic::MbcntHi, &[high, below])) };
                if choice == 4 { by_wave(ballot, Lane::I64.scalar()) } else { rank }
            }
            6 | 7 => {
                let source = self.expression(WORD, self.want(Variance::Divergent));
                let source = self.with_constant(Opcode::Band, source, 0x7c);
                divergent(self.builder.apply(Intrinsic::Bpermute, &[source, value], sort.ty()))
            }
            _ => {
                let old = self.operand(sort, want);
                let [rows, banks] =
                    [(); 2].map(|()| if self.rng.one_in(3) { self.rng.below(16) } else { 15 });
                let constants = [self.rng.pick(&DPP_CONTROLS), rows, banks, self.rng.below(2)];
                let [control, rows, banks, bound] = constants.map(|constant| self.word(constant));
                divergent(
                    self.gpu(Intrinsic::UpdateDpp, &[old, value, control, rows, banks, bound]),
                )
            }
        };
        self.observe(result.it);
        self.deliver(result);
    }
}
