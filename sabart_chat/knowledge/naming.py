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

_PLAIN_WORDS = re.compile(r"[A-Za-z]+(?: [A-Za-z]+)+")
_URI = re.compile(r"/c/[^/]+/([^/]*).*")
_ARTICLE = re.compile(r"^(?:an?|the) (?=\w{2})")
_NEGATION = re.compile(
    r"""(?: (?P<verb>is|are|has|have) (?:\ not|\ no|\ never|n'?t) | (?P<can>can) (?:\ ?not|'?t)
          | (?:(?:do|does|did|will)\ )? (?:not|never|no) | (?:do|does|did|wo) n'?t )\b""",
    re.VERBOSE,
)
_EVERYDAY = {
    "isan": "IsA", "are": "IsA", "is": "HasProperty", "has": "HasA", "have": "HasA", "hasan": "HasA",
    "can": "CapableOf", "desire": "Desires", "cause": "Causes",
}  # fmt: skip
_RELATIONS = {
    **_EVERYDAY,
    **{words.replace(" ", ""): name for name, words in RELATION_WORDS.items()},
    **{f"not{name.lower()}": f"Not{name}" for name in RELATION_WORDS if not name.startswith("Not")},
    **{name.lower(): name for name in RELATION_WORDS},
}


def concept_name(text: str) -> str:
    """Both "The Ice_Cream." and "/c/en/ice_cream/n" give "ice cream"."""
    if text.isascii() and text.isalpha():  # most are
        return text.lower()
    if _PLAIN_WORDS.fullmatch(text):  # and most of the rest
        return _ARTICLE.sub("", text.lower())
    text = _URI.sub(r"\1", text.strip()).replace("_", " ").replace("\0", " ").replace("’", "'")
    name = printable(" ".join(unicodedata.normalize("NFC", text.lower()).split()))
    return _ARTICLE.sub("", name.strip("\"'“”‘ ,;:!?").rstrip(". "))


@lru_cache(maxsize=1 << 12)
def relation_name(text: str) -> str:
    """Each of "used for", "USED_FOR" and "/r/UsedFor" gives "UsedFor". A negated one starts with "Not"."""
    text = unicodedata.normalize("NFKC", text).strip().removeprefix("/r/").replace("’", "'")
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    phrase = " ".join(re.findall(r"[^\W_]+(?:'t)?", spaced.lower()))
    if known := _known(phrase):
        return known
    if negation := _NEGATION.match(phrase):
        affirmed = (negation["verb"] or negation["can"] or "") + phrase[negation.end() :]
        return f"Not{_affirmative(affirmed)}"
    return _affirmative(phrase)


def _affirmative(phrase: str) -> str:
    return _known(phrase) or "".join(word.capitalize() for word in phrase.split())


def _known(phrase: str) -> str | None:
    squashed = phrase.replace(" ", "")
    return _RELATIONS.get(squashed) or _RELATIONS.get(re.sub("^(?:is|are)", "", squashed))


def is_known_relation(text: str) -> bool:
    """Whether the weights were trained on this relation, or on the one that it negates."""
    return relation_name(text).lower() in _RELATIONS


def split_fact(text: str) -> Triple:
    """The three parts of "hot dogs are made of meat" or "dog, chases, cat", still as they are written."""
    if len(text) > 3 * MAX_NAME_CHARACTERS:
        raise SabartError(f"A fact has at most {3 * MAX_NAME_CHARACTERS} characters.")
    words = text.split()
    if is_known_relation(" ".join(words[1:])):
        raise SabartError(f"{text!r} has no tail. Write it as: head, relation, tail.")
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
