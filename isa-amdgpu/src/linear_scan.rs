//! Chooses values to keep out of registers for their whole lives, and gives them homes.

use crate::mir::Temp;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// The most dwords of one value.
const WIDEST: usize = 4;

/// The times, in layout order, outside which a value is not live.
pub(crate) struct Interval {
    pub temp: Temp,
    pub dwords: u8,
    pub times: Range<usize>,
}

/// Evicts values until at most `limit` are live at once, and tells `assign` the first dword of each
/// one's home. Gives how many dwords the homes take. `intervals` is sorted by start.
pub(crate) fn evict(
    intervals: impl Iterator<Item = Interval>,
    limit: usize,
    mut assign: impl FnMut(Temp, u32),
) -> u32 {
    // For each size, the homes and when their values die.
    let mut taken: [BinaryHeap<Reverse<(usize, u32)>>; WIDEST] = Default::default();
    let mut count = 0;
    for Interval { temp, dwords, times } in choose(intervals, limit) {
        let taken = &mut taken[usize::from(dwords) - 1];
        let is_free = taken.peek().is_some_and(|&Reverse((end, _))| end < times.start);
        let home = is_free.then(|| taken.pop()).flatten().map_or(count, |Reverse((_, home))| home);
        count = count.max(home + u32::from(dwords));
        taken.push(Reverse((times.end, home)));
        assign(temp, home);
    }
    count
}

/// Evicts the live value whose interval ends last.
fn choose(intervals: impl Iterator<Item = Interval>, limit: usize) -> Vec<Interval> {
    let (mut live, mut evicted) = (Vec::<Interval>::new(), Vec::new());
    for interval in intervals {
        live.truncate(live.partition_point(|other| other.times.end > interval.times.start));
        live.insert(live.partition_point(|other| other.times.end > interval.times.end), interval);
        if live.len() > limit {
            evicted.push(live.remove(0));
        }
    }
    evicted.sort_by_key(|interval| interval.times.start);
    evicted
}
