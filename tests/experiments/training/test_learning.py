"""`sabart-chat train`, and then the checkpoint in use."""

import json

import pytest
import torch

from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.variants import VARIANTS
from tests.experiments.training.tiny import EXAMPLES, weights_of, write_colour_task


def test_each_graph_variant_learns_what_only_the_graph_says_and_no_kg_cannot(run, bart, tmp_path):
    unseen, out = write_colour_task(tmp_path), tmp_path / "run"
    run("kb", "import", tmp_path / "colours.tsv", "--name", "colours")
    recipe = (
        "--preset paper --variant all --steps 300 --batch-size 30 --learning-rate 5e-3 --validate-every 100"
    )
    run("train", tmp_path / "task.tsv", "--kb", "colours", "--base", bart, "--out", out, *recipe.split())
    posts = tmp_path / "posts.txt"
    posts.write_text("".join(f"Describe the {thing}.\n" for thing in unseen), "utf-8")
    options = "--kb colours --backend torch --decoding greedy --min-tokens 0 --json"
    result = run("reply", "--input", posts, "--variant", f"{out}:all", *options.split())
    replies = [json.loads(line)["reply"] for line in result.stdout.splitlines()]
    for place, variant in enumerate(VARIANTS):
        own = replies[place :: len(VARIANTS)]
        right = sum(reply == f"It is {colour}." for reply, colour in zip(own, unseen.values(), strict=True))
        assert right / len(unseen) < 0.4 if variant == "no-kg" else right / len(unseen) > 0.9, (variant, own)


def test_a_checkpoint_is_a_starting_point_in_either_form(run, t5, tmp_path):
    def train(name, *options):
        quick = "--steps", 2, "--batch-size", 8, "--json"
        return json.loads(run("train", EXAMPLES, "--out", tmp_path / name, *quick, *options).stdout)

    def kept(record):
        return record["validations"][-1]["losses"]["sabart"]

    first = train("lora", "--base", t5, "--variant", "sabart", "--lora-rank", 4)
    more = train("more", "--from", tmp_path / "lora", "--variant", "sabart")
    full = train("full", "--from", tmp_path / "more", "--full")
    again = train("again", "--from", tmp_path / "full", "--variant", "sabart")
    for earlier, later in ((first, more), (more, full), (full, again)):
        assert later["validations"][0]["losses"]["sabart"] == pytest.approx(kept(earlier), abs=1e-4)
    assert more["settings"]["recipe"]["lora_rank"] == 4
    assert more["ridge_r_squared"] is None  # its head is already trained
    assert Checkpoint.open(tmp_path / "full").config.backbone.weights == "full"
    assert str(tmp_path) not in (tmp_path / "again" / "adapter_config.json").read_text("utf-8")


def test_the_best_weights_are_kept_when_later_ones_overfit(run, bart, tmp_path):
    (tmp_path / "data.tsv").write_text("My dog.\tDoes it bark?\nMy cat.\tIs it asleep?\n", "utf-8")
    common = (
        tmp_path / "data.tsv",
        "--preset",
        "paper",
        "--base",
        bart,
        "--learning-rate",
        0.02,
        "--variant",
        "no-kg",
    )
    common += "--valid", EXAMPLES, "--validate-every", 4
    result = run("train", *common, "--out", tmp_path / "long", "--steps", 12)
    assert "kept (step 4)" in result.stdout and "Loss on a token" in result.stdout
    run("train", *common, "--out", tmp_path / "short", "--steps", 4)
    torch.testing.assert_close(weights_of(tmp_path / "long"), weights_of(tmp_path / "short"), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("a dog\tb\n", [], "one conversation"),
        ("hi\tb\nhm\td\n", [], "no graph to learn from"),
        ("a dog\twww.b.org\na cat\twww.d.org\n", [], "profanity or a link"),
        ("a dog\tb\na cat\td\n", ["--from", "shipped"], "not both"),
        ("a dog\tb\na cat\td\n", ["--base", "./absent"], "neither a folder nor"),
    ],
)
def test_a_hopeless_job_is_refused_before_its_folder_is_made(run, bart, tmp_path, data, options, message):
    (tmp_path / "data.tsv").write_text(data, "utf-8")
    result = run(
        "train", tmp_path / "data.tsv", "--base", bart, "--out", tmp_path / "run", *options, fails=True
    )
    assert message in result.stderr
    assert not (tmp_path / "run").exists()


def test_a_diverging_run_says_so(run, bart, tmp_path):
    options = "--steps", 9, "--batch-size", 4, "--learning-rate", 1e30
    assert (
        "finite"
        in run("train", EXAMPLES, "--base", bart, "--out", tmp_path / "run", *options, fails=True).stderr
    )


def test_training_never_looks_for_kernels_on_the_hub(run, bart, tmp_path, monkeypatch):
    searches = []  # on a CPU a search finds nothing, and on a GPU it downloads code
    monkeypatch.setattr("transformers.modeling_utils.kernelize", lambda *_, **how: searches.append(how))
    run("train", EXAMPLES, "--base", bart, "--out", tmp_path / "run", "--steps", 2, "--batch-size", 8)
    assert not searches
