"""One optimiser step and one validation, on any number of processes."""

from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import Tensor

from sabart_chat.core.progress import Progress
from sabart_chat.core.variants import VARIANTS
from sabart_chat.experiments.training.batches import Batch, Batcher
from sabart_chat.experiments.training.objective import Objective
from sabart_chat.experiments.training.sampling import Sampler, as_in_chat
from sabart_chat.experiments.training.splits import Split


class Step(NamedTuple):
    batches: list[Batch]
    """This process's share."""
    tokens: int
    """Scored in the whole step, as are the `choices`."""
    choices: int
    usual_tokens: float
    """In the average step, and so the loss's divisor. A batch holds replies of one length: divided by its
    own tokens, it would count those of short replies more, and teach the model to stop early."""
    seed: int


class Steps:
    """A stage as one process sees it. A step can be built alone, which is what lets a run resume."""

    def __init__(self, sampler: Sampler, batcher: Batcher, process: int, processes: int) -> None:
        self.sampler, self.batcher, self.process, self.processes = sampler, batcher, process, processes

    def __getitem__(self, step: int) -> Step:
        recipe, draws = self.sampler.recipe, self.sampler.draws(step)
        own = draws.take(slice(self.process, None, self.processes))
        choices = np.array([VARIANTS[name].focus for name in recipe.variants])[draws.variant].sum()
        seeds = np.random.SeedSequence([recipe.seed, self.sampler.number, step, 2, self.process])
        return Step(
            batches=[*self.batcher.batches(own)],
            tokens=self.batcher.scored_tokens(draws),
            choices=int(choices),
            usual_tokens=float(self.sampler.batch_size * self.sampler.mean_lengths[1]),
            seed=int(seeds.generate_state(1)[0]),
        )


def backpropagate(accelerator: Accelerator, objective: Any, step: Step, choice_weight: float) -> Tensor:
    """Gather the gradients of a whole step, and return its mean loss on a token."""
    torch.manual_seed(step.seed)  # for dropout
    total = torch.zeros((), device=accelerator.device)
    objective.train()
    for batch in step.batches:
        with nullcontext() if batch is step.batches[-1] else accelerator.no_sync(objective):
            losses = objective(send_to_device(batch, accelerator.device))
            loss = losses.reply / step.usual_tokens + choice_weight * losses.choice / max(step.choices, 1)
            accelerator.backward(loss * accelerator.num_processes)  # their gradients are averaged
        total += losses.reply.detach()
    summed: Tensor = accelerator.reduce(total, "sum")
    return summed / step.tokens


@torch.no_grad()
def validate(
    accelerator: Accelerator, objective: Objective, split: Split, batcher: Batcher, progress: Progress
) -> dict[str, float]:
    """Each variant's mean loss on a token of the validation replies."""
    objective.eval()
    losses = {}
    for place, name in enumerate(batcher.variants):
        draws = as_in_chat(split, place, batcher.tokens.layout.max_turns)
        own = draws.take(slice(accelerator.process_index, None, accelerator.num_processes))
        total, done = torch.zeros((), device=accelerator.device), place * len(own.pairs)
        for batch in batcher.batches(own):
            with accelerator.autocast():
                total += objective(send_to_device(batch, accelerator.device)).reply
            done += len(batch.labels)
            progress("Validating", done, len(batcher.variants) * len(own.pairs))
        losses[name] = float(accelerator.reduce(total, "sum")) / batcher.scored_tokens(draws)
    return losses
