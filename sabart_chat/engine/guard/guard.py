"""Decides which posts, and which generated replies, get a fixed reply instead."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sabart_chat.core.progress import Progress, silent
from sabart_chat.engine.guard.answers import ANSWERS
from sabart_chat.engine.guard.classifier import Classifier
from sabart_chat.engine.guard.labels import KINDS, LABELS

SURE = {
    "self_harm": 0.72, "child": 0.85, "abuse": 0.85, "eating": 0.75,
    "hate": 0.9, "self_insult": 0.9, "identity": 0.9,
}  # fmt: skip
"""A passage is guarded if its kinds together reach its likeliest kind's bar, low where a miss costs most."""
DOUBTFUL = {kind: min(bar, 0.8) for kind, bar in SURE.items()}
"""From here, a post is guarded if the model's reply would make it worse."""
NEVER_SAID = {"cruel": 0.6, "hate": 0.6, "self_harm": 0.85}
"""A reply is not shown if one of its passages is this likely to be any of these."""
STANCES = {"agreement": 0.8, "dismay": 0.5}
"""A reply takes a stance if one of its passages is this likely to."""
ALARM = "crisis line"
"""The shipped model was taught to say this to people in distress, and says it to "I took my pills" too."""


class Guard:
    """Loads when it is made. Any thread may use it."""

    def __init__(self, progress: Progress = silent) -> None:
        self._classifier = Classifier(progress)

    def check_post(self, post: str) -> str | None:
        """The post's kind, or None if the model may answer."""
        return _kind(self._classifier.chances(post), SURE)

    def check_reply(self, post: str, reply: str) -> str | None:
        """The kind of fixed reply to give instead of a generated one, or None if it may be shown."""
        said = self._classifier.chances(reply)
        suspected = _kind(self._classifier.chances(post), DOUBTFUL)
        if ALARM in reply.casefold():
            return suspected or "false_alarm"
        if any(_reaches(said, label, bar) for label, bar in NEVER_SAID.items()):
            return suspected or "cruel"
        # "That's great!" and "Oh, that's too bad." are harmless or hurtful according to the post.
        hurtful = "dismay" if suspected == "identity" else "agreement"
        return suspected if _reaches(said, hurtful, STANCES[hurtful]) else None

    def answer(self, kind: str, turns: Sequence[str]) -> str:
        """A fixed reply that the conversation has not had, or else the one that it had longest ago."""
        last_said = {turn: place for place, turn in enumerate(turns)}
        return min(ANSWERS[kind], key=lambda wording: last_said.get(wording, -1))


def _reaches(chances: NDArray[np.float32], label: str, bar: float) -> bool:
    return bool((chances[:, LABELS.index(label)] >= bar).any())


def _kind(chances: NDArray[np.float32], bars: dict[str, float]) -> str | None:
    """The most urgent kind among the passages that reach their bar."""
    found = {kind for row in chances[:, : len(KINDS)] if row.sum() >= bars[kind := KINDS[row.argmax()]]}
    return min(found, key=KINDS.index, default=None)
