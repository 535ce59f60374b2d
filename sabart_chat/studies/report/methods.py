"""The methods paragraph. It states only what the study's record holds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sabart_chat.core.request import Decoding
from sabart_chat.studies.design import Design, Plan, StudySystem
from sabart_chat.studies.report.results import Report
from sabart_chat.studies.report.wording import counted, listed
from sabart_chat.studies.votes import Annotator

MOST_NAMED = 12
_IMPORTED = "The votes were imported, so how items were sampled, shown and blinded is not on record here."
_ORIGINS = {
    "control": "is a control: the variant {variant}, given another post's knowledge graph",
    "file": "was read from a file of replies",
    "reference": "is the reply that the data itself gives",
}


def describe(report: Report, design: Design, annotators: Sequence[Annotator]) -> str:
    if not report.comparisons:
        return ""
    compared = {name for one in report.comparisons for name in (one.system_a, one.system_b)}
    systems = [system for system in design.systems if system.name in compared]
    procedure = list(_procedure(design.plan, design.source)) if design.plan else [_IMPORTED]
    unqueued = {annotator.pseudonym for annotator in annotators if annotator.seat is None}
    outside = sum(one.votes for one in report.annotators if one.pseudonym in unqueued)
    if design.plan and outside:
        procedure.append(
            f"Outside these queues, {counted(outside, 'vote')} came by import, so how they were blinded "
            "and screened is not on record here."
        )
    return " ".join([*_systems(systems), *procedure, *_judging(report, design), *_analysis(report)])


def _systems(systems: Sequence[StudySystem]) -> Iterator[str]:
    names = [system.name for system in systems]
    compared = listed(names) if len(names) <= MOST_NAMED else counted(len(names), "system")
    yield f"We compared {compared} in pairs."
    by_checkpoint, by_decoding = defaultdict(list), defaultdict(list)
    for system in systems:
        if system.origin in _ORIGINS:
            yield f"The system {system.name} {_ORIGINS[system.origin].format(variant=system.variant)}."
        if system.decoding:
            by_checkpoint[system.digest].append(system.name)
            by_decoding[system.decoding].append(system.name)
    for digest, sharing in by_checkpoint.items():
        if len(sharing) > 1:
            yield (
                f"The systems {listed(sharing)} share one backbone (checkpoint {digest}), "
                "so they are not independently trained models."
            )
    for decoding, using in by_decoding.items():
        whose = "Their replies" if using == names else f"The replies of {listed(using)}"
        yield f"{whose} were generated with {_decoding(decoding)}."
    if bases := sorted({system.knowledge_base for system in systems} - {""}):
        yield f"The knowledge base was {listed(bases)}."


def _decoding(decoding: Decoding) -> str:
    search = {
        "greedy": "greedy decoding",
        "sample": f"nucleus sampling (top-p {decoding.top_p}, temperature {decoding.temperature})",
        "plain": f"beam search of width {decoding.beams}",
        "beam": f"beam search of width {decoding.beams} that never repeats an earlier turn",
    }[decoding.strategy]
    return f"{search}, at {decoding.min_tokens} to {decoding.max_tokens} tokens"


def _procedure(plan: Plan, source: str) -> Iterator[str]:
    yield (
        f"For each pair, prompts were drawn from {source or 'the study’s source'} (seed {plan.seed}) to "
        f"give {counted(plan.items, 'item')} with differing replies; items with identical replies were "
        "counted but not shown."
    )
    yield (
        f"The sample size ({counted(plan.votes_per_item, 'vote')} for each item) and the exclusion rules "
        "were fixed before voting. Annotators saw no system names, formatting was evened out, and sides "
        "and order were drawn and balanced in each annotator's queue."
    )
    if plan.forced_choice:
        yield "They had to choose one reply."
    if plan.screening:
        yield (
            f"Each queue held {counted(plan.screening, 'screening item')}, and an annotator who missed "
            f"{f'more than {plan.screening_misses}' if plan.screening_misses else 'any'} was excluded."
        )


def _judging(report: Report, design: Design) -> Iterator[str]:
    people = len(report.annotators) - report.models
    judges = [counted(n, noun) for n, noun in ((people, "annotator"), (report.models, "model judge")) if n]
    asked = {comparison.criterion for comparison in report.comparisons}
    criteria = [
        f"{one.name} (“{one.question}”)" if one.question else one.name
        for one in design.criteria
        if one.name in asked
    ]
    yield (
        f"In all, {listed(judges) or 'no annotators'} cast {counted(report.votes, 'vote')} on "
        f"{counted(report.items, 'item')}, under the criteri{'on' if len(criteria) == 1 else 'a'} "
        f"{listed(criteria)}."
    )
    if report.model_labelled:
        yield "The results are model-labelled."
    if report.interim:
        yield f"This is an interim analysis: {report.missing_votes:,} planned votes are missing."
    yield "An annotator counts once for an item and criterion; of repeat votes, the first counts."
    if report.left_out:
        yield f"Left out were {listed([f'{what} ({count:,})' for what, count in report.left_out.items()])}."


def _analysis(report: Report) -> Iterator[str]:
    yield (
        "A system wins an item with more than half of its votes; any other item is a tie, and a vote "
        "that both replies are bad is a vote for a tie. Wins were tested against losses with an exact "
        f"two-sided sign test, with Holm's correction over {counted(len(report.comparisons), 'comparison')}. "
        "The 95% intervals are Korn-Graubard intervals, clustered by conversation (by prompt where no "
        "conversation is named) and not corrected for multiple comparisons. Agreement is Fleiss' kappa over "
        "the items that a full panel judged, and Krippendorff's nominal alpha over all items with two or "
        "more votes."
    )
    if report.rankings:
        yield (
            "Ratings come from a Bradley-Terry model of the items' winners, with a tie as half a win, a "
            "prior of half a win each way for every pair, and sandwich intervals clustered in the same way."
        )
