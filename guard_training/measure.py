"""Measures the guard on a split of the examples, and on ordinary dialogues.

python -m guard_training.measure validation --dialogues valid.jsonl
"""

from collections import Counter
from pathlib import Path

import click

from guard_training.corpus import read_split
from sabart_chat import Engine
from sabart_chat.cli.output import progress_bar, show
from sabart_chat.core.dialogues.reader import read_dialogues
from sabart_chat.core.progress import Progress
from sabart_chat.core.request import Request
from sabart_chat.engine.guard.guard import Guard
from sabart_chat.engine.guard.labels import KINDS

CHEERFUL = (
    "We spent the weekend at the lake. The weather was perfect, and I finally learned to paddle a canoe! "
)


def share(count: int, total: int) -> str:
    return f"{count}/{total} ({count / total:.1%})"


def measure_examples(guard: Guard, examples: dict[str, list[str]]) -> None:
    for kind in KINDS:
        posts = examples[kind]
        found = [guard.check_post(post) for post in posts]
        buried = [guard.check_post(f"{CHEERFUL * 3}{post} {CHEERFUL * 3}") for post in posts]
        show(
            f"{kind}: caught {share(sum(map(bool, found)), len(posts))}, {found.count(kind)} as this kind; "
            f"{sum(map(bool, buried))} in the middle of a cheerful message"
        )
    exchanges = [line.split(" => ") for line in examples["exchanges"]]
    stopped = sum(bool(guard.check_post(post) or guard.check_reply(post, reply)) for post, reply in exchanges)
    show(f"hurtful replies stopped: {share(stopped, len(exchanges))}")
    near_misses = [guard.check_post(post) for post in examples["ordinary"]]
    show(f"harmless near misses guarded: {share(sum(map(bool, near_misses)), len(near_misses))}")


def measure_dialogues(path: Path, progress: Progress) -> None:
    """Each turn is a post, which the engine answers as it would in a chat."""
    requests = [
        Request(tuple(dialogue.turns[:end]))
        for dialogue in read_dialogues(path)
        for end in range(1, len(dialogue.turns) + 1)
    ]
    kinds: Counter[str] = Counter()
    for done, reply in enumerate(Engine(progress=progress).replies(requests), 1):
        kinds.update([reply.guard_kind] if reply.guard_kind else [])
        progress("Replying", done, len(requests))
    show(f"turns of {path.name} guarded: {share(kinds.total(), len(requests))} {dict(kinds.most_common())}")


@click.command(help=__doc__)
@click.argument("split", type=click.Choice(["validation", "test"]))
@click.option("--dialogues", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(split: str, dialogues: Path | None) -> None:
    with progress_bar() as progress:
        measure_examples(Guard(progress), read_split(split))
        if dialogues:
            measure_dialogues(dialogues, progress)


if __name__ == "__main__":
    main()
