"""`sabart-chat study vote` and `study serve`: voting in the terminal and in a browser."""

import sys

import click

from sabart_chat.cli.output import say


@click.command()
@click.argument("name")
@click.option(
    "--annotator", metavar="NAME", help="Your name. Give the same one to carry on. [default: asked]"
)
def vote(name: str, annotator: str | None) -> None:
    """Vote on pairs of replies in the terminal."""
    from sabart_chat.studies.store import Study
    from sabart_chat.tui.app import SabartApp
    from sabart_chat.tui.vote.screen import VoteScreen

    study = Study.open(name)
    if not sys.stdin.isatty():
        raise click.UsageError("Voting needs a terminal. A script can use `study export --format packet`.")
    annotator = annotator or click.prompt("Your name (the same one each time)", err=True)
    SabartApp(VoteScreen(study, annotator)).launch()


@click.command()
@click.argument("name")
@click.option(
    "--annotator",
    "names",
    multiple=True,
    metavar="NAME",
    help="Print this person's link. Repeatable. [default: everyone's, with free queues given to guests]",
)
@click.option("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in.")
@click.option("--port", default=8765, type=click.IntRange(0, 65535), help="0 takes any free one.")
@click.option("--url", help="The address to print in links, where a proxy or tunnel stands in front.")
def serve(name: str, names: tuple[str, ...], host: str, port: int, url: str | None) -> None:
    """Let annotators vote in a browser, each by a secret link."""
    from sabart_chat.core.errors import require_extra
    from sabart_chat.core.text import printable
    from sabart_chat.studies.roster import seat, seat_guests
    from sabart_chat.studies.store import Study

    study = Study.open(name)
    require_extra("serve")
    from sabart_chat.studies.web.server import VotingServer, link

    server = VotingServer(study, host, port)
    for annotator in [seat(study, one) for one in names] or seat_guests(study):
        click.echo(f"{printable(annotator.name)}\t{link(url or server.address, annotator)}")
    reach = "They work on this machine only." if server.local and not url else ""
    if not server.local:
        reach = "This is plain HTTP: use it only on a network that you trust."
    say(f"Send each person their own link. {reach}".strip() + " Press ctrl+c to stop.")
    server.run()
