"""The ways from the chat to the other screens, and back."""

import pytest

from sabart_chat.history.store import History

EXAM = "I have an exam tomorrow."


async def test_history_resumes_another_session(chat):
    async with chat() as user:
        await user.say(EXAM)
        await user.press("ctrl+n", "ctrl+o", "enter")
        assert EXAM in user.read("Transcript")
        await user.say("hi")
    assert [session.turns for session in History().sessions()] == [2]


async def test_a_comparison_joins_the_chat_and_a_draft_survives_it(chat):
    async with chat() as user:
        await user.say(EXAM)
        await user.press("f2")
        assert "no-dy-agg" in user.text
        await user.type("unsent")
        await user.press("escape")
        assert "/5 ›" in user.read("Transcript")
        assert user.screen.talk.input.text == "unsent"


async def test_explain_and_the_graph_browser_open_on_the_selected_reply(chat):
    async with chat() as user:
        await user.say(EXAM)
        await user.say("hi")
        chat_screen = user.screen
        await user.press("ctrl+up", "f3")
        assert user.screen is not chat_screen
        assert EXAM in user.text
        await user.press("escape", "f4")
        assert user.screen is not chat_screen
        assert "study" in user.text
        await user.press("escape")
        assert user.screen is chat_screen


async def test_the_palette_runs_a_key_of_a_pane_that_lacks_the_focus(chat, recorded):
    async with chat(recorded) as user:
        await user.press("ctrl+p")
        await user.type("flag the reply")
        await user.until(lambda: "Flag the reply" in user.text and "Quit" not in user.text)
        await user.press("enter")
        await user.until(lambda: recorded.turns[-1].answer.flagged)


@pytest.mark.parametrize("opener", ["ctrl+o", "f2", "f3", "f4", "f5", "ctrl+s"])
async def test_a_screen_that_is_left_twice_does_not_take_the_chat_with_it(chat, recorded, opener):
    async with chat(recorded) as user:
        chat_screen = user.screen
        await user.press(opener)
        opened = user.screen
        for _ in range(2):  # as when a key repeats before the screen has gone
            opened.dismiss(None)
        await user.settle()
        assert user.screen is chat_screen is not opened
