"""doppio's sequence distances for scirpy, which this module imports."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scirpy.ir_dist import metrics

from ._sequences import TcrdistOptions, seqdist

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix
    from typing_extensions import Unpack

__all__ = ["DistanceCalculator"]


class DistanceCalculator(metrics.DistanceCalculator):  # type: ignore[misc, unused-ignore]
    """A `metric` for `scirpy.pp.ir_dist`, which files its results under the name "custom".

    The arguments are those of `doppio.seqdist`. Give the cutoff here: `ir_dist` does not pass its
    own on.
    """

    def __init__(
        self, metric: str = "hamming", cutoff: int | None = None, **tcrdist: Unpack[TcrdistOptions]
    ) -> None:
        seqdist([], None, metric, cutoff, **tcrdist)  # Checks the arguments.
        self.cutoff = cutoff
        self._metric = metric
        self._tcrdist = tcrdist

    def calc_dist_mat(self, seqs: Sequence[str], seqs2: Sequence[str] | None = None) -> csr_matrix:
        """The distance + 1 of each pair within the cutoff."""
        return seqdist(seqs, seqs2, self._metric, self.cutoff, verbatim=True, **self._tcrdist)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._tcrdist.items())
        return f"doppio.scirpy.DistanceCalculator({self._metric!r}, {self.cutoff}{options})"
