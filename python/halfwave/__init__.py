"""An AMDGPU compiler backend and simulator that needs no LLVM."""

from ._errors import CompileError, FallbackWarning, KernelWarning, LaunchError
from ._launch import run, simulate
from ._native import BUILD, Argument, Code, Kernel, Library, Report, compile, device_target

__version__ = BUILD.split()[0]

__all__ = [
    "BUILD",
    "Argument",
    "Code",
    "CompileError",
    "FallbackWarning",
    "Kernel",
    "KernelWarning",
    "LaunchError",
    "Library",
    "Report",
    "compile",
    "device_target",
    "run",
    "simulate",
]
