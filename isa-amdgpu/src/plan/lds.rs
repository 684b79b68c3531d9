//! The address of each LDS variable.
//!
//! Variables that callable functions use come first, at the same address in every kernel that
//! reaches any of them. A kernel's own follow, and then the dynamic part.

use super::{Needs, Summary};
use cranelift_entity::SecondaryMap;
use halfwave_gpu_ir::{Error, FunctionId, GlobalId, Module, Result};
use halfwave_machine_code::Target;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct LdsLayout {
    addresses: FxHashMap<(FunctionId, GlobalId), u32>,
    /// The size of the fixed part, for each kernel.
    bytes: SecondaryMap<FunctionId, u32>,
}

/// Variables placed one after another, the most aligned first.
#[derive(Clone, Default)]
struct Area {
    addresses: FxHashMap<GlobalId, u64>,
    end: u64,
    /// Set if a variable names the dynamic part.
    dynamic_alignment: Option<u64>,
}

impl Area {
    fn add(&mut self, module: &Module, variables: impl Iterator<Item = GlobalId>) {
        let mut variables: Vec<GlobalId> = variables.collect();
        variables.sort_by_key(|&id| (std::cmp::Reverse(module.globals[id].align), id));
        for id in variables {
            let (size, align) =
                (u64::from(module.globals[id].size), u64::from(module.globals[id].align));
            if size == 0 {
                self.dynamic_alignment = self.dynamic_alignment.max(Some(align));
            } else if !self.addresses.contains_key(&id) {
                let address = self.end.next_multiple_of(align);
                self.addresses.insert(id, address);
                self.end = address + size;
            }
        }
    }

    fn fixed_bytes(&self) -> u64 {
        self.end.next_multiple_of(self.dynamic_alignment.unwrap_or(1))
    }
}

impl LdsLayout {
    pub(super) fn new(
        module: &Module,
        summaries: &[Summary],
        needs: &SecondaryMap<FunctionId, Needs>,
        target: Target,
    ) -> Result<Self> {
        let is_kernel = |summary: &Summary| module.functions[summary.function].kernel().is_some();
        let mut shared = Area::default();
        shared.add(
            module,
            summaries.iter().filter(|s| !is_kernel(s)).flat_map(|s| s.lds.iter().copied()),
        );
        let users =
            || summaries.iter().filter(|s| !s.lds.is_empty() || needs[s.function].shared_lds);
        let area = |summary: &Summary| {
            let mut area =
                if needs[summary.function].shared_lds { shared.clone() } else { Area::default() };
            area.add(module, summary.lds.iter().copied());
            area
        };
        // If a callable names the dynamic part, all its callers must start that at one address.
        let common_dynamic = shared.dynamic_alignment.and_then(|_| {
            let areas = || users().filter(|summary| needs[summary.function].shared_lds).map(area);
            let alignment = areas().filter_map(|area| area.dynamic_alignment).max()?;
            areas().map(|area| area.end.next_multiple_of(alignment)).max()
        });

        let mut layout = Self::default();
        for summary in users() {
            let (id, area) = (summary.function, area(summary));
            let bytes =
                common_dynamic.filter(|_| needs[id].shared_lds).unwrap_or(area.fixed_bytes());
            let limit = target.processor.lds_bytes;
            if bytes > limit.into() {
                let message =
                    format!("{bytes} bytes of LDS are needed, and {} has {limit}", target.name());
                return Err(module.functions[id].locate(Error::limit(message)));
            }
            layout.bytes[id] = bytes as u32;
            for &variable in &summary.lds {
                let address = area.addresses.get(&variable).unwrap_or(&bytes);
                layout.addresses.insert((id, variable), *address as u32);
            }
        }
        Ok(layout)
    }

    /// Where a variable that `function` names is.
    pub fn address(&self, function: FunctionId, variable: GlobalId) -> u32 {
        self.addresses[&(function, variable)]
    }

    pub fn bytes(&self, kernel: FunctionId) -> u32 {
        self.bytes[kernel]
    }
}
