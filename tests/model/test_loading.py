"""Someone else's checkpoint cannot run code."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import BartConfig, BartForConditionalGeneration

from sabart_chat.core.errors import SabartError
from sabart_chat.model.loading import load_adapter, load_backbone


@pytest.fixture
def folder(tmp_path):
    sizes = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    BartForConditionalGeneration(BartConfig(vocab_size=9, d_model=16, **sizes)).save_pretrained(
        tmp_path / "model"
    )
    return tmp_path / "model"


@pytest.fixture
def adapter(folder, tmp_path):
    from peft import LoraConfig, get_peft_model

    config = LoraConfig(task_type="SEQ_2_SEQ_LM", r=2, target_modules=["fc1"], init_lora_weights=False)
    get_peft_model(load_backbone(folder), config).save_pretrained(tmp_path / "adapter")
    return tmp_path / "adapter"


def add(file, **settings):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | settings), encoding="utf-8")


@pytest.mark.parametrize(
    "setting",
    [
        {"auto_map": {"AutoModelForSeq2SeqLM": "theirs.Model"}},
        {"attn_implementation": "theirs/kernel"},
        {"_attn_implementation_internal": "theirs/kernel"},
        {"transformers_weights": "adapter_model.bin"},
        {"quantization_config": {"quant_method": "eetq"}},
    ],
)
def test_a_config_that_names_code_or_files_is_refused(folder, setting):
    add(folder / "config.json", **setting)
    with pytest.raises(SabartError, match=next(iter(setting))):
        load_backbone(folder)


def test_pickled_weights_are_not_read(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(OSError, match="safetensors"):
        load_backbone(folder)


def test_an_adapter_hidden_beside_the_backbone_is_refused(folder, adapter):
    shutil.copytree(adapter, folder, dirs_exist_ok=True)
    with pytest.raises(SabartError, match="holds an adapter"):
        load_backbone(folder)


def test_an_adapter_cannot_name_a_module_to_import(folder, adapter, tmp_path, monkeypatch):
    (tmp_path / "theirs.py").write_text("raise SystemExit('ran')", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    add(adapter / "adapter_config.json", megatron_config={"a": 1}, megatron_core="theirs")
    plain, adapted = load_backbone(folder), load_adapter(load_backbone(folder), adapter).merge_and_unload()
    assert not torch.equal(
        plain.model.encoder.layers[0].fc1.weight, adapted.model.encoder.layers[0].fc1.weight
    )


def test_an_adapter_that_lacks_weights_is_damaged(folder, adapter):
    weights = load_file(adapter / "adapter_model.safetensors")
    save_file(dict(list(weights.items())[1:]), adapter / "adapter_model.safetensors")
    with pytest.raises(SabartError, match="lacks weights"):
        load_adapter(load_backbone(folder), adapter)
