"""The names of systems, criteria and annotators, as they are stored and told apart."""

import unicodedata

from sabart_chat.core.errors import SabartError

MAX_NAME_CHARACTERS = 200


class BadValue(SabartError):
    """A file's reader catches it, to say where the value stands."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause[0].upper()}{cause[1:]}.")
        self.cause = cause


def checked(what: str, text: str) -> str:
    """One line, with single spaces."""
    name = " ".join(text.encode(errors="replace").decode().split())  # a command line may hold any bytes
    if not name:
        raise BadValue(f"the {what} is blank")
    if len(name) > MAX_NAME_CHARACTERS:
        raise BadValue(f"the {what} is named by over {MAX_NAME_CHARACTERS} characters")
    return name


def folded(name: str) -> str:
    """The same for names that differ only in letter case, width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
