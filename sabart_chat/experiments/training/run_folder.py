"""The folder that a run writes to. A kill at any moment leaves it ready to resume."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct
from safetensors import SafetensorError, safe_open

from sabart_chat.core.checkpoint import CONFIG_FILE, Checkpoint
from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import replacing, write_text
from sabart_chat.experiments.training.record import FORMAT, Record

if TYPE_CHECKING:
    from torch import Tensor

RECORD_FILE = "training.json"
STATE_FILE = "resume.safetensors"
LOCK_FILE = ".training.lock"
_SCRATCH = (f".{RECORD_FILE}.*", f".{STATE_FILE}.*", ".best.*")


class State(Struct):
    """All that the rest of a run depends on. It is stored as safetensors and JSON, which run no code."""

    record: Record
    tensors: "dict[str, dict[str, Tensor]]" = {}
    """The weights, the stage's best weights and the optimiser's moments."""
    scaler: dict[str, int | float] = {}


class _Versioned(Struct):
    format: int


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def check(self) -> None:
        """Refuse a folder that holds anything but a run, or that cannot be written. This creates nothing."""
        path = self.path
        if path.exists() and not (path / RECORD_FILE).exists():
            own = {entry for pattern in (*_SCRATCH, LOCK_FILE) for entry in path.glob(pattern)}
            if path.is_file() or {*path.iterdir()} - own:
                raise SabartError(f"{path} exists and is not a training run. Give a new folder.")
        nearest = next(filter(Path.exists, (path, *path.absolute().parents)))
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise SabartError(f"Cannot write {path}: {error.strerror}. Give another folder.") from None

    @contextmanager
    def claimed(self, record: Record) -> Iterator[State]:
        """Hold the folder for this run, and give the state to go on from."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.path / LOCK_FILE, timeout=0):
                yield self._open(record)
        except Timeout:
            raise SabartError(f"Another run is training into {self.path}.") from None

    def save(self, state: State) -> None:
        from safetensors.torch import save_file

        flat = {
            f"{part}/{name}": value for part, named in state.tensors.items() for name, value in named.items()
        }
        facts = msgspec.json.encode((state.record, state.scaler)).decode()
        with self._writing(), replacing(self.path / STATE_FILE) as draft:
            save_file(flat, draft, {"state": facts})
        self._write(state.record)

    def publish(self, save: Callable[[Path], None]) -> None:
        """Replace the checkpoint. Its config goes first and comes back last, so no mixture ever loads."""
        with self._writing(), tempfile.TemporaryDirectory(prefix=".best.", dir=self.path) as scratch:
            whole = Path(scratch) / "checkpoint"
            with replacing(whole) as draft:
                draft.mkdir()
                save(draft)
            (self.path / CONFIG_FILE).unlink(missing_ok=True)
            for file in reversed(Checkpoint.open(whole).files):
                target = self.path / file.relative_to(whole)
                target.parent.mkdir(exist_ok=True)
                shutil.copymode(self.path / RECORD_FILE, file)  # safetensors lets only the owner read
                file.replace(target)

    def finish(self, record: Record) -> None:
        self._write(record)
        (self.path / STATE_FILE).unlink(missing_ok=True)

    def _open(self, record: Record) -> State:
        if not (self.path / RECORD_FILE).exists():
            self._write(record)
        earlier = read_record(self.path)
        if earlier.settings != record.settings:
            changed = _first_difference(earlier.settings, record.settings).replace("_", " ")
            raise SabartError(f"{self.path} holds a run with other settings ({changed}). Give a new folder.")
        for pattern in _SCRATCH:
            for abandoned in self.path.glob(pattern):
                shutil.rmtree(abandoned, ignore_errors=True)
        if earlier.finished:
            (self.path / STATE_FILE).unlink(missing_ok=True)
            return State(earlier)
        if (self.path / STATE_FILE).exists():
            return self._read_state()
        if earlier.losses:
            raise SabartError(f"{self.path} has lost its {STATE_FILE}. Train --from it into a new folder.")
        return State(record)

    def _read_state(self) -> State:
        path = self.path / STATE_FILE
        try:
            with safe_open(path, "pt") as file:
                facts = file.metadata()["state"]
                record, scaler = msgspec.json.decode(facts, type=tuple[Record, dict[str, int | float]])
                state = State(record, {}, scaler)
                for key in file.keys():  # noqa: SIM118
                    part, _, name = key.partition("/")
                    state.tensors.setdefault(part, {})[name] = file.get_tensor(key).clone()
        except (SafetensorError, msgspec.DecodeError, KeyError, TypeError):
            raise SabartError(f"{path} is damaged. Train --from {self.path} into a new folder.") from None
        return state

    def _write(self, record: Record) -> None:
        write_text(self.path / RECORD_FILE, msgspec.json.format(msgspec.json.encode(record)).decode() + "\n")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except SafetensorError as error:  # how safetensors reports a full disk
            raise SabartError(
                f"Cannot write to {self.path} ({error}). Make room, and run it again."
            ) from None


def read_record(folder: Path) -> Record:
    path = folder / RECORD_FILE
    try:
        if msgspec.json.decode(path.read_bytes(), type=_Versioned).format > FORMAT:
            raise SabartError(f"{folder} was written by a newer sabart-chat. Upgrade to open it.")
        return msgspec.json.decode(path.read_bytes(), type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise SabartError(f"{path} is damaged ({error}). Give a new folder.") from None


def _first_difference(earlier: Any, now: Any, name: str = "") -> str:
    """The name of the innermost setting that differs."""
    parts = []
    if isinstance(now, Struct):
        parts = [(getattr(earlier, field), getattr(now, field), field) for field in now.__struct_fields__]
    elif name == "stages":
        parts = [(old, new, name) for old, new in zip(earlier, now, strict=False)]
    return next((_first_difference(old, new, field) for old, new, field in parts if old != new), name)
