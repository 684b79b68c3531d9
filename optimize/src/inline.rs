//! Inlines calls, callees first.
//!
//! A call that closes a cycle of the call graph stays. The whole module may grow only by a fixed
//! factor, so that neither long chains nor doubling trees of calls take more than linear time.

use crate::copy::{Copies, Original, typed_params};
use crate::edit;
use crate::used::names_functions;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{
    self, Block, FuncRef, GlobalValue, GlobalValueData, Inst, InstBuilder, InstructionData, Opcode,
    StackSlot, StackSlotData, StackSlotKind, Value,
};
use halfwave_gpu_ir::analysis::Flow;
use halfwave_gpu_ir::{
    AddressSpace, Builder, Callee, Denormals, Function, FunctionId, GlobalId, Inlining, Intrinsic,
    Linkage, Module, StructArgument,
};
use rustc_hash::FxHashMap;

/// A function of up to this many instructions costs little more than a call of it.
const SMALL: usize = 60;
/// The most instructions that a function's further copies may add up to.
const COPIES: usize = 1500;
/// The copied instructions are at most this many times the module's own, plus `ALLOWANCE`.
const GROWTH: usize = 4;
const ALLOWANCE: usize = 50_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Progress {
    #[default]
    Unvisited,
    /// Its callees are being visited.
    Open,
    /// It can be copied, and has this many instructions.
    Ready(usize),
    /// It cannot be copied.
    Fixed,
}

#[derive(Debug, Default)]
pub struct Inliner {
    progress: SecondaryMap<FunctionId, Progress>,
    /// How many instructions of the input name each function.
    references: SecondaryMap<FunctionId, usize>,
    budget: usize,
    flow: Flow,
    copies: Copies,
    symbols: FxHashMap<(GlobalId, i64), GlobalValue>,
}

fn instructions(body: &ir::Function) -> impl Iterator<Item = Inst> {
    body.layout.blocks().flat_map(|block| body.layout.block_insts(block))
}

/// The function of the module that `inst` calls or takes the address of.
fn referent(function: &Function, inst: Inst) -> Option<FunctionId> {
    match function.body.dfg.insts[inst] {
        InstructionData::Call { func_ref, .. } | InstructionData::FuncAddr { func_ref, .. } => {
            if let Callee::Function(id) = function.callees[func_ref] {
                Some(id)
            } else {
                None
            }
        }
        _ => None,
    }
}

fn references(function: &Function) -> Vec<(Inst, FunctionId)> {
    if !names_functions(function) {
        return Vec::new();
    }
    instructions(&function.body)
        .filter_map(|inst| Some((inst, referent(function, inst)?)))
        .collect()
}

impl Inliner {
    pub fn run(&mut self, module: &mut Module) {
        if !module.functions.values().any(names_functions) {
            return;
        }
        self.progress.clear();
        self.references.clear();
        self.budget = ALLOWANCE;
        for function in module.functions.values() {
            self.budget += GROWTH * function.body.dfg.num_insts();
            references(function).into_iter().for_each(|(_, id)| self.references[id] += 1);
        }
        let mut pending: Vec<_> =
            module.functions.keys().rev().map(|id| (id, Progress::Unvisited)).collect();
        while let Some((id, expected)) = pending.pop() {
            match self.progress[id] {
                progress if progress != expected => {}
                Progress::Unvisited => {
                    self.progress[id] = Progress::Open;
                    pending.push((id, Progress::Open));
                    let callees = references(&module.functions[id]).into_iter();
                    pending.extend(callees.map(|(_, callee)| (callee, Progress::Unvisited)));
                }
                _ => self.finish(module, id),
            }
        }
    }

    /// Inlines into a function whose callees are done.
    fn finish(&mut self, module: &mut Module, id: FunctionId) {
        self.symbols.clear();
        // From the last call back, so that splitting a block moves each instruction only once.
        for (call, callee) in references(&module.functions[id]).into_iter().rev() {
            if let Progress::Ready(size) = self.progress[callee]
                && let Ok([caller, source]) = module.functions.get_disjoint_mut([id, callee])
                && caller.body.dfg.insts[call].opcode() == Opcode::Call
                && self.pays(source, callee, size)
                && may_run_in(source, caller)
            {
                self.budget -= size;
                self.inline(caller, call, source);
            }
        }
        let function = &module.functions[id];
        let copyable = |inst| is_copyable(function, inst) && referent(function, inst) != Some(id);
        self.progress[id] = if self.references[id] > 0 && instructions(&function.body).all(copyable)
        {
            Progress::Ready(instructions(&function.body).count())
        } else {
            Progress::Fixed
        };
    }

    fn pays(&self, callee: &Function, id: FunctionId, size: usize) -> bool {
        let copies = self.references[id] - usize::from(callee.linkage == Linkage::Internal);
        size <= self.budget
            && match callee.inlining {
                Inlining::Always => true,
                Inlining::Auto => size <= SMALL || size.saturating_mul(copies) <= COPIES,
                Inlining::Never => false,
            }
    }

    fn inline(&mut self, caller: &mut Function, call: Inst, callee: &Function) {
        let mut args = edit::Arguments::from_slice(caller.body.dfg.inst_args(call));
        for (arg, param) in args.iter_mut().zip(&callee.body.signature.params) {
            if let Some(object) = StructArgument::of(param) {
                *arg = copy_object(&mut Builder::before(caller, call), *arg, object);
            }
        }
        let body = &mut caller.body;
        let results = edit::Arguments::from_slice(body.dfg.inst_results(call));
        let after = body.dfg.make_block();
        let next = body.layout.next_inst(call).expect("a call ends no block");
        body.layout.split_block(after, next);
        body.dfg.clear_results(call);
        results.into_iter().for_each(|result| body.dfg.attach_block_param(after, result));

        self.flow.compute(&callee.body);
        for &original in self.flow.order() {
            self.copies.add_block(body, original, &typed_params(&callee.body, original), after);
        }
        let enter = edit::block_call(body, self.copies.block(self.flow.order()[0]), &args);
        edit::set_jump(body, call, enter);
        let slots: Vec<_> = callee
            .body
            .sized_stack_slots
            .values()
            .map(|slot| body.create_sized_stack_slot(slot.clone()))
            .collect();
        let mut importer =
            Importer { callee, slots, functions: SecondaryMap::new(), symbols: &mut self.symbols };
        for &original in self.flow.order() {
            for inst in callee.body.layout.block_insts(original) {
                let mut source = Original::of(callee, inst);
                importer.translate(caller, &mut source.data);
                let copy = self.copies.append(caller, self.copies.block(original), &source);
                if source.data.opcode() == Opcode::Return {
                    leave(&mut caller.body, copy, after);
                }
            }
        }
    }
}

/// The address of a new copy of the `object` at `original`.
fn copy_object(builder: &mut Builder, original: Value, object: StructArgument) -> Value {
    let data = StackSlotData::new(StackSlotKind::ExplicitSlot, object.size, object.align_log2());
    let slot = builder.function.body.create_sized_stack_slot(data);
    let copy = builder.ins().stack_addr(ir::types::I32, slot, 0);
    let [size, space] = [object.size, AddressSpace::Private as u32]
        .map(|number| builder.constant(ir::types::I32, number.into()));
    builder.facts.align_log2 = StructArgument::UNIT.ilog2() as u8;
    builder.call(Intrinsic::Memcpy, &[copy, original, size, space, space], &[]);
    copy
}

/// Turns a copied `return` into a jump to `after`.
fn leave(body: &mut ir::Function, inst: Inst, after: Block) {
    let results = edit::Arguments::from_slice(body.dfg.inst_args(inst));
    let call = edit::block_call(body, after, &results);
    edit::set_jump(body, inst, call);
}

/// Whether the callee's results stay right in the caller's float mode.
fn may_run_in(callee: &Function, caller: &Function) -> bool {
    let (inner, outer) = (callee.float_mode, caller.float_mode);
    let allows = |inner, outer| inner == Denormals::Flush || outer == Denormals::Keep;
    inner.ieee == outer.ieee
        && allows(inner.f32_denormals, outer.f32_denormals)
        && allows(inner.f16_f64_denormals, outer.f16_f64_denormals)
}

/// Whether `inst` means the same in another function.
fn is_copyable(function: &Function, inst: Inst) -> bool {
    use Opcode::*;
    !matches!(
        function.body.dfg.insts[inst].opcode(),
        ReturnCall
            | ReturnCallIndirect
            | TryCall
            | TryCallIndirect
            | DynamicStackAddr
            | TlsValue
            | GetFramePointer
            | GetStackPointer
            | GetReturnAddress
            | GetExceptionHandlerAddress
    ) && function.body.dfg.dynamic_types.is_empty()
}

/// Gives the entities that a callee's instructions name their counterparts in the caller.
struct Importer<'a> {
    callee: &'a Function,
    slots: Vec<StackSlot>,
    functions: SecondaryMap<FuncRef, Option<FuncRef>>,
    symbols: &'a mut FxHashMap<(GlobalId, i64), GlobalValue>,
}

impl Importer<'_> {
    fn translate(&mut self, caller: &mut Function, data: &mut InstructionData) {
        let from = &self.callee.body.dfg;
        if let Some(flags) = data.memflags_mut() {
            let (old, dfg) = (from.mem_flags[*flags], &mut caller.body.dfg);
            let region = old.alias_region().map(|region| {
                let data = &from.alias_regions[region];
                dfg.alias_regions
                    .get(data.user_id)
                    .unwrap_or_else(|| dfg.alias_regions.insert(data.clone()))
            });
            // `readonly` is left out: it held only while the callee ran.
            let mut new =
                ir::MemFlagsData::new().with_trap_code(old.trap_code()).with_alias_region(region);
            old.explicit_endianness().into_iter().for_each(|order| new.set_endianness(order));
            *flags = dfg.mem_flags.insert_unchecked(if old.aligned() {
                new.with_aligned()
            } else {
                new
            });
        }
        let dfg = &mut caller.body.dfg;
        match data {
            InstructionData::StackAddr { stack_slot, .. } => {
                *stack_slot = self.slots[stack_slot.as_u32() as usize]
            }
            InstructionData::UnaryConst { constant_handle, .. } => {
                *constant_handle =
                    dfg.constants.insert(from.constants.get(*constant_handle).clone());
            }
            InstructionData::Shuffle { imm, .. } => {
                *imm = dfg.immediates.push(from.immediates[*imm].clone())
            }
            InstructionData::CallIndirect { sig_ref, .. } => {
                *sig_ref = dfg.signatures.push(from.signatures[*sig_ref].clone());
            }
            InstructionData::Call { func_ref, .. } | InstructionData::FuncAddr { func_ref, .. } => {
                *func_ref = self.function(caller, *func_ref);
            }
            InstructionData::UnaryGlobalValue { global_value, .. } => {
                *global_value = self.symbol(caller, *global_value);
            }
            _ => {}
        }
    }

    fn function(&mut self, caller: &mut Function, reference: FuncRef) -> FuncRef {
        let dfg = &self.callee.body.dfg;
        let signature = &dfg.signatures[dfg.ext_funcs[reference].signature];
        let types =
            |abi: &[ir::AbiParam]| abi.iter().map(|param| param.value_type).collect::<Vec<_>>();
        *self.functions[reference].get_or_insert_with(|| match self.callee.callees[reference] {
            Callee::Intrinsic(intrinsic) => caller.import_intrinsic(
                intrinsic,
                &types(&signature.params),
                &types(&signature.returns),
            ),
            Callee::Function(id) => caller.import_function(id, signature.clone()),
            Callee::Unresolved => unreachable!("the module is verified"),
        })
    }

    fn symbol(&mut self, caller: &mut Function, symbol: GlobalValue) -> GlobalValue {
        let (Some(id), &GlobalValueData::Symbol { offset, .. }) =
            (self.callee.globals[symbol], &self.callee.body.global_values[symbol])
        else {
            unreachable!("the module is verified")
        };
        *self.symbols.entry((id, offset.bits())).or_insert_with(|| {
            let imported = caller.import_global(id);
            if let GlobalValueData::Symbol { offset: own, .. } =
                &mut caller.body.global_values[imported]
            {
                *own = offset;
            }
            imported
        })
    }
}
