"""Puts a ballot, the style sheet and the script into one HTML page that loads nothing else."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2
import msgspec
from markupsafe import Markup

from sabart_chat.studies.ballot import MAX_REASON_CHARACTERS, Ballot


def render_page(ballot: Ballot, votes_file: msgspec.Struct | None = None) -> str:
    """Given a blank `votes_file`, the page keeps answers in the browser and saves them as that file."""
    data = {
        "rules": ballot.rules,
        "cards": ballot.cards(),
        "answers": list(ballot.answers().values()),
        "consented": ballot.annotator.consented,
        "pseudonym": ballot.annotator.pseudonym,
        "votes_file": votes_file,
    }
    return _template().render(data=msgspec.to_builtins(data), offline=votes_file is not None)


@cache
def _template() -> jinja2.Template:
    html, style, keeping, voting = (
        (files(__package__) / name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", "keeping.js", "voting.js")
    )
    script = keeping + voting
    policy = (
        f"default-src 'none'; style-src {_hashed(style)}; script-src {_hashed(script)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    constants = {"style": Markup(style), "script": Markup(script), "policy": policy}
    return jinja2.Environment(autoescape=True).from_string(
        html, globals={**constants, "max_reason": MAX_REASON_CHARACTERS}
    )


def _hashed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
