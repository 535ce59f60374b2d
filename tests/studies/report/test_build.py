import numpy as np
import pytest
from msgspec.structs import replace

from sabart_chat.core.request import Decoding
from sabart_chat.studies.design import Criterion, Design, Plan, StudySystem
from sabart_chat.studies.report.build import build_report
from sabart_chat.studies.roster import withdraw


def planned(systems=(), **plan):
    systems = systems or tuple(map(StudySystem, "xyz"))
    criteria = (Criterion("fit", "Which fits?"),)
    return Design(criteria=criteria, systems=systems, plan=Plan(**plan), source="a prompt file")


def outcome(comparison):
    return comparison.items, comparison.wins_a, comparison.wins_b, comparison.ties


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("aab", (1, 1, 0, 0)),
        ("b", (1, 0, 1, 0)),
        ("abt", (1, 0, 0, 1)),
        ("at", (1, 0, 0, 1)),
        ("aabt", (1, 0, 0, 1)),
        ("axx", (1, 0, 0, 1)),
    ],
)
def test_a_win_takes_more_than_half_of_the_votes(votes, item, expected):
    assert outcome(votes.add(item).report().comparisons[0]) == expected


def test_a_pair_is_one_comparison_in_either_order(votes):
    (both,) = votes.add("aaa aab").add("bbb bba aaa", "y", "x").report().comparisons
    assert (both.system_a, both.system_b, *outcome(both)) == ("x", "y", 5, 4, 1, 0)
    assert both.kappa == pytest.approx((11 / 15 - 5 / 9) / (4 / 9))


def test_both_bad_agrees_with_a_tie(votes):
    assert votes.add("txx aaa").report().comparisons[0].kappa == pytest.approx(1)


def test_kappa_is_undefined_when_every_vote_is_the_same(votes):
    (same,) = votes.add("aaa aaa").report().comparisons
    assert (same.kappa, same.alpha, same.agreement) == (None, None, 1)


def test_kappa_uses_complete_items_and_alpha_all(votes):
    (uneven,) = votes.add("aaa bbb ab a").report().comparisons
    assert (uneven.kappa, uneven.kappa_raters, uneven.kappa_items, uneven.items) == (1, 3, 2, 4)
    assert uneven.alpha == pytest.approx(1 - (2 / 8) / (32 / 56))


def test_identical_items_count_only_overall(votes):
    votes.add("aaa aaa aaa bbb ttt").add("- " * 15, kind="identical")
    report = votes.report(planned())
    (one,) = report.comparisons
    assert (outcome(one), one.identical, one.preference.rate) == ((5, 3, 1, 1), 15, 0.75)
    assert (one.win_rate_a, one.win_rate_b) == (0.6, 0.2)
    assert (one.overall_win_rate_a, one.overall_win_rate_b) == (0.15, 0.05)
    assert not report.interim


def test_votes_on_equal_replies_stay_out_of_the_rate_among_differing_items(votes):
    (one,) = votes.add("aaa").add("ttt", replies=("", " ")).report().comparisons
    assert (outcome(one), one.identical, one.win_rate_a, one.overall_win_rate_a) == ((2, 1, 0, 1), 1, 1, 0.5)


def test_an_unfinished_study_is_interim_and_names_no_winner(votes):
    votes.add("-", "x", "z").add("aaaa " * 12).add("- " * 12).add("- " * 24, kind="identical")
    report = votes.report(planned())
    leading, waiting = report.comparisons
    assert (report.interim, report.planned_votes, report.missing_votes) == (True, 75, 39)
    assert (leading.winner, leading.overall_win_rate_a) == (None, 0.5)
    assert leading.p_holm == pytest.approx(2 * leading.p_value) == pytest.approx(4 / 2**12)
    assert leading.conclusion.startswith("Interim: x leads y, 12 to 0.")
    assert (waiting.items, waiting.p_value, waiting.conclusion) == (0, 1, "No votes yet.")
    assert "interim" in report.methods


def test_a_winner_needs_the_corrected_test_and_the_clustered_interval(votes):
    votes.add("b " * 10, "x", "y").add("a " * 6, "x", "z").add("a " * 30, "x", "w", conversation="one")
    clear, uncorrected, clustered = votes.add("a b", "x", "v").report().comparisons[:3]
    assert clear.conclusion == "y was preferred to x, 10 items to 0 (corrected p = 0.006)."
    assert uncorrected.p_value < 0.05 < uncorrected.p_holm
    assert "too few separate conversations" in clustered.conclusion
    assert [one.winner for one in (clear, uncorrected, clustered)] == ["y", None, None]


def test_screened_out_and_withdrawn_annotators_do_not_count(votes):
    votes.add("abba abba").add("abaa", "good", "bad", kind="screening")
    study = votes.store(planned(votes_per_item=2, screening=1))
    withdraw(study, "Person 2")
    report = build_report(study)
    assert [outcome(one) for one in report.comparisons] == [(2, 2, 0, 0)]
    assert (report.votes, len(report.annotators), report.interim) == (4, 2, False)
    assert "failed the screening, with all their votes (1)" in report.methods
    assert "withdrew, with all their votes (1)" in report.methods


def test_live_votes_are_kept_apart_and_name_no_winner(votes):
    report = votes.add("aaa").add("b " * 20, kind="live").report()
    assert (outcome(report.comparisons[0]), report.votes) == ((1, 1, 0, 0), 3)
    (live,) = report.live.comparisons
    assert (outcome(live), live.winner, live.overall_win_rate_b) == ((20, 0, 20, 0), None, None)


def test_one_model_among_the_annotators_makes_it_model_labelled(votes):
    report = votes.add("aaa").report(models={"Person 1"})
    assert report.model_labelled
    assert report.comparisons[0].conclusion.startswith("Model-labelled.")
    assert "2 annotators and 1 model judge cast 3 votes" in report.methods


def test_side_and_length_bias(votes):
    long, short = "It is a long reply.", "no , no ."
    votes.add("aa at", first="a", replies=(long, short)).add("bb", "y", "x", first="b", replies=(long, short))
    (bias,) = votes.add("aa", first="b").add("aa").report().biases
    assert (bias.side.count, bias.side.total) == (5, 7)
    assert (bias.length.count, bias.length.total) == (1, 2)


def test_each_annotators_agreement_and_pace(votes):
    votes.add("aab tta a", first="a")
    votes.votes += [replace(vote, criterion="more") for vote in votes.votes]
    votes.votes = [replace(vote, seconds=1 + int(vote.item) ** 2) for vote in votes.votes]
    summaries = votes.report().annotators
    assert [(one.votes, one.agreement, one.tie_rate, one.first_rate, one.seconds) for one in summaries] == [
        (6, 0.5, 1 / 3, 1, 4),
        (4, 0.5, 0.5, 1, 3),
        (4, 0, 0, 0.5, 3),
    ]


def test_methods_say_which_systems_share_a_backbone(votes):
    systems = (
        StudySystem("x", "variant", "sabart", "d1", "built-in", Decoding("plain")),
        StudySystem("y", "control", "sabart", "d1", "built-in", Decoding("plain")),
        StudySystem("z", "variant", "no-kg", "d2", "built-in", Decoding("plain")),
        StudySystem("w", "file", digest="d1"),
    )
    methods = votes.add("aaa").add("aaa", "z", "w").report(planned(systems, seed=7)).methods
    assert "The systems x and y share one backbone (checkpoint d1)" in methods
    assert methods.count("share one backbone") == 1
    assert "Outside these queues, 6 votes came by import" in methods
    for fact in (
        "y is a control",
        "w was read from a file",
        "width 4",
        "a prompt file (seed 7)",
        "Which fits?",
    ):
        assert fact in methods


def test_ratings_and_their_intervals_agree_with_logistic_regression(votes):
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    random, rows = np.random.default_rng(1), []
    for conversation in range(200):
        taste = np.array([0.8, 0, -0.2, -0.6]) + random.normal(size=4)
        for a, b in [(0, 1), (2, 0), (1, 2), (3, 2)] * 2:
            sign = int(np.clip(np.round(taste[a] - taste[b] + random.logistic()), -1, 1))
            votes.add("bta"[sign + 1], f"s{a}", f"s{b}", conversation=str(conversation))
            rows.append([conversation, (sign + 1) / 2, *(np.eye(4)[a] - np.eye(4)[b])])
    data = np.array(rows)
    fit = GLM(data[:, 1], data[:, 3:], Binomial()).fit(cov_type="cluster", cov_kwds={"groups": data[:, 0]})
    to_points = (np.eye(4) - 1 / 4)[:, 1:] * 400 / np.log(10)
    errors = np.sqrt(np.diag(to_points @ fit.cov_params() @ to_points.T))

    (ranking,) = votes.report().rankings
    assert [one.system for one in ranking.ratings] == ["s0", "s1", "s2", "s3"]
    assert [one.rating for one in ranking.ratings] == pytest.approx(1000 + to_points @ fit.params, abs=1)
    assert [one.high - one.rating for one in ranking.ratings] == pytest.approx(1.96 * errors, rel=0.02)


def test_an_unbeaten_system_has_a_finite_rating_and_a_wide_interval(votes):
    best, *_ = votes.add("a " * 5, "x", "y").add("a b", "y", "z").report().rankings[0].ratings
    assert best.system == "x"
    assert best.low < 1000 < best.rating < 1400


def test_only_linked_systems_share_a_ranking(votes):
    for a, b in ("ab", "bc", "de", "fg", "hg"):
        votes.add("a", a, b, conversation="one")
    rankings = votes.report().rankings
    assert [sorted(one.system for one in ranking.ratings) for ranking in rankings] == [[*"abc"], [*"fgh"]]
    assert rankings[0].ratings[0].low is None
