"""`sabart-chat study create`: draws a study, shows what it will take, and freezes it."""

import sys
from pathlib import Path
from typing import Any

import click

from sabart_chat.cli.options import EXISTING_FILE, backend_option, decoding_options, json_option, kb_option
from sabart_chat.cli.output import progress_bar, say, show, show_json
from sabart_chat.cli.study.prompts import PromptSource, prompt_options
from sabart_chat.core.request import Decoding
from sabart_chat.core.variants import DEFAULT_VARIANT

DEFAULT_PAIR = (DEFAULT_VARIANT, "sabart")


@click.command()
@click.argument("name")
@click.option(
    "--variant",
    "variants",
    multiple=True,
    metavar="VARIANT",
    help="A variant, all, or PATH:VARIANT; add @STRATEGY for its own decoding. Repeatable. "
    f"[default: {' and '.join(DEFAULT_PAIR)}; other systems take their places]",
)
@click.option(
    "--replies", multiple=True, metavar="NAME=FILE", help="An outside system's replies. Repeatable."
)
@click.option("--reference", is_flag=True, help="Add the dialogue file's own replies as a system.")
@click.option("--control", is_flag=True, help="Add the first variant again, given another post's graph.")
@click.option(
    "--against-first", is_flag=True, help="Pair the first system with each other, not all with all."
)
@prompt_options
@click.option("--items", default=100, help="Items whose replies differ, for each pair of systems.")
@click.option("--allow-fewer", is_flag=True, help="If the prompts run out, take as many items as there are.")
@click.option("--reuse-prompts", is_flag=True, help="Let one prompt serve several pairs.")
@click.option("--annotators", default=3, help="How many people share the work.")
@click.option("--votes-per-item", type=int, help="[default: 3, or the annotators if they are fewer]")
@click.option(
    "--criterion",
    "criteria",
    multiple=True,
    metavar="NAME=QUESTION",
    help="Repeatable. [default: appropriateness and informativeness]",
)
@click.option("--instructions", type=EXISTING_FILE, help="A text file that annotators read first.")
@click.option("--consent", type=EXISTING_FILE, help="A text file that annotators must agree to.")
@click.option("--forced-choice", is_flag=True, help="Allow no ties.")
@click.option("--require-reason", "reason_required", is_flag=True, help="Ask for a reason on every item.")
@click.option("--screening", default=0, help="Items with a known answer in each queue.")
@click.option("--screening-misses", type=int, help="Exclude whoever misses more. [default: a quarter]")
@click.option("--screening-file", type=EXISTING_FILE, help="CSV with the columns prompt, good and bad.")
@click.option("--judge", type=click.Choice(["person", "model"]), default="person", help="Who will vote.")
@decoding_options()
@kb_option
@backend_option
@click.option("--guard/--no-guard", default=True, help="Leave out prompts on which the guard steps in.")
@click.option("--dry-run", is_flag=True, help="Show the yield, power and hours, and store nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before storing. Only a terminal is ever asked.")
@json_option
def create(
    name: str,
    variants: tuple[str, ...],
    replies: tuple[str, ...],
    reference: bool,
    control: bool,
    against_first: bool,
    source: PromptSource,
    allow_fewer: bool,
    criteria: tuple[str, ...],
    instructions: Path | None,
    consent: Path | None,
    screening_file: Path | None,
    decoding: Decoding,
    kb: str | None,
    backend: str,
    guard: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Draw a study and freeze its replies and rules.

    Prompts are the 500 built-in, model-written ones, unless you give a file or logged chats.
    """
    from sabart_chat.cli.study import systems
    from sabart_chat.engine.engine import Engine
    from sabart_chat.studies.design import Plan
    from sabart_chat.studies.sampling.draft import Draft, pair_up
    from sabart_chat.studies.sampling.draw import Sample
    from sabart_chat.studies.sampling.outlook import outlook
    from sabart_chat.studies.sampling.screening import screening_items
    from sabart_chat.studies.store import Study, name_taken
    from sabart_chat.studies.wording import worded

    if Study.exists(name) and not dry_run:
        raise name_taken(name)
    if screening_file and not settings["screening"]:
        raise click.UsageError("Say with --screening how many items of --screening-file each queue gets.")
    plan = Plan.with_defaults(seed=decoding.seed, **settings)
    design = worded(criteria, instructions, consent)
    screening = screening_items(plan, screening_file)
    prompts = source.read()
    with progress_bar() as progress:
        outside = systems.outside(replies, reference, prompts)
        variants = variants or DEFAULT_PAIR[: 1 if control else max(2 - len(outside), 0)]
        engine = Engine(kb, backend, guard, progress)
        contestants = systems.generated(variants, decoding, engine, control) + outside
        sample = Sample(prompts, pair_up(contestants, plan, against_first=against_first), plan)
        sample.draw(progress, allow_fewer=allow_fewer or dry_run)

    asking = sys.stdin.isatty() and not (yes or dry_run)
    draft = Draft.of(sample, design, screening, allow_fewer=allow_fewer or asking or dry_run)
    ahead = outlook(draft)
    if as_json:
        show_json(ahead)
    else:
        show(ahead.table(), *ahead.sentences())
    if sample.shortfall:
        say(f"{sample.shortfall} Every pair is cut to {draft.plan.items:,}.")
    if source.logged and not source.review:
        say("Annotators will read your logged chats. --review lets you cut or change them first.")
    if dry_run:
        return
    if asking:
        question = "Create it? Its size and rules cannot change afterwards."
        click.confirm(question, default=not sample.shortfall, abort=True, err=True)
    draft.commit(name)
    say(f"Created {name}. Next: sabart-chat study vote {name}, or sabart-chat study serve {name}")
