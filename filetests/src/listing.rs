//! The text that a stage gives for one function, and the blocks of such text that a file stores.

use crate::file::{Failure, TestFile};
use halfwave_gpu_ir::Module;
use halfwave_isa_amdgpu::{Compiler, Options, Stage};
use halfwave_machine_code::Target;
use std::ops::Range;

/// What each line of a stored block starts with.
const MARGIN: &str = ";  ";

/// The output of a stage for a whole module.
pub(crate) struct Listing<'a> {
    module: &'a Module,
    text: String,
    stage: Option<Stage>,
}

impl<'a> Listing<'a> {
    /// The text of `stage`, or else the assembly.
    pub fn new(
        module: &'a Module,
        stage: Option<Stage>,
        target: Target,
        options: Options,
    ) -> Result<Self, Failure> {
        let mut compiler = Compiler::new(target, options);
        let text = match stage {
            Some(stage) => compiler.dump(module.clone(), stage),
            None => compiler.compile(module.clone()).map(|compiled| compiled.assembly()),
        };
        Ok(Self { module, text: text.map_err(Failure::of)?, stage })
    }

    /// The lines of a section's function, but for blank ones; none if it was dropped.
    pub fn of(&self, section: &Range<usize>) -> Vec<&str> {
        let Some((_, function)) = TestFile::function(section, self.module) else {
            return Vec::new();
        };
        let lines = self.text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        match self.stage {
            Some(_) => from_header(lines, &function.name),
            None => from_label(lines, &function.name),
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

/// A function in the text of a stage, where its name may have lost its punctuation.
fn from_header<'a>(lines: impl Iterator<Item = &'a str>, name: &str) -> Vec<&'a str> {
    let plain = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let header = |line: &str| {
        let name = line.strip_prefix("function ")?.split(['(', ' ', ':']).next()?;
        Some(plain(name.trim_matches(['%', '"'])))
    };
    let wanted = Some(plain(name));
    let mut rest = lines.skip_while(|line| header(line) != wanted);
    rest.next().into_iter().chain(rest.take_while(|line| header(line).is_none())).collect()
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
        let title = format!("; {target} {kind}:");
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
