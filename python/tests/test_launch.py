import os
from pathlib import Path

import halfwave
import numpy as np
import pytest


@pytest.mark.parametrize("target", ["hawaii", "gfx942", "gfx1100", "gfx1201:wavefrontsize64+"])
def test_arrays_change_in_place(axpy, target):
    x, y = np.arange(64, dtype=np.float32), np.ones(64, np.float32)
    report = halfwave.simulate(halfwave.compile(axpy, target), "axpy", 1, 64, [y, x, 2.0, 60])
    assert y.tolist() == [2 * i + 1 for i in range(60)] + [1] * 4
    longer = halfwave.simulate(halfwave.compile(axpy, target), "axpy", 8, 64, [y, x, 2.0, 60])
    assert longer.cycles > report.cycles > 0
    assert longer.instructions > report.instructions > 0


def test_views_of_one_array_alias(axpy):
    both = np.arange(16, dtype=np.float32)
    code = halfwave.compile(axpy, "gfx942").code_object
    halfwave.simulate(code, "axpy", [1], (8, 1), [both[8:], both, np.float32(-1), np.int32(8)])
    assert both.tolist() == [*range(8)] + [8] * 8


def test_an_overrun_is_a_fault_and_changes_nothing(axpy):
    y = np.ones(8, np.float32)
    with pytest.raises(halfwave.LaunchError, match="out of bounds") as caught:
        halfwave.simulate(halfwave.compile(axpy, "gfx942"), "axpy", 1, 64, [y, np.ones(64, np.float32), 1.0, 64])
    assert caught.value.kind == "fault" and y.tolist() == [1] * 8


@pytest.mark.parametrize(
    ("kernel", "scalars"), [("absent", [1.0, 1]), ("axpy", [1.0]), ("axpy", [1.0, 1 << 32]), ("axpy", [1.0, b"\0"])]
)
def test_a_wrong_launch_is_refused(axpy, kernel, scalars):
    x = np.ones(64, np.float32)
    with pytest.raises(halfwave.LaunchError) as caught:
        halfwave.simulate(halfwave.compile(axpy, "gfx942"), kernel, 1, 64, [x, x, *scalars])
    assert caught.value.kind == "refused"


def test_a_device_is_reached_through_hip(axpy, script):
    examples = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target")) / "debug/examples"
    text = f"""
import halfwave, numpy as np
try:
    x = np.arange(4, dtype=np.float32)
    halfwave.run(halfwave.compile({axpy!r}, halfwave.device_target()), "axpy", 1, 4, [x, x, 2.0, 4])
    print(x.tolist())
except halfwave.LaunchError as error:
    print(error.kind, error)
"""
    assert script(text, LD_LIBRARY_PATH=str(examples), STAND_IN_GPU="gfx1201") == "[0.0, 3.0, 6.0, 9.0]\n"
    assert script(text, LD_LIBRARY_PATH=str(examples)) == "device the HIP runtime finds no GPU\n"


def test_a_race_is_a_warning():
    source = """
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      store i32 %id, ptr addrspace(1) %out
      ret void
    }
    """
    launch = (halfwave.compile(source, "gfx942"), "k", 1, 2, [bytearray(4)])
    with pytest.warns(halfwave.KernelWarning, match="lanes write different values"):
        assert len(halfwave.simulate(*launch).warnings) == 1
    assert halfwave.simulate(*launch, sanitize=False).warnings == []
