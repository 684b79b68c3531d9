//! A coalescer that works in register halves, and gives its result as hints for an allocator.
//!
//! The client describes a function as a [`Graph`]. Space is counted in halves of a register and
//! time in program points. A [`Node`] is something that is placed as a whole: a value, the results
//! of one wide load, or the registers from which an instruction reads a tuple. Its live range is a
//! list of [`Segment`]s, each with a value number. An [`Affinity`] joins two [`Subreg`]s that a
//! copy, a pack or a block argument relates.
//!
//! [`Hints::solve`] coalesces greedily, heaviest affinity first, into [`Group`]s: congruence
//! classes whose members have fixed offsets. Interference is by value, so copies of the same bits
//! may overlap. Wherever a group is put, no two of its members interfere, and each is aligned as
//! it asked. It takes O(n log n) steps for n segments.
//!
//! ```
//! use halfwave_regalloc_hints::{Affinity, Gain, Graph, Half, Hints, Placement, Segment};
//!
//! // Two 16-bit results, made at points 1 and 2, are packed at point 3.
//! let mut graph = Graph::default();
//! let mut value = |size, start, end, content| {
//!     let node = graph.add_node(size, Placement::Aligned(size));
//!     graph.add_segment(Segment { offset: 0, size, start, end, content });
//!     node
//! };
//! let (a, b, packed) = (value(1, 1, 3, 0), value(1, 2, 3, 2), value(2, 3, 4, 4));
//! for (half, offset) in [(a, 0), (b, 1)] {
//!     let ends = [half.at(0), packed.at(offset)];
//!     graph.add_affinity(Affinity { ends, weight: 1, gain: Gain::Copy });
//! }
//!
//! let mut hints = Hints::default();
//! hints.solve(&graph, 512);
//! assert_eq!(hints.half(a.at(0)), Some(Half::Low));
//! assert_eq!(hints.half(b.at(0)), Some(Half::High));
//! assert_eq!(hints.partner(&graph, a.at(0)), Some(b.at(0)));
//! ```

mod coalesce;
mod graph;
mod hints;
mod live_union;

pub use graph::{Affinity, Gain, Graph, Node, Placement, Segment, Subreg};
pub use hints::{Group, Half, Hints, Shape};
