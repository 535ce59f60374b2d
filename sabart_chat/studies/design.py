"""What a study asks, of which systems, and by what rules. It is fixed before the first vote."""

from typing import Any, Literal

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.reply import Reply
from sabart_chat.core.request import Decoding
from sabart_chat.studies.votes import Judge, Vote

MAX_ITEMS = 10_000
MAX_ANNOTATORS = 500

Origin = Literal["variant", "control", "file", "reference", "imported"]


class Criterion(Struct, frozen=True):
    name: str
    question: str = ""
    """As annotators read it. An imported table does not give it."""


PAPER_CRITERIA = (
    Criterion("appropriateness", "Which reply fits the conversation better?"),
    Criterion("informativeness", "Which reply gives more information?"),
)


class StudySystem(Struct, frozen=True):
    """Where one system's replies came from. Fields that do not apply are empty."""

    name: str
    origin: Origin = "imported"
    """A control is a variant that was given another post's graph."""
    variant: str = ""
    digest: str = ""
    """Of the checkpoint's weights, or of the file. Variants with one digest share a backbone."""
    knowledge_base: str = ""
    decoding: Decoding | None = None

    @classmethod
    def behind(cls, reply: Reply, name: str = "", *, control: bool = False) -> "StudySystem":
        origin: Origin = "control" if control else "variant"
        return cls(
            name or reply.system,
            origin,
            reply.variant,
            reply.checkpoint,
            reply.knowledge_base,
            reply.decoding,
        )


class Plan(Struct, frozen=True, kw_only=True):
    """The sample size and the exclusion rules. The defaults are the paper's."""

    items: int = 100
    """Items whose replies differ, for each pair of systems."""
    votes_per_item: int = 3
    annotators: int = 3
    """The number of queues that the items are dealt into."""
    screening: int = 0
    """Items with a known answer in each queue."""
    screening_misses: int = 0
    """An annotator who misses more than this is excluded."""
    forced_choice: bool = False
    reason_required: bool = False
    reuse_prompts: bool = False
    """Whether one prompt may serve several pairs."""
    judge: Judge = "person"
    """Who fills the queues, unless their votes file says that it is a model."""
    seed: int = 0

    @classmethod
    def with_defaults(
        cls,
        *,
        annotators: int,
        screening: int,
        votes_per_item: int | None,
        screening_misses: int | None,
        **settings: Any,
    ) -> "Plan":
        """Fills in the two settings whose defaults follow from others."""
        return cls(
            annotators=annotators,
            screening=screening,
            votes_per_item=min(annotators, cls().votes_per_item)
            if votes_per_item is None
            else votes_per_item,
            screening_misses=screening // 4 if screening_misses is None else screening_misses,
            **settings,
        )

    def objection(self, vote: Vote) -> str | None:
        """Why a vote cannot count under these rules."""
        if self.forced_choice and vote.choice not in ("a", "b"):
            return f"the study takes only a or b, not {vote.choice}"
        if self.reason_required and not vote.reason.strip():
            return "the study requires a reason"
        return None

    def __post_init__(self) -> None:
        for holds, rule in (
            (1 <= self.items <= MAX_ITEMS, f"Items for each pair must be from 1 to {MAX_ITEMS:,}"),
            (1 <= self.annotators <= MAX_ANNOTATORS, f"Annotators must be from 1 to {MAX_ANNOTATORS}"),
            (1 <= self.votes_per_item <= self.annotators, "Votes per item must be from 1 to the annotators"),
            (self.screening >= 0, "Screening items cannot be fewer than 0"),
            (0 <= self.screening_misses < max(self.screening, 1), "Allow fewer misses than screening items"),
        ):
            if not holds:
                raise SabartError(f"{rule}.")


class Design(Struct, frozen=True, kw_only=True):
    criteria: tuple[Criterion, ...] = ()
    systems: tuple[StudySystem, ...] = ()
    plan: Plan | None = None
    """None for a study that only gathers imported or live votes."""
    source: str = ""
    """Where the prompts came from, as a phrase: "built-in model-written prompts"."""
    left_out: dict[str, int] = {}
    """Counts of what was left out, by a phrase for what it was: "pinned, retried or guarded turns"."""
    instructions: str = ""
    consent: str = ""
