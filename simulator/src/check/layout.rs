//! Rules about where code lies, and about kernel descriptors.

use std::collections::HashMap;

use halfwave_machine_code::object::{CodeObject, Linkage, Symbol, SymbolKind};

use super::finding::{Report, Rule};

const ENTRY_ALIGNMENT: u64 = 256;

pub fn check(object: &CodeObject, report: &mut Report) {
    let target = object.target;
    let functions: HashMap<_, _> = object
        .functions()
        .filter(|symbol| symbol.size > 0)
        .map(|symbol| (symbol.address, symbol))
        .collect();
    for kernel in &object.kernels {
        let Some(symbol) = functions.get(&kernel.entry) else {
            let name = kernel.name.clone();
            let symbol = Symbol {
                name,
                address: kernel.entry,
                size: 0,
                kind: SymbolKind::Function,
                linkage: Linkage::Global,
            };
            report.add_for(
                &symbol,
                0,
                Rule::Unreadable,
                "no sized function symbol says where the kernel ends",
            );
            continue;
        };
        let (initial, least) =
            (kernel.kernel.descriptor.initial_sgprs(target), target.processor.min_initial_sgprs);
        if kernel.entry % ENTRY_ALIGNMENT != 0 {
            report.add_for(
                symbol,
                0,
                Rule::Layout,
                format!("the entry is not aligned to {ENTRY_ALIGNMENT} bytes"),
            );
        } else if kernel.launch.wave_size != target.wave_size() {
            report.add_for(
                symbol,
                0,
                Rule::Unreadable,
                format!("the rules of wave{} are not known", kernel.launch.wave_size),
            );
        } else if initial < least {
            report.add_for(
                symbol,
                0,
                Rule::Layout,
                format!("the descriptor fills {initial} SGPRs, not the {least} needed"),
            );
        }
    }
    // An object without kernels is never loaded as it is.
    let Some(last) = object.functions().last().filter(|_| !object.kernels.is_empty()) else {
        return;
    };
    let needed = u64::from(target.processor.end_padding.bytes);
    let end = last.address + last.size;
    let padded = |segment: &halfwave_machine_code::object::Segment| {
        segment.address <= end && end + needed <= segment.address + segment.size
    };
    if !object.segments.iter().any(padded) {
        report.add_for(
            last,
            last.size as u32,
            Rule::Layout,
            format!("prefetch needs {needed} bytes of padding after the code"),
        );
    }
}
