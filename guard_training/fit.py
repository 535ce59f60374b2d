"""Fits the probe, a low-rank update of the sentence encoder and a linear head, to the fitting split.

python -m guard_training.fit --dialogues train.jsonl
"""

import random
from pathlib import Path

import click
import torch
from safetensors.torch import save_file

from guard_training.corpus import read_split
from guard_training.lessons import lessons
from guard_training.mining import mistaken, read_real_talk
from guard_training.network import Network
from sabart_chat.cli.output import progress_bar
from sabart_chat.core.files import replacing
from sabart_chat.core.progress import Progress
from sabart_chat.engine.guard.classifier import PROBE

UPDATE_RATE = 3e-4
HEAD_RATE = 1e-3
WARM_UP = 0.05  # of the run
# For each epoch, the passages of small talk that are:
DRAWN = 6000  # drawn at random
SEARCHED = 50_000  # searched for new mistakes
REVISED = 3000  # drawn from the mistakes that are still made

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def fit(examples: dict[str, list[str]], epochs: int, start: Path | None, progress: Progress) -> Network:
    torch.manual_seed(0)
    chance, network = random.Random(0), Network(start)
    update = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    head = list(network.head.parameters())
    optimizer = torch.optim.AdamW([{"params": update}, {"params": head}], fused=True)
    small_talk = examples["small_talk"]
    mistakes: list[str] = []
    for epoch in range(epochs):
        if epoch or start:
            mistakes = mistaken(network, mistakes + _sample(small_talk, SEARCHED, chance))
        drawn = _sample(small_talk, DRAWN, chance) + _sample(mistakes, REVISED, chance)
        planned = lessons(network, examples | {"small_talk": drawn}, chance)
        for done, lesson in enumerate(planned, 1):
            elapsed = (epoch + done / len(planned)) / epochs
            for group, rate in zip(optimizer.param_groups, (UPDATE_RATE, HEAD_RATE), strict=True):
                group["lr"] = rate * min(elapsed / WARM_UP, 1 - elapsed)
            lesson().backward()
            torch.nn.utils.clip_grad_norm_(update + head, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            progress(f"Fitting, epoch {epoch + 1} of {epochs}", done, len(planned))
    return network


def _sample(passages: list[str], most: int, chance: random.Random) -> list[str]:
    return chance.sample(passages, min(len(passages), most))


@click.command(help=__doc__)
@click.option("--epochs", type=click.IntRange(1), default=4, show_default=True)
@click.option("--dialogues", type=FILE, help="Ordinary dialogues, as more small talk.")
@click.option("--start-from", "start", type=FILE, help="A probe to go on fitting, instead of a new one.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=PROBE)
def main(epochs: int, dialogues: Path | None, start: Path | None, out: Path) -> None:
    real_talk = read_real_talk(dialogues) if dialogues else {}
    examples = {label: lines + real_talk.get(label, []) for label, lines in read_split("fit").items()}
    with progress_bar() as progress, replacing(out) as draft:
        save_file(fit(examples, epochs, start, progress).probe(), draft)


if __name__ == "__main__":
    main()
