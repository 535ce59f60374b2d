"""`sabart-chat study report`: a study's results."""

from pathlib import Path

import click

from sabart_chat.cli import output
from sabart_chat.cli.options import json_option, out_option
from sabart_chat.studies.report.documents import DOCUMENTS

SUFFIXES = {document.suffix: name for name, document in DOCUMENTS.items()}


@click.command()
@click.argument("name")
@click.option(
    "--format",
    type=click.Choice(list(DOCUMENTS), case_sensitive=False),
    help="[default: by the file's suffix, and charts on stdout]",
)
@out_option
@json_option
def report(name: str, format: str | None, out: Path | None, as_json: bool) -> None:
    """Report who won, how sure that is, and how far annotators agree."""
    from sabart_chat.studies.store import Study

    format = "json" if as_json else format or (SUFFIXES.get(out.suffix.lower()) if out else None)
    if out and not format:
        raise click.UsageError(f"Give --format, or a file name that ends in {', '.join(SUFFIXES)}.")
    study = Study.open(name)

    from sabart_chat.core.files import write_text
    from sabart_chat.studies.report.build import build_report
    from sabart_chat.studies.report.terminal import TerminalReport

    with output.progress_bar() as progress:
        built = build_report(study, progress)
    if not format:
        output.show(TerminalReport(built))
    elif out:
        write_text(out, DOCUMENTS[format].write(built))
        output.say(f"Wrote {out}.")
    elif format == "json":
        output.show_json(built)
    else:
        click.echo(DOCUMENTS[format].write(built), nl=False)
