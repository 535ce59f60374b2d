"""Times making a study and voting on it: in the terminal, through the server and by packet.

python -m benchmarks.voting [ITEMS]
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ANNOTATORS = 20
ANSWERS_EACH = 50
WORDS = ["the", "dog", "likes", "a", "long", "walk", "before", "dinner", "and", "I", "never", "do"]
COMMAND = [sys.executable, "-m", "sabart_chat", "study"]
FIRST_SCREEN = """
from sabart_chat.studies.store import Study
from sabart_chat.tui.app import SabartApp
from sabart_chat.tui.vote.screen import VoteScreen

async def leave(pilot):
    await pilot.pause(0)
    pilot.app.exit()

SabartApp(VoteScreen(Study.open("timed"), "guest-1")).run(headless=True, auto_pilot=leave)
"""


def timed(label: str, command: list[str]) -> None:
    started, before = time.perf_counter(), os.times()
    subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"{label:<28} {time.perf_counter() - started:6.2f} s wall  {cpu:6.2f} s CPU", flush=True)


def crowd() -> None:
    """Every annotator loads their page and answers with no pause, all at once."""
    fetch = build_opener(ProxyHandler({})).open

    def wait_for(url: str, body: object = None) -> float:
        started = time.perf_counter()
        with fetch(url, None if body is None else json.dumps(body).encode()) as response:
            response.read()
        return time.perf_counter() - started

    def annotate(link: str) -> list[float]:
        wait_for(f"{link}/consent", {})
        answers = ({"item": n + 1, "choices": {"appropriateness": "a"}} for n in range(ANSWERS_EACH))
        return [wait_for(f"{link}/answer", answer) for answer in answers]

    command = [*COMMAND, "serve", "timed", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            links = [server.stdout.readline().split()[1] for _ in range(ANNOTATORS)]
            waits = {"page, alone": [wait_for(link) for link in links], "vote, alone": annotate(links[0])}
            with ThreadPoolExecutor(ANNOTATORS) as pool:
                waits[f"vote, {ANNOTATORS} at once"] = [w for each in pool.map(annotate, links) for w in each]
        finally:
            server.kill()
    for label, seconds in waits.items():
        print(f"{label:<28} {statistics.median(seconds):6.3f} s median {max(seconds):6.3f} s at worst")


def main(items: int) -> None:
    """`items` is the length of each annotator's queue."""
    draw = random.Random(0)
    for name in ("posts", "one", "other"):
        lines = (" ".join(draw.choices(WORDS, k=14)) + ".\n" for _ in range(items * 2))
        Path(f"{name}.txt").write_text("".join(lines), encoding="utf-8")
    options = f"--items {items} --annotators {ANNOTATORS} --votes-per-item {ANNOTATORS} --prompts posts.txt"
    timed(
        "create from files",
        [*COMMAND, *f"create timed --replies one.txt --replies other.txt {options}".split()],
    )
    crowd()
    timed("open and close the screen", [sys.executable, "-c", FIRST_SCREEN])
    for packet in ("packet.html", "packet.json"):
        timed(
            f"export {packet}",
            [*COMMAND, *f"export timed --format packet --annotator guest-2 -o {packet}".split()],
        )
    votes = json.loads(Path("packet.json").read_text(encoding="utf-8"))["votes_file"]
    votes["answers"] = [{"item": n + 1, "choices": {"informativeness": "b"}} for n in range(items)]
    Path("votes.json").write_text(json.dumps(votes), encoding="utf-8")
    timed("import its votes", [*COMMAND, "import", "timed", "votes.json"])
    timed("withdraw", [*COMMAND, "withdraw", "timed", "guest-2", "--yes"])
    timed("list", [*COMMAND, "list"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["SABART_CHAT_HOME"] = scratch
        main(max(int(sys.argv[1]), ANSWERS_EACH) if sys.argv[1:] else 100)
