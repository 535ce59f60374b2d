import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from sabart_chat.core.errors import SabartError
from sabart_chat.core.request import Decoding
from sabart_chat.experiments.evaluation.folder import Folder, Settings
from sabart_chat.experiments.evaluation.generation import Generated
from sabart_chat.experiments.evaluation.items import Item, Setup

ITEMS = [Item(0, 0, ("Hello.", "Tea?"), "Yes,\nplease.", ())]
SETTINGS = Settings.of(Setup(Path()), ITEMS, "auto")
GENERATED = Generated("0123456789ab", "onnx", "0.1.0", ["No, thank you."], [[-1.5, -0.25]])


@pytest.fixture
def saved(tmp_path):
    """A folder as format 1 wrote it."""
    return shutil.copytree(Path(__file__).parent / "fixtures" / "format-1", tmp_path / "saved")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_format_1_is_read_without_generating(saved):
    assert Folder(saved, SETTINGS, ITEMS).replies("sabart", "0123456789ab", pytest.fail) == GENERATED
    assert (saved / "sabart.txt").read_bytes() == b"No, thank you.\n"
    assert (saved / "references.txt").read_bytes() == b"Yes, please.\n"
    assert (saved / "prompts.jsonl").read_bytes() == b'{"turns":["Hello.","Tea?"]}\n'


def test_other_weights_generate_again(saved):
    newer = replace(GENERATED, checkpoint="ffffffffffff", replies=["Yes."])
    assert Folder(saved, SETTINGS, ITEMS).replies("sabart", "ffffffffffff", lambda: newer) == newer


def test_replies_made_under_other_settings_are_never_reused(saved, tmp_path):
    other = Folder(tmp_path / "other", replace(SETTINGS, retrieval="oracle"), ITEMS)
    shutil.copy(saved / "sabart.json", other.path)
    afresh = replace(GENERATED, replies=["Yes."])
    assert other.replies("sabart", "0123456789ab", lambda: afresh) == afresh


def test_another_experiments_folder_is_left_alone(saved):
    before = contents(saved)
    others = [replace(ITEMS[0], reference="No.")]
    with pytest.raises(SabartError, match="differs in: decoding, pairs"):
        Folder(saved, Settings.of(Setup(Path(), decoding=Decoding(beams=2)), others, "auto"), others)
    assert contents(saved) == before


def test_a_users_own_files_are_left_alone(tmp_path):
    (tmp_path / "references.txt").write_bytes(b"mine")
    with pytest.raises(SabartError, match="holds other files"):
        Folder(tmp_path, SETTINGS, ITEMS)
    assert contents(tmp_path) == {"references.txt": b"mine"}


def test_the_scratch_of_a_killed_write_is_no_obstacle(tmp_path):
    (tmp_path / ".settings.json.x1y2").mkdir()
    assert Folder(tmp_path, SETTINGS, ITEMS).replies("sabart", "", lambda: GENERATED) == GENERATED


def test_each_experiment_gets_its_own_folder_by_default(home):
    paths = [Folder(None, s, ITEMS).path for s in (SETTINGS, SETTINGS, replace(SETTINGS, backend="torch"))]
    assert paths[0] == paths[1] != paths[2] and paths[0].is_relative_to(home)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("settings.json", b'{"format": 2}', "newer sabart-chat"),
        ("settings.json", b'{"format": 1, "retr', "settings.json is damaged"),
        ("sabart.json", b"\xff\x00", "sabart.json is damaged"),
    ],
)
def test_a_newer_or_damaged_folder_is_named_and_kept(saved, name, content, message):
    (saved / name).write_bytes(content)
    with pytest.raises(SabartError, match=message):
        Folder(saved, SETTINGS, ITEMS).replies("sabart", "0123456789ab", pytest.fail)
    assert (saved / name).read_bytes() == content
