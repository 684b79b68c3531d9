//! Finds the matrix loops of finished code.

use std::collections::BTreeMap;

use crate::Flow;

/// What is needed of an instruction to find loops.
#[derive(Clone, Copy, Debug)]
pub struct FlowNode {
    /// Where execution goes after it.
    pub flow: Flow,
    /// The index of the instruction that it branches to.
    pub target: Option<usize>,
    /// Whether it is a matrix product.
    pub multiplies: bool,
}

impl FlowNode {
    fn successors(self, index: usize) -> impl Iterator<Item = usize> {
        let goes_on = matches!(self.flow, Flow::Next | Flow::ConditionalBranch | Flow::Call);
        goes_on.then_some(index + 1).into_iter().chain(self.target)
    }
}

/// The indices of the instructions of each loop that has a matrix product, and no such loop inside.
pub fn matrix_loops(code: &[FlowNode]) -> Vec<Vec<usize>> {
    let back_edges = code.iter().zip(0..).filter_map(|(node, index)| {
        node.target.filter(|&header| header <= index).map(|header| (header, index))
    });
    let mut spans: Vec<_> = back_edges.collect::<BTreeMap<_, _>>().into_iter().collect();
    spans.sort_by_key(|&(header, last)| last - header);
    let products: Vec<_> = (0..code.len()).filter(|&index| code[index].multiplies).collect();
    let mut loops: Vec<Vec<usize>> = Vec::new();
    for (header, last) in spans {
        let first_product = products.get(products.partition_point(|&index| index < header));
        let is_outer = loops.iter().any(|inner| (header..=last).contains(&inner[0]));
        if first_product.is_some_and(|&index| index <= last) && !is_outer {
            let body = cycle(&code[..=last], header);
            loops.extend(body.iter().any(|&index| code[index].multiplies).then_some(body));
        }
    }
    loops
}

/// The instructions from `header` on that lie on a way from it back to it. A compiler may put
/// others among them.
fn cycle(code: &[FlowNode], header: usize) -> Vec<usize> {
    let span = header..code.len();
    let mut predecessors = vec![Vec::new(); span.len()];
    let mut work = vec![header];
    while let Some(index) = work.pop() {
        for next in code[index].successors(index).filter(|next| span.contains(next)) {
            work.extend((predecessors[next - header].is_empty() && next != header).then_some(next));
            predecessors[next - header].push(index);
        }
    }
    let mut inside = vec![false; span.len()];
    work = std::mem::take(&mut predecessors[0]);
    while let Some(index) = work.pop() {
        inside[index - header] = true;
        work.append(&mut predecessors[index - header]);
    }
    span.filter(|index| inside[index - header]).collect()
}
