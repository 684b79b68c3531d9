//! Compares the groups with a search over every subset of the affinities, on small graphs.

use halfwave_regalloc_hints::{Affinity, Gain, Graph, Hints, Node, Placement, Segment};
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
    affinities: usize,
) -> impl Strategy<Value = (bool, Vec<Value>, Vec<Link>)> {
    let life = (0..12 * lives as u32 * lives as u32, 1..5_u32);
    let size = prop::sample::select(&[1_u16, 1, 2, 2, 4][..]);
    let value = (size, prop::collection::vec(life, 1..=lives), 0..8_u32);
    let link = (prop::array::uniform2((0..nodes, 0..4_u16)), 1..9_u32);
    let values = prop::collection::vec(value, 2..=nodes);
    (any::<bool>(), values, prop::collection::vec(link, 1..=affinities))
}

fn build((pinned, values, links): (bool, Vec<Value>, Vec<Link>)) -> Graph {
    let mut graph = Graph::default();
    let mut nodes = Vec::new();
    for (size, lives, content) in values {
        let placement =
            if pinned && nodes.is_empty() { Placement::Pinned } else { Placement::Aligned(size) };
        nodes.push(graph.add_node(size, placement));
        for (start, length) in lives {
            graph.add_segment(Segment { offset: 0, size, start, end: start + length, content });
        }
    }
    for (ends, weight) in links {
        let ends = ends.map(|(index, offset)| {
            let node = nodes[index % nodes.len()];
            node.at(offset % graph.size(node))
        });
        graph.add_affinity(Affinity { ends, weight, gain: Gain::Copy });
    }
    graph
}

/// Whether the nodes can start at these places of one register file.
fn legal(graph: &Graph, starts: &[(Node, i32)]) -> bool {
    let mut cells = HashMap::new();
    starts.iter().all(|&(node, start)| {
        let placed = match graph.placement(node) {
            Placement::Pinned => start == 0,
            Placement::Aligned(halves) => start % i32::from(halves) == 0,
        };
        let inside = start >= 0 && start + i32::from(graph.size(node)) <= CAPACITY.into();
        let mut claim = |segment: &Segment, half: u16, time: u32| {
            let content = segment.content + u32::from(half);
            *cells.entry((start + i32::from(half), time)).or_insert(content) == content
        };
        let unshared = graph.segments(node).iter().all(|segment| {
            (0..segment.size)
                .all(|half| (segment.start..segment.end).all(|time| claim(segment, half, time)))
        });
        placed && inside && unshared
    })
}

/// Whether all of `affinities` can be coalesced, each connected set of nodes having a file to
/// itself.
fn feasible(graph: &Graph, affinities: &[Affinity]) -> bool {
    affinities.iter().all(|seed| {
        let mut starts = vec![(seed.ends[0].node, 0)];
        for affinity in affinities.iter().cycle().take(affinities.len() * (affinities.len() + 1)) {
            for [from, to] in [affinity.ends, [affinity.ends[1], affinity.ends[0]]] {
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

fn weight(affinities: &[Affinity]) -> u32 {
    affinities.iter().map(|affinity| affinity.weight).sum()
}

/// Solves `count` seeded graphs and shows each to `check`, with the affinities that were coalesced.
fn for_each_solution(
    graphs: impl Strategy<Value = (bool, Vec<Value>, Vec<Link>)>,
    count: usize,
    mut check: impl FnMut(&Graph, &Hints, Vec<Affinity>),
) {
    let (mut runner, mut hints) = (TestRunner::deterministic(), Hints::default());
    for _ in 0..count {
        let graph = build(graphs.new_tree(&mut runner).unwrap().current());
        hints.solve(&graph, CAPACITY);
        check(
            &graph,
            &hints,
            graph.affinities().iter().copied().filter(|w| hints.is_coalesced(w)).collect(),
        );
    }
}

#[test]
fn groups_are_legal_and_no_affinity_is_refused_for_a_lighter_one() {
    // Nodes with many lives make groups large enough to be indexed.
    for (lives, count) in [(1, 1000), (8, 300)] {
        for_each_solution(graphs(8, lives, 10), count, |graph, hints, coalesced| {
            for group in hints.groups() {
                let start = |node: Node| (node, hints.place(node.at(0)).1.into());
                assert!(legal(graph, &hints.members(group).map(start).collect::<Vec<_>>()));
            }
            for refused in
                graph.affinities().iter().filter(|affinity| !hints.is_coalesced(affinity))
            {
                let mut affinities = coalesced.clone();
                affinities.retain(|affinity| affinity.weight >= refused.weight);
                affinities.push(*refused);
                assert!(!feasible(graph, &affinities), "{refused:?} could have been granted");
            }
        });
    }
}

#[test]
fn the_coalesced_weight_is_close_to_the_best_possible() {
    let (mut ours, mut best) = (0, 0);
    for_each_solution(graphs(6, 1, 7), 400, |graph, _, coalesced| {
        let all = graph.affinities();
        let subsets = (0..1_u32 << all.len()).map(|chosen| {
            (0..all.len()).filter(|i| chosen >> i & 1 != 0).map(|i| all[i]).collect::<Vec<_>>()
        });
        let optimum =
            subsets.filter(|set| feasible(graph, set)).map(|set| weight(&set)).max().unwrap();
        assert!(weight(&coalesced) <= optimum);
        if optimum == weight(all) {
            assert_eq!(coalesced, all);
        }
        ours += weight(&coalesced);
        best += optimum;
    });
    assert!(ours * 100 >= best * 98, "granted {ours} of a possible {best}");
}

#[test]
fn a_shorter_encoding_does_not_widen_a_group() {
    for (gain, coalesced) in [(Gain::Copy, true), (Gain::Encoding, false)] {
        let mut graph = Graph::default();
        let [a, b] = [(); 2].map(|()| graph.add_node(4, Placement::Aligned(2)));
        graph.add_affinity(Affinity { ends: [a.at(2), b.at(0)], weight: 1, gain });
        let mut hints = Hints::default();
        hints.solve(&graph, CAPACITY);
        assert_eq!(hints.is_coalesced(&graph.affinities()[0]), coalesced);
    }
}
