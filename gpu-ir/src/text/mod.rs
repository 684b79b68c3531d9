//! CLIF text, with the side table in comments that start with `;!`.

mod directive;
mod guard;
mod parse;
mod print;

pub use parse::parse;
pub use print::{print, print_function};
