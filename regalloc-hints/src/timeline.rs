//! What each half of a large group holds over time, for interference tests in logarithmic time.

use crate::Piece;
use std::collections::VecDeque;
use std::ops::Range;

#[derive(Clone, Copy)]
struct Segment {
    start: u32,
    end: u32,
    content: u32,
}

/// For each half, disjoint segments in order of time.
#[derive(Default)]
pub(crate) struct Timelines {
    /// The offset of the first half.
    first: i32,
    halves: VecDeque<Vec<Segment>>,
}

fn overlapping(segments: &[Segment], piece: &Piece) -> Range<usize> {
    // Groups mostly grow forward in time.
    let first = match segments.last() {
        Some(last) if last.end > piece.start => segments.partition_point(|s| s.end <= piece.start),
        _ => segments.len(),
    };
    first..first + segments[first..].iter().take_while(|s| s.start < piece.end).count()
}

impl Timelines {
    /// Whether `piece`, of a node at `offset`, needs a half that holds something else.
    pub fn clashes(&self, piece: &Piece, offset: i32) -> bool {
        let first = offset + i32::from(piece.offset) - self.first;
        (0..piece.size).any(|half| {
            let index = usize::try_from(first + i32::from(half));
            index.ok().and_then(|index| self.halves.get(index)).is_some_and(|segments| {
                let content = piece.content + u32::from(half);
                segments[overlapping(segments, piece)].iter().any(|s| s.content != content)
            })
        })
    }

    /// Records a piece that does not clash.
    pub fn insert(&mut self, piece: &Piece, offset: i32) {
        let offset = offset + i32::from(piece.offset);
        while offset < self.first {
            self.halves.push_front(Vec::new());
            self.first -= 1;
        }
        let first = (offset - self.first) as usize;
        let end = first + usize::from(piece.size);
        if self.halves.len() < end {
            self.halves.resize_with(end, Vec::new);
        }
        for (segments, content) in self.halves.range_mut(first..end).zip(piece.content..) {
            let mut new = Segment { start: piece.start, end: piece.end, content };
            let same = overlapping(segments, piece);
            if same.is_empty() {
                segments.insert(same.start, new);
            } else {
                new.start = new.start.min(segments[same.start].start);
                new.end = new.end.max(segments[same.end - 1].end);
                segments[same.start] = new;
                segments.drain(same.start + 1..same.end);
            }
        }
    }
}
