//! Running a kernel on copies of Python's buffers.

use halfwave_hip::Gpu;
use halfwave_machine_code::object::CodeObject;
use halfwave_simulator::check::check;
use halfwave_simulator::{
    Argument, Arguments, Device, Dispatch, Error, Machine, Options, Printed, Program,
};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

pyo3::import_exception!(halfwave._errors, LaunchError);

fn exception(error: &Error, printed: Printed) -> PyErr {
    let kind = match error {
        Error::Load(_) | Error::Launch(_) => "refused",
        Error::Gpu(_) => "device",
        Error::Trap(_) => "trap",
        _ => "fault",
    };
    LaunchError::new_err((error.to_string(), kind, printed.stdout + &printed.stderr))
}

/// The value of an argument.
#[derive(FromPyObject)]
pub enum Value {
    /// The number of a buffer, and an offset into it.
    Pointer(usize, u64),
    Bytes(PyBackedBytes),
    Integer(i128),
    Float(f64),
}

impl Value {
    /// As an argument of `size` bytes, unless it cannot be one.
    fn argument(&self, size: u32, buffers: &[u64]) -> Option<Argument> {
        Some(match (self, size) {
            (&Self::Pointer(buffer, offset), _) => Argument::Pointer(buffers.get(buffer)? + offset),
            (Self::Bytes(bytes), _) => Argument::Bytes(bytes.to_vec()),
            (&Self::Integer(value), 1..=16) => {
                let fits = size == 16 || (-1 << (8 * size - 1)..1 << (8 * size)).contains(&value);
                fits.then(|| Argument::Bytes(value.to_le_bytes()[..size as usize].into()))?
            }
            (&Self::Float(value), 4) => Argument::F32(value as f32),
            (&Self::Float(value), 8) => Argument::F64(value),
            _ => return None,
        })
    }
}

/// What a launch did. A real GPU counts nothing, and its runtime does the printing.
#[pyclass(frozen, get_all, module = "halfwave")]
pub struct Report {
    instructions: u64,
    cycles: u64,
    printed: String,
    warnings: Vec<String>,
}

/// The target id of the GPU that the HIP runtime finds.
#[pyfunction]
pub fn device_target(py: Python<'_>) -> PyResult<String> {
    let target = py.detach(|| Gpu::open().map(|gpu| format!("{:?}", gpu.target)));
    target.map_err(|error| exception(&error, Printed::default()))
}

/// A kernel, its grid and its dynamic LDS.
type Grid = (String, [u32; 3], [u32; 3], u32);

fn run(
    machine: &mut dyn Machine,
    object: &CodeObject,
    (kernel, workgroups, workgroup_size, dynamic_lds): Grid,
    buffers: &[PyBackedBytes],
    values: &[Value],
) -> Result<(Report, Vec<Vec<u8>>), Error> {
    let addresses = buffers.iter().map(|it| machine.allocate(it)).collect::<Result<Vec<_>, _>>()?;
    let declared = object.kernel(&kernel).into_iter().flat_map(|it| &it.kernel.arguments);
    // The dispatch refuses a wrong name or count.
    let sizes =
        declared.filter(|it| it.kind.is_explicit()).map(|it| it.size).chain(std::iter::repeat(8));
    let argument = |(index, (value, size)): (usize, (&Value, u32))| {
        let misfit = || {
            Error::Launch(format!("the value does not fit the {size} bytes of argument {index}"))
        };
        value.argument(size, &addresses).ok_or_else(misfit)
    };
    let arguments =
        values.iter().zip(sizes).enumerate().map(argument).collect::<Result<Vec<_>, _>>()?;
    let arguments = Arguments::Typed(&arguments);
    let stats = machine.dispatch(&Dispatch {
        kernel: &kernel,
        workgroups,
        workgroup_size,
        dynamic_lds,
        arguments,
    })?;
    let printed = machine.take_printed().stdout;
    let read =
        |(buffer, &address): (&PyBackedBytes, _)| Ok(machine.read(address, buffer.len())?.into());
    let results = buffers.iter().zip(&addresses).map(read).collect::<Result<_, Error>>()?;
    let warnings = machine.take_warnings().iter().map(ToString::to_string).collect();
    let (instructions, cycles) = (stats.instructions, stats.cycles.unwrap_or(0));
    Ok((Report { instructions, cycles, printed, warnings }, results))
}

/// Runs a kernel on the simulator with this seed, perturbation and sanitizing, or without them on the GPU.
/// It gives the buffers as they are afterwards.
#[pyfunction]
pub fn launch<'py>(
    py: Python<'py>,
    code_object: &[u8],
    grid: Grid,
    buffers: Vec<PyBackedBytes>,
    values: Vec<Value>,
    simulation: Option<(u64, bool, bool)>,
) -> PyResult<(Report, Vec<Bound<'py, PyBytes>>)> {
    let mut printed = Printed::default();
    let outcome = py.detach(|| {
        let program = Program::load(code_object)?;
        if let Some(finding) = check(program.code_object()).iter().find(|it| !it.beyond_llvm) {
            return Err(Error::Load(finding.to_string()));
        }
        let mut machine: Box<dyn Machine> = match simulation {
            Some((seed, perturb, sanitize)) => Box::new(Device::new(
                &program,
                Options { seed, perturb, sanitize, model_cycles: true, ..Options::default() },
            )),
            None => Box::new(Gpu::open()?.load(code_object)?),
        };
        run(&mut *machine, program.code_object(), grid, &buffers, &values)
            .inspect_err(|_| printed = machine.take_printed())
    });
    let (report, results) = outcome.map_err(|error| exception(&error, printed))?;
    Ok((report, results.iter().map(|bytes| PyBytes::new(py, bytes)).collect()))
}
