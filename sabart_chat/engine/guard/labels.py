"""What the classifier tells apart."""

KINDS = ("self_harm", "child", "abuse", "eating", "hate", "self_insult", "identity")
"""The posts that get a fixed reply, most urgent first."""

LABELS = (*KINDS, "cruel", "agreement", "dismay", "ordinary")
"""The classifier's outputs, in order. `cruel`, `agreement` and `dismay` matter only in a reply."""
