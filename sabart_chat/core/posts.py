"""The input of `reply --input`: one post a line, or JSON Lines of turns and a pin."""

import re
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Triple
from sabart_chat.core.request import check_turn
from sabart_chat.core.size_limit import SizeLimit

MAX_POSTS = 200_000
MAX_CHARACTERS = 100_000_000
_JSON_RECORD = re.compile(r"""[\[\s]*\{\s*["']|["']turns["']\s*:""")


class Post(Struct, frozen=True):
    turns: tuple[str, ...]
    pin: Triple | str | None = None


def read_posts(lines: Iterable[str], source: str) -> Iterator[tuple[int, Post]]:
    """Each post with its line number. If one line is JSON all must be, so none is replied to as text."""
    filled = _filled(lines, source)
    if not filled:
        raise SabartError(f"{source} holds no posts.")
    is_json = any(_JSON_RECORD.match(line) for _, line in filled)
    for number, line in filled:
        try:
            post = msgspec.json.decode(line, type=Post) if is_json else Post((line,))
            if not post.turns:
                raise SabartError("There is no turn to reply to.")
            check_turn(post.turns[-1])
        except msgspec.DecodeError as error:
            raise SabartError(
                f'{source}, line {number}: expected {{"turns": ["…"]}} on each line. {error}.'
            ) from None
        except SabartError as error:
            raise SabartError(f"{source}, line {number}: {error}") from None
        yield number, post


def _filled(lines: Iterable[str], source: str) -> list[tuple[int, str]]:
    filled, limit = [], SizeLimit(source, MAX_POSTS, "posts", MAX_CHARACTERS)
    for number, line in enumerate(lines, 1):
        if text := line.strip():
            filled.append((number, text))
        limit.count(len(line), rows=1 if text else 0)
    return filled
