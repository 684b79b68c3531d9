//! Lowers one function. Blocks go in reverse postorder, so a value is met before its uses, and
//! blocks that cannot be reached are never looked at.

use super::builtin::Builtin;
use super::fold::Folded;
use super::report::Report;
use super::value::{Part, Scratch};
use super::{Context, require};
use crate::ast::{self, Datum, Instruction, Op, Operand, Span, SymbolId};
use crate::limits;
use crate::types::{Scalar, Type};
use cranelift_codegen::ir::{self, Block, FuncRef, GlobalValue, Value};
use halfwave_gpu_ir::{
    Builder, Error, ErrorKind, Facts, Flags, Function, GlobalId, Result, reserve_layout,
};
use rustc_hash::FxHashMap;

/// The state of lowering one function.
pub struct Body<'a> {
    pub context: &'a Context<'a>,
    pub source: &'a ast::Function<'a>,
    pub locals: &'a [ast::Local<'a>],
    pub scratch: &'a mut Scratch,
    report: &'a mut Report,
    symbol: SymbolId,
    /// Whether an instruction has been refused. The rest is then lowered only to find others.
    has_failed: bool,
    folded: Option<&'a Folded<'a>>,
    pub builder: Builder<'a>,
    pub entry: Block,
    /// The CLIF block being filled.
    pub block: Block,
    /// The CLIF block that each reachable LLVM block starts with.
    pub blocks: Vec<Option<Block>>,
    pub constants: FxHashMap<(ir::Type, u64), (Block, Value)>,
    pub callees: FxHashMap<SymbolId, FuncRef>,
    pub globals: FxHashMap<GlobalId, GlobalValue>,
    /// The operands of each `freeze` so far.
    pub frozen: Vec<Value>,
    /// How many cases its switches have so far.
    pub cases: u64,
    /// Where a result goes that is too large for registers.
    pub result_address: Option<Value>,
}

/// A block that can be reached: which of the function's it is, and the local that names it.
#[derive(Clone, Copy)]
pub struct Reached {
    pub number: u32,
    pub label: u32,
}

/// Lowers the function `id`. It gives none if it has told `report` why.
pub fn lower(
    context: &Context,
    scratch: &mut Scratch,
    report: &mut Report,
    name: String,
    id: SymbolId,
    source: &ast::Function,
) -> Result<Option<Function>> {
    let symbol = &context.ast.symbols[id];
    let mut function = Function::new(name, source.kind, ir::Function::new());
    function.align = 1 << source.align_log2;
    function.inlining = source.inlining;
    function.float_mode = source.float_mode;
    function.line = symbol.position.line;
    let entry = function.body.dfg.make_block();
    function.body.layout.append_block(entry);
    let locals = &context.ast.locals[source.locals.range()];
    scratch.reset(locals.len());
    function.facts.resize(2 * locals.len());
    function.lines.resize(2 * locals.len());
    reserve_layout(&mut function.body.layout, entry, ir::Inst::from_u32(locals.len() as u32));
    let mut body = Body {
        context,
        source,
        locals,
        scratch,
        report,
        symbol: id,
        has_failed: false,
        folded: context.folded.get(&id),
        builder: Builder::at_end(&mut function, entry),
        entry,
        block: entry,
        blocks: vec![None; source.blocks.range().len()],
        constants: FxHashMap::with_capacity_and_hasher(locals.len().min(28), Default::default()),
        callees: FxHashMap::default(),
        globals: FxHashMap::default(),
        frozen: Vec::new(),
        cases: 0,
        result_address: None,
    };
    body.builder.line = symbol.position.line;
    let is_whole = body.lower_blocks().map(|()| !body.has_failed);
    scratch.instructions += function.body.dfg.num_insts() as u64;
    Ok(is_whole?.then_some(function))
}

impl<'a> Body<'a> {
    fn lower_blocks(&mut self) -> Result<()> {
        self.receive_parameters()?;
        let order = self.reverse_postorder()?;
        self.refuse_repeated_allocas(&order).or_else(|error| self.recover(None, error))?;
        self.survey_variables(&order)?;
        order.iter().try_for_each(|&block| self.lower_block(block))?;
        self.check_tail_calls().or_else(|error| self.recover(None, error))?;
        if !self.has_failed {
            self.check_convergence(&order)?;
            self.settle_frozen_values();
        }
        Ok(())
    }

    /// Reports something that is not supported and lets lowering go on, or gives the error back.
    #[cold]
    fn recover(&mut self, at: Option<&Instruction>, error: Error) -> Result<()> {
        let (context, symbol) = (self.context, self.symbol);
        let locate = |error| match at {
            Some(instruction) => instruction.position.locate(context.ast.text, error),
            None => error,
        };
        let was_skipped = at.is_some_and(|instruction| matches!(instruction.op, Op::Refused(_)));
        match error.kind() {
            kind if kind == ErrorKind::Unsupported || was_skipped => {
                self.report.add(error, |error| context.blame(symbol, locate(error)));
            }
            // It may only follow from the result that a refused instruction lacks.
            ErrorKind::Invalid if self.has_failed => {}
            _ => return Err(locate(error)),
        }
        self.has_failed = true;
        self.builder.goto_end(self.block);
        self.check_size().map_err(locate)
    }

    /// Takes the place of an instruction that has been refused, so that later ones can be lowered.
    #[cold]
    fn stand_in_for(&mut self, instruction: &Instruction) {
        if instruction.op.is_terminator() {
            self.trap(Flags::UNREACHABLE);
        } else if let Some(local) = instruction.result
            && let Ok(parts) = self.parts(Operand { ty: instruction.ty, datum: Datum::Undef })
        {
            self.bind(local, parts);
        }
    }

    /// The operands of a block's terminator, or only the label of one that has been folded.
    pub fn terminator_operands(&self, block: u32) -> &'a [Operand] {
        let written = || Some(self.instructions(block).last()?.operands);
        let jump = self.folded.and_then(|folded| folded.jump(block));
        self.context.ast.operands(jump.or_else(written).unwrap_or_default())
    }

    pub fn instructions(&self, block: u32) -> &'a [Instruction] {
        let ast = self.context.ast;
        &ast.instructions[ast.blocks[(self.source.blocks.start + block) as usize].range()]
    }

    #[inline]
    pub fn operands(&self, instruction: &Instruction) -> &'a [Operand] {
        self.context.ast.operands(instruction.operands)
    }

    #[cold]
    pub fn locate(&self, instruction: &Instruction, error: Error) -> Error {
        instruction.position.locate(self.context.ast.text, error)
    }

    /// Continues in `block`, which is laid out next.
    pub fn start_block(&mut self, block: Block) {
        self.builder.function.body.layout.append_block(block);
        self.builder.goto_end(block);
        self.block = block;
    }

    pub fn new_block(&mut self) -> Block {
        self.builder.function.body.dfg.make_block()
    }

    /// Refuses a function that has grown past the limits.
    #[inline]
    pub fn check_size(&self) -> Result<()> {
        let dfg = &self.builder.function.body.dfg;
        limits::INSTRUCTIONS.check(self.scratch.instructions + dfg.num_insts() as u64)?;
        limits::FUNCTION_SCALARS.check(self.scratch.parts.len() as u64)
    }

    /// Counts the arguments of a jump or a call toward the module's limit of instructions.
    pub fn charge(&mut self, arguments: usize) -> Result<()> {
        const ARGUMENTS_PER_INSTRUCTION: usize = 4;
        self.scratch.instructions += (arguments / ARGUMENTS_PER_INSTRUCTION) as u64;
        self.check_size()
    }

    fn lower_block(&mut self, block: Reached) -> Result<()> {
        if let Some(start) = self.blocks[block.number as usize] {
            self.start_block(start);
        }
        self.receive_variables(block.number)?;
        let mut may_be_phi = block.number > 0;
        let mut instructions = self.instructions(block.number).iter().peekable();
        while let Some(instruction) = instructions.next() {
            self.builder.line = instruction.position.line;
            may_be_phi &= matches!(instruction.op, Op::Phi);
            let is_final_trap =
                instructions.peek().is_some_and(|next| matches!(next.op, Op::Unreachable))
                    && matches!(self.called_builtin(instruction), Some(Builtin::Trap));
            if is_final_trap {
                self.trap(Flags::NONE);
                break;
            }
            let result = match instruction.op {
                Op::Phi if may_be_phi => self.phi(instruction.ty),
                op if op.is_terminator() => {
                    self.end_block(instruction, block).map(|()| Span::default())
                }
                _ if let Some(bits) = self.folded_result(instruction) => {
                    Ok(self.record_parts([Part::Constant(bits)]))
                }
                _ if self.scratch.variables.is_empty() => self.compute(instruction),
                _ => self.compute_with_variables(instruction),
            };
            match (result.and_then(|parts| self.check_size().and(Ok(parts))), instruction.result) {
                (Ok(parts), Some(local)) => self.bind(local, parts),
                (Ok(_), None) => {}
                (Err(error), _) => {
                    self.recover(Some(instruction), error)?;
                    self.stand_in_for(instruction);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn folded_result(&self, instruction: &Instruction) -> Option<u64> {
        self.folded?.value(instruction.result?)
    }

    fn end_block(&mut self, terminator: &Instruction, block: Reached) -> Result<()> {
        match self.folded.and_then(|folded| folded.jump(block.number)) {
            Some(operands) => {
                self.terminate(&Instruction { op: Op::Branch, operands, ..*terminator }, block)
            }
            None => self.terminate(terminator, block),
        }
    }

    /// Lowers an instruction that is not a terminator, or a constant expression.
    pub fn compute(&mut self, instruction: &Instruction) -> Result<Span> {
        let operands = self.operands(instruction);
        let Instruction { ty, facts, .. } = *instruction;
        match instruction.op {
            Op::Integer(op) => self.integer(op, operands, facts),
            Op::Float(op) => self.float(op.into(), operands, facts),
            Op::IntCompare(condition) => self.compare_integers(condition, operands),
            Op::FloatCompare(relations) => self.compare_floats(relations, operands, facts),
            Op::Cast(cast) => self.cast(cast, operands[0], ty, facts),
            Op::Select => self.select(operands, facts),
            Op::Freeze => self.freeze(operands[0]),
            Op::ExtractElement => self.extract_element(operands[0], operands[1]),
            Op::InsertElement => self.insert_element(operands[0], operands[1], operands[2]),
            Op::Shuffle => self.shuffle(operands[0], operands[1], operands[2]),
            Op::ExtractValue => self.extract_value(operands[0], &operands[1..]),
            Op::InsertValue => self.insert_value(operands[0], operands[1], &operands[2..]),
            Op::Alloca(object) => self.alloca(object, operands.first().copied(), ty, facts),
            Op::ElementPointer(source) => self.element_pointer(source, operands, ty, facts),
            Op::Load(access) => {
                let place = self.place(operands[0], ty, access, facts)?;
                self.load(place, ty)
            }
            Op::Store(access) => {
                let place = self.place(operands[1], operands[0].ty, access, facts)?;
                self.store(place, operands[0]).and(Ok(Span::default()))
            }
            Op::ReadModifyWrite(op, access) => self.read_modify_write(op, operands, access, facts),
            Op::CompareExchange(access) => self.compare_exchange(operands, access, facts),
            Op::Fence(atomicity) => Ok(self.fence(atomicity, facts)),
            Op::Call(_) if let Datum::Assembly(index) = operands[0].datum => {
                self.inline_asm(&self.context.ast.assemblies[index as usize], instruction)
            }
            Op::Call(attributes) => self.call(instruction, attributes as usize),
            Op::Refused(reason) => Err(self.context.ast.refusals[reason as usize].clone()),
            Op::Phi | Op::Return | Op::Branch | Op::Switch | Op::Unreachable => Err(
                Error::invalid("a phi must be at the start of a block, and not the first block"),
            ),
        }
    }

    /// `facts` with what the function promises of every floating-point operation.
    pub fn float_facts(&self, facts: Facts) -> Facts {
        Facts { flags: facts.flags | (self.source.flags & Flags::FAST), ..facts }
    }
}

/// The element of `operands`, which must have one type, of the kind that `accepts` takes.
#[inline]
pub fn element_of(operands: &[Operand], accepts: fn(Scalar) -> bool) -> Result<Scalar> {
    let ty = operands[0].ty;
    same_types(ty, &operands[1..])?;
    match ty.lanes() {
        Some((scalar, _)) if accepts(scalar) => Ok(scalar),
        _ => Err(Error::invalid(format!("this operation does not take {ty}"))),
    }
}

#[inline]
pub fn same_types(ty: Type, operands: &[Operand]) -> Result<()> {
    operands.iter().try_for_each(|operand| {
        require(operand.ty == ty, || format!("expected {ty}, not {}", operand.ty))
    })
}
