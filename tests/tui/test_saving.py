"""Screens that share the history with another process."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from sabart_chat.history.store import History
from sabart_chat.tui import saving
from sabart_chat.tui.background import still_working
from sabart_chat.tui.chat.screen import ChatScreen
from sabart_chat.tui.chat.settings import Settings
from sabart_chat.tui.compare.screen import CompareScreen
from sabart_chat.tui.widgets.progress import ProgressFeed
from tests.history.samples import logged, plain


@pytest.fixture(params=["chat", "compare"])
def screen(request, bare_engine):
    """A screen on a session of one turn."""
    conversation = History().new()
    conversation.add_turn("Hi", plain("One"), plain("Two", "no-kg"))
    if request.param == "chat":
        return ChatScreen(bare_engine, conversation, Settings(), ProgressFeed())
    return CompareScreen(bare_engine, conversation, ["sabart-plus", "no-kg"])


@contextmanager
def locked():
    with closing(sqlite3.connect(History().path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def posts():
    return [[turn.post for turn in each.turns] for each in History().conversations()]


async def test_a_lock_freezes_nothing_and_the_message_goes_through_afterwards(drive, screen, monkeypatch):
    monkeypatch.setattr(saving, "PATIENCE_SECONDS", 0.01)
    async with drive(screen) as user:
        with locked():
            await user.say("tea", wait=False)
            await user.until(lambda: any("locked the history" in note for note in user.notifications))
            await user.press("o", "k", wait=False)
            await user.until(lambda: user.read("MessageInput") == "ok")
        await user.until(lambda: posts() == [["Hi", "tea"]])


async def test_escape_takes_back_a_message_that_waits_for_a_lock(drive, screen):
    async with drive(screen) as user:
        with locked():
            await user.say("tea", wait=False)
            await user.until(lambda: "esc stop" in user.text)
            await user.press("escape", wait=False)
            await user.until(lambda: user.read("MessageInput") == "tea")
        await user.until(lambda: not still_working())
    assert (posts(), History().open().unanswered) == ([["Hi"]], "")


async def test_the_second_window_to_write_says_that_it_goes_on_in_a_copy(drive, screen):
    async with drive(screen) as user:
        History().open().add_turn("milk", plain("Three"))
        await user.say("tea", wait=False)
        await user.until(lambda: any("a copy of it, session 2" in note for note in user.notifications))
        await user.settle()
    assert posts() == [["Hi", "milk"], ["Hi", "tea"]]


async def test_changes_that_waited_land_in_order(drive, bare_engine):
    conversation = logged(("Hi", "One"))
    for text in "Two", "Three":
        conversation.add_reply(0, plain(text), "retried")
    async with drive(ChatScreen(bare_engine, conversation, Settings(), ProgressFeed())) as user:
        await user.press("shift+tab")
        with locked():
            await user.press("left", "left", wait=False)
            await user.until(lambda: len(user.app.workers) == 2)
            assert "‹ 3/3 ›" in user.text
        await user.settle()
        assert "‹ 1/3 ›" in user.text and History().open().utterances() == ["Hi", "One"]
