//! Immediates that are written as calls, such as `hwreg(HW_REG_MODE, 0, 4)` and `vmcnt(0)`.

use super::scanner::Scanner;
use super::{Parsed, error};
use crate::Opcode::{self, *};
use crate::{Counts, Delay, DelayAlu, HardwareField, HardwareRegister, Message, Target};

/// The name, lowest bit and largest value of each field of `s_waitcnt_depctr`.
const DEPCTR_FIELDS: [(&str, u8, u8); 7] = [
    ("depctr_sa_sdst", 0, 1),
    ("depctr_va_vcc", 1, 1),
    ("depctr_vm_vsrc", 2, 7),
    ("depctr_hold_cnt", 7, 1),
    ("depctr_va_ssrc", 8, 1),
    ("depctr_va_sdst", 9, 7),
    ("depctr_va_vdst", 12, 15),
];

/// The immediate that comes next, if one does, with the opcodes that take it.
pub fn immediate(
    scanner: &mut Scanner<'_>,
    target: Target,
) -> Parsed<Option<(u16, &'static [Opcode])>> {
    let mut ahead = *scanner;
    let Some(name) = ahead.word().filter(|_| ahead.eat("(")) else { return Ok(None) };
    let mut call = |read: fn(&mut Scanner<'_>, Target) -> Parsed<u16>| {
        *scanner = ahead;
        let imm = read(scanner, target)?;
        scanner.expect(")").map(|()| imm)
    };
    Ok(Some(match name {
        "hwreg" => (call(hardware_field)?, &[SGetregB32, SSetregB32, SSetregImm32B32]),
        "sendmsg" => (call(message)?, &[SSendmsg, SSendmsghalt, SSendmsgRtnB32, SSendmsgRtnB64]),
        "gpr_idx" => (call(indexed_operands)?, &[SSetGprIdxOn]),
        _ if name.starts_with("inst") => (delay(scanner)?, &[SDelayAlu]),
        _ if name.starts_with("depctr_") => (depctr(scanner)?, &[SWaitcntDepctr]),
        _ if name.ends_with("cnt") => (waitcnt(scanner, target)?, &[SWaitcnt]),
        _ => return Err(error(scanner.offset(), format!("`{name}(...)` is not supported here"))),
    }))
}

/// What `lookup` makes of the word that comes next.
fn keyword<T>(
    scanner: &mut Scanner<'_>,
    what: &str,
    lookup: impl FnOnce(&str) -> Option<T>,
) -> Parsed<T> {
    let start = *scanner;
    scanner.word().and_then(lookup).ok_or_else(|| start.expected(what))
}

fn name_or_number(
    scanner: &mut Scanner<'_>,
    what: &str,
    most: u8,
    lookup: impl FnOnce(&str) -> Option<u8>,
) -> Parsed<u8> {
    if { *scanner }.word().is_some() {
        keyword(scanner, what, lookup)
    } else {
        scanner.bounded(0, most)
    }
}

fn hardware_field(scanner: &mut Scanner<'_>, target: Target) -> Parsed<u16> {
    // gfx12 has `HW_REG_WAVE_MODE` for `HW_REG_MODE`, and so on.
    let lookup = |name: &str| match HardwareRegister::named(&name.replace("_WAVE_", "_"))? {
        old @ HardwareRegister::HwId => {
            old.number(target).or(HardwareRegister::HwId1.number(target))
        }
        register => register.number(target),
    };
    let register = name_or_number(scanner, "a hardware register of the target", 63, lookup)?;
    let mut field = HardwareField { register, offset: 0, size: 32 };
    if scanner.eat(",") {
        field.offset = scanner.bounded(0, 31)?;
        scanner.expect(",")?;
        field.size = scanner.bounded(1, 32)?;
    }
    Ok(field.encode())
}

fn message(scanner: &mut Scanner<'_>, target: Target) -> Parsed<u16> {
    let lookup = |name: &str| Message::named(name)?.number(target);
    let number = name_or_number(scanner, "a compute message of the target", u8::MAX, lookup)?;
    // Only graphics messages have an operation and a stream.
    while scanner.eat(",") {
        scanner.bounded(0, 0)?;
    }
    Ok(number.into())
}

fn indexed_operands(scanner: &mut Scanner<'_>, _: Target) -> Parsed<u16> {
    let lookup = |word: &str| ["SRC0", "SRC1", "SRC2", "DST"].iter().position(|&name| name == word);
    let mut operands = 0;
    while !{ *scanner }.eat(")") {
        operands |= 1 << keyword(scanner, "SRC0, SRC1, SRC2 or DST", lookup)?;
        scanner.eat(",");
    }
    Ok(operands)
}

/// Reads `name(...)` up to the end of the statement, with `read` for what is in the parentheses.
/// That gives `None` for a name that it does not know.
fn fields(
    scanner: &mut Scanner<'_>,
    mut read: impl FnMut(&str, &mut Scanner<'_>) -> Option<Parsed>,
) -> Parsed {
    while !scanner.is_at_end() {
        let offset = scanner.offset();
        let name = scanner.word().ok_or_else(|| scanner.expected("a name"))?;
        scanner.expect("(")?;
        read(name, scanner)
            .ok_or_else(|| error(offset, format!("the instruction has no `{name}`")))??;
        scanner.expect(")")?;
        let _separated = scanner.eat("&") || scanner.eat("|") || scanner.eat(",");
    }
    Ok(())
}

fn waitcnt(scanner: &mut Scanner<'_>, target: Target) -> Parsed<u16> {
    let counters =
        target.processor.counters.all.iter().filter(|counter| counter.opcode == SWaitcnt);
    let mut counts: Vec<_> = counters.map(|counter| (counter, Counts::ANY)).collect();
    fields(scanner, |name, scanner| {
        let (counter, count) = counts.iter_mut().find(|(counter, _)| counter.name == name)?;
        let limit = counter.limit();
        Some(
            scanner
                .bounded(0, limit)
                .map(|most| *count = if most == limit { Counts::ANY } else { most }),
        )
    })?;
    Ok(counts.into_iter().map(|(counter, count)| counter.encode(count)).sum())
}

fn depctr(scanner: &mut Scanner<'_>) -> Parsed<u16> {
    let mut imm = DEPCTR_FIELDS.iter().map(|&(_, low, most)| u16::from(most) << low).sum::<u16>();
    fields(scanner, |name, scanner| {
        let &(_, low, most) = DEPCTR_FIELDS.iter().find(|field| field.0 == name)?;
        Some(scanner.bounded(0, most).map(|count| imm &= !(u16::from(most ^ count) << low)))
    })?;
    Ok(imm)
}

fn delay(scanner: &mut Scanner<'_>) -> Parsed<u16> {
    let dependence =
        |word: &str| (0..16).filter_map(Delay::from_code).find(|delay| delay.to_string() == word);
    let skip = |word: &str| match word {
        "SAME" => Some(0),
        "NEXT" => Some(1),
        _ => (2..=DelayAlu::MAX_SKIP).find(|skip| word == format!("SKIP_{}", skip - 1)),
    };
    let mut delay = DelayAlu::default();
    fields(scanner, |name, scanner| {
        Some(match name {
            "instid0" => {
                keyword(scanner, "a dependence", dependence).map(|first| delay.first = first)
            }
            "instid1" => {
                keyword(scanner, "a dependence", dependence).map(|second| delay.second = second)
            }
            "instskip" => keyword(scanner, "a distance", skip).map(|skip| delay.skip = skip),
            _ => return None,
        })
    })?;
    Ok(delay.encode())
}

/// The offset of `ds_swizzle_b32`, from what follows `swizzle(`.
pub fn swizzle(scanner: &mut Scanner<'_>) -> Parsed<u16> {
    const QUAD_MODE: u16 = 0x8000;
    const LANE: u16 = 31;
    let masks = |and: u16, or: u16, xor: u16| and | or << 5 | xor << 10;
    let number = |scanner: &mut Scanner<'_>, most: u16| {
        scanner.expect(",")?;
        scanner.bounded(0, most as u8).map(u16::from)
    };
    let group = |scanner: &mut Scanner<'_>, most| {
        let wrong = scanner.expected("a group size that is a power of two");
        Some(number(scanner, most)?).filter(|size| size.is_power_of_two()).ok_or(wrong)
    };
    let start = *scanner;
    let offset = match scanner.word() {
        Some("QUAD_PERM") => (0..4)
            .try_fold(QUAD_MODE, |offset, lane| Ok(offset | number(scanner, 3)? << (2 * lane)))?,
        Some("SWAP") => masks(LANE, 0, group(scanner, 16)?),
        Some("REVERSE") => masks(LANE, 0, group(scanner, 32)? - 1),
        Some("BROADCAST") => {
            let size = group(scanner, 32)?;
            masks(32 - size, number(scanner, size - 1)?, 0)
        }
        Some("BITMASK_PERM") => {
            scanner.expect(",")?;
            scanner.expect("\"")?;
            let mut offset = 0;
            for _ in 0..5 {
                let rules =
                    [("0", 0), ("1", masks(0, 1, 0)), ("p", masks(1, 0, 0)), ("i", masks(1, 0, 1))];
                let rule = rules.into_iter().find(|(letter, _)| scanner.eat(letter));
                offset = offset << 1 | rule.ok_or_else(|| scanner.expected("0, 1, p or i"))?.1;
            }
            scanner.expect("\"").map(|()| offset)?
        }
        _ => return Err(start.expected("a swizzle mode")),
    };
    scanner.expect(")").map(|()| offset)
}
