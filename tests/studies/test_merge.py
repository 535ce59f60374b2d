import pytest
from msgspec.structs import replace

from sabart_chat.studies.merge import Merged, merge
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Item, Vote
from tests.studies.building import make_study

ITEM = Item("1", ("Hello",), "x", "y", "Hi there", "", "1")
VOTE = Vote("1", "w1", "overall", "a")


@pytest.fixture
def study():
    study = Study.open_or_create("gathered")
    assert merge(study, [ITEM], [VOTE, replace(VOTE, choice="b")]) == Merged(added=1, repeats=1)
    return study


def contents(study):
    return study.design, study.items(), study.votes(), study.annotators()


def test_merging_again_changes_nothing_by_name_or_by_pseudonym(study):
    before = contents(study)
    assert merge(study, [ITEM], [VOTE, replace(VOTE, choice="b")]) == Merged(known=1, repeats=1)
    assert merge(study, [replace(ITEM, reply_a="Hi  there\r\n")], study.votes()) == Merged(known=1)
    assert contents(study) == before
    assert study.design.left_out == {"repeat votes": 1}


@pytest.mark.parametrize(
    ("item", "vote", "cause"),
    [
        (ITEM, replace(VOTE, choice="tie"), "kept the earlier 'a', not 'tie'"),
        (replace(ITEM, reply_b="Other"), replace(VOTE, annotator="w2"), "other systems or text"),
        (ITEM, replace(VOTE, item="2"), "does not put that item to the vote"),
    ],
)
def test_a_conflict_is_reported_and_changes_nothing(study, item, vote, cause):
    before = contents(study)
    (conflict,) = merge(study, [item], [vote]).conflicts
    assert cause in conflict
    assert contents(study) == before


def test_a_later_reason_is_filled_in_but_never_replaced(study):
    assert merge(study, [], [replace(VOTE, reason="warmer")]).known == 1
    assert merge(study, [], [replace(VOTE, reason="colder")]).conflicts
    assert study.votes()[0].reason == "warmer"


def test_a_planned_study_takes_no_new_item_or_criterion():
    study = make_study(2)
    merged = merge(study, [ITEM], [VOTE, replace(VOTE, item=study.items()[0].key)])
    assert (len(merged.conflicts), len(study.items()), study.votes()) == (2, 2, [])


def test_a_merge_that_fails_halfway_adds_nothing(study):
    def votes():
        yield replace(VOTE, annotator="w2")
        raise KeyboardInterrupt

    before = contents(study)
    with pytest.raises(KeyboardInterrupt):
        merge(study, [replace(ITEM, key="2")], votes())
    assert contents(study) == before


def test_imported_votes_keep_the_plans_rules():
    study = make_study(1, forced_choice=True, reason_required=True)
    good = Vote(study.items()[0].key, "w1", "appropriateness", "a", reason="warmer")
    merged = merge(study, [], [replace(good, choice="tie"), replace(good, reason=" "), good])
    assert [conflict.split(": ")[1] for conflict in merged.conflicts] == [
        "the study takes only a or b, not tie.",
        "the study requires a reason.",
    ]
    assert [vote.reason for vote in study.votes()] == ["warmer"]
