"""The ways to write a forced concept, token by token."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection

from sabart_chat.core.tokens import Tokens

TokenIds = tuple[int, ...]

_LENGTHENS = re.compile(r"\w|['’](?!s$)")  # "cat" may become "cat's", but not "catalog"


class Spellings:
    def __init__(self, forms: Collection[str], tokens: Tokens) -> None:
        """`forms` are in lower case. Each may also start a sentence, or be a name."""
        self._tokens = tokens
        self._first_words: set[TokenIds] = set()
        inside, opening, opening_pieces = set(), set(), functools.cache(tokens.pieces)
        cased = {case(form) for form in forms for case in (str, str.capitalize, str.title)}
        for first, *rest in map(str.split, cased):
            tail = [token for word in rest for token in tokens.word_pieces(word)]
            self._first_words |= {tuple(tokens.word_pieces(first)), tuple(opening_pieces(first))}
            inside.add((*tokens.word_pieces(first), *tail))
            if not first[0].islower():
                opening.add((*opening_pieces(first), *tail))
        self._whole = inside | opening
        self._lengths = set(map(len, self._first_words))
        self._inside, self._opening = (sorted({ids[0] for ids in group}) for group in (inside, opening))
        self._next: dict[TokenIds, dict[int, int]] = defaultdict(dict)  # with the shortest spelling's length
        for ids in sorted(self._whole, key=len):
            for at in range(1, len(ids)):
                self._next[ids[:at]].setdefault(ids[at], len(ids))

    def first_tokens(self, lead_in: TokenIds) -> list[int]:
        return self._inside if lead_in else self._opening

    def next_tokens(self, begun: TokenIds, room: int) -> list[int]:
        """Those that lead to a spelling of at most `room` tokens."""
        return sorted(token for token, length in self._next.get(begun, {}).items() if length <= room)

    def is_whole(self, begun: TokenIds) -> bool:
        return begun in self._whole

    def echoed_by(self, ids: TokenIds) -> bool:
        """Whether `ids` end with the concept's first word."""
        return any(ids[-length:] in self._first_words for length in self._lengths)

    def spoilt_by(self, token: int) -> bool:
        """Whether this token, right after the concept, would make another word of it."""
        return bool(_LENGTHENS.match(self._tokens.spelling(token)))
