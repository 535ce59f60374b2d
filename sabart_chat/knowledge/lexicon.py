"""The lemmas of English words, and the forms of a lemma.

Two dictionaries are reconciled once, into a file in the cache, so that a chat loads neither.
simplemma picks the likeliest lemma, and made the mentions that the weights were trained on.
lemminflect knows parts of speech, and so can tell where that pick is wrong.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from sabart_chat.core.paths import cache_dir
from sabart_chat.knowledge.sealed import SealedFile, drafting
from sabart_chat.knowledge.stop_words import STOP_WORDS

FORMAT = 1

_REGULAR_ENDINGS = ("s", "ed", "ing")
# For words that neither dictionary has. The stem is long, or "gps" would be the plural of "gp".
_PLURAL = re.compile(r"(?P<y>\w{3,})ies|(?P<stem>\w{2,}(?:x|z|ss|sh|ch)(?=es)|\w{3,}[^\Wisu](?=s))e?s")


@lru_cache(maxsize=1 << 16)
def lemmas(word: str) -> tuple[str, ...]:
    """What a lower-case word may be a form of, likeliest first. That may be the word itself."""
    if rows := _lexicon().rows(tuple[str], "SELECT lemma FROM lemmas WHERE word = ? ORDER BY rank", (word,)):
        return tuple(lemma for (lemma,) in rows)
    if plural := _PLURAL.fullmatch(word):
        return plural["stem"] or f"{plural['y']}y", word
    return (word,)


def forms(word: str) -> set[str]:
    """Every word that is a form of `word` or of its likeliest lemma."""
    lemma = lemmas(word)[0]
    listed = _lexicon().rows(tuple[str], "SELECT word FROM lemmas WHERE lemma = ?", (lemma,))
    candidates = {lemma, regular_plural(lemma), *(form for (form,) in listed)}
    return {word} | {form for form in candidates if lemma in lemmas(form)}


def regular_plural(word: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(x|z|ss|sh|ch)$", r"\1e", word)) + "s"


def reconcile(
    word: str, pick: str, by_part_of_speech: Mapping[str, Sequence[str]], is_name: bool
) -> list[str]:
    """The lemmas of `word`, from simplemma's `pick` and all that lemminflect allows."""
    regular = word.endswith(_REGULAR_ENDINGS)
    if len(word) <= 2:  # abbreviations: "ai" is no form of "be"
        return [word]
    if not by_part_of_speech:
        if regular:
            return [pick, word]
        return [word] if is_name else [word, pick]  # "Maria" is no plural of "mare"
    others = [lemma for allowed in by_part_of_speech.values() for lemma in allowed if lemma != word]
    headword_as = {part for part, allowed in by_part_of_speech.items() if word in allowed}
    if not headword_as:  # "singing" is not of "singe", and "fishing" is of "fish"
        return [pick, *others] if pick in others else others
    if pick not in others or (word.endswith("ed") and "VERB" in headword_as):  # "greed", "weed"
        return [word, *others, *([pick] if word == f"{pick}s" else [])]
    if "NOUN" in headword_as and not regular and pick in by_part_of_speech["NOUN"]:
        return [word]  # "cola" and "dice" are words of their own, not odd plurals
    if "NOUN" in headword_as and pick in by_part_of_speech.get("ADJ", ()) and pick not in STOP_WORDS:
        return [word, pick]  # "stranger" and "lighter" are nouns before they are comparatives
    return [pick, *others, word]


def _entries() -> Iterator[tuple[str, int, str]]:
    from lemminflect import getAllLemmas
    from simplemma.strategies import DefaultDictionaryFactory

    picks = dict(DefaultDictionaryFactory().get_dictionary("en"))
    found = {}
    for word in sorted({entry.lower() for entry in picks if entry.isalpha()}):
        name = word.capitalize()
        if word in picks:
            found[word] = reconcile(word, picks[word].lower(), getAllLemmas(word), is_name=name in picks)
        else:  # known only with capitals, like "Mondays" and "Wales"
            found[word] = [picks.get(name, word).lower()]
    for word, direct in found.items():
        if direct != [word] or _PLURAL.fullmatch(word):
            # "paintings" is of "painting", which in turn is of "paint".
            chained = dict.fromkeys([*direct, *(found.get(lemma, [lemma])[0] for lemma in direct)])
            yield from ((word, rank, lemma) for rank, lemma in enumerate(chained))


def _build(path: Path) -> None:
    with drafting(path) as database:
        database.execute("CREATE TABLE lemmas (word, rank, lemma, PRIMARY KEY (word, rank)) WITHOUT ROWID")
        database.conn.executemany("INSERT INTO lemmas VALUES (?, ?, ?)", _entries())
        database.table("lemmas").create_index(["lemma"])


@cache
def _lexicon() -> SealedFile:
    return SealedFile(cache_dir() / "knowledge" / f"lexicon-{FORMAT}.db", _build)
