from triton.runtime.errors import OutOfResources

from foothill.errors import CompileError


class TileOverflow(CompileError, OutOfResources):
    """A kernel's tiles do not fit on the chip. Triton's autotuner passes over such kernels."""

    def __init__(self, message: str) -> None:
        Exception.__init__(self, message)

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return TileOverflow, (str(self),)
