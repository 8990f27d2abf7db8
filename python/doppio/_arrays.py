"""The arrays of NumPy, PyTorch and CuPy, as the bindings need them.

Results are allocated by the caller's library, and work is queued on its current stream. So they
are ordered and freed just like the results of its own functions.
"""

import functools
import os
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ._device import use_gpu

Array: TypeAlias = Any
"""A NumPy array, a PyTorch tensor or a CuPy array. Those libraries are optional."""
Path: TypeAlias = str | os.PathLike[str]

_DLPACK_HOST_DEVICES = (1, 3)  # Plain memory, and pinned.


class Backend:
    """A library, and a device. This one is NumPy's."""

    name = "NumPy"
    gpu_id: int | None = None

    def as_array(self, x: Any) -> Array:
        return np.asarray(x)

    def convert(self, x: Array, dtype: str) -> Array:
        """In rows with no gaps. It is a copy only if it must be."""
        x = np.asarray(x, dtype, order="C")
        return x if x.flags.aligned else x.copy()

    def empty(self, like: Array, *shape: int) -> Array:
        return np.empty(shape, like.dtype)

    def from_numpy(self, x: Array) -> Array:
        return x

    def lend(self, x: Array) -> Any:
        """What the bindings take for a converted array."""
        return x

    def stream(self) -> int | None:
        """The cudaStream_t that the arrays are in order with; None on the host."""
        return None

    def device_stream(self) -> int:
        """For work that a GPU does even if the arrays are on the host."""
        if self.gpu_id is None:
            use_gpu()
        return self.stream() or 0


class _Torch(Backend):
    def __init__(self, device: Any) -> None:
        if device.type not in ("cpu", "cuda"):
            raise TypeError(f"a tensor is on {device}, but must be on the CPU or a CUDA device")
        self.name = f"PyTorch on {device}"
        self._torch = sys.modules["torch"]
        self._device = device
        self.gpu_id = device.index if device.type == "cuda" else None

    def as_array(self, x: Any) -> Array:
        if x.requires_grad and self._torch.is_grad_enabled():
            raise ValueError("this function has no gradient: detach the tensor, or use no_grad")
        return x

    def convert(self, x: Array, dtype: str) -> Array:
        wanted = getattr(self._torch, dtype)
        return (x if x.dtype is wanted else x.to(wanted)).contiguous()

    def empty(self, like: Array, *shape: int) -> Array:
        return like.new_empty(*shape)

    def from_numpy(self, x: Array) -> Array:
        return self._torch.from_numpy(x).to(self._device)

    def lend(self, x: Array) -> Any:
        return self._torch.to_dlpack(x)

    def stream(self) -> int | None:
        if self.gpu_id is None:
            return None
        use_gpu("yes", self.gpu_id)
        # What Triton calls. cuda.current_stream takes 20 times as long, to make an object.
        return int(self._torch._C._cuda_getCurrentRawStream(self.gpu_id))


class _Cupy(Backend):
    def __init__(self, gpu_id: int) -> None:
        self.name = f"CuPy on GPU {gpu_id}"
        self._cupy = sys.modules["cupy"]
        self.gpu_id = gpu_id

    def as_array(self, x: Any) -> Array:
        if self._cupy.cuda.runtime.getDevice() != self.gpu_id:
            raise ValueError(f"an array is on GPU {self.gpu_id}, which is not CuPy's current one")
        return x

    def convert(self, x: Array, dtype: str) -> Array:
        return x.astype(dtype, order="C", copy=False)

    def empty(self, like: Array, *shape: int) -> Array:
        return self._cupy.ndarray(shape, like.dtype)

    def from_numpy(self, x: Array) -> Array:
        return self._cupy.asarray(x)

    def lend(self, x: Array) -> Any:
        return x.__dlpack__(stream=-1)  # No wait, since the work goes on the same stream.

    def stream(self) -> int | None:
        use_gpu("yes", self.gpu_id)
        return int(self._cupy.cuda.get_current_stream().ptr)


NUMPY = Backend()
_torch_backend = functools.cache(_Torch)
_cupy_backend = functools.cache(_Cupy)


@functools.cache
def library_of(kind: type) -> str | None:
    """Whose array a type is. It imports no library that the caller has not."""
    for library, name in (("numpy", "ndarray"), ("torch", "Tensor"), ("cupy", "ndarray")):
        if issubclass(kind, getattr(sys.modules.get(library), name, ())):
            return library
    return None


def backend_of(x: Any) -> Backend:
    library = library_of(x.__class__)
    if library == "numpy":
        return NUMPY
    if library == "torch":
        return _torch_backend(x.device)
    if library == "cupy":
        return _cupy_backend(x.device.id)
    if hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] not in _DLPACK_HOST_DEVICES:
        raise TypeError(
            f"a {type(x).__name__} on a device must first go through torch.from_dlpack or"
            " cupy.from_dlpack"
        )
    return NUMPY


def shared_backend(arrays: Sequence[Any]) -> Backend:
    backend = backend_of(arrays[0]) if arrays else NUMPY
    for x in arrays[1:]:
        if (other := backend_of(x)) is not backend:
            raise TypeError(
                f"the arrays must be of one kind, not of {backend.name} and {other.name}"
            )
    return backend


@functools.cache
def dtype_name(dtype: Any) -> str:
    return getattr(dtype, "name", None) or str(dtype).removeprefix("torch.")


@functools.cache
def real_dtype(dtype: Any) -> str | None:
    """The precision that suits a type of real numbers; None for other types."""
    name = dtype_name(dtype)
    if name in ("float32", "float16", "bfloat16"):
        return "float32"
    return "float64" if name == "float64" or name.startswith(("int", "uint")) else None


def take(
    backend: Backend, x: Any, what: str, dtype: str | None = None, ndim: int | None = None
) -> Array:
    """Checks and converts an argument, to `dtype` or else the precision that suits it."""
    x = backend.as_array(x)
    suited = real_dtype(x.dtype)
    if suited is None:
        raise TypeError(f"{what} must hold real numbers, not {dtype_name(x.dtype)}")
    if x.ndim != ndim if ndim else x.ndim == 0:
        raise ValueError(f"{what} has the shape {tuple(x.shape)}, but must be {ndim or 'N'}-D")
    return backend.convert(x, dtype or suited)


def to_host(x: Any) -> Any:
    """For the few arguments that the library reads on the host."""
    if library_of(x.__class__) == "torch":
        x = x.detach().cpu()
        return (x.float() if dtype_name(x.dtype) == "bfloat16" else x).numpy()
    return np.asarray(x) if backend_of(x) is NUMPY else x.get()
