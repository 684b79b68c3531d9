//! Inline assembly, with templates and constraints as LLVM IR writes them.

use crate::{Error, Limit, Result};

const TEMPLATE: Limit = Limit::new(1 << 16, "bytes of inline assembly", "split the statement");
const OPERANDS: Limit = Limit::new(64, "operands of inline assembly", "split the statement");

/// What `%gpu_asm` and `%gpu_asm_volatile` run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assembly {
    /// Instructions in the target's syntax, in which `$0`, `$1` and so on stand for the results and
    /// then the arguments.
    pub template: String,
    /// One for each of those, with commas between, as in `=v,v,s,0`.
    pub constraints: String,
}

/// Where an operand of inline assembly is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint<'a> {
    /// In any registers whose names start with this letter: `v`, `s` or `a`.
    Bank(char),
    /// In the registers that have this name.
    Register(&'a str),
    /// Where the result with this number is.
    Tied(usize),
    /// In the text, as a constant.
    Immediate,
}

/// The constraints of a statement.
#[derive(Clone, Debug, Default)]
pub struct Constraints<'a> {
    /// Those of its results.
    pub results: Vec<Constraint<'a>>,
    /// Those of its arguments.
    pub arguments: Vec<Constraint<'a>>,
    /// Whether `~{memory}` is among them.
    pub clobbers_memory: bool,
}

impl Assembly {
    /// Reads the constraints. No register is clobbered, as each that a template names is renamed.
    ///
    /// # Errors
    /// If one is not supported, or the statement is too large.
    pub fn parse_constraints(&self) -> Result<Constraints<'_>> {
        TEMPLATE.check(self.template.len() as u64)?;
        let mut all = Constraints::default();
        for text in self.constraints.split(',').filter(|text| !text.is_empty()) {
            let unsupported = || {
                Error::unsupported(format!("the constraint {text:?} is not supported"))
                    .with_help("use `v`, `s`, `a`, a register in braces, a result's number, or `n`")
            };
            if text.starts_with('~') {
                all.clobbers_memory |= text == "~{memory}";
            } else if let Some(result) = text.strip_prefix('=') {
                let is_register =
                    |it: &_| matches!(it, Constraint::Bank(_) | Constraint::Register(_));
                let constraint = Constraint::parse(result.trim_start_matches('&'));
                let constraint =
                    constraint.filter(|it| is_register(it) && all.arguments.is_empty());
                all.results.push(constraint.ok_or_else(unsupported)?);
            } else {
                let is_sound =
                    |it: &_| !matches!(*it, Constraint::Tied(n) if n >= all.results.len());
                all.arguments
                    .push(Constraint::parse(text).filter(is_sound).ok_or_else(unsupported)?);
            }
            OPERANDS.check((all.results.len() + all.arguments.len()) as u64)?;
        }
        Ok(all)
    }
}

impl<'a> Constraint<'a> {
    /// Whether it asks for scalar registers.
    pub fn is_scalar(self) -> bool {
        match self {
            Self::Bank(letter) => letter == 's',
            Self::Register(name) => name.starts_with('s') || name.starts_with("vcc"),
            Self::Tied(_) | Self::Immediate => false,
        }
    }

    /// Of several alternatives, the first register is taken.
    fn parse(text: &'a str) -> Option<Self> {
        if let Some(name) = text.strip_prefix('{') {
            return name.strip_suffix('}').map(Self::Register);
        } else if let Ok(result) = text.parse() {
            return Some(Self::Tied(result));
        }
        let bank = text.chars().find_map(|letter| match letter {
            'v' | 's' | 'a' => Some(letter),
            'r' => Some('s'),
            _ => None,
        });
        let is_immediate = matches!(text, "n" | "i" | "I" | "J" | "A" | "B" | "C" | "^DA" | "^DB");
        match text {
            "^VA" => Some(Self::Bank('v')),
            _ if text.starts_with('*') => None,
            _ => is_immediate.then_some(Self::Immediate).or(bank.map(Self::Bank)),
        }
    }
}
