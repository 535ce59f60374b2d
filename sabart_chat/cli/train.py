"""`sabart-chat train`."""

import shlex
from pathlib import Path
from typing import Any

import click

from sabart_chat.cli.data import base_option, triples_option
from sabart_chat.cli.options import EXISTING_FILE, json_option, kb_option
from sabart_chat.cli.output import progress_bar, say, show, show_json
from sabart_chat.core.variants import VARIANTS
from sabart_chat.experiments.training.recipe import PRESETS, make_recipe

COUNT = click.IntRange(min=1)


@click.command()
@click.argument("data", type=EXISTING_FILE)
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), help="A new folder, or a run to resume."
)
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default="shipped",
    help="shipped: all variants on one LoRA, in two stages. paper: sabart alone, in full.",
)
@click.option(
    "--variant",
    "variants",
    multiple=True,
    type=click.Choice([*VARIANTS, "all"], case_sensitive=False),
    metavar="VARIANT",
    help=f"{', '.join(VARIANTS)} or all. Repeatable; they share one backbone.",
)
@base_option
@click.option("--from", "start", metavar="CHECKPOINT", help="A checkpoint to start from, or 'shipped'.")
@click.option("--full/--lora", default=None, help="Train every weight of the backbone, or a LoRA on it.")
@click.option("--lora-rank", type=click.IntRange(1, 1024), help="Of a new LoRA.  [default: 64]")
@click.option("--valid", type=EXISTING_FILE, help="Validation dialogues, in place of some held out of DATA.")
@kb_option
@triples_option
@click.option("--epochs", type=float, help="Over all stages.")
@click.option("--steps", type=COUNT, help="Over all stages, in place of epochs.")
@click.option("--batch-size", type=COUNT, help="Pairs in a step, over all processes.")
@click.option("--learning-rate", type=float, help="Of the first stage; the other rates follow in ratio.")
@click.option("--turns", type=click.IntRange(1, 32), help="Turns of context.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="[default: 42]")
@click.option("--validate-every", type=COUNT, metavar="STEPS", help="[default: ten times in a stage]")
@click.option(
    "--precision",
    type=click.Choice(["auto", "bf16", "fp16", "fp32"]),
    default="auto",
    help="auto is bf16 on a GPU that has it, and fp32 otherwise.",
)
@click.option(
    "--pass-tokens", type=click.IntRange(1, 2**24), help="Tokens held at once. Lower it to save memory."
)
@json_option
def train(start: str | None, variants: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Fit a checkpoint to a file of dialogues.

    If it is stopped, the same command goes on from where it was.
    """
    from sabart_chat.core.paths import shipped_checkpoint
    from sabart_chat.experiments.training import reporting, trainer
    from sabart_chat.experiments.training.job import Job

    own = {name: options.pop(name) for name in Job.__struct_fields__ if name in options}
    checkpoint = shipped_checkpoint() if start == "shipped" else Path(start).expanduser() if start else None
    recipe = make_recipe(variants=tuple(VARIANTS) if "all" in variants else variants, **options)
    job = Job(recipe=recipe, checkpoint=checkpoint, **own)

    try:
        with progress_bar() as progress:
            record = trainer.train(job, progress, say)
    except KeyboardInterrupt:
        say("Stopped. The same command goes on from the last saved step.")
        raise click.exceptions.Exit(130) from None
    if record and as_json:
        show_json(record)
    elif record:
        show(reporting.loss_curves(record), reporting.result_table(record))
        command = ["sabart-chat", "chat", "--variant", f"{job.out}:{recipe.variants[0]}"]
        say(f"Chat with it: {shlex.join([*command, '--kb', job.kb] if job.kb else command)}")
