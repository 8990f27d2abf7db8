"""The ViSQOL audio metric."""

from __future__ import annotations

import dataclasses
import functools
import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, Path, backend_of, shared_backend
from ._audio import is_list_of_signals, take_samples
from ._device import use_gpu
from ._errors import Error
from ._options import choose

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclasses.dataclass(eq=False)
class VisqolPatch:
    """A stretch of the reference, and its match. Times are in seconds, after the alignment."""

    similarity: float
    ref_patch_start_time: float
    ref_patch_end_time: float
    deg_patch_start_time: float
    deg_patch_end_time: float
    freq_band_means: NDArray[np.float64]


@dataclasses.dataclass(eq=False)
class VisqolResult:
    """A pair's scores, under the names of Google's implementation.

    Attributes:
        moslqo: The grade, from 1 to 5.
        vnsim: The mean of `fvnsim`.
        fvnsim: Each band's mean similarity, lowest band first.
        fvnsim10: That of its worst tenth of patches.
        fstdnsim: Its deviation.
        fvdegenergy: The degraded signal's mean level in it.
        center_freq_bands: In Hz.
        alignment_lag_s: Negative if the degraded signal is late.
        error: With `errors="keep"`, why the pair has no score; `moslqo` is then NaN.
        reference_filepath: Empty for an array.
    """

    moslqo: float
    vnsim: float
    fvnsim: NDArray[np.float64] = dataclasses.field(repr=False)
    fvnsim10: NDArray[np.float64] = dataclasses.field(repr=False)
    fstdnsim: NDArray[np.float64] = dataclasses.field(repr=False)
    fvdegenergy: NDArray[np.float64] = dataclasses.field(repr=False)
    center_freq_bands: NDArray[np.float64] = dataclasses.field(repr=False)
    alignment_lag_s: float
    error: str
    warnings: list[str]
    _patches: NDArray[np.float64] = dataclasses.field(repr=False)
    reference_filepath: str = ""
    degraded_filepath: str = ""

    @functools.cached_property
    def patch_sims(self) -> list[VisqolPatch]:
        """The patches, in order. One with no match has a similarity of 0."""
        rows = self._patches.reshape(-1, 5 + len(self.fvnsim))
        return [VisqolPatch(*row[:5].tolist() + [row[5:]]) for row in rows]


class _Options(TypedDict, total=False):
    use_speech_mode: bool
    use_lattice_model: bool
    use_unscaled_speech_mos_mapping: bool
    similarity_to_quality_model: Path
    search_window_radius: int
    disable_global_alignment: bool
    disable_realignment: bool
    as_upstream: bool
    allow_silent_reference: bool


class _Shaped(Protocol):
    @property
    def ndim(self) -> int: ...


@functools.lru_cache(maxsize=4)
def _scorer(*options: Any) -> _core.Visqol:
    return _core.Visqol.create(dict(options))


def _path_of(x: Any) -> str:
    return os.fspath(x) if isinstance(x, (str, os.PathLike)) else ""


def _signals(x: Any) -> list[Any] | None:
    """The signals of a batch; None for one alone."""
    if is_list_of_signals(x) or getattr(x, "ndim", 1) == 2:
        return list(x if isinstance(x, (list, tuple)) else _take(x, "a batch"))
    if hasattr(x, "tolist") and getattr(x.dtype, "kind", "") in ("O", "U"):
        return list(x.tolist())  # A column of paths.
    return None


def _take(x: Any, what: str) -> Array:
    """The library checks the scale, on either device."""
    return take_samples(backend_of(x), x, what, "float64", unit=True, is_assumed=False)


def _score_mixed(
    scorer: _core.Visqol, pairs: list[tuple[Any, Any]], rate: int | None, resample: bool
) -> list[Any]:
    """The fields of the results, for pairs that have at least one array among them."""
    if rate is None or rate != int(rate):
        raise ValueError(f"sample_rate is {rate!r}, but arrays need a whole number of Hz")
    arrays: dict[int, Array] = {}  # A reference may serve many pairs, and is converted once.

    def lend(x: Any, what: str) -> Any:
        if path := _path_of(x):
            return path
        if id(x) not in arrays:
            arrays[id(x)] = _take(x, what)
        samples = arrays[id(x)]
        if samples.ndim != 1:
            raise ValueError(f"{what} has the shape {tuple(samples.shape)}, but must be 1-D")
        return backend_of(samples).lend(samples)

    lent = [(lend(first, "reference"), lend(second, "degraded")) for first, second in pairs]
    on_gpu = [x for x in arrays.values() if backend_of(x).gpu_id is not None]
    return scorer.score_mixed(lent, int(rate), resample, shared_backend(on_gpu).device_stream())


@overload
def visqol(  # type: ignore[overload-overlap]
    reference: Path | _Shaped,
    degraded: Path | _Shaped,
    sample_rate: int | None = None,
    *,
    resample: bool = False,
    errors: Literal["raise", "keep"] = "raise",
    **options: Unpack[_Options],
) -> VisqolResult: ...
@overload
def visqol(
    reference: Path | _Shaped | Sequence[Path | _Shaped],
    degraded: Sequence[Path | _Shaped],
    sample_rate: int | None = None,
    *,
    resample: bool = False,
    errors: Literal["raise", "keep"] = "raise",
    **options: Unpack[_Options],
) -> list[VisqolResult]: ...
def visqol(
    reference: Any,
    degraded: Any,
    sample_rate: int | None = None,
    *,
    resample: bool = False,
    errors: Literal["raise", "keep"] = "raise",
    **options: Unpack[_Options],
) -> VisqolResult | list[VisqolResult]:
    """Grades degraded audio against its reference, as Google's ViSQOL v3 does.

    `doppio fetch-models` downloads the two model files that it needs.

    Args:
        reference: A path, or mono samples: int16, or floats with a full scale of 1. A list of
            those, or an array with a signal in each row, is a batch.
        degraded: The same. A batch gives a list of results, and may have one reference for all.
        sample_rate: Of the arrays. Audio mode is meant for 48000, and speech mode for 16000.
        resample: Converts the audio to that rate first.
        errors: "keep" gives a pair that cannot be scored a result with its `error`.
        options: The flags of `doppio visqol`, such as `use_speech_mode=True`, with their defaults.
    """
    keep_errors = choose("errors", errors, {"raise": False, "keep": True})
    scorer = _scorer(*options.items())
    references, batch = _signals(reference), _signals(degraded)
    if references is not None and (batch is None or len(batch) != len(references)):
        count = 1 if batch is None else len(batch)
        raise ValueError(f"there are {len(references)} references for {count} degraded signals")
    seconds = [degraded] if batch is None else batch
    pairs = list(zip(references or [reference] * len(seconds), seconds, strict=True))
    paths = [(_path_of(first), _path_of(second)) for first, second in pairs]
    if all(map(all, paths)):
        use_gpu()
        columns = [first for first, _ in paths], [second for _, second in paths]
        fields = scorer.score_paths(*columns, resample, keep_errors)
    else:
        fields = _score_mixed(scorer, pairs, sample_rate, resample)
    results = [VisqolResult(*each) for each in fields]
    for index, result in enumerate(results):
        result.reference_filepath, result.degraded_filepath = paths[index]
        if result.error and not keep_errors:
            location = [] if batch is None else [f"pair {index}"]
            if names := " and ".join(filter(None, paths[index])):
                location.append(names)
            raise Error(": ".join([*location, result.error]))
        for message in result.warnings:
            warnings.warn(message, stacklevel=2)
    return results[0] if batch is None else results
