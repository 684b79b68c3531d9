"""Compiles LLVM IR for an AMD GPU with the LLVM 24 that the `triton` package holds.

Importing that package is slow, so this serves many requests. Each is a line of standard input with tabs between a
folder, a processor, its features and `hsa` or `bare`. It compiles `in.ll` in the folder to the relocatable object `out`,
writes any complaint to `errors`, and prints an exit code.
"""

import multiprocessing
import os
import re
import sys
from pathlib import Path

from triton.backends.amd.compiler import assemble_amdgcn, compile_amdgpu, get_amd_codegen_target_triple


def compile_in(folder: str, processor: str, features: str, system: str) -> None:
    os.chdir(folder)
    os.dup2(os.open("errors", os.O_CREAT | os.O_WRONLY), sys.stderr.fileno())
    triple = get_amd_codegen_target_triple(processor)
    assembly = compile_amdgpu(
        Path("in.ll").read_text(),
        triple.removesuffix("-amd-amdhsa") if system == "bare" else triple,
        processor,
        features,
        flags=[],
        enable_fp_fusion=False,
        disable_optimization=False,
        canonicalize_gep=False,
        disabled_passes="",
        dump_ir=False,
        enable_timing=False,
    )
    # The assembler is always set up for HSA, which lacks the directive that names a bare target.
    assembly = re.sub(r"^\s*\.amd_amdgpu_isa .*", "", assembly, flags=re.MULTILINE)
    Path("out").write_bytes(assemble_amdgcn(assembly, processor, features))


def main() -> None:
    for request in sys.stdin:
        # LLVM may abort, so each request gets a process.
        child = multiprocessing.get_context("fork").Process(target=compile_in, args=request.rstrip("\n").split("\t"))
        child.start()
        child.join()
        print(child.exitcode, flush=True)


if __name__ == "__main__":
    main()
