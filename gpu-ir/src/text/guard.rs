//! Refuses text that would make Cranelift's reader panic, run out of memory or skip code.

use crate::{Error, Result, limits};

/// How many numbers of values, blocks and other entities a file may leave unused.
const SKIPPED_NUMBER_LIMIT: u64 = 5_000_000;

/// `line` without its comment.
pub(super) fn code(line: &str) -> &str {
    line.split(';').next().unwrap_or(line)
}

/// The reader allocates every entity up to the highest number that a function names, so a few
/// lines could take gigabytes.
pub(super) fn refuse_huge_numbers(text: &str) -> Result<()> {
    const ENTITIES: [&str; 10] =
        ["v", "block", "ss", "dss", "dt", "gv", "sig", "fn", "const", "region"];
    let mut allowance = SKIPPED_NUMBER_LIMIT + text.len() as u64;
    let mut highest = [0; ENTITIES.len()];
    for (line, number) in text.lines().zip(1..) {
        for word in code(line).split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '%') {
            if word == "function" {
                highest.fill(0);
            }
            let (prefix, digits) =
                word.split_at(word.trim_end_matches(|c: char| c.is_ascii_digit()).len());
            let Ok(named) = digits.parse::<u64>() else { continue };
            let Some(kind) = ENTITIES.iter().position(|&entity| entity == prefix) else { continue };
            let refusal = || {
                Error::limit(format!(
                    "`{word}` passes the limit of {SKIPPED_NUMBER_LIMIT} unused numbers"
                ))
                .with_help("number values and blocks from 0")
                .at_line(number)
            };
            allowance =
                allowance.checked_sub(named.saturating_sub(highest[kind])).ok_or_else(refusal)?;
            highest[kind] = highest[kind].max(named);
        }
    }
    Ok(())
}

/// The reader panics on a block with more parameters than Cranelift can number.
pub(super) fn refuse_long_lists(text: &str) -> Result<()> {
    let mut values = None;
    for (line, number) in text.lines().zip(1..) {
        for byte in code(line).bytes() {
            match (byte, &mut values) {
                (b'(', _) => values = Some(1),
                (b')', _) => values = None,
                (b',', Some(count)) => {
                    *count += 1;
                    limits::check_words(*count).map_err(|error| error.at_line(number))?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// The reader ends a comment only at LF, so after a lone CR it would take code for more comment.
pub(super) fn refuse_lone_returns(text: &str) -> Result<()> {
    match text.lines().zip(1..).find(|(line, _)| line.trim_end().contains('\r')) {
        Some((_, number)) => Err(Error::syntax("a line ends in a lone CR")
            .with_help("save the file with LF or CRLF line ends")
            .at_line(number)),
        None => Ok(()),
    }
}
