import gzip
import multiprocessing
import os
import subprocess
import sys
import time

import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import MAX_LINE_CHARACTERS, build_once, read_lines, replacing


def test_compression_a_bom_and_line_endings_change_nothing(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress("café\r\nb\rc\n".encode("utf-8-sig")))
    assert list(read_lines(tmp_path / "a")) == ["café\n", "b\n", "c\n"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"hello\n" * 999)[:-12], "cut short"),
        (gzip.compress(b"hello")[:10] + b"\xff" * 99, "damaged"),
        ("hello".encode("utf-16"), "not UTF-8"),
        (gzip.compress(b"a" * (MAX_LINE_CHARACTERS + 1)), "line 1: over"),
    ],
    ids=["cut", "garbled", "utf-16", "long"],
)
def test_an_unreadable_file_says_why(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(SabartError, match=cause):
        list(read_lines(tmp_path / "a"))


def test_files_are_read_without_isal_as_on_apple_silicon(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress(b"hello\n"))
    script = f"""
import sys
sys.modules["isal"] = sys.modules["zlib_ng"] = None
from sabart_chat.core.files import read_lines
assert list(read_lines({str(tmp_path / "a")!r})) == ["hello\\n"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(SabartError, match="No space"), replacing(tmp_path / "a") as draft:
        draft.write_bytes(b"ne")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("a", b"old")]


def test_a_killed_build_is_cleared_away_and_two_at_once_build_once(tmp_path):
    def build(draft, die=False):
        draft.write_bytes(b"whole")
        if die:
            os._exit(1)
        (tmp_path / f"built-by-{os.getpid()}").touch()
        time.sleep(0.2)

    def together(*builds):
        processes = [
            multiprocessing.get_context("fork").Process(target=build_once, args=(tmp_path / "a", how))
            for how in builds
        ]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
        return [process.exitcode for process in processes]

    assert together(lambda draft: build(draft, die=True)) == [1]
    assert not (tmp_path / "a").exists()
    assert together(build, build) == [0, 0]
    assert len(list(tmp_path.glob("built-by-*"))) == 1
    assert not list(tmp_path.glob(".a.*"))
