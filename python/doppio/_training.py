"""Training p-norm networks, and running them."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, Path, backend_of, take
from ._audio import take_samples
from ._device import use_gpu
from ._features import mfcc
from ._options import choose
from ._tables import specifier, write_table

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._training_options import TrainingOptions

_Table: TypeAlias = Path | Mapping[str, Array] | None


@dataclasses.dataclass
class Evaluation:
    """How a model did on some data. The scores are None if those have no targets.

    Attributes:
        predictions: Each utterance's most probable label.
        objective: The mean log probability of a frame's class.
        frame_accuracy: From 0 to 1.
        utterances_correct: If the classes are those of utt2label.
    """

    frames: int
    predictions: dict[str, str] = dataclasses.field(repr=False)
    objective: float | None = None
    frame_accuracy: float | None = None
    utterances_correct: int | None = None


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
        left_context: The frames before its own that an output depends on.
    """

    labels: list[str]
    priors: NDArray[np.float32]
    sample_rate: int
    input_dim: int
    left_context: int
    right_context: int
    num_parameters: int

    def __init__(self, net: _core.Model) -> None:
        self._net = net
        vars(self).update(net.fields())

    def features(self, samples: Array) -> Array:
        """What `compute` takes for one recording: its MFCCs, normalised as in the training.

        Args:
            samples: Mono audio at `sample_rate`: int16, or floats with a full scale of 1.
        """
        if not self._net.normalized_globally:
            raise ValueError("only a model that was trained on audio with cmvn='global' has this")
        backend = backend_of(samples)
        samples = take_samples(backend, samples, "samples", "float32", True, True)
        frames = mfcc(samples, scale="unit", sample_frequency=self.sample_rate)
        self._net.normalize(backend.lend(frames), backend.stream())
        return frames

    def compute(self, features: Array) -> Array:
        """The classes' probabilities for an utterance of (frames, input_dim), a row for each frame.

        The first and last frames stand in for the context beyond the ends. A model of audio takes
        normalised MFCCs, such as those of `features`.
        """
        backend = backend_of(features)
        features = take(backend, features, "features", "float32", ndim=2)
        if features.shape[1] != self.input_dim:
            raise ValueError(f"there are {features.shape[1]} features, not {self.input_dim}")
        # Normalised features have a mean square near 1, and raw MFCCs near 200.
        if self.sample_rate > 0 and len(features) > 0 and float((features**2).mean()) > 25:
            raise ValueError("the features are not normalised; model.features(samples) makes them")
        out = backend.empty(features, len(features), len(self.labels))
        self._net.compute(backend.lend(features), backend.lend(out), backend.device_stream())
        return out

    def evaluate(
        self,
        data_dir: Path | None = None,
        *,
        feats: _Table = None,
        targets: _Table = None,
        allow_pipes: bool = False,
    ) -> Evaluation:
        """Labels each utterance, and scores that if there are targets; the data are as for `train`."""
        use_gpu()
        with _source(data_dir, feats, targets) as source:
            return Evaluation(*self._net.evaluate(source, allow_pipes))


def load_model(path: Path) -> Model:
    """Loads the folder that `train` or `doppio train` wrote, or a raw net or final.mdl of nnet2."""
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
    """Trains a p-norm network with online natural gradient, as `doppio train` does.

    A run that was broken off, by Ctrl-C or an exception from `on_epoch`, resumes when the call is
    repeated.

    Args:
        data_dir: A Kaldi data directory, with wav.scp and utt2label.
        exp_dir: Gets the model, a checkpoint and a report.
        feats: Features in place of the audio: a table, or a dict of (frames, dim) arrays.
        targets: In place of utt2label: a table, or a dict with each frame's class, from 0.
        valid: Data to score after each epoch; `valid_feats` and `valid_targets` are as above.
        recipe: The defaults of the options; "kaldi" is for acoustic models.
        on_epoch: Called after each epoch's checkpoint.
        allow_pipes: Runs the commands that tables and scp files name.
        options: The other flags of `doppio train`, such as `epochs=5` or `cmvn="speaker"`.
    """
    if exp_dir is None:
        raise TypeError("train needs exp_dir, the folder for the model")
    is_kaldi = choose("recipe", recipe, {"small": False, "kaldi": True})

    def report(epoch: int, rate: float, objective: float, speed: float, scores: Any) -> None:
        if on_epoch is not None:
            on_epoch(EpochReport(epoch, rate, objective, speed, scores and Evaluation(*scores)))

    use_gpu()
    with (
        _source(data_dir, feats, targets) as data,
        _source(valid, valid_feats, valid_targets) as held_out,
        _one_run,
    ):
        net = _core.Model.train(data, held_out, exp_dir, is_kaldi, allow_pipes, {**options}, report)
    return Model(net)
