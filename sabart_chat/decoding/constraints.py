"""What a reply may not say."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from sabart_chat.core.tokens import Tokens

REPEAT_SPAN = 3  # no run of this many tokens appears twice in a reply
PARROT_SPAN = 4  # no run of this many tokens is copied from the conversation


class Phrases:
    """Words matched on the text, so that no other case, accent or way to split them slips past."""

    def __init__(self, forms: Collection[str], tokens: Tokens) -> None:
        spelt = (r"[\W_]+".join(map(re.escape, _fold(form).split())) for form in forms)
        self._pattern = re.compile(rf"(?<![^\W\d_])(?:{'|'.join(spelt)})(?![^\W\d_])")
        self._tokens = tokens

    def occur_in(self, ids: Iterable[int]) -> bool:
        return bool(self._pattern.search("".join(map(_fold, map(self._tokens.spelling, ids)))))


class Constraints:
    def __init__(
        self,
        tokens: Tokens,
        source: Sequence[int],
        min_tokens: int,
        banned: Collection[str] = (),
        said: Iterable[str] = (),
    ) -> None:
        """`banned` are surface forms, and `said` are whole texts."""
        self.end = tokens.layout.end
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
                return len(so_far) >= self._min_tokens and not self.was_said(so_far)
            if last and self.was_said((*so_far, token)):
                return False
            return token not in barred and not self.breaks_ban((*so_far, token))

        return allowed

    def breaks_ban(self, ids: tuple[int, ...]) -> bool:
        return self._banned is not None and self._banned.occur_in(ids)

    def ends_sentence(self, ids: tuple[int, ...]) -> bool:
        return self._tokens.spelling(ids[-1]).endswith((".", "!", "?"))

    def was_said(self, reply: tuple[int, ...]) -> bool:
        return bool(self._said) and _gist(self._tokens.text(reply)) in self._said


@functools.lru_cache(maxsize=4096)
def _fold(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c))


def _gist(text: str) -> str:
    return re.sub(r"\W+", "", text.lower())
