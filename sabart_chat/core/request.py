"""What a caller asks of the engine: a conversation, a system, steering and decoding."""

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Subgraph, Triple
from sabart_chat.core.variants import DEFAULT_VARIANT

STRATEGIES = {
    "beam": "beam search that never repeats an earlier turn",
    "plain": "beam search alone, for experiments",
    "greedy": "the likeliest word at each step",
    "sample": "seeded nucleus sampling",
}
MAX_BEAMS = 16
MAX_REPLY_TOKENS = 200
MAX_TURN_CHARACTERS = 20_000


class Decoding(Struct, frozen=True):
    strategy: str = "beam"
    beams: int = 4
    min_tokens: int = 6
    max_tokens: int = 40
    temperature: float = 0.8
    top_p: float = 0.9
    seed: int = 0

    def __post_init__(self) -> None:
        if self.strategy not in STRATEGIES:
            raise SabartError(f"{self.strategy!r} is no decoding. Use one of {', '.join(STRATEGIES)}.")
        for holds, rule in (
            (1 <= self.beams <= MAX_BEAMS, f"Beams must be from 1 to {MAX_BEAMS}"),
            (1 <= self.max_tokens <= MAX_REPLY_TOKENS, f"Max tokens must be from 1 to {MAX_REPLY_TOKENS}"),
            (0 <= self.min_tokens <= self.max_tokens, "Min tokens must be from 0 to max tokens"),
            (0.01 <= self.temperature <= 10, "Temperature must be from 0.01 to 10"),
            (0 < self.top_p <= 1, "Top-p must be above 0 and at most 1"),
            (0 <= self.seed < 2**63, "The seed must be from 0 to 2^63 - 1"),
        ):
            if not holds:
                raise SabartError(f"{rule}.")


class Steering(Struct, frozen=True):
    """A person's changes to the knowledge behind one reply."""

    pin: Triple | str | None = None
    """A triple, a concept that a triple reaches, or a triple written as "head Relation tail"."""
    force: bool = True
    """Whether the reply must name the pinned concept."""
    ban: tuple[str, ...] = ()
    """Concepts that leave the graph and may not appear in the reply."""
    add: tuple[str, ...] = ()
    """Concepts to treat as mentioned."""
    drop: tuple[str, ...] = ()
    """Mentions to ignore."""
    lookback: int = 0
    """How many turns before the post retrieval also reads."""

    def __post_init__(self) -> None:
        for name in ("ban", "add", "drop"):
            if isinstance(concepts := getattr(self, name), str):  # it would be taken letter by letter
                raise SabartError(f"{name} takes several concepts: write {name}=({concepts!r},).")


class Request(Struct, frozen=True):
    turns: tuple[str, ...]
    """The conversation so far. The last turn is the post."""
    system: str = DEFAULT_VARIANT
    steering: Steering = Steering()
    decoding: Decoding = Decoding()
    subgraphs: tuple[Subgraph, ...] | None = None
    """A graph to use in place of retrieval, for experiments and controls."""


def check_turn(turn: str) -> str:
    """The turn without surrounding whitespace, or an error that says why no model can read it."""
    if len(turn) > MAX_TURN_CHARACTERS:
        raise SabartError(f"A message has {len(turn):,} characters; the limit is {MAX_TURN_CHARACTERS:,}.")
    try:
        turn.encode()
    except UnicodeEncodeError as error:
        raise SabartError(f"A message is not valid Unicode at character {error.start + 1}.") from None
    if not turn.strip():
        raise SabartError("A message is blank.")
    return turn.strip()
