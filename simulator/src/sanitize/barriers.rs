//! Waves that do not all reach a barrier.
//!
//! Waves may meet at different barriers, as those of a ping-pong schedule do. It is a bug only if
//! some end while others wait, and then the first such meeting is the likely cause.

use super::{Sanitizer, Warning, line_of};
use crate::wave::Wave;

impl Sanitizer<'_> {
    /// The barrier opens for the waves that `wait`. All the others have ended.
    pub fn barrier(&mut self, waves: &[Wave], waits: impl Fn(usize) -> bool) {
        let Some(first) = (0..waves.len()).find(|&index| waits(index)) else { return };
        self.barrier_time = self.time;
        let seen = self.seen.iter().copied().max().unwrap_or(0);
        self.seen.fill(seen);
        // A wave stops after its barrier or its end.
        let pair = |this: &Self, other: usize| {
            [first, other].map(|index| this.locate(waves[index].pc - 1, &waves[index]))
        };
        let is_new = |this: &mut Self, other: usize| {
            this.examined.insert([first, other].map(|index| waves[index].pc as u32 - 1))
        };
        match (0..waves.len()).find(|&index| !waits(index)) {
            Some(ended) if is_new(self, ended) => {
                let places = self.first_mismatch.take().unwrap_or_else(|| pair(self, ended));
                let (lines, [waits, other]) = (places.each_ref().map(|at| line_of(at)), places);
                self.warn(lines, Warning::Barrier { waits, other });
            }
            None if self.first_mismatch.is_none() => {
                let elsewhere =
                    (0..waves.len()).filter(|&index| waves[index].pc != waves[first].pc);
                let mut pairs = elsewhere.map(|other| pair(self, other));
                self.first_mismatch = pairs.find(|[a, b]| line_of(a) != line_of(b));
            }
            _ => {}
        }
    }
}
