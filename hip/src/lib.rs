//! Launches code objects on a real GPU, through the HIP runtime, which is loaded at run time.
//!
//! A [`Module`] is a [`Machine`], as the simulator's `Device` is, so the same code drives either.
//!
//! ```no_run
//! use halfwave_simulator::{Printed, launch::Launch};
//!
//! let gpu = halfwave_hip::Gpu::open()?;
//! println!("compile for {:?}", gpu.target);
//! let mut module = gpu.load(&std::fs::read("kernel.hsaco")?)?;
//! let launch = Launch::read("launch.json".as_ref())?;
//! println!("{}", launch.run_on(&mut module, &mut Printed::default(), |_, _| {})?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![expect(unsafe_code, reason = "it calls a C library")]

mod runtime;

use std::borrow::Cow;
use std::ffi::{CStr, CString};
use std::ptr::null_mut;

use halfwave_machine_code::Target;
use halfwave_machine_code::object::{ArgumentKind, CodeObject};
use halfwave_simulator::{Dispatch, Error, Machine, Stats};
use runtime::{Handle, Properties, Runtime, SUCCESS};

/// The thread's current HIP device: the first that `HIP_VISIBLE_DEVICES` allows, by default.
pub struct Gpu {
    runtime: &'static Runtime,
    /// What AMD calls it.
    pub name: String,
    /// Its processor, and the modes that it is in.
    pub target: Target,
    /// The runtime's own number for its version.
    pub runtime_version: i32,
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into()
}

impl Gpu {
    /// Loads the runtime, and asks it for its device.
    ///
    /// # Errors
    /// If there is no runtime or no GPU, or halfwave does not know its processor.
    pub fn open() -> Result<Self, Error> {
        let runtime = Runtime::get()?;
        let (mut count, mut device, mut runtime_version) = (0, 0, 0);
        let mut properties = Properties::EMPTY;
        // SAFETY: each pointer is to a value of the type that the call fills.
        unsafe {
            if (runtime.device_count)(&mut count).0 != SUCCESS || count == 0 {
                return Err(Error::Gpu("the HIP runtime finds no GPU".into()));
            }
            runtime.check("give its version", (runtime.version)(&mut runtime_version))?;
            runtime.check("name its device", (runtime.current_device)(&mut device))?;
            runtime.check("describe the GPU", (runtime.properties)(&mut properties, device))?;
        }
        let (name, id) = (text(&properties.name), text(&properties.architecture));
        let target =
            id.parse().map_err(|error| Error::Gpu(format!("the GPU is {name}: {error}")))?;
        Ok(Self { runtime, name, target, runtime_version })
    }

    /// Loads a linked code object.
    ///
    /// # Errors
    /// If it is malformed, or the runtime refuses it, as it does one for another processor.
    pub fn load(&self, code_object: &[u8]) -> Result<Module, Error> {
        let object =
            CodeObject::parse(code_object).map_err(|error| Error::Load(error.to_string()))?;
        let (runtime, image, mut handle) = (self.runtime, code_object.to_vec(), null_mut());
        let action = format!("load code for {} on {}", object.target, self.target);
        // SAFETY: the image is a whole ELF file, and lives as long as the module.
        runtime.check(&action, unsafe { (runtime.load)(&mut handle, image.as_ptr().cast()) })?;
        Ok(Module { runtime, handle, object, buffers: Vec::new(), _image: image })
    }
}

/// A code object on a GPU, and the buffers made for it, which are freed with it.
pub struct Module {
    runtime: &'static Runtime,
    handle: Handle,
    object: CodeObject,
    buffers: Vec<Handle>,
    _image: Vec<u8>,
}

impl Machine for Module {
    fn allocate(&mut self, contents: &[u8]) -> Result<u64, Error> {
        let (runtime, len, mut buffer) = (self.runtime, contents.len(), null_mut());
        // SAFETY: the buffer has room for what is copied into it.
        unsafe {
            runtime.check("allocate a buffer", (runtime.allocate)(&mut buffer, len.max(1)))?;
            self.buffers.push(buffer);
            runtime
                .check("fill a buffer", (runtime.upload)(buffer, contents.as_ptr().cast(), len))?;
        }
        Ok(buffer as u64)
    }

    fn dispatch(&mut self, dispatch: &Dispatch<'_>) -> Result<Stats, Error> {
        let mut values = dispatch.argument_bytes(&self.object)?;
        let declared =
            self.object.kernel(dispatch.kernel).into_iter().flat_map(|it| &it.kernel.arguments);
        if declared.into_iter().any(|it| matches!(it.kind, ArgumentKind::DynamicShared { .. })) {
            return Err(Error::Launch("HIP cannot pass a pointer to LDS as an argument".into()));
        }
        let mut pointers: Vec<Handle> =
            values.iter_mut().map(|it| it.as_mut_ptr().cast()).collect();
        let name = CString::new(dispatch.kernel).expect("a symbol has no NUL");
        let Dispatch { workgroups: [x, y, z], workgroup_size: [width, height, depth], .. } =
            *dispatch;
        let (runtime, mut kernel, lds) = (self.runtime, null_mut(), dispatch.dynamic_lds);
        let (stream, arguments, extra) = (null_mut(), pointers.as_mut_ptr(), null_mut());
        // SAFETY: there is a value of the size that the metadata states for each explicit argument.
        unsafe {
            runtime.check(
                "find the kernel",
                (runtime.function)(&mut kernel, self.handle, name.as_ptr()),
            )?;
            let status = (runtime.launch)(
                kernel, x, y, z, width, height, depth, lds, stream, arguments, extra,
            );
            runtime.check("launch the kernel", status)?;
            runtime.check("finish the kernel", (runtime.synchronize)())?;
        }
        Ok(Stats::default())
    }

    fn read(&self, address: u64, len: usize) -> Result<Cow<'_, [u8]>, Error> {
        let mut bytes = vec![0u8; len];
        // SAFETY: `bytes` has room, and the runtime checks the other side.
        let status =
            unsafe { (self.runtime.download)(bytes.as_mut_ptr().cast(), address as Handle, len) };
        self.runtime.check("read a buffer", status).map(|()| bytes.into())
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: these came from the runtime, and no kernel is running.
        unsafe {
            self.buffers.iter().for_each(|&buffer| _ = (self.runtime.free)(buffer));
            _ = (self.runtime.unload)(self.handle);
        }
    }
}
