"""Puts halfwave in the place of LLVM, and of AMD's compiler, in tinygrad's AMD device."""

import re
from typing import Any

from tinygrad.device import Compiled, Compiler, Device
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.support import compiler_llvm

from . import BUILD, CompileError, compile
from ._front_end import fall_back, require_tested

TESTED_VERSION = "0.14.0"

_PATCHED = [(compiler_llvm, "AMDLLVMCompiler"), (AMDLLVMRenderer, "__reduce__"), (Compiled, "_select_renderer")]
_STOCK: dict[str, Any] = {name: getattr(owner, name, None) for owner, name in _PATCHED}


class HalfwaveCompiler(Compiler):
    """Compiles what tinygrad's LLVM renderer prints. LLVM is loaded only for a fallback."""

    def __init__(self, arch: str, fallback: bool) -> None:
        self.arch, self.fallback = arch, fallback
        super().__init__(re.sub(r"\W+", "_", f"halfwave {BUILD} {arch} {fallback}"))

    def compile(self, src: str) -> bytes:
        try:
            return compile(src, self.arch, cumode=True).code_object
        except CompileError as error:
            fall_back(error, self.fallback)
        return bytes(_STOCK["AMDLLVMCompiler"](self.arch).compile(src))


def _renderer(target: Any, fallback: bool) -> AMDLLVMRenderer:  # noqa: ANN401
    """Makes a renderer again in one of tinygrad's worker processes, which start afresh."""
    if compiler_llvm.AMDLLVMCompiler is _STOCK["AMDLLVMCompiler"]:
        enable(fallback, allow_untested=True)
    return AMDLLVMRenderer(target)


def _select_renderer(device: Compiled) -> object:
    """The first renderer that works is taken, unless the user names one."""
    if not device.device.startswith("AMD"):
        return _STOCK["_select_renderer"](device)
    renderers = device.renderers
    device.renderers = sorted(renderers, key=lambda renderer: renderer is not AMDLLVMRenderer)
    try:
        return _STOCK["_select_renderer"](device)
    finally:
        device.renderers = renderers


def _install(parts: dict[str, Any]) -> None:
    for owner, name in _PATCHED:
        setattr(owner, name, parts[name])
    for name in Device._opened_devices:
        Device[name].cached_renderer.clear()


def enable(fallback: bool = True, *, allow_untested: bool = False) -> None:
    """Makes halfwave compile every kernel of tinygrad's AMD device from now on.

    With `fallback`, one that it refuses goes to LLVM with a `FallbackWarning`. Without it, the error is raised.
    """
    require_tested("tinygrad", TESTED_VERSION, allow_untested)
    _install(
        {
            "AMDLLVMCompiler": lambda arch: HalfwaveCompiler(arch, fallback),
            "__reduce__": lambda renderer: (_renderer, (renderer.target, fallback)),
            "_select_renderer": _select_renderer,
        }
    )


def disable() -> None:
    """Gives tinygrad its own compilers again."""
    _install(_STOCK)
