"""The loss of connectionist temporal classification."""

import itertools
import math
from typing import Any, Literal

import numpy as np

from . import _core
from ._arrays import Array, backend_of, take, to_host
from ._options import choose


def _integers(x: Any, what: str) -> Array:
    x = to_host(x)
    if x.size > 0 and (x.dtype.kind not in "iu" or np.abs(x).max() >= 2**31):
        raise TypeError(f"{what} must hold integers of up to 32 bits, but is {x.dtype}")
    return x.astype(np.int64)


def _take_targets(
    targets: Any, input_lengths: Any, target_lengths: Any
) -> tuple[list[int], list[list[int]]]:
    frames = _integers(input_lengths, "input_lengths").reshape(-1).tolist()
    lengths = _integers(target_lengths, "target_lengths").reshape(-1).tolist()
    targets = _integers(targets, "targets")
    if len(lengths) == len(frames) and min(lengths, default=0) >= 0:
        if targets.ndim == 2 and len(targets) == len(lengths):
            if max(lengths, default=0) <= targets.shape[1]:
                return frames, [row[:n].tolist() for row, n in zip(targets, lengths, strict=True)]
        elif targets.ndim == 1 and len(targets) == sum(lengths):
            bounds = itertools.pairwise([0, *itertools.accumulate(lengths)])
            return frames, [targets[first:end].tolist() for first, end in bounds]
    raise ValueError(
        f"targets of the shape {targets.shape} do not fit {len(frames)} input_lengths"
        f" and the target_lengths {lengths}"
    )


def compute_ctc(
    scores: Array,
    frames: list[int],
    labels: list[list[int]],
    blank: int,
    batch_first: bool,
    wants_gradient: bool,
) -> tuple[Array, Array]:
    backend = backend_of(scores)
    scores = take(backend, scores, "scores", ndim=3)
    count = scores.shape[0 if batch_first else 1]
    if count != len(frames) or scores.shape[2] == 0:
        raise ValueError(
            f"scores of the shape {tuple(scores.shape)} are not those of {len(frames)} sequences"
        )
    losses = backend.empty(scores, count)
    gradient = backend.empty(scores, *scores.shape) if wants_gradient else None
    lent = None if gradient is None else backend.lend(gradient)
    _core.ctc(
        backend.lend(scores),
        frames,
        labels,
        blank,
        batch_first,
        backend.lend(losses),
        lent,
        backend.stream(),
    )
    return losses, gradient


def ctc_loss(
    scores: Array,
    targets: Any,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: Literal["mean", "sum", "none"] = "mean",
    zero_infinity: bool = False,
    *,
    batch_first: bool = False,
) -> Array:
    """PyTorch's `ctc_loss` of the log-softmax of `scores`, with the same bits on every run.

    It is computed where `scores` lies, in float32 or float64. PyTorch can take its gradient.

    Args:
        scores: Logits or log probabilities, of (frames, batch, classes); or with `batch_first`, of
            (batch, frames, classes).
        targets: A padded row of labels for each sequence, or all the labels end to end. They and
            the lengths are read on the host, so keep them there.
        reduction: "mean" is the mean of each loss over its target's length.
        zero_infinity: Counts the loss of a target that its frames cannot hold as 0. Its gradient
            is 0 in either case.
    """
    choose("reduction", reduction, dict.fromkeys(("mean", "sum", "none")))
    frames, labels = _take_targets(targets, input_lengths, target_lengths)
    if getattr(scores, "requires_grad", False):
        from ._autograd import Ctc

        losses = Ctc.apply(scores, frames, labels, blank, batch_first)
    else:
        losses = compute_ctc(scores, frames, labels, blank, batch_first, False)[0]
    if zero_infinity:
        losses[losses == math.inf] = 0
    if reduction != "mean":
        return losses.sum() if reduction == "sum" else losses
    lengths = np.array([max(len(each), 1) for each in labels], np.float32)
    return (losses / backend_of(losses).from_numpy(lengths)).mean()


def ctc_loss_and_gradient(
    scores: Array,
    targets: Any,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    *,
    batch_first: bool = False,
) -> tuple[Array, Array]:
    """Each sequence's loss as from `ctc_loss`, and the gradient of their sum by `scores`."""
    frames, labels = _take_targets(targets, input_lengths, target_lengths)
    return compute_ctc(scores, frames, labels, blank, batch_first, True)
