"""All-pairs similarity of sentences: the weighted mean of the similarities of their words."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import NUMPY, Array, Backend, Path, backend_of, dtype_name, take, to_host
from ._options import choose

_Text: TypeAlias = Iterable[str] | Iterable[Iterable[int]]
_Weights: TypeAlias = Array | Mapping[str, float]


def _numbers(x: Any, what: str) -> Array:
    return take(NUMPY, to_host(x), what, "float64", ndim=1)


def _strings(x: Iterable[Any], what: str) -> list[str]:
    if isinstance(x, str):
        raise TypeError(f"{what} must be a list of strings, not one string")
    items = list(x)
    for index, item in enumerate(items):
        if not isinstance(item, str):
            raise TypeError(f"{what}[{index}] is {type(item).__name__}, not str")
    return items


def _words(vocab: Iterable[str]) -> list[str]:
    words = _strings(vocab, "vocab")
    if isinstance(vocab, Mapping) and list(vocab.values()) != list(range(len(words))):
        raise ValueError("vocab must list the words in the order of their rows")
    return words


def _indices(sentences: list[Any]) -> list[list[int]]:
    if any(isinstance(each, str) for each in sentences):
        raise TypeError("sentences of text need vocab, the list of the words")
    return [
        list(map(operator.index, each.tolist() if hasattr(each, "tolist") else each))
        for each in sentences
    ]


class Sentences:
    """Sentences as weighted bags of words. Make one to use the same sentences in several calls.

    Args:
        sentences: Lists of word indices; or with `vocab`, strings.
        weights: One for each word. With `vocab` it may be a dict, where an absent word has 1.
        vocab: The words, in the order of their rows. Words that it lacks are dropped.
        verbatim: Splits text at white space alone, and keeps its letter case.
    """

    def __init__(
        self,
        sentences: _Text,
        weights: _Weights,
        *,
        vocab: Iterable[str] | None = None,
        verbatim: bool = False,
    ) -> None:
        if vocab is None:
            if isinstance(weights, Mapping):
                raise TypeError("a dict of weights needs vocab, the list of the words")
            indices = _indices(list(sentences))
        else:
            words = _words(vocab)
            indices = _core.look_up_words(_strings(sentences, "sentences"), words, verbatim)
            if indices and not any(indices):
                warnings.warn("no word of the sentences is in the vocabulary", stacklevel=2)
            if isinstance(weights, Mapping):
                weights = [weights.get(word, 1.0) for word in words]
            if len(weights) != len(words):
                raise ValueError(
                    f"there are {len(words)} words, but {len(weights)} weights or rows"
                )
        self._bags = _core.Sentences.create(indices, _numbers(weights, "weights"))

    def __len__(self) -> int:
        return len(self._bags)


def sif_weights(counts: _Weights, alpha: float = 0.001, total_count: float = 0) -> _Weights:
    """Smooth inverse frequency, alpha / (alpha + count / total_count), as an array or a dict.

    A `total_count` of 0 stands for the sum of the counts.
    """
    if isinstance(counts, Mapping):
        weights = sif_weights(list(counts.values()), alpha, total_count)
        return dict(zip(counts, np.asarray(weights).tolist(), strict=True))
    return _core.sif_weights(_numbers(counts, "counts"), alpha, total_count)


def read_word_vectors(
    path: Path, sentences: Iterable[str], *, verbatim: bool = False
) -> tuple[list[str], NDArray[np.float64]]:
    """Reads the words that the sentences need, and their vectors, from word2vec or GloVe files."""
    vocab, vectors = _core.read_word_vectors(path, _strings(sentences, "sentences"), verbatim)
    return vocab, vectors


def _prepare(
    sentences: _Text | Sentences,
    vectors: Array | None,
    wordsim: Array | None,
    weights: _Weights | None,
    vocab: Iterable[str] | None,
    dtype: Any,
) -> tuple[_core.Sentences, Backend, Array, str]:
    """The sentences, the table of words with its backend, and the result's precision."""
    if (vectors is None) == (wordsim is None):
        raise TypeError("give either vectors or wordsim")
    name, table = ("wordsim", wordsim) if vectors is None else ("vectors", vectors)
    backend = backend_of(table)
    table = take(backend, table, name, ndim=2)
    if not isinstance(sentences, Sentences):
        weights = np.ones(len(table)) if weights is None else weights
        sentences = Sentences(sentences, weights, vocab=vocab)
    elif weights is not None or vocab is not None:
        raise TypeError("Sentences have their own weights and vocab")
    wanted = table.dtype if dtype is None else dtype
    wanted = np.dtype(wanted) if isinstance(wanted, (type, str)) else wanted
    precision = choose("dtype", dtype_name(wanted), {"float32": "float32", "float64": "float64"})
    return sentences._bags, backend, table, precision


def sentence_similarity(
    sentences: _Text | Sentences,
    *,
    vectors: Array | None = None,
    wordsim: Array | None = None,
    weights: _Weights | None = None,
    vocab: Iterable[str] | None = None,
    dtype: Any = None,
) -> Array:
    """For each two sentences, the weighted mean of the similarities of their words.

    Args:
        sentences: Lists of word indices; or with `vocab`, strings; or `Sentences`.
        vectors: A row for each word. Their dot products are the similarities.
        wordsim: Or else the similarities themselves, a square array.
        weights: One for each word, such as `sif_weights` gives; by default all 1.
        vocab: The words, in the order of their rows.
        dtype: float32 or float64, for the arithmetic and the result; by default the array's.

    Returns:
        A symmetric array, of the same kind as `vectors` or `wordsim`. An empty sentence has 0.
    """
    bags, backend, table, precision = _prepare(sentences, vectors, wordsim, weights, vocab, dtype)
    out = backend.empty(backend.convert(table[:0], precision), len(bags), len(bags))
    bags.similarities(
        backend.lend(table), wordsim is None, backend.lend(out), backend.device_stream()
    )
    return out


def nearest_sentences(
    sentences: _Text | Sentences,
    top_k: int,
    *,
    vectors: Array | None = None,
    wordsim: Array | None = None,
    weights: _Weights | None = None,
    vocab: Iterable[str] | None = None,
    dtype: Any = None,
) -> tuple[Array, Array]:
    """For each sentence, the indices of its `top_k` most similar others, and the similarities.

    The other arguments are as for `sentence_similarity`, but memory does not grow with the square
    of the sentences. The best comes first, and ties go by index.
    """
    bags, backend, table, precision = _prepare(sentences, vectors, wordsim, weights, vocab, dtype)
    find = bags.nearest_float32 if precision == "float32" else bags.nearest_float64
    indices, values = find(backend.lend(table), wordsim is None, top_k, backend.device_stream())
    shape = len(bags), len(indices) // len(bags)
    return backend.from_numpy(indices.reshape(shape)), backend.from_numpy(values.reshape(shape))
