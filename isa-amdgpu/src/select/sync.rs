//! The memory model: atomics, fences, volatile accesses and cache policy.

use super::Selector;
use super::memory::Transfer;
use super::values::Words;
use crate::mir::{self, Caching, Class, Effect, Idiom, Op, Policy, Role};
use cranelift_codegen::ir::{Inst, Type, Value, types};
use halfwave_gpu_ir::{
    Access, AccessKind, AddressSpace, Flags, Intrinsic, Ordering, Result, RmwOp, Scope,
};
use halfwave_machine_code::{Accesses, AtomicOp, CacheModel, Opcode, Space};

const ONLY_LDS: Accesses = Accesses { lds: true, ..Accesses::NONE };

pub(super) fn atomic_op(op: RmwOp, ty: Type) -> Option<AtomicOp> {
    Some(match op {
        RmwOp::Xchg => AtomicOp::Swap,
        RmwOp::Add => AtomicOp::Add,
        RmwOp::Sub => AtomicOp::Sub,
        RmwOp::And => AtomicOp::And,
        RmwOp::Or => AtomicOp::Or,
        RmwOp::Xor => AtomicOp::Xor,
        RmwOp::Smin => AtomicOp::SMin,
        RmwOp::Smax => AtomicOp::SMax,
        RmwOp::Umin => AtomicOp::UMin,
        RmwOp::Umax => AtomicOp::UMax,
        RmwOp::IncWrap => AtomicOp::Inc,
        RmwOp::DecWrap => AtomicOp::Dec,
        RmwOp::Fadd if ty.lane_type() == types::F16 => AtomicOp::PackedAddF16,
        RmwOp::Fadd if ty.lane_type() == types::I16 => AtomicOp::PackedAddBf16,
        RmwOp::Fadd => AtomicOp::FAdd,
        RmwOp::Fmin => AtomicOp::FMin,
        RmwOp::Fmax => AtomicOp::FMax,
        RmwOp::Nand | RmwOp::Fsub => return None,
        RmwOp::UsubCond | RmwOp::UsubSat | RmwOp::Fminimum | RmwOp::Fmaximum => return None,
    })
}

impl Selector<'_> {
    pub(super) fn ordered(&mut self, op: impl Into<Op>) -> &mut mir::Inst {
        let inst = self.emit(op, &[], &[]);
        inst.effect = Effect::Ordered(None);
        inst
    }

    /// Stores that are counted apart get a wait of their own, so that each takes an issue slot.
    fn wait(&mut self, mut accesses: Accesses) {
        let stores_apart = accesses.stores
            && (accesses.loads || accesses.lds)
            && self.target.processor.counters.has_store_counter();
        accesses.stores &= !stores_apart;
        self.ordered(Op::Wait(accesses));
        if stores_apart {
            self.ordered(Op::Wait(Accesses { stores: true, ..Accesses::NONE }));
        }
    }

    /// Keeps accesses on their side of this point.
    fn keep_order(&mut self) {
        self.wait(Accesses::NONE);
    }

    /// The scope as far as caches go: one wave needs nothing, and nor does a workgroup that is one.
    fn effective_scope(&self, scope: Scope) -> Scope {
        if scope == Scope::Workgroup && self.is_one_wave() { Scope::Wave } else { scope }
    }

    fn is_one_wave(&self) -> bool {
        self.clif
            .kernel()
            .is_some_and(|kernel| kernel.max_workgroup_size <= self.target.wave_size())
    }

    /// Whether the waves of `scope` can see global memory through different caches, or out of order.
    fn reorders_global(&self, scope: Scope) -> bool {
        scope > Scope::Workgroup
            || scope == Scope::Workgroup && self.target.processor.workgroup_processors
    }

    fn release(&mut self, scope: Scope, only_lds: bool) {
        let global = self.reorders_global(scope) && !only_lds;
        let writes_back = match self.target.processor.caches {
            CacheModel::ScopeBits => true,
            CacheModel::WriteBackL2 | CacheModel::Scopes => scope == Scope::System,
            CacheModel::VectorL1 | CacheModel::Gl0Gl1 { .. } => false,
        };
        if global && writes_back {
            self.ordered(Op::WriteBack(scope));
        }
        if scope >= Scope::Workgroup {
            self.wait(if global { Accesses::ALL } else { ONLY_LDS });
        }
    }

    fn acquire(&mut self, scope: Scope, only_lds: bool) {
        let global = self.reorders_global(scope) && !only_lds;
        if scope >= Scope::Workgroup {
            self.wait(if global { Accesses::ALL } else { ONLY_LDS });
        }
        if global && scope > Scope::Workgroup {
            self.ordered(Op::Invalidate(scope));
        }
        // A nearer cache may need an instruction of its own.
        let spans_units = scope == Scope::Workgroup && self.target.wgp_mode();
        let nearer = match self.target.processor.caches {
            CacheModel::WriteBackL2 if scope == Scope::System => Some(Scope::Agent),
            CacheModel::Gl0Gl1 { .. } if scope > Scope::Workgroup => Some(Scope::Workgroup),
            _ => spans_units.then_some(Scope::Workgroup),
        };
        if let Some(scope) = nearer.filter(|_| global) {
            self.ordered(Op::Invalidate(scope));
        }
    }

    /// Selects fences, barriers, waits and sleeps.
    pub(super) fn synchronise(
        &mut self,
        inst: Inst,
        intrinsic: Intrinsic,
        args: &[Value],
    ) -> Result<()> {
        let (is_quiet, first) =
            (self.subject.uniformity.is_quiet(inst), self.mir.blocks[self.block].insts.len());
        match self.clif.fence(inst) {
            Some(fence) => {
                let scope = self.effective_scope(fence.scope);
                let only_lds = is_quiet || self.clif.facts[inst].has(Flags::LDS_ONLY);
                self.keep_order();
                if fence.ordering.releases() {
                    self.release(scope, only_lds);
                }
                if fence.ordering.acquires() {
                    self.acquire(scope, only_lds);
                }
            }
            None if intrinsic == Intrinsic::Sleep => {
                self.ordered(Opcode::SSleep).mods.imm = self.immediate(args[0]) as i32
            }
            None if intrinsic == Intrinsic::Waitcnt => {
                self.wait(Accesses::of_waitcnt(self.immediate(args[0]) as u16, self.target));
            }
            None if intrinsic == Intrinsic::AsyncMark => _ = self.ordered(Op::AsyncMark),
            None if intrinsic == Intrinsic::AsyncWait => {
                self.ordered(Op::AsyncWait).mods.imm = self.immediate(args[0]) as i32
            }
            None => self.barrier(intrinsic)?,
        }
        if is_quiet {
            let made = &mut self.mir.blocks[self.block].insts[first..];
            made.iter_mut().for_each(|inst| inst.idiom = Idiom::Quiet);
        }
        Ok(())
    }

    /// The workgroup's barrier, or one half of it.
    fn barrier(&mut self, intrinsic: Intrinsic) -> Result<()> {
        const WORKGROUP: i32 = -1;
        let is_whole = self.target.has(Opcode::SBarrier);
        match intrinsic {
            Intrinsic::BarrierSignal | Intrinsic::BarrierWait if is_whole => {
                return Err(self.lacks_instruction(intrinsic));
            }
            _ if self.is_one_wave() => self.keep_order(),
            _ if is_whole => _ = self.ordered(Opcode::SBarrier),
            _ => {
                if intrinsic != Intrinsic::BarrierWait {
                    let barrier = self.move_source(mir::Operand::constant(WORKGROUP as u32));
                    self.emit(Opcode::SBarrierSignal, &[], &[barrier]).effect =
                        Effect::Ordered(None);
                }
                if intrinsic != Intrinsic::BarrierSignal {
                    self.ordered(Opcode::SBarrierWait).mods.imm = WORKGROUP;
                }
            }
        }
        Ok(())
    }

    /// The scope of an atomic access. LDS is shared by no more than a workgroup.
    fn access_scope(&self, access: &Access, scope: Scope) -> Scope {
        self.effective_scope(match access.space {
            AddressSpace::Lds => scope.min(Scope::Workgroup),
            AddressSpace::Private => Scope::WorkItem,
            _ => scope,
        })
    }

    pub(super) fn before_access(&mut self, access: &Access) {
        let Some(atomicity) = access.atomicity else { return };
        let scope = self.access_scope(access, atomicity.scope);
        match access.kind {
            AccessKind::Load
                if atomicity.ordering == Ordering::SeqCst && scope >= Scope::Workgroup =>
            {
                self.wait(if self.reorders_global(scope) { Accesses::ALL } else { ONLY_LDS });
            }
            AccessKind::Load => {}
            _ if atomicity.ordering.releases() => self.release(scope, false),
            _ => {}
        }
    }

    pub(super) fn after_access(&mut self, access: &Access) {
        let stores = matches!(access.kind, AccessKind::Store(_));
        match access.atomicity {
            Some(atomicity) if atomicity.ordering.acquires() && !stores => {
                self.acquire(self.access_scope(access, atomicity.scope), false);
            }
            None if access.volatile && access.space != AddressSpace::Lds => {
                self.complete_volatile(stores);
            }
            _ => {}
        }
    }

    /// Waits for a volatile access, so that others see such accesses in the program's order.
    pub(super) fn complete_volatile(&mut self, stores: bool) {
        self.wait(Accesses { loads: !stores, stores, lds: false });
    }

    pub(super) fn policy(&self, inst: Inst, access: &Access) -> Policy {
        let caching = match access.atomicity {
            _ if access.space == AddressSpace::Lds => Caching::Default,
            Some(atomicity) => Caching::Atomic(self.access_scope(access, atomicity.scope)),
            None => self.non_atomic_caching(inst, access.volatile),
        };
        Policy { caching, aux: 0 }
    }

    pub(super) fn non_atomic_caching(&self, inst: Inst, volatile: bool) -> Caching {
        match self.clif.facts[inst].has(Flags::NONTEMPORAL) {
            _ if volatile => Caching::Volatile,
            true => Caching::Nontemporal,
            false => Caching::Default,
        }
    }

    /// Selects a read-modify-write or a compare-and-swap.
    pub(super) fn atomic(&mut self, inst: Inst, access: &Access, transfer: Transfer) -> Result<()> {
        let result = self.dfg.first_result(inst);
        let returns = self.tables.demand.uses[result].count > 0;
        let address = self.address(inst, access, 0);
        let (op, mut data, expected) = match access.kind {
            AccessKind::Rmw(op, value) => {
                (atomic_op(op, access.ty), self.words(value), Words::new())
            }
            AccessKind::Cas { expected, replacement } => {
                (Some(AtomicOp::CompareSwap), self.words(replacement), self.words(expected))
            }
            _ => return Err(self.illegal(inst)),
        };
        let opcode =
            op.and_then(|op| Opcode::atomic(address.space, op, access.ty.bytes() as u8, returns));
        let opcode =
            opcode.filter(|&opcode| self.target.has(opcode)).ok_or_else(|| self.illegal(inst))?;
        let in_lds = address.space == Space::Lds;
        let gives_result = returns || in_lds && op == Some(AtomicOp::Swap);
        let defs: Words =
            data.iter().filter(|_| gives_result).map(|_| self.temp(Class::WORD)).collect();
        if in_lds {
            data = self.tuple(&data, Role::DATA);
            data.extend(self.tuple(&expected, Role::DATA2));
        } else {
            data.extend(expected);
            data = self.tuple(&data, Role::DATA);
        }
        self.emit_access(opcode, &defs, &data, address, transfer);
        if returns {
            self.define(result, &defs);
        }
        Ok(())
    }
}
