//! The problem: what needs space and when, and which places should coincide.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

/// Adjacent halves that are placed as a whole.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "node");

impl Node {
    /// The node's half at `offset`.
    #[inline]
    pub fn at(self, offset: u16) -> Spot {
        Spot { node: self, offset }
    }
}

/// One half of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    /// The node.
    pub node: Node,
    /// Halves from its start.
    pub offset: u16,
}

/// Where a node or a group may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// At a multiple of this many halves, which is a power of two.
    Aligned(u16),
    /// At the start of the register file, so that its offsets name fixed registers.
    Pinned,
}

/// Halves of a node that hold something from `start` until just before `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The first half.
    pub offset: u16,
    /// How many halves there are.
    pub size: u16,
    /// The first program point.
    pub start: u32,
    /// The point after the last.
    pub end: u32,
    /// A name for the bits in the first half; the next half holds `content + 1`, and so on. Two
    /// pieces may share a half in which they have the same content.
    pub content: u32,
}

/// What granting a wish saves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gain {
    /// An instruction.
    Copy,
    /// Only bytes, which is no reason to make a group wider.
    Encoding,
}

/// A wish that two spots be the same half of the same register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wish {
    /// The spots.
    pub spots: [Spot; 2],
    /// How much it matters, beside the other wishes.
    pub weight: u32,
    /// What it saves.
    pub gain: Gain,
}

impl Wish {
    /// How far after the first node the second one starts, if the wish is granted.
    pub(crate) fn distance(&self) -> i32 {
        i32::from(self.spots[0].offset) - i32::from(self.spots[1].offset)
    }

    fn key(&self) -> ([Node; 2], i32, Gain) {
        (self.spots.map(|spot| spot.node), self.distance(), self.gain)
    }
}

#[derive(Clone, Copy)]
struct NodeData {
    first_piece: u32,
    end_piece: u32,
    size: u16,
    anchor: Anchor,
}

/// Nodes and the wishes between them. Neither the pieces of one node nor those of all pinned
/// nodes may contradict each other.
#[derive(Default)]
pub struct Graph {
    nodes: PrimaryMap<Node, NodeData>,
    pieces: Vec<Piece>,
    wishes: Vec<Wish>,
}

impl Graph {
    /// Empties the graph, keeping its memory.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.pieces.clear();
        self.wishes.clear();
    }

    /// Adds a node of `size` halves. Solving is quickest if nodes and wishes come in program order.
    #[inline]
    pub fn node(&mut self, size: u16, anchor: Anchor) -> Node {
        let first_piece = self.pieces.len() as u32;
        self.nodes.push(NodeData { first_piece, end_piece: first_piece, size, anchor })
    }

    /// Adds a piece to the newest node.
    #[inline]
    pub fn piece(&mut self, piece: Piece) {
        let newest = Node::new(self.nodes.len() - 1);
        self.nodes[newest].end_piece += 1;
        self.pieces.push(piece);
    }

    /// Adds a wish. One that asks the same of two nodes as the wish before it adds to its weight.
    #[inline]
    pub fn wish(&mut self, wish: Wish) {
        match self.wishes.last_mut() {
            Some(last) if last.key() == wish.key() => {
                last.weight = last.weight.saturating_add(wish.weight);
            }
            _ => self.wishes.push(wish),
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
    pub fn anchor(&self, node: Node) -> Anchor {
        self.nodes[node].anchor
    }

    /// What the node holds.
    #[inline]
    pub fn pieces(&self, node: Node) -> &[Piece] {
        let data = &self.nodes[node];
        &self.pieces[data.first_piece as usize..data.end_piece as usize]
    }

    /// Every wish.
    pub fn wishes(&self) -> &[Wish] {
        &self.wishes
    }
}
