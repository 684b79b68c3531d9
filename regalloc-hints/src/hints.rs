//! The answer: groups of nodes, and each node's place in its group.

use crate::coalesce::{PINNED, Sets};
use crate::{Affinity, Graph, Node, Placement, Segment, Subreg};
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
    pub placement: Placement,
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
    /// For each affinity, its inverted weight above its index.
    order: Vec<u64>,
    /// Each node's group, and its offset there.
    places: Vec<(PackedOption<Group>, u16)>,
    /// Each group's oldest node, and its shape.
    groups: PrimaryMap<Group, (Node, Shape)>,
}

impl Hints {
    /// Coalesces the nodes of `graph` for a register file of `capacity` halves. An affinity is
    /// broken only if it conflicts with those coalesced before it, none of which is lighter.
    pub fn solve(&mut self, graph: &Graph, capacity: u16) {
        self.sets.reset(graph);
        self.order.clear();
        let keys = graph
            .affinities()
            .iter()
            .zip(0..)
            .map(|(affinity, i)| u64::from(!affinity.weight) << 32 | i);
        self.order.extend(keys);
        self.order.sort_unstable();
        for &key in &self.order {
            let affinity = &graph.affinities()[key as u32 as usize];
            let nodes = affinity.ends.map(|subreg| subreg.node);
            self.sets.coalesce(graph, nodes, affinity.distance(), affinity.gain, capacity);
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
                let placement = match bounds.alignment {
                    PINNED => Placement::Pinned,
                    halves => Placement::Aligned(halves as u16),
                };
                let size = (bounds.lead() + bounds.width()) as u16;
                self.groups.push((node, Shape { size, placement }))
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

    /// The group of a subregister, and how many halves from the group's start it is.
    #[inline]
    pub fn place(&self, subreg: Subreg) -> (Group, u16) {
        let (group, offset) = self.places[subreg.node.index()];
        (group.unwrap(), offset + subreg.offset)
    }

    /// Whether both ends of the affinity are in one place.
    pub fn is_coalesced(&self, affinity: &Affinity) -> bool {
        self.place(affinity.ends[0]) == self.place(affinity.ends[1])
    }

    /// The half of a register that the subregister should be, unless either will do.
    pub fn half(&self, subreg: Subreg) -> Option<Half> {
        let (group, offset) = self.place(subreg);
        let half = if offset % 2 == 0 { Half::Low } else { Half::High };
        (self.shape(group).placement != Placement::Aligned(1)).then_some(half)
    }

    /// The oldest 16-bit value that should share a register with `subreg` while that is live. This
    /// searches the whole group.
    pub fn partner(&self, graph: &Graph, subreg: Subreg) -> Option<Subreg> {
        self.half(subreg)?;
        let (group, offset) = self.place(subreg);
        let own =
            graph.segments(subreg.node).iter().filter(|segment| segment.offset == subreg.offset);
        let meets =
            |segment: &Segment| own.clone().any(|o| o.start < segment.end && segment.start < o.end);
        let ends = self.members(group).flat_map(|node| {
            let halves =
                graph.segments(node).iter().filter(|segment| segment.size == 1 && meets(segment));
            halves.map(move |segment| node.at(segment.offset))
        });
        ends.filter(|&other| self.place(other).1 == offset ^ 1).min_by_key(|other| other.node)
    }
}
