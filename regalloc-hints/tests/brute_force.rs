//! Compares the groups with a search over every subset of the wishes, on small graphs.

use halfwave_regalloc_hints::{Anchor, Gain, Graph, Hints, Node, Piece, Wish};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use std::collections::HashMap;

const CAPACITY: u16 = 8;

/// A node's size, the start and length of each of its lives, and what it holds.
type Value = (u16, Vec<(u32, u32)>, u32);
/// Two nodes, each with an offset, and a weight.
type Link = ([(usize, u16); 2], u32);

/// Graphs of up to `nodes` nodes, each with up to `lives` lives. The first node may be pinned.
fn graphs(
    nodes: usize,
    lives: usize,
    wishes: usize,
) -> impl Strategy<Value = (bool, Vec<Value>, Vec<Link>)> {
    let life = (0..12 * lives as u32 * lives as u32, 1..5_u32);
    let size = prop::sample::select(&[1_u16, 1, 2, 2, 4][..]);
    let value = (size, prop::collection::vec(life, 1..=lives), 0..8_u32);
    let link = (prop::array::uniform2((0..nodes, 0..4_u16)), 1..9_u32);
    let values = prop::collection::vec(value, 2..=nodes);
    (any::<bool>(), values, prop::collection::vec(link, 1..=wishes))
}

fn build((pinned, values, links): (bool, Vec<Value>, Vec<Link>)) -> Graph {
    let mut graph = Graph::default();
    let mut nodes = Vec::new();
    for (size, lives, content) in values {
        let anchor =
            if pinned && nodes.is_empty() { Anchor::Pinned } else { Anchor::Aligned(size) };
        nodes.push(graph.node(size, anchor));
        for (start, length) in lives {
            graph.piece(Piece { offset: 0, size, start, end: start + length, content });
        }
    }
    for (ends, weight) in links {
        let spots = ends.map(|(index, offset)| {
            let node = nodes[index % nodes.len()];
            node.at(offset % graph.size(node))
        });
        graph.wish(Wish { spots, weight, gain: Gain::Copy });
    }
    graph
}

/// Whether the nodes can start at these places of one register file.
fn legal(graph: &Graph, starts: &[(Node, i32)]) -> bool {
    let mut cells = HashMap::new();
    starts.iter().all(|&(node, start)| {
        let anchored = match graph.anchor(node) {
            Anchor::Pinned => start == 0,
            Anchor::Aligned(halves) => start % i32::from(halves) == 0,
        };
        let inside = start >= 0 && start + i32::from(graph.size(node)) <= CAPACITY.into();
        let mut claim = |piece: &Piece, half: u16, time: u32| {
            let content = piece.content + u32::from(half);
            *cells.entry((start + i32::from(half), time)).or_insert(content) == content
        };
        let unshared = graph.pieces(node).iter().all(|piece| {
            (0..piece.size)
                .all(|half| (piece.start..piece.end).all(|time| claim(piece, half, time)))
        });
        anchored && inside && unshared
    })
}

/// Whether all of `wishes` can be granted, each connected set of nodes having a file to itself.
fn feasible(graph: &Graph, wishes: &[Wish]) -> bool {
    wishes.iter().all(|seed| {
        let mut starts = vec![(seed.spots[0].node, 0)];
        for wish in wishes.iter().cycle().take(wishes.len() * (wishes.len() + 1)) {
            for [from, to] in [wish.spots, [wish.spots[1], wish.spots[0]]] {
                let find = |node| starts.iter().find(|start| start.0 == node).map(|start| start.1);
                let Some(start) = find(from.node) else { continue };
                let implied = start + i32::from(from.offset) - i32::from(to.offset);
                match find(to.node) {
                    None => starts.push((to.node, implied)),
                    Some(known) if known != implied => return false,
                    Some(_) => {}
                }
            }
        }
        (0..CAPACITY.into()).any(|base: i32| {
            let moved: Vec<_> = starts.iter().map(|&(node, start)| (node, base + start)).collect();
            legal(graph, &moved)
        })
    })
}

fn weight(wishes: &[Wish]) -> u32 {
    wishes.iter().map(|wish| wish.weight).sum()
}

/// Solves `count` seeded graphs and shows each to `check`, with the wishes that were granted.
fn for_each_solution(
    graphs: impl Strategy<Value = (bool, Vec<Value>, Vec<Link>)>,
    count: usize,
    mut check: impl FnMut(&Graph, &Hints, Vec<Wish>),
) {
    let (mut runner, mut hints) = (TestRunner::deterministic(), Hints::default());
    for _ in 0..count {
        let graph = build(graphs.new_tree(&mut runner).unwrap().current());
        hints.solve(&graph, CAPACITY);
        check(&graph, &hints, graph.wishes().iter().copied().filter(|w| hints.grants(w)).collect());
    }
}

#[test]
fn groups_are_legal_and_no_wish_is_refused_for_a_lighter_one() {
    // Nodes with many lives make groups large enough to be indexed.
    for (lives, count) in [(1, 1000), (8, 300)] {
        for_each_solution(graphs(8, lives, 10), count, |graph, hints, granted| {
            for group in hints.groups() {
                let start = |node: Node| (node, hints.place(node.at(0)).1.into());
                assert!(legal(graph, &hints.members(group).map(start).collect::<Vec<_>>()));
            }
            for refused in graph.wishes().iter().filter(|wish| !hints.grants(wish)) {
                let mut wishes = granted.clone();
                wishes.retain(|wish| wish.weight >= refused.weight);
                wishes.push(*refused);
                assert!(!feasible(graph, &wishes), "{refused:?} could have been granted");
            }
        });
    }
}

#[test]
fn the_granted_weight_is_close_to_the_best_possible() {
    let (mut ours, mut best) = (0, 0);
    for_each_solution(graphs(6, 1, 7), 400, |graph, _, granted| {
        let all = graph.wishes();
        let subsets = (0..1_u32 << all.len()).map(|chosen| {
            (0..all.len()).filter(|i| chosen >> i & 1 != 0).map(|i| all[i]).collect::<Vec<_>>()
        });
        let optimum =
            subsets.filter(|set| feasible(graph, set)).map(|set| weight(&set)).max().unwrap();
        assert!(weight(&granted) <= optimum);
        if optimum == weight(all) {
            assert_eq!(granted, all);
        }
        ours += weight(&granted);
        best += optimum;
    });
    assert!(ours * 100 >= best * 98, "granted {ours} of a possible {best}");
}

#[test]
fn a_shorter_encoding_does_not_widen_a_group() {
    for (gain, granted) in [(Gain::Copy, true), (Gain::Encoding, false)] {
        let mut graph = Graph::default();
        let [a, b] = [(); 2].map(|()| graph.node(4, Anchor::Aligned(2)));
        graph.wish(Wish { spots: [a.at(2), b.at(0)], weight: 1, gain });
        let mut hints = Hints::default();
        hints.solve(&graph, CAPACITY);
        assert_eq!(hints.grants(&graph.wishes()[0]), granted);
    }
}
