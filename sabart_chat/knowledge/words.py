"""How a text names a concept. Posts, replies and the concepts themselves are all read this way."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple, TypeVar

from sabart_chat.core.graph import Mention
from sabart_chat.core.text import printable
from sabart_chat.knowledge.lexicon import forms, lemmas
from sabart_chat.knowledge.stop_words import STOP_WORDS

T = TypeVar("T")

# A punctuation mark is a token too: so "hot. Dog" is no hot dog, while "node.js" can be a concept.
_TOKEN = re.compile(
    r"""(?:https?://|www\.)\S+
      | (?P<word>[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*
                 (?:(?:\ n)?\ ?['’`´]\ ?(?:s|t|m|d|re|ve|ll)\b | ['’][^\W_]+)*) -?
      | [^\s_] | \n""",
    re.VERBOSE | re.IGNORECASE,
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_APOSTROPHE = re.compile(" ?['’`´] ?")
_CONTRACTION = re.compile("'(?:t|m|d|re|ve|ll)$")

_DETERMINERS = ("", "a", "an", "the", "my", "your", "his", "her", "their")
_PREPOSITIONS = ("", "at", "for", "in", "of", "on", "to", "with")


class Token(NamedTuple):
    word: str
    """In lower case, without accents or a possessive."""
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    matches = ((match, "word" if match["word"] else 0) for match in _TOKEN.finditer(printable(text)))
    return [Token(_fold(match[group]), *match.span(group)) for match, group in matches]


@lru_cache(maxsize=1 << 16)
def _fold(word: str) -> str:
    plain = unicodedata.normalize("NFKD", _APOSTROPHE.sub("'", word)).casefold()
    return _ACCENTS.sub("", plain).removesuffix("'s")


class Keys(NamedTuple):
    """What a concept is looked up by. "Hot_Dogs" and "hot-dog" have the same keys."""

    exact: str
    """Lemmas, but for words that have a meaning of their own: "broken bone" for "broken bones"."""
    loose: str
    """Lemmas only: "break bone"."""


def concept_keys(concept: str) -> Keys:
    plain = concept.isascii() and concept.replace(" ", "").isalnum()  # most are, and skip the tokenizer
    exact, loose = [], []
    for word in concept.lower().split() if plain else [token.word for token in tokenize(concept)]:
        found = lemmas(word)
        lemma = word if word in found and found[0] in STOP_WORDS else found[0]  # a saw is no "see"
        exact.append(word if word in found and not word.endswith("s") else lemma)
        loose.append(lemma)
    return Keys(" ".join(exact), " ".join(loose))


def base_form(concept: str) -> str:
    """A single word's lemma, unless it is also a word of its own: "dog" for "dogs", but "clothes"."""
    return concept if " " in concept or concept in lemmas(concept) else lemmas(concept)[0]


@lru_cache(maxsize=1 << 16)
def is_stop_word(word: str) -> bool:
    """Whether a token says too little to be a mention by itself."""
    if word in STOP_WORDS or len(word) < 2 or word[0].isdigit() or _CONTRACTION.search(word):
        return True
    return lemmas(word)[0] in STOP_WORDS


@lru_cache(maxsize=1 << 16)
def _readings(word: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((word, *lemmas(word))))


def matches_at(
    tokens: Sequence[Token], first: int, look_up: Callable[[str], tuple[T | None, bool]]
) -> Iterator[tuple[T, int]]:
    """Whatever starts at token `first`, with the index of its last token, shortest first.

    `look_up` says what has a given key, and whether a longer key starts with it.
    """
    prefixes = [""]
    for last in range(first, len(tokens)):
        keys = [prefix + reading for prefix in prefixes for reading in _readings(tokens[last].word)]
        best, prefixes = None, []
        for key in keys:
            found, continues = look_up(key)
            if best is None:
                best = found
            if continues:
                prefixes.append(f"{key} ")
        if best is not None:
            yield best, last
        if not prefixes:
            return


class ConceptSet:
    """A few concepts in memory, to be looked up by key as an index's are."""

    def __init__(self, concepts: Iterable[str]) -> None:
        # An exact key beats a loose one. Of "movie" and "movies", which share theirs, the shorter wins.
        keyed = [(concept_keys(name), name) for name in sorted(sorted(concepts), key=len, reverse=True)]
        self._by_key = {keys.loose: name for keys, name in keyed} | {keys.exact: name for keys, name in keyed}
        self._prefixes = {key[:at] for key in self._by_key for at, char in enumerate(key) if char == " "}

    def look_up(self, key: str) -> tuple[str | None, bool]:
        return self._by_key.get(key), key in self._prefixes


@lru_cache(maxsize=1 << 17)
def _first_lemma(concept: str) -> str:
    return concept_keys(concept).loose.partition(" ")[0]


def find_concepts(text: str, concepts: Collection[str]) -> list[Mention]:
    """Where `text` names any of `concepts`, in any inflection. Of two that overlap, the longer counts."""
    tokens, found, first = tokenize(text), [], 0
    present = {reading for token in tokens for reading in _readings(token.word)}
    possible = ConceptSet([concept for concept in concepts if _first_lemma(concept) in present])
    while first < len(tokens):
        last = first
        if matches := list(matches_at(tokens, first, possible.look_up)):
            concept, last = matches[-1]
            found.append(Mention(concept, tokens[first].start, tokens[last].end))
        first = last + 1
    return found


def inflections(concept: str) -> set[str]:
    """Lower-case ways to write a concept. A phrase inflects at either end: "eats apples"."""
    words = concept.lower().split()
    ends = (0, len(words) - 1)
    choices = [forms(word) if at in ends and word.isalpha() else {word} for at, word in enumerate(words)]
    spellings = (" ".join(choice) for choice in product(*choices))
    return {concept.lower(), *(spelling for spelling in spellings if find_concepts(spelling, [concept]))}


def phrasings(concept: str) -> list[str]:
    """A phrase as it is, and with the small words that ConceptNet leaves out: "walk in the rain"."""
    first, _, rest = concept.partition(" ")
    links = product(_PREPOSITIONS, _DETERMINERS)
    return [" ".join(filter(None, (first, *link, rest))) for link in links] if rest else [concept]
