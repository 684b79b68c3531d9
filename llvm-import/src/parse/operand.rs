//! Operands: names, constants and constant expressions.

use super::lexer::{Kind, unescape};
use super::opcode::is_opcode;
use super::{Parser, literal};
use crate::ast::{Datum, Instruction, Op, Operand, Span};
use crate::limits;
use crate::types::{Aggregate, Scalar, Type};
use halfwave_gpu_ir::{Error, Result};

/// Whether `word` starts a value, rather than being an attribute before one.
pub fn starts_value(word: &str) -> bool {
    !word.starts_with(|c: char| c.is_ascii_alphabetic())
        || matches!(word, "true" | "false" | "splat" | "c" | "asm" | "blockaddress")
        || matches!(word.get(..3), Some("f0x" | "u0x" | "s0x"))
        || keyword_constant(word).is_some()
        || is_opcode(word)
}

fn keyword_constant(word: &str) -> Option<Datum> {
    match word {
        "undef" | "poison" => Some(Datum::Undef),
        "zeroinitializer" | "null" | "none" => Some(Datum::Zero),
        _ => None,
    }
}

impl Parser<'_> {
    /// Reads a type and a value onto the operand stack.
    #[inline]
    pub(super) fn push_typed(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.push_value(ty)?;
        Ok(ty)
    }

    /// Reads a value of type `ty` onto the operand stack.
    #[inline]
    pub(super) fn push_value(&mut self, ty: Type) -> Result<()> {
        let operand = self.value(ty)?;
        self.stack.push(operand);
        Ok(())
    }

    /// Moves the operand stack from `base` up into the module.
    #[inline]
    pub(super) fn pop_operands(&mut self, base: usize) -> Span {
        let start = self.module.operands.len();
        self.stack[base..].iter().for_each(|&operand| self.module.operands.push(operand));
        self.stack.truncate(base);
        Span::since(start, &self.module.operands)
    }

    #[inline(always)]
    pub(super) fn value(&mut self, ty: Type) -> Result<Operand> {
        if self.lex.token.kind != Kind::Local || self.depth > 0 || !self.scope.is_open() {
            return self.constant(ty);
        }
        let datum = Datum::Local(self.use_local(self.lex.token));
        self.lex.advance_past_operand();
        Ok(Operand { ty, datum })
    }

    #[inline(never)]
    fn constant(&mut self, ty: Type) -> Result<Operand> {
        let datum = match self.lex.token.kind {
            Kind::Global => {
                let name = self.lex.take();
                let symbol = self.symbol(name);
                self.module.references.push(symbol);
                Datum::Symbol(symbol)
            }
            Kind::Word => self.word_constant(ty)?,
            Kind::Mark(b'<' | b'[' | b'{') => self.nested(|parser| parser.members(ty))?,
            _ => return Err(self.lex.expected(format_args!("a value of {ty}"))),
        };
        Ok(Operand { ty, datum })
    }

    fn word_constant(&mut self, ty: Type) -> Result<Datum> {
        let word = self.lex.word();
        if let Type::Scalar(scalar @ Scalar::Int(_)) = ty
            && let Some(bits) = literal::integer(word, scalar)
        {
            self.lex.advance();
            return Ok(u64::try_from(bits).map(Datum::Bits).unwrap_or_else(|_| {
                self.module.wide_constants.push(bits);
                Datum::Wide(self.module.wide_constants.len() as u32 - 1)
            }));
        }
        if let Some(datum) = keyword_constant(word) {
            self.lex.advance();
            return Ok(datum);
        }
        match (word, ty) {
            ("splat", _) if ty.is_vector() => self.nested(|parser| parser.splat(ty.elements().0)),
            (_, Type::WideInt(bits)) if let Some(words) = literal::wide_integer(word, bits) => {
                self.lex.advance();
                self.module.wide_integer(bits, &words)
            }
            ("c", Type::Aggregate(_)) => self.string(ty),
            ("blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth", _) => {
                Err(self.lex.unsupported("constant"))
            }
            _ if is_opcode(word) => self.nested(|parser| parser.expression_of(ty)),
            (_, Type::Scalar(scalar)) if scalar.is_float() => self.float(scalar).map(Datum::Bits),
            _ => Err(self.lex.expected(format_args!("a value of {ty}"))),
        }
    }

    fn float(&mut self, scalar: Scalar) -> Result<u64> {
        let start = self.lex.clone();
        let word = self.lex.take().text;
        limits::LITERAL_BYTES.check(word.len() as u64)?;
        let mut payload = None;
        if word.ends_with("nan") && self.lex.eat(b'(') {
            payload = Some(self.lex.take().text);
            self.lex.expect(b')')?;
        }
        literal::float(word, payload, scalar)
            .ok_or_else(|| start.expected(format_args!("a value of {scalar}")))
    }

    fn splat(&mut self, element: Type) -> Result<Datum> {
        self.lex.advance();
        self.lex.expect(b'(')?;
        let base = self.stack.len();
        self.push_member(Some(element))?;
        self.lex.expect(b')')?;
        Ok(Datum::Splat(self.pop_operands(base).start))
    }

    fn string(&mut self, ty: Type) -> Result<Datum> {
        self.lex.advance();
        let bytes = unescape(self.lex.expect_kind(Kind::String, "text in quotes")?.text);
        if ty != self.intern(Aggregate::Array(Type::Scalar(Scalar::BYTE), bytes.len() as u64)) {
            return Err(Error::invalid(format!("this string's type is [{} x i8]", bytes.len())));
        }
        self.module.strings.push(bytes);
        Ok(Datum::String(self.module.strings.len() as u32 - 1))
    }

    fn members(&mut self, ty: Type) -> Result<Datum> {
        let packed = self.is_at_struct() && self.lex.eat(b'<');
        let (open, close) = match self.lex.token.kind {
            Kind::Mark(b'<') => (b'<', b'>'),
            Kind::Mark(b'[') => (b'[', b']'),
            _ => (b'{', b'}'),
        };
        if !matches!(ty, Type::Vector(..) | Type::WideVector(..) | Type::Aggregate(_)) {
            return Err(self.lex.expected(format_args!("a value of {ty}")));
        }
        let base = self.stack.len();
        let next = |parser: &Self| {
            ty.member((parser.stack.len() - base) as u64, &parser.module.aggregates)
        };
        self.list(open, close, |parser| parser.push_member(next(parser)))?;
        if next(self).is_some() {
            return Err(Error::invalid("this constant has fewer members than its type"));
        }
        if packed {
            self.lex.expect(b'>')?;
        }
        Ok(Datum::Members(self.pop_operands(base)))
    }

    fn push_member(&mut self, wanted: Option<Type>) -> Result<()> {
        let position = self.lex.token.position;
        let message = match (self.push_typed()?, wanted) {
            (ty, Some(wanted)) if ty == wanted => return Ok(()),
            (ty, Some(wanted)) => format!("this member must be {wanted}, not {ty}"),
            (_, None) => "this constant has more members than its type".to_owned(),
        };
        Err(position.locate(self.module.text, Error::invalid(message)))
    }

    fn expression_of(&mut self, wanted: Type) -> Result<Datum> {
        let Operand { ty, datum } = self.expression()?;
        if ty != wanted {
            return Err(Error::invalid(format!("this expression is {ty}, not {wanted}")));
        }
        Ok(datum)
    }

    /// An instruction with constant operands, in parentheses.
    pub(super) fn expression(&mut self) -> Result<Operand> {
        let position = self.lex.token.position;
        let base = self.stack.len();
        let (mut op, facts) = self.opcode()?;
        if self.lex.eat_word("inrange") {
            self.lex.skip_group()?;
        }
        self.lex.expect(b'(')?;
        let ty = match &mut op {
            Op::Cast(_) => self.cast_operands()?,
            Op::ElementPointer(source) => self.address_operands(source)?,
            Op::Integer(_) | Op::IntCompare(_) | Op::FloatCompare(_) => {
                let ty = self.push_typed()?;
                self.lex.expect(b',')?;
                self.push_member(Some(ty))?;
                if matches!(op, Op::Integer(_)) { ty } else { ty.with_lane(Scalar::BOOL) }
            }
            Op::Select | Op::ExtractElement | Op::InsertElement | Op::Shuffle => {
                self.typed_operands(op)?
            }
            _ => return Err(Error::invalid("this instruction cannot be a constant expression")),
        };
        self.lex.expect(b')')?;
        let operands = self.pop_operands(base);
        let expressions = &mut self.module.expressions;
        expressions.push(Instruction { op, ty, operands, result: None, facts, position });
        Ok(Operand { ty, datum: Datum::Expression(expressions.len() as u32 - 1) })
    }
}
