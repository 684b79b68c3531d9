//! A stand-in for the HIP runtime, which runs kernels on the simulator.
//!
//! `STAND_IN_GPU` is the target id of its one device; without it there is none. `STAND_IN_SEED`
//! perturbs it, and `STAND_IN_FAULT` makes it flip a bit in all that is read back.

#![expect(unsafe_code, reason = "it is a C library")]

use std::collections::BTreeMap;
use std::env::var;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::Mutex;
use std::{ptr, slice};

use halfwave_simulator::{Argument, Arguments, Device, Dispatch, Options, Program};

const SUCCESS: c_int = 0;
const NO_DEVICE: c_int = 100;
const NO_BINARY_FOR_GPU: c_int = 209;
const LAUNCH_FAILURE: c_int = 719;
/// Where `gcnArchName` is in `hipDeviceProp_tR0600`.
const ARCHITECTURE: usize = 1160;

/// The buffers, by their addresses.
static MEMORY: Mutex<BTreeMap<u64, Vec<u8>>> = Mutex::new(BTreeMap::new());

struct Function {
    program: *const Program,
    name: String,
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(code: c_int) -> *const c_char {
    if code == NO_BINARY_FOR_GPU { c"hipErrorNoBinaryForGpu" } else { c"hipErrorLaunchFailure" }
        .as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipRuntimeGetVersion(version: &mut c_int) -> c_int {
    *version = 60_000_000;
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceCount(count: &mut c_int) -> c_int {
    *count = var("STAND_IN_GPU").is_ok().into();
    if *count == 0 { NO_DEVICE } else { SUCCESS }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevice(device: &mut c_int) -> c_int {
    *device = 0;
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevicePropertiesR0600(properties: &mut [u8; 1472], _device: c_int) -> c_int {
    properties.fill(0);
    for (offset, text) in [(0, "Stand-in"), (ARCHITECTURE, &var("STAND_IN_GPU").unwrap())] {
        properties[offset..][..text.len()].copy_from_slice(text.as_bytes());
    }
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleLoadData(module: &mut *mut Program, image: *const u8) -> c_int {
    // The section headers, of 64 bytes each, end the file.
    let image = unsafe {
        let headers = image.add(40).cast::<u64>().read_unaligned() as usize;
        let count = usize::from(image.add(60).cast::<u16>().read_unaligned());
        slice::from_raw_parts(image, headers + 64 * count)
    };
    let program = Program::load(image).unwrap();
    if !var("STAND_IN_GPU").unwrap().starts_with(program.target().processor.name) {
        return NO_BINARY_FOR_GPU;
    }
    *module = Box::into_raw(Box::new(program));
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleUnload(_module: Box<Program>) -> c_int {
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleGetFunction(
    function: &mut *mut Function,
    program: *const Program,
    name: *const c_char,
) -> c_int {
    let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap().to_owned();
    *function = Box::into_raw(Box::new(Function { program, name }));
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hipMalloc(address: &mut u64, len: usize) -> c_int {
    let mut memory = MEMORY.lock().unwrap();
    *address = memory.last_key_value().map_or(0, |(last, _)| *last) + (1 << 32);
    memory.insert(*address, vec![0xcd; len]);
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hipFree(address: u64) -> c_int {
    MEMORY.lock().unwrap().remove(&address).unwrap();
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipMemcpyHtoD(address: u64, from: *const u8, len: usize) -> c_int {
    let mut memory = MEMORY.lock().unwrap();
    unsafe { ptr::copy(from, memory.get_mut(&address).unwrap()[..len].as_mut_ptr(), len) };
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipMemcpyDtoH(to: *mut u8, address: u64, len: usize) -> c_int {
    let to = unsafe { slice::from_raw_parts_mut(to, len) };
    to.copy_from_slice(&MEMORY.lock().unwrap()[&address][..len]);
    to.iter_mut().take(var("STAND_IN_FAULT").is_ok().into()).for_each(|byte| *byte ^= 1);
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleLaunchKernel(
    function: &Function,
    x: c_uint,
    y: c_uint,
    z: c_uint,
    width: c_uint,
    height: c_uint,
    depth: c_uint,
    dynamic_lds: c_uint,
    _stream: usize,
    values: *const *const u8,
    _extra: usize,
) -> c_int {
    let (program, mut memory) = (unsafe { &*function.program }, MEMORY.lock().unwrap());
    let seed = var("STAND_IN_SEED").ok().map(|seed| seed.parse().unwrap());
    let options =
        Options { seed: seed.unwrap_or(0), perturb: seed.is_some(), ..Options::default() };
    let mut device = Device::new(program, options);
    let copies: BTreeMap<_, _> =
        memory.iter().map(|(&at, bytes)| (at, device.allocate(bytes))).collect();
    let declared = &program.code_object().kernel(&function.name).unwrap().kernel.arguments;
    let explicit = declared.iter().filter(|it| it.kind.is_explicit()).enumerate();
    let arguments: Vec<_> = explicit
        .map(|(index, argument)| {
            let bytes =
                unsafe { slice::from_raw_parts(*values.add(index), argument.size as usize) };
            // An argument of any kind may hold an address.
            let address = bytes.try_into().map_or(0, u64::from_le_bytes);
            match copies.range(address >> 32 << 32..=address).next() {
                Some((start, copy)) => Argument::Pointer(copy + address - start),
                None => Argument::Bytes(bytes.into()),
            }
        })
        .collect();
    let outcome = device.dispatch(&Dispatch {
        kernel: &function.name,
        workgroups: [x, y, z],
        workgroup_size: [width, height, depth],
        dynamic_lds,
        arguments: Arguments::Typed(&arguments),
    });
    for (address, bytes) in memory.iter_mut() {
        *bytes = device.read(copies[address], bytes.len()).unwrap().into();
    }
    outcome.map_or(LAUNCH_FAILURE, |_| SUCCESS)
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceSynchronize() -> c_int {
    SUCCESS
}
