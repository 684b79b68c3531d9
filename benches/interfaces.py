"""Times a compile from Python, on one thread and on two, and through the C library.

python3 benches/interfaces.py target/release/libhalfwave.so FILE...
"""

import ctypes
import math
import sys
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import halfwave

TARGET = "gfx942"
BATCH_SECONDS = 0.1


def microseconds(call: Callable[[], object], threads: int = 1) -> float:
    """The wall time for each call, in the quickest of nine batches."""
    count = math.ceil(BATCH_SECONDS / min(timeit.repeat(call, number=1, repeat=3)))
    with ThreadPoolExecutor(threads) as pool:

        def batch() -> None:
            list(pool.map(lambda _: timeit.timeit(call, number=count), range(threads)))

        return min(timeit.repeat(batch, number=1, repeat=9)) / (threads * count) * 1e6


def compile_in_c(library: ctypes.CDLL, source: bytes) -> None:
    code = library.halfwave_compile(source, ctypes.c_size_t(len(source)), TARGET.encode(), None, None)
    library.halfwave_code_free(ctypes.c_void_p(code))


def main(library_path: str, *files: str) -> None:
    library = ctypes.CDLL(library_path)
    library.halfwave_compile.restype = ctypes.c_void_p
    for file in files:
        source = Path(file).read_bytes()
        compile_in_python = partial(halfwave.compile, source, TARGET)
        alone, paired = microseconds(compile_in_python), microseconds(compile_in_python, threads=2)
        in_c = microseconds(partial(compile_in_c, library, source))
        print(f"{file}: C {in_c:.0f} µs, Python {alone:.0f} µs, {alone / paired:.2f} times as many on two threads")


if __name__ == "__main__":
    main(*sys.argv[1:])
