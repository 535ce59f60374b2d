"""The model in training: which of its weights learn, and how they become a checkpoint."""

import re
import shutil
from pathlib import Path
from typing import Any

import msgspec
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from sabart_chat.core.checkpoint import (
    ADAPTER_FILES,
    BACKBONE_FILES,
    BACKBONE_FOLDER,
    FORMAT,
    HEADS_FILE,
    Backbone,
    CheckpointConfig,
    Layout,
)
from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress
from sabart_chat.core.variants import VARIANTS
from sabart_chat.experiments.training.origin import TOKENIZER, Origin
from sabart_chat.experiments.training.recipe import Recipe, Stage
from sabart_chat.model.heads import Slots
from sabart_chat.model.loading import load_adapter, load_backbone, merge_adapter
from sabart_chat.model.sabart import Sabart

_CROSS_ATTENTION = re.compile(r"encoder_attn|EncDecAttention|cross_?att")


class Learner:
    def __init__(self, origin: Origin, recipe: Recipe, layout: Layout, progress: Progress) -> None:
        self.origin, self.recipe, self.layout = origin, recipe, layout
        origin.files(progress)
        progress("Loading the model", 0, None)
        torch.manual_seed(recipe.seed)
        try:
            backbone, self._adapted = self._backbone()
            self.model = Sabart(backbone, recipe.variants)
            self._new_heads = self._load_heads()
        except (SafetensorError, OSError, RuntimeError, ValueError, KeyError, TypeError) as error:
            source = origin.checkpoint.folder if origin.checkpoint else origin.folder
            raise SabartError(f"Cannot load {source}: {' '.join(str(error).split())[:200]}") from None
        self._weights = {name: each for name, each in self.model.named_parameters() if each.requires_grad}

    def parameter_groups(self, stage: Stage) -> list[dict[str, Any]]:
        """Freeze what this stage leaves alone, and give the rest its learning rate."""
        heads: list[nn.Parameter] = []
        backbone: list[nn.Parameter] = []
        for name, weight in self._weights.items():
            in_head = name.startswith("heads.")
            weight.requires_grad_(in_head or stage.whole_backbone or bool(_CROSS_ATTENTION.search(name)))
            if weight.requires_grad:
                (heads if in_head else backbone).append(weight)
        return [{"params": backbone, "lr": stage.rate}, {"params": heads, "lr": stage.head_rate}]

    def unread_slots(self) -> list[Slots]:
        """Those of the paper's heads that no checkpoint has yet taught the decoder to read."""
        heads = (self.model.heads[name] for name in self._new_heads if not VARIANTS[name].focus)
        return [module for head in heads for module in head.children() if isinstance(module, Slots)]

    def weights(self) -> dict[str, Tensor]:
        """A copy of all that any stage changes."""
        return {name: weight.detach().to("cpu", copy=True) for name, weight in self._weights.items()}

    @torch.no_grad()
    def restore(self, weights: dict[str, Tensor]) -> None:
        for name, weight in self._weights.items():
            weight.copy_(weights[name])

    def save(self, folder: Path) -> None:
        """Write a checkpoint into an empty folder."""
        origin, own = self.origin, folder / BACKBONE_FOLDER
        save_file(self.model.heads.state_dict(), folder / HEADS_FILE)
        if self._adapted is None:
            backbone = Backbone(origin.backbone.family, None, None, "full")
            self.model.backbone.save_pretrained(own)
            shutil.copyfile(origin.folder / TOKENIZER, own / TOKENIZER)
        else:
            backbone = msgspec.structs.replace(origin.backbone, weights="lora")
            config = self._adapted.peft_config["default"]
            config.base_model_name_or_path, config.revision = backbone.base, backbone.revision
            config.save_pretrained(folder)
            adapter = get_peft_model_state_dict(self._adapted, save_embedding_layers=False)
            save_file(adapter, folder / ADAPTER_FILES[1])
            if backbone.base is None:
                own.mkdir()
                for name in BACKBONE_FILES:
                    shutil.copyfile(origin.folder / name, own / name)
        CheckpointConfig(FORMAT, backbone, self.recipe.variants, self.layout).save(folder)

    def _backbone(self) -> tuple[Any, Any]:
        """The backbone with any LoRA inside it, and peft's handle on that LoRA."""
        backbone, checkpoint, rank = (
            load_backbone(self.origin.folder),
            self.origin.checkpoint,
            self.recipe.lora_rank,
        )
        if checkpoint and checkpoint.config.backbone.weights == "lora":
            adapted = load_adapter(backbone, checkpoint.folder, trainable=True)
            if rank is None:
                return merge_adapter(adapted).requires_grad_(True), None
        elif rank is None:
            return backbone, None
        else:
            config = LoraConfig(
                task_type="SEQ_2_SEQ_LM", r=rank, lora_alpha=rank, target_modules="all-linear"
            )
            adapted = get_peft_model(backbone, config)
        return adapted.get_base_model(), adapted

    def _load_heads(self) -> list[str]:
        """Take the heads that the checkpoint has, and name the others."""
        checkpoint, heads = self.origin.checkpoint, self.model.heads
        known = checkpoint.config.variants if checkpoint else ()
        if checkpoint:
            saved = load_file(checkpoint.folder / HEADS_FILE)
            heads.load_state_dict(
                {
                    key: saved[key] if key.partition(".")[0] in known else new
                    for key, new in heads.state_dict().items()
                }
            )
        return [name for name in heads if name not in known]
