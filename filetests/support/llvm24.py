"""Compiles LLVM IR for an AMD GPU with the LLVM 24 that the `triton` package holds.

It reads the IR from standard input, and writes a relocatable object to standard output.
"""

import argparse
import re
import sys

from triton.backends.amd.compiler import assemble_amdgcn, compile_amdgpu, get_amd_codegen_target_triple


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processor", required=True, help="such as gfx942")
    parser.add_argument("--features", default="", help="such as -xnack,+cumode")
    parser.add_argument("--bare", action="store_true", help="leave HSA out of the triple, as shaders need")
    arguments = parser.parse_args()

    triple = get_amd_codegen_target_triple(arguments.processor)
    assembly = compile_amdgpu(
        sys.stdin.read(),
        triple.removesuffix("-amd-amdhsa") if arguments.bare else triple,
        arguments.processor,
        arguments.features,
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
    sys.stdout.buffer.write(assemble_amdgcn(assembly, arguments.processor, arguments.features))


if __name__ == "__main__":
    main()
