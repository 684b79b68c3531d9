//! Memory accesses that stay in bounds and do not race.
//!
//! A work-item writes only its own part of each area, and reads another's only between barriers.
//! Whatever is stored there has every bit fixed, so it may be read back as any sort.

use crate::body::{Body, Rigour, Typed, Variance, Want};
use crate::theme::{BOOL, Feature, Lane, Sort, WORD};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Endianness, Inst, InstBuilder, MemFlagsData, Opcode, Value, types};
use halfwave_gpu_ir::{AddressSpace, Facts, Flags, GpuBuilder, Intrinsic};

/// The size of a work-item's part of a writable area.
pub(crate) const PART: u32 = 64;

/// Memory that a work-item may use. Its size is a power of two.
#[derive(Clone, Copy)]
pub(crate) struct Area {
    pub space: AddressSpace,
    /// Aligned to 16 bytes.
    pub base: Value,
    pub size: u32,
    pub usage: Usage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    ReadOnly,
    Own,
    /// One of the parts of a workgroup, which start at this address.
    Part(Value),
}

/// The buffer that results are stored to: for each result, a row with a place for each work-item.
#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub base: Value,
    /// The work-item's number in the grid.
    pub index: Value,
    /// The bytes that the rows so far take.
    pub len: u32,
    pub workgroup_size: u32,
    pub items: u32,
}

/// Whether work-items have a place each in a row of the output, or one between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    Own,
    Shared,
}

/// An address, and what is known of it.
#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub space: AddressSpace,
    base: Value,
    offset: i32,
    align: u32,
}

impl Body<'_> {
    /// `base` plus an `i32` offset that stays in its object.
    pub fn advance(&mut self, base: Value, offset: Value) -> Value {
        let lane = self.address_lane(base);
        let extension = self.rng.pick(&[Opcode::Uextend, Opcode::Uextend, Opcode::Sextend]);
        let offset = self.resize(offset, lane, extension);
        let sum = self.op(Opcode::Iadd, &[base, offset]);
        let flag = self.rng.pick(&[Flags::INBOUNDS, Flags::INBOUNDS, Flags::SAME_OBJECT]);
        self.promise(sum, flag)
    }

    /// `base` plus the bits of `mask` that `index` chooses, spelled as an offset in bytes, as a
    /// scaled index, or as a negative index from the end.
    fn indexed(&mut self, base: Value, index: Value, mask: u32) -> Value {
        let (scale, lane) = (mask.trailing_zeros() % 32, self.address_lane(base));
        if self.rng.one_in(2) {
            let offset = self.with_constant(Opcode::Band, index, mask.into());
            return self.advance(base, offset);
        }
        let (base, index, extension) = if self.rng.one_in(3) {
            let end = self.with_constant(Opcode::Iadd, base, (mask + (1 << scale)).into());
            (
                end,
                self.with_constant(Opcode::Bor, index, (!(mask >> scale)).into()),
                Opcode::Sextend,
            )
        } else {
            (base, self.with_constant(Opcode::Band, index, (mask >> scale).into()), Opcode::Uextend)
        };
        let index = self.resize(index, lane, extension);
        let offset = self.with_constant(Opcode::Ishl, index, scale.into());
        let sum = self.op(Opcode::Iadd, &[base, offset]);
        self.promise(sum, Flags::SAME_OBJECT)
    }

    pub fn address_lane(&self, address: Value) -> Lane {
        if self.builder.type_of(address) == types::I64 { Lane::I64 } else { Lane::I32 }
    }

    /// Loads an array's element, and perhaps replaces it.
    pub fn element(&mut self, area: Area, sort: Sort, address: Value) {
        let pointer =
            Pointer { space: area.space, base: address, offset: 0, align: sort.ty().bytes() };
        let it = self.read(sort, pointer);
        self.deliver(Typed { it, sort, variance: Variance::Divergent });
        if area.usage != Usage::ReadOnly && self.rng.one_in(2) {
            let value = self.storable(sort, self.want(Variance::Divergent));
            self.write(value, pointer);
        }
    }

    /// Reads the input as a raw buffer, sometimes past its end.
    fn buffer_load(&mut self, sort: Sort, want: Want) -> Value {
        const RECORDS: u32 = 1024;
        /// A descriptor's last word for 32-bit data, on every generation.
        const FORMAT: u32 = 0x3102_7000;
        let (low, high) = self.builder.ins().isplit(self.areas[0].base);
        let words = [low, high, self.word(RECORDS), self.word(FORMAT)];
        let descriptor = self.undefined(Sort { lane: Lane::I32, count: 4 });
        let descriptor = (0..).zip(words).fold(descriptor, |vector, (lane, word)| {
            self.builder.ins().insertlane(vector, word, lane)
        });
        let (index, size) = (self.expression(WORD, want.exact()), sort.ty().bytes());
        let offset = self.with_constant(Opcode::Band, index, (2 * RECORDS - size).into());
        let further = self.rng.below(3000) * size;
        let offset = self.with_constant(Opcode::Iadd, offset, (further % RECORDS).into());
        let zero = self.word(0);
        self.builder.apply(Intrinsic::BufferLoad, &[descriptor, offset, zero, zero], sort.ty())
    }

    /// A place for `size` bytes in `area`, at an offset that may depend on `index`.
    fn pointer(&mut self, area: Area, size: u32, align: u32, index: Option<Value>) -> Pointer {
        let base =
            if area.usage == Usage::ReadOnly { area.base } else { self.disguised_base(area) };
        let mut pointer = Pointer { space: area.space, base, offset: 0, align };
        let mut room = area.size - size;
        if let Some(index) = index {
            let mask =
                (area.size / 2 - 1).min((room + 1).next_power_of_two() / 2 - 1) & !(align - 1);
            pointer.base = self.indexed(base, index, mask);
            room -= mask;
        }
        let offset = self.rng.below(room / align + 1) * align;
        // Part of the offset goes into the address, so that what is left may be negative.
        let moved = if self.rng.one_in(3) { self.rng.below(room + 1) } else { 0 };
        if moved > 0 {
            let moved = self.word(moved);
            pointer.base = self.advance(pointer.base, moved);
        }
        Pointer { offset: offset as i32 - moved as i32, ..pointer }
    }

    pub fn any_pointer(&mut self, area: Area, size: u32, align: u32, want: Want) -> Pointer {
        let index = self
            .rng
            .one_in(2)
            .then(|| self.expression(WORD, Want { depth: want.depth.min(1), ..want.exact() }));
        self.pointer(area, size, align, index)
    }

    /// Mostly the natural alignment.
    fn alignment(&mut self, size: u32) -> u32 {
        let align = if self.rng.one_in(5) { 1 << self.rng.below(5) } else { size };
        align.min(16)
    }

    pub fn address(&mut self, pointer: Pointer) -> Value {
        self.with_constant(Opcode::Iadd, pointer.base, pointer.offset as u128)
    }

    fn flags(&mut self, space: AddressSpace) -> MemFlagsData {
        let flags = space.flags(self.builder.func);
        let is_big = self.has(Feature::BigEndian) && self.rng.one_in(3);
        if is_big { flags.with_endianness(Endianness::Big) } else { flags }
    }

    fn aligned(&mut self, inst: Inst, align: u32) {
        self.facts.push((inst, Facts { align_log2: align.ilog2() as u8, ..Facts::default() }));
    }

    pub fn read(&mut self, sort: Sort, pointer: Pointer) -> Value {
        let inst = if self.has(Feature::Volatile) && self.rng.one_in(4) {
            let operands = [self.address(pointer), self.word(pointer.space as u32)];
            self.builder.call_intrinsic(Intrinsic::LoadVolatile, &operands, &[sort.ty()])
        } else {
            use Opcode::{Load, Sload8, Sload16, Uload8, Uload16};
            let extends =
                matches!(sort.lane, Lane::I32 | Lane::I64) && sort.count == 1 && self.rng.one_in(4);
            let opcode =
                if extends { self.rng.pick(&[Uload8, Sload8, Uload16, Sload16]) } else { Load };
            let flags = self.flags(pointer.space);
            let flags = self.builder.func.dfg.mem_flags.insert_unchecked(flags);
            self.builder.ins().Load(opcode, sort.ty(), flags, pointer.offset.into(), pointer.base).0
        };
        self.aligned(inst, pointer.align);
        let value = self.builder.inst_results(inst)[0];
        if sort == BOOL { self.with_constant(Opcode::Band, value, 1) } else { value }
    }

    fn write(&mut self, value: Value, pointer: Pointer) {
        let inst = if self.has(Feature::Volatile) && self.rng.one_in(4) {
            let operands = [self.address(pointer), value, self.word(pointer.space as u32)];
            self.builder.call_intrinsic(Intrinsic::StoreVolatile, &operands, &[])
        } else {
            let flags = self.flags(pointer.space);
            self.builder.ins().store(flags, value, pointer.base, pointer.offset)
        };
        self.aligned(inst, pointer.align);
    }

    /// A value from read-only memory.
    pub fn input(&mut self, sort: Sort, variance: Variance) -> Value {
        let size = sort.ty().bytes();
        let fits = |area: &Area| area.usage == Usage::ReadOnly && area.size >= 2 * size;
        let area = self
            .rng
            .any(self.areas.iter().copied().filter(fits))
            .expect("every function has an input");
        let index = (variance == Variance::Divergent).then(|| {
            let id = self.builder.workitem_id_x();
            self.with_constant(Opcode::Imul, id, size.into())
        });
        let pointer = self.pointer(area, size, size.min(16), index);
        let value = self.read(sort, pointer);
        if self.has(Feature::Facts) && self.rng.one_in(4) {
            self.mark_readonly(value);
        }
        value
    }

    fn mark_readonly(&mut self, loaded: Value) -> Option<()> {
        let dfg = &mut self.builder.func.dfg;
        let inst = dfg.value_def(loaded).inst()?;
        let flags = dfg.insts[inst].memflags_mut()?;
        *flags = dfg.mem_flags.insert_unchecked(dfg.mem_flags[*flags].with_readonly());
        Some(())
    }

    pub fn load(&mut self, sort: Sort, want: Want) -> Option<Value> {
        let size = sort.ty().bytes();
        if self.has(Feature::Buffers) && sort != BOOL && size <= 16 && self.rng.one_in(2) {
            return Some(self.buffer_load(sort, want));
        }
        let fits = |area: &Area| {
            area.size >= 2 * size
                && (area.usage == Usage::ReadOnly || want.variance == Variance::Divergent)
        };
        let area = self.rng.any(self.areas.iter().copied().filter(fits))?;
        let align = self.alignment(size);
        let pointer = self.any_pointer(area, size, align, want);
        Some(self.read(sort, pointer))
    }

    pub fn own_area(&mut self) -> Option<Area> {
        self.rng.any(self.areas.iter().copied().filter(|area| area.usage != Usage::ReadOnly))
    }

    /// Loads or stores one value, or several in a row.
    pub fn accesses(&mut self) -> Option<()> {
        let (area, sort) = (self.rng.pick(&self.areas), self.any_sort());
        let size = sort.ty().bytes();
        let count = (1 + self.rng.below(5)).min(PART / 2 / size);
        let (align, variance) =
            (self.alignment(size * count.next_power_of_two()), self.any_variance());
        let first = self.any_pointer(area, size * count, align, self.want(variance));
        let stores = area.usage != Usage::ReadOnly && !self.rng.one_in(3);
        let start = self.rng.below(count);
        for offset in (0..count).map(|index| (start + index) % count * size) {
            let align = 1 << (offset | align).trailing_zeros();
            let pointer = Pointer { offset: first.offset + offset as i32, align, ..first };
            if stores {
                let value = self.storable(sort, self.want(variance));
                self.write(value, pointer);
            } else {
                let it = self.read(sort, pointer);
                self.deliver(Typed { it, sort, variance: Variance::Divergent });
            }
        }
        Some(())
    }

    /// Fills a new area from the input.
    pub fn initialise(&mut self, area: Area) {
        let sort = Sort { lane: Lane::I32, count: self.rng.pick(&[1, 2, 4, 4]) };
        let size = sort.ty().bytes();
        let value = self.input(sort, Variance::Divergent);
        for offset in (0..area.size).step_by(size as usize) {
            self.write(
                value,
                Pointer { space: area.space, base: area.base, offset: offset as i32, align: size },
            );
        }
    }

    /// Stores the contents of an area as results.
    pub fn observe_area(&mut self, area: Area) {
        let sort = Sort { lane: Lane::I32, count: 4 };
        for offset in (0..area.size as i32).step_by(16) {
            let value =
                self.read(sort, Pointer { space: area.space, base: area.base, offset, align: 16 });
            self.observe(value);
        }
    }

    /// The work-item's place in a new row of the output.
    pub fn new_row(&mut self, size: u32, sharing: Sharing) -> Option<Pointer> {
        let output = self.output.as_mut()?;
        let (start, Output { base, index, items, .. }) = (output.len, *output);
        output.len += (size * items).next_multiple_of(32);
        let stride = if sharing == Sharing::Shared { 0 } else { size };
        let offset = self.with_constant(Opcode::Imul, index, stride.into());
        let base = self.advance(base, offset);
        Some(Pointer { space: AddressSpace::Global, base, offset: start as i32, align: size })
    }

    /// Stores `value` as a result.
    pub fn observe(&mut self, value: Value) -> Option<()> {
        let pointer = self.new_row(self.builder.type_of(value).bytes(), Sharing::Own)?;
        self.write(value, Pointer { align: pointer.align.min(16), ..pointer });
        Some(())
    }

    /// Stores an expression that may be partly undefined.
    pub fn observe_expression(&mut self) -> Option<()> {
        self.output?;
        let (sort, variance) = (self.any_sort(), self.any_variance());
        let value = self.expression(
            sort,
            Want { variance, rigour: Rigour::Loose, depth: self.theme.depth + 1 },
        );
        self.observe(value)
    }

    /// A `memset`, `memcpy` or `memmove`.
    pub fn block_copy(&mut self) -> Option<()> {
        let (to, from, variance) =
            (self.own_area()?, self.rng.pick(&self.areas), self.any_variance());
        let want = self.want(variance);
        let mut most = self.rng.below(PART / 2) + 1;
        let size = if self.rng.one_in(3) {
            most = 15;
            let size = self.expression(WORD, want);
            self.with_constant(Opcode::Band, size, most.into())
        } else {
            self.word(most)
        };
        let align = 1 << self.rng.below(5);
        let [target, source] = [to, from].map(|area| {
            let pointer = self.any_pointer(area, most, align, want);
            self.address(pointer)
        });
        let [to_space, from_space] = [to, from].map(|area| self.word(area.space as u32));
        let inst = if self.rng.one_in(3) {
            let byte = self.operand(Lane::I8.scalar(), want);
            self.builder.call_intrinsic(Intrinsic::Memset, &[target, byte, size, to_space], &[])
        } else {
            let copy =
                if from.usage == Usage::ReadOnly { Intrinsic::Memcpy } else { Intrinsic::Memmove };
            self.builder.call_intrinsic(copy, &[target, source, size, to_space, from_space], &[])
        };
        self.aligned(inst, align);
        Some(())
    }

    /// Reads another work-item's part of an area, between two barriers.
    pub fn exchange(&mut self) -> Option<()> {
        let shared = |area: &Area| {
            if let Usage::Part(parts) = area.usage { Some((*area, parts)) } else { None }
        };
        let (area, parts) = self.rng.any(self.areas.iter().filter_map(shared))?;
        let (sort, variance) = (self.any_sort(), self.any_variance());
        let size = sort.ty().bytes();
        let count = self.output?.workgroup_size;
        self.builder.barrier();
        let other = self.expression(WORD, self.want(variance));
        let other = self.with_constant(Opcode::Band, other, (count.next_power_of_two() - 1).into());
        let (count, zero) = (self.word(count), self.word(0));
        let exists = self.builder.ins().icmp(IntCC::UnsignedLessThan, other, count);
        let other = self.builder.ins().select(exists, other, zero);
        let offset = self.with_constant(Opcode::Imul, other, PART.into());
        let base = self.advance(parts, offset);
        let pointer = self.pointer(Area { base, ..area }, size, size.min(16), None);
        let it = self.read(sort, pointer);
        self.builder.barrier();
        self.deliver(Typed { it, sort, variance });
        Some(())
    }

    pub fn flat_base(&mut self, area: Area) -> Value {
        match area.space {
            AddressSpace::Lds | AddressSpace::Private => {
                let space = self.word(area.space as u32);
                self.builder.apply(Intrinsic::ToFlat, &[area.base, space], types::I64)
            }
            _ => area.base,
        }
    }

    /// A flat address of one of the work-item's own areas, or of either of two.
    pub fn flat_pointer(&mut self) -> Option<Value> {
        let [a, b] = [self.own_area()?, self.own_area()?].map(|area| self.flat_base(area));
        let variance = self.any_variance();
        let condition = self.condition(self.want(variance));
        Some(if self.rng.one_in(2) { a } else { self.builder.ins().select(condition, a, b) })
    }
}
