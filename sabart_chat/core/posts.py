"""The input of `reply --input`: one post a line, or JSON Lines of turns and a pin."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Triple
from sabart_chat.core.request import check_turn


class Post(Struct, frozen=True):
    turns: tuple[str, ...]
    pin: Triple | str | None = None


def read_posts(lines: Iterable[str], source: str) -> Iterator[tuple[int, Post]]:
    """Each post with its line number. The first line that is not blank says which form the rest have."""
    is_json = None
    for number, line in enumerate(lines, 1):
        if not (line := line.strip()):
            continue
        if is_json is None:
            is_json = line.removeprefix("{").lstrip().startswith('"') and line.startswith("{")
        try:
            post = msgspec.json.decode(line, type=Post) if is_json else Post((line,))
            if not post.turns:
                raise SabartError("There is no turn to reply to.")
            check_turn(post.turns[-1])
        except msgspec.DecodeError as error:
            raise SabartError(f'{source}, line {number}: expected {{"turns": ["…"]}}. {error}.') from None
        except SabartError as error:
            raise SabartError(f"{source}, line {number}: {error}") from None
        yield number, post
    if is_json is None:
        raise SabartError(f"{source} holds no posts.")
