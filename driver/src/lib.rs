//! From source in any of halfwave's languages to a code object. The command line and the bindings
//! for C and Python are built on this.
//!
//! ```
//! use halfwave_driver::{Request, compile};
//!
//! let source = "define amdgpu_kernel void @idle() { ret void }";
//! let compiled = compile(source.as_bytes(), &Request::new("gfx942".parse()?))?;
//! assert!(compiled.function("idle").is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod source;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use halfwave_gpu_ir::cranelift_codegen::ir::Opcode;
use halfwave_gpu_ir::{Error, Flags, Intrinsic, Module, Result};
use halfwave_isa_amdgpu::{Compiled, Compiler, Options, Target};
pub use halfwave_llvm_import::Library;
pub use source::{Language, library, read, without_mark};

/// The version, the commit that it was built from, and a hash of the compiler's sources.
pub const BUILD: &str = env!("HALFWAVE_BUILD");

/// What to make of a source.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The GPU.
    pub target: Target,
    /// How to compile.
    pub options: Options,
    /// Where the functions and variables are that the source lacks.
    pub libraries: &'a [&'a Library],
    /// Whether every sum and product counts as marked `contract`.
    pub contract: bool,
}

impl Request<'_> {
    /// The defaults for `target`.
    pub fn new(target: Target) -> Self {
        Self { target, options: Options::default(), libraries: &[], contract: false }
    }
}

thread_local! {
    /// The thread's last compiler, whose tables are worth keeping. A panic drops it.
    static IDLE: Cell<Option<(Compiler, Options)>> = const { Cell::new(None) };
}

/// Compiles CLIF, or LLVM IR as text or bitcode. Any number of threads may call it at once.
///
/// # Errors
/// Those of the importer and the compiler, and an internal one in place of a panic.
pub fn compile(source: &[u8], request: &Request) -> Result<Compiled> {
    let Request { target, options, libraries, contract } = *request;
    guarded(|| {
        let source = without_mark(source);
        let language = Language::of(source);
        let mut module = read(source, language, libraries, target)?;
        if contract {
            allow_contraction(&mut module);
        }
        let idle = IDLE.take().filter(|(idle, own)| (idle.target(), *own) == (target, options));
        let mut compiler = idle.map_or_else(|| Compiler::new(target, options), |idle| idle.0);
        let compiled = language.compile(&mut compiler, module);
        IDLE.set(Some((compiler, options)));
        compiled
    })
}

/// The target that `id` names, such as `gfx942:xnack-`.
///
/// # Errors
/// If there is none. The message lists the processors.
pub fn target(id: &str) -> Result<Target> {
    id.parse().map_err(|error| Error::unsupported(format!("{error}")))
}

/// Runs `job`, and turns a panic into an internal error.
pub fn guarded<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
        let error = Error::internal(format!("halfwave panicked: {}", text.unwrap_or_default()));
        Err(error.with_help(format!("report it, with the input and the build: {BUILD}")))
    })
}

fn allow_contraction(module: &mut Module) {
    use Intrinsic::{Bf16Add, Bf16Mul, Bf16Sub};
    for function in module.functions.values_mut() {
        let layout = &function.body.layout;
        for inst in layout.blocks().flat_map(|block| layout.block_insts(block)) {
            let opcode = function.body.dfg.insts[inst].opcode();
            if matches!(opcode, Opcode::Fadd | Opcode::Fsub | Opcode::Fmul)
                || matches!(function.intrinsic(inst), Some(Bf16Add | Bf16Sub | Bf16Mul))
            {
                function.facts[inst].flags |= Flags::CONTRACT;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use halfwave_gpu_ir::ErrorKind;

    #[test]
    fn a_panic_is_an_internal_error() {
        let error = guarded::<()>(|| panic!("{} went wrong", 1 + 1)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Internal);
        assert_eq!(error.message(), "halfwave panicked: 2 went wrong");
    }

    #[test]
    fn contraction_is_for_the_request_to_allow() {
        let source = "define float @f(float %a, float %b) {
                        %product = fmul float %a, %a
                        %sum = fadd float %product, %b
                        ret float %sum
                      }";
        for contract in [false, true, false] {
            let request = Request { contract, ..Request::new(Target::GFX942) };
            let assembly = compile(source.as_bytes(), &request).unwrap().assembly();
            assert_eq!(assembly.contains("v_fma"), contract, "{assembly}");
        }
    }
}
