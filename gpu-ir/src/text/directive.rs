//! The words of a directive: `word`, `key=value` and `key="any text"`.

use crate::{Error, Result};

/// One word of a directive.
pub(super) struct Word<'a> {
    pub key: &'a str,
    value: Option<&'a str>,
}

/// The words of `comment`, if it is a directive.
pub(super) fn words(comment: &str) -> Option<impl Iterator<Item = Word<'_>>> {
    // Quoted text escapes its spaces and semicolons, so no word holds one.
    let text = comment.strip_prefix(";!")?.split(';').next()?;
    Some(text.split_whitespace().map(|word| match word.split_once('=') {
        Some((key, value)) => Word { key, value: Some(value) },
        None => Word { key: word, value: None },
    }))
}

/// `text` in quotes, with each byte that is not plain written as `\XX`.
pub(super) fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | ';' => format!("\\{:02x}", c as u8),
        _ if c.is_control() || c.is_whitespace() => {
            c.to_string().bytes().map(|byte| format!("\\{byte:02x}")).collect()
        }
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn hex_byte(digits: &str) -> Option<u8> {
    u8::from_str_radix(digits, 16).ok()
}

impl<'a> Word<'a> {
    pub fn unknown(&self) -> Error {
        Error::syntax(format!("`{}` is not known in this directive", self.key))
    }

    fn expected(&self, what: &str) -> Error {
        Error::syntax(format!("`{}=` takes {what}", self.key))
    }

    pub fn is_bare(&self) -> bool {
        self.value.is_none()
    }

    /// The value as `parse` reads it, or an error that says it should be `what`.
    pub fn value<T>(&self, what: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.value.and_then(parse).ok_or_else(|| self.expected(what))
    }

    pub fn number(&self) -> Result<u32> {
        self.value("a whole number", |value| value.parse().ok())
    }

    pub fn alignment(&self) -> Result<u32> {
        self.value("a power of two", |value| {
            value.parse().ok().filter(|n: &u32| n.is_power_of_two())
        })
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.value("pairs of hex digits", |value| {
            (0..value.len()).step_by(2).map(|at| hex_byte(value.get(at..at + 2)?)).collect()
        })
    }

    pub fn text(&self) -> Result<String> {
        self.value("text in quotes, with a space written as \\20", |value| {
            let mut pieces = value.strip_prefix('"')?.strip_suffix('"')?.split('\\');
            let mut bytes = pieces.next()?.as_bytes().to_vec();
            for piece in pieces {
                let (digits, rest) = piece.split_at_checked(2)?;
                bytes.push(hex_byte(digits)?);
                bytes.extend(rest.bytes());
            }
            String::from_utf8(bytes).ok()
        })
    }
}
