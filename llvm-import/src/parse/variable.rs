//! Variables and aliases.

use super::lexer::{Kind, Token};
use super::opcode::is_opcode;
use super::{Parser, attributes};
use crate::ast::{Alias, Definition, Linkage, Operand, Variable};
use crate::types::{Scalar, Type};
use halfwave_gpu_ir::{Error, Result};

/// A variable, from what is `written` of it and the `linkage` that is written.
pub fn definition(written: Variable, linkage: Linkage, is_set_by_host: bool) -> Definition {
    let constant = written.constant && !is_set_by_host;
    // A copy of another module's variable can stand in for it only if neither changes.
    let initial = written.initial.filter(|_| constant || linkage != Linkage::AvailableExternally);
    Definition::Variable(Variable { initial, constant, ..written })
}

/// An alias that points to a `ty`, and the address space of its address.
pub fn alias(ty: Type, aliasee: Operand) -> Result<(Definition, u8)> {
    let Type::Scalar(Scalar::Pointer(space)) = aliasee.ty else {
        return Err(Error::invalid(format!("an alias cannot stand for {}", aliasee.ty)));
    };
    Ok((Definition::Alias(Alias { ty, aliasee }), space))
}

impl<'t> Parser<'t> {
    /// `@name = ...`
    pub(super) fn variable(&mut self) -> Result<()> {
        let name = self.lex.take();
        self.lex.expect(b'=')?;
        let (mut linkage, mut space) = (Linkage::External, 0);
        let (mut is_external, mut is_set_by_host) = (false, false);
        let constant = loop {
            if matches!(self.lex.word(), "thread_local" | "ifunc") {
                return Err(self.lex.unsupported("kind of symbol"));
            }
            match self.lex.expect_kind(Kind::Word, "`global` or `constant`")?.text {
                "alias" => return self.alias(name, linkage),
                keyword @ ("global" | "constant") => break keyword == "constant",
                "addrspace" => space = self.address_space()?,
                "external" | "extern_weak" => is_external = true,
                "externally_initialized" => is_set_by_host = true,
                word => linkage = attributes::linkage(word).unwrap_or(linkage),
            }
        };
        let first_reference = self.module.references.len();
        let ty = self.ty()?;
        let initial = if is_external { None } else { Some(self.value(ty)?) };
        let align_log2 = self.variable_properties()?;
        let written = Variable { ty, initial, align_log2, constant };
        let definition = definition(written, linkage, is_set_by_host);
        if is_set_by_host {
            // The host finds it by name, even if it is a template's and so `linkonce_odr`.
            linkage = linkage.for_host();
        }
        self.define_symbol(name, definition, linkage, space, first_reference)
    }

    /// What follows `alias`.
    fn alias(&mut self, name: Token<'t>, linkage: Linkage) -> Result<()> {
        let first_reference = self.module.references.len();
        let ty = self.ty()?;
        self.lex.expect(b',')?;
        // LLVM prints an expression here without its type.
        let aliasee = if is_opcode(self.lex.word()) {
            self.nested(Self::expression)?
        } else {
            self.ty().and_then(|pointer| self.value(pointer))?
        };
        let (definition, space) = alias(ty, aliasee)?;
        self.variable_properties()?;
        self.define_symbol(name, definition, linkage, space, first_reference)
    }

    /// Skips what follows a variable's initial value, and gives its alignment.
    fn variable_properties(&mut self) -> Result<Option<u8>> {
        let mut align_log2 = None;
        while self.lex.eat(b',') {
            let at_property = self.lex.clone();
            let property = self.lex.take();
            match (property.kind, property.text) {
                (Kind::Metadata, name) => {
                    crate::metadata::check_variable(name).map_err(|e| at_property.error(e))?;
                    self.skip_metadata()?;
                }
                (_, "align") => align_log2 = Some(self.lex.alignment()?),
                // Only a linker's symbols, such as `__start_NAME`, could show where a variable is.
                (_, "section" | "partition" | "code_model") => {
                    self.lex.expect_kind(Kind::String, "text in quotes")?;
                }
                (_, "comdat") => self.lex.skip_arguments()?,
                (Kind::Word, word) if word.contains("sanitize_") => {}
                _ => return Err(at_property.expected("a property of the variable")),
            }
        }
        while matches!(self.lex.token.kind, Kind::Hash | Kind::String | Kind::Mark(b'=')) {
            self.mentions.group(self.lex.take());
        }
        Ok(align_log2)
    }
}
