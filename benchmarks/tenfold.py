"""Runs each command on made-up data of a usual size, and of ten times that. Prints a Markdown table.

python -m benchmarks.tenfold [sessions|kb|study|experiments|reply]...

What grows is the data: the number of training steps and of generated replies stays small.
"""

import json
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pexpect
import psutil

from benchmarks.measuring import SABART_CHAT, Cost, apart, cost_of
from sabart_chat.cli.output import progress_bar
from sabart_chat.core.paths import cache_dir
from sabart_chat.core.table import Table

SCALES = (1, 10)
SCREENS = {"compare": "Go on from", "kb browse": " facts", "study vote": "agree", "study serve": "http"}
"""These run until they are stopped, so they are measured when this text first shows."""


def write(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


def make_sessions(folder: Path, scale: int) -> None:
    from benchmarks.history import reply, sentence
    from sabart_chat.history.log import Log
    from sabart_chat.history.store import History
    from sabart_chat.history.turn import Answer, Turn

    log = Log(History().path)
    for length in (50 * scale, *[10] * (100 * scale)):
        log.write(None, {at: Turn(sentence(), (Answer(reply()),)) for at in range(length)}, "")


def make_kb(folder: Path, scale: int) -> None:
    from benchmarks.history import VOCABULARY, draw
    from sabart_chat.core.graph import RELATION_WORDS, Triple
    from sabart_chat.knowledge.personal import Personal

    names = [" ".join(draw.sample(VOCABULARY, 2)) for _ in range(40_000 * scale)]
    relations = list(RELATION_WORDS)
    heads = ("hub" if row % 100 == 0 else draw.choice(names) for row in range(100_000 * scale))
    write(folder / "graph.csv", (f"{head},{draw.choice(relations)},{draw.choice(names)}" for head in heads))
    personal = Personal()
    personal.record("graph", Triple("gone", "IsA", "friend"), removed=True)
    for name in names[: 100 * scale]:
        personal.record("graph", Triple(name, "IsA", "friend"), removed=False)


def make_study(folder: Path, scale: int) -> None:
    from benchmarks.history import draw, sentence

    for name in ("prompts", "a", "b", "c"):
        write(folder / f"{name}.txt", (sentence() for _ in range(5_000 * scale)))
    items = (f"{n},{sentence()},x,y,{sentence()},{sentence()}" for n in range(1_000 * scale))
    votes = (f"{item},rater {n},overall,{draw.choice('ab')}" for item in items for n in range(3))
    header = "item,prompt,system_a,system_b,reply_a,reply_b,annotator,criterion,choice"
    write(folder / "votes.csv", (header, *votes))


def make_experiments(folder: Path, scale: int) -> None:
    from benchmarks.history import draw
    from benchmarks.knowledge import everyday_words

    words = everyday_words()

    def sentence() -> str:
        return " ".join(draw.choice(words if at % 3 == 0 else ["the", "my", "is", "to"]) for at in range(12))

    for name, pairs in {"train": 10_000 * scale, "test": 1_000 * scale, "valid": 4}.items():
        records = ({"post": sentence(), "response": sentence()} for _ in range(pairs))
        write(folder / f"{name}.jsonl", map(json.dumps, records))
    for name, lines in {"theirs": 1_000, "replies": 10_000, "references": 10_000}.items():
        write(folder / f"{name}.txt", (sentence() for _ in range(lines * scale)))


def make_reply(folder: Path, scale: int) -> None:
    turn = "My dog barked at the train, so we walked home through the park and missed the film. " * 2 * scale
    write(folder / "post.jsonl", [json.dumps({"turns": [turn] * (4 * scale + 1)})])


# For each area: how its data is made, its usual size, and its commands in order.
AREAS: dict[str, tuple[Callable[[Path, int], None], str, list[str]]] = {
    "sessions": (make_sessions, "100 sessions of 10 turns, and one of 50", [
        "sessions list --limit 0", "sessions search e --json", "sessions show 1", "sessions rename 1 Long",
        "sessions export -o all.md", "sessions export -o all.jsonl", "study prompts --sessions",
        "compare --resume 1", "doctor", "sessions delete 1",
    ]),
    "kb": (make_kb, "100,000 triples, 1,000 of them on one concept, and 100 edits", [
        "kb import graph.csv", "kb list", "kb use graph", "kb stats", "kb show hub", "kb show hub --all",
        "kb search zzz", "kb browse hub", "kb add hub IsA centre", "kb edits", "kb remove hub IsA centre",
        "kb restore gone IsA friend", "doctor", "kb delete graph --yes",
    ]),
    "study": (make_study, "5,000 prompts and 300 items; 3,000 imported votes", [
        "study prompts --prompts prompts.txt",
        "study create new --prompts prompts.txt --replies a=a.txt --replies b=b.txt --replies c=c.txt "
        "--items {hundred}",
        "study vote new --annotator Ada", "study export new --format packet --annotator Bo",
        "study export new --format acute", "study export new --format label-studio",
        "study serve new --port 0", "study show new", "study import old votes.csv", "study list",
        "study report old", "study report old --out report.html", "study export old",
        "study export old --format fastchat", "study withdraw old 'rater 1' --yes", "study delete old --yes",
    ]),
    "experiments": (make_experiments, "10,000 pairs to train on, 1,000 to test on, 10,000 lines to score", [
        "data pairs train.jsonl", "data stats train.jsonl",
        "train train.jsonl --valid valid.jsonl --out run --steps 1 --batch-size 2 --variant sabart",
        "evaluate train.jsonl --variant sabart --limit 4", "evaluate test.jsonl --replies theirs.txt",
        "analyze test.jsonl --replies theirs.txt", "score --replies replies.txt --references references.txt",
    ]),
    "reply": (make_reply, "5 turns of 170 characters", [
        "reply --input post.jsonl", "reply --input post.jsonl --variant all --explain",
    ]),
}  # fmt: skip


def measure(command: str, folder: Path) -> Cost:
    words = [*SABART_CHAT, *shlex.split(command)]
    shown = next((text for start, text in SCREENS.items() if command.startswith(start)), None)
    if shown is None:
        return cost_of(words, folder)
    with pexpect.spawn(words[0], words[1:], cwd=folder, dimensions=(48, 160), timeout=600) as screen:
        screen.expect_exact(shown)
        process = psutil.Process(screen.pid)
        return Cost(sum(process.cpu_times()[:4]), process.memory_info().rss / 2**20)


def isolate(scratch: Path, prepared: Sequence[Path]) -> None:
    """Fresh user data, and a cache that has only what is `prepared`."""
    (cache := scratch / "cache").mkdir()
    for entry in prepared:
        (cache / entry.name).symlink_to(entry)
    os.environ.update(SABART_CHAT_HOME=str(scratch / "home"), SABART_CHAT_CACHE=str(cache))


def main() -> None:
    if error := cost_of([*SABART_CHAT, "reply", "Prepare the model and the graph."]).error:
        raise SystemExit(error)
    prepared = [entry for entry in cache_dir().iterdir() if entry.name != "dialogues"]
    for area in sys.argv[1:] or AREAS:
        make, usual, commands = AREAS[area]
        rows = [[command.format(hundred="N")] for command in commands]
        with progress_bar() as progress:
            for scale in SCALES:
                with tempfile.TemporaryDirectory() as scratch:
                    isolate(Path(scratch), prepared)
                    apart(make, Path(scratch), scale)
                    for done, (command, row) in enumerate(zip(commands, rows, strict=True)):
                        progress(f"{area}, {scale}x", done, len(commands))
                        cost = measure(command.format(hundred=100 * scale), Path(scratch))
                        if cost.error:
                            raise SystemExit(f"{command}: {cost.error}")
                        row += [f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}"]
        columns = ["Command", *(f"{scale}x, {unit}" for scale in SCALES for unit in ("CPU s", "MB"))]
        print(Table(f"{area}: 1x is {usual}", columns, rows).to_markdown(), flush=True)


if __name__ == "__main__":
    main()
