//! Instruction selection: from CLIF in legal form to machine IR.
//!
//! One forward walk gives each value a list of 32-bit or 16-bit *pieces*, which are constants,
//! temporaries or halves of them. Extracting, bitcasting and regrouping only pass pieces on. A
//! rule may look through the instructions behind its operands; their code has been emitted
//! already, and a later pass removes it if nothing uses it.

mod address;
mod arithmetic;
mod buffers;
mod bytes;
mod calls;
mod control;
mod demand;
mod direct;
mod emit;
mod entry;
mod extend;
mod float;
mod float_fusion;
mod indexed;
mod inline_asm;
mod integer;
mod integer_fusion;
mod kernel_loads;
mod lanes;
mod lds_loads;
mod matrix;
mod memory;
mod moves;
mod narrow_floats;
mod pack;
mod packed;
mod patterns;
mod preload;
mod sign;
mod symbols;
mod sync;
mod system;
mod truth;
mod valu;
mod values;
mod whole_wave;
mod wide;

use crate::mir::{self, BlockId, Operand, Outline, Temp};
use crate::plan::{KernelArguments, Needs, Plan};
use crate::structure::Order;
use crate::uniformity::{Spread, Uniformity};
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::{DataFlowGraph, Inst, InstructionData, Opcode, Value, types};
use demand::Demand;
use emit::{Made, Provenance};
use halfwave_gpu_ir::analysis::{Analysis, Globals};
use halfwave_gpu_ir::{
    Callee, Error, Function, FunctionId, FunctionKind, Intrinsic, Operands, Result,
};
use halfwave_machine_code::Target;
use rustc_hash::FxHashMap;
use values::{Held, Words};

/// A function and everything that is known about it.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub id: FunctionId,
    pub clif: &'a Function,
    pub globals: &'a Globals,
    pub plan: &'a Plan,
    pub arguments: &'a KernelArguments,
    pub order: &'a Order,
    pub analysis: &'a Analysis,
    pub uniformity: &'a Uniformity,
    /// The most SGPRs that loads of 8 or 16 may take: each keeps its own for the whole function.
    pub wide_dwords: u32,
}

/// The tables that selection reuses from one function to the next.
#[derive(Default)]
pub(crate) struct Tables {
    demand: Demand,
    held: SecondaryMap<Value, Held>,
    pieces: Vec<Operand>,
    /// Vector copies of values that are used after a divergent loop.
    escaped: FxHashMap<Value, Words>,
    provenance: SecondaryMap<Temp, Provenance>,
    made: FxHashMap<Made, ([Operand; 2], BlockId, u32)>,
}

struct Selector<'a> {
    subject: Subject<'a>,
    clif: &'a Function,
    dfg: &'a DataFlowGraph,
    target: Target,
    needs: Needs,
    mir: &'a mut mir::Function,
    tables: &'a mut Tables,
    entry: entry::Entry,
    stack: symbols::Stack,
    /// How far into a kernel's arguments the loads reach.
    argument_bytes_read: u32,
    /// The line of the instruction at hand.
    line: u32,
    /// The block that receives instructions.
    block: BlockId,
    /// The block whose operands are being read. It differs while an edge's arguments are prepared.
    viewpoint: BlockId,
    /// How many scalar registers hold constants, and how many hold wide loads.
    scalar_constants: u32,
    wide_dwords: u32,
    hoisted_descriptors: u32,
    /// Only a VGPR of the current result is wanted, so the vector unit saves a move.
    prefers_vector: bool,
    region: Option<whole_wave::Region>,
}

/// Fills `mir` with the code of `subject`, and gives how far it reads into a kernel's arguments.
pub(crate) fn run(subject: Subject, tables: &mut Tables, mir: &mut mir::Function) -> Result<u32> {
    mir.clear();
    mir.call_clobbers = subject.plan.call_clobbers(subject.id, mir.target);
    tables.demand.compute(subject.clif, subject.order);
    let kind = subject.clif.kind;
    mir.outline = Outline {
        ends_wave: kind != FunctionKind::Callable && subject.clif.scalar_results.is_empty(),
        calls: tables.demand.calls,
        flat_scratch: subject.plan.needs[subject.id].flat_scratch,
        modes: subject.plan.modes[subject.id],
        ..Outline::new(kind)
    };
    let values = subject.clif.body.dfg.num_values();
    tables.held.clear();
    tables.held.resize(values);
    tables.pieces.clear();
    // Growing these would leave large holes in the heap.
    tables.pieces.reserve(values);
    mir.operands.reserve(3 * values);
    tables.escaped.clear();
    tables.provenance.clear();
    tables.made.clear();
    let mut selector = Selector {
        subject,
        clif: subject.clif,
        dfg: &subject.clif.body.dfg,
        target: mir.target,
        needs: subject.plan.needs[subject.id],
        mir,
        tables,
        entry: entry::Entry::default(),
        stack: symbols::Stack::default(),
        argument_bytes_read: 0,
        line: subject.clif.line,
        block: BlockId::new(0),
        viewpoint: BlockId::new(0),
        scalar_constants: 0,
        wide_dwords: 0,
        hoisted_descriptors: 0,
        prefers_vector: false,
        region: None,
    };
    selector.function()?;
    Ok(selector.argument_bytes_read)
}

impl Selector<'_> {
    fn function(&mut self) -> Result<()> {
        self.create_blocks();
        self.receive_arguments()?;
        for (id, node) in self.subject.order.nodes.iter() {
            (self.block, self.viewpoint) = (id, id);
            self.receive_params();
            for inst in self.clif.body.layout.block_insts(self.subject.order.blocks[id]) {
                self.line = self.clif.lines[inst];
                self.prefers_vector = self.is_only_wanted_in_vgpr(inst);
                self.inst(inst)
                    .and_then(|()| self.mir.check_size())
                    .map_err(|error| self.clif.locate_at(inst, error))?;
                if node.loop_depth > 0 {
                    self.dfg
                        .inst_results(inst)
                        .iter()
                        .for_each(|&result| self.keep_if_escaping(result));
                }
            }
        }
        self.finish_entry();
        Ok(())
    }

    fn inst(&mut self, inst: Inst) -> Result<()> {
        use Opcode::*;
        let data = self.dfg.insts[inst];
        let (opcode, args) = (data.opcode(), self.dfg.operands(inst));
        match data {
            InstructionData::Call { func_ref, .. } => {
                return match self.clif.callees[func_ref] {
                    Callee::Intrinsic(intrinsic) => self.intrinsic(inst, intrinsic, args),
                    _ => self.call(inst),
                };
            }
            InstructionData::CallIndirect { .. } => return self.call(inst),
            InstructionData::Load { .. } | InstructionData::Store { .. } => {
                return self.access(inst);
            }
            InstructionData::MultiAry { opcode: Return, .. } => return self.leave(args),
            _ if self.control(data) => return Ok(()),
            _ => {}
        }
        let Some(&result) = self.dfg.inst_results(inst).first() else {
            return Err(self.illegal(inst));
        };
        let ty = self.type_of(result);
        match opcode {
            Iconst | F16const | F32const | F64const => self.constant(result),
            StackAddr | SymbolValue | FuncAddr => return self.symbol(inst),
            Bitcast | Splat | Extractlane | Insertlane | Isplit | Iconcat | Ireduce => {
                self.regroup(inst, data)
            }
            Uextend | Sextend => self.widen(result, args[0], opcode == Sextend),
            Icmp | Fcmp => self.comparison(result),
            Band | Bor | Bxor | Select if self.subject.uniformity.is_truth(result) => {
                self.logic(result, opcode, args)
            }
            Select => self.select(result, args),
            Fneg | Fabs | Fcopysign => self.sign_operation(result, opcode, args),
            UaddOverflow | UsubOverflow => self.overflowing(inst, opcode, args),
            _ if ty.is_vector() => return self.packed(inst, opcode.into(), args),
            _ if ty.is_float() || self.type_of(args[0]).is_float() => {
                return self.float(inst, opcode.into(), args);
            }
            _ if ty == types::I64 => return self.wide(inst, opcode, args),
            _ => return self.integer(inst, opcode.into(), args),
        }
        Ok(())
    }

    fn intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic, args: &[Value]) -> Result<()> {
        use Intrinsic::*;
        match intrinsic {
            WorkitemIdX | WorkitemIdY | WorkitemIdZ | WorkgroupIdX | WorkgroupIdY
            | WorkgroupIdZ | KernelArguments | HiddenArguments | DispatchPacket | DispatchId
            | WaveId | Aperture => self.dispatch_value(inst, intrinsic),
            LoadVolatile | StoreVolatile | AtomicLoad | AtomicStore | AtomicRmw | AtomicCas => {
                self.access(inst)
            }
            _ if let Some(to) = self.clif.lds_destination(inst) => self.load_to_lds(inst, to),
            _ if let Some(access) = self.clif.buffer_access(inst) => {
                self.buffer_access(inst, access)
            }
            Clock | SteadyClock | GetMode | SetMode | SendMessage | EndProgram => {
                self.system(inst, intrinsic, args)
            }
            Asm | AsmVolatile => self.inline_assembly(inst, intrinsic == AsmVolatile),
            WholeWave => self.whole_wave(self.dfg.first_result(inst), args[0]),
            SetInactive => {
                self.set_inactive(self.dfg.first_result(inst), args);
                Ok(())
            }
            LdsSize => {
                let size = self.lds_variable(None);
                self.define(self.dfg.first_result(inst), &[size]);
                Ok(())
            }
            Fence | ExecutionBarrier | BarrierSignal | BarrierWait | Sleep | Waitcnt
            | AsyncMark | AsyncWait => self.synchronise(inst, intrinsic, args),
            SetPriority | ScheduleBarrier | ScheduleGroup => {
                self.scheduling_hint(intrinsic, args);
                Ok(())
            }
            LoadTransposed => self.transposed_load(inst, args),
            UnpackScaled | PackScaled | PackScaledStochastic | NarrowStochastic => {
                self.conversion(inst, intrinsic, args)
            }
            ExtractWord | InsertWord => {
                self.indexed(self.dfg.first_result(inst), args);
                Ok(())
            }
            Undef => {
                let result = self.dfg.first_result(inst);
                self.define(result, &Words::from_elem(Operand::UNDEFINED, self.word_count(result)));
                Ok(())
            }
            Freeze => {
                self.freeze(self.dfg.first_result(inst), args[0]);
                Ok(())
            }
            _ if let Some(opcode) = matrix::opcode(intrinsic) => {
                self.matrix_product(inst, intrinsic, opcode, args)
            }
            _ if lanes::selects(intrinsic) => self.across_lanes(inst, intrinsic, args),
            _ if let Some(opcodes) = direct::opcodes(intrinsic, self.type_of(args[0])) => {
                self.direct(inst, intrinsic, opcodes, args)
            }
            _ if self.type_of(args[0]).is_vector() => self.packed(inst, intrinsic.into(), args),
            _ if self.type_of(args[0]).is_float() => self.float(inst, intrinsic.into(), args),
            _ => self.integer(inst, intrinsic.into(), args),
        }
    }

    fn is_only_wanted_in_vgpr(&self, inst: Inst) -> bool {
        let computes = !matches!(
            self.dfg.insts[inst].opcode(),
            Opcode::Load | Opcode::Call | Opcode::CallIndirect | Opcode::Icmp
        );
        let is_word = |result| computes && self.type_of(result).bits() <= 32;
        matches!(*self.dfg.inst_results(inst), [result] if !self.tables.demand.uses[result].may_be_scalar && is_word(result))
    }

    /// Whether an operation on `words` goes to the vector unit.
    fn on_vector_unit(&self, words: &[Operand]) -> bool {
        self.prefers_vector || words.iter().any(|&word| self.is_vector(word))
    }

    /// Whether the scalar unit computes `result`.
    fn is_scalar(&self, result: Value) -> bool {
        self.subject.uniformity.spread(result) == Spread::Scalar
    }

    #[cold]
    fn illegal(&self, inst: Inst) -> Error {
        Error::internal(format!("`{}` is not in legal form", self.dfg.display_inst(inst)))
    }

    #[cold]
    fn lacks_instruction(&self, intrinsic: Intrinsic) -> Error {
        self.lacks(format_args!("instruction for this %{}", intrinsic.info().name))
    }

    #[cold]
    fn lacks(&self, what: impl std::fmt::Display) -> Error {
        Error::unsupported(format!("{} has no {what}", self.target.name()))
    }
}
