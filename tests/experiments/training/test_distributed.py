import os
import socket
import subprocess
import sys

import pytest
import torch

from sabart_chat.experiments.training.run_folder import read_record
from tests.experiments.training.tiny import EXAMPLES, save_backbone, weights_of

ON_CPU = {"ACCELERATE_USE_CPU": "true", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}


@pytest.fixture
def alone(run, tmp_path):
    """The arguments of a run in one process, in fp32 and without dropout, and its record."""
    arguments = ["train", EXAMPLES, "--base", save_backbone(tmp_path / "base", dropout=0.0), "--full"]
    arguments += ["--steps", 12, "--batch-size", 7, "--precision", "fp32"]
    run(*arguments, "--out", tmp_path / "alone")
    return [*map(str, arguments), "--out", str(tmp_path / "other")], read_record(tmp_path / "alone")


@pytest.mark.skipif(sys.platform == "win32", reason="torch's launcher needs libuv there")
def test_two_processes_in_several_passes_take_the_steps_of_one(alone, tmp_path):
    arguments, expected = alone
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [
        sys.executable,
        "-m",
        "accelerate.commands.accelerate_cli",
        "launch",
        "--multi_gpu",
        "--num_processes=2",
    ]
    launch += ["--main_process_ip=127.0.0.1", f"--main_process_port={port}", "-m", "sabart_chat"]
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


def test_bf16_follows_fp32_closely_and_saves_fp32(alone, tmp_path):
    arguments, expected = alone
    # A process of its own, as accelerate fixes the precision for the life of one.
    command = [sys.executable, "-m", "sabart_chat", *arguments, "--precision=bf16"]
    subprocess.run(command, env=os.environ | ON_CPU, check=True, capture_output=True)
    losses = read_record(tmp_path / "other").losses
    assert losses != expected.losses
    assert losses == pytest.approx(expected.losses, abs=0.02)
    assert {weight.dtype for weight in weights_of(tmp_path / "other").values()} == {torch.float32}
