"""What can go wrong between a checkpoint and its prepared model."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from sabart_chat import Engine, SabartError
from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.variants import VARIANTS
from sabart_chat.decoding.onnx_backend import OnnxBackend
from sabart_chat.decoding.onnx_cache import export_folder
from sabart_chat.engine.runtime import choose_backend


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(shipped_checkpoint(), tmp_path / "copy")


def edit_config(folder, change):
    config = json.loads((folder / "checkpoint.json").read_bytes())
    change(config)
    (folder / "checkpoint.json").write_text(json.dumps(config), encoding="utf-8")


def test_an_export_follows_the_weights_not_their_place(copy, bare_engine):
    shipped = Checkpoint.open(shipped_checkpoint()).digest()
    assert bare_engine.reply("hi", f"{copy}:no-kg").checkpoint == shipped
    with (copy / "heads.safetensors").open("r+b") as heads:
        heads.seek(-4, os.SEEK_END)
        heads.write(b"\1\2\3\4")
    assert export_folder(Checkpoint.open(copy).digest()) != export_folder(shipped)


def test_damaged_weights_get_a_message_and_leave_no_export(copy, bare_engine):
    os.truncate(copy / "heads.safetensors", 5000)
    with pytest.raises(SabartError, match=r"checkpoint in .* is damaged"):
        bare_engine.reply("hi", f"{copy}:sabart")
    assert not export_folder(Checkpoint.open(copy).digest()).exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda config: config.update(format=2, layout=None), "newer"),
        (lambda config: config.pop("layout"), "damaged .*layout"),
        (lambda config: config["backbone"].update(base="../../elsewhere"), "damaged .*base"),
        (lambda config: config["backbone"].update(base=None), "config.json is missing"),
        (lambda config: config.update(variants=["no-kg"]), "not trained as sabart"),
    ],
)
def test_a_bad_config_says_what_is_wrong(copy, change, cause):
    edit_config(copy, change)
    with pytest.raises(SabartError, match=cause):
        Engine().load(f"{copy}:sabart")


def test_a_damaged_export_is_removed_so_that_the_next_start_rebuilds_it(tmp_path):
    (tmp_path / "export").mkdir()
    (tmp_path / "export/table.npy").write_bytes(b"\x93NUMPY")
    with pytest.raises(SabartError, match="Start again"):
        OnnxBackend(tmp_path / "export")
    assert not (tmp_path / "export").exists()


@pytest.mark.parametrize("file", ["decoder.onnx", "decoder.onnx.data", "sabart-plus.onnx.data"])
def test_a_file_cut_short_is_found_on_loading_and_named_before_what_follows_from_it(
    bare_engine, tmp_path, file
):
    export = shutil.copytree(export_folder(bare_engine.reply("hi").checkpoint), tmp_path / "export")
    os.truncate(export / file, (export / file).stat().st_size // 2)
    with (
        pytest.raises(SabartError, match="Start again"),
        OnnxBackend(export).loading(VARIANTS["sabart-plus"]),
    ):
        (export / "gone").read_bytes()
    assert not export.exists()


def test_a_first_start_without_a_network_gets_one_line(tmp_path):
    offline = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    script = "import sabart_chat; sabart_chat.Engine().reading('hi')"
    environment = os.environ | offline | {"SABART_CHAT_CACHE": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert "SabartError: Cannot download tokenizer.json of facebook/bart-base" in result.stderr


def test_a_reply_leaves_no_device_id_or_usage_events(tmp_path, engine):
    engine.load()
    # Nothing else is inherited: ONNX Runtime also keeps quiet wherever it sees a CI variable.
    kept = {name: value for name, value in os.environ.items() if name.startswith(("SABART", "SYSTEMROOT"))}
    (person := tmp_path / "person").mkdir()
    script = "import sabart_chat; sabart_chat.Engine().reply('hi')"
    subprocess.run([sys.executable, "-c", script], env=kept | {"HOME": str(person)}, check=True)
    assert not list(person.iterdir())


def test_only_bart_runs_on_onnx():
    assert [choose_backend("auto", "t5"), choose_backend("torch", "bart")] == ["torch", "torch"]
    with pytest.raises(SabartError, match="BART only"):
        choose_backend("onnx", "t5")
