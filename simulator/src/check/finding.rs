//! What the checker reports, and the rules by name.

use std::collections::BTreeMap;
use std::fmt;

use halfwave_machine_code::object::Symbol;

use super::graph::Graph;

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
    /// VGPRs are released early only when that is safe.
    Dealloc "dealloc-vgprs",
    /// A trap that may be ignored is followed by a halt.
    Trap "trap",
}

/// A position in a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The function's name.
    pub function: String,
    /// Bytes from its start.
    pub offset: u32,
    /// The instruction there, if the finding is about one.
    pub instruction: Option<String>,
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
    /// Whether LLVM 22 lacks this case of the rule, so that its own output may break it.
    pub beyond_llvm: bool,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{:#x}", self.function.escape_debug(), self.offset)?;
        self.instruction.as_ref().map_or(Ok(()), |text| write!(f, " `{text}`"))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.at, self.rule.name(), self.message)?;
        if let Some(cause) = &self.cause {
            write!(f, " (after {cause})")?;
        }
        if self.beyond_llvm { f.write_str(" [a rule that LLVM 22 lacks]") } else { Ok(()) }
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
pub(super) struct Report(BTreeMap<(u64, Rule), Finding>);

impl Report {
    /// Records a violation by the instruction at `index`.
    pub fn add(&mut self, graph: &Graph, index: usize, violation: Violation) {
        let Violation { rule, message, cause, beyond_llvm } = violation;
        let key = (graph.nodes[index].address, rule);
        if self.0.get(&key).is_none_or(|known| known.beyond_llvm && !beyond_llvm) {
            let cause = cause.filter(|&cause| cause != index).map(|cause| graph.place(cause));
            self.0
                .insert(key, Finding { rule, at: graph.place(index), message, cause, beyond_llvm });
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
        let at = Place { function: symbol.name.clone(), offset, instruction: None };
        let finding =
            Finding { rule, at, message: message.into(), cause: None, beyond_llvm: false };
        self.0.entry((symbol.address + u64::from(offset), rule)).or_insert(finding);
    }

    pub fn into_findings(self) -> Vec<Finding> {
        self.0.into_values().collect()
    }
}
