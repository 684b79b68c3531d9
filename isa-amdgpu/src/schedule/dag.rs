//! A region's dependence DAG, and the values that its instructions define and use.

use super::TempState;
use super::group::{self, Group};
use super::memory::MemoryOrder;
use super::units::Need;
use crate::buffers::NONE;
use crate::mir::{Effect, Function, Idiom, Inst, Op, Operand, Role, Temp, runs};
use crate::pairable::Pairable;
use cranelift_entity::EntityRef;
use halfwave_machine_code::{Target, Unit};
use std::ops::Range;

/// The kinds of load, from the one that gains least by starting early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Load {
    Lds,
    Vector,
    /// These return in any order, so each later one would need a wait of its own.
    Scalar,
}

/// An instruction, or a glued run.
pub(super) struct Node {
    /// Its instructions' indices in the block.
    pub insts: Range<u32>,
    predecessors: Range<u32>,
    /// In `mentions`: the values that it makes, and then those that it reads.
    mentions: [u32; 3],
    pub successors: u32,
    /// The length in nodes of the longest chain that ends in it.
    pub depth: u16,
    /// The halves of its results.
    pub width: u16,
    /// The halves of its sources.
    pub source_width: u16,
    /// Whether it reads a lane mask, or a value whose register another node should take over.
    pub reads_contested: bool,
    pub issue: u16,
    pub latency: u16,
    pub load: Option<Load>,
    pub need: Need,
    sets_m0: bool,
    /// The group that it ends, if it is a marker.
    pub group: Option<Group>,
    /// Its [kinds](group::kinds), or those of its group.
    pub kinds: u16,
    pub pairable: Option<Pairable>,
    /// The value whose register its result should take over.
    pub replaces: Option<u16>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub node: u16,
    pub latency: u16,
}

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub temp: Temp,
    /// Its size, in one of these two units.
    pub halves: u8,
    pub scalars: u8,
    /// Whether a vector instruction makes it in scalar registers.
    pub is_mask: bool,
    pub is_live_out: bool,
    pub producer: Option<u16>,
    /// The last node that should take over its register.
    pub replacement: Option<u16>,
    /// The last node that mentioned it.
    mentioned_by: u16,
}

#[derive(Default)]
pub(super) struct Dag {
    pub nodes: Vec<Node>,
    pub values: Vec<Value>,
    /// The halves of the widest tuple that is made.
    pub widest_result: u32,
    /// Whether it has matrix instructions or groups, so that its order is [paced](super::pace).
    pub is_paced: bool,
    edges: Vec<Edge>,
    mentions: Vec<u16>,
    memory: MemoryOrder,
}

/// The cycles from an instruction to a use of `value`, counting the wait states that it would need.
fn latency(target: Target, producer: &Node, value: &Value, user: Need) -> u16 {
    let wait_states = u16::from(target.mask_wait_states());
    match (producer.need, user) {
        (Need::Matrix(passes), Need::Matrix(_)) => passes,
        (Need::Matrix(_), _) | (Need::Valu | Need::ValuAlone, Need::Matrix(_)) => {
            producer.latency + wait_states
        }
        _ => producer.latency.max(if value.is_mask { 1 + wait_states } else { 0 }),
    }
}

impl Dag {
    pub fn predecessors(&self, node: &Node) -> &[Edge] {
        &self.edges[node.predecessors.start as usize..node.predecessors.end as usize]
    }

    pub fn results(&self, node: &Node) -> &[u16] {
        &self.mentions[node.mentions[0] as usize..node.mentions[1] as usize]
    }

    /// The values that the node reads, each once.
    pub fn sources(&self, node: &Node) -> &[u16] {
        &self.mentions[node.mentions[1] as usize..node.mentions[2] as usize]
    }

    /// Describes the instructions at `region` of `insts`. `temps` says what is live after them.
    pub fn build(
        &mut self,
        function: &Function,
        insts: &[Inst],
        region: Range<usize>,
        temps: &mut [TempState],
    ) {
        self.nodes.clear();
        self.values.clear();
        self.edges.clear();
        self.mentions.clear();
        self.memory.clear();
        (self.widest_result, self.is_paced) = (0, false);
        let (mut first, mut last_vcc_reader) = (region.start as u32, None);
        for run in runs(&insts[region]) {
            let range = first..first + run.len() as u32;
            first = range.end;
            self.add(function, run, range, temps);
            let mut sources = function.uses(&run[0]).iter();
            let in_vcc = sources.find(|source| source.role == Role::ImplicitVcc);
            if let Some(mask) = in_vcc.and_then(|source| source.temp()) {
                let reader = self.nodes.len() as u16 - 1;
                let producer = self.values[temps[mask.index()].local as usize].producer;
                if let Some((earlier, producer)) =
                    last_vcc_reader.replace(reader).zip(producer).filter(|(a, b)| a < b)
                {
                    self.add_late_edge(earlier, producer, 0);
                }
            }
            if run[0].op == Op::Pack {
                self.space_halves();
            }
        }
        self.find_replacements(temps);
        self.values.iter().for_each(|value| temps[value.temp.index()].local = NONE);
    }

    fn find_replacements(&mut self, temps: &[TempState]) {
        let mut has_any = false;
        for index in 0..self.nodes.len() {
            let mut made = self.results(&self.nodes[index]).iter();
            let old = made.find_map(|&value| {
                temps[self.values[usize::from(value)].temp.index()].replaces.expand()
            });
            let old = old.map(|old| temps[old.index()].local).filter(|&local| local != NONE);
            self.nodes[index].replaces = old.map(|local| local as u16);
            if let Some(old) = old {
                self.values[old as usize].replacement = Some(index as u16);
                has_any = true;
            }
        }
        for index in (0..self.nodes.len()).take_while(|_| has_any) {
            let is_contested = |&value: &u16| {
                self.values[usize::from(value)].replacement.is_some_and(|it| it != index as u16)
            };
            let reads_replaced = self.sources(&self.nodes[index]).iter().any(is_contested);
            self.nodes[index].reads_contested |= reads_replaced;
        }
    }

    /// If the last node packs two halves from LDS, the second load must wait for the first.
    fn space_halves(&mut self) {
        let Some(pack) = self.nodes.last() else { return };
        let &[a, b] = self.predecessors(pack) else { return };
        let loads_half = |edge: Edge| {
            let node = &self.nodes[usize::from(edge.node)];
            node.load == Some(Load::Lds) && node.width == 1
        };
        if loads_half(a) && loads_half(b) && a.node != b.node {
            self.add_late_edge(a.node.min(b.node), a.node.max(b.node), a.latency);
            // Halves that stay apart across a barrier would be spilled one by one.
            self.memory.complete_by_next_fence(self.nodes.len() as u16 - 1);
        }
    }

    /// Makes a node that is already in the graph follow an earlier one.
    fn add_late_edge(&mut self, earlier: u16, later: u16, latency: u16) {
        let own = self.nodes[usize::from(later)].predecessors.clone();
        let start = self.edges.len() as u32;
        self.edges.extend_from_within(own.start as usize..own.end as usize);
        self.edges.push(Edge { node: earlier, latency });
        self.nodes[usize::from(later)].predecessors = start..self.edges.len() as u32;
        self.nodes[usize::from(earlier)].successors += 1;
    }

    /// Lists a value for the node with index `node`, unless it is listed already.
    fn mention(
        &mut self,
        function: &Function,
        operand: Operand,
        node: u16,
        temps: &mut [TempState],
    ) -> Option<&mut Value> {
        let temp = operand.temp()?;
        let state = &mut temps[temp.index()];
        if state.local == NONE {
            state.local = self.values.len() as u32;
            let class = function.temps[temp];
            let (halves, scalars, is_live_out) =
                (class.halves() as u8 + state.padding, class.sgprs(), state.is_live);
            self.values.push(Value {
                temp,
                halves,
                scalars,
                is_mask: false,
                is_live_out,
                producer: None,
                replacement: None,
                mentioned_by: u16::MAX,
            });
        }
        let value = &mut self.values[state.local as usize];
        (std::mem::replace(&mut value.mentioned_by, node) != node).then(|| {
            self.mentions.push(state.local as u16);
            value
        })
    }

    fn add(
        &mut self,
        function: &Function,
        run: &[Inst],
        insts: Range<u32>,
        temps: &mut [TempState],
    ) {
        let (target, index, last) = (function.target, self.nodes.len() as u16, &run[run.len() - 1]);
        let unit = last.opcode().map(|opcode| opcode.info().unit);
        let need = Need::of(last, target);
        let group = (last.op == Op::ScheduleGroup).then(|| Group::of(last));
        self.is_paced |= group.is_some() || matches!(need, Need::Matrix(_));
        let (first_edge, first_mention) = (self.edges.len(), self.mentions.len() as u32);
        for &result in run.iter().flat_map(|inst| function.defs(inst)) {
            if let Some(value) = self.mention(function, result, index, temps) {
                value.producer = Some(index);
                value.is_mask = value.scalars > 0 && unit == Some(Unit::Valu);
            }
        }
        let made = self.mentions[first_mention as usize..]
            .iter()
            .map(|&value| u32::from(self.values[usize::from(value)].halves));
        let width: u32 = made.sum();
        self.widest_result = self.widest_result.max(width);
        let first_source = self.mentions.len() as u32;
        let (mut source_width, mut reads_mask) = (0, false);
        for inst in run {
            for &source in function.uses(inst) {
                let Some(&mut value) = self.mention(function, source, index, temps) else {
                    continue;
                };
                source_width += u32::from(value.halves);
                reads_mask |= value.is_mask;
                if let Some(node) = value.producer {
                    self.edges.push(Edge {
                        node,
                        latency: latency(target, &self.nodes[usize::from(node)], &value, need),
                    });
                }
            }
            let earlier = |node: u16| {
                let follows = self.nodes.get(usize::from(node));
                // What reads `m0` must not be the next instruction.
                self.edges
                    .extend(follows.map(|it| Edge { node, latency: 2 * u16::from(it.sets_m0) }));
            };
            if group.is_none() {
                self.memory.add(function, inst, index, earlier);
            }
        }
        let mut depth = 0;
        for edge in &self.edges[first_edge..] {
            let earlier = &mut self.nodes[usize::from(edge.node)];
            earlier.successors += 1;
            depth = depth.max(earlier.depth + 1);
        }
        let load = match unit {
            _ if first_source == first_mention || matches!(last.effect, Effect::Ordered(_)) => None,
            Some(Unit::Lds) => Some(Load::Lds),
            Some(Unit::Vmem) => Some(Load::Vector),
            Some(Unit::Smem) => Some(Load::Scalar),
            _ => None,
        };
        let timing = last
            .opcode()
            .map_or(target.processor.timing(last.op.cost()), |opcode| opcode.timing(target));
        self.nodes.push(Node {
            insts,
            predecessors: first_edge as u32..self.edges.len() as u32,
            mentions: [first_mention, first_source, self.mentions.len() as u32],
            successors: 0,
            depth,
            width: width as u16,
            source_width: source_width.min(u16::MAX.into()) as u16,
            reads_contested: reads_mask,
            issue: if let Need::Matrix(passes) = need {
                passes
            } else {
                timing.issue + run.len() as u16 - 1
            },
            latency: timing.latency,
            load,
            need,
            sets_m0: last.idiom == Idiom::SetsM0,
            group,
            kinds: group.map_or_else(|| group::kinds(last), |group| group.kinds),
            pairable: Pairable::of(function, last),
            replaces: None,
        });
    }
}
