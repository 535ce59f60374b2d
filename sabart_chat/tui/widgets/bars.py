"""Shares as bars and numbers."""

_EIGHTHS = " ▏▎▍▌▋▊▉"


def bar(share: float, width: int) -> str:
    """Exactly `width` cells. The smallest share still leaves a mark."""
    full, rest = divmod(max(1, round(min(share, 1) * width * 8)), 8)
    return ("█" * full + _EIGHTHS[rest]).ljust(width)[:width]


def percent(share: float) -> str:
    """Exactly four cells."""
    return f"{share:4.0%}"
