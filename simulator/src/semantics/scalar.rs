//! The scalar ALU.
//!
//! Operands are zero-extended to 64 bits, and a result is cut to the width of its destination.
//! An immediate is the first operand, and a destination that is also read comes last.

use halfwave_machine_code::Opcode;

use super::bits::{found, leading_sign_bits, ones, sign_extend};
use super::compare::Relation;

/// A scalar operation, by what it does with SCC.
#[derive(Clone, Copy)]
pub(crate) enum Function {
    /// Leaves it alone.
    Plain(fn(u64, u64) -> u64),
    /// Sets it if the result is not zero.
    Tested(fn(u64, u64) -> u64),
    /// Takes it, and gives its new value.
    Flagged(fn(u32, u32, bool) -> (u32, bool)),
    /// Picks the first operand if it is set.
    Select,
    /// Sets it to a bit of the first operand, or its inverse.
    BitTest { index_mask: u64, expected: u64 },
    /// Sets it if the relation holds.
    Compare { relation: Relation, signed: bool },
    /// Combines the operand with EXEC into EXEC, sets it if a lane remains, and gives the old EXEC.
    SaveExec(fn(u64, u64) -> u64),
}

fn signed(dword: u64) -> i64 {
    (dword as i32).into()
}

fn shift_and_add<const SHIFT: u32>(a: u32, b: u32, _: bool) -> (u32, bool) {
    let sum = (u64::from(a) << SHIFT) + u64::from(b);
    (sum as u32, sum >> 32 != 0)
}

/// One bit for each four of `mask`, set if any of them is.
fn quads(mask: u64) -> u64 {
    (0..16).map(|quad| u64::from(mask >> (4 * quad) & 15 != 0) << quad).sum()
}

/// The low bits of `mask`, each repeated `times` times.
fn spread(mask: u64, times: u32) -> u64 {
    (0..64).map(|bit| (mask >> (bit / times) & 1) << bit).sum()
}

fn choose(first: bool, a: u32, b: u32) -> (u32, bool) {
    (if first { a } else { b }, first)
}

fn overflowing((result, overflow): (i32, bool)) -> (u32, bool) {
    (result as u32, overflow)
}

/// The width that the second operand of `s_bfe` gives.
fn field_width(field: u64) -> u32 {
    (field >> 16 & 0x7f) as u32
}

pub(crate) fn function(opcode: Opcode) -> Option<Function> {
    use Function::{BitTest, Flagged, Plain, SaveExec, Select, Tested};
    use Opcode::*;
    Some(match opcode {
        SAddU32 => Flagged(|a, b, _| a.overflowing_add(b)),
        SSubU32 => Flagged(|a, b, _| a.overflowing_sub(b)),
        SAddI32 | SAddkI32 => Flagged(|a, b, _| overflowing((a as i32).overflowing_add(b as i32))),
        SSubI32 => Flagged(|a, b, _| overflowing((a as i32).overflowing_sub(b as i32))),
        SAddcU32 => Flagged(u32::carrying_add),
        SSubbU32 => Flagged(u32::borrowing_sub),
        SMinI32 => Flagged(|a, b, _| choose((a as i32) < b as i32, a, b)),
        SMinU32 => Flagged(|a, b, _| choose(a < b, a, b)),
        SMaxI32 => Flagged(|a, b, _| choose(a as i32 >= b as i32, a, b)),
        SMaxU32 => Flagged(|a, b, _| choose(a >= b, a, b)),
        SLshl1AddU32 => Flagged(shift_and_add::<1>),
        SLshl2AddU32 => Flagged(shift_and_add::<2>),
        SLshl3AddU32 => Flagged(shift_and_add::<3>),
        SLshl4AddU32 => Flagged(shift_and_add::<4>),
        SAddNcU64 => Plain(u64::wrapping_add),
        SSubNcU64 => Plain(u64::wrapping_sub),
        SMulI32 | SMulkI32 | SMulU64 => Plain(u64::wrapping_mul),
        SMulHiU32 => Plain(|a, b| a.wrapping_mul(b) >> 32),
        SMulHiI32 => Plain(|a, b| (signed(a) * signed(b)) as u64 >> 32),
        SAbsdiffI32 => Tested(|a, b| signed(a.wrapping_sub(b)).unsigned_abs()),
        SAbsI32 => Tested(|a, _| signed(a).unsigned_abs()),

        SMovB32 | SMovB64 | SMovkI32 => Plain(|a, _| a),
        SCmovB32 | SCmovB64 | SCmovkI32 | SCselectB32 | SCselectB64 => Select,
        SPackLlB32B16 => Plain(|a, b| a & 0xffff | b << 16),
        SPackLhB32B16 => Plain(|a, b| a & 0xffff | b & 0xffff_0000),
        SPackHlB32B16 => Plain(|a, b| a >> 16 | b << 16),
        SPackHhB32B16 => Plain(|a, b| a >> 16 | b & 0xffff_0000),

        SAndB32 | SAndB64 => Tested(|a, b| a & b),
        SOrB32 | SOrB64 => Tested(|a, b| a | b),
        SXorB32 | SXorB64 => Tested(|a, b| a ^ b),
        SAndn2B32 | SAndn2B64 => Tested(|a, b| a & !b),
        SOrn2B32 | SOrn2B64 => Tested(|a, b| a | !b),
        SNandB32 | SNandB64 => Tested(|a, b| !(a & b)),
        SNorB32 | SNorB64 => Tested(|a, b| !(a | b)),
        SXnorB32 | SXnorB64 => Tested(|a, b| !(a ^ b)),
        SNotB32 | SNotB64 => Tested(|a, _| !a),
        SLshlB32 => Tested(|a, b| a << (b & 31)),
        SLshlB64 => Tested(|a, b| a << (b & 63)),
        SLshrB32 => Tested(|a, b| a >> (b & 31)),
        SLshrB64 => Tested(|a, b| a >> (b & 63)),
        SAshrI32 => Tested(|a, b| (signed(a) >> (b & 31)) as u64),
        SAshrI64 => Tested(|a, b| (a as i64 >> (b & 63)) as u64),
        SBfmB32 => Plain(|a, b| ones(a as u32 & 31) << (b & 31)),
        SBfmB64 => Plain(|a, b| ones(a as u32 & 63) << (b & 63)),
        SBfeU32 => Tested(|a, b| a >> (b & 31) & ones(field_width(b))),
        SBfeU64 => Tested(|a, b| a >> (b & 63) & ones(field_width(b))),
        SBfeI32 => Tested(|a, b| sign_extend(signed(a) >> (b & 31), field_width(b)) as u64),
        SBfeI64 => Tested(|a, b| sign_extend(a as i64 >> (b & 63), field_width(b)) as u64),
        SBrevB32 => Plain(|a, _| a.reverse_bits() >> 32),
        SBrevB64 => Plain(|a, _| a.reverse_bits()),
        SBcnt0I32B32 => Tested(|a, _| (a as u32).count_zeros().into()),
        SBcnt0I32B64 => Tested(|a, _| a.count_zeros().into()),
        SBcnt1I32B32 | SBcnt1I32B64 => Tested(|a, _| a.count_ones().into()),
        SFf1I32B32 | SFf1I32B64 => Plain(|a, _| found(a.trailing_zeros(), 64).into()),
        SFlbitI32B32 => Plain(|a, _| found((a as u32).leading_zeros(), 32).into()),
        SFlbitI32B64 => Plain(|a, _| found(a.leading_zeros(), 64).into()),
        SFlbitI32 => Plain(|a, _| leading_sign_bits(signed(a), 32).into()),
        SFlbitI32I64 => Plain(|a, _| leading_sign_bits(a as i64, 64).into()),
        SSextI32I8 => Plain(|a, _| a as i8 as u64),
        SSextI32I16 => Plain(|a, _| a as i16 as u64),
        SBitset0B32 => Plain(|bit, old| old & !(1 << (bit & 31))),
        SBitset0B64 => Plain(|bit, old| old & !(1 << (bit & 63))),
        SBitset1B32 => Plain(|bit, old| old | 1 << (bit & 31)),
        SBitset1B64 => Plain(|bit, old| old | 1 << (bit & 63)),
        SBitcmp0B32 => BitTest { index_mask: 31, expected: 0 },
        SBitcmp0B64 => BitTest { index_mask: 63, expected: 0 },
        SBitcmp1B32 => BitTest { index_mask: 31, expected: 1 },
        SBitcmp1B64 => BitTest { index_mask: 63, expected: 1 },

        SWqmB32 | SWqmB64 => Tested(|a, _| spread(quads(a), 4)),
        SQuadmaskB32 | SQuadmaskB64 => Tested(|a, _| quads(a)),
        SBitreplicateB64B32 => Plain(|a, _| spread(a, 2)),

        SAndSaveexecB32 | SAndSaveexecB64 => SaveExec(|a, exec| a & exec),
        SOrSaveexecB32 | SOrSaveexecB64 => SaveExec(|a, exec| a | exec),
        SXorSaveexecB32 | SXorSaveexecB64 => SaveExec(|a, exec| a ^ exec),
        SAndn2SaveexecB32 | SAndn2SaveexecB64 => SaveExec(|a, exec| a & !exec),
        SOrn2SaveexecB32 | SOrn2SaveexecB64 => SaveExec(|a, exec| a | !exec),
        SAndn1SaveexecB32 | SAndn1SaveexecB64 => SaveExec(|a, exec| !a & exec),
        _ => return None,
    })
}

/// Whether the opcode extends the sign of a literal to 64 bits.
pub(crate) fn reads_signed_pair(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::SAshrI64 | Opcode::SBfeI64 | Opcode::SFlbitI32I64)
}
