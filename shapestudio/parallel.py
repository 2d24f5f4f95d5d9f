"""Running array work on all cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from threading import local
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from shapestudio.progress import checkpoint

T = TypeVar("T")
R = TypeVar("R")

_thread = local()
_cores = cache(cpu_count)
_controller = cache(ThreadpoolController)


def in_threads(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Yield ``work(item)`` in order. Work that is already in such a thread starts no more."""

    def step(item: T) -> R:
        checkpoint()
        return work(item)

    if len(items) < 2 or getattr(_thread, "busy", False):
        yield from map(step, items)
        return
    context = copy_context()
    pool = ThreadPoolExecutor(_cores(), initializer=setattr, initargs=(_thread, "busy", True))
    # BLAS threads on top of these would only compete for the same cores.
    with _controller().limit(limits=1, user_api="blas"):
        try:
            yield from pool.map(lambda item: context.copy().run(step, item), items)
        finally:
            pool.shutdown(cancel_futures=True)
