//! A function's instructions as lines of text, with labels at the targets of branches.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use super::Printer;
use crate::{Flow, Form, Inst, Target, offsets};

/// The code as assembly: one line for each instruction or VOPD pair, and one for each label.
pub fn listing(code: &[Inst], target: Target) -> String {
    Listing::new(code, target, ".L", []).to_string()
}

/// Code with its labels.
pub(crate) struct Listing<'a> {
    code: &'a [Inst],
    target: Target,
    /// The labels, by the index of the instruction that each precedes.
    pub labels: BTreeMap<usize, String>,
    /// What to print in place of a branch distance or a literal, by instruction.
    pub symbolic: BTreeMap<usize, String>,
    /// What to print on a line before an instruction.
    pub directives: BTreeMap<usize, String>,
}

impl<'a> Listing<'a> {
    /// Labels the targets of branches, and the instructions in `also`, counting from 0.
    pub fn new(
        code: &'a [Inst],
        target: Target,
        prefix: &str,
        also: impl IntoIterator<Item = usize>,
    ) -> Self {
        let offsets = offsets(code, target);
        let destination = |index: usize| {
            let offset = offsets[index + 1].checked_add_signed(code[index].mods.imm)?;
            let first = offsets.partition_point(|&other| other < offset);
            (offsets.get(first) == Some(&offset)).then_some((index, first))
        };
        let is_branch = |&index: &usize| {
            matches!(code[index].opcode.info().flow, Flow::Branch | Flow::ConditionalBranch)
        };
        let branches: Vec<_> = (0..code.len()).filter(is_branch).filter_map(destination).collect();
        let places = branches.iter().map(|&(_, to)| to).chain(also);
        let mut labels: BTreeMap<_, _> = places.map(|place| (place, String::new())).collect();
        labels
            .values_mut()
            .enumerate()
            .for_each(|(number, label)| *label = format!("{prefix}{number}"));
        let symbolic = branches.into_iter().map(|(from, to)| (from, labels[&to].clone())).collect();
        Self { code, target, labels, symbolic, directives: BTreeMap::new() }
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = |f: &mut fmt::Formatter<'_>, index| {
            self.labels.get(&index).map_or(Ok(()), |label| writeln!(f, "{label}:"))
        };
        for (index, inst) in self.code.iter().enumerate() {
            label(f, index)?;
            self.directives.get(&index).map_or(Ok(()), |text| writeln!(f, "    {text}"))?;
            let text = Printer {
                inst,
                target: self.target,
                symbolic: self.symbolic.get(&index).map(String::as_str),
            };
            match inst.form {
                Form::DualX => write!(f, "    {text} :: ")?,
                Form::DualY => writeln!(f, "{text}")?,
                _ => writeln!(f, "    {text}")?,
            }
        }
        label(f, self.code.len())
    }
}
