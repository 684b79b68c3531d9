//! Metadata. Nodes are skipped as they come, and the few that matter are read at the end.

use super::lexer::{Kind, Lexer, unescape};
use super::{Parser, decimal};
use crate::ast::{Datum, Op, Position};
use crate::metadata::{Item, Items, Subject};
use halfwave_gpu_ir::{Facts, Result};
use rustc_hash::FxHashSet;
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub enum Node {
    Numbered(u32),
    Inline(Position),
}

impl<'t> Parser<'t> {
    /// `!name = ...`
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let name = self.lex.token.text;
        self.lex.advance_through(b'=')?;
        self.lex.eat_word("distinct");
        if let Some(number) = decimal(name) {
            self.nodes.push((number, self.lex.token.position));
        } else if let Some(subject) = Subject::of_module(name) {
            self.read_later(subject);
        }
        self.lex.expect_kind(Kind::Metadata, "metadata")?;
        self.skip_metadata_group()
    }

    pub(super) fn skip_metadata(&mut self) -> Result<()> {
        let has_body = self.lex.is_followed_by(b'{') || self.lex.is_followed_by(b'(');
        let token = self.lex.expect_kind(Kind::Metadata, "metadata")?;
        if has_body {
            return self.skip_metadata_group();
        }
        if !token.quoted {
            self.mentions.node(token.text, token.position);
        }
        Ok(())
    }

    /// `!name !node` after an instruction that is not yet in the module.
    pub(super) fn attachment(&mut self, op: &mut Op, facts: &mut Facts) -> Result<()> {
        let index = self.module.instructions.len();
        let name = self.lex.take().text;
        if name == "dbg" {
            self.note_debug_location(self.scope.line);
        } else if let Some(subject) = Subject::of_instruction(name, index, op, facts) {
            self.read_later(subject);
        }
        self.skip_metadata()
    }

    /// `!name !node` after the header of a function that is not yet in the module.
    pub(super) fn function_attachment(&mut self) -> Result<()> {
        let subject = Subject::of_function(self.lex.token.text, self.module.functions.len());
        let subject = subject.map_err(|error| self.lex.error(error))?;
        if self.lex.take().text == "dbg" {
            self.note_debug_location(self.scope.line);
        } else if let Some(subject) = subject {
            self.read_later(subject);
        }
        self.skip_metadata()
    }

    /// The argument that is the text or node at the current token.
    pub(super) fn metadata_text(&mut self) -> Datum {
        let (token, index) = (self.lex.token, self.module.strings.len());
        if !token.quoted {
            self.read_later(Subject::Text(index));
        }
        self.module.strings.push(if token.quoted { unescape(token.text) } else { Vec::new() });
        Datum::Metadata(index as u32)
    }

    fn read_later(&mut self, subject: Subject) {
        let token = self.lex.token;
        let node = decimal(token.text).map_or(Node::Inline(token.position), Node::Numbered);
        self.attachments.push((subject, node));
    }

    /// Reads the nodes that matter.
    pub(super) fn apply_metadata(&mut self) -> Result<()> {
        let mut checked = FxHashSet::default();
        for (subject, node) in std::mem::take(&mut self.attachments) {
            if let (Subject::ArgumentTypes, Node::Numbered(number)) = (subject, node)
                && !checked.insert(number)
            {
                continue;
            }
            if subject.is_listed() {
                self.apply_list(subject, node)?;
            } else {
                self.apply_node(subject, node)?;
            }
        }
        Ok(())
    }

    /// Where the node of this number is, once the nodes are sorted.
    #[inline]
    pub(super) fn node(&self, number: u32) -> Option<Position> {
        // LLVM numbers them from 0, and leaves no gaps.
        let index = match self.nodes.get(number as usize) {
            Some(&(found, _)) if found == number => number as usize,
            _ => self.nodes.binary_search_by_key(&number, |node| node.0).ok()?,
        };
        Some(self.nodes[index].1)
    }

    /// Moves the lexer to the first item of `node`.
    fn enter(&mut self, node: Node) -> Option<()> {
        let position = match node {
            Node::Inline(position) => position,
            Node::Numbered(number) => self.node(number)?,
        };
        self.lex = Lexer::new(self.module.text, position);
        self.lex.advance();
        self.lex.eat(b'{').then_some(())
    }

    fn apply_node(&mut self, subject: Subject, node: Node) -> Result<()> {
        let items = self.enter(node).and_then(|()| self.items()).unwrap_or_default();
        subject.apply(&items, &mut self.module).map_err(|error| self.lex.error(error))
    }

    /// Applies each node that `list` lists.
    fn apply_list(&mut self, subject: Subject, list: Node) -> Result<()> {
        const EXPECTED: &str = "a list of numbered nodes";
        self.enter(list).ok_or_else(|| self.lex.expected(EXPECTED))?;
        let mut list = self.lex.clone();
        while list.token.kind == Kind::Metadata {
            let number = decimal(list.take().text).ok_or_else(|| list.expected(EXPECTED))?;
            self.apply_node(subject, Node::Numbered(number))?;
            list.eat(b',');
        }
        Ok(())
    }

    /// The rest of a node, if it can be read.
    fn items(&mut self) -> Option<Items<'t>> {
        let mut items = Items::new();
        while !self.lex.is(b'}') {
            items.push(self.item().ok()?);
            self.lex.eat(b',');
        }
        Some(items)
    }

    fn item(&mut self) -> Result<Item<'t>> {
        let token = self.lex.token;
        if token.kind == Kind::Metadata {
            self.skip_metadata()?;
            return Ok(match token.text {
                _ if !token.quoted => Item::Other,
                text if text.contains('\\') => Item::Text(unescape(text).into(), token.position),
                text => Item::Text(Cow::Borrowed(text.as_bytes()), token.position),
            });
        }
        if self.lex.eat_word("null") {
            return Ok(Item::Other);
        }
        let ty = self.ty()?;
        Ok(match self.value(ty)?.datum {
            Datum::Bits(bits) => Item::Number(bits),
            _ => Item::Other,
        })
    }
}
