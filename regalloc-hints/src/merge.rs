//! Joins nodes into rigid sets, always moving the set with fewer pieces into the other.

use crate::timeline::Timelines;
use crate::{Anchor, Gain, Graph, Node, Piece};
use cranelift_entity::PrimaryMap;

/// The alignment of a pinned set: no register file has two places that are this far apart.
pub(crate) const PINNED: i32 = 1 << 16;
/// Up to this many pairs of pieces are compared one by one.
const FEW_PAIRS: u32 = 48;
const NO_TIMELINES: u32 = u32::MAX;

/// The room that a set takes, in halves from its leader.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub low: i32,
    pub high: i32,
    /// The leader must start `phase` halves after a multiple of `alignment`.
    pub alignment: i32,
    phase: i32,
}

impl Bounds {
    /// The halves from the last aligned place to the start of the set.
    pub fn lead(self) -> i32 {
        (self.phase + self.low) & (self.alignment - 1)
    }

    pub fn width(self) -> i32 {
        self.high - self.low
    }

    /// With `other`, whose leader is `distance` after this one's, if their alignments agree.
    fn joined(self, other: Self, distance: i32) -> Option<Self> {
        let other = Self { phase: other.phase - distance, ..other };
        let agree = (self.phase - other.phase) & (self.alignment.min(other.alignment) - 1) == 0;
        let stricter = if self.alignment >= other.alignment { self } else { other };
        let (low, high) =
            (self.low.min(other.low + distance), self.high.max(other.high + distance));
        agree.then_some(Self { low, high, ..stricter })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub leader: Node,
    /// Halves from the leader.
    pub offset: i32,
    /// The members of a set form a ring.
    next: Node,
    // The rest describes the set, and is kept up only in its leader.
    pub bounds: Bounds,
    pieces: u32,
    timelines: u32,
}

/// Disjoint sets of nodes.
#[derive(Default)]
pub(crate) struct Sets {
    pub members: PrimaryMap<Node, Member>,
    timelines: Vec<Timelines>,
}

/// Whether two pieces need one half for different contents, `b`'s node being `distance` after `a`'s.
fn clash(a: &Piece, b: &Piece, distance: i32) -> bool {
    let gap = distance + i32::from(b.offset) - i32::from(a.offset);
    (a.start < b.end) & (b.start < a.end)
        && gap < i32::from(a.size)
        && -gap < i32::from(b.size)
        && a.content.wrapping_add_signed(gap) != b.content
}

impl Sets {
    /// Puts the pinned nodes in one set, and every other node in its own.
    pub fn reset(&mut self, graph: &Graph) {
        self.members.clear();
        self.timelines.clear();
        let mut file = None;
        for node in graph.nodes() {
            let alignment = match graph.anchor(node) {
                Anchor::Aligned(halves) => halves.into(),
                Anchor::Pinned => PINNED,
            };
            let bounds = Bounds { low: 0, high: graph.size(node).into(), alignment, phase: 0 };
            let pieces = graph.pieces(node).len() as u32;
            let timelines = NO_TIMELINES;
            self.members.push(Member {
                leader: node,
                offset: 0,
                next: node,
                bounds,
                pieces,
                timelines,
            });
            if alignment == PINNED {
                let leader = *file.get_or_insert(node);
                if leader != node {
                    let high = bounds.high.max(self.members[leader].bounds.high);
                    self.absorb(graph, leader, node, 0, Bounds { high, ..bounds });
                }
            }
        }
    }

    /// Every node in the same set as `first`, starting with it.
    pub fn ring(&self, first: Node) -> impl Iterator<Item = Node> + Clone {
        let next = move |&node: &Node| Some(self.members[node].next).filter(|&next| next != first);
        std::iter::successors(Some(first), next)
    }

    /// Every piece of a set, with the offset of its node.
    fn pieces<'a>(
        &'a self,
        graph: &'a Graph,
        leader: Node,
    ) -> impl Iterator<Item = (&'a Piece, i32)> {
        self.ring(leader).flat_map(|node| {
            let offset = self.members[node].offset;
            graph.pieces(node).iter().map(move |piece| (piece, offset))
        })
    }

    /// Joins the sets of two nodes so that the second is `distance` after the first, if it can.
    pub fn join(
        &mut self,
        graph: &Graph,
        nodes: [Node; 2],
        distance: i32,
        gain: Gain,
        capacity: u16,
    ) {
        let [first, second] = nodes.map(|node| self.members[node]);
        if first.leader == second.leader {
            return;
        }
        let (mut large, mut small) = (first.leader, second.leader);
        let mut distance = first.offset + distance - second.offset;
        if self.members[large].pieces < self.members[small].pieces {
            (large, small, distance) = (small, large, -distance);
        }
        let (a, b) = (self.members[large].bounds, self.members[small].bounds);
        let Some(bounds) = a.joined(b, distance) else { return };
        let fits = bounds.lead() + bounds.width() <= capacity.into();
        let worthwhile = gain == Gain::Copy || bounds.width() <= a.width().max(b.width());
        if fits && worthwhile && !self.interfere(graph, large, small, distance) {
            self.absorb(graph, large, small, distance, bounds);
        }
    }

    fn interfere(&mut self, graph: &Graph, large: Node, small: Node, distance: i32) -> bool {
        if self.members[large].timelines == NO_TIMELINES {
            if self.members[large].pieces.saturating_mul(self.members[small].pieces) <= FEW_PAIRS {
                return self.pieces(graph, small).any(|(b, at_b)| {
                    self.pieces(graph, large).any(|(a, at_a)| clash(a, b, distance + at_b - at_a))
                });
            }
            let mut timelines = Timelines::default();
            self.pieces(graph, large).for_each(|(piece, offset)| timelines.insert(piece, offset));
            self.members[large].timelines = self.timelines.len() as u32;
            self.timelines.push(timelines);
        }
        let timelines = &self.timelines[self.members[large].timelines as usize];
        self.pieces(graph, small).any(|(piece, offset)| timelines.clashes(piece, distance + offset))
    }

    fn absorb(&mut self, graph: &Graph, large: Node, small: Node, distance: i32, bounds: Bounds) {
        let (kept, moved) = (self.members[large], self.members[small]);
        if let Some(unneeded) = self.timelines.get_mut(moved.timelines as usize) {
            *unneeded = Timelines::default();
        }
        let mut node = small;
        loop {
            let member = &mut self.members[node];
            member.leader = large;
            member.offset += distance;
            if let Some(timelines) = self.timelines.get_mut(kept.timelines as usize) {
                graph.pieces(node).iter().for_each(|piece| timelines.insert(piece, member.offset));
            }
            node = member.next;
            if node == small {
                break;
            }
        }
        self.members[small].next = kept.next;
        let pieces = kept.pieces + moved.pieces;
        self.members[large] = Member { next: moved.next, bounds, pieces, ..kept };
    }
}
