import os
import socket
import subprocess
import sys

import pytest
import torch
from accelerate.state import AcceleratorState
from msgspec.structs import replace

from sabart_chat.experiments.training.job import Job
from sabart_chat.experiments.training.recipe import make_recipe
from sabart_chat.experiments.training.run_folder import read_record
from sabart_chat.experiments.training.trainer import train
from tests.experiments.training.tiny import EXAMPLES, save_backbone, weights_of

ON_CPU = {"ACCELERATE_USE_CPU": "true", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """The job of a run in one process, in fp32 and without dropout, and its record."""
    base = save_backbone(tmp_path_factory.mktemp("base"), dropout=0.0)
    recipe = make_recipe(full=True, steps=12, batch_size=7)
    job = Job(EXAMPLES, tmp_path_factory.mktemp("alone"), recipe, base=str(base), precision="fp32")
    return job, train(job)


@pytest.fixture
def any_precision():
    """accelerate fixes the precision for the life of a process. This is how its own tests undo that."""
    AcceleratorState._reset_state(True)
    yield
    AcceleratorState._reset_state(True)


@pytest.mark.skipif(sys.platform == "win32", reason="torch's launcher needs libuv there")
def test_two_processes_in_several_passes_take_the_steps_of_one(alone, tmp_path):
    job, expected = alone
    arguments = ["train", str(EXAMPLES), "--base", job.base, "--out", str(tmp_path / "other")]
    arguments += ["--full", "--steps=12", "--batch-size=7", "--precision=fp32"]
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [sys.executable, "-m", "accelerate.commands.accelerate_cli", "launch", "--multi_gpu"]
    launch += ["--num_processes=2", "--main_process_ip=127.0.0.1", f"--main_process_port={port}"]
    launch += ["-m", "sabart_chat"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    result = subprocess.run(
        [*launch, *arguments, "--pass-tokens=100"],
        env=os.environ | ON_CPU | loopback,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("Validation perplexity") == 1
    record = read_record(tmp_path / "other")
    # The first stage alone: the second has a dropout of its own, which each process draws for itself.
    assert record.losses[:10] == pytest.approx(expected.losses[:10], abs=1e-4)
    assert record.validations[1].losses == pytest.approx(expected.validations[1].losses, abs=1e-4)
    assert record.best.losses == pytest.approx(expected.best.losses, abs=1e-2)


def test_bf16_follows_fp32_closely_and_saves_fp32(alone, any_precision, tmp_path):
    job, expected = alone
    losses = train(replace(job, out=tmp_path / "other", precision="bf16")).losses
    assert losses != expected.losses
    assert losses == pytest.approx(expected.losses, abs=0.02)
    assert {weight.dtype for weight in weights_of(tmp_path / "other").values()} == {torch.float32}
