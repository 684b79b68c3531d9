//! The metadata nodes and attribute groups that the text names. LLVM prints their definitions
//! last, so they are what a file lacks if it was cut short.

use super::lexer::{Kind, Token};
use super::{Parser, decimal};
use crate::ast::Position;
use halfwave_gpu_ir::{Error, Result};

pub struct Mentions {
    nodes: Vec<(u32, Position)>,
    highest_group: Option<(u32, Position)>,
}

impl Mentions {
    pub fn with_capacity(nodes: usize) -> Self {
        Self { nodes: Vec::with_capacity(nodes), highest_group: None }
    }

    /// Notes `!name`, if that is a node's number.
    #[inline]
    pub fn node(&mut self, name: &str, position: Position) {
        self.nodes.extend(decimal(name).map(|number| (number, position)));
    }

    /// Notes `token`, if it is a group's number.
    #[inline]
    pub fn group(&mut self, token: Token) {
        if token.kind == Kind::Hash {
            // A `#` without a number names no group that can be defined.
            let number = decimal(token.text).unwrap_or(u32::MAX);
            if self.highest_group.is_none_or(|(highest, _)| number > highest) {
                self.highest_group = Some((number, token.position));
            }
        }
    }
}

impl Parser<'_> {
    /// Skips the bracket that is the current token and all up to its partner, noting their nodes.
    pub(super) fn skip_metadata_group(&mut self) -> Result<()> {
        self.lex.skip_group_noting(|name, position| self.mentions.node(name, position))
    }

    /// Refuses a module that lacks something that it names. The nodes must be sorted.
    pub(super) fn check_mentions(&self) -> Result<()> {
        // LLVM reads a missing group as empty. One before a group that is there was not cut off.
        let last_group = self.groups.keys().copied().max();
        let group = self.mentions.highest_group.filter(|&(number, _)| Some(number) > last_group);
        let node = self.mentions.nodes.iter().find(|&&(number, _)| self.node(number).is_none());
        let (what, position) = match (group, node) {
            (Some((_, position)), _) => ("attribute group", position),
            (_, Some(&(_, position))) => ("metadata node", position),
            _ => return Ok(()),
        };
        let error = Error::invalid(format!("this {what} is not defined"))
            .with_help("the file may have been cut short");
        Err(position.locate(self.module.text, error))
    }
}
