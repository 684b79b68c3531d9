//! The union of a large group's live ranges, for interference tests in logarithmic time.

use crate::Segment;
use std::collections::VecDeque;
use std::ops::Range;

#[derive(Clone, Copy)]
struct Interval {
    start: u32,
    end: u32,
    content: u32,
}

/// For each half, disjoint intervals in order of time.
#[derive(Default)]
pub(crate) struct LiveUnion {
    /// The offset of the first half.
    first: i32,
    halves: VecDeque<Vec<Interval>>,
}

fn overlapping(intervals: &[Interval], segment: &Segment) -> Range<usize> {
    // Groups mostly grow forward in time.
    let first = match intervals.last() {
        Some(last) if last.end > segment.start => {
            intervals.partition_point(|s| s.end <= segment.start)
        }
        _ => intervals.len(),
    };
    first..first + intervals[first..].iter().take_while(|s| s.start < segment.end).count()
}

impl LiveUnion {
    /// Whether `segment`, of a node at `offset`, needs a half that holds something else.
    pub fn interferes(&self, segment: &Segment, offset: i32) -> bool {
        let first = offset + i32::from(segment.offset) - self.first;
        (0..segment.size).any(|half| {
            let index = usize::try_from(first + i32::from(half));
            index.ok().and_then(|index| self.halves.get(index)).is_some_and(|intervals| {
                let content = segment.content + u32::from(half);
                intervals[overlapping(intervals, segment)].iter().any(|s| s.content != content)
            })
        })
    }

    /// Records a segment that does not interfere.
    pub fn insert(&mut self, segment: &Segment, offset: i32) {
        let offset = offset + i32::from(segment.offset);
        while offset < self.first {
            self.halves.push_front(Vec::new());
            self.first -= 1;
        }
        let first = (offset - self.first) as usize;
        let end = first + usize::from(segment.size);
        if self.halves.len() < end {
            self.halves.resize_with(end, Vec::new);
        }
        for (intervals, content) in self.halves.range_mut(first..end).zip(segment.content..) {
            let mut new = Interval { start: segment.start, end: segment.end, content };
            let same = overlapping(intervals, segment);
            if same.is_empty() {
                intervals.insert(same.start, new);
            } else {
                new.start = new.start.min(intervals[same.start].start);
                new.end = new.end.max(intervals[same.end - 1].end);
                intervals[same.start] = new;
                intervals.drain(same.start + 1..same.end);
            }
        }
    }
}
