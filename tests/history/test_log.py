"""The log under crashes, other processes, other threads and bad files."""

import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.history.store import History
from tests.history.samples import EXAM, logged, plain

WRITER = """
import sys
from sabart_chat.core.reply import Reply
from sabart_chat.history.store import History

history = History()
conversation = history.new()
for number in range(int(sys.argv[1])):
    conversation.add_turn(f"post {number}", Reply(variant="no-kg", system="no-kg", text="reply"))
    print(conversation.id, number + 1, flush=True)
    conversation.note(-1, 0, "note")
    history.rename(conversation.id, f"name {number}")
    if number % 3 == 0:
        doomed = history.new()
        doomed.send("doomed")
        history.delete(doomed.id)
"""


def writer(turns):
    return subprocess.Popen([sys.executable, "-c", WRITER, str(turns)], stdout=subprocess.PIPE, text=True)


def execute(sql):
    with closing(sqlite3.connect(History().path, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


def test_processes_that_start_together_share_one_log():
    writers = [writer(12) for _ in range(4)]
    for process in writers:
        process.communicate()
    assert [process.returncode for process in writers] == [0] * 4
    assert [session.turns for session in History().sessions()] == [12] * 4


@pytest.mark.parametrize("shown", [1, 2, 3, 7])
def test_a_killed_process_loses_no_turn_that_it_showed(shown):
    with writer(10_000) as process:
        lines = [process.stdout.readline() for _ in range(shown)]
        process.kill()
        session, turns = [*lines, *process.stdout][-1].split()
    assert len(History().open(session).turns) >= int(turns)
    assert execute("PRAGMA integrity_check") == [("ok",)]
    assert History().search(f"post {int(turns) - 1}")[0].id == int(session)


def test_any_thread_may_use_a_conversation():
    conversation = History().new()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: conversation.add_turn(f"post {number}", plain("a")), range(20)))
    assert History().open().turns == conversation.turns
    assert len(conversation.turns) == 20


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_only_the_owner_can_read_the_files(home):
    conversation = logged(("Hi", "a"))
    modes = {path.name: path.stat().st_mode & 0o077 for path in (home, *home.iterdir())}
    assert conversation.id and "history.db-wal" in modes
    assert set(modes.values()) == {0}


def test_a_full_disk_changes_nothing_and_the_next_write_works():
    conversation = logged(("Hi", "a"))
    conversation._log.query("PRAGMA max_page_count = 1")  # SQLite's own way to run out of room
    with pytest.raises(SabartError, match="disk is full"):
        conversation.add_turn("long " * 4000, EXAM)
    assert conversation.utterances() == History().open().utterances() == ["Hi", "a"]
    conversation._log.query("PRAGMA max_page_count = 100000")
    conversation.add_turn("Again", plain("b"))
    assert [session.turns for session in History().sessions()] == [2]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs a folder that refuses writes")
def test_a_read_only_folder_can_be_read(home):
    logged(("Hi", "a"))._log.close()
    home.chmod(0o500)
    try:
        assert History().open(History().search("hi")[0].id).utterances() == ["Hi", "a"]
        with pytest.raises(SabartError, match="read-only"):
            History().rename(1, "Tea")
    finally:
        home.chmod(0o700)


def test_a_newer_file_is_refused():
    logged(("Hi", "a"))
    execute("PRAGMA user_version = 99")
    with pytest.raises(SabartError, match="newer"):
        History().sessions()


def test_a_damaged_file_is_named_and_left_alone(home):
    home.mkdir()
    History().path.write_bytes(b"not a database" * 100)
    with pytest.raises(SabartError, match=r"history\.db: it is damaged"):
        History().new()
    assert History().path.read_bytes() == b"not a database" * 100


def test_a_garbled_value_is_reported_as_damage():
    logged(("Hi", "a"))
    execute("UPDATE sessions SET updated = '20#7'")
    with pytest.raises(SabartError, match=r"history\.db: it is damaged"):
        History().sessions()


@pytest.mark.parametrize("column", ["packed", "said"])
def test_a_damaged_turn_spoils_only_its_session(column):
    logged(("Hi", "a"))
    logged(("Hello", "b"))
    execute(f"UPDATE turns SET {column} = x'00ff' WHERE session = 1")
    with pytest.raises(SabartError, match=r"Session 1 .* is damaged"):
        History().open(1)
    History().delete(1)
    assert [each.utterances() for each in History().conversations()] == [["Hello", "b"]]
