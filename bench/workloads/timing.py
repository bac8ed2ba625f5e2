"""How every workload reports: the median time of one step, and a checksum of its result."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any


def report(step: Callable[[], Any], wait: Callable[[], Any], steps: int, batches: int = 9) -> None:
    """`step` returns an array, and `wait` waits for the GPU. The first batch only warms up.

    With --turns, it times one batch at once, and one more for each line of input."""

    def print_figure(batch_count: int) -> None:
        times_us = []
        for _ in range(1 + batch_count):
            start = time.perf_counter()
            for _ in range(steps):
                result = step()
            wait()
            times_us.append((time.perf_counter() - start) * 1e6 / steps)
        checksum = float(abs(result).sum())
        time_us = statistics.median(times_us[1:])
        print(f"{time_us:.1f} us a step, checksum {checksum:.4g}", flush=True)

    if "--turns" not in sys.argv:
        print_figure(batches)
        return
    print_figure(1)
    for _ in sys.stdin:
        print_figure(1)
