//! The text form of machine IR, which `docs/machine-ir.md` describes.

mod attributes;
mod parse;
mod print;

pub(crate) use parse::{Parsed, parse};

use std::fmt::Debug;

/// The name of a variant in snake case.
fn keyword(variant: impl Debug) -> String {
    let mut word = String::new();
    for c in format!("{variant:?}").chars() {
        word.extend((c.is_ascii_uppercase() && !word.is_empty()).then_some('_'));
        word.push(c.to_ascii_lowercase());
    }
    word
}

/// The one of `variants` that has this [`keyword`].
fn variant<T: Copy + Debug>(variants: impl IntoIterator<Item = T>, word: &str) -> Option<T> {
    variants.into_iter().find(|&variant| keyword(variant) == word)
}
