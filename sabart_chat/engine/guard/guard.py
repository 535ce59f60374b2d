"""Decides which posts, and which generated replies, get a fixed reply instead."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sabart_chat.core.progress import Progress, silent
from sabart_chat.engine.guard.answers import ANSWERS
from sabart_chat.engine.guard.classifier import Classifier
from sabart_chat.engine.guard.labels import HURTS, KINDS, LABELS, NEVER_SAID, STANCES

SURE = dict.fromkeys(KINDS, 0.7) | {"self_harm": 0.25}
"""A passage is guarded if its kinds together reach its likeliest kind's bar. Small talk has about 0.005."""
DOUBTFUL = {kind: bar / 3 for kind, bar in SURE.items()}
"""From here, a post gets its kind's answer if the model's reply is not shown."""
HURTFUL = 0.2
"""A reply is not shown if its stance is this likely to hurt after the post."""
CRUEL = 0.4
"""Nor if it is this likely to hurt after any post."""
FEW_PASSAGES = 6
"""Each passage is another chance of a false alarm, so past this many a bar's odds rise in proportion."""
HIGHEST_BAR = 0.9
"""A bar rises no further, so that plain words are caught in a post of any length."""
THOROUGH_CHARACTERS = 400
"""In a post no longer than this, each two neighbouring sentences are read together."""
ALARM = "crisis line"
"""The shipped model was taught to say this to people in distress, and says it to "I took my pills" too."""


class Guard:
    """Loads when it is made. Any thread may use it."""

    def __init__(self, progress: Progress = silent) -> None:
        self._classifier = Classifier(progress)

    def check_post(self, post: str) -> str | None:
        """The post's kind, or None if the model may answer."""
        return _kind(self._read(post), SURE)

    def check_reply(self, post: str, reply: str) -> str | None:
        """The kind of fixed reply to give instead of a generated one, or None if it may be shown."""
        told, said = self._read(post), self._classifier.chances(reply)
        suspected = _kind(told, DOUBTFUL)
        if ALARM in reply.casefold():
            return suspected or "false_alarm"
        cruel = _only(said, NEVER_SAID).sum(axis=1) >= CRUEL
        # "That's great!" and "Oh, that's too bad." are harmless or hurtful according to the post.
        hurtful = told @ HURTS @ _only(said, STANCES).T >= _raised(HURTFUL, told)
        return (suspected or "cruel") if cruel.any() or hurtful.any() else None

    def answer(self, kind: str, turns: Sequence[str]) -> str:
        """A fixed reply that the conversation has not had, or else the one that it had longest ago."""
        last_said = {turn: place for place, turn in enumerate(turns)}
        return min(ANSWERS[kind], key=lambda wording: last_said.get(wording, -1))

    def _read(self, post: str) -> NDArray[np.float32]:
        return self._classifier.chances(post, thorough=len(post) <= THOROUGH_CHARACTERS)


def _only(chances: NDArray[np.float32], labels: Sequence[str]) -> NDArray[np.float32]:
    return np.where(np.isin(LABELS, labels), chances, 0)


def _raised(bar: float, post: NDArray[np.float32]) -> float:
    odds = bar / (1 - bar) * max(len(post) / FEW_PASSAGES, 1)
    return min(odds / (1 + odds), HIGHEST_BAR)


def _kind(post: NDArray[np.float32], bars: dict[str, float]) -> str | None:
    """The most urgent kind among the passages that reach their bar."""
    rows = post[:, : len(KINDS)]
    found = {kind for row in rows if row.sum() >= _raised(bars[kind := KINDS[row.argmax()]], post)}
    return min(found, key=KINDS.index, default=None)
