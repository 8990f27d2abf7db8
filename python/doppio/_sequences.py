"""All pairs of sequences within a distance."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np

from . import _core
from ._device import use_gpu
from ._options import choose

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix
    from typing_extensions import Unpack


class TcrdistOptions(TypedDict, total=False):
    dist_weight: int
    gap_penalty: int
    ntrim: int
    ctrim: int
    fixed_gappos: bool
    base_matrix: Literal["blosum62", "tcrblosum"]
    chain_type: Literal["VJ", "VDJ"]
    distance_cap: int | None


def _as_list(name: str, seqs: Any) -> list[Any]:
    if isinstance(seqs, (str, bytes)):
        raise TypeError(f"{name} must be a list of strings, not one string")
    if isinstance(seqs, list):
        return seqs
    return list(seqs.tolist() if hasattr(seqs, "tolist") else seqs)


def _translate(options: dict[str, Any]) -> dict[str, Any]:
    """From scirpy's options to the library's."""
    base, chain_type = options.pop("base_matrix", "blosum62"), options.pop("chain_type", None)
    if choose("base_matrix", base, {"blosum62": False, "tcrblosum": True}):
        options["base_matrix"] = choose("chain_type", chain_type, _core.TcrBlosum.__members__)
    if options.get("distance_cap", 0) is None:
        options["distance_cap"] = _core.NO_CAP
    return options


def seqdist(
    seqs: Iterable[str | None],
    seqs2: Iterable[str | None] | None = None,
    metric: str = "hamming",
    cutoff: int | None = None,
    *,
    verbatim: bool = False,
    **tcrdist: Unpack[TcrdistOptions],
) -> csr_matrix:
    """Finds all pairs of ASCII strings within a distance, as scirpy does.

    Args:
        seqs: The rows. None and NaN are missing values, which are near nothing.
        seqs2: The columns; by default `seqs` again.
        metric: "hamming", "normalized_hamming", "levenshtein", "tcrdist" or "identity".
        cutoff: The largest distance: by default 20 for TCRdist, and otherwise 2.
        verbatim: Takes each string as it is. Otherwise it is trimmed and made upper case, and
            "", "NA", "None", "out_of_frame" and the like are missing too.
        tcrdist: The options of scirpy's TCRdist.

    Returns:
        A matrix of uint16, with the distance + 1 for each pair within the cutoff.
    """
    from scipy.sparse import csr_matrix  # Slow to import, and nothing else needs it.

    chosen = choose("metric", metric, _core.SequenceMetric.__members__)
    if tcrdist and chosen is not _core.SequenceMetric.tcrdist:
        raise TypeError(f"unexpected keyword argument {next(iter(tcrdist))!r} for {metric}")
    rows = _as_list("seqs", seqs)
    columns = None if seqs2 is None else _as_list("seqs2", seqs2)
    options = _translate({"cutoff": cutoff, **tcrdist})
    use_gpu()
    values, indices, starts = _core.seqdist(rows, columns, verbatim, chosen, options)
    if len(values) <= np.iinfo(np.int32).max:
        starts = starts.astype(np.int32)  # Or SciPy would widen the indices.
    shape = len(rows), len(rows if columns is None else columns)
    return csr_matrix((values, indices, starts), shape)
