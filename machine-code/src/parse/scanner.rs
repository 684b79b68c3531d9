//! The words, numbers and integer expressions of one statement.

use super::{AssemblyError, Parsed, error};

const MAX_NESTING: usize = 32;

type Operator = (&'static str, fn(i64, i64) -> Option<i64>);

/// The binary operators, loosest first, as in the GNU assembler.
const OPERATORS: [&[Operator]; 3] = [
    &[("+", |a, b| Some(a.wrapping_add(b))), ("-", |a, b| Some(a.wrapping_sub(b)))],
    &[("|", |a, b| Some(a | b)), ("&", |a, b| Some(a & b)), ("^", |a, b| Some(a ^ b))],
    &[
        ("*", |a, b| Some(a.wrapping_mul(b))),
        ("/", i64::checked_div),
        ("%", i64::checked_rem),
        ("<<", |a, b| a.checked_shl(b.try_into().ok()?)),
        (">>", |a, b| Some(a.cast_unsigned().checked_shr(b.try_into().ok()?)?.cast_signed())),
    ],
];

/// A place in a statement. A copy of it looks ahead.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    /// What is left, with no space at its start.
    rest: &'a str,
    /// The offset of the statement's end in the whole text.
    end: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(statement: &'a str, offset: usize) -> Self {
        Self { rest: statement.trim_start(), end: offset + statement.len() }
    }

    pub fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn expected(&self, what: &str) -> AssemblyError {
        error(self.offset(), format!("expected {what}"))
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start();
        taken
    }

    pub fn eat(&mut self, mark: &str) -> bool {
        let found = self.rest.starts_with(mark);
        if found {
            self.take(mark.len());
        }
        found
    }

    pub fn expect(&mut self, mark: &str) -> Parsed {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// Takes `name(`, if that comes next.
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.word() == Some(name) && ahead.eat("(");
        if found {
            *self = ahead;
        }
        found
    }

    /// Takes a run of letters, digits, underscores and dots.
    fn token(&mut self) -> &'a str {
        let ends = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.';
        self.take(self.rest.find(ends).unwrap_or(self.rest.len()))
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let starts = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '.';
        self.rest.starts_with(starts).then(|| self.token())
    }

    /// Takes a float, with its sign, if one comes next.
    pub fn float(&mut self) -> Option<f64> {
        let mut ahead = *self;
        let sign = if ahead.eat("-") { -1.0 } else { 1.0 };
        let text = ahead.rest;
        let mut length = ahead.token().len();
        if text[..length].ends_with(['e', 'E']) && text[length..].starts_with(['+', '-']) {
            length += 1 + text[length + 1..].bytes().take_while(u8::is_ascii_digit).count();
        }
        let number = &text[..length];
        let is_float = number.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            && number.contains(['.', 'e', 'E']);
        let value: f64 = number.parse().ok().filter(|_| is_float)?;
        self.rest = text[length..].trim_start();
        Some(sign * value)
    }

    pub fn expression(&mut self) -> Parsed<i64> {
        self.binary(0, 0)
    }

    /// An expression with no binary operator outside parentheses.
    pub fn term(&mut self) -> Parsed<i64> {
        self.unary(0)
    }

    /// An expression whose value lies between `least` and `most`.
    pub fn bounded(&mut self, least: u8, most: u8) -> Parsed<u8> {
        let wrong = self.expected(&format!("a number from {least} to {most}"));
        u8::try_from(self.expression()?)
            .ok()
            .filter(|value| (least..=most).contains(value))
            .ok_or(wrong)
    }

    fn binary(&mut self, level: usize, depth: usize) -> Parsed<i64> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary(depth) };
        let mut value = self.binary(level + 1, depth)?;
        while let Some((mark, apply)) = operators.iter().find(|(mark, _)| self.eat(mark)) {
            let offset = self.offset();
            value = apply(value, self.binary(level + 1, depth)?)
                .ok_or_else(|| error(offset, format!("`{mark}` cannot take this value")))?;
        }
        Ok(value)
    }

    fn unary(&mut self, depth: usize) -> Parsed<i64> {
        if depth > MAX_NESTING {
            Err(error(self.offset(), format!("the expression is nested over {MAX_NESTING} deep")))
        } else if self.eat("-") {
            Ok(self.unary(depth + 1)?.wrapping_neg())
        } else if self.eat("~") {
            Ok(!self.unary(depth + 1)?)
        } else if self.eat("(") {
            let value = self.binary(0, depth + 1)?;
            self.expect(")").map(|()| value)
        } else {
            self.integer()
        }
    }

    fn integer(&mut self) -> Parsed<i64> {
        let start = *self;
        let (digits, radix) = match self.token().as_bytes() {
            [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
            [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
            digits @ [b'0', ..] => (digits, 8),
            digits => (digits, 10),
        };
        let value =
            str::from_utf8(digits).ok().and_then(|digits| u64::from_str_radix(digits, radix).ok());
        value.map(u64::cast_signed).ok_or_else(|| start.expected("an integer of up to 64 bits"))
    }
}
