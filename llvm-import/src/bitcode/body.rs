//! A function: its header, and the blocks and numbered values of its body.
//!
//! Its locals are its parameters, then a label for each block, and then each instruction's result.

use super::codes::{block, body as code};
use super::constants::{Constants, expect_type};
use super::file::{File, Tables};
use super::nodes::Nodes;
use super::reader::Reader;
use super::record::{Record, alignment};
use super::stream::{Block, Entries, Entry};
use super::{limits, malformed, symbols};
use crate::ast::{
    Datum, Function, Instruction, Local, NamedTarget, Op, Operand, Parameter, Span, ValueAttributes,
};
use crate::parse::attributes::{check_convention, entry_point};
use crate::parse::function_attributes::Attributes;
use crate::parse::set_aside;
use crate::types::Type;
use halfwave_gpu_ir::{
    Error, Facts, Flags, FloatMode, FunctionKind, Inlining, Result, SourceFile, SourceLocation,
};

/// The state of reading one function.
pub struct Body<'r, 't> {
    pub reader: &'r mut Reader<'t>,
    pub file: &'t File<'t>,
    pub own: Tables,
    /// Where its locals, blocks and instructions start in the module.
    first_local: usize,
    first_block: usize,
    pub first_instruction: usize,
    /// Where the block being read starts among the module's instructions.
    block_start: usize,
    parameters: u32,
    blocks: u32,
    /// The number of the next result. Operands count back from it.
    pub next_value: u32,
    /// The locals that are used before they are defined.
    awaited: Vec<u32>,
    /// The line that stands for its header.
    pub line: u32,
    /// The latest `!dbg`.
    pub location: Option<SourceLocation<SourceFile>>,
    /// The tag of a bundle of the next call that only `llvm.assume` may have.
    pub foreign_bundle: Option<&'t str>,
    /// The nodes of the function itself, which wait until it is in the module.
    pub attachments: Vec<[u64; 2]>,
}

impl<'r, 't> Body<'r, 't> {
    /// Adds a function to the module, and gives its index.
    pub fn read(
        reader: &'r mut Reader<'t>,
        symbol: &symbols::Symbol,
        written: symbols::Function,
    ) -> Result<u32> {
        let (file, module) = (reader.file, &reader.module);
        let mut body = Self {
            file,
            own: Tables::default(),
            first_local: module.locals.len(),
            first_block: module.blocks.len(),
            first_instruction: module.instructions.len(),
            block_start: module.instructions.len(),
            parameters: 0,
            blocks: 0,
            next_value: 0,
            awaited: Vec::new(),
            line: module.lines,
            location: None,
            foreign_bundle: None,
            attachments: Vec::new(),
            reader,
        };
        let mut function = body.header(symbol, written)?;
        if let Err(error) = written.body.map_or(Ok(()), |block| body.entries(block)) {
            return Err(set_aside::cause_of(&body.reader.module, error, body.first_instruction));
        }
        let module = &mut body.reader.module;
        function.locals = Span::since(body.first_local, &module.locals);
        function.blocks = Span::since(body.first_block, &module.blocks);
        function.token_uses.end = module.token_uses.len() as u32;
        function.tail_calls.end = module.tail_calls.len() as u32;
        let index = module.functions.len();
        module.functions.push(function);
        body.attach_to_function(index).and(Ok(index as u32))
    }

    fn header(
        &mut self,
        symbol: &symbols::Symbol,
        written: symbols::Function,
    ) -> Result<Function<'t>> {
        let types = &self.file.types;
        check_convention(written.convention)?;
        let kind = entry_point(written.convention).unwrap_or(FunctionKind::Callable);
        let signature = types.signature(symbol.ty)?;
        self.reader.charge(signature.parameters.len() as u64)?;
        let mut values = vec![ValueAttributes::default(); 1 + signature.parameters.len()];
        let group = self.file.attributes.apply(written.attributes, &mut values)?;
        let first_parameter = self.reader.module.parameters.len();
        for (&ty, &attributes) in signature.parameters.iter().zip(&values[1..]) {
            let ty = types.get(ty)?;
            self.reader.module.parameters.push(Parameter { ty, attributes });
            self.define_local(ty, 0);
        }
        self.parameters = signature.parameters.len() as u32;

        let module = &self.reader.module;
        let mut function = Function {
            kind,
            inlining: Inlining::Auto,
            float_mode: FloatMode::default_for(kind),
            align_log2: 0,
            target: NamedTarget::default(),
            flags: Flags::NONE,
            result: Parameter { ty: types.get(signature.result)?, attributes: values[0] },
            parameters: Span::since(first_parameter, &module.parameters),
            variadic: signature.variadic,
            locals: Span::default(),
            blocks: Span::default(),
            token_uses: Span::since(module.token_uses.len(), &module.token_uses),
            tail_calls: Span::since(module.tail_calls.len(), &module.tail_calls),
        };
        let mut attributes = group.map_or(Ok(Attributes::default()), |group| {
            let read = || self.file.attributes.of_function(group);
            self.reader.function_attributes.entry(group).or_insert_with(read).clone()
        })?;
        attributes.set_word(written.extra_attribute)?;
        attributes.apply(&mut function)?;
        function.align_log2 = alignment(symbol.alignment)?.unwrap_or_default();
        Ok(function)
    }

    fn entries(&mut self, body: Block) -> Result<()> {
        const TYPICAL_INSTRUCTION_BYTES: usize = 8;
        let (module, expected) =
            (&mut self.reader.module, body.bytes() / TYPICAL_INSTRUCTION_BYTES);
        let expected = expected.min(limits::INSTRUCTIONS.most as usize);
        module.instructions.reserve(expected);
        module.locals.reserve(expected);
        module.operands.reserve(2 * expected);

        self.next_value = self.file.tables.constants.end() + self.parameters;
        self.own.constants = Constants::starting_at(self.next_value);
        self.own.nodes = Nodes::after(&self.file.tables.nodes);
        let mut entries = self.file.stream().enter(body);
        while let Some(entry) = entries.next()? {
            let read = match entry {
                Entry::Record(record) => self.record(record, body),
                Entry::Block(block) => self.inner_block(block),
            };
            read.map_err(|error| self.place(error, &mut entries))?;
        }
        self.close()
    }

    /// Places `error` at the instruction being read, whose `!dbg` is the next of `entries`.
    #[cold]
    fn place(&mut self, error: Error, entries: &mut Entries) -> Error {
        if let Ok(Some(Entry::Record(record))) = entries.next()
            && matches!(record.code, code::LOCATION | code::SAME_LOCATION)
        {
            // The first error says more than one in its `!dbg` would.
            self.debug_location(record).ok();
        }
        error.at_line(self.reader.module.lines)
    }

    fn inner_block(&mut self, inner: Block) -> Result<()> {
        let stream = self.file.stream();
        match inner.id {
            block::CONSTANTS if self.reader.module.lines == self.line => {
                self.own.constants.read(stream, inner)?;
                self.next_value = self.own.constants.end();
                Ok(())
            }
            block::CONSTANTS => Err(malformed("constants follow an instruction")),
            block::METADATA => self.own.nodes.read(stream, inner),
            block::ATTACHMENTS => stream.for_each_record(inner, |record| self.attach(record)),
            // The names of locals, and the order of their uses.
            _ => Ok(()),
        }
    }

    #[inline]
    fn record(&mut self, mut record: Record, body: Block) -> Result<()> {
        match record.code {
            code::BLOCK_COUNT => self.declare_blocks(record.take()?, body),
            code::LOCATION | code::SAME_LOCATION => self.debug_location(record),
            code::OPERAND_BUNDLE => self.operand_bundle(record),
            code::BLOCK_ADDRESS_USERS | code::FIRST_DEBUG_RECORD..=code::LAST_DEBUG_RECORD => {
                Ok(())
            }
            _ => self.statement(record),
        }
    }

    fn declare_blocks(&mut self, count: u64, body: Block) -> Result<()> {
        // The shortest terminator takes half a byte.
        if self.blocks != 0 || count > 2 * body.bytes() as u64 {
            return Err(malformed("a function has an impossible number of blocks"));
        }
        limits::INSTRUCTIONS.check(count)?;
        self.reader.charge(count)?;
        self.blocks = count as u32;
        for block in 0..self.blocks {
            self.define_local(Type::Label, block);
        }
        Ok(())
    }

    #[inline]
    fn statement(&mut self, record: Record) -> Result<()> {
        let module = &mut self.reader.module;
        module.lines += 1;
        if module.blocks.len() - self.first_block == self.blocks as usize {
            return Err(malformed("an instruction is in no block"));
        }
        limits::INSTRUCTIONS.check(module.instructions.len() as u64 + 1)?;
        let (op, ty, facts) = self.instruction(record).or_else(|error| self.skip(record, error))?;
        let (operands, position) = (self.reader.pop_operands(0)?, self.reader.position());
        let result = (ty != Type::Void).then(|| {
            self.next_value += 1;
            self.define_local(ty, 0)
        });
        let module = &mut self.reader.module;
        module.instructions.push(Instruction { op, ty, operands, result, facts, position });
        if op.is_terminator() {
            module.blocks.push(Span::since(self.block_start, &module.instructions));
            self.block_start = module.instructions.len();
        }
        Ok(())
    }

    /// What stands in for an unsupported instruction, so that the others are reported too.
    #[cold]
    fn skip(&mut self, record: Record, error: Error) -> Result<(Op, Type, Facts)> {
        let Some(has_result) = self.has_result(record) else { return Err(error) };
        self.reader.stack.clear();
        let module = &mut self.reader.module;
        let error = error.at_line(module.lines);
        let ty = if has_result { Type::Token } else { Type::Void };
        Ok((Op::Refused(set_aside::keep(module, error)?), ty, Facts::default()))
    }

    fn close(&mut self) -> Result<()> {
        let module = &mut self.reader.module;
        if self.blocks == 0 || module.blocks.len() - self.first_block != self.blocks as usize {
            return Err(malformed("a function lacks some of its blocks"));
        }
        let locals = &mut module.locals[self.first_local..];
        for &index in &self.awaited {
            let local = locals.get_mut(index as usize);
            local.ok_or_else(|| malformed("a value is used, but never defined"))?.used = true;
        }
        Ok(())
    }

    #[inline]
    fn define_local(&mut self, ty: Type, block: u32) -> u32 {
        let (first_mention, locals) = (self.reader.position(), &mut self.reader.module.locals);
        locals.push(Local { spelling: "", ty: Some(ty), block, used: false, first_mention });
        (locals.len() - 1 - self.first_local) as u32
    }

    /// The index among the function's locals of a value, unless it is a constant.
    #[inline]
    fn local(&self, value: u32) -> Option<u32> {
        match value.checked_sub(self.own.constants.end()) {
            Some(result) => Some(result.saturating_add(self.parameters + self.blocks)),
            None => value
                .checked_sub(self.file.tables.constants.end())
                .filter(|&index| index < self.parameters),
        }
    }

    /// The number of the value that an operand's field counts back to.
    #[inline]
    pub fn value_at(&self, distance: u64) -> u32 {
        self.next_value.wrapping_sub(distance as u32)
    }

    /// The operand that is `value`. Its type must be stated if it is not yet defined.
    #[inline(always)]
    pub fn operand(&mut self, value: u32, stated: Option<Type>) -> Result<Operand> {
        // Most are the result of an earlier instruction.
        if (self.own.constants.end()..self.next_value).contains(&value) {
            let locals = &mut self.reader.module.locals;
            let index = locals.len() - (self.next_value - value) as usize;
            locals[index].used = true;
            if let Some(ty) = stated.or(locals[index].ty) {
                return Ok(Operand { ty, datum: Datum::Local((index - self.first_local) as u32) });
            }
        }
        self.any_operand(value, stated)
    }

    fn any_operand(&mut self, value: u32, stated: Option<Type>) -> Result<Operand> {
        let Some(index) = self.local(value) else {
            let constant = self.reader.constant(value, &self.own)?;
            return stated.map_or(Ok(()), |ty| expect_type(ty, constant.ty)).and(Ok(constant));
        };
        let defined = match self.reader.module.locals.get_mut(self.first_local + index as usize) {
            Some(local) => {
                local.used = true;
                local.ty
            }
            None => {
                self.awaited.push(index);
                None
            }
        };
        // Lowering checks that a local has the type of each use.
        let ty = stated.or(defined).ok_or_else(|| malformed("a value has no type"))?;
        Ok(Operand { ty, datum: Datum::Local(index) })
    }

    /// Takes an operand, which its type follows if it is defined later.
    #[inline(always)]
    pub fn take_typed(&mut self, record: &mut Record) -> Result<Operand> {
        let value = self.value_at(record.take()?);
        let is_later = value >= self.next_value;
        let stated = is_later.then(|| self.file.types.get(record.take()?)).transpose()?;
        self.operand(value, stated)
    }

    #[inline(always)]
    pub fn push_typed(&mut self, record: &mut Record) -> Result<Type> {
        let operand = self.take_typed(record)?;
        self.reader.stack.push(operand);
        Ok(operand.ty)
    }

    /// Pushes the operand of type `ty` that is `distance` back.
    #[inline(always)]
    pub fn push_value(&mut self, distance: u64, ty: Type) -> Result<()> {
        let operand = self.operand(self.value_at(distance), Some(ty))?;
        self.reader.stack.push(operand);
        Ok(())
    }

    #[inline]
    pub fn push_label(&mut self, block: u64) -> Result<()> {
        if block >= self.blocks.into() {
            return Err(malformed("an unknown block"));
        }
        let index = self.parameters + block as u32;
        self.reader.module.locals[self.first_local + index as usize].used = true;
        self.reader.stack.push(Operand { ty: Type::Label, datum: Datum::Local(index) });
        Ok(())
    }
}
