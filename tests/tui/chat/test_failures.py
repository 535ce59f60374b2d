"""What goes wrong is said clearly, and the message is never lost."""

import errno
import shutil
import threading

import huggingface_hub
import pytest

from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.engine.engine import Engine
from sabart_chat.history.store import History
from sabart_chat.tui.chat.settings import Settings
from sabart_chat.tui.widgets.progress import ProgressFeed


@pytest.fixture
def nothing_downloaded(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


async def test_no_network_then_the_same_message_works_once_there_is_one(
    chat, bare_engine, nothing_downloaded, monkeypatch
):
    async with chat(engine=Engine(guard=False)) as user:
        assert "needs a network connection" in user.read("#problem")
        await user.say("hello")
        assert "needs a network connection" in user.read("#problem")
        assert user.screen.talk.input.text == History().open().unanswered == "hello"
        home = History()
        monkeypatch.undo()
        await user.press("enter")
        assert [turn.post for turn in home.open().turns] == ["hello"]
        assert "network" not in user.text


async def test_a_download_shows_its_progress_and_then_a_full_disk(chat, nothing_downloaded, monkeypatch):
    seen = threading.Event()

    def download(*arguments, tqdm_class, **options):
        with tqdm_class(total=200, initial=50):  # a tqdm bar, started while Textual holds stderr
            seen.wait(60)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    feed = ProgressFeed()
    async with chat(engine=Engine(guard=False, progress=feed), feed=feed, wait=False) as user:
        await user.until(lambda: "Downloading facebook/bart-base" in user.text and "25%" in user.text)
        seen.set()
        await user.settle()
        assert "No space left on device" in user.read("#problem")
        assert "Downloading" not in user.text


async def test_a_damaged_checkpoint_is_named_and_another_variant_still_works(chat, tmp_path):
    folder = shutil.copytree(shipped_checkpoint(), tmp_path / "mine")
    (folder / "checkpoint.json").write_text("{", encoding="utf-8")
    async with chat(settings=Settings(f"{folder}:sabart")) as user:
        await user.say("hello")
        assert "damaged" in user.read("#problem")
        await user.press("f5", "down", "enter", "enter")
        assert History().open().turns[0].reply.system == "sabart-plus"


async def test_a_turn_that_cannot_be_stored_is_not_shown(chat):
    conversation = History().new()
    conversation._log.query("PRAGMA max_page_count = 1")  # SQLite's own way to run out of disk
    post = " ".join(f"word{number}" for number in range(2000))
    async with chat(conversation) as user:
        await user.say(post)
        assert "disk is full" in user.read("#problem")
        assert "you" not in user.read("Panes").split()[:3]
        assert user.screen.talk.input.text == post
        conversation._log.query("PRAGMA max_page_count = 100000")
        await user.press("enter")
        assert History().open().turns[0].post == post
