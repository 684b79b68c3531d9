//! The entry points of the HIP runtime, as `hip_runtime_api.h` declares them.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use halfwave_simulator::Error;
use libloading::Library;

/// Where the runtime may be, in the order of trial.
const LIBRARIES: [&str; 6] = [
    "libamdhip64.so",
    "libamdhip64.so.7",
    "libamdhip64.so.6",
    "/opt/rocm/lib/libamdhip64.so",
    "amdhip64_7.dll",
    "amdhip64_6.dll",
];

/// A `hipError_t`.
#[repr(transparent)]
#[must_use]
pub struct Status(pub c_int);

pub const SUCCESS: c_int = 0;

pub type Handle = *mut c_void;

macro_rules! runtime {
    ($($field:ident $symbol:literal ($($parameter:ty),*) -> $result:ty;)*) => {
        pub struct Runtime {
            $(pub $field: unsafe extern "C" fn($($parameter),*) -> $result,)*
            _library: Library,
        }

        impl Runtime {
            fn bind(library: Library) -> Result<Self, String> {
                let lacks = |name| format!("the HIP runtime has no {name}; version 6 or later is needed");
                // SAFETY: each type is the one that the header declares, and the library stays loaded.
                Ok(Self {
                    $($field: *unsafe { library.get($symbol) }.map_err(|_| lacks($symbol))?,)*
                    _library: library,
                })
            }
        }
    };
}

runtime! {
    error_name "hipGetErrorName" (c_int) -> *const c_char;
    version "hipRuntimeGetVersion" (*mut c_int) -> Status;
    device_count "hipGetDeviceCount" (*mut c_int) -> Status;
    current_device "hipGetDevice" (*mut c_int) -> Status;
    properties "hipGetDevicePropertiesR0600" (*mut Properties, c_int) -> Status;
    load "hipModuleLoadData" (*mut Handle, *const c_void) -> Status;
    unload "hipModuleUnload" (Handle) -> Status;
    function "hipModuleGetFunction" (*mut Handle, Handle, *const c_char) -> Status;
    allocate "hipMalloc" (*mut Handle, usize) -> Status;
    free "hipFree" (Handle) -> Status;
    upload "hipMemcpyHtoD" (Handle, *const c_void, usize) -> Status;
    download "hipMemcpyDtoH" (*mut c_void, Handle, usize) -> Status;
    launch "hipModuleLaunchKernel"
        (Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut Handle, *mut Handle) -> Status;
    synchronize "hipDeviceSynchronize" () -> Status;
}

/// The 1,472 bytes of a `hipDeviceProp_tR0600`.
#[repr(C, align(8))]
pub struct Properties {
    pub name: [u8; 256],
    _before: [u8; 904],
    /// The target id, with its features.
    pub architecture: [u8; 256],
    _after: [u8; 56],
}

impl Properties {
    pub const EMPTY: Self =
        Self { name: [0; _], _before: [0; _], architecture: [0; _], _after: [0; _] };
}

impl Runtime {
    /// It is loaded once and never unloaded, as it starts threads of its own.
    pub fn get() -> Result<&'static Self, Error> {
        static RUNTIME: OnceLock<Result<Runtime, String>> = OnceLock::new();
        let load = || {
            // SAFETY: loading the HIP runtime runs only its own initialisers.
            let library = LIBRARIES.iter().find_map(|name| unsafe { Library::new(*name) }.ok());
            Self::bind(library.ok_or_else(|| {
                let name = LIBRARIES[0];
                format!("the HIP runtime ({name}) was not found; install ROCm, or add its folder to the library path")
            })?)
        };
        RUNTIME.get_or_init(load).as_ref().map_err(|cause| Error::Gpu(cause.clone()))
    }

    /// An error that says what could not be done, unless `status` is success.
    pub fn check(&self, action: &str, Status(code): Status) -> Result<(), Error> {
        if code == SUCCESS {
            return Ok(());
        }
        // SAFETY: the runtime has a static name for every code.
        let name = unsafe { CStr::from_ptr((self.error_name)(code)) }.to_string_lossy();
        Err(Error::Gpu(format!("HIP cannot {action}: {name} ({code})")))
    }
}
