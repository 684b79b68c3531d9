//! Turns copies, packs and block arguments into wishes for register halves and partners.
//!
//! The client describes a function as a [`Graph`]. Space is counted in halves of a register and
//! time in program points. A [`Node`] is something that is placed as a whole: a value, the results
//! of one wide load, or the registers from which an instruction reads a tuple. Its [`Piece`]s say
//! which of its halves hold what, and when. A [`Wish`] asks that two [`Spot`]s be the same half.
//!
//! [`Hints::solve`] grants wishes, heaviest first, and so joins nodes into [`Group`]s. Wherever a
//! group is put, no two of its members need one half for different contents at the same time, and
//! each member is aligned as it asked. It takes O(n log n) steps for n pieces.
//!
//! ```
//! use halfwave_regalloc_hints::{Anchor, Gain, Graph, Half, Hints, Piece, Wish};
//!
//! // Two 16-bit results, made at points 1 and 2, are packed at point 3.
//! let mut graph = Graph::default();
//! let mut value = |size, start, end, content| {
//!     let node = graph.node(size, Anchor::Aligned(size));
//!     graph.piece(Piece { offset: 0, size, start, end, content });
//!     node
//! };
//! let (a, b, packed) = (value(1, 1, 3, 0), value(1, 2, 3, 2), value(2, 3, 4, 4));
//! for (half, offset) in [(a, 0), (b, 1)] {
//!     graph.wish(Wish { spots: [half.at(0), packed.at(offset)], weight: 1, gain: Gain::Copy });
//! }
//!
//! let mut hints = Hints::default();
//! hints.solve(&graph, 512);
//! assert_eq!(hints.half(a.at(0)), Some(Half::Low));
//! assert_eq!(hints.half(b.at(0)), Some(Half::High));
//! assert_eq!(hints.partner(&graph, a.at(0)), Some(b.at(0)));
//! ```

mod graph;
mod hints;
mod merge;
mod timeline;

pub use graph::{Anchor, Gain, Graph, Node, Piece, Spot, Wish};
pub use hints::{Group, Half, Hints, Shape};
