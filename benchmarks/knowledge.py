"""Times retrieval, and the import of a generated dump the size of ConceptNet 5's.

python -m benchmarks.knowledge [--rows 34000000] [--dump FILE]

It needs `zcat` and `grep`, and at full size 3 GB of disk. Times are CPU seconds, user plus system.
"""

import argparse
import gzip
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measuring import SABART_CHAT, apart, cost_of
from sabart_chat.core.graph import RELATION_WORDS
from sabart_chat.core.paths import shipped_triples
from sabart_chat.knowledge.base import KnowledgeBase

BLOCK_ROWS = 10_000
SENSES = ["", "", "", "/n", "/n", "/v", "/a", "/n/wikt/en_1", "/n/wn/artifact"]
SOURCE = (
    '{"dataset": "/d/wiktionary/en", "license": "cc:by-sa/4.0", "sources": '
    '[{"contributor": "/s/resource/wiktionary/en", "process": "/s/process/wikiparsec/2"}]'
)
LETTERS = {
    "fr": "aeiourstnlcdméè", "de": "aeioursntlchgüß", "la": "aeioursmntlc", "es": "aeiosrnldcñá",
    "ru": "аеиорстнлкмпдв", "ja": "かきくけこさしすせ日本語学生", "fi": "aeiouklmnstäö",
}  # fmt: skip
FIRST_CALLS = """
import sys, time
import msgspec, platformdirs, psutil
start, before = time.process_time(), psutil.Process().memory_info().rss
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.words import find_concepts
graph = KnowledgeBase.open(sys.argv[1]).retrieve("I have an exam tomorrow, my dog is sick and I can't sleep.")
find_concepts("Do you have to study a lot?", [name for subgraph in graph for name in subgraph.neighbours])
grown = psutil.Process().memory_info().rss - before
print(f"import to first retrieval {1e3 * (time.process_time() - start):.0f} ms, {grown / 2**20:.0f} MB")
"""


def everyday_words() -> list[str]:
    """The built-in graph's words, each as often as it occurs there."""
    with gzip.open(shipped_triples(), "rt", encoding="utf-8") as file:
        return [word for line in file for end in line.split("\t")[0:3:2] for word in end.split()]


def write_dump(path: Path, rows: int) -> None:
    """Rows of about 300 bytes. A tenth are English, with two concepts for every five and some large hubs.

    The other rows, which an import only skips, repeat after 200,000, as that is far quicker to write.
    """
    draw, common = random.Random(0), everyday_words()
    relations = [*RELATION_WORDS, *["RelatedTo"] * 30, *["FormOf"] * 8, *["Synonym"] * 6, *["IsA"] * 5]

    def coin(letters: str) -> str:
        return "".join(draw.choices(letters, k=draw.randint(5, 12)))

    def rare() -> str:
        if draw.random() < 1 / 3:
            return f"{draw.choice(common)}_{draw.choice(common)}"
        return coin("aeiourstnlcdmpbgh") + draw.choice(["", "", "", "s", "ing"])

    def english(share_rare: float) -> str:
        return f"/c/en/{draw.choice(long_tail if draw.random() < share_rare else common)}"

    def foreign() -> str:
        code = draw.choice(list(LETTERS))
        return f"/c/{code}/{coin(LETTERS[code])}"

    def row(start: str, end: str) -> str:
        relation = f"/r/{draw.choice(relations)}"
        surface = f', "surfaceText": "[[{start[6:]}]] is like [[{end[6:]}]]"' if draw.random() < 0.2 else ""
        details = f'{SOURCE}{surface}, "weight": {draw.choice((1.0, 1.0, 1.0, 2.0, 0.5, 2.828))}}}'
        start += draw.choice(SENSES)
        return f"/a/[{relation}/,{start}/,{end}/]\t{relation}\t{start}\t{end}\t{details}\n"

    def block(ends: Callable[[], tuple[str, str]]) -> bytes:
        return gzip.compress("".join(sorted(row(*ends()) for _ in range(BLOCK_ROWS))).encode(), 4)

    long_tail = [rare() for _ in range(rows // 25)]
    others = [block(lambda: (foreign(), english(0) if draw.random() < 0.2 else foreign())) for _ in range(20)]
    with path.open("wb") as file:
        for _ in range(rows // BLOCK_ROWS // 10):
            file.writelines([block(lambda: (english(0.8), english(0.35))), *draw.sample(others, 9)])


def time_retrieval(name: str) -> None:
    """Posts in which every other word is a concept, each with nothing of the graph cached in memory."""
    draw, common = random.Random(1), everyday_words()
    print(f"{name}: {KnowledgeBase.open(name).stats()}")
    for length in 15, 100:
        times = []
        for _ in range(1000):
            post = " ".join(draw.choice(["the", "my", "is"] if at % 2 else common) for at in range(length))
            kb = KnowledgeBase.open(name)
            times.append(1e3 * timeit.timeit(partial(kb.retrieve, post), timer=time.process_time, number=1))
        median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        print(f"{length} words: median {median:.2f} ms, 99th percentile {p99:.2f} ms", flush=True)
    subprocess.run([sys.executable, "-c", FIRST_CALLS, name], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_400_000, help="the real dump has 34,000,000")
    parser.add_argument("--dump", type=Path, help="a gzipped dump; one is generated there if it is missing")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SABART_CHAT_HOME"] = scratch
        dump = options.dump or Path(scratch) / "dump.csv.gz"
        if not dump.exists():
            apart(write_dump, dump, options.rows)
        floor = cost_of(["sh", "-c", 'zcat "$0" | grep -c /c/en/', str(dump)]).seconds
        seconds, peak, error = cost_of([*SABART_CHAT, "kb", "import", str(dump), "--name", "dump"])
        if error:
            raise SystemExit(error)
        print(
            f"import {seconds:.1f} s, {peak:.0f} MB; zcat | grep {floor:.1f} s; ratio {seconds / floor:.2f}"
        )
        for name in ("built-in", "dump"):
            time_retrieval(name)


if __name__ == "__main__":
    main()
