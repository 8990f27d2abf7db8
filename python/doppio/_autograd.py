"""Imported only for a tensor that needs a gradient."""

from typing import Any

import torch

from ._arrays import Array
from ._ctc import compute_ctc
from ._operations import group_pnorm, group_pnorm_deriv


class GroupPnorm(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, x: Array, group_size: int, p: float) -> Array:
        y = group_pnorm(x.detach(), group_size, p)
        ctx.save_for_backward(x, y)
        ctx.p = p
        return y

    @staticmethod
    def backward(ctx: Any, grad: Array) -> tuple[Array, None, None]:
        if torch.is_grad_enabled():
            raise NotImplementedError("doppio.group_pnorm has no second derivative")
        x, y = ctx.saved_tensors
        return group_pnorm_deriv(x, y, ctx.p, grad), None, None


class Ctc(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(
        ctx: Any,
        scores: Array,
        frames: list[int],
        labels: list[list[int]],
        blank: int,
        batch_first: bool,
    ) -> Array:
        losses, gradient = compute_ctc(scores.detach(), frames, labels, blank, batch_first, True)
        ctx.save_for_backward(gradient)
        ctx.shape = (-1, 1, 1) if batch_first else (1, -1, 1)
        return losses

    @staticmethod
    def backward(ctx: Any, grad: Array) -> tuple[Array, None, None, None, None]:
        if torch.is_grad_enabled():
            raise NotImplementedError("doppio.ctc_loss has no second derivative")
        return ctx.saved_tensors[0] * grad.reshape(ctx.shape), None, None, None, None
