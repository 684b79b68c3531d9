import pickle
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import halfwave
import pytest

ROOT = Path(__file__).parents[2]
CALLER = """
declare float @triple(float)
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %y = call float @triple(float %x)
  store float %y, ptr addrspace(1) %out
  ret void
}
"""


def test_a_kernel_is_described(axpy):
    code = halfwave.compile(axpy, target="gfx942")
    [kernel] = code.kernels
    assert code.code_object.startswith(b"\x7fELF") and "s_endpgm" in code.assembly
    assert (kernel.name, kernel.scratch_bytes, kernel.occupancy) == ("axpy", 0, 8)
    layout = [(argument.offset, argument.size, argument.kind) for argument in kernel.arguments]
    assert layout == [(0, 8, "global_buffer"), (8, 8, "global_buffer"), (16, 4, "by_value"), (20, 4, "by_value")]


def test_every_form_of_a_source_gives_the_same_code(axpy):
    bitcode = subprocess.run(["llvm-as-22"], input=axpy.encode(), capture_output=True, check=True).stdout
    forms = [axpy, axpy.encode(), "\ufeff" + axpy.replace("\n", "\r\n"), bitcode]
    assert len({halfwave.compile(form, "gfx1201").code_object for form in forms}) == 1


def test_clif_is_read():
    code = halfwave.compile((ROOT / "examples/axpy_relu/kernel.clif").read_text(), "gfx1100")
    assert [kernel.name for kernel in code.kernels] == ["axpy_relu"]


def test_only_contraction_fuses(axpy):
    assert "v_fma" not in halfwave.compile(axpy, "gfx942").assembly
    assert "v_fma" in halfwave.compile(axpy, "gfx942", contract=True).assembly


def test_a_library_is_linked():
    library = halfwave.Library("define float @triple(float %x) { %y = fmul float %x, 3.0\n ret float %y }")
    assert "v_mul_f32" in halfwave.compile(CALLER, "gfx942", libraries=[library]).assembly


def test_an_error_has_a_kind_and_a_place():
    with pytest.raises(halfwave.CompileError, match="triple") as caught:
        halfwave.compile(CALLER, "gfx942")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.kind, error.line, error.function) == ("unsupported", 4, "k")


@pytest.mark.parametrize("source", ["", "define @", b"\xff\xfe", b"BC\xc0\xde", "function %f("])
def test_bad_input_is_refused(source):
    with pytest.raises(halfwave.CompileError) as caught:
        halfwave.compile(source, "gfx942")
    assert caught.value.kind != "internal"


def test_an_unknown_target_is_named(axpy):
    with pytest.raises(halfwave.CompileError, match="gfx1"):
        halfwave.compile(axpy, "gfx1")


def test_threads_get_the_same_code(axpy):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: halfwave.compile(axpy, "gfx950").code_object, range(200)))) == 1


def test_the_first_example_of_the_manual_runs(script):
    example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[0]
    assert script(example + "print(x[63])") == "126.0\n"
