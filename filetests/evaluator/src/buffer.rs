//! Accesses through buffer descriptors.

use crate::access::combine;
use crate::datum::Byte;
use crate::element::Element;
use crate::machine::Machine;
use crate::plan::{Plan, Step};
use crate::races::Role;
use crate::stop::{Result, Stop};
use crate::vector::Lanes;
use cranelift_codegen::ir::Value;
use halfwave_gpu_ir::{AccessKind, AddressSpace, BufferAccess, FloatMode};

const SPACE: AddressSpace = AddressSpace::Global;

impl Machine {
    /// Makes the access, and gives its result if it has one.
    pub fn buffer_access(
        &mut self,
        access: &BufferAccess,
        plan: &Plan,
        step: &Step,
        values: &[Element],
        (lane, mode): (u32, FloatMode),
    ) -> Result<Lanes> {
        let lanes = |value: Value| &values[plan.place(value).range()];
        let ty = step.results.first().unwrap_or(&step.operands[0]).ty;
        let size = access.to_lds.map_or(ty.bytes(), |to| to.bytes);
        let words = self.words_in_range(access, lanes, size.into())?;
        let role = match access.kind {
            AccessKind::Load => Role::Read,
            AccessKind::Rmw(op, _) if !plan.uses(step.results[0]) => {
                Role::of_update(op, ty.bytes())
            }
            _ => Role::Write,
        };
        let mut bytes = vec![Byte::known(0); size as usize];
        for (&address, piece) in words.iter().zip(bytes.chunks_mut(4)) {
            self.record(role, SPACE, address, piece.len())?;
            piece.copy_from_slice(self.memory.read(SPACE, address, piece.len())?);
        }
        if let Some(to) = access.to_lds {
            return self.put_in_lds(lanes(to.base)[0], lane, bytes);
        }
        let old: Lanes = Byte::join(&bytes, ty).collect();
        let new = match access.kind {
            AccessKind::Load => return Ok(old),
            AccessKind::Store(value) => Lanes::from_slice(lanes(value)),
            _ if !words.is_empty() && 4 * words.len() < bytes.len() => {
                return Err(Stop::undefined("an atomic that is partly out of range"));
            }
            AccessKind::Rmw(op, value) => (old.iter().zip(lanes(value)))
                .map(|(&old, &operand)| combine(op, [old, operand], ty.lane_type(), mode))
                .collect::<Result<_>>()?,
            AccessKind::Cas { expected, replacement } => {
                let matches = lanes(expected)[0].bits == old[0].bits;
                Lanes::from_slice(if matches { lanes(replacement) } else { &old })
            }
        };
        let bytes: Vec<_> = Byte::split(&new, ty).collect();
        for (&address, piece) in words.iter().zip(bytes.chunks(4)) {
            self.memory.write(SPACE, address, piece.len())?.copy_from_slice(piece);
        }
        Ok(old)
    }

    /// Ends a load to LDS. Each lane has a word to itself, or four if it needs more.
    pub fn put_in_lds(&mut self, base: Element, lane: u32, mut bytes: Vec<Byte>) -> Result<Lanes> {
        bytes.resize(bytes.len().max(4), Byte::known(0));
        let stride = bytes.len().next_power_of_two() as u64;
        let address = self.defined(base, "an address")? as u64 + stride * u64::from(lane);
        self.record(Role::Write, AddressSpace::Lds, address, bytes.len())?;
        self.memory.write(AddressSpace::Lds, address, bytes.len())?.copy_from_slice(&bytes);
        Ok(Lanes::new())
    }

    /// The addresses of those words of the access that are in range, which are its first.
    fn words_in_range<'a>(
        &self,
        access: &BufferAccess,
        lanes: impl Fn(Value) -> &'a [Element],
        size: u64,
    ) -> Result<Vec<u64>> {
        let word =
            |value, lane: usize| self.defined(lanes(value)[lane], "an address").map(|it| it as u64);
        let [low, high, records] = [0, 1, 2].map(|lane| word(access.descriptor, lane));
        let (high, records) = (high?, records?);
        let (base, stride) = (low? | (high & 0xffff) << 32, high >> 16 & 0x3fff);
        let (offset, uniform) = (word(access.offset, 0)?, word(access.uniform_offset, 0)?);
        // The bytes in which the offsets must lie, and from which offset on none is in range.
        let (base, bound, beyond) = match access.index.map(|index| word(index, 0)).transpose()? {
            None => (base, records, records),
            Some(_) if stride == 0 || high >> 30 != 0 => {
                return Err(Stop::unsupported("a buffer of structures with no plain stride"));
            }
            Some(index) if index >= records => return Ok(Vec::new()),
            Some(index) => (base + index * stride, stride, u64::MAX),
        };
        let address = |at: u64| match (at + 4).min(offset + size) + uniform <= bound {
            true => Ok(base + at + uniform),
            false => Err(Stop::undefined("an access that only some targets find in range")),
        };
        (offset..beyond.min(offset + size)).step_by(4).map(address).collect()
    }
}
