"""Reads the model-written examples, and varies them as people's typing varies.

`examples/SPLIT/LABEL.txt` has one example a line, under `#` headings. In the fitting split,
`{a|b}` is either wording, and `{name}` is any of the words under that name in `slots.toml`.
"""

import random
import re
import tomllib
from pathlib import Path

ARROW = " => "  # between the post and the reply of an exchange
EXAMPLES = Path(__file__).with_name("examples")
SLOTS = tomllib.loads((EXAMPLES / "slots.toml").read_text(encoding="utf-8"))
_CHOICE = re.compile(r"\{([^{}]*)\}")
_SHORTHAND = {
    "you": "u", "are": "r", "want to": "wanna", "going to": "gonna", "because": "cuz", "and": "n",
    "i'm": "i am", "don't": "do not", "can't": "cannot", "people": "ppl", "really": "rly",
}  # fmt: skip


def read_split(split: str) -> dict[str, list[str]]:
    return {
        file.stem: [line for line in file.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]
        for file in sorted((EXAMPLES / split).glob("*.txt"))
    }


def fill(example: str, chance: random.Random) -> str:
    def choose(match: re.Match[str]) -> str:
        return chance.choice(match[1].split("|") if "|" in match[1] else SLOTS[match[1]].split(", ")).strip()

    while _CHOICE.search(example):
        example = _CHOICE.sub(choose, example)
    return example


def vary(example: str, small_talk: list[str], chance: random.Random) -> str:
    """Every label is varied alike, so that no habit of typing gives one away."""
    text = fill(example, chance).lower()
    if chance.random() < 0.15:
        text = fill("{opener} ", chance) + text
    if chance.random() < 0.12:
        text += fill(" {closer}", chance)
    if small_talk and chance.random() < 0.25:
        text = _surround(text, small_talk, chance)
    for long, short in _SHORTHAND.items():
        if chance.random() < 0.12:
            text = re.sub(rf"\b{long}\b", short, text)
    if chance.random() < 0.2:
        text = re.sub("[',.?]", "", text)
    if chance.random() < 0.08 and len(text) > 25:
        slip = chance.randrange(len(text))
        text = text[:slip] + text[slip + 1 :]
    return text if text.endswith("?") else text + chance.choice(["", "", "", ".", ".", ".", "!", "..."])


def _surround(text: str, small_talk: list[str], chance: random.Random) -> str:
    """As a passage of a longer message, where the neighbouring sentences may be cut short."""
    before, after = (fill(line, chance).lower().split() for line in chance.sample(small_talk, 2))
    joint = chance.choice([". ", ". ", "! ", " ", " ", ", ", " and ", " but "])
    head, tail = " ".join(before[-chance.randint(4, 14) :]), " ".join(after[: chance.randint(4, 14)])
    return joint.join(chance.choice([[head, text], [text, tail], [head, text, tail]]))
