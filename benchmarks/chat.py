"""Times the chat as a user meets it: a real process in a pseudo-terminal, with sessions of several lengths.

python -m benchmarks.chat [TURNS]...
"""

import os
import statistics
import sys
import tempfile
import time
from itertools import cycle, islice

import pexpect
import psutil

from sabart_chat.cli.output import progress_bar, show
from sabart_chat.core.table import Table
from sabart_chat.engine.engine import Engine
from sabart_chat.history.log import Log
from sabart_chat.history.store import History
from sabart_chat.history.turn import Answer, Turn

POSTS = (
    "My neighbour's dog barks all night.",
    "We painted the kitchen on Sunday.",
    "I missed the train and had to walk in the rain.",
    "My sister is learning the piano.",
    "I burnt the rice again.",
    "There's a new bakery near my office.",
    "I lost my keys at the park.",
    "We saw a fox in the garden.",
    "I need new shoes for the wedding.",
)
ROWS, COLUMNS = 48, 160
# Drawn only for a new reply: the model's before its verdict comes, or the guard's.
FRESH_REPLY = ["? without knowledge", "This answer is the application's"]
VERDICT_SECONDS = 1.5


def seconds_until(chat: pexpect.spawn, keys: str, text: object) -> float:
    started = time.perf_counter()
    chat.send(keys)
    chat.expect_exact(text)
    return time.perf_counter() - started


def drain(chat: pexpect.spawn, seconds: float) -> None:
    """Read on until the screen has been still for that long."""
    while chat.expect([pexpect.TIMEOUT, "(?s).+"], timeout=seconds):
        pass


def measure(examples: list[Turn], length: int) -> dict[str, float]:
    history = History()
    Log(history.path).write(None, dict(enumerate(islice(cycle(examples), length))), "")
    arguments = ["-m", "sabart_chat", "--resume"]
    chat = pexpect.spawn(sys.executable, arguments, dimensions=(ROWS, COLUMNS), encoding="utf-8", timeout=60)
    chat.delaybeforesend = None
    process = psutil.Process(chat.pid)

    def screen_cpu() -> float:
        main = min(process.threads(), key=lambda thread: thread.id != chat.pid)
        return main.user_time + main.system_time

    figures = {"start to first frame": seconds_until(chat, "", "Knowledge behind")}
    figures["  CPU of the screen's thread"] = screen_cpu()
    first_reply = seconds_until(chat, "I love the sea.\r", FRESH_REPLY)
    figures["start to first reply"] = figures["start to first frame"] + first_reply
    drain(chat, VERDICT_SECONDS)
    echoes, replies, cpu = [], [], []
    for post in POSTS:
        chat.send(f"\x1b[200~{post}\x1b[201~")
        drain(chat, 0.2)
        echoes.append(seconds_until(chat, "…", "…"))
        drain(chat, 0.2)
        before = screen_cpu()
        replies.append(seconds_until(chat, "\r", FRESH_REPLY))
        cpu.append(screen_cpu() - before)
        drain(chat, VERDICT_SECONDS)
    memory = process.memory_info().rss
    in_engine = [turn.reply.seconds for turn in history.open().turns[-len(POSTS) :]]
    return figures | {
        "key to drawn letter": statistics.median(echoes),
        "enter to drawn reply": statistics.median(replies),
        "  outside the engine": statistics.median(a - b for a, b in zip(replies, in_engine, strict=True)),
        "  CPU of the screen's thread, mean": statistics.mean(cpu),
        "resident memory, MB": memory / 1e9,  # shown times 1,000, like the seconds
        "quit": seconds_until(chat, "\x11", pexpect.EOF),
    }


def main() -> None:
    lengths = [int(length) for length in sys.argv[1:]] or [1, 500, 5_000]
    results = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, progress_bar() as progress:
        os.environ["SABART_CHAT_HOME"] = home
        engine = Engine(guard=False, progress=progress)  # a stored guarded turn would pass for a new reply
        replies = {post: engine.reply(post) for post in POSTS}
        examples = [
            Turn(post, (Answer(reply, without_knowledge=reply.text),)) for post, reply in replies.items()
        ]
        for done, length in enumerate(lengths):
            progress("Chatting", done, len(lengths))
            results.append(measure(examples, length))
    rows = [[name, *(f"{result[name] * 1000:,.0f}" for result in results)] for name in results[0]]
    columns = ["", *(f"{length:,}" for length in lengths)]
    show(
        Table(
            "Milliseconds, by turns in the session",
            columns,
            rows,
            f"Medians of {len(POSTS)} messages at {COLUMNS}x{ROWS}.",
        )
    )


if __name__ == "__main__":
    main()
