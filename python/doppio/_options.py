"""Arguments that are one of a few words."""

from collections.abc import Mapping
from typing import TypeVar

_T = TypeVar("_T")


def choose(name: str, word: object, meanings: Mapping[str, _T]) -> _T:
    """What the word means, in any letter case."""
    if isinstance(word, str):
        for spelling in (word, word.lower(), word.upper()):
            if spelling in meanings:
                return meanings[spelling]
    raise ValueError(f"{name} is {word!r}, but must be one of {', '.join(map(repr, meanings))}")
