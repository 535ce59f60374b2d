"""One checkpoint, loaded on the backend that suits it."""

import shutil
from functools import cached_property
from pathlib import Path

from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress
from sabart_chat.core.tokens import Tokens
from sabart_chat.decoding.backend import Backend
from sabart_chat.decoding.onnx_cache import export_folder, exported

BACKENDS = ("auto", "onnx", "torch")


def choose_backend(requested: str, family: str) -> str:
    if requested == "onnx" and family != "bart":
        raise SabartError(f"The onnx backend runs BART only, not {family}. Use --backend torch.")
    if requested != "auto":
        return requested
    return "onnx" if family == "bart" and not _has_gpu() else "torch"


def _has_gpu() -> bool:
    if not shutil.which("nvidia-smi"):  # it comes with the driver, and asking torch takes seconds
        return False
    import torch

    return torch.cuda.is_available()


class Runtime:
    """Each part loads when it is first needed."""

    def __init__(self, folder: Path, backend: str, progress: Progress) -> None:
        self.checkpoint = Checkpoint.open(folder)
        self._requested, self._progress = backend, progress

    @cached_property
    def digest(self) -> str:
        return self.checkpoint.digest()

    @cached_property
    def tokens(self) -> Tokens:
        # The export's copy comes first, since finding the hub's means importing its client.
        file = export_folder(self.digest) / "tokenizer.json"
        if not file.exists():
            file = self.checkpoint.backbone_file("tokenizer.json", self._progress)
        return Tokens(file, self.checkpoint.config.layout)

    @cached_property
    def backend(self) -> Backend:
        if choose_backend(self._requested, self.checkpoint.config.backbone.family) == "onnx":
            from sabart_chat.decoding.onnx_backend import OnnxBackend

            return OnnxBackend(exported(self.checkpoint, self.digest, self._progress))
        self._progress("Loading the model", 0, None)
        from sabart_chat.decoding.torch_backend import TorchBackend
        from sabart_chat.model.loading import load_model

        backend = TorchBackend(load_model(self.checkpoint, self._progress))
        self._progress("Loading the model", 1, 1)
        return backend
