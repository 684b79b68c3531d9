//! The tests of a stage's text: by filecheck's directives, or line for line.

use crate::file::{Failure, TestFile};
use crate::listing::{Listing, Stored};
use diffy::DiffOptions;
use filecheck::{CheckerBuilder, NO_VARIABLES};
use halfwave_gpu_ir::Module;
use halfwave_machine_code::Target;
use std::ops::Range;

/// New text for some lines of a file.
pub(crate) type Rewrite = (Range<usize>, Vec<String>);

/// Matches each function's text with the directives under it and those before the first function.
pub(crate) fn filecheck(
    file: &TestFile,
    module: &Module,
    listing: &Listing,
    target: Target,
) -> Vec<Failure> {
    let mut directives = 0;
    let check = |(section, function)| {
        let mut builder = CheckerBuilder::new();
        let comments = file.comments(&file.sections[0]).chain(file.comments(section));
        for comment in comments.filter(|comment| comment.is_for(target)) {
            directives += usize::from(
                builder
                    .directive(comment.text)
                    .map_err(|error| Failure::at(comment.line, error))?,
            );
        }
        let (checker, text) = (builder.finish(), listing.of(function).join("\n") + "\n");
        match checker
            .explain(&text, NO_VARIABLES)
            .map_err(|error| Failure::at(section.start, error))?
        {
            (true, _) if !text.trim().is_empty() || checker.is_empty() => Ok(()),
            (true, _) => Err(Failure::at(section.start, "the function is not in the output")),
            (false, explanation) => {
                Err(Failure::at(section.start, format!("filecheck fails:\n{explanation}")))
            }
        }
    };
    let mut failures: Vec<_> = file.functions(module).map(check).filter_map(Result::err).collect();
    if directives == 0 {
        failures.push(Failure::at(1, "the file has no filecheck directive for this target"));
    }
    failures
}

/// For each function whose stored text differs, the failure and the rewrite that would mend it.
pub(crate) fn precise(
    file: &TestFile,
    module: &Module,
    listing: &Listing,
    target: Target,
) -> Vec<(Failure, Rewrite)> {
    let difference = |(section, function): (&Range<usize>, _)| {
        let (stored, actual) =
            (Stored::find(file, section, target, "output"), listing.of(function));
        (stored.lines != actual).then(|| {
            let [old, new] = [&stored.lines, &actual]
                .map(|lines| lines.iter().map(|line| format!("{line}\n")).collect::<String>());
            let diff = DiffOptions::new()
                .set_original_filename("expected")
                .set_modified_filename("actual")
                .create_patch(&old, &new);
            let message = format!("the output differs; if it is right, bless the file\n{diff}");
            (Failure::at(section.start, message), (stored.place.clone(), stored.with(&actual)))
        })
    };
    file.functions(module).filter_map(difference).collect()
}

/// The file's text after the rewrites, which do not overlap.
pub(crate) fn rewritten(file: &TestFile, mut rewrites: Vec<Rewrite>) -> String {
    let mut lines: Vec<_> = file.lines.iter().map(|&line| line.to_owned()).collect();
    rewrites.sort_by_key(|(place, _)| place.start);
    for (place, new) in rewrites.into_iter().rev() {
        lines.splice(place.start - 1..place.end - 1, new);
    }
    let ending = if file.text.contains("\r\n") { "\r\n" } else { "\n" };
    lines.join(ending) + ending
}
