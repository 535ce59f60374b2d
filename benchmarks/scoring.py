"""Times `score` as a whole process, on made-up replies, beside sacreBLEU's command for BLEU alone.

python -m benchmarks.scoring [LINES...]
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sabart_chat.cli.output import progress_bar, show
from sabart_chat.core.table import Table

draw = random.Random(0)
VOCABULARY = ["".join(draw.choices("etaoinshrdlucmfw", k=draw.randint(2, 9))) for _ in range(20_000)]


def sentence() -> str:
    """About 14 words, a few of them very common, as in real text."""
    words = (VOCABULARY[int(len(VOCABULARY) ** draw.random()) - 1] for _ in range(draw.randint(4, 24)))
    return " ".join(words).capitalize() + "."


COMMANDS = {
    "score": "sabart_chat score --replies a --references r",
    "sacreBLEU, interval": "sacrebleu r -i a -lc --confidence",
    "score, 2 systems": "sabart_chat score --replies a b --references r",
    "sacreBLEU, paired test": "sacrebleu r -i a b -lc --paired-ar --paired-ar-n 1000",
}


def seconds(command: str, folder: str) -> str:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command.split()], cwd=folder, check=True, capture_output=True)
    return f"{time.perf_counter() - started:.2f}"


def main(sizes: list[int]) -> None:
    rows = []
    with progress_bar() as progress, tempfile.TemporaryDirectory() as folder:
        for done, size in enumerate(sizes):
            progress("Timing", done, len(sizes))
            for name in "abr":
                Path(folder, name).write_text(
                    "".join(f"{sentence()}\n" for _ in range(size)), encoding="utf-8"
                )
            rows.append([f"{size:,}", *(seconds(command, folder) for command in COMMANDS.values())])
    show(Table("Seconds, with 1,000 resamples", ["Lines", *COMMANDS], rows))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [200, 10_000])
