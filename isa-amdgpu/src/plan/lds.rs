//! The address of each LDS variable.
//!
//! Each kernel has only the variables that it reaches. Those of callable functions come first, the
//! most widely used ahead, so that kernels mostly agree on where they are. A kernel's own follow,
//! and then the dynamic part. Where they disagree, each passes its callees a *tag*: the number of
//! its layout, above the size of its fixed part.

use super::{CallGraph, Needs, Summary};
use cranelift_entity::{EntitySet, SecondaryMap};
use halfwave_gpu_ir::{Error, FunctionId, GlobalId, Limit, Module, Result};
use halfwave_machine_code::Target;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

const VISITS: Limit =
    Limit::new(1 << 22, "pairs of a kernel and a callee that uses LDS", "split the module");
const LAYOUTS: Limit =
    Limit::new(1 << 10, "layouts of the LDS that callees use", "inline them, or split the module");

/// The bits of a tag that hold the size.
pub(crate) const TAG_SIZE_BITS: u32 = 20;

/// A variable, or with none the start of the dynamic part.
pub(crate) type LdsName = Option<GlobalId>;

/// Where a variable is for one function.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum LdsAddress {
    Fixed(u32),
    /// At the end of the fixed part, whose size is in the tag.
    AfterFixedPart,
    /// The numbers of the layouts that it may be in, each with its address there.
    ByLayout(Vec<(u32, u32)>),
}

#[derive(Default)]
pub(crate) struct LdsLayout {
    addresses: FxHashMap<(FunctionId, LdsName), LdsAddress>,
    /// The size of the fixed part. For a callable, the largest among the kernels that reach it.
    bytes: SecondaryMap<FunctionId, u32>,
    numbers: SecondaryMap<FunctionId, u32>,
}

/// A function that LDS is laid out for: a kernel, or a callable that no kernel reaches.
struct Root<'a> {
    /// Itself, and then the callees that name LDS.
    users: Vec<&'a Summary>,
    /// The variables that callable functions among those name.
    shared: Vec<GlobalId>,
}

/// A variable of no size names the dynamic part.
pub(crate) fn lds_name(size: u32, variable: GlobalId) -> LdsName {
    (size > 0).then_some(variable)
}

fn distinct<'a>(users: impl Iterator<Item = &'a &'a Summary>) -> Vec<GlobalId> {
    let mut variables: Vec<_> = users.flat_map(|user| user.lds.iter().copied()).collect();
    variables.sort_unstable();
    variables.dedup();
    variables
}

fn roots<'a>(
    module: &Module,
    summaries: &'a [Summary],
    calls: &CallGraph,
    needs: &SecondaryMap<FunctionId, Needs>,
) -> Result<Vec<Root<'a>>> {
    let matters = |summary: &&Summary| summary.names_lds() || needs[summary.function].shared_lds;
    let by_id: FxHashMap<_, _> =
        summaries.iter().filter(matters).map(|it| (it.function, it)).collect();
    let mut candidates: Vec<_> = summaries.iter().filter(matters).collect();
    let heights = if candidates.is_empty() { SecondaryMap::new() } else { calls.heights() };
    candidates.sort_by_key(|it| {
        (module.functions[it.function].kernel().is_none(), Reverse(heights[it.function]))
    });

    let (mut roots, mut reached, mut visits) = (Vec::new(), EntitySet::new(), 0);
    let mut visitor = SecondaryMap::<FunctionId, Option<FunctionId>>::new();
    for root in candidates {
        let mut pending =
            Vec::from_iter((!reached.contains(root.function)).then_some(root.function));
        let mut users = Vec::new();
        while let Some(function) = pending.pop() {
            if visitor[function].replace(root.function) != Some(root.function) {
                reached.insert(function);
                users.extend(by_id.get(&function).copied());
                pending.extend(calls.callees(function).iter().filter(|&&it| needs[it].shared_lds));
                visits += 1 + calls.callees(function).len() as u64;
            }
        }
        VISITS.check(visits).map_err(|error| module.functions[root.function].locate(error))?;
        if !users.is_empty() {
            let shared = distinct(users.iter().filter(|user| user.needs.shared_lds));
            roots.push(Root { users, shared });
        }
    }
    Ok(roots)
}

impl LdsLayout {
    pub(super) fn new(
        module: &Module,
        summaries: &[Summary],
        calls: &CallGraph,
        needs: &SecondaryMap<FunctionId, Needs>,
        target: Target,
    ) -> Result<Self> {
        let roots = roots(module, summaries, calls, needs)?;
        let mut popularity = SecondaryMap::<GlobalId, u32>::new();
        roots.iter().flat_map(|root| &root.shared).for_each(|&variable| popularity[variable] += 1);

        let (mut layout, mut numbers) = (Self::default(), FxHashMap::default());
        let mut seen = FxHashMap::<(FunctionId, LdsName), Vec<(u32, u32)>>::default();
        for root in &roots {
            let id = root.users[0].function;
            let (addresses, bytes) = lay_out(module, root, &popularity, target)
                .map_err(|error| module.functions[id].locate(error))?;
            let next = numbers.len() as u32;
            let number = *numbers.entry(&root.shared).or_insert(next);
            layout.numbers[id] = number;
            for user in &root.users {
                layout.bytes[user.function] = layout.bytes[user.function].max(bytes);
                let names = user.lds.iter().map(|&it| lds_name(module.globals[it].size, it));
                for name in names.chain(user.reads_lds_size.then_some(None)) {
                    let address = name.map_or(bytes, |variable| addresses[&variable]);
                    seen.entry((user.function, name)).or_default().push((number, address));
                }
            }
        }
        for ((function, name), mut places) in seen {
            places.sort_unstable();
            places.dedup();
            let address = match name {
                _ if places.iter().all(|place| place.1 == places[0].1) => {
                    LdsAddress::Fixed(places[0].1)
                }
                None => LdsAddress::AfterFixedPart,
                Some(_) => {
                    let locate = |error| module.functions[function].locate(error);
                    LAYOUTS.check(numbers.len() as u64).map_err(locate)?;
                    LdsAddress::ByLayout(places)
                }
            };
            layout.addresses.insert((function, name), address);
        }
        Ok(layout)
    }

    /// Where something that `function` names is.
    pub fn address(&self, function: FunctionId, name: LdsName) -> &LdsAddress {
        &self.addresses[&(function, name)]
    }

    pub fn bytes(&self, function: FunctionId) -> u32 {
        self.bytes[function]
    }

    /// What a kernel tells its callees of its layout.
    pub fn tag(&self, kernel: FunctionId) -> u32 {
        self.numbers[kernel] << TAG_SIZE_BITS | self.bytes[kernel]
    }

    /// The functions that need their kernel's tag.
    pub(super) fn tag_readers(&self) -> impl Iterator<Item = FunctionId> {
        let varying = self.addresses.iter().filter(|it| !matches!(it.1, LdsAddress::Fixed(_)));
        varying.map(|((function, _), _)| *function)
    }
}

/// The address of each variable that `root` reaches, and where its dynamic part starts.
fn lay_out(
    module: &Module,
    root: &Root,
    popularity: &SecondaryMap<GlobalId, u32>,
    target: Target,
) -> Result<(FxHashMap<GlobalId, u32>, u32)> {
    let mut variables = distinct(root.users.iter());
    let rank = |id: GlobalId| root.shared.binary_search(&id).map_or(0, |_| popularity[id]);
    variables.sort_by_key(|&id| (Reverse((rank(id), module.globals[id].align)), id));
    let (mut addresses, mut end, mut dynamic_alignment) = (FxHashMap::default(), 0_u64, 1);
    for id in variables {
        let (size, align) = (module.globals[id].size, u64::from(module.globals[id].align));
        if size == 0 {
            dynamic_alignment = dynamic_alignment.max(align);
        } else {
            addresses.insert(id, end.next_multiple_of(align) as u32);
            end = end.next_multiple_of(align) + u64::from(size);
        }
    }
    let (bytes, limit) = (end.next_multiple_of(dynamic_alignment), target.processor.lds_bytes);
    if bytes > limit.into() {
        let message = format!("{bytes} bytes of LDS are needed, and {} has {limit}", target.name());
        return Err(Error::limit(message).with_help("use smaller LDS variables, or global memory"));
    }
    Ok((addresses, bytes as u32))
}
