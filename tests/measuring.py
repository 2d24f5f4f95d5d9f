"""Clocks and gauges for the benchmarks."""

import statistics
import subprocess
import sys
import time
import tracemalloc
from contextlib import contextmanager

_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
    "stdout=subprocess.DEVNULL); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def seconds(work, repeats=3):
    """The median time of some runs."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def shown(time):
    return f"{time * 1000:.3g} ms" if time < 1 else f"{time:.3g} s"


def traced_peak(work):
    """The most megabytes that some work holds at once."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def process(*words):
    """The time of a Python process, and the peak memory of the largest of it and its workers."""
    began = time.perf_counter()
    peak = subprocess.run(
        [sys.executable, "-c", _PEAK, sys.executable, *map(str, words)],
        capture_output=True,
        check=True,
    ).stdout
    return f"{shown(time.perf_counter() - began)}, {int(peak) // 1024} MB"


def command(*words):
    return process("-m", "shapestudio", *words)


def resident():
    """This process's megabytes in memory."""
    import psutil

    return psutil.Process().memory_info().rss // 2**20


@contextmanager
def stalls():
    """Collects the gaps between the ticks of a timer on the window's thread."""
    from PySide6.QtCore import Qt, QTimer

    gaps, last = [0.0], [time.perf_counter()]

    def tick():
        gaps.append(time.perf_counter() - last[0])
        last[0] = time.perf_counter()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    yield gaps
    timer.stop()
