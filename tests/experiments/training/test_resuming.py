import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from msgspec.structs import replace
from safetensors import SafetensorError

from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.errors import SabartError
from sabart_chat.experiments.training import loop
from sabart_chat.experiments.training.job import Job
from sabart_chat.experiments.training.recipe import make_recipe
from sabart_chat.experiments.training.run_folder import (
    LOCK_FILE,
    RECORD_FILE,
    STATE_FILE,
    RunFolder,
    read_record,
)
from sabart_chat.experiments.training.trainer import train
from tests.experiments.training.tiny import EXAMPLES, weights_of


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def finished(bart, tmp_path_factory):
    """Both stages, of 20 and 4 steps, without a break."""
    recipe = make_recipe(steps=24, batch_size=8, lora_rank=4)
    job = Job(EXAMPLES, tmp_path_factory.mktemp("run"), recipe, base=str(bart), validate_every=8)
    train(job)
    return job


@pytest.fixture
def job(finished, tmp_path):
    return replace(finished, out=tmp_path / "run")


def arguments_of(job):
    options = "--steps 24 --batch-size 8 --lora-rank 4 --validate-every 8"
    return ["train", job.data, "--out", job.out, "--base", job.base, *options.split()]


def assert_same_run(one, other):
    assert read_record(one) == read_record(other)
    torch.testing.assert_close(weights_of(one), weights_of(other), rtol=0, atol=0)
    assert {file.name for file in one.iterdir()} == {file.name for file in other.iterdir()}


def stop_at(step):
    def watch(label, done, total):
        if (label, done) == ("Training", step):
            raise Killed

    return watch


def test_a_killed_process_resumes_to_the_same_weights(run, finished, job):
    arguments = arguments_of(job)
    command = [sys.executable, "-m", "sabart_chat", *map(str, arguments)]
    threads = {**os.environ, "OMP_NUM_THREADS": str(torch.get_num_threads())}  # sums depend on their number
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=threads) as process:
        next(line for line in process.stderr if line.startswith("step 16/24"))  # it is about to save
        process.kill()
    assert not read_record(job.out).finished
    assert "before training" not in run(*arguments).stderr
    assert_same_run(job.out, finished.out)


def test_it_resumes_between_validations_and_within_each_stage(finished, job, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    for step in (3, 20, 22):
        with pytest.raises(Killed):
            train(job, stop_at(step))
        assert len(read_record(job.out).losses) == step
    train(job)
    assert_same_run(job.out, finished.out)


def test_ctrl_c_keeps_every_whole_step(run, finished, job, monkeypatch):
    backpropagate, count = loop.backpropagate, itertools.count(1)

    def interrupted(*arguments):
        loss = backpropagate(*arguments)
        if next(count) == 12:
            raise KeyboardInterrupt
        return loss

    monkeypatch.setattr(loop, "backpropagate", interrupted)
    assert "The same command goes on" in run(*arguments_of(job), fails=True).stderr
    assert "already taken: 11." in run(*arguments_of(job)).stderr
    assert_same_run(job.out, finished.out)


@pytest.mark.parametrize(("name", "nth"), [("heads.safetensors", 2), (STATE_FILE, 4), (RECORD_FILE, 6)])
def test_dying_in_a_write_loses_nothing_and_leaves_no_mixed_checkpoint(finished, job, monkeypatch, name, nth):
    rename, count = Path.replace, itertools.count(1)

    def dying(source, target):
        if target == job.out / name and next(count) == nth:
            raise Killed
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", dying)
    with pytest.raises(Killed):
        train(job)
    if name == "heads.safetensors":
        with pytest.raises(SabartError):
            Checkpoint.open(job.out)
    train(job)
    assert_same_run(job.out, finished.out)


def test_a_full_disk_keeps_the_last_state(finished, job, monkeypatch):
    with pytest.raises(Killed):
        train(job, stop_at(9))

    def full(tensors, path, metadata):
        Path(path).write_bytes(b"half")
        raise SafetensorError(os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(SabartError, match="No space left"):
        patch.setattr("safetensors.torch.save_file", full)
        train(job)
    train(job)
    assert_same_run(job.out, finished.out)


def test_a_finished_run_is_never_trained_over(finished, job):
    shutil.copytree(finished.out, job.out)
    assert train(job, stop_at(0)).finished
    with pytest.raises(SabartError, match=r"other settings \(batch size\)"):
        train(replace(job, recipe=make_recipe(steps=24, batch_size=4, lora_rank=4)))
    assert_same_run(job.out, finished.out)


def test_someone_elses_folder_or_file_is_left_alone(job):
    job.out.mkdir()
    (job.out / "thesis.tex").touch()
    for out in (job.out, job.out / "thesis.tex"):
        with pytest.raises(SabartError, match="is not a training run"):
            train(replace(job, out=out))
    assert [*job.out.iterdir()] == [job.out / "thesis.tex"]


def test_a_folder_that_cannot_be_written_is_refused_before_the_data_is_read(job, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SabartError, match="Cannot write"):
        train(replace(job, data=tmp_path / "absent", out=tmp_path / "file" / "deep" / "run"))


def test_two_runs_cannot_share_a_folder(job):
    with FileLock(job.out / LOCK_FILE), pytest.raises(SabartError, match="Another run"):
        train(job)


@pytest.mark.parametrize(
    ("change", "state", "message"),
    [
        ({"format": 2}, None, "newer"),
        ({"steps": "x"}, None, "damaged"),
        ({}, b"junk", "damaged"),
        ({}, None, "has lost"),
    ],
)
def test_a_newer_or_damaged_run_is_refused(finished, job, change, state, message):
    shutil.copytree(finished.out, job.out)
    record = json.loads((job.out / RECORD_FILE).read_bytes()) | {"finished": False} | change
    (job.out / RECORD_FILE).write_text(json.dumps(record), "utf-8")
    if state:
        (job.out / STATE_FILE).write_bytes(state)
    with pytest.raises(SabartError, match=message):
        train(job)
    torch.testing.assert_close(weights_of(job.out), weights_of(finished.out))


def test_a_record_that_is_not_utf_8_is_damaged(finished, tmp_path):
    text = (finished.out / RECORD_FILE).read_bytes()
    (tmp_path / RECORD_FILE).write_bytes(text.replace(b"no-kg", b"no\xffkg"))
    with pytest.raises(SabartError, match="damaged"):
        read_record(tmp_path)


def test_a_stored_run_of_format_1_opens(tmp_path):
    shutil.copytree(Path(__file__).with_name("run_format_1"), tmp_path / "run")
    with RunFolder(tmp_path / "run").claimed(read_record(tmp_path / "run")) as state:
        assert (len(state.record.losses), state.record.steps, state.record.settings.recipe.seed) == (2, 4, 42)
        assert {"weights", "best", "0"} <= set(state.tensors)
