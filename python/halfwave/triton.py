"""Puts halfwave in the place of LLVM's code generator, assembler and linker in Triton's AMD backend."""

from typing import Any

from triton import knobs
from triton.backends.amd.compiler import HIPBackend

from . import BUILD, CompileError, compile
from ._front_end import fall_back, require_tested

TESTED_VERSION = "3.9.0"

_STOCK = {name: vars(HIPBackend).get(name) for name in ("make_amdgcn", "make_hsaco", "hash")}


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
    llvm_assembly, llvm_code_object, llvm_hash = HIPBackend.make_amdgcn, HIPBackend.make_hsaco, HIPBackend.hash

    def make_amdgcn(source: str, metadata: dict[str, Any], options: object) -> str:
        try:
            return _assembly(source, metadata, options)
        except CompileError as error:
            fall_back(error, fallback)
        return str(llvm_assembly(source, metadata, options))

    def make_hsaco(assembly: str, metadata: dict[str, Any], options: object) -> bytes:
        # It is plain text after a fallback, or if the user has overridden the stage.
        if isinstance(assembly, _Assembly):
            return assembly.code_object
        return bytes(llvm_code_object(assembly, metadata, options))

    HIPBackend.make_amdgcn = staticmethod(make_amdgcn)
    HIPBackend.make_hsaco = staticmethod(make_hsaco)
    HIPBackend.hash = lambda backend: f"{llvm_hash(backend)}-halfwave {BUILD}-{fallback}"


def disable() -> None:
    """Gives Triton its own backend again."""
    for name, stock in _STOCK.items():
        setattr(HIPBackend, name, stock)
