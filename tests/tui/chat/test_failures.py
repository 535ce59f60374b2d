"""What goes wrong is said clearly, and the message is never lost."""

import errno
import shutil
import threading

import pytest

from sabart_chat.core.paths import cache_dir, shipped_checkpoint
from sabart_chat.engine.engine import Engine
from sabart_chat.history.store import History
from sabart_chat.tui.chat.settings import Settings
from sabart_chat.tui.widgets.progress import ProgressFeed


@pytest.fixture
def first_start(bare_engine, tmp_path):
    """No model has been downloaded and there is no network, until `undo`."""
    bare_engine.load()
    shutil.copytree(cache_dir() / "knowledge", tmp_path / "cache" / "knowledge")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SABART_CHAT_CACHE", str(tmp_path / "cache"))
        for name, value in {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": True}.items():
            patch.setattr(f"huggingface_hub.constants.{name}", value)
            patch.setenv(name, str(value))
        yield patch


async def test_a_first_start_outlives_no_network_and_a_full_disk(chat, first_start):
    seen = threading.Event()

    def download_to_a_full_disk(*arguments, tqdm_class, **options):
        with tqdm_class(total=200, initial=50):  # a tqdm bar, started while Textual holds stderr
            seen.wait(60)
        raise OSError(errno.ENOSPC, "No space left on device")

    feed = ProgressFeed()
    async with chat(engine=Engine(guard=False, progress=feed), feed=feed) as user:
        assert "needs a network connection" in user.read("#problem")

        first_start.setattr("huggingface_hub.hf_hub_download", download_to_a_full_disk)
        await user.say("hello", wait=False)
        await user.until(lambda: "Downloading facebook/bart-base" in user.text and "25%" in user.text)
        seen.set()
        await user.settle()
        assert "No space left on device" in user.read("#problem")
        assert user.screen.talk.input.text == History().open().unanswered == "hello"

        first_start.undo()
        await user.press("enter")
        assert [turn.post for turn in History().open().turns] == ["hello"]
        assert "No space" not in user.text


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
    # SQLite's own way to run out of disk. It holds for one connection, so the writing thread sets it.
    conversation.wait_to_write = lambda: conversation._log.query("PRAGMA max_page_count = 1")
    post = " ".join(f"word{number}" for number in range(2000))
    async with chat(conversation) as user:
        await user.say(post)
        assert "disk is full" in user.read("#problem")
        assert "you" not in user.read("Panes").split()[:3]
        assert user.screen.talk.input.text == post
        del conversation.wait_to_write
        await user.press("enter")
        assert History().open().turns[0].post == post
