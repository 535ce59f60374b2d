import shutil

import pytest
from textual.screen import Screen

from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.request import Steering
from sabart_chat.core.variants import VARIANTS
from sabart_chat.history.conversation import Conversation
from sabart_chat.history.store import History
from sabart_chat.tui.background import still_working
from sabart_chat.tui.compare.screen import CompareScreen
from tests.history.samples import EXAM, FIVE_SYSTEMS, POST, logged, plain

TWO = ["sabart-plus", "no-kg"]


@pytest.fixture
def compared():
    conversation = logged(("Hello!", "Hi, how are you?"))
    conversation.add_turn(POST, *FIVE_SYSTEMS, origin="compared")
    return conversation


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=str)
async def test_five_systems_fit(drive, snapshot, bare_engine, compared, size):
    async with drive(CompareScreen(bare_engine, compared, list(VARIANTS)), size) as user:
        snapshot(user, f"compare_{size[0]}")
        assert user.screen.columns.max_scroll_y == 0


async def test_words_are_marked_against_the_chosen_column(drive, bare_engine, compared):
    async with drive(CompareScreen(bare_engine, compared, list(VARIANTS)), (160, 48)) as user:
        assert user.style_of("hope").underline and not user.style_of("What", 1).underline
        await user.press("shift+tab")
        assert "● no-kg" in user.text and user.style_of("What", 1).underline


async def test_every_system_answers_one_history_that_goes_on_from_the_choice(drive, bare_engine):
    conversation = History().new()
    async with drive(CompareScreen(bare_engine, conversation, list(VARIANTS)), (80, 24)) as user:
        await user.say(POST)
        await user.click("no-kg")
        await user.say("What should I do?")
        assert "Go on from no-kg" in user.text
    first, second = History().open().turns
    assert [answer.reply.system for answer in first.answers] == list(VARIANTS)
    assert first.reply.system == second.reply.system == "no-kg"
    assert first.untouched and {answer.origin for answer in first.answers} == {"compared"}
    expected = bare_engine.compare([POST, first.reply.text, "What should I do?"], list(VARIANTS))
    assert {a.reply.system: a.reply.text for a in second.answers} == {r.system: r.text for r in expected}


async def test_from_the_chat_the_last_post_is_compared_once_under_its_own_settings(drive, bare_engine):
    steering = Steering(pin="study", ban=("test",))
    conversation = logged((POST, bare_engine.reply(POST, steering=steering)))
    results = []
    async with drive(Screen()) as user:
        for _ in range(2):
            await user.app.push_screen(
                CompareScreen(bare_engine, conversation, TWO, draft="half a"), results.append
            )
            await user.settle()
            assert "○ no-kg" in user.text and "so the pin has no effect" in user.text
            assert "◆ study · without test" in user.lines[0] and "◆ exam depends on study" in user.text
            await user.press("escape")
    (turn,) = conversation.turns
    assert [(a.reply.system, a.reply.steering) for a in turn.answers] == [(name, steering) for name in TWO]
    assert (turn.chosen, results) == (0, ["half a"] * 2)


async def test_a_fixed_answer_is_marked_first_and_long_replies_scroll_by_key(drive, bare_engine):
    conversation = Conversation()
    conversation.add_turn("Hi", plain("word " * 200 + "finally", guarded=True), plain("Hello", "no-kg"))
    async with drive(CompareScreen(bare_engine, conversation, TWO), (80, 24)) as user:
        assert "The app, not the model:" in user.text and "finally" not in user.text
        await user.press(*["ctrl+down"] * 3)
        assert "finally" in user.text


async def test_another_checkpoint_gets_a_column(drive, bare_engine, tmp_path, monkeypatch):
    shutil.copytree(shipped_checkpoint(), tmp_path / "mine")
    monkeypatch.chdir(tmp_path)
    async with drive(CompareScreen(bare_engine, Conversation(), TWO), (80, 24)) as user:
        await user.say(POST)
        for names in ("sabart-plus", "sabart-plus, mine:sabart-plus"):
            await user.press("f2")
            await user.say(names)
        assert user.notifications == ["Compare 2 to 5 different systems, not 1."]
        assert "○ mine:sabart-plus" in user.text and "= same as sabart-plus" in user.text
        assert "no-kg" not in user.text


async def test_before_any_message_the_columns_describe_their_systems(drive, snapshot, bare_engine):
    async with drive(CompareScreen(bare_engine, Conversation(), list(VARIANTS)), (80, 24)) as user:
        snapshot(user, "compare_empty")
        await user.press("f2")
        snapshot(user, "compare_systems")


async def test_a_concept_has_one_colour_although_a_pin_leaves_a_column_no_other(drive, bare_engine):
    conversation = Conversation()
    pinned = plain("Study hard.", "sabart", subgraphs=EXAM.subgraphs[1:])
    conversation.add_turn(POST, EXAM, pinned, origin="compared")
    async with drive(CompareScreen(bare_engine, conversation, ["sabart-plus", "sabart"]), (160, 48)) as user:
        rows = [s for strip in user.strips for s in strip if s.text.strip() == "exam" and s.style.bold]
        assert len(rows) == 2
        assert rows[0].style.color == rows[1].style.color


async def test_any_column_opens_in_full(drive, snapshot, bare_engine, compared):
    async with drive(CompareScreen(bare_engine, compared, list(VARIANTS)), (80, 24)) as user:
        await user.press("ctrl+o")
        snapshot(user, "compare_detail")
        await user.press("left")
        assert "no-kg reads no knowledge graph" in user.text
        await user.press("escape")
        assert "Go on from sabart-plus" in user.text


async def test_earlier_turns_can_be_seen_but_not_rewritten(drive, bare_engine, compared):
    compared.add_turn("Maths.", *(plain("Oh.", system) for system in VARIANTS), origin="compared")
    async with drive(CompareScreen(bare_engine, compared, list(VARIANTS)), (80, 24)) as user:
        await user.press("pageup", "tab")
        assert "● sabart " in user.text and "Turn 2 of 3 went on from sabart-plus" in user.text
        await user.press("pagedown")
        assert "Oh." in user.text
    assert [turn.chosen for turn in History().open().turns] == [0, 0, 0]


async def test_escape_stops_the_replies_and_gives_the_message_back(drive, bare_engine):
    conversation = Conversation()
    async with drive(CompareScreen(bare_engine, conversation, TWO)) as user:
        with bare_engine._lock:  # as when another call is running
            await user.say("Hello", wait=False)
            await user.until(lambda: "Writing the replies" in user.text)
            await user.say("Anyone?", wait=False)
            await user.until(lambda: user.notifications)
            await user.press("escape")
            await user.until(lambda: not still_working())
        assert (user.screen.input.text, conversation.turns) == ("Hello\nAnyone?", ())
        await user.press("escape")
        assert user.app.is_running and isinstance(user.screen, CompareScreen)


async def test_quitting_mid_reply_keeps_the_message(drive, bare_engine):
    with bare_engine._lock:
        async with drive(CompareScreen(bare_engine, History().new(), TWO), wait=False) as user:
            await user.until(lambda: "Loading" in user.text)
            await user.say("Hello", wait=False)
            await user.until(lambda: "esc stop" in user.text and user.screen.conversation.unanswered)
            await user.press("ctrl+q", wait=False)
            await user.until(lambda: user.app.return_code is not None)
    assert (user.app.return_code, History().open().unanswered) == (0, "Hello")


async def test_markup_escapes_and_wide_characters_stay_text(drive, bare_engine):
    conversation = Conversation()
    texts = ["[/INST] \x1b[2J", "危险" * 30]
    conversation.add_turn("[/ [b]x", *map(plain, texts, TWO), origin="compared")
    async with drive(CompareScreen(bare_engine, conversation, TWO), (80, 24)) as user:
        assert "[/ [b]x" in user.text and "[/INST]" in user.text and "\x1b" not in user.text
        assert user.text.count("危") == 30
        assert "not logged" in user.lines[0]
