//! The problem: nodes with their live ranges, and the affinities between them.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

/// Adjacent halves that are placed as a whole.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "node");

impl Node {
    /// The node's half at `offset`.
    #[inline]
    pub fn at(self, offset: u16) -> Subreg {
        Subreg { node: self, offset }
    }
}

/// A subregister: one half of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subreg {
    /// The node.
    pub node: Node,
    /// Halves from its start.
    pub offset: u16,
}

/// Where a node or a group may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// At a multiple of this many halves, which is a power of two.
    Aligned(u16),
    /// At the start of the register file, so that its offsets name fixed registers.
    Pinned,
}

/// A part of a node's live range: halves that hold a value from `start` until just before `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The first half.
    pub offset: u16,
    /// How many halves there are.
    pub size: u16,
    /// The first program point.
    pub start: u32,
    /// The point after the last.
    pub end: u32,
    /// The value number of the first half; the next half holds `content + 1`, and so on. Two
    /// segments may share a half in which they have the same content.
    pub content: u32,
}

/// What coalescing an affinity saves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gain {
    /// An instruction.
    Copy,
    /// Only bytes, which is no reason to make a group wider.
    Encoding,
}

/// A preference for two subregisters to be the same half of the same register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Affinity {
    /// The subregisters.
    pub ends: [Subreg; 2],
    /// How much it matters, beside the other affinities.
    pub weight: u32,
    /// What it saves.
    pub gain: Gain,
}

impl Affinity {
    /// How far after the first node the second one starts, if the affinity is coalesced.
    pub(crate) fn distance(&self) -> i32 {
        i32::from(self.ends[0].offset) - i32::from(self.ends[1].offset)
    }

    fn key(&self) -> ([Node; 2], i32, Gain) {
        (self.ends.map(|subreg| subreg.node), self.distance(), self.gain)
    }
}

#[derive(Clone, Copy)]
struct NodeData {
    first_segment: u32,
    end_segment: u32,
    size: u16,
    placement: Placement,
}

/// Nodes and the affinities between them. Neither the segments of one node nor those of all pinned
/// nodes may interfere with each other.
#[derive(Default)]
pub struct Graph {
    nodes: PrimaryMap<Node, NodeData>,
    segments: Vec<Segment>,
    affinities: Vec<Affinity>,
}

impl Graph {
    /// Empties the graph, keeping its memory.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.segments.clear();
        self.affinities.clear();
    }

    /// Adds a node of `size` halves. Solving is quickest if nodes and affinities come in program
    /// order.
    #[inline]
    pub fn add_node(&mut self, size: u16, placement: Placement) -> Node {
        let first_segment = self.segments.len() as u32;
        self.nodes.push(NodeData { first_segment, end_segment: first_segment, size, placement })
    }

    /// Adds a segment to the newest node.
    #[inline]
    pub fn add_segment(&mut self, segment: Segment) {
        let newest = Node::new(self.nodes.len() - 1);
        self.nodes[newest].end_segment += 1;
        self.segments.push(segment);
    }

    /// Adds an affinity. One that asks the same of two nodes as the affinity before it adds to its
    /// weight.
    #[inline]
    pub fn add_affinity(&mut self, affinity: Affinity) {
        match self.affinities.last_mut() {
            Some(last) if last.key() == affinity.key() => {
                last.weight = last.weight.saturating_add(affinity.weight);
            }
            _ => self.affinities.push(affinity),
        }
    }

    /// Every node, oldest first.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node> + use<> {
        self.nodes.keys()
    }

    /// The node's size in halves.
    #[inline]
    pub fn size(&self, node: Node) -> u16 {
        self.nodes[node].size
    }

    /// Where the node may start.
    #[inline]
    pub fn placement(&self, node: Node) -> Placement {
        self.nodes[node].placement
    }

    /// The node's live range.
    #[inline]
    pub fn segments(&self, node: Node) -> &[Segment] {
        let data = &self.nodes[node];
        &self.segments[data.first_segment as usize..data.end_segment as usize]
    }

    /// Every affinity.
    pub fn affinities(&self) -> &[Affinity] {
        &self.affinities
    }
}
