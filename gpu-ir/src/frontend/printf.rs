//! `printf`, as records in the buffer that HIP's runtime prints after a dispatch.
//!
//! The layout is that of `rocprintf.cpp` in ROCm's clr, and of LLVM's `AMDGPUEmitPrintf`.

use super::notes::{Topic, write_text};
use super::{ControlBuilder, FactsBuilder, GpuBuilder};
use crate::{AddressSpace, Flags, Intrinsic, Ordering, Scope};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F16, F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::FunctionBuilder;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Where the buffer's address is among the hidden arguments.
const HIDDEN_ARGUMENT: i32 = 72;
/// The buffer starts with the bytes used and the bytes there are, a word each.
const HEADER_BYTES: i32 = 8;
/// In a record's first word, below its size: a hash stands for the format.
const HASHED: i32 = 2;

pub(super) fn printf(b: &mut FunctionBuilder, format: &str, arguments: &[Value]) {
    b.with_facts(Flags::NONE, |b| match promote(b, format, arguments) {
        Ok((format, arguments)) => append_record(b, &format, &arguments),
        Err(cause) => b.refuse(&format!("the `printf` format {format:?} {cause}")),
    });
}

/// The arguments widened to 64 bits, and the format with the lengths that their types need.
fn promote(
    b: &mut FunctionBuilder,
    format: &str,
    arguments: &[Value],
) -> Result<(String, Vec<Value>), String> {
    let (mut rest, mut written, mut promoted) = (format, String::new(), Vec::new());
    while let Some((text, after)) = rest.split_once('%') {
        let (options, after) = after.split_at(after.len() - skip(after, "-+ #.0123456789").len());
        let mut after = skip(after, "hlz").chars();
        let conversion = after.next().ok_or("ends within a conversion")?;
        let mut length = "";
        if conversion != '%' {
            let argument = arguments.get(promoted.len());
            let &argument = argument.ok_or("has more conversions than there are arguments")?;
            let ty = b.type_of(argument);
            let is_float = "aAeEfFgG".contains(conversion);
            let is_integer = "diuoxX".contains(conversion);
            length = if is_integer && ty == I64 { "ll" } else { "" };
            promoted.push(match (ty, conversion) {
                (F64, _) if is_float => argument,
                (F16 | F32, _) if is_float => b.ins().fpromote(F64, argument),
                (I16, _) if is_float => b.apply(Intrinsic::Bf16ToFloat, &[argument], F64),
                (I64, _) if is_integer || conversion == 'p' => argument,
                (I8 | I16 | I32, 'd' | 'i') => b.ins().sextend(I64, argument),
                (I8 | I16 | I32, _) if is_integer || "cp".contains(conversion) => {
                    b.ins().uextend(I64, argument)
                }
                _ => return Err(format!("cannot print an {ty} with `%{conversion}`")),
            });
        }
        written += &format!("{text}%{options}{length}{conversion}");
        rest = after.as_str();
    }
    if promoted.len() < arguments.len() {
        return Err("has fewer conversions than there are arguments".into());
    }
    Ok((written + rest, promoted))
}

fn skip<'a>(text: &'a str, characters: &str) -> &'a str {
    text.trim_start_matches(|character| characters.contains(character))
}

fn append_record(b: &mut FunctionBuilder, format: &str, arguments: &[Value]) {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(format);
    let hidden = b.call_intrinsic(Intrinsic::HiddenArguments, &[], &[I64]);
    write_text(b.func, hidden, Topic::PrintfFormat, &format!("0:0:{hash:x},{format}"));
    let (hidden, constant) = (b.inst_results(hidden)[0], b.aligned_in(AddressSpace::Constant));
    let buffer = b.ins().load(I64, constant, hidden, HIDDEN_ARGUMENT);

    let bytes = 4 + 8 * (1 + arguments.len() as i32);
    let (offset, fits) = reserve(b, buffer, bytes);
    b.if_then(fits, |b| {
        let (record, flags) =
            (b.element_address(I8, buffer, offset), AddressSpace::Global.flags(b.func));
        let head = b.ins().iconst(I32, i64::from(bytes << 2 | HASHED));
        let hash = b.ins().iconst(I64, hash.cast_signed());
        b.ins().store(flags, head, record, HEADER_BYTES);
        for (&field, index) in [hash].iter().chain(arguments).zip(0..) {
            b.ins().store(flags, field, record, HEADER_BYTES + 4 + 8 * index);
        }
    });
}

/// Takes so many bytes of the buffer, and gives their offset and whether there was room.
fn reserve(b: &mut FunctionBuilder, buffer: Value, bytes: i32) -> (Value, Value) {
    let global = b.aligned_in(AddressSpace::Global);
    let size = b.ins().load(I32, global, buffer, 4);
    let room = b.ins().iadd_imm_s(size, -i64::from(HEADER_BYTES + bytes));
    let fits =
        |b: &mut FunctionBuilder, used| b.ins().icmp(IntCC::SignedLessThanOrEqual, used, room);
    let codes = [AddressSpace::Global as i64, Ordering::Relaxed as i64, Scope::Agent as i64];
    let codes = codes.map(|code| b.ins().iconst(I32, code));
    let used = b.apply(Intrinsic::AtomicLoad, &[&[buffer], &codes[..]].concat(), I32);
    let tries = fits(b, used);
    let attempt = |b: &mut FunctionBuilder, [used, _]: [Value; 2]| {
        let end = b.ins().iadd_imm_u(used, i64::from(bytes));
        let found = b.apply(Intrinsic::AtomicCas, &[[buffer, used, end], codes].concat(), I32);
        let (lost, has_room) = (b.ins().icmp(IntCC::NotEqual, found, used), fits(b, found));
        [found, b.ins().band(lost, has_room)]
    };
    let [offset, _] = b.while_loop([used, tries], |_, [_, tries]| tries, attempt);
    (offset, fits(b, offset))
}
