//! `test error`: each `; error:` comment names part of the message of an error on its own line.

use crate::file::{Failure, TestFile};
use halfwave_isa_amdgpu::{Compiler, Options};
use halfwave_machine_code::Target;
use std::ops::Range;

/// An `; error:` comment.
struct Expectation<'a> {
    line: usize,
    text: &'a str,
    /// The lines without which the error is gone: its function, or else its own line.
    faulty: Range<usize>,
}

/// The compiler stops at its first error, so each faulty function is compiled without the others.
/// With none of them, the file must compile.
pub(crate) fn run(file: &TestFile, target: Target, options: Options) -> Vec<Failure> {
    let (mut expectations, mut has_any) = (Vec::new(), false);
    for section in &file.sections {
        for comment in file.comments(section) {
            let Some(text) = comment.text.strip_prefix("error:") else { continue };
            has_any = true;
            let line = comment.line;
            let faulty =
                if *section == file.sections[0] { line..line + 1 } else { section.clone() };
            if comment.is_for(target) {
                expectations.push(Expectation { line, text: text.trim(), faulty });
            }
        }
    }
    if !has_any {
        return vec![Failure::at(1, "the file has no `; error:` comment")];
    }
    let compile_keeping = |kept: Range<usize>| {
        let is_hidden = |number: usize| {
            !kept.contains(&number) && expectations.iter().any(|it| it.faulty.contains(&number))
        };
        let lines = (1..).zip(&file.lines);
        let lines: Vec<_> =
            lines.map(|(number, &line)| if is_hidden(number) { "" } else { line }).collect();
        Compiler::new(target, options).compile(file.language.read(&lines.join("\n"))?).map(drop)
    };
    let check = |&Expectation { line, text, ref faulty }: &Expectation| {
        let Err(error) = compile_keeping(faulty.clone()) else {
            return Some(Failure::at(line, format!("expected `{text}`, but it compiles")));
        };
        let is_here = error.location().is_some_and(|at| at.line as usize == line);
        (!is_here || !error.message().contains(text))
            .then(|| Failure::at(line, format!("expected `{text}` on this line, but got: {error}")))
    };
    let rest = compile_keeping(0..0).err().map(Failure::of);
    expectations.iter().filter_map(check).chain(rest).collect()
}
