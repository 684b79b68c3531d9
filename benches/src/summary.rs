//! Totals and means over the functions of one target. Every ratio is llc's figure over halfwave's.

use crate::counts::Metric;
use crate::results::{File, Function, Run};

/// One measure, over the functions that both compilers have it for, or over all if llc has none.
#[derive(Debug, PartialEq)]
pub struct Summary {
    pub functions: usize,
    pub llc: Option<u64>,
    pub without_hints: u64,
    pub ours: u64,
    /// The geometric mean of the ratios, unless some function's count is zero.
    pub mean_ratio: Option<f64>,
    /// The lowest ratio, under the same condition.
    pub least_ratio: Option<f64>,
    /// How many functions are worse than llc's.
    pub worse: usize,
}

impl Summary {
    pub fn new<'a>(functions: impl Iterator<Item = &'a Function> + Clone, metric: Metric) -> Self {
        let compared = functions.clone().any(|function| function.llc.contains_key(&metric));
        let counts: Vec<[u64; 3]> = functions
            .filter(|function| function.ours.contains_key(&metric))
            .filter(|function| !compared || function.llc.contains_key(&metric))
            .map(|f| {
                [&f.llc, &f.without_hints, &f.ours]
                    .map(|counts| counts.get(&metric).copied().unwrap_or(0))
            })
            .collect();
        let [llc, without_hints, ours] =
            [0, 1, 2].map(|column| counts.iter().map(|row| row[column]).sum());
        let ratios = counts.iter().map(|&[llc, _, ours]| llc as f64 / ours as f64);
        let mean_ratio = geometric_mean(ratios.clone());
        Self {
            functions: counts.len(),
            llc: compared.then_some(llc),
            without_hints,
            ours,
            mean_ratio,
            least_ratio: mean_ratio.and(ratios.reduce(f64::min)),
            worse: counts.iter().filter(|&&[llc, _, ours]| metric.loss(ours, llc) > 0).count(),
        }
    }

    /// The ratio of the totals.
    pub fn ratio(&self) -> Option<f64> {
        self.llc.map(|llc| llc as f64 / self.ours as f64).filter(|ratio| ratio.is_finite())
    }
}

pub fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) =
        values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value.ln()));
    Some(sum / count).filter(|mean: &f64| mean.is_finite()).map(f64::exp)
}

/// The geometric mean over the files that both compilers were timed on.
pub fn mean_speedup(run: &Run, target: &str) -> Option<f64> {
    geometric_mean(run.files(target).filter_map(File::speedup))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_functions_that_both_compiled_are_compared() {
        let function = |llc: Option<u64>, ours| Function {
            ours: [(Metric::Work, ours)].into(),
            llc: llc.map(|work| (Metric::Work, work)).into_iter().collect(),
            ..Function::default()
        };
        let functions = [function(Some(80), 10), function(Some(10), 20), function(None, 1000)];
        let summary = Summary::new(functions.iter(), Metric::Work);
        assert_eq!((summary.functions, summary.ratio(), summary.worse), (2, Some(3.0), 1));
        assert!((summary.mean_ratio.unwrap() - 2.0).abs() < 1e-12);
    }
}
