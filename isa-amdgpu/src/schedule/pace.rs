//! Fills the time that matrix instructions take, in a region that has an order already.
//!
//! That order needs few registers, as it has each load of LDS just before its use. This pass goes
//! forward through time, and issues whatever can start soonest. An instruction may jump the queue
//! only if its results fit at every place that it passes, so the peak never exceeds the limit
//! where it did not before.

use super::dag::{Dag, Node};
use super::list::{Metrics, Policy};
use super::units::{Gate, Need, Units};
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
    /// How many nodes are before it in the first order.
    place: u16,
    /// The list of the nodes that follow it, with their latencies.
    successors: u32,
    /// The access that is its only user.
    address_of: Option<u16>,
    has_issued: bool,
}

/// A node whose predecessors have all issued, with what ranks it.
#[derive(Clone, Copy)]
struct Ready {
    index: u16,
    place: u16,
    kinds: u16,
    gate: Gate,
    operands: u32,
    due: u32,
    /// The progress from which it may pass other nodes.
    passes_from: u32,
    /// Whether it is a product that arithmetic can hide behind.
    hides: bool,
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
    /// Those of them that are ready, in the same order.
    ready: Vec<Ready>,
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
            let Some(chosen) = self.choose(dag, policy, &mut is_pressure_limited) else { break };
            let ready @ Ready { index, .. } = self.ready.remove(chosen);
            let node = &dag.nodes[usize::from(index)];
            self.issue(dag, ready, policy);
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
        for (&index, place) in self.queue.iter().rev().zip(0..) {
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
            waiting.place = place;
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
        for at in 0..self.queue.len() {
            if self.nodes[usize::from(self.queue[at])].predecessors == 0 {
                self.ready.push(self.as_ready(dag, self.queue[at], policy));
            }
        }
    }

    fn as_ready(&self, dag: &Dag, index: u16, policy: Policy) -> Ready {
        let Node { need, kinds, .. } = dag.nodes[usize::from(index)];
        let Waiting { place, operands, due, .. } = self.nodes[usize::from(index)];
        let passes_from = match need {
            _ if Some(index) == policy.last => u32::MAX,
            Need::Lds(_) => due.saturating_sub(self.horizon),
            _ => 0,
        };
        let hides = matches!(need, Need::Matrix(_)) && policy.target.processor.valu_beside_matrix;
        Ready { index, place, kinds, gate: Gate::of(need), operands, due, passes_from, hides }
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

    /// Whether the node may pass those before it, as far as its operands and SGPRs go.
    fn may_pass(&self, dag: &Dag, node: &Node, waiting: &Waiting) -> bool {
        if waiting.address_of.is_some_and(|it| self.nodes[usize::from(it)].predecessors > 1) {
            return false;
        }
        let forces_copy = node.replaces.is_some_and(|old| {
            self.values[usize::from(old)].left > u16::from(dag.sources(node).contains(&old))
        });
        let is_scalar = |&value: &u16| dag.values[usize::from(value)].scalars > 0;
        !forces_copy && (self.scalars < SCALAR_CEILING || !dag.results(node).iter().any(is_scalar))
    }

    /// Which of the ready nodes goes next.
    fn choose(&self, dag: &Dag, policy: Policy, is_pressure_limited: &mut bool) -> Option<usize> {
        let kinds = |&(marker, _): &(u16, u16)| dag.nodes[usize::from(marker)].kinds;
        let wanted = self.groups.last().map_or(0, kinds);
        let later = self.groups.iter().rev().take(WINDOW).map(kinds).fold(0, |all, it| all | it);
        let (events, now) = (self.units.events(), self.units.now);
        let rank = |ready: &Ready| {
            let turn =
                if ready.kinds & wanted != 0 { 0 } else { 1 + u64::from(ready.kinds & later != 0) };
            let start = ready.gate.opens(&events).max(ready.operands).max(now);
            turn << 62
                | u64::from(start) << 33
                | u64::from(!ready.hides) << 32
                | u64::from(ready.due)
        };
        let window = self.queue.len().saturating_sub(WINDOW);
        let last_place = self.nodes[usize::from(*self.queue.get(window)?)].place;
        let mut candidates = self.ready.iter().enumerate().rev();
        let (mut best, mut least) = candidates.next().map(|(at, ready)| (at, rank(ready)))?;
        // The most halves that are live up to the node that `ahead` last gave.
        let (mut ahead, mut halves, mut most) = (self.queue.iter().rev(), self.halves, 0);
        for (at, ready) in candidates.take_while(|(_, ready)| ready.place <= last_place) {
            if (rank(ready) >= least) | (ready.passes_from > self.progress) {
                continue;
            }
            let node = &dag.nodes[usize::from(ready.index)];
            if !self.may_pass(dag, node, &self.nodes[usize::from(ready.index)]) {
                continue;
            }
            let is_urgent = matches!(node.need, Need::Matrix(_)) || node.load.is_some();
            let (reserve, growth) =
                (if is_urgent { 0 } else { RESERVE }, self.growth_now(dag, node));
            let fits = |most: i32| growth <= (policy.threshold as i32 - most - reserve).max(0);
            while growth > 0
                && fits(most)
                && let Some(&index) = ahead.next()
            {
                most = halves.max(most);
                halves += self.nodes[usize::from(index)].growth;
                if index == ready.index {
                    break;
                }
            }
            if fits(most) {
                (best, least) = (at, rank(ready));
            } else {
                *is_pressure_limited = true;
            }
        }
        Some(best)
    }

    fn issue(&mut self, dag: &Dag, ready: Ready, policy: Policy) {
        let Ready { index, gate, operands, .. } = ready;
        let (node, waiting) = (&dag.nodes[usize::from(index)], self.nodes[usize::from(index)]);
        let queued = self.queue.iter().rposition(|&other| other == index);
        self.queue.remove(queued.expect("a ready node is in the queue"));
        let start = gate.opens(&self.units.events()).max(operands).max(self.units.now);
        let arrival = self.units.issue(node.need, start, node.issue, node.latency);
        for (successor, latency) in self.successors.iter(waiting.successors) {
            let next = &mut self.nodes[usize::from(successor)];
            next.predecessors -= 1;
            let ready = if latency > 0 { arrival.max(start + u32::from(latency)) } else { 0 };
            next.operands = next.operands.max(ready);
            if next.predecessors == 0 {
                let ready = self.as_ready(dag, successor, policy);
                let at = self.ready.partition_point(|other| other.place > ready.place);
                self.ready.insert(at, ready);
            }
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
