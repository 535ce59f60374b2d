"""How to train, as data: the two presets, and a user's changes to one."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from sabart_chat.core.errors import SabartError
from sabart_chat.core.variants import VARIANTS


class Stage(Struct, frozen=True, kw_only=True):
    """One run of the optimiser. It starts from the best weights of the stage before."""

    epochs: float
    steps: int | None = None
    """In place of `epochs`."""
    batch_size: int
    rate: float
    head_rate: float
    shares: dict[str, int] = {}
    """How a batch is split among the variants. One that is not named has a share of 1."""
    whole_backbone: bool = True
    """If not, only the heads and the decoder's cross-attention learn."""
    ridge_start: bool = False
    """Start the projection of each of the paper's heads where the decoder can read it: see ridge.py."""
    linked_weight: float = 1.0
    """How many times as often a linked pair is drawn."""
    choice_weight: float = 0.3
    """Of the loss on which triple `sabart-plus` chooses."""
    choice_dropout: float = 0.0
    """On the inputs of the `sabart-plus` head."""
    linked_only: float = 0.0
    """The share of linked pairs in which the paper's variants see the linked triples alone."""
    hidden_until: float = 0.0
    """The share of the stage for which the paper's variants see no whole graph."""
    phased_in_over: float = 0.0

    def length(self, pairs: int) -> int:
        return self.steps or max(1, round(self.epochs * math.ceil(pairs / self.batch_size)))

    def whole_graph_chance(self, progress: float) -> float:
        if not self.phased_in_over:
            return float(progress >= self.hidden_until)
        return min(max((progress - self.hidden_until) / self.phased_in_over, 0.0), 1.0)


class Recipe(Struct, frozen=True, kw_only=True):
    variants: tuple[str, ...]
    stages: tuple[Stage, ...]
    lora_rank: int | None
    """None trains all the backbone's weights."""
    context_chances: tuple[float, ...]
    """Of a context of 1, 2, ... turns."""
    max_turn_tokens: int
    max_source_tokens: int
    warm_up_steps: int = 0
    linear_decay: bool = False
    weight_decay: float = 0.0
    max_gradient_norm: float | None = None
    lower_case: float = 0.0
    """The share of the user's turns that are put in lower case."""
    curate: bool = False
    """Draw dull replies less often, and unfit ones never."""
    focus_chance: float = 0.6
    """The share of linked pairs in which `sabart-plus` gets a linked triple as its focus."""
    seed: int = 42

    def rate_factor(self, step: int, steps: int) -> float:
        """What the learning rates are multiplied by at a step of a stage, counted from 0."""
        warm_up = min(self.warm_up_steps, steps // 10)
        if step < warm_up:
            return (step + 1) / warm_up
        return (steps - step) / (steps - warm_up) if self.linear_decay else 1.0


_SHIPPED_PAIRS = 844_604

PRESETS = {
    "shipped": Recipe(
        variants=tuple(VARIANTS),
        stages=(
            Stage(
                epochs=9180 / math.ceil(_SHIPPED_PAIRS / 512),
                batch_size=512,
                rate=8e-4,
                head_rate=5e-4,
                shares={"sabart-plus": 4},
                linked_weight=2.0,
            ),
            Stage(
                epochs=2566 / math.ceil(_SHIPPED_PAIRS / 384),
                batch_size=384,
                rate=1.5e-4,
                head_rate=6e-5,
                shares={"sabart-plus": 5, "sabart": 3, "no-st-agg": 3, "no-dy-agg": 3, "no-kg": 2},
                whole_backbone=False,
                ridge_start=True,
                linked_weight=2.5,
                choice_weight=0.05,
                choice_dropout=0.25,
                linked_only=0.7,
                hidden_until=0.2,
                phased_in_over=0.25,
            ),
        ),
        lora_rank=64,
        context_chances=(0.15, 0.10, 0.15, 0.60),
        max_turn_tokens=64,
        max_source_tokens=128,
        warm_up_steps=200,
        linear_decay=True,
        weight_decay=0.01,
        max_gradient_norm=1.0,
        lower_case=0.25,
        curate=True,
    ),
    # Section 4.2. AdamW without weight decay is Adam.
    "paper": Recipe(
        variants=("sabart",),
        stages=(Stage(epochs=5, batch_size=64, rate=1e-4, head_rate=1e-4, ridge_start=True),),
        lora_rank=None,
        context_chances=(1.0,),
        max_turn_tokens=512,
        max_source_tokens=512,
    ),
}


def make_recipe(
    preset: str = "shipped",
    *,
    variants: Sequence[str] = (),
    full: bool | None = None,
    lora_rank: int | None = None,
    epochs: float | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    turns: int | None = None,
    seed: int | None = None,
) -> Recipe:
    """A preset with changes. Its stages share `epochs` or `steps`, and its rates keep their ratios."""
    recipe = PRESETS[preset]
    if epochs and steps:
        raise SabartError("Give epochs or steps, not both.")
    if full and lora_rank:
        raise SabartError("Full fine-tuning has no LoRA rank.")
    if unknown := set(variants) - set(VARIANTS):
        raise SabartError(f"{min(unknown)!r} is no variant. Use {', '.join(VARIANTS)} or all.")
    if not all(0 < number < math.inf for number in (epochs, learning_rate) if number is not None):
        raise SabartError("Epochs and the learning rate must be finite and above 0.")
    whole = sum(stage.epochs for stage in recipe.stages)
    scale = learning_rate / recipe.stages[0].rate if learning_rate else 1.0
    stages = [
        replace(
            stage,
            epochs=stage.epochs * (epochs or whole) / whole,
            batch_size=batch_size or stage.batch_size,
            rate=stage.rate * scale,
            head_rate=stage.head_rate * scale,
        )
        for stage in recipe.stages[:steps]
    ]
    if steps:
        later = [max(1, round(steps * stage.epochs / whole)) for stage in stages[1:]]
        stages = [
            replace(stage, steps=own) for stage, own in zip(stages, [steps - sum(later), *later], strict=True)
        ]
    if full is None:
        full = not (lora_rank or recipe.lora_rank)
    return replace(
        recipe,
        variants=tuple(name for name in VARIANTS if name in variants) or recipe.variants,
        stages=tuple(stages),
        lora_rank=None if full else lora_rank or PRESETS["shipped"].lora_rank,
        context_chances=(0.0,) * (turns - 1) + (1.0,) if turns else recipe.context_chances,
        seed=recipe.seed if seed is None else seed,
    )
