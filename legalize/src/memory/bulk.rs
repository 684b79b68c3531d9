//! `gpu_memcpy`, `gpu_memmove` and `gpu_memset`: straight code if they are short, and else loops.

use super::Place;
use crate::emit::{Emitter, Operand, Values, carrier};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32};
use cranelift_codegen::ir::{Inst, Type, Value};
use halfwave_gpu_ir::{AddressSpace, Intrinsic};

/// The bytes of the widest access.
const CHUNK: u32 = 16;
/// The most chunks that are moved without a loop.
const STRAIGHT_CHUNKS: u32 = 16;
/// The most chunks that are loaded before the first is stored, unless the areas may overlap.
const BATCH: usize = 4;

/// Where the bytes come from.
#[derive(Clone, Copy)]
enum Source {
    Memory(Place),
    /// A word of four equal bytes.
    Fill(Value),
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Place,
    from: Source,
    /// The bytes that one step of a loop moves.
    chunk: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Upward,
    Downward,
}

impl Emitter<'_> {
    pub fn legalize_bulk(&mut self, inst: Inst, intrinsic: Intrinsic) {
        let args = Values::from_slice(self.dfg().inst_args(inst));
        let facts = self.function.facts[inst];
        let mut chunk = CHUNK;
        let mut place = |e: &mut Self, address, code| {
            let known = e.known(address).trailing_zeros();
            let align = 1 << known.max(facts.align_log2.into()).min(CHUNK.ilog2());
            let space = e.space_named(code);
            if e.caps.is_misaligned(space, CHUNK, align) {
                chunk = chunk.min(4 * align);
            }
            Place::new(address, space, align)
        };
        let to = place(self, args[0], args[3]);
        let from = if intrinsic == Intrinsic::Memset {
            let byte = self.unsigned(I32, args[1]);
            Source::Fill(self.mul(byte, 0x0101_0101))
        } else {
            Source::Memory(place(self, args[1], args[4]))
        };
        let (transfer, length) = (Transfer { to, from, chunk }, args[2]);
        let overlapping = match from {
            Source::Memory(from) if intrinsic == Intrinsic::Memmove => {
                Some(from).filter(|from| from.space.may_overlap(to.space))
            }
            _ => None,
        };
        match (self.bits(length), overlapping) {
            (Some(bytes), _) if bytes <= (STRAIGHT_CHUNKS * chunk).into() => {
                let batch = if overlapping.is_some() { usize::MAX } else { BATCH };
                self.transfer_straight(transfer, bytes as u32, batch);
            }
            (_, None) => self.transfer_by_loops(transfer, length, Order::Upward),
            (_, Some(from)) => {
                let [target, source] = [to, from].map(|place| match place.space {
                    AddressSpace::Lds | AddressSpace::Private if to.space != from.space => {
                        self.flat_address(place.address, place.space)
                    }
                    _ => place.address,
                });
                let moves_down = self.icmp(IntCC::UnsignedLessThan, target, source);
                let in_order = |order| {
                    move |e: &mut Self| {
                        e.transfer_by_loops(transfer, length, order);
                        []
                    }
                };
                self.either(moves_down, [], in_order(Order::Upward), in_order(Order::Downward));
            }
        }
    }

    /// Moves `bytes` bytes, in batches of `batch` loads and then as many stores.
    fn transfer_straight(&mut self, transfer: Transfer, bytes: u32, batch: usize) {
        let mut pieces = Vec::new();
        let mut start = 0;
        while start < bytes {
            let size = 1 << (bytes - start).min(transfer.chunk).ilog2();
            pieces.push((start, I8.by(size).and_then(carrier).expect("at most a chunk")));
            start += size;
        }
        for batch in pieces.chunks(batch) {
            let values: Values =
                batch.iter().map(|&(start, ty)| self.fetch(transfer.from, start, ty)).collect();
            for (&(start, _), value) in batch.iter().zip(values) {
                let place = self.advanced(transfer.to, start);
                self.write(place, value);
            }
        }
    }

    fn fetch(&mut self, source: Source, start: u32, ty: Type) -> Value {
        match source {
            Source::Memory(place) => {
                let place = self.advanced(place, start);
                self.read(place, ty)
            }
            Source::Fill(word) if ty.is_vector() => {
                self.join(ty, &Values::from_elem(word, ty.lane_count() as usize))
            }
            Source::Fill(word) => self.unsigned(ty, word),
        }
    }

    /// Moves the whole chunks and the bytes after them.
    fn transfer_by_loops(&mut self, transfer: Transfer, length: Value, order: Order) {
        let is_short = self.bits(length).is_some_and(|bytes| bytes <= u32::MAX.into())
            || transfer.to.space.pointer_type() == I32;
        let length = if is_short { self.unsigned(I32, length) } else { length };
        let zero = 0.value(self, self.type_of(length));
        let whole = self.and(length, -(transfer.chunk as i32));
        let rest = |e: &mut Self| match e.bits(length) {
            Some(bytes) => {
                let tail = e.displaced(transfer, whole, transfer.chunk);
                e.transfer_straight(tail, (bytes % u64::from(transfer.chunk)) as u32, usize::MAX);
            }
            None => e.transfer_range(transfer, 1, [whole, length], order),
        };
        if order == Order::Downward {
            rest(self);
        }
        self.transfer_range(transfer, transfer.chunk, [zero, whole], order);
        if order == Order::Upward {
            rest(self);
        }
    }

    /// Moves the bytes from `start` up to `end`, `step` at a time.
    fn transfer_range(
        &mut self,
        transfer: Transfer,
        step: u32,
        [start, end]: [Value; 2],
        order: Order,
    ) {
        let (first, last) = if order == Order::Upward { (start, end) } else { (end, start) };
        let run = |e: &mut Self| {
            e.repeat([first], |e, [position]| {
                let next = if order == Order::Upward {
                    e.add(position, step)
                } else {
                    e.sub(position, step)
                };
                let here = e.displaced(
                    transfer,
                    if order == Order::Upward { position } else { next },
                    step,
                );
                e.transfer_straight(here, step, 1);
                ([next], e.icmp(IntCC::NotEqual, next, last))
            });
            []
        };
        let has_bytes = self.icmp(IntCC::NotEqual, start, end);
        let [] = if self.bits(has_bytes) == Some(1) {
            run(self)
        } else {
            self.either(has_bytes, [], run, |_| [])
        };
    }

    /// The transfer that starts `distance` bytes further on, which is a multiple of `step`.
    fn displaced(&mut self, transfer: Transfer, distance: Value, step: u32) -> Transfer {
        let mut moved = |place: Place| {
            let distance = self.unsigned(place.space.pointer_type(), distance);
            Place {
                address: self.add(place.address, distance),
                align: place.align.min(step),
                ..place
            }
        };
        let to = moved(transfer.to);
        let from = match transfer.from {
            Source::Memory(place) => Source::Memory(moved(place)),
            fill => fill,
        };
        Transfer { to, from, ..transfer }
    }
}
