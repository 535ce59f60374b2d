"""A checkpoint is a folder: a backbone, the graph heads, and `checkpoint.json`, which describes them.

File names are fixed and weights are safetensors, so someone else's checkpoint can neither point
outside its folder nor run code.
"""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import digest, write_text
from sabart_chat.core.hub import HUB_ID, fetch
from sabart_chat.core.progress import Progress, silent

FORMAT = 1
CONFIG_FILE = "checkpoint.json"
HEADS_FILE = "heads.safetensors"
ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")
BACKBONE_FOLDER = "backbone"
BACKBONE_FILES = ("config.json", "tokenizer.json", "model.safetensors")

TokenId = Annotated[int, Meta(ge=0)]
Limit = Annotated[int, Meta(ge=1, le=1024)]


class Layout(Struct, frozen=True):
    """The special tokens and limits that the weights were trained with."""

    source_prefix: tuple[TokenId, ...]
    decoder_prefix: Annotated[tuple[TokenId, ...], Meta(min_length=1)]
    end: TokenId
    """Closes each turn and each reply."""
    pad: TokenId
    max_turns: Limit
    max_turn_tokens: Limit
    max_source_tokens: Limit


class Backbone(Struct, frozen=True):
    family: str
    """The `model_type` of its transformers config, such as "bart" or "t5"."""
    base: Annotated[str, Meta(pattern=f"^{HUB_ID}$")] | None
    """The hub id that the LoRA applies to. None when `backbone/` holds the weights."""
    revision: Annotated[str, Meta(pattern=r"^\w[\w.-]*$")] | None
    weights: Literal["lora", "full"]
    """Whether an adapter is applied on top."""


class CheckpointConfig(Struct, frozen=True):
    format: int
    backbone: Backbone
    variants: tuple[str, ...]
    layout: Layout

    def save(self, folder: Path) -> None:
        write_text(folder / CONFIG_FILE, msgspec.json.format(msgspec.json.encode(self)).decode() + "\n")


class _Versioned(Struct):
    format: int


class Checkpoint(Struct, frozen=True):
    folder: Path
    config: CheckpointConfig

    @classmethod
    def open(cls, folder: Path) -> "Checkpoint":
        try:
            text = (folder / CONFIG_FILE).read_text(encoding="utf-8-sig")
            if msgspec.json.decode(text, type=_Versioned).format > FORMAT:
                raise SabartError(f"{folder} was written by a newer sabart-chat. Upgrade to open it.")
            checkpoint = cls(folder, msgspec.json.decode(text, type=CheckpointConfig))
        except OSError:
            raise SabartError(f"{folder} is not a checkpoint: it has no readable {CONFIG_FILE}.") from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise checkpoint_damaged(folder, f"{CONFIG_FILE}: {error}") from None
        if missing := [file.name for file in checkpoint.files if not file.is_file()]:
            raise checkpoint_damaged(folder, f"{missing[0]} is missing")
        return checkpoint

    @property
    def files(self) -> list[Path]:
        names = [CONFIG_FILE, HEADS_FILE]
        if self.config.backbone.weights == "lora":
            names += ADAPTER_FILES
        if self.config.backbone.base is None:
            names += [f"{BACKBONE_FOLDER}/{name}" for name in BACKBONE_FILES]
        return [self.folder / name for name in names]

    def backbone_file(self, name: str, progress: Progress = silent) -> Path:
        """One of `BACKBONE_FILES`, downloaded if need be. They all lie in one folder."""
        backbone = self.config.backbone
        if backbone.base is None:
            return self.folder / BACKBONE_FOLDER / name
        return fetch(backbone.base, name, backbone.revision, progress)

    def digest(self) -> str:
        return digest(self.files)[:12]


def checkpoint_damaged(folder: Path, cause: object) -> SabartError:
    reason = " ".join(str(cause).split())[:200].rstrip(".")
    return SabartError(f"The checkpoint in {folder} is damaged ({reason}). Copy or train it again.")
