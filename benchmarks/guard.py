"""Times loading the guard, and checking texts that it has not seen.

python -m benchmarks.guard
"""

import random
import statistics
import time
from collections.abc import Callable

import psutil

from guard_training.corpus import read_split
from sabart_chat.core.request import MAX_TURN_CHARACTERS
from sabart_chat.engine.guard.guard import Guard


def milliseconds(work: Callable[..., object], *texts: str) -> float:
    start = time.perf_counter()
    work(*texts)
    return 1e3 * (time.perf_counter() - start)


def main() -> None:
    lines = read_split("fit")["small_talk"]
    random.Random(0).shuffle(lines)
    before, start = psutil.Process().memory_info().rss, time.perf_counter()
    guard = Guard()
    print(f"loading (with building, the first time): {1e3 * (time.perf_counter() - start):.0f} ms")

    # The post is remembered, so this is the cost of both checks.
    times = [milliseconds(guard.check_reply, lines.pop(), lines.pop()) for _ in range(500)]
    slow = statistics.quantiles(times, n=20)[-1]
    print(f"a post and its reply: median {statistics.median(times):.1f} ms, 95th percentile {slow:.1f} ms")
    for length in (MAX_TURN_CHARACTERS // 10, MAX_TURN_CHARACTERS):
        post = " ".join(lines.pop() for _ in range(length // 20))[:length]
        print(f"a post of {length:,} characters: {milliseconds(guard.check_post, post):.0f} ms")
    print(f"memory: {(psutil.Process().memory_info().rss - before) / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
