//! Reads LLVM IR text into an [`ast::Module`](Module), in one pass.
//!
//! Afterwards every local is defined exactly once, every block ends in its only terminator, and
//! every constant has the members of its type. The types of operands are not yet checked.
//!
//! The public modules also say what words mean to the reader of bitcode, which has numbers for them.

pub mod attributes;
pub mod call;
pub mod debug;
mod function;
pub mod function_attributes;
pub mod instruction;
mod lexer;
mod literal;
mod mentions;
mod metadata;
mod opcode;
mod operand;
pub mod set_aside;
pub mod target;
pub mod types;
pub mod variable;

use crate::ast::{Definition, Linkage, Module, Operand, Position, Span, Symbol, SymbolId};
use crate::limits;
use crate::metadata::Subject;
use crate::types::{Aggregate, AggregateId, Type};
use function_attributes::{Group, Written};
use halfwave_gpu_ir::{Error, Limit, Result};
pub use lexer::unescape;
use lexer::{Kind, Lexer, Token};
use rustc_hash::FxHashMap;

/// Reads a module.
pub fn parse(text: &str) -> Result<Module<'_>> {
    limits::TEXT_BYTES.check(text.len() as u64).map_err(|error| error.at_line(1))?;
    let offset = (text.len() - text.trim_start_matches('\u{feff}').len()) as u32;
    let mut parser = Parser::new(text, Position { offset, line: 1 });
    let read = parser.entities();
    if parser.lex.is_past_limit() {
        return Err(parser.lex.error(limits::TOKENS.exceeded()));
    }
    read.and_then(|()| parser.finish())
}

struct Parser<'t> {
    lex: Lexer<'t>,
    module: Module<'t>,
    /// The operands of the instruction and constants being read.
    stack: Vec<Operand>,
    /// How many types and constants are open.
    depth: u32,
    scope: function::Scope<'t>,
    symbols: FxHashMap<&'t str, SymbolId>,
    named_types: FxHashMap<&'t str, Type>,
    unnamed_types: FxHashMap<Aggregate, AggregateId>,
    groups: FxHashMap<u32, Group<'t>>,
    /// One for each function.
    function_attributes: Vec<Written<'t>>,
    /// Where each numbered metadata node is.
    nodes: Vec<(u32, Position)>,
    /// The nodes to read once all are known.
    attachments: Vec<(Subject, metadata::Node)>,
    mentions: mentions::Mentions,
    /// Each line that has a `!dbg`, and the number of its node.
    debug_locations: Vec<(u32, u32)>,
    /// The sum of the columns of the module's refusals.
    refused_columns: u64,
}

/// The value of a few decimal digits.
#[inline]
fn decimal(digits: &str) -> Option<u32> {
    if !(1..=9).contains(&digits.len()) {
        return None;
    }
    let digit = |byte: u8| byte.is_ascii_digit().then(|| u32::from(byte - b'0'));
    digits.bytes().try_fold(0, |number, byte| Some(number * 10 + digit(byte)?))
}

fn starts_entity(word: &str) -> bool {
    matches!(word, "define" | "declare" | "attributes" | "target" | "source_filename" | "module")
        || word.starts_with('$')
}

impl<'t> Parser<'t> {
    fn new(text: &'t str, start: Position) -> Self {
        const TYPICAL_INSTRUCTION_BYTES: usize = 56;
        const FEW: usize = 32;
        let instructions = text.len() / TYPICAL_INSTRUCTION_BYTES;
        Self {
            lex: Lexer::new(text, start),
            module: Module {
                text,
                instructions: Vec::with_capacity(instructions),
                locals: Vec::with_capacity(instructions),
                operands: Vec::with_capacity(2 * instructions),
                blocks: Vec::with_capacity(FEW),
                parameters: Vec::with_capacity(FEW),
                call_attributes: Vec::with_capacity(FEW),
                references: Vec::with_capacity(FEW),
                ..Module::default()
            },
            stack: Vec::with_capacity(FEW),
            depth: 0,
            scope: function::Scope::default(),
            symbols: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            named_types: FxHashMap::default(),
            unnamed_types: FxHashMap::default(),
            groups: FxHashMap::default(),
            function_attributes: Vec::new(),
            nodes: Vec::with_capacity(FEW),
            attachments: Vec::with_capacity(FEW),
            mentions: mentions::Mentions::with_capacity(FEW),
            debug_locations: Vec::new(),
            refused_columns: 0,
        }
    }

    fn entities(&mut self) -> Result<()> {
        while self.lex.token.kind != Kind::End {
            let (start, attachments) = (self.lex.token.position, self.attachments.len());
            if let Err(error) = self.entity() {
                let text = self.module.text;
                let locate = |error| start.locate(text, error);
                if self.lex.is_past_limit() {
                    return Err(error);
                }
                self.attachments.truncate(attachments);
                self.set_aside(start, locate(error)).map_err(locate)?;
            }
        }
        Ok(())
    }

    fn entity(&mut self) -> Result<()> {
        match self.lex.token.kind {
            Kind::Local => return self.type_definition(),
            Kind::Global => return self.variable(),
            Kind::Metadata => return self.metadata_definition(),
            _ if !starts_entity(self.lex.word()) => {
                return Err(self.lex.expected("a function, variable, type or metadata"));
            }
            _ => {}
        }
        match self.lex.take().text {
            "define" => self.definition(),
            "declare" => self.declaration(),
            "attributes" => self.attribute_group(),
            "target" => self.target(),
            "source_filename" => self.assigned().map(drop),
            "module" => Err(target::module_assembly()),
            _ => self.comdat(),
        }
    }

    fn assigned(&mut self) -> Result<Token<'t>> {
        self.lex.expect(b'=')?;
        self.lex.expect_kind(Kind::String, "text in quotes")
    }

    /// The rest of `$name = comdat KIND`. Its members are linked one by one.
    fn comdat(&mut self) -> Result<()> {
        if self.lex.token.kind == Kind::String {
            self.lex.advance();
        }
        self.lex.expect(b'=')?;
        self.lex.expect_word("comdat")?;
        self.lex.expect_kind(Kind::Word, "a selection kind").map(drop)
    }

    fn attribute_group(&mut self) -> Result<()> {
        let number = decimal(self.lex.expect_kind(Kind::Hash, "`#` and a number")?.text);
        self.lex.expect(b'=')?;
        self.groups.extend(number.map(|number| (number, Group::Unread(self.lex.token.position))));
        self.lex.skip_group()
    }

    /// The symbol `name`, which is made at its first mention.
    fn symbol(&mut self, name: Token<'t>) -> SymbolId {
        *self.symbols.entry(name.text).or_insert_with(|| {
            self.module.symbols.push(Symbol {
                spelling: name.text,
                definition: Definition::Missing,
                position: name.position,
                linkage: Linkage::External,
                space: 0,
                references: Span::default(),
            })
        })
    }

    fn define_symbol(
        &mut self,
        name: Token<'t>,
        definition: Definition,
        linkage: Linkage,
        space: u8,
        first_reference: usize,
    ) -> Result<()> {
        let id = self.symbol(name);
        let references = Span::since(first_reference, &self.module.references);
        let (spelling, position) = (name.text, name.position);
        let symbol = Symbol { spelling, definition, position, linkage, space, references };
        self.module.defined.push(id);
        Limit::SYMBOLS.check(self.module.defined.len() as u64)?;
        match std::mem::replace(&mut self.module.symbols[id], symbol).definition {
            Definition::Missing | Definition::Declaration => Ok(()),
            _ => Err(self.defined_twice('@', name)),
        }
    }

    #[cold]
    fn defined_twice(&self, sigil: char, name: Token) -> Error {
        let error = Error::invalid(format!("{sigil}{} is defined twice", name.text));
        name.position.locate(self.module.text, error)
    }

    /// Runs `inner` one level of nesting down.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let position = self.lex.token.position;
        self.depth += 1;
        let result = limits::NESTING.check(self.depth.into()).and_then(|()| inner(self));
        self.depth -= 1;
        result.map_err(|error| position.locate(self.module.text, error))
    }

    /// Reads items between brackets, with commas between them, and gives where they end.
    fn list(
        &mut self,
        open: u8,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<Position> {
        self.lex.expect(open)?;
        if !self.lex.is(close) {
            item(self)?;
            while self.lex.eat(b',') {
                item(self)?;
            }
        }
        let end = self.lex.token.position;
        self.lex.expect(close).and(Ok(end))
    }

    fn finish(mut self) -> Result<Module<'t>> {
        self.module.lines = self.lex.token.position.line;
        self.nodes.sort_by_key(|&(number, _)| number);
        self.check_mentions()?;
        let written = std::mem::take(&mut self.function_attributes);
        for id in self.module.defined.clone() {
            if let Definition::Function(index) = self.module.symbols[id].definition
                && let Err(error) = self.apply_attributes(index as usize, &written[index as usize])
            {
                let reason = self.keep_for_later(error)?;
                self.module.symbols[id].definition = Definition::Refused(reason);
            }
        }
        self.apply_metadata()?;
        self.module.sources = self.source_map();
        Ok(self.module)
    }
}
