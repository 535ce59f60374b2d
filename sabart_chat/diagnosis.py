"""Looks over an installation: where its files are, what it runs on, and what is wrong."""

import os
import platform
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import metadata
from pathlib import Path

from msgspec import Struct

from sabart_chat.core.checkpoint import Checkpoint, checkpoint_damaged
from sabart_chat.core.database import damaged, explaining_errors
from sabart_chat.core.errors import EXTRAS, SabartError, require_extra
from sabart_chat.core.paths import cache_dir, data_dir, shipped_checkpoint
from sabart_chat.decoding.onnx_cache import export_folder
from sabart_chat.engine.runtime import choose_backend
from sabart_chat.history.store import History
from sabart_chat.knowledge import catalog
from sabart_chat.studies.store import Study, study_names

PACKAGES = ("sabart-chat", "textual", "onnxruntime", "torch", "transformers")
FIRST_START_BYTES = 1 << 30


class Finding(Struct, frozen=True):
    subject: str
    detail: str
    problem: bool = False


def diagnose() -> Iterator[Finding]:
    checks: dict[str, Callable[[], str]] = {
        "versions": _versions,
        "data": lambda: _folder(data_dir()),
        "cache": lambda: _folder(cache_dir()),
        "checkpoint": _checkpoint,
        "backend": _backend,
        "knowledge": lambda: (
            f"{catalog.existing(catalog.in_use())} is in use, of {', '.join(catalog.names())}"
        ),
        "sessions": lambda: f"{len(History().sessions()):,}",
        "studies": lambda: f"{len([Study.open(name) for name in study_names()]):,}",
        "databases": _databases,
        "extras": lambda: "; ".join(map(_extra, EXTRAS)),
    }
    for subject, check in checks.items():
        try:
            yield Finding(subject, check())
        except (SabartError, OSError) as error:
            yield Finding(subject, str(error), problem=True)


def _versions() -> str:
    packages = [f"{name} {metadata.version(name)}" for name in PACKAGES]
    system = f"{platform.system()} {platform.machine()}"
    return ", ".join(
        [*packages, f"Python {platform.python_version()}", f"SQLite {sqlite3.sqlite_version}", system]
    )


def _folder(folder: Path) -> str:
    nearest = _nearest_existing(folder)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SabartError(f"Cannot write in {folder}. Make it writable, or set SABART_CHAT_HOME or _CACHE.")
    used = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    return f"{folder} ({used / 1e6:,.0f} MB used, {shutil.disk_usage(nearest).free / 1e9:,.1f} GB free)"


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


def _checkpoint() -> str:
    from safetensors import SafetensorError, safe_open

    checkpoint = Checkpoint.open(shipped_checkpoint())
    try:
        for file in checkpoint.files:
            if file.suffix == ".safetensors":
                safe_open(file, "numpy")
    except SafetensorError as error:
        raise checkpoint_damaged(checkpoint.folder, error) from None
    return f"{checkpoint.folder} ({checkpoint.digest()}, on {checkpoint.config.backbone.base})"


def _backend() -> str:
    checkpoint = Checkpoint.open(shipped_checkpoint())
    if choose_backend("auto", checkpoint.config.backbone.family) == "torch":
        return "torch, on the GPU"
    folder = export_folder(checkpoint.digest())
    if folder.exists():
        from sabart_chat.decoding.onnx_backend import OnnxBackend

        OnnxBackend(folder)
        return "onnx, on the CPU; the model is prepared"
    if shutil.disk_usage(_nearest_existing(folder)).free < FIRST_START_BYTES:
        raise SabartError("The first start needs 1 GB of disk. Free some space.")
    return "onnx, on the CPU; the next start prepares the model"


def _databases() -> str:
    files = [file for file in data_dir().rglob("*") if file.suffix in (".db", ".sqlite")]
    for file in files:
        with explaining_errors(file), closing(sqlite3.connect(file)) as connection:
            if connection.execute("PRAGMA integrity_check").fetchone() != ("ok",):
                raise damaged(file)
    return f"{len(files)} checked, all whole"


def _extra(name: str) -> str:
    try:
        require_extra(name)
    except SabartError:
        return f"{name} is not installed"
    return f"{name} is installed"
