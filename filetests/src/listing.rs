//! The text that a stage gives for one function, and the blocks of such text that a file stores.

use crate::file::{Failure, TestFile, Text};
use halfwave_gpu_ir::Module;
use halfwave_isa_amdgpu::{Compiler, Options, Step, Steps};
use halfwave_machine_code::Target;
use std::ops::Range;

/// What each line of a stored block starts with.
const MARGIN: &str = ";  ";

/// The text of all the functions of a file.
pub(crate) struct Listing {
    /// The line and the name of each function.
    functions: Vec<(usize, String)>,
    text: String,
    kind: Text,
}

impl Listing {
    pub fn new(
        module: &Module,
        kind: Text,
        target: Target,
        mut options: Options,
    ) -> Result<Self, Failure> {
        if let Text::After(step) = kind {
            options.print_after = Steps::NONE.with(step);
        }
        let mut compiler = Compiler::new(target, options);
        let text = match kind {
            Text::Of(stage) => compiler.dump(module.clone(), stage),
            Text::After(_) => compiler.compile(module.clone()).map(|_| compiler.take_printed()),
            Text::Assembly => compiler.compile(module.clone()).map(|compiled| compiled.assembly()),
        };
        let functions = module.functions.values().map(|it| (it.line as usize, it.name.clone()));
        Ok(Self { functions: functions.collect(), text: text.map_err(Failure::of)?, kind })
    }

    /// What `step` makes of a file of machine IR.
    pub fn of_machine_ir(
        file: &TestFile,
        step: Step,
        target: Target,
        options: Options,
    ) -> Result<Self, Failure> {
        let text = Compiler::new(target, options).run_step(file.text, Some(step));
        let named = |section: &Range<usize>| {
            Some((section.start, name_in(file.lines[section.start - 1].trim())?))
        };
        let functions = file.function_sections().iter().filter_map(named).collect();
        Ok(Self { functions, text: text.map_err(Failure::of)?, kind: Text::After(step) })
    }

    /// The lines of a section's function, but for blank ones; none if it was dropped.
    pub fn of(&self, section: &Range<usize>) -> Vec<&str> {
        let Some((_, name)) = self.functions.iter().find(|(line, _)| *line == section.start) else {
            return Vec::new();
        };
        let lines = self.text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        match self.kind {
            Text::Assembly => from_label(lines, name),
            _ => from_header(lines.filter(|line| !line.starts_with("; after ")), name),
        }
    }
}

/// A function's instructions in assembly.
fn from_label<'a>(lines: impl Iterator<Item = &'a str>, name: &str) -> Vec<&'a str> {
    let is_label =
        |line: &str| line.strip_suffix(':').is_some_and(|label| label.trim_matches('"') == name);
    let rest = lines.skip_while(|line| !is_label(line)).skip(1);
    rest.take_while(|line| !line.trim_start().starts_with(".size")).collect()
}

fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// The name in a function's header, which may have lost its punctuation.
fn name_in(header: &str) -> Option<String> {
    let name = header.strip_prefix("function ")?.split(['(', ' ', ':']).next()?;
    Some(plain(name.trim_matches(['%', '"'])))
}

/// A function in the text of a stage or a step.
fn from_header<'a>(lines: impl Iterator<Item = &'a str>, name: &str) -> Vec<&'a str> {
    let wanted = Some(plain(name));
    let mut rest = lines.skip_while(|line| name_in(line) != wanted);
    rest.next().into_iter().chain(rest.take_while(|line| name_in(line).is_none())).collect()
}

/// Text that a file stores in comments, under a line such as `; gfx900 output:`.
pub(crate) struct Stored<'a> {
    /// The numbers of its lines, the title included. It is empty if there is no such block, and
    /// then says where one would go.
    pub place: Range<usize>,
    pub lines: Vec<&'a str>,
    title: String,
}

impl<'a> Stored<'a> {
    pub fn find(file: &TestFile<'a>, section: &Range<usize>, target: Target, kind: &str) -> Self {
        let is_wide = target.wave != target.processor.default_wave;
        let title = format!("; {target}{} {kind}:", if is_wide { ":wavefrontsize64+" } else { "" });
        let mut rest = file.numbered(section).skip_while(|(_, line)| line.trim_end() != title);
        let Some((start, _)) = rest.next() else {
            // After the function and the comments that follow it directly.
            let from_end = file.numbered(section).skip_while(|(_, line)| line.trim_end() != "}");
            let last = from_end.take_while(|(_, line)| line.starts_with(['}', ';'])).last();
            let end = last.map_or(section.end, |(number, _)| number + 1);
            return Self { place: end..end, lines: Vec::new(), title };
        };
        let lines: Vec<_> =
            rest.map_while(|(_, line)| line.strip_prefix(MARGIN)).map(str::trim_end).collect();
        Self { place: start..start + 1 + lines.len(), lines, title }
    }

    /// The block's text if it held `lines`.
    pub fn with(&self, lines: &[&str]) -> Vec<String> {
        [self.title.clone()]
            .into_iter()
            .chain(lines.iter().map(|line| format!("{MARGIN}{line}")))
            .collect()
    }
}
