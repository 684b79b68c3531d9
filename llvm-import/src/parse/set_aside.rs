//! A module may carry definitions and instructions that halfwave cannot read, as long as nothing
//! reaches them. Each is skipped and keeps its error, so all that are reached are reported at once.

use super::lexer::{Kind, Token};
use super::{Parser, attributes, starts_entity};
use crate::ast::{Definition, Instruction, Linkage, Module, Op, Position, Span};
use crate::limits;
use crate::types::{Aggregate, Type};
use halfwave_gpu_ir::{Error, ErrorKind, Errors, Facts, Result};

/// Past so many, the module is refused whether or not they are reached.
pub const MOST_REFUSALS: usize = 1 << 16;

/// What can be told of a definition without reading its types.
struct Outline<'t> {
    name: Token<'t>,
    linkage: Linkage,
}

/// Why a function cannot be read, whose instructions start at `first`. After one of them has
/// been skipped, input that seems wrong may only follow from that.
#[cold]
pub fn cause_of(module: &Module, error: Error, first: usize) -> Error {
    let mut causes = Errors::default();
    for instruction in &module.instructions[first..] {
        if let Op::Refused(reason) = instruction.op {
            causes.push(module.refusals[reason as usize].clone());
        }
    }
    if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) {
        causes.push(error.clone());
    }
    causes.finish().err().unwrap_or(error)
}

/// The index of `error` among the module's refusals. Input that is wrong is refused at once.
pub fn keep(module: &mut Module, error: Error) -> Result<u32> {
    if !matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit)
        || module.refusals.len() >= MOST_REFUSALS
    {
        return Err(error);
    }
    module.refusals.push(error);
    Ok(module.refusals.len() as u32 - 1)
}

impl<'t> Parser<'t> {
    /// Skips the entity at `start`, or gives `error` back if the module cannot do without it.
    #[cold]
    pub(super) fn set_aside(&mut self, start: Position, error: Error) -> Result<()> {
        self.stack.clear();
        self.scope.close();
        self.lex.rewind(start);
        let Some(Outline { name, linkage }) = self.skip_entity() else { return Err(error) };
        let reason = self.keep_for_later(error)?;
        if name.kind == Kind::Global {
            let no_references = self.module.references.len();
            return self.define_symbol(
                name,
                Definition::Refused(reason),
                linkage,
                0,
                no_references,
            );
        }
        let Type::Aggregate(id) = self.named_type(name) else {
            return Err(self.defined_twice('%', name));
        };
        match std::mem::replace(&mut self.module.aggregates[id], Aggregate::Refused(reason)) {
            Aggregate::Opaque => Ok(()),
            _ => Err(self.defined_twice('%', name)),
        }
    }

    /// Skips the instruction at `start` to the end of its line, and gives what stands in for it.
    #[cold]
    pub(super) fn skip_instruction(
        &mut self,
        start: Position,
        is_named: bool,
        error: Error,
    ) -> Result<Instruction> {
        if self.lex.is_past_limit() {
            return Err(error);
        }
        self.stack.clear();
        self.lex.rewind(start);
        // Without its successors, nothing can be said of the rest of the function.
        if matches!(self.lex.word(), "ret" | "br" | "switch" | "invoke" | "callbr" | "indirectbr") {
            return Err(error);
        }
        let op = Op::Refused(self.keep_for_later(error.clone())?);
        while self.lex.token.position.line == start.line && self.lex.token.kind != Kind::End {
            if self.lex.is(b'}') {
                break;
            } else if self.lex.is_at_group() {
                self.lex.skip_group().map_err(|_| error.clone())?;
            } else if let Token { kind: Kind::Metadata, text: "dbg", .. } = self.lex.take() {
                self.note_debug_location(start.line);
            }
        }
        let (operands, facts) = (Span::default(), Facts::default());
        let ty = if is_named { Type::Token } else { Type::Void };
        Ok(Instruction { op, ty, operands, result: None, facts, position: start })
    }

    /// [`keep`]s `error`, unless the errors so far have been too costly to place.
    pub(super) fn keep_for_later(&mut self, error: Error) -> Result<u32> {
        // Finding an error's column takes a pass over its line, which many errors may share.
        let column = error.location().and_then(|location| location.column);
        self.refused_columns += u64::from(column.unwrap_or_default());
        if self.refused_columns > limits::TEXT_BYTES.most {
            return Err(error);
        }
        keep(&mut self.module, error)
    }

    /// Moves past a function, variable or type.
    fn skip_entity(&mut self) -> Option<Outline<'t>> {
        let (mut name, mut linkage, mut is_for_host) = (None, None, false);
        if self.lex.token.kind == Kind::Word && !self.lex.eat_word("define") {
            return None;
        }
        while name.is_none() || !self.is_at_entity() {
            match self.lex.token.kind {
                Kind::End => return None,
                _ if self.lex.is_at_group() => self.lex.skip_group().ok()?,
                _ => {
                    let (word, is_first) = (self.lex.word(), name.is_none());
                    // A declaration, like a copy, gives way to any definition.
                    let declared = matches!(word, "external" | "extern_weak") && !is_first;
                    let declared = declared.then_some(Linkage::AvailableExternally);
                    linkage = linkage.or(attributes::linkage(word)).or(declared);
                    is_for_host |=
                        word == "externally_initialized" || attributes::entry_point(word).is_some();
                    let token = self.lex.take();
                    if is_first && (token.kind == Kind::Global || self.lex.is(b'=')) {
                        name = Some(token).filter(|token| token.kind != Kind::String);
                    }
                }
            }
        }
        let linkage = linkage.unwrap_or(Linkage::External);
        let linkage = if is_for_host { linkage.for_host() } else { linkage };
        name.filter(|name| name.kind != Kind::Metadata).map(|name| Outline { name, linkage })
    }

    fn is_at_entity(&self) -> bool {
        match self.lex.token.kind {
            Kind::Local | Kind::Global | Kind::Metadata => {
                let mut ahead = self.lex.clone();
                ahead.advance();
                ahead.is(b'=')
            }
            // `target(...)` is a type.
            Kind::Word => starts_entity(self.lex.word()) && !self.lex.is_followed_by(b'('),
            kind => kind == Kind::End,
        }
    }
}
