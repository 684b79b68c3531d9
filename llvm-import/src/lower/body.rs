//! Lowers one function. Blocks go in reverse postorder, so a value is met before its uses, and
//! blocks that cannot be reached are never looked at.

use super::builtin::Builtin;
use super::value::Scratch;
use super::{Context, require};
use crate::ast::{self, Datum, Instruction, Op, Operand, Span, SymbolId};
use crate::limits;
use crate::types::{Scalar, Type};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self, Block, FuncRef, GlobalValue, Value};
use halfwave_gpu_ir::{Builder, Error, Facts, Flags, Function, GlobalId, Result};
use rustc_hash::FxHashMap;

/// The state of lowering one function.
pub struct Body<'a> {
    pub context: &'a Context<'a>,
    pub source: &'a ast::Function<'a>,
    pub locals: &'a [ast::Local<'a>],
    pub scratch: &'a mut Scratch,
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

pub fn lower(
    context: &Context,
    scratch: &mut Scratch,
    name: String,
    symbol: &ast::Symbol,
    source: &ast::Function,
) -> Result<Function> {
    let mut function = Function::new(name, source.kind, ir::Function::new());
    function.align = 1 << source.align_log2;
    function.inlining = source.inlining;
    function.float_mode = source.float_mode;
    function.line = symbol.position.line;
    let entry = function.body.dfg.make_block();
    function.body.layout.append_block(entry);
    let locals = &context.ast.locals[source.locals.range()];
    scratch.reset(locals.len());
    function.facts = SecondaryMap::with_capacity(2 * locals.len());
    function.lines = SecondaryMap::with_capacity(2 * locals.len());
    let mut body = Body {
        context,
        source,
        locals,
        scratch,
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
    body.receive_parameters()?;
    let order = body.reverse_postorder()?;
    body.refuse_repeated_allocas(&order)?;
    order.iter().try_for_each(|&block| body.lower_block(block))?;
    body.check_convergence(&order)?;
    body.check_tail_calls()?;
    body.settle_frozen_values();
    scratch.instructions += function.body.dfg.num_insts() as u64;
    Ok(function)
}

impl<'a> Body<'a> {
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
        let mut may_be_phi = block.number > 0;
        let mut instructions = self.instructions(block.number).iter().peekable();
        while let Some(instruction) = instructions.next() {
            self.builder.line = instruction.position.line;
            may_be_phi &= instruction.op == Op::Phi;
            let is_final_trap = instructions.peek().is_some_and(|next| next.op == Op::Unreachable)
                && matches!(self.called_builtin(instruction), Some(Builtin::Trap));
            if is_final_trap {
                self.trap(Flags::NONE);
                break;
            }
            let result = match instruction.op {
                Op::Phi if may_be_phi => self.phi(instruction.ty),
                op if op.is_terminator() => {
                    self.terminate(instruction, block).map(|()| Span::default())
                }
                _ => self.compute(instruction),
            };
            let parts = result.and_then(|parts| self.check_size().and(Ok(parts)));
            let parts = parts.map_err(|error| self.locate(instruction, error))?;
            if let Some(local) = instruction.result {
                self.bind(local, parts);
            }
        }
        Ok(())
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
