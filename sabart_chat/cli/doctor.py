"""`sabart-chat doctor`."""

import click

from sabart_chat.cli.options import json_option
from sabart_chat.cli.output import show, show_json


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Show paths, disk use, versions and what is wrong."""
    from sabart_chat.core.table import Table
    from sabart_chat.diagnosis import diagnose

    findings = list(diagnose())
    if as_json:
        show_json({"findings": findings})
    else:
        rows = [
            ("PROBLEM" if finding.problem else "ok", finding.subject, finding.detail) for finding in findings
        ]
        show(Table("", ("", "Check", "Finding"), rows))
    if problems := [finding.subject for finding in findings if finding.problem]:
        raise click.ClickException(f"Something is wrong with: {', '.join(problems)}.")
