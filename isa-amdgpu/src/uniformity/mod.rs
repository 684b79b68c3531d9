//! Finds what is the same in every lane, and so which unit computes each value and how the wave
//! takes each branch.
//!
//! Values and branches depend on each other, so one sweep in block order settles both. Only what
//! a back edge reveals needs another.

mod quiet_barriers;
mod scalar_loads;

use crate::mir::BlockId;
use crate::route::Route;
use crate::scalar_floats;
use crate::structure::{Order, scalar_operands};
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Inst, InstructionData, Opcode, Value, types};
use halfwave_gpu_ir::analysis::Analysis;
use halfwave_gpu_ir::selection::{self, Truth};
use halfwave_gpu_ir::{AddressSpace, Function, Intrinsic, Operands, Result, Variance, constant};
use halfwave_machine_code::{Opcode as Machine, Target};
use quiet_barriers::QuietBarriers;
use scalar_loads::ScalarLoads;

/// After this many sweeps, every loop is taken to be divergent, which keeps the time linear.
const SWEEP_LIMIT: u32 = 16;

/// How a value is spread over the lanes. Each case is safe for the ones before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spread {
    /// The same in every lane, and computed by the scalar unit.
    #[default]
    Scalar,
    /// The same in every active lane, but computed by the vector unit.
    Uniform,
    /// Lanes may differ.
    Divergent,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Facts {
    spread: Spread,
    /// An `i8` that is a number, and not a truth value.
    is_number: bool,
    /// It is used after a divergent loop that defines it.
    escapes: bool,
    /// The last block of the innermost divergent loop that defines it.
    uniform_until: Option<BlockId>,
}

#[derive(Default)]
pub(crate) struct Uniformity {
    pub route: Route,
    values: SecondaryMap<Value, Facts>,
    /// The instructions with a divergent operand that the hardware takes only from an SGPR.
    pub needs_waterfall: Vec<Inst>,
    scalar_loads: ScalarLoads,
    quiet_barriers: QuietBarriers,
}

impl Uniformity {
    pub fn compute(
        &mut self,
        function: &Function,
        order: &Order,
        analysis: &Analysis,
        target: Target,
    ) -> Result<()> {
        self.values.clear();
        self.values.resize(function.body.dfg.num_values());
        self.route.reset(order)?;
        self.scalar_loads.compute(function, order, analysis);
        self.quiet_barriers.compute(function, order, &self.scalar_loads);
        let entry = order.blocks[BlockId::new(0)];
        for (&value, param) in function.body.dfg.block_params(entry).iter().zip(&function.params) {
            let uniform = param.inreg || function.kernel().is_some();
            let spread = if uniform { Spread::Scalar } else { Spread::Divergent };
            self.values[value] = Facts { spread, is_number: true, ..Facts::default() };
        }
        for _ in 0..SWEEP_LIMIT {
            if !self.sweep(function, order, target) {
                return Ok(());
            }
        }
        self.route.assume_divergent_loops(order);
        for header in order.nodes.keys().filter(|&id| order.nodes[id].latch.is_some()) {
            for &param in function.body.dfg.block_params(order.blocks[header]) {
                self.values[param] =
                    Facts { spread: Spread::Divergent, is_number: true, ..self.values[param] };
            }
        }
        self.sweep(function, order, target);
        Ok(())
    }

    /// A comment line for each spread, with the values that have it.
    pub fn describe(&self, function: &Function) -> String {
        let (dfg, layout) = (&function.body.dfg, &function.body.layout);
        let line = |spread: Spread| {
            let values = layout.blocks().flat_map(|block| {
                let results = layout.block_insts(block).flat_map(|inst| dfg.inst_results(inst));
                dfg.block_params(block).iter().chain(results)
            });
            let names = values.filter(|&&value| self.spread(value) == spread);
            format!("; {spread:?}:{}\n", names.map(|value| format!(" {value}")).collect::<String>())
        };
        [Spread::Scalar, Spread::Uniform, Spread::Divergent].map(line).concat()
    }

    /// The spread of `value` where it is defined.
    pub fn spread(&self, value: Value) -> Spread {
        self.values[value].spread
    }

    /// The spread of `value` as `block` sees it. Lanes that left a loop in different iterations
    /// took different values with them.
    pub fn spread_at(&self, value: Value, block: BlockId) -> Spread {
        if self.has_escaped(value, block) { Spread::Divergent } else { self.spread(value) }
    }

    /// Whether `block` is after a divergent loop that defines `value`.
    pub fn has_escaped(&self, value: Value, block: BlockId) -> bool {
        self.values[value].uniform_until.is_some_and(|last| last < block)
    }

    /// Whether any use of `value` is after a divergent loop that defines it.
    pub fn escapes(&self, value: Value) -> bool {
        self.values[value].escapes
    }

    /// Whether `value` is made only of comparisons and the constants 0 and 1.
    pub fn is_truth(&self, value: Value) -> bool {
        !self.values[value].is_number
    }

    /// Whether `inst` is a barrier, or a fence beside one, that global loads may pass.
    pub fn is_quiet(&self, inst: Inst) -> bool {
        self.quiet_barriers.contains(inst)
    }

    fn use_in(&mut self, value: Value, block: BlockId) -> Spread {
        self.values[value].escapes |= self.has_escaped(value, block);
        self.spread_at(value, block)
    }

    /// Gives whether it learnt something that an earlier block depends on.
    fn sweep(&mut self, function: &Function, order: &Order, target: Target) -> bool {
        let (dfg, layout) = (&function.body.dfg, &function.body.layout);
        let mut again = false;
        self.needs_waterfall.clear();
        let mut divergent_latches: Vec<BlockId> = Vec::new();
        for (id, node) in order.nodes.iter() {
            let stop = self.route.enter(order, id);
            while divergent_latches.pop_if(|latch| *latch < id).is_some() {}
            divergent_latches.extend(node.latch.filter(|_| stop.divergent_loop));
            let uniform_until = divergent_latches.last().copied();
            for &param in dfg.block_params(order.blocks[id]) {
                let facts = &mut self.values[param];
                facts.uniform_until = uniform_until;
                facts.is_number |= dfg.value_type(param) != types::I8;
                if stop.deferred {
                    facts.spread = Spread::Divergent;
                }
            }
            let mut divergent = false;
            for inst in layout.block_insts(order.blocks[id]) {
                let operands = dfg.operands(inst).iter().map(|&arg| self.use_in(arg, id)).max();
                let operands = operands.unwrap_or_default();
                match dfg.insts[inst] {
                    InstructionData::Brif { .. } => divergent = operands == Spread::Divergent,
                    InstructionData::Jump { destination, .. } => {
                        let args =
                            destination.args(&dfg.value_lists).filter_map(|arg| arg.as_value());
                        for (arg, &param) in
                            args.zip(dfg.block_params(destination.block(&dfg.value_lists)))
                        {
                            again |= self.pass(arg, param, id) && node.successors[0] <= id;
                        }
                    }
                    _ => {
                        let is_divergent = |at: usize| {
                            self.spread_at(dfg.operands(inst)[at], id) == Spread::Divergent
                        };
                        if scalar_operands(function, inst).any(is_divergent) {
                            self.needs_waterfall.push(inst);
                        }
                        self.define(function, inst, operands, uniform_until, target);
                    }
                }
            }
            again |= self.route.leave(order, id, divergent);
        }
        again
    }

    /// Gives whether the parameter changed.
    fn pass(&mut self, arg: Value, param: Value, block: BlockId) -> bool {
        let old = self.values[param];
        let spread = self.use_in(arg, block).max(old.spread);
        self.values[param].spread = spread;
        self.values[param].is_number |= self.values[arg].is_number;
        spread != old.spread || self.values[param].is_number != old.is_number
    }

    fn define(
        &mut self,
        function: &Function,
        inst: Inst,
        operands: Spread,
        until: Option<BlockId>,
        target: Target,
    ) {
        let dfg = &function.body.dfg;
        let spread = match function.intrinsic(inst).map(|intrinsic| intrinsic.info().variance) {
            Some(Variance::Uniform) => Spread::Scalar,
            _ if operands == Spread::Divergent => Spread::Divergent,
            _ if returns_to_scalar_unit(function, inst, target) => Spread::Scalar,
            _ => operands.max(self.least_spread(function, inst, target)),
        };
        for &result in dfg.inst_results(inst) {
            let is_number =
                dfg.value_type(result) != types::I8 || !self.gives_truth(function, inst, result);
            let uniform_until = until.filter(|_| constant::bits(&dfg.insts[inst]).is_none());
            self.values[result] = Facts { spread, is_number, uniform_until, ..self.values[result] };
        }
    }

    fn gives_truth(&self, function: &Function, inst: Inst, result: Value) -> bool {
        let dfg = &function.body.dfg;
        match selection::truth(function, inst) {
            Some(Truth::Test) => true,
            Some(Truth::Flag) => result != dfg.first_result(inst),
            Some(Truth::Constant) => function.constant(result) <= Some(1),
            Some(Truth::Logic) => {
                dfg.operands(inst).iter().rev().take(2).all(|&arg| self.is_truth(arg))
            }
            None => false,
        }
    }

    /// The spread of `inst`'s results if all its operands are scalar. This alone says what the
    /// scalar unit computes: selection follows it, and the `selection` test checks that it can.
    fn least_spread(&self, function: &Function, inst: Inst, target: Target) -> Spread {
        use Opcode::*;
        let dfg = &function.body.dfg;
        let ty = || dfg.value_type(dfg.operands(inst)[0]);
        let scalar_if = |scalar: bool| if scalar { Spread::Scalar } else { Spread::Uniform };
        match dfg.insts[inst].opcode() {
            _ if scalar_floats::opcode(function, inst, target).is_some() => Spread::Scalar,
            Iconst | F16const | F32const | F64const | StackAddr | SymbolValue | FuncAddr
            | Select | Bitcast | Ireduce | Uextend | Sextend | Iconcat | Isplit | Extractlane
            | Insertlane | Splat | Band | Bor | Bxor | Bnot | Bitselect | Clz | Ctz | Popcnt
            | Bitrev | Fcopysign => Spread::Scalar,
            Iadd | Isub | Ineg | Iabs | Ishl | Ushr | Sshr | Smin | Smax | Umin | Umax | Fneg
            | Fabs => scalar_if(!ty().is_vector()),
            Imul => scalar_if(
                !ty().is_vector() && (ty() != types::I64 || target.has(Machine::SMulHiU32)),
            ),
            Umulhi | Smulhi => scalar_if(target.has(Machine::SMulHiU32)),
            Icmp => {
                let equality =
                    matches!(dfg.insts[inst].cond_code(), Some(IntCC::Equal | IntCC::NotEqual));
                scalar_if(ty() != types::I64 || equality && target.has(Machine::SCmpEqU64))
            }
            Load => match function.access(inst).map(|access| access.space) {
                Some(AddressSpace::Flat | AddressSpace::Private) => Spread::Divergent,
                _ => scalar_if(self.scalar_loads.allows(inst)),
            },
            Call | CallIndirect => match function.intrinsic(inst) {
                Some(Intrinsic::Undef | Intrinsic::Freeze) => Spread::Scalar,
                Some(Intrinsic::BufferLoad) => Spread::Divergent,
                Some(intrinsic) if intrinsic.info().variance == Variance::Operands => {
                    Spread::Uniform
                }
                _ => Spread::Divergent,
            },
            _ => Spread::Uniform,
        }
    }
}

/// Whether `inst` makes a word of a float. One that is uniform is read back, as integer arithmetic
/// follows: above all the products of a division, which are slow on the vector unit.
pub(crate) fn returns_to_scalar_unit(function: &Function, inst: Inst, target: Target) -> bool {
    let dfg = &function.body.dfg;
    matches!(dfg.insts[inst].opcode(), Opcode::FcvtToSintSat | Opcode::FcvtToUintSat)
        && dfg.value_type(dfg.first_result(inst)) == types::I32
        && target.has(Machine::SMulHiU32)
}
