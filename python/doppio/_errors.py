"""What the library's exceptions become."""

from . import _core


class Error(RuntimeError):
    """Bad data, or a failure of a file or the GPU."""


class OutOfMemoryError(Error, MemoryError):
    """Host or GPU memory ran out. doppio stays usable."""


class DivergenceError(Error):
    """Training met an infinity or a NaN."""


_core.raise_as(Error, OutOfMemoryError, DivergenceError)
