//! Compares a run with a saved one. Times are left out, since they do not repeat.

use std::collections::HashMap;
use std::fmt;

use crate::counts::{Counts, Metric};
use crate::results::Run;
use crate::table::columns;

/// The totals that must not get worse. The others are means to these ends.
const GUARDED: [Metric; 10] = [
    Metric::Work,
    Metric::LoopWork,
    Metric::Copies16,
    Metric::Copies,
    Metric::LoopCopies,
    Metric::Shuffles,
    Metric::Vgprs,
    Metric::Occupancy,
    Metric::Scratch,
    Metric::Cycles,
];

/// A total over the functions of one target that are in both runs.
struct Total {
    target: String,
    metric: Metric,
    before: u64,
    now: u64,
    /// The function that lost most.
    culprit: Option<(i64, String)>,
}

impl Total {
    fn regressed(&self) -> bool {
        GUARDED.contains(&self.metric) && self.metric.loss(self.now, self.before) > 0
    }
}

pub struct Comparison {
    totals: Vec<Total>,
    /// How many functions are in both runs.
    shared: usize,
}

impl Comparison {
    pub fn new(saved: &Run, run: &Run) -> Self {
        let mut comparison = Self { totals: Vec::new(), shared: 0 };
        for target in run.targets() {
            let before: HashMap<_, _> = by_name(saved, target).collect();
            let shared: Vec<_> = by_name(run, target)
                .filter_map(|(name, now)| Some((name, *before.get(&name)?, now)))
                .collect();
            comparison.shared += shared.len();
            for metric in Metric::all().filter(|&metric| run.agrees_on(saved, metric)) {
                let mut total =
                    Total { target: target.into(), metric, before: 0, now: 0, culprit: None };
                for ((file, function), before, now) in &shared {
                    let Some((&before, &now)) = before.get(&metric).zip(now.get(&metric)) else {
                        continue;
                    };
                    total.before += before;
                    total.now += now;
                    let loss = metric.loss(now, before);
                    if loss > total.culprit.as_ref().map_or(0, |culprit| culprit.0) {
                        total.culprit = Some((
                            loss,
                            format!("{file} {}: {before} to {now}", function.escape_debug()),
                        ));
                    }
                }
                comparison.totals.push(total);
            }
        }
        comparison
    }

    pub fn passed(&self) -> bool {
        self.shared > 0 && !self.totals.iter().any(Total::regressed)
    }
}

fn by_name<'a>(
    run: &'a Run,
    target: &'a str,
) -> impl Iterator<Item = ((&'a str, &'a str), &'a Counts)> {
    run.files(target).flat_map(|file| {
        file.functions.iter().map(|f| ((file.name.as_str(), f.name.as_str()), &f.ours))
    })
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.totals.iter().filter(|total| total.before != total.now).map(|total| {
            vec![
                format!("{} {}", total.target, total.metric.title()),
                total.before.to_string(),
                total.now.to_string(),
                if total.regressed() { "WORSE" } else { "" }.into(),
                total.culprit.as_ref().map(|culprit| culprit.1.clone()).unwrap_or_default(),
            ]
        });
        f.write_str(&columns(&["changed", "before", "now", "", "largest loss"], rows))?;
        match self.shared {
            0 => writeln!(f, "the baseline has none of these functions"),
            n if self.passed() => writeln!(f, "no worse than the baseline over {n} functions"),
            n => writeln!(f, "worse than the baseline over {n} functions"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::{File, Function};

    fn run(name: &str, metric: Metric, count: u64) -> Run {
        let function =
            Function { name: name.into(), ours: [(metric, count)].into(), ..Function::default() };
        let mut run = Run::new("llc");
        run.files.push(File { functions: vec![function], ..File::default() });
        serde_json::from_str(&run.to_json().unwrap()).unwrap()
    }

    #[test]
    fn more_work_or_less_occupancy_fails() {
        let passes = |metric, before, now| {
            Comparison::new(&run("f", metric, before), &run("f", metric, now)).passed()
        };
        assert!(
            passes(Metric::Work, 10, 10)
                && passes(Metric::Work, 10, 9)
                && !passes(Metric::Work, 10, 11)
        );
        assert!(passes(Metric::Occupancy, 8, 10) && !passes(Metric::Occupancy, 8, 7));
    }

    #[test]
    fn the_first_format_is_compared_but_for_its_cycles() {
        let text = r#"{"files": [{"name": "", "target": "", "functions": [
            {"name": "f", "ours": {"work": 10, "cycles": 10}, "without_hints": {}}]}]}"#;
        let saved: Run = serde_json::from_str(text).unwrap();
        assert!(Comparison::new(&saved, &run("f", Metric::Cycles, 11)).passed());
        assert!(!Comparison::new(&saved, &run("f", Metric::Work, 11)).passed());
    }

    #[test]
    fn a_baseline_for_other_functions_fails() {
        assert!(!Comparison::new(&run("f", Metric::Work, 1), &run("g", Metric::Work, 1)).passed());
    }
}
