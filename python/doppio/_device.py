"""The process's one choice between the GPU and the CPU."""

import importlib.util
import os
import threading
import warnings
from typing import Literal

from . import _core
from ._errors import Error

_lock = threading.Lock()
_chosen: int | str | None = None  # The GPU's number, or why there is none.
_inherited = False  # A forked process cannot use its parent's GPU.


def _start(gpu_id: int | None) -> int:
    packages = importlib.util.find_spec("nvidia")
    return _core.start_gpu(gpu_id, list((packages and packages.submodule_search_locations) or []))


def _choose(choice: str, gpu_id: int | None) -> int | str:
    if choice == "no":
        return "use_gpu('no') was called"
    try:
        return _start(gpu_id)
    except Error as error:
        if choice == "yes":
            raise Error(f"a GPU is needed, but none can be used: {error}") from None
        if os.path.exists("/dev/nvidiactl") and os.environ.get("CUDA_VISIBLE_DEVICES") != "":
            warnings.warn(f"doppio is using the CPU: {error}", RuntimeWarning, stacklevel=3)
        return str(error)


def use_gpu(
    choice: Literal["yes", "no", "optional"] | bool = "optional", gpu_id: int | None = None
) -> bool:
    """Chooses the GPU or the CPU, once for the process. Returns whether the GPU is in use.

    Without this call, the first function that can use a GPU takes the one that its arrays are
    on, or else the thread's current one, or the first that works, or else the CPU.

    Args:
        choice: "yes" or True raises an `Error` if no GPU works, "no" or False stays on the CPU,
            and "optional" falls back to it.
        gpu_id: Which GPU, as CUDA counts them.
    """
    global _chosen
    wish = ("yes" if choice else "no") if isinstance(choice, bool) else choice
    if wish not in ("yes", "no", "optional"):
        raise ValueError(f"choice is {choice!r}, but must be 'yes', 'no' or 'optional'")
    if _chosen is None:
        with _lock:
            if _chosen is None:
                _chosen = _choose(wish, gpu_id)
    if isinstance(_chosen, str):
        if wish == "yes":
            raise Error(f"a GPU is needed, but doppio is on the CPU for good: {_chosen}")
        return False
    if _inherited:
        raise Error("a forked process cannot use its parent's GPU; start it with 'spawn'")
    if wish == "no" or gpu_id not in (None, _chosen):
        raise Error(
            f"doppio is on GPU {_chosen} for good, and a process has only one; to choose"
            " otherwise, call use_gpu before any other function"
        )
    return True


def set_num_threads(count: int) -> None:
    """Sets how many CPU threads a call may use. No result depends on it.

    0, the initial setting, means OMP_NUM_THREADS, or else one for each core within the CPU quota.
    """
    _core.set_num_threads(count)


def num_threads() -> int:
    """How many CPU threads a call may use."""
    return _core.num_threads()


def _after_fork() -> None:
    global _inherited, _lock
    _inherited = isinstance(_chosen, int)
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_after_fork)
