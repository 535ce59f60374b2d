"""`sabart-chat analyze`."""

import click

from sabart_chat.cli.evaluate import Start, experiment_options
from sabart_chat.cli.options import json_option
from sabart_chat.cli.output import progress_bar, say, show, show_json
from sabart_chat.core.errors import require_extra


@click.command()
@experiment_options
@click.option("--cases", type=click.IntRange(0, 20), default=2, help="How many pairs to draw for Table 5.")
@click.option(
    "--case",
    "lines",
    type=int,
    multiple=True,
    metavar="LINE",
    help="Show the pair on this line of the saved files instead. Repeatable.",
)
@click.option("--images", type=click.Choice(["png", "pdf", "svg"]), default="png", help="The files' format.")
@json_option
def analyze(start: Start, cases: int, lines: tuple[int, ...], images: str, as_json: bool) -> None:
    """Draw knowledge use, embeddings and cases. Gives Figures 3 and 4 and Table 5 of the paper.

    It reuses the replies of an evaluate with the same options, and saves its images beside them.
    """
    require_extra("analyze")
    from sabart_chat.experiments.analysis import analysis, terminal
    from sabart_chat.experiments.analysis.images import save_images

    with progress_bar() as progress:
        experiment = start(progress)
        found = analysis.analyze(experiment, cases, lines)
        progress("Drawing", 0, None)
        saved = save_images(found, experiment.folder.path, images)
    if as_json:
        show_json(found)
    else:
        show(*terminal.draw(found))
    say(f"Saved {', '.join(path.name for path in saved)} in {experiment.folder.path}")
