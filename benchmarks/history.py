"""Times the history with short and long sessions, and with few and many.

python -m benchmarks.history [SESSIONS]
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sabart_chat.cli.output import progress_bar, show
from sabart_chat.core.graph import RELATION_WORDS
from sabart_chat.core.reply import Reply, WeightedSubgraph, WeightedTriple
from sabart_chat.core.table import Table
from sabart_chat.history.export import export
from sabart_chat.history.log import Log
from sabart_chat.history.store import History
from sabart_chat.history.turn import Answer, Turn

TURNS_A_SESSION = 5
LONG_SESSION = 500

draw = random.Random(0)
VOCABULARY = ["".join(draw.choices("etaoinshrdlucmfw", k=draw.randint(3, 9))) for _ in range(20_000)]


def sentence() -> str:
    """Twelve words, a few of them very common, as in real text."""
    return " ".join(VOCABULARY[int(len(VOCABULARY) ** draw.random()) - 1] for _ in range(12))


def subgraph() -> WeightedSubgraph:
    concept, *neighbours = draw.sample(VOCABULARY, 33)
    triples = (
        WeightedTriple(concept, draw.choice(list(RELATION_WORDS)), n, draw.random()) for n in neighbours
    )
    return WeightedSubgraph(concept, draw.random(), tuple(triples))


SUBGRAPHS = [subgraph() for _ in range(100)]


def reply() -> Reply:
    return Reply(
        variant="sabart", system="sabart", text=sentence(), subgraphs=tuple(draw.sample(SUBGRAPHS, 3))
    )


def milliseconds(work: Callable[[], object], repeats: int = 9) -> str:
    """The median CPU time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return f"{statistics.median(times) * 1000:,.1f}"


def measure(folder: Path, sessions: int) -> dict[str, str]:
    history, log = History(folder / "history.db"), Log(folder / "history.db")
    log.query("PRAGMA synchronous = OFF")  # only while filling it
    with progress_bar() as progress:
        for done, length in enumerate([1, LONG_SESSION, *[TURNS_A_SESSION] * (sessions - 2)], 1):
            log.write(None, {at: Turn(sentence(), (Answer(reply()),)) for at in range(length)}, "")
            progress("Making sessions", done, sessions)
    short, long = history.open(1), history.open(2)
    doomed = iter(range(3, sessions))
    return {
        "resume 1 turn": milliseconds(lambda: history.open(1)),
        f"resume {LONG_SESSION} turns": milliseconds(lambda: history.open(2)),
        "add a turn to 1": milliseconds(lambda: short.add_turn(sentence(), reply())),
        f"add a turn to {LONG_SESSION}": milliseconds(lambda: long.add_turn(sentence(), reply())),
        "list the latest 50": milliseconds(lambda: history.sessions(50)),
        "list all": milliseconds(history.sessions),
        "search, commonest word": milliseconds(lambda: history.search(VOCABULARY[0], 50)),
        "search, rare word": milliseconds(lambda: history.search(VOCABULARY[-2], 50)),
        "search, one letter": milliseconds(lambda: history.search("e", 50)),
        "search, absent symbol": milliseconds(lambda: history.search("§", 50)),
        "export all as JSON Lines": milliseconds(
            lambda: export(history, history.sessions(), folder / "all.jsonl"), 1
        ),
        "delete one": milliseconds(lambda: history.delete(next(doomed)), 3),
        "(the file, in MB)": f"{history.path.stat().st_size / 1e6:,.1f}",
    }


def main() -> None:
    sizes = [100, int(sys.argv[1]) if sys.argv[1:] else 10_000]
    results = []
    for sessions in sizes:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            results.append(measure(Path(folder), sessions))
    rows = [[name, *(result[name] for result in results)] for name in results[0]]
    show(Table("CPU milliseconds", ["", *(f"{size:,} sessions" for size in sizes)], rows))


if __name__ == "__main__":
    main()
