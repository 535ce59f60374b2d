"""`sabart-chat data`."""

from pathlib import Path

import click

from sabart_chat.cli.options import EXISTING_FILE, json_option, kb_option
from sabart_chat.cli.output import progress_bar, show, show_json

base_option = click.option(
    "--base", metavar="MODEL", help="An encoder-decoder: a hub id or a folder.  [default: facebook/bart-base]"
)
triples_option = click.option(
    "--triples", type=EXISTING_FILE, help="Use CCM records' own graphs, which index this file of triples."
)


@click.group()
def data() -> None:
    """Look into files of dialogues."""


@data.command()
@click.argument("files", nargs=-1, required=True, type=EXISTING_FILE)
@kb_option
@triples_option
@base_option
@json_option
def stats(
    files: tuple[Path, ...], kb: str | None, triples: Path | None, base: str | None, as_json: bool
) -> None:
    """Count pairs, words and retrieved knowledge. Gives the paper's Table 1.

    This prepares each file, so training on it then starts at once.
    """
    from sabart_chat.experiments.data.prepare import graph_source, prepare
    from sabart_chat.experiments.data.statistics import statistics_table
    from sabart_chat.experiments.training.origin import Origin

    with progress_bar() as progress:
        graphs, tokens = graph_source(kb, triples, progress), Origin.of_base(base, progress).tokens()
        found = {str(file): prepare(file, tokens, graphs, progress).statistics for file in files}
    if as_json:
        show_json(found)
    else:
        show(statistics_table(found, "the records' own" if triples else f"retrieved from {graphs.name}"))


@data.command()
@click.argument("file", type=EXISTING_FILE)
def pairs(file: Path) -> None:
    """Print each reply with its context, as it is read, in JSON Lines."""
    from sabart_chat.core.dialogues.reader import read_pairs

    for pair in read_pairs(file):
        show_json({"turns": pair.turns, "response": pair.reply, "conversation": pair.conversation})
