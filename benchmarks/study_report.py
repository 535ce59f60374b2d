"""Times `study import`, `report` and `export`, each as a whole command.

python -m benchmarks.study_report [--votes N | --file FILE]
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

from sabart_chat.studies.exchange.vote_table import COLUMNS

WORDS = "I you we think like saw made a the that dog rain tea book really never today again".split()  # noqa: SIM905


def write_votes(path: Path, votes: int, systems: int) -> None:
    """Three of 200 annotators on each item, and ids that every pair reuses."""
    draw = random.Random(0)
    pairs = list(combinations(range(systems), 2))

    def sentence() -> str:
        return " ".join(draw.choices(WORDS, k=draw.randint(4, 16)))

    prompts = [sentence() for _ in range(votes // 3 // len(pairs) + 1)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for written in range(0, votes, 3):
            number, pair = divmod(written // 3, len(pairs))
            a, b = pairs[pair]
            item = [number, prompts[number], f"system-{a}", f"system-{b}", sentence(), sentence()]
            for annotator in draw.sample(range(200), min(3, votes - written)):
                (choice,) = draw.choices(["a", "b", "tie"], [systems + a, systems + b, systems / 2])
                writer.writerow([*item, f"w{annotator}", "overall", choice])


def timed(label: str, home: Path, *arguments: object) -> None:
    command = [sys.executable, "-m", "sabart_chat", "study", *map(str, arguments)]
    started, before = time.perf_counter(), os.times()
    subprocess.run(
        command, env={**os.environ, "SABART_CHAT_HOME": str(home)}, check=True, capture_output=True
    )
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"{label:<16} {time.perf_counter() - started:6.2f} s wall  {cpu:6.2f} s CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=10_000)
    parser.add_argument("--systems", type=int, default=6)
    parser.add_argument("--file", type=Path, help="votes to import, in place of made-up ones")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        file = options.file or home / "votes.csv"
        if not options.file:
            write_votes(file, options.votes, options.systems)
        timed("import", home, "import", "timed", file)
        timed("import again", home, "import", "timed", file)
        timed("report", home, "report", "timed")
        timed("report as HTML", home, "report", "timed", "--out", home / "report.html")
        timed("export", home, "export", "timed", "--out", home / "exported.csv")


if __name__ == "__main__":
    main()
