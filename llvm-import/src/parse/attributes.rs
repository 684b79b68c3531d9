//! Attributes of parameters, arguments and results. One that is not known is taken to be a promise
//! or a hint, and is skipped; those that change meaning are all named here.

use super::lexer::Kind;
use super::{Parser, types};
use crate::ast::{Datum, Linkage, Parameter, Passing, ValueAttributes};
use crate::types::{Scalar, Type};
use crate::unsupported;
use cranelift_codegen::ir::ArgumentExtension;
use halfwave_gpu_ir::{FunctionKind, Kernel, Result};

/// What comes before a function's result type.
#[derive(Clone, Copy)]
pub struct Prefix {
    pub linkage: Linkage,
    pub kind: FunctionKind,
    /// The address space of a call's callee.
    pub space: u8,
}

/// The linkage that `word` names, unless that is the default.
pub fn linkage(word: &str) -> Option<Linkage> {
    match word {
        "internal" | "private" => Some(Linkage::Internal),
        "available_externally" => Some(Linkage::AvailableExternally),
        "linkonce" | "linkonce_odr" => Some(Linkage::LinkOnce),
        "weak" | "weak_odr" | "common" => Some(Linkage::Weak),
        _ => None,
    }
}

/// The kind of entry point whose calling convention `word` names.
pub fn entry_point(word: &str) -> Option<FunctionKind> {
    match word {
        "amdgpu_kernel" | "spir_kernel" => Some(FunctionKind::Kernel(Kernel::default())),
        "amdgpu_ps" => Some(FunctionKind::Shader),
        _ => None,
    }
}

/// Refuses `word` if it names a calling convention that halfwave lacks.
pub fn check_convention(word: &str) -> Result<()> {
    let is_convention = word.ends_with("cc") || word.starts_with("amdgpu_") || word == "ptx_kernel";
    if is_convention && !matches!(word, "ccc" | "fastcc" | "coldcc") && entry_point(word).is_none()
    {
        return Err(unsupported("calling convention", word));
    }
    Ok(())
}

impl ValueAttributes {
    pub fn set_word(&mut self, word: &str) -> Result<()> {
        match word {
            "zeroext" => self.extension = ArgumentExtension::Uext,
            "signext" => self.extension = ArgumentExtension::Sext,
            "inreg" => self.inreg = true,
            "noalias" => self.noalias = true,
            "nocapture" => self.nocapture = true,
            "readonly" | "readnone" => self.readonly = true,
            _ if matches!(word, "inalloca" | "preallocated" | "nest")
                || word.starts_with("swift") =>
            {
                return Err(unsupported("attribute", word));
            }
            _ => {}
        }
        Ok(())
    }

    /// Refuses the attribute `"key"`, unless it can be skipped.
    pub fn check_key(key: &str) -> Result<()> {
        match key {
            "amdgpu-hidden-argument" => Err(unsupported("attribute", format_args!("{key:?}"))),
            _ => Ok(()),
        }
    }
}

impl<'t> Parser<'t> {
    /// The linkage, convention, attributes and type that start a function or a call.
    pub(super) fn result_and_prefix(&mut self) -> Result<(Parameter, Prefix)> {
        let mut prefix =
            Prefix { linkage: Linkage::External, kind: FunctionKind::Callable, space: 0 };
        let mut attributes = ValueAttributes::default();
        while self.lex.token.kind == Kind::Word && !types::is_type(self.lex.word()) {
            match self.lex.word() {
                word if let Some(kind) = entry_point(word) => prefix.kind = kind,
                "addrspace" => {
                    self.lex.advance();
                    prefix.space = self.address_space()?;
                    continue;
                }
                word if let Err(error) = check_convention(word) => {
                    return Err(self.lex.error(error));
                }
                word => prefix.linkage = linkage(word).unwrap_or(prefix.linkage),
            }
            self.value_attribute(&mut attributes)?;
        }
        Ok((Parameter { ty: self.ty()?, attributes }, prefix))
    }

    /// The attributes of a parameter or argument, up to a word that `ends` them.
    pub(super) fn value_attributes(&mut self, ends: fn(&str) -> bool) -> Result<ValueAttributes> {
        let mut attributes = ValueAttributes::default();
        loop {
            match self.lex.token.kind {
                Kind::Word if !ends(self.lex.word()) => self.value_attribute(&mut attributes)?,
                Kind::String
                    if let Err(error) = ValueAttributes::check_key(self.lex.token.text) =>
                {
                    return Err(self.lex.error(error));
                }
                Kind::String | Kind::Mark(b'=') => self.lex.advance(),
                _ => return Ok(attributes),
            }
        }
    }

    fn value_attribute(&mut self, attributes: &mut ValueAttributes) -> Result<()> {
        let word = self.lex.word();
        attributes.set_word(word).map_err(|error| self.lex.error(error))?;
        self.lex.advance();
        match word {
            "align" if self.lex.is(b'(') => {
                attributes.align_log2 = Some(self.parenthesized(|parser| parser.lex.alignment())?);
            }
            "align" => attributes.align_log2 = Some(self.lex.alignment()?),
            "byval" => attributes.passing = Passing::Copy(self.parenthesized(Self::ty)?),
            "byref" => attributes.passing = Passing::Reference(self.parenthesized(Self::ty)?),
            "captures" => {
                let mut inside = self.lex.clone();
                attributes.nocapture =
                    inside.eat(b'(') && inside.eat_word("none") && inside.is(b')');
                self.lex.skip_arguments()?;
            }
            "range" => attributes.leading_zeros = self.parenthesized(Self::range_attribute)?,
            _ => self.lex.skip_arguments()?,
        }
        Ok(())
    }

    fn parenthesized<T>(&mut self, inner: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.lex.expect(b'(')?;
        let result = inner(self)?;
        self.lex.expect(b')').and(Ok(result))
    }

    fn range_attribute(&mut self) -> Result<u8> {
        let ty = self.ty()?;
        let low = self.value(ty)?.datum;
        self.lex.expect(b',')?;
        Ok(leading_zeros(ty, low, self.value(ty)?.datum))
    }
}

/// How many top bits are zero in each integer from `low` up to but not including `high`.
pub fn leading_zeros(ty: Type, low: Datum, high: Datum) -> u8 {
    match (ty, low, high) {
        (Type::Scalar(scalar @ Scalar::Int(_)), Datum::Bits(low), Datum::Bits(high))
            if low < high =>
        {
            (scalar.clif().bits() + (high - 1).leading_zeros()).saturating_sub(u64::BITS) as u8
        }
        _ => 0,
    }
}
