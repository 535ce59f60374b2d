"""How far studies and their annotators have come. It shows no result, so it is safe to look at."""

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.store import Study, study_names
from sabart_chat.studies.votes import Annotator, Judge


class Summary(Struct, frozen=True):
    name: str
    status: str
    """open, finished, or gathering for a study without a plan; or else why it cannot be read."""
    systems: tuple[str, ...] = ()
    items: int = 0
    annotators: int = 0
    votes: int = 0
    planned_votes: int | None = None


class Standing(Struct, frozen=True):
    name: str
    pseudonym: str
    judge: Judge
    status: str
    votes: int
    planned_votes: int | None


def summaries() -> list[Summary]:
    """Of every study. A damaged one is listed as such, and does not hide the others."""
    found = []
    for name in study_names():
        try:
            if Study.exists(name):
                found.append(summary(Study.open(name)))
        except SabartError as error:
            found.append(Summary(name, str(error)))
    return found


def summary(study: Study) -> Summary:
    design = study.design
    counted = [one for one in standings(study) if one.status not in ("withdrawn", "excluded")]
    ((items,),) = study.database.query("SELECT count(*) FROM items WHERE kind IN ('compared', 'live')")
    ((places,),) = study.database.query("SELECT count(*) FROM assignments")
    status = "gathering"
    if design.plan:
        finished = sum(one.status == "finished" for one in counted)
        status = "finished" if finished == design.plan.annotators else "open"
    systems = tuple(system.name for system in design.systems)
    votes = sum(one.votes for one in counted)
    return Summary(
        study.name, status, systems, items, len(counted), votes, places * len(design.criteria) or None
    )


def standings(study: Study) -> list[Standing]:
    """Of someone with a queue, only the votes that bring it nearer its end count."""
    design, query = study.design, study.database.query
    places = dict(map(tuple, query("SELECT seat, count(*) FROM assignments GROUP BY seat")))
    rows = query(
        """SELECT pseudonym, count(*) FROM votes CROSS JOIN annotators ON annotators.id = annotator
        WHERE seat IS NULL OR (seat, item) IN (SELECT seat, item FROM assignments) AND (reason != '' OR NOT ?)
        GROUP BY annotator""",
        (bool(design.plan and design.plan.reason_required),),
    )
    cast = dict(map(tuple, rows))
    found = []
    for one in study.annotators():
        votes = cast.get(one.pseudonym, 0)
        planned = None if one.seat is None else places[one.seat] * len(design.criteria)
        name = "" if one.withdrawn else one.name
        found.append(Standing(name, one.pseudonym, one.judge, _status(one, votes, planned), votes, planned))
    return found


def _status(annotator: Annotator, votes: int, planned: int | None) -> str:
    if annotator.withdrawn or annotator.excluded:
        return "withdrawn" if annotator.withdrawn else "excluded"
    if planned is None:
        return "no queue"
    return "finished" if votes >= planned else "voting" if votes else "invited"
