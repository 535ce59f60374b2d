"""Installs the committed project into clean environments outside the checkout, and chats with each.

It takes minutes, so `make test-install` runs it and `make test` does not.
"""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pexpect
import pytest

ROOT = Path(__file__).parents[2]


def wheel(folder):
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "source"], check=True)
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, folder / "source"], check=True)
    return next(folder.glob("*.whl"))


def repository(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, repository])
def test_an_install_chats_with_the_shipped_weights_and_knowledge(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    venv.create(tmp_path / "clean")
    programs = tmp_path / "clean/bin"
    pip = [sys.executable, "-m", "pip", "--python", programs / "python", "install", "--no-compile"]
    subprocess.run([*pip, "--constraint", ROOT / "requirements.lock", source(tmp_path)], check=True)
    monkeypatch.setenv("SABART_CHAT_CACHE", str(tmp_path / "cache"))

    chat = pexpect.spawn(str(programs / "sabart-chat"), dimensions=(30, 120), timeout=600)
    chat.expect("sabart-plus")
    chat.send("I have an exam tomorrow and I can't sleep.\r")
    chat.expect("depends on")
    chat.sendcontrol("q")
    chat.expect(pexpect.EOF)

    def run(*arguments):
        return subprocess.run([programs / "sabart-chat", *arguments], capture_output=True, text=True)

    assert "exam" in run("sessions", "list").stdout
    findings = {
        finding["subject"]: finding for finding in json.loads(run("doctor", "--json").stdout)["findings"]
    }
    assert str(tmp_path / "clean") in findings["checkpoint"]["detail"]
    assert not any(finding["problem"] for finding in findings.values())
    assert "pip install '.[analyze]'" in run("analyze", ROOT / "examples/dialogues.jsonl").stderr
    assert "pip install '.[train]'" in run("train", ROOT / "examples/dialogues.jsonl", "--out", "run").stderr
