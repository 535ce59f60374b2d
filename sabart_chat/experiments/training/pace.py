"""How long a run will take on a CPU, where it can be weeks and one step can be minutes."""

from collections.abc import Sequence
from time import monotonic

from sabart_chat.experiments.training.batches import Batcher
from sabart_chat.experiments.training.objective import Objective
from sabart_chat.experiments.training.sampling import Sampler

TIMED_PAIRS = 8
VALIDATION_COST = 0.4  # of a token in training, as it has no backward pass


def seconds_for_a_token(objective: Objective, sampler: Sampler, batcher: Batcher) -> float:
    """Time a few pairs, forward and backward. No weight changes."""
    draws = sampler.draws(0).take(slice(TIMED_PAIRS))
    started = monotonic()
    for batch in batcher.batches(draws):
        objective.train()(batch).reply.backward()
    seconds = monotonic() - started
    objective.zero_grad()
    return seconds / batcher.all_tokens(draws)


def tokens_to_train(samplers: Sequence[Sampler], validated_pairs: int) -> float:
    """The work of a whole run, with the pairs of all its validations counted at their lower cost."""
    trained = sum(each.steps * each.batch_size * each.mean_lengths.sum() for each in samplers)
    return float(trained + VALIDATION_COST * validated_pairs * samplers[0].mean_lengths.sum())
