"""An experiment: several systems' replies to the same pairs, and their scores."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.errors import SabartError
from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.progress import Progress, silent
from sabart_chat.core.request import Decoding
from sabart_chat.core.variants import System
from sabart_chat.engine.engine import Engine
from sabart_chat.experiments.evaluation.folder import Folder, Settings
from sabart_chat.experiments.evaluation.generation import Generated, generate
from sabart_chat.experiments.evaluation.items import RETRIEVALS, Setup, load_items
from sabart_chat.experiments.metrics.files import miscount, name_files, read_replies
from sabart_chat.experiments.metrics.results import Results
from sabart_chat.experiments.metrics.sample import Sample, Texts
from sabart_chat.experiments.metrics.scoring import Resampling
from sabart_chat.studies.house_style import same_reply

REFERENCES = "references"


class Experiment:
    """Checks all of its input when it is made. The slow work waits until replies are needed.

    `files` hold outside systems' replies. With neither those nor `systems`, it takes the shipped five.
    """

    def __init__(
        self,
        setup: Setup,
        systems: Sequence[str] = (),
        files: Sequence[Path] = (),
        *,
        out: Path | None = None,
        kb: str | None = None,
        backend: str = "auto",
        progress: Progress = silent,
    ) -> None:
        self.setup, self.progress = setup, progress
        if not systems and not files:
            systems = Checkpoint.open(shipped_checkpoint()).config.variants
        self.systems = {name: System.parse(name) for name in systems}
        self.engine = Engine(kb=kb, backend=backend, guard=False, progress=progress)
        for name in systems:
            self.engine.reading("?", name)  # refuses a bad checkpoint now, not after the others have run
        self.items, self._in_file = load_items(setup, self.engine.knowledge, progress)
        named = name_files(files, taken=[*systems, REFERENCES])
        self._outside = {name: self._read(path) for name, path in named.items()}
        self.folder = Folder(out, Settings.of(setup, self.items, backend), self.items)

    @property
    def title(self) -> str:
        kind = "linked pairs" if self.setup.retrieval == "oracle" else "pairs"
        conversations = len({item.conversation for item in self.items})
        return (
            f"{self.setup.data.name}: {len(self.items):,} {kind} from {conversations:,} conversations.\n"
            f"{RETRIEVALS[self.setup.retrieval]}"
        )

    @cached_property
    def generated(self) -> dict[str, Generated]:
        generated = {}
        for name, system in self.systems.items():
            weights = Checkpoint.open(system.checkpoint).digest()
            file = system.variant.name + ("" if system.checkpoint == shipped_checkpoint() else f"-{weights}")
            afresh = partial(generate, self.engine, name, self.items, self.setup, self.progress)
            generated[name] = self.folder.replies(file, weights, afresh)
        return generated

    @cached_property
    def replies(self) -> dict[str, list[str]]:
        """Of the systems, then the outside files, then the references."""
        own = {name: generated.replies for name, generated in self.generated.items()}
        return {**own, **self._outside, REFERENCES: [item.reference for item in self.items]}

    @cached_property
    def samples(self) -> dict[str, Sample]:
        texts = {name: Texts(replies) for name, replies in self.replies.items()}
        _, conversations = np.unique([item.conversation for item in self.items], return_inverse=True)
        return {
            name: Sample(
                texts[name],
                conversations,
                references=() if name == REFERENCES else [texts[REFERENCES]],
                log_probs=self.generated[name].log_probs if name in self.generated else None,
                concepts_used=self.concepts_used[name],
            )
            for name in texts
        }

    @cached_property
    def concepts_used(self) -> dict[str, list[int]]:
        """Against one graph for everyone, whatever each was shown."""
        counts: dict[str, list[int]] = {name: [] for name in self.replies}
        for index, item in enumerate(self.items):
            for name, replies in self.replies.items():
                counts[name].append(len(item.used_by(replies[index])))
            self.progress("Finding concepts", index + 1, len(self.items))
        return counts

    def evaluate(self, resampling: Resampling) -> Results:
        resampling = resampling.among([*self.systems, *self._outside])
        settings = list(self._signature())
        results = Results.measure(self.title, self.samples, resampling, settings, self.progress)
        self.folder.save("results.json", results)
        return results

    def _read(self, path: Path) -> list[str]:
        """A line for each pair in use, or for each pair of the data."""
        rows = read_replies(path)
        if len(rows) == self._in_file:
            rows = [rows[item.place] for item in self.items]
        elif len(rows) != len(self.items):
            in_use = f", of which {len(self.items):,} are in use" if len(self.items) < self._in_file else ""
            raise miscount(path, len(rows), f"{self.setup.data} has {self._in_file:,} pairs{in_use}")
        for (line, post, *_), item in zip(rows, self.items, strict=True):
            if post is not None and not same_reply(post, item.post):
                raise SabartError(f"{path}, line {line}: it answers {post[:60]!r}, not {item.post[:60]!r}.")
        return [row.reply for row in rows]

    def _signature(self) -> Iterator[str]:
        setup = self.setup
        yield f"pairs:{self.folder.settings.pairs}"
        yield f"retrieval:{setup.retrieval}" + "(has-seen-the-answers)" * (setup.retrieval == "oracle")
        source = setup.triples.name if setup.triples else self.engine.knowledge.name
        yield f"graphs:{source},{self.folder.settings.graphs}"
        if generated := self.generated.values():
            yield f"weights:{','.join(dict.fromkeys(each.checkpoint for each in generated))}"
            yield "backend:" + ",".join(dict.fromkeys(f"{each.backend}-{each.version}" for each in generated))
            yield f"decoding:{_describe(setup.decoding)}"


def _describe(decoding: Decoding) -> str:
    search = f"beams={decoding.beams}"
    if decoding.strategy == "sample":
        search = f"temperature={decoding.temperature},top-p={decoding.top_p}"
    elif decoding.strategy == "greedy":
        search = "beams=1"
    return f"{decoding.strategy},{search},tokens={decoding.min_tokens}-{decoding.max_tokens}"
