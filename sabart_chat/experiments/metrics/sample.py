"""What a metric is counted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_tokenize = Tokenizer13a()


@lru_cache(maxsize=2**17)
def _tokens(word: str) -> tuple[str, ...]:
    """As the DSTC7 script and mteval leave it: without `&` or `<`, in lower case, punctuation apart."""
    return tuple(_tokenize(word.replace("&", " ").replace("<", " ").lower()).split())


@dataclass(frozen=True)
class Texts:
    """One line for each pair. Systems share their references, which are then tokenised once."""

    lines: Sequence[str]

    @cached_property
    def words(self) -> list[list[str]]:
        return [[token for word in line.split() for token in _tokens(word)] for line in self.lines]


@dataclass(frozen=True)
class Sample:
    """One system's replies. A metric whose input is missing here is left out."""

    replies: Texts
    conversations: Integers
    """The conversation of each pair, numbered from 0 without gaps."""
    references: Sequence[Texts] = ()
    log_probs: Sequence[Sequence[float]] | None = None
    """The system's log-probability of each token of each reference."""
    concepts_used: Sequence[int] | None = None

    def by_conversation(self, *columns: ArrayLike) -> Floats:
        """Sum columns that have a number for each pair: [conversations, columns]."""
        return np.column_stack(
            [np.bincount(self.conversations, np.asarray(column, float)) for column in columns]
        ).astype(float)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)
