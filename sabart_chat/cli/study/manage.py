"""`sabart-chat study list`, `show`, `withdraw` and `delete`."""

import click

from sabart_chat.cli import output
from sabart_chat.cli.options import json_option

yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")


@click.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the studies and how far each has come."""
    from sabart_chat.core.table import Table
    from sabart_chat.studies.overview import summaries

    found = summaries()
    if as_json:
        output.show_json(found)
    elif found:
        rows = [
            [
                s.name,
                str(len(s.systems)),
                f"{s.items:,}",
                f"{s.annotators:,}",
                _of(s.votes, s.planned_votes),
                s.status,
            ]
            for s in found
        ]
        output.show(Table("", ["Study", "Systems", "Items", "Annotators", "Votes", "Status"], rows))
    else:
        output.say("There is no study yet. Start one with `sabart-chat study create NAME`.")


@click.command()
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Show a study's design and each annotator's progress. It shows no result."""
    from sabart_chat.core.table import Table
    from sabart_chat.studies.overview import standings, summary
    from sabart_chat.studies.store import Study

    study = Study.open(name)
    design, whole, people = study.design, summary(study), standings(study)
    if as_json:
        return output.show_json({"summary": whole, "design": design, "annotators": people})
    lines = [
        f"{name}: {whole.status}, {whole.items:,} items, {_of(whole.votes, whole.planned_votes)} votes",
        f"Systems: {', '.join(whole.systems)}",
        f"Criteria: {', '.join(criterion.name for criterion in design.criteria)}",
    ]
    if plan := design.plan:
        lines.append(f"Drawn from {design.source} with seed {plan.seed}, for {plan.annotators} annotators")
    rows = [[p.name, p.pseudonym, p.judge, _of(p.votes, p.planned_votes), p.status] for p in people]
    table = Table("", ["Annotator", "Pseudonym", "Judge", "Votes", "Status"], rows)
    return output.show(*lines, table if rows else "Nobody has joined yet.")


@click.command()
@click.argument("name")
@click.argument("annotator")
@yes_option
def withdraw(name: str, annotator: str, yes: bool) -> None:
    """Erase an annotator's name and votes, and free their queue."""
    from sabart_chat.studies import roster
    from sabart_chat.studies.store import Study

    study = Study.open(name)
    roster.Roster(study).require(annotator)
    if not yes:
        click.confirm(f"Erase all of {annotator}'s votes, for good?", abort=True, err=True)
    output.say(f"Erased {roster.withdraw(study, annotator):,} votes. Earlier exports still hold them.")


@click.command()
@click.argument("name")
@yes_option
def delete(name: str, yes: bool) -> None:
    """Delete a study with all its votes."""
    from sabart_chat.studies.store import delete_study, require_study

    require_study(name)
    if not yes:
        click.confirm(f"Delete {name} and all its votes, for good?", abort=True, err=True)
    delete_study(name)
    output.say(f"Deleted {name}.")


def _of(done: int, planned: int | None) -> str:
    return f"{done:,} of {planned:,}" if planned else f"{done:,}"
