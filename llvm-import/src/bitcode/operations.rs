//! The operations, predicates and flags that instructions and constant expressions share.

use super::malformed;
use crate::ast::Signedness::{Signed, Unsigned};
use crate::ast::{Cast, FloatOp, IntegerOp, Op};
use crate::types::Type;
use cranelift_codegen::ir::condcodes::IntCC;
use halfwave_gpu_ir::{Flags, Result};

/// The flags whose bits are set, given each bit's meaning. Any other bit is an unknown promise.
#[inline]
fn flags<const N: usize>(bits: u64, meanings: [Flags; N]) -> Flags {
    let mut flags = Flags::NONE;
    if bits != 0 {
        for (bit, meaning) in meanings.into_iter().enumerate() {
            flags |= if bits >> bit & 1 == 1 { meaning } else { Flags::NONE };
        }
    }
    flags
}

#[inline]
pub fn fast_math(bits: u64) -> Flags {
    use Flags as F;
    flags(bits, [F::FAST, F::NNAN, F::NINF, F::NSZ, F::ARCP, F::CONTRACT, F::AFN, F::REASSOC])
}

/// Of `getelementptr`. The second is `nusw`.
#[inline]
pub fn address_flags(bits: u64) -> Flags {
    flags(bits, [Flags::INBOUNDS, Flags::NONE, Flags::NUW])
}

#[inline]
fn wrapping(bits: u64) -> Flags {
    flags(bits, [Flags::NUW, Flags::NSW])
}

/// The operation of this number on two of `ty`.
#[inline]
pub fn binary(number: u64, bits: u64, ty: Type) -> Result<(Op, Flags)> {
    let unknown = || malformed("an unknown binary operation");
    if ty.lanes().is_some_and(|(lane, _)| lane.is_float()) {
        let op = match number {
            0 => FloatOp::Add,
            1 => FloatOp::Sub,
            2 => FloatOp::Mul,
            4 => FloatOp::Div,
            6 => FloatOp::Rem,
            _ => return Err(unknown()),
        };
        return Ok((Op::Float(op), fast_math(bits)));
    }
    let (op, flags) = match number {
        0 => (IntegerOp::Add, wrapping(bits)),
        1 => (IntegerOp::Sub, wrapping(bits)),
        2 => (IntegerOp::Mul, wrapping(bits)),
        3 => (IntegerOp::Udiv, flags(bits, [Flags::EXACT])),
        4 => (IntegerOp::Sdiv, flags(bits, [Flags::EXACT])),
        5 => (IntegerOp::Urem, Flags::NONE),
        6 => (IntegerOp::Srem, Flags::NONE),
        7 => (IntegerOp::Shl, wrapping(bits)),
        8 => (IntegerOp::Lshr, flags(bits, [Flags::EXACT])),
        9 => (IntegerOp::Ashr, flags(bits, [Flags::EXACT])),
        10 => (IntegerOp::And, Flags::NONE),
        11 => (IntegerOp::Or, flags(bits, [Flags::DISJOINT])),
        12 => (IntegerOp::Xor, Flags::NONE),
        _ => return Err(unknown()),
    };
    Ok((Op::Integer(op), flags))
}

#[inline]
pub fn cast(number: u64, bits: u64) -> Result<(Op, Flags)> {
    let (cast, flags) = match number {
        0 => (Cast::Truncate, wrapping(bits)),
        1 => (Cast::Extend(Unsigned), flags(bits, [Flags::NNEG])),
        2 => (Cast::Extend(Signed), Flags::NONE),
        3 => (Cast::FloatToInt(Unsigned), Flags::NONE),
        4 => (Cast::FloatToInt(Signed), Flags::NONE),
        5 => (Cast::IntToFloat(Unsigned), flags(bits, [Flags::NNEG]) | fast_math(bits >> 1)),
        6 => (Cast::IntToFloat(Signed), fast_math(bits)),
        7 => (Cast::FloatTruncate, fast_math(bits)),
        8 => (Cast::FloatExtend, fast_math(bits)),
        9 | 13 => (Cast::PointerToInt, Flags::NONE),
        10 => (Cast::IntToPointer, Flags::NONE),
        11 => (Cast::Bits, Flags::NONE),
        12 => (Cast::AddressSpace, Flags::NONE),
        _ => return Err(crate::unsupported("cast of code", number)),
    };
    Ok((Op::Cast(cast), flags))
}

#[inline]
pub fn comparison(predicate: u64, bits: u64) -> Result<(Op, Flags)> {
    let condition = match predicate {
        // The number of an `fcmp` predicate is its set of relations.
        0..16 => return Ok((Op::FloatCompare(predicate as u32), fast_math(bits))),
        32 => IntCC::Equal,
        33 => IntCC::NotEqual,
        34 => IntCC::UnsignedGreaterThan,
        35 => IntCC::UnsignedGreaterThanOrEqual,
        36 => IntCC::UnsignedLessThan,
        37 => IntCC::UnsignedLessThanOrEqual,
        38 => IntCC::SignedGreaterThan,
        39 => IntCC::SignedGreaterThanOrEqual,
        40 => IntCC::SignedLessThan,
        41 => IntCC::SignedLessThanOrEqual,
        _ => return Err(malformed("an unknown predicate")),
    };
    Ok((Op::IntCompare(condition), Flags::NONE))
}
