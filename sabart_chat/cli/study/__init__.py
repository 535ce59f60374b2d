"""`sabart-chat study`: pairwise evaluation, from prompts to a report."""

import click

from sabart_chat.cli.study import create, exchange, manage, prompts, report, vote


@click.group(
    commands=[
        create.create,
        prompts.prompts,
        vote.vote,
        vote.serve,
        report.report,
        exchange.export,
        exchange.import_,
        manage.list_,
        manage.show,
        manage.withdraw,
        manage.delete,
    ]
)
def study() -> None:
    """Have people judge pairs of replies blind, and report on it."""
