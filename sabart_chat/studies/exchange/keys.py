"""Gives a file's items their keys in a study. Keys are unique; a file may reuse its ids."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from sabart_chat.studies.votes import Item


class Keys:
    def __init__(self, stored: Sequence[Item]) -> None:
        self._taken = {item.key for item in stored}
        self._stored = {_name(file_id(item), item): item.key for item in stored}
        self._placed = {(_name(file_id(item), item), _text(item)): item for item in stored}
        self._numbered = {
            (_name(number, item), _text(item)): item for item in stored if (number := _number(file_id(item)))
        }
        self._uses: Counter[tuple[str, ...]] = Counter()
        self.offered: list[Item] = []
        """What the study lacks: new items, and changed ones, which it will refuse."""

    @property
    def split(self) -> int:
        """How many ids stood for several texts within one pair of systems."""
        return sum(uses > 1 for uses in self._uses.values())

    def place(self, item: Item) -> tuple[str, bool]:
        """The key for an item that comes under its id, and whether the study has its sides swapped."""
        name = _name(item.key, item)
        identity = (name, _text(item))
        known = self._placed.get(identity)
        if known is None and self._numbered and name not in self._stored:
            known = self._numbered.get((_name(_number(item.key), item), identity[1]))
        if known is None:
            # Were a stored id with other text a new item, one edited cell would make votes count twice.
            key = self._stored.get(name) or self._free_key(item, name)
            known = self._placed[identity] = replace(item, key=key)
            self.offered.append(known)
        return known.key, known.system_a != item.system_a

    def _free_key(self, item: Item, name: tuple[str, ...]) -> str:
        self._uses[name] += 1
        key, number = item.key, self._uses[name]
        while key in self._taken:
            key, number = f"{item.key}{_qualifier(item)}{number}", number + 1
        self._taken.add(key)
        return key


def file_id(item: Item) -> str:
    """The id that a stored item came under."""
    label, qualifier, number = item.key.rpartition(_qualifier(item))
    return label if qualifier and number.isdigit() else item.key


def _number(label: str) -> str:
    """What is left of an id once a spreadsheet has saved 007 as 7, or 1e5 as 1.00E+05. Blank for a word."""
    try:
        return f"{float(label.replace(',', '.')):.15g}"
    except ValueError:
        return ""


def _qualifier(item: Item) -> str:
    return f" of {item.system_a} vs {item.system_b} #"


def _name(label: str, item: Item) -> tuple[str, ...]:
    return label, *sorted((item.system_a, item.system_b))


def _text(item: Item) -> tuple[str, ...]:
    """The same whichever system comes first, and however a spreadsheet has changed the spacing."""
    replies = (item.reply_a, item.reply_b) if item.system_a < item.system_b else (item.reply_b, item.reply_a)
    return tuple(" ".join(text.split()) for text in (item.prompt, *replies))
