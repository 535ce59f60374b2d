"""`sabart-chat evaluate`, and the options of an experiment, which `analyze` shares with it."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sabart_chat.cli.options import (
    EXISTING_FILE,
    backend_option,
    decoding_options,
    kb_option,
    systems_option,
    with_options,
)
from sabart_chat.cli.output import progress_bar, say, show_json
from sabart_chat.cli.score import results_options, show_results
from sabart_chat.core.progress import Progress

if TYPE_CHECKING:
    from sabart_chat.experiments.evaluation.experiment import Experiment

Start = Callable[[Progress], "Experiment"]

_OPTIONS = (
    click.argument("data", type=EXISTING_FILE),
    systems_option(),
    click.option(
        "--replies",
        "files",
        type=EXISTING_FILE,
        multiple=True,
        help="An outside system's replies, a line for each pair. Repeatable.",
    ),
    click.option(
        "--retrieval",
        type=click.Choice(["post", "given", "oracle"]),
        default="post",
        help="post: as in a chat; given: a CCM record's own graph; oracle: picked by the reference.",
    ),
    click.option("--triples", type=EXISTING_FILE, help="The triples that CCM records index."),
    click.option("--limit", type=int, metavar="N", help="Use a random sample of N pairs."),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder to save to and reuse replies from, in place of one in the data folder.",
    ),
    kb_option,
    backend_option,
    decoding_options("plain"),
)


def experiment_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command gets `start`, which makes the `Experiment` that the options describe."""

    @functools.wraps(command)
    def with_experiment(**arguments: Any) -> Any:
        from sabart_chat.experiments.evaluation.experiment import Experiment
        from sabart_chat.experiments.evaluation.items import Setup

        setup = Setup(**{name: arguments.pop(name) for name in Setup.__struct_fields__})
        others = {name: arguments.pop(name) for name in ("systems", "files", "out", "kb", "backend")}
        return command(start=lambda progress: Experiment(setup, progress=progress, **others), **arguments)

    return with_options(_OPTIONS, with_experiment)


@click.command()
@experiment_options
@results_options
def evaluate(start: Start, baseline: str | None, resamples: int, form: str, as_json: bool) -> None:
    """Score systems on a file of dialogues. Gives Tables 2 and 3 of the paper.

    With no --variant or --replies, it takes every shipped variant. The replies are saved, and a later
    evaluate or analyze with the same options reuses them.
    """
    from sabart_chat.experiments.metrics.scoring import Resampling

    with progress_bar() as progress:
        experiment = start(progress)
        results = experiment.evaluate(Resampling(baseline, resamples, experiment.setup.decoding.seed))
    if as_json or form == "json":
        show_json(results)
    else:
        show_results(results, form)
    say(f"The replies and results are in {experiment.folder.path}")
