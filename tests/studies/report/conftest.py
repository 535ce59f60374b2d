import itertools

import pytest

from sabart_chat.studies.merge import merge
from sabart_chat.studies.report.build import build_report
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Item, Vote

CHOICES = {"a": "a", "b": "b", "t": "tie", "x": "both-bad"}


class Votes:
    """Gathers items and votes. In "aat aab" each word is an item, and each letter an annotator's vote."""

    def __init__(self):
        self.items, self.votes, self._keys = [], [], itertools.count()

    def add(self, words, a="x", b="y", *, criterion="fit", replies=("One.", "Two."), first=None, **item):
        for word in words.split():
            key = str(next(self._keys))
            fields = {"conversation": key, **item}
            self.items.append(Item(key, (f"Post {key}",), a, b, *replies, **fields))
            self.votes += [
                Vote(key, f"Person {place}", criterion, CHOICES[letter], first)
                for place, letter in enumerate(word)
                if letter != "-"
            ]
        return self

    def store(self, design=None, models=()):
        study = Study.create("s", design, self.items) if design else Study.open_or_create("s")
        assert not merge(study, self.items, self.votes, models=models).conflicts
        return study

    def report(self, design=None, models=()):
        return build_report(self.store(design, models))


@pytest.fixture
def votes():
    return Votes()
