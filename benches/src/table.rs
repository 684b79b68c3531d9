//! The report of one target, as text.

use crate::counts::{Counts, Metric};
use crate::results::{File, Function, Run};
use crate::summary::{Summary, geometric_mean, mean_speedup};

const MISSING: &str = "-";
/// The measures that are listed for each function, beside the one that sorts them.
const LISTED: [Metric; 10] = [
    Metric::Work,
    Metric::LoopWork,
    Metric::Copies16,
    Metric::Copies,
    Metric::Shuffles,
    Metric::Vgprs,
    Metric::Occupancy,
    Metric::Scratch,
    Metric::Waits,
    Metric::Cycles,
];

pub fn report(run: &Run, target: &str, sort: Metric, rows: usize) -> String {
    let mut sections = vec![format!(
        "== {target}: {} functions in {} files\n",
        run.functions(target).count(),
        run.files(target).count()
    )];
    sections.extend([worst_functions(run, target, sort, rows), totals(run, target)]);
    sections.extend([times(run, target, rows), failures(run, target)]);
    sections.retain(|section| !section.is_empty());
    sections.join("\n") + "\n"
}

/// Rows under their heading, the first column flush left and the others flush right.
pub fn columns(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut all = vec![heading.iter().map(|&title| title.to_owned()).collect::<Vec<_>>()];
    all.extend(rows);
    if all.len() == 1 {
        return String::new();
    }
    let widest =
        |column: usize| all.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..heading.len()).map(widest).collect();
    let line = |row: &Vec<String>| {
        let rest =
            row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:>width$}"));
        format!("{:<width$}{}\n", row[0], rest.collect::<String>(), width = widths[0])
    };
    all.iter().map(line).collect()
}

fn cell(value: Option<impl ToString>) -> String {
    value.map_or(MISSING.into(), |value| value.to_string())
}

fn ratio(ratio: Option<f64>) -> String {
    cell(ratio.map(|ratio| format!("{ratio:.3}")))
}

fn worst_functions(run: &Run, target: &str, sort: Metric, rows: usize) -> String {
    // Without llc's figure, the largest is the worst.
    let badness = |function: &Function| {
        let [ours, llc] =
            [&function.ours, &function.llc].map(|counts| counts.get(&sort).copied().unwrap_or(0));
        sort.loss(ours, llc) as f64 / (llc + 1) as f64
    };
    let compared = run.functions(target).any(|function| !function.llc.is_empty());
    let mut functions: Vec<(&File, &Function)> = run
        .files(target)
        .flat_map(|file| file.functions.iter().map(move |function| (file, function)))
        .filter(|(_, function)| !compared || function.llc.contains_key(&sort))
        .collect();
    functions.sort_by(|a, b| badness(b.1).total_cmp(&badness(a.1)));
    let is_known = |metric: &Metric| functions.iter().any(|it| it.1.ours.contains_key(metric));
    let metrics: Vec<_> = LISTED
        .into_iter()
        .filter(is_known)
        .chain((!LISTED.contains(&sort)).then_some(sort))
        .collect();
    let titles = metrics.iter().map(|metric| metric.title());
    let corner = format!("{} / no hints / halfwave", run.peer);
    let heading: Vec<_> = [corner.as_str()].into_iter().chain(titles).collect();
    let row = |&(file, function): &(&File, &Function)| {
        let name = match file.functions.len() {
            1 if file.name == function.name => file.name.clone(),
            _ => format!("{} {}", file.name, function.name.escape_debug()),
        };
        let three = |metric: &Metric| {
            let count = |counts: &Counts| cell(counts.get(metric));
            [&function.llc, &function.without_hints, &function.ours].map(count).join("/")
        };
        [name].into_iter().chain(metrics.iter().map(three)).collect()
    };
    columns(&heading, functions.iter().take(rows).map(row))
}

fn totals(run: &Run, target: &str) -> String {
    let summaries =
        Metric::all().map(|metric| (metric, Summary::new(run.functions(target), metric)));
    let present = summaries.filter(|(_, summary)| summary.ours + summary.llc.unwrap_or(0) > 0);
    let rows = present.map(|(metric, summary)| {
        let no_worse = 100.0 * (1.0 - summary.worse as f64 / summary.functions as f64);
        vec![
            metric.title().into(),
            cell(summary.llc),
            summary.without_hints.to_string(),
            summary.ours.to_string(),
            ratio((summary.ours > 0).then(|| summary.without_hints as f64 / summary.ours as f64)),
            ratio(summary.ratio()),
            ratio(summary.mean_ratio),
            ratio(summary.least_ratio),
            cell(summary.llc.map(|_| format!("{no_worse:.1}%"))),
            cell(summary.llc.map(|_| summary.worse)),
        ]
    });
    columns(
        &[
            "total",
            &run.peer,
            "no hints",
            "halfwave",
            "hints' gain",
            &format!("{}/halfwave", run.peer),
            "geomean",
            "least",
            "no worse",
            "worse",
        ],
        rows,
    )
}

fn times(run: &Run, target: &str, rows: usize) -> String {
    let mut files: Vec<_> = run.files(target).filter(|file| file.seconds.is_some()).collect();
    let slowness = |file: &File| file.seconds.unwrap_or(0.0) / file.llc_seconds.unwrap_or(1.0);
    files.sort_by(|a, b| slowness(b).total_cmp(&slowness(a)));
    let row = |name: &str, llc: Option<f64>, ours: Option<f64>, speedup: Option<f64>| {
        let milliseconds =
            |seconds: Option<f64>| cell(seconds.map(|seconds| format!("{:.3}", 1e3 * seconds)));
        vec![
            name.into(),
            milliseconds(llc),
            milliseconds(ours),
            cell(speedup.map(|ratio| format!("{ratio:.1}"))),
        ]
    };
    let mean = (!files.is_empty()).then(|| {
        row(
            "geometric mean",
            geometric_mean(files.iter().filter_map(|file| file.llc_seconds)),
            geometric_mean(files.iter().filter_map(|file| file.seconds)),
            mean_speedup(run, target),
        )
    });
    let slowest = files
        .iter()
        .take(rows)
        .map(|file| row(&file.name, file.llc_seconds, file.seconds, file.speedup()));
    columns(&["compile time", "llc ms", "halfwave ms", "llc/halfwave"], slowest.chain(mean))
}

fn failures(run: &Run, target: &str) -> String {
    let lines = run.files(target).flat_map(|file| {
        let line = |label: &str, error: &Option<String>| {
            error.as_ref().map(|error| format!("{label} {}: {error}\n", file.name))
        };
        [
            line("FAILED", &file.error),
            line(&format!("no {} figures for", run.peer), &file.llc_error),
        ]
    });
    lines.flatten().collect()
}
