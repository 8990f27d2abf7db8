"""Whisper's and Kaldi's features. They are computed where the samples lie."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _core
from ._arrays import Array, shared_place
from ._audio import is_list_of_signals, take_samples
from ._options import choose

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _KaldiOptions(TypedDict, total=False):
    sample_frequency: float
    frame_length: float
    frame_shift: float
    snip_edges: bool
    dither: float
    remove_dc_offset: bool
    preemphasis_coefficient: float
    window_type: str
    blackman_coeff: float
    round_to_power_of_two: bool
    num_mel_bins: int
    low_freq: float
    high_freq: float
    vtln_warp: float
    vtln_low: float
    vtln_high: float
    use_energy: bool
    raw_energy: bool
    energy_floor: float
    htk_compat: bool


class _FbankOptions(_KaldiOptions, total=False):
    use_log_fbank: bool
    use_power: bool


class _MfccOptions(_KaldiOptions, total=False):
    num_ceps: int
    cepstral_lifter: float


_IS_UNIT = {"int16": False, "unit": True}


@functools.lru_cache(maxsize=32, typed=True)
def _kaldi_extractor(kind: str, /, **options: Any) -> _core.Extractor:
    make = _core.Extractor.fbank if kind == "fbank" else _core.Extractor.mfcc
    return make({"dither": 0, **options})


@functools.lru_cache(maxsize=32, typed=True)
def _whisper_extractor(padding: str, n_mels: int, appended_zeros: int) -> _core.Extractor:
    return _core.Extractor.whisper(
        choose("padding", padding, _core.WhisperPadding.__members__),
        {"n_mels": n_mels, "appended_zeros": appended_zeros},
    )


def _extract(
    extractor: _core.Extractor, samples: Any, unit: bool, seed: int, frames_last: bool = False
) -> Array:
    is_list = is_list_of_signals(samples)
    given = samples if is_list else (samples,)
    place = shared_place(given)
    dim = extractor.dim
    results, lent_samples, lent_results = [], [], []
    for each in given:
        signal = take_samples(place, each, "samples", "float32", unit)
        *batch, length = signal.shape
        frames = extractor.num_frames(length)
        shape = (*batch, dim, frames) if frames_last else (*batch, frames, dim)
        result = place.empty(shape, "float32")
        results.append(result)
        lent_samples.append(place.lend(signal))
        lent_results.append(place.lend(result))
    extractor.compute(lent_samples, lent_results, unit, seed, place.stream())
    return results if is_list else results[0]


def whisper_mel(
    samples: Array,
    n_mels: int = 80,
    *,
    padding: Literal["plain", "append", "chunk"] = "plain",
    appended_zeros: int = 480000,
) -> Array:
    """Whisper's log-mel spectrogram, as float32 of the shape (n_mels, frames).

    Args:
        samples: Mono audio at 16 kHz: int16, or floats with a full scale of 1. A 2-D array is a
            batch with a signal in each row, and a list of arrays gives a list.
        n_mels: 80, or 128 for large-v3 and turbo.
        padding: "plain" adds none, as OpenAI's function. "append" adds `appended_zeros`, as its
            transcriber. "chunk" cuts or fills to 30 s, as Hugging Face's models need.
    """
    return _extract(_whisper_extractor(padding, n_mels, appended_zeros), samples, True, 0, True)


def fbank(
    samples: Array,
    *,
    scale: Literal["int16", "unit"] = "int16",
    seed: int = 0,
    **options: Unpack[_FbankOptions],
) -> Array:
    """Kaldi's log mel filterbank features, as float32 of the shape (frames, num_mel_bins).

    Args:
        samples: Mono audio. A 2-D array is a batch with a signal in each row, and a list of
            arrays gives a list.
        scale: "int16" takes the values as they are, as kaldi-native-fbank and torchaudio do.
            "unit" is for floats with a full scale of 1, and gives what Kaldi does for their file.
        seed: Decides the dither. Each further signal of a batch has the next.
        options: The flags of compute-fbank-feats, such as `sample_frequency=8000` or
            `num_mel_bins=80`. They have Kaldi's defaults, except that `dither` is 0.
    """
    unit = choose("scale", scale, _IS_UNIT)
    return _extract(_kaldi_extractor("fbank", **options), samples, unit, seed)


def mfcc(
    samples: Array,
    *,
    scale: Literal["int16", "unit"] = "int16",
    seed: int = 0,
    **options: Unpack[_MfccOptions],
) -> Array:
    """Kaldi's MFCC features, as float32 of the shape (frames, num_ceps).

    The arguments are as for `fbank`, and the options are the flags of compute-mfcc-feats.
    """
    unit = choose("scale", scale, _IS_UNIT)
    return _extract(_kaldi_extractor("mfcc", **options), samples, unit, seed)
