"""Concepts and relations as people and files write them, turned into the names that are stored."""

import re
import unicodedata
from functools import lru_cache

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import RELATION_WORDS, Triple
from sabart_chat.core.text import printable

MAX_NAME_CHARACTERS = 200
MAX_RELATION_WORDS = 4
SELF_LOOP = "the head and the tail are one concept"

_URI = re.compile(r"/c/[^/]+/([^/]*).*")
_ARTICLE = re.compile(r"^(?:an?|the) (?=\w{2})")
_NEGATION = re.compile(r"(?:(?:do|does|did|will) )?(?:not|never|no)\b|(?:do|does|did|wo)n'?t\b")
_NEGATED_VERB = re.compile(r"(is|are|has|have)(?: not| no| never|n'?t)\b|(can)(?: ?not|'?t)\b")
_EVERYDAY = {
    "isan": "IsA", "are": "IsA", "is": "HasProperty", "has": "HasA", "have": "HasA", "hasan": "HasA",
    "can": "CapableOf",
}  # fmt: skip
_RELATIONS = {
    **_EVERYDAY,
    **{words.replace(" ", ""): name for name, words in RELATION_WORDS.items()},
    **{name.lower(): name for name in RELATION_WORDS},
}


def concept_name(text: str) -> str:
    """Both "The Ice_Cream." and "/c/en/ice_cream/n" give "ice cream"."""
    if text.isascii() and text.isalpha():  # most are
        return text.lower()
    text = _URI.sub(r"\1", text.strip()).replace("_", " ").replace("’", "'")
    name = printable(" ".join(unicodedata.normalize("NFC", text.lower()).split()))
    return _ARTICLE.sub("", name.strip("\"'“”‘ ,;:!?").rstrip(". "))


@lru_cache(maxsize=1 << 12)
def relation_name(text: str) -> str:
    """Each of "used for", "USED_FOR" and "/r/UsedFor" gives "UsedFor". A negated one starts with "Not"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text.strip().removeprefix("/r/")).replace("’", "'")
    phrase = " ".join(re.findall(r"[^\W_]+(?:'t)?", spaced.lower()))
    squashed = phrase.replace(" ", "")
    if known := _RELATIONS.get(squashed) or _RELATIONS.get(re.sub("^(?:is|are)", "", squashed)):
        return known
    if negation := _NEGATED_VERB.match(phrase):
        return f"Not{relation_name((negation[1] or negation[2]) + phrase[negation.end() :])}"
    if negation := _NEGATION.match(phrase):
        return f"Not{relation_name(phrase[negation.end() :])}"
    return "".join(word.capitalize() for word in phrase.split())


def is_known_relation(text: str) -> bool:
    """Whether the weights were trained on this relation, or on the one that it negates."""
    name = relation_name(text)
    return name in RELATION_WORDS or name.removeprefix("Not") in RELATION_WORDS


def split_fact(text: str) -> Triple:
    """The three parts of "hot dogs are made of meat" or "dog, chases, cat", still as they are written."""
    if len(text) > 3 * MAX_NAME_CHARACTERS:
        raise SabartError(f"A fact has at most {3 * MAX_NAME_CHARACTERS} characters.")
    words = text.split()
    for parts in (text.split(","), words):
        if len(parts) == 3:
            return Triple(*parts)
    for length in range(MAX_RELATION_WORDS, 0, -1):  # the longest, or "trash can is a bin" has "can"
        for start in range(1, len(words) - length):
            if is_known_relation(relation := " ".join(words[start : start + length])):
                return Triple(" ".join(words[:start]), relation, " ".join(words[start + length :]))
    raise SabartError(f"Cannot find the relation in {text!r}. Write it as: head, relation, tail.")


def clean(triple: Triple) -> Triple:
    return Triple(concept_name(triple.head), relation_name(triple.relation), concept_name(triple.tail))


def fault(triple: Triple) -> str | None:
    """Why a cleaned triple cannot be stored."""
    if not (triple.head and triple.relation and triple.tail):
        return "the head, relation or tail is empty"
    if max(len(triple.head), len(triple.relation), len(triple.tail)) > MAX_NAME_CHARACTERS:
        return f"a name is over {MAX_NAME_CHARACTERS} characters long"
    return SELF_LOOP if triple.head == triple.tail else None
