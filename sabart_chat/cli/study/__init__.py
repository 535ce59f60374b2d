"""`sabart-chat study`: pairwise evaluation, from prompts to a report."""

import click


@click.group()
def study() -> None:
    """Have people judge pairs of replies, blind, and report the result."""
