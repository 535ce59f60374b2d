"""Gives each command input past a stated limit, under a cap on memory. Prints a Markdown table.

python -m benchmarks.limits

It fails unless each is refused with the message for that limit.
"""

import gzip
import os
import shlex
import tempfile
from pathlib import Path

from benchmarks.measuring import SABART_CHAT, cost_of
from sabart_chat.cli.output import progress_bar
from sabart_chat.core.table import Table

CAP_BYTES = 2**30
BLOCK_BYTES = 2**22
VOTE_HEADER = "item,prompt,system_a,system_b,reply_a,reply_b,annotator,criterion,choice\n"

# Each is its opening, then a piece over and over. Compressed, it is small; read whole, it passes the cap.
ENDLESS = {
    "line.txt.gz": ("", "word "),
    "lines.txt.gz": ("", "Hello there.\n"),
    "long-lines.txt.gz": ("", "word " * 2_000 + "\n"),
    "pairs.jsonl.gz": ("", '{"post": "Hello there.", "response": "Hi."}\n'),
    "document.json.gz": ("[", '{"turns": ["Hello there.", "Hi."]},\n'),
    "episode.txt.gz": ("1 Hello there.\tHi.\n", "2 Hello there.\tHi.\n"),
    "cell.csv.gz": ('post,response\nHello,"', "word\n"),
    "resource.txt.gz": ('{"csk_triples": [', '"dog, IsA, pet", '),
    "votes.csv.gz": (VOTE_HEADER, "1,Hi,x,y,One,Two,Ada,overall,a\n"),
    "votes.json.gz": ('{"votes_format": 1, "answers": [', '{"item": 1}, '),
    "tasks.json.gz": ("[", '{"data": {"ref": "0"}},\n'),
}
STUDY = "study create new --prompts few.txt --replies a=few.txt --replies b=few.txt"
# Each command, and words of the message that must refuse it.
REFUSALS = {
    "reply --input line.txt.gz": "1,000,000 characters",
    "reply --input lines.txt.gz": "200,000 posts",
    "reply --input long-lines.txt.gz": "100,000,000 characters",
    f"reply {'x' * 20_001}": "20,000",
    "reply Hi --beams 17": "16",
    "reply Hi --max-tokens 201": "200",
    "data pairs line.txt.gz": "1,000,000 characters",
    "data pairs episode.txt.gz": "1,000,000 characters",
    "data pairs cell.csv.gz": "1,000,000 characters",
    "data stats document.json.gz": "200 MB",
    "train document.json.gz --out run": "200 MB",
    "evaluate pairs.jsonl.gz": "50,000 pairs",
    "analyze pairs.jsonl.gz": "50,000 pairs",
    "score --replies lines.txt.gz --references few.txt": "200,000 lines",
    "score --replies long-lines.txt.gz --references few.txt": "20,000,000 characters",
    "kb import line.txt.gz": "1,000,000 characters",
    "kb import resource.txt.gz": "200 MB",
    f"kb add dog IsA {'x' * 201}": "200",
    f"sessions rename 1 {'x' * 201}": "200",
    "study prompts --prompts lines.txt.gz": "1,000,000 prompts",
    "study prompts --prompts long-lines.txt.gz": "200,000,000 characters",
    f"{STUDY} --replies c=lines.txt.gz": "replies for 3 prompts",
    f"{STUDY} --replies c=long-lines.txt.gz": "replies for 3 prompts",
    f"{STUDY} --items 10001": "10,000",
    f"{STUDY} --annotators 501": "500",
    f"{STUDY} --consent line.txt.gz": "20,000 characters",
    "study import new votes.csv.gz": "5,000,000 votes",
    "study import old votes.json.gz": "50,000,000 characters",
    "study import old tasks.json.gz": "200 MB",
}


def write_inputs(folder: Path) -> None:
    for name, (opening, piece) in ENDLESS.items():
        block = gzip.compress((piece * (BLOCK_BYTES // len(piece))).encode())
        (folder / name).write_bytes(gzip.compress(opening.encode()) + block * (2 * CAP_BYTES // BLOCK_BYTES))
    (folder / "few.txt").write_text("Hello.\nWhy?\nBye.\n", encoding="utf-8")
    (folder / "old.csv").write_text("".join(ENDLESS["votes.csv.gz"]), encoding="utf-8")
    cost_of([*SABART_CHAT, "study", "import", "old", "old.csv"], folder)


def main() -> None:
    rows, missed = [], 0
    with tempfile.TemporaryDirectory() as scratch, progress_bar() as progress:
        os.environ["SABART_CHAT_HOME"] = scratch
        write_inputs(Path(scratch))
        for done, (command, limit) in enumerate(REFUSALS.items()):
            progress("Passing limits", done, len(REFUSALS))
            cost = cost_of([*SABART_CHAT, *shlex.split(command)], Path(scratch), CAP_BYTES)
            refused = (cost.error or "").startswith("Error: ") and limit in cost.error
            missed += not refused
            shown = command.replace(STUDY, "study create …").partition("xxx")
            outcome = limit if refused else f"MISSED: {cost.error}"
            rows.append(
                [shown[0] + "xxx…" * bool(shown[1]), outcome, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}"]
            )
    title = f"Refusals under a cap of {CAP_BYTES / 2**30:.0f} GB"
    print(Table(title, ["Command", "Limit", "CPU s", "MB"], rows).to_markdown())
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
