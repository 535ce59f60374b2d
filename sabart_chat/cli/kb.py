"""`sabart-chat kb`: import, choose, look into and edit knowledge bases."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sabart_chat.cli.options import EXISTING_FILE, json_option, kb_option
from sabart_chat.cli.output import progress_bar, say, show, show_json
from sabart_chat.core.graph import MAX_NEIGHBOURS, Triple
from sabart_chat.core.table import Table

if TYPE_CHECKING:
    from sabart_chat.knowledge.base import KnowledgeBase

fact_argument = click.argument("words", metavar="HEAD RELATION TAIL", nargs=-1, required=True)
harm_option = click.option("--keep-harmful", is_flag=True, help="Keep triples on self-harm, slurs and hate.")


@click.group()
def kb() -> None:
    """Import, browse and edit knowledge bases."""


@kb.command("import")
@click.argument("file", type=EXISTING_FILE)
@click.option("--name", help="Replaces any knowledge base of this name.  [default: from the file's name]")
@click.option("--language", default="en", help="The language to take from a ConceptNet dump.")
@click.option("--keep-spellings", is_flag=True, help='Keep "dogs" and "dog" as two concepts.')
@harm_option
@json_option
def import_(file: Path, name: str | None, as_json: bool, **options: Any) -> None:
    """Import a graph.

    FILE is a ConceptNet 5 dump, the paper's triples, or a CSV or TSV of head, relation, tail.
    """
    from sabart_chat.knowledge import catalog
    from sabart_chat.knowledge.importing.importer import import_file

    with progress_bar() as progress:
        done = import_file(file, name, progress=progress, **options)
    if as_json:
        show_json(done)
        return
    show(f"Imported {done.stats} as {done.name}.")
    if done.skipped:
        rows = [(f"{entry.rows:,}", entry.reason, str(entry.first_line or "")) for entry in done.skipped]
        show(Table("", ("Rows skipped", "Because", "First on line"), rows))
    if catalog.in_use() != done.name:
        say(f"To chat with it, run: sabart-chat kb use {done.name}")


@kb.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the knowledge bases."""
    from sabart_chat.knowledge.overview import overview

    with progress_bar() as progress:
        entries = overview(progress)
    if as_json:
        show_json(entries)
        return
    rows = [
        (entry.name, "yes" if entry.in_use else "", str(entry.stats or entry.problem)) for entry in entries
    ]
    show(Table("", ("Name", "In use", "Holds"), rows))


@kb.command()
@click.argument("name")
def use(name: str) -> None:
    """Choose the knowledge base that replies draw on."""
    from sabart_chat.knowledge import catalog

    opened = _open(name)
    catalog.use(opened.name)
    say(f"Now using {opened.name}: {opened.stats()}.")


@kb.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask.")
def delete(name: str, yes: bool) -> None:
    """Delete an imported knowledge base, with your edits to it."""
    from sabart_chat.knowledge import catalog

    catalog.import_path(catalog.existing(name))
    if not yes:
        click.confirm(f"Delete {name} and the facts that you added to it?", abort=True, err=True)
    catalog.delete(name)
    say(f"Deleted {name}. Now using {catalog.in_use()}.")


@kb.command()
@kb_option
@json_option
def stats(kb: str | None, as_json: bool) -> None:
    """Count the triples, concepts and relations."""
    opened = _open(kb)
    if as_json:
        show_json(opened.stats())
    else:
        show(f"{opened.name}: {opened.stats()}")


@kb.command("show")
@click.argument("words", metavar="CONCEPT", nargs=-1, required=True)
@click.option(
    "--all", "everything", is_flag=True, help=f"Not only the {MAX_NEIGHBOURS} that a reply draws on."
)
@kb_option
@json_option
def show_concept(words: Sequence[str], everything: bool, kb: str | None, as_json: bool) -> None:
    """Show a concept's facts, strongest first. JSON has them all."""
    opened = _open(kb)
    concept = opened.require(" ".join(words))
    facts = opened.facts(concept)
    if as_json:
        show_json({"concept": concept, "triples": facts})
        return
    shown = [fact for fact in facts if everything or fact.retrieved]
    rows = [(fact.head, fact.relation, fact.tail, "yours" if fact.own else "") for fact in shown]
    note = f"{len(facts) - len(shown):,} more with --all" if shown != facts else ""
    show(Table(f"{concept} in {opened.name}", ("Head", "Relation", "Tail", ""), rows, note))


@kb.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--limit", default=20, type=click.IntRange(1, 10_000), help="The most to list.")
@kb_option
@json_option
def search(words: Sequence[str], limit: int, kb: str | None, as_json: bool) -> None:
    """List the concepts with a word that starts with TEXT. The best connected come first."""
    found = _open(kb).search(" ".join(words), limit)
    if as_json:
        show_json(found)
    elif found:
        show(*found)
    else:
        say("No concept matches.")


@kb.command()
@click.argument("words", metavar="[CONCEPT]", nargs=-1)
@kb_option
def browse(words: Sequence[str], kb: str | None) -> None:
    """Browse and edit the graph on screen."""
    from sabart_chat.tui.app import SabartApp
    from sabart_chat.tui.graph_browser.screen import GraphBrowser

    opened = _open(kb)
    SabartApp(GraphBrowser(opened, opened.require(" ".join(words)) if words else None)).launch()


@kb.command()
@fact_argument
@harm_option
@kb_option
def add(words: Sequence[str], keep_harmful: bool, kb: str | None) -> None:
    """Add a fact. Write it as: dog UsedFor herding, or "a dog is used for herding"."""
    opened = _open(kb)
    say(f"Added to {opened.name}: {opened.add(_fact(words), keep_harmful=keep_harmful)}")


@kb.command()
@fact_argument
@kb_option
def remove(words: Sequence[str], kb: str | None) -> None:
    """Remove a fact."""
    opened = _open(kb)
    say(f"Removed from {opened.name}: {opened.remove(_fact(words))}")


@kb.command()
@fact_argument
@kb_option
def restore(words: Sequence[str], kb: str | None) -> None:
    """Put back a fact that you removed."""
    opened = _open(kb)
    say(f"Restored to {opened.name}: {opened.restore(_fact(words))}")


@kb.command()
@kb_option
@json_option
def edits(kb: str | None, as_json: bool) -> None:
    """List the facts that you added and removed."""
    changes = _open(kb).edits()._asdict()
    rows = [(kind, t.head, t.relation, t.tail) for kind, triples in changes.items() for t in triples]
    if as_json:
        show_json(changes)
    elif rows:
        show(Table("", ("Edit", "Head", "Relation", "Tail"), rows))
    else:
        say("There are no edits.")


def _open(name: str | None) -> "KnowledgeBase":
    from sabart_chat.knowledge.base import KnowledgeBase

    with progress_bar() as progress:
        return KnowledgeBase.open(name, progress)


def _fact(words: Sequence[str]) -> Triple | str:
    return Triple(*words) if len(words) == 3 else " ".join(words)
