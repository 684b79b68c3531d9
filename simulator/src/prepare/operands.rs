//! Resolves operands to places in a wave.

use halfwave_machine_code::{Operand, OperandType, Special};

use super::Context;
use crate::Fault;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::vector::datapath::Origin;
use crate::wave::{ScalarRegister, Uniform, VectorRegister};

const MISPLACED: Fault = Fault::Unsupported("an operand of the wrong kind");

pub(super) fn vector_register(operand: Operand) -> Result<VectorRegister, Fault> {
    match operand {
        Operand::Vgpr(number) => Ok(VectorRegister(number.into())),
        Operand::Agpr(number) => Ok(VectorRegister(VectorRegister::FIRST_AGPR + u16::from(number))),
        _ => Err(MISPLACED),
    }
}

/// A register that is written or that holds an address. An absent one discards what it is given.
pub(super) fn scalar_register(operand: Operand) -> Result<ScalarRegister, Fault> {
    match operand {
        Operand::NULL | Operand::None => Ok(ScalarRegister::DISCARD),
        _ => operand.reg().filter(|reg| !reg.is_vector()).map(ScalarRegister::of).ok_or(MISPLACED),
    }
}

/// Resolves an operand unless it is absent.
pub(super) fn optional<T>(
    operand: Operand,
    resolve: fn(Operand) -> Result<T, Fault>,
) -> Result<Option<T>, Fault> {
    (operand != Operand::None).then(|| resolve(operand)).transpose()
}

impl Context<'_> {
    /// A scalar or constant source read as `ty`. An absent one reads as 0.
    pub(super) fn uniform_as(self, slot: usize, ty: OperandType) -> Result<Uniform, Fault> {
        let operand = self.inst.srcs[slot];
        let pair = ty.dwords(self.target) == 2;
        let aperture = |high: u32, low: u32| {
            Uniform::Constant(u64::from(if pair { high } else { 0 }) << 32 | u64::from(low))
        };
        Ok(match operand {
            Operand::Inline(_) | Operand::Literal(_) => {
                Uniform::Constant(operand.constant_value(ty).ok_or(MISPLACED)?)
            }
            Operand::NULL | Operand::None => Uniform::Constant(0),
            Operand::Special(Special::Scc) => Uniform::Scc,
            Operand::Special(Special::Vccz) => Uniform::VccIsZero,
            Operand::Special(Special::Execz) => Uniform::ExecIsZero,
            Operand::Special(Special::SharedBase) => aperture(SHARED_APERTURE, 0),
            Operand::Special(Special::SharedLimit) => aperture(SHARED_APERTURE, u32::MAX),
            Operand::Special(Special::PrivateBase) => aperture(PRIVATE_APERTURE, 0),
            Operand::Special(Special::PrivateLimit) => aperture(PRIVATE_APERTURE, u32::MAX),
            _ if pair => Uniform::Pair(scalar_register(operand)?),
            _ => Uniform::Dword(scalar_register(operand)?),
        })
    }

    pub(super) fn uniform(self, slot: usize) -> Result<Uniform, Fault> {
        self.uniform_as(slot, self.inst.opcode.info().srcs[slot].ty)
    }

    /// The value of a literal that a signed opcode extends to 64 bits.
    pub(super) fn signed_literal(self, slot: usize) -> Option<Uniform> {
        match self.inst.srcs[slot] {
            Operand::Literal(bits) => Some(Uniform::Constant(bits as i32 as u64)),
            _ => None,
        }
    }

    pub(super) fn origin(self, slot: usize, ty: OperandType) -> Result<Origin, Fault> {
        match vector_register(self.inst.srcs[slot]) {
            Ok(register) => Ok(Origin::Vector(register)),
            Err(_) => self.uniform_as(slot, ty).map(Origin::Uniform),
        }
    }
}
