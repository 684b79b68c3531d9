//! `test error`: each `; error:` comment names part of the message of an error on its own line.

use crate::file::{Failure, TestFile};
use halfwave_isa_amdgpu::{Compiler, Options};
use halfwave_machine_code::Target;

/// The compiler stops at its first error, so each faulty function is compiled without the others.
/// With none of them, the file must compile.
pub(crate) fn run(file: &TestFile, target: Target, options: Options) -> Vec<Failure> {
    let expectation = |section| {
        let comments = file.comments(section).filter(|comment| comment.is_for(target));
        comments.into_iter().find_map(|comment| {
            Some((section, comment.line, comment.text.strip_prefix("error:")?.trim()))
        })
    };
    let faulty: Vec<_> = file.sections.iter().filter_map(expectation).collect();
    let compile = |kept: Option<usize>| {
        // Before the first function, only the faulty line is left out.
        let hidden = |number: usize| {
            let hides = |section: &std::ops::Range<usize>, line| {
                if *section == file.sections[0] {
                    line == number
                } else {
                    section.contains(&number)
                }
            };
            faulty.iter().any(|&(section, line, _)| Some(line) != kept && hides(section, line))
        };
        let lines: Vec<_> = (1..)
            .zip(&file.lines)
            .map(|(number, &line)| if hidden(number) { "" } else { line })
            .collect();
        Compiler::new(target, options).compile(file.language.read(&lines.join("\n"))?).map(drop)
    };
    let check = |&(_, line, text): &(_, usize, &str)| match compile(Some(line)) {
        Err(error)
            if error.message().contains(text)
                && error.location().is_some_and(|at| at.line as usize == line) =>
        {
            None
        }
        Err(error) => {
            Some(Failure::at(line, format!("expected `{text}` on this line, but got: {error}")))
        }
        Ok(()) => Some(Failure::at(line, format!("expected `{text}`, but it compiles"))),
    };
    let mut failures: Vec<_> = faulty.iter().filter_map(check).collect();
    failures.extend(compile(None).err().map(Failure::of));
    if !file
        .sections
        .iter()
        .flat_map(|section| file.comments(section))
        .any(|comment| comment.text.starts_with("error:"))
    {
        failures.push(Failure::at(1, "the file has no `; error:` comment"));
    }
    failures
}
