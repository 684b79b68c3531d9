//! A bottom-up list scheduler for one region.
//!
//! Going backward, an instruction is ready once all that depend on it are placed. Of the ready ones,
//! the first that causes no stall goes next, so chains interleave only as much as latency asks.
//! Loads are held back, which moves them up, until nothing else is ready, their latency is well
//! covered or registers run short.

use super::dag::{Dag, Edge, Load, Node, Value};
use super::units::Need;
use crate::buffers::{Links, NONE};
use crate::pairable::Pairable;
use halfwave_machine_code::Target;
use std::cmp::Reverse;
use std::collections::VecDeque;

/// How many ready nodes are considered, and how many when registers are short.
const CANDIDATES: usize = 12;
const CANDIDATES_UNDER_PRESSURE: usize = 40;
/// Scalar loads stop moving up when the region keeps this many SGPRs live.
const SCALAR_CEILING: i32 = 48;
/// With more SGPRs live than this, scalar arithmetic goes as soon as it can.
const SCALAR_PRESSURE: i32 = 32;
/// With more masks live than this, each compare goes as soon as it can.
const MASK_CEILING: i32 = 6;
/// A load moves up by at least this many cycles, so that neighbours can share a wait.
const LEAST_LOAD_DISTANCE: u32 = 48;

/// The costs of a choice, of which a cycle of stall is the unit.
const STALL: u32 = 4;
/// Leaving the instruction below without a VOPD partner.
const UNPAIRED: u32 = 2 * STALL;
/// Needing a second lane mask, when only one fits in `vcc`.
const SECOND_MASK: u32 = 2 * STALL;
/// Reading a value after the result that should take over its register, which forces a copy.
const COPY: u32 = 12 * STALL;

/// Which ready node comes first, other things being equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Priority {
    /// The one that was last in the input. Source order often suits tiles and reductions.
    SourceOrder,
    /// The one that became ready last, which finishes one expression before starting the next.
    DepthFirst,
    /// The one at the end of the longest chain, which advances parallel chains in step.
    Level,
}

#[derive(Clone, Copy)]
struct NodeState {
    /// How many successors are not yet placed.
    successors_left: u32,
    /// The first cycle, counted from the end, at which it causes no stall.
    ready_cycle: u32,
    has_live_result: bool,
    /// Its [pressure delta](Pass::pressure_delta), once that has been asked for.
    delta: Option<i32>,
}

#[derive(Clone, Copy)]
struct ValueState {
    is_live: bool,
    /// Whether the node that should take over its register is yet to be placed.
    awaits: Option<u16>,
    /// The list of the nodes whose delta counts on it being dead.
    watchers: u32,
}

/// The buffers of [`Pass`].
#[derive(Default)]
pub(super) struct ListScheduler {
    /// The nodes, last first.
    pub order: Vec<u16>,
    nodes: Vec<NodeState>,
    values: Vec<ValueState>,
    watchers: Links<u16>,
    /// The ready nodes that are not loads, with the preferred one last.
    ready: Vec<u16>,
    /// The ready loads of each kind, the longest waiting first.
    loads: [VecDeque<u16>; 3],
    /// The ready compares, while too many masks are live.
    urgent: Vec<u16>,
}

/// What a region is scheduled for.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub target: Target,
    /// The halves that are live after the region.
    pub live_out: u32,
    /// The node that should come last.
    pub last: Option<u16>,
    /// The halves above which pressure matters more than latency.
    pub threshold: u32,
    /// How many halves below that a paced region stays, for the holes between tuples.
    pub slack: u32,
    pub priority: Priority,
}

/// How good a schedule is.
#[derive(Clone, Copy, Default)]
pub(super) struct Metrics {
    /// The most halves that are live.
    pub peak: u32,
    /// How long one wave takes.
    pub cycles: u64,
    /// How much of that time it issues instructions.
    pub busy: u64,
    /// Whether register pressure overrode latency anywhere.
    pub is_pressure_limited: bool,
}

#[derive(Clone, Copy)]
enum Choice {
    /// An index in `ready`.
    Ready(usize),
    Load(Load),
}

struct Pass<'a> {
    dag: &'a Dag,
    policy: Policy,
    list: &'a mut ListScheduler,
    clock: u32,
    halves: i32,
    /// The dead halves of tuples that are partly live, which a new tuple cannot use.
    holes: i32,
    scalars: i32,
    masks: i32,
    peak: i32,
    /// The node placed last, if it could pair and has no partner.
    single: Option<Pairable>,
    last_load: Option<Load>,
    is_pressure_limited: bool,
}

impl ListScheduler {
    /// Orders the nodes of `dag`.
    pub fn schedule(&mut self, dag: &Dag, policy: Policy) -> Metrics {
        let mut pass = self.start(dag, policy);
        for (node, index) in dag.nodes.iter().zip(0..) {
            if node.successors == 0 && Some(index) != policy.last {
                pass.make_ready(index);
            }
        }
        for loads in &mut pass.list.loads {
            let is_replacement = |index: u16| dag.nodes[usize::from(index)].replaces.is_some();
            loads
                .make_contiguous()
                .sort_unstable_by_key(|&index| Reverse((is_replacement(index), index)));
        }
        let mut next = policy.last.or_else(|| pass.take_next());
        while let Some(index) = next {
            pass.place(index);
            pass.release(index);
            next = pass.take_next();
        }
        pass.finish()
    }

    /// Leaves the nodes in the order of the input.
    pub fn keep(&mut self, dag: &Dag, policy: Policy) -> Metrics {
        let mut pass = self.start(dag, policy);
        (0..dag.nodes.len() as u16).rev().for_each(|index| pass.place(index));
        pass.finish()
    }

    /// How the dead halves of partly live tuples change when `value` becomes live.
    fn open_holes(&mut self, dag: &Dag, value: &Value) -> i32 {
        let Some(producer) = value.producer.map(usize::from) else { return 0 };
        let is_first = !std::mem::replace(&mut self.nodes[producer].has_live_result, true);
        i32::from(is_first) * i32::from(dag.nodes[producer].width) - i32::from(value.halves)
    }

    fn start<'a>(&'a mut self, dag: &'a Dag, policy: Policy) -> Pass<'a> {
        self.order.clear();
        self.watchers.clear();
        self.values.clear();
        self.values.extend(dag.values.iter().map(|value| ValueState {
            is_live: value.is_live_out,
            awaits: value.replacement,
            watchers: NONE,
        }));
        self.nodes.clear();
        self.nodes.extend(dag.nodes.iter().map(|node| NodeState {
            successors_left: node.successors,
            ready_cycle: 0,
            has_live_result: false,
            delta: None,
        }));
        let live_out = dag.values.iter().filter(|value| value.is_live_out);
        let mut holes = 0;
        for value in live_out.clone() {
            holes += self.open_holes(dag, value);
        }
        let scalars = live_out.map(|value| i32::from(value.scalars)).sum();
        let halves = policy.live_out as i32;
        Pass {
            dag,
            policy,
            list: self,
            clock: 0,
            halves,
            holes,
            scalars,
            masks: 0,
            peak: halves,
            single: None,
            last_load: None,
            is_pressure_limited: false,
        }
    }
}

impl<'a> Pass<'a> {
    fn node(&self, index: u16) -> &'a Node {
        &self.dag.nodes[usize::from(index)]
    }

    fn stall(&self, index: u16) -> u32 {
        self.list.nodes[usize::from(index)].ready_cycle.saturating_sub(self.clock)
    }

    /// How many more halves are live above a ready node than below it.
    fn pressure_delta(&mut self, index: u16) -> i32 {
        let ListScheduler { nodes, values, watchers, .. } = &mut *self.list;
        let (dag, node) = (self.dag, &self.dag.nodes[usize::from(index)]);
        *nodes[usize::from(index)].delta.get_or_insert_with(|| {
            let mut delta = 0;
            for value in dag.sources(node).iter().map(|&value| usize::from(value)) {
                if !values[value].is_live {
                    delta += i32::from(dag.values[value].halves);
                    watchers.prepend(&mut values[value].watchers, index);
                }
            }
            let results = dag.results(node).iter().map(|&value| usize::from(value));
            let live = results.filter(|&value| values[value].is_live);
            delta - live.map(|value| i32::from(dag.values[value].halves)).sum::<i32>()
        })
    }

    fn pairs(&self, index: u16) -> bool {
        let fits = self.single.zip(self.node(index).pairable).is_some_and(|(a, b)| a.fits(b));
        fits && self.list.nodes[usize::from(index)].ready_cycle <= self.clock + 1
    }

    fn cost(&self, index: u16) -> u32 {
        let mut cost = STALL * self.stall(index);
        if self.single.is_some() && !self.pairs(index) {
            cost += UNPAIRED;
        }
        if !self.node(index).reads_contested {
            return cost;
        }
        // Where a mask needs wait states, another mask's instructions are what fills them.
        let masks_are_scarce = self.masks > 0 && self.policy.target.mask_wait_states() == 0;
        for &value in self.dag.sources(self.node(index)) {
            let state = self.list.values[usize::from(value)];
            if state.awaits.is_some_and(|replacement| replacement != index) {
                cost += COPY;
            } else if masks_are_scarce
                && !state.is_live
                && self.dag.values[usize::from(value)].is_mask
            {
                cost += SECOND_MASK;
            }
        }
        cost
    }

    /// The best of the first `count` ready nodes. The search stops at one that is good enough.
    fn best_ready<K: Ord + Copy>(
        &mut self,
        count: usize,
        enough: K,
        key: impl Fn(&mut Self, u16) -> K,
    ) -> Option<(K, usize)> {
        let mut best: Option<(K, usize)> = None;
        for position in (0..self.list.ready.len()).rev().take(count) {
            let key = key(self, self.list.ready[position]);
            if best.is_none_or(|best| key < best.0) {
                best = Some((key, position));
                if key <= enough {
                    break;
                }
            }
        }
        best
    }

    /// The longest waiting load of each kind.
    fn first_loads(&self) -> impl Iterator<Item = (Load, u16)> {
        let kinds = [Load::Lds, Load::Vector, Load::Scalar].into_iter();
        kinds.filter_map(|kind| Some((kind, *self.list.loads[kind as usize].front()?)))
    }

    fn is_due(&self, kind: Load, index: u16) -> bool {
        let waited = self.clock.saturating_sub(self.list.nodes[usize::from(index)].ready_cycle);
        match kind {
            Load::Scalar => self.scalars > SCALAR_CEILING,
            Load::Lds if self.dag.is_paced => true,
            _ => waited >= LEAST_LOAD_DISTANCE.max(2 * u32::from(self.node(index).latency)),
        }
    }

    /// Whether placing the node leaves no more SGPRs live, and ends the life of some.
    fn frees_scalars(&self, index: u16) -> bool {
        let scalars = |values: &[u16], live: bool| -> u32 {
            let values = values.iter().map(|&value| usize::from(value));
            let changed = values.filter(|&value| self.list.values[value].is_live == live);
            changed.map(|value| u32::from(self.dag.values[value].scalars)).sum()
        };
        let node = self.node(index);
        scalars(self.dag.results(node), true) >= scalars(self.dag.sources(node), false).max(1)
    }

    fn choose(&mut self) -> Option<Choice> {
        if self.scalars > SCALAR_PRESSURE
            && let Some((false, position)) =
                self.best_ready(CANDIDATES_UNDER_PRESSURE, false, |pass, index| {
                    pass.node(index).need != Need::Nothing || !pass.frees_scalars(index)
                })
        {
            return Some(Choice::Ready(position));
        }
        let best = self.best_ready(CANDIDATES, 0, |pass, index| pass.cost(index));
        let stalls = best.is_none_or(|(cost, _)| cost > 0);
        let goes = |&(kind, index): &(Load, u16)| {
            best.is_none() || stalls && self.last_load == Some(kind) || self.is_due(kind, index)
        };
        let (choice, index) = match self.first_loads().find(goes) {
            Some((kind, index)) => (Choice::Load(kind), index),
            None => {
                best.map(|(_, position)| (Choice::Ready(position), self.list.ready[position]))?
            }
        };
        let room = (self.policy.threshold as i32 - self.halves - self.holes).max(0);
        if i32::from(self.node(index).source_width) <= room || self.pressure_delta(index) <= room {
            return Some(choice);
        }
        self.is_pressure_limited = true;
        let ready = self.best_ready(CANDIDATES_UNDER_PRESSURE, room, Self::pressure_delta);
        let mut best = ready.map(|(delta, position)| (delta.max(room), Choice::Ready(position)));
        for kind in [Load::Lds, Load::Vector] {
            if let Some(&index) = self.list.loads[kind as usize].front() {
                let delta = self.pressure_delta(index).max(room);
                if best.is_none_or(|(least, _)| delta < least) {
                    best = Some((delta, Choice::Load(kind)));
                }
            }
        }
        Some(best.map_or(choice, |best| best.1))
    }

    fn finish(self) -> Metrics {
        let ListScheduler { order, nodes, .. } = self.list;
        let (mut clock, mut busy) = (0, 0);
        for &index in order.iter().rev() {
            let node = &self.dag.nodes[usize::from(index)];
            let arrival =
                |edge: &Edge| nodes[usize::from(edge.node)].ready_cycle + u32::from(edge.latency);
            let issued = self.dag.predecessors(node).iter().map(arrival).fold(clock, u32::max);
            nodes[usize::from(index)].ready_cycle = issued;
            clock = issued + u32::from(node.issue);
            busy += u64::from(node.issue);
        }
        Metrics {
            peak: self.peak as u32,
            cycles: clock.into(),
            busy,
            is_pressure_limited: self.is_pressure_limited,
        }
    }

    fn take_next(&mut self) -> Option<u16> {
        if let Some(index) = self.list.urgent.pop() {
            return Some(index);
        }
        match self.choose()? {
            Choice::Ready(position) => Some(self.list.ready.remove(position)),
            Choice::Load(kind) => self.list.loads[kind as usize].pop_front(),
        }
    }

    /// Makes a value live or dead, and counts it.
    #[inline(always)]
    fn set_live(&mut self, index: u16, live: bool) {
        if std::mem::replace(&mut self.list.values[usize::from(index)].is_live, live) != live {
            let (value, sign) = (&self.dag.values[usize::from(index)], if live { 1 } else { -1 });
            self.halves += sign * i32::from(value.halves);
            self.holes += if live { self.list.open_holes(self.dag, value) } else { 0 };
            let watchers = &mut self.list.values[usize::from(index)].watchers;
            for watcher in self.list.watchers.iter(std::mem::replace(watchers, NONE)) {
                if let Some(delta) = &mut self.list.nodes[usize::from(watcher)].delta {
                    *delta -= i32::from(value.halves);
                }
            }
            self.scalars += sign * i32::from(value.scalars);
            self.masks += sign * i32::from(value.is_mask && !value.is_live_out);
        }
    }

    fn place(&mut self, index: u16) {
        let (dag, node) = (self.dag, self.node(index));
        self.list.order.push(index);
        dag.results(node).iter().for_each(|&value| self.set_live(value, true));
        self.peak = self.peak.max(self.halves);
        dag.results(node).iter().for_each(|&value| self.set_live(value, false));
        dag.sources(node).iter().for_each(|&value| self.set_live(value, true));
        self.peak = self.peak.max(self.halves);
        node.replaces.inspect(|&old| self.list.values[usize::from(old)].awaits = None);
    }

    /// Advances the clock past a node that was placed, and readies what only waited for it.
    fn release(&mut self, index: u16) {
        let (dag, node) = (self.dag, self.node(index));
        let paired = self.pairs(index);
        self.single = node.pairable.filter(|_| !paired);
        self.last_load = node.load;
        let issued = if paired { self.clock - 1 } else { self.clock + self.stall(index) };
        self.clock = issued + u32::from(node.issue).max(1);
        let first_new = self.list.ready.len();
        for edge in dag.predecessors(node) {
            let latency = if self.node(edge.node).load.is_some() { 0 } else { edge.latency };
            let state = &mut self.list.nodes[usize::from(edge.node)];
            state.ready_cycle = state.ready_cycle.max(issued + u32::from(latency));
            state.successors_left -= 1;
            if state.successors_left == 0 {
                self.make_ready(edge.node);
            }
        }
        if self.policy.priority == Priority::DepthFirst {
            // The deeper operand is computed first, while nothing else has to be kept.
            let depth = |index: u16| dag.nodes[usize::from(index)].depth;
            self.list.ready[first_new..]
                .sort_unstable_by_key(|&index| (Reverse(depth(index)), index));
        }
    }

    fn make_ready(&mut self, index: u16) {
        let (dag, node, ListScheduler { ready, loads, urgent, .. }) =
            (self.dag, self.node(index), &mut *self.list);
        let is_mask = |&value: &u16| dag.values[usize::from(value)].is_mask;
        let level = |index: u16| (dag.nodes[usize::from(index)].depth, index);
        match (node.load, self.policy.priority) {
            (None, _) if self.masks > MASK_CEILING && dag.results(node).iter().any(is_mask) => {
                urgent.push(index)
            }
            // The loads that stores and barriers hold up can then follow at once.
            _ if dag.is_paced && dag.results(node).is_empty() => {
                loads[Load::Lds as usize].push_back(index)
            }
            (Some(kind), _) if node.replaces.is_some() => loads[kind as usize].push_front(index),
            (Some(kind), _) => loads[kind as usize].push_back(index),
            (None, Priority::DepthFirst) => ready.push(index),
            (None, Priority::SourceOrder) => {
                ready.insert(ready.partition_point(|&other| other < index), index)
            }
            (None, Priority::Level) => {
                ready.insert(ready.partition_point(|&other| level(other) < level(index)), index)
            }
        }
    }
}
