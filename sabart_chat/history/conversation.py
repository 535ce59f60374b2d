"""A conversation in progress. Each change is on disk before it can be shown."""

import threading
from collections.abc import Sequence

from msgspec.structs import replace

from sabart_chat.core.reply import Reply
from sabart_chat.core.request import check_turn
from sabart_chat.history.log import Log, Overtaken, Version
from sabart_chat.history.turn import Answer, Origin, Turn
from sabart_chat.history.turns import Turns

RECALLED_POSTS = 200


class Conversation:
    """`Conversation()` writes nothing anywhere; `History` hands out those that are logged.

    Any thread may use it. A change that cannot be written raises `SabartError` and is not made.
    Turns are addressed by position, from the end if negative.
    """

    def __init__(
        self,
        turns: Sequence[Turn] = (),
        unanswered: str = "",
        log: Log | None = None,
        version: Version | None = None,
    ) -> None:
        self.turns = turns if isinstance(turns, Turns) else Turns(turns)
        self.unanswered = unanswered
        """The posts that were sent and have no reply yet, with line breaks between them."""
        self._log = log
        self._version = version
        self._lock = threading.Lock()

    @property
    def logged(self) -> bool:
        return self._log is not None

    @property
    def id(self) -> int | None:
        """Its session, once something has been logged. It changes if another window overtakes this one."""
        return self._version.session if self._version else None

    def utterances(self) -> list[str]:
        """Each post and its chosen reply. With a new post after them, this is what the engine takes."""
        return self.turns.utterances()

    def context(self, position: int) -> list[str]:
        """What the replies of one turn were given: everything before it, then its post."""
        return [*self.turns[:position].utterances(), self.turns[position].post]

    def earlier_posts(self) -> list[str]:
        """Distinct input to recall, oldest first: the latest of other sessions, then this one's."""
        posts = self.turns[-RECALLED_POSTS:].utterances()[-2::-2]
        if self._log:
            latest = "SELECT post FROM turns ORDER BY id DESC LIMIT ?"
            posts += [post for (post,) in self._log.rows(tuple[str], latest, (RECALLED_POSTS,))]
        return list(dict.fromkeys(posts))[RECALLED_POSTS - 1 :: -1]

    def wait_to_write(self) -> None:
        """Return once no other process is writing, so that a change that waited long can still be dropped."""
        if self._log:
            with self._log.transaction():
                pass

    def send(self, post: str) -> None:
        """Keep a post while its reply is on the way, so that a crash does not lose it."""
        with self._lock:
            self._save(self.turns, {}, check_turn(post))

    def add_turn(self, post: str, *replies: Reply, origin: Origin = "first") -> Turn:
        """Add a post with its replies. The first is chosen."""
        with self._lock:
            return self._put(len(self.turns), _new_turn(post, replies, origin), self._after(post))

    def edit_last(self, post: str, reply: Reply) -> Turn:
        """Replace the last turn, its replies included."""
        with self._lock:
            return self._put(-1, _new_turn(post, [reply], "first"), self._after(post))

    def add_reply(self, position: int, reply: Reply, origin: Origin) -> Turn:
        """Give a turn one more reply. In the last turn it becomes the chosen one."""
        with self._lock:
            turn = self.turns[position]
            chosen = len(turn.answers) if position in (-1, len(self.turns) - 1) else turn.chosen
            return self._put(
                position, replace(turn, answers=(*turn.answers, Answer(reply, origin)), chosen=chosen)
            )

    def add_compared(self, replies: Sequence[Reply]) -> Turn:
        """Set other systems' replies beside those of the last turn, whose choice stands."""
        with self._lock:
            turn = self.turns[-1]
            answers = (*turn.answers, *(Answer(reply, "compared") for reply in replies))
            return self._put(-1, replace(turn, answers=answers))

    def choose(self, answer: int) -> Turn:
        """Pick the last turn's reply to go on from. Earlier choices stand, as later replies read them."""
        with self._lock:
            turn = self.turns[-1]
            return self._put(-1, replace(turn, chosen=answer % len(turn.answers)))

    def flag(self, position: int, answer: int, flagged: bool = True) -> Turn:
        with self._lock:
            return self._put(position, _annotated(self.turns[position], answer, flagged=flagged))

    def note(self, position: int, answer: int, note: str) -> Turn:
        note = note.strip() and check_turn(note)
        with self._lock:
            return self._put(position, _annotated(self.turns[position], answer, note=note))

    def record_without_knowledge(self, position: int, reply: Reply, text: str) -> Turn:
        """It is worked out late, so it names its reply, and is dropped if an edit removed that."""
        with self._lock:
            position, turn = position % len(self.turns), self.turns[position]
            for index, answer in enumerate(turn.answers):
                if answer.reply == reply:
                    turn = _annotated(turn, index, without_knowledge=text)
            if self._log and self._version:
                self._log.amend(self._version, position, turn)
            self.turns = self.turns.with_turn(position, turn)
            return turn

    def _after(self, post: str) -> str:
        """What was sent after `post` and still waits."""
        before, found, later = self.unanswered.partition(f"{post.strip()}\n")
        return later if found and not before else ""

    def _put(self, position: int, turn: Turn, unanswered: str | None = None) -> Turn:
        if position < 0:
            position = range(len(self.turns))[position]
        turns = self.turns.with_turn(position, turn)
        self._save(turns, {position: turn}, self.unanswered if unanswered is None else unanswered)
        return turn

    def _save(self, turns: Turns, changed: dict[int, Turn], unanswered: str) -> None:
        if self._log:
            try:
                self._version = self._log.write(self._version, changed, unanswered)
            except Overtaken:
                # Mixing two windows' turns would log a conversation that nobody had, so this one gets a copy.
                self._version = self._log.write(None, dict(enumerate(turns)), unanswered)
        self.turns, self.unanswered = turns, unanswered


def _annotated(turn: Turn, answer: int, **changes: str | bool) -> Turn:
    answers = list(turn.answers)
    answers[answer] = replace(answers[answer], **changes)
    return replace(turn, answers=tuple(answers))


def _new_turn(post: str, replies: Sequence[Reply], origin: Origin) -> Turn:
    if not replies:
        raise ValueError("A turn needs a reply.")
    return Turn(check_turn(post), tuple(Answer(reply, origin) for reply in replies))
