//! The time that each pass takes.

use std::time::{Duration, Instant};

/// Adds up the time between laps, by name, in the order of first appearance.
pub(crate) struct Timer {
    last: Instant,
    pub totals: Vec<(&'static str, Duration)>,
}

impl Default for Timer {
    fn default() -> Self {
        Self { last: Instant::now(), totals: Vec::new() }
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
        match self.totals.iter_mut().find(|total| total.0 == pass) {
            Some(total) => total.1 += time,
            None => self.totals.push((pass, time)),
        }
    }
}
