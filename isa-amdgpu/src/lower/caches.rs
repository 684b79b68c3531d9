//! The bits and the instructions that control each family of caches, from the memory model in
//! LLVM's AMDGPU guide.

use crate::mir::{Caching, Policy};
use halfwave_gpu_ir::Scope;
use halfwave_machine_code::{
    Access, CacheBits, CacheModel, CacheScope, Inst, Memory, Opcode, Operand, Target, Unit,
};

/// `sc0` and `sc1` for a scope.
fn scope_bits(scope: Scope) -> CacheBits {
    CacheBits {
        glc: matches!(scope, Scope::Workgroup | Scope::System),
        dlc: scope >= Scope::Agent,
        ..CacheBits::default()
    }
}

/// The scope that holds all the waves of `scope`.
fn cache_scope(scope: Scope, target: Target) -> CacheBits {
    let scope = match scope {
        Scope::System => CacheScope::System,
        Scope::Agent => CacheScope::Device,
        Scope::Workgroup if target.wgp_mode() => CacheScope::ShaderEngine,
        _ => CacheScope::ComputeUnit,
    };
    CacheBits { scope, ..CacheBits::default() }
}

fn with_bits(opcode: Opcode, cache: CacheBits) -> Inst {
    let mut inst = Inst::new(opcode);
    inst.mods.cache = cache;
    inst
}

pub(super) fn write_back(scope: Scope, target: Target) -> Option<Inst> {
    Some(match target.processor.caches {
        CacheModel::ScopeBits => with_bits(Opcode::BufferWbl2, scope_bits(scope)),
        CacheModel::Scopes => with_bits(Opcode::GlobalWb, cache_scope(scope, target)),
        CacheModel::WriteBackL2 => Inst::new(Opcode::BufferWbl2),
        CacheModel::VectorL1 | CacheModel::Gl0Gl1 { .. } => return None,
    })
}

pub(super) fn invalidate(scope: Scope, target: Target) -> Inst {
    match target.processor.caches {
        CacheModel::WriteBackL2 if scope == Scope::System => Inst::new(Opcode::BufferInvl2),
        CacheModel::VectorL1 | CacheModel::WriteBackL2 => Inst::new(Opcode::BufferWbinvl1Vol),
        CacheModel::ScopeBits => with_bits(Opcode::BufferInv, scope_bits(scope)),
        CacheModel::Gl0Gl1 { .. } if scope > Scope::Workgroup => Inst::new(Opcode::BufferGl1Inv),
        CacheModel::Gl0Gl1 { .. } => Inst::new(Opcode::BufferGl0Inv),
        CacheModel::Scopes => with_bits(Opcode::GlobalInv, cache_scope(scope, target)),
    }
}

/// The cache bits of `inst`, which has its operands.
pub(super) fn bits(inst: &Inst, policy: Policy, target: Target) -> CacheBits {
    let (info, caches) = (inst.opcode.info(), target.processor.caches);
    let Some(Memory { access, .. }) = info.memory else { return CacheBits::default() };
    let is_atomic = matches!(access, Access::Atomic { .. });
    let stores = !access.reads();
    let implied = match policy.caching {
        _ if info.unit != Unit::Vmem => CacheBits::default(),
        caching if is_atomic => {
            let scope = match caching {
                Caching::Atomic(scope) => scope,
                Caching::Volatile => Scope::Agent,
                _ => Scope::Wave,
            };
            let scoped = match caches {
                CacheModel::Scopes => cache_scope(scope, target),
                CacheModel::ScopeBits => {
                    CacheBits { dlc: scope == Scope::System, ..CacheBits::default() }
                }
                _ => CacheBits::default(),
            };
            CacheBits { glc: inst.dsts[0] != Operand::None, ..scoped }
        }
        caching => of_load_or_store(caching, stores, target),
    };
    if policy.aux == 0 {
        return implied;
    }
    let asked = CacheBits::from_aux(policy.aux, target);
    // The three bits are then one number, whose last value no load has.
    if caches == CacheModel::Scopes && !is_atomic {
        let is_kept = implied.hint() == 0 && (stores || asked.hint() != 7);
        let hint = if is_kept { asked } else { implied };
        return CacheBits { scope: implied.scope.max(asked.scope), ..hint };
    }
    let takes_dlc = match caches {
        CacheModel::ScopeBits => true,
        _ => !(is_atomic || stores && target.processor.errata.store_dlc_hangs),
    };
    CacheBits {
        // On an atomic, the first bit only says whether it returns.
        glc: implied.glc || asked.glc && !is_atomic,
        slc: implied.slc || asked.slc,
        dlc: implied.dlc || asked.dlc && takes_dlc,
        scope: implied.scope.max(asked.scope),
    }
}

fn of_load_or_store(caching: Caching, stores: bool, target: Target) -> CacheBits {
    use CacheModel::*;
    let none = CacheBits::default();
    match (caching, target.processor.caches) {
        (Caching::Default, _) => none,
        (Caching::Atomic(scope), ScopeBits) => scope_bits(scope),
        (Caching::Atomic(scope), Scopes) => cache_scope(scope, target),
        (Caching::Atomic(scope), caches) => {
            let spans_caches =
                scope > Scope::Workgroup || scope == Scope::Workgroup && target.wgp_mode();
            let spans_arrays =
                scope > Scope::Workgroup && caches == Gl0Gl1 { dlc_bypasses_l1: true };
            CacheBits { glc: !stores && spans_caches, dlc: !stores && spans_arrays, ..none }
        }
        (Caching::Volatile, ScopeBits) => scope_bits(Scope::System),
        (Caching::Volatile, Scopes) => cache_scope(Scope::System, target),
        (Caching::Volatile, VectorL1 | WriteBackL2) => CacheBits { glc: !stores, ..none },
        (Caching::Volatile, Gl0Gl1 { dlc_bypasses_l1 }) => {
            CacheBits { glc: !stores, dlc: !(stores && dlc_bypasses_l1), ..none }
        }
        (Caching::Nontemporal, ScopeBits) => CacheBits { slc: true, ..none },
        (Caching::Nontemporal, Scopes) => CacheBits::with_hint(1),
        (Caching::Nontemporal, VectorL1 | WriteBackL2) => {
            CacheBits { glc: true, slc: true, ..none }
        }
        (Caching::Nontemporal, Gl0Gl1 { dlc_bypasses_l1 }) => {
            CacheBits { glc: stores, slc: true, dlc: !dlc_bypasses_l1, ..none }
        }
    }
}
