//! The answer: groups of nodes, and each node's place in its group.

use crate::merge::{PINNED, Sets};
use crate::{Anchor, Graph, Node, Piece, Spot, Wish};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

/// Nodes that should keep their distances. Groups are numbered in the order of their oldest nodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Group(u32);
entity_impl!(Group, "group");

/// The room that a group takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Halves from its start to the end of its last member.
    pub size: u16,
    /// Where it may start. At most one group is pinned.
    pub anchor: Anchor,
}

/// One half of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    /// An even place.
    Low,
    /// An odd place.
    High,
}

/// The groups of a [`Graph`]. Its memory is reused from one graph to the next.
#[derive(Default)]
pub struct Hints {
    sets: Sets,
    /// For each wish, its inverted weight above its index.
    order: Vec<u64>,
    /// Each node's group, and its offset there.
    places: Vec<(PackedOption<Group>, u16)>,
    /// Each group's oldest node, and its shape.
    groups: PrimaryMap<Group, (Node, Shape)>,
}

impl Hints {
    /// Groups the nodes of `graph` for a register file of `capacity` halves. A wish is refused only
    /// if it cannot be granted together with those granted before it, none of which is lighter.
    pub fn solve(&mut self, graph: &Graph, capacity: u16) {
        self.sets.reset(graph);
        self.order.clear();
        let keys =
            graph.wishes().iter().zip(0..).map(|(wish, i)| u64::from(!wish.weight) << 32 | i);
        self.order.extend(keys);
        self.order.sort_unstable();
        for &key in &self.order {
            let wish = &graph.wishes()[key as u32 as usize];
            let nodes = wish.spots.map(|spot| spot.node);
            self.sets.join(graph, nodes, wish.distance(), wish.gain, capacity);
        }
        self.number_groups(graph);
    }

    fn number_groups(&mut self, graph: &Graph) {
        self.groups.clear();
        self.places.clear();
        self.places.resize(graph.nodes().len(), (None.into(), 0));
        for (node, member) in self.sets.members.iter() {
            let bounds = self.sets.members[member.leader].bounds;
            let group = self.places[member.leader.index()].0.expand().unwrap_or_else(|| {
                let anchor = match bounds.alignment {
                    PINNED => Anchor::Pinned,
                    halves => Anchor::Aligned(halves as u16),
                };
                let size = (bounds.lead() + bounds.width()) as u16;
                self.groups.push((node, Shape { size, anchor }))
            });
            self.places[member.leader.index()].0 = group.into();
            let offset = bounds.lead() + member.offset - bounds.low;
            self.places[node.index()] = (group.into(), offset as u16);
        }
    }

    /// Every group.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = Group> + use<> {
        self.groups.keys()
    }

    /// The room that the group takes.
    #[inline]
    pub fn shape(&self, group: Group) -> Shape {
        self.groups[group].1
    }

    /// The group's nodes, starting with the oldest.
    #[inline]
    pub fn members(&self, group: Group) -> impl Iterator<Item = Node> + Clone {
        self.sets.ring(self.groups[group].0)
    }

    /// The group of a spot, and how many halves from the group's start it is.
    #[inline]
    pub fn place(&self, spot: Spot) -> (Group, u16) {
        let (group, offset) = self.places[spot.node.index()];
        (group.unwrap(), offset + spot.offset)
    }

    /// Whether the groups fulfil this wish.
    pub fn grants(&self, wish: &Wish) -> bool {
        self.place(wish.spots[0]) == self.place(wish.spots[1])
    }

    /// The half of a register that the spot should be, unless either will do.
    pub fn half(&self, spot: Spot) -> Option<Half> {
        let (group, offset) = self.place(spot);
        let half = if offset % 2 == 0 { Half::Low } else { Half::High };
        (self.shape(group).anchor != Anchor::Aligned(1)).then_some(half)
    }

    /// The oldest 16-bit piece that should be in the other half of the spot's register while the
    /// spot is in use. This searches the spot's group.
    pub fn partner(&self, graph: &Graph, spot: Spot) -> Option<Spot> {
        self.half(spot)?;
        let (group, offset) = self.place(spot);
        let own = graph.pieces(spot.node).iter().filter(|piece| piece.offset == spot.offset);
        let meets = |piece: &Piece| own.clone().any(|o| o.start < piece.end && piece.start < o.end);
        let spots = self.members(group).flat_map(|node| {
            let halves = graph.pieces(node).iter().filter(|piece| piece.size == 1 && meets(piece));
            halves.map(move |piece| node.at(piece.offset))
        });
        spots.filter(|&other| self.place(other).1 == offset ^ 1).min_by_key(|other| other.node)
    }
}
