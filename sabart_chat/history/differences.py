"""How the replies of one turn differ from each other."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

Span = tuple[int, int]

_WORD = re.compile(r"\w+(?:['’]\w+)*|\S")


def first_alike(texts: Sequence[str]) -> list[int]:
    """For each text, the position of the first that is identical: its own, unless it repeats one."""
    return [texts.index(text) for text in texts]


def differing_spans(texts: Sequence[str], base: int) -> list[list[Span]]:
    """Where each text departs from `texts[base]`, and where that one departs from all that differ from it."""
    base_words = list(_WORD.finditer(texts[base]))
    spans: dict[str, list[Span]] = {}
    shared_by_base: set[int] = set()
    for text in set(texts) - {texts[base]}:
        words = list(_WORD.finditer(text))
        matcher = SequenceMatcher(None, [w[0] for w in base_words], [w[0] for w in words], autojunk=False)
        pairs = [(a + step, b + step) for a, b, size in matcher.get_matching_blocks() for step in range(size)]
        shared_by_base.update(a for a, _ in pairs)
        spans[text] = _runs(words, shared={b for _, b in pairs})
    spans[texts[base]] = _runs(base_words, shared_by_base) if spans else []
    return [spans[text] for text in texts]


def _runs(words: Sequence[re.Match[str]], shared: set[int]) -> list[Span]:
    """The words that are not shared, with neighbours joined into one span."""
    runs: list[Span] = []
    for index, word in enumerate(words):
        if index not in shared:
            start = runs.pop()[0] if index and index - 1 not in shared else word.start()
            runs.append((start, word.end()))
    return runs
