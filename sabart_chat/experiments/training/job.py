"""What to train, on what and where; and the data and layout that follow from it."""

from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from sabart_chat.core.checkpoint import ADAPTER_FILES, Checkpoint, Layout, checkpoint_damaged
from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import digest
from sabart_chat.core.progress import Progress
from sabart_chat.core.tokens import Tokens
from sabart_chat.core.variants import VARIANTS
from sabart_chat.experiments.data.prepare import graph_source, prepare
from sabart_chat.experiments.training.origin import Origin
from sabart_chat.experiments.training.recipe import PRESETS, Recipe
from sabart_chat.experiments.training.record import Settings
from sabart_chat.experiments.training.splits import Split, split


class Job(Struct, frozen=True):
    data: Path
    out: Path
    recipe: Recipe = PRESETS["shipped"]
    valid: Path | None = None
    """If None, some conversations of `data` are held out."""
    base: str | None = None
    """A hub id or a folder. None is the model under the shipped checkpoint."""
    checkpoint: Path | None = None
    """To start from, in place of `base`."""
    kb: str | None = None
    triples: Path | None = None
    """Use CCM records' own graphs, which index this file."""
    validate_every: int | None = None
    """Steps. If None, a few times in each stage."""
    precision: str = "auto"
    pass_tokens: int | None = None
    """The most tokens, with padding, that the model holds at once. A larger batch takes several passes."""

    def __post_init__(self) -> None:
        if self.base and self.checkpoint:
            raise SabartError("Start from a base model or from a checkpoint, not both.")


class Inputs(NamedTuple):
    origin: Origin
    tokens: Tokens
    training: Split
    validation: Split
    settings: Settings


def gather_inputs(job: Job, progress: Progress) -> Inputs:
    if job.checkpoint:
        origin = Origin.of_checkpoint(Checkpoint.open(job.checkpoint), progress)
    else:
        origin = Origin.of_base(job.base, progress)
    tokens, graphs = origin.tokens(), graph_source(job.kb, job.triples, progress)
    # The validation file comes first: it is small, and may be wrong.
    valid = prepare(job.valid, tokens, graphs, progress) if job.valid else None
    tables = prepare(job.data, tokens, graphs, progress)
    if not tables.triples and any(VARIANTS[name].uses_graph for name in job.recipe.variants):
        raise SabartError(
            f"No post in {job.data} mentions a concept of the knowledge base: no graph to learn from."
        )
    training, validation = split(tables, valid)
    recipe = msgspec.structs.replace(job.recipe, lora_rank=_lora_rank(job.recipe, origin))
    tokens.layout = _layout(origin, recipe, int(tables.pairs["context"].max()))
    valid_name = valid.folder.name if valid else None
    settings = Settings(tables.folder.name, valid_name, _name(origin), recipe, job.validate_every)
    return Inputs(origin, tokens, training, validation, settings)


def _layout(origin: Origin, recipe: Recipe, longest_context: int) -> Layout:
    """Chat must not give the weights more turns than they have ever seen, nor more tokens than fit."""
    layout = origin.layout
    return msgspec.structs.replace(
        layout,
        max_turns=min(len(recipe.context_chances), max(longest_context, layout.max_turns)),
        max_turn_tokens=min(recipe.max_turn_tokens, layout.max_source_tokens - len(layout.decoder_prefix)),
        max_source_tokens=min(recipe.max_source_tokens, layout.max_source_tokens),
    )


def _name(origin: Origin) -> str:
    if origin.checkpoint:
        return origin.checkpoint.digest()
    backbone = origin.backbone
    return f"{backbone.base}@{backbone.revision}" if backbone.base else digest(origin.files())


class _Adapter(Struct):
    r: int


def _lora_rank(recipe: Recipe, origin: Origin) -> int | None:
    """A checkpoint's LoRA goes on at its own rank."""
    if not (recipe.lora_rank and origin.checkpoint and origin.backbone.weights == "lora"):
        return recipe.lora_rank
    try:
        return msgspec.json.decode(
            (origin.checkpoint.folder / ADAPTER_FILES[0]).read_bytes(), type=_Adapter
        ).r
    except msgspec.DecodeError as error:
        raise checkpoint_damaged(origin.checkpoint.folder, error) from None
