"""Writes the kernels that tinygrad renders for its tensor operations, as cases for the simulator.

    python3 .ci/tinygrad_kernels.py DIRECTORY

Each case is a folder with the renderer's own text in `raw.ll`, seeded inputs and a `launch.json`.
Its expected results are placeholders: the `front_ends` test takes them from LLVM's code.
"""

import json
import os
import random
import struct
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

os.environ.update(DEV="NULL", CACHELEVEL="0", NO_COLOR="1")

from tinygrad import Tensor, dtypes
from tinygrad.codegen import to_program
from tinygrad.device import Compiler
from tinygrad.dtype import DType
from tinygrad.helpers import Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.support import compiler_llvm
from tinygrad.uop.ops import Ops, UOp

# Only the text is wanted, so tinygrad need not find an LLVM library.
compiler_llvm.AMDLLVMCompiler = lambda _processor: Compiler()  # type: ignore[assignment,misc,return-value]

Make = Callable[..., Tensor]
"""Gives a new tensor of the shape in its arguments."""
Operation = Callable[[Make], Tensor]

ANY_TYPE: dict[str, Operation] = {
    "transpose": lambda t: t(24, 40).T.contiguous(),
    "pad": lambda t: t(9, 13).pad((2, 1, 0, 3)).contiguous(),
    "flip": lambda t: t(6, 50).flip(1).contiguous(),
    "cat": lambda t: t(5, 12).cat(t(5, 20), dim=1),
    "triu": lambda t: t(17, 17).triu(),
    "gather": lambda t: t(16, 8)[t(12).cast(dtypes.float).abs().cast(dtypes.int)],
    "where": lambda t: (t(300) != t(300)).where(t(300), t(300)),
    "max": lambda t: t(12, 70).max(1),
    "sum_all": lambda t: t(2048).sum(),
    "to_f32": lambda t: t(512).cast(dtypes.float) * 0.5,
    "to_bf16": lambda t: (t(130).cast(dtypes.float) * 1.7).cast(dtypes.bfloat16),
}

NUMBERS: dict[str, Operation] = {
    "multiply_add": lambda t: t(16, 32) * t(32) + t(16, 1),
    "clip": lambda t: t(257).clip(1, 3),
    "sum_rows": lambda t: t(33, 64).sum(0),
    "cumsum": lambda t: t(4, 30).cumsum(1),
    "argmax": lambda t: t(10, 37).argmax(1),
    "matmul": lambda t: t(12, 20) @ t(20, 24),
    "max_pool": lambda t: cast(Tensor, t(1, 2, 12, 12).max_pool2d((3, 3), stride=2, padding=1)),
    "to_f16": lambda t: t(96).cast(dtypes.half),
}

FLOATS: dict[str, Operation] = {
    "divide": lambda t: t(200) / t(200),
    "exp": lambda t: t(256).exp(),
    "log": lambda t: t(100).log(),
    "sqrt": lambda t: t(128).sqrt(),
    "sin": lambda t: t(64).sin(),
    "tanh": lambda t: t(96).tanh(),
    "gelu": lambda t: t(8, 64).gelu(),
    "silu": lambda t: t(8, 48).silu() * t(8, 48),
    "pow": lambda t: t(70).abs() ** t(70),
    "round": lambda t: t(90).round() + t(90).floor() * t(90).sign(),
    "to_i32": lambda t: (t(64) * 9).cast(dtypes.int),
    "softmax": lambda t: t(6, 80).softmax(),
    "layernorm": lambda t: t(4, 96).layernorm(),
    "matvec": lambda t: t(1, 128) @ t(128, 64),
    "conv": lambda t: t(1, 3, 10, 10).conv2d(t(4, 3, 3, 3), padding=1).relu(),
    "average_pool": lambda t: t(2, 3, 8, 8).avg_pool2d(),
    "attention": lambda t: t(1, 2, 6, 8).scaled_dot_product_attention(t(1, 2, 6, 8), t(1, 2, 6, 8), is_causal=True),
    "interpolate": lambda t: t(1, 2, 5, 5).interpolate((8, 8)),
}

INTEGERS: dict[str, Operation] = {
    "divide": lambda t: t(100) * 9 // t(100),
    "remainder": lambda t: t(100) * 11 % t(100) + t(100) // 3,
    "bits": lambda t: (t(160) << 2 ^ t(160)) & ~(t(160) >> 1),
    "one_hot": lambda t: t(9).one_hot(12),
}

BOOLEANS: dict[str, Operation] = {
    "logic": lambda t: (t(200) & ~t(200)) | (t(200) ^ t(200)),
    "all": lambda t: t(40, 3).all(1),
    "any": lambda t: t(3, 50).any(0),
}

MATRIX_CORES: dict[str, Operation] = {
    "tiles": lambda t: t(32, 32) @ t(32, 48),
    "tiles_relu": lambda t: (t(16, 64) @ t(64, 16) + t(16)).relu(),
}


@dataclass(frozen=True)
class Element:
    """How `launch.json` names a type, how to pack it, and how far two correct results may differ."""

    name: str
    packing: str
    tolerance: float = 0


# tinygrad allows contraction and approximate functions, so floats agree only to a few places.
ELEMENTS: dict[DType, Element] = {
    dtypes.float: Element("f32", "f", 2e-5),
    dtypes.half: Element("f16", "e", 4e-3),
    dtypes.bfloat16: Element("bf16", "f", 1.6e-2),
    dtypes.int8: Element("u8", "b"),
    dtypes.uint8: Element("u8", "B"),
    dtypes.int16: Element("u16", "h"),
    dtypes.int: Element("u32", "i"),
    dtypes.uint: Element("u32", "I"),
    dtypes.long: Element("u64", "q"),
    dtypes.bool: Element("u8", "?"),
}

WITHOUT_MATRIX_CORES = "gfx900"


def operations() -> Iterator[tuple[str, DType, Operation, str]]:
    """Each operation with its name, type, and the processor that it is rendered for."""
    floats = [dtypes.float, dtypes.half, dtypes.bfloat16]
    integers = [dtypes.int8, dtypes.uint8, dtypes.int16, dtypes.int, dtypes.long]
    groups = [
        (ANY_TYPE | NUMBERS | FLOATS, floats, WITHOUT_MATRIX_CORES),
        (ANY_TYPE | NUMBERS | INTEGERS, integers, WITHOUT_MATRIX_CORES),
        (ANY_TYPE | BOOLEANS, [dtypes.bool], WITHOUT_MATRIX_CORES),
        (MATRIX_CORES, floats[1:], "gfx942"),
        (MATRIX_CORES, floats[1:], "gfx1100"),
    ]
    for table, types, processor in groups:
        for dtype in types:
            for name, operation in table.items():
                yield f"{name}_{dtype.name.strip('_').replace(' ', '_')}_{processor}", dtype, operation, processor


def element_bytes(dtype: DType, source: random.Random) -> bytes:
    """A small number that is not zero, so that sums are exact and quotients are defined."""
    sign = 1 if dtypes.is_unsigned(dtype) else source.choice([1, -1])
    number: float = sign * source.randint(1, 9)
    if dtypes.is_float(dtype):
        number = sign * source.randint(1, 32) / 8
    elif dtype == dtypes.bool:
        number = sign > 0
    # A bf16 is the high half of an f32.
    return struct.pack("<" + ELEMENTS[dtype].packing, number)[-dtype.itemsize :]


def write_case(folder: Path, call: UOp, program: UOp, processor: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "raw.ll").write_text(program.src[2].arg)
    source = random.Random(folder.name)
    buffers = [call.src[1 + slot] for slot in program.arg.globals]
    tolerance = max(ELEMENTS[buffer.dtype].tolerance for buffer in buffers)
    args = []
    for index, buffer in enumerate(buffers):
        contents = b"".join(element_bytes(buffer.dtype, source) for _ in range(buffer.max_numel()))
        (folder / f"{index}.bin").write_bytes(contents)
        allowed = tolerance if index in program.arg.outs and dtypes.is_float(buffer.dtype) else 0
        comparison = {"type": ELEMENTS[buffer.dtype].name, "rtol": allowed, "atol": allowed}
        args.append({"buffer": f"{index}.bin", "expect": f"{index}.bin", **comparison})
    launch = {
        "kernel": program.arg.function_name,
        "workgroups": program.arg.global_size,
        "workgroup_size": program.arg.local_size,
        "args": args,
    }
    if processor != WITHOUT_MATRIX_CORES:
        launch["targets"] = [processor]
    (folder / "launch.json").write_text(json.dumps(launch))


def main(directory: Path) -> None:
    bodies: set[str] = set()
    for name, dtype, operation, processor in operations():
        renderer = AMDLLVMRenderer(Target(device="AMD", arch=processor))
        result = operation(partial(Tensor.empty, dtype=dtype))
        result = result.cast(dtypes.int) if result.dtype in dtypes.weaks else result
        calls = [call for call in result.schedule_linear().src if call.src[0].op is Ops.SINK]
        for index, call in enumerate(calls):
            program = to_program(call.src[0], renderer)
            body = program.src[2].arg.replace(program.arg.function_name, "")
            if body not in bodies:
                bodies.add(body)
                write_case(directory / f"{name}_{index}", call, program, processor)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
