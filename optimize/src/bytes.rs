//! Takes values apart and puts them together by their bytes in memory, and makes plain accesses.
//!
//! A part either lies within one 32-bit word of the whole, or is a run of its words.

use cranelift_codegen::ir::{Inst, InstBuilder, MemFlagsData, Opcode, Type, Value, types};
use halfwave_gpu_ir::{Access, Builder, Facts, FlaggedBuilder, Function, Intrinsic};
use smallvec::SmallVec;

/// The integer, or tuple of words, that has this size, which is a power of two.
pub fn carrier(bytes: u32) -> Type {
    let ty =
        if bytes <= 4 { Type::int_with_byte_size(bytes as u16) } else { types::I32.by(bytes / 4) };
    ty.expect("the size is a small power of two")
}

/// Whether a part of type `ty` can start `offset` bytes into a whole.
pub fn is_part(offset: u32, ty: Type) -> bool {
    offset.is_multiple_of(ty.bytes().min(4))
}

/// The number with these bytes, of which there are at most eight.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn word(builder: &mut Builder, carried: Value, index: u32) -> Value {
    if builder.type_of(carried).is_vector() {
        builder.ins().extractlane(carried, index as u8)
    } else {
        carried
    }
}

/// The `ty` that starts `offset` bytes into `whole`.
pub fn part(builder: &mut Builder, whole: Value, offset: u32, ty: Type) -> Value {
    let size = builder.type_of(whole).bytes();
    if ty.bytes() == size {
        return builder.bitcast(ty, whole);
    }
    let carried = builder.bitcast(carrier(size), whole);
    if ty.bytes() > 4 {
        let words = (0..ty.bytes() / 4).map(|index| word(builder, carried, offset / 4 + index));
        let words: SmallVec<[Value; 8]> = words.collect();
        return join(builder, &words, ty);
    }
    let mut bits = word(builder, carried, offset / 4);
    if !offset.is_multiple_of(4) {
        let amount = builder.constant(types::I32, u64::from(offset % 4 * 8));
        bits = builder.ins().ushr(bits, amount);
    }
    if ty.bytes() < 4 {
        bits = builder.ins().ireduce(carrier(ty.bytes()), bits);
    }
    builder.bitcast(ty, bits)
}

/// The `ty` whose bytes are those of `parts`, lowest first. Each is aligned as [`is_part`] asks.
pub fn join(builder: &mut Builder, parts: &[Value], ty: Type) -> Value {
    if let &[only] = parts {
        return builder.bitcast(ty, only);
    }
    // Equal neighbours pair up, as digits carry in a binary counter, until they are words.
    let mut pieces = SmallVec::<[Value; 8]>::new();
    for &value in parts {
        let size = builder.type_of(value).bytes();
        let mut carried = builder.bitcast(carrier(size), value);
        if size >= 4 {
            pieces.extend((0..size / 4).map(|index| word(builder, carried, index)));
            continue;
        }
        while let Some(&low) = pieces.last()
            && builder.type_of(low) == builder.type_of(carried)
            && builder.type_of(low) != types::I32
        {
            pieces.pop();
            carried = pair(builder, low, carried);
        }
        pieces.push(carried);
    }
    let whole = match *pieces {
        [only] => only,
        _ => {
            let undefined = builder.apply(Intrinsic::Undef, &[], carrier(ty.bytes()));
            (0..)
                .zip(&pieces)
                .fold(undefined, |tuple, (lane, &word)| builder.ins().insertlane(tuple, word, lane))
        }
    };
    builder.bitcast(ty, whole)
}

fn pair(builder: &mut Builder, low: Value, high: Value) -> Value {
    if builder.type_of(low) == types::I16 {
        return builder.ins().iconcat(low, high);
    }
    let [low, high] = [low, high].map(|byte| builder.ins().uextend(types::I16, byte));
    let amount = builder.constant(types::I32, 8);
    let shifted = builder.ins().ishl(high, amount);
    builder.ins().bor(low, shifted)
}

/// Whether `inst` loads or stores a value's bytes as they are: not atomic, resized or big-endian.
#[inline]
pub fn is_plain_access(function: &Function, inst: Inst) -> bool {
    matches!(function.body.dfg.insts[inst].opcode(), Opcode::Load | Opcode::Store)
        && !function.is_big_endian(inst)
}

/// Makes one access with the space and alignment of `access`, and with `facts`.
fn accessing<T>(
    builder: &mut Builder,
    access: &Access,
    facts: Facts,
    make: impl FnOnce(&mut Builder, MemFlagsData) -> T,
) -> T {
    let flags = builder.flags(access.space);
    builder.facts = Facts { align_log2: access.align.trailing_zeros() as u8, ..facts };
    let made = make(builder, if access.readonly { flags.with_readonly() } else { flags });
    builder.facts = Facts::default();
    made
}

/// A plain load of the type, space, address and alignment of `access`.
pub fn load(builder: &mut Builder, access: &Access, facts: Facts) -> Value {
    accessing(builder, access, facts, |b, flags| {
        b.ins().read(access.ty, flags, access.address, access.offset)
    })
}

/// A plain store likewise.
pub fn store(builder: &mut Builder, access: &Access, facts: Facts, value: Value) {
    accessing(builder, access, facts, |b, flags| {
        b.ins().write(flags, value, access.address, access.offset)
    });
}
