//! The decoded instructions of a whole code object, and every way from one to the next: through
//! branches, into callees and back to their callers.

use std::collections::HashSet;
use std::ops::Range;

use halfwave_machine_code::object::{CodeObject, Symbol};
use halfwave_machine_code::{
    Flow, Form, Info, Inst, Operand, Span, Spans, Target, Unit, decode_all,
};

use super::addresses::KnownValues;
use super::effort::Effort;
use super::finding::{Place, Report, Rule, Violation};

/// The most code that is checked. An instruction takes about 200 bytes of memory.
const MAX_CODE_BYTES: u64 = 8 << 20;
/// Where a callable function finds its return address.
const RETURN_ADDRESS: Operand = Operand::Sgpr(30);

/// How control leaves an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Next,
    /// Within the function.
    Goto(usize),
    /// Within the function, or on to the next instruction.
    Fork(usize),
    /// To the function with this index, or to any callable one, and then back.
    Call(Option<usize>),
    /// The same, but not back.
    TailCall(Option<usize>),
    Return,
    End,
}

/// An instruction, or one half of a VOPD pair.
pub struct Node {
    pub inst: Inst,
    pub reads: Spans,
    pub writes: Spans,
    pub address: u64,
    pub function: usize,
    pub exit: Exit,
    /// Whether control can arrive other than from the instruction before.
    pub is_join: bool,
}

impl Node {
    pub fn info(&self) -> &'static Info {
        self.inst.opcode.info()
    }

    pub fn is(&self, unit: Unit) -> bool {
        self.info().unit == unit
    }

    /// The registers of one source.
    pub fn source(&self, slot: usize) -> Option<Span> {
        self.reads.iter().copied().find(|span| span.slot == Some(slot as u8))
    }

    /// The registers of all sources, without those that no operand names.
    pub fn sources(&self) -> impl Iterator<Item = Span> {
        self.reads.into_iter().filter(|span| span.slot.is_some())
    }

    /// The first destination, if it is a vector register.
    pub fn vector_result(&self) -> Option<Span> {
        self.writes.first().copied().filter(|span| span.first.is_vector())
    }

    /// Whether it is a store or an atomic.
    pub fn writes_memory(&self) -> bool {
        self.info().memory.is_some_and(|memory| memory.access.writes())
    }

    /// Whether this completes an instruction, which the X half of a pair does not.
    pub fn issues(&self) -> bool {
        self.inst.form != Form::DualX
    }
}

/// Whether any of `spans` shares a register with `span`.
pub fn touches(spans: impl IntoIterator<Item = Span>, span: Span) -> bool {
    spans.into_iter().any(|other| other.overlaps(span))
}

pub struct Function<'a> {
    pub symbol: &'a Symbol,
    pub nodes: Range<usize>,
    /// Whether it has a caller, unlike a kernel or a shader.
    pub callable: bool,
    /// The instructions after the calls that name it.
    return_sites: Vec<usize>,
}

pub struct Graph<'a> {
    object: &'a CodeObject,
    pub target: Target,
    pub nodes: Vec<Node>,
    pub functions: Vec<Function<'a>>,
    pub effort: Effort,
    callable_entries: Vec<usize>,
    /// The instructions after calls that may end up in any function.
    shared_return_sites: Vec<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(object: &'a CodeObject, report: &mut Report) -> Self {
        let mut graph = Self {
            object,
            target: object.target,
            nodes: Vec::new(),
            functions: Vec::new(),
            effort: Effort::default(),
            callable_entries: Vec::new(),
            shared_return_sites: Vec::new(),
        };
        graph.decode_functions(object, report);
        for function in 0..graph.functions.len() {
            graph.follow_branches(function, report);
            graph.follow_jumps(function);
        }
        graph.connect_calls(object);
        graph
    }

    fn decode_functions(&mut self, object: &'a CodeObject, report: &mut Report) {
        let (mut previous, mut bytes) = (0..0, 0);
        for symbol in object.functions().filter(|symbol| symbol.size > 0) {
            let extent = symbol.address..symbol.address + symbol.size;
            if extent.start >= previous.end {
                bytes += symbol.size;
                if bytes > MAX_CODE_BYTES {
                    let message = format!(
                        "the code passes {MAX_CODE_BYTES} bytes here, and the rest is not checked"
                    );
                    return report.add_for(symbol, 0, Rule::Unreadable, message);
                }
                self.decode(object, symbol, report);
                previous = extent;
            } else if extent != previous {
                report.add_for(symbol, 0, Rule::Unreadable, "the function overlaps another");
            }
        }
    }

    fn decode(&mut self, object: &CodeObject, symbol: &'a Symbol, report: &mut Report) {
        let code = match decode_all(object.bytes(symbol), self.target) {
            Ok(code) if !code.is_empty() => code,
            Ok(_) => {
                return report.add_for(symbol, 0, Rule::Unreadable, "the function has no code");
            }
            Err(error) => {
                return report.add_for(symbol, error.offset, Rule::Unreadable, error.to_string());
            }
        };
        let (start, function, target) = (self.nodes.len(), self.functions.len(), self.target);
        self.nodes.extend(code.into_iter().map(|(offset, inst)| Node {
            inst,
            reads: inst.reads(target),
            writes: inst.writes(target),
            address: symbol.address + u64::from(offset),
            function,
            exit: if inst.opcode.info().flow == Flow::End { Exit::End } else { Exit::Next },
            is_join: offset == 0,
        }));
        self.functions.push(Function {
            symbol,
            nodes: start..self.nodes.len(),
            callable: false,
            return_sites: vec![],
        });
    }

    /// The function's instruction at this address, or its end.
    fn index_at(&self, function: usize, address: u64) -> Option<usize> {
        let Function { symbol, nodes, .. } = &self.functions[function];
        let index =
            nodes.start + self.nodes[nodes.clone()].partition_point(|node| node.address < address);
        let found = if index == nodes.end {
            symbol.address + symbol.size
        } else {
            self.nodes[index].address
        };
        (found == address).then_some(index)
    }

    /// Makes the instruction at `from` lead to `to`. A shader may branch to its own end.
    fn link(&mut self, from: usize, to: usize, conditional: bool) {
        let inside = self.functions[self.nodes[from].function].nodes.contains(&to);
        self.nodes[from].exit = match (inside, conditional) {
            (true, true) => Exit::Fork(to),
            (true, false) => Exit::Goto(to),
            (false, true) => Exit::Next,
            (false, false) => Exit::End,
        };
        if inside {
            self.nodes[to].is_join = true;
        }
    }

    fn follow_branches(&mut self, function: usize, report: &mut Report) {
        for index in self.functions[function].nodes.clone() {
            let node = &self.nodes[index];
            let flow = node.info().flow;
            if matches!(flow, Flow::Branch | Flow::ConditionalBranch) {
                let address =
                    node.address.wrapping_add_signed(4 + 4 * i64::from(node.inst.mods.imm));
                match self.index_at(function, address) {
                    Some(to) => self.link(index, to, flow == Flow::ConditionalBranch),
                    None => {
                        let message = "the target is no instruction of this function";
                        report.add(self, index, Violation::new(Rule::Unreadable, message));
                    }
                }
            }
        }
    }

    /// Finds where jumps and calls go, if their address is computed in the same straight stretch.
    fn follow_jumps(&mut self, function: usize) {
        let mut values = KnownValues::default();
        for index in self.functions[function].nodes.clone() {
            let node = &self.nodes[index];
            if node.is_join {
                values = KnownValues::default();
            }
            let (flow, address) = (node.info().flow, values.pair(node.inst.srcs[0]));
            let returns = node.inst.srcs[0] == RETURN_ADDRESS;
            values.execute(node);
            let callee = || {
                self.functions
                    .binary_search_by_key(&address?, |function| function.symbol.address)
                    .ok()
            };
            match (flow, address.and_then(|address| self.index_at(function, address))) {
                (Flow::Call, _) => self.nodes[index].exit = Exit::Call(callee()),
                (Flow::Jump, Some(to)) if callee().is_none_or(|callee| callee == function) => {
                    self.link(index, to, false)
                }
                (Flow::Jump, _) if returns && address.is_none() => {
                    self.nodes[index].exit = Exit::Return
                }
                (Flow::Jump, _) => self.nodes[index].exit = Exit::TailCall(callee()),
                _ => {}
            }
        }
    }

    fn connect_calls(&mut self, object: &CodeObject) {
        let mut hands_on = vec![false; self.functions.len()];
        for node in &self.nodes {
            hands_on[node.function] |= matches!(node.exit, Exit::TailCall(_));
            self.functions[node.function].callable |=
                matches!(node.exit, Exit::Return | Exit::TailCall(_));
            if let Exit::Call(Some(callee)) | Exit::TailCall(Some(callee)) = node.exit {
                self.functions[callee].callable = true;
            }
        }
        let kernels: HashSet<_> = object.kernels.iter().map(|kernel| kernel.entry).collect();
        for function in &mut self.functions {
            function.callable &= !kernels.contains(&function.symbol.address);
            self.callable_entries.extend(function.callable.then_some(function.nodes.start));
        }
        for index in 0..self.nodes.len() {
            if let (Exit::Call(callee), Some(site)) =
                (self.nodes[index].exit, self.following(index))
            {
                self.nodes[site].is_join = true;
                match callee.filter(|&callee| !hands_on[callee]) {
                    Some(callee) => self.functions[callee].return_sites.push(site),
                    None => self.shared_return_sites.push(site),
                }
            }
        }
    }

    /// The next instruction in memory, if it is in the same function.
    pub fn following(&self, index: usize) -> Option<usize> {
        Some(index + 1).filter(|&next| next < self.functions[self.nodes[index].function].nodes.end)
    }

    /// What can come next within the function, taking a call as one step.
    pub fn local_successors(&self, index: usize) -> [Option<usize>; 2] {
        match self.nodes[index].exit {
            Exit::Next | Exit::Call(_) => [self.following(index), None],
            Exit::Goto(to) => [None, Some(to)],
            Exit::Fork(to) => [self.following(index), Some(to)],
            Exit::TailCall(_) | Exit::Return | Exit::End => [None, None],
        }
    }

    /// What can come next in other functions.
    pub fn far_successors(&self, index: usize) -> [&[usize]; 2] {
        let node = &self.nodes[index];
        match node.exit {
            Exit::Call(Some(callee)) | Exit::TailCall(Some(callee)) => {
                [std::slice::from_ref(&self.functions[callee].nodes.start), &[]]
            }
            Exit::Call(None) | Exit::TailCall(None) => [&self.callable_entries, &[]],
            Exit::Return => {
                [&self.functions[node.function].return_sites, &self.shared_return_sites]
            }
            _ => [&[], &[]],
        }
    }

    pub fn place(&self, index: usize) -> Place {
        let node = &self.nodes[index];
        let symbol = self.functions[node.function].symbol;
        let instruction = Some(node.inst.display(self.target).to_string());
        let source = self.object.source_line(node.address);
        Place { instruction, source, ..Place::new(symbol, (node.address - symbol.address) as u32) }
    }
}
