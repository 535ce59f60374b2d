"""What the torch backend does about a GPU, as far as a CPU can show it."""

import pytest
import torch

from sabart_chat.decoding.torch_backend import TorchBackend
from sabart_chat.engine.runtime import choose_backend


@pytest.mark.parametrize(
    ("driver", "usable", "chosen"), [(True, True, "torch"), (True, False, "onnx"), (False, False, "onnx")]
)
def test_auto_is_torch_only_with_a_gpu_that_torch_can_use(monkeypatch, driver, usable, chosen):
    monkeypatch.setattr("shutil.which", lambda name: name if driver else None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: usable)
    assert choose_backend("auto", "bart") == chosen


def test_a_full_gpu_is_one_line_with_a_way_out(run, monkeypatch):
    def fill(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 148.00 MiB.")

    monkeypatch.setattr("sabart_chat.model.loading.load_model", lambda *arguments: None)
    monkeypatch.setattr(TorchBackend, "__init__", fill)
    result = run("reply", "Hi.", "--backend", "torch", "--no-guard", fails=True)
    assert "out of memory. Free some of it, or set CUDA_VISIBLE_DEVICES=-1" in result.stderr
