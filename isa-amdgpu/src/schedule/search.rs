//! Tries several orders of a region that is short of registers, and keeps the best.

use super::graph::Graph;
use super::list::{Aim, Bias, List, Outcome};

/// Halves that are left for the allocator to align tuples and make copies in.
const SLACK: u32 = 2;
/// Halves below the ceiling at which an order starts to save registers.
const BRAKING_DISTANCE: u32 = 4;
/// How much faster an order must be to take the registers that tuples may need as elbow room.
const WORTH_CROWDING: f64 = 1.15;

#[derive(Default)]
pub(super) struct Search {
    list: List,
    /// The best order, last node first.
    pub order: Vec<u16>,
}

impl Search {
    /// Finds a fast order that fits below the threshold of `aim`, or else the one that comes closest.
    pub fn run(&mut self, graph: &Graph, aim: Aim) -> Outcome {
        let ceiling = aim.threshold.saturating_sub(SLACK);
        // Tuples leave holes that only some values can fill.
        let holes = if graph.widest_result > 2 { graph.widest_result.max(ceiling / 8) } else { 0 };
        let mut aim = Aim { threshold: ceiling.saturating_sub(holes.max(BRAKING_DISTANCE)), ..aim };
        let mut best_aim = aim;
        let mut best = self.list.schedule(graph, best_aim);
        std::mem::swap(&mut self.order, &mut self.list.order);
        // Little can be gained if what is live at the end is too much already.
        if !best.is_cramped
            || aim.live_out > ceiling + SLACK
                && best.peak <= aim.live_out + BRAKING_DISTANCE.max(ceiling / 16)
        {
            return best;
        }
        let rank = |outcome: Outcome, handicap: f64| {
            (outcome.peak.max(ceiling), outcome.cycles as f64 * handicap)
        };
        let mut attempt = |best: &mut Outcome, aim: Option<Aim>, handicap: f64| {
            let outcome = match aim {
                Some(aim) => self.list.schedule(graph, aim),
                None => self.list.keep(graph, best_aim),
            };
            let is_better = rank(outcome, handicap) < rank(*best, 1.0);
            if is_better {
                *best = outcome;
                best_aim = aim.unwrap_or(best_aim);
                std::mem::swap(&mut self.order, &mut self.list.order);
            }
            best_aim
        };
        let can_improve = |best: &Outcome| {
            best.peak > ceiling || best.cycles as f64 > best.busy as f64 * WORTH_CROWDING
        };
        for bias in [Bias::Level, Bias::DepthFirst] {
            if can_improve(&best) {
                aim = attempt(&mut best, Some(Aim { bias, ..aim }), 1.0);
            }
        }
        if best.peak > ceiling {
            attempt(&mut best, None, 1.0);
            attempt(&mut best, Some(Aim { bias: Bias::DepthFirst, threshold: 0, ..aim }), 1.0);
        } else {
            for threshold in [BRAKING_DISTANCE, 0].map(|distance| ceiling.saturating_sub(distance))
            {
                if threshold > aim.threshold && can_improve(&best) {
                    attempt(&mut best, Some(Aim { threshold, ..aim }), WORTH_CROWDING);
                }
            }
        }
        Outcome { is_cramped: true, ..best }
    }
}
