//! The address of each LDS variable.
//!
//! Kernels that reach the same callable users of LDS form a family with them. The variables that
//! its callables use come first, at the same address in each of its kernels. A kernel's own
//! follow, and then the dynamic part.

use super::{CallGraph, Needs, Summary};
use crate::components::components;
use cranelift_entity::SecondaryMap;
use halfwave_gpu_ir::{Error, FunctionId, GlobalId, Module, Result, Symbol};
use halfwave_machine_code::Target;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct LdsLayout {
    addresses: FxHashMap<(FunctionId, GlobalId), u32>,
    /// The size of the fixed part, for each kernel.
    bytes: SecondaryMap<FunctionId, u32>,
}

/// Variables placed one after another, the most aligned first.
#[derive(Default)]
struct Area {
    addresses: FxHashMap<GlobalId, u64>,
    end: u64,
    /// Set if a variable names the dynamic part.
    dynamic_alignment: Option<u64>,
}

impl Area {
    /// The area after this one, for those of `variables` that this one lacks.
    fn followed_by(&self, module: &Module, variables: impl Iterator<Item = GlobalId>) -> Self {
        let mut variables: Vec<_> =
            variables.filter(|id| !self.addresses.contains_key(id)).collect();
        variables.sort_by_key(|&id| (std::cmp::Reverse(module.globals[id].align), id));
        variables.dedup();
        let mut area = Self { addresses: FxHashMap::default(), ..*self };
        for id in variables {
            let (size, align) =
                (u64::from(module.globals[id].size), u64::from(module.globals[id].align));
            if size == 0 {
                area.dynamic_alignment = area.dynamic_alignment.max(Some(align));
            } else {
                let address = area.end.next_multiple_of(align);
                area.addresses.insert(id, address);
                area.end = address + size;
            }
        }
        area
    }
}

/// The functions that need LDS, in the sets that must agree on where variables are.
fn families<'a>(
    summaries: &'a [Summary],
    calls: &CallGraph,
    needs: &SecondaryMap<FunctionId, Needs>,
) -> Vec<Vec<&'a Summary>> {
    let users: Vec<_> =
        summaries.iter().filter(|s| !s.lds.is_empty() || needs[s.function].shared_lds).collect();
    let mut links = FxHashMap::<Symbol, Vec<Symbol>>::default();
    let mut link = |function: FunctionId, other: Symbol| {
        links.entry(Symbol::Function(function)).or_default().push(other);
        links.entry(other).or_default().push(Symbol::Function(function));
    };
    for caller in users.iter().map(|user| user.function).chain([calls.indirect]) {
        let callees = calls.callees(caller).iter().filter(|&&callee| needs[callee].shared_lds);
        callees.for_each(|&callee| link(caller, Symbol::Function(callee)));
    }
    for callable in users.iter().filter(|user| user.needs.shared_lds) {
        callable.lds.iter().for_each(|&variable| link(callable.function, Symbol::Global(variable)));
    }

    let functions = users.iter().map(|user| Symbol::Function(user.function));
    let by_symbol: FxHashMap<_, _> = functions.clone().zip(users.iter().copied()).collect();
    let symbols: Vec<_> = functions.chain(links.keys().copied()).collect();
    let linked = components(&symbols, |symbol| links.get(&symbol).into_iter().flatten().copied());
    let members = |set: &Vec<Symbol>| {
        set.iter().filter_map(|symbol| by_symbol.get(symbol).copied()).collect()
    };
    linked.iter().map(members).collect()
}

impl LdsLayout {
    pub(super) fn new(
        module: &Module,
        summaries: &[Summary],
        calls: &CallGraph,
        needs: &SecondaryMap<FunctionId, Needs>,
        target: Target,
    ) -> Result<Self> {
        let mut layout = Self::default();
        for family in families(summaries, calls, needs) {
            layout.add_family(module, &family, target)?;
        }
        Ok(layout)
    }

    fn add_family(&mut self, module: &Module, family: &[&Summary], target: Target) -> Result<()> {
        let callables = family.iter().filter(|member| member.needs.shared_lds);
        let shared = Area::default()
            .followed_by(module, callables.flat_map(|member| member.lds.iter().copied()));
        let areas: Vec<_> = family
            .iter()
            .map(|member| shared.followed_by(module, member.lds.iter().copied()))
            .collect();
        // If a callable names the dynamic part, all its callers must start that at one address.
        let common_dynamic = shared.dynamic_alignment.and_then(|_| {
            let alignment = areas.iter().filter_map(|area| area.dynamic_alignment).max()?;
            areas.iter().map(|area| area.end.next_multiple_of(alignment)).max()
        });
        for (member, own) in family.iter().zip(&areas) {
            let dynamic = own.end.next_multiple_of(own.dynamic_alignment.unwrap_or(1));
            let (bytes, limit) = (common_dynamic.unwrap_or(dynamic), target.processor.lds_bytes);
            if bytes > limit.into() {
                let message =
                    format!("{bytes} bytes of LDS are needed, and {} has {limit}", target.name());
                let error =
                    Error::limit(message).with_help("use smaller LDS variables, or global memory");
                return Err(module.functions[member.function].locate(error));
            }
            self.bytes[member.function] = bytes as u32;
            for variable in &member.lds {
                let fixed = shared.addresses.get(variable).or(own.addresses.get(variable));
                self.addresses
                    .insert((member.function, *variable), *fixed.unwrap_or(&bytes) as u32);
            }
        }
        Ok(())
    }

    /// Where a variable that `function` names is.
    pub fn address(&self, function: FunctionId, variable: GlobalId) -> u32 {
        self.addresses[&(function, variable)]
    }

    pub fn bytes(&self, kernel: FunctionId) -> u32 {
        self.bytes[kernel]
    }
}
