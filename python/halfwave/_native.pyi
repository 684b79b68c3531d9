from collections.abc import Sequence
from typing import final

__all__ = ["BUILD", "Argument", "Code", "Kernel", "Library", "Report", "compile", "device_target", "launch"]

BUILD: str

@final
class Library:
    def __new__(cls, contents: str | bytes, name: str = "library") -> Library: ...

@final
class Argument:
    @property
    def name(self) -> str | None: ...
    @property
    def offset(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def kind(self) -> str: ...

@final
class Kernel:
    @property
    def name(self) -> str: ...
    @property
    def arguments(self) -> list[Argument]: ...
    @property
    def argument_bytes(self) -> int: ...
    @property
    def sgprs(self) -> int: ...
    @property
    def vgprs(self) -> int: ...
    @property
    def agprs(self) -> int: ...
    @property
    def lds_bytes(self) -> int: ...
    @property
    def scratch_bytes(self) -> int: ...
    @property
    def occupancy(self) -> int: ...
    @property
    def code_bytes(self) -> int: ...

@final
class Code:
    @property
    def code_object(self) -> bytes: ...
    @property
    def assembly(self) -> str: ...
    @property
    def kernels(self) -> list[Kernel]: ...
    @property
    def target(self) -> str: ...

@final
class Report:
    @property
    def instructions(self) -> int: ...
    @property
    def cycles(self) -> int: ...
    @property
    def printed(self) -> str: ...

def compile(
    source: str | bytes,
    target: str,
    *,
    libraries: Sequence[Library] = ...,
    contract: bool = False,
    cumode: bool = False,
    dynamic_lds: int = 0,
    line_table: bool = False,
    optimize: bool = True,
) -> Code: ...
def device_target() -> str: ...
def launch(
    code_object: bytes,
    grid: tuple[str, Sequence[int], Sequence[int], int],
    buffers: Sequence[bytes],
    values: Sequence[tuple[int, int] | bytes | int | float],
    simulation: tuple[int, bool] | None,
) -> tuple[Report, list[bytes]]: ...
