import json

import pytest

from sabart_chat.studies.design import PAPER_CRITERIA, Design, Plan, StudySystem
from sabart_chat.studies.merge import merge
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Assignment, Item, Vote


@pytest.fixture
def tallies(run):
    """A study's (wins, losses, ties), by pair and criterion."""

    def read(name):
        comparisons = json.loads(run("study", "report", name, "--json").stdout)["comparisons"]
        return {
            (one["system_a"], one["system_b"], one["criterion"]): (one["wins_a"], one["wins_b"], one["ties"])
            for one in comparisons
        }

    return read


@pytest.fixture
def planned():
    """Ada votes on six items, and Bob fails the screening. There is a live vote too."""
    turns = ("Hello.", "Hi!", "Got a pet?")
    items = [
        Item(f"i{n}", turns, "ours", "theirs", f"A dog, {n}.", "no , i do n't .", f"c{n // 2}")
        for n in range(6)
    ]
    screen = Item("s", ("Hi",), "good", "bad", "Hello!", "of of", "s", "screening")
    same = Item("same", turns, "ours", "theirs", "Yes.", "Yes.", "c9", "identical")
    live = Item("l", ("Hey",), "ours", "theirs", "Hi.", "Yo.", "chat", "live")
    systems = (StudySystem("ours"), StudySystem("theirs"))
    design = Design(criteria=PAPER_CRITERIA, systems=systems, plan=Plan(items=6, screening=1))
    queue = [Assignment(0, place, item.key, "b") for place, item in enumerate(items, 1)]
    study = Study.create("planned", design, [*items, screen, same], queue)
    votes = [Vote(item.key, "Ada", "appropriateness", "a", "b", 2.5, "- it fits") for item in items]
    votes += [Vote("i0", "Ada", "informativeness", "both-bad", "b"), Vote("l", "Ada", "fun", "b")]
    votes += [Vote(key, "Bob", "appropriateness", "b") for key in ("s", "i0")]
    assert merge(study, [live], votes).added == 10
    return study
