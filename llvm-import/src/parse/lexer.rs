//! Splits the text into tokens that borrow from it, one ahead of the parser.

use crate::ast::Position;
use crate::limits;
use halfwave_gpu_ir::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a number or a label.
    Word,
    /// Text in quotes.
    String,
    /// `%name`.
    Local,
    /// `@name`.
    Global,
    /// `!name`, or a bare `!`.
    Metadata,
    /// `#name`.
    Hash,
    /// Any other character.
    Mark(u8),
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub kind: Kind,
    /// Without the sigil and quotes.
    pub text: &'t str,
    pub quoted: bool,
    pub position: Position,
}

#[derive(Clone)]
pub struct Lexer<'t> {
    text: &'t str,
    /// Where the current token ends.
    offset: usize,
    line: u32,
    /// How many times it has advanced.
    tokens: u64,
    pub token: Token<'t>,
}

const fn byte_set(members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    let mut index = 0;
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

/// Includes every byte of a character outside ASCII, so tokens end on character boundaries.
static IN_WORD: [bool; 256] = {
    let mut set = byte_set(b"-+$._");
    let mut byte = 0;
    while byte < 256 {
        set[byte] |= (byte as u8).is_ascii_alphanumeric() || byte >= 0x80;
        byte += 1;
    }
    set
};
static ENDS_FILLER: [bool; 256] = byte_set(b"(){}[]\";\n!");

/// The kind of token that each byte starts, or none for a blank or what may start a comment.
static STARTS: [Option<Kind>; 256] = {
    let mut kinds = [None; 256];
    let mut byte = 0;
    while byte < 256 {
        kinds[byte] = match byte as u8 {
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'/' => None,
            _ if IN_WORD[byte] => Some(Kind::Word),
            b'%' => Some(Kind::Local),
            b'@' => Some(Kind::Global),
            b'!' => Some(Kind::Metadata),
            b'#' => Some(Kind::Hash),
            b'"' => Some(Kind::String),
            mark => Some(Kind::Mark(mark)),
        };
        byte += 1;
    }
    kinds
};

/// The bytes that quoted text stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or_default() as u8;
    loop {
        let (byte, length) = match *rest {
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [b'\\', b'\\', ..] => (b'\\', 2),
            [byte, ..] => (byte, 1),
            [] => return bytes,
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

impl<'t> Lexer<'t> {
    /// A lexer whose current token is the one at `position`.
    pub fn new(text: &'t str, position: Position) -> Self {
        let token = Token { kind: Kind::End, text: "", quoted: false, position };
        let (offset, line) = (position.offset as usize, position.line);
        let mut lexer = Self { text, offset, line, tokens: 0, token };
        lexer.advance();
        lexer
    }

    /// Goes back to the token at `position`. The tokens since then still count toward the limit.
    pub fn rewind(&mut self, position: Position) {
        *self = Self { tokens: self.tokens, ..Self::new(self.text, position) };
    }

    /// Moves to the next token. Past the limit of tokens, the text seems to end.
    #[inline(never)]
    pub fn advance(&mut self) {
        self.tokens += 1;
        let offset = self.offset;
        let (start, first) = match self.text.as_bytes().get(offset..offset + 2) {
            Some(&[b' ', first]) => (offset + 1, first),
            Some(&[first, _]) => (offset, first),
            _ => return self.advance_past_blanks(),
        };
        match STARTS[usize::from(first)] {
            Some(kind) if !self.is_past_limit() => self.read(kind, start),
            _ => self.advance_past_blanks(),
        }
    }

    #[inline(never)]
    fn advance_past_blanks(&mut self) {
        let bytes = if self.is_past_limit() { &[] } else { self.text.as_bytes() };
        let mut start = self.offset;
        while let Some(&byte) = bytes.get(start) {
            if let Some(kind) = STARTS[usize::from(byte)] {
                return self.read(kind, start);
            } else if matches!(byte, b' ' | b'\n' | b'\t' | b'\r') {
                self.line += u32::from(byte == b'\n');
                start += 1 + bytes[start + 1..].iter().take_while(|&&next| next == b' ').count();
            } else if byte == b';' {
                start = self.end_of_line(start);
            } else if let Some(end) = self.block_comment(start) {
                start = end;
            } else {
                return self.read(Kind::Mark(byte), start);
            }
        }
        let position = Position { offset: start as u32, line: self.line };
        self.token = Token { kind: Kind::End, text: "", quoted: false, position };
        self.offset = start;
    }

    /// Makes the token of `kind` at `start` the current one.
    #[inline(always)]
    fn read(&mut self, kind: Kind, start: usize) {
        let position = Position { offset: start as u32, line: self.line };
        self.token = Token { kind, text: "", quoted: false, position };
        let name = match kind {
            Kind::Mark(_) => return self.offset = start + 1,
            Kind::Word | Kind::String => start,
            _ => start + 1,
        };
        let (bytes, mut end) = (self.text.as_bytes(), name);
        while end < bytes.len() && IN_WORD[usize::from(bytes[end])] {
            end += 1;
        }
        self.offset = end;
        if end > name {
            self.token.text = self.text.get(name..end).unwrap_or_default();
        } else if bytes.get(name) == Some(&b'"') {
            self.quoted(name + 1);
        }
    }

    /// The digit between `before` and `after`, if just those follow the current token. They are
    /// then skipped with it, and count as `tokens`. This is for the most common phrases.
    #[inline(always)]
    pub fn eat_phrase<T>(
        &mut self,
        [before, after]: [&str; 2],
        tokens: u64,
        meaning: impl FnOnce(u8) -> Option<T>,
    ) -> Option<T> {
        let rest = self.text.as_bytes()[self.offset..].strip_prefix(before.as_bytes())?;
        let [digit @ b'0'..=b'9', rest @ ..] = rest else { return None };
        let next = rest.strip_prefix(after.as_bytes())?.first()?;
        (!IN_WORD[usize::from(*next)]).then_some(())?;
        let meant = meaning(digit - b'0')?;
        self.offset += before.len() + 1 + after.len();
        self.tokens += tokens;
        self.advance_past_operand();
        Some(meant)
    }

    /// Moves past the current token and the `mark` that must follow it.
    #[inline(always)]
    pub fn advance_through(&mut self, mark: u8) -> Result<()> {
        if self.text.as_bytes()[self.offset..].starts_with(&[b' ', mark]) {
            (self.offset, self.tokens) = (self.offset + 2, self.tokens + 1);
            self.advance();
            return Ok(());
        }
        self.advance();
        self.expect(mark)
    }

    /// As [`Self::advance`], with no call for the comma that follows most operands.
    #[inline(always)]
    pub fn advance_past_operand(&mut self) {
        if self.is_followed_by(b',') && self.tokens < limits::TOKENS.most {
            self.tokens += 1;
            self.read(Kind::Mark(b','), self.offset);
        } else {
            self.advance();
        }
    }

    #[inline]
    pub fn is_past_limit(&self) -> bool {
        self.tokens > limits::TOKENS.most
    }

    #[inline(never)]
    fn quoted(&mut self, start: usize) {
        let Token { kind, position, .. } = self.token;
        let (kind, text, end) = match memchr::memchr(b'"', &self.text.as_bytes()[start..]) {
            Some(length) => (kind, &self.text[start..][..length], start + length + 1),
            None => (Kind::Mark(b'"'), "", start),
        };
        self.count_lines(text);
        self.token = Token { kind, text, quoted: true, position };
        self.offset = end;
    }

    /// Where the comment `/* ... */` at `start` ends, if there is one.
    #[cold]
    fn block_comment(&mut self, start: usize) -> Option<usize> {
        let (comment, _) = self.text[start..].strip_prefix("/*")?.split_once("*/")?;
        self.count_lines(comment);
        Some(start + comment.len() + "/**/".len())
    }

    fn count_lines(&mut self, text: &str) {
        self.line += text.bytes().filter(|&byte| byte == b'\n').count() as u32;
    }

    fn end_of_line(&self, from: usize) -> usize {
        let rest = &self.text.as_bytes()[from..];
        from + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
    }

    /// Skips the bracket that is the current token and all up to its partner, making no tokens.
    pub fn skip_group(&mut self) -> Result<()> {
        self.skip_group_noting(|_, _| {})
    }

    /// The same, and tells `note` the digits after each `!` in the group, and where that is.
    pub fn skip_group_noting(&mut self, mut note: impl FnMut(&str, Position)) -> Result<()> {
        if !self.is_at_group() {
            return Err(self.expected("an opening bracket"));
        }
        let bytes = self.text.as_bytes();
        let (mut at, mut depth) = (self.offset, 1usize);
        let mut in_string = false;
        while depth > 0 {
            let filler = bytes[at..].iter().position(|&byte| ENDS_FILLER[usize::from(byte)]);
            at += filler.ok_or_else(|| self.error(Error::syntax("this bracket is not closed")))?;
            match bytes[at] {
                b'\n' => self.line += 1,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b';' => at = self.end_of_line(at) - 1,
                b'!' => {
                    let digits = bytes[at + 1..].iter().take_while(|byte| byte.is_ascii_digit());
                    let position = Position { offset: at as u32, line: self.line };
                    note(&self.text[at + 1..][..digits.count()], position);
                }
                b'(' | b'{' | b'[' => depth += 1,
                _ => depth -= 1,
            }
            at += 1;
        }
        self.offset = at;
        self.advance();
        Ok(())
    }

    #[inline]
    pub fn is_at_group(&self) -> bool {
        matches!(self.token.kind, Kind::Mark(b'(' | b'{' | b'['))
    }

    /// Skips the parentheses at the current token, if there are any.
    pub fn skip_arguments(&mut self) -> Result<()> {
        if self.is(b'(') { self.skip_group() } else { Ok(()) }
    }

    /// Gives the current token, and moves past it.
    #[inline]
    pub fn take(&mut self) -> Token<'t> {
        let token = self.token;
        self.advance();
        token
    }

    /// The current token if it is a word, and else nothing.
    #[inline]
    pub fn word(&self) -> &'t str {
        if self.token.kind == Kind::Word { self.token.text } else { "" }
    }

    /// Whether `byte` comes straight after the current token.
    #[inline]
    pub fn is_followed_by(&self, byte: u8) -> bool {
        self.text.as_bytes().get(self.offset) == Some(&byte)
    }

    #[inline]
    pub fn is(&self, mark: u8) -> bool {
        self.token.kind == Kind::Mark(mark)
    }

    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        self.advance_if(self.is(mark))
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.word() == word)
    }

    #[inline]
    fn advance_if(&mut self, found: bool) -> bool {
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(format_args!("`{}`", mark as char))) }
    }

    #[inline]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("`{word}`"))) }
    }

    /// Takes a token of `kind`, or says that `what` was expected.
    #[inline]
    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'t>> {
        if self.token.kind == kind { Ok(self.take()) } else { Err(self.expected(what)) }
    }

    /// Takes the word that `meaning` understands, or says that `what` was expected.
    #[inline]
    pub fn expect_meaning<T>(
        &mut self,
        what: &str,
        meaning: impl FnOnce(&'t str) -> Option<T>,
    ) -> Result<T> {
        let meant = meaning(self.word()).ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(meant)
    }

    pub fn number(&mut self) -> Result<u64> {
        self.expect_meaning("a whole number", |word| word.parse().ok())
    }

    /// Log2 of the alignment at the current token.
    pub fn alignment(&mut self) -> Result<u8> {
        self.expect_meaning("an alignment, which is a power of two up to 2^31", |word| {
            let bytes: u32 = word.parse().ok()?;
            bytes.is_power_of_two().then(|| bytes.ilog2() as u8)
        })
    }

    /// Places `error` at the current token.
    #[cold]
    pub fn error(&self, error: Error) -> Error {
        self.token.position.locate(self.text, error)
    }

    /// Refuses the feature that the current word names.
    #[cold]
    pub fn unsupported(&self, what: &str) -> Error {
        self.error(crate::unsupported(what, self.shown()))
    }

    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        self.error(Error::syntax(match self.token.kind {
            Kind::End => format!("expected {what}, found the end of the text"),
            _ => format!("expected {what}, found `{}`", self.shown()),
        }))
    }

    fn shown(&self) -> String {
        const MOST_CHARACTERS: usize = 60;
        let written = &self.text[self.token.position.offset as usize..self.offset];
        written.chars().take(MOST_CHARACTERS).flat_map(char::escape_debug).collect()
    }
}
