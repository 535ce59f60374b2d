import itertools

import pytest

from sabart_chat.experiments.training import pace
from sabart_chat.experiments.training.job import Job
from sabart_chat.experiments.training.recipe import make_recipe
from sabart_chat.experiments.training.reporting import forecast
from sabart_chat.experiments.training.trainer import train


@pytest.mark.parametrize(
    ("seconds", "said"),
    [(20, "a minute or two"), (900, "15 minutes."), (36_000, "10 hours. Use a GPU"), (4e6, "46 days")],
)
def test_a_forecast_is_in_a_fitting_unit(seconds, said):
    assert said in forecast(seconds)


def test_size_and_length_are_told_before_any_long_work(bart, tmp_path, monkeypatch):
    data, lines = tmp_path / "data.tsv", []
    data.write_text("".join(f"My dog:{n}\tIt is:{n}\n" for n in "bcdfgjkpqvxz"), "utf-8")  # all one length
    minutes = itertools.count(step=60)
    monkeypatch.setattr(pace, "monotonic", minutes.__next__)

    def watch(label, done, total):
        if label == "Validating":
            raise KeyboardInterrupt

    job = Job(data, tmp_path / "run", make_recipe("paper", steps=600, batch_size=8), base=str(bart))
    with pytest.raises(KeyboardInterrupt):
        train(job, watch, lines.append)
    assert lines[0] == "11 training and 1 validation pairs. Steps: 600."
    assert "roughly 10 hours" in lines[1]  # a minute for each batch
