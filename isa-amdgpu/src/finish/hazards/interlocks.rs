//! The missing interlocks of the vector unit, most of which count VALU instructions and not wait
//! states.

use halfwave_machine_code::{Depctr, Matrix, Opcode, Operand, Span, Target, Unit};
use smallvec::SmallVec;

use super::{Cure, Spacer};
use crate::finish::dataflow::{join_age, join_flag, join_sorted};
use crate::finish::op::Op;

/// A transcendental's result is safe to read after this many VALU instructions,
const SAFE_AFTER_VALUS: u8 = 6;
/// or after this many other transcendentals (LLVM's `fixVALUTransUseHazard`).
const SAFE_AFTER_TRANSCENDENTALS: u8 = 2;

/// The result of a transcendental, and how much has been issued since.
#[derive(Clone, Copy, Debug)]
struct Unsafe {
    result: Span,
    valus: u8,
    transcendentals: u8,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Interlocks {
    /// Sorted by [`key`].
    transcendentals: SmallVec<[Unsafe; 4]>,
    /// Whether the last VALU instruction may have been a `v_cmpx`.
    after_cmpx: bool,
    /// The results of each WMMA that may have been the last VALU instruction, sorted by [`key`].
    products: SmallVec<[Span; 2]>,
    /// The slots until a VOPD pair may read every result of DPP. This function's own pairs read
    /// none, but those of a callee or a caller may.
    dpp_slots: u8,
}

fn key(span: &Span) -> (usize, u8) {
    (span.first.index(), span.count)
}

impl Interlocks {
    /// Whether the target lacks any of them.
    #[inline]
    pub fn apply(target: Target) -> bool {
        let hazards = &target.processor.hazards;
        hazards.cmpx_permlane
            | hazards.wmma_factor
            | hazards.transcendental_use
            | (hazards.dual_after_dpp > 0)
    }

    #[inline]
    pub fn cure(&self, op: &Op) -> Cure {
        let mut cure = Cure::default();
        if op.unit == Unit::Valu {
            cure.drain = self.transcendentals.iter().any(|pending| op.reads_any(pending.result));
            if self.after_cmpx
                && (op.info().permutes || op.inst.opcode == Opcode::VPermlane64B32)
                && let Operand::Vgpr(source) = op.inst.srcs[0]
            {
                cure.spacer = Some(Spacer::Move(source));
            }
            let is_factor = |&span: &Span| {
                [0, 1, Matrix::INDICES].iter().any(|&slot| op.source_overlaps(slot, span))
            };
            if op.info().matrix.is_some() && self.products.iter().any(is_factor) {
                cure.spacer = Some(Spacer::Nop);
            }
        } else if op.is_call() || op.is_return() {
            cure.wait_states = self.dpp_slots;
            cure.drain = !self.transcendentals.is_empty();
            cure.spacer = (!self.products.is_empty()).then_some(Spacer::Nop);
            if self.after_cmpx {
                cure.spacer = Some(Spacer::Compare);
            }
        }
        cure
    }

    #[inline]
    pub fn issue(&mut self, cure: Cure, op: &Op, target: Target) {
        let waits_for_results = matches!(op.unit, Unit::Vmem | Unit::Lds)
            || op.inst.opcode == Opcode::SWaitcntDepctr
                && Depctr::decode(op.inst.mods.imm as u16).va_vdst == 0;
        if cure.drain || waits_for_results {
            self.transcendentals.clear();
        }
        if cure.spacer.is_some() {
            self.products.clear();
            self.after_cmpx &= cure.spacer == Some(Spacer::Nop);
        }
        self.dpp_slots = if op.inst.form.is_dpp() {
            target.processor.hazards.dual_after_dpp
        } else {
            self.dpp_slots.saturating_sub(cure.wait_states + op.slots())
        };
        if op.unit != Unit::Valu {
            return;
        }
        let (info, hazards) = (op.info(), &target.processor.hazards);
        let transcendental = info.is_transcendental();
        self.transcendentals.retain(|pending| {
            pending.valus += 1;
            pending.transcendentals += u8::from(transcendental);
            pending.valus < SAFE_AFTER_VALUS && pending.transcendentals < SAFE_AFTER_TRANSCENDENTALS
        });
        if transcendental && hazards.transcendental_use {
            self.note(&[Unsafe { result: op.writes()[0], valus: 0, transcendentals: 0 }]);
        }
        if op.inst.opcode != Opcode::VNop {
            self.after_cmpx = info.writes_exec && hazards.cmpx_permlane;
        }
        self.products.clear();
        if info.matrix.is_some() && hazards.wmma_factor {
            self.products.push(op.writes()[0]);
        }
    }

    fn note(&mut self, results: &[Unsafe]) -> bool {
        join_sorted(
            &mut self.transcendentals,
            results,
            |pending| key(&pending.result),
            |mine, theirs| {
                join_age(&mut mine.valus, theirs.valus)
                    | join_age(&mut mine.transcendentals, theirs.transcendentals)
            },
        )
    }

    pub fn join(&mut self, other: &Self) -> bool {
        let later_dpp = other.dpp_slots > self.dpp_slots;
        self.dpp_slots = self.dpp_slots.max(other.dpp_slots);
        later_dpp
            | self.note(&other.transcendentals)
            | join_flag(&mut self.after_cmpx, other.after_cmpx)
            | join_sorted(&mut self.products, &other.products, key, |_, _| false)
    }
}
