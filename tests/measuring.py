"""Clocks and gauges for the benchmarks."""

import statistics
import subprocess
import sys
import time
import tracemalloc
from contextlib import contextmanager
from typing import NamedTuple

import pytest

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


def growth(times):
    return f"{', '.join(map(shown, times))}; last step × {times[-1] / times[-2]:.0f} for × 20"


class Cost(NamedTuple):
    time: float
    megabytes: int

    def __str__(self):
        return f"{shown(self.time)}, {self.megabytes} MB"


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
    return Cost(time.perf_counter() - began, int(peak) // 1024)


def command(*words):
    return process("-m", "shapestudio", *words)


def resident():
    """This process's megabytes in memory."""
    import psutil

    return psutil.Process().memory_info().rss // 2**20


@pytest.fixture(autouse=True, scope="module")
def as_launched(qapp):
    from shapestudio.gui.launch import prepare

    prepare(qapp)


class Watch:
    #: The whole time, the longest gap between ticks, and the longest wait with no progress bar.
    time = longest = unexplained = 0.0

    def __str__(self):
        blind = "; over 1 s with no progress" * (self.unexplained > 1)
        return f"{shown(self.time)}; stall {shown(self.longest)}; {resident()} MB{blind}"


@contextmanager
def stalls(activity=None):
    """Watches the window's thread with a timer."""
    from PySide6.QtCore import Qt, QTimer

    watch = Watch()
    began = last = explained = time.perf_counter()

    def tick():
        nonlocal last, explained
        now = time.perf_counter()
        explained = now if not activity or activity.isVisible() else explained
        watch.time, watch.longest = now - began, max(watch.longest, now - last)
        watch.unexplained, last = max(watch.unexplained, now - explained), now

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    yield watch
    tick()
    timer.stop()
