"""Whisper's and Kaldi's features. They are computed where the samples lie."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _core
from ._arrays import Array, backend_of, shared_backend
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
    extractor: _core.Extractor, samples: Any, scale: str | None, seed: int, is_whisper: bool = False
) -> Array:
    unit = is_whisper if scale is None else choose("scale", scale, _IS_UNIT)

    def prepare(x: Any) -> tuple[Array, Array]:
        """The converted samples, and an array for their features."""
        signal = take_samples(backend, x, "samples", "float32", unit, scale is None)
        *batch, length = signal.shape
        frames = extractor.num_frames(length)
        shape = (extractor.dim, frames) if is_whisper else (frames, extractor.dim)
        return signal, backend.empty(signal, *batch, *shape)

    if is_list_of_signals(samples):
        backend = shared_backend(samples)
        pairs = [prepare(each) for each in samples]
        lent = [(backend.lend(signal), backend.lend(result)) for signal, result in pairs]
        extractor.compute(lent, unit, seed, backend.stream())
        return [result for _, result in pairs]
    backend = backend_of(samples)
    signal, result = prepare(samples)
    extractor.compute([(backend.lend(signal), backend.lend(result))], unit, seed, backend.stream())
    return result


def whisper_mel(
    samples: Array,
    n_mels: int = 80,
    *,
    padding: Literal["plain", "append", "chunk"] = "plain",
    appended_zeros: int = 480000,
    scale: Literal["int16", "unit"] | None = None,
) -> Array:
    """Whisper's log-mel spectrogram, as float32 of the shape (n_mels, frames).

    Args:
        samples: Mono audio at 16 kHz: int16, or floats with a full scale of 1. A 2-D array is a
            batch with a signal in each row, and a list of arrays gives a list.
        n_mels: 80, or 128 for large-v3 and turbo.
        padding: "plain" adds none, as OpenAI's function. "append" adds `appended_zeros`, as its
            transcriber. "chunk" cuts or fills to 30 s, as Hugging Face's models need.
        scale: "int16" is for floats with a full scale of 32768. With none, "unit" is assumed, and
            samples on the host that lie far beyond it are refused.
    """
    return _extract(_whisper_extractor(padding, n_mels, appended_zeros), samples, scale, 0, True)


def fbank(
    samples: Array,
    *,
    scale: Literal["int16", "unit"] | None = None,
    seed: int = 0,
    **options: Unpack[_FbankOptions],
) -> Array:
    """Kaldi's log mel filterbank features, as float32 of the shape (frames, num_mel_bins).

    Args:
        samples: Mono audio. A 2-D array is a batch with a signal in each row, and a list of
            arrays gives a list.
        scale: "int16" takes the values as they are, as kaldi-native-fbank and torchaudio do.
            "unit" is for floats with a full scale of 1, and gives what Kaldi does for their file.
            With none, "int16" is assumed, and samples on the host that contradict it are refused.
        seed: Decides the dither. Each further signal of a batch has the next.
        options: The flags of compute-fbank-feats, such as `sample_frequency=8000` or
            `num_mel_bins=80`. They have Kaldi's defaults, except that `dither` is 0.
    """
    return _extract(_kaldi_extractor("fbank", **options), samples, scale, seed)


def mfcc(
    samples: Array,
    *,
    scale: Literal["int16", "unit"] | None = None,
    seed: int = 0,
    **options: Unpack[_MfccOptions],
) -> Array:
    """Kaldi's MFCC features, as float32 of the shape (frames, num_ceps).

    The arguments are as for `fbank`, and the options are the flags of compute-mfcc-feats.
    """
    return _extract(_kaldi_extractor("mfcc", **options), samples, scale, seed)
