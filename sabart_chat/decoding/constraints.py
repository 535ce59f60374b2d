"""What a reply may not say, and what it must."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from sabart_chat.core.tokens import Tokens

REPEAT_SPAN = 3  # no run of this many tokens appears twice in a reply
PARROT_SPAN = 4  # no run of this many tokens is copied from the conversation


class Hypothesis(NamedTuple):
    tokens: tuple[int, ...] = ()
    log_prob: float = 0.0
    parent: int = 0
    """Its place among the hypotheses of the step before."""
    owed: tuple[int, ...] = ()
    """The rest of a required word that it has begun."""


class Phrases:
    """Words matched on the text, so that no other case, accent or way to split them slips past."""

    def __init__(self, forms: Collection[str], tokens: Tokens) -> None:
        spelt = (r"[\W_]+".join(map(re.escape, _fold(form).split())) for form in forms)
        self._pattern = re.compile(rf"(?<![^\W\d_])(?:{'|'.join(spelt)})(?![^\W\d_])")
        self._forms, self._tokens = sorted(forms), tokens

    def occur_in(self, ids: Iterable[int]) -> bool:
        return bool(self._pattern.search("".join(map(_fold, map(self._tokens.spelling, ids)))))

    def spellings_after(self, so_far: Sequence[int]) -> list[tuple[int, ...]]:
        """Ways to write the word next. None after a full stop, where it would only be tacked on."""
        if not so_far:
            return self._opening
        return [] if self._tokens.spelling(so_far[-1]).endswith((".", "!", "?")) else self._inside

    @functools.cached_property
    def _common_forms(self) -> list[str]:
        """Those of fewest tokens. One that needs more, like "laking", is seldom a word in use."""
        lengths = {form: len(self._tokens.word_pieces(form)) for form in self._forms}
        return [form for form, length in lengths.items() if length == min(lengths.values())]

    @functools.cached_property
    def _opening(self) -> list[tuple[int, ...]]:
        return [tuple(self._tokens.pieces(form.title())) for form in self._common_forms]

    @functools.cached_property
    def _inside(self) -> list[tuple[int, ...]]:
        cased = dict.fromkeys([*self._common_forms, *map(str.title, self._common_forms)])
        return [tuple(self._tokens.word_pieces(form)) for form in cased]


class Constraints:
    def __init__(
        self,
        tokens: Tokens,
        source: Sequence[int],
        min_tokens: int,
        banned: Collection[str] = (),
        required: Collection[str] = (),
        said: Iterable[str] = (),
    ) -> None:
        """`banned` and `required` are surface forms; one required form is enough. `said` are whole texts."""
        self.end = tokens.layout.end
        self.required = Phrases(required, tokens) if required else None
        self._banned = Phrases(banned, tokens) if banned else None
        self._tokens, self._min_tokens = tokens, min_tokens
        self._said = set(map(_gist, said))
        self._copies: dict[tuple[int, ...], set[int]] = defaultdict(set)
        markers = {self.end, *tokens.layout.source_prefix}
        for *context, token in zip(*(source[i:] for i in range(PARROT_SPAN)), strict=False):
            if markers.isdisjoint([*context, token]):
                self._copies[tuple(context)].add(token)

    def allowed_after(self, so_far: tuple[int, ...], last: bool) -> Callable[[int], bool]:
        """Which tokens may come next. `last` says that the length limit will end the reply there."""
        context = so_far[1 - REPEAT_SPAN :]
        barred = {
            so_far[at + REPEAT_SPAN - 1]
            for at in range(len(so_far) - REPEAT_SPAN + 1)
            if so_far[at : at + REPEAT_SPAN - 1] == context
        }
        barred.update(self._copies.get(so_far[1 - PARROT_SPAN :], ()))

        def allowed(token: int) -> bool:
            if token == self.end:
                return len(so_far) >= self._min_tokens and self.may_stand(so_far)
            if last and self._was_said((*so_far, token)):
                return False
            return token not in barred and not (self._banned and self._banned.occur_in((*so_far, token)))

        return allowed

    def may_stand(self, reply: tuple[int, ...]) -> bool:
        """Whether these tokens would do as the whole reply."""
        if self.required and not self.required.occur_in(reply):
            return False
        return not self._was_said(reply)

    def _was_said(self, reply: tuple[int, ...]) -> bool:
        return bool(self._said) and _gist(self._tokens.text(reply)) in self._said


@functools.lru_cache(maxsize=4096)
def _fold(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c))


def _gist(text: str) -> str:
    return re.sub(r"\W+", "", text.lower())
