"""How long work reports its progress and is stopped, without passing either from call to call."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


class Cancelled(Exception):
    """Nobody wants the result any longer."""


@dataclass
class Watcher:
    """Whoever waits for some work. `on_progress` gets the steps done and the steps in all."""

    on_progress: Callable[[int, int], None] = lambda done, total: None
    cancelled: bool = False
    counting: bool = False

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    """Let this watcher see and cancel the work done inside."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def checkpoint() -> None:
    """Stop here if the work was cancelled."""
    if watcher := _watcher.get():
        watcher.check()


def steps(items: Iterable[T], total: int) -> Iterator[T]:
    """Pass items through, reporting each as a step of the work. Steps within a step are not."""
    watcher = _watcher.get() or Watcher()
    if outermost := total > 1 and not watcher.counting:
        watcher.counting = True
    report = watcher.on_progress if outermost else lambda done, total: None
    try:
        report(0, total)
        for done, item in enumerate(items, 1):
            checkpoint()
            yield item
            report(done, total)
    finally:
        if outermost:
            watcher.counting = False
