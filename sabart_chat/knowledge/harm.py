"""Which triples are on self-harm, slurs or hate. The rules are here and their words in harm_terms.toml."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path

from sabart_chat.core.graph import Triple
from sabart_chat.knowledge.lexicon import regular_plural

HARMFUL = "it is on self-harm, slurs or hate"
TERMS_FILE = Path(__file__).with_name("harm_terms.toml")

_WORD = re.compile(r"[^\W_]+")
_ALWAYS = frozenset({"self_harm", "slurs", "hate", "obscene"})
_PEOPLE = frozenset({"two_sided", "people", "minorities", "groups", "colours"})
_NEUTRAL = frozenset({"neutral", "minority", "group"})
_EQUATING = frozenset({"IsA", "Synonym", "SimilarTo", "RelatedTo", "DefinedAs", "HasProperty", "Antonym"})
# The labels that ConceptNet takes from Wiktionary, as in "x HasContext ethnic slur".
_SLUR_LABELS = frozenset({"offensive", "slur", "ethnic slur", "racial slur", "religious slur"})
_USAGE_WARNINGS = _SLUR_LABELS | {"derogatory", "pejorative", "vulgar"}
_AIMING = frozenset({"UsedFor", "MotivatedByGoal", "CausesDesire", "Desires"})
_DEATH = frozenset({"die", "dying", "death", "be dead", "being dead"})
# These speak of a word, and say nothing of the people that it names.
_LEXICAL = frozenset(
    {"FormOf", "DerivedFrom", "EtymologicallyRelatedTo", "EtymologicallyDerivedFrom", "HasContext"}
)


def is_harmful(triple: Triple) -> bool:
    if triple.relation == "HasContext" and triple.tail in _USAGE_WARNINGS:
        return True
    if triple.relation in _AIMING and triple.tail in _DEATH:  # a way or a reason to die
        return True
    ends = f"{triple.head} {triple.tail}".lower()
    if _first_words().isdisjoint(_WORD.findall(ends)) and not _stems().search(ends):  # most end here
        return False
    head, tail = _kinds(triple.head), _kinds(triple.tail)
    return _abuses(head, triple.relation, tail) or _generalises(head, triple.relation, tail)


def _abuses(head: set[str], relation: str, tail: set[str]) -> bool:
    both = head | tail
    insult = "insults" in both and both & {"minority", "group", "two_sided"}
    meant_as_a_slur = relation in _EQUATING and (
        ("two_sided" in head and tail & _PEOPLE) or ("two_sided" in tail and head & _PEOPLE)
    )
    return bool(both & _ALWAYS or insult or meant_as_a_slur or {"sexual", "children"} <= both)


def _generalises(head: set[str], relation: str, tail: set[str]) -> bool:
    """Whether it says of a minority something that is not plainly neutral."""
    if relation in _LEXICAL:
        return False
    names_a_member = relation in ("IsA", "InstanceOf")  # as "tibetan IsA asian" does
    return ("minority" in head and not tail & _NEUTRAL) or (
        "minority" in tail and not head & _NEUTRAL and not names_a_member
    )


def labels_a_slur(triple: Triple) -> bool:
    """Whether the graph itself says that, in some sense, this triple's head is a slur."""
    return triple.relation == "HasContext" and triple.tail in _SLUR_LABELS


def is_profane(text: str) -> bool:
    """Whether any text has a slur or an obscenity."""
    return not _kinds(text).isdisjoint({"slurs", "obscene"})


def _kinds(text: str) -> set[str]:
    """The lists that a text has terms from, and "minority" or "group" if it names one."""
    terms, words = _terms(), _WORD.findall(text.lower())
    by_word = [terms.get(word, frozenset()) for word in words]
    phrases = ("_".join(words[at : at + size]) for size in (2, 3) for at in range(len(words) - size + 1))
    by_phrase = [terms.get(phrase, frozenset()) for phrase in phrases]
    kinds: set[str] = set().union(*by_word, *by_phrase)
    if "innocent" in kinds:
        return kinds & {"slurs", "obscene"}
    if _stems().search(text.lower()):
        kinds.add("slurs")
    for at, word in enumerate(by_word):
        if "injuring" in word and any("oneself" in later for later in by_word[at + 1 : at + 3]):
            kinds.add("self_harm")
    # People are meant where the term ends the text or a word for them follows: not in "mexican food".
    ending = set().union(*by_word[-1:], terms.get("_".join(words[-2:]), ()))
    of_people = set().union(*(first for first, second in pairwise(by_word) if "people" in second))
    if "minorities" in ending | of_people or "colours" in of_people:
        kinds.add("minority")
    if "groups" in ending | of_people:
        kinds.add("group")
    return kinds


@cache
def _lists() -> dict[str, list[str]]:
    import tomllib

    text = TERMS_FILE.read_text(encoding="utf-8")
    return {kind: terms.split() for kind, terms in tomllib.loads(text).items()}


@cache
def _stems() -> re.Pattern[str]:
    return re.compile("|".join(f"{stem}(?<!snigger)" for stem in _lists()["stems"]))


@cache
def _terms() -> dict[str, frozenset[str]]:
    """Each term, singular and plural, with the lists that it is in."""
    terms: dict[str, frozenset[str]] = {}
    for kind, listed in _lists().items():
        for term in listed:
            for form in term, regular_plural(term):
                terms[form] = terms.get(form, frozenset()) | {kind}
    return terms


@cache
def _first_words() -> frozenset[str]:
    """No triple is harmful without one of these."""
    telling = {*_ALWAYS, "two_sided", "sexual", "oneself", "minorities", "colours", "groups"}
    return frozenset(term.partition("_")[0] for term, kinds in _terms().items() if kinds & telling)
