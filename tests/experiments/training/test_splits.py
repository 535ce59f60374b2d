import json

import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.experiments.training.splits import split
from tests.experiments.training.tiny import EXAMPLES, prepared


@pytest.fixture
def tables(bart, tmp_path):
    def of(text):
        (tmp_path / "data").write_text(text, "utf-8")
        return prepared(tmp_path / "data", bart)

    return of


def test_no_conversation_is_on_both_sides_even_when_it_is_saved_as_pairs(run, tables):
    whole = tables(EXAMPLES.read_text("utf-8"))
    training, validation = (whole.pairs["conversation"][side.pairs] for side in split(whole))
    assert (len(training), len(validation)) == (183, 9)
    assert set(training).isdisjoint(validation)
    _, from_pairs = split(tables(run("data", "pairs", EXAMPLES).stdout))
    assert whole.pairs["conversation"][from_pairs.pairs].tolist() == validation.tolist()


@pytest.mark.parametrize("sizes", [(2, 200), (200, 2)])
def test_the_one_long_conversation_is_trained_on(tables, sizes):
    records = (json.dumps({"turns": [f"{size} {turn}" for turn in range(size + 1)]}) for size in sizes)
    assert [len(side.pairs) for side in split(tables("\n".join(records)))] == [200, 2]


def test_a_pair_that_is_trained_on_does_not_validate(tables):
    data = tables("Tea?\tYes.\nMilk?\tNo.\n")
    _, validation = split(data, tables("Milk?\tYes.\nTea?\tYes.\nSugar?\tTwo.\n"))
    assert validation.pairs.tolist() == [0, 2]
    with pytest.raises(SabartError, match="also a training pair"):
        split(tables("Tea?\tYes.\nMilk?\tNo.\n" * 2))
