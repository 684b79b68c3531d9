//! What the checker reports, and the rules by name.

use std::collections::BTreeMap;
use std::fmt;

use halfwave_machine_code::object::{SourceLine, Symbol};

use super::graph::Graph;

/// The most findings in a report.
const MAX_FINDINGS: usize = 10_000;
/// The most bytes of a function's name that each of them repeats.
const MAX_NAME_BYTES: usize = 1024;

macro_rules! rules {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// A hardware rule.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($(#[$doc])* $variant,)* }

        impl Rule {
            /// Its name in reports.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

rules! {
    /// The code cannot be decoded or followed, so it is not checked.
    Unreadable "unreadable",
    /// Entries are aligned, the code ends in padding, and descriptors ask for enough SGPRs.
    Layout "layout",
    /// A VALU instruction reads few enough scalar values.
    ConstantBus "constant-bus",
    /// Some results must not overlap their sources.
    Overlap "overlap",
    /// The halves of a VOPD pair read different banks, of different parity.
    DualBanks "vopd-banks",
    /// A VOPD pair does not read a recent result of DPP.
    DualAfterDpp "vopd-after-dpp",
    /// DPP is not applied to an opcode that exchanges its sources first.
    ReversedDpp "dpp-reversed",
    /// The amount of a 64-bit shift is not in the last allocated VGPR.
    ShiftAmount "shift-amount",
    /// `clamp` is not asked of an instruction that ignores it.
    IgnoredClamp "ignored-clamp",
    /// Some immediate offsets must be aligned by themselves.
    Offset "offset",
    /// No operand has a form on whose meaning the sources disagree.
    Disputed "disputed",
    /// No instruction has a form that has been seen to fail.
    Unreliable "unreliable",
    /// A register is left alone until its load has returned.
    Wait "wait",
    /// Counters are drained at returns, before barriers on older targets, and after a write-back.
    Drain "drain",
    /// `vccz` is up to date when a branch tests it.
    Vccz "vccz",
    /// Memory instructions can be replayed after a page fault.
    Replay "xnack-replay",
    /// Wait states follow a VALU write of a scalar register.
    ScalarResult "sgpr-result",
    /// A scalar register that a VALU has read is awaited after it is written.
    ScalarRead "sgpr-read",
    /// Results from both sides of a write of EXEC are not forwarded to one instruction.
    PartialForwarding "partial-forwarding",
    /// Wait states follow a write of a vector register.
    VectorResult "vgpr-result",
    /// Wait states pass before the data of a wide store is overwritten.
    StoreData "store-data",
    /// Wait states follow a write of `m0` or a hardware register.
    ControlRegister "control-register",
    /// Wait states surround an MFMA, and a VALU instruction parts dependent WMMAs.
    Matrix "matrix",
    /// A transcendental's result is not read too soon.
    Transcendental "transcendental",
    /// `v_permlane*` is not the next VALU instruction after `v_cmpx`.
    Permlane "cmpx-permlane",
    /// `s_waitcnt 0` is the next instruction after one of the global wave sync.
    Gws "gws-wait",
    /// VGPRs are released early only when that is safe.
    Dealloc "dealloc-vgprs",
    /// A trap that may be ignored is followed by a halt.
    Trap "trap",
}

/// A position in a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The function's name, cut short with `…` if it is longer than 1,024 bytes.
    pub function: String,
    /// Bytes from its start.
    pub offset: u32,
    /// The instruction there, if the finding is about one.
    pub instruction: Option<String>,
    /// Where that instruction comes from, if the code object has a line table.
    pub source: Option<SourceLine>,
}

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The rule.
    pub rule: Rule,
    /// Where it is broken.
    pub at: Place,
    /// What is wrong.
    pub message: String,
    /// The earlier instruction that makes it so.
    pub cause: Option<Place>,
    /// Whether LLVM 22 or a later one lacks this case of the rule, so that its output may break it.
    pub beyond_llvm: bool,
}

impl Place {
    pub(super) fn new(symbol: &Symbol, offset: u32) -> Self {
        let (kept, rest) = symbol.name.split_at(symbol.name.floor_char_boundary(MAX_NAME_BYTES));
        let function = [kept, if rest.is_empty() { "" } else { "…" }].concat();
        Self { function, offset, instruction: None, source: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{:#x}", self.function.escape_debug(), self.offset)?;
        self.instruction.as_ref().map_or(Ok(()), |text| write!(f, " `{text}`"))?;
        self.source.as_ref().map_or(Ok(()), |source| write!(f, " from {source}"))
    }
}

impl Finding {
    fn new(rule: Rule, at: Place, message: String) -> Self {
        Self { rule, at, message, cause: None, beyond_llvm: false }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.at, self.rule.name(), self.message)?;
        if let Some(cause) = &self.cause {
            write!(f, " (after {cause})")?;
        }
        if self.beyond_llvm { f.write_str(" [a rule that LLVM lacks]") } else { Ok(()) }
    }
}

/// A finding about an instruction, before its places are spelled out.
pub(super) struct Violation {
    rule: Rule,
    message: String,
    cause: Option<usize>,
    beyond_llvm: bool,
}

impl Violation {
    pub fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self { rule, message: message.into(), cause: None, beyond_llvm: false }
    }

    pub fn after(self, cause: usize) -> Self {
        Self { cause: Some(cause), ..self }
    }

    pub fn beyond_llvm(self, beyond_llvm: bool) -> Self {
        Self { beyond_llvm, ..self }
    }
}

/// Collects one finding for each address and rule, preferring one that LLVM would agree with.
#[derive(Default)]
pub(super) struct Report {
    findings: BTreeMap<(u64, Rule), Finding>,
    /// Where the first finding is for which there was no room.
    first_left_out: Option<Place>,
}

impl Report {
    /// Records a violation by the instruction at `index`.
    pub fn add(&mut self, graph: &Graph, index: usize, violation: Violation) {
        let Violation { rule, message, cause, beyond_llvm } = violation;
        let key = (graph.nodes[index].address, rule);
        let wanted = match self.findings.get(&key) {
            Some(known) => known.beyond_llvm && !beyond_llvm,
            None => self.has_room(|| graph.place(index)),
        };
        if wanted {
            let cause = cause.filter(|&cause| cause != index).map(|cause| graph.place(cause));
            let finding = Finding { rule, at: graph.place(index), message, cause, beyond_llvm };
            self.findings.insert(key, finding);
        }
    }

    /// Records a finding that is about no instruction.
    pub fn add_for(
        &mut self,
        symbol: &Symbol,
        offset: u32,
        rule: Rule,
        message: impl Into<String>,
    ) {
        self.add_violation_for(symbol, offset, Violation::new(rule, message.into()));
    }

    pub fn add_violation_for(&mut self, symbol: &Symbol, offset: u32, violation: Violation) {
        let Violation { rule, message, beyond_llvm, .. } = violation;
        let key = (symbol.address + u64::from(offset), rule);
        let at = || Place::new(symbol, offset);
        if !self.findings.contains_key(&key) && self.has_room(at) {
            self.findings.insert(key, Finding { beyond_llvm, ..Finding::new(rule, at(), message) });
        }
    }

    fn has_room(&mut self, at: impl FnOnce() -> Place) -> bool {
        let full = self.findings.len() == MAX_FINDINGS;
        if full {
            self.first_left_out.get_or_insert_with(at);
        }
        !full
    }

    /// The findings by address, and then a last one for each reason why there may be more.
    pub fn into_findings(self, graph: &Graph) -> Vec<Finding> {
        let full = self.first_left_out.map(|at| {
            (at, format!("a report holds {MAX_FINDINGS} findings, and this is the first left out"))
        });
        let stopped = graph.effort.stopped_at().map(|index| {
            (graph.place(index), "the code has too many paths, and the check stops here".into())
        });
        let last = full.into_iter().chain(stopped);
        let last = last.map(|(at, message)| Finding::new(Rule::Unreadable, at, message));
        self.findings.into_values().chain(last).collect()
    }
}
