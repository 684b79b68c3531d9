"""What halfwave raises and warns of."""

from typing import Literal


class CompileError(Exception):
    """A source was refused. The text has a line for each error; the attributes are those of the first."""

    def __init__(
        self,
        message: str,
        kind: Literal["syntax", "invalid", "unsupported", "limit", "internal"],
        line: int | None = None,
        column: int | None = None,
        function: str | None = None,
        library: str | None = None,
        help: str | None = None,
    ) -> None:
        # Pickling calls the class with these.
        super().__init__(message, kind, line, column, function, library, help)
        self.message, self.kind, self.help = message, kind, help
        self.line, self.column, self.function, self.library = line, column, function, library

    def __str__(self) -> str:
        return f"{self.message}\nhelp: {self.help}" if self.help else self.message


class LaunchError(Exception):
    """A kernel did not run to its end. `printed` is what it had printed by then, as after a failed assertion."""

    def __init__(self, message: str, kind: Literal["refused", "device", "trap", "fault"], printed: str = "") -> None:
        super().__init__(message, kind, printed)
        self.message, self.kind, self.printed = message, kind, printed

    def __str__(self) -> str:
        return f"{self.message}\n{self.printed}".rstrip()


class FallbackWarning(UserWarning):
    """A front end's kernel went to LLVM, because halfwave refused it."""


class KernelWarning(UserWarning):
    """The simulator found a bug in a kernel that did not stop it, such as a race."""
