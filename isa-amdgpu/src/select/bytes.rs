//! One `v_perm_b32` for a tree of shifts, masks and ors that only moves whole bytes.

use super::Selector;
use crate::mir::Operand;
use cranelift_codegen::ir::{Opcode as Clif, Value};
use halfwave_machine_code::{Opcode, Part};
use smallvec::SmallVec;

const DEPTH_LIMIT: u32 = 6;
/// The selector that gives a zero byte.
const ZERO_BYTE: u32 = 12;
/// Two instructions are often one of three operands, which needs no selector.
const FEWEST_REPLACED: u32 = 3;

/// For each byte of a word: the value and the byte of it that it is, or none if it is zero.
type Bytes = [Option<(Value, u32)>; 4];

impl Selector<'_> {
    /// `result`, which is an `or`, as a permutation of at most two words.
    pub(super) fn byte_permutation(&mut self, result: Value) -> Option<Operand> {
        if !self.target.has(Opcode::VPermB32) {
            return None;
        }
        // If the whole tree has too many leaves, an inner `or` stays one of them.
        let (bytes, sources) = [u32::MAX, 1].into_iter().find_map(|ors| {
            let mut replaced = 0;
            let bytes = self.bytes_behind(result, 0, ors, &mut replaced)?;
            let mut sources = SmallVec::<[Value; 4]>::new();
            for &(value, _) in bytes.iter().flatten() {
                sources.extend((!sources.contains(&value)).then_some(value));
            }
            (matches!(sources.len(), 1 | 2) && replaced >= FEWEST_REPLACED)
                .then_some((bytes, sources))
        })?;
        let pieces = [sources[0], sources[sources.len() - 1]].map(|value| self.piece(value));
        let selector = bytes.iter().rev().fold(0, |selector, byte| {
            let chosen = byte.map_or(ZERO_BYTE, |(value, index)| {
                let which = usize::from(value != sources[0]);
                4 * which as u32 + index + if pieces[which].part == Part::High { 2 } else { 0 }
            });
            selector << 8 | chosen
        });
        let [first, second] =
            pieces.map(
                |piece| if piece.part == Part::High { piece.with_part(Part::Whole) } else { piece },
            );
        Some(self.valu(Opcode::VPermB32, [second, first, Operand::constant(selector)]))
    }

    /// The bytes of `value`, zero-extended, looking through as many as `ors` levels of `or`.
    fn bytes(&self, value: Value, depth: u32, ors: u32, replaced: &mut u32) -> Bytes {
        let mut count = 0;
        let inner = (depth < DEPTH_LIMIT)
            .then(|| self.bytes_behind(value, depth, ors, &mut count))
            .flatten();
        *replaced += if inner.is_some() && self.is_sole(value) { count } else { 0 };
        inner.unwrap_or_else(|| {
            let (possible, size) = (self.known(value).possible_ones(), self.type_of(value).bytes());
            [0, 1, 2, 3].map(|index| {
                (index < size && possible >> (8 * index) & 0xff != 0).then_some((value, index))
            })
        })
    }

    fn bytes_behind(
        &self,
        value: Value,
        depth: u32,
        ors: u32,
        replaced: &mut u32,
    ) -> Option<Bytes> {
        let inst = self.producer(value)?;
        let (opcode, args) = (self.dfg.insts[inst].opcode(), self.dfg.inst_args(inst));
        let size = self.type_of(value).bytes() as usize;
        let constant = self.with_constant(value, opcode).map(|(_, constant)| constant);
        let whole_bytes =
            constant.filter(|amount| amount % 8 == 0).map(|amount| amount as usize / 8);
        let is_byte_mask =
            |mask: &u64| mask.to_le_bytes().iter().all(|byte| [0, 0xff].contains(byte));
        let mut operand = |position: usize, ors| {
            (self.type_of(args[position]).bytes() <= 4)
                .then(|| self.bytes(args[position], depth + 1, ors, replaced))
        };
        let mut bytes: Bytes = match opcode {
            Clif::Uextend | Clif::Ireduce => operand(0, ors)?,
            Clif::Ishl => {
                let (by, inner) = (whole_bytes?, operand(0, ors)?);
                std::array::from_fn(|index| inner[index.checked_sub(by)?])
            }
            Clif::Ushr => {
                let (by, inner) = (whole_bytes?, operand(0, ors)?);
                std::array::from_fn(|index| *inner.get(index + by)?)
            }
            Clif::Band => {
                let (mask, inner) = (constant.filter(is_byte_mask)?, operand(0, ors)?);
                std::array::from_fn(|index| inner[index].filter(|_| mask >> (8 * index) & 1 != 0))
            }
            Clif::Bor if ors > 0 => {
                let (a, b) = (operand(0, ors - 1)?, operand(1, ors - 1)?);
                let is_disjoint = a.iter().zip(&b).all(|(a, b)| a.is_none() || b.is_none());
                is_disjoint.then(|| std::array::from_fn(|index| a[index].or(b[index])))?
            }
            _ => return None,
        };
        bytes[size.min(4)..].fill(None);
        // A load extends for free.
        let is_free = opcode == Clif::Ireduce
            || opcode == Clif::Uextend && self.operands::<1>(args[0], Clif::Load).is_some();
        *replaced += u32::from(!is_free);
        Some(bytes)
    }
}
