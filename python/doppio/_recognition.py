"""What a model's calls for transcribing and aligning take and give."""

import contextlib
import dataclasses
import os
import threading
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypedDict

from . import _core
from ._arrays import NUMPY, Array, Path, to_host
from ._audio import read_audio, take_samples
from ._device import use_gpu
from ._options import choose

_FORMATS = {"text": 0, "ctm": 1, "json": 2, "srt": 3, "textgrid": 4}


class Word(NamedTuple):
    """Its times are in seconds from the start of the utterance."""

    text: str
    start: float
    end: float


class Edits(NamedTuple):
    """The fewest edits that turn references of that length in all into the hypotheses."""

    length: int
    insertions: int
    deletions: int
    substitutions: int


@dataclasses.dataclass
class Transcript:
    """One utterance's words. The key is its name, or "samples" for an array."""

    key: str
    seconds: float
    words: list[Word]

    @property
    def text(self) -> str:
        """The words, with spaces between them."""
        return " ".join(word.text for word in self.words)

    def format(self, kind: Literal["text", "ctm", "json", "srt", "textgrid"]) -> str:
        """What `doppio transcribe` prints with that `--format`."""
        number = choose("kind", kind, _FORMATS)
        return _core.format_transcript(os.fsencode(self.key), self.seconds, self.words, number)


class Search(TypedDict, total=False):
    beam: int
    lm: Path | None
    lm_weight: float
    word_bonus: float


def to_transcript(fields: Any) -> Transcript:
    key, seconds, words = fields
    return Transcript(key or "samples", seconds, [Word(*word) for word in words])


def take_recording(audio: Path | Array, sample_rate: int | None) -> tuple[Array, int]:
    """Mono floats on the host, and their rate."""
    if isinstance(audio, (str, os.PathLike)):
        audio, sample_rate = read_audio(audio)
    if sample_rate is None:
        raise TypeError("an array of samples needs its sample_rate")
    samples = take_samples(NUMPY, to_host(audio), "audio", "float32", True, True)
    if samples.ndim != 1:
        raise ValueError(f"audio has the shape {samples.shape}, but must be (samples,)")
    return samples, sample_rate


class Recognizers:
    """Keeps a model's recogniser of the last options, for one thread at a time."""

    def __init__(self, net: _core.Model) -> None:
        self._net = net
        self._lock = threading.RLock()
        self._kept: tuple[object, _core.Recognizer] | None = None

    @contextlib.contextmanager
    def with_options(self, search: Search, allow_pipes: bool = False) -> Iterator[_core.Recognizer]:
        lm = search.get("lm")
        written = os.stat(lm).st_mtime_ns if lm is not None and os.path.exists(lm) else None
        options = (search, allow_pipes, written)
        use_gpu()
        with self._lock:
            if self._kept is None or self._kept[0] != options:
                self._kept = (options, _core.Recognizer(self._net, {**search}, allow_pipes))
            yield self._kept[1]

    @contextlib.contextmanager
    def last(self) -> Iterator[_core.Recognizer]:
        """For work that does not search."""
        with self._lock:
            if self._kept is not None:
                yield self._kept[1]
                return
            with self.with_options({}) as recognizer:
                yield recognizer
