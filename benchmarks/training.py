"""Times preparing data, building batches, and what the graph adds to a plain BART step.

python -m benchmarks.training [DIALOGUES] [--triples FILE] [--steps N] [--batch-size N] [--full]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from sabart_chat.core.progress import silent
from sabart_chat.core.variants import VARIANTS
from sabart_chat.experiments.training.batches import Batch, Batcher
from sabart_chat.experiments.training.job import Inputs, Job, gather_inputs
from sabart_chat.experiments.training.learner import Learner
from sabart_chat.experiments.training.objective import Objective
from sabart_chat.experiments.training.recipe import make_recipe
from sabart_chat.experiments.training.sampling import Sampler

EXAMPLES = Path(__file__).parents[1] / "examples" / "dialogues.jsonl"
PLAIN = "plain BART"
MIXES = {PLAIN: ["no-kg"], "sabart": ["sabart"], "sabart-plus": ["sabart-plus"], "all five": list(VARIANTS)}


def time_batches(inputs: Inputs, steps: int = 20) -> None:
    recipe = inputs.settings.recipe
    sampler = Sampler(inputs.training, recipe, 0)
    batcher = Batcher(inputs.training.tables, inputs.tokens, recipe.variants, sys.maxsize // 2)
    sampler.draws(0)  # lays out the epoch
    started = time.process_time()
    batches = [batch for step in range(steps) for batch in batcher.batches(sampler.draws(step))]
    rate = sum(len(batch.labels) for batch in batches) / (time.process_time() - started)
    real = sum(int(batch.source.mask.sum() + (batch.labels >= 0).sum()) for batch in batches)
    padded = sum(batch.source.mask.numel() + batch.labels.numel() for batch in batches)
    print(f"batches: {rate:,.0f} pairs a CPU second, {real / padded:.0%} of their places filled")


def time_steps(inputs: Inputs, steps: int, batch_size: int, full: bool) -> None:
    """Building a batch, forward and backward, on the same pairs for each mix, in turn."""
    learner = Learner(inputs.origin, make_recipe(full=full), inputs.tokens.layout, silent)
    objective = Objective(learner.model).train()

    def plain(batch: Batch) -> torch.Tensor:
        return learner.model.backbone(
            *batch.source, batch.decoder_ids, labels=batch.labels, use_cache=False
        ).loss

    seconds = {name: [] for name in MIXES}
    for name, step in [(PLAIN, 0), *((name, step) for step in range(steps) for name in MIXES)]:
        recipe = make_recipe(variants=MIXES[name], batch_size=batch_size)
        draws = Sampler(inputs.training, recipe, 0).draws(step)
        batcher = Batcher(inputs.training.tables, inputs.tokens, recipe.variants, sys.maxsize // 2)
        started = time.process_time()
        for batch in batcher.batches(draws):
            (plain(batch) if name == PLAIN else sum(objective(batch))).backward()
        seconds[name].append(time.process_time() - started)
        objective.zero_grad()
    baseline = np.array(seconds.pop(PLAIN)[1:])  # the first only warms up
    print(f"{PLAIN}, {'in full' if full else 'LoRA'}: {baseline.mean():.2f} CPU s for {batch_size} pairs")
    for name, own in seconds.items():
        each = " ".join(f"{ratio - 1:+.0%}" for ratio in own / baseline)
        print(f"{name}: {sum(own) / baseline.sum() - 1:+.1%} (each step: {each})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dialogues", nargs="?", type=Path, default=EXAMPLES)
    parser.add_argument("--triples", type=Path)
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--full", action="store_true")
    options = parser.parse_args()
    started = time.process_time()
    job = Job(options.dialogues, Path(tempfile.gettempdir()), triples=options.triples)
    inputs = gather_inputs(job, silent)
    pairs = inputs.training.tables.statistics.pairs
    print(f"preparing, or opening if cached: {time.process_time() - started:.1f} CPU s for {pairs:,} pairs")
    time_batches(inputs)
    if options.steps:
        time_steps(inputs, options.steps, options.batch_size, options.full)


if __name__ == "__main__":
    main()
