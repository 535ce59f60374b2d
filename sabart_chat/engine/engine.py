"""The one door for replies."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from threading import Event, RLock

from msgspec.structs import replace

from sabart_chat.core.errors import SabartError, Stopped, explaining_full_gpu
from sabart_chat.core.explanation import WITHHELD, Explanation
from sabart_chat.core.progress import Progress, silent
from sabart_chat.core.reply import Reading, Reply
from sabart_chat.core.request import Decoding, Request, Steering
from sabart_chat.core.variants import DEFAULT_VARIANT, System
from sabart_chat.decoding.backend import Floats
from sabart_chat.decoding.threads import thread_count
from sabart_chat.engine.answering import answer, objection
from sabart_chat.engine.explain import as_it_was, explain, without_graph
from sabart_chat.engine.guard.guard import Guard
from sabart_chat.engine.memory import Memories, word_vectors
from sabart_chat.engine.plan import Plan, checked_turns, make_plan
from sabart_chat.engine.runtime import BACKENDS, Runtime
from sabart_chat.engine.writing import score, write
from sabart_chat.knowledge.base import KnowledgeBase

BATCH = 32  # requests for each thread
UNSTEERED = Steering()
DEFAULT_DECODING = Decoding()


class Engine:
    """Loads what it needs when it first needs it. Any thread may call it; calls take turns.

    `turns` is a post, or the whole conversation with the post last. A `system` is a variant's name,
    or PATH:VARIANT for another checkpoint's. Setting `stop` makes a call raise `Stopped`.
    """

    def __init__(
        self, kb: str | None = None, backend: str = "auto", guard: bool = True, progress: Progress = silent
    ) -> None:
        if backend not in BACKENDS:
            raise SabartError(f"{backend!r} is no backend. Use one of {', '.join(BACKENDS)}.")
        self._kb, self._backend, self._guarded, self._progress = kb, backend, guard, progress
        self._runtimes: dict[Path, Runtime] = {}
        self._lock = RLock()

    @cached_property
    def knowledge(self) -> KnowledgeBase:
        return KnowledgeBase.open(self._kb, self._progress)

    def load(self, system: str = DEFAULT_VARIANT) -> None:
        """Download, prepare and load now, so that the first reply does not wait."""
        with self._turn():
            parsed = System.parse(system)
            runtime, _ = self._runtime(parsed), self.knowledge
            with runtime.backend.loading(parsed.variant):
                _ = runtime.tokens, self._guard

    def reply(
        self,
        turns: str | Sequence[str],
        system: str = DEFAULT_VARIANT,
        *,
        steering: Steering = UNSTEERED,
        decoding: Decoding = DEFAULT_DECODING,
        stop: Event | None = None,
    ) -> Reply:
        return self.compare(turns, [system], steering=steering, decoding=decoding, stop=stop)[0]

    def compare(
        self,
        turns: str | Sequence[str],
        systems: Sequence[str],
        *,
        steering: Steering = UNSTEERED,
        decoding: Decoding = DEFAULT_DECODING,
        stop: Event | None = None,
    ) -> list[Reply]:
        """A reply from each system, under the same steering and decoding."""
        checked = checked_turns(turns)
        return list(self.replies((Request(checked, system, steering, decoding) for system in systems), stop))

    def replies(self, requests: Iterable[Request], stop: Event | None = None) -> Iterator[Reply]:
        """In order, computed in batches. A bad request raises only after the replies before it."""
        pending = iter(requests)
        while batch := list(islice(pending, BATCH * thread_count())):
            plans, refusal = [], None
            with self._turn(stop):
                knowledge_base = self.knowledge.name  # before the clock starts, as it may build the index
                started = time.perf_counter()
                try:
                    for request in batch:
                        plans.append(self._plan(request))
                except SabartError as error:
                    refusal = error
                started += self._load_for(plans)
                replies = answer(plans, self._guard, stop)
                seconds = time.perf_counter() - started
            for reply in replies:
                yield replace(reply, knowledge_base=knowledge_base, seconds=round(seconds / len(plans), 4))
            if refusal:
                raise refusal

    def log_probs(
        self, pairs: Iterable[tuple[Request, str]], *, own_focus: bool = True
    ) -> Iterator[list[float]]:
        """The log-probability of each token of a given reply, and of its end: 512 at most."""
        pending = iter(pairs)
        while batch := list(islice(pending, BATCH)):
            scored = []
            with self._turn():
                memories_of = cache(Memories)
                for request, text in batch:
                    plan = self._plan(request)
                    memories = memories_of(plan.runtime)
                    scored.append(score(memories, memories.settle(plan, own_focus), text).log_probs.tolist())
            yield from scored

    def without_knowledge(self, turns: Sequence[str], reply: Reply, stop: Event | None = None) -> str:
        """What the reply's system would have said to `turns` with no graph and no focus."""
        with self._turn(stop):
            plan = without_graph(self._plan_behind(turns, reply))
            return self._fit_to_show(plan, write(Memories(plan.runtime), [plan], stop)[0])

    def explain(self, turns: str | Sequence[str], reply: Reply, stop: Event | None = None) -> Explanation:
        """Cross-attention and causal effects for a reply to `turns`."""
        with self._turn(stop):
            plan = self._plan_behind(turns, reply)
            explanation = explain(Memories(plan.runtime), plan, reply, stop)
            effects = (
                replace(effect, reply_without=self._fit_to_show(plan, effect.reply_without))
                for effect in explanation.effects
            )
            return replace(explanation, effects=tuple(effects))

    def reading(self, turns: str | Sequence[str], system: str = DEFAULT_VARIANT) -> Reading:
        """How much of the conversation the system reads."""
        return self._runtime(System.parse(system)).tokens.source(checked_turns(turns)).reading

    def word_vectors(self, words: Sequence[str], system: str = DEFAULT_VARIANT) -> Floats:
        """Eq. 3: the vectors that the heads get for concepts and relation words."""
        with self._turn():
            return word_vectors(self._runtime(System.parse(system)), words)

    @cached_property
    def _guard(self) -> Guard | None:
        return Guard(self._progress) if self._guarded else None

    @contextmanager
    def _turn(self, stop: Event | None = None) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.05):
            if stop and stop.is_set():
                raise Stopped
        try:
            with explaining_full_gpu("Free some of it, or set CUDA_VISIBLE_DEVICES=-1 to use the CPU."):
                yield
        finally:
            self._lock.release()

    def _runtime(self, system: System) -> Runtime:
        folder = system.checkpoint
        if folder not in self._runtimes:
            self._runtimes[folder] = Runtime(folder, self._backend, self._progress)
        variants = self._runtimes[folder].checkpoint.config.variants
        if system.variant.name not in variants:
            raise SabartError(
                f"{folder} was not trained as {system.variant.name}. It has {', '.join(variants)}."
            )
        return self._runtimes[folder]

    def _plan(self, request: Request) -> Plan:
        system = System.parse(request.system)
        return make_plan(request, system, self._runtime(system), self.knowledge)

    def _plan_behind(self, turns: str | Sequence[str], reply: Reply) -> Plan:
        if reply.guarded:
            raise SabartError(
                "That reply is the application's, not the model's, so no knowledge lies behind it."
            )
        unpinned = replace(reply.steering, pin=None)
        plan = self._plan(Request(checked_turns(turns), reply.system, unpinned, reply.decoding, subgraphs=()))
        if plan.runtime.digest != reply.checkpoint:
            raise SabartError(f"The weights of {reply.system} have changed since that reply was written.")
        return as_it_was(plan, reply)

    def _load_for(self, plans: Sequence[Plan]) -> float:
        """Returns the seconds that it took, which are no part of a reply's time."""
        started = time.perf_counter()
        for system in {plan.system.name for plan in plans}:
            self.load(system)
        return time.perf_counter() - started

    def _fit_to_show(self, plan: Plan, text: str) -> str:
        return WITHHELD if objection(self._guard, plan, text) else text
