"""The variants, as data: what each puts in the decoder's memory."""

from pathlib import Path

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.paths import shipped_checkpoint


class Variant(Struct, frozen=True):
    name: str
    summary: str
    static: bool = False
    """Its memory holds ε, the mean of all triples (Eq. 11)."""
    dynamic: bool = False
    """Its memory holds the root, aggregated by attention (Eq. 12-19)."""
    focus: bool = False
    """It scores triples against the conversation, and spells out the likeliest in its memory."""

    @property
    def uses_graph(self) -> bool:
        return self.static or self.dynamic


VARIANTS = {
    variant.name: variant
    for variant in (
        Variant(
            "sabart-plus", "SaBART that picks a fact to talk about", static=True, dynamic=True, focus=True
        ),
        Variant("sabart", "SaBART as published", static=True, dynamic=True),
        Variant("no-st-agg", "attention over the graph, without its mean", dynamic=True),
        Variant("no-dy-agg", "the mean of the graph, without attention", static=True),
        Variant("no-kg", "no knowledge graph"),
    )
}
DEFAULT_VARIANT = "sabart-plus"


class System(Struct, frozen=True):
    """A variant of a checkpoint."""

    checkpoint: Path
    variant: Variant
    name: str

    @classmethod
    def parse(cls, name: str) -> "System":
        """Read `VARIANT`, which means the shipped checkpoint's, or `PATH:VARIANT`."""
        folder, _, variant_name = name.strip().rpartition(":")
        variant = VARIANTS.get(variant_name.lower())
        if variant is None:
            raise SabartError(
                f"{name!r} names no variant. Use one of {', '.join(VARIANTS)}, or PATH:VARIANT."
            )
        if not folder:
            return cls(shipped_checkpoint(), variant, variant.name)
        return cls(Path(folder).expanduser().resolve(), variant, f"{folder}:{variant.name}")
