//! The words that text has for bitcode's numbers. What each word means is said once, in `parse`.

use super::malformed;
use halfwave_gpu_ir::Result;

/// A newer attribute has no word, and is skipped as one that text does not know is.
pub fn attribute(number: u64) -> &'static str {
    #[rustfmt::skip]
    static WORDS: [&str; 107] = [
        "", "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest",
        "noalias", "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline",
        "nonlazybind", "noredzone", "noreturn", "nounwind", "optsize", "readnone", "readonly",
        "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong", "sret",
        "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
        "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable",
        "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself",
        "swifterror", "norecurse", "inaccessiblememonly", "inaccessiblemem_or_argmemonly",
        "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress", "nocf_check",
        "optforfuzzing", "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn",
        "nofree", "nosync", "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid",
        "noundef", "byref", "mustprogress", "nocallback", "hot", "noprofile", "vscale_range",
        "swiftasync", "nosanitize_coverage", "elementtype", "disable_sanitizer_instrumentation",
        "nosanitize_bounds", "allocalign", "allocptr", "allockind", "presplitcoroutine",
        "fn_ret_thunk_extern", "skipprofile", "memory", "nofpclass", "optdebug", "writable",
        "coro_only_destroy_when_complete", "dead_on_unwind", "range",
        "sanitize_numerical_stability", "initializes", "hybrid_patchable", "sanitize_realtime",
        "sanitize_realtime_blocking", "coro_elide_safe", "noext", "nodivergencesource",
        "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
        "nocreateundeforpoison", "denormal_fpenv",
    ];
    WORDS.get(number as usize).copied().unwrap_or_default()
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
    #[rustfmt::skip]
    const WORDS: [&str; 23] = [
        "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd",
        "fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum",
        "fminimum", "fmaximumnum", "fminimumnum",
    ];
    let other = if number & ELEMENTWISE == 0 { "atomicrmw" } else { "elementwise" };
    WORDS.get(number as usize).copied().unwrap_or(other)
}

/// The mode in the two lowest of `bits`.
pub fn denormal_mode(bits: u64) -> &'static str {
    ["ieee", "preservesign", "positivezero", "dynamic"][bits as usize & 3]
}
