"""Numbers and lists as a report writes them."""

from collections.abc import Sequence

from sabart_chat.studies.report.results import Share

NOT_KNOWN = "n/a"
UNDEFINED = "undefined"


def percent(rate: float | None) -> str:
    return NOT_KNOWN if rate is None else f"{100 * rate:.1f}"


def interval(share: Share) -> str:
    return NOT_KNOWN if share.rate is None else f"{percent(share.low)}–{percent(share.high)}"


def coefficient(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z.3f}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
