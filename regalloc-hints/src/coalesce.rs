//! Coalesces nodes into rigid sets, always moving the set with fewer segments into the other.

use crate::live_union::LiveUnion;
use crate::{Gain, Graph, Node, Placement, Segment};
use cranelift_entity::PrimaryMap;

/// The alignment of a pinned set: no register file has two places that are this far apart.
pub(crate) const PINNED: i32 = 1 << 16;
/// Up to this many pairs of segments are compared one by one.
const FEW_PAIRS: u32 = 48;
const NO_UNION: u32 = u32::MAX;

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
    segments: u32,
    union: u32,
}

/// Disjoint sets of nodes.
#[derive(Default)]
pub(crate) struct Sets {
    pub members: PrimaryMap<Node, Member>,
    unions: Vec<LiveUnion>,
}

/// Whether two segments need one half for different contents, `b`'s node being `distance` after
/// `a`'s.
fn interferes(a: &Segment, b: &Segment, distance: i32) -> bool {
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
        self.unions.clear();
        let mut file = None;
        for node in graph.nodes() {
            let alignment = match graph.placement(node) {
                Placement::Aligned(halves) => halves.into(),
                Placement::Pinned => PINNED,
            };
            let bounds = Bounds { low: 0, high: graph.size(node).into(), alignment, phase: 0 };
            let segments = graph.segments(node).len() as u32;
            let union = NO_UNION;
            self.members.push(Member {
                leader: node,
                offset: 0,
                next: node,
                bounds,
                segments,
                union,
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

    /// Every segment of a set, with the offset of its node.
    fn segments<'a>(
        &'a self,
        graph: &'a Graph,
        leader: Node,
    ) -> impl Iterator<Item = (&'a Segment, i32)> {
        self.ring(leader).flat_map(|node| {
            let offset = self.members[node].offset;
            graph.segments(node).iter().map(move |segment| (segment, offset))
        })
    }

    /// Coalesces the sets of two nodes so that the second is `distance` after the first, if it can.
    pub fn coalesce(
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
        if self.members[large].segments < self.members[small].segments {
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
        if self.members[large].union == NO_UNION {
            if self.members[large].segments.saturating_mul(self.members[small].segments)
                <= FEW_PAIRS
            {
                return self.segments(graph, small).any(|(b, at_b)| {
                    self.segments(graph, large)
                        .any(|(a, at_a)| interferes(a, b, distance + at_b - at_a))
                });
            }
            let mut union = LiveUnion::default();
            self.segments(graph, large).for_each(|(segment, offset)| union.insert(segment, offset));
            self.members[large].union = self.unions.len() as u32;
            self.unions.push(union);
        }
        let union = &self.unions[self.members[large].union as usize];
        self.segments(graph, small)
            .any(|(segment, offset)| union.interferes(segment, distance + offset))
    }

    fn absorb(&mut self, graph: &Graph, large: Node, small: Node, distance: i32, bounds: Bounds) {
        let (kept, moved) = (self.members[large], self.members[small]);
        if let Some(unneeded) = self.unions.get_mut(moved.union as usize) {
            *unneeded = LiveUnion::default();
        }
        let mut node = small;
        loop {
            let member = &mut self.members[node];
            member.leader = large;
            member.offset += distance;
            if let Some(union) = self.unions.get_mut(kept.union as usize) {
                graph
                    .segments(node)
                    .iter()
                    .for_each(|segment| union.insert(segment, member.offset));
            }
            node = member.next;
            if node == small {
                break;
            }
        }
        self.members[small].next = kept.next;
        let segments = kept.segments + moved.segments;
        self.members[large] = Member { next: moved.next, bounds, segments, ..kept };
    }
}
