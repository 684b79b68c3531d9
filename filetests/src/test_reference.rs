//! `test reference`: no function does more work, or copies more, than llc's stored assembly for it.

use crate::file::{Failure, TestFile};
use crate::listing::{Listing, Stored};
use halfwave_machine_code::Target;

/// Something to count in assembly.
struct Measure {
    name: &'static str,
    count: fn(&str) -> usize,
}

const MEASURES: [Measure; 3] = [
    Measure { name: "instructions", count: |line| usize::from(!line.starts_with("s_delay_alu")) },
    Measure { name: "copies", count: |line| copies(line).count() },
    Measure {
        name: "16-bit copies",
        count: |line| copies(line).filter(|name| name.contains("b16")).count(),
    },
];

/// The mnemonic of each move or swap between VGPRs on a line, which may hold a VOPD pair.
fn copies(line: &str) -> impl Iterator<Item = &str> {
    line.split("::").filter_map(|inst| {
        let (mnemonic, operands) = inst.trim().split_once(' ')?;
        let moves =
            ["v_mov_b", "v_dual_mov_b", "v_swap_b"].iter().any(|name| mnemonic.starts_with(name));
        let plain = !mnemonic.ends_with("dpp") && !mnemonic.ends_with("sdwa");
        let source = operands.split(',').nth(1)?.trim().strip_prefix('v')?;
        (moves && plain && !source.starts_with("cc")).then_some(mnemonic)
    })
}

fn total(lines: &[&str], measure: &Measure) -> usize {
    let code = lines.iter().map(|line| line.split(';').next().unwrap_or_default().trim());
    code.filter(|line| !line.is_empty() && !line.starts_with('.') && !line.ends_with(':'))
        .map(measure.count)
        .sum()
}

pub(crate) fn run(file: &TestFile, listing: &Listing, target: Target) -> Vec<Failure> {
    let check = |section: &std::ops::Range<usize>| {
        let (theirs, ours) =
            (Stored::find(file, section, target, "llc").lines, listing.of(section));
        if theirs.is_empty() || ours.is_empty() {
            let missing = if ours.is_empty() {
                "is not in the output".into()
            } else {
                format!("has no `; {target} llc:` block")
            };
            return Some(Failure::at(section.start, format!("the function {missing}")));
        }
        let (measure, ours_total, theirs_total) = MEASURES
            .iter()
            .map(|measure| (measure.name, total(&ours, measure), total(&theirs, measure)))
            .find(|(_, ours, theirs)| ours > theirs)?;
        Some(Failure::at(
            section.start,
            format!("{ours_total} {measure}, where llc has {theirs_total}:\n{}", ours.join("\n")),
        ))
    };
    file.function_sections().iter().filter_map(check).collect()
}
