//! What follows `call`: the callee, the arguments, their attributes and operand bundles.

use super::Parser;
use super::lexer::Kind;
use super::opcode::is_opcode;
use super::operand::starts_value;
use crate::ast::{Datum, Operand, ValueAttributes};
use crate::types::Type;
use halfwave_gpu_ir::{Facts, Result};

impl Parser<'_> {
    /// Pushes the callee and the arguments, and gives the type of the result.
    pub(super) fn call_operands(&mut self, facts: &mut Facts) -> Result<Type> {
        let (result, prefix) = self.result_and_prefix()?;
        facts.leading_zeros = result.attributes.leading_zeros;
        self.module.call_attributes.push(result.attributes);
        self.push_value(Type::pointer(prefix.space))?;
        let line = self.list(b'(', b')', Self::argument)?.line;
        // A word is an attribute if it is on the call's line and cannot start an instruction.
        while self.lex.token.position.line == line {
            match self.lex.token.kind {
                Kind::Word if is_opcode(self.lex.word()) || self.lex.is_followed_by(b':') => break,
                Kind::Word | Kind::Hash | Kind::String | Kind::Mark(b'=') => {
                    self.lex.advance();
                    self.lex.skip_arguments()?;
                }
                Kind::Mark(b'[') => self.operand_bundles()?,
                _ => break,
            }
        }
        Ok(result.ty)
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

    /// A node, or a value wrapped in one. Either is skipped.
    fn metadata_argument(&mut self) -> Result<()> {
        self.module.call_attributes.push(ValueAttributes::default());
        self.stack.push(Operand { ty: Type::Token, datum: Datum::Zero });
        if self.lex.token.kind == Kind::Metadata {
            return self.skip_metadata();
        }
        let wrapped = self.ty()?;
        self.value(wrapped).and(Ok(()))
    }

    /// Skips the bundles of `llvm.assume` and of convergence control, which only promise things.
    fn operand_bundles(&mut self) -> Result<()> {
        let callee = match self.stack[0].datum {
            Datum::Symbol(symbol) => self.module.symbols[symbol].spelling,
            _ => "",
        };
        self.list(b'[', b']', |parser| {
            if callee != "llvm.assume" && parser.lex.token.text != "convergencectrl" {
                return Err(parser.lex.unsupported("operand bundle"));
            }
            parser.lex.advance();
            parser.lex.skip_group()
        })?;
        Ok(())
    }
}
