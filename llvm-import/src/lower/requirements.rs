//! Which targets a module may be compiled for.
//!
//! A front end folds its target into the IR: the wave size, the fields of a buffer's descriptor,
//! the bits of a wait. Those are only numbers, and give the same results on any target, unless an
//! operation hands them to the hardware or lets the lanes of a wave see each other.

use super::{Context, Meaning};
use crate::ast::{Definition, NamedTarget, Variable};
use cranelift_codegen::ir::{Inst, types};
use halfwave_gpu_ir::{
    AddressSpace, Atomicity, Effect, Function, Intrinsic, Module, Requirement, Scope, Symbol,
    TargetProperty,
};

impl Context<'_> {
    /// Adds the unit's requirements to `module`, and the input's targets.
    pub fn record_targets(&self, module: &mut Module) {
        let triple = &self.ast.triple;
        let of_triple = triple.processor.clone().map(|processor| Requirement {
            property: TargetProperty::InstructionSet(processor),
            line: self.line(triple.line),
        });
        let named = self.named_targets();
        let is_input = self.unit.library.is_none();
        if is_input {
            module.targets.extend(of_triple.iter().chain(&named).filter_map(processor));
            module.targets.dedup();
        }
        let own: Vec<_> = self.functions(module).collect();
        // A library's functions know nothing of their callers. Its constants steer every module.
        let is_bound = || {
            if is_input || own.is_empty() {
                return module.functions.values().any(depends_on_target);
            }
            own.iter().copied().any(depends_on_target)
        };
        let found = if named.is_empty() && of_triple.is_none() {
            // AMD's libraries read the low half of a wide wave with a narrow ballot.
            let is_narrow =
                |function: &&Function| is_input || function.ballot(types::I64).is_none();
            Vec::from_iter(narrow_ballot(&Vec::from_iter(own.iter().copied().filter(is_narrow))))
        } else {
            Some(named).filter(|_| is_bound()).unwrap_or_default()
        };
        // LLVM too refuses a processor that the triple rules out.
        module.requirements.extend(of_triple.into_iter().chain(found));
    }

    fn functions<'a>(&self, module: &'a Module) -> impl Iterator<Item = &'a Function> {
        self.kept.iter().filter_map(|&id| match self.meanings[id] {
            Meaning::Defined(Symbol::Function(id)) => Some(&module.functions[id]),
            _ => None,
        })
    }

    /// What the definitions that are kept say of their target, each thing once.
    fn named_targets(&self) -> Vec<Requirement> {
        let ast = self.ast;
        let mut named = Vec::new();
        for &id in &self.kept {
            let symbol = &ast.symbols[id];
            let NamedTarget { processor, wave32, wave64 } = match symbol.definition {
                Definition::Function(index) => ast.functions[index as usize].target,
                // This tells AMD's device libraries the wave size.
                Definition::Variable(Variable { initial: Some(initial), .. })
                    if symbol.spelling == "__oclc_wavefrontsize64" =>
                {
                    let wave64 = ast.bits(initial) != Some(0);
                    NamedTarget { processor: None, wave32: !wave64, wave64 }
                }
                _ => continue,
            };
            let properties = [
                wave32.then_some(TargetProperty::WaveSize(32)),
                wave64.then_some(TargetProperty::WaveSize(64)),
                processor.map(|name| TargetProperty::InstructionSet(name.to_owned())),
            ];
            let line = self.line(symbol.position.line);
            named.extend(
                properties.into_iter().flatten().map(|property| Requirement { property, line }),
            );
        }
        named.sort_by(|a, b| a.property.cmp(&b.property));
        named.dedup_by(|a, b| a.property == b.property);
        named
    }
}

/// A ballot of 32 bits is for waves of 32, unless one of `functions` asks which size it has.
fn narrow_ballot(functions: &[&Function]) -> Option<Requirement> {
    if functions.iter().any(|function| function.names(Intrinsic::WaveSize)) {
        return None;
    }
    functions.iter().find_map(|function| {
        let line = function.lines[function.ballot(types::I32)?];
        Some(Requirement { property: TargetProperty::WaveSize(32), line })
    })
}

/// The processor that `requirement` names, if that is one model.
fn processor(requirement: &Requirement) -> Option<String> {
    let TargetProperty::InstructionSet(name) = &requirement.property else { return None };
    name.bytes().all(|byte| byte.is_ascii_alphanumeric()).then(|| name.clone())
}

fn instructions(function: &Function) -> impl Iterator<Item = Inst> {
    let layout = &function.body.layout;
    layout.blocks().flat_map(|block| layout.block_insts(block))
}

fn depends_on_target(function: &Function) -> bool {
    instructions(function).any(|inst| {
        let Some(intrinsic) = function.intrinsic(inst) else { return false };
        let is_of_wave = |atomicity: Atomicity| atomicity.scope == Scope::Wave;
        match intrinsic {
            // This stays within 32 lanes, which every wave has.
            Intrinsic::Swizzle => false,
            Intrinsic::UpdateDpp => !treats_rows_alike(function, inst),
            Intrinsic::WaveSize | Intrinsic::MbcntLo | Intrinsic::MbcntHi => true,
            Intrinsic::Waitcnt | Intrinsic::SendMessage | Intrinsic::AsmVolatile => true,
            Intrinsic::LoadToLds | Intrinsic::LoadTransposed | Intrinsic::WaveId => true,
            _ if intrinsic.uniform_buffer_operands().is_some() => true,
            Intrinsic::Fence => function.fence(inst).is_some_and(is_of_wave),
            _ if intrinsic.info().effect == Effect::Convergent => true,
            // The lanes of a wave can exchange values through volatile memory, with no barrier.
            _ => function.access(inst).is_some_and(|access| {
                access.volatile && access.space != AddressSpace::Private
                    || access.atomicity.is_some_and(is_of_wave)
            }),
        }
    })
}

/// Whether a DPP move stays within rows of 16 lanes, and writes every row.
fn treats_rows_alike(function: &Function, inst: Inst) -> bool {
    const ALL_ROWS: u64 = 0xf;
    const FIRST_WAVE_SHIFT: u64 = 0x130;
    const MIRRORS: [u64; 2] = [0x140, 0x141];
    let [_, _, control, rows, ..] = *function.body.dfg.inst_args(inst) else { return false };
    let is_in_row = |control| control < FIRST_WAVE_SHIFT || MIRRORS.contains(&control);
    function.constant(control).is_some_and(is_in_row) && function.constant(rows) == Some(ALL_ROWS)
}
