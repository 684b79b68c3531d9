//! The time that each pass takes.

use std::time::{Duration, Instant};

/// Adds up the time between laps, by name, in the order of first appearance.
pub(crate) struct Timer {
    last: Instant,
    /// Where the search of `totals` starts.
    next: usize,
    pub totals: Vec<(&'static str, Duration)>,
}

impl Default for Timer {
    fn default() -> Self {
        Self { last: Instant::now(), next: 0, totals: Vec::new() }
    }
}

impl Timer {
    /// Starts the next lap now.
    pub fn resume(&mut self) {
        self.last = Instant::now();
    }

    /// Counts the time since the last lap as that of `pass`.
    pub fn lap(&mut self, pass: &'static str) {
        let last = std::mem::replace(&mut self.last, Instant::now());
        self.add(pass, self.last - last);
    }

    pub fn add(&mut self, pass: &'static str, time: Duration) {
        // The passes come in the same order each time.
        let (earlier, later) = (0..self.next, self.next..self.totals.len());
        let is_pass = |name| std::ptr::eq(name, pass) || name == pass;
        let index = later.chain(earlier).find(|&index| is_pass(self.totals[index].0));
        let index = index.unwrap_or_else(|| {
            self.totals.push((pass, Duration::ZERO));
            self.totals.len() - 1
        });
        self.totals[index].1 += time;
        self.next = index + 1;
    }
}
