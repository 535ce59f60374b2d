"""`training.json`: how a checkpoint was trained, and how its loss fell."""

import math

from msgspec import Struct

from sabart_chat.experiments.training.recipe import Recipe

FORMAT = 1


class Settings(Struct, frozen=True):
    """All that decides the result. A run resumes only under the same."""

    data: str
    """A digest of the dialogues, their graphs and the tokenizer."""
    validation_data: str | None
    starting_weights: str
    recipe: Recipe
    validation_interval: int | None


class Validation(Struct, frozen=True):
    step: int
    """Counted over all stages."""
    stage: int
    """From 1. The weights before any training are stage 0."""
    losses: dict[str, float]
    """Each variant's mean loss on a reply's token, in nats."""

    @property
    def loss(self) -> float:
        return sum(self.losses.values()) / len(self.losses)

    @property
    def perplexity(self) -> float:
        return perplexity(self.loss)


class Record(Struct):
    format: int
    settings: Settings
    steps: int
    training_pairs: int
    validation_pairs: int
    losses: list[float] = []
    """The mean loss on a reply's token at each step so far."""
    validations: list[Validation] = []
    ridge_r_squared: float | None = None
    finished: bool = False

    @property
    def best(self) -> Validation:
        """Of the latest stage. A later stage teaches what the loss does not show, so it always wins."""
        stage = self.validations[-1].stage
        return min((each for each in self.validations if each.stage == stage), key=lambda each: each.loss)


def perplexity(loss: float) -> float:
    return math.exp(min(loss, 700))  # any more would overflow
