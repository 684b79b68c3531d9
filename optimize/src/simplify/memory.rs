//! Loads, stores and other effects.

use super::history::Source;
use super::{Key, Sweep};
use crate::demand::ALL;
use crate::expr::{Expr, Role, is_small};
use crate::footprint::Footprint;
use crate::{Pass, Stage, bytes, edit};
use cranelift_codegen::ir::{GlobalValueData, Inst, InstructionData, Opcode, Value, types};
use halfwave_gpu_ir::analysis::{Known, low_bits};
use halfwave_gpu_ir::{Access, AddressSpace, Builder, Facts, Flags, Intrinsic, Linkage};

/// The greatest alignment that is worth recording, as a logarithm.
const USEFUL_ALIGNMENT: u32 = 6;
/// The first hidden arguments count workgroups and work-items, and are always there.
const DISPATCH_SHAPE_BYTES: i32 = 24;

impl Sweep<'_> {
    pub(super) fn visit_memory(&mut self, inst: Inst) {
        let mut access = self.function.access(inst);
        if self.runs(Pass::Spaces) && access.is_none_or(|it| it.space == AddressSpace::Flat) {
            self.infer_spaces(inst, access);
            access = self.function.access(inst);
        }
        let data = self.function.body.dfg.insts[inst];
        let access = access.map(|access| self.settle_address(inst, access));
        let is_plain = bytes::is_plain_access(self.function, inst);
        match (data, access) {
            (InstructionData::Load { .. }, Some(access)) if is_plain => {
                return self.visit_load(inst, &access);
            }
            (InstructionData::Store { args: [value, _], .. }, Some(access)) => {
                return self.visit_store(inst, &access, is_plain.then_some(value));
            }
            _ if Role::of(self.function, inst) == Role::Read => self.tables.memory.observe(),
            _ => self.tables.memory.write_anything(),
        }
        self.keep(inst);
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
        // Only these memories mind an address that is outside its object before the offset.
        let is_inbounds = matches!(access.space, AddressSpace::Flat | AddressSpace::Private)
            && (access.offset == 0 || self.function.facts[inst].has(Flags::INBOUNDS))
            && self.is_inbounds_of(access.address, base);
        let facts = &mut self.function.facts[inst];
        facts.flags = facts.flags.without(Flags::INBOUNDS);
        facts.align_log2 = facts.align_log2.max(align_log2 as u8);
        match &mut self.function.body.dfg.insts[inst] {
            InstructionData::Load { arg: address, offset, .. }
            | InstructionData::Store { args: [_, address], offset, .. } => {
                (*address, *offset) = (base, distance.into());
                facts.flags |=
                    if is_inbounds && distance != 0 { Flags::INBOUNDS } else { Flags::NONE };
            }
            InstructionData::Call { .. } => {
                let address = self.immediate(Opcode::Iadd, base, distance as u64);
                self.function.body.dfg.inst_args_mut(inst)[0] = address;
            }
            _ => {}
        }
        if base != access.address {
            self.tables.demand.usage[base].count += 1;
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
        let value = self
            .chosen_load(inst, access)
            .or_else(|| self.narrower_load(inst, access, result))
            .unwrap_or_else(|| self.load(inst, access));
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
        self.keep_as(inst, expr, &key);
        self.tables.memory.load(result);
        result
    }

    fn earlier_value(&mut self, inst: Inst, access: &Access, key: &Key) -> Option<Value> {
        let (analysis, history) = (&self.tables.analysis, &self.tables.memory);
        let earlier = if analysis.is_invariant(self.function, access) {
            self.find(key)?
        } else {
            match history.source(self.function, &Footprint::of(self.function, analysis, access)) {
                Source::Stored(value) => {
                    return Some(self.convert(Opcode::Bitcast, access.ty, value));
                }
                Source::Since(write) => {
                    self.find(key).filter(|&load| history.follows(load, write))?
                }
            }
        };
        let (promised, own) = (self.facts(earlier), self.function.facts[inst]);
        let of_value = promised.flags.without(Flags::INBOUNDS);
        (promised.leading_zeros <= own.leading_zeros && own.has(of_value)).then_some(earlier)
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
                self.literal(
                    access.ty,
                    bytes::little_endian(&global.data[start.min(length)..end.min(length)]),
                )
            })
    }

    /// Chooses between two hidden arguments, where `inst` chooses between their offsets. OpenCL gets
    /// its workgroup's size so, and only a known offset lets the scalar unit load half a word.
    fn chosen_load(&mut self, inst: Inst, access: &Access) -> Option<Value> {
        let Expr::Bin(Opcode::Iadd, base, offset) = self.expr(access.address) else { return None };
        let is_hidden = self.expr(base) == Expr::Gpu0(Intrinsic::HiddenArguments);
        (is_hidden && self.runs(Pass::Fold)).then_some(())?;
        let offset = self.operand_of(Opcode::Uextend, offset).unwrap_or(offset);
        let Expr::Ter(Opcode::Select, condition, yes, no) = self.expr(offset) else { return None };
        let field = |offset| {
            let offset =
                access.offset.checked_add(u8::try_from(self.constant(offset)?).ok()?.into())?;
            let align = 1 << (offset | 4).trailing_zeros();
            (0..DISPATCH_SHAPE_BYTES).contains(&offset).then_some(Access {
                address: base,
                offset,
                align,
                ..*access
            })
        };
        let (fields, flags) = ([field(yes)?, field(no)?], self.function.facts[inst].flags);
        let [yes, no] = fields.map(|field| self.load_anew(&field, flags));
        Some(self.select(condition, yes, no))
    }

    /// Loads only the words that are read, if they are at most half of them.
    fn narrower_load(&mut self, inst: Inst, access: &Access, result: Value) -> Option<Value> {
        let (ty, demanded) = (access.ty, self.tables.demand.usage[result].demanded);
        // Before legalization a whole load is more likely to merge with its neighbours.
        let narrows = self.runs(Pass::Narrow) && self.stage == Stage::Legal;
        let (words, read) = match ty {
            types::I64 => {
                (2, u64::from(demanded as u32 != 0) | u64::from(demanded >> 32 != 0) << 1)
            }
            _ if ty.is_vector() && ty.lane_type() == types::I32 && ty.lane_count() <= 64 => {
                (ty.lane_count(), demanded & low_bits(ty.lane_count()))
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
        let mut builder = Builder::before(self.function, self.cursor);
        let value = bytes::load(&mut builder, access, Facts::from(flags));
        self.tables.demand.usage[value].demanded = ALL;
        self.load(self.function.body.dfg.value_def(value).unwrap_inst(), access)
    }

    fn visit_store(&mut self, inst: Inst, access: &Access, value: Option<Value>) {
        let footprint = Footprint::of(self.function, &self.tables.analysis, access);
        if self.runs(Pass::Forward) {
            if value.is_some_and(|value| self.expr(value) == Expr::Undef) {
                return self.function.body.layout.remove_inst(inst);
            }
            let layout = &mut self.function.body.layout;
            for earlier in self.tables.memory.overwritten(&footprint) {
                if layout.inst_block(earlier).is_some() {
                    layout.remove_inst(earlier);
                }
            }
        }
        self.tables.memory.store(inst, footprint, value);
    }
}
