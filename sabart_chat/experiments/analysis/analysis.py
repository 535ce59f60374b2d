"""All three analyses of an experiment."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from sabart_chat.experiments.analysis.cases import Case, case, check_lines, draw_lines
from sabart_chat.experiments.analysis.embeddings import EmbeddingMap, embedding_map
from sabart_chat.experiments.analysis.knowledge_use import KnowledgeUse, knowledge_use
from sabart_chat.experiments.evaluation.experiment import Experiment
from sabart_chat.experiments.evaluation.items import neighbours


class Analysis(Struct, frozen=True):
    title: str
    knowledge_use: KnowledgeUse
    embeddings: EmbeddingMap | None
    """Of the first system's checkpoint. None without a system, or with too few words and concepts."""
    cases: list[Case]


def analyze(experiment: Experiment, cases: int = 2, lines: Sequence[int] = ()) -> Analysis:
    """Table 5 shows the pairs on `lines`, or else `cases` pairs drawn at random."""
    items, seed = experiment.items, experiment.setup.decoding.seed
    check_lines(lines, items)
    use = knowledge_use([len(neighbours(item.graph)) for item in items], experiment.samples, seed)
    embeddings = None
    if system := next(iter(experiment.systems), None):
        experiment.progress("Projecting the embeddings", 0, None)
        embeddings = embedding_map(items, partial(experiment.engine.word_vectors, system=system), seed)
    shown = [case(line, items, experiment.replies) for line in lines or draw_lines(items, cases, seed)]
    return Analysis(experiment.title, use, embeddings, shown)
