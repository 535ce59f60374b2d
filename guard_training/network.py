"""The classifier in torch, where it can be fitted."""

from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model, set_peft_model_state_dict
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

from sabart_chat.engine.guard.classifier import ENCODER, REVISION
from sabart_chat.engine.guard.labels import LABELS

RANK = 64
# A CPU without these instructions emulates bfloat16, far slower than it runs fp32.
HAS_BFLOAT16 = torch.cuda.is_available() or any(
    map(torch.cpu.get_capabilities().get, ("avx512_bf16", "bf16"))
)


class Network(torch.nn.Module):
    def __init__(self, probe: Path | None = None) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER, revision=REVISION)
        # On short texts in bfloat16, plain attention fits half as fast again as the fused kernel.
        encoder = AutoModel.from_pretrained(
            ENCODER,
            revision=REVISION,
            add_pooling_layer=False,
            attn_implementation="eager",
            use_kernels=False,
        )
        # With alpha equal to the rank, the update is plain B @ A.
        update = LoraConfig(r=RANK, lora_alpha=RANK, target_modules=["query", "key", "value", "dense"])
        self.encoder = inject_adapter_in_model(update, encoder)
        self.head = torch.nn.Linear(encoder.config.hidden_size, len(LABELS))
        if probe:
            tensors = load_file(probe)
            set_peft_model_state_dict(self.encoder, tensors)
            self.head.load_state_dict({part: tensors[f"head.{part}"] for part in ("weight", "bias")})
        self.to("cuda" if torch.cuda.is_available() else "cpu")
        self.eval()  # no dropout: the varied typing does its job in less time

    def forward(self, texts: list[str]) -> torch.Tensor:
        """The log of each label's chance, a row for each text."""
        device = self.head.weight.device
        tokens = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt").to(device)
        mask = tokens.attention_mask[..., None]
        with torch.autocast(device.type, torch.bfloat16, enabled=HAS_BFLOAT16):
            states = self.encoder(**tokens).last_hidden_state
        logits: torch.Tensor = self.head((states * mask).sum(1) / mask.sum(1))
        return logits.log_softmax(-1).cpu()

    def length(self, text: str) -> int:
        return len(self.tokenizer.tokenize(text))

    def probe(self) -> dict[str, torch.Tensor]:
        tensors = get_peft_model_state_dict(self.encoder) | self.head.state_dict(prefix="head.")
        return {name: tensor.half() for name, tensor in tensors.items()}
