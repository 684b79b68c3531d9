//! A bound on the checker's time and memory. Real code needs little of either, but paths can be
//! made to multiply, as by many indirect calls that each reach many functions.

use std::cell::Cell;

/// A few seconds.
const BUDGET: u64 = 1 << 30;

/// A piece of work, with its cost in about the nanoseconds or the bytes that it takes.
#[derive(Clone, Copy)]
pub enum Work {
    /// Looking at one operation in flight.
    Pending = 1,
    /// Taking a path one instruction further.
    Step = 32,
    /// Remembering something at a place where paths meet.
    Join = 96,
}

#[derive(Default)]
pub struct Effort {
    spent: Cell<u64>,
    stopped_at: Cell<Option<usize>>,
}

impl Effort {
    /// Counts work on the instruction at `index`, and says whether the check may go on.
    pub fn spend(&self, work: Work, times: usize, index: usize) -> bool {
        self.spent.set(self.spent.get() + work as u64 * times as u64);
        let goes_on = self.spent.get() <= BUDGET;
        if !goes_on && self.stopped_at.get().is_none() {
            self.stopped_at.set(Some(index));
        }
        goes_on
    }

    /// The instruction at which the budget ran out, if it did.
    pub fn stopped_at(&self) -> Option<usize> {
        self.stopped_at.get()
    }
}
