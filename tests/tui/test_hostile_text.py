"""One awkward text as a message, a concept, a note and the name of a session and of a system."""

import shutil

from rich.cells import cell_len

from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.engine.engine import Engine
from sabart_chat.history.store import History
from sabart_chat.knowledge.importing.importer import import_file
from sabart_chat.tui.chat.screen import ChatScreen
from sabart_chat.tui.chat.settings import Settings
from sabart_chat.tui.widgets.progress import ProgressFeed

MARKUP = "[b]=危<i>"  # short enough for a column, and fit for a folder's name
HOSTILE = f"{MARKUP}[/x]\x1b[2J\x9b"


async def test_it_stays_text_on_every_screen_and_in_every_command(drive, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "odd.tsv").write_text(f"dog\t{HOSTILE}\t{HOSTILE}\ndog\tIsA\tpet\n", encoding="utf-8")
    import_file(tmp_path / "odd.tsv", "odd")
    shutil.copytree(shipped_checkpoint(), tmp_path / "[b]=危")
    conversation = History().new()
    settings = Settings("[b]=危:sabart-plus")

    def check(user):
        assert MARKUP in user.text and not {"\x1b", "\x9b"} & set(user.text)
        assert {cell_len(line) for line in user.lines} == {160}

    screen = ChatScreen(Engine("odd", guard=False), conversation, settings, ProgressFeed())
    async with drive(screen, (160, 48)) as user:
        await user.say(f"my dog {HOSTILE}")
        conversation.note(0, 0, HOSTILE)
        History().rename(conversation.id, HOSTILE)
        for keys in (["tab"], ["f5"], ["escape", "f3"], ["escape", "f4"], ["escape", "f2"], ["ctrl+o"]):
            await user.press(*keys)
            check(user)
        assert conversation.turns[0].answers[-1].reply.system == "no-kg"  # six systems, five columns
        await user.press("escape", "escape", "ctrl+o")
        check(user)
        await user.press("d")
        check(user)

    for command in ("sessions list", "sessions show 1", "sessions search dog", "kb show dog --kb odd"):
        for printed in (run(*command.split(), *json).stdout for json in ([], ["--json"])):
            assert MARKUP in printed and not {"\x1b", "\x9b"} & set(printed)
    assert not any(part in run("sessions", "export").stdout for part in ("<i>", "[b]", "\x1b", "\x9b"))
