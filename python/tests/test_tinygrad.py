import pickle

import halfwave
import halfwave.tinygrad
import numpy as np
import pytest
from tinygrad import Tensor
from tinygrad.codegen import to_program
from tinygrad.helpers import Context, Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer


@pytest.fixture(autouse=True)
def fresh_tinygrad():
    with Context(CACHELEVEL=0, DEV="NULL"):
        yield
    halfwave.tinygrad.disable()


@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx1201"])
def test_a_kernel_runs_right(target):
    halfwave.tinygrad.enable(fallback=False)
    renderer = AMDLLVMRenderer(Target(device="AMD", arch=target))
    [call] = (Tensor.empty(8, 64) * 3).sum(1).schedule_linear().src
    program = to_program(call.src[0], renderer)
    code_object, launch = renderer.compiler.compile(program.src[2].arg), program.arg
    x, sums = np.arange(512, dtype=np.float32), np.zeros(8, np.float32)
    halfwave.simulate(code_object, launch.function_name, launch.global_size, launch.local_size, [sums, x])
    assert sums.tolist() == (x * 3).reshape(8, -1).sum(1).tolist()


def test_a_worker_process_compiles_with_halfwave_too(script):
    halfwave.tinygrad.enable(fallback=False)
    renderer = pickle.dumps(AMDLLVMRenderer(Target(device="AMD", arch="gfx1100")))
    assert script(f"import pickle; print(type(pickle.loads({renderer!r}).compiler).__name__)") == "HalfwaveCompiler\n"


def test_a_refusal_is_raised_without_fallback():
    with pytest.raises(halfwave.CompileError):
        halfwave.tinygrad.HalfwaveCompiler("gfx1100", fallback=False).compile("define @")
