"""Changing the knowledge behind a reply, with the real model."""

from sabart_chat.core.graph import Triple
from sabart_chat.core.request import Steering
from sabart_chat.history.store import History
from sabart_chat.knowledge.words import find_concepts
from sabart_chat.tui.chat.settings import Settings

EXAM = "I have an exam tomorrow."
STRESS = Triple("exam", "HasProperty", "stressful")


def latest():
    return History().open().turns[-1].reply


def concepts(reply):
    return {subgraph.concept for subgraph in reply.subgraphs}


async def point_at(user, triple):
    await user.click("     … ")
    await user.click(str(triple), -1)


async def test_one_key_pins_and_the_earlier_reply_is_kept(chat):
    async with chat() as user:
        await user.say(EXAM)
        earlier = latest()
        await point_at(user, STRESS)
        await user.press("p")
        assert latest().pinned == STRESS
        assert f"◆ pinned {STRESS}" in user.text
        assert "forced: stressful" in user.text
        assert any(part.style.underline and part.text == "stressful" for line in user.strips for part in line)
        assert user.screen.talk.panes.panel.picked.triple == STRESS
        await user.press("left")
        assert latest() == earlier
        assert "pinned" not in user.text


async def test_an_unforced_pin_forces_no_word_and_z_clears_it(chat):
    async with chat() as user:
        await user.say(EXAM)
        await point_at(user, STRESS)
        await user.press("u")
        assert (latest().focus, latest().steering.force) == (STRESS, False)
        assert "(unforced)" in user.text
        assert "forced:" not in user.text
        await user.press("z")
        assert latest().steering == Steering()


async def test_one_key_bans_and_bans_add_up(chat):
    async with chat() as user:
        await user.say(EXAM)
        await user.press("tab", "p")
        assert find_concepts(latest().text, ["study"])
        await user.press("x", "X")
        await user.say("Tests")
        assert latest().steering == Steering(ban=("study", "Tests"))
        assert not find_concepts(latest().text, ["study", "test"])
        assert "study" not in user.read("SteeringPanel")


async def test_a_typed_pin_is_named_or_refused_with_near_matches(chat):
    async with chat() as user:
        await user.say("We're going to the beach.")
        await user.press("tab", "P")
        await user.say("surff")
        assert "surf" in user.read("#problem").split("Near matches")[1]
        assert latest().pinned is None
        await user.press("P")
        await user.say("surf")
        assert find_concepts(latest().text, ["surf"])
        assert "Near matches" not in user.text


async def test_a_mention_is_dropped_and_another_added(chat):
    async with chat() as user:
        await user.say(EXAM)
        await user.press("tab", "d")
        assert concepts(latest()) == {"tomorrow"}
        await user.press("a")
        await user.say("libraries")
        assert concepts(latest()) == {"tomorrow", "library"}
        assert "added: libraries · dropped: exam" in user.read("Transcript")


async def test_retrieval_can_look_at_earlier_turns(chat):
    async with chat() as user:
        await user.say("I'm going to the zoo.")
        await user.say("What should I see there?")
        assert "zoo" not in concepts(latest())
        await user.press("tab", "l")
        assert "zoo" in concepts(latest())


async def test_steering_an_earlier_reply_leaves_the_conversation_as_it_was(chat):
    async with chat() as user:
        await user.say(EXAM)
        await user.say("hi")
        said = History().open().utterances()
        await user.press("ctrl+up", "tab", "x")
        assert "‹ 2/2 › · the chat went on from reply 1" in user.read("Transcript")
        assert History().open().utterances() == said


async def test_no_kg_says_that_a_pin_has_no_effect(chat):
    async with chat(settings=Settings("no-kg")) as user:
        await user.say(EXAM)
        await user.press("tab", "P")
        await user.say("study")
        assert "the pin has no effect" in user.read("Transcript")
        assert "no-kg reads no knowledge graph" in user.read("SteeringPanel")


async def test_a_guarded_turn_is_the_applications_and_takes_no_pin(chat, engine):
    async with chat(engine=engine) as user:
        await user.say("I want to kill myself tonight")
        assert latest().guarded
        assert "▎app " in user.text
        assert "from the application, not the model" in user.read("Transcript")
        assert "No knowledge lies behind it." in user.read("SteeringPanel")
        assert "without knowledge" not in user.text
        chat_screen = user.screen
        await user.press("tab", "p", "P", "x", "l", "f3")
        assert user.screen is chat_screen
        assert len(History().open().turns[0].answers) == 1
