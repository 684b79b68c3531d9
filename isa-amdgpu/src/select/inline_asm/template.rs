//! Gives the operands of a template registers to go by, and writes those into its text.

use crate::mir::Bank;
use halfwave_gpu_ir::{Error, Result};
use halfwave_machine_code::{self as mc, Special, Target};
use std::fmt;
use std::ops::Range;

/// What `$N` stands for.
#[derive(Clone, Copy)]
pub(super) enum Binding {
    /// The first of this many registers.
    Registers(mc::Operand, u8),
    Constant(i64),
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use mc::Operand::{Agpr, Sgpr, Vgpr};
        match *self {
            Self::Constant(value) => write!(f, "{value}"),
            Self::Registers(register @ (Sgpr(first) | Vgpr(first) | Agpr(first)), count) => {
                let bank = Bank::of(register).ok_or(fmt::Error)?;
                match count {
                    1 => write!(f, "{bank}{first}"),
                    _ => write!(f, "{bank}[{first}:{}]", first + (count - 1)),
                }
            }
            Self::Registers(mc::Operand::M0, _) => f.write_str("m0"),
            Self::Registers(_, count) => f.write_str(if count == 1 { "vcc_lo" } else { "vcc" }),
        }
    }
}

pub(super) fn bank(letter: char) -> Option<Bank> {
    Bank::ALL.into_iter().find(|bank| bank.to_string().starts_with(letter))
}

/// The numbered registers that `text` starts with.
fn leading_registers(text: &str) -> Option<(Bank, Range<u32>)> {
    let (bank, rest) = (bank(text.chars().next()?)?, &text[1..]);
    let number = |text: &str| {
        let text = text.trim_start();
        let digits = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
        text[..digits].parse::<u8>().ok().map(u32::from)
    };
    let range = rest.strip_prefix('[').and_then(|rest| rest.split(']').next()).unwrap_or(rest);
    let first = number(range)?;
    let last = range.split_once(':').filter(|_| rest.starts_with('[')).and_then(|it| number(it.1));
    Some((bank, first..last.unwrap_or(first) + 1))
}

/// The registers that a constraint names in braces, for a value of `count` words.
pub(super) fn named(name: &str, count: u8) -> Option<Binding> {
    let first = match name {
        "vcc" | "vcc_lo" if count <= 2 => mc::Operand::Special(Special::VccLo),
        "m0" if count == 1 => mc::Operand::M0,
        _ => {
            let (bank, numbers) = leading_registers(name)?;
            u8::try_from(numbers.start + u32::from(count) - 1).ok()?;
            bank.register(numbers.start as u8)
        }
    };
    Some(Binding::Registers(first, count))
}

/// The registers that neither a statement's text nor an earlier operand has.
pub(super) struct FreeRegisters {
    target: Target,
    taken: Vec<(Bank, Range<u32>)>,
}

impl FreeRegisters {
    pub fn beside<'a>(texts: impl IntoIterator<Item = &'a str>, target: Target) -> Self {
        let words =
            texts.into_iter().flat_map(|text| text.char_indices().map(|(at, _)| &text[at..]));
        Self { target, taken: words.filter_map(leading_registers).collect() }
    }

    pub fn take(&mut self, bank: Bank, count: u8) -> Result<Binding> {
        let processor = self.target.processor;
        let end = match bank {
            Bank::Scalar => processor.sgprs,
            Bank::Vector => processor.vgprs,
            Bank::Accumulator => processor.agprs,
        };
        let size = u32::from(count);
        let is_free = |&first: &u32| {
            let overlaps = |(of, taken): &(Bank, Range<u32>)| {
                *of == bank && taken.start < first + size && first < taken.end
            };
            first + size <= end && !self.taken.iter().any(overlaps)
        };
        let first = (0..end).step_by(size.next_power_of_two().min(4) as usize).find(is_free);
        let first = first.ok_or_else(|| {
            Error::unsupported(format!(
                "{} has too few `{bank}` registers for these operands",
                self.target.name()
            ))
        })?;
        self.taken.push((bank, first..first + size));
        Ok(Binding::Registers(bank.register(first as u8), count))
    }
}

/// `template` with its operands filled in.
pub(super) fn fill(template: &str, bindings: &[Binding]) -> Result<String> {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        let (reference, after) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').unwrap_or(("", braced)),
            None => {
                after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len()))
            }
        };
        let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        text +=
            &match (number.parse().ok().and_then(|number: usize| bindings.get(number)), modifier) {
                (Some(&Binding::Constant(value)), "n") => value.wrapping_neg().to_string(),
                (Some(binding), "" | "c" | "r") => binding.to_string(),
                _ => {
                    let message =
                        format!("`${}` is no operand of the template", reference.escape_debug());
                    return Err(Error::invalid(message));
                }
            };
        rest = after;
    }
    Ok(text + rest)
}
