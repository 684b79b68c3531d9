//! A compiled module, as C reads it.

use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::OnceLock;

use halfwave_isa_amdgpu::{ArgumentKind, Compiled, FunctionInfo};

use crate::c_string;

/// A compiled module. All that is read from it lives until `halfwave_code_free`.
pub struct HalfwaveCode {
    compiled: Compiled,
    assembly: OnceLock<Option<CString>>,
    kernels: Vec<HalfwaveKernel>,
    /// What the kernels point into.
    _owned: Vec<(CString, Vec<HalfwaveArgument>)>,
}

/// What a kernel takes, with all that it calls.
#[repr(C)]
pub struct HalfwaveKernel {
    /// Its symbol.
    name: *const c_char,
    /// The arguments that the caller gives, in order. The runtime adds the hidden ones.
    arguments: *const HalfwaveArgument,
    /// How many there are.
    argument_count: usize,
    /// The size of the argument segment, with the hidden arguments.
    argument_bytes: u32,
    /// Scalar registers.
    sgprs: u32,
    /// Vector registers.
    vgprs: u32,
    /// Accumulation registers.
    agprs: u32,
    /// The fixed LDS of a workgroup.
    lds_bytes: u32,
    /// The private memory of a work-item.
    scratch_bytes: u32,
    /// How many of its waves fit on a SIMD.
    occupancy: u32,
}

/// Where an argument goes.
#[repr(C)]
pub struct HalfwaveArgument {
    /// Bytes from the start of the argument segment.
    offset: u32,
    /// Its size in bytes.
    size: u32,
    /// Whether it is the address of device memory.
    is_buffer: bool,
}

impl HalfwaveCode {
    pub(crate) fn new(compiled: Compiled) -> Self {
        let functions = || compiled.functions().iter().filter(|function| function.is_kernel);
        let own = |function: &FunctionInfo| {
            let explicit = function.arguments.iter().filter(|it| it.kind.is_explicit());
            let arguments = explicit.map(|it| HalfwaveArgument {
                offset: it.offset,
                size: it.size,
                is_buffer: matches!(it.kind, ArgumentKind::GlobalBuffer(_)),
            });
            (c_string(&function.name), Vec::from_iter(arguments))
        };
        let owned: Vec<_> = functions().map(own).collect();
        let kernels = functions().zip(&owned).map(|(function, (name, arguments))| HalfwaveKernel {
            name: name.as_ptr(),
            arguments: arguments.as_ptr(),
            argument_count: arguments.len(),
            argument_bytes: function.argument_bytes,
            sgprs: function.sgprs,
            vgprs: function.vgprs,
            agprs: function.agprs,
            lds_bytes: function.lds_bytes,
            scratch_bytes: function.scratch_bytes,
            occupancy: function.occupancy,
        });
        Self { kernels: kernels.collect(), compiled, assembly: OnceLock::new(), _owned: owned }
    }
}

/// The loadable code object, whose size goes in `*size`. Neither argument may be null.
#[unsafe(no_mangle)]
pub extern "C" fn halfwave_code_object(code: &HalfwaveCode, size: &mut usize) -> *const u8 {
    *size = code.compiled.code_object().len();
    code.compiled.code_object().as_ptr()
}

/// The same code as text for an assembler, or null after a fault in halfwave.
#[unsafe(no_mangle)]
pub extern "C" fn halfwave_code_assembly(code: &HalfwaveCode) -> *const c_char {
    let print = || halfwave_driver::guarded(|| Ok(c_string(code.compiled.assembly()))).ok();
    code.assembly.get_or_init(print).as_ref().map_or(ptr::null(), |text| text.as_ptr())
}

/// The kernel at `index` in the module's order, or null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn halfwave_code_kernel(
    code: &HalfwaveCode,
    index: usize,
) -> Option<&HalfwaveKernel> {
    code.kernels.get(index)
}

/// Frees a compiled module, or does nothing with null.
#[unsafe(no_mangle)]
pub extern "C" fn halfwave_code_free(code: Option<Box<HalfwaveCode>>) {
    drop(code);
}
