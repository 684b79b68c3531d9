//! The bits and the instructions that control each family of caches, from the memory model in
//! LLVM's AMDGPU guide.

use crate::mir::{Caching, Policy};
use halfwave_gpu_ir::Scope;
use halfwave_machine_code::{
    Access, CacheBits, CacheModel, Info, Inst, Memory, Opcode, Operand, Target, Unit,
};

/// `sc0` and `sc1` for a scope.
fn scope_bits(scope: Scope) -> CacheBits {
    CacheBits {
        glc: matches!(scope, Scope::Workgroup | Scope::System),
        slc: false,
        dlc: scope >= Scope::Agent,
    }
}

fn at_scope(opcode: Opcode, scope: Scope) -> Inst {
    let mut inst = Inst::new(opcode);
    inst.mods.cache = scope_bits(scope);
    inst
}

pub(super) fn write_back(scope: Scope, target: Target) -> Option<Inst> {
    match target.processor.caches {
        CacheModel::ScopeBits => Some(at_scope(Opcode::BufferWbl2, scope)),
        CacheModel::VectorL1 | CacheModel::Gl0Gl1 => None,
    }
}

pub(super) fn invalidate(scope: Scope, target: Target) -> Inst {
    match target.processor.caches {
        CacheModel::VectorL1 => Inst::new(Opcode::BufferWbinvl1Vol),
        CacheModel::ScopeBits => at_scope(Opcode::BufferInv, scope),
        CacheModel::Gl0Gl1 if scope > Scope::Workgroup => Inst::new(Opcode::BufferGl1Inv),
        CacheModel::Gl0Gl1 => Inst::new(Opcode::BufferGl0Inv),
    }
}

/// The cache bits of `inst`, which has its operands.
pub(super) fn bits(inst: &Inst, policy: Policy, target: Target) -> CacheBits {
    let implied = match *inst.opcode.info() {
        Info { memory: Some(memory), unit: Unit::Vmem, .. } => match memory.access {
            Access::Atomic { .. } => CacheBits {
                glc: inst.dsts[0] != Operand::None,
                slc: false,
                dlc: target.processor.caches == CacheModel::ScopeBits
                    && policy.caching == Caching::Atomic(Scope::System),
            },
            access => of_load_or_store(policy.caching, access.writes(), target),
        },
        _ => CacheBits::default(),
    };
    if policy.aux == 0 {
        return implied;
    }
    let asked = CacheBits::from_aux(policy.aux, target);
    // On an atomic, the first bit only says whether it returns.
    let is_atomic =
        matches!(inst.opcode.info().memory, Some(Memory { access: Access::Atomic { .. }, .. }));
    CacheBits {
        glc: implied.glc || asked.glc && !is_atomic,
        slc: implied.slc || asked.slc,
        dlc: implied.dlc
            || asked.dlc && !(is_atomic && target.processor.caches == CacheModel::Gl0Gl1),
    }
}

fn of_load_or_store(caching: Caching, stores: bool, target: Target) -> CacheBits {
    use CacheModel::*;
    let none = CacheBits::default();
    match (caching, target.processor.caches) {
        (Caching::Default, _) => none,
        (Caching::Atomic(scope), ScopeBits) => scope_bits(scope),
        (Caching::Atomic(scope), VectorL1 | Gl0Gl1) => {
            let spans_caches =
                scope > Scope::Workgroup || scope == Scope::Workgroup && target.wgp_mode();
            CacheBits { glc: !stores && spans_caches, ..none }
        }
        (Caching::Volatile, ScopeBits) => scope_bits(Scope::System),
        (Caching::Volatile, VectorL1) => CacheBits { glc: !stores, ..none },
        (Caching::Volatile, Gl0Gl1) => CacheBits { glc: !stores, dlc: true, ..none },
        (Caching::Nontemporal, ScopeBits) => CacheBits { slc: true, ..none },
        (Caching::Nontemporal, VectorL1) => CacheBits { glc: true, slc: true, ..none },
        (Caching::Nontemporal, Gl0Gl1) => CacheBits { glc: stores, slc: true, dlc: true },
    }
}
