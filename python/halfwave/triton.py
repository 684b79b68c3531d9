"""Puts halfwave in the place of LLVM's optimiser, code generator, assembler and linker in Triton's AMD backend."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

from triton import knobs
from triton.backends.amd import compiler
from triton.backends.amd.compiler import HIPBackend

from . import BUILD, CompileError, compile
from ._front_end import fall_back, require_tested

TESTED_VERSION = "3.9.0"

_STOCK = {name: vars(HIPBackend).get(name) for name in ("make_llir", "make_amdgcn", "make_hsaco", "hash")}
_LLVM = compiler.llvm

# While a thread makes IR for halfwave, the runs of LLVM's optimiser that it has put off.
_postponed: ContextVar[list[Callable[[], str]] | None] = ContextVar("postponed", default=None)


class _PostponingLlvm:
    """LLVM as the AMD backend sees it. The other backends keep the real one."""

    def __getattr__(self, name: str) -> object:
        return getattr(_LLVM, name)

    def optimize_module(self, *arguments: object, **options: object) -> None:
        postponed = _postponed.get()
        if postponed is None:
            _LLVM.optimize_module(*arguments, **options)
        else:
            postponed.append(partial(_optimize_late, *arguments, **options))


def _optimize_late(module: Any, *arguments: object, **options: object) -> str:  # noqa: ANN401
    _LLVM.optimize_module(module, *arguments, **options)
    # Triton distrusts these inferences on gfx12, but has already had its turn to remove them.
    for function in module.get_functions():
        for axis in "xyz":
            function.remove_fn_attr(f"amdgpu-no-workgroup-id-{axis}")
    return str(module)


class _Unoptimized(str):
    """LLVM IR that can still be optimised, should LLVM have to compile it."""

    optimize: Callable[[], str]


def _is_supported(processor: str) -> bool:
    try:
        compile("define amdgpu_kernel void @empty() { ret void }", processor)
    except CompileError:
        return False
    return True


class _Assembly(str):
    """Triton hands one stage's text to the next, and this takes the code object along."""

    code_object: bytes


def _assembly(source: str, metadata: dict[str, Any], options: Any) -> _Assembly:  # noqa: ANN401
    if knobs.compilation.enable_asan:
        raise CompileError("the address sanitizer is a pass of LLVM", "unsupported")
    code = compile(
        source,
        options.arch,
        contract=options.enable_fp_fusion,
        cumode=options.wgp_cu_mode == "cu",
        dynamic_lds=metadata.get("shared") or 0,
        line_table=not knobs.compilation.disable_line_info,
    )
    [kernel] = code.kernels
    metadata["name"] = kernel.name
    assembly = _Assembly(code.assembly)
    assembly.code_object = code.code_object
    if knobs.amd.dump_amdgcn:
        print(assembly)
    return assembly


def enable(fallback: bool = True, *, allow_untested: bool = False) -> None:
    """Makes halfwave compile every Triton kernel for an AMD GPU from now on.

    With `fallback`, one that it refuses goes to LLVM with a `FallbackWarning`. Without it, the error is raised.
    """
    require_tested("triton", TESTED_VERSION, allow_untested)
    disable()
    llvm_ir, llvm_assembly = HIPBackend.make_llir, HIPBackend.make_amdgcn
    llvm_code_object, llvm_hash = HIPBackend.make_hsaco, HIPBackend.hash

    def make_llir(source: object, metadata: dict[str, Any], options: Any) -> str:  # noqa: ANN401
        if knobs.compilation.enable_asan or not _is_supported(options.arch):
            return str(llvm_ir(source, metadata, options))
        postponed: list[Callable[[], str]] = []
        token = _postponed.set(postponed)
        try:
            text = _Unoptimized(llvm_ir(source, metadata, options))
        finally:
            _postponed.reset(token)
        [text.optimize] = postponed
        return text

    def make_amdgcn(source: str, metadata: dict[str, Any], options: object) -> str:
        try:
            return _assembly(source, metadata, options)
        except CompileError as error:
            fall_back(error, fallback)
        optimized = source.optimize() if isinstance(source, _Unoptimized) else source
        return str(llvm_assembly(optimized, metadata, options))

    def make_hsaco(assembly: str, metadata: dict[str, Any], options: object) -> bytes:
        # It is plain text after a fallback, or if the user has overridden the stage.
        if isinstance(assembly, _Assembly):
            return assembly.code_object
        return bytes(llvm_code_object(assembly, metadata, options))

    compiler.llvm = _PostponingLlvm()
    HIPBackend.make_llir = staticmethod(make_llir)
    HIPBackend.make_amdgcn = staticmethod(make_amdgcn)
    HIPBackend.make_hsaco = staticmethod(make_hsaco)
    HIPBackend.hash = lambda backend: f"{llvm_hash(backend)}-halfwave {BUILD}-{fallback}"


def disable() -> None:
    """Gives Triton its own backend again."""
    compiler.llvm = _LLVM
    for name, stock in _STOCK.items():
        setattr(HIPBackend, name, stock)
