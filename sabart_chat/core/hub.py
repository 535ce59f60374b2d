"""The only use of the network: fetching a pretrained model's files, once."""

import io
import threading
from pathlib import Path
from typing import Any

from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress, silent

HUB_ID = r"\w[\w.-]*(/\w[\w.-]*)?"


def fetch(model: str, name: str, revision: str | None, progress: Progress = silent) -> Path:
    """A file of a hub model, from the Hugging Face cache if it is there."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, name, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    label = f"Downloading {model}"
    progress(label, 0, None)
    try:
        return Path(hf_hub_download(model, name, revision=revision, tqdm_class=_bar_for(progress, label)))
    except Exception as error:  # the hub client's failures share no base class
        full = isinstance(error, OSError) and error.strerror
        cause = full or type(error).__name__
        raise SabartError(
            f"Cannot download {name} of {model} ({cause}). The first start needs a network connection "
            "and 1 GB of disk; check both and start again."
        ) from None


def _bar_for(progress: Progress, label: str) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(
                total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO()
            )

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            progress(label, int(self.n), self.total and int(self.total))

    # tqdm's own lock spawns a process, which fails while Textual holds stderr.
    Bar.set_lock(threading.RLock())
    return Bar
