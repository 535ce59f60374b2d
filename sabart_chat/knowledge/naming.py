"""Concepts and relations as people and files write them, turned into the names that are stored."""

import re
import unicodedata
from functools import lru_cache

from sabart_chat.core.graph import RELATION_WORDS
from sabart_chat.core.text import printable

MAX_NAME_CHARACTERS = 200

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
    """ "The Ice_Cream." and "/c/en/ice_cream/n" are both "ice cream"."""
    text = _URI.sub(r"\1", text.strip()).replace("_", " ").replace("’", "'")
    name = printable(" ".join(unicodedata.normalize("NFC", text.lower()).split()))
    return _ARTICLE.sub("", name.strip("\"'“”‘ ,;:!?").rstrip(". "))


@lru_cache(maxsize=1 << 12)
def relation_name(text: str) -> str:
    """ "used for", "USED_FOR" and "/r/UsedFor" are all "UsedFor". Any negation gives a name in "Not"."""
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
