"""From a stored study to its `Report`."""

from collections.abc import Sequence

from msgspec.structs import asdict, replace

from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress, silent
from sabart_chat.studies.design import Design
from sabart_chat.studies.report import conduct, methods
from sabart_chat.studies.report.comparisons import compare
from sabart_chat.studies.report.conclusions import Stage, conclude
from sabart_chat.studies.report.ranking import rank
from sabart_chat.studies.report.results import Findings, Report
from sabart_chat.studies.report.tally import OUTCOMES, Tally
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Annotator, Item

TASK = "Counting votes"


def build_report(study: Study, progress: Progress = silent) -> Report:
    # Votes come first: whatever they name is then there, even while others vote or import.
    votes = study.counted_votes()
    progress(TASK, 1, 4)
    design, items, annotators = study.design, study.items(), study.annotators()
    progress(TASK, 2, 4)
    sample = Tally(_sampled(items, design), votes)
    live = Tally([item for item in items if item.kind == "live"], votes)
    if design.plan is None and sample.votes.empty and live.votes.empty:
        raise SabartError(f"{study.name} has no votes to report.")
    progress(TASK, 3, 4)

    planned, missing = _coverage(sample, design)
    criteria = [criterion.name for criterion in design.criteria]
    findings = _findings(sample, criteria, annotators, "interim" if missing else "final", planned is not None)
    live_criteria = list(live.votes["criterion"].unique())
    left_out = {
        **design.left_out,
        "annotators who failed the screening, with all their votes": sum(one.excluded for one in annotators),
        "annotators who withdrew, with all their votes": sum(one.withdrawn for one in annotators),
    }
    report = Report(
        **asdict(findings),
        study=study.name,
        interim=missing > 0,
        planned_votes=planned,
        missing_votes=missing,
        model_labelled=findings.models > 0,
        left_out={what: count for what, count in left_out.items() if count},
        live=_findings(live, live_criteria, annotators, "live", False) if live_criteria else None,
    )
    progress(TASK, 4, 4)
    return replace(report, methods=methods.describe(report, design, annotators))


def _sampled(items: Sequence[Item], design: Design) -> list[Item]:
    """A plan's items are stored as they were drawn, but its pairs read best in its systems' order."""
    sampled = [item for item in items if item.kind in ("compared", "identical")]
    if design.plan:
        place = {system.name: number for number, system in enumerate(design.systems)}
        sampled.sort(key=lambda item: (place[item.system_a], place[item.system_b]))
    return sampled


def _coverage(sample: Tally, design: Design) -> tuple[int | None, int]:
    """The votes planned, and those missing. Extra votes on one item make up for none on another."""
    if design.plan is None:
        return None, 0
    each = design.plan.votes_per_item
    planned = int(sample.items["shown"].sum()) * len(design.criteria) * each
    return planned, planned - int(sample.verdicts[OUTCOMES].sum(axis=1).clip(upper=each).sum())


def _findings(
    tally: Tally, criteria: Sequence[str], annotators: Sequence[Annotator], stage: Stage, planned: bool
) -> Findings:
    voters = conduct.summarise(tally, annotators)
    model_labelled = any(voter.judge == "model" for voter in voters)
    judged = [criterion for criterion in criteria if criterion in tally.votes["criterion"].cat.categories]
    comparisons = compare(tally, criteria, planned=planned)
    if stage == "live":  # a blind chat keeps no record of identical replies
        comparisons = [replace(one, overall_win_rate_a=None, overall_win_rate_b=None) for one in comparisons]
    return Findings(
        comparisons=[conclude(one, stage, model_labelled=model_labelled) for one in comparisons],
        rankings=list(rank(tally, judged)),
        biases=[conduct.bias(tally, criterion) for criterion in judged],
        annotators=voters,
        items=tally.votes["item"].nunique(),
        votes=len(tally.votes),
    )
