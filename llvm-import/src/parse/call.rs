//! What follows `call`: the callee, the arguments, their attributes and operand bundles.

use super::Parser;
use super::lexer::{Kind, unescape};
use super::opcode::is_opcode;
use super::operand::starts_value;
use crate::ast::{Assembly, Datum, Module, Operand, TokenUse, ValueAttributes};
use crate::types::Type;
use halfwave_gpu_ir::{Error, Facts, Result};

pub fn assembly_text(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|_| Error::unsupported("inline assembly must be UTF-8"))
}

/// Refuses a bundle that is no convergence token. Those of `llvm.assume` only promise things.
pub fn check_bundle(tag: &str, callee: Operand, module: &Module) -> Result<()> {
    match callee.datum {
        Datum::Symbol(symbol) if module.symbols[symbol].spelling == "llvm.assume" => Ok(()),
        _ => Err(crate::unsupported("operand bundle", format_args!("{tag:?}"))),
    }
}

/// Notes the convergence token of the call that is added next.
pub fn token_use(token: Operand, module: &mut Module) -> Result<()> {
    let token = token.local();
    let token = token.ok_or_else(|| Error::invalid("a convergence token cannot be a constant"))?;
    module.token_uses.push(TokenUse { call: module.instructions.len() as u32, token });
    Ok(())
}

impl Parser<'_> {
    /// Pushes the callee and the arguments, and gives the type of the result.
    pub(super) fn call_operands(&mut self, facts: &mut Facts) -> Result<Type> {
        let (result, prefix) = self.result_and_prefix()?;
        facts.leading_zeros = result.attributes.leading_zeros;
        self.module.call_attributes.push(result.attributes);
        let ty = Type::pointer(prefix.space);
        if self.lex.eat_word("asm") {
            let datum = self.assembly()?;
            self.stack.push(Operand { ty, datum });
        } else {
            self.push_value(ty)?;
        }
        let line = self.list(b'(', b')', Self::argument)?.line;
        // A word is an attribute if it is on the call's line and cannot start an instruction.
        while self.lex.token.position.line == line {
            match self.lex.token.kind {
                Kind::Word if is_opcode(self.lex.word()) || self.lex.is_followed_by(b':') => break,
                Kind::Word | Kind::Hash | Kind::String | Kind::Mark(b'=') => {
                    self.mentions.group(self.lex.take());
                    self.lex.skip_arguments()?;
                }
                Kind::Mark(b'[') => self.operand_bundles()?,
                _ => break,
            }
        }
        Ok(result.ty)
    }

    /// What follows `asm`.
    fn assembly(&mut self) -> Result<Datum> {
        let has_side_effects = self.lex.eat_word("sideeffect");
        // The stack is always aligned.
        self.lex.eat_word("alignstack");
        if matches!(self.lex.word(), "inteldialect" | "unwind") {
            return Err(self.lex.unsupported("kind of inline assembly"));
        }
        let template = self.assembly_text()?;
        self.lex.expect(b',')?;
        let constraints = self.assembly_text()?;
        self.module.assemblies.push(Assembly { template, constraints, has_side_effects });
        Ok(Datum::Assembly(self.module.assemblies.len() as u32 - 1))
    }

    fn assembly_text(&mut self) -> Result<String> {
        assembly_text(unescape(self.lex.expect_kind(Kind::String, "text in quotes")?.text))
    }

    /// The name of the callee, if it has one.
    fn callee_name(&self) -> &str {
        match self.stack[0].datum {
            Datum::Symbol(symbol) => self.module.symbols[symbol].spelling,
            _ => "",
        }
    }

    fn argument(&mut self) -> Result<()> {
        if self.lex.eat_word("metadata") {
            return self.metadata_argument();
        }
        let ty = self.ty()?;
        let attributes = self.value_attributes(starts_value)?;
        self.module.call_attributes.push(attributes);
        self.push_value(ty)
    }

    /// A text, a node, or a value wrapped in one. Only a text is kept.
    fn metadata_argument(&mut self) -> Result<()> {
        self.module.call_attributes.push(ValueAttributes::default());
        let is_node = self.lex.token.kind == Kind::Metadata;
        let may_have_text = is_node && !self.callee_name().starts_with("llvm.dbg.");
        let datum = if may_have_text { self.metadata_text() } else { Datum::Zero };
        self.stack.push(Operand { ty: Type::Token, datum });
        if is_node {
            return self.skip_metadata();
        }
        let wrapped = self.ty()?;
        self.value(wrapped).and(Ok(()))
    }

    /// Notes a convergence token, and skips the bundles that may be skipped.
    fn operand_bundles(&mut self) -> Result<()> {
        self.list(b'[', b']', |parser| {
            if parser.lex.token.text == "convergencectrl" {
                return parser.convergence_token();
            }
            check_bundle(parser.lex.token.text, parser.stack[0], &parser.module)
                .map_err(|error| parser.lex.error(error))?;
            parser.lex.advance();
            parser.lex.skip_group()
        })?;
        Ok(())
    }

    fn convergence_token(&mut self) -> Result<()> {
        self.lex.advance();
        self.lex.expect(b'(')?;
        self.lex.expect_word("token")?;
        token_use(self.value(Type::Token)?, &mut self.module)?;
        self.lex.expect(b')')
    }
}
