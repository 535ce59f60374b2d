import subprocess
import sys

import pytest
from textual import events

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.roster import withdraw
from sabart_chat.studies.sampling.prompts import Prompt, Prompts
from sabart_chat.tui.vote.screen import VoteScreen
from tests.studies.building import HOSTILE, SYSTEMS, join, make_study, tea_side


def tea_key(user):
    return tea_side(user.read("#reply-a"))


async def test_nothing_is_shown_or_stored_without_consent(drive, snapshot):
    study = make_study()
    async with drive(VoteScreen(study, "ada"), size=(80, 24)) as user:
        await user.press("a", "enter")
        snapshot(user, "vote_welcome")
        await user.press("n", wait=False)
        await user.until(lambda: user.app.return_code == 0)
    assert study.annotators() == []


async def test_a_whole_queue_with_skip_back_reason_and_resume(drive, snapshot):
    study = make_study(3)
    async with drive(VoteScreen(study, "ada"), size=(80, 24)) as user:
        await user.press("y", "x", "x", "left")
        assert user.text.count("[both bad]") == 2
        await user.press(tea_key(user), tea_key(user), "s", "r")
        await user.say("a better tone")
        await user.press(tea_key(user))
        assert len(study.votes()) == 3
        snapshot(user, "vote_item")
        assert not [name for name in SYSTEMS if name in user.text]
    async with drive(VoteScreen(study, "ADA"), size=(80, 24)) as user:
        assert "Item 3 of 3" in user.text
        await user.press(tea_key(user))
        snapshot(user, "vote_skipped")
        await user.press("question_mark")
        snapshot(user, "vote_instructions")
        await user.press("enter")
        await user.press("a", "enter")
        await user.press(tea_key(user), tea_key(user))
        assert "All done" in user.text
    votes = study.votes()
    assert [vote.choice for vote in votes] == ["a"] * 6
    assert sorted(vote.reason for vote in votes) == [""] * 4 + ["a better tone"] * 2
    assert all(vote.seconds > 0 for vote in votes)


async def test_keys_that_arrive_in_one_burst_keep_their_order(drive):
    ballot = join(study := make_study(3), "ada")
    async with drive(VoteScreen(study, "ada")) as user:
        for key in "absrab":
            user.app.post_message(events.Key(key, key))
        await user.settle()
        await user.press("enter", "t")
    answers = ballot.answers()
    assert answers[1].choices == {"appropriateness": "a", "informativeness": "b"}
    assert (list(answers), answers[3].reason) == ([1, 3], "ab")


@pytest.mark.parametrize("end", ["enter", "escape"])
async def test_a_reason_in_a_burst_keeps_its_letters_and_takes_no_vote_after_it(drive, end):
    ballot = join(study := make_study(3), "ada")
    async with drive(VoteScreen(study, "ada")) as user:
        for key in (*"arbat", end, *"bx"):
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await user.until(lambda: len(study.votes()) == 3)
    assert [(list(one.choices.values()), one.reason) for one in ballot.answers().values()] == [
        (["a", "b"], "bat"),
        (["both-bad"], ""),
    ]


async def test_forced_choice_takes_no_tie_and_waits_for_the_reason(drive):
    join(study := make_study(2, forced_choice=True, reason_required=True), "ada")
    async with drive(VoteScreen(study, "ada")) as user:
        await user.press("t", "x")
        assert (study.votes(), "tie" in user.text) == ([], False)
        await user.press("a", "b")
        assert "Item 1 of 2" in user.text
        await user.say("shorter")
        assert "Item 2 of 2" in user.text
    assert [vote.reason for vote in study.votes()] == ["shorter"] * 2


async def test_a_vote_that_cannot_be_stored_is_not_shown_as_taken(drive):
    join(study := make_study(), "ada")
    async with drive(VoteScreen(study, "ada")) as user:
        await user.click("both bad", nth=1)
        assert [(vote.criterion, vote.choice) for vote in study.votes()] == [("informativeness", "both-bad")]
        withdraw(study, "ada")
        await user.press("a")
        assert "[A]" not in user.text
        assert "was not saved" in user.notifications[0]


@pytest.mark.parametrize(("size", "theme"), [((80, 24), "light"), ((160, 48), "dark")])
async def test_a_long_hostile_item_stays_text_and_keeps_the_post_in_view(drive, snapshot, size, theme):
    turns = (*(f"Turn {n}: " + "and then some more words " * 6 for n in range(7)), f"Last: {HOSTILE}")
    join(study := make_study(1, prompts=Prompts("a test", [Prompt("1", turns)]), tail=f" {HOSTILE}"), "ada")
    async with drive(VoteScreen(study, "ada"), size=size, theme=theme) as user:
        assert "Last: </script>" in user.text
        assert "[bold]b[/] \ufffd[2J" in user.read("#reply-b")
        snapshot(user, f"vote_long_{size[0]}")
        await user.press("pageup")
        assert "Turn 0" in user.text


def test_someone_without_a_queue_is_told_before_the_screen_opens():
    join(study := make_study(annotators=1, votes_per_item=1), "ada")
    with pytest.raises(SabartError, match="taken, by ada"):
        VoteScreen(study, "bo")


def test_voting_imports_no_model_and_no_statistics():
    code = "import sys, sabart_chat.cli.study, sabart_chat.tui.vote.screen; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"torch", "onnxruntime", "numpy", "sabart_chat.engine"}.isdisjoint(loaded.split())
