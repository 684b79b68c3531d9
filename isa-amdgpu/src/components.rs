//! Strongly connected components, by Tarjan's algorithm with no recursion.

use rustc_hash::FxHashMap;
use std::hash::Hash;

const UNSEEN: usize = 0;
const DONE: usize = usize::MAX;

/// The components of the graph on `nodes`, each after all that it reaches. Edges to other nodes
/// are ignored.
pub(crate) fn components<N, I>(nodes: &[N], successors: impl Fn(N) -> I) -> Vec<Vec<N>>
where
    N: Copy + Eq + Hash,
    I: Iterator<Item = N>,
{
    // For a node on the stack, the least depth (from 1) that it is known to reach.
    let mut reach: FxHashMap<N, usize> = nodes.iter().map(|&node| (node, UNSEEN)).collect();
    let (mut stack, mut path, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for &root in nodes {
        let mut next = Some(root);
        loop {
            if let Some(node) = next.filter(|node| reach.get(node) == Some(&UNSEEN)) {
                stack.push(node);
                reach.insert(node, stack.len());
                path.push((node, stack.len(), successors(node)));
            }
            let Some((node, depth, remaining)) = path.last_mut() else { break };
            next = remaining.next();
            if next.is_none() {
                let reached = successors(*node).filter_map(|successor| reach.get(&successor));
                let least = reached.copied().fold(*depth, usize::min);
                reach.insert(*node, least);
                if least == *depth {
                    let component = stack.split_off(least - 1);
                    reach.extend(component.iter().map(|&member| (member, DONE)));
                    found.push(component);
                }
                path.pop();
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::components;

    #[test]
    fn cycles_come_after_what_they_reach() {
        let edges: [&[usize]; 6] = [&[1], &[2, 4], &[3, 9], &[1, 2], &[4], &[0]];
        let found = components(&[0, 1, 2, 3, 4, 5], |node| edges[node].iter().copied());
        assert_eq!(found, [vec![4], vec![1, 2, 3], vec![0], vec![5]]);
    }
}
