"""Runs a kernel on arrays, on the simulator or on a GPU."""

import ctypes
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._errors import KernelWarning
from ._native import Code, Report

Extent = int | Sequence[int]

# An address keeps these low bits on the device, so that it is aligned there as it is here.
_ALIGNMENT = 16


class _Span(NamedTuple):
    """The memory of an array: its lowest byte, its first element, and the byte after its last."""

    start: int
    origin: int
    end: int
    writable: bool


def _span(value: object) -> _Span | None:
    if isinstance(value, bytearray):
        start = ctypes.addressof((ctypes.c_char * len(value)).from_buffer(value))
        return _Span(start, start, start + len(value), writable=True)
    array: Any = value
    # A scalar of numpy has the interface too, but no length.
    if not hasattr(array, "__array_interface__") or not hasattr(type(array), "__len__"):
        return None
    origin, readonly = array.__array_interface__["data"]
    if array.size == 0:
        return _Span(origin, origin, origin, writable=False)
    reaches = [(count - 1) * stride for count, stride in zip(array.shape, array.strides, strict=True)]
    start = origin + sum(min(reach, 0) for reach in reaches)
    return _Span(start, origin, origin + sum(max(reach, 0) for reach in reaches) + array.itemsize, not readonly)


def _regions(spans: Sequence[_Span]) -> list[range]:
    """Arrays that overlap share one buffer, so that the kernel sees them alias."""
    regions: list[range] = []
    for span in sorted(spans):
        if regions and span.start < regions[-1].stop:
            regions[-1] = range(regions[-1].start, max(regions[-1].stop, span.end))
        else:
            regions.append(range(span.start, span.end))
    return regions


def _plain(value: object, index: int) -> bytes | int | float:
    if hasattr(value, "tobytes"):
        return bytes(value.tobytes())
    if isinstance(value, bytes | int | float):
        return value
    raise TypeError(f"argument {index} is a {type(value).__name__}, not an array, a number or bytes")


def _three(extent: Extent) -> list[int]:
    sides = list(extent) if isinstance(extent, Sequence) else [extent]
    if not 1 <= len(sides) <= 3:
        raise ValueError(f"a grid has one to three dimensions, not {len(sides)}")
    return [*sides, 1, 1][:3]


def _launch(
    code: Code | bytes,
    grid: tuple[str, list[int], list[int], int],
    arguments: Sequence[object],
    simulation: tuple[int, bool, bool] | None,
) -> Report:
    spans = {index: span for index, value in enumerate(arguments) if (span := _span(value))}
    regions = _regions(list(spans.values()))

    def place(span: _Span, address: int) -> tuple[int, int]:
        number = next(n for n, region in enumerate(regions) if region.start <= span.start and span.end <= region.stop)
        return number, address - regions[number].start + regions[number].start % _ALIGNMENT

    buffers = [bytes(region.start % _ALIGNMENT) + ctypes.string_at(region.start, len(region)) for region in regions]
    values = [
        place(spans[index], spans[index].origin) if index in spans else _plain(value, index)
        for index, value in enumerate(arguments)
    ]
    code_object = code.code_object if isinstance(code, Code) else code
    report, results = _native.launch(code_object, grid, buffers, values, simulation)
    for span in spans.values():
        if span.writable:
            number, offset = place(span, span.start)
            ctypes.memmove(span.start, results[number][offset:], span.end - span.start)
    for warning in report.warnings:
        warnings.warn(warning, KernelWarning, stacklevel=3)
    return report


def simulate(
    code: Code | bytes,
    kernel: str,
    workgroups: Extent,
    workgroup_size: Extent,
    arguments: Sequence[object],
    *,
    dynamic_lds: int = 0,
    seed: int = 0,
    perturb: bool = False,
    sanitize: bool = True,
) -> Report:
    """Runs a kernel of any compiler's code object on the CPU.

    A numpy array or a bytearray is a buffer, which the kernel changes in place. An int or a float takes the size of
    its argument. A scalar of numpy, or bytes, is passed as it is.

    `seed` chooses the junk in what nothing has written, and `perturb` lets approximations err as hardware may.
    With `sanitize`, a race, a barrier that only some waves reach or a use of unwritten LDS gives a `KernelWarning`.
    """
    grid = (kernel, _three(workgroups), _three(workgroup_size), dynamic_lds)
    return _launch(code, grid, arguments, (seed, perturb, sanitize))


def run(
    code: Code | bytes,
    kernel: str,
    workgroups: Extent,
    workgroup_size: Extent,
    arguments: Sequence[object],
    *,
    dynamic_lds: int = 0,
) -> Report:
    """As `simulate`, on the GPU that the HIP runtime finds. The arrays are copied there and back."""
    return _launch(code, (kernel, _three(workgroups), _three(workgroup_size), dynamic_lds), arguments, None)
