//! Prepares memory instructions.

use halfwave_machine_code::Opcode::*;
use halfwave_machine_code::{
    Access as Kind, AtomicOp, BufferAddress, CacheBits, CacheScope, Extra, Memory, Part, Space,
    slot,
};

use super::operands::{optional, scalar_register, vector_register};
use super::{Context, Reading};
use crate::Fault;
use crate::action::Action;
use crate::memory::{Access, Address, Atomic, LaneCounter, ScalarLoad, Transfer};
use crate::scalar::ScalarDestination;
use crate::semantics::atomic;
use crate::vector::datapath::{Destination, Field};

impl Context<'_> {
    pub(super) fn memory(self) -> Result<Action, Fault> {
        let inst = self.inst;
        let source = |slot: usize| vector_register(inst.srcs[slot]);
        let Some(Memory { space, access }) = inst.opcode.info().memory else {
            return Ok(match inst.opcode {
                SMemtime | SMemrealtime => Action::ReadClock(ScalarDestination {
                    register: scalar_register(inst.dsts[0])?,
                    pair: true,
                }),
                SDcacheInv | SDcacheInvVol => Action::InvalidateScalarCache,
                DsAppend | DsConsume => Action::Count(LaneCounter {
                    offset: inst.mods.imm as u32,
                    consumes: inst.opcode == DsConsume,
                    old: vector_register(inst.dsts[0])?,
                }),
                // Workgroups run one after another, so none could wait for a later one.
                DsGwsInit | DsGwsBarrier => return Err(Fault::Unsupported("the global wave sync")),
                SDcacheWb | SGl1Inv | BufferWbinvl1 | BufferWbinvl1Vol | BufferWbl2 | BufferInv
                | BufferInvl2 | BufferGl0Inv | BufferGl1Inv | GlobalInv | GlobalWb
                | GlobalWbinv => Action::Nothing,
                _ => Action::CrossLane(self.cross_lane()?),
            });
        };
        let size = usize::from(access.bytes());
        let CacheBits { glc, dlc, scope, .. } = inst.mods.cache;
        let signals = match access {
            Kind::AtomicReturn { op: AtomicOp::Swap | AtomicOp::CompareSwap, .. } => true,
            _ => glc || dlc || scope != CacheScope::ComputeUnit,
        };
        let base = || scalar_register(inst.srcs[slot::BASE]);
        let lanes = optional(inst.srcs[slot::ADDRESS], vector_register)?;
        let address = match space {
            Space::Scalar | Space::ScalarBuffer => {
                return Ok(Action::ScalarLoad(ScalarLoad {
                    to: scalar_register(inst.dsts[0])?,
                    size,
                    signed: matches!(access, Kind::Load { signed: true, .. }),
                    base: base()?,
                    buffer: space == Space::ScalarBuffer,
                    offset: self.uniform(slot::OFFSET)?,
                    immediate: inst.mods.imm.into(),
                    signals,
                }));
            }
            Space::Flat => Address::Flat(source(slot::ADDRESS)?),
            Space::Lds => Address::Lds(source(slot::ADDRESS)?),
            Space::Scratch => {
                Address::Scratch(optional(inst.srcs[slot::BASE], scalar_register)?, lanes)
            }
            Space::Global => match optional(inst.srcs[slot::BASE], scalar_register)? {
                Some(base) => Address::Based(base, lanes),
                None => Address::Global(source(slot::ADDRESS)?),
            },
            Space::Buffer => {
                let (descriptor, wave_offset) = (base()?, self.uniform(slot::OFFSET)?);
                let checks_wave_offset = self.reading == Reading::Rival;
                let buffer = |index, lanes| Address::Buffer {
                    descriptor,
                    index,
                    lanes,
                    wave_offset,
                    checks_wave_offset,
                };
                match inst.mods.extra {
                    Extra::Buffer(BufferAddress::Addr64) => Address::BufferPointer {
                        descriptor,
                        lanes: source(slot::ADDRESS)?,
                        wave_offset,
                    },
                    Extra::Buffer(BufferAddress::Index) => buffer(lanes, None),
                    Extra::Buffer(BufferAddress::IndexAndOffset) => {
                        buffer(lanes, lanes.map(|index| index.plus(1)))
                    }
                    _ => buffer(None, lanes),
                }
            }
        };
        let alignment = match (space, self.reading) {
            (Space::Scratch, Reading::Rival) => {
                self.target.processor.errata.scalar_scratch_alignment(4) as u8
            }
            _ => 1,
        };
        let transfers = self.transfers(space, access)?;
        Ok(Action::Access(Access { address, size, alignment, signals, transfers }))
    }

    fn transfers(self, space: Space, access: Kind) -> Result<[Option<(i32, Transfer)>; 2], Fault> {
        let inst = self.inst;
        let dwords = usize::from(access.bytes()) / 4;
        let load = |skipped, part, signed| {
            let field =
                if part == Part::Whole { Field::DWORD } else { Field::half(part == Part::High) };
            let register = vector_register(inst.dsts[0])?.plus(skipped);
            Ok(Transfer::Load {
                to: Destination { register, field, rest: self.other_half() },
                signed,
            })
        };
        let store = |slot: usize, part| {
            Ok(Transfer::Store {
                from: vector_register(inst.srcs[slot])?,
                high_half: part == Part::High,
            })
        };
        let two = |first, second, stride64: bool| {
            let stride = i32::from(access.bytes()) * if stride64 { 64 } else { 1 };
            [
                Some(((inst.mods.imm & 0xff) * stride, first)),
                Some(((inst.mods.imm >> 8 & 0xff) * stride, second)),
            ]
        };
        let only = match access {
            Kind::Load2 { stride64, .. } => {
                return Ok(two(
                    load(0, Part::Whole, false)?,
                    load(dwords, Part::Whole, false)?,
                    stride64,
                ));
            }
            Kind::Store2 { stride64, .. } => {
                return Ok(two(
                    store(slot::DATA, Part::Whole)?,
                    store(slot::DATA2, Part::Whole)?,
                    stride64,
                ));
            }
            Kind::Load { signed, part, .. } => load(0, part, signed)?,
            Kind::LoadTransposed { bits, .. } => {
                Transfer::Transposed { to: vector_register(inst.dsts[0])?, bits: bits.into() }
            }
            Kind::LoadToLds { .. } => Transfer::ToLds,
            Kind::Store { part, .. } => store(slot::DATA, part)?,
            Kind::Atomic { op, bytes } | Kind::AtomicReturn { op, bytes } => {
                let data = vector_register(inst.srcs[slot::DATA])?;
                let expected = match op {
                    AtomicOp::CompareSwap if space == Space::Lds => {
                        vector_register(inst.srcs[slot::DATA2])?
                    }
                    AtomicOp::CompareSwap => data.plus(dwords),
                    _ => data,
                };
                let old = optional(inst.dsts[0], vector_register)?
                    .filter(|_| space == Space::Lds || inst.mods.cache.glc);
                let flushes = self.target.processor.errata.atomic_add_flushes
                    && (op, bytes) == (AtomicOp::FAdd, 4)
                    && space != Space::Lds;
                Transfer::Atomic(Atomic {
                    update: if flushes { atomic::flushing_add } else { atomic::update(op, bytes) },
                    operands: [data, expected],
                    old,
                })
            }
        };
        Ok([Some((inst.mods.imm, only)), None])
    }
}
