"""Sending, stopping, retrying and editing, with the real model."""

from sabart_chat.core.request import STRATEGIES, Decoding
from sabart_chat.history.store import History
from sabart_chat.tui.chat.welcome import OPENERS

EXAM = "I have an exam tomorrow."


def stored():
    return History().open().turns


async def test_a_message_gets_the_models_reply_which_is_stored(chat, bare_engine):
    async with chat() as user:
        assert "small research model. It makes things up." in user.read("Welcome")
        await user.say(f"  {EXAM}  ")
        (turn,) = stored()
        assert (turn.post, turn.reply.text) == (EXAM, bare_engine.reply(EXAM).text)
        assert f"you {EXAM} ▎bot {turn.reply.text}" in user.read("Transcript")
        assert user.screen.talk.input.text == ""


async def test_the_model_is_given_the_conversation(chat, bare_engine):
    async with chat() as user:
        await user.say(EXAM)
        await user.say("Maths.")
    first, second = stored()
    assert second.reply.text == bare_engine.reply([EXAM, first.reply.text, "Maths."]).text
    assert second.reply.reading.turns == 3


async def test_an_opener_is_sent_by_key_or_mouse_and_a_new_chat_is_a_new_session(chat):
    async with chat() as user:
        await user.press("tab", "down", "enter")
        assert stored()[0].post == OPENERS[1]
        await user.click("^n new")
        await user.click(OPENERS[2])
        assert [turn.post for turn in stored()] == [OPENERS[2]]
        assert len(History().sessions()) == 2
        assert user.screen.talk.input.has_focus


async def test_it_takes_typing_while_the_model_loads(chat, gated):
    engine = gated("load")
    async with chat(engine=engine, wait=False) as user:
        await user.until(lambda: "Loading the model" in user.text)
        await user.press("h", "i", wait=False)
        await user.until(lambda: user.read("MessageInput") == "hi")
        assert not engine.passed.is_set()


async def test_a_waiting_message_is_stored_and_later_ones_queue(chat, gated):
    engine = gated("reply")
    async with chat(engine=engine) as user:
        await user.say("first", wait=False)
        await user.say("second", wait=False)
        await user.until(lambda: "you first bot … you second" in user.read("Transcript"))
        assert History().open().unanswered == "first\nsecond"
        engine.opened.set()
        await user.settle()
        assert [turn.post for turn in stored()] == ["first", "second"]
        assert History().open().unanswered == ""


async def test_escape_stops_gives_the_message_back_and_drops_late_output(chat, gated):
    engine = gated("reply")
    async with chat(engine=engine) as user:
        await user.say(EXAM, wait=False)
        await user.until(lambda: engine.reached.is_set() and "esc stop" in user.text)
        await user.press("escape")
        assert engine.stops[0].is_set()
        engine.opened.set()
        await user.until(engine.passed.is_set)
        await user.settle()
        assert not stored()
        assert user.screen.talk.input.text == EXAM
        assert "esc stop" not in user.text


async def test_quitting_signals_the_reply_to_stop_and_resuming_returns_the_message(chat, gated):
    engine = gated("reply")
    async with chat(engine=engine) as user:
        await user.say(EXAM, wait=False)
        await user.until(engine.reached.is_set)
        await user.press("ctrl+q", wait=False)
    assert engine.stops[0].is_set()
    async with chat(History().open()) as user:
        assert user.screen.talk.input.text == EXAM


async def test_retry_samples_with_a_new_seed_and_flipping_chooses(chat):
    async with chat() as user:
        await user.say(EXAM)
        await user.press("ctrl+r", "ctrl+r")
        answers = stored()[0].answers
        assert [(a.origin, a.reply.decoding.strategy, a.reply.decoding.seed) for a in answers[1:]] == [
            ("retried", "sample", 1),
            ("retried", "sample", 2),
        ]
        assert "‹ 3/3 ›" in user.text
        await user.click("‹")
        assert stored()[0].chosen == 1
        await user.press("left")
        assert stored()[0].chosen == 0
        assert answers[0].reply.text in user.read("Transcript")


async def test_retry_after_switching_variant_keeps_the_decoding(chat):
    async with chat() as user:
        await user.say(EXAM)
        await user.press("f5", "down", "enter")
        assert user.read("TitleBar").startswith("sabart-chat · sabart ")
        assert "· sabart-plus ·" in user.read("Transcript")
        await user.press("ctrl+r")
        assert (stored()[0].reply.system, stored()[0].reply.decoding) == ("sabart", Decoding())


async def test_settings_refuse_bad_numbers_and_apply_good_ones(chat):
    async with chat() as user:
        await user.press("ctrl+s", "home", *["down"] * list(STRATEGIES).index("greedy"), "tab", "x", "enter")
        assert "Beams must be a whole number." in user.text
        await user.press("ctrl+u", "0", "enter")
        assert "Beams must be from 1 to 16." in user.text
        await user.press("ctrl+u", "2", "tab", "tab", "9", "tab", "tab", "tab", "tab", "1", "enter")
        await user.say(EXAM)
        reply = stored()[0].reply
        assert (reply.decoding, reply.steering.lookback) == (Decoding("greedy", beams=2, max_tokens=9), 1)
        assert "greedy · lookback 1" in user.read("TitleBar")


async def test_editing_replaces_the_last_turn_and_escape_cancels_it(chat, bare_engine):
    async with chat() as user:
        await user.say("I like cats")
        await user.press("ctrl+e")
        assert user.screen.talk.input.text == "I like cats"
        await user.press("escape")
        assert user.screen.talk.input.text == ""
        await user.press("ctrl+e")
        await user.say(" and dogs")
        (turn,) = stored()
        assert (turn.post, turn.reply.text) == ("I like cats and dogs", bare_engine.reply(turn.post).text)
        await user.say("hi")
        assert len(stored()) == 2


async def test_copy_flag_and_note_act_on_the_selected_reply(chat):
    async with chat() as user:
        await user.say(EXAM)
        await user.say("hi")
        await user.press("shift+tab", "up", "c", "f", "n")
        await user.say("too [b]bland")
        first, second = (turn.answer for turn in stored())
        assert user.app.clipboard == first.reply.text
        assert (first.flagged, first.note, second.flagged) == (True, "too [b]bland", False)
        assert "⚑ flagged" in user.text
        assert "✎ too [b]bland" in user.text
        await user.press("f")
        assert not stored()[0].answer.flagged


async def test_an_unlogged_chat_writes_no_text(chat, home):
    async with chat(History().new(log=False)) as user:
        await user.say(EXAM)
        await user.press("ctrl+n")
        await user.say("hi")
        assert "not logged" in user.read("TitleBar")
    assert not History().path.exists()
    assert not any(b"exam" in file.read_bytes() for file in home.rglob("*") if file.is_file())


async def test_the_verdict_follows_the_reply_and_never_delays_the_next(chat, gated, bare_engine):
    engine = gated("without_knowledge")
    async with chat(engine=engine) as user:
        await user.say(EXAM, wait=False)
        await user.until(engine.reached.is_set)
        assert f"{stored()[0].reply.text} " in user.read("Transcript")
        assert "? without knowledge: …" in user.text
        await user.say("hi", wait=False)
        await user.until(lambda: len(stored()) == 2)
        assert engine.stops[0].is_set()
        engine.opened.set()
        await user.until(lambda: stored()[0].answer.without_knowledge)
        await user.settle()
        bare = bare_engine.reply(EXAM, "no-kg").text
        assert stored()[0].answer.without_knowledge == bare
        same = bare == stored()[0].reply.text
        assert ("= the same without" if same else f"≠ without knowledge: {bare[:20]}") in user.text


async def test_a_verdict_that_was_interrupted_is_worked_out_later(chat, gated):
    engine = gated("without_knowledge")
    async with chat(engine=engine) as user:
        await user.say(EXAM, wait=False)
        await user.until(engine.reached.is_set)
        await user.press("tab", "escape", wait=False)
        await user.until(engine.stops[0].is_set)
        engine.opened.set()
        await user.until(lambda: stored()[0].answer.without_knowledge)


async def test_an_edit_sent_during_a_retry_waits_its_turn(chat, gated, recorded):
    engine = gated("reply")
    async with chat(recorded, engine=engine) as user:
        await user.press("ctrl+e")
        await user.press("ctrl+r", wait=False)
        await user.until(engine.reached.is_set)
        await user.say(" Help!", wait=False)
        await user.until(lambda: "bot  …" in user.text)
        engine.opened.set()
        await user.settle()
        assert [len(turn.answers) for turn in recorded.turns] == [1, 1, 1]
        assert recorded.turns[-1].post.endswith("sleep. Help!")
