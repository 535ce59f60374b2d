"""SaBART whole: any encoder-decoder from transformers, with graph heads that extend its memory."""

from typing import Any

from torch import Tensor, nn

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
