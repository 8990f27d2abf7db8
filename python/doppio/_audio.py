"""Samples, from files and from arrays."""

import math
import numbers
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import NUMPY, Array, Backend, Path, dtype_name, take

_MOST_CHANNELS = 8
_MOST_OVERLOAD = 16  # Floats may pass full scale, but not by 24 dB.
_MOST_UNIT_PEAK = 2  # Decoders and resamplers overshoot a little.


def read_audio(path: Path, sample_rate: int | None = None) -> tuple[NDArray[np.float64], int]:
    """Reads the mean of a file's channels, with a full scale of 1. Returns that and its rate.

    Args:
        path: WAV, FLAC, Ogg, MP3 and others; with FFmpeg installed, M4A and WebM too.
            Audio that is damaged or cut short is an error.
        sample_rate: If given, the samples are converted to this rate.
    """
    samples, rate = _core.read_audio(path, sample_rate)
    return samples, rate


def is_list_of_signals(x: object) -> bool:
    return isinstance(x, (list, tuple)) and not (x and isinstance(x[0], numbers.Number))


def _check_scale(backend: Backend, samples: Array, what: str, unit: bool) -> None:
    peak = _core.peak(backend.lend(samples))
    if peak > _MOST_OVERLOAD * (1 if unit else 32768) and math.isfinite(peak):
        assumed, way_out = ("1", "divide by 32768") if unit else ("32768", "scale it to that")
        raise ValueError(
            f"the peak of the {what} is {peak:g}, but full scale is {assumed}; {way_out}"
        )
    # Whole numbers this small are 16-bit audio that is nearly silent.
    if not unit and peak <= _MOST_UNIT_PEAK and bool((samples != samples.round()).any()):
        raise ValueError(
            f"the peak of the {what} is {peak:g}, but full scale is taken to be 32768; give"
            " scale='unit' if it is 1, or scale='int16' to use the values as they are"
        )


def take_samples(
    backend: Backend, x: Any, what: str, dtype: str, unit: bool, is_assumed: bool
) -> Array:
    """One signal, or one in each row. If full scale is to be 1, integers are scaled to that.

    A scale that is only assumed is checked, but not on a GPU, where that would mean a wait.
    """
    if backend is NUMPY and not isinstance(x, np.ndarray):
        if isinstance(x, (str, os.PathLike)):
            raise TypeError(f"{what} must be an array; doppio.read_audio makes one from a file")
        x = np.asarray(x)
    samples = take(backend, x, what, dtype)
    if x.ndim != 1 and (x.ndim > 2 or 0 < x.shape[1] <= _MOST_CHANNELS < x.shape[0]):
        raise ValueError(
            f"{what} has the shape {tuple(x.shape)}, but must be (samples,) or (batch, samples);"
            " pick or mix the channels first"
        )
    if not unit or samples is x or "float" in (name := dtype_name(x.dtype)):
        if is_assumed and backend.gpu_id is None:
            _check_scale(backend, samples, what, unit)
        return samples
    if name != "int16":
        raise TypeError(f"{what} is {name}, but must be int16, or floats with a full scale of 1")
    samples *= 1 / 32768
    return samples
