"""The operations of p-norm networks that PyTorch lacks."""

import threading
from typing import Any

from . import _core
from ._arrays import Array, backend_of, dtype_name, shared_backend, take


def group_pnorm(x: Array, group_size: int, p: float = 2.0) -> Array:
    """The p-norm of each run of `group_size` elements along the last axis.

    It is computed where `x` lies, in float32 or float64. PyTorch can take its gradient.

    Args:
        p: 0 or more. 0 counts the elements that are not zero, and `math.inf` gives the largest
            magnitude.
    """
    backend = backend_of(x)
    if getattr(x, "requires_grad", False):
        from ._autograd import GroupPnorm

        return GroupPnorm.apply(x, group_size, p)
    x = take(backend, x, "x")
    *rows, width = x.shape
    if group_size < 1 or width % group_size != 0:
        raise ValueError(f"the last axis has {width} elements: no groups of {group_size} fill that")
    y = backend.empty(x, *rows, width // group_size)
    _core.group_pnorm(backend.lend(x), backend.lend(y), p, backend.stream())
    return y


def group_pnorm_deriv(x: Array, y: Array, p: float = 2.0, grad: Array | None = None) -> Array:
    """The derivative of each group's norm by each of its elements; 0 where either is 0.

    Args:
        x: The input of `group_pnorm`. The result has its shape.
        y: The output.
        grad: If given, a gradient with respect to `y`. The result is then that with respect to `x`.
    """
    backend = shared_backend((x, y) if grad is None else (x, y, grad))
    x = take(backend, x, "x")
    dtype = dtype_name(x.dtype)
    y = take(backend, y, "y", dtype, x.ndim)
    if x.shape[:-1] != y.shape[:-1] or x.shape[-1] < y.shape[-1] or x.shape[-1] > 0 == y.shape[-1]:
        raise ValueError(f"x of the shape {tuple(x.shape)} cannot give y of {tuple(y.shape)}")
    if grad is not None:
        grad = take(backend, grad, "grad", dtype)
        if grad.shape != y.shape:
            raise ValueError(f"grad has the shape {tuple(grad.shape)}, but y has {tuple(y.shape)}")
        grad = backend.lend(grad)
    out = backend.empty(x, *x.shape)
    _core.group_pnorm_deriv(
        backend.lend(x), backend.lend(y), grad, backend.lend(out), p, backend.stream()
    )
    return out


class OnlinePreconditioner:
    """The online natural gradient of Povey, Zhang and Khudanpur (2015).

    Fed a stream of matrices of one width, it multiplies each by the inverse of a smoothed,
    low-rank estimate of the covariance of those before it. A layer needs one for its inputs, and
    one for the gradients of its outputs. It can be pickled and copied, and then goes on with the
    same results. The pickle loads with or without a GPU.

    Args:
        rank: Of the estimate; it is cut to the width less 1.
        update_period: Calls between refreshes of the estimate, after the first 10.
        num_samples_history: The rows over which it forgets.
        alpha: Its smoothing towards the identity.

    Attributes:
        gamma: The factor that restored the last matrix's norm.
    """

    def __init__(
        self,
        rank: int = 40,
        *,
        update_period: int = 1,
        num_samples_history: float = 2000,
        alpha: float = 4,
    ) -> None:
        self._state = _core.OnlinePreconditioner.create(
            {
                "rank": rank,
                "update_period": update_period,
                "num_samples_history": num_samples_history,
                "alpha": alpha,
            }
        )
        self._lock = threading.Lock()
        self.gamma = 1.0

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {"estimate": self._state.save(), "gamma": self.gamma}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self._state = _core.OnlinePreconditioner.load(saved["estimate"])
        self._lock = threading.Lock()
        self.gamma = saved["gamma"]

    def precondition(self, x: Array) -> Array:
        """Returns `x` preconditioned, in float32, with the same Frobenius norm; and learns from it.

        The last axis is the width, and all others count as rows. If `x` holds an infinity or a
        NaN, it comes back as it is and nothing is learnt, so a gradient scaler can skip the step.
        """
        backend = backend_of(x)
        x = take(backend, x, "x", "float32")
        out = backend.empty(x, *x.shape)
        stream = backend.device_stream()
        with self._lock:
            self.gamma = self._state.precondition(backend.lend(x), backend.lend(out), stream)
        return out
