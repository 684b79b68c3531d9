//! Types.

use super::Parser;
use super::lexer::{Kind, Token};
use crate::data_layout::DataLayout;
use crate::limits;
use crate::types::{Aggregate, RESOURCE_SPACE, Scalar, Type};
use halfwave_gpu_ir::{Error, Result};

/// Whether `word` is a type, supported or not.
pub fn is_type(word: &str) -> bool {
    simple_type(word).is_some() || integer_width(word).is_some() || is_unsupported_type(word)
}

#[inline(always)]
fn simple_type(word: &str) -> Option<Type> {
    Some(match word {
        "ptr" => Type::pointer(0),
        "i32" => Type::WORD,
        "i64" => Type::Scalar(Scalar::Int(64)),
        "float" => Type::Scalar(Scalar::Float),
        "half" => Type::Scalar(Scalar::Half),
        "bfloat" => Type::Scalar(Scalar::Bfloat),
        "double" => Type::Scalar(Scalar::Double),
        "void" => Type::Void,
        "label" => Type::Label,
        "token" | "metadata" => Type::Token,
        _ => return None,
    })
}

/// The width of an integer type, or of the byte type that holds the same bits.
#[inline]
fn integer_width(word: &str) -> Option<u32> {
    super::decimal(word.strip_prefix(['i', 'b'])?).filter(|&bits| bits > 0)
}

fn is_unsupported_type(word: &str) -> bool {
    matches!(word, "fp128" | "ppc_fp128" | "x86_fp80" | "x86_amx" | "x86_mmx" | "target")
}

#[inline]
pub fn integer(bits: u64) -> Result<Type> {
    limits::INTEGER_BITS.check(bits)?;
    Ok(if bits > 128 { Type::WideInt(bits as u16) } else { Type::Scalar(Scalar::Int(bits as u8)) })
}

#[inline]
pub fn vector(element: Type, count: u64) -> Result<Type> {
    limits::VECTOR_LANES.check(count)?;
    Type::vector(element, count as u16)
        .ok_or_else(|| Error::unsupported(format!("a vector cannot hold {element}")))
}

/// The address space of this number, if halfwave has it and `layout` agrees about its pointers.
#[inline]
pub fn address_space(number: u64, layout: &DataLayout) -> Result<u8> {
    if number > RESOURCE_SPACE.into() {
        return Err(crate::unsupported("address space", number));
    }
    layout.check_pointers(number as u8).and(Ok(number as u8))
}

impl<'t> Parser<'t> {
    /// A type. That of a function reads as its result's, which is all that a call needs.
    pub(super) fn ty(&mut self) -> Result<Type> {
        let ty = match self.lex.word() {
            "ptr" => self.pointer_type()?,
            word if let Some(ty) = simple_type(word) => {
                self.lex.advance();
                ty
            }
            _ => self.other_type()?,
        };
        match self.lex.token.kind {
            Kind::Local | Kind::Global | Kind::Mark(b',') => Ok(ty),
            _ => self.type_suffixes(ty),
        }
    }

    /// A function's parameters, and the `*` of older pointers.
    #[inline(never)]
    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            match self.lex.token.kind {
                Kind::Mark(b'(') => self.lex.skip_group()?,
                Kind::Mark(b'*') => {
                    self.lex.advance();
                    ty = Type::pointer(0);
                }
                Kind::Word if self.lex.word() == "addrspace" => {
                    ty = Type::pointer(self.address_space_phrase()?);
                    self.lex.expect(b'*')?;
                }
                _ => return Ok(ty),
            }
        }
    }

    #[inline(always)]
    fn pointer_type(&mut self) -> Result<Type> {
        if let Some(space) = self.plain_address_space(" addrspace(", 4) {
            return Ok(Type::pointer(space));
        }
        self.lex.advance();
        Ok(Type::pointer(if self.lex.eat_word("addrspace") { self.address_space()? } else { 0 }))
    }

    #[inline(never)]
    fn other_type(&mut self) -> Result<Type> {
        match (self.lex.token.kind, self.lex.word()) {
            (_, word) if let Some(bits) = integer_width(word) => {
                integer(bits.into()).inspect(|_| self.lex.advance())
            }
            (Kind::Mark(b'<' | b'[' | b'{'), _) => self.nested(Self::bracketed_type),
            (Kind::Local, _) => {
                let name = self.lex.take();
                self.supported_type(name)
            }
            (_, word) if is_unsupported_type(word) => Err(self.lex.unsupported("type")),
            _ => Err(self.lex.expected("a type")),
        }
    }

    /// The address space that follows the current token, if it is just `opening`, a digit and `)`.
    #[inline(always)]
    fn plain_address_space(&mut self, opening: &str, tokens: u64) -> Option<u8> {
        let known = |digit: u8| address_space(digit.into(), &self.module.data_layout).ok();
        self.lex.eat_phrase([opening, ")"], tokens, known)
    }

    /// `addrspace`, which is the current token, and its parenthesis.
    pub(super) fn address_space_phrase(&mut self) -> Result<u8> {
        if let Some(space) = self.plain_address_space("(", 3) {
            return Ok(space);
        }
        self.lex.advance();
        self.address_space()
    }

    /// The parenthesis after `addrspace`.
    #[inline(never)]
    pub(super) fn address_space(&mut self) -> Result<u8> {
        self.lex.expect(b'(')?;
        let layout = &self.module.data_layout;
        let space = match self.lex.token.text.as_bytes() {
            [digit @ b'0'..=b'9'] => Some(u32::from(digit - b'0')),
            b"A" => Some(layout.alloca_space),
            b"G" => Some(layout.global_space),
            b"P" => Some(0),
            _ => None,
        };
        let space = space.ok_or_else(|| self.lex.unsupported("address space"))?;
        let space = address_space(space.into(), layout).map_err(|error| self.lex.error(error))?;
        self.lex.advance();
        self.lex.expect(b')')?;
        Ok(space)
    }

    fn bracketed_type(&mut self) -> Result<Type> {
        let aggregate = if self.is_at_struct() {
            self.struct_body()?
        } else if self.lex.eat(b'<') {
            return self.vector_type();
        } else {
            self.lex.expect(b'[')?;
            let count = self.lex.number()?;
            self.lex.expect_word("x")?;
            let element = self.ty()?;
            self.lex.expect(b']')?;
            Aggregate::Array(element, count)
        };
        Ok(self.intern(aggregate))
    }

    fn vector_type(&mut self) -> Result<Type> {
        if self.lex.word() == "vscale" {
            return Err(self.lex.unsupported("vector length"));
        }
        let count = self.lex.expect_meaning("the vector's length", |word| {
            word.parse::<u64>().ok().filter(|&count| count > 0)
        })?;
        self.lex.expect_word("x")?;
        let ty = vector(self.ty()?, count)?;
        self.lex.expect(b'>').and(Ok(ty))
    }

    pub(super) fn is_at_struct(&self) -> bool {
        self.lex.is(b'{') || (self.lex.is(b'<') && self.lex.is_followed_by(b'{'))
    }

    fn struct_body(&mut self) -> Result<Aggregate> {
        let packed = self.lex.eat(b'<');
        let mut fields = Vec::new();
        self.list(b'{', b'}', |parser| {
            fields.push(parser.ty()?);
            Ok(())
        })?;
        if packed {
            self.lex.expect(b'>')?;
        }
        Ok(Aggregate::Struct { fields: fields.into(), packed })
    }

    /// The one type that all equal unnamed aggregates share.
    pub(super) fn intern(&mut self, aggregate: Aggregate) -> Type {
        let entry = self.unnamed_types.entry(aggregate);
        Type::Aggregate(*entry.or_insert_with_key(|key| self.module.aggregates.push(key.clone())))
    }

    fn supported_type(&mut self, name: Token<'t>) -> Result<Type> {
        match self.named_type(name) {
            Type::Aggregate(id) if let Aggregate::Refused(reason) = self.module.aggregates[id] => {
                Err(self.module.refusals[reason as usize].clone())
            }
            ty => Ok(ty),
        }
    }

    pub(super) fn named_type(&mut self, name: Token<'t>) -> Type {
        let opaque = || Type::Aggregate(self.module.aggregates.push(Aggregate::Opaque));
        *self.named_types.entry(name.text).or_insert_with(opaque)
    }

    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let name = self.lex.take();
        self.lex.expect(b'=')?;
        self.lex.expect_word("type")?;
        if self.lex.eat_word("opaque") {
            return Ok(());
        }
        let is_new = if self.is_at_struct() {
            let body = self.struct_body()?;
            matches!(self.named_type(name), Type::Aggregate(id)
                if std::mem::replace(&mut self.module.aggregates[id], body) == Aggregate::Opaque)
        } else {
            let ty = self.ty()?;
            self.named_types.insert(name.text, ty).is_none()
        };
        if is_new { Ok(()) } else { Err(self.defined_twice('%', name)) }
    }
}
