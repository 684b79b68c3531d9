//! Tries several orders of a region that is under register pressure, and keeps the best.

use super::dag::Dag;
use super::list::{ListScheduler, Metrics, Policy, Priority};
use super::pace::Pacer;

/// Halves that are left for the allocator to align tuples and make copies in.
const SLACK: u32 = 2;
/// Halves below the ceiling at which an order starts to save registers.
const PRESSURE_MARGIN: u32 = 4;
/// How much faster an order must be to take the registers that tuples may need for alignment.
const MIN_SPEEDUP_FOR_PRESSURE: f64 = 1.15;
/// The halves that are kept for loads to run ahead of matrix instructions, and the most they get.
const LEAST_PREFETCH: u32 = 16;
const MOST_PREFETCH: u32 = 128;

#[derive(Default)]
pub(super) struct Search {
    list: ListScheduler,
    pacer: Pacer,
    /// The orders of the region that have been paced, one after another.
    paced: Vec<u16>,
    /// The best order, last node first.
    pub order: Vec<u16>,
}

impl Search {
    /// Orders a region of matrix instructions for few registers, and spends the rest on overlap.
    fn pace(&mut self, dag: &Dag, policy: Policy) -> Metrics {
        let ceiling = policy.threshold.saturating_sub(SLACK);
        let roomy = ceiling.saturating_sub(policy.slack);
        let rank = |metrics: Metrics| (metrics.peak.max(roomy), metrics.cycles);
        let sparing = roomy.saturating_sub(LEAST_PREFETCH);
        let attempts = [
            (Priority::SourceOrder, sparing),
            (Priority::Level, sparing),
            (Priority::DepthFirst, sparing),
            (Priority::DepthFirst, 0),
        ];
        let mut best: Option<Metrics> = None;
        self.paced.clear();
        for (priority, threshold) in attempts {
            if threshold == 0 && best.is_some_and(|best| best.peak <= ceiling) {
                break;
            }
            let least = self.list.schedule(dag, Policy { priority, threshold, ..policy }).peak;
            // Pacing spends registers, and gives the same for the same order.
            let is_hopeless = best.is_some_and(|best| least > best.peak.max(ceiling));
            let nodes = dag.nodes.len();
            if is_hopeless || self.paced.chunks(nodes).any(|order| order == self.list.order) {
                continue;
            }
            self.paced.extend(&self.list.order);
            let threshold = if least > ceiling { least } else { roomy.min(least + MOST_PREFETCH) };
            let metrics = self.pacer.run(dag, &mut self.list.order, Policy { threshold, ..policy });
            if best.is_none_or(|best| rank(metrics) < rank(best)) {
                best = Some(metrics);
                std::mem::swap(&mut self.order, &mut self.list.order);
            }
        }
        best.expect("some order was tried")
    }

    /// Finds a fast order that fits below the threshold of `policy`, or else the one that comes
    /// closest.
    pub fn run(&mut self, dag: &Dag, policy: Policy) -> Metrics {
        if dag.is_paced {
            return self.pace(dag, policy);
        }
        let ceiling = policy.threshold.saturating_sub(SLACK);
        // Tuples leave holes that only some values can fill.
        let holes = if dag.widest_result > 2 { dag.widest_result.max(ceiling / 8) } else { 0 };
        let mut policy =
            Policy { threshold: ceiling.saturating_sub(holes.max(PRESSURE_MARGIN)), ..policy };
        let mut best_policy = policy;
        let mut best = self.list.schedule(dag, best_policy);
        std::mem::swap(&mut self.order, &mut self.list.order);
        // Little can be gained if what is live at the end is too much already.
        if !best.is_pressure_limited
            || policy.live_out > ceiling + SLACK
                && best.peak <= policy.live_out + PRESSURE_MARGIN.max(ceiling / 16)
        {
            return best;
        }
        let rank = |metrics: Metrics, penalty: f64| {
            (metrics.peak.max(ceiling), metrics.cycles as f64 * penalty)
        };
        let mut attempt = |best: &mut Metrics, policy: Option<Policy>, penalty: f64| {
            let metrics = match policy {
                Some(policy) => self.list.schedule(dag, policy),
                None => self.list.keep(dag, best_policy),
            };
            let is_better = rank(metrics, penalty) < rank(*best, 1.0);
            if is_better {
                *best = metrics;
                best_policy = policy.unwrap_or(best_policy);
                std::mem::swap(&mut self.order, &mut self.list.order);
            }
            best_policy
        };
        let can_improve = |best: &Metrics| {
            best.peak > ceiling || best.cycles as f64 > best.busy as f64 * MIN_SPEEDUP_FOR_PRESSURE
        };
        for priority in [Priority::Level, Priority::DepthFirst] {
            if can_improve(&best) {
                policy = attempt(&mut best, Some(Policy { priority, ..policy }), 1.0);
            }
        }
        if best.peak > ceiling {
            attempt(&mut best, None, 1.0);
            attempt(
                &mut best,
                Some(Policy { priority: Priority::DepthFirst, threshold: 0, ..policy }),
                1.0,
            );
        } else {
            for threshold in [PRESSURE_MARGIN, 0].map(|distance| ceiling.saturating_sub(distance)) {
                if threshold > policy.threshold && can_improve(&best) {
                    attempt(
                        &mut best,
                        Some(Policy { threshold, ..policy }),
                        MIN_SPEEDUP_FOR_PRESSURE,
                    );
                }
            }
        }
        Metrics { is_pressure_limited: true, ..best }
    }
}
