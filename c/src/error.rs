//! Errors, as C reads them.

use std::ffi::{CString, c_char};

use halfwave_isa_amdgpu::{Error, ErrorKind};

use crate::c_string;

/// What kind of thing went wrong.
#[repr(C)]
pub enum HalfwaveErrorKind {
    /// The text does not parse.
    Syntax = 1,
    /// The program, or an argument of the call, breaks a rule.
    Invalid,
    /// The program is valid, but halfwave or the target cannot do what it asks.
    Unsupported,
    /// The program is past a documented limit.
    Limit,
    /// A fault in halfwave.
    Internal,
}

/// Why a call failed. Free it with `halfwave_error_free`.
#[repr(C)]
pub struct HalfwaveError {
    /// That of the first error.
    kind: HalfwaveErrorKind,
    /// Its line from 1, or 0 if it has none.
    line: u32,
    /// Its byte within the line from 1, or 0.
    column: u32,
    /// A line for each error, with its place.
    message: *const c_char,
    /// What to do about the first, or an empty text.
    help: *const c_char,
}

impl HalfwaveError {
    pub(crate) fn boxed(error: &Error) -> *mut Self {
        let kind = match error.kind() {
            ErrorKind::Syntax => HalfwaveErrorKind::Syntax,
            ErrorKind::Invalid => HalfwaveErrorKind::Invalid,
            ErrorKind::Unsupported => HalfwaveErrorKind::Unsupported,
            ErrorKind::Limit => HalfwaveErrorKind::Limit,
            _ => HalfwaveErrorKind::Internal,
        };
        Box::into_raw(Box::new(Self {
            kind,
            line: error.location().map_or(0, |place| place.line),
            column: error.location().and_then(|place| place.column).unwrap_or(0),
            message: c_string(error).into_raw(),
            help: c_string(error.help().unwrap_or_default()).into_raw(),
        }))
    }
}

/// Frees an error, or does nothing with null.
///
/// # Safety
/// It must be as halfwave gave it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfwave_error_free(error: Option<Box<HalfwaveError>>) {
    for text in error.iter().flat_map(|error| [error.message, error.help]) {
        drop(unsafe { CString::from_raw(text.cast_mut()) });
    }
}
