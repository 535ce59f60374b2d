"""Fits the probe, a low-rank update of the sentence encoder and a linear head, to the fitting split.

python -m guard_training.fit --dialogues train.jsonl
"""

import random
from pathlib import Path

import click
import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from guard_training.corpus import read_small_talk, read_split, vary
from sabart_chat.cli.output import progress_bar
from sabart_chat.core.files import replacing
from sabart_chat.core.progress import Progress
from sabart_chat.engine.guard.classifier import ENCODER, PROBE, REVISION
from sabart_chat.engine.guard.labels import LABELS

RANK = 16
BATCH = 32
UPDATE_RATE = 1.2e-3
HEAD_RATE = 5e-3
SMOOTHING = 0.01
SMALL_TALK_PER_EPOCH = 6000
HARMLESS: tuple[str, ...] = ("ordinary", "agreement", "dismay")  # small talk may be any of them
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

Example = tuple[str, tuple[str, ...]]


class Network(torch.nn.Module):
    def __init__(self, rank: int = RANK) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER, revision=REVISION)
        encoder = AutoModel.from_pretrained(ENCODER, revision=REVISION, add_pooling_layer=False)
        # With alpha equal to the rank, the update is plain B @ A.
        update = LoraConfig(r=rank, lora_alpha=rank, target_modules=["query", "key", "value", "dense"])
        self.encoder = inject_adapter_in_model(update, encoder)
        self.head = torch.nn.Linear(encoder.config.hidden_size, len(LABELS))

    def forward(self, texts: list[str]) -> torch.Tensor:
        tokens = self.tokenizer(texts, padding=True, return_tensors="pt")
        mask = tokens.attention_mask[..., None]
        mean = (self.encoder(**tokens).last_hidden_state * mask).sum(1) / mask.sum(1)
        logits: torch.Tensor = self.head(mean)
        return logits

    def probe(self) -> dict[str, torch.Tensor]:
        tensors = get_peft_model_state_dict(self.encoder) | self.head.state_dict(prefix="head.")
        return {name: tensor.half() for name, tensor in tensors.items()}


def epoch(examples: dict[str, list[str]], chance: random.Random) -> list[list[Example]]:
    """Batches of freshly varied examples, in random order."""
    small_talk = examples["small_talk"]
    sampled = chance.sample(small_talk, min(len(small_talk), SMALL_TALK_PER_EPOCH))
    drawn = [(vary(line, [], chance), HARMLESS) for line in sampled]
    for label in LABELS:
        neighbours = [] if label in ("agreement", "dismay") else small_talk
        for line in examples[label]:
            drawn += [(vary(line, neighbours, chance), (label,)) for _ in range(draws(line))]
    drawn.sort(key=lambda example: len(example[0]) * chance.uniform(0.85, 1.15))  # spares padding
    batches = [drawn[start : start + BATCH] for start in range(0, len(drawn), BATCH)]
    return chance.sample(batches, len(batches))


def draws(line: str) -> int:
    """A line with choices in it stands for many examples."""
    return min(2 + (line.count("|") + 3 * line.count("{")) // 6, 5)


def loss(logits: torch.Tensor, accepted: tuple[tuple[str, ...], ...]) -> torch.Tensor:
    """Cross-entropy where any of an example's labels counts as right."""
    wrong = torch.tensor([[label not in labels for label in LABELS] for labels in accepted])
    log_chances = logits.float().log_softmax(-1)
    right = log_chances.masked_fill(wrong, -torch.inf).logsumexp(-1)
    return -(right.mean() + SMOOTHING * log_chances.mean())


def fit(examples: dict[str, list[str]], epochs: int, seed: int, progress: Progress) -> Network:
    torch.manual_seed(0)  # runs average well only if they start from the same weights
    chance, network = random.Random(seed), Network()
    batches = [batch for _ in range(epochs) for batch in epoch(examples, chance)]
    network.eval()  # no dropout: the varied typing does its job in less time
    update = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    groups = [{"params": update, "lr": UPDATE_RATE}, {"params": network.head.parameters(), "lr": HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 15, len(batches))
    for done, batch in enumerate(batches, 1):
        texts, labels = zip(*batch, strict=True)
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(list(texts))
        loss(logits, labels).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        progress(f"Fitting run {seed + 1}", done, len(batches))
    return network


def average(probes: list[dict[str, torch.Tensor]]) -> dict[str, torch.Tensor]:
    """The mean of several fits, which errs less than any one. Low-rank factors are set side by side."""

    def merge(name: str) -> torch.Tensor:
        parts = [probe[name] for probe in probes]
        if "lora_A" in name:
            return torch.cat(parts)
        return torch.cat(parts, dim=1) / len(parts) if "lora_B" in name else torch.stack(parts).mean(0)

    return {name: merge(name) for name in probes[0]}


@click.command(help=__doc__)
@click.option("--epochs", type=click.IntRange(1), default=5, show_default=True)
@click.option("--runs", type=click.IntRange(1), default=2, show_default=True, help="Fits to average.")
@click.option("--dialogues", type=FILE, help="Ordinary dialogues, as more small talk.")
@click.option("--average-with", "earlier", type=FILE, help="An earlier probe, which counts as one more run.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=PROBE)
def main(epochs: int, runs: int, dialogues: Path | None, earlier: Path | None, out: Path) -> None:
    examples = read_split("fit")
    if dialogues:
        examples["small_talk"] += read_small_talk(dialogues)
    with progress_bar() as progress, replacing(out) as draft:
        probes = [fit(examples, epochs, seed, progress).probe() for seed in range(runs)]
        save_file(average([*probes, load_file(earlier)] if earlier else probes), draft)


if __name__ == "__main__":
    main()
