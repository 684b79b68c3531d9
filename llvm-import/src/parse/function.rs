//! Functions: their headers, blocks and local names.

use super::function_attributes::Written;
use super::lexer::{Kind, Token};
use super::set_aside::cause_of;
use super::{Parser, decimal};
use crate::ast::{Definition, Function, Local, NamedTarget, Parameter, Position, Span};
use crate::limits;
use crate::types::Type;
use halfwave_gpu_ir::{Error, Flags, FloatMode, FunctionKind, Inlining, Result};
use rustc_hash::FxHashMap;

/// Numbers below this index a table; higher ones are hashed.
const DENSE_NUMBERS: u32 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'t> {
    Number(u32),
    Text(&'t str),
}

/// The local names of the function being read.
#[derive(Default)]
pub struct Scope<'t> {
    /// Where the function's locals start in the module.
    first: Option<u32>,
    /// For each number, one more than its index in the module. Earlier functions' entries are
    /// told apart by their size, so the table is never cleared.
    numbered: Vec<u32>,
    named: FxHashMap<Name<'t>, u32>,
    /// The number of the next value or block that has no name.
    next_number: u32,
    /// Where the header or the instruction being read starts.
    pub line: u32,
}

impl<'t> Scope<'t> {
    pub fn is_open(&self) -> bool {
        self.first.is_some()
    }

    pub fn close(&mut self) {
        self.first = None;
        // Clearing costs the table's size, which small functions should not pay for a large one.
        if self.named.capacity() > 4 * self.named.len() + 256 {
            self.named = FxHashMap::default();
        }
        self.named.clear();
    }

    /// The entry of a name that `numbered` does not have.
    #[inline(never)]
    fn other_entry(&mut self, name: Name<'t>) -> &mut u32 {
        match name {
            Name::Number(number) if number < DENSE_NUMBERS => {
                self.numbered.resize((number as usize + 1).next_power_of_two().max(256), 0);
                &mut self.numbered[number as usize]
            }
            _ => self.named.entry(name).or_default(),
        }
    }
}

fn name_of<'t>(token: Token<'t>) -> Name<'t> {
    decimal(token.text).filter(|_| !token.quoted).map_or(Name::Text(token.text), Name::Number)
}

impl<'t> Parser<'t> {
    /// The index in the module of the local `name`, which is made at its first mention.
    #[inline(always)]
    fn local(&mut self, name: Name<'t>, token: Token<'t>) -> usize {
        let first = self.scope.first;
        let entry = match name {
            Name::Number(number) if (number as usize) < self.scope.numbered.len() => {
                &mut self.scope.numbered[number as usize]
            }
            _ => self.scope.other_entry(name),
        };
        if *entry <= first.unwrap_or_default() {
            let (spelling, first_mention) = (token.text, token.position);
            let locals = &mut self.module.locals;
            locals.push(Local { spelling, ty: None, block: 0, used: false, first_mention });
            *entry = locals.len() as u32;
        }
        *entry as usize - 1
    }

    #[inline(always)]
    pub(super) fn use_local(&mut self, token: Token<'t>) -> u32 {
        let index = self.local(name_of(token), token);
        self.module.locals[index].used = true;
        index as u32 - self.scope.first.unwrap_or_default()
    }

    /// Defines the local that `token` names, or else the next number.
    #[inline(always)]
    fn define_local(&mut self, token: Option<Token<'t>>, ty: Type, block: u32) -> Result<u32> {
        let name = token.map_or(Name::Number(self.scope.next_number), name_of);
        if let Name::Number(number) = name {
            self.scope.next_number = number + 1;
        }
        let token = token.unwrap_or(Token { text: "", ..self.lex.token });
        let index = self.local(name, token);
        let local = &mut self.module.locals[index];
        local.block = block;
        if local.ty.replace(ty).is_some() {
            return Err(self.defined_twice('%', token));
        }
        Ok(index as u32 - self.scope.first.unwrap_or_default())
    }

    /// `declare ...`, of which only the name matters: a call states its own types.
    pub(super) fn declaration(&mut self) -> Result<()> {
        while self.lex.token.kind != Kind::Global {
            match self.lex.token.kind {
                Kind::Mark(b'(') => self.lex.skip_group()?,
                Kind::End | Kind::Mark(b'/') => {
                    return Err(self.lex.expected("the function's name"));
                }
                Kind::Metadata => self.skip_metadata()?,
                _ => self.lex.advance(),
            }
        }
        let name = self.lex.take();
        self.lex.skip_group()?;
        while match self.lex.token.kind {
            Kind::Word => !super::starts_entity(self.lex.word()),
            kind => matches!(kind, Kind::Hash | Kind::String | Kind::Mark(b'=')),
        } {
            self.mentions.group(self.lex.take());
            self.lex.skip_arguments()?;
        }
        let symbol = self.symbol(name);
        let definition = &mut self.module.symbols[symbol].definition;
        if matches!(definition, Definition::Missing) {
            *definition = Definition::Declaration;
        }
        Ok(())
    }

    /// `define ...`
    pub(super) fn definition(&mut self) -> Result<()> {
        let (result, prefix) = self.result_and_prefix()?;
        let name = self.lex.expect_kind(Kind::Global, "the function's name")?;
        let first_local = self.module.locals.len();
        self.scope.first = Some(first_local as u32);
        self.scope.next_number = 0;
        self.scope.line = name.position.line;
        let (parameters, variadic) = self.parameters()?;
        let written = self.written_attributes(name.position)?;
        let (first_block, first_reference) =
            (self.module.blocks.len(), self.module.references.len());
        let (first_token_use, first_tail_call) =
            (self.module.token_uses.len(), self.module.tail_calls.len());
        let first_instruction = self.module.instructions.len();
        if let Err(error) = self.blocks().and_then(|()| self.close_scope(first_local)) {
            return Err(cause_of(&self.module, error, first_instruction).in_function(name.text));
        }

        let is_callable = prefix.kind == FunctionKind::Callable;
        let linkage = if is_callable { prefix.linkage } else { prefix.linkage.for_host() };
        let definition = Definition::Function(self.module.functions.len() as u32);
        self.define_symbol(name, definition, linkage, 0, first_reference)?;
        self.function_attributes.push(written);
        self.module.functions.push(Function {
            kind: prefix.kind,
            inlining: Inlining::Auto,
            float_mode: FloatMode::default_for(prefix.kind),
            align_log2: 0,
            target: NamedTarget::default(),
            flags: Flags::NONE,
            result,
            parameters,
            variadic,
            locals: Span::since(first_local, &self.module.locals),
            blocks: Span::since(first_block, &self.module.blocks),
            token_uses: Span::since(first_token_use, &self.module.token_uses),
            tail_calls: Span::since(first_tail_call, &self.module.tail_calls),
        });
        Ok(())
    }

    /// The list of parameters, and whether it ends in `...`.
    fn parameters(&mut self) -> Result<(Span, bool)> {
        let first = self.module.parameters.len();
        let mut variadic = false;
        self.list(b'(', b')', |parser| {
            variadic = parser.lex.eat_word("...");
            if variadic { Ok(()) } else { parser.parameter() }
        })?;
        Ok((Span::since(first, &self.module.parameters), variadic))
    }

    fn parameter(&mut self) -> Result<()> {
        let ty = self.ty()?;
        let attributes = self.value_attributes(|_| false)?;
        let name = (self.lex.token.kind == Kind::Local).then(|| self.lex.take());
        self.module.parameters.push(Parameter { ty, attributes });
        self.define_local(name, ty, 0).and(Ok(()))
    }

    /// What lies between the parameters and the body, with the body's opening brace.
    fn written_attributes(&mut self, position: Position) -> Result<Written<'t>> {
        let mut written = Written::at(position);
        while !self.lex.eat(b'{') {
            self.mentions.group(self.lex.token);
            match self.lex.token.kind {
                Kind::Metadata => self.function_attachment()?,
                _ => written.read(&mut self.lex)?,
            }
        }
        Ok(written)
    }

    /// The body, up to and with its closing brace.
    fn blocks(&mut self) -> Result<()> {
        for number in 0.. {
            self.block(number)?;
            if self.lex.eat(b'}') {
                break;
            }
        }
        Ok(())
    }

    fn block(&mut self, number: u32) -> Result<()> {
        let is_named = matches!(self.lex.token.kind, Kind::Word | Kind::String);
        let label = (is_named && self.lex.is_followed_by(b':')).then(|| self.lex.take());
        self.lex.eat(b':');
        self.define_local(label, Type::Label, number)?;
        let start = self.module.instructions.len();
        while !self.statement()? {}
        self.module.blocks.push(Span::since(start, &self.module.instructions));
        Ok(())
    }

    /// Reads an instruction or a debug record, and says whether it ends the block.
    fn statement(&mut self) -> Result<bool> {
        let name = match self.lex.token.kind {
            Kind::Hash => {
                self.lex.advance();
                return self.skip_metadata_group().and(Ok(false));
            }
            Kind::Local => {
                let name = self.lex.token;
                self.lex.advance_through(b'=').and(Ok(Some(name)))?
            }
            _ if self.lex.is_followed_by(b':') || self.lex.is(b'}') => {
                return Err(self.lex.expected("an instruction that ends the block"));
            }
            _ => None,
        };
        let position = self.lex.token.position;
        self.scope.line = position.line;
        let text = self.module.text;
        let locate = |error| position.locate(text, error);
        limits::INSTRUCTIONS.check(self.module.instructions.len() as u64 + 1).map_err(locate)?;
        let mut instruction = match self.instruction() {
            Ok(instruction) => instruction,
            Err(error) => self.skip_instruction(position, name.is_some(), locate(error))?,
        };
        if instruction.ty != Type::Void {
            instruction.result = Some(self.define_local(name, instruction.ty, 0)?);
        } else if name.is_some() {
            return Err(locate(Error::invalid("this instruction has no result to name")));
        }
        let ends_block = instruction.op.is_terminator();
        self.module.instructions.push(instruction);
        Ok(ends_block)
    }

    fn close_scope(&mut self, first_local: usize) -> Result<()> {
        self.scope.close();
        match self.module.locals[first_local..].iter().find(|local| local.ty.is_none()) {
            None => Ok(()),
            Some(local) => {
                let error = Error::invalid(format!("%{} is not defined", local.spelling));
                Err(local.first_mention.locate(self.module.text, error))
            }
        }
    }
}
