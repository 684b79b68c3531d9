//! Atomic accesses, whose results do not depend on the order of work-items.

use crate::body::{Body, Typed, Variance};
use crate::memory::{Pointer, Sharing};
use crate::theme::{BOOL, Lane};
use cranelift_codegen::ir::{InstBuilder, Value};
use halfwave_gpu_ir::{AddressSpace, GpuBuilder, Intrinsic, Ordering, RmwOp, Scope};

impl Body<'_> {
    fn atomicity(&mut self, space: AddressSpace, orderings: &[Ordering]) -> [Value; 3] {
        [space as u32, self.rng.pick(orderings) as u32, self.rng.pick(Scope::ALL) as u32]
            .map(|code| self.word(code))
    }

    fn update(&mut self, pointer: Pointer, value: Value, op: RmwOp) -> Value {
        let (address, op) = (self.address(pointer), self.word(op as u32));
        let [space, ordering, scope] = self.atomicity(pointer.space, Ordering::ALL);
        let ty = self.builder.type_of(value);
        self.builder.apply(Intrinsic::AtomicRmw, &[address, value, op, space, ordering, scope], ty)
    }

    pub fn atomic(&mut self) -> Option<()> {
        use Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
        use RmwOp::*;
        let sort = self.sort_that(|sort| {
            sort != BOOL && (sort.ty().bits() <= 32 || sort.count == 1) && sort.lane != Lane::I128
        })?;
        let (size, variance) = (sort.ty().bytes(), self.any_variance());
        let want = self.want(variance);
        if sort.lane.is_float() {
            let (pointer, value) = (self.new_row(size, Sharing::Own)?, self.expression(sort, want));
            let op = self.rng.pick(&[Fadd, Fadd, Fsub, Fmin, Fmax]);
            // A loop could bring a NaN of unknown payload round to the same place.
            let old = self.loops.is_empty().then(|| self.update(pointer, value, op))?;
            return if self.rng.one_in(2) { self.observe(old) } else { Some(()) };
        }
        let value = (sort.count == 1).then(|| self.expression(sort, want))?;
        if self.rng.one_in(3) {
            let (pointer, op) = (
                self.new_row(size, Sharing::Shared)?,
                self.rng.pick(&[Add, Sub, And, Or, Xor, Smin, Smax, Umin, Umax]),
            );
            self.update(pointer, value, op);
            return Some(());
        }
        let area = self.own_area()?;
        let pointer = self.any_pointer(area, size, size, want);
        let address = self.address(pointer);
        let it = match self.rng.below(8) {
            0 => {
                let [space, ordering, scope] =
                    self.atomicity(area.space, &[Relaxed, Release, SeqCst]);
                self.builder.call_intrinsic(
                    Intrinsic::AtomicStore,
                    &[address, value, space, ordering, scope],
                    &[],
                );
                let [_, ordering, scope] =
                    self.atomicity(area.space, &[Acquire, Release, AcqRel, SeqCst]);
                self.builder.call_intrinsic(Intrinsic::Fence, &[ordering, scope], &[]);
                return Some(());
            }
            1 => {
                let [space, ordering, scope] =
                    self.atomicity(area.space, &[Relaxed, Acquire, SeqCst]);
                self.builder.apply(
                    Intrinsic::AtomicLoad,
                    &[address, space, ordering, scope],
                    sort.ty(),
                )
            }
            2 | 3 => {
                let (held, other) = (self.read(sort, pointer), self.any_constant(sort));
                let condition = self.condition(want);
                let expected = self.builder.ins().select(condition, held, other);
                let [space, ordering, scope] = self.atomicity(area.space, Ordering::ALL);
                self.builder.apply(
                    Intrinsic::AtomicCas,
                    &[address, expected, value, space, ordering, scope],
                    sort.ty(),
                )
            }
            _ => {
                let op = self.rng.any(RmwOp::ALL.iter().copied().filter(|&op| op < Fadd))?;
                self.update(pointer, value, op)
            }
        };
        self.deliver(Typed { it, sort, variance: Variance::Divergent });
        Some(())
    }
}
