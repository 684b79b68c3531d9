//! Loads, stores and other effects.
//!
//! The writes on the way to the current instruction form a chain. A load looks back along it for a
//! store or an equal load that gives its value. Anything but a plain store ends the search, and so
//! does a join of paths that wrote differently.

use super::{Key, Sweep};

use super::vector::little_endian;
use crate::expr::{Expr, Role, is_small};
use crate::footprint::Footprint;
use crate::survey::ALL;
use crate::{Pass, Stage, bytes, edit};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Block, GlobalValueData, Inst, InstructionData, Opcode, Value, types};
use halfwave_gpu_ir::analysis::{Flow, Known};
use halfwave_gpu_ir::{Access, AddressSpace, Facts, Flags, Linkage};

/// How many writes a search looks back.
const REACH: usize = 32;
/// The greatest alignment that is worth recording, as a logarithm.
const USEFUL_ALIGNMENT: u32 = 6;

/// The index of a write. Along a chain, later ones are greater.
type WriteId = u32;

#[derive(Clone, Copy, Debug)]
struct Store {
    inst: Inst,
    footprint: Footprint,
    /// The value, if the store is a plain one.
    value: Option<Value>,
    previous: WriteId,
}

#[derive(Debug, Default)]
pub struct History {
    /// `None` may have written anything.
    writes: Vec<Option<Store>>,
    last: WriteId,
    /// The writes up to this one may have been read, or are in another block.
    observed: WriteId,
    at_end: SecondaryMap<Block, Option<WriteId>>,
    /// For each load, the last write before it.
    before_load: SecondaryMap<Value, WriteId>,
}

impl History {
    pub fn clear(&mut self) {
        self.writes.clear();
        self.at_end.clear();
        self.before_load.clear();
    }

    fn push(&mut self, write: Option<Store>) {
        self.last = self.writes.len() as WriteId;
        self.writes.push(write);
    }

    pub fn enter(&mut self, flow: &Flow, block: Block) {
        let mut states = flow.incoming(block).iter().map(|edge| self.at_end[edge.from]);
        match states.next().flatten().filter(|&first| states.all(|state| state == Some(first))) {
            Some(common) => self.last = common,
            None => self.push(None),
        }
        self.observed = self.writes.len() as WriteId - 1;
    }

    pub fn leave(&mut self, block: Block) {
        self.at_end[block] = Some(self.last);
    }

    /// The latest writes, each with its id, up to and including one that is no plain store.
    fn chain(&self) -> impl Iterator<Item = (WriteId, Option<&Store>)> {
        let entry = |id: WriteId| (id, self.writes[id as usize].as_ref());
        std::iter::successors(Some(entry(self.last)), move |(_, store)| {
            Some(entry((*store)?.previous))
        })
    }
}

impl Sweep<'_> {
    pub(super) fn visit_memory(&mut self, inst: Inst) {
        if self.runs(Pass::Spaces) {
            self.infer_spaces(inst);
        }
        let data = self.function.body.dfg.insts[inst];
        let access = self.function.access(inst).map(|access| self.settle_address(inst, access));
        let is_plain = bytes::is_plain_access(self.function, inst);
        match (data, access) {
            (InstructionData::Load { .. }, Some(access)) if is_plain => {
                return self.visit_load(inst, &access);
            }
            (InstructionData::Store { args: [value, _], .. }, Some(access)) => {
                return self.visit_store(inst, &access, is_plain.then_some(value));
            }
            _ if Role::of(self.function, inst) == Role::Read => self.observe(),
            _ => self.tables.memory.push(None),
        }
        self.keep(inst);
    }

    fn observe(&mut self) {
        self.tables.memory.observed = self.tables.memory.writes.len() as WriteId - 1;
    }

    /// Rewrites the address of `inst` into base and offset, and records its known alignment.
    fn settle_address(&mut self, inst: Inst, access: Access) -> Access {
        if !self.runs(Pass::Fold) {
            return access;
        }
        // The new base goes where the address was, so that it serves all the accesses that did.
        let home = edit::home(&self.function.body, access.address).unwrap_or(self.block);
        let (base, distance) =
            self.in_block(home, |this| this.base_and_offset(access.address, access.offset));
        let known = self.known(base);
        let aligned = known.plus(Known::exactly(known.width(), distance as u64), Flags::NONE);
        let align_log2 = aligned.trailing_zeros().min(USEFUL_ALIGNMENT);
        let facts = &mut self.function.facts[inst];
        facts.align_log2 = facts.align_log2.max(align_log2 as u8);
        match &mut self.function.body.dfg.insts[inst] {
            InstructionData::Load { arg: address, offset, .. }
            | InstructionData::Store { args: [_, address], offset, .. } => {
                (*address, *offset) = (base, distance.into());
            }
            InstructionData::Call { .. } => {
                let address = self.immediate(Opcode::Iadd, base, distance as u64);
                self.function.body.dfg.inst_args_mut(inst)[0] = address;
            }
            _ => {}
        }
        if base != access.address {
            self.tables.survey.usage[base].count += 1;
            self.release(access.address, 3);
        }
        Access {
            address: base,
            offset: distance,
            align: access.align.max(1 << align_log2),
            ..access
        }
    }

    fn visit_load(&mut self, inst: Inst, access: &Access) {
        let result = self.function.body.dfg.first_result(inst);
        let value =
            self.narrower_load(inst, access, result).unwrap_or_else(|| self.load(inst, access));
        if value != result {
            self.supersede(inst, value);
        }
    }

    /// The value that the load `inst` gives, which is its own result unless one is at hand.
    fn load(&mut self, inst: Inst, access: &Access) -> Value {
        let expr = Expr::Load(access.space, access.address, access.offset);
        let key = Key::new(access.ty, expr);
        if self.runs(Pass::Forward)
            && let Some(value) =
                self.initial_value(access).or_else(|| self.earlier_value(inst, access, &key))
        {
            return value;
        }
        let result = self.function.body.dfg.first_result(inst);
        self.observe();
        self.keep_as(inst, expr, &key);
        self.tables.memory.before_load[result] = self.tables.memory.last;
        result
    }

    fn earlier_value(&mut self, inst: Inst, access: &Access, key: &Key) -> Option<Value> {
        let analysis = &self.tables.analysis;
        let mut changed = 0;
        if !analysis.is_invariant(self.function, access) {
            let read = Footprint::of(self.function, analysis, access);
            let (index, (id, store)) =
                self.tables.memory.chain().enumerate().find(|(index, (_, store))| {
                    *index == REACH
                        || store
                            .is_none_or(|store| store.footprint.may_overlap(&read, self.function))
                })?;
            if let Some(&Store { footprint, value: Some(value), .. }) = store
                && index < REACH
                && footprint.covers(&read)
                && read.covers(&footprint)
            {
                return Some(self.convert(Opcode::Bitcast, access.ty, value));
            }
            changed = id;
        }
        let earlier =
            self.find(key).filter(|&load| self.tables.memory.before_load[load] >= changed)?;
        let (promised, own) = (self.facts(earlier), self.function.facts[inst]);
        (promised.leading_zeros <= own.leading_zeros && own.has(promised.flags)).then_some(earlier)
    }

    /// What a load reads from a constant that only the module can name.
    fn initial_value(&mut self, access: &Access) -> Option<Value> {
        let Expr::Symbol(symbol) = self.expr(access.address) else { return None };
        let global = self.settings.globals.get(self.function.globals[symbol]?)?;
        let GlobalValueData::Symbol { offset, .. } = self.function.body.global_values[symbol]
        else {
            return None;
        };
        let start = usize::try_from(offset.bits().checked_add(access.offset.into())?).ok()?;
        let end = start.checked_add(access.ty.bytes() as usize)?;
        let fixed = (global.space, global.linkage) == (AddressSpace::Constant, Linkage::Internal);
        let length = global.data.len();
        (fixed
            && global.relocations.is_empty()
            && is_small(access.ty)
            && end <= global.size as usize)
            .then(|| {
                self.int(access.ty, little_endian(&global.data[start.min(length)..end.min(length)]))
            })
    }

    /// Loads only the words that are read, if they are at most half of them.
    fn narrower_load(&mut self, inst: Inst, access: &Access, result: Value) -> Option<Value> {
        let (ty, demanded) = (access.ty, self.tables.survey.usage[result].demanded);
        // Before legalization a whole load is more likely to merge with its neighbours.
        let narrows = self.runs(Pass::Narrow) && self.stage == Stage::Legal;
        let (words, read) = match ty {
            types::I64 => {
                (2, u64::from(demanded as u32 != 0) | u64::from(demanded >> 32 != 0) << 1)
            }
            _ if ty.is_vector() && ty.lane_type() == types::I32 && ty.lane_count() <= 64 => {
                (ty.lane_count(), demanded & halfwave_gpu_ir::analysis::low_bits(ty.lane_count()))
            }
            _ => return None,
        };
        let span = (64 - read.leading_zeros()).checked_sub(read.trailing_zeros())?;
        let count = Some(span.next_power_of_two()).filter(|&count| count < words && narrows)?;
        let first = read.trailing_zeros().min(words - count);
        let narrow = Access {
            ty: types::I32.by(count)?,
            offset: access.offset.checked_add(4 * first as i32)?,
            align: 1 << (access.align | (4 * first)).trailing_zeros(),
            ..*access
        };
        let part = self.load_anew(&narrow, self.function.facts[inst].flags);
        if ty == types::I64 {
            let unread = self.undef(types::I32);
            return Some(if first == 0 {
                self.concat(part, unread)
            } else {
                self.concat(unread, part)
            });
        }
        let mut tuple = self.undef(ty);
        for lane in (0..count).filter(|lane| read >> (first + lane) & 1 != 0) {
            self.fuel += 2;
            let word = if count == 1 {
                part
            } else {
                self.make(types::I32, Expr::Extract(part, lane as u8), Flags::NONE)
            };
            tuple = self.make(ty, Expr::Insert(tuple, word, (first + lane) as u8), Flags::NONE);
        }
        Some(tuple)
    }

    fn load_anew(&mut self, access: &Access, flags: Flags) -> Value {
        let mut builder = halfwave_gpu_ir::Builder::before(self.function, self.cursor);
        let value = bytes::load(&mut builder, access, Facts::from(flags));
        self.tables.survey.usage[value].demanded = ALL;
        self.load(self.function.body.dfg.value_def(value).unwrap_inst(), access)
    }

    fn visit_store(&mut self, inst: Inst, access: &Access, value: Option<Value>) {
        let footprint = Footprint::of(self.function, &self.tables.analysis, access);
        if self.runs(Pass::Forward) {
            if value.is_some_and(|value| self.expr(value) == Expr::Undef) {
                return self.function.body.layout.remove_inst(inst);
            }
            let memory = &self.tables.memory;
            let unread = memory.chain().take(REACH).take_while(|&(id, _)| id > memory.observed);
            for earlier in unread.filter_map(|(_, store)| store) {
                let layout = &mut self.function.body.layout;
                if footprint.covers(&earlier.footprint) && layout.inst_block(earlier.inst).is_some()
                {
                    layout.remove_inst(earlier.inst);
                }
            }
        }
        let previous = self.tables.memory.last;
        self.tables.memory.push(Some(Store { inst, footprint, value, previous }));
    }
}
