//! The words that text has for bitcode's numbers. What each word means is said once, in `parse`.

use super::malformed;
use halfwave_gpu_ir::Result;

/// The attributes that are more than a promise or a hint, or that halfwave makes use of.
pub fn attribute(number: u64) -> &'static str {
    match number {
        1 => "align",
        2 => "alwaysinline",
        3 => "byval",
        5 => "inreg",
        7 => "naked",
        8 => "nest",
        9 => "noalias",
        11 => "nocapture",
        14 => "noinline",
        20 => "readnone",
        21 => "readonly",
        24 => "signext",
        34 => "zeroext",
        37 => "optnone",
        38 => "inalloca",
        46 => "swiftself",
        47 => "swifterror",
        65 => "preallocated",
        69 => "byref",
        75 => "swiftasync",
        92 => "range",
        102 => "captures",
        106 => "denormal_fpenv",
        _ => "",
    }
}

pub fn convention(number: u64) -> &'static str {
    match number {
        0 => "ccc",
        8 => "fastcc",
        9 => "coldcc",
        71 => "ptx_kernel",
        75 => "spir_func",
        76 => "spir_kernel",
        87 => "amdgpu_vs",
        88 => "amdgpu_gs",
        89 => "amdgpu_ps",
        90 => "amdgpu_cs",
        91 => "amdgpu_kernel",
        93 => "amdgpu_hs",
        95 => "amdgpu_ls",
        96 => "amdgpu_es",
        100 => "amdgpu_gfx",
        _ => "cc",
    }
}

pub fn linkage(number: u64) -> Result<&'static str> {
    Ok(match number {
        0 => "external",
        2 => "appending",
        3 => "internal",
        7 => "extern_weak",
        8 => "common",
        9 => "private",
        12 => "available_externally",
        16 => "weak",
        17 => "weak_odr",
        18 => "linkonce",
        19 => "linkonce_odr",
        _ => return Err(malformed("an unknown linkage")),
    })
}

pub fn ordering(number: u64) -> &'static str {
    const WORDS: [&str; 7] =
        ["", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];
    WORDS.get(number as usize).copied().unwrap_or_default()
}

pub fn atomic_operation(number: u64) -> &'static str {
    const ELEMENTWISE: u64 = 1 << 5;
    const WORDS: [&str; 23] = [
        "xchg",
        "add",
        "sub",
        "and",
        "nand",
        "or",
        "xor",
        "max",
        "min",
        "umax",
        "umin",
        "fadd",
        "fsub",
        "fmax",
        "fmin",
        "uinc_wrap",
        "udec_wrap",
        "usub_cond",
        "usub_sat",
        "fmaximum",
        "fminimum",
        "fmaximumnum",
        "fminimumnum",
    ];
    let other = if number & ELEMENTWISE == 0 { "atomicrmw" } else { "elementwise" };
    WORDS.get(number as usize).copied().unwrap_or(other)
}

/// The mode in the two lowest of `bits`.
pub fn denormal_mode(bits: u64) -> &'static str {
    ["ieee", "preservesign", "positivezero", "dynamic"][bits as usize & 3]
}
