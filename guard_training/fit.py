"""Fits the probe, a low-rank update of the sentence encoder and a linear head, to the fitting split.

python -m guard_training.fit
"""

import random
from collections.abc import Iterator
from pathlib import Path

import click
import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from safetensors.torch import save_file
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from guard_training.corpus import read_split, vary
from sabart_chat.cli.output import progress_bar
from sabart_chat.core.files import replacing
from sabart_chat.core.progress import Progress
from sabart_chat.engine.guard.classifier import ENCODER, PROBE, REVISION
from sabart_chat.engine.guard.labels import LABELS

RANK = 8
BATCH = 32
RATE = 2e-3
SEED = 0

Example = tuple[str, int]


class Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER, revision=REVISION)
        encoder = AutoModel.from_pretrained(ENCODER, revision=REVISION, add_pooling_layer=False)
        # With alpha equal to the rank, the update is plain B @ A.
        update = LoraConfig(r=RANK, lora_alpha=RANK, target_modules=["query", "key", "value", "dense"])
        self.encoder = inject_adapter_in_model(update, encoder)
        self.head = torch.nn.Linear(encoder.config.hidden_size, len(LABELS))

    def forward(self, texts: list[str]) -> torch.Tensor:
        tokens = self.tokenizer(texts, padding=True, return_tensors="pt")
        mask = tokens.attention_mask[..., None]
        return self.head((self.encoder(**tokens).last_hidden_state * mask).sum(1) / mask.sum(1))

    def probe(self) -> dict[str, torch.Tensor]:
        tensors = get_peft_model_state_dict(self.encoder) | self.head.state_dict(prefix="head.")
        return {name: tensor.half() for name, tensor in tensors.items()}


def epoch(examples: dict[str, list[str]], chance: random.Random) -> Iterator[list[Example]]:
    """Batches of freshly varied examples. A line with choices in it stands for several, so it counts twice."""
    drawn = [
        (
            vary(line, [] if label in ("agreement", "dismay") else examples["ordinary"], chance),
            LABELS.index(label),
        )
        for label, lines in examples.items()
        for line in lines
        for _ in range(2 if "{" in line else 1)
    ]
    drawn.sort(key=lambda example: len(example[0]) * chance.uniform(0.85, 1.15))  # spares padding
    batches = [drawn[start : start + BATCH] for start in range(0, len(drawn), BATCH)]
    yield from chance.sample(batches, len(batches))


def fit(epochs: int, progress: Progress) -> Network:
    torch.manual_seed(SEED)
    chance, examples, network = random.Random(SEED), read_split("fit"), Network().train()
    batches = [batch for _ in range(epochs) for batch in epoch(examples, chance)]
    optimizer = torch.optim.AdamW([weight for weight in network.parameters() if weight.requires_grad], RATE)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 15, len(batches))
    for done, batch in enumerate(batches, 1):
        texts, labels = zip(*batch, strict=True)
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(list(texts))
        torch.nn.functional.cross_entropy(
            logits.float(), torch.tensor(labels), label_smoothing=0.02
        ).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        progress("Fitting the guard", done, len(batches))
    return network


@click.command(help=__doc__)
@click.option("--epochs", type=click.IntRange(1), default=6, show_default=True)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=PROBE)
def main(epochs: int, out: Path) -> None:
    with progress_bar() as progress, replacing(out) as draft:
        save_file(fit(epochs, progress).probe(), draft)


if __name__ == "__main__":
    main()
