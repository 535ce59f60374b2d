"""SaBART whole: any encoder-decoder from transformers, with graph heads that extend its memory."""

import warnings
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from sabart_chat.core.checkpoint import BACKBONE_FILES, HEADS_FILE, Checkpoint, checkpoint_damaged
from sabart_chat.core.progress import Progress, silent
from sabart_chat.model.heads import make_heads, word_vectors


class Sabart(nn.Module):
    """The decoder's memory is [graph slots; focus; text] (Eq. 23), and Eq. 20-22 are the backbone's own."""

    def __init__(self, backbone: Any, variants: tuple[str, ...]) -> None:
        super().__init__()
        self.backbone = backbone
        self.heads = make_heads(variants, backbone.config.hidden_size)

    def encode(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Eq. 10: [B, L] -> [B, L, E]. The first state is H^CLS."""
        states: Tensor = self.backbone.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state
        return states

    def embed_words(self, pieces: Tensor, mask: Tensor) -> Tensor:
        """Eq. 3: each word's pieces [U, P] -> [U, E], in the backbone's own embedding space."""
        return word_vectors(
            nn.functional.embedding(pieces, self.backbone.get_input_embeddings().weight), mask
        )

    def logits(self, memory: Tensor, memory_mask: Tensor, ids: Tensor) -> Tensor:
        """Eq. 20-22, teacher-forced: [B, T] -> [B, T, vocabulary]."""
        output = self.backbone(
            encoder_outputs=(memory,), attention_mask=memory_mask, decoder_input_ids=ids, use_cache=False
        )
        logits: Tensor = output.logits
        return logits


def load_backbone(folder: Path, **options: Any) -> Any:
    """From safetensors alone, and never with code that came with the weights."""
    from transformers import AutoModelForSeq2SeqLM
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    return AutoModelForSeq2SeqLM.from_pretrained(
        folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, **options
    )


def load_model(checkpoint: Checkpoint, progress: Progress = silent) -> Sabart:
    """The checkpoint in fp32, ready for inference, with its LoRA merged into the backbone."""
    files = [checkpoint.backbone_file(name, progress) for name in BACKBONE_FILES]
    try:
        backbone = load_backbone(files[0].parent, attn_implementation="eager")  # SDPA hides its weights
        if checkpoint.config.backbone.weights == "lora":
            backbone = _merge_adapter(backbone, checkpoint.folder)
        model = Sabart(backbone, checkpoint.config.variants)
        model.heads.load_state_dict(load_file(checkpoint.folder / HEADS_FILE))
    except (SafetensorError, OSError, RuntimeError, ValueError, KeyError, TypeError) as error:
        raise checkpoint_damaged(checkpoint.folder, error) from None
    return model.eval().requires_grad_(False)


def _merge_adapter(backbone: Any, folder: Path) -> Any:
    from peft import PeftModel

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # on Flan-T5's untied embeddings
        return PeftModel.from_pretrained(backbone, folder).merge_and_unload()
