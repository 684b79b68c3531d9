//! Fills the time that matrix instructions take, in a region that has an order already.
//!
//! That order needs few registers, as it has each load of LDS just before its use. This pass goes
//! forward through time, and issues whatever can start soonest. An instruction may jump the queue
//! only if its results fit at every place that it passes, so the peak never exceeds the limit
//! where it did not before.

use super::dag::{Dag, Node};
use super::list::{Metrics, Policy};
use super::units::{Need, Units};
use crate::buffers::{Links, NONE, refill};
use halfwave_machine_code::Cost;

/// How far along the queue an instruction is looked for.
const WINDOW: usize = 320;
/// The halves that arithmetic leaves to loads and matrix instructions when it jumps the queue.
const RESERVE: i32 = 16;
/// No scalar result jumps the queue while the region keeps this many SGPRs live.
const SCALAR_CEILING: i32 = 16;
/// An access of LDS goes at most this many of its latencies before it is due.
const LDS_HORIZON: u32 = 4;

/// A node that has yet to issue.
#[derive(Clone, Copy, Default)]
struct Waiting {
    predecessors: u32,
    /// When the operands that have issued arrive.
    operands: u32,
    /// When the first order would want it.
    due: u32,
    /// How the live halves change with it, if it keeps its place.
    growth: i32,
    /// The list of the nodes that follow it, with their latencies.
    successors: u32,
    /// The access that is its only user.
    address_of: Option<u16>,
    has_issued: bool,
}

#[derive(Clone, Copy)]
struct Readers {
    /// The list of them, last first.
    list: u32,
    left: u16,
}

#[derive(Default)]
pub(super) struct Pacer {
    nodes: Vec<Waiting>,
    values: Vec<Readers>,
    successors: Links<(u16, u16)>,
    readers: Links<u16>,
    /// The nodes that wait, last first.
    queue: Vec<u16>,
    /// The markers of the groups that are not complete, last first, with how many each lacks.
    groups: Vec<(u16, u16)>,
    units: Units,
    halves: i32,
    scalars: i32,
    /// The slots of all that has issued, which is how far the first order would have come.
    progress: u32,
    /// How long before it is due an access of LDS may go.
    horizon: u32,
}

impl Pacer {
    /// Improves `order`, which has the last node first.
    pub fn run(&mut self, dag: &Dag, order: &mut Vec<u16>, policy: Policy) -> Metrics {
        self.start(dag, order, policy);
        order.clear();
        let (mut peak, mut is_pressure_limited) = (self.halves, false);
        let (mut matrix_slots, mut valu_slots) = (0, 0);
        loop {
            self.close_groups(dag, order);
            let Some(place) = self.choose(dag, policy, &mut is_pressure_limited) else { break };
            let index = self.queue.remove(place);
            let node = &dag.nodes[usize::from(index)];
            self.issue(dag, index);
            order.push(index);
            peak = peak.max(self.halves);
            let slots = u64::from(node.issue);
            matrix_slots +=
                slots * u64::from(matches!(node.need, Need::Matrix(_) | Need::ValuAlone));
            valu_slots += slots * u64::from(matches!(node.need, Need::Valu | Need::ValuAlone));
        }
        order.reverse();
        let (cycles, busy) = (self.units.end().into(), matrix_slots.max(valu_slots));
        Metrics { peak: peak as u32, cycles, busy, is_pressure_limited }
    }

    fn start(&mut self, dag: &Dag, order: &[u16], policy: Policy) {
        refill(
            &mut self.nodes,
            dag.nodes.len(),
            Waiting { successors: NONE, ..Waiting::default() },
        );
        refill(&mut self.values, dag.values.len(), Readers { list: NONE, left: 0 });
        self.successors.clear();
        self.readers.clear();
        self.queue.clear();
        self.queue.extend(order.iter().filter(|&&it| dag.nodes[usize::from(it)].group.is_none()));
        self.groups.clear();
        let markers = dag.nodes.iter().zip(0..dag.nodes.len() as u16).rev();
        self.groups.extend(markers.filter_map(|(node, index)| Some((index, node.group?.count))));
        (self.units, self.scalars) = (Units::default(), 0);
        let mut time = 0;
        for &index in self.queue.iter().rev() {
            let node = &dag.nodes[usize::from(index)];
            for edge in dag.predecessors(node) {
                let list = &mut self.nodes[usize::from(edge.node)].successors;
                self.successors.prepend(list, (index, edge.latency));
            }
            for &value in dag.sources(node) {
                let readers = &mut self.values[usize::from(value)];
                self.readers.prepend(&mut readers.list, index);
                readers.left += 1;
            }
            // Where arithmetic hides behind products, it is wanted only for what it leads to.
            let can_wait = node.need == Need::Valu || node.load.is_some();
            let waiting = &mut self.nodes[usize::from(index)];
            waiting.predecessors = dag.predecessors(node).len() as u32;
            waiting.due = if can_wait && policy.target.processor.valu_beside_matrix {
                u32::MAX
            } else {
                time
            };
            time += u32::from(node.issue);
        }
        // Each way to memory takes one access at a time, so the earlier ones are due earlier.
        let mut paths = [time; 2];
        for &index in &self.queue {
            let (node, own) = (&dag.nodes[usize::from(index)], self.nodes[usize::from(index)]);
            let lead = if node.load.is_some() { node.latency.into() } else { 1 };
            let wanted =
                |(next, _): (u16, u16)| self.nodes[usize::from(next)].due.saturating_sub(lead);
            let mut due =
                self.successors.iter(own.successors).map(wanted).fold(own.due.min(time), u32::min);
            if let Need::Lds(slots) | Need::Vmem(slots) = node.need {
                let path = &mut paths[usize::from(matches!(node.need, Need::Vmem(_)))];
                due = due.min(path.saturating_sub(node.latency.into()));
                *path = (due + u32::from(node.latency)).saturating_sub(slots.into());
            }
            let mut successors = self.successors.iter(own.successors).map(|next| next.0);
            let is_access =
                |&next: &u16| matches!(dag.nodes[usize::from(next)].need, Need::Vmem(_));
            let access =
                successors.next().filter(is_access).filter(|_| successors.next().is_none());
            drop(successors);
            let own = &mut self.nodes[usize::from(index)];
            (own.due, own.address_of) =
                (due, access.filter(|_| node.width > 0 && node.load.is_none()));
        }
        self.progress = 0;
        self.horizon = LDS_HORIZON * u32::from(policy.target.processor.timing(Cost::Lds).latency);
        self.halves = policy.live_out as i32;
        for (value, readers) in dag.values.iter().zip(&self.values) {
            let (halves, last) = (i32::from(value.halves), self.readers.iter(readers.list).next());
            if let Some(last) = last.filter(|_| !value.is_live_out) {
                self.nodes[usize::from(last)].growth -= halves;
                self.halves += halves;
            }
            if let Some(producer) = value.producer.filter(|_| value.is_live_out || last.is_some()) {
                self.nodes[usize::from(producer)].growth += halves;
                self.halves -= halves;
            }
        }
    }

    /// Issues the markers of the groups that are full, or that nothing is left for.
    fn close_groups(&mut self, dag: &Dag, order: &mut Vec<u16>) {
        while let Some(&(marker, lacks)) = self.groups.last() {
            let kinds = dag.nodes[usize::from(marker)].kinds;
            let is_member = |&index: &u16| dag.nodes[usize::from(index)].kinds & kinds != 0;
            if lacks > 0 && self.queue.iter().rev().take(WINDOW).any(is_member) {
                break;
            }
            self.groups.pop();
            order.push(marker);
        }
    }

    /// How the live halves would change if the node issued now.
    fn growth_now(&self, dag: &Dag, node: &Node) -> i32 {
        let sources = dag.sources(node).iter().map(|&value| usize::from(value));
        let killed = sources.filter(|&it| self.values[it].left == 1 && !dag.values[it].is_live_out);
        i32::from(node.width) - killed.map(|it| i32::from(dag.values[it].halves)).sum::<i32>()
    }

    /// Whether the node may pass those before it, as far as all but vector registers go.
    fn may_pass(&self, dag: &Dag, node: &Node, waiting: &Waiting) -> bool {
        let is_early =
            matches!(node.need, Need::Lds(_)) && waiting.due > self.progress + self.horizon;
        if is_early
            || waiting.address_of.is_some_and(|it| self.nodes[usize::from(it)].predecessors > 1)
        {
            return false;
        }
        let forces_copy = node.replaces.is_some_and(|old| {
            self.values[usize::from(old)].left > u16::from(dag.sources(node).contains(&old))
        });
        let is_scalar = |&value: &u16| dag.values[usize::from(value)].scalars > 0;
        !forces_copy && (self.scalars < SCALAR_CEILING || !dag.results(node).iter().any(is_scalar))
    }

    /// The place in the queue of the node that goes next.
    fn choose(&self, dag: &Dag, policy: Policy, is_pressure_limited: &mut bool) -> Option<usize> {
        let kinds = |&(marker, _): &(u16, u16)| dag.nodes[usize::from(marker)].kinds;
        let wanted = self.groups.last().map_or(0, kinds);
        let later = self.groups.iter().rev().take(WINDOW).map(kinds).fold(0, |all, it| all | it);
        let hides = policy.target.processor.valu_beside_matrix;
        let (mut halves, mut most, mut best) = (self.halves, 0, None);
        for (place, &index) in self.queue.iter().enumerate().rev().take(WINDOW) {
            let (node, waiting) = (&dag.nodes[usize::from(index)], &self.nodes[usize::from(index)]);
            most = halves.max(most);
            halves += waiting.growth;
            if waiting.predecessors > 0 {
                continue;
            }
            let is_product = matches!(node.need, Need::Matrix(_));
            let turn =
                if node.kinds & wanted != 0 { 0 } else { 1 + u8::from(node.kinds & later != 0) };
            let start = self.units.start(node.need).max(waiting.operands);
            let rank = (turn, start, !(is_product && hides), waiting.due);
            match best {
                None => {}
                Some((least, _)) if rank >= least || Some(index) == policy.last => continue,
                _ if !self.may_pass(dag, node, waiting) => continue,
                _ => {
                    let reserve = if is_product || node.load.is_some() { 0 } else { RESERVE };
                    let growth = self.growth_now(dag, node);
                    if growth > (policy.threshold as i32 - most - reserve).max(0) {
                        *is_pressure_limited = true;
                        continue;
                    }
                }
            }
            best = Some((rank, place));
        }
        best.map(|(_, place)| place)
    }

    fn issue(&mut self, dag: &Dag, index: u16) {
        let (node, waiting) = (&dag.nodes[usize::from(index)], self.nodes[usize::from(index)]);
        let start = self.units.start(node.need).max(waiting.operands);
        let arrival = self.units.issue(node.need, start, node.issue, node.latency);
        for (next, latency) in self.successors.iter(waiting.successors) {
            let next = &mut self.nodes[usize::from(next)];
            next.predecessors -= 1;
            let ready = if latency > 0 { arrival.max(start + u32::from(latency)) } else { 0 };
            next.operands = next.operands.max(ready);
        }
        self.nodes[usize::from(index)].has_issued = true;
        self.progress += u32::from(node.issue);
        self.halves += waiting.growth;
        for &result in dag.results(node).iter().filter(|&&it| self.values[usize::from(it)].left > 0)
        {
            self.scalars += i32::from(dag.values[usize::from(result)].scalars);
        }
        for &source in dag.sources(node) {
            let (value, readers) =
                (&dag.values[usize::from(source)], &mut self.values[usize::from(source)]);
            readers.left -= 1;
            if readers.left == 0 && value.producer.is_some() {
                self.scalars -= i32::from(value.scalars);
            }
            // If it was to be the last reader, the one before it now is.
            let mut left = self
                .readers
                .iter(readers.list)
                .filter(|&it| it == index || !self.nodes[usize::from(it)].has_issued);
            if !value.is_live_out && readers.left > 0 && left.next() == Some(index) {
                let last = left.next().expect("a reader is left");
                drop(left);
                self.nodes[usize::from(last)].growth -= i32::from(value.halves);
                self.halves += i32::from(value.halves);
            }
        }
        if let Some((marker, lacks)) = self.groups.last_mut() {
            *lacks -= u16::from(node.kinds & dag.nodes[usize::from(*marker)].kinds != 0);
        }
    }
}
