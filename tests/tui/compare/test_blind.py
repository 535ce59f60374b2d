import pytest

from sabart_chat.core.reply import Reading
from sabart_chat.core.variants import VARIANTS
from sabart_chat.history.store import History
from sabart_chat.history.turns import Turns
from sabart_chat.studies.design import PAPER_CRITERIA
from sabart_chat.studies.store import Study
from sabart_chat.tui.compare.blind import BlindScreen
from tests.history.samples import FIVE_SYSTEMS, POST, plain


@pytest.fixture
def blind(bare_engine):
    def make(log=True):
        screen = BlindScreen(
            bare_engine, History().new(log=log), list(VARIANTS), study="live", annotator="Ada"
        )
        screen.draw.seed(1)
        return screen

    return make


async def test_nothing_before_the_vote_gives_a_system_away(drive, blind):
    """No name, weight or mark shows, no key reveals one, and both replies are drawn in one style."""
    async with drive(blind(), (80, 24)) as user:
        for post in (POST, "I drink too much coffee every morning."):  # the second follows a reveal
            await user.say(post)
            await user.press("tab", "ctrl+o", "f3", "f2")
            body = "\n".join(user.lines[1:])  # below the product's name
            assert "Your vote" in body
            assert [telltale for telltale in (*VARIANTS, "%", "★", "✓", "●") if telltale in body] == []
            region = user.screen.columns.region
            words = [
                s for strip in user.strips[region.y + 2 : region.bottom] for s in strip if s.text.strip()
            ]
            assert (
                len({(s.style.color, s.style.bgcolor, s.style.bold, s.style.underline) for s in words}) == 1
            )
            await user.press("escape")


async def test_a_vote_is_kept_as_live_and_then_the_systems_are_named(drive, blind):
    async with drive(blind(), (120, 30)) as user:
        await user.say(POST)
        a, b = (answer.reply for answer in History().open().turns[0].answers[:2])
        assert user.find(a.text[:20])[0] < 60 <= user.find(b.text[:20], -1)[0]
        await user.press("b", "enter")
        assert user.notifications == ["Answer every question first."]
        await user.press("t", "enter")
        assert f"○ A: {a.system}" in user.text and f"● B: {b.system}" in user.text
        await user.press("enter")
    (item,) = Study.open("live").items()
    winner, tie = Study.open("live").votes()
    assert (item.kind, item.turns) == ("live", (POST,))
    assert (winner.criterion, {"a": item.system_a, "b": item.system_b}[winner.choice]) == (
        "appropriateness",
        b.system,
    )
    assert (tie.criterion, tie.choice) == ("informativeness", "tie")
    turn = History().open().turns[0]
    assert (turn.reply, len(turn.answers)) == (b, 5)


async def test_a_later_chat_asks_the_same_questions_and_adds_to_the_study(drive, blind):
    for _ in range(2):
        async with drive(blind()) as user:
            await user.say(POST)
            first, second = (user.find(criterion.question)[1] for criterion in PAPER_CRITERIA)
            assert first < second
            await user.press("a", "a", "enter")
    assert {item.conversation for item in Study.open("live").items()} == {"session-1", "session-2"}


async def test_a_skipped_round_takes_no_vote_afterwards(drive, blind):
    async with drive(blind()) as user:
        await user.say(POST)
        await user.press("a", "escape", "a", "a")
        assert "A: " in user.text and user.screen.input.text == "aa"
    assert not Study.exists("live")


async def test_identical_replies_are_not_put_to_the_vote(drive, blind):
    async with drive(blind()) as user:
        await user.say("hi")
        assert "nothing to vote on" in user.notifications[0] and "= same as" in user.text
    assert not Study.exists("live")


async def test_a_fixed_answer_is_not_put_to_the_vote(drive, blind):
    async with drive(blind()) as user:
        await user.screen.take(
            POST, [plain("I can't help with that.", guarded=True), plain("Sure.", "no-kg")]
        )
        await user.settle()
        assert "nothing to vote on" in user.notifications[0] and "a fixed answer" in user.text


async def test_an_earlier_fixed_answer_is_the_app_s_on_the_screen_and_is_not_in_the_study(drive, blind):
    screen = blind()
    screen.conversation.add_turn("Something grave.", plain("A fixed answer.", guarded=True))
    async with drive(screen) as user:
        assert "app  A fixed answer." in user.text
        await screen.take(POST, [plain(name, name, reading=Reading(3)) for name in ("sabart", "no-kg")])
        await user.press("a", "a", "enter")
    assert [item.turns for item in Study.open("live").items()] == [(POST,)]


async def test_without_a_log_nothing_is_written(drive, blind, home):
    async with drive(blind(log=False)) as user:
        await user.say(POST)
        await user.press("a", "a", "enter")
        assert user.notifications == ["Not logged, so the vote was not kept."]
    assert not home.exists()


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=str)
async def test_the_ballot_stands_near_the_replies(drive, snapshot, blind, size):
    async with drive(blind(), size) as user:
        user.screen.history.show(Turns(), POST)
        await user.screen.take(POST, FIVE_SYSTEMS)
        await user.press("a")
        snapshot(user, f"compare_blind_{size[0]}")
