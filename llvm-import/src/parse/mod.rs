//! Reads LLVM IR text into an [`ast::Module`](Module), in one pass.
//!
//! Afterwards every local is defined exactly once, every block ends in its only terminator, and
//! every constant has the members of its type. The types of operands are not yet checked.

mod attributes;
mod call;
mod function;
mod function_attributes;
mod instruction;
mod lexer;
mod literal;
mod metadata;
mod opcode;
mod operand;
mod types;

use crate::ast::{Definition, Module, Operand, Position, Span, Symbol, SymbolId, Variable};
use crate::limits;
use crate::types::{Aggregate, AggregateId, Type};
use function_attributes::{Group, Written};
use halfwave_gpu_ir::{Error, Limit, Linkage, Result};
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
    promises: Vec<(metadata::Subject, metadata::Node)>,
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
        let instructions = text.len() / TYPICAL_INSTRUCTION_BYTES;
        Self {
            lex: Lexer::new(text, start),
            module: Module {
                text,
                instructions: Vec::with_capacity(instructions),
                locals: Vec::with_capacity(instructions),
                operands: Vec::with_capacity(2 * instructions),
                ..Module::default()
            },
            stack: Vec::with_capacity(32),
            depth: 0,
            scope: function::Scope::default(),
            symbols: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            named_types: FxHashMap::default(),
            unnamed_types: FxHashMap::default(),
            groups: FxHashMap::default(),
            function_attributes: Vec::new(),
            nodes: Vec::new(),
            promises: Vec::new(),
        }
    }

    fn entities(&mut self) -> Result<()> {
        while self.lex.token.kind != Kind::End {
            let position = self.lex.token.position;
            self.entity().map_err(|error| position.locate(self.module.text, error))?;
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
            "target" if self.lex.eat_word("triple") => self.triple(),
            "target" => self.lex.expect_word("datalayout").and_then(|()| self.assigned().map(drop)),
            "source_filename" => self.assigned().map(drop),
            "module" => Err(Error::unsupported("module-level assembly is not supported")),
            _ => self.comdat(),
        }
    }

    fn assigned(&mut self) -> Result<Token<'t>> {
        self.lex.expect(b'=')?;
        self.lex.expect_kind(Kind::String, "text in quotes")
    }

    fn triple(&mut self) -> Result<()> {
        let triple = self.assigned()?.text;
        if triple.is_empty() || triple.starts_with("amdgcn") || triple.starts_with("amdgpu") {
            return Ok(());
        }
        Err(Error::unsupported(format!("the module is for {triple:?}, which is not an AMD GPU"))
            .with_help("compile the source for amdgcn-amd-amdhsa"))
    }

    /// The rest of `$name = comdat KIND`, which means nothing without a linker.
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

    /// `@name = ...`
    fn variable(&mut self) -> Result<()> {
        let name = self.lex.take();
        self.lex.expect(b'=')?;
        let (mut linkage, mut space) = (Linkage::Export, 0);
        let (mut is_external, mut is_set_by_host) = (false, false);
        let keyword = loop {
            if matches!(self.lex.word(), "thread_local" | "ifunc") {
                return Err(self.lex.unsupported("kind of symbol"));
            }
            match self.lex.expect_kind(Kind::Word, "`global` or `constant`")?.text {
                keyword @ ("global" | "constant" | "alias") => break keyword,
                "addrspace" => space = self.address_space()?,
                "external" | "extern_weak" => is_external = true,
                "externally_initialized" => is_set_by_host = true,
                word if attributes::is_discardable(word) => linkage = Linkage::Internal,
                _ => {}
            }
        };
        if is_set_by_host {
            // The host finds it by name, even if it is a template's and so `linkonce_odr`.
            linkage = Linkage::Export;
        }
        let first_reference = self.module.references.len();
        let mut ty = self.ty()?;
        if keyword == "alias" {
            self.lex.expect(b',')?;
            ty = self.ty()?;
        }
        let initial = if is_external { None } else { Some(self.value(ty)?) };
        let align_log2 = self.variable_properties()?;
        let definition = match (keyword, initial) {
            ("alias", Some(aliasee)) => Definition::Alias(aliasee),
            _ => {
                let constant = keyword == "constant" && !is_set_by_host;
                Definition::Variable(Variable { ty, initial, align_log2, constant })
            }
        };
        self.define_symbol(name, definition, linkage, space, first_reference)
    }

    /// Skips what follows a variable's initial value, and gives its alignment.
    fn variable_properties(&mut self) -> Result<Option<u8>> {
        let mut align_log2 = None;
        while self.lex.eat(b',') {
            let property = self.lex.take();
            match (property.kind, property.text) {
                (Kind::Metadata, _) => self.skip_metadata()?,
                (_, "align") => align_log2 = Some(self.lex.alignment()?),
                _ if self.lex.token.kind == Kind::String => self.lex.advance(),
                _ => self.lex.skip_arguments()?,
            }
        }
        while matches!(self.lex.token.kind, Kind::Hash | Kind::String | Kind::Mark(b'=')) {
            self.lex.advance();
        }
        Ok(align_log2)
    }

    /// The symbol `name`, which is made at its first mention.
    fn symbol(&mut self, name: Token<'t>) -> SymbolId {
        *self.symbols.entry(name.text).or_insert_with(|| {
            self.module.symbols.push(Symbol {
                spelling: name.text,
                definition: Definition::Missing,
                position: name.position,
                linkage: Linkage::Export,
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
        let written = std::mem::take(&mut self.function_attributes);
        for (function, written) in written.iter().enumerate() {
            self.apply_attributes(function, written)?;
        }
        self.apply_metadata();
        Ok(self.module)
    }
}
