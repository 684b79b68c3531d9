import re

import halfwave
import halfwave.triton
import numpy as np
import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def row_sums(x, out, WIDTH: tl.constexpr):
    row = tl.program_id(0)
    tl.store(out + row, tl.sum(tl.load(x + row * WIDTH + tl.arange(0, WIDTH))))


def build(target="gfx942"):
    source = triton.compiler.ASTSource(row_sums, {"x": "*fp32", "out": "*fp32", "WIDTH": "constexpr"}, {"WIDTH": 512})
    return triton.compile(source, target=GPUTarget("hip", target, 64 if target.startswith("gfx9") else 32))


@pytest.fixture(autouse=True)
def fresh_triton(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    yield
    halfwave.triton.disable()


@pytest.mark.parametrize("target", ["gfx942", "gfx1201"])
def test_a_kernel_runs_right(target):
    halfwave.triton.enable(fallback=False)
    kernel = build(target)
    x, sums, unused = np.arange(1024, dtype=np.float32), np.zeros(2, np.float32), bytearray(16)
    facts = kernel.metadata
    size = facts.num_warps * facts.warp_size
    halfwave.simulate(kernel.asm["hsaco"], facts.name, 2, size, [x, sums, unused, unused], dynamic_lds=facts.shared)
    assert sums.tolist() == x.reshape(2, -1).sum(1).tolist()


def test_the_cache_keeps_the_compilers_apart():
    stock = build().asm["hsaco"]
    halfwave.triton.enable()
    assert build().asm["hsaco"] != stock
    halfwave.triton.disable()
    assert build().asm["hsaco"] == stock


def test_a_refusal_falls_back_or_is_raised():
    halfwave.triton.enable(fallback=False)
    with pytest.raises(halfwave.CompileError, match="gfx908"):
        build("gfx908")
    halfwave.triton.enable(fallback=True)
    with pytest.warns(halfwave.FallbackWarning, match="gfx908") as warnings:
        assert build("gfx908").asm["hsaco"].startswith(b"\x7fELF")
    assert len(warnings) == 1


def test_llvm_optimises_only_what_it_compiles(monkeypatch):
    stock = build()
    halfwave.triton.enable()
    assert build().asm["llir"].count(" = ") > stock.asm["llir"].count(" = ")

    def refuse(*_):
        raise halfwave.CompileError("for the test", "unsupported")

    monkeypatch.setattr(halfwave.triton, "_assembly", refuse)
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    with pytest.warns(halfwave.FallbackWarning):
        kernel = build()
    assert instructions(kernel) == instructions(stock)


def instructions(kernel):
    return re.findall(r"^\s+((?:v|ds|global|buffer)_\w+)", kernel.asm["amdgcn"], re.MULTILINE)


def test_an_untested_version_is_named(monkeypatch):
    monkeypatch.setattr(halfwave.triton, "TESTED_VERSION", "1.0.0")
    with pytest.raises(RuntimeError, match="tested with triton 1.0.0"):
        halfwave.triton.enable()
    halfwave.triton.enable(allow_untested=True)
