//! The tests of a stage's text: by filecheck's directives, or line for line.

use crate::file::{BOM, Failure, TestFile};
use crate::listing::{Listing, Stored};
use diffy::DiffOptions;
use filecheck::{CheckerBuilder, NO_VARIABLES};
use halfwave_machine_code::Target;
use std::ops::Range;

/// New text for some lines of a file.
pub(crate) type Rewrite = (Range<usize>, Vec<String>);

/// Matches each function's text with the directives under it and those before the first function.
pub(crate) fn filecheck(file: &TestFile, listing: &Listing, target: Target) -> Vec<Failure> {
    let mut directives = 0;
    let check = |section: &Range<usize>| {
        let mut builder = CheckerBuilder::new();
        let comments = file.comments(&file.sections[0]).chain(file.comments(section));
        for comment in comments.filter(|comment| comment.is_for(target)) {
            let is_directive = builder.directive(comment.text);
            directives += usize::from(is_directive.map_err(|e| Failure::at(comment.line, e))?);
        }
        let (checker, lines) = (builder.finish(), listing.of(section));
        let message = match checker.explain(&(lines.join("\n") + "\n"), NO_VARIABLES) {
            _ if lines.is_empty() && !checker.is_empty() => {
                "the function is not in the output".into()
            }
            Ok((true, _)) => return Ok(()),
            Ok((false, explanation)) => format!("filecheck fails:\n{explanation}"),
            Err(error) => error.to_string(),
        };
        Err(Failure::at(section.start, message))
    };
    let outcomes = file.function_sections().iter().map(check);
    let mut failures: Vec<_> = outcomes.filter_map(Result::err).collect();
    if directives == 0 {
        failures.push(Failure::at(1, "the file has no filecheck directive for this target"));
    }
    failures
}

/// For each function whose stored text differs, the failure and the rewrite that would mend it.
pub(crate) fn precise(
    file: &TestFile,
    listing: &Listing,
    target: Target,
) -> Vec<(Failure, Rewrite)> {
    let difference = |section: &Range<usize>| {
        let (stored, actual) = (Stored::find(file, section, target, "output"), listing.of(section));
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
    file.function_sections().iter().filter_map(difference).collect()
}

/// The file's text after the rewrites, which do not overlap.
pub(crate) fn rewritten(file: &TestFile, mut rewrites: Vec<Rewrite>) -> String {
    let mut lines: Vec<_> = file.lines.iter().map(|&line| line.to_owned()).collect();
    rewrites.sort_by_key(|(place, _)| place.start);
    for (place, new) in rewrites.into_iter().rev() {
        lines.splice(place.start - 1..place.end - 1, new);
    }
    let ending = if file.text.contains("\r\n") { "\r\n" } else { "\n" };
    let start = if file.text.starts_with(BOM) { BOM } else { "" };
    [start, &lines.join(ending), ending].concat()
}
