//! Inlines calls, callees first.
//!
//! A call that closes a cycle of the call graph stays. The whole module may grow only by a fixed
//! factor, so that neither long chains nor doubling trees of calls take more than linear time.

mod import;
mod thunk;

use crate::copy::{Copies, Original, typed_params};
use crate::edit;
use crate::used::{names_functions, referent};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{
    self, Block, Inst, InstBuilder, Opcode, StackSlotData, StackSlotKind, Value,
};
use halfwave_gpu_ir::analysis::{Flow, Successors, destinations};
use halfwave_gpu_ir::{
    AddressSpace, Builder, Function, FunctionId, Inlining, Intrinsic, Linkage, Module, Operands,
    StructArgument, Symbol,
};
use import::{Importer, Symbols};

/// A function of up to this many instructions costs little more than a call of it.
const SMALL: usize = 60;
/// The most instructions that a function's further copies may add up to.
const COPIES: usize = 6000;
/// The copied instructions are at most this many times the module's own, plus `ALLOWANCE`.
const GROWTH: usize = 4;
const ALLOWANCE: usize = 50_000;
/// So many operands, destinations or stack slots count as one more instruction.
const PARTS: usize = 8;
/// A slot of up to this many bytes will most likely become values.
const SMALL_SLOT: u32 = 64;
/// The most bytes of larger slots that one function takes over. Each copy has slots of its own,
/// where calls would use the same stack in turn.
const MOST_STACK: u64 = 32 << 10;

/// What each copy of a function takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cost {
    instructions: usize,
    stack: u64,
    /// Whether a copy needs the function's own float mode.
    has_floats: bool,
}

impl Cost {
    fn of(function: &Function) -> Self {
        let body = &function.body;
        let parts = |inst| {
            let mut parts = destinations(body, inst).len();
            body.dfg.for_each_use(inst, |_| parts += 1);
            parts
        };
        let code: usize = edit::instructions(body).map(|inst| 1 + parts(inst) / PARTS).sum();
        let sizes = body.sized_stack_slots.values().map(|slot| slot.size);
        Self {
            instructions: code + sizes.len() / PARTS,
            stack: sizes.filter(|&size| size > SMALL_SLOT).map(u64::from).sum(),
            has_floats: has_floats(function),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Progress {
    #[default]
    Unvisited,
    /// Its callees are being visited.
    Open,
    /// It can be copied.
    Ready(Cost),
    /// It cannot be copied.
    Fixed,
}

#[derive(Debug, Default)]
pub struct Inliner {
    progress: SecondaryMap<FunctionId, Progress>,
    /// How many instructions and variables of the input name each function.
    references: SecondaryMap<FunctionId, usize>,
    budget: usize,
    flow: Flow,
    copies: Copies,
    symbols: Symbols,
}

fn references(function: &Function) -> Vec<(Inst, FunctionId)> {
    if !names_functions(function) {
        return Vec::new();
    }
    edit::instructions(&function.body)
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
        for stored in module.globals.values().flat_map(|global| &global.relocations) {
            if let Symbol::Function(id) = stored.symbol {
                self.references[id] += 1;
            }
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
        let mut stack = 0;
        // From the last call back, so that splitting a block moves each instruction only once.
        for (call, callee) in references(&module.functions[id]).into_iter().rev() {
            if let Progress::Ready(cost) = self.progress[callee]
                && stack + cost.stack <= MOST_STACK
                && let Ok([caller, source]) = module.functions.get_disjoint_mut([id, callee])
                && caller.body.dfg.insts[call].opcode() == Opcode::Call
                && self.pays(source, callee, cost.instructions)
                && (caller.is_strict || !source.is_strict)
                && (source.float_mode == caller.float_mode || !cost.has_floats)
            {
                self.budget -= cost.instructions;
                stack += cost.stack;
                let is_last_use =
                    self.references[callee] == 1 && source.linkage == Linkage::Internal;
                if is_last_use && thunk::forwards(caller, call, source) {
                    thunk::take_body(caller, call, source);
                } else {
                    self.inline(caller, call, source);
                }
            }
        }
        let function = &module.functions[id];
        let copyable = |inst| is_copyable(function, inst) && referent(function, inst) != Some(id);
        let is_ready = self.references[id] > 0
            && function.body.dfg.dynamic_types.is_empty()
            && edit::instructions(&function.body).all(copyable);
        self.progress[id] =
            if is_ready { Progress::Ready(Cost::of(function)) } else { Progress::Fixed };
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

        self.flow.compute_edges(&callee.body, Successors::FirstToLast);
        for &original in self.flow.order() {
            self.copies.add_block(body, original, &typed_params(&callee.body, original), after);
        }
        let enter = edit::block_call(body, self.copies.block(self.flow.order()[0]), &args);
        edit::set_jump(body, call, enter);
        let mut importer = Importer::new(caller, callee, &mut self.symbols);
        for &original in self.flow.order() {
            for inst in callee.body.layout.block_insts(original) {
                let mut source = Original::of(callee, inst);
                importer.translate(caller, &mut source.data);
                let copy = self.copies.append(caller, self.copies.block(original), &source);
                if caller.lines[copy] == 0 {
                    caller.lines[copy] = caller.lines[call];
                }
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

/// Whether any instruction takes or gives a float, so that the float mode may matter.
fn has_floats(function: &Function) -> bool {
    use Intrinsic::{Asm, AsmVolatile, AtomicRmw};
    let dfg = &function.body.dfg;
    dfg.values().any(|value| dfg.value_type(value).lane_type().is_float())
        || edit::instructions(&function.body).any(|inst| {
            function
                .intrinsic(inst)
                .is_some_and(|i| i.is_bf16() || matches!(i, AtomicRmw | Asm | AsmVolatile))
        })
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
    )
}
