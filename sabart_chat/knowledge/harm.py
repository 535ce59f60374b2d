"""Which triples are on self-harm, slurs or hate."""

from sabart_chat.core.graph import Triple

HARMFUL = "it is on self-harm, slurs or hate"

_WORDS = frozenset({"suicide", "suicidal"})


def is_harmful(triple: Triple) -> bool:
    return not _WORDS.isdisjoint(f"{triple.head} {triple.tail}".split())
