import os
import subprocess
import sys

import pytest

AXPY = """
define amdgpu_kernel void @axpy(ptr addrspace(1) %y, ptr addrspace(1) %x, float %a, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %body, label %done
body:
  %from = getelementptr float, ptr addrspace(1) %x, i32 %i
  %to = getelementptr float, ptr addrspace(1) %y, i32 %i
  %xi = load float, ptr addrspace(1) %from
  %yi = load float, ptr addrspace(1) %to
  %product = fmul float %a, %xi
  %sum = fadd float %product, %yi
  store float %sum, ptr addrspace(1) %to
  br label %done
done:
  ret void
}
"""


@pytest.fixture
def axpy():
    return AXPY


@pytest.fixture
def script():
    """Runs Python in a process of its own, with more variables in its environment."""

    def run(text, **variables):
        return subprocess.check_output([sys.executable, "-c", text], env=os.environ | variables, text=True)

    return run
