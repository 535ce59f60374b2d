"""Words that would tell an annotator who wrote a reply."""

import re
from collections.abc import Iterable

_ASSISTANTS = "(?i:sabart|chatgpt|openai|anthropic|language model)"


def giveaways(names: Iterable[str]) -> re.Pattern[str]:
    """Finds a system's name. An everyday word, such as "human", counts only when written as a name."""
    from simplemma import is_known

    patterns = [
        rf"(?<=[\w,] ){re.escape(name.capitalize())}"
        if name.isalpha() and is_known(name.lower(), "en", low_memory=True)
        else f"(?i:{re.escape(name)})"
        for name in names
        if len(name) > 2
    ]
    return re.compile(rf"(?<!\w)(?:{'|'.join((*patterns, _ASSISTANTS))})(?!\w)")
