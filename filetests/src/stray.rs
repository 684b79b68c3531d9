//! Finds comments that look like checks but that no test of the file would make.

use crate::file::{Command, Comment, Failure, Matching, Mode, TestFile};
use halfwave_machine_code::Target;

/// Comments that start with one of `keywords`, and the `test` lines that read them.
struct Family {
    keywords: &'static [&'static str],
    is_read_by: fn(Mode) -> bool,
    readers: &'static str,
}

const FAMILIES: [Family; 3] = [
    Family {
        keywords: &["run", "compare", "dispatch"],
        is_read_by: |mode| matches!(mode, Mode::Run | Mode::Interpret),
        readers: "`test run` or `test interpret`",
    },
    Family {
        keywords: &["check", "sameln", "nextln", "unordered", "not", "regex"],
        is_read_by: |mode| matches!(mode, Mode::Output(_, Matching::Filecheck)),
        readers: "a test of text without `precise-output`",
    },
    Family {
        keywords: &["error"],
        is_read_by: |mode| mode == Mode::Error,
        readers: "`test error`",
    },
];

fn family(keyword: &str) -> Option<&'static Family> {
    FAMILIES.iter().find(|family| family.keywords.contains(&keyword))
}

pub(crate) fn find(file: &TestFile, commands: &[Command], targets: &[Target]) -> Vec<Failure> {
    let comments = file.sections.iter().flat_map(|section| file.comments(section));
    let failure =
        |comment: Comment| Some(Failure::at(comment.line, why_unread(comment, commands, targets)?));
    comments.filter_map(failure).collect()
}

fn why_unread(comment: Comment, commands: &[Command], targets: &[Target]) -> Option<String> {
    if let Some((keyword, _)) = comment.text.split_once(" %")
        && family(keyword).is_some()
    {
        return Some(format!("`{keyword}` needs a colon after it"));
    }
    let (keyword, rest) = comment.text.split_once(':')?;
    let Some(Family { is_read_by, readers, .. }) = family(keyword) else {
        let is_prefix = !keyword.contains(' ') && family(rest.trim().split_once(':')?.0).is_some();
        return is_prefix.then(|| format!("`{keyword}` is not a list of processors"));
    };
    if !commands.iter().any(|command| is_read_by(command.mode)) {
        Some(format!("`{keyword}:` needs {readers}"))
    } else if !targets.iter().any(|&target| comment.is_for(target)) {
        Some(format!("the file has no target among {}", comment.targets?))
    } else {
        None
    }
}
