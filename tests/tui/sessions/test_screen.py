import json

import pytest

from sabart_chat.history.conversation import Conversation
from sabart_chat.history.store import History
from sabart_chat.tui.sessions import screen
from sabart_chat.tui.sessions.screen import SessionsScreen
from tests.history.samples import FIVE_SYSTEMS, POST, logged


@pytest.fixture
def current():
    logged(("Do you like [/b] tea? \x1b[2J", "Yes, with milk."))
    conversation = History().new()
    conversation.add_turn(POST, *FIVE_SYSTEMS, origin="compared")
    conversation.note(0, 0, "apt")
    return conversation


def titles():
    return [session.title for session in History().sessions()]


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=str)
async def test_sessions_stand_beside_a_preview(drive, snapshot, current, size):
    async with drive(SessionsScreen(History(), current), size) as user:
        snapshot(user, f"sessions_{size[0]}")


@pytest.mark.parametrize(("name", "key"), [("rename", "r"), ("export", "e"), ("delete", "d")])
async def test_each_dialog_fits(drive, snapshot, current, name, key):
    async with drive(SessionsScreen(History(), current), (80, 24)) as user:
        await user.press(key)
        snapshot(user, f"sessions_{name}", r"(?m)(?<=^│ )\d+")  # the dialog cuts a date short


async def test_an_empty_history_says_so_and_makes_no_file(drive, home):
    async with drive(SessionsScreen(History(), Conversation())) as user:
        await user.press("d", "r", "e", "enter")
        assert "No sessions yet." in user.text
    assert not home.exists()


async def test_search_then_resume(drive, current):
    async with drive(SessionsScreen(History(), current)) as user:
        await user.press("slash", "z")
        assert "No session matches." in user.text and not user.read("Preview")
        await user.press("backspace", "m", "i")
        assert "exam" not in user.text and "Yes, with milk." in user.read("Preview")
        await user.press("enter")
        await user.press("enter", wait=False)
        await user.until(lambda: user.app.return_value)
    assert user.app.return_value.id == 1


@pytest.mark.parametrize("keys", [("enter",), ("slash", "z", "escape", "escape")], ids=["resume", "escape"])
async def test_staying_in_the_open_session_hands_nothing_back(drive, current, keys):
    async with drive(SessionsScreen(History(), current)) as user:
        await user.press(*keys[:-1])
        await user.press(keys[-1], wait=False)
        await user.until(lambda: user.app.return_code == 0)
    assert user.app.return_value is None


async def test_a_chat_without_a_log_resumes_without_one(drive, current):
    async with drive(SessionsScreen(History(), Conversation())) as user:
        await user.press("enter", wait=False)
        await user.until(lambda: user.app.return_value)
    assert (user.app.return_value.turns, user.app.return_value.logged) == (current.turns, False)


async def test_the_preview_of_a_long_session_starts_at_the_match(drive):
    logged(*((f"Message {number}", "zebra" if number == 20 else "Fine.") for number in range(40)))
    async with drive(SessionsScreen(History())) as user:
        assert "12 of 40 turns, from turn 1 " in user.text
        await user.press("slash", "z")
        assert "you: Message 20" in user.text and "from turn 21 " in user.text


async def test_the_list_grows_when_the_cursor_reaches_its_end(drive, monkeypatch):
    monkeypatch.setattr(screen, "PAGE", 2)
    for name in ("oldest", "middle", "newest"):
        logged((name, "a"))
    async with drive(SessionsScreen(History())) as user:
        assert "oldest" not in user.text
        await user.press("down", "down")
        assert "you: oldest" in user.text


async def test_rename(drive, current):
    async with drive(SessionsScreen(History())) as user:
        await user.press("r")
        await user.say("[b]Exams")
        assert titles()[0] == "[b]Exams" and user.text.count("[b]Exams") == 2


async def test_deleting_asks_first_and_closes_the_open_session(drive, current):
    async with drive(SessionsScreen(History(), current)) as user:
        await user.press("d", "enter")
        assert len(titles()) == 2
        await user.press("d", "y")
        assert len(titles()) == 1 and "exam" not in user.text
        await user.press("escape", wait=False)
        await user.until(lambda: user.app.return_value)
    assert (user.app.return_value.turns, user.app.return_value.logged) == ((), True)


async def test_export_asks_before_it_replaces_a_file(drive, current, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "session-2.md").write_text("mine", encoding="utf-8")
    async with drive(SessionsScreen(History())) as user:
        await user.press("e", "enter", "n")
        for name in ("chat.jsonl", "chat.pdf", "x" * 300 + ".md"):
            await user.press("e")
            await user.say(name)
        wrote, no_format, too_long = user.notifications
    assert wrote.endswith("chat.jsonl") and ".md or .jsonl" in no_format and "Cannot write" in too_long
    assert (tmp_path / "session-2.md").read_text(encoding="utf-8") == "mine"
    assert json.loads((tmp_path / "chat.jsonl").read_bytes())["turns"][0] == POST
