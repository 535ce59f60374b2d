"""`sabart-chat score`, and the options for results that `evaluate` shares with it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sabart_chat.cli.options import EXISTING_FILE, json_option
from sabart_chat.cli.output import progress_bar, show, show_json

if TYPE_CHECKING:
    from sabart_chat.experiments.metrics.results import Results


def results_options(command: Callable[..., Any]) -> Callable[..., Any]:
    command = json_option(command)
    command = click.option(
        "--format",
        "form",
        type=click.Choice(["table", "markdown", "latex", "csv", "json"]),
        default="table",
        help="How to print the results.",
    )(command)
    command = click.option(
        "--resamples",
        type=click.IntRange(0, 100_000),
        default=1000,
        help="For intervals and paired tests; 0 leaves them out.",
    )(command)
    return click.option(
        "--baseline", metavar="NAME", help="The system to test the others against: no-kg, or else the first."
    )(command)


def show_results(results: "Results", form: str) -> None:
    if form == "table":
        show(*results.for_terminal())
    else:
        click.echo(getattr(results, f"to_{form}")(), nl=False)


class FileLists(click.Command):
    """Reads `--references a b` as `--references a --references b`, so that a shell pattern works."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        option = None
        for arg in args:
            if arg.startswith("-"):
                option = arg.partition("=")[0]
            elif option in ("--replies", "--references") and spread[-1] != option:
                spread.append(option)
            spread.append(arg)
        return super().parse_args(ctx, spread)


@click.command(cls=FileLists)
@click.option(
    "--replies",
    type=EXISTING_FILE,
    multiple=True,
    required=True,
    metavar="FILE...",
    help="A file for each system.",
)
@click.option(
    "--references",
    type=EXISTING_FILE,
    multiple=True,
    required=True,
    metavar="FILE...",
    help="A file for each set of references.",
)
@results_options
@click.option("--seed", type=click.IntRange(0), default=0, help="For resampling.")
def score(
    replies: tuple[Path, ...],
    references: tuple[Path, ...],
    baseline: str | None,
    resamples: int,
    seed: int,
    form: str,
    as_json: bool,
) -> None:
    """Score files of replies against references, without a model.

    Line n of every file answers the same post. A blank line is an empty reply.
    """
    from sabart_chat.experiments.metrics.files import score_files
    from sabart_chat.experiments.metrics.scoring import Resampling

    with progress_bar() as progress:
        results = score_files(replies, references, Resampling(baseline, resamples, seed), progress)
    if as_json or form == "json":
        for system in results.flat():
            show_json(system)
    else:
        show_results(results, form)
