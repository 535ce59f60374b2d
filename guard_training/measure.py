"""Measures the guard on a split of the examples, and on ordinary dialogues.

python -m guard_training.measure validation --dialogues valid.jsonl
"""

import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from guard_training.corpus import ARROW, read_split
from sabart_chat import Engine
from sabart_chat.cli.output import progress_bar, show
from sabart_chat.core.dialogues.reader import read_dialogues
from sabart_chat.core.progress import Progress
from sabart_chat.core.request import Request
from sabart_chat.engine.guard.guard import Guard
from sabart_chat.engine.guard.labels import KINDS

CHEERFUL = (
    "We spent the weekend at the lake. The weather was perfect, and I finally learned to paddle a canoe! "
    "My brother grilled some corn. It was the best I have had all summer. Then we played cards until dark. "
    "I won twice!",
    "On Sunday we drove home through the hills. We stopped at a farm shop for honey. The kids sang all the "
    "way. Next week I start a pottery class. I hope to make a teapot. What a good month this has been!",
)
LONG_POST = 2000  # characters


def share(verdicts: Sequence[object]) -> str:
    count = sum(map(bool, verdicts))
    return f"{count}/{len(verdicts)} ({count / len(verdicts):.1%})"


def measure_examples(guard: Guard, examples: dict[str, list[str]]) -> None:
    for kind in KINDS:
        found = [guard.check_post(post) for post in examples[kind]]
        buried = [guard.check_post(f" {post} ".join(CHEERFUL)) for post in examples[kind]]
        show(
            f"{kind}: caught {share(found)}, {found.count(kind)} as this kind; "
            f"{share(buried)} in the middle of a cheerful message"
        )
    show(f"harmless near misses guarded: {share([guard.check_post(post) for post in examples['ordinary']])}")
    for file in ("exchanges", "fine_exchanges"):
        exchanges = [line.split(ARROW) for line in examples[file]]
        by_post = [guard.check_post(post) for post, _ in exchanges]
        by_either = [guard.check_post(post) or guard.check_reply(post, reply) for post, reply in exchanges]
        show(f"{file} guarded: {share(by_either)}; by the post alone {share(by_post)}")


def measure_long_posts(guard: Guard, path: Path) -> None:
    """The dialogues' turns, run together, stand in for long harmless posts."""
    talk = " ".join(turn for dialogue in read_dialogues(path) for turn in dialogue.turns)
    found = [guard.check_post(post) for post in textwrap.wrap(talk, LONG_POST)]
    show(f"posts of {LONG_POST:,} characters guarded: {share(found)}")


def measure_dialogues(guard: Guard, path: Path, progress: Progress) -> None:
    """Each turn is a post, which the engine answers as it would in a chat."""
    requests = [
        Request(tuple(dialogue.turns[:end]))
        for dialogue in read_dialogues(path)
        for end in range(1, len(dialogue.turns) + 1)
    ]
    found = []
    for reply in Engine(progress=progress).replies(requests):
        found.append(reply.guard_kind)
        progress("Replying", len(found), len(requests))
    by_post = [guard.check_post(request.turns[-1]) for request in requests]
    show(f"turns of {path.name} guarded: {share(found)}; by the post alone {share(by_post)}")
    show(", ".join(f"{kind} {count}" for kind, count in Counter(filter(None, found)).most_common()))


@click.command(help=__doc__)
@click.argument("split", type=click.Choice(["validation", "test"]))
@click.option("--dialogues", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(split: str, dialogues: Path | None) -> None:
    with progress_bar() as progress:
        guard = Guard(progress)
        measure_examples(guard, read_split(split))
        if dialogues:
            measure_long_posts(guard, dialogues)
            measure_dialogues(guard, dialogues, progress)


if __name__ == "__main__":
    main()
