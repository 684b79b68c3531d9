//! What must be decided for the whole module before its functions are compiled one by one: the
//! inputs that callers pass on, the layout of LDS, and the index of each symbol.

mod call_graph;
mod hidden;
mod kernel_arguments;
mod lds;
mod modes;
mod needs;

pub(crate) use call_graph::CallGraph;
pub(crate) use kernel_arguments::KernelArguments;
pub(crate) use lds::{LdsAddress, LdsLayout, LdsName, TAG_SIZE_BITS, lds_name};
pub use modes::hardware_mode;
pub(crate) use needs::{Needs, Summary};

use crate::mir::ModeSwitches;
use cranelift_entity::SecondaryMap;
use halfwave_gpu_ir::{
    AddressSpace, Assembly, Error, Function, FunctionId, GlobalId, Limit, Module, Result, Symbol,
};
use halfwave_machine_code::Target;
use halfwave_machine_code::object::{Data, Linkage, Pointer, Referent};
use halfwave_optimize::Used;

const DATA: Limit =
    Limit::new(1 << 28, "bytes of variables in a module", "pass large data as a buffer");

pub(crate) struct Plan {
    pub calls: CallGraph,
    /// What each function needs, for itself and for all that it calls.
    pub needs: SecondaryMap<FunctionId, Needs>,

    /// Which parameters of each function are `inreg`; empty if none is.
    pub inreg: SecondaryMap<FunctionId, Vec<bool>>,
    pub lds: LdsLayout,
    pub assembly: Vec<Assembly>,
    pub modes: SecondaryMap<FunctionId, ModeSwitches>,
    /// For each function that is compiled already: no VGPR from this one up changes in a call of it.
    clobbers: SecondaryMap<FunctionId, Option<u32>>,
    /// The variables that go in the code object.
    pub data: Vec<Data>,
    has_cumode_kernel: bool,
    function_indices: SecondaryMap<FunctionId, u32>,
    data_indices: SecondaryMap<GlobalId, u32>,
}

impl Plan {
    /// `summaries` has the functions that are used, in order.
    pub fn new(
        module: &Module,
        used: &Used,
        summaries: &[Summary],
        target: Target,
    ) -> Result<Self> {
        let stored = || {
            let is_stored =
                |id, space| space != AddressSpace::Lds && used.contains(Symbol::Global(id));
            module.globals.iter().filter(move |(id, global)| is_stored(*id, global.space))
        };
        let in_data = stored().flat_map(|(_, global)| &global.relocations).map(|r| r.symbol);
        let calls = CallGraph::new(module, summaries, in_data);
        check_indirect_calls(module, summaries, &calls)?;
        let mut needs = SecondaryMap::new();
        let (mut inreg, mut function_indices) = (SecondaryMap::new(), SecondaryMap::new());
        for (summary, index) in summaries.iter().zip(0..) {
            needs[summary.function] = summary.needs;
            function_indices[summary.function] = index;
            let params = &module.functions[summary.function].params;
            if params.iter().any(|param| param.inreg) {
                inreg[summary.function] = params.iter().map(|param| param.inreg).collect();
            }
        }
        let mut needs = calls.accumulate(&needs, Needs::union);
        let mut has_cumode_kernel = false;
        for &Summary { function: id, .. } in summaries {
            if let Some(kernel) = module.functions[id].kernel() {
                needs[id].hidden.narrow(kernel.unused_services, !module.printf_formats.is_empty());
                has_cumode_kernel |= kernel.cumode;
            }
        }
        let mut data_indices = SecondaryMap::new();
        for ((id, _), index) in stored().zip(0..) {
            data_indices[id] = index;
        }
        let lds = LdsLayout::new(module, summaries, &calls, &needs, target)?;
        let mut reads_tag = SecondaryMap::new();
        lds.tag_readers().for_each(|id| reads_tag[id] = true);
        if !reads_tag.is_empty() {
            let reads_tag = calls.accumulate(&reads_tag, |a, b| a || b);
            reads_tag.iter().for_each(|(id, &reads)| needs[id].lds_tag = reads);
        }
        let mut plan = Self {
            assembly: module.assembly.clone(),
            modes: modes::switches(module, summaries, &calls),
            calls,
            needs,
            inreg,
            lds,
            clobbers: SecondaryMap::new(),
            data: Vec::new(),
            has_cumode_kernel,
            function_indices,
            data_indices,
        };
        let mut bytes = 0;
        for (id, global) in stored() {
            bytes += u64::from(global.size);
            let data = plan.data(module, id, bytes).map_err(|error| error.at_line(global.line))?;
            plan.data.push(data);
        }
        Ok(plan)
    }

    /// Notes the first VGPR that a call of each of these functions leaves alone.
    pub fn record_clobbers(
        &mut self,
        compiled: impl Iterator<Item = (FunctionId, u32)>,
        target: Target,
    ) {
        compiled.for_each(|(function, clobbers)| self.clobbers[function] = Some(clobbers));
        self.clobbers[self.calls.indirect] = Some(self.call_clobbers(self.calls.indirect, target));
    }

    /// The first VGPR that no call made by `function` can change.
    pub fn call_clobbers(&self, function: FunctionId, target: Target) -> u32 {
        let clobbers =
            |&callee: &FunctionId| self.clobbers[callee].unwrap_or(target.processor.vgprs);
        self.calls.callees(function).iter().map(clobbers).max().unwrap_or(0)
    }

    /// `target` in the mode that `function` may be launched in, which bounds its registers.
    pub fn as_launched(&self, function: &Function, target: Target) -> Target {
        let cumode = function.kernel().map_or(self.has_cumode_kernel, |kernel| kernel.cumode);
        target.or_cumode(cumode)
    }

    /// How the code object refers to a symbol.
    pub fn referent(&self, symbol: Symbol) -> Referent {
        match symbol {
            Symbol::Function(id) => Referent::Function(self.function_indices[id]),
            Symbol::Global(id) => Referent::Data(self.data_indices[id]),
        }
    }

    /// `total_bytes` counts the variables up to this one.
    fn data(&self, module: &Module, id: GlobalId, total_bytes: u64) -> Result<Data> {
        let global = &module.globals[id];
        DATA.check(total_bytes)?;
        let pointer = |relocation: &halfwave_gpu_ir::Relocation| match relocation.symbol {
            Symbol::Global(other) if module.globals[other].space == AddressSpace::Lds => {
                Err(Error::unsupported("an LDS address in a variable's initial value"))
            }
            symbol => Ok(Pointer {
                offset: relocation.offset.into(),
                referent: self.referent(symbol),
                addend: relocation.addend,
            }),
        };
        Ok(Data {
            name: global.name.clone(),
            linkage: linkage(global.linkage),
            writable: global.space == AddressSpace::Global,
            // A scalar load reads whole dwords.
            alignment: alignment(&global.name, global.align)?.max(4),
            size: global.size.into(),
            bytes: global.data.clone(),
            pointers: global.relocations.iter().map(pointer).collect::<Result<_>>()?,
        })
    }
}

/// An indirect call has only a signature to go by, and so passes every argument in a VGPR.
fn check_indirect_calls(module: &Module, summaries: &[Summary], calls: &CallGraph) -> Result<()> {
    let call =
        summaries.iter().find_map(|summary| Some((summary.function, summary.indirect_call?)));
    let mut targets = calls.callees(calls.indirect).iter().map(|&id| &module.functions[id]);
    let target = targets.find(|target| target.params.iter().any(|param| param.inreg));
    let Some(((caller, call), target)) = call.zip(target) else { return Ok(()) };
    let message =
        format!("this indirect call may reach {:?}, which has an `inreg` parameter", target.name);
    let error = Error::unsupported(message)
        .with_help("remove `inreg`, or only call that function directly");
    Err(module.functions[caller].locate_at(call, error))
}

/// Refuses an alignment that the symbol `name` would lose when it is loaded.
pub(crate) fn alignment(name: &str, bytes: u32) -> Result<u32> {
    let most = Data::MAX_ALIGNMENT;
    if bytes <= most {
        return Ok(bytes);
    }
    Err(Error::unsupported(format!("the loader aligns {name:?} to at most {most} bytes")))
}

pub(crate) fn linkage(linkage: halfwave_gpu_ir::Linkage) -> Linkage {
    match linkage {
        halfwave_gpu_ir::Linkage::Export => Linkage::Global,
        halfwave_gpu_ir::Linkage::Internal | halfwave_gpu_ir::Linkage::Retained => Linkage::Local,
    }
}
