"""Where training starts: a pretrained model, or a checkpoint. Finding it loads no weights."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct
from tokenizers import Tokenizer

from sabart_chat.core.checkpoint import BACKBONE_FILES, Backbone, Checkpoint, Layout
from sabart_chat.core.errors import SabartError
from sabart_chat.core.hub import HUB_ID, fetch
from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.progress import Progress, silent
from sabart_chat.core.tokens import Tokens

CONFIG, TOKENIZER, _ = BACKBONE_FILES
MAX_POSITIONS = 1024


class _ModelConfig(Struct):
    """The part of a transformers config that an encoder-decoder must have."""

    model_type: str
    decoder_start_token_id: int
    eos_token_id: int
    pad_token_id: int
    max_position_embeddings: int = MAX_POSITIONS


class Origin(Struct, frozen=True):
    folder: Path
    """Where the backbone's files lie."""
    backbone: Backbone
    layout: Layout
    """Its limits are the most that the backbone can read."""
    checkpoint: Checkpoint | None = None

    @classmethod
    def of_base(cls, name: str | None = None, progress: Progress = silent) -> "Origin":
        """A folder or a hub id. None is the model under the shipped checkpoint."""
        shipped = Checkpoint.open(shipped_checkpoint()).config.backbone
        name = name or shipped.base or ""
        if (folder := Path(name).expanduser()).is_dir():
            if missing := [file for file in BACKBONE_FILES if not (folder / file).is_file()]:
                raise SabartError(f"{folder} is not a saved model: it has no {missing[0]}.")
            return cls._read(folder, None, None)
        if not re.fullmatch(HUB_ID, name):
            raise SabartError(f"{name} is neither a folder nor the id of a model on the hub.")
        folder = fetch(name, CONFIG, shipped.revision if name == shipped.base else None, progress).parent
        _read_config(folder)  # refuse the wrong kind of model before fetching more of it
        fetch(name, TOKENIZER, folder.name, progress)  # the cache names a folder by its commit
        return cls._read(folder, name, folder.name)

    @classmethod
    def of_checkpoint(cls, checkpoint: Checkpoint, progress: Progress = silent) -> "Origin":
        folder, _ = (checkpoint.backbone_file(name, progress).parent for name in (CONFIG, TOKENIZER))
        limit = min(_read_config(folder).max_position_embeddings, MAX_POSITIONS)
        layout = msgspec.structs.replace(checkpoint.config.layout, max_source_tokens=limit)
        return cls(folder, checkpoint.config.backbone, layout, checkpoint)

    @classmethod
    def _read(cls, folder: Path, base: str | None, revision: str | None) -> "Origin":
        config = _read_config(folder)
        try:
            sample = Tokenizer.from_file(str(folder / TOKENIZER)).encode("a")
        except Exception as error:  # tokenizers raises the base class
            raise SabartError(f"{folder / TOKENIZER} is damaged ({error}).") from None
        # A reply starts as a source does, as in pretraining: with <s> in BART, with nothing in T5.
        prefix = tuple(sample.ids[: sample.special_tokens_mask.index(0)])
        limit = min(config.max_position_embeddings, MAX_POSITIONS)
        decoder_prefix = (config.decoder_start_token_id, *prefix)
        layout = Layout(prefix, decoder_prefix, config.eos_token_id, config.pad_token_id, 1, limit, limit)
        return cls(folder, Backbone(config.model_type, base, revision, "full"), layout)

    def tokens(self) -> Tokens:
        return Tokens(self.folder / TOKENIZER, self.layout)

    def files(self, progress: Progress = silent) -> list[Path]:
        """The backbone's files, downloaded if need be."""
        base, revision = self.backbone.base, self.backbone.revision
        return [
            fetch(base, name, revision, progress) if base else self.folder / name for name in BACKBONE_FILES
        ]


def _read_config(folder: Path) -> _ModelConfig:
    try:
        return msgspec.json.decode((folder / CONFIG).read_bytes(), type=_ModelConfig)
    except msgspec.DecodeError as error:
        raise SabartError(f"{folder / CONFIG} does not describe an encoder-decoder: {error}.") from None
