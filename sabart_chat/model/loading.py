"""Loads weights that may be someone else's, so that they cannot run code.

Weights are safetensors. Configs are the other danger: transformers and peft let them name modules to
import, kernels to download and further files to read.
"""

import json
import re
import warnings
from pathlib import Path
from typing import Any, Literal

import msgspec
import torch
from msgspec import Struct
from safetensors import SafetensorError
from safetensors.torch import load_file

from sabart_chat.core.checkpoint import (
    ADAPTER_FILES,
    BACKBONE_FILES,
    HEADS_FILE,
    Checkpoint,
    checkpoint_damaged,
)
from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress, silent
from sabart_chat.model.sabart import Sabart

_NAMES_CODE_OR_FILES = re.compile(
    r'"(auto_map|quantization_config|\w*_weights|configuration_files|\w+_implementation\w*)": ["{\[]'
)


class _Lora(Struct):
    """All that is read of an adapter's config."""

    peft_type: Literal["LORA"]
    r: int
    lora_alpha: float
    target_modules: list[str] | str
    lora_dropout: float = 0.0
    use_rslora: bool = False
    use_dora: bool = False
    rank_pattern: dict[str, int] = {}
    alpha_pattern: dict[str, float] = {}


def load_model(checkpoint: Checkpoint, progress: Progress = silent) -> Sabart:
    """The checkpoint in fp32, ready for inference, with its LoRA merged into the backbone."""
    files = [checkpoint.backbone_file(name, progress) for name in BACKBONE_FILES]
    try:
        backbone = load_backbone(files[0].parent, attn_implementation="eager")  # SDPA hides its weights
        if checkpoint.config.backbone.weights == "lora":
            backbone = merge_adapter(load_adapter(backbone, checkpoint.folder))
        model = Sabart(backbone, checkpoint.config.variants)
        model.heads.load_state_dict(load_file(checkpoint.folder / HEADS_FILE))
    except (SafetensorError, OSError, RuntimeError, ValueError, KeyError, TypeError) as error:
        raise checkpoint_damaged(checkpoint.folder, error) from None
    return model.eval().requires_grad_(False)


def load_backbone(folder: Path, **options: Any) -> Any:
    from transformers import AutoModelForSeq2SeqLM
    from transformers.utils import logging

    config = json.dumps(json.loads((folder / BACKBONE_FILES[0]).read_bytes()))  # undoes escapes in its keys
    if found := _NAMES_CODE_OR_FILES.search(config):
        raise SabartError(
            f"{folder} is not loaded: {found[1]} in its config could run code. Remove that setting."
        )
    if (folder / ADAPTER_FILES[0]).exists():  # transformers would follow it
        raise SabartError(f"{folder} is not loaded: it holds an adapter, not only a model.")
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    # By default, transformers downloads and runs the hub's kernels for whichever device the model is on.
    no_outside_code = {"use_safetensors": True, "trust_remote_code": False, "use_kernels": False}
    return AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32, **no_outside_code, **options)


def load_adapter(backbone: Any, folder: Path, trainable: bool = False) -> Any:
    from peft import LoraConfig, PeftModel

    lora = msgspec.json.decode((folder / ADAPTER_FILES[0]).read_bytes(), type=_Lora)
    config = LoraConfig(task_type="SEQ_2_SEQ_LM", **msgspec.structs.asdict(lora))
    # peft only warns of weights that the file lacks, and would leave them random.
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Found missing adapter keys")
        try:
            return PeftModel.from_pretrained(backbone, folder, config=config, is_trainable=trainable)
        except UserWarning:
            raise checkpoint_damaged(folder, f"{ADAPTER_FILES[1]} lacks weights") from None


def merge_adapter(adapted: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of Flan-T5's untied embeddings
        return adapted.merge_and_unload()
