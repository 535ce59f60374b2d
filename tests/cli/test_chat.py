"""`sabart-chat chat` as a process, in a real pseudo-terminal."""

import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from sabart_chat.history.store import History

PATIENCE_SECONDS = 120
ENTER, CTRL_Q, CTRL_C = "\r", "\x11", "\x03"
LEAVE_FULL_SCREEN = "\x1b[?1049l"


class Terminal:
    def __init__(self, keyboard, process):
        self.keyboard, self.process, self.output = keyboard, process, b""

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def wait_for(self, text):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text.encode() not in self.output:
            assert time.monotonic() < deadline, self.output[-2000:]
            if select.select([self.keyboard], [], [], 0.1)[0]:
                self.output += os.read(self.keyboard, 65536)


@contextmanager
def terminal(*arguments, before=""):
    ours, theirs = pytest.importorskip("pty").openpty()
    program = f"{before}\nfrom sabart_chat.cli.main import main\nmain()"
    environment = {**os.environ, "COLUMNS": "120", "LINES": "30"}
    process = subprocess.Popen(
        [sys.executable, "-c", program, *arguments],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=environment,
    )
    try:
        yield Terminal(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_a_shown_reply_survives_kill_9_and_chatting_needs_no_torch(engine):
    engine.load()
    no_torch = "import sys; sys.modules.update(torch=None, transformers=None)"  # importing either now fails
    with terminal("--variant", "no-st-agg", "--decoding", "greedy", before=no_torch) as chat:
        chat.wait_for("Say something"[1:])
        chat.type("I have an exam tomorrow." + ENTER)
        chat.wait_for("without knowledge")
        chat.process.kill()
    (turn,) = History().open().turns
    assert (turn.reply.system, turn.reply.decoding.strategy) == ("no-st-agg", "greedy")

    with terminal("--resume", "--no-log") as chat:
        chat.wait_for("not logged")
        chat.wait_for("no-st-agg")
        chat.type("hi" + ENTER)
        chat.wait_for("No known concept")
        chat.type(CTRL_C)
        chat.wait_for(LEAVE_FULL_SCREEN)
        assert chat.process.wait(PATIENCE_SECONDS) == 0
    assert len(History().open().turns) == 1


def test_quitting_does_not_wait_for_a_load_that_never_ends():
    endless = "from sabart_chat.engine.engine import Engine; Engine.load = lambda *_: __import__('time').sleep(9999)"
    with terminal(before=endless) as chat:
        chat.wait_for(" triples")
        chat.type(CTRL_Q)
        chat.wait_for(LEAVE_FULL_SCREEN)
        assert chat.process.wait(PATIENCE_SECONDS) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--variant", "sabbath"], "names no variant"),
        (["--variant", "nowhere:sabart"], "is not a checkpoint"),
        (["--kb", "none"], "no knowledge base named 'none'"),
        (["--resume"], "no session yet"),
        (["--resume", "7"], "no session 7"),
        (["--beams", "0"], "Beams must be"),
        (["--no-log"], "needs a terminal"),
    ],
)
def test_a_mistake_gets_one_line_before_the_screen_opens(run, arguments, message):
    (line,) = run("chat", *arguments, fails=True).stderr.splitlines()
    assert message in line
