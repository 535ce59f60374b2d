import json
import os
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from sabart_chat.cli.main import COMMANDS
from sabart_chat.core import errors


def test_help_lists_every_command_and_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sabart_chat", "--help"], capture_output=True, text=True
    )
    assert all(f"  {command} " in result.stdout for command in COMMANDS)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "torch", "textual", "rich", "onnxruntime", "pandas", "tokenizers"}


@pytest.mark.parametrize("group", ["", "kb", "sessions", "study", "data"])
def test_no_summary_of_a_command_is_cut_off(run, group):
    assert not [
        line for line in run(*group.split(), "--help").stdout.splitlines()[1:] if line.endswith("...")
    ]


def test_version(run):
    assert version("sabart-chat") in run("--version").stdout


def test_the_shell_completes_commands_and_variants():
    def complete(line):
        words = {"COMP_WORDS": f"sabart-chat {line}", "COMP_CWORD": str(len(line.split()))}
        environment = os.environ | words | {"_SABART_CHAT_COMPLETE": "bash_complete"}
        return subprocess.check_output(
            [sys.executable, "-m", "sabart_chat"], env=environment, text=True
        ).split()

    assert complete("st") == ["plain,study"]
    assert complete("reply --variant no-k") == ["plain,no-kg"]


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    with pytest.raises(errors.SabartError, match=r"needs flask.*pip install '\.\[serve\]'"):
        errors.require_extra("serve")


def test_train_asks_for_its_extra_before_it_imports_it(tmp_path):
    script = "import sys; sys.modules['plotext'] = None; from sabart_chat.cli.main import main; main()"
    command = [sys.executable, "-c", script, "train", __file__, "--out", tmp_path / "run"]
    assert "pip install '.[train]'" in subprocess.run(command, capture_output=True, text=True).stderr


def test_doctor_finds_a_damaged_history(run, home):
    assert not any(finding["problem"] for finding in json.loads(run("doctor", "--json").stdout)["findings"])
    home.mkdir()
    (home / "history.db").write_bytes(b"not a database" * 99)
    result = run("doctor", fails=True)
    assert re.search(r"PROBLEM +sessions    Cannot use", result.stdout)  # text, so not set to the right
    assert "sessions, databases" in result.stderr
