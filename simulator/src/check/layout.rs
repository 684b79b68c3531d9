//! Rules about where code lies, and about kernel descriptors.

use std::collections::HashMap;

use halfwave_machine_code::Target;
use halfwave_machine_code::object::{
    CodeObject, Kernel, Linkage, LoadedKernel, Symbol, SymbolKind,
};

use super::finding::{Report, Rule, Violation};

pub fn check(object: &CodeObject, report: &mut Report) {
    let sized = object.functions().filter(|symbol| symbol.size > 0);
    let functions: HashMap<_, _> = sized.map(|symbol| (symbol.address, symbol)).collect();
    for kernel in &object.kernels {
        let Some(symbol) = functions.get(&kernel.entry) else {
            let message = "no sized function symbol says where the kernel ends";
            report.add_for(&stand_in_symbol(kernel), 0, Rule::Unreadable, message);
            continue;
        };
        if let Some((rule, message)) = entry_fault(kernel, object.target) {
            report.add_for(symbol, 0, rule, message);
        }
    }
    // An object without kernels is never loaded as it is.
    if let Some(last) = object.functions().last().filter(|_| !object.kernels.is_empty()) {
        let needed = object.target.processor.end_padding.bytes;
        if object.segment(last.address + last.size, needed.into()).is_none() {
            let message = format!("prefetch needs {needed} bytes of padding after the code");
            // LLVM pads only `.text`, and the linker puts cold functions after that.
            let may_be_cold = object.kernels.iter().all(|kernel| kernel.entry != last.address);
            let violation = Violation::new(Rule::Layout, message).beyond_llvm(may_be_cold);
            report.add_violation_for(last, last.size as u32, violation);
        }
    }
}

fn stand_in_symbol(kernel: &LoadedKernel) -> Symbol {
    let (name, address) = (kernel.name.clone(), kernel.entry);
    Symbol { name, address, size: 0, kind: SymbolKind::Function, linkage: Linkage::Global }
}

fn entry_fault(loaded: &LoadedKernel, target: Target) -> Option<(Rule, String)> {
    let (alignment, wave_size) = (Kernel::ENTRY_ALIGNMENT, loaded.launch.wave_size);
    let filled = loaded.kernel.descriptor.initial_sgprs(target);
    let least = target.min_initial_sgprs();
    if !loaded.entry.is_multiple_of(alignment) {
        Some((Rule::Layout, format!("the entry is not aligned to {alignment} bytes")))
    } else if wave_size != target.wave_size() {
        Some((Rule::Unreadable, format!("the rules of wave{wave_size} are not known")))
    } else if filled < least {
        Some((Rule::Layout, format!("the descriptor fills {filled} SGPRs, not the {least} needed")))
    } else {
        None
    }
}
