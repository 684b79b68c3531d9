//! halfwave's C interface. `include/halfwave.h` is generated from this.

#![expect(unsafe_code, reason = "it is called from C")]

#[cfg(panic = "abort")]
compile_error!("a fault must come back as an error, so this library needs `panic = \"unwind\"`");

mod code;
mod error;

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::LazyLock;
use std::{ptr, slice};

use code::HalfwaveCode;
use error::HalfwaveError;
use halfwave_driver::{Library, Request};
use halfwave_isa_amdgpu::{Error, Options, Passes, Result};

/// LLVM IR whose definitions are linked into any number of sources, such as `ocml.bc`.
pub struct HalfwaveLibrary(Library);

/// How to compile. All zeros are the defaults.
#[repr(C)]
pub struct HalfwaveOptions {
    /// Where the functions and variables are that the source lacks.
    libraries: *const *const HalfwaveLibrary,
    /// How many there are.
    library_count: usize,
    /// The LDS bytes that launches will add, which decide how many registers cost no occupancy.
    dynamic_lds: u32,
    /// Lets every sum and product fuse, as if marked `contract`.
    contract: bool,
    /// Adds a line table.
    line_table: bool,
    /// Switches off every optimisation pass.
    no_optimize: bool,
}

/// A text for C. Names have no NUL, but a message may quote one.
fn c_string(text: impl ToString) -> CString {
    CString::new(text.to_string().replace('\0', "\\0")).expect("no NUL is left")
}

unsafe fn text<'a>(text: *const c_char, what: &str) -> Result<&'a str> {
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str().ok());
    text.flatten().ok_or_else(|| Error::invalid(format!("{what} is null, or not UTF-8")))
}

unsafe fn items<'a, T>(first: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(Error::invalid(format!("{what} is null"))),
        _ => Ok(unsafe { slice::from_raw_parts(first, count) }),
    }
}

/// What `job` makes, or else null with the error in `*error`.
fn answer<T>(
    error: Option<&mut *mut HalfwaveError>,
    job: impl FnOnce() -> Result<T>,
) -> Option<Box<T>> {
    let outcome = halfwave_driver::guarded(job);
    if let Some(error) = error {
        *error = outcome.as_ref().err().map_or(ptr::null_mut(), HalfwaveError::boxed);
    }
    outcome.ok().map(Box::new)
}

/// The version and the build, for reports and for the keys of caches.
#[unsafe(no_mangle)]
pub extern "C" fn halfwave_version() -> *const c_char {
    static BUILD: LazyLock<CString> = LazyLock::new(|| c_string(halfwave_driver::BUILD));
    BUILD.as_ptr()
}

/// Compiles `size` bytes of CLIF, or of LLVM IR as text or bitcode, for a target such as "gfx942".
///
/// On failure it gives null, and sets `*error`. `options` and `error` may be null.
///
/// # Safety
/// Each pointer must be null, or valid for its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfwave_compile(
    source: *const c_void,
    size: usize,
    target: *const c_char,
    options: Option<&HalfwaveOptions>,
    error: Option<&mut *mut HalfwaveError>,
) -> Option<Box<HalfwaveCode>> {
    answer(error, || {
        let source = unsafe { items(source.cast(), size, "the source") }?;
        let mut request =
            Request::new(halfwave_driver::target(unsafe { text(target, "the target") }?)?);
        let mut libraries = Vec::new();
        if let Some(&HalfwaveOptions {
            dynamic_lds,
            contract,
            line_table,
            no_optimize,
            libraries: first,
            library_count,
        }) = options
        {
            let passes = if no_optimize { Passes::NONE } else { Passes::ALL };
            request.options = Options { dynamic_lds, line_table, passes, ..request.options };
            request.contract = contract;
            for library in unsafe { items(first, library_count, "the list of libraries") }? {
                libraries.push(&unsafe { items(*library, 1, "a library") }?[0].0);
            }
        }
        halfwave_driver::compile(source, &Request { libraries: &libraries, ..request })
            .map(HalfwaveCode::new)
    })
}

/// Reads `size` bytes of LLVM IR as a library, for which `name` stands in errors. It keeps a copy.
///
/// On failure it gives null, and sets `*error` unless that is null.
///
/// # Safety
/// Each pointer must be null, or valid for its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfwave_library_new(
    name: *const c_char,
    contents: *const c_void,
    size: usize,
    error: Option<&mut *mut HalfwaveError>,
) -> Option<Box<HalfwaveLibrary>> {
    answer(error, || {
        let (name, contents) =
            unsafe { (text(name, "the name")?, items(contents.cast(), size, "the library")?) };
        halfwave_driver::library(name, contents).map(HalfwaveLibrary)
    })
}

/// Frees a library, or does nothing with null.
#[unsafe(no_mangle)]
pub extern "C" fn halfwave_library_free(library: Option<Box<HalfwaveLibrary>>) {
    drop(library);
}
