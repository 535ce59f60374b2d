"""Some corpora come tokenised. A model that learnt from them as they are would chat like that ."""

import re

_SPLIT_APOSTROPHE = re.compile(r" (['’]) (?=(?:s|t|m|d|re|ve|ll)\b)", re.IGNORECASE)
_STRAY_SPACE = re.compile(
    r" (?:(?=[.,!?;:%)]+(?: |$)|(?:n't|'(?:s|m|d|re|ve|ll))\b)|(?<=[($] ))", re.IGNORECASE
)


def detokenise(text: str) -> str:
    """Close the gaps around punctuation and contractions. No other character changes."""
    return _STRAY_SPACE.sub("", _SPLIT_APOSTROPHE.sub(r"\1", text))
