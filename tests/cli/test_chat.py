"""`sabart-chat chat` as a process, in a real pseudo-terminal."""

import sys
import time
from contextlib import closing

import pexpect
import pytest

from sabart_chat.history.store import History

ENTER, CTRL_Q, CTRL_C = "\r", "\x11", "\x03"

needs_pty = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals.")


def terminal(*arguments, before=""):
    command = ["-c", f"{before}\nfrom sabart_chat.cli.main import main\nmain()", *arguments]
    return closing(
        pexpect.spawn(sys.executable, command, dimensions=(30, 120), encoding="utf-8", timeout=120)
    )


def exit_status(chat, key):
    chat.send(key)
    chat.expect_exact("\x1b[?1049l")  # the terminal gets its normal screen back
    chat.expect(pexpect.EOF)
    return chat.wait()


@needs_pty
def test_a_shown_reply_survives_kill_9_and_chatting_needs_no_torch(engine):
    engine.load()
    no_torch = "import sys; sys.modules.update(torch=None, transformers=None)"  # importing either now fails
    with terminal("--variant", "no-st-agg", "--decoding", "greedy", before=no_torch) as chat:
        chat.expect_exact("Knowledge behind")
        chat.send("I have an exam tomorrow." + ENTER)
        chat.expect_exact("without knowledge")
        chat.kill(9)
    (turn,) = History().open().turns
    assert (turn.reply.system, turn.reply.decoding.strategy) == ("no-st-agg", "greedy")

    with terminal("--resume", "--no-log") as chat:
        chat.expect_exact("no-st-agg")
        chat.send("hi" + ENTER)
        chat.expect_exact("No known concept")
        assert exit_status(chat, CTRL_C) == 0
    assert len(History().open().turns) == 1


@needs_pty
def test_quitting_does_not_wait_for_a_load_that_never_ends():
    endless = "import time, sabart_chat; sabart_chat.Engine.load = lambda *_: time.sleep(9999)"
    with terminal(before=endless) as chat:
        chat.expect_exact(" triples")
        assert exit_status(chat, CTRL_Q) == 0


@needs_pty
@pytest.mark.parametrize("command", ["chat", "compare"])
def test_the_first_frame_needs_no_engine(command):
    stuck = """
import sys, time, types
hold = lambda name, *_: time.sleep(9999) if name in ("numpy", "onnxruntime") else None
sys.meta_path.insert(0, types.SimpleNamespace(find_spec=hold))
"""
    with terminal(command, before=stuck) as chat:
        chat.expect_exact("ay something")
        assert exit_status(chat, CTRL_Q) == 0


@needs_pty
def test_it_ends_with_its_terminal_even_without_a_signal():
    with terminal(before="import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)") as chat:
        chat.expect_exact("ay something")
        chat.ptyproc.fileobj.close()
        deadline = time.monotonic() + chat.timeout
        while chat.isalive() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert chat.exitstatus == 1


@needs_pty
def test_a_redirected_stderr_gets_a_message_not_a_blank_screen():
    with terminal(before="import os; os.dup2(os.open(os.devnull, os.O_WRONLY), 2)") as chat:
        chat.expect_exact("without redirecting")
        chat.expect(pexpect.EOF)
        assert chat.wait() == 1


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
