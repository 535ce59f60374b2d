"""`sabart-chat study export` and `import`: votes and items, to and from files."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from sabart_chat.cli import output
from sabart_chat.cli.options import EXISTING_FILE, json_option, out_option
from sabart_chat.core.text import printable
from sabart_chat.studies.exchange.exporting import FORMATS, save

SUMMARIES = {name: format.summary for name, format in FORMATS.items()}
SUMMARIES["packet"] = "one annotator's queue, for voting offline"
CONFLICTS_SHOWN = 20


@click.command()
@click.argument("name")
@click.option(
    "--format",
    type=click.Choice(list(SUMMARIES), case_sensitive=False),
    default="votes",
    help="; ".join(f"{name}: {summary}" for name, summary in SUMMARIES.items()) + ".",
)
@out_option
@click.option("--criterion", metavar="NAME", help="Only the votes on this criterion.")
@click.option("--live", is_flag=True, help="The votes of blind chats, in place of the study's own.")
@click.option("--annotator", metavar="NAME", help="Whose packet to write. A new name takes a free queue.")
def export(
    name: str, format: str, out: Path | None, criterion: str | None, live: bool, annotator: str | None
) -> None:
    """Write the votes under pseudonyms, or the items to vote on."""
    from sabart_chat.studies.exchange.selection import Selection
    from sabart_chat.studies.packets import export_packet
    from sabart_chat.studies.store import Study

    if (format == "packet") != (annotator is not None):
        raise click.UsageError("--format packet and --annotator go together.")
    if annotator is not None and (criterion or live):
        raise click.UsageError("A packet holds a whole queue, so it takes no --criterion or --live.")
    study = Study.open(name)
    if annotator is not None:
        # The study's name may name the systems, so the file's name leaves it out.
        out = out or Path(re.sub(r"\W+", "-", f"packet {annotator.strip()}") + ".html")
        export_packet(study, annotator, out)
    elif out:
        save(FORMATS[format].write(Selection(study, criterion, live)), out)
    else:
        _print(FORMATS[format].write(Selection(study, criterion, live)))
    if out:
        output.say(f"Wrote {out}.")


def _print(lines: Iterable[str]) -> None:
    """Disarmed on a terminal; anywhere else exact, and as bytes so that line endings stay."""
    if sys.stdout.isatty():
        lines = map(printable, lines)
    sys.stdout.buffer.writelines(map(str.encode, lines))
    sys.stdout.buffer.flush()


@click.command("import")
@click.argument("name")
@click.argument("file", type=EXISTING_FILE)
@click.option("--model-labelled", is_flag=True, help="A model cast these votes; reports will say so.")
@json_option
def import_(name: str, file: Path, model_labelled: bool, as_json: bool) -> None:
    """Add the votes in a file, creating the study if there is none.

    FILE is a vote table (CSV or TSV), JSON Lines of items with their votes, Label Studio's JSON export,
    or the votes file saved from a packet. Nothing is overwritten: a conflict is listed and left out.
    """
    from sabart_chat.studies.exchange.importing import import_file
    from sabart_chat.studies.report.wording import counted

    with output.progress_bar() as progress:
        imported = import_file(name, file, model_labelled=model_labelled, progress=progress)
    merged = imported.merged
    if as_json:
        output.show_json(imported)
    else:
        output.say(f"Added {counted(merged.added, 'vote')} to {'the new study ' * imported.created}{name}.")
        for count, what in (
            (merged.known, "Already there"),
            (merged.repeats, "Repeat votes, left out since an annotator's first vote on an item counts"),
            (merged.withdrawn, "Left out, since their annotator has withdrawn"),
            (imported.split_ids, "Item ids with several texts in one pair, each text kept as an item"),
        ):
            if count:
                output.say(f"{what}: {count:,}.")
        for conflict in merged.conflicts[:CONFLICTS_SHOWN]:
            output.say(f"Conflict: {conflict}")
    if merged.conflicts:
        rest = " --json lists them all." if len(merged.conflicts) > CONFLICTS_SHOWN and not as_json else ""
        raise click.ClickException(f"Left out {counted(len(merged.conflicts), 'vote')} in conflict.{rest}")
