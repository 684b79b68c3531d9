//! Makes a failing program smaller.
//!
//! Each edit is tried on a copy, and kept if the program is still valid and still fails. An edit may
//! well make the program undefined or racy; the caller's test must then say that it does not fail.

use crate::program::{Program, remove_unreachable_blocks};
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Block, BlockArg, Inst, InstBuilder, Opcode, Value, ValueDef, types};
use halfwave_gpu_ir::{Builder, Effect, Facts, Function, FunctionId, parse, verify};
use std::collections::HashSet;

#[derive(Clone, Copy)]
enum Edit {
    /// Removes an instruction, and uses zeros for its results.
    Remove(Inst),
    /// Removes an instruction whose results are unused.
    Discard(Inst),
    /// Jumps to one destination of a branch.
    Choose(Inst, usize),
    /// Uses the second value wherever the first was used.
    Replace(Value, Value),
    Constant(Value, u64),
    DropFacts(Inst),
}

/// A smaller program for which `fails` still holds, and its text.
pub fn shrink(program: Program, fails: impl Fn(&Program) -> bool) -> (Program, String) {
    let mut shrinker = Shrinker { program, fails, needs_dead_code: true };
    loop {
        if shrinker.needs_dead_code {
            shrinker.needs_dead_code = !shrinker.attempt(|program| {
                for function in program.module.functions.values_mut() {
                    tidy(function);
                    remove_unused(function);
                }
            });
        }
        let mut progress = shrinker.narrow_grid();
        for edits in [removals, choices, constants, leftovers, replacements] {
            for id in shrinker.program.module.functions.keys().rev() {
                progress |= shrinker.sweep(id, edits);
            }
        }
        if !progress {
            break;
        }
    }
    let whole = shrinker.program.to_string();
    let trimmed = without_unused_declarations(whole.clone());
    let still_fails =
        parse(&trimmed).is_ok_and(|module| shrinker.attempt(|program| program.module = module));
    (shrinker.program, if still_fails { trimmed } else { whole })
}

struct Shrinker<F> {
    program: Program,
    fails: F,
    /// The failure goes away if all that is unused is removed, so that is done piece by piece.
    needs_dead_code: bool,
}

impl<F: Fn(&Program) -> bool> Shrinker<F> {
    fn attempt(&mut self, change: impl FnOnce(&mut Program)) -> bool {
        let mut candidate = self.program.clone();
        change(&mut candidate);
        let kept = verify(&candidate.module).is_ok() && (self.fails)(&candidate);
        if kept {
            self.program = candidate;
        }
        kept
    }

    fn narrow_grid(&mut self) -> bool {
        let grid = self.program.launch.grid;
        let fixed = self
            .program
            .module
            .functions
            .values()
            .any(|f| f.kernel().is_some_and(|kernel| kernel.workgroup_size.is_some()));
        let fewer_groups = grid.workgroups != [1; 3]
            && self.attempt(|program| program.launch.grid.workgroups = [1; 3]);
        let mut sizes = [1, 2, 4, 8, 16, 33]
            .into_iter()
            .filter(|&size| !fixed && size < grid.workgroup_size[0]);
        sizes.any(|size| self.attempt(|program| program.launch.grid.workgroup_size[0] = size))
            || fewer_groups
    }

    /// Tries the edits of a function in runs, from all at once down to one at a time.
    fn sweep(&mut self, id: FunctionId, list: fn(&Function) -> Vec<Edit>) -> bool {
        let (mut progress, needs_dead_code) = (false, self.needs_dead_code);
        let mut edits = list(&self.program.module.functions[id]);
        let mut run = edits.len();
        while run > 0 {
            let mut start = 0;
            while let Some(rest) = edits.get(start..).filter(|rest| !rest.is_empty()) {
                let kept = self.attempt(|program| {
                    let function = &mut program.module.functions[id];
                    rest.iter().take(run).for_each(|&edit| apply(function, edit));
                    tidy(function);
                    if !needs_dead_code {
                        remove_unused(function);
                    }
                });
                if kept {
                    (progress, edits) = (true, list(&self.program.module.functions[id]));
                } else {
                    start += run;
                }
            }
            run = if run > 1 { run.div_ceil(4) } else { 0 };
        }
        progress
    }
}

/// The instructions, last first.
fn insts(function: &Function) -> impl Iterator<Item = Inst> {
    let layout = &function.body.layout;
    layout
        .blocks()
        .flat_map(|block| layout.block_insts(block))
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
}

fn has_effect(function: &Function, inst: Inst) -> bool {
    let opcode = function.body.dfg.insts[inst].opcode();
    match function.intrinsic(inst) {
        Some(intrinsic) => intrinsic.info().effect == Effect::Writes,
        None => {
            opcode.is_call()
                || opcode.is_terminator()
                || opcode.can_store()
                || function.body.dfg.inst_results(inst).is_empty()
        }
    }
}

fn removals(function: &Function) -> Vec<Edit> {
    let removable = |&inst: &Inst| {
        has_effect(function, inst) && !function.body.dfg.insts[inst].opcode().is_terminator()
    };
    insts(function).filter(removable).map(Edit::Remove).collect()
}

fn leftovers(function: &Function) -> Vec<Edit> {
    let dfg = &function.body.dfg;
    let operands = insts(function).flat_map(|inst| dfg.inst_values(inst));
    let used: HashSet<_> = operands.map(|value| dfg.resolve_aliases(value)).collect();
    let is_dead = |&inst: &Inst| {
        !has_effect(function, inst) && !dfg.inst_results(inst).iter().any(|it| used.contains(it))
    };
    insts(function).filter(is_dead).map(Edit::Discard).collect()
}

fn choices(function: &Function) -> Vec<Edit> {
    let dfg = &function.body.dfg;
    let branches = insts(function)
        .filter(|&inst| matches!(dfg.insts[inst].opcode(), Opcode::Brif | Opcode::BrTable));
    let count = |inst: Inst| {
        dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables).len()
    };
    branches.flat_map(|inst| (0..count(inst)).map(move |index| Edit::Choose(inst, index))).collect()
}

/// The values that are used and are not constants, last first.
fn values(function: &Function) -> Vec<Value> {
    let dfg = &function.body.dfg;
    let is_constant = |value| {
        let splat = dfg
            .value_def(value)
            .inst()
            .filter(|&inst| matches!(dfg.insts[inst].opcode(), Opcode::Splat | Opcode::Uextend));
        function.constant(splat.map_or(value, |inst| dfg.inst_args(inst)[0])).is_some()
    };
    let mut seen = EntitySet::new();
    insts(function)
        .flat_map(|inst| dfg.inst_values(inst))
        .filter(|&value| seen.insert(value) && !is_constant(value))
        .collect()
}

fn constants(function: &Function) -> Vec<Edit> {
    [0, 1]
        .into_iter()
        .flat_map(|bits| values(function).into_iter().map(move |value| Edit::Constant(value, bits)))
        .collect()
}

/// Each value's nearest ancestors of the same type, and then the facts.
fn replacements(function: &Function) -> Vec<Edit> {
    let dfg = &function.body.dfg;
    // An operation across lanes may be all that keeps a value uniform.
    let crosses =
        |inst| function.intrinsic(inst).is_some_and(|it| it.info().effect == Effect::Convergent);
    let sources = |value| match dfg.value_def(value) {
        ValueDef::Result(inst, _) if !crosses(inst) => dfg.inst_args(inst).to_vec(),
        ValueDef::Param(block, index) => incoming(function, block, index),
        _ => Vec::new(),
    };
    let mut edits = Vec::new();
    for value in values(function) {
        for source in sources(value) {
            let candidates = if dfg.value_type(source) == dfg.value_type(value) {
                vec![source]
            } else {
                sources(source)
            };
            let alike = candidates
                .into_iter()
                .filter(|&other| dfg.value_type(other) == dfg.value_type(value) && other != value);
            // Only towards what exists before a loop, or edits could go round it for ever.
            let earlier = |&other: &Value| {
                other < value
                    || dfg.value_def(value).inst().is_some()
                    || function.constant(other).is_some()
            };
            edits.extend(alike.filter(earlier).map(|other| Edit::Replace(value, other)));
        }
    }
    let promises =
        |&inst: &Inst| function.facts[inst] != Facts::default() && function.access(inst).is_none();
    edits.extend(insts(function).filter(promises).map(Edit::DropFacts));
    edits
}

/// What the branches to `block` pass for one parameter.
fn incoming(function: &Function, block: Block, index: usize) -> Vec<Value> {
    let (layout, dfg) = (&function.body.layout, &function.body.dfg);
    let branches = layout.blocks().filter_map(|block| layout.last_inst(block));
    let calls = branches.flat_map(|inst| {
        dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables)
    });
    let calls = calls.filter(|call| call.block(&dfg.value_lists) == block);
    calls.filter_map(|call| call.args(&dfg.value_lists).nth(index)?.as_value()).collect()
}

fn replace_uses(function: &mut Function, old: Value, new: Value) {
    for inst in insts(function).collect::<Vec<_>>() {
        function.body.dfg.map_inst_values(inst, |value| if value == old { new } else { value });
    }
}

fn apply(function: &mut Function, edit: Edit) {
    match edit {
        Edit::Remove(inst) => {
            for result in function.body.dfg.inst_results(inst).to_vec() {
                apply(function, Edit::Constant(result, 0));
            }
            function.body.layout.remove_inst(inst);
        }
        Edit::Discard(inst) => function.body.layout.remove_inst(inst),
        Edit::Choose(inst, index) => {
            let dfg = &function.body.dfg;
            let Some(call) = dfg.insts[inst]
                .branch_destination(&dfg.jump_tables, &dfg.exception_tables)
                .get(index)
            else {
                return;
            };
            let (block, arguments): (_, Vec<BlockArg>) =
                (call.block(&dfg.value_lists), call.args(&dfg.value_lists).collect());
            function.body.replace(inst).jump(block, &arguments);
        }
        Edit::Replace(old, new) => replace_uses(function, old, new),
        Edit::Constant(value, bits) => {
            let (ty, layout) = (function.body.dfg.value_type(value), &function.body.layout);
            let Some(first) = layout.entry_block().and_then(|entry| layout.first_inst(entry))
            else {
                return;
            };
            let mut builder = Builder::before(function, first);
            let mut constant = builder
                .constant(if ty.lane_bits() > 64 { types::I64 } else { ty.lane_type() }, bits);
            if ty.lane_bits() > 64 {
                constant = builder.ins().uextend(ty, constant);
            } else if ty.is_vector() {
                constant = builder.ins().splat(ty, constant);
            }
            replace_uses(function, value, constant);
        }
        Edit::DropFacts(inst) => function.facts[inst] = Facts::default(),
    }
}

/// Removes what cannot be reached, and joins blocks that follow each other.
fn tidy(function: &mut Function) {
    function.body.dfg.resolve_all_aliases();
    remove_unreachable_blocks(&mut function.body);
    join_blocks(function);
}

fn join_blocks(function: &mut Function) {
    let graph = ControlFlowGraph::with_function(&function.body);
    for block in function.body.layout.blocks().collect::<Vec<_>>() {
        let [ref only] = graph.pred_iter(block).collect::<Vec<_>>()[..] else { continue };
        let into = function.body.layout.inst_block(only.inst).filter(|&into| into != block);
        let Some(into) =
            into.filter(|_| function.body.dfg.insts[only.inst].opcode() == Opcode::Jump)
        else {
            continue;
        };
        for (index, parameter) in
            function.body.dfg.block_params(block).to_vec().into_iter().enumerate()
        {
            replace_uses(function, parameter, incoming(function, block, index)[0]);
        }
        let layout = &mut function.body.layout;
        layout.remove_inst(only.inst);
        while let Some(inst) = layout.first_inst(block) {
            layout.remove_inst(inst);
            layout.append_inst(inst, into);
        }
        layout.remove_block(block);
    }
}

fn remove_unused(function: &mut Function) {
    let dfg = &function.body.dfg;
    let effects = insts(function).filter(|&inst| has_effect(function, inst));
    let mut pending: Vec<_> = effects.flat_map(|inst| dfg.inst_args(inst)).copied().collect();
    let mut used = EntitySet::new();
    while let Some(value) = pending.pop() {
        match dfg.value_def(value) {
            _ if !used.insert(value) => {}
            ValueDef::Result(inst, _) => pending.extend(dfg.inst_args(inst)),
            ValueDef::Param(block, index) => pending.extend(incoming(function, block, index)),
            ValueDef::Union(..) => {}
        }
    }
    for inst in insts(function).collect::<Vec<_>>() {
        if !has_effect(function, inst)
            && !function.body.dfg.inst_results(inst).iter().any(|&result| used.contains(result))
        {
            function.body.layout.remove_inst(inst);
        }
    }
    let body = &mut function.body.stencil;
    for branch in body.layout.blocks().filter_map(|block| body.layout.last_inst(block)) {
        let dfg = &body.dfg;
        let calls =
            dfg.insts[branch].branch_destination(&dfg.jump_tables, &dfg.exception_tables).to_vec();
        for (position, call) in calls.into_iter().enumerate() {
            let dfg = &mut body.dfg;
            let block = call.block(&dfg.value_lists);
            let pairs = call.args(&dfg.value_lists).zip(dfg.block_params(block));
            let kept: Vec<_> = pairs
                .filter(|&(_, &parameter)| used.contains(parameter))
                .map(|(argument, _)| argument)
                .collect();
            let call = dfg.block_call(block, &kept);
            dfg.insts[branch]
                .branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)
                [position] = call;
        }
    }
    for block in body.layout.blocks().skip(1) {
        for parameter in body
            .dfg
            .block_params(block)
            .to_vec()
            .into_iter()
            .filter(|&parameter| !used.contains(parameter))
        {
            body.dfg.remove_block_param(parameter);
        }
    }
}

/// How often `name` stands in `text` as a word.
fn mentions(text: &str, name: &str) -> usize {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '%' && c != '_');
    words.filter(|&word| word == name).count()
}

/// CLIF text without the functions, variables and preamble lines that nothing names. Regions stay,
/// since the reader allows no gaps in their numbers.
fn without_unused_declarations(mut text: String) -> String {
    loop {
        let is_used = |function: &&str| {
            function.contains(";! kernel")
                || function.split_once('(').is_none_or(|(name, _)| mentions(&text, name) != 1)
        };
        let trimmed = |function: &str| -> String {
            let is_used = |line: &&str| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [name, "=", ..] if !name.starts_with(['v', 'r']) => mentions(function, name) > 1,
                [";!", "lds" | "constant" | "global", name, ..] => mentions(&text, name) > 1,
                _ => true,
            };
            function.split_inclusive('\n').filter(is_used).collect()
        };
        let shorter = text
            .split("function ")
            .filter(is_used)
            .map(trimmed)
            .collect::<Vec<_>>()
            .join("function ");
        if shorter.len() == text.len() {
            return text;
        }
        text = shorter;
    }
}
