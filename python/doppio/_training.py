"""Training nets, and running them."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import NUMPY, Array, Backend, Path, backend_of, take, to_host
from ._audio import take_samples
from ._device import use_gpu
from ._features import mfcc
from ._options import choose
from ._recognition import Edits, Recognizers, Search, Transcript, take_recording, to_transcript
from ._tables import specifier, write_table

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._training_options import TrainingOptions

_Table: TypeAlias = Path | Mapping[str, Array] | None


@dataclasses.dataclass
class Evaluation:
    """How a model did on some data. The scores are None if those have no targets.

    Attributes:
        predictions: Each utterance's most probable label, or its words.
        objective: The mean log probability of a frame's class.
        frame_accuracy: From 0 to 1.
        utterances_correct: If the classes are those of utt2label.
        wer: A recogniser's word error rate, where 1 is 100%; `cer` is that of characters.
    """

    frames: int
    predictions: dict[str, str] = dataclasses.field(repr=False)
    objective: float | None = None
    frame_accuracy: float | None = None
    utterances_correct: int | None = None
    wer: float | None = None
    cer: float | None = None
    word_edits: Edits | None = None
    character_edits: Edits | None = None


def _evaluation(fields: dict[str, Any]) -> Evaluation:
    edits = {name: Edits(*value) for name, value in fields.items() if name.endswith("_edits")}
    return Evaluation(**(fields | edits))


@dataclasses.dataclass
class EpochReport:
    """An epoch, counted from 1, with the mean log probability of its frames' classes."""

    epoch: int
    learning_rate: float
    objective: float
    frames_per_second: float
    valid: Evaluation | None


@contextlib.contextmanager
def _source(data_dir: Path | None, feats: _Table, targets: _Table) -> Iterator[_core.DataSource]:
    with contextlib.ExitStack() as stack:

        def rspecifier(table: _Table, name: str) -> str:
            if isinstance(table, Mapping):
                path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), name)
                write_table(path, table)
                table = path
            return "" if table is None else specifier(table)

        tables = rspecifier(feats, "feats"), rspecifier(targets, "targets")
        yield _core.DataSource(data_dir or "", *tables)


class Model:
    """A trained net, from `train` or `load_model`.

    Attributes:
        labels: One for each output.
        priors: Of those classes; empty if the model has none.
        sample_rate: Of its audio; 0 if it was trained on a table of features.
        is_recognizer: Whether it was trained with CTC, and so gives words.
        frame_subsampling_factor: A recogniser has an output for every so many frames.
        ivector_dim: 0 if the net takes no i-vectors.
        left_context: The frames before its own that an output depends on.
    """

    labels: list[str]
    priors: NDArray[np.float32]
    sample_rate: int
    is_recognizer: bool
    frame_subsampling_factor: int
    input_dim: int
    ivector_dim: int
    left_context: int
    right_context: int
    num_parameters: int

    def __init__(self, net: _core.Model) -> None:
        self._net = net
        self._lock = threading.Lock()
        self._planned: tuple[object, _core.Inference] | None = None
        self._recognizers = Recognizers(net)
        vars(self).update(net.fields())

    @contextlib.contextmanager
    def _inference(self, use_priors: bool, options: dict[str, Any]) -> Iterator[_core.Inference]:
        """Keeps the plans and the memory of the last options, for one thread at a time."""
        with self._lock:
            if self._planned is None or self._planned[0] != (use_priors, options):
                self._planned = (
                    (use_priors, options),
                    _core.Inference(self._net, use_priors, {**options}),
                )
            yield self._planned[1]

    def _take_features(self, backend: Backend, features: Array) -> Array:
        features = take(backend, features, "features", "float32", ndim=2)
        if features.shape[1] != self.input_dim:
            raise ValueError(f"there are {features.shape[1]} features, not {self.input_dim}")
        # Normalised features have a mean square near 1, and raw MFCCs near 200.
        if self.sample_rate > 0 and len(features) > 0 and float((features**2).mean()) > 25:
            raise ValueError("the features are not normalised; model.features(samples) makes them")
        return features

    def features(self, samples: Array) -> Array:
        """What `compute` takes for one recording: its features, normalised as in the training.

        Args:
            samples: Mono audio at `sample_rate`: int16, or floats with a full scale of 1.
        """
        if not self._net.normalized_globally:
            raise ValueError("only a model that was trained on audio with cmvn='global' has this")
        backend = backend_of(samples)
        if self.is_recognizer:
            with self._recognizers.last() as recognizer:
                rows = recognizer.features(*take_recording(samples, self.sample_rate))
            return backend.from_numpy(rows)
        samples = take_samples(backend, samples, "samples", "float32", True, True)
        frames = mfcc(samples, scale="unit", sample_frequency=self.sample_rate)
        self._net.normalize(backend.lend(frames), backend.stream())
        return frames

    def compute(
        self,
        features: Array,
        ivectors: Array | None = None,
        *,
        online_ivector_period: int = 0,
        frame_subsampling_factor: int = 1,
        use_priors: bool = False,
        acoustic_scale: float = 1.0,
        apply_exp: bool = False,
        frames_per_chunk: int = 50,
        extra_left_context: int = 0,
        extra_right_context: int = 0,
    ) -> Array:
        """The net's outputs for an utterance of (frames, input_dim), a row for each frame.

        nnet2's nets give probabilities, and most of nnet3's give their logarithms. The first and
        last frames stand in for the context beyond the ends. A model of audio takes normalised
        features, which `features` makes. The keywords are the flags of Kaldi's nnet3-compute.

        Args:
            ivectors: The utterance's i-vector; or with `online_ivector_period`, a row for each so
                many frames.
            frame_subsampling_factor: Only every so many frames have a row; chain models need 3.
        """
        backend = backend_of(features)
        features = self._take_features(backend, features)
        rows = np.empty((0, 0)) if ivectors is None else np.atleast_2d(to_host(ivectors))
        rows = take(NUMPY, rows, "ivectors", "float32", ndim=2)
        options = {
            "online_ivector_period": online_ivector_period,
            "frame_subsampling_factor": frame_subsampling_factor,
            "acoustic_scale": acoustic_scale,
            "apply_exp": apply_exp,
            "frames_per_chunk": frames_per_chunk,
            "extra_left_context": extra_left_context,
            "extra_right_context": extra_right_context,
        }
        stream = backend.device_stream()
        with self._inference(use_priors, options) as inference:
            frames = -(-len(features) // frame_subsampling_factor)
            out = backend.empty(features, frames, len(self.labels))
            inference.compute(backend.lend(features), rows, backend.lend(out), stream)
        return out

    def xvector(
        self,
        features: Array,
        *,
        chunk_size: int = -1,
        min_chunk_size: int = 100,
        pad_input: bool = True,
    ) -> Array:
        """The x-vector of an utterance, as from Kaldi's nnet3-xvector-compute.

        Args:
            chunk_size: The result is the mean over chunks of so many frames; -1 is a single one.
            min_chunk_size: A shorter chunk is padded to this, or without `pad_input` dropped.
        """
        backend = backend_of(features)
        lent = backend.lend(self._take_features(backend, features))
        stream = backend.device_stream()
        with self._inference(False, {}) as inference:
            vector = inference.xvector(lent, chunk_size, min_chunk_size, pad_input, stream)
        if len(vector) == 0:
            raise ValueError(f"{len(features)} frames are too few for an x-vector")
        return backend.from_numpy(vector)

    def evaluate(
        self,
        data_dir: Path | None = None,
        *,
        feats: _Table = None,
        targets: _Table = None,
        allow_pipes: bool = False,
        **search: Unpack[Search],
    ) -> Evaluation:
        """Labels or transcribes each utterance, and scores that if there are targets or a text.

        The data are as for `train`, and `search` is as for `transcribe`.
        """
        if search:
            if data_dir is None or feats is not None or targets is not None:
                raise TypeError("a search takes a data directory, and no feats or targets")
            with self._recognizers.with_options(search, allow_pipes) as recognizer:
                return _evaluation(recognizer.evaluate(data_dir))
        use_gpu()
        with _source(data_dir, feats, targets) as source:
            return _evaluation(self._net.evaluate(source, allow_pipes))

    def transcribe(
        self, audio: Path | Array, sample_rate: int | None = None, **search: Unpack[Search]
    ) -> Transcript:
        """The words of one recording, with their times; or from a model of labels, its label.

        Args:
            audio: A file; or mono samples, as int16 or as floats with a full scale of 1.
            sample_rate: Of those samples, which need it. It may be any.
            search: `beam`, `lm`, `lm_weight` and `word_bonus`, as for `doppio transcribe`.
        """
        if isinstance(audio, (str, os.PathLike)):
            if os.path.isdir(audio):
                raise ValueError(f"{audio} is a folder, which transcribe_all takes")
            return self.transcribe_all([audio], **search)[0]
        with self._recognizers.with_options(search) as recognizer:
            return to_transcript(recognizer.transcribe(*take_recording(audio, sample_rate)))

    def transcribe_all(
        self, inputs: Path | Sequence[Path], *, allow_pipes: bool = False, **search: Unpack[Search]
    ) -> list[Transcript]:
        """As `transcribe`, for audio files, folders of them and data directories."""
        paths = [inputs] if isinstance(inputs, (str, os.PathLike)) else list(inputs)
        with self._recognizers.with_options(search, allow_pipes) as recognizer:
            return [to_transcript(each) for each in recognizer.transcribe_all(paths)]

    def align(self, audio: Path | Array, text: str, sample_rate: int | None = None) -> Transcript:
        """The times of the words of `text` in one recording, which is as for `transcribe`."""
        with self._recognizers.last() as recognizer:
            return to_transcript(recognizer.align(*take_recording(audio, sample_rate), text))

    def align_all(self, data_dir: Path, *, allow_pipes: bool = False) -> list[Transcript]:
        """As `align`, for each utterance of a data directory with wav.scp and text."""
        with self._recognizers.with_options({}, allow_pipes) as recognizer:
            return [to_transcript(each) for each in recognizer.align_all(data_dir)]


def load_model(path: Path) -> Model:
    """Loads the folder that `train` or `doppio train` wrote, or a raw net or final.mdl of Kaldi's."""
    use_gpu()
    return Model(_core.Model.load(path))


_one_run = threading.RLock()  # A run seeds the process's random numbers.


def train(
    data_dir: Path | None = None,
    exp_dir: Path | None = None,
    *,
    feats: _Table = None,
    targets: _Table = None,
    valid: Path | None = None,
    valid_feats: _Table = None,
    valid_targets: _Table = None,
    recipe: Literal["small", "kaldi"] = "small",
    on_epoch: Callable[[EpochReport], object] | None = None,
    allow_pipes: bool = False,
    **options: Unpack[TrainingOptions],
) -> Model:
    """Trains a recogniser on transcripts, or a classifier on labels, as `doppio train` does.

    A run that was broken off, by Ctrl-C or an exception from `on_epoch`, resumes when the call is
    repeated.

    Args:
        data_dir: A Kaldi data directory, with wav.scp, and text or utt2label.
        exp_dir: Gets the model, a checkpoint and a report.
        feats: Features in place of the audio: a table, or a dict of (frames, dim) arrays.
        targets: In place of utt2label: a table, or a dict with each frame's class, from 0.
        valid: Data to score after each epoch; `valid_feats` and `valid_targets` are as above.
        recipe: The defaults of the options; "kaldi" is for acoustic models.
        on_epoch: Called after each epoch, and its checkpoint if it has one.
        allow_pipes: Runs the commands that tables and scp files name.
        options: The other flags of `doppio train`, such as `epochs=5` or `cmvn="speaker"`.
    """
    if exp_dir is None:
        raise TypeError("train needs exp_dir, the folder for the model")
    is_kaldi = choose("recipe", recipe, {"small": False, "kaldi": True})

    def report(epoch: int, rate: float, objective: float, speed: float, scores: Any) -> None:
        if on_epoch is not None:
            on_epoch(EpochReport(epoch, rate, objective, speed, scores and _evaluation(scores)))

    use_gpu()
    with (
        _source(data_dir, feats, targets) as data,
        _source(valid, valid_feats, valid_targets) as held_out,
        _one_run,
    ):
        net = _core.Model.train(data, held_out, exp_dir, is_kaldi, allow_pipes, {**options}, report)
    return Model(net)
