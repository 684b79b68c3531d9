"""What the adapters of Triton and tinygrad have in common."""

import warnings
from importlib import metadata

from ._errors import CompileError, FallbackWarning


def require_tested(package: str, tested: str, allow_untested: bool) -> None:
    """The adapters replace private parts of a front end, which any release may change."""
    try:
        found = metadata.version(package)
    except metadata.PackageNotFoundError:
        found = "a source tree"
    if found.split(".")[:2] != tested.split(".")[:2] and not allow_untested:
        raise RuntimeError(
            f"halfwave is tested with {package} {tested}, and this is {found}. "
            f"Install {package}=={tested}, or call enable(allow_untested=True) to try this one."
        )


def fall_back(error: CompileError, fallback: bool) -> None:
    """Raises the error, or else warns that LLVM takes the kernel."""
    if not fallback:
        raise error
    warnings.warn(f"LLVM compiles a kernel that halfwave refuses: {error.message}", FallbackWarning, stacklevel=2)
