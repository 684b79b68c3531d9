//! The table of functions, variables and aliases, which are the first values of the module.

use super::codes::module as code;
use super::record::Record;
use super::stream::Block;
use super::{limits, malformed, words};
use crate::ast::{Linkage, Span};
use crate::parse::attributes::{entry_point, linkage};
use halfwave_gpu_ir::Result;
use std::fmt::Write;

pub struct Symbol {
    /// In the stream's bytes, and in the table's spellings.
    pub name: Span,
    spelling: Span,
    /// As it is written.
    pub linkage: Linkage,
    /// The number of the type of what it points to, and that of its address space.
    pub ty: u64,
    pub space: u64,
    pub alignment: u64,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Variable(Variable),
    Function(Function),
    /// With the number of the value that it stands for.
    Alias(u64),
    /// With the word for it in text.
    Unsupported(&'static str),
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub initial: Option<u64>,
    pub constant: bool,
    pub is_set_by_host: bool,
}

#[derive(Clone, Copy)]
pub struct Function {
    pub convention: &'static str,
    pub attributes: u64,
    /// The word for an attribute that has a field of its own, if it has one.
    pub extra_attribute: &'static str,
    is_defined: bool,
    pub body: Option<Block>,
}

#[derive(Default)]
pub struct Symbols {
    symbols: Vec<Symbol>,
    spellings: String,
    name_bytes: u64,
}

impl Symbol {
    /// Its linkage, given that the host finds entry points and what it initialises by name.
    pub fn effective_linkage(&self) -> Linkage {
        let is_for_host = match self.kind {
            Kind::Function(function) => entry_point(function.convention).is_some(),
            Kind::Variable(variable) => variable.is_set_by_host,
            _ => false,
        };
        if is_for_host { self.linkage.for_host() } else { self.linkage }
    }

    /// Whether other modules may be linked to it. In LDS, a declaration is enough for that.
    pub fn is_offered(&self) -> bool {
        self.effective_linkage() != Linkage::Internal
            && (!self.is_declaration() || matches!(self.kind, Kind::Variable(_)))
    }

    pub fn is_declaration(&self) -> bool {
        matches!(
            self.kind,
            Kind::Function(Function { is_defined: false, .. })
                | Kind::Variable(Variable { initial: None, .. })
        )
    }
}

impl Symbols {
    #[inline]
    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    #[inline]
    pub fn get(&self, index: u32) -> &Symbol {
        &self.symbols[index as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &Symbol)> {
        (0..).zip(&self.symbols)
    }

    /// The name as text would have it.
    pub fn spelling(&self, index: u32) -> &str {
        &self.spellings[self.get(index).spelling.range()]
    }

    /// Adds the symbol of `record`, whose name is among `strings`.
    pub fn add(&mut self, mut record: Record, strings: Span) -> Result<()> {
        limits::SYMBOLS.check(self.symbols.len() as u64 + 1)?;
        let [offset, length, ty, first, second, written] = record.take_array()?;
        // No two symbols share a name, so together they fit the table too.
        self.name_bytes = self.name_bytes.saturating_add(length);
        if offset.saturating_add(length).max(self.name_bytes) > strings.range().len() as u64 {
            return Err(malformed("a name is not in the string table"));
        }
        let field = |index: usize| record.fields.get(index).copied().unwrap_or_default();
        let (space, alignment, kind) = match record.code {
            code::VARIABLE => (first >> 2, field(0), variable(first, second, field)?),
            code::FUNCTION => (field(12), field(1), function(first, second, field)),
            code::ALIAS => (first, 0, Kind::Alias(second)),
            _ => (first, 0, Kind::Unsupported("ifunc")),
        };
        self.symbols.push(Symbol {
            name: strings.slice(offset as u32, length as u32),
            spelling: Span::default(),
            linkage: linkage(words::linkage(written)?).unwrap_or(Linkage::External),
            ty,
            space,
            alignment,
            kind,
        });
        Ok(())
    }

    /// Spells the names, and gives each function that is defined the next of `bodies`.
    pub fn finish(&mut self, mut bodies: impl Iterator<Item = Block>, bytes: &[u8]) -> Result<()> {
        let misfit = || malformed("the functions and their bodies differ in number");
        self.spellings.reserve(self.name_bytes as usize);
        for symbol in &mut self.symbols {
            let start = self.spellings.len();
            escape(&bytes[symbol.name.range()], &mut self.spellings);
            symbol.spelling = Span::since(start, self.spellings.as_bytes());
            if let Kind::Function(Function { is_defined: true, body, .. }) = &mut symbol.kind {
                *body = Some(bodies.next().ok_or_else(misfit)?);
            }
        }
        self.number_unnamed();
        bodies.next().map_or(Ok(()), |_| Err(misfit()))
    }

    /// Text numbers the symbols that have no name, with the functions last.
    fn number_unnamed(&mut self) {
        let mut unnamed: Vec<_> =
            self.symbols.iter_mut().filter(|symbol| symbol.name.range().is_empty()).collect();
        unnamed.sort_by_key(|symbol| matches!(symbol.kind, Kind::Function(_)));
        for (number, symbol) in unnamed.into_iter().enumerate() {
            let start = self.spellings.len();
            self.spellings += &number.to_string();
            symbol.spelling = Span::since(start, self.spellings.as_bytes());
        }
    }
}

/// `field` counts from the one after the linkage.
fn variable(flags: u64, initial: u64, field: impl Fn(usize) -> u64) -> Result<Kind> {
    const CONSTANT: u64 = 1;
    const STATES_TYPE: u64 = 2;
    let [thread_local, externally_initialized] = [3, 5].map(field);
    if flags & STATES_TYPE == 0 {
        return Err(malformed("a variable has no type"));
    }
    if thread_local != 0 {
        return Ok(Kind::Unsupported("thread_local"));
    }
    Ok(Kind::Variable(Variable {
        initial: initial.checked_sub(1),
        constant: flags & CONSTANT != 0,
        is_set_by_host: externally_initialized != 0,
    }))
}

/// `field` counts from the one after the linkage.
fn function(convention: u64, is_declaration: u64, field: impl Fn(usize) -> u64) -> Kind {
    let extras = [(4, "gc"), (6, "prologue"), (9, "prefix"), (10, "personality")];
    let extra = extras.into_iter().find(|&(index, _)| field(index) != 0);
    Kind::Function(Function {
        convention: words::convention(convention),
        attributes: field(0),
        extra_attribute: extra.map_or("", |(_, word)| word),
        is_defined: is_declaration == 0,
        body: None,
    })
}

/// Adds `name` to `text`, with the escapes that text would have in quotes.
fn escape(name: &[u8], text: &mut String) {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'\\' | b'"');
    if let Ok(plain) = str::from_utf8(name)
        && name.iter().all(is_plain)
    {
        return text.push_str(plain);
    }
    for byte in name {
        if is_plain(byte) {
            text.push(char::from(*byte));
        } else {
            write!(text, "\\{byte:02X}").expect("a string takes any text");
        }
    }
}
