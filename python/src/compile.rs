//! Compiling, and what it gives.

use halfwave_driver::Request;
use halfwave_isa_amdgpu::{ArgumentKind, Compiled, Error, FunctionInfo, Options, Passes, Target};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

pyo3::import_exception!(halfwave._errors, CompileError);

fn exception(error: Error) -> PyErr {
    let (place, own) = (error.location(), |text: Option<&str>| text.map(str::to_owned));
    CompileError::new_err((
        error.to_string(),
        error.kind().name(),
        place.map(|place| place.line),
        place.and_then(|place| place.column),
        own(error.function()),
        own(error.library()),
        own(error.help()),
    ))
}

#[derive(FromPyObject)]
pub enum Source {
    #[pyo3(annotation = "str")]
    Text(PyBackedStr),
    #[pyo3(annotation = "bytes")]
    Bytes(PyBackedBytes),
}

impl Source {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

/// LLVM IR whose definitions are linked into any number of sources, such as `ocml.bc`.
#[pyclass(frozen, module = "halfwave")]
pub struct Library(halfwave_driver::Library);

#[pymethods]
impl Library {
    #[new]
    #[pyo3(signature = (contents, name = "library"))]
    fn new(py: Python<'_>, contents: Source, name: &str) -> PyResult<Self> {
        let read = || halfwave_driver::guarded(|| halfwave_driver::library(name, contents.bytes()));
        py.detach(read).map(Self).map_err(exception)
    }
}

/// Compiles CLIF, or LLVM IR as text or bitcode. Other threads run meanwhile.
#[pyfunction]
#[pyo3(signature = (
    source, target, *, libraries = Vec::new(), contract = false, cumode = false, dynamic_lds = 0,
    line_table = false, optimize = true,
))]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn compile(
    py: Python<'_>,
    source: Source,
    target: &str,
    libraries: Vec<Py<Library>>,
    contract: bool,
    cumode: bool,
    dynamic_lds: u32,
    line_table: bool,
    optimize: bool,
) -> PyResult<Code> {
    let target = halfwave_driver::target(target).map_err(exception)?.or_cumode(cumode);
    let passes = if optimize { Passes::ALL } else { Passes::NONE };
    let options = Options { dynamic_lds, line_table, passes, ..Options::default() };
    let libraries = &Vec::from_iter(libraries.iter().map(|library| &library.get().0));
    let request = Request { target, options, libraries, contract };
    let compiled = py.detach(|| halfwave_driver::compile(source.bytes(), &request));
    Ok(Code { compiled: compiled.map_err(exception)?, target })
}

/// A compiled module.
#[pyclass(frozen, module = "halfwave")]
pub struct Code {
    compiled: Compiled,
    target: Target,
}

#[pymethods]
impl Code {
    /// The loadable HSA code object.
    #[getter]
    fn code_object(&self) -> &[u8] {
        self.compiled.code_object()
    }

    /// The same code as text for an assembler.
    #[getter]
    fn assembly(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| halfwave_driver::guarded(|| Ok(self.compiled.assembly()))).map_err(exception)
    }

    /// Its kernels, in the module's order.
    #[getter]
    fn kernels(&self) -> Vec<Kernel> {
        self.compiled.functions().iter().filter(|it| it.is_kernel).map(Kernel::new).collect()
    }

    /// What it was compiled for.
    #[getter]
    fn target(&self) -> String {
        self.target.full_name()
    }

    fn __repr__(&self) -> String {
        let names: Vec<_> = self.kernels().into_iter().map(|kernel| kernel.name).collect();
        format!("<halfwave.Code for {}: {names:?}>", self.target())
    }
}

/// What a kernel takes, with all that it calls.
#[pyclass(frozen, get_all, module = "halfwave")]
#[derive(Debug)]
pub struct Kernel {
    name: String,
    arguments: Vec<Argument>,
    argument_bytes: u32,
    sgprs: u32,
    vgprs: u32,
    agprs: u32,
    lds_bytes: u32,
    scratch_bytes: u32,
    occupancy: u32,
    code_bytes: u64,
}

impl Kernel {
    fn new(function: &FunctionInfo) -> Self {
        let arguments = function.arguments.iter().map(|argument| Argument {
            name: argument.name.clone(),
            offset: argument.offset,
            size: argument.size,
            kind: match &argument.kind {
                ArgumentKind::ByValue => "by_value",
                ArgumentKind::GlobalBuffer(_) => "global_buffer",
                ArgumentKind::DynamicShared { .. } => "dynamic_shared_pointer",
                ArgumentKind::Hidden(hidden) => hidden.value_kind(),
                ArgumentKind::Other(kind) => kind,
            }
            .into(),
        });
        let FunctionInfo {
            argument_bytes,
            sgprs,
            vgprs,
            agprs,
            lds_bytes,
            scratch_bytes,
            occupancy,
            code_bytes,
            ..
        } = *function;
        let (name, arguments) = (function.name.clone(), arguments.collect());
        Self {
            name,
            arguments,
            argument_bytes,
            sgprs,
            vgprs,
            agprs,
            lds_bytes,
            scratch_bytes,
            occupancy,
            code_bytes,
        }
    }
}

#[pymethods]
impl Kernel {
    fn __repr__(&self) -> String {
        format!("{self:?}")
    }
}

/// One entry of a kernel's argument segment.
#[pyclass(frozen, get_all, module = "halfwave")]
#[derive(Clone, Debug)]
pub struct Argument {
    name: Option<String>,
    offset: u32,
    size: u32,
    kind: String,
}

#[pymethods]
impl Argument {
    fn __repr__(&self) -> String {
        format!("{self:?}")
    }
}
