"""Exports in a process of its own, so that the chat never pays for torch's memory.

Each line of stdout is a JSON list: the arguments of a `Progress` call, or a lone error message.
"""

import json
import os
import shutil
import sys
import threading
from pathlib import Path

from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.errors import SabartError
from sabart_chat.core.tokens import Tokens

LABEL = "Preparing the model for this computer (once)"


def _report(*message: object) -> None:
    print(json.dumps(message), flush=True)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent's end of the pipe closes
    os._exit(1)


def main(checkpoint_folder: Path, target: Path) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _report(LABEL, 0, None)
    from sabart_chat.model.export.exporter import export
    from sabart_chat.model.loading import load_model

    try:
        checkpoint = Checkpoint.open(checkpoint_folder)
        model = load_model(checkpoint, _report)
        target.mkdir()
        tokenizer = shutil.copyfile(checkpoint.backbone_file("tokenizer.json"), target / "tokenizer.json")
        export(model, Tokens(tokenizer, checkpoint.config.layout), target, _report, LABEL)
    except SabartError as error:
        _report(str(error))
    except OSError as error:
        _report(f"Cannot write the model to the cache ({error.strerror or error}). It needs 250 MB of disk.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
