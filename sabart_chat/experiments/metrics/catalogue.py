"""Every metric. One that is added here gets its column, interval, test and JSON field."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sabart_chat.experiments.metrics import diversity, means, meteor, overlap
from sabart_chat.experiments.metrics.ngrams import ORDERS
from sabart_chat.experiments.metrics.sample import Floats, Sample

REFERENCED = "Overlap with the references"  # Table 2
UNREFERENCED = "Diversity"  # Table 3
OTHER = "Other measures"

SIGNATURE = f"bleu+nist:mteval-13a-lc meteor:{meteor.VARIANT} dist+ent:whitespace-cased"


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    table: str
    count: Callable[[Sample], Floats | None]
    """[conversations, columns], or None if the sample lacks what it needs. Metrics may share one."""
    score: Callable[[Floats], Floats]
    """From those columns summed over each of many corpora, to a score for each."""
    format: str = ".4f"


METRICS = (
    *(Metric(f"bleu_{n}", f"BLEU-{n}", REFERENCED, overlap.count, partial(overlap.bleu, n)) for n in ORDERS),
    *(Metric(f"nist_{n}", f"NIST-{n}", REFERENCED, overlap.count, partial(overlap.nist, n)) for n in ORDERS),
    Metric("meteor", "METEOR", REFERENCED, meteor.count, meteor.meteor),
    Metric("dist_1", "Dist-1", UNREFERENCED, diversity.count, partial(diversity.dist, 1)),
    Metric("dist_2", "Dist-2", UNREFERENCED, diversity.count, partial(diversity.dist, 2)),
    Metric("ent_4", "Ent-4", UNREFERENCED, diversity.count, partial(diversity.ent, 4), ".3f"),
    Metric("perplexity", "Perplexity", OTHER, means.log_probs, means.perplexity, ".2f"),
    Metric("uses", "Uses", OTHER, means.uses, means.mean, ".1%"),
    Metric("concepts", "Concepts", OTHER, means.concepts, means.mean, ".3f"),
    Metric("words", "Words", OTHER, means.words, means.mean, ".1f"),
)
