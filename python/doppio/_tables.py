"""Kaldi's archives and scp files, of matrices, vectors and vectors of integers."""

from __future__ import annotations

import os
import re
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import NUMPY, Array, Path, take, to_host

_SPECIFIER = re.compile(r"(\w+ *, *)*(ark|scp)( *, *\w+)*:", re.IGNORECASE)


def specifier(name: Path) -> str:
    text = os.fspath(name)
    if isinstance(name, str) and _SPECIFIER.match(text):
        return text
    return ("scp:" if text.lower().endswith(".scp") else "ark:") + text


def read_table(
    rspecifier: Path, *, allow_pipes: bool = False
) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yields each key of a table with its array, of the type that is stored.

    Args:
        rspecifier: Such as "ark:feats.ark" or "scp,p:feats.scp"; or a path, which is taken for an
            archive unless it ends in .scp.
        allow_pipes: Runs names such as "gunzip -c a.gz |", those within an scp file too.
    """
    reader = _core.Reader(specifier(rspecifier), allow_pipes)

    def entries() -> Iterator[tuple[str, NDArray[Any]]]:
        while not reader.done():
            yield reader.key(), reader.take()
            reader.next()

    return entries()


def read_object(rxfilename: Path, *, allow_pipes: bool = False) -> NDArray[Any]:
    """Reads one array, from a name such as "lda.mat" or "feats.ark:12[0:9]"."""
    array: NDArray[Any] = _core.read_object(rxfilename, allow_pipes)
    return array


class RandomAccessTableReader:
    """Looks up a table's arrays, with `table[key]` and `key in table`.

    The arguments are those of `read_table`. An scp file is the better source: of an archive, all
    that comes before a key stays in memory.
    """

    def __init__(self, rspecifier: Path, *, allow_pipes: bool = False) -> None:
        self._open = (specifier(rspecifier), allow_pipes)
        self._index: _core.Index | None = _core.Index(*self._open)
        self._process = os.getpid()
        self._lock = threading.Lock()

    def _ask(self, question: Callable[[_core.Index], Any]) -> Any:
        with self._lock:
            # A forked process shares its parent's position in the file, and a call that fails may
            # leave that within an entry.
            index, self._index = self._index, None
            if index is None or self._process != os.getpid():
                index, self._process = _core.Index(*self._open), os.getpid()
            answer = question(index)
            self._index = index
            return answer

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and self._ask(lambda index: index.has(key))

    def __getitem__(self, key: str) -> NDArray[Any]:
        array: NDArray[Any] | None = None
        if isinstance(key, str):
            array = self._ask(lambda index: index.get(key) if index.has(key) else None)
        if array is None:
            raise KeyError(key)
        return array

    __iter__ = None  # read_table walks a table.


def _storable(key: str, array: Any) -> Array:
    array, what = to_host(array), f"the array of {key!r}"
    if array.ndim not in (1, 2):
        raise ValueError(f"{what} has the shape {array.shape}, but must be 1-D or 2-D")
    if array.dtype.kind not in "iu":
        return take(NUMPY, array, what)
    integers = NUMPY.convert(array, "int32")
    if array.ndim == 2 or not np.array_equal(integers, array):
        raise ValueError(f"{what} has integers, which must be 1-D and fit in 32 bits")
    return integers


class TableWriter:
    """Writes a table. Its files appear, whole, when it is closed.

    Use it in a `with` statement: an exception then leaves earlier files as they were.

    Args:
        wspecifier: Such as "ark,scp:feats.ark,feats.scp" or "ark,t:-"; or an archive's path.
        compression_method: Kaldi's number for a lossy storage of matrices; 2 suits features.
        allow_pipes: Runs names such as "| gzip -c >a.gz".
    """

    _writer: _core.Writer | None = None

    def __init__(
        self, wspecifier: Path, *, compression_method: int | None = None, allow_pipes: bool = False
    ) -> None:
        self._name = specifier(wspecifier)
        if self._name != wspecifier and self._name.startswith("scp:"):
            raise ValueError(f"an scp file needs an archive: 'ark,scp:NAME.ark,{wspecifier}'")
        self._method = compression_method or 0
        self._lock = threading.Lock()
        self._writer = _core.Writer(self._name, allow_pipes)

    def write(self, key: str, array: Array) -> None:
        """Adds a matrix or vector of float32 or float64, or a vector of integers."""
        if not isinstance(key, str):
            raise TypeError(f"the key {key!r} is not a string")
        stored = _storable(key, array)
        with self._lock:
            if self._writer is None:
                raise ValueError(f"{self._name}: is closed")
            self._writer.write(key, stored, self._method)

    def close(self) -> None:
        """Puts the files in place. Raises an `Error` if the disk is full or a command failed."""
        self._end(_core.Writer.close)

    def _end(self, action: Callable[[_core.Writer], None]) -> None:
        with self._lock:
            writer, self._writer = self._writer, None
            if writer is not None:
                action(writer)

    def __enter__(self) -> TableWriter:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._end(_core.Writer.close if kind is None else _core.Writer.discard)

    def __del__(self) -> None:
        if self._writer is not None:
            warnings.warn(f"{self._name}: was never closed, so it is discarded", stacklevel=2)


def write_table(
    wspecifier: Path,
    entries: Mapping[str, Array] | Iterable[tuple[str, Array]],
    *,
    compression_method: int | None = None,
    allow_pipes: bool = False,
) -> None:
    """Writes a dict of arrays, or pairs of a key and an array, as `TableWriter` does."""
    with TableWriter(
        wspecifier, compression_method=compression_method, allow_pipes=allow_pipes
    ) as writer:
        for key, array in entries.items() if isinstance(entries, Mapping) else entries:
            writer.write(key, array)
