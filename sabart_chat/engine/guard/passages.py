"""Cuts a text into the short passages that the classifier reads, so that nothing is drowned out."""

import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise

from sabart_chat.core.text import printable

WINDOW_WORDS = 24
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=\w\w[.!?])(?=[a-z]{2}|i\b)|\n")
_APOSTROPHES = str.maketrans("‘’`´", "''''")


def passages(text: str, notable: Callable[[str], bool] = bool) -> list[str]:
    """Each sentence, and each two neighbours if either is notable: "I'm 13." changes what follows."""
    plain = unicodedata.normalize("NFKC", printable(text).translate(_APOSTROPHES)).casefold()
    sentences = [words for sentence in _SENTENCE_END.split(plain) if (words := sentence.split())]
    found = [window for sentence in sentences for window in _windows(sentence)]
    found += [
        first + second
        for first, second in pairwise(sentences)
        if len(first + second) <= WINDOW_WORDS and (notable(" ".join(first)) or notable(" ".join(second)))
    ]
    return list(dict.fromkeys(map(" ".join, found)))


def _windows(words: list[str]) -> list[list[str]]:
    """Overlapping windows, for a sentence that runs on."""
    last = max(len(words) - WINDOW_WORDS, 0)
    return [words[start : start + WINDOW_WORDS] for start in [*range(0, last, WINDOW_WORDS // 3), last]]
