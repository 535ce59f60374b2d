"""Keeps one export of each checkpoint in the cache."""

import json
import sys
from pathlib import Path

import sabart_chat.model
from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import build_once, digest
from sabart_chat.core.paths import cache_dir
from sabart_chat.core.progress import Progress


def exported(checkpoint: Checkpoint, weights: str, progress: Progress) -> Path:
    """The folder of the checkpoint's graphs, made now if the weights or the exporter are new."""
    return build_once(export_folder(weights), lambda draft: _export(checkpoint, draft, progress))


def export_folder(weights: str) -> Path:
    """Named after the digest of the weights, and after the source code that exports them."""
    package = Path(sabart_chat.model.__file__).parent
    sources = sorted([*package.rglob("*.py"), *package.rglob("*.txt")])
    return cache_dir() / "onnx" / f"{weights}-{digest(sources)[:8]}"


def _export(checkpoint: Checkpoint, target: Path, progress: Progress) -> None:
    import subprocess
    import tempfile

    # -P: a module in the working folder must not stand in for one of ours.
    command = [sys.executable, "-P", "-m", "sabart_chat.model.export", str(checkpoint.folder), str(target)]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log) as child,
    ):
        assert child.stdout is not None
        try:
            for line in child.stdout:
                match json.loads(line) if line.startswith(b'["') else None:
                    case [label, done, total]:
                        progress(label, done, total)
                    case [message]:
                        raise SabartError(message)
        except BaseException:
            child.kill()
            raise
        if child.wait():
            log.seek(0)
            last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            cause = last_words or "it was killed, perhaps for want of 2.5 GB of memory"
            raise SabartError(f"Preparing the model failed ({cause}). Try again, or use --backend torch.")
