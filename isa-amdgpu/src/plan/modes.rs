//! Where functions of different float modes switch the hardware from one to the other.
//!
//! A function sets its own mode wherever another may be in force: on entry, and after a call.

use super::{CallGraph, Summary};
use crate::mir::ModeSwitches;
use cranelift_entity::SecondaryMap;
use halfwave_gpu_ir::{self as ir, FunctionId, FunctionKind, Linkage, Module};
use halfwave_machine_code::object::{Denormals, FloatMode};

/// The hardware's mode in which a function that has `mode` is called from outside its module.
pub fn hardware_mode(mode: ir::FloatMode) -> FloatMode {
    let denormals = |denormals| match denormals {
        ir::Denormals::Keep | ir::Denormals::Dynamic => Denormals::Keep,
        ir::Denormals::Flush => Denormals::Flush,
        ir::Denormals::FlushOperands => Denormals::FlushInputs,
        ir::Denormals::FlushResults => Denormals::FlushResults,
    };
    FloatMode {
        denormals_32: denormals(mode.f32_denormals),
        denormals_16_64: denormals(mode.f16_f64_denormals),
        ieee: mode.ieee,
        ..FloatMode::default()
    }
}

pub(super) fn switches(
    module: &Module,
    summaries: &[Summary],
    calls: &CallGraph,
) -> SecondaryMap<FunctionId, ModeSwitches> {
    let own = |id: FunctionId| hardware_mode(module.functions[id].float_mode);
    let mut switches = SecondaryMap::<FunctionId, ModeSwitches>::new();
    // A caller from outside has the mode that the function declared, and wants it back.
    for &Summary { function: id, declared_mode, .. } in summaries {
        let (function, declared) = (&module.functions[id], hardware_mode(declared_mode));
        let is_open =
            function.kind == FunctionKind::Callable && function.linkage != Linkage::Internal;
        if is_open && declared != own(id) {
            (switches[id].on_entry, switches[id].before_return) = (Some(own(id)), Some(declared));
        }
    }
    // Each mode of indirect callers is compared with their targets once.
    let mut indirect: Vec<(FloatMode, bool)> = Vec::new();
    for &Summary { function: caller, .. } in summaries {
        let mode = own(caller);
        let mut leaves_another_mode = |callee: FunctionId| {
            if own(callee) != mode {
                switches[callee].on_entry = Some(own(callee));
            }
            switches[callee].before_return.unwrap_or(own(callee)) != mode
        };
        let mut restores = false;
        for &callee in calls.callees(caller) {
            restores |= match indirect.iter().find(|known| known.0 == mode) {
                _ if callee != calls.indirect => leaves_another_mode(callee),
                Some(&(_, known)) => known,
                None => {
                    let targets = calls.callees(callee).iter();
                    let any = targets.fold(false, |any, &target| any | leaves_another_mode(target));
                    indirect.push((mode, any));
                    any
                }
            };
        }
        switches[caller].after_calls = restores.then_some(mode);
    }
    switches
}
