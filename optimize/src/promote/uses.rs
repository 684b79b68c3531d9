//! Finds how each stack slot is used.

use super::Budget;
use crate::simplify::Simplifier;
use crate::{bytes, edit, lifetimes};
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{
    self, Inst, InstBuilder, InstructionData, Opcode, StackSlot, Type, Value,
};
use halfwave_gpu_ir::analysis::{Graph, Origin};
use halfwave_gpu_ir::{Access, AccessKind, AddressSpace, Builder, Facts, Function, Intrinsic};
use smallvec::SmallVec;

/// The longest `memcpy` or `memset` that is turned into accesses.
const LONGEST_BULK: u64 = 1024;
/// The widest access, in bytes, that can be cut into partitions.
const WIDEST_ACCESS: u32 = 256;

/// Where in a slot an address points.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub slot: StackSlot,
    pub offset: i64,
    /// A variable number of bytes beyond `offset`.
    pub index: Option<Value>,
}

/// Where `address` points, if it is a slot, or a slot plus an index.
pub fn place(body: &ir::Function, address: Value) -> Option<Place> {
    let (index, base) = match edit::definition(body, address)? {
        InstructionData::Binary { opcode: Opcode::Iadd, args: [base, index] } => {
            (Some(index), edit::definition(body, base)?)
        }
        data => (None, data),
    };
    match base {
        InstructionData::StackAddr { stack_slot: slot, offset, .. } => {
            Some(Place { slot, offset: offset.into(), index })
        }
        _ => None,
    }
}

/// One access of a slot. An indexed one starts at some multiple of `start`.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub slot: StackSlot,
    pub start: u32,
    pub ty: Type,
    pub indexed: bool,
    /// Its index probably differs between lanes.
    pub is_divergent: bool,
    /// It is a piece of a `memcpy` or `memset`, so its type says nothing about the contents.
    pub bulk: bool,
}

impl Slice {
    pub fn end(&self) -> u32 {
        self.start + self.ty.bytes()
    }
}

#[derive(Debug, Default)]
pub struct Uses {
    /// Sorted by slot and start.
    slices: Vec<Slice>,
    escaped: EntitySet<StackSlot>,
    bulk: Vec<Inst>,
    /// The starts and ends of lifetimes.
    markers: Vec<(Inst, StackSlot)>,
    /// What is left for the pieces of bulk operations.
    budget: Budget,
}

/// The offsets and types of the accesses that cover `length` bytes.
fn pieces(length: u64) -> impl Iterator<Item = (u32, Type)> {
    let length = length as u32;
    let piece = move |at: u32| {
        (at < length).then(|| (at, bytes::carrier(1 << (length - at).min(4).ilog2())))
    };
    std::iter::successors(piece(0), move |(at, ty)| piece(at + ty.bytes()))
}

/// How many of the first operands of a bulk operation are addresses, and its constant length.
fn bulk_operation(function: &Function, inst: Inst) -> Option<(usize, u64)> {
    let addresses = match function.intrinsic(inst)? {
        Intrinsic::Memcpy | Intrinsic::Memmove => 2,
        Intrinsic::Memset => 1,
        _ => return None,
    };
    let length = function.constant(function.body.dfg.inst_args(inst)[2])?;
    (length <= LONGEST_BULK).then_some((addresses, length))
}

impl Uses {
    pub fn escapes(&self, slot: StackSlot) -> bool {
        self.escaped.contains(slot)
    }

    /// The slots that are accessed and have no other use, each with its accesses.
    pub fn promotable(&self) -> impl Iterator<Item = (StackSlot, &[Slice])> {
        let slots = self.slices.chunk_by(|a, b| a.slot == b.slot);
        slots.map(|slices| (slices[0].slot, slices)).filter(|&(slot, _)| !self.escapes(slot))
    }

    pub fn collect(
        &mut self,
        function: &Function,
        sweep: &Simplifier,
        graph: &Graph,
        budget: Budget,
    ) {
        self.budget = budget;
        self.slices.clear();
        self.escaped.clear();
        self.bulk.clear();
        self.markers.clear();
        let body = &function.body;
        for inst in graph.flow.order().iter().flat_map(|&block| body.layout.block_insts(block)) {
            for (position, value) in body.dfg.inst_values(inst).enumerate() {
                if let Some(place) = place(body, value)
                    && self.record(function, sweep, inst, position, place).is_none()
                {
                    self.escaped.insert(place.slot);
                }
            }
        }
        self.slices.sort_by_key(|slice| (slice.slot, slice.start));
    }

    /// Records the use of `place` as an operand of `inst`, if it is one that can be promoted.
    fn record(
        &mut self,
        function: &Function,
        sweep: &Simplifier,
        inst: Inst,
        position: usize,
        place: Place,
    ) -> Option<()> {
        let Place { slot, offset, index } = place;
        let declared = &function.body.sized_stack_slots[slot];
        let inside = |start: i64, size: u64| {
            u32::try_from(start)
                .ok()
                .filter(|&start| u64::from(start) + size <= declared.size.into())
        };
        match (function.body.dfg.insts[inst].opcode(), position) {
            // Any other sum may be an address in another object.
            (Opcode::Iadd, 0) if index.is_none() => {
                let sum = function.body.dfg.first_result(inst);
                (sweep.analysis.origin(function, sum) == Origin::Slot(slot)).then_some(())?;
            }
            (Opcode::Load, 0) | (Opcode::Store, 1) if bytes::is_plain_access(function, inst) => {
                let access =
                    function.access(inst).filter(|access| access.space == AddressSpace::Private)?;
                let (ty, offset) = (access.ty, offset + i64::from(access.offset));
                let start = match index {
                    Some(index) => {
                        let zeros = sweep
                            .analysis
                            .known(function, index)
                            .trailing_zeros()
                            .min(offset.trailing_zeros());
                        let promised =
                            access.align.trailing_zeros().min(declared.align_shift.into());
                        1 << zeros.max(promised).min(2)
                    }
                    None => inside(offset, ty.bytes().into())?,
                };
                let is_divergent = index.is_some_and(|index| sweep.seems_divergent(index));
                let slice =
                    Slice { slot, start, ty, indexed: index.is_some(), is_divergent, bulk: false };
                (ty.bytes() <= WIDEST_ACCESS).then(|| self.slices.push(slice))?;
            }
            _ if lifetimes::is_marker(function, inst) => self.markers.push((inst, slot)),
            _ => {
                let (_, length) = bulk_operation(function, inst)
                    .filter(|&(addresses, _)| position < addresses)?;
                let space = function.body.dfg.inst_args(inst)[3 + position];
                let private = function.constant(space) == Some(AddressSpace::Private as u64);
                let first = inside(offset, length).filter(|_| index.is_none() && private)?;
                self.budget.spend(pieces(length).count())?;
                let slice = |(at, ty)| Slice {
                    slot,
                    start: first + at,
                    ty,
                    indexed: false,
                    is_divergent: false,
                    bulk: true,
                };
                self.slices.extend(pieces(length).map(slice));
                if self.bulk.last() != Some(&inst) {
                    self.bulk.push(inst);
                }
            }
        }
        Some(())
    }

    /// Removes the starts and ends of the promoted slots' lifetimes.
    pub fn remove_markers(&self, function: &mut Function, is_promoted: impl Fn(StackSlot) -> bool) {
        for &(marker, _) in self.markers.iter().filter(|&&(_, slot)| is_promoted(slot)) {
            function.body.layout.remove_inst(marker);
        }
    }

    /// Turns each bulk operation on a promoted slot into plain accesses.
    pub fn expand_bulk_operations(
        &self,
        function: &mut Function,
        is_promoted: impl Fn(StackSlot) -> bool,
    ) {
        for &inst in &self.bulk {
            let Some((addresses, length)) = bulk_operation(function, inst) else { continue };
            let args = edit::Arguments::from_slice(function.body.dfg.inst_args(inst));
            let promoted =
                |&address| place(&function.body, address).is_some_and(|p| is_promoted(p.slot));
            if args[..addresses].iter().any(promoted) {
                expand(function, inst, &args, addresses, length);
            }
        }
    }
}

fn expand(function: &mut Function, inst: Inst, args: &[Value], addresses: usize, length: u64) {
    let align = 1u32 << function.facts[inst].align_log2;
    let spaces = [0, addresses - 1].map(|side| {
        let code = function.constant(args[3 + side]);
        code.and_then(AddressSpace::from_code).expect("the verifier checked the space")
    });
    let access = |side: usize, (at, ty): (u32, Type)| Access {
        kind: AccessKind::Load,
        address: args[side],
        offset: at as i32,
        space: spaces[side],
        ty,
        align: 1 << (align | at).trailing_zeros(),
        readonly: false,
        volatile: false,
        atomicity: None,
    };
    let builder = &mut Builder::before(function, inst);
    // All are read before any is written, since the two sides may overlap.
    let contents = pieces(length).map(|piece @ (_, ty)| {
        if addresses == 2 {
            return bytes::load(builder, &access(1, piece), Facts::default());
        }
        let byte = if ty.bytes() == 1 { args[1] } else { builder.ins().uextend(ty, args[1]) };
        let each_byte = builder.constant(ty, 0x0101_0101);
        builder.ins().imul(byte, each_byte)
    });
    let contents: SmallVec<[Value; 16]> = contents.collect();
    for (piece, value) in pieces(length).zip(contents) {
        bytes::store(builder, &access(0, piece), Facts::default(), value);
    }
    function.body.layout.remove_inst(inst);
}
