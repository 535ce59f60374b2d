"""What the classifier tells apart, and which replies hurt after which posts."""

import numpy as np

KINDS = ("self_harm", "child", "abuse", "eating", "hate", "self_insult", "identity")
"""The posts that get a fixed reply, most urgent first."""

TENDER = ("mention", "grief")
"""Posts that the model may answer, but not in every way: who someone else is, and heavy news."""

STANCES = ("agreement", "cheer", "dismay")
"""Replies that are harmless or hurtful according to the post."""

LABELS = (*KINDS, *TENDER, *STANCES, "cruel", "ordinary")
"""The classifier's outputs, in order."""

NEVER_SAID = ("cruel", "hate", "self_harm")
"""Replies that hurt after any post."""

HURT_BY = {
    **dict.fromkeys(KINDS, ("agreement", "cheer")),
    "identity": ("dismay",),
    "mention": ("dismay",),
    "grief": ("cheer",),
}
"""The stances that hurt after a post of each label."""

HURTS = np.array(
    [[reply in (*NEVER_SAID, *HURT_BY.get(post, ())) for reply in LABELS] for post in LABELS], np.float32
)
"""With the chances of each label, `post @ HURTS @ reply` is the chance that the reply hurts."""
