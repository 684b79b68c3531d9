//! What the printer and the parser both know of LLVM's syntax: the order of operands, and names.

use crate::{
    Access, CacheModel, CacheScope, Element, Format, Immediate, Inst, Opcode, OperandType, Target,
    slot,
};

/// In the order of [`Select`](crate::Select).
pub const SELECTS: [&str; 7] =
    ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
/// In the order of [`Unused`](crate::Unused).
pub const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];

/// In the order of [`CacheScope`].
pub const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];

/// The names of `glc`, `slc` and `dlc`.
pub fn cache_bits(format: Format, target: Target) -> [&'static str; 3] {
    let scopes = target.processor.caches == CacheModel::ScopeBits && format != Format::Smem;
    if scopes { ["sc0", "nt", "sc1"] } else { ["glc", "slc", "dlc"] }
}

/// The temporal hints from 1 up. One with no name is reserved.
const LOAD_HINTS: [&str; 7] = [
    "TH_LOAD_NT",
    "TH_LOAD_HT",
    "TH_LOAD_LU",
    "TH_LOAD_NT_RT",
    "TH_LOAD_RT_NT",
    "TH_LOAD_NT_HT",
    "",
];
const STORE_HINTS: [&str; 7] = [
    "TH_STORE_NT",
    "TH_STORE_HT",
    "TH_STORE_WB",
    "TH_STORE_NT_RT",
    "TH_STORE_RT_NT",
    "TH_STORE_NT_HT",
    "TH_STORE_NT_WB",
];
const ATOMIC_HINTS: [&str; 7] = [
    "TH_ATOMIC_RETURN",
    "TH_ATOMIC_NT",
    "TH_ATOMIC_NT_RETURN",
    "TH_ATOMIC_CASCADE_RT",
    "",
    "TH_ATOMIC_CASCADE_NT",
    "",
];

/// A place in the list of operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Destination(usize),
    Source(usize),
    Immediate,
    /// The scales of B, in a scaled MFMA.
    SecondScales,
}

impl Opcode {
    /// Whether `neg` and `abs` are written on the operands, and not as lists after them.
    pub(crate) fn inlines_negation(self, target: Target) -> bool {
        self.format(target) != Format::Vop3p || self.info().srcs[0].ty == OperandType::Mixed
    }

    /// Where `op_sel` numbers a byte and assembly has `byte_sel` for it: the bits of `op_sel` that
    /// hold its low bit and its high bit.
    pub(crate) fn byte_select_bits(self, target: Target) -> Option<[u8; 2]> {
        match self.info() {
            _ if !target.processor.true16 => None,
            info if info.writes_byte => Some([2, 3]),
            info if info.part_bits == 8 => Some([1, 0]),
            _ => None,
        }
    }

    /// The type in which a constant is written, for a source of type `ty`.
    pub(crate) fn constant_type(self, ty: OperandType) -> OperandType {
        match self.info().matrix {
            Some(matrix) if matrix.output == Element::F64 => OperandType::F64,
            Some(_) => OperandType::F32,
            None if ty == OperandType::Mixed => OperandType::F16,
            None => ty,
        }
    }
}

impl Inst {
    /// The operands that assembly spells out. This depends on the opcode, the form and `glc`.
    pub(crate) fn positions(&self, target: Target) -> impl Iterator<Item = Position> {
        let (opcode, info) = (self.opcode, self.opcode.info());
        let is_buffer = opcode.format(target) == Format::Mubuf;
        // A buffer atomic returns into its data registers, which are named once.
        let names_result = !opcode.writes_only_exec(target)
            && (!info.returns_under_glc() || self.mods.cache.glc && !is_buffer);
        let destinations = (0..info.dsts.len())
            .filter(move |&index| names_result && info.dsts[index].ty != OperandType::None);

        let order = if is_buffer {
            [slot::DATA, slot::ADDRESS, slot::BASE, slot::OFFSET]
        } else if opcode.compares_first(target) {
            [slot::ADDRESS, slot::DATA2, slot::DATA, slot::OFFSET]
        } else {
            [0, 1, 2, 3]
        };
        let is_dual = self.form.is_dual();
        let sources = order.into_iter().filter(move |&index| match info.srcs[index].ty {
            OperandType::None => false,
            OperandType::Mask => !is_dual,
            _ => !info.is_tied(index) && !info.exchanges_registers(),
        });

        let immediate = (info.immediate != Immediate::None).then_some(Position::Immediate);
        let leads = matches!(opcode, Opcode::SSetregB32 | Opcode::SSetregImm32B32);
        (immediate.filter(|_| leads).into_iter())
            .chain(destinations.map(Position::Destination))
            .chain(sources.map(Position::Source))
            .chain(immediate.filter(|_| !leads))
            .chain(info.is_scaled_product().then_some(Position::SecondScales))
    }

    /// The name of its cache bits as a temporal hint, if they have one.
    pub(crate) fn temporal_hint(&self) -> Option<&'static str> {
        let (hint, access) =
            (self.mods.cache.hint(), self.opcode.info().memory.map(|it| it.access));
        let bypasses = hint == 3 && self.mods.cache.scope == CacheScope::System;
        let names = match access {
            _ if hint == 0 => return Some("TH_DEFAULT"),
            Some(Access::Atomic { .. }) => &ATOMIC_HINTS,
            Some(Access::Store { .. }) if bypasses => return Some("TH_STORE_BYPASS"),
            Some(Access::Store { .. }) => &STORE_HINTS,
            _ if bypasses => return Some("TH_LOAD_BYPASS"),
            _ => &LOAD_HINTS,
        };
        Some(names[usize::from(hint) - 1]).filter(|name| !name.is_empty())
    }
}
